/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bilinear samples straight from pitched planes: a thread reads its own taps, and the cache merges
 * its neighbours'. Nothing without a weight is read, so nothing that does not exist is.
 *
 * There is a reader for each way in which a format keeps its components. It loads the two by two
 * taps of a point, and blends them in a second step, so that a thread can first have the loads of
 * all its points in flight, and waits for memory only once. */
#pragma once

#include "kernels/cuda/load.cuh"
#include "kernels/cuda/two-tap.cuh"

/* For component 0, and for 1 and 2. Indices count from the first sample of the slot's axis. */
struct PointTaps {
    GppTap x[2], y[2];
};

/* The planes by component: where the first sample of the slot's axes begins, but for the
 * component's offset. */
struct Pitched {
    uint64_t origin[3];
    int32_t stride[3];

    template <typename T> __device__ const T *at(int c, int byte, int row) const
    {
        return (const T *)step_address(origin[c] + (uint32_t)byte, row, stride[c]);
    }

    /* In the tap's row, or in the next if that has a weight. */
    template <typename T> __device__ const T *at(int c, int byte, GppTap y, int next) const
    {
        return at<T>(c, byte, next ? next_index(y) : y.index);
    }
};

/* A slot that MAY_BE_STAGED must read all the rows from its first to its last. A map of staged rows
 * then only moves them. */
template <bool MAY_BE_STAGED>
GPP_DEVICE Pitched pitched_planes(const GppCudaSlot &slot, const GppCudaFrame &frame)
{
    Pitched planes;
#pragma unroll
    for (int c = 0; c < 3; c++) {
        const GppCudaPlane &plane = frame.plane[slot.component[c].plane];
        const int row =
            MAY_BE_STAGED ? stored_row(plane, slot.y[c > 0].first) : slot.y[c > 0].first;
        planes.stride[c] = (int32_t)plane.stride;
        planes.origin[c] = plane.origin + (int64_t)row * planes.stride[c] +
                           (uint32_t)(slot.x[c > 0].first * slot.component[c].step);
    }
    return planes;
}

/* GPP_CUDA_READ_PACKED: both pixels of a row lie in at most three aligned words. */
struct PackedReader {
    uint32_t words[2][3];
    uint32_t lead;

    __device__ void load(const GppCudaSlot &slot, const Pitched &planes, const PointTaps &taps)
    {
        const int step = slot.lanes[0].step;
        const uint64_t address = planes.origin[0] + (uint32_t)(taps.x[0].index * step);
        lead = address % 4;
        const int end = lead + (taps.x[0].weight ? 2 : 1) * step;
#pragma unroll
        for (int next = 0; next < 2; next++) {
            const int row = next ? next_index(taps.y[0]) : taps.y[0].index;
            const auto *stored =
                (const uint32_t *)step_address(address & ~3ull, row, planes.stride[0]);
#pragma unroll
            for (int i = 0; i < 3; i++)
                words[next][i] = !i || end > 4 * i ? __ldca(stored + i) : 0;
        }
    }

    __device__ void blend(const GppCudaSlot &slot, const PointTaps &taps, int32_t pixel[3]) const
    {
        int32_t rows[2][3];
        lerp_packed(slot, words[0], lead, taps.x[0].weight, rows[0]);
        lerp_packed(slot, words[1], lead, taps.x[0].weight, rows[1]);
#pragma unroll
        for (int c = 0; c < 3; c++)
            pixel[c] = gpp_lerp(rows[0][c], rows[1][c], taps.y[0].weight);
    }
};

/* GPP_CUDA_READ_SEMI_PLANAR: one load gives both chromas, and one dp2a filters each. */
struct SemiPlanarReader {
    uint32_t luma[2][2], chroma[2][2];

    template <typename T>
    GPP_DEVICE void load_plane(const Pitched &planes, const PointTaps &taps, int i,
                               uint32_t (&stored)[2][2])
    {
#pragma unroll
        for (int next = 0; next < 2; next++) {
            const T *left = planes.at<T>(i, taps.x[i].index * sizeof(T), taps.y[i], next);
            stored[next][0] = __ldca(left);
            stored[next][1] = taps.x[i].weight ? __ldca(left + 1) : 0;
        }
    }

    __device__ void load(const GppCudaSlot &, const Pitched &planes, const PointTaps &taps)
    {
        load_plane<uint8_t>(planes, taps, 0, luma);
        load_plane<uint16_t>(planes, taps, 1, chroma);
    }

    __device__ void blend(const GppCudaSlot &slot, const PointTaps &taps, int32_t pixel[3]) const
    {
        const uint32_t by_component = slot.component[1].offset ? 0x4051 : 0x5140;
        const uint32_t weights = paired_weights(taps.x[1].weight);
        int32_t rows[2][3];
#pragma unroll
        for (int next = 0; next < 2; next++) {
            const uint32_t bytes = permute(chroma[next][0], chroma[next][1], by_component);
            rows[next][0] = lerp_bytes(luma[next][0], luma[next][1], taps.x[0].weight);
            rows[next][1] = dot_low(weights, bytes, BYTE_LERP_HALF) >> BYTE_LERP_BITS;
            rows[next][2] = dot_high(weights, bytes, BYTE_LERP_HALF) >> BYTE_LERP_BITS;
        }
#pragma unroll
        for (int c = 0; c < 3; c++)
            pixel[c] = gpp_lerp(rows[0][c], rows[1][c], taps.y[c > 0].weight);
    }
};

/* GPP_CUDA_READ_BYTES and GPP_CUDA_READ_WORDS: a load for each tap of each component. */
template <typename Stored> struct ComponentReader {
    Stored stored[3][2][2];

    __device__ void load(const GppCudaSlot &slot, const Pitched &planes, const PointTaps &taps)
    {
#pragma unroll
        for (int c = 0; c < 3; c++) {
            const GppTap x = taps.x[c > 0], y = taps.y[c > 0];
            const int step = slot.component[c].step;
            const int left = slot.component[c].offset + x.index * step;
            const int right = left + (x.weight ? step : 0);
#pragma unroll
            for (int next = 0; next < 2; next++) {
                stored[c][next][0] = __ldca(planes.at<Stored>(c, left, y, next));
                stored[c][next][1] = __ldca(planes.at<Stored>(c, right, y, next));
            }
        }
    }

    __device__ void blend(const GppCudaSlot &slot, const PointTaps &taps, int32_t pixel[3]) const
    {
#pragma unroll
        for (int c = 0; c < 3; c++) {
            const int32_t across = taps.x[c > 0].weight;
            pixel[c] = gpp_lerp(lerp_stored(slot, stored[c][0][0], stored[c][0][1], across),
                                lerp_stored(slot, stored[c][1][0], stored[c][1][1], across),
                                taps.y[c > 0].weight);
        }
    }
};

template <typename Reader, int N>
GPP_DEVICE void gather(const GppCudaSlot &slot, const Pitched &planes, const PointTaps (&taps)[N],
                       int32_t (&pixels)[N][3])
{
    /* Loads through the read-only path could be moved above this, so readers do not use it. */
    await_earlier_kernels();
    Reader readers[N];
#pragma unroll
    for (int i = 0; i < N; i++)
        readers[i].load(slot, planes, taps[i]);
#pragma unroll
    for (int i = 0; i < N; i++)
        readers[i].blend(slot, taps[i], pixels[i]);
}
