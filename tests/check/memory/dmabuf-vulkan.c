/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* dma-bufs imported into Vulkan. Needs a driver that takes a memfd for one, as lavapipe 25 does. */
#include "config.h"
#include "kernels/vulkan/backend.h"
#include "tests/check/memory/dmabufs.h"

static gboolean imports_memfd(GppBackend *backend, GError **error)
{
    g_autoptr(RefPicture) picture = noise("GRAY8", 8, 8);
    g_autoptr(GstBuffer) frame = move_to_dmabufs(frame_new(picture), false);
    GppBlock block;
    if (!gpp_vulkan_import_dma_buf(backend, frame_fd(frame), 1, &block, error))
        return FALSE;
    gpp_backend_release(backend, &block);
    return TRUE;
}

static void check_route_of(Pipeline *pipeline, GstBuffer *frame, const RefPicture *picture,
                           const char *route)
{
    g_autoptr(GstStructure) stats = NULL;
    feed(pipeline, "src", picture, DMABUF, frame);
    check_next(pipeline, PREPROC, picture);
    g_object_get(pipeline_child(pipeline, "pre"), "stats", &stats, NULL);
    assert_equals_string(gst_structure_get_string(stats, "input-route"), route);
}

GST_START_TEST(import_resumes_after_a_stray_frame)
{
    g_autoptr(Pipeline) pipeline = pipeline_new(FEED " ! " PREPROC " ! " TEST_SINK);
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    check_route_of(pipeline, frame_new(picture), picture, "system+copy");
    check_complaint(pipeline, GST_MESSAGE_WARNING, "copied|one dma-buf");
    check_route_of(pipeline, move_to_dmabufs(frame_new(picture), false), picture, "dmabuf");
}
GST_END_TEST

#ifdef HAVE_GST_VULKAN
GST_START_TEST(import_resumes_after_vulkan_output)
{
    g_autoptr(Pipeline) pipeline =
        pipeline_new(FEED " ! " PREPROC " ! capsfilter name=filter "
                          "caps=\"other/tensors(memory:VulkanBuffer)\" ! " TEST_SINK);
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    check_route_of(pipeline, move_to_dmabufs(frame_new(picture), false), picture, "system+copy");
    check_complaint(pipeline, GST_MESSAGE_WARNING, "copied|pipeline's Vulkan device");
    set_properties(pipeline_child(pipeline, "filter"), "caps=other/tensors");
    check_route_of(pipeline, move_to_dmabufs(frame_new(picture), false), picture, "dmabuf");
}
GST_END_TEST
#endif

int main(int argc, char **argv)
{
    start_tests(&argc, &argv);
    g_autoptr(GError) error = NULL;
    g_autoptr(GppBackend) backend =
        gpp_backend_open(GPP_BACKEND_VULKAN, &(GppBackendOptions){-1}, &error);
    if (!backend || !imports_memfd(backend, &error))
        return skip_tests(error->message);

    TCase *tests = tcase_create("dmabuf-vulkan");
    add_in_place_tests(tests);
    add_cache_tests(tests);
    tcase_add_test(tests, import_resumes_after_a_stray_frame);
#ifdef HAVE_GST_VULKAN
    tcase_add_test(tests, import_resumes_after_vulkan_output);
#endif
    return run_tests("vulkan", tests);
}
