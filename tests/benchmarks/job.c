/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/job.h"

#include "tests/benchmarks/bench.h"

BenchJob *bench_job_new(const BenchWorkload *workload, int n_frames)
{
    BenchJob *job = g_new0(BenchJob, 1);
    job->workload = *workload;
    job->layout = bench_workload_layout(workload);
    job->n_frames = n_frames;
    job->frames = g_new0(GppFrame, n_frames);
    job->tables = gpp_table_cache_new();
    job->job.n_slots = n_frames * MAX(workload->n_regions, 1);
    job->job.slots = job->slots = g_new0(GppSlot, job->job.n_slots);

    for (int i = 0; i < n_frames; i++)
        job->frames[i] = (GppFrame){ref_kernel_format(workload->format),
                                    workload->width,
                                    workload->height,
                                    {GPP_MATRIX_BT601, .cosited_x = true, .tone_map = true,
                                     workload->transfer, workload->primaries}};
    const GppValues values = bench_workload_values(workload);
    GError *error = NULL;
    gpp_plan_encoding(&values, &job->job.encoding, &error);
    bench_require(error);
    bench_job_set_output(job, (GppBlock){0}, 0);
    bench_job_plan(job, 0);
    return job;
}

void bench_job_free(BenchJob *job)
{
    for (int i = 0; i < job->job.n_slots; i++)
        gpp_slot_clear(&job->slots[i]);
    gpp_table_cache_free(job->tables);
    g_free(job->slots);
    g_free(job->frames);
    g_free(job);
}

void bench_job_plan(BenchJob *job, unsigned serial)
{
    const BenchWorkload *workload = &job->workload;
    const GppScaling scaling = bench_workload_scaling(workload);
    const int slots_per_frame = job->job.n_slots / job->n_frames;

    for (int i = 0; i < job->job.n_slots; i++) {
        const int frame = i / slots_per_frame;
        GppLens lens;
        const GppMapping mapping =
            bench_workload_mapping(workload, serial + frame, i % slots_per_frame, &lens);
        const GppSlotRequest request = {
            .frame = &job->frames[frame],
            .scaling = &scaling,
            .width = workload->out_width,
            .height = workload->out_height,
            .order = workload->order,
            .mapping = &mapping,
            .visible = {0, 0, workload->width, workload->height},
        };
        GError *error = NULL;
        gpp_slot_clear(&job->slots[i]);
        gpp_plan_slot(&request, job->tables, &job->slots[i], &error);
        bench_require(error);
    }
}

void bench_job_set_input(BenchJob *job, int frame, GppBlock block, size_t offset)
{
    for (int p = 0; p < job->frames[frame].format->n_planes; p++)
        job->frames[frame].plane[p] =
            (GppPlane){block, offset + job->layout.offset[p], (ptrdiff_t)job->layout.stride[p]};
}

void bench_job_set_output(BenchJob *job, GppBlock block, size_t offset)
{
    const BenchWorkload *workload = &job->workload;
    GppTarget *target = &job->job.target;
    *target = gpp_shape_target(bench_workload_tensor(workload), workload->type);
    target->block = block;
    for (int c = 0; c < gpp_order_channels(workload->order); c++)
        target->offset[c] += offset;
}

GppBlock bench_host_block(const uint8_t *data, size_t size)
{
    return (GppBlock){.space = GPP_SPACE_HOST, .data = (uint8_t *)data, .size = size};
}
