/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arithmetic of nearest and two-tap filters. RGB needs no clamp after it. */
#pragma once

#include "kernels/cuda/store.cuh"

/* gpp_lerp() of two widened bytes is their weighted sum, rounded by this many bits. */
constexpr int BYTE_LERP_BITS = GPP_LINEAR_BITS - GPP_SAMPLE_BITS;
constexpr int32_t BYTE_LERP_HALF = 1 << (BYTE_LERP_BITS - 1);

/* The tap at a position with GPP_LINEAR_BITS fractional bits. */
GPP_DEVICE GppTap tap_at(int32_t position, const GppCudaAxis &axis, bool nearest)
{
    const int32_t within = __vimin_s32_relu(position, (axis.n_samples - 1) << GPP_LINEAR_BITS);
    return {within >> GPP_LINEAR_BITS, within & (nearest ? 0 : (1 << GPP_LINEAR_BITS) - 1)};
}

/* gpp_ramp_tap() without 64-bit comparisons. */
GPP_DEVICE GppTap ramp_tap(const GppCudaSlot &slot, const GppCudaAxis &axis, uint32_t i)
{
    return tap_at((axis.ramp.start + axis.ramp.step * i) >> (32 - GPP_LINEAR_BITS), axis,
                  slot.nearest);
}

/* The same with an index that counts from the start of the component. */
GPP_DEVICE GppTap axis_tap(const GppCudaSlot &slot, const GppCudaAxis &axis, uint32_t i)
{
    const GppTap tap = ramp_tap(slot, axis, i);
    return {axis.first + tap.index, tap.weight};
}

/* The index of the second tap, or the first again if the second has no weight. */
GPP_DEVICE int32_t next_index(GppTap tap)
{
    return tap.index + min(tap.weight, 1);
}

template <typename Stored> GPP_DEVICE int32_t widen_stored(const GppCudaSlot &slot, Stored stored)
{
    return sizeof stored == 1 ? gpp_widen_byte(stored) : widen_stored_word(slot, stored);
}

GPP_DEVICE int32_t lerp_bytes(int32_t byte, int32_t next, int32_t weight)
{
    return (byte * ((1 << GPP_LINEAR_BITS) - weight) + next * weight + BYTE_LERP_HALF) >>
           BYTE_LERP_BITS;
}

/* Those of both taps, for dot_low() and dot_high(). */
GPP_DEVICE uint32_t paired_weights(int32_t weight)
{
    return weight << 16 | ((1 << GPP_LINEAR_BITS) - weight);
}

GPP_DEVICE int32_t lerp_stored(const GppCudaSlot &, uint8_t byte, uint8_t next, int32_t weight)
{
    return lerp_bytes(byte, next, weight);
}

GPP_DEVICE int32_t lerp_stored(const GppCudaSlot &slot, uint16_t word, uint16_t next,
                               int32_t weight)
{
    return gpp_lerp(widen_stored_word(slot, word), widen_stored_word(slot, next), weight);
}

/* Two pixels of 8-bit RGB in one plane, which begin `address % 4` bytes into three words. */
GPP_DEVICE void lerp_packed(const GppCudaSlot &slot, const uint32_t words[3], uint32_t address,
                            int32_t weight, int32_t pixel[3])
{
    const uint32_t weights = paired_weights(weight);
    const uint32_t low = __funnelshift_r(words[0], words[1], address * 8);
    const uint32_t high = __funnelshift_r(words[1], words[2], address * 8);
    const uint32_t first_two = permute(low, high, slot.lanes[0].selector[0]);
    const uint32_t last = permute(low, high, slot.lanes[0].selector[1]);
    pixel[0] = dot_low(weights, first_two, BYTE_LERP_HALF) >> BYTE_LERP_BITS;
    pixel[1] = dot_high(weights, first_two, BYTE_LERP_HALF) >> BYTE_LERP_BITS;
    pixel[2] = dot_low(weights, last, BYTE_LERP_HALF) >> BYTE_LERP_BITS;
}
