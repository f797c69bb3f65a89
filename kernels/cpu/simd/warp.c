/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warps. A stretch of a row of the grid goes through three short loops:
 *
 *   positions  ->  offsets and weights  ->  fetch and filter
 *
 * The last loads a 32-bit word for each tap, and shuffles pick each component's samples out of
 * those words. One offset serves all four taps of a point, which lie a step or a row apart. */
#include "kernels/cpu/simd/vector.h"

enum {
    WORD_BYTES = 4,
    /* A run's last vector may reach past the stretch. */
    ROOM = GPP_WARP_COLUMNS + VEC_SAMPLES,
    /* One point in so many prefetches, in turn from row to row, for a point some rows below it:
     * about so many points later. Without that a warp takes twice as long. */
    PREFETCH_SPACING = 8,
    PREFETCH_POINTS = 2048,
    FEWEST_ROWS_AHEAD = 2,
    MOST_ROWS_AHEAD = 16,
    ONE = 1 << GPP_POSITION_BITS,
};

typedef GppWarpGroup Group;

typedef struct Points {
    _Alignas(GPP_CACHE_LINE) int32_t position[2][ROOM];
    int count;                     /* a multiple of VEC_SAMPLES */
    int32_t lowest[2], highest[2]; /* to within a pixel */
    int32_t down[2];               /* about how far the next row lies */
    int rows_ahead, phase;         /* of the prefetches */
} Points;

VEC_INLINE Ints load_ints(const int32_t *p)
{
    return (Ints)vec_load(p);
}

VEC_INLINE Ints min_ints(Ints a, int32_t b)
{
    return (Ints)vec_min32((Vec)a, vec_splat32(b));
}

VEC_INLINE Ints clamp_ints(Ints v, int32_t low, int32_t high)
{
    return min_ints((Ints)vec_max32((Vec)v, vec_splat32(low)), high);
}

VEC_INLINE void store_run(GppRun run, int skip, int count, int32_t *out)
{
    static const int32_t counting[] = {0, 1, 2, 3, 4, 5, 6, 7};
    /* Unsigned, since the lanes past the run's end may wrap. */
    UnsignedInts v = (UnsignedInts)(load_ints(counting) + skip) * run.step + run.start;
    for (int i = 0; i < count; i += VEC_FLOATS, v += (uint32_t)run.step * VEC_FLOATS)
        vec_store(out + i, (Vec)v);
}

static void place_affine(const GppWarp *warp, int32_t column, int32_t row, int count,
                         Points *points)
{
    const int length = 1 << warp->run_bits;
    for (int i = -(column & (length - 1)); i < count; i += length) {
        const int from = MAX(i, 0), to = MIN(i + length, count);
        for (int axis = 0; axis < 2; axis++)
            store_run(gpp_affine_run(&warp->axis[axis], column + i, row), from - i, to - from,
                      points->position[axis] + from);
    }
    for (int axis = 0; axis < 2; axis++) {
        const int32_t first = points->position[axis][0], last = points->position[axis][count - 1];
        points->lowest[axis] = MIN(first, last);
        points->highest[axis] = MAX(first, last);
        points->down[axis] = (int32_t)(warp->axis[axis].down >> (32 - GPP_POSITION_BITS));
    }
}

static void place_on_mesh(const GppMesh *mesh, int32_t column, int32_t row, int count,
                          Points *points)
{
    const int bits = mesh->run_bits, length = 1 << bits, skip = column & (length - 1);
    const int n_cells = (skip + count + length - 1) >> bits;
    const int32_t *upper = mesh->nodes[(row >> bits) * mesh->columns + (column >> bits)];
    const int32_t *lower = upper + 2 * mesh->columns;
    int32_t starts[2 * (GPP_WARP_COLUMNS + 2)];
    for (int i = 0; i < 2 * (n_cells + 1); i++)
        starts[i] = gpp_mesh_start(upper[i], lower[i], row, bits);

    for (int axis = 0; axis < 2; axis++) {
        const int32_t *start = starts + axis;
        int32_t *out = points->position[axis];
        int32_t lowest = MIN(start[0], start[2]), highest = MAX(start[0], start[2]);
        store_run(gpp_run_between(start[0], start[2], bits), skip, MIN(length - skip, count), out);
        for (int i = length - skip; i < count; i += length) {
            start += 2;
            lowest = MIN(lowest, start[2]);
            highest = MAX(highest, start[2]);
            /* A constant count leaves no loop for the small cells, which are the many. */
            if (length <= VEC_FLOATS)
                store_run(gpp_run_between(start[0], start[2], bits), 0, VEC_FLOATS, out + i);
            else
                store_run(gpp_run_between(start[0], start[2], bits), 0, MIN(length, count - i),
                          out + i);
        }
        const int middle = n_cells / 2 * 2 + axis;
        points->lowest[axis] = lowest;
        points->highest[axis] = highest;
        points->down[axis] = gpp_run_between(upper[middle], lower[middle], bits).step;
    }
}

static void place_points(const GppSlot *slot, int32_t column, int32_t row, int count,
                         Points *points)
{
    if (slot->mesh)
        place_on_mesh(slot->mesh, column, row, count, points);
    else
        place_affine(&slot->warp, column, row, count, points);
    points->count = gpp_round_up(count, VEC_SAMPLES);
    points->rows_ahead = CLAMP(PREFETCH_POINTS / (slot->columns * slot->warp.samples),
                               FEWEST_ROWS_AHEAD, MOST_ROWS_AHEAD);
    points->phase = row % PREFETCH_SPACING;
    for (int axis = 0; axis < 2; axis++)
        store_run((GppRun){points->position[axis][count - 1]}, 0, points->count - count,
                  points->position[axis] + count);
}

/* The bytes that are missing at the very end of a block have no weight. */
__attribute__((noinline)) static Vec fetch_carefully(const Group *group, int32_t further,
                                                     const int32_t *offsets)
{
    int32_t words[VEC_FLOATS] = {0};
    for (int i = 0; i < VEC_FLOATS; i++) {
        const int64_t left = (int64_t)group->last_safe + WORD_BYTES - offsets[i] - further;
        memcpy(&words[i], group->origin + offsets[i] + further, MIN(left, WORD_BYTES));
    }
    return vec_load(words);
}

/* A vector's worth of words. */
typedef struct Fetched {
    Vec half[2];
} Fetched;

VEC_INLINE Vec fetch(const Group *group, const uint8_t *origin, int32_t further,
                     const int32_t *offsets, bool near_end)
{
    return near_end ? fetch_carefully(group, further, offsets)
                    : vec_gather32(origin + further, offsets);
}

VEC_INLINE bool any_above(Vec highest, int32_t limit)
{
    const Ints above = (Ints)highest > limit;
    uint64_t parts[sizeof above / sizeof(uint64_t)], any = 0;
    memcpy(parts, &above, sizeof above);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        any |= parts[i];
    return any;
}

/* Shuffle indices that put two bytes of each word side by side, in the first half of a lane. An
 * index with its top bit set gives zero. */
VEC_INLINE Vec pick_indices(int low_byte, int high_byte)
{
    static const uint16_t word_starts[] = {0, 0x404, 0x808, 0xc0c, 0, 0, 0, 0,
                                           0, 0x404, 0x808, 0xc0c, 0, 0, 0, 0};
    return vec_add16(vec_load(word_starts), vec_splat16((int16_t)(low_byte | high_byte << 8)));
}

/* Sixteen bits of each word, in the order of vec_narrow(). */
VEC_INLINE Vec pick(Fetched words, Vec indices)
{
    return vec_zip64_low(vec_shuffle(words.half[0], indices), vec_shuffle(words.half[1], indices));
}

/* How one component's stored codes become samples. */
typedef struct Reader {
    Vec indices, next_indices;
    bool bytes;
    GppGrayWindow window;
    GppWidening widening;
} Reader;

VEC_INLINE Reader start_reader(const GppSlot *slot, const Group *group, int i, bool holds_next)
{
    const GppFormat *format = slot->frame->format;
    const bool bytes = gpp_format_sample_bytes(format) == 1;
    const int low = group->offset[i] + format->big_endian;
    const int high = bytes ? 0x80 : group->offset[i] + !format->big_endian;
    const int next = holds_next ? group->step[0] : 0;
    return (Reader){pick_indices(low, high), pick_indices(low + next, high + next), bytes,
                    slot->window, slot->widening};
}

VEC_INLINE Vec read_samples(const Reader *reader, Fetched words, Vec indices)
{
    Words codes = (Words)pick(words, indices);
    if (reader->window.factor)
        codes = vec_apply_window(codes, reader->window);
    return reader->bytes ? (Vec)(codes << GPP_SAMPLE_BITS)
                         : vec_widen_words((Vec)codes, reader->widening);
}

typedef struct LinearTaps {
    _Alignas(GPP_CACHE_LINE) int32_t offset[GPP_WARP_COLUMNS]; /* of the top left one */
    int16_t doubled_weight[2][GPP_WARP_COLUMNS];
} LinearTaps;

/* A point on or past the last sample takes the one before as its first tap, and gives the second
 * the largest weight. That is short of 1, but by too little to change a rounded sample. */
VEC_INLINE void find_linear_taps(const Group *shared, const Points *points, bool nearest,
                                 LinearTaps *taps, const bool clamps)
{
    const Group g = *shared;
    const int32_t weight_mask = nearest ? 0 : (1 << (GPP_LINEAR_BITS + 1)) - 2;
    for (int x = 0; x < points->count; x += VEC_SAMPLES) {
        Ints weight[2][2];
        VEC_UNROLL
        for (int half = 0; half < 2; half++) {
            const int at = x + half * VEC_FLOATS;
            Ints offset = {0};
            VEC_UNROLL
            for (int axis = 0; axis < 2; axis++) {
                const Ints moved = (Ints)vec_shift32(
                    (Vec)(load_ints(points->position[axis] + at) + g.bias[axis]), g.shift[axis]);
                const int32_t most = MAX(g.last[axis] * ONE - 1, 0);
                const Ints position = clamps ? clamp_ints(moved, 0, most) : moved;
                weight[axis][half] =
                    position >> (GPP_POSITION_BITS - GPP_LINEAR_BITS - 1) & weight_mask;
                if (clamps)
                    weight[axis][half] |= (moved > most) & INT16_MAX;
                offset += (position >> GPP_POSITION_BITS) * g.step[axis];
            }
            vec_store(taps->offset + at, (Vec)offset);
        }
        VEC_UNROLL
        for (int axis = 0; axis < 2; axis++)
            vec_store(taps->doubled_weight[axis] + x,
                      vec_narrow((Vec)weight[axis][0], (Vec)weight[axis][1]));
    }
}

typedef enum Taps {
    TAPS_BYTE_PAIRS, /* one word holds the bytes of both taps of a row */
    TAPS_ONE_WORD,
    TAPS_TWO_WORDS,
    TAPS_NEAR_END, /* two words, fetched carefully */
} Taps;

VEC_INLINE ptrdiff_t bytes_ahead(const Group *g, const Points *points)
{
    ptrdiff_t bytes = 0;
    for (int axis = 0; axis < 2; axis++)
        bytes +=
            ((((int64_t)points->down[axis] * points->rows_ahead >> g->shift[axis]) + ONE / 2) >>
             GPP_POSITION_BITS) *
            g->step[axis];
    return bytes;
}

VEC_INLINE void filter_linear(const GppSlot *slot, const Group *shared, const Points *points,
                              const LinearTaps *taps, GppWarpRow *out, const Taps kind,
                              const int n_components)
{
    const Group g = *shared;
    const uintptr_t ahead = (uintptr_t)g.origin + bytes_ahead(&g, points);
    const bool near_end = kind == TAPS_NEAR_END;
    const int count = points->count, phase = points->phase;
    Reader readers[3];
    Vec pairs[3];
    VEC_UNROLL
    for (int i = 0; i < n_components; i++) {
        readers[i] = start_reader(slot, &g, i, kind == TAPS_ONE_WORD);
        pairs[i] = pick_indices(g.offset[i], g.offset[i] + g.step[0]);
    }

    for (int x = 0; x < count; x += VEC_SAMPLES) {
        const int32_t *offsets = taps->offset + x;
        const Vec across = vec_load(taps->doubled_weight[0] + x);
        Fetched words[2][2];
        VEC_UNROLL
        for (int half = 0; half < 2; half++, offsets += VEC_FLOATS) {
            VEC_UNROLL
            for (int tap = 0; tap < 4; tap += kind < TAPS_TWO_WORDS ? 2 : 1) {
                const int32_t further = tap / 2 * g.step[1] + tap % 2 * g.step[0];
                if (tap % 2 == 0 && half * VEC_FLOATS % PREFETCH_SPACING == 0)
                    __builtin_prefetch((const void *)(ahead + further + offsets[phase]));
                words[tap / 2][tap % 2].half[half] =
                    fetch(shared, g.origin, further, offsets, near_end);
            }
        }
        Vec rows[2][3];
        VEC_UNROLL
        for (int r = 0; r < 2; r++) {
            const Fetched left = words[r][0], right = words[r][kind >= TAPS_TWO_WORDS];
            VEC_UNROLL
            for (int i = 0; i < n_components; i++) {
                const Reader *reader = &readers[i];
                rows[r][i] =
                    kind == TAPS_BYTE_PAIRS
                        ? vec_lerp_bytes(pick(left, pairs[i]), across)
                        : vec_lerp(read_samples(reader, left, reader->indices),
                                   read_samples(reader, right, reader->next_indices), across);
            }
        }
        const Vec down = vec_load(taps->doubled_weight[1] + x);
        VEC_UNROLL
        for (int i = 0; i < n_components; i++)
            vec_store(out->color[g.first + i] + x,
                      vec_join_lanes(vec_lerp(rows[0][i], rows[1][i], down)));
    }
}

VEC_INLINE void choose_components(const GppSlot *slot, const Group *group, const Points *points,
                                  const LinearTaps *taps, GppWarpRow *out, const Taps kind)
{
    if (group->count == 1)
        filter_linear(slot, group, points, taps, out, kind, 1);
    else if (group->count == 2 || kind < TAPS_TWO_WORDS)
        filter_linear(slot, group, points, taps, out, kind, 2);
    else
        filter_linear(slot, group, points, taps, out, kind, 3);
}

static void sample_linear(const GppSlot *slot, const Group *g, const Points *points,
                          GppWarpRow *out)
{
    bool clamps = false;
    int64_t farthest = 0;
    for (int axis = 0; axis < 2; axis++) {
        const int shift = GPP_POSITION_BITS + g->shift[axis];
        const int32_t first = (points->lowest[axis] + g->bias[axis] - ONE) >> shift;
        const int32_t last = ((points->highest[axis] + g->bias[axis] + ONE) >> shift) + 1;
        clamps |= first < 0 || last > g->last[axis];
        farthest +=
            (int64_t)g->step[axis] * (g->step[axis] > 0 ? CLAMP(last, 1, g->last[axis])
                                                        : CLAMP(first, 0, g->last[axis] - 1));
    }

    LinearTaps taps;
    const bool nearest = slot->warp.filter == GPP_WARP_NEAREST;
    if (clamps)
        find_linear_taps(g, points, nearest, &taps, true);
    else
        find_linear_taps(g, points, nearest, &taps, false);

    if (farthest - (g->holds_next ? g->step[0] : 0) > g->last_safe)
        choose_components(slot, g, points, &taps, out, TAPS_NEAR_END);
    else if (!g->holds_next)
        choose_components(slot, g, points, &taps, out, TAPS_TWO_WORDS);
    else if (slot->window.factor || gpp_format_sample_bytes(slot->frame->format) > 1)
        filter_linear(slot, g, points, &taps, out, TAPS_ONE_WORD, 1);
    else
        choose_components(slot, g, points, &taps, out, TAPS_BYTE_PAIRS);
}

/* The vector form of gpp_cubic_weights(). */
VEC_INLINE void cubic_weights(Ints position, Ints weights[4])
{
    const int32_t one = 1 << GPP_LINEAR_BITS, half = one / 2;
    const Ints t = position >> (GPP_POSITION_BITS - GPP_LINEAR_BITS) & (one - 1);
    const Ints product = (t * (one - t) + half) >> GPP_LINEAR_BITS;
    weights[0] = -((3 * product * (one - t) + 4 * half) >> (GPP_LINEAR_BITS + 2));
    weights[3] = -((3 * product * t + 4 * half) >> (GPP_LINEAR_BITS + 2));
    weights[2] = t + ((product * (5 * t - one) + 4 * half) >> (GPP_LINEAR_BITS + 2));
    weights[1] = one - weights[0] - weights[2] - weights[3];
}

VEC_INLINE Vec weigh_four(const Vec samples[4], const Vec weights[4])
{
    VecSums low = vec_sums_start(1 << (GPP_LINEAR_BITS - 1)), high = low;
    VEC_UNROLL
    for (int t = 0; t < 4; t += 2) {
        low = vec_sums_add(low, vec_zip16_low(samples[t], samples[t + 1]),
                           vec_zip16_low(weights[t], weights[t + 1]));
        high = vec_sums_add(high, vec_zip16_high(samples[t], samples[t + 1]),
                            vec_zip16_high(weights[t], weights[t + 1]));
    }
    return vec_narrow(vec_shift32(vec_sums_finish(low), GPP_LINEAR_BITS),
                      vec_shift32(vec_sums_finish(high), GPP_LINEAR_BITS));
}

/* Sixteen taps give the fetch enough to do for a single vector of points. */
static void sample_cubic(const GppSlot *slot, const Group *g, const Points *points, GppWarpRow *out)
{
    for (int x = 0; x < points->count; x += VEC_SAMPLES) {
        int32_t offsets[4][4][VEC_SAMPLES];
        Fetched words[4][4];
        Ints offset[2][4], weight[2][2][4];
        Vec highest = vec_splat32(INT32_MIN), weights[2][4];
        for (int half = 0; half < 2; half++) {
            for (int axis = 0; axis < 2; axis++) {
                const Ints position =
                    (load_ints(points->position[axis] + x + half * VEC_FLOATS) + g->bias[axis]) >>
                    g->shift[axis];
                cubic_weights(position, weight[half][axis]);
                for (int t = 0; t < 4; t++)
                    offset[axis][t] =
                        clamp_ints((position >> GPP_POSITION_BITS) + t - 1, 0, g->last[axis]) *
                        g->step[axis];
            }
            for (int tap = 0; tap < 16; tap++) {
                const Vec word = (Vec)(offset[1][tap / 4] + offset[0][tap % 4]);
                vec_store(offsets[tap / 4][tap % 4] + half * VEC_FLOATS, word);
                highest = vec_max32(highest, word);
            }
        }
        const bool near_end = any_above(highest, g->last_safe);
        for (int tap = 0; tap < 16; tap++)
            for (int half = 0; half < 2; half++)
                words[tap / 4][tap % 4].half[half] =
                    fetch(g, g->origin, 0, offsets[tap / 4][tap % 4] + half * VEC_FLOATS, near_end);
        for (int i = 0; i < 8; i++)
            weights[i / 4][i % 4] =
                vec_narrow((Vec)weight[0][i / 4][i % 4], (Vec)weight[1][i / 4][i % 4]);

        for (int i = 0; i < g->count; i++) {
            const Reader reader = start_reader(slot, g, i, false);
            Vec rows[4], samples[4];
            for (int r = 0; r < 4; r++) {
                for (int t = 0; t < 4; t++)
                    samples[t] = read_samples(&reader, words[r][t], reader.indices);
                rows[r] = weigh_four(samples, weights[0]);
            }
            vec_store(out->color[g->first + i] + x, vec_join_lanes(weigh_four(rows, weights[1])));
        }
    }
}

void gpp_simd_convert_warp(const GppSlot *slot, int count, GppWarpRow *row)
{
    const VecMatrix matrix = vec_matrix(&slot->matrix);
    const bool gray = slot->frame->format->family == GPP_FAMILY_GRAY, has_matrix = slot->has_matrix;
    for (int x = 0; x < count; x += VEC_SAMPLES) {
        Vec v[3];
        VEC_UNROLL
        for (int c = 0; c < 3; c++) {
            v[c] = vec_load(row->color[gray ? 0 : c] + x);
            if (!has_matrix)
                v[c] = vec_clamp16(v[c], 0, GPP_WHITE);
        }
        if (has_matrix)
            vec_yuv_to_color(&matrix, v);
        VEC_UNROLL
        for (int c = 0; c < 3; c++)
            vec_store(row->color[c] + x, v[c]);
    }
}

/* The vector form of gpp_axis_coverage(). */
VEC_INLINE Ints axis_coverage(const GppWarpAxis *axis, bool nearest, Ints position)
{
    const Ints depth = (Ints)vec_min32((Vec)(position - axis->low), (Vec)(axis->high - position));
    return nearest ? (depth > 0) & 1 << GPP_COVERAGE_BITS
                   : clamp_ints(depth >> (GPP_POSITION_BITS - GPP_COVERAGE_BITS), 0,
                                1 << GPP_COVERAGE_BITS);
}

static bool cover(const GppWarp *warp, const Points *points, GppWarpRow *out)
{
    const bool nearest = warp->filter == GPP_WARP_NEAREST;
    const GppWarpAxis across = warp->axis[0], down = warp->axis[1];
    Vec most_missing = vec_splat32(0);
    for (int x = 0; x < points->count; x += VEC_FLOATS) {
        const Ints product = axis_coverage(&across, nearest, load_ints(points->position[0] + x)) *
                             axis_coverage(&down, nearest, load_ints(points->position[1] + x));
        const Ints coverage = (product + (1 << (GPP_COVERAGE_BITS - 1))) >> GPP_COVERAGE_BITS;
        vec_store(out->coverage + x, (Vec)coverage);
        most_missing = vec_max32(most_missing, (Vec)((1 << GPP_COVERAGE_BITS) - coverage));
    }
    return any_above(most_missing, 0);
}

bool gpp_simd_warp_row(const GppWarpSource *source, int32_t column, int32_t row, int count,
                       GppWarpRow *out)
{
    const GppSlot *slot = source->slot;
    if (!source->n_groups)
        return gpp_scalar_warp_row(source, column, row, count, out);

    Points points;
    place_points(slot, column, row, count, &points);
    for (const Group *group = source->group; group < source->group + source->n_groups; group++) {
        if (slot->warp.filter == GPP_WARP_BICUBIC)
            sample_cubic(slot, group, &points, out);
        else
            sample_linear(slot, group, &points, out);
    }
    return !slot->warp.is_covered && cover(&slot->warp, &points, out);
}
