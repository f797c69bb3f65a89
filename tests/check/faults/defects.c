/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/faults/defects.h"

#include <sys/resource.h>
#include <unistd.h>

#include "tests/check/faults/driver.h"
#include "tests/check/faults/player.h"
#include "tests/check/faults/scenarios.h"

typedef struct Case {
    const char *backend, *name;
    Defect defect;
    const char *message; /* a pattern of its cause and remedy */
} Case;

static const Case cases[] = {
    {"cuda", "absent", DEFECT_ABSENT, "No NVIDIA driver.*Install"},
    {"cuda", "old-version", DEFECT_OLD_VERSION,
     "too old: it supports CUDA 11.4.*Update the driver"},
    {"cuda", "lacks-function", DEFECT_LACKS_FUNCTION, "too old: it has no cuMemCreate.*Update"},
    {"cuda", "rejects-kernels", DEFECT_REJECTS_KERNELS, "too old for this build; update"},
    {"cuda", "cannot-start", DEFECT_CANNOT_START, "cuInit.*that came with the running driver"},
    {"vulkan", "absent", DEFECT_ABSENT, "No Vulkan loader.*Install"},
    {"vulkan", "old-version", DEFECT_OLD_VERSION, "lacks Vulkan 1.1.*(install|update)"},
    {"vulkan", "lacks-function", DEFECT_LACKS_FUNCTION, "lacks vkCreateFence; install a newer"},
    {"vulkan", "cannot-start", DEFECT_CANNOT_START, "failed.*check the driver with vulkaninfo"},
};

static bool is_parent(void)
{
    if (g_test_subprocess())
        return false;
    g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
    g_test_trap_assert_passed();
    return true;
}

static Outcome play_once(const char *description, const char *backend)
{
    Player *player = player_new(description, backend);
    const Outcome outcome = player_play(player, FILM_FIRST);
    g_assert_true(player_free(player));
    return outcome;
}

static void check_message(const char *message, const char *pattern)
{
    if (!message_says(message, pattern))
        g_error("Expected \"%s\" in: %s", pattern, message ? message : "no message");
}

static void check_refusal(const char *description, const char *backend, const char *pattern)
{
    g_auto(Outcome) outcome = play_once(description, backend);
    check_message(outcome.error, pattern);
    g_assert_true(outcome.error_is_ours);
    g_assert_cmpuint(outcome.outputs->len, ==, 0);
}

static void test_unfit_driver(gconstpointer data)
{
    const Case *test = data;
    if (is_parent())
        return;
    machine.defect = test->defect;
    machine.poses_as_hardware = true;
    check_refusal(HEAVY_PIPELINE, test->backend, test->message);

    g_auto(Outcome) expected = play_once(HEAVY_PIPELINE, "cpu");
    g_auto(Outcome) outcome = play_once(HEAVY_PIPELINE, "auto");
    g_assert_cmpstr(outcome.backend, ==, expected.backend);
    g_assert_true(g_bytes_equal(outcome.outputs->pdata[0], expected.outputs->pdata[0]));
    /* Having no GPU is no failure. */
    if (test->defect == DEFECT_ABSENT)
        g_assert_null(outcome.warning);
    else
        check_message(outcome.warning, test->message);
    g_assert_cmpstr(ledger_imbalance(), ==, NULL);
}

static void test_hung_device(void)
{
    if (is_parent())
        return;
    machine.defect = DEFECT_HANGS;
    check_refusal(scenarios[0].description, "vulkan", "stopped answering; restart the pipeline");
    machine.defect = DEFECT_NONE;
    g_auto(Outcome) outcome = play_once(scenarios[0].description, "vulkan");
    g_assert_cmpuint(outcome.outputs->len, ==, 2);
    /* What a hung device may still use is never freed, which LeakSanitizer would report. */
    _exit(0);
}

static void cap_address_space(rlim_t headroom)
{
    g_autofree char *sizes = NULL;
    g_assert_true(g_file_get_contents("/proc/self/statm", &sizes, NULL, NULL));
    const rlim_t cap = g_ascii_strtoull(sizes, NULL, 10) * sysconf(_SC_PAGESIZE) + headroom;
    g_assert_no_errno(setrlimit(RLIMIT_AS, &(struct rlimit){cap, cap}));
}

#define TINY SOURCE(1, RGB, 64, 64)

static void test_huge_outputs(gconstpointer backend)
{
    static const char *const pipelines[] = {
        TINY "gpupreproc name=subject width=13000 height=13000",
        TINY "gpupreproc name=subject width=400 height=400 batch-size=1024 method=lanczos",
        TINY "gpuresize name=subject width=16384 height=16384",
        TINY "gpubatch name=subject width=6000 height=6000 batch-size=4",
    };
    if (SANITIZED) {
        g_test_skip("Sanitizers do not run under a cap on address space");
        return;
    }
    if (is_parent())
        return;
    Player *keeper = player_new(scenarios[0].description, backend);
    g_auto(Outcome) started G_GNUC_UNUSED = player_play(keeper, FILM_FIRST);
    cap_address_space(512 << 20);
    for (size_t i = 0; i < G_N_ELEMENTS(pipelines); i++)
        check_refusal(pipelines[i], backend, SAYS_OUT_OF_MEMORY);
    player_free(keeper);
}

static void test_source_without_a_thread(void)
{
    static const Fault fault = {"no-thread", CALL_HOST};
    g_autoptr(GstElement) source = gst_object_ref_sink(gst_element_factory_make("gpusrc", NULL));
    g_autoptr(GstBus) bus = gst_bus_new();
    gst_element_set_bus(source, bus);
    g_object_set(source, "uri", "/dev/null", "live", TRUE, NULL);
    injector_arm(&fault, 0);
    g_assert_cmpint(gst_element_set_state(source, GST_STATE_PAUSED), ==, GST_STATE_CHANGE_FAILURE);
    injector_disarm();
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
    g_autoptr(GError) error = NULL;
    gst_message_parse_error(message, &error, NULL);
    check_message(error->message, "Raise the limit on threads");

    g_assert_cmpint(gst_element_set_state(source, GST_STATE_PAUSED), ==,
                    GST_STATE_CHANGE_NO_PREROLL);
    gst_element_set_state(source, GST_STATE_NULL);
    gst_bus_set_flushing(bus, TRUE);
}

void add_defect_tests(const char *prefix, const char *backend)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat(prefix, "/driver/", cases[i].name, NULL);
        if (g_str_equal(cases[i].backend, backend))
            g_test_add_data_func(path, &cases[i], test_unfit_driver);
    }
    g_autofree char *hung = g_strconcat(prefix, "/driver/hangs", NULL);
    if (g_str_equal(backend, "vulkan"))
        g_test_add_func(hung, test_hung_device);
    g_autofree char *source = g_strconcat(prefix, "/source-without-a-thread", NULL);
    if (g_str_equal(backend, "cpu"))
        g_test_add_func(source, test_source_without_a_thread);
    g_autofree char *huge = g_strconcat(prefix, "/huge-outputs", NULL);
    g_test_add_data_func(huge, backend, test_huge_outputs);
}
