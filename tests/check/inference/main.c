/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* test-gpuinfer cpu|cuda|tensorrt [GTEST_OPTION...] */
#include <string.h>

#include "tests/check/inference/stage.h"

enum {
    EXIT_SKIPPED = 77
};

/* The reason, if the machine has no runtime, or none that can start this provider. */
static char *find_what_is_missing(void)
{
    g_autoptr(Stage) stage = stage_new(mean_model(ONNX_FLOAT32, "1,3,4,4", "2,3"), "");
    g_autoptr(GError) error = NULL;
    if (stage_start(stage))
        return NULL;
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(stage->bus, GST_MESSAGE_ERROR);
    gst_message_parse_error(message, &error, NULL);
    if (!strstr(error->message, "LD_LIBRARY_PATH"))
        g_assert_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND);
    return g_strdup(error->message);
}

int main(int argc, char **argv)
{
    gst_init(NULL, NULL);
    g_test_init(&argc, &argv, NULL);
    g_assert_cmpint(argc, ==, 2);
    test_provider = argv[1];
    g_autofree char *missing = find_what_is_missing();
    if (missing) {
        g_print("Skipped: %s\n", missing);
        return EXIT_SKIPPED;
    }
    add_model_tests();
    add_refusal_tests();
    add_streaming_tests();
    return g_test_run();
}
