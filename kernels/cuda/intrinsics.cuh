/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The instructions that CUDA C++ has no plain name for. */
#pragma once

#include <stdint.h>

#define GPP_DEVICE static __device__ __forceinline__

extern __shared__ __align__(16) uint8_t shared_memory[];

/* Both add two signed 16-bit weights times two unsigned bytes: the low two, or the high two. */
GPP_DEVICE int32_t dot_low(uint32_t weights, uint32_t bytes, int32_t sum)
{
    asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    return sum;
}

GPP_DEVICE int32_t dot_high(uint32_t weights, uint32_t bytes, int32_t sum)
{
    asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    return sum;
}

/* __byte_perm() without the instruction that masks the selector. */
GPP_DEVICE uint32_t permute(uint32_t low, uint32_t high, uint32_t selector)
{
    uint32_t bytes;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(bytes) : "r"(low), "r"(high), "r"(selector));
    return bytes;
}

/* Left to itself, the compiler widens the operands early and then multiplies 64-bit numbers. */
GPP_DEVICE uint64_t step_address(uint64_t address, int32_t count, int32_t step)
{
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(address) : "r"(count), "r"(step));
    return address;
}

GPP_DEVICE uint16_t half_bits(float value)
{
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

/* Starts copying an aligned uint2 or uint4 into shared memory. Past the first-level cache (.cg),
 * pinned memory would come at half the speed. */
template <typename Vector> GPP_DEVICE void fetch(int to, uint64_t from)
{
#if __CUDA_ARCH__ >= 800
    const uint32_t address = (uint32_t)__cvta_generic_to_shared(shared_memory) + to;
    if (sizeof(Vector) == 16)
        asm volatile("cp.async.ca.shared.global.L2::256B [%0], [%1], 16;" ::"r"(address),
                     "l"(from));
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(address), "l"(from));
#else
    *(Vector *)(shared_memory + to) = __ldg((const Vector *)from);
#endif
}

/* A barrier after which the block's fetches are complete. */
GPP_DEVICE void await_fetches()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncthreads();
}
