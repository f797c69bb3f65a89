/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* test-postproc SUBJECT [cpu|cuda|vulkan]
 *
 * Tests gpupostproc and gpuoverlay in the plugin GPP_TEST_PLUGIN. GST_CHECKS picks tests by name.
 */
#include <stdio.h>

#include "tests/check/postproc/stage.h"

static const struct {
    const char *name;
    void (*add_tests)(TCase *tests);
} subjects[] = {
    {"frames", add_frame_tests},   {"flow", add_flow_tests},    {"cameras", add_camera_tests},
    {"results", add_result_tests}, {"models", add_model_tests}, {"overlay", add_overlay_tests},
};

static const char *find_lack(const char *subject)
{
    g_autoptr(GstElementFactory) overlay = gst_element_factory_find("gpuoverlay");
    if (g_str_equal(subject, "overlay") && !overlay)
        return "The plugin was built without Pango";
    if (g_str_equal(subject, "models") && !has_onnx_runtime())
        return "There is no ONNX Runtime";
    return NULL;
}

int main(int argc, char **argv)
{
    g_setenv("CK_FORK", "no", TRUE);
    gst_check_init(&argc, &argv);
    test_backend = argc > 2 ? argv[2] : "cpu";
    load_plugin();
    register_echo_model();
    for (size_t i = 0; argc > 1 && i < G_N_ELEMENTS(subjects); i++) {
        if (!g_str_equal(argv[1], subjects[i].name))
            continue;
        const char *lack = find_lack(argv[1]);
        if (lack) {
            g_print("%s\n", lack);
            return EXIT_SKIPPED;
        }
        Suite *suite = suite_create("postproc");
        TCase *tests = tcase_create(argv[1]);
        suite_add_tcase(suite, tests);
        subjects[i].add_tests(tests);
        if (!gst_check_run_suite(suite, "postproc", __FILE__))
            return EXIT_SUCCESS;
        /* At exit gst_deinit() would wait for the threads of a failed test. */
        fflush(NULL);
        _Exit(EXIT_FAILURE);
    }
    g_printerr("Usage: test-postproc SUBJECT [cpu|cuda|vulkan]\n");
    return EXIT_FAILURE;
}
