/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/bench.h"

#include <stdio.h>
#include <stdlib.h>

BenchOptions bench_options;
static int exit_status = EXIT_SUCCESS;

bool bench_selects(char **patterns, const char *name)
{
    for (char **pattern = patterns; pattern && *pattern; pattern++)
        if (g_pattern_match_simple(*pattern, name))
            return true;
    return !patterns;
}

void bench_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    printf("%s\n\n", text);
    fflush(stdout);
}

void bench_report_failure(const char *subject, GError *error)
{
    bench_note("FAILED: %s: %s", subject, error->message);
    g_error_free(error);
    exit_status = EXIT_FAILURE;
}

void bench_require(GError *error)
{
    if (!error)
        return;
    bench_report_failure("set-up", error);
    exit(exit_status);
}

int bench_exit_status(void)
{
    return exit_status;
}

GppBackend *bench_open_backend(GppBackendKind kind, int n_threads)
{
    return bench_open_backend_with(kind,
                                   &(GppBackendOptions){.device = -1, .n_threads = n_threads});
}

GppBackend *bench_open_backend_with(GppBackendKind kind, const GppBackendOptions *options)
{
    g_autoptr(GError) error = NULL;
    GppBackend *backend = gpp_backend_open(kind, options, &error);
    if (!backend)
        bench_note("Skipped %s: %s", gpp_backend_kind_name(kind), error->message);
    return backend;
}
