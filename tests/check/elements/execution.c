/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The execution properties. */
#include "tests/check/elements/rig.h"
#include "tests/check/elements/subjects.h"

static bool is_loaded(const char *library)
{
    g_autofree char *maps = NULL;
    fail_unless(g_file_get_contents("/proc/self/maps", &maps, NULL, NULL));
    return strstr(maps, library) != NULL;
}

GST_START_TEST(test_cpu_loads_no_driver)
{
    static const char *const chains[] = {"gpuresize backend=cpu ! gpunormalize backend=cpu",
                                         "gpupreproc backend=auto"};
    /* Another plugin may have loaded one while the registry was built. */
    const bool had_cuda = is_loaded("libcuda.so"), had_vulkan = is_loaded("libvulkan.so");
    g_autoptr(RefPicture) picture = noise("RGB", 64, 48);
    for (size_t i = 0; i < G_N_ELEMENTS(chains); i++) {
        g_autoptr(Rig) rig = rig_new(chains[i], NULL);
        gst_caps_unref(gst_pad_peer_query_caps(rig->harness->srcpad, NULL));
        rig_check_plain(rig, whole(picture), NULL, 64, 48);
        check_test_backend_ran(rig->element);
        assert_equals_int(is_loaded("libcuda.so"), had_cuda);
        assert_equals_int(is_loaded("libvulkan.so"), had_vulkan);
    }
}
GST_END_TEST

GST_START_TEST(test_cpu_offers_no_gpu_memory)
{
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    g_autoptr(GstCaps) caps = gst_pad_peer_query_caps(rig->harness->srcpad, NULL);
    g_autofree char *text = gst_caps_to_string(caps);
    fail_if(strstr(text, "memory:CUDA") || strstr(text, "memory:Vulkan"), "%s", text);
}
GST_END_TEST

/* No machine has a GPU of that index, and those with none fail sooner. */
GST_START_TEST(test_named_backend_never_falls_back)
{
    check_refusal("gpupreproc backend=cuda device=999", NULL, NULL, "backend=cuda: ");
    check_refusal("gpuresize backend=vulkan device=999", NULL, NULL, "backend=vulkan: ");
}
GST_END_TEST

GST_START_TEST(test_same_bytes_as_one_cpu_thread)
{
    g_autoptr(RefPicture) picture = noise("NV12", 640, 360);
    g_autoptr(Rig) rig = rig_new("gpupreproc recipe=clip n-threads=3", NULL);
    g_autoptr(GstBuffer) first = rig_convert(rig, picture, NULL);
    check_test_backend_ran(rig->element);

    set_properties(rig->element, "backend=cpu n-threads=1");
    g_autoptr(GstBuffer) on_cpu = rig_process(rig, frame_new(picture));
    check_same_bytes(first, on_cpu);
    g_autofree char *active = NULL;
    g_object_get(rig->element, "active-backend", &active, NULL);
    fail_unless(g_str_has_prefix(active, "cpu/"));

    use_test_backend(rig->element);
    g_autoptr(GstBuffer) again = rig_process(rig, frame_new(picture));
    check_same_bytes(again, on_cpu);
}
GST_END_TEST

/* Whether it goes on with the CPU, or moves to the GPU that these tests keep running. */
GST_START_TEST(test_auto_chooses_again_with_the_same_bytes)
{
    g_autoptr(RefPicture) picture = noise("NV12", 640, 360);
    g_autoptr(Rig) rig = rig_new("gpupreproc width=320 height=320 method=lanczos", NULL);
    rig->any_backend = true;
    set_properties(rig->element, "backend=auto n-threads=1");
    g_autoptr(GstBuffer) first = rig_convert(rig, picture, "framerate=0/1");
    for (int i = 0; i < 16; i++) {
        g_autoptr(GstBuffer) later = rig_process(rig, frame_new(picture));
        check_same_bytes(later, first);
    }
}
GST_END_TEST

GST_START_TEST(test_stats)
{
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(Rig) rig = rig_new("gpupreproc regions=tiles batch-size=4", NULL);
    assert_equals_uint64(stat_of(rig->element, "frames"), 0);
    rig_set_input(rig, picture, NULL);
    for (int i = 0; i < 3; i++)
        gst_buffer_unref(rig_process(rig, frame_new_numbered(picture, i)));
    assert_equals_uint64(stat_of(rig->element, "frames"), 3);
    fail_unless(stat_of(rig->element, "processing-time") > 0);

    g_autoptr(GstStructure) stats = NULL;
    g_object_get(rig->element, "stats", &stats, NULL);
    fail_unless(g_str_has_prefix(gst_structure_get_string(stats, "input-route"), "system"));
    fail_if(g_str_equal(gst_structure_get_string(stats, "output-route"), "none"));
    if (testing_cpu())
        check_fields(stats, "bytes-copied=(guint64)0, input-route=system, output-route=system");

    gst_element_set_state(rig->element, GST_STATE_READY);
    gst_harness_play(rig->harness);
    assert_equals_uint64(stat_of(rig->element, "frames"), 0);
}
GST_END_TEST

void add_execution_tests(TCase *tests)
{
    if (testing_cpu()) {
        tcase_add_test(tests, test_cpu_loads_no_driver);
        tcase_add_test(tests, test_cpu_offers_no_gpu_memory);
    }
    tcase_add_test(tests, test_named_backend_never_falls_back);
    tcase_add_test(tests, test_same_bytes_as_one_cpu_thread);
    tcase_add_test(tests, test_auto_chooses_again_with_the_same_bytes);
    tcase_add_test(tests, test_stats);
}
