/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Nearest and bilinear warps. One offset serves all four taps of a point, which lie a step or a row
 * apart. Shuffles pick each component's samples out of the fetched words. */
#include "kernels/cpu/simd/warp.h"

/* A vector's worth of words. */
typedef struct Fetched {
    Vec half[2];
} Fetched;

/* Shuffle indices that put two bytes of each word side by side, in the first half of a lane. */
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

VEC_INLINE void filter_linear(const GppSlot *slot, const Group *shared, const Points *points,
                              const LinearTaps *taps, GppWarpRow *out, const Taps kind,
                              const int n_components)
{
    const Group g = *shared;
    const uintptr_t ahead = (uintptr_t)g.origin + bytes_ahead(&g, points);
    const bool near_end = kind == TAPS_NEAR_END;
    const int count = points->count, phase = points->phase;
    Reader readers[3];
    Vec firsts[3], seconds[3], pairs[3];
    VEC_UNROLL
    for (int i = 0; i < n_components; i++) {
        const int next = kind == TAPS_ONE_WORD ? g.step[0] : 0;
        readers[i] = start_reader(slot, &g, i);
        firsts[i] = pick_indices(readers[i].low, readers[i].high);
        seconds[i] = pick_indices(readers[i].low + next, readers[i].high + next);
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
                rows[r][i] = kind == TAPS_BYTE_PAIRS
                                 ? vec_lerp_bytes(pick(left, pairs[i]), across)
                                 : vec_lerp(to_samples(reader, pick(left, firsts[i])),
                                            to_samples(reader, pick(right, seconds[i])), across);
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

void gpp_simd_sample_linear(const GppSlot *slot, const Group *g, const Points *points,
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
    else if (!has_plain_bytes(slot))
        filter_linear(slot, g, points, &taps, out, TAPS_ONE_WORD, 1);
    else
        choose_components(slot, g, points, &taps, out, TAPS_BYTE_PAIRS);
}
