/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The entry points. Everything that differs between slots is a branch that a whole block takes. */
#include "kernels/cuda/ramp.cuh"
#include "kernels/cuda/untiled.cuh"

#define GPP_RAMP_KERNEL extern "C" __global__ __launch_bounds__(GPP_CUDA_RAMP_THREADS, 8)
#define GPP_TABLE_KERNEL extern "C" __global__ __launch_bounds__(GPP_CUDA_TABLE_THREADS, 4)

static_assert(sizeof(GppCudaBatch) <= 4096, "kernel parameters are limited to 4 KiB");

GPP_DEVICE void ramp_block(const GppCudaOutput &output, const GppCudaSlot &slot,
                           const GppCudaFrame &frame)
{
    if (blockIdx.y >= slot.tiles_down)
        pad_rows(output, slot);
    else if (blockIdx.x < slot.tiles_across)
        ramp_tile(output, slot, frame);
}

GPP_DEVICE void table_block(const GppCudaOutput &output, const GppCudaSlot &slot,
                            const GppCudaFrame &frame)
{
    if (blockIdx.y >= slot.tiles_down)
        pad_rows(output, slot);
    else if (blockIdx.x < slot.tiles_across && slot.untiled)
        untiled_pixel(output, slot, frame);
    else if (blockIdx.x < slot.tiles_across)
        table_tile(output, slot, frame);
}

struct SlotAndFrame {
    GppCudaSlot slot;
    GppCudaFrame frame;
};

/* Brings the block's part of a batch into shared memory, where its fields are cheap to read. */
GPP_DEVICE const SlotAndFrame &load_slot(const GppCudaBatch &job)
{
    __shared__ SlotAndFrame loaded;
    constexpr int SLOT_WORDS = sizeof(GppCudaSlot) / sizeof(uint2);
    constexpr int FRAME_WORDS = sizeof(GppCudaFrame) / sizeof(uint2);
    static_assert(SLOT_WORDS + FRAME_WORDS <= GPP_CUDA_RAMP_THREADS, "a word for each thread");

    const GppCudaSlot *slot = (const GppCudaSlot *)job.slots + blockIdx.z;
    const int i = threadIdx.x, from_end = blockDim.x - 1 - i;
    if (i < SLOT_WORDS) {
        ((uint2 *)&loaded.slot)[i] = __ldg((const uint2 *)slot + i);
    } else if (from_end < FRAME_WORDS) {
        const int word = __ldg(&slot->frame) * FRAME_WORDS + from_end;
        ((uint2 *)&loaded.frame)[from_end] = job.frames ? __ldg((const uint2 *)job.frames + word)
                                                        : ((const uint2 *)job.inline_frames)[word];
    }
    __syncthreads();
    return loaded;
}

GPP_RAMP_KERNEL void gpp_ramp_single(const __grid_constant__ GppCudaSingle job)
{
    ramp_block(job.output, job.slot, job.frame);
}

GPP_RAMP_KERNEL void gpp_ramp_batch(const __grid_constant__ GppCudaBatch job)
{
    const SlotAndFrame &loaded = load_slot(job);
    ramp_block(job.output, loaded.slot, loaded.frame);
}

GPP_TABLE_KERNEL void gpp_table_single(const __grid_constant__ GppCudaSingle job)
{
    table_block(job.output, job.slot, job.frame);
}

GPP_TABLE_KERNEL void gpp_table_batch(const __grid_constant__ GppCudaBatch job)
{
    const SlotAndFrame &loaded = load_slot(job);
    table_block(job.output, loaded.slot, loaded.frame);
}
