/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/check.h"

#include <math.h>
#include <string.h>

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/job.h"

#define CPU_VARIABLE "GPUPREPROC_CPU"
/* videoconvert's YUV matrix alone is nearly 3 levels off on average. */
#define MEAN_LEVELS 4.0
#define WORST_LEVELS 12.0

static GppBackend *scalar;

void bench_check_init(void)
{
    g_autofree char *users_cap = g_strdup(g_getenv(CPU_VARIABLE));
    GError *error = NULL;
    g_setenv(CPU_VARIABLE, "scalar", TRUE);
    scalar = gpp_backend_open(GPP_BACKEND_CPU, &(GppBackendOptions){.device = -1}, &error);
    bench_require(error);
    if (users_cap)
        g_setenv(CPU_VARIABLE, users_cap, TRUE);
    else
        g_unsetenv(CPU_VARIABLE);
}

void bench_check_deinit(void)
{
    g_clear_pointer(&scalar, gpp_backend_unref);
}

static GBytes *expected_output(const BenchWorkload *workload, unsigned serial, const uint8_t *input)
{
    const size_t size = bench_workload_output_bytes(workload);
    uint8_t *output = g_malloc0(size);
    g_autoptr(BenchJob) job = bench_job_new(workload, 1);
    bench_job_plan(job, serial);
    bench_job_set_input(job, 0, bench_host_block(input, job->layout.size), 0);
    bench_job_set_output(job, bench_host_block(output, size), 0);

    GppReport report;
    GError *error = NULL;
    gpp_backend_run(scalar, &job->job, &report, &error);
    bench_require(error);
    return g_bytes_new_take(output, size);
}

gboolean bench_check_exact(const BenchWorkload *workload, unsigned serial, const uint8_t *input,
                           const uint8_t *output, GError **error)
{
    g_autoptr(GBytes) bytes = expected_output(workload, serial, input);
    const uint8_t *expected = g_bytes_get_data(bytes, NULL);
    const size_t size = bench_workload_output_bytes(workload);
    if (!memcmp(expected, output, size))
        return TRUE;

    size_t at = 0;
    while (at < size - 1 && expected[at] == output[at])
        at++;
    return gpp_fail(error, GPP_ERROR_FRAME, "byte %zu is %d, and the scalar back end gives %d", at,
                    output[at], expected[at]);
}

static double element_at(GppType type, const uint8_t *tensor, size_t index)
{
    if (type == GPP_TYPE_UINT8)
        return tensor[index];
    float value;
    memcpy(&value, tensor + index * sizeof value, sizeof value);
    return value;
}

gboolean bench_check_close(const BenchWorkload *workload, unsigned serial, const uint8_t *input,
                           const uint8_t *output, GError **error)
{
    const GppType type = workload->type;
    g_assert(type == GPP_TYPE_FLOAT32 || type == GPP_TYPE_UINT8);
    g_autoptr(GBytes) bytes = expected_output(workload, serial, input);
    const uint8_t *expected = g_bytes_get_data(bytes, NULL);
    const GppValues values = bench_workload_values(workload);
    const double levels_per_unit = type == GPP_TYPE_UINT8 ? 1 : values.std[0] / values.scale[0];
    const size_t n_elements = bench_workload_output_bytes(workload) / gpp_type_bytes(type);

    double mean = 0, worst = 0;
    for (size_t i = 0; i < n_elements; i++) {
        const double levels =
            fabs(element_at(type, output, i) - element_at(type, expected, i)) * levels_per_unit;
        mean += levels / (double)n_elements;
        worst = MAX(worst, levels);
    }
    if (mean <= MEAN_LEVELS && worst <= WORST_LEVELS)
        return TRUE;
    return gpp_fail(error, GPP_ERROR_FRAME,
                    "%.2f levels from the scalar back end on average, and %.2f at worst", mean,
                    worst);
}
