/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bicubic warps. A point keeps one 32-bit element throughout, in which its taps are weighed in
 * pairs. Inside the frame a row's four taps are neighbours, and come in one, two or four words:
 *
 *   a plane of bytes  [0 1 2 3]     NV12's chroma  [0 0 1 1] [2 2 3 3]     else  [0] [1] [2] [3] */
#include "kernels/cpu/simd/warp.h"

typedef struct CubicTaps {
    Ints column, row; /* of the top left one */
    Vec across[2];    /* two weights each */
    Ints down[4];
    Vec words[4][4];
} CubicTaps;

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

VEC_INLINE void find_taps(const Group *g, const Points *points, int at, CubicTaps *taps)
{
    Ints position[2], across[4];
    VEC_UNROLL
    for (int axis = 0; axis < 2; axis++)
        position[axis] = (Ints)vec_shift32(
            (Vec)(load_ints(points->position[axis] + at) + g->bias[axis]), g->shift[axis]);
    taps->column = (position[0] >> GPP_POSITION_BITS) - 1;
    taps->row = (position[1] >> GPP_POSITION_BITS) - 1;
    cubic_weights(position[0], across);
    cubic_weights(position[1], taps->down);
    VEC_UNROLL
    for (int pair = 0; pair < 2; pair++)
        taps->across[pair] = (Vec)(((UnsignedInts)across[2 * pair] & UINT16_MAX) |
                                   (UnsignedInts)across[2 * pair + 1] << 16);
}

/* Fetches with one offset for each point. Fails if a tap lies outside the frame, or a word outside
 * the block. */
VEC_INLINE bool fetch_inside(const Group *g, uintptr_t ahead, int phase, CubicTaps *taps,
                             const int taps_in_word)
{
    const int64_t reach = 3 * ((int64_t)g->step[0] + MAX(g->step[1], 0));
    const Ints column = taps->column, row = taps->row;
    const Ints offset = (Ints)((UnsignedInts)column * g->step[0] + (UnsignedInts)row * g->step[1]);
    const Ints outside = column | row | (g->last[0] - 3 - column) | (g->last[1] - 3 - row) |
                         (offset > (int32_t)MAX(g->last_safe - reach, INT32_MIN));
    if (any_above((Vec)((UnsignedInts)outside >> 31), 0))
        return false;

    int32_t offsets[VEC_FLOATS];
    vec_store(offsets, (Vec)offset);
    /* Loading them is faster than taking them out of the register, as the compiler would. */
    __asm__("" : "+m"(offsets));
    VEC_UNROLL
    for (int tap = 0; tap < 16; tap += taps_in_word) {
        const ptrdiff_t further = tap / 4 * (ptrdiff_t)g->step[1] + tap % 4 * g->step[0];
        if (tap % 4 == 0)
            __builtin_prefetch((const void *)(ahead + further + offsets[phase % VEC_FLOATS]));
        taps->words[tap / 4][tap % 4] = vec_gather32(g->origin + further, offsets);
    }
    return true;
}

static void fetch_clamped(const Group *g, CubicTaps *taps)
{
    int32_t offsets[16][VEC_FLOATS];
    Vec highest = vec_splat32(INT32_MIN);
    VEC_UNROLL
    for (int tap = 0; tap < 16; tap++) {
        const Ints offset = clamp_ints(taps->column + tap % 4, 0, g->last[0]) * g->step[0] +
                            clamp_ints(taps->row + tap / 4, 0, g->last[1]) * g->step[1];
        vec_store(offsets[tap], (Vec)offset);
        highest = vec_max32(highest, (Vec)offset);
    }
    const bool near_end = any_above(highest, g->last_safe);
    for (int tap = 0; tap < 16; tap++)
        taps->words[tap / 4][tap % 4] = fetch(g, g->origin, 0, offsets[tap], near_end);
}

/* Shuffle indices that make each word of these of its bytes. */
VEC_INLINE Vec word_indices(uint32_t first, uint32_t second, uint32_t third, uint32_t fourth)
{
    static const uint32_t word_starts[] = {0, 0x04040404, 0x08080808, 0x0c0c0c0c,
                                           0, 0x04040404, 0x08080808, 0x0c0c0c0c};
    return (Vec)((UnsignedInts)vec_load(word_starts) +
                 (first | second << 8 | third << 16 | fourth << 24));
}

/* Taps that share a word are plain bytes, and to widen them only shortens the shift. */
VEC_INLINE Ints filter(const CubicTaps *taps, const Reader *reader, const int taps_in_word)
{
    const int bits = GPP_LINEAR_BITS - (taps_in_word > 1 ? GPP_SAMPLE_BITS : 0);
    const int low = reader->low, high = reader->high, step = WORD_BYTES / taps_in_word;
    Ints result = (Ints)vec_splat32(1 << (GPP_LINEAR_BITS - 1));
    VEC_UNROLL
    for (int r = 0; r < 4; r++) {
        VecSums sums = vec_sums_start(1 << (bits - 1));
        VEC_UNROLL
        for (int t = 0; t < 4; t += 2) {
            const Vec *word = &taps->words[r][t - t % taps_in_word];
            const int byte = low + t % taps_in_word;
            const Vec pair =
                taps_in_word > 1
                    ? vec_shuffle(word[0], word_indices(byte, ZERO, byte + step, ZERO))
                    : to_samples(
                          reader,
                          vec_xor(vec_shuffle(word[0], word_indices(low, high, ZERO, ZERO)),
                                  vec_shuffle(word[1], word_indices(ZERO, ZERO, low, high))));
            sums = vec_sums_add(sums, pair, taps->across[t / 2]);
        }
        result += ((Ints)vec_sums_finish(sums) >> bits) * taps->down[r];
    }
    return result >> GPP_LINEAR_BITS;
}

__attribute__((noinline)) static void sample_at_edge(const Group *g, const Reader readers[3],
                                                     const Points *points, int at, Ints results[3])
{
    CubicTaps taps;
    find_taps(g, points, at, &taps);
    fetch_clamped(g, &taps);
    for (int i = 0; i < g->count; i++)
        results[i] = filter(&taps, &readers[i], 1);
}

VEC_INLINE void sample(const GppSlot *slot, const Group *shared, const Points *points,
                       GppWarpRow *out, const int taps_in_word)
{
    const Group g = *shared;
    const uintptr_t ahead = (uintptr_t)g.origin + bytes_ahead(&g, points);
    const int n_components = taps_in_word == 4 ? 1 : g.count;
    Reader readers[3] = {0};
    for (int i = 0; i < n_components; i++)
        readers[i] = start_reader(slot, &g, i);

    for (int x = 0; x < points->count; x += VEC_SAMPLES) {
        Ints results[2][3];
        for (int half = 0; half < 2; half++) {
            const int at = x + half * VEC_FLOATS;
            CubicTaps taps;
            find_taps(&g, points, at, &taps);
            if (fetch_inside(&g, ahead, points->phase, &taps, taps_in_word))
                for (int i = 0; i < n_components; i++)
                    results[half][i] = filter(&taps, &readers[i], taps_in_word);
            else
                sample_at_edge(shared, readers, points, at, results[half]);
        }
        for (int i = 0; i < n_components; i++)
            vec_store(out->color[g.first + i] + x,
                      vec_join_lanes(vec_narrow((Vec)results[0][i], (Vec)results[1][i])));
    }
}

void gpp_simd_sample_cubic(const GppSlot *slot, const Group *g, const Points *points,
                           GppWarpRow *out)
{
    if (has_plain_bytes(slot) && g->step[0] == 1)
        sample(slot, g, points, out, 4);
    else if (has_plain_bytes(slot) && g->step[0] == 2)
        sample(slot, g, points, out, 2);
    else
        sample(slot, g, points, out, 1);
}
