/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/footprint.h"

#include <string.h>

/* Components that share a plane share their rows. */
static const GppAxis *vertical_axis(const GppSlot *slot, int plane)
{
    return &slot->y[slot->component[0].plane != plane];
}

/* Any pixel of a warp may read any sample within its axes' bounds. */
static GppSpan samples_read(const GppSlot *slot, const GppAxis *axis, int32_t from, int32_t to)
{
    return slot->filter == GPP_FILTER_WARP ? (GppSpan){axis->first, axis->n_samples}
                                           : gpp_axis_reads(axis, from, to);
}

GppSpan gpp_footprint_bytes(const GppSlot *slot, int plane, int32_t from, int32_t to)
{
    int32_t first = INT32_MAX, end = 0;
    for (int c = 0; c < 3; c++) {
        if (slot->component[c].plane != plane)
            continue;
        const GppSpan samples = samples_read(slot, &slot->x[c > 0], from, to);
        first = MIN(first, samples.first * slot->component[c].step);
        end = MAX(end, (samples.first + samples.count) * slot->component[c].step);
    }
    return (GppSpan){first, end - first};
}

GppFootprint gpp_footprint_of_rows(const GppSlot *slot, int plane, int32_t n_rows)
{
    const GppSpan bytes = gpp_footprint_bytes(slot, plane, 0, slot->columns);
    const GppSpan rows = samples_read(slot, vertical_axis(slot, plane), 0, n_rows);
    return (GppFootprint){bytes.first, bytes.first + bytes.count, rows.first,
                          rows.first + rows.count};
}

GppFootprint gpp_footprint(const GppSlot *slot, int plane)
{
    return gpp_footprint_of_rows(slot, plane, slot->rows);
}

int64_t gpp_footprint_most_rows(const GppSlot *slot, int plane, int32_t n_rows)
{
    if (slot->filter == GPP_FILTER_TABLE || slot->filter == GPP_FILTER_WARP)
        return samples_read(slot, vertical_axis(slot, plane), 0, n_rows).count;
    return (int64_t)n_rows * (slot->filter == GPP_FILTER_NEAREST ? 1 : 2);
}

void gpp_footprint_mark_rows(const GppSlot *slot, int plane, uint8_t *marks)
{
    const GppAxis *axis = vertical_axis(slot, plane);
    const GppSpan rows = samples_read(slot, axis, 0, slot->rows);
    const bool dense = axis->table ? (int64_t)slot->rows * axis->table->taps >= rows.count
                                   : axis->ramp.step <= (int64_t)1 << 32;
    if (dense || slot->filter == GPP_FILTER_WARP) {
        memset(marks + rows.first, true, rows.count);
        return;
    }
    marks += axis->first;
    for (int32_t y = 0; y < slot->rows; y++) {
        if (axis->table) {
            memset(marks + axis->table->start[y], true, axis->table->taps);
        } else {
            const GppTap tap = gpp_ramp_tap(axis->ramp, y, axis->n_samples);
            marks[tap.index] = true;
            marks[tap.index + (tap.weight && slot->filter != GPP_FILTER_NEAREST)] = true;
        }
    }
}

void gpp_footprint_add(GppFootprint *footprint, GppFootprint other)
{
    if (footprint->end_row) {
        other.first_byte = MIN(other.first_byte, footprint->first_byte);
        other.end_byte = MAX(other.end_byte, footprint->end_byte);
        other.first_row = MIN(other.first_row, footprint->first_row);
        other.end_row = MAX(other.end_row, footprint->end_row);
    }
    *footprint = other;
}
