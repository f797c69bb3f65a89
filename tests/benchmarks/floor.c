/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/floor.h"

#include <math.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "tests/benchmarks/input.h"
#include "tests/benchmarks/job.h"

enum {
    LINE_BYTES = 64,
    /* One stream leaves much of a core's bandwidth unused. */
    N_STREAMS = 8,
    LINES_AHEAD = 8,
};

static void mark_samples(const BenchJob *job, GppComponent component, int row, GppSpan span,
                         uint8_t *needed)
{
    const size_t first = job->layout.offset[component.plane] +
                         row * job->layout.stride[component.plane] + component.offset +
                         (size_t)span.first * component.step;
    const size_t last = first + (size_t)(span.count - 1) * component.step;
    for (size_t line = first / LINE_BYTES; line <= last / LINE_BYTES; line++)
        needed[line] = true;
}

static void mark_row(const BenchJob *job, const GppSlot *slot, int c, int row, uint8_t *needed)
{
    mark_samples(job, slot->component[c], row, gpp_axis_reads(&slot->x[c > 0], 0, slot->columns),
                 needed);
}

/* The samples along one axis that the taps of a point of a warp's grid read. */
static GppSpan warp_taps(const GppSlot *slot, int axis, int group, int32_t column, int32_t row)
{
    const GppWarp *warp = &slot->warp;
    const GppFormat *format = slot->frame->format;
    const GppAxis *samples = axis ? &slot->y[group] : &slot->x[group];
    const int32_t bits = warp->run_bits, shift = axis ? format->shift_y : format->shift_x;
    const GppRun run = slot->mesh ? gpp_mesh_run(slot->mesh, axis, column, row)
                                  : gpp_affine_run(&warp->axis[axis], column >> bits << bits, row);
    const int32_t position =
        (gpp_run_position(run, column, bits) + warp->axis[axis].bias[group]) >> (group * shift);

    const bool bicubic = warp->filter == GPP_WARP_BICUBIC;
    const int32_t first = gpp_cubic_index(position, !bicubic, samples->n_samples);
    const int32_t last = gpp_cubic_index(
        position, bicubic ? 3 : 1 + (warp->filter == GPP_WARP_BILINEAR), samples->n_samples);
    return (GppSpan){samples->first + first, last - first + 1};
}

static void mark_warp(const BenchJob *job, const GppSlot *slot, int c, uint8_t *needed)
{
    for (int32_t y = 0; y < slot->rows * slot->warp.samples; y++) {
        for (int32_t x = 0; x < slot->columns * slot->warp.samples; x++) {
            const GppSpan columns = warp_taps(slot, 0, c > 0, x, y);
            const GppSpan rows = warp_taps(slot, 1, c > 0, x, y);
            for (int32_t row = rows.first; row < rows.first + rows.count; row++)
                mark_samples(job, slot->component[c], row, columns, needed);
        }
    }
}

/* A row without weight is not needed. */
static void mark_component(const BenchJob *job, const GppSlot *slot, int c, uint8_t *needed)
{
    const GppAxis *axis = &slot->y[c > 0];
    const GppTable *table = axis->table;
    for (int i = 0; i < slot->rows; i++) {
        if (table) {
            for (int t = 0; t < table->taps; t++)
                if (table->weights[i * table->taps + t])
                    mark_row(job, slot, c, axis->first + table->start[i] + t, needed);
            continue;
        }
        const GppTap tap = gpp_ramp_tap(axis->ramp, i, axis->n_samples);
        mark_row(job, slot, c, axis->first + tap.index, needed);
        if (tap.weight && slot->filter == GPP_FILTER_LINEAR)
            mark_row(job, slot, c, axis->first + tap.index + 1, needed);
    }
}

/* The offsets, as uint32_t, of the cache lines of a frame that the workload reads. */
static GArray *needed_lines(const BenchWorkload *workload)
{
    g_autoptr(BenchJob) job = bench_job_new(workload, 1);
    uint8_t *needed = g_malloc0(job->layout.size / LINE_BYTES);
    for (int i = 0; i < job->job.n_slots; i++)
        for (int c = 0; c < 3; c++)
            (workload->shape == BENCH_UPRIGHT ? mark_component : mark_warp)(job, &job->slots[i], c,
                                                                            needed);

    GArray *lines = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t offset = 0; offset < job->layout.size; offset += LINE_BYTES)
        if (needed[offset / LINE_BYTES])
            g_array_append_val(lines, offset);
    g_free(needed);
    return lines;
}

size_t bench_floor_bytes(const BenchWorkload *workload)
{
    g_autoptr(GArray) lines = needed_lines(workload);
    return (size_t)lines->len * LINE_BYTES + bench_workload_output_bytes(workload);
}

typedef struct Floor {
    GArray *lines;
    size_t frame_bytes, output_bytes;
    uint8_t *cached_output, *streamed_output;
} Floor;

static inline void write_line(uint8_t *line, uint8_t value, bool past_the_cache)
{
#ifdef __SSE2__
    if (past_the_cache) {
        for (size_t i = 0; i < LINE_BYTES / sizeof(__m128i); i++)
            _mm_stream_si128((__m128i *)line + i, _mm_set1_epi8((char)value));
        return;
    }
#endif
    memset(line, value, LINE_BYTES);
}

/* Touching one byte fetches its whole line. Writes are spread among the reads, as a kernel's are.
 */
static void move_bytes(const Floor *floor, const uint8_t *frame, bool past_the_cache)
{
    const uint32_t *lines = (const uint32_t *)floor->lines->data;
    const size_t n_steps = MAX(floor->lines->len / N_STREAMS, 1);
    const size_t n_streams = MIN(floor->lines->len, N_STREAMS);
    const size_t output_lines = floor->output_bytes / LINE_BYTES;
    uint8_t *output = past_the_cache ? floor->streamed_output : floor->cached_output;
    uint8_t sum = 0;

    for (size_t step = 0, owed = 0; step < n_steps; step++) {
        const size_t ahead = MIN(step + LINES_AHEAD, n_steps - 1);
        for (size_t stream = 0; stream < n_streams; stream++) {
            __builtin_prefetch(frame + lines[stream * n_steps + ahead]);
            sum += frame[lines[stream * n_steps + step]];
        }
        for (owed += output_lines; owed >= n_steps; owed -= n_steps, output += LINE_BYTES)
            write_line(output, sum, past_the_cache);
    }
    memset(output, sum, floor->output_bytes % LINE_BYTES);
}

static double time_move(const Floor *floor, bool past_the_cache)
{
    const uint8_t *frame = bench_next_frame(floor->frame_bytes);
    const double start = bench_micros();
    move_bytes(floor, frame, past_the_cache);
    return bench_micros() - start;
}

/* Which kind of store is faster depends on the CPU and on the output's size. */
static gboolean measure_floor(void *state, double *micros, GError **error)
{
    *micros = fmin(time_move(state, false), time_move(state, true));
    return TRUE;
}

static void destroy_floor(void *state)
{
    Floor *floor = state;
    g_array_unref(floor->lines);
    bench_free(floor->cached_output);
    bench_free(floor->streamed_output);
    g_free(floor);
}

BenchContender bench_floor_contender(const BenchWorkload *workload)
{
    Floor *floor = g_new(Floor, 1);
    floor->lines = needed_lines(workload);
    floor->frame_bytes = bench_workload_layout(workload).size;
    floor->output_bytes = bench_workload_output_bytes(workload);
    floor->cached_output = bench_alloc(floor->output_bytes);
    floor->streamed_output = bench_alloc(floor->output_bytes);
    return (BenchContender){"floor", measure_floor, NULL, destroy_floor, floor};
}
