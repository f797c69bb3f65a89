/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/parts.h"

#include "kernels/footprint.h"

enum {
    /* Starting a part can take as long as staging this fraction of the limit. */
    START_COST_DIVISOR = 2,
    /* A strip moves on by this many times its filter's length, since the next reads that again. */
    LEAST_STRIP_ADVANCE = 2,
    /* Strips that lie side by side in the target share no 32-bit word. */
    SIDE_BY_SIDE_PIXELS = 4,
};

/* Of one plane. Begins zeroed. */
typedef struct Reads {
    GppFootprint footprint;
    uint64_t n_rows; /* that are read, at most */
} Reads;

/* Neighbouring slots of one frame, with any padding between them. */
typedef struct Group {
    int32_t end;
    size_t bytes, cost_of_singles;
} Group;

GppParts gpp_parts_begin(const GppJob *job, GppPartLimit limit)
{
    return (GppParts){job, limit};
}

GppJob gpp_job_slice(const GppJob *job, int32_t first, int32_t count)
{
    GppJob slice = *job;
    slice.slots += first;
    slice.n_slots = count;
    for (int c = 0; c < 3; c++)
        slice.target.offset[c] += first * job->target.slot_stride;
    return slice;
}

/* Adds what the first `n_rows` of the slot's picture read, and returns the bytes of it all. */
static size_t measure(const GppParts *parts, const GppSlot *slot, int32_t n_rows,
                      Reads planes[GPP_MAX_PLANES])
{
    size_t bytes = 0;
    for (int p = 0; p < slot->frame->format->n_planes; p++) {
        if (slot->frame->plane[p].block.space != GPP_SPACE_HOST)
            continue;
        Reads *reads = &planes[p];
        gpp_footprint_add(&reads->footprint, gpp_footprint_of_rows(slot, p, n_rows));
        reads->n_rows += gpp_footprint_most_rows(slot, p, n_rows);
        const uint64_t spanned = gpp_footprint_height(reads->footprint);
        const uint64_t skipped = spanned - MIN(spanned, reads->n_rows);
        bytes += gpp_footprint_width(reads->footprint) *
                 (100 * (spanned - skipped) + parts->limit.skipped_row_percent * skipped) / 100;
    }
    return bytes;
}

static size_t measure_alone(const GppParts *parts, const GppSlot *slot, int32_t n_rows)
{
    return slot->frame ? measure(parts, slot, n_rows, (Reads[GPP_MAX_PLANES]){0}) : 0;
}

static bool has_pageable_plane(const GppFrame *frame)
{
    for (int p = 0; p < frame->format->n_planes; p++)
        if (frame->plane[p].block.space == GPP_SPACE_HOST)
            return true;
    return false;
}

static Group find_group(const GppParts *parts, int32_t first)
{
    const GppJob *job = parts->job;
    const GppFrame *frame = job->slots[first].frame;
    Group group = {first + 1};
    Reads planes[GPP_MAX_PLANES] = {0};
    const bool is_staged = frame && has_pageable_plane(frame);
    for (int32_t n = first; frame && n < job->n_slots; n++) {
        const GppSlot *slot = &job->slots[n];
        if (!slot->frame)
            continue;
        if (slot->frame != frame)
            break;
        group.end = n + 1;
        if (!is_staged)
            continue;
        group.bytes = measure(parts, slot, slot->rows, planes);
        group.cost_of_singles += measure_alone(parts, slot, slot->rows);
    }
    group.cost_of_singles += (group.end - first - 1) * (parts->limit.bytes / START_COST_DIVISOR);
    return group;
}

/* Returns the end of as many groups as fit, and at least of `head`. */
static int32_t extend_run(const GppParts *parts, Group head)
{
    int32_t end = head.end;
    for (size_t bytes = head.bytes; end < parts->job->n_slots;) {
        const Group group = find_group(parts, end);
        bytes += group.bytes;
        if (bytes > parts->limit.bytes)
            break;
        end = group.end;
    }
    return end;
}

static size_t divide_up(size_t a, size_t b)
{
    return (a + b - 1) / b;
}

/* The rows of the picture that one strip takes. Strips are about equal. One row of a warp reads as
 * much as all of them, and a gradient needs the rows beyond a strip's, so those stay whole. */
static int32_t strip_rows(const GppParts *parts, const GppSlot *slot)
{
    const size_t limit = parts->limit.bytes;
    const size_t all = measure_alone(parts, slot, slot->rows), one = measure_alone(parts, slot, 1);
    if (all <= MAX(limit, one) || parts->job->encoding.order == GPP_ORDER_GRADIENT)
        return slot->rows;
    const size_t per_row = divide_up(all - one, slot->rows - 1);
    const size_t fitting = 1 + (limit - MIN(one, limit)) / per_row;
    const size_t least = divide_up(LEAST_STRIP_ADVANCE * one, per_row);
    return (int32_t)divide_up(slot->rows, divide_up(slot->rows, MAX(fitting, least)));
}

/* Narrows a job of one slot to rows `from` to `to` of its picture, in the target's order. The
 * outermost strips take the padding beyond the picture. */
static void narrow_target(GppJob *job, GppSlot *slot, int32_t from, int32_t to)
{
    GppTarget *target = &job->target;
    const bool transposed = slot->flips.transpose;
    int32_t *extent = transposed ? &target->width : &target->height;
    int32_t *origin = transposed ? &slot->place.x : &slot->place.y;

    const int32_t first = from ? *origin + from : 0;
    *extent = (to < slot->rows ? *origin + to : *extent) - first;
    *origin += from - first;
    *(transposed ? &slot->place.width : &slot->place.height) = to - from;
    for (int c = 0; c < 3; c++)
        target->offset[c] = gpp_job_offset(job, c, transposed ? first : 0, transposed ? 0 : first);
}

static void narrow_picture(GppSlot *slot, GppTable tables[2], int32_t from, int32_t to)
{
    const int32_t skipped = slot->flips.flip_y ? slot->rows - to : from;
    slot->rows = to - from;
    for (int i = 0; i < 2; i++) {
        GppAxis *axis = &slot->y[i];
        axis->ramp.start += skipped * axis->ramp.step;
        if (axis->table) {
            tables[i] = gpp_table_slice(axis->table, skipped, slot->rows);
            axis->table = &tables[i];
        }
    }
}

static GppJob next_strip(GppParts *parts)
{
    GppJob part = gpp_job_slice(parts->job, parts->next_slot, 1);
    const GppSlot *slot = part.slots;
    const int32_t from = parts->rows_done;
    const bool transposed = slot->flips.transpose;
    const int32_t origin = transposed ? slot->place.x : slot->place.y;
    const int32_t unit = gpp_target_unit(&part.target) * (transposed ? SIDE_BY_SIDE_PIXELS : 1);
    const int32_t end = (int32_t)divide_up(origin + from + strip_rows(parts, slot), unit) * unit;
    const int32_t to = MIN(end - origin, slot->rows);

    parts->rows_done = to < slot->rows ? to : 0;
    parts->next_slot += to == slot->rows;
    if (to - from < slot->rows) {
        parts->strip = *slot;
        part.slots = &parts->strip;
        narrow_target(&part, &parts->strip, from, to);
        narrow_picture(&parts->strip, parts->strip_tables, from, to);
    }
    return part;
}

GppJob gpp_parts_next(GppParts *parts)
{
    const int32_t first = parts->next_slot;
    if (first < parts->singles_end)
        return next_strip(parts);

    const Group head = find_group(parts, first);
    if (head.bytes > parts->limit.bytes && head.cost_of_singles <= head.bytes + head.bytes / 2) {
        parts->singles_end = head.end;
        return next_strip(parts);
    }
    parts->next_slot = extend_run(parts, head);
    return gpp_job_slice(parts->job, first, parts->next_slot - first);
}
