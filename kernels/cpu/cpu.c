/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU back end: cuts a job into strips of rows and hands them to threads. */
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "kernels/backend.h"
#include "kernels/cpu/isa.h"
#include "kernels/cpu/padding.h"
#include "kernels/cpu/picture.h"
#include "kernels/workers.h"

enum {
    /* Moving this much takes longer than waking a thread. */
    BYTES_PER_THREAD = 256 << 10,
    /* The work is bound by memory, so the last of these already gain little. */
    MAX_AUTOMATIC_THREADS = 16,
    /* More than one, so that the others can make up for a thread that starts late. */
    STRIPS_PER_THREAD = 3,
    /* Strips filter some source rows twice, and a transposed one must be as tall as a vector. */
    MIN_STRIP_ROWS = 16,
    HUGE_PAGE_BYTES = 2 << 20,
};

typedef struct Cpu {
    GppBackend backend;
    GppStages stages;
    GppWorkers *workers;
    int max_threads;
    bool automatic_threads;
    GppPainter painter[]; /* one for each thread */
} Cpu;

typedef struct Run {
    Cpu *cpu;
    const GppJob *job;
    int strips; /* of each slot */
    atomic_bool out_of_memory;
} Run;

/* Roughly, the bytes of its frame that a slot reads. */
static uint64_t source_bytes(const GppSlot *slot)
{
    const GppFormat *format = slot->frame->format;
    const int64_t taps = slot->y[0].table ? slot->y[0].table->taps : 2;
    const int rows = MIN(slot->y[0].n_samples, taps * slot->rows);
    uint64_t bytes = 0;
    for (int p = 0; p < format->n_planes; p++)
        bytes += gpp_format_row_bytes(format, p, slot->x[0].n_samples) *
                 gpp_format_plane_rows(format, p, rows);
    return bytes;
}

static int choose_threads(const Cpu *cpu, const GppJob *job)
{
    if (!cpu->automatic_threads)
        return cpu->max_threads;

    const uint64_t slot_bytes = (uint64_t)job->target.width * job->target.height *
                                gpp_order_channels(job->encoding.order) *
                                gpp_type_bytes(job->encoding.type);
    uint64_t bytes = 0;
    for (int32_t n = 0; n < job->n_slots; n++)
        bytes += slot_bytes + (job->slots[n].frame ? source_bytes(&job->slots[n]) : 0);
    return CLAMP(bytes / BYTES_PER_THREAD, 1, (uint64_t)cpu->max_threads);
}

static void paint_strip(void *context, int thread, int task)
{
    Run *run = context;
    Cpu *cpu = run->cpu;
    const GppJob *job = run->job;
    const int n = task / run->strips, strip = task % run->strips;
    const GppSlot *slot = &job->slots[n];

    const int32_t height = job->target.height;
    gpp_paint_padding(&cpu->stages, job, n, height * strip / run->strips,
                      height * (strip + 1) / run->strips);

    const int strips = CLAMP(slot->rows / MIN_STRIP_ROWS, 1, run->strips);
    const int32_t from = slot->rows * strip / strips, to = slot->rows * (strip + 1) / strips;
    if (slot->frame && strip < strips &&
        !gpp_paint_picture(&cpu->painter[thread], &cpu->stages, job, n,
                           (GppRect){0, from, slot->columns, to - from}))
        run->out_of_memory = true;
}

static void compose_strip(void *context, int thread, int task)
{
    Run *run = context;
    const GppTarget *target = &run->job->target;
    const int32_t unit = gpp_round_up(MIN_STRIP_ROWS, gpp_target_unit(target));
    const int32_t n_units = (target->height + unit - 1) / unit, strip = task % run->strips;
    const int32_t from = n_units * strip / run->strips * unit;
    const int32_t to = MIN(n_units * (strip + 1) / run->strips * unit, target->height);
    if (from < to && !gpp_compose_rows(&run->cpu->painter[thread], &run->cpu->stages, run->job,
                                       task / run->strips, from, to))
        run->out_of_memory = true;
}

static const char *kernel_name(const GppJob *job)
{
    static const char *const names[] = {
        [GPP_FILTER_NEAREST] = "nearest",
        [GPP_FILTER_LINEAR] = "linear",
        [GPP_FILTER_TABLE] = "table",
        [GPP_FILTER_WARP] = "warp",
    };
    int slowest = -1;
    for (int32_t n = 0; n < job->n_slots; n++)
        if (job->slots[n].frame)
            slowest = MAX(slowest, (int)job->slots[n].filter);
    return slowest < 0 ? "padding" : names[slowest];
}

static gboolean cpu_run(GppBackend *backend, const GppJob *job, GppReport *report, GppFence **fence,
                        GError **error)
{
    Cpu *cpu = (Cpu *)backend;
    const int n_threads = choose_threads(cpu, job);
    Run run = {.cpu = cpu, .job = job, .strips = 1};
    if (n_threads > 1 && job->n_slots > 0)
        run.strips = (n_threads * STRIPS_PER_THREAD + job->n_slots - 1) / job->n_slots;

    gpp_workers_run(cpu->workers, n_threads, job->n_slots * run.strips,
                    gpp_job_is_composed(job) ? compose_strip : paint_strip, &run);
    report->kernel = kernel_name(job);
    if (run.out_of_memory)
        return gpp_fail(error, GPP_ERROR_NO_MEMORY,
                        "Out of memory for the CPU's working rows" GPP_FREE_MEMORY_ADVICE);
    return TRUE;
}

static gboolean cpu_alloc(GppDevice *device, size_t size, GppPurpose purpose, GppBlock *block,
                          GError **error)
{
    /* Prefetchers and the TLB both do better on huge pages. The kernel is free to decline. */
    const size_t huge_bytes = size - size % HUGE_PAGE_BYTES;
    void *data;
    if (posix_memalign(&data, huge_bytes ? HUGE_PAGE_BYTES : GPP_BLOCK_ALIGNMENT, size))
        return gpp_fail(error, GPP_ERROR_NO_MEMORY,
                        "Out of memory for a buffer of %zu bytes" GPP_FREE_MEMORY_ADVICE, size);
    if (huge_bytes)
        madvise(data, huge_bytes, MADV_HUGEPAGE);
    *block = (GppBlock){.space = GPP_SPACE_HOST, .data = data, .size = size};
    return TRUE;
}

static void cpu_release(GppDevice *device, const GppBlock *block)
{
    free(block->data);
}

static GppDevice *cpu_device(void)
{
    static const GppDeviceOps ops = {cpu_alloc, cpu_release};
    static GppDevice device = {&ops, GPP_BACKEND_CPU, .unified_memory = true, .references = 1};
    return gpp_device_ref(&device);
}

static void cpu_destroy(GppBackend *backend)
{
    Cpu *cpu = (Cpu *)backend;
    gpp_workers_free(cpu->workers);
    for (int i = 0; i < cpu->max_threads; i++)
        gpp_painter_clear(&cpu->painter[i]);
    g_aligned_free(cpu);
}

GppBackend *gpp_cpu_open(const GppBackendOptions *options, GError **error)
{
    static const GppBackendOps ops = {.run = cpu_run, .destroy = cpu_destroy};
    GppStages stages;
    const char *isa = gpp_choose_stages(&stages, error);
    if (!isa)
        return NULL;

    const bool automatic = options->n_threads <= 0;
    const int wanted = automatic ? gpp_usable_cores() : options->n_threads;
    const int max_threads = MIN(wanted, automatic ? MAX_AUTOMATIC_THREADS : GPP_MAX_THREADS);
    Cpu *cpu = g_aligned_alloc0(1, sizeof(Cpu) + max_threads * sizeof(GppPainter), _Alignof(Cpu));
    gpp_backend_init(&cpu->backend, &ops, cpu_device(), isa);
    cpu->stages = stages;
    cpu->workers = gpp_workers_new(max_threads);
    cpu->max_threads = max_threads;
    cpu->automatic_threads = automatic;
    return &cpu->backend;
}
