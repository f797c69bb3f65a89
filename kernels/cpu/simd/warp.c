/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warps. A stretch of a row of the grid goes through short loops, one after the other:
 *
 *   positions -> taps -> fetch -> filter -> colour
 *     vector    vector   scalar   vector    vector
 *
 * The fetch copies four bytes for each tap into an array. Plain loads do that faster than a gather
 * instruction on most CPUs, and a loop of nothing else has many cache misses in flight. A shuffle
 * then picks each component's samples out of those words. */
#include "kernels/cpu/simd/vector.h"

enum {
    WORD_BYTES = 4,
    /* A run's last vector may reach past the stretch. */
    ROOM = GPP_WARP_COLUMNS + VEC_SAMPLES,
};

typedef struct Points {
    int32_t position[2][ROOM];
    int count; /* a multiple of VEC_SAMPLES */
} Points;

/* Components whose samples one word holds, and where to find those words. */
typedef struct Group {
    int first, count;
    int offset[3];         /* of each component in the word */
    bool holds_next;       /* the next pixel's samples too */
    const uint8_t *origin; /* the word of the first sample of both axes */
    int32_t step[2];       /* to the next sample along each axis, in bytes */
    int32_t last_safe;     /* the highest offset from which a whole word lies in the block */
    int32_t bias[2], shift[2], last[2];
} Group;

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
        store_run(gpp_run_between(start[0], start[2], bits), skip, MIN(length - skip, count), out);
        for (int i = length - skip; i < count; i += length) {
            start += 2;
            /* A constant count leaves no loop for the small cells, which are the many. */
            if (length <= VEC_FLOATS)
                store_run(gpp_run_between(start[0], start[2], bits), 0, VEC_FLOATS, out + i);
            else
                store_run(gpp_run_between(start[0], start[2], bits), 0, MIN(length, count - i),
                          out + i);
        }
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
    for (int axis = 0; axis < 2; axis++)
        store_run((GppRun){points->position[axis][count - 1]}, 0, points->count - count,
                  points->position[axis] + count);
}

static Group find_group(const GppSlot *slot, int first)
{
    const GppFormat *format = slot->frame->format;
    const GppComponent *component = slot->component;
    const int size = gpp_format_sample_bytes(format);
    const bool chroma = first > 0 && format->family == GPP_FAMILY_YUV;
    const int most = format->family == GPP_FAMILY_RGB || chroma ? 3 : 1;

    Group group = {.first = first, .count = 1};
    int low = component[first].offset, high = low + size;
    for (int c = first + 1; c < most && component[c].plane == component[first].plane; c++) {
        if (MAX(high, component[c].offset + size) - MIN(low, component[c].offset) > WORD_BYTES)
            break;
        low = MIN(low, component[c].offset);
        high = MAX(high, component[c].offset + size);
        group.count++;
    }
    for (int i = 0; i < group.count; i++)
        group.offset[i] = component[first + i].offset - low;
    group.holds_next = component[first].step + high - low <= WORD_BYTES;

    const GppPlane *plane = &slot->frame->plane[component[first].plane];
    const GppAxis *axes[] = {&slot->x[chroma], &slot->y[chroma]};
    const size_t start = plane->offset + axes[1]->first * plane->stride +
                         (size_t)axes[0]->first * component[first].step + low;
    group.origin = plane->block.data + start;
    group.last_safe = (int32_t)MIN((ptrdiff_t)(plane->block.size - start) - WORD_BYTES, INT32_MAX);
    for (int axis = 0; axis < 2; axis++) {
        group.step[axis] = axis ? (int32_t)plane->stride : component[first].step;
        group.bias[axis] = slot->warp.axis[axis].bias[chroma];
        group.shift[axis] = !chroma ? 0 : axis ? format->shift_y : format->shift_x;
        group.last[axis] = axes[axis]->n_samples - 1;
    }
    return group;
}

/* For the words at the very end of a block. The bytes that are missing have no weight. */
static void fetch_carefully(const Group *group, int32_t *offsets, int count)
{
    for (int i = 0; i < count; i++) {
        const int64_t left = (int64_t)group->last_safe + WORD_BYTES - offsets[i];
        memcpy(&offsets[i], group->origin + offsets[i], MIN(left, WORD_BYTES));
    }
}

/* Replaces each offset by the word that is there. */
VEC_INLINE void fetch(const Group *group, bool near_end, int count, int32_t *offsets)
{
    const uint8_t *origin = group->origin;
    if (near_end) {
        fetch_carefully(group, offsets, count);
        return;
    }
    for (int32_t *at = offsets; at < offsets + count; at += VEC_SAMPLES) {
        VEC_UNROLL
        for (int i = 0; i < VEC_SAMPLES; i++)
            memcpy(&at[i], origin + at[i], WORD_BYTES);
    }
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
static Vec pick_indices(int low_byte, int high_byte)
{
    static const uint16_t word_starts[] = {0, 0x404, 0x808, 0xc0c, 0, 0, 0, 0,
                                           0, 0x404, 0x808, 0xc0c, 0, 0, 0, 0};
    return vec_add16(vec_load(word_starts), vec_splat16((int16_t)(low_byte | high_byte << 8)));
}

/* A vector's worth of words, as 16 bits each, in the order of vec_narrow(). */
VEC_INLINE Vec pick(const int32_t *words, Vec indices)
{
    return vec_zip64_low(vec_shuffle(vec_load(words), indices),
                         vec_shuffle(vec_load(words + VEC_FLOATS), indices));
}

/* How one component's stored codes become samples. */
typedef struct Reader {
    Vec indices, next_indices;
    bool bytes;
    GppGrayWindow window;
    GppWidening widening;
} Reader;

VEC_INLINE Reader start_reader(const GppSlot *slot, const Group *group, int i)
{
    const GppFormat *format = slot->frame->format;
    const bool bytes = gpp_format_sample_bytes(format) == 1;
    const int low = group->offset[i] + format->big_endian;
    const int high = bytes ? 0x80 : group->offset[i] + !format->big_endian;
    const int next = group->holds_next ? group->step[0] : 0;
    return (Reader){pick_indices(low, high), pick_indices(low + next, high + next), bytes,
                    slot->window, slot->widening};
}

VEC_INLINE Vec read_samples(const Reader *reader, const int32_t *words, Vec indices)
{
    Words codes = (Words)pick(words, indices);
    if (reader->window.factor)
        codes = vec_apply_window(codes, reader->window);
    return reader->bytes ? (Vec)(codes << GPP_SAMPLE_BITS)
                         : vec_widen_words((Vec)codes, reader->widening);
}

typedef struct LinearTaps {
    int32_t words[2][2][GPP_WARP_COLUMNS]; /* [row][column]; at first their offsets */
    int16_t doubled_weight[2][GPP_WARP_COLUMNS];
} LinearTaps;

/* Returns whether a word reaches past the block. */
VEC_INLINE bool find_linear_taps(const Group *shared, const Points *points, bool nearest,
                                 LinearTaps *taps, const bool holds_next)
{
    const Group g = *shared;
    const int32_t weight_mask = nearest ? 0 : (1 << (GPP_LINEAR_BITS + 1)) - 2;
    Vec highest = vec_splat32(INT32_MIN);
    for (int x = 0; x < points->count; x += VEC_SAMPLES) {
        Ints weight[2][2];
        VEC_UNROLL
        for (int half = 0; half < 2; half++) {
            const int at = x + half * VEC_FLOATS;
            Ints offset[2], next[2];
            VEC_UNROLL
            for (int axis = 0; axis < 2; axis++) {
                const Ints moved =
                    (load_ints(points->position[axis] + at) + g.bias[axis]) >> g.shift[axis];
                const Ints position = clamp_ints(moved, 0, g.last[axis] << GPP_POSITION_BITS);
                const Ints index = position >> GPP_POSITION_BITS;
                weight[axis][half] =
                    position >> (GPP_POSITION_BITS - GPP_LINEAR_BITS - 1) & weight_mask;
                offset[axis] = index * g.step[axis];
                next[axis] = (index < g.last[axis]) & g.step[axis];
            }
            VEC_UNROLL
            for (int tap = 0; tap < 4; tap += holds_next ? 2 : 1) {
                const Ints word =
                    offset[0] + offset[1] + (next[0] & -(tap & 1)) + (next[1] & -(tap >> 1));
                vec_store(taps->words[tap >> 1][tap & 1] + at, (Vec)word);
                highest = vec_max32(highest, (Vec)word);
            }
        }
        VEC_UNROLL
        for (int axis = 0; axis < 2; axis++)
            vec_store(taps->doubled_weight[axis] + x,
                      vec_narrow((Vec)weight[axis][0], (Vec)weight[axis][1]));
    }
    return any_above(highest, g.last_safe);
}

VEC_INLINE void filter_linear(const GppSlot *slot, const Group *group, int i,
                              const LinearTaps *taps, int count, int16_t *out,
                              const bool byte_pairs)
{
    const Reader reader = start_reader(slot, group, i);
    const Vec pairs = pick_indices(group->offset[i], group->offset[i] + group->step[0]);
    const int next = !group->holds_next;
    for (int x = 0; x < count; x += VEC_SAMPLES) {
        const Vec across = vec_load(taps->doubled_weight[0] + x);
        Vec rows[2];
        VEC_UNROLL
        for (int r = 0; r < 2; r++)
            rows[r] =
                byte_pairs
                    ? vec_lerp_bytes(pick(taps->words[r][0] + x, pairs), across)
                    : vec_lerp(read_samples(&reader, taps->words[r][0] + x, reader.indices),
                               read_samples(&reader, taps->words[r][next] + x, reader.next_indices),
                               across);
        vec_store(out + x, vec_join_lanes(
                               vec_lerp(rows[0], rows[1], vec_load(taps->doubled_weight[1] + x))));
    }
}

static void sample_linear(const GppSlot *slot, const Group *group, const Points *points,
                          GppWarpRow *out)
{
    LinearTaps taps;
    const bool nearest = slot->warp.filter == GPP_WARP_NEAREST;
    const bool near_end = group->holds_next
                              ? find_linear_taps(group, points, nearest, &taps, true)
                              : find_linear_taps(group, points, nearest, &taps, false);
    for (int tap = 0; tap < 4; tap += group->holds_next ? 2 : 1)
        fetch(group, near_end, points->count, taps.words[tap >> 1][tap & 1]);

    const bool byte_pairs = group->holds_next && !slot->window.factor &&
                            gpp_format_sample_bytes(slot->frame->format) == 1;
    for (int i = 0; i < group->count; i++) {
        if (byte_pairs)
            filter_linear(slot, group, i, &taps, points->count, out->color[group->first + i], true);
        else
            filter_linear(slot, group, i, &taps, points->count, out->color[group->first + i],
                          false);
    }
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
        int32_t words[4][4][VEC_SAMPLES];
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
                vec_store(words[tap / 4][tap % 4] + half * VEC_FLOATS, word);
                highest = vec_max32(highest, word);
            }
        }
        fetch(g, any_above(highest, g->last_safe), 16 * VEC_SAMPLES, (int32_t *)words);
        for (int i = 0; i < 8; i++)
            weights[i / 4][i % 4] =
                vec_narrow((Vec)weight[0][i / 4][i % 4], (Vec)weight[1][i / 4][i % 4]);

        for (int i = 0; i < g->count; i++) {
            const Reader reader = start_reader(slot, g, i);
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

static void convert(const GppSlot *slot, int count, GppWarpRow *out)
{
    const VecMatrix matrix = vec_matrix(&slot->matrix);
    const bool gray = slot->frame->format->family == GPP_FAMILY_GRAY, has_matrix = slot->has_matrix;
    for (int x = 0; x < count; x += VEC_SAMPLES) {
        Vec v[3];
        VEC_UNROLL
        for (int c = 0; c < 3; c++) {
            v[c] = vec_load(out->color[gray ? 0 : c] + x);
            if (!has_matrix)
                v[c] = vec_clamp16(v[c], 0, GPP_WHITE);
        }
        if (has_matrix)
            vec_yuv_to_color(&matrix, v);
        VEC_UNROLL
        for (int c = 0; c < 3; c++)
            vec_store(out->color[c] + x, v[c]);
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

/* Offsets have 32 bits. */
static bool is_within_reach(const GppSlot *slot)
{
    for (int p = 0; p < slot->frame->format->n_planes; p++)
        if (ABS(slot->frame->plane[p].stride) > INT32_MAX / (slot->y[0].n_samples + 1))
            return false;
    return true;
}

bool gpp_simd_warp_row(const GppSlot *slot, int32_t column, int32_t row, int count, GppWarpRow *out)
{
    if (!is_within_reach(slot))
        return gpp_scalar_warp_row(slot, column, row, count, out);

    Points points;
    place_points(slot, column, row, count, &points);
    for (int c = 0; c < (slot->frame->format->family == GPP_FAMILY_GRAY ? 1 : 3);) {
        const Group group = find_group(slot, c);
        if (slot->warp.filter == GPP_WARP_BICUBIC)
            sample_cubic(slot, &group, &points, out);
        else
            sample_linear(slot, &group, &points, out);
        c += group.count;
    }
    convert(slot, points.count, out);
    return !slot->warp.is_covered && cover(&slot->warp, &points, out);
}
