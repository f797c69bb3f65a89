/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cpu/padding.h"

#include <string.h>

static bool has_padding(const GppSlot *slot, const GppTarget *target)
{
    return !slot->frame || slot->place.width < target->width || slot->place.height < target->height;
}

void gpp_padding_prepare(GppPadding *padding, const GppJob *job)
{
    bool needed = false;
    for (int32_t n = 0; n < job->n_slots; n++)
        needed |= has_padding(&job->slots[n], &job->target);
    if (!needed)
        return;

    const GppEncoding *encoding = &job->encoding;
    const bool planar = job->target.pixel_elements == 1;
    const size_t pixel_bytes = gpp_pixel_bytes(encoding, &job->target);
    const size_t run_bytes = pixel_bytes * MIN(job->target.width, GPP_PADDING_PIXELS);
    padding->run_bytes = run_bytes;
    padding->n_planes = planar ? gpp_order_channels(encoding->order) : 1;

    GppTarget runs = {.pixel_elements = job->target.pixel_elements};
    for (int c = 0; c < 3; c++)
        runs.offset[c] = c * (planar ? run_bytes : (size_t)gpp_type_bytes(encoding->type));
    gpp_store_pixel(encoding, &runs, encoding->padding, padding->runs);
    for (int p = 0; p < padding->n_planes; p++) {
        uint8_t *run = padding->runs + p * run_bytes;
        for (size_t done = pixel_bytes; done < run_bytes; done *= 2)
            memcpy(run + done, run, MIN(done, run_bytes - done));
    }
}

static void fill(const GppPadding *padding, int plane, uint8_t *out, size_t bytes)
{
    const size_t run_bytes = padding->run_bytes;
    for (size_t done = 0; done < bytes; done += run_bytes)
        memcpy(out + done, padding->runs + plane * run_bytes, MIN(run_bytes, bytes - done));
}

void gpp_padding_paint(const GppPadding *padding, const GppJob *job, int32_t n, int32_t from,
                       int32_t to)
{
    const GppTarget *target = &job->target;
    const GppSlot *slot = &job->slots[n];
    if (!has_padding(slot, target))
        return;

    const GppRect place = slot->frame ? slot->place : (GppRect){0};
    const size_t pixel_bytes = gpp_pixel_bytes(&job->encoding, target);
    const size_t row_bytes = target->width * pixel_bytes;
    const size_t left = place.x * pixel_bytes, right = left + place.width * pixel_bytes;
    for (int p = 0; p < padding->n_planes; p++) {
        uint8_t *plane = target->block.data + target->offset[p] + n * target->slot_stride;
        for (int32_t y = from; y < to; y++) {
            uint8_t *row = plane + y * target->row_stride;
            const bool beside_picture = y >= place.y && y < place.y + place.height;
            fill(padding, p, row, beside_picture ? left : row_bytes);
            if (beside_picture)
                fill(padding, p, row + right, row_bytes - right);
        }
    }
}
