/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* FAULTS_TARGET=cpu|vulkan|cuda|cuda-stub test-faults [GLib's test options]
 *
 * The target is in the environment because GLib passes no arguments on to a subprocess. One call
 * fails for each call stack; with `-m thorough`, every call does. --verbose prints each failed call
 * and its message. */
#include "config.h"
#include "kernels/backend.h"
#include "tests/check/faults/boards.h"
#include "tests/check/faults/budget.h"
#include "tests/check/faults/defects.h"
#include "tests/check/faults/driver.h"
#include "tests/check/faults/player.h"
#include "tests/check/faults/scenarios.h"
#include "tests/check/faults/sweep.h"

enum {
    EXIT_USAGE = 2,
    EXIT_SKIP = 77,
};

GST_PLUGIN_STATIC_DECLARE(gpupreproc);

typedef struct Target {
    const char *name, *prefix;
    GppBackendKind kind;
    const Driver *driver;
    bool is_stub;
} Target;

static const Target targets[] = {
    {"cpu", "/cpu", GPP_BACKEND_CPU},
#ifdef HAVE_VULKAN
    {"vulkan", "/vulkan", GPP_BACKEND_VULKAN, &vulkan_driver},
#endif
#ifdef HAVE_CUDA
    {"cuda", "/cuda", GPP_BACKEND_CUDA, &cuda_driver},
    {"cuda-stub", "/cuda-stub-pixels-not-judged", GPP_BACKEND_CUDA, &cuda_driver, true},
#endif
};

static bool suits(const Target *target, const Scenario *scenario)
{
    return !scenario->targets[0] || g_strv_contains(scenario->targets, target->name);
}

static void add_sweeps(const Target *target)
{
    for (const Scenario *scenario = scenarios; scenario->name; scenario++) {
        const Sweep sweep = {scenario, gpp_backend_kind_name(target->kind), g_test_thorough()};
        g_autofree char *path = g_strjoin("/", target->prefix, scenario->name, NULL);
        if (suits(target, scenario))
            g_test_add_data_func_full(path, g_memdup2(&sweep, sizeof sweep), sweep_run, g_free);
    }
}

static const Target *find_target(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        if (!g_strcmp0(name, targets[i].name))
            return &targets[i];
    return NULL;
}

static bool is_available(const Target *target)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GppBackend) backend G_GNUC_UNUSED =
        gpp_backend_open(target->kind, &(GppBackendOptions){.device = -1}, &error);
    if (error && (!gpp_error_is_unsupported(error) || target->is_stub))
        g_error("%s", error->message);
    if (error)
        g_print("Skipped: %s\n", error->message);
    return !error;
}

/* Destructors log the calls that fail. */
static void ignore_log(const char *domain, GLogLevelFlags level, const char *text, gpointer unused)
{
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    if (!g_test_subprocess())
        g_test_set_nonfatal_assertions();
    gst_init(NULL, NULL);
    GST_PLUGIN_STATIC_REGISTER(gpupreproc);

    const Target *target = find_target(g_getenv("FAULTS_TARGET"));
    if (!target) {
        g_printerr("Set FAULTS_TARGET to cpu, vulkan, cuda or cuda-stub, if this build has it\n");
        return EXIT_USAGE;
    }
    machine = (Machine){target->driver, .is_stub = target->is_stub};
    if (!g_test_verbose())
        g_log_set_handler("gpupreproc", G_LOG_LEVEL_INFO, ignore_log, NULL);
    /* A subprocess has to meet its driver for the first time. */
    if (!g_test_subprocess() && !is_available(target))
        return EXIT_SKIP;

    add_sweeps(target);
    add_defect_tests(target->prefix, gpp_backend_kind_name(target->kind));
    if (target->kind == GPP_BACKEND_VULKAN)
        add_board_tests();
    if (target->driver)
        add_budget_test(target->prefix, target->kind);
    return g_test_run();
}
