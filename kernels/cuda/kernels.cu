/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The entry points. Everything that differs between slots is a branch that a whole block takes. */
#include "kernels/cuda/compose.cuh"
#include "kernels/cuda/halving.cuh"
#include "kernels/cuda/two-tap-cached.cuh"
#include "kernels/cuda/two-tap-shared.cuh"
#include "kernels/cuda/untiled.cuh"
#include "kernels/cuda/warp.cuh"

#define GPP_KERNEL(blocks_per_multiprocessor) \
    extern "C" __global__ void __launch_bounds__(GPP_CUDA_THREADS, blocks_per_multiprocessor)

/* Blackwell's code for some kernels needs more registers, and would spill them. */
#if __CUDA_ARCH__ >= 1000
#define LESS_ON_BLACKWELL(blocks) ((blocks)-1)
#else
#define LESS_ON_BLACKWELL(blocks) (blocks)
#endif

/* So does Turing's, whose multiprocessors also hold only eight blocks. */
#if __CUDA_ARCH__ < 800
#define LESS_ON_TURING(blocks) ((blocks)-1)
#else
#define LESS_ON_TURING(blocks) (blocks)
#endif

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
    static_assert(SLOT_WORDS + FRAME_WORDS <= GPP_CUDA_THREADS, "a word for each thread");

    const GppCudaSlot *slot = (const GppCudaSlot *)job.slots + blockIdx.z;
    const int i = threadIdx.x, from_end = GPP_CUDA_THREADS - 1 - i;
    if (i < SLOT_WORDS) {
        ((uint2 *)&loaded.slot)[i] = __ldg((const uint2 *)slot + i);
    } else if (from_end < FRAME_WORDS) {
        const int word = __ldg(&slot->frame) * FRAME_WORDS + from_end;
        ((uint2 *)&loaded.frame)[from_end] = job.frames ? __ldg((const uint2 *)job.frames + word)
                                                        : ((const uint2 *)job.inline_frames)[word];
    }
    __syncthreads();
    __builtin_assume(loaded.slot.repeat_stride == 0);
    return loaded;
}

template <bool LUMA_FIRST>
GPP_DEVICE void any_table_tile(const GppCudaOutput &output, const GppCudaSlot &slot, Tile tile,
                               const GppCudaFrame &frame)
{
    if (slot.untiled)
        untiled_pixel(output, slot, tile, frame);
    else
        table_tile<LUMA_FIRST>(output, slot, tile, frame);
}

/* The copy costs nothing: its fields stay where they are, among the parameters. */
GPP_DEVICE GppCudaSlot slot_of_region(const GppCudaRegions &job, const GppCudaRegion &region)
{
    GppCudaSlot slot = job.common;
    slot.repeat_stride = 0;
    slot.offset = region.slot * job.slot_stride;
    slot.in_slot.origin = region.origin;
    slot.place_x = region.place_x;
    slot.place_y = region.place_y;
    slot.place_width = slot.transpose ? region.rows : region.columns;
    slot.place_height = slot.transpose ? region.columns : region.rows;
    slot.columns = region.columns;
    slot.rows = region.rows;
    slot.tiles_across = region.tiles_across;
    slot.tiles_down = region.tiles_down;
    slot.n_padding_blocks = region.n_padding_blocks;
#pragma unroll
    for (int i = 0; i < 2; i++) {
        slot.x[i].first = region.x[i].first;
        slot.x[i].n_samples = region.x[i].n_samples;
        slot.y[i].first = region.y[i].first;
        slot.y[i].n_samples = region.y[i].n_samples;
    }
    return slot;
}

/* Parameters are new in every launch, so each line of them misses the caches when it is first
 * read. Here the warps miss on all lines at once, and not one after another. Kernels that gather
 * lose by this. */
GPP_DEVICE void prefetch_parameters(const GppCudaSingle &job)
{
    constexpr int LINE_WORDS = 32, LAST = offsetof(GppCudaSingle, frames[1]) / sizeof(uint32_t) - 1;
    uint32_t any = 0;
#pragma unroll
    for (int at = LINE_WORDS; at < LAST; at += WARPS * LINE_WORDS)
        any |= ((const uint32_t *)&job)[min(at + (int)(threadIdx.x / 32) * LINE_WORDS, LAST)];
    /* Never true, but the loads need a use. */
    if (any & blockIdx.z / GPP_CUDA_INLINE_FRAMES)
        __trap();
}

/* `compute_tile` takes the output, the slot, the tile and the `sources`. One that reads frames only
 * by gather() waits there, once it has found its taps. */
template <auto compute_tile, bool ONLY_GATHERS = false, typename... Sources>
GPP_DEVICE void run_block(const GppCudaOutput &output, const GppCudaSlot &slot,
                          const Sources &...sources)
{
    __builtin_assume(output.encoder != GPP_CUDA_SAMPLES);
    const bool pads = blockIdx.y >= slot.tiles_down;
    if (pads || !ONLY_GATHERS)
        await_earlier_kernels();
    if (pads)
        pad_rows(output, slot);
    else if (blockIdx.x < slot.tiles_across)
        compute_tile(output, slot, block_tile(slot), sources...);
}

template <auto compute_tile> GPP_DEVICE void run_upright_region(const GppCudaRegions &job)
{
    const GppCudaUprightRegion &upright = job.pool.upright[blockIdx.z];
    GppCudaSlot slot = slot_of_region(job, upright.region);
#pragma unroll
    for (int i = 0; i < 2; i++) {
        slot.x[i].ramp = upright.x[i];
        slot.y[i].ramp = upright.y[i];
    }
    run_block<compute_tile, true>(job.output, slot, job.pool.frames[upright.region.frame]);
}

template <auto compute_tile, bool ONLY_GATHERS>
GPP_DEVICE void run_warped_region(const GppCudaRegions &job)
{
    const GppCudaWarpedRegion &warped = job.pool.warped[blockIdx.z];
    run_block<compute_tile, ONLY_GATHERS>(job.output, slot_of_region(job, warped.region),
                                          job.pool.frames[warped.region.frame], warped.warp);
}

GPP_KERNEL(8) gpp_halving_single(const __grid_constant__ GppCudaSingle job)
{
    prefetch_parameters(job);
    run_block<halving_tile<true>>(job.output, job.slot, job.frames[blockIdx.z]);
}

GPP_KERNEL(8) gpp_halving_batch(const __grid_constant__ GppCudaBatch job)
{
    const SlotAndFrame &loaded = load_slot(job);
    run_block<halving_tile<true>>(job.output, loaded.slot, loaded.frame);
}

GPP_KERNEL(8) gpp_unaligned_halving_single(const __grid_constant__ GppCudaSingle job)
{
    run_block<halving_tile<false>>(job.output, job.slot, job.frames[blockIdx.z]);
}

GPP_KERNEL(8) gpp_unaligned_halving_batch(const __grid_constant__ GppCudaBatch job)
{
    const SlotAndFrame &loaded = load_slot(job);
    run_block<halving_tile<false>>(job.output, loaded.slot, loaded.frame);
}

GPP_KERNEL(7) gpp_cached_interleaved_single(const __grid_constant__ GppCudaSingle job)
{
    run_block<cached_interleaved_tile, true>(job.output, job.slot, job.frames[blockIdx.z]);
}

GPP_KERNEL(LESS_ON_TURING(7))
gpp_cached_interleaved_regions(const __grid_constant__ GppCudaRegions job)
{
    run_upright_region<cached_interleaved_tile>(job);
}

GPP_KERNEL(5) gpp_cached_components_single(const __grid_constant__ GppCudaSingle job)
{
    run_block<cached_components_tile, true>(job.output, job.slot, job.frames[blockIdx.z]);
}

GPP_KERNEL(4) gpp_cached_components_regions(const __grid_constant__ GppCudaRegions job)
{
    run_upright_region<cached_components_tile>(job);
}

GPP_KERNEL(LESS_ON_TURING(9)) gpp_two_tap_single(const __grid_constant__ GppCudaSingle job)
{
    run_block<two_tap_tile>(job.output, job.slot, job.frames[blockIdx.z]);
}

GPP_KERNEL(LESS_ON_TURING(9)) gpp_two_tap_batch(const __grid_constant__ GppCudaBatch job)
{
    const SlotAndFrame &loaded = load_slot(job);
    run_block<two_tap_tile>(job.output, loaded.slot, loaded.frame);
}

GPP_KERNEL(5) gpp_table_single(const __grid_constant__ GppCudaSingle job)
{
    prefetch_parameters(job);
    run_block<any_table_tile<false>>(job.output, job.slot, job.frames[blockIdx.z]);
}

GPP_KERNEL(LESS_ON_BLACKWELL(5)) gpp_table_batch(const __grid_constant__ GppCudaBatch job)
{
    const SlotAndFrame &loaded = load_slot(job);
    run_block<any_table_tile<false>>(job.output, loaded.slot, loaded.frame);
}

GPP_KERNEL(4) gpp_planar_table_single(const __grid_constant__ GppCudaSingle job)
{
    prefetch_parameters(job);
    run_block<any_table_tile<true>>(job.output, job.slot, job.frames[blockIdx.z]);
}

GPP_KERNEL(4) gpp_planar_table_batch(const __grid_constant__ GppCudaBatch job)
{
    const SlotAndFrame &loaded = load_slot(job);
    run_block<any_table_tile<true>>(job.output, loaded.slot, loaded.frame);
}

GPP_KERNEL(7) gpp_plain_warp_single(const __grid_constant__ GppCudaSingle job)
{
    run_block<plain_warp_tile, true>(job.output, job.slot, job.frames[blockIdx.z], job.warp);
}

GPP_KERNEL(7) gpp_plain_warp_regions(const __grid_constant__ GppCudaRegions job)
{
    run_warped_region<plain_warp_tile, true>(job);
}

GPP_KERNEL(4) gpp_warp_regions(const __grid_constant__ GppCudaRegions job)
{
    run_warped_region<warp_tile, false>(job);
}

GPP_KERNEL(6) gpp_composed_two_tap_batch(const __grid_constant__ GppCudaBatch job)
{
    const SlotAndFrame &loaded = load_slot(job);
    run_composed_block<two_tap_tile>(job.output, loaded.slot, loaded.frame);
}

GPP_KERNEL(LESS_ON_BLACKWELL(5))
gpp_composed_table_single(const __grid_constant__ GppCudaSingle job)
{
    run_composed_block<any_table_tile<false>>(job.output, job.slot, job.frames[blockIdx.z]);
}

GPP_KERNEL(LESS_ON_BLACKWELL(5)) gpp_composed_table_batch(const __grid_constant__ GppCudaBatch job)
{
    const SlotAndFrame &loaded = load_slot(job);
    run_composed_block<any_table_tile<false>>(job.output, loaded.slot, loaded.frame);
}

GPP_KERNEL(3) gpp_composed_warp_regions(const __grid_constant__ GppCudaRegions job)
{
    const GppCudaWarpedRegion &warped = job.pool.warped[blockIdx.z];
    run_composed_block<warp_tile>(job.output, slot_of_region(job, warped.region),
                                  job.pool.frames[warped.region.frame], warped.warp);
}
