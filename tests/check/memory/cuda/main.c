/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* test-cuda-routes SUBJECT [NVBUFSURFACE_DOUBLE]
 *
 * Tests the plugin in the file GPP_TEST_PLUGIN. GPP_TEST_CLIP is the decoder's input. */
#include "lib/memory/cuda/gstcuda.h"
#include "tests/check/memory/cuda/common.h"

enum {
    EXIT_USAGE = 2,
};

typedef enum Needs {
    NEEDS_NOTHING,
    NEEDS_GPU,
    NEEDS_CUDA_MEMORY,
    NEEDS_DECODER,
} Needs;

typedef struct Subject {
    const char *name;
    void (*add_tests)(TCase *tests);
    Needs needs;
    bool takes_double;
} Subject;

static const Subject subjects[] = {
    {"tensors", add_tensor_tests, NEEDS_GPU},
    {"capture", add_capture_tests, NEEDS_GPU},
    {"frames", add_frame_tests, NEEDS_CUDA_MEMORY},
    {"decoder", add_decoder_tests, NEEDS_DECODER},
    {"descriptors", add_descriptor_tests, NEEDS_NOTHING, true},
    {"surfaces", add_surface_tests, NEEDS_GPU, true},
    {"dmabufs", add_dmabuf_tests, NEEDS_GPU},
};

static gboolean prepare(Needs needs, GError **error)
{
    if (gpp_cuda_load_driver(needs >= NEEDS_GPU ? error : NULL))
        CUDA_MUST(cuDevicePrimaryCtxRetain, &primary_context, 0);
    if (*error || (needs >= NEEDS_CUDA_MEMORY && !gpp_gst_cuda_load(error)))
        return FALSE;
    g_autoptr(GstElementFactory) decoder = gst_element_factory_find("nvh264dec");
    return decoder || needs < NEEDS_DECODER ||
           gpp_fail(error, GPP_ERROR_UNAVAILABLE, "There is no nvh264dec");
}

/* Once loaded, it answers to the real library's name. */
static void load_double(const char *path)
{
    GModule *library = g_module_open(path, G_MODULE_BIND_LOCAL);
    if (!library || !g_module_symbol(library, "surface_double", (gpointer *)&surfaces))
        g_error("%s", g_module_error());
}

static int run(const Subject *subject)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GstPlugin) plugin = gst_plugin_load_file(g_getenv("GPP_TEST_PLUGIN"), &error);
    if (!plugin || !prepare(subject->needs, &error)) {
        g_print("%s\n", error->message);
        return plugin ? EXIT_SKIPPED : EXIT_FAILURE;
    }
    Suite *suite = suite_create(subject->name);
    TCase *tests = tcase_create(subject->name);
    suite_add_tcase(suite, tests);
    tcase_add_checked_fixture(tests, NULL, reset_doubles);
    subject->add_tests(tests);
    return gst_check_run_suite(suite, "cuda-routes", __FILE__) != 0;
}

int main(int argc, char **argv)
{
    /* A GPU's driver does not survive a fork, and is slow to start. */
    g_setenv("CK_FORK", "no", TRUE);
    gst_check_init(&argc, &argv);
    test_backend = "cuda";
    for (size_t i = 0; i < G_N_ELEMENTS(subjects) && g_getenv("GPP_TEST_PLUGIN"); i++) {
        if (argc != 2 + subjects[i].takes_double || !g_str_equal(argv[1], subjects[i].name))
            continue;
        if (subjects[i].takes_double)
            load_double(argv[2]);
        return run(&subjects[i]);
    }
    g_printerr("Usage: GPP_TEST_PLUGIN=FILE test-cuda-routes SUBJECT [NVBUFSURFACE_DOUBLE]\n");
    return EXIT_USAGE;
}
