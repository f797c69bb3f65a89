/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* dma-bufs into CUDA. */
#include <gst/allocators/allocators.h>

#include "tests/check/memory/cuda/common.h"

#define DMABUF GST_CAPS_FEATURE_MEMORY_DMABUF

static int count_open_files(void)
{
    g_autoptr(GDir) files = g_dir_open("/proc/self/fd", 0, NULL);
    int count = 0;
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename("/proc/self/fd", name, NULL);
        g_autofree char *target = g_file_read_link(path, NULL);
        count += target && strstr(target, "memfd:dmabuf");
    }
    return count;
}

/* Each dma-buf is closed before long, so later ones get the same descriptors. */
GST_START_TEST(dmabufs_are_read_in_place)
{
    static const char *const formats[] = {"RGBA", "NV12", "I420"};
    const char *format = formats[__i__ / 2];
    platform = PLATFORM_ORIN + __i__ % 2;
    g_autoptr(Consumer) consumer = consumer_new();
    Rig *rig = rig_new(SCALER, CUDA_TENSOR);
    for (int n = 0; n < 6; n++) {
        g_autoptr(RefPicture) picture = numbered_noise(format, n);
        Image *image;
        if (!n)
            set_input_in(rig->harness, DMABUF, picture);
        consumer_take(consumer, rig_process(rig, dmabuf_new(picture, &image)), n > 2);
    }
    consumer_check_all(consumer, format);
    check_routes(rig->element, "dmabuf", "cuda");
    rig_free(rig);
    assert_equals_int(calls_to(ANY_COPY), 0);
    assert_equals_int(count_open_files(), 0);
}
GST_END_TEST

GST_START_TEST(only_external_memory_is_kept)
{
    platform = __i__;
    Image *image;
    g_autoptr(RefPicture) one = numbered_noise("NV12", 0);
    g_autoptr(GstBuffer) frame = dmabuf_new(one, &image);
    g_autoptr(Rig) rig = rig_new(SCALER, NULL);
    rig_set_input(rig, one, NULL);
    for (int n = 1; n <= 3; n++) {
        g_autoptr(RefPicture) picture = numbered_noise("NV12", n);
        dmabuf_write(frame, image, picture);
        g_autoptr(GstBuffer) tensor = rig_process(rig, gst_buffer_ref(frame));
        check_as_cpu(tensor, SCALER, picture);
    }
    check_routes(rig->element, "dmabuf", "pinned");
    assert_equals_int(calls_to("cuImportExternalMemory"), platform == PLATFORM_THOR);
    assert_equals_int(calls_to("eglDestroyImageKHR"), platform == PLATFORM_ORIN ? 3 : 0);
}
GST_END_TEST

static const struct {
    Platform platform;
    const char *function, *words;
} failures[] = {
    {PLATFORM_DISCRETE, NULL, "offers no import"},
    {PLATFORM_ORIN, "eglCreateImageKHR", "cuImportExternalMemory|eglCreateImageKHR"},
    {PLATFORM_ORIN, "cuGraphicsEGLRegisterImage", "cuGraphicsEGLRegisterImage"},
    {PLATFORM_ORIN, "cuGraphicsResourceGetMappedEglFrame", "GetMappedEglFrame"},
    /* EGL is the next route down from these. */
    {PLATFORM_THOR, "cuImportExternalMemory"},
    {PLATFORM_THOR, "cuExternalMemoryGetMappedBuffer"},
};

GST_START_TEST(failed_import_takes_the_next_route)
{
    platform = failures[__i__].platform;
    fail_calls_to(failures[__i__].function);
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(Rig) rig = rig_new(SCALER, CUDA_TENSOR);
    set_input_in(rig->harness, DMABUF, picture);
    for (int n = 0; n < 2; n++) {
        Image *image;
        g_autoptr(GstBuffer) tensor = rig_process(rig, dmabuf_new(picture, &image));
        check_as_cpu(tensor, SCALER, picture);
    }
    check_routes(rig->element, failures[__i__].words ? "system+copy" : "dmabuf", "cuda");
    if (failures[__i__].words)
        check_one_warning(rig, failures[__i__].words);
}
GST_END_TEST

void add_dmabuf_tests(TCase *tests)
{
    tcase_add_loop_test(tests, dmabufs_are_read_in_place, 0, 6);
    tcase_add_loop_test(tests, only_external_memory_is_kept, PLATFORM_ORIN, PLATFORM_THOR + 1);
    tcase_add_loop_test(tests, failed_import_takes_the_next_route, 0, G_N_ELEMENTS(failures));
}
