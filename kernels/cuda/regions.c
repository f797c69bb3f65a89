/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/regions.h"

#include <string.h>

#include "kernels/cuda/describe.h"
#include "kernels/cuda/tiling.h"

void gpp_cuda_grid_add(GppCudaGrid *grid, const GppCudaSlot *tiled)
{
    grid->n_slots++;
    grid->tiles_across = MAX(grid->tiles_across, tiled->tiles_across);
    grid->tiles_down = MAX(grid->tiles_down, tiled->tiles_down);
    grid->n_padding_blocks = MAX(grid->n_padding_blocks, tiled->n_padding_blocks);
}

#define SAME(a, b, field) (!memcmp(&(a)->field, &(b)->field, sizeof(a)->field))

bool gpp_cuda_regions_are_alike(const GppSlot *a, const GppSlot *b)
{
    return a->frame->format == b->frame->format && a->filter == b->filter &&
           a->tone_map == b->tone_map && a->has_matrix == b->has_matrix && SAME(a, b, matrix) &&
           SAME(a, b, flips) && SAME(a, b, component) && SAME(a, b, window) && SAME(a, b, widening);
}

void gpp_cuda_regions_begin(GppCudaRegionList *list, const GppSlot *first, GppCudaKernel kernel,
                            double multiprocessors)
{
    const GppCudaOutput *output = &list->parameters.output;
    GppCudaSlot *common = &list->parameters.common;
    /* The tiles must suit every region, so they are those of one that fills its slot. */
    common->stands_for_regions = true;
    common->columns = common->transpose ? output->height : output->width;
    common->rows = common->transpose ? output->width : output->height;
    list->grid = (GppCudaGrid){
        .shared_bytes = gpp_cuda_tile_slot(first, kernel, output, multiprocessors, common)};
    list->of_warps = first->filter == GPP_FILTER_WARP;
    list->multiprocessors = multiprocessors;
    list->regions_end = 0;
    list->frames_at = sizeof list->parameters.pool;
    list->last_frame = NULL;
    list->last_slot = NULL;
}

static void describe_region(GppCudaRegionList *list, const GppSlot *slot, GppCudaRegion *region)
{
    /* The kernel replaces these fields of the common slot, so they can serve as scratch. */
    GppCudaSlot *placed = &list->parameters.common;
    /* Regions mostly fill their slots, and then lie as the one before does. */
    const GppSlot *before = list->last_slot;
    if (!before || !before->frame || !slot->frame || !SAME(slot, before, place)) {
        gpp_cuda_describe_place(slot, placed);
        gpp_cuda_place_tiles(&list->parameters.output, list->multiprocessors, placed);
    }
    list->last_slot = slot;
    gpp_cuda_grid_add(&list->grid, placed);

    region->origin = placed->in_slot.origin;
    region->place_x = placed->place_x;
    region->place_y = placed->place_y;
    region->columns = placed->columns;
    region->rows = placed->rows;
    region->tiles_across = placed->tiles_across;
    region->tiles_down = placed->tiles_down;
    region->n_padding_blocks = placed->n_padding_blocks;
    for (int i = 0; i < 2; i++) {
        region->x[i] = (GppCudaSamples){slot->x[i].first, slot->x[i].n_samples};
        region->y[i] = (GppCudaSamples){slot->y[i].first, slot->y[i].n_samples};
    }
}

bool gpp_cuda_regions_add(GppCudaRegionList *list, const GppSlot *slot, int32_t index,
                          const GppCudaFrame *frame, uint64_t mesh)
{
    const size_t bytes =
        list->of_warps ? sizeof(GppCudaWarpedRegion) : sizeof(GppCudaUprightRegion);
    const size_t frame_bytes = slot->frame && frame != list->last_frame ? sizeof *frame : 0;
    if (list->regions_end + bytes + frame_bytes > list->frames_at)
        return false;
    if (frame_bytes) {
        list->frames_at -= frame_bytes;
        list->last_frame = frame;
        memcpy((uint8_t *)&list->parameters.pool + list->frames_at, frame, frame_bytes);
    }
    list->regions_end += bytes;

    GppCudaRegion *region;
    if (list->of_warps) {
        GppCudaWarpedRegion *warped = &list->parameters.pool.warped[list->grid.n_slots];
        region = &warped->region;
        if (slot->frame)
            gpp_cuda_describe_warp(slot, mesh, &warped->warp);
    } else {
        GppCudaUprightRegion *upright = &list->parameters.pool.upright[list->grid.n_slots];
        region = &upright->region;
        for (int i = 0; i < 2; i++) {
            upright->x[i] = slot->x[i].ramp;
            upright->y[i] = slot->y[i].ramp;
        }
    }
    region->slot = index;
    region->frame = slot->frame ? list->frames_at / sizeof *frame : 0;
    describe_region(list, slot, region);
    return true;
}
