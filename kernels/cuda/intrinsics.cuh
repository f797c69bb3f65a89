/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The instructions that CUDA C++ has no plain name for. */
#pragma once

#include "kernels/arithmetic.h"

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

/* Adds the product of a warp's 16 by 32 signed bytes and its 32 by 8 of type Byte. `upper` is the
 * thread's share of the result's first eight rows. */
template <typename Byte>
GPP_DEVICE void multiply_matrices(uint4 left, uint2 right, int32_t (&upper)[2], int32_t (&lower)[2])
{
#if __CUDA_ARCH__ >= 800
#define GPP_MULTIPLY(type)                                                         \
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8." type ".s32 "          \
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
                 : "+r"(upper[0]), "+r"(upper[1]), "+r"(lower[0]), "+r"(lower[1])  \
                 : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(right.x), "r"(right.y))
#else
#define GPP_QUARTER(type, sums, a, b)                                                          \
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8." type ".s32 {%0, %1}, {%2}, {%3}, " \
                 "{%0, %1};"                                                                   \
                 : "+r"(sums[0]), "+r"(sums[1])                                                \
                 : "r"(a), "r"(b))
#define GPP_MULTIPLY(type)                     \
    GPP_QUARTER(type, upper, left.x, right.x); \
    GPP_QUARTER(type, lower, left.y, right.x); \
    GPP_QUARTER(type, upper, left.z, right.y); \
    GPP_QUARTER(type, lower, left.w, right.y)
#endif
    if ((Byte)-1 < 1) {
        GPP_MULTIPLY("s8");
    } else {
        GPP_MULTIPLY("u8");
    }
}

/* __byte_perm() without the instruction that masks the selector. */
GPP_DEVICE uint32_t permute(uint32_t low, uint32_t high, uint32_t selector)
{
    uint32_t bytes;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(bytes) : "r"(low), "r"(high), "r"(selector));
    return bytes;
}

/* One instruction. Left to itself, the compiler widens the operands early and then multiplies
 * 64-bit numbers, and the assembler splits a mad.wide into a product and two additions. */
GPP_DEVICE uint64_t step_address(uint64_t address, int32_t count, int32_t step)
{
    asm("{ .reg .s32 low, high; mov.b64 {low, high}, %0; mad.lo.cc.s32 low, %1, %2, low;"
        "madc.hi.s32 high, %1, %2, high; mov.b64 %0, {low, high}; }"
        : "+l"(address)
        : "r"(count), "r"(step));
    return address;
}

GPP_DEVICE uint16_t half_bits(float value)
{
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

GPP_DEVICE uint16_t bfloat_bits(float value)
{
#if __CUDA_ARCH__ >= 800
    uint16_t bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
#else
    return gpp_bfloat_from_float_bits(__float_as_uint(value));
#endif
}

/* From Hopper on, a kernel may start while the one before it in the stream is still ending. It must
 * not touch frames or the output before this. */
GPP_DEVICE void await_earlier_kernels()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* Once every block has come here, the next kernel may start if it waits like that. Any sooner, and
 * its blocks would crowd the multiprocessors that happen to have room. */
GPP_DEVICE void admit_next_kernel()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/* Starts copying an aligned chunk into shared memory. Past the first-level cache (.cg), pinned
 * memory would come at half the speed. */
GPP_DEVICE void fetch(int to, uint64_t from, bool wanted = true)
{
#if __CUDA_ARCH__ >= 800
    const uint32_t address = (uint32_t)__cvta_generic_to_shared(shared_memory) + to;
    asm volatile("{ .reg .pred wanted; setp.ne.b32 wanted, %2, 0;"
                 "@wanted cp.async.ca.shared.global.L2::256B [%0], [%1], 16; }" ::"r"(address),
                 "l"(from), "r"((int)wanted));
#else
    if (wanted)
        *(uint4 *)(shared_memory + to) = __ldg((const uint4 *)from);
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
