/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* test-elements cpu|cuda|vulkan [SUBJECT...]
 *
 * Tests the plugin in the file GPP_TEST_PLUGIN, else the one that the registry finds. GST_CHECKS
 * picks tests by name. */
#include <stdio.h>

#include "config.h"
#include "tests/check/elements/rig.h"
#include "tests/check/elements/subjects.h"

enum {
    EXIT_USAGE = 2,
};

static const struct {
    const char *name;
    void (*add_tests)(TCase *tests);
    const char *needs; /* elements beyond the base plugins' */
} subjects[] = {
    {"execution", add_execution_tests},
    {"negotiation", add_negotiation_tests},
    {"linking", add_linking_tests},
    {"refusals", add_refusal_tests},
    {"buffers", add_buffer_tests},
    {"sources", add_source_tests},
    {"recipes", add_recipe_tests},
    {"random", add_random_tests},
    {"resize", add_resize_tests},
    {"sizes", add_size_tests},
    {"tensor-view", add_tensor_view_tests},
    {"regions", add_region_tests},
    {"shapes", add_shape_tests},
    {"lenses", add_lens_tests},
#ifdef HAVE_ANALYTICS
    {"detections", add_detection_tests},
#endif
    {"batch", add_batch_tests},
    {"batch-timing", add_batch_timing_tests},
    {"batch-live", add_batch_live_tests},
    {"broken", add_broken_buffer_tests},
    {"running", add_running_tests},
    {"stress", add_stress_tests},
    {"soak", add_soak_tests},
    {"formats", add_format_tests},
    {"time", add_time_tests},
    {"steps", add_step_tests},
    {"coded-color", add_coded_color_tests, "h264parse h265parse capssetter"},
    {"orientation", add_orientation_tests,
     "jpegenc pngenc videoflip taginject imagefreeze multifilesrc"},
    {"clips", add_clip_tests, "x264enc vp9enc avdec_h264 qtmux matroskamux jpegparse"},
    {"hevc-and-webp", add_hevc_and_webp_tests, "x265enc webpenc avdec_h265 qtmux matroskamux"},
};

guint number_from_environment(const char *name, guint otherwise)
{
    const char *text = g_getenv(name);
    return text ? (guint)g_ascii_strtoull(text, NULL, 10) : otherwise;
}

/* Runs one frame. While that element lives, no test has to start the driver afresh. */
static GstHarness *start_backend(GError **error)
{
    g_autoptr(RefPicture) picture = noise("RGB", 8, 8);
    g_autoptr(GstBus) bus = gst_bus_new();
    GstHarness *harness = gst_harness_new("gpupreproc");
    use_test_backend(harness->element);
    gst_element_set_bus(harness->element, bus);
    gst_harness_set_src_caps(harness, frame_caps(picture, NULL));
    gst_harness_push(harness, frame_new(picture));

    g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
    if (message)
        gst_message_parse_error(message, error, NULL);
    gst_bus_set_flushing(bus, TRUE);
    return harness;
}

static bool has_elements(const char *subject, const char *names)
{
    g_auto(GStrv) needed = g_strsplit(names ? names : "", " ", -1);
    for (char **name = needed; *name; name++) {
        g_autoptr(GstElementFactory) factory = gst_element_factory_find(*name);
        if (!factory) {
            g_print("Skipped %s: %s is missing\n", subject, *name);
            return false;
        }
    }
    return true;
}

/* All subjects if none is named; NULL if a name is unknown. */
static Suite *new_suite(const char *const *names, int n_names, bool *any_runs)
{
    Suite *suite = suite_create(test_backend);
    int n_found = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(subjects); i++) {
        if (n_names && !g_strv_contains(names, subjects[i].name))
            continue;
        n_found++;
        if (!has_elements(subjects[i].name, subjects[i].needs))
            continue;
        TCase *tests = tcase_create(subjects[i].name);
        suite_add_tcase(suite, tests);
        subjects[i].add_tests(tests);
        *any_runs = true;
    }
    return n_found < n_names ? NULL : suite;
}

static int print_usage(void)
{
    g_printerr("Usage: test-elements cpu|cuda|vulkan [SUBJECT...]\nSubjects:");
    for (size_t i = 0; i < G_N_ELEMENTS(subjects); i++)
        g_printerr(" %s", subjects[i].name);
    g_printerr("\n");
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    static const char *const backends[] = {"cpu", "cuda", "vulkan", NULL};
    /* A GPU's driver does not survive a fork, and is slow to start. */
    g_setenv("CK_FORK", "no", TRUE);
    gst_check_init(&argc, &argv);
    if (argc < 2 || !g_strv_contains(backends, argv[1]))
        return print_usage();
    test_backend = argv[1];
    load_plugin();

    g_autoptr(GError) error = NULL;
    GstHarness *keeper = start_backend(&error);
    int status = EXIT_FAILURE;
    if (error) {
        g_print("%s\n", error->message);
        if (g_error_matches(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND))
            status = EXIT_SKIPPED;
    } else {
        bool any_runs = false;
        Suite *suite = new_suite((const char *const *)argv + 2, argc - 2, &any_runs);
        status = suite ? gst_check_run_suite(suite, "elements", __FILE__) != 0 : print_usage();
        if (suite && !any_runs)
            status = EXIT_SKIPPED;
    }
    /* At exit gst_deinit() would wait for the threads of a failed test. */
    if (status == EXIT_FAILURE) {
        fflush(NULL);
        _Exit(status);
    }
    gst_harness_teardown(keeper);
    return status;
}
