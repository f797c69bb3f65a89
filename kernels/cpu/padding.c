/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cpu/padding.h"

#include <string.h>

/* One for each plane of the target. */
static void make_patterns(const GppJob *job, int n_planes, uint8_t patterns[3][GPP_PATTERN_BYTES])
{
    const GppEncoding *encoding = &job->encoding;
    GppTarget layout = {.pixel_elements = job->target.pixel_elements};
    for (int c = 0; c < 3; c++)
        layout.offset[c] = c * (n_planes > 1 ? GPP_PATTERN_BYTES : gpp_type_bytes(encoding->type));
    gpp_store_pixel(encoding, &layout, encoding->padding, (uint8_t *)patterns);

    for (int p = 0; p < n_planes; p++)
        for (size_t done = gpp_pixel_bytes(encoding, &layout); done < GPP_PATTERN_BYTES; done *= 2)
            memcpy(patterns[p] + done, patterns[p], MIN(done, GPP_PATTERN_BYTES - done));
}

void gpp_paint_padding(const GppStages *stages, const GppJob *job, int32_t n, int32_t from,
                       int32_t to)
{
    const GppTarget *target = &job->target;
    const GppRect place = job->slots[n].frame ? job->slots[n].place : (GppRect){0};
    if (place.width == target->width && place.height == target->height)
        return;

    const int n_planes = target->pixel_elements == 1 ? gpp_order_channels(job->encoding.order) : 1;
    uint8_t patterns[3][GPP_PATTERN_BYTES];
    make_patterns(job, n_planes, patterns);

    const size_t pixel_bytes = gpp_pixel_bytes(&job->encoding, target);
    const size_t row_bytes = target->width * pixel_bytes;
    const size_t left = place.x * pixel_bytes, right = left + place.width * pixel_bytes;
    for (int p = 0; p < n_planes; p++) {
        uint8_t *plane = target->block.data + target->offset[p] + n * target->slot_stride;
        for (int32_t y = from; y < to; y++) {
            uint8_t *row = plane + y * target->row_stride;
            if (y < place.y || y >= place.y + place.height) {
                stages->fill(patterns[p], row_bytes, row);
            } else if (place.width < target->width) {
                stages->fill(patterns[p], left, row);
                stages->fill(patterns[p], row_bytes - right, row + right);
            }
        }
    }
}
