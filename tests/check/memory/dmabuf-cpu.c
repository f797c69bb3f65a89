/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* dma-bufs on the CPU. */
#include <linux/dma-buf.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/check/memory/dmabufs.h"

static gint reads_begun, reads_ended;

/* Takes the place of the C library's, since a memfd knows no such request. */
int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    const struct dma_buf_sync *sync = va_arg(arguments, void *);
    va_end(arguments);
    if (request != DMA_BUF_IOCTL_SYNC)
        return (int)syscall(SYS_ioctl, fd, request, sync);
    if (sync->flags & DMA_BUF_SYNC_READ)
        g_atomic_int_inc(sync->flags & DMA_BUF_SYNC_END ? &reads_ended : &reads_begun);
    return 0;
}

GST_START_TEST(reads_are_enclosed_in_syncs)
{
    g_autoptr(Pipeline) pipeline = pipeline_new(FEED " ! " PREPROC " ! " TEST_SINK);
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(GstBuffer) frame = move_to_dmabufs(frame_new(picture), false);
    reads_begun = reads_ended = 0;
    for (int n = 1; n <= 3; n++) {
        feed(pipeline, "src", picture, DMABUF, gst_buffer_ref(frame));
        check_next(pipeline, PREPROC, picture);
        assert_equals_int(g_atomic_int_get(&reads_begun), n);
        assert_equals_int(g_atomic_int_get(&reads_ended), n);
    }
}
GST_END_TEST

static bool is_loaded(const char *library)
{
    g_autofree char *maps = NULL;
    fail_unless(g_file_get_contents("/proc/self/maps", &maps, NULL, NULL));
    return strstr(maps, library);
}

GST_START_TEST(cpu_pipelines_load_no_vulkan)
{
    fail_unless(is_loaded("libgstgpupreproc"));
    fail_if(is_loaded("libvulkan") || is_loaded("libgstvulkan"));
}
GST_END_TEST

/* No GPU imports this frame, whatever the machine has. */
GST_START_TEST(auto_keeps_a_camera_on_the_cpu_without_a_warning)
{
    g_autoptr(RefPicture) picture = noise("YUY2", 64, 48);
    for (int plain = 0; plain < 2; plain++) {
        g_autoptr(Pipeline) pipeline = pipeline_new(FEED " ! " PREPROC " ! " TEST_SINK);
        set_properties(pipeline_child(pipeline, "pre"), "backend=auto");
        feed(pipeline, "src", picture, plain ? NULL : DMABUF,
             move_to_dmabufs(frame_new(picture), true));
        check_next(pipeline, PREPROC, picture);
        check_routes(pipeline, "dmabuf", "system");
    }
}
GST_END_TEST

static bool prefers_dmabufs(const char *between, const char *offered)
{
    g_autofree char *chain = g_strconcat(between, "gpupreproc backend=cpu", NULL);
    g_autoptr(Rig) rig = rig_new(chain, NULL);
    g_autoptr(GstCaps) filter = offered ? gst_caps_from_string(offered) : NULL;
    g_autoptr(GstCaps) allowed = gst_pad_peer_query_caps(rig->harness->srcpad, filter);
    fail_if(gst_caps_is_empty(allowed));
    return gst_caps_features_contains(gst_caps_get_features(allowed, 0), DMABUF);
}

/* Before GStreamer 1.24 it asks with its own caps, takes the memory of the first answer, and tiles
 * its dma-bufs. */
GST_START_TEST(va_decoder_chooses_system_memory)
{
#define IN(memory) "video/x-raw(" memory "), format={NV12, P010_10LE}; "
    static const char *const between[] = {"", "queue ! ", "queue ! identity ! queue ! "};
    fail_if(prefers_dmabufs(between[__i__],
                            IN("memory:VAMemory") IN(DMABUF) "video/x-raw, format={NV12, VUYA}"));
    fail_unless(prefers_dmabufs(between[__i__], IN("memory:VAMemory") IN(DMABUF)));
}
GST_END_TEST

int main(int argc, char **argv)
{
    start_tests(&argc, &argv);
    TCase *tests = tcase_create("dmabuf-cpu");
    add_in_place_tests(tests);
    add_cache_tests(tests);
    tcase_add_test(tests, reads_are_enclosed_in_syncs);
    tcase_add_loop_test(tests, va_decoder_chooses_system_memory, 0, 3);
    tcase_add_test(tests, cpu_pipelines_load_no_vulkan);
    tcase_add_test(tests, auto_keeps_a_camera_on_the_cpu_without_a_warning);
    return run_tests("cpu", tests);
}
