/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* memory:CUDATensor, and system memory on either kind of GPU. */
#include "tests/check/memory/cuda/common.h"

GST_START_TEST(tensor_outlives_its_element)
{
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(Consumer) consumer = consumer_new();
    Rig *rig = rig_new(SCALER " backend=auto", CUDA_TENSOR);
    GstBuffer *tensor = process_numbered(rig, 0);
    check_routes(rig->element, "system+copy", "cuda");
    rig_free(rig);

    check_as_cpu(tensor, SCALER, picture);
    consumer_take(consumer, tensor, true);
    consumer_check_all(consumer, "NV12");
}
GST_END_TEST

GST_START_TEST(slow_consumer_sees_each_tensor_whole)
{
    g_autoptr(Consumer) consumer = consumer_new();
    g_autoptr(Rig) rig = rig_new(SCALER, CUDA_TENSOR);
    for (int n = 0; n < 20; n++)
        consumer_take(consumer, process_numbered(rig, n), true);
    consumer_check_all(consumer, "NV12");
    assert_equals_int(calls_to(TENSOR_ALLOCATION), 1);
}
GST_END_TEST

GST_START_TEST(tensor_waits_for_all_consumers)
{
    g_autoptr(Consumer) slow = consumer_new();
    g_autoptr(Consumer) quick = consumer_new();
    g_autoptr(Rig) rig = rig_new(SCALER, CUDA_TENSOR);
    for (int n = 0; n < 6; n++) {
        GstBuffer *tensor = process_numbered(rig, n);
        consumer_take(slow, gst_buffer_ref(tensor), true);
        consumer_take(quick, tensor, false);
    }
    consumer_check_all(slow, "NV12");
    consumer_check_all(quick, "NV12");
}
GST_END_TEST

GST_START_TEST(cpu_reads_each_new_tensor)
{
    g_autoptr(Rig) rig = rig_new(SCALER, CUDA_TENSOR);
    for (int n = 0; n < 3; n++) {
        g_autoptr(RefPicture) picture = numbered_noise("NV12", n);
        g_autoptr(GstBuffer) tensor = process_numbered(rig, n);
        check_as_cpu(tensor, SCALER, picture);
    }
}
GST_END_TEST

GST_START_TEST(cpu_writes_part_of_a_tensor)
{
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(GstBuffer) expected = cpu_result(SCALER, picture, NULL);
    g_autoptr(Consumer) consumer = consumer_new();
    g_autoptr(Rig) rig = rig_new(SCALER, CUDA_TENSOR);
    GstBuffer *tensor = process_numbered(rig, 0);
    gst_buffer_memset(tensor, 100, 7, 50);
    gst_buffer_memset(expected, 100, 7, 50);

    consumer_take(consumer, tensor, false);
    g_autoptr(GstBuffer) result = consumer_result(consumer, 0);
    check_same_bytes(result, expected);
}
GST_END_TEST

GST_START_TEST(parts_and_copies_stay_on_the_gpu)
{
    static const GstBufferCopyFlags ways[] = {GST_BUFFER_COPY_MEMORY,
                                              GST_BUFFER_COPY_MEMORY | GST_BUFFER_COPY_DEEP};
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(GstBuffer) whole = cpu_result(SCALER, picture, NULL);
    g_autoptr(GstBuffer) expected = gst_buffer_copy_region(whole, ways[0], 1000, 3000);
    g_autoptr(Consumer) consumer = consumer_new();
    g_autoptr(Rig) rig = rig_new(SCALER, CUDA_TENSOR);

    GstBuffer *tensor = process_numbered(rig, 0);
    GstBuffer *part = gst_buffer_copy_region(tensor, ways[__i__], 1000, 3000);
    gst_buffer_unref(tensor);
    gst_buffer_unref(process_numbered(rig, 1));
    check_same_bytes(part, expected);
    consumer_take(consumer, part, false);
    g_autoptr(GstBuffer) result = consumer_result(consumer, 0);
    check_same_bytes(result, expected);
}
GST_END_TEST

GST_START_TEST(driver_failures_are_errors)
{
    static const char *const cases[][2] = {{TENSOR_ALLOCATION, "Out of memory"},
                                           {"cuEventRecord", "cuEventRecord"}};
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(Rig) rig = rig_new(SCALER, CUDA_TENSOR);
    g_autoptr(GstBuffer) held G_GNUC_UNUSED = process_numbered(rig, 0);
    fail_calls_to(cases[__i__][0]);
    rig_check_rejects(rig, frame_new(picture), cases[__i__][1]);
}
GST_END_TEST

GST_START_TEST(missing_device_is_an_error)
{
    check_refusal(SCALER " backend=auto device=60", NULL, CUDA_TENSOR, "device=60");
}
GST_END_TEST

GST_START_TEST(integrated_gpu_copies_nothing)
{
    platform = PLATFORM_ORIN;
    g_autofree char *source = g_strdup_printf(TEST_SOURCE, 4);
    g_autoptr(Pipeline) gpu = pipeline_new("%s ! " SCALER " name=ours ! " TEST_SINK, source);
    pipeline_play(gpu);
    g_autoptr(GPtrArray) tensors = pipeline_pull_all(gpu);
    g_autoptr(GPtrArray) expected = cpu_results(source, SCALER);
    assert_equals_int(tensors->len, 4);
    for (guint n = 0; n < tensors->len; n++)
        check_same_bytes(tensors->pdata[n], expected->pdata[n]);
    check_routes(pipeline_child(gpu, "ours"), "pinned", "pinned");
    assert_equals_int(calls_to(ANY_COPY), 0);
}
GST_END_TEST

/* Which also shows that the count of copies is not stuck at 0. */
GST_START_TEST(only_a_discrete_gpu_uploads_pageable_frames)
{
    platform = __i__ ? PLATFORM_ORIN : PLATFORM_DISCRETE;
    g_autoptr(RefPicture) picture = noise("RGB", 1280, 720);
    g_autoptr(Rig) rig = rig_new("gpupreproc width=640", CUDA_TENSOR);
    g_autoptr(GstBuffer) tensor = rig_convert(rig, picture, NULL);
    assert_equals_int(calls_to(ANY_COPY) > 0, platform == PLATFORM_DISCRETE);
    check_routes(rig->element, "system+copy", "cuda");
    check_as_cpu(tensor, "gpupreproc width=640", picture);
}
GST_END_TEST

void add_tensor_tests(TCase *tests)
{
    tcase_add_test(tests, tensor_outlives_its_element);
    tcase_add_test(tests, slow_consumer_sees_each_tensor_whole);
    tcase_add_test(tests, tensor_waits_for_all_consumers);
    tcase_add_test(tests, cpu_reads_each_new_tensor);
    tcase_add_test(tests, cpu_writes_part_of_a_tensor);
    tcase_add_loop_test(tests, parts_and_copies_stay_on_the_gpu, 0, 2);
    tcase_add_loop_test(tests, driver_failures_are_errors, 0, 2);
    tcase_add_test(tests, missing_device_is_an_error);
    tcase_add_test(tests, integrated_gpu_copies_nothing);
    tcase_add_loop_test(tests, only_a_discrete_gpu_uploads_pageable_frames, 0, 2);
}
