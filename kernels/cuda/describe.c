/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/describe.h"

#include <string.h>

#include "kernels/cuda/memory.h"
#include "kernels/plan.h"

enum {
    /* With more to write, the two-tap kernel is bound by memory too, and halving on a canvas gains
     * nothing. */
    MOST_CANVAS_PIXEL_BYTES = 6,
};

static void describe_padding(const GppEncoding *encoding, GppCudaOutput *output)
{
    const int pixel_elements = output->pixel_bytes / output->element_bytes;
    for (int plane = 0; plane < output->n_planes; plane++) {
        for (int i = 0; i < (int)sizeof output->padding[plane]; i++) {
            const int c = plane + i / output->element_bytes % pixel_elements;
            const uint32_t element = c < 3 ? encoding->padding[c] : 255;
            const uint32_t byte = element >> (i % output->element_bytes * 8) & 0xff;
            output->padding[plane][i / 4] |= byte << (i % 4 * 8);
        }
    }
}

static GppCudaEncoder encoder_of(GppType type)
{
    switch (type) {
    case GPP_TYPE_FLOAT32:
        return GPP_CUDA_FLOAT32;
    case GPP_TYPE_FLOAT16:
        return GPP_CUDA_FLOAT16;
    case GPP_TYPE_BFLOAT16:
        return GPP_CUDA_BFLOAT16;
    case GPP_TYPE_UINT8:
    case GPP_TYPE_INT8:
        return GPP_CUDA_QUANTIZED;
    }
    g_assert_not_reached();
}

void gpp_cuda_describe_output(const GppTarget *target, const GppEncoding *encoding,
                              GppCudaOutput *output)
{
    const int n_channels = gpp_order_channels(encoding->order);
    *output = (GppCudaOutput){
        .row_stride = (int32_t)target->row_stride,
        .width = target->width,
        .height = target->height,
        .n_channels = n_channels,
        .n_planes = target->pixel_elements == 1 ? n_channels : 1,
        .encoder = encoder_of(encoding->type),
        .element_bytes = gpp_type_bytes(encoding->type),
        .pixel_bytes = gpp_type_bytes(encoding->type) * target->pixel_elements,
        .in_host_memory = target->block.data != NULL,
        .sign_flip = encoding->type == GPP_TYPE_INT8 ? 0x80 : 0,
    };
    for (int c = 0; c < n_channels; c++) {
        output->channel[c] = target->block.handle + target->offset[c];
        output->normalizer[c] = encoding->normalizer[c];
        output->quantizer[c] = encoding->quantizer[c];
    }
    describe_padding(encoding, output);
}

/* The most samples that have weight in one tap of a ramp. */
static int samples_used(const GppSlot *slot, const GppAxis *axis)
{
    const bool lands_on_samples =
        !(uint32_t)axis->ramp.step && !((uint32_t)axis->ramp.start >> (32 - GPP_LINEAR_BITS));
    return slot->filter == GPP_FILTER_NEAREST || lands_on_samples ? 1 : 2;
}

bool gpp_cuda_skips_rows(const GppSlot *slot, const GppAxis *y)
{
    return slot->filter != GPP_FILTER_TABLE && y->ramp.step > (int64_t)samples_used(slot, y) << 32;
}

static bool is_packed(const GppFormat *format)
{
    return format->family == GPP_FAMILY_RGB && format->bits == 8 && format->n_planes == 1;
}

static bool is_cached(const GppCudaPlane *plane)
{
    return plane->cached && plane->stride == (int32_t)plane->stride;
}

static uint64_t first_read(const GppSlot *slot, const GppCudaPlane *plane)
{
    return plane->origin + gpp_axis_reads(&slot->x[0], 0, 1).first * slot->component[0].step +
           gpp_axis_reads(&slot->y[0], 0, 1).first * plane->stride;
}

static bool suits_halving(const GppJob *job, const GppSlot *slot, const GppCudaPlane *plane)
{
    if (slot->filter != GPP_FILTER_LINEAR || slot->tone_map || !is_packed(slot->frame->format) ||
        !gpp_axis_halves(&slot->x[0], slot->columns) || !gpp_axis_halves(&slot->y[0], slot->rows) ||
        slot->turn.transpose || slot->turn.flip_x || !is_cached(plane) || job->target.block.data)
        return false;

    /* The kernel reads whole pairs of words. */
    const uint64_t top = first_read(slot, plane),
                   bottom = top + (2 * slot->rows - 1) * plane->stride;
    const uint64_t end = MAX(top, bottom) + 2 * slot->columns * slot->component[0].step;
    return (MIN(top, bottom) & -sizeof(uint64_t)) >= plane->begin &&
           gpp_round_up(end, sizeof(uint64_t)) <= plane->end;
}

static bool runs_are_aligned(const GppJob *job, const GppSlot *slot, const GppCudaPlane *plane)
{
    const GppTarget *target = &job->target;
    const size_t element = gpp_type_bytes(job->encoding.type);
    const int n_planes = target->pixel_elements == 1 ? gpp_order_channels(job->encoding.order) : 1;
    uint64_t writes = target->row_stride | target->slot_stride | slot->place.x * element;
    for (int p = 0; p < n_planes; p++)
        writes |= target->block.handle + target->offset[p];
    return (first_read(slot, plane) | plane->stride) % sizeof(uint64_t) == 0 &&
           writes % (GPP_CUDA_PIXEL_RUN * element) == 0 && slot->columns % GPP_CUDA_PIXEL_RUN == 0;
}

GppCudaKernel gpp_cuda_choose_kernel(const GppJob *job, const GppSlot *slot,
                                     const GppCudaFrame *frame)
{
    const GppFormat *format = slot->frame->format;
    if (slot->filter == GPP_FILTER_TABLE)
        return GPP_CUDA_TABLE;
    if (suits_halving(job, slot, &frame->plane[0])) {
        if (runs_are_aligned(job, slot, &frame->plane[0]))
            return GPP_CUDA_HALVING;
        if (gpp_type_bytes(job->encoding.type) * gpp_order_channels(job->encoding.order) <=
            MOST_CANVAS_PIXEL_BYTES)
            return GPP_CUDA_UNALIGNED_HALVING;
    }
    /* The cached kernel starts sooner but does more work, and would read grey three times. */
    if (job->n_slots > 1 || format->family == GPP_FAMILY_GRAY)
        return GPP_CUDA_TWO_TAP;

    const uint64_t word = is_packed(format) ? 4 : gpp_format_sample_bytes(format);
    for (int p = 0; p < format->n_planes; p++) {
        const GppCudaPlane *plane = &frame->plane[p];
        if (!is_cached(plane) ||
            (plane->origin | plane->stride | plane->begin | plane->end) & (word - 1))
            return GPP_CUDA_TWO_TAP;
    }
    if (slot->tone_map)
        return GPP_CUDA_CACHED_TONE_MAPPING;
    return is_packed(format) ? GPP_CUDA_CACHED_PACKED : GPP_CUDA_CACHED_COMPONENTS;
}

static void describe_axis(const GppAxis *axis, GppCudaAxis *described)
{
    described->ramp = axis->ramp;
    described->first = axis->first;
    described->n_samples = axis->n_samples;
}

/* Only YUV has a second pair of axes that differs from the first. */
static int axis_of(const GppCudaSlot *described, int component)
{
    return described->yuv && component > 0;
}

static GppCudaLanes *lanes_for(GppCudaSlot *described, int c)
{
    const GppCudaComponent *component = &described->component[c];
    for (int i = 0; !described->deep && i < described->n_lane_sets; i++) {
        GppCudaLanes *lanes = &described->lanes[i];
        if (lanes->plane == component->plane && lanes->axes == axis_of(described, c))
            return lanes;
    }
    GppCudaLanes *lanes = &described->lanes[described->n_lane_sets++];
    described->strip[component->plane].n_lane_sets++;
    lanes->plane = component->plane;
    lanes->axes = axis_of(described, c);
    lanes->step = component->step;
    lanes->offset = component->offset & -4;
    return lanes;
}

/* Lanes after this one repeat it, until they are added themselves. */
static void add_lane(GppCudaLanes *lanes, int c, uint32_t byte)
{
    /* The second tap is at most a word away: for longer steps the kernel skips a word. */
    const uint32_t both_taps = byte | (byte + MIN(lanes->step, 4)) << 4;
    for (int lane = lanes->count++; lane < 3; lane++) {
        const int shift = lane % 2 * 8;
        lanes->component[lane] = c;
        lanes->selector[lane / 2] &= ~(0xffu << shift);
        lanes->selector[lane / 2] |= both_taps << shift;
    }
}

static void describe_component(const GppSlot *slot, int c, GppCudaSlot *described)
{
    const GppComponent component = slot->component[c];
    described->component[c].plane = component.plane;
    described->component[c].offset = component.offset;
    described->component[c].step = component.step;

    GppCudaStrip *strip = &described->strip[component.plane];
    strip->step[axis_of(described, c)] = component.step;
    strip->y_axis = !strip->step[0];
    const GppAxis *y = &slot->y[strip->y_axis];
    strip->sparse_rows = gpp_cuda_skips_rows(slot, y) ? samples_used(slot, y) : 0;

    GppCudaLanes *lanes = lanes_for(described, c);
    add_lane(lanes, c, component.offset - lanes->offset);
    if (described->deep)
        add_lane(lanes, c, component.offset - lanes->offset + 1);
}

static void describe_source(const GppSlot *slot, GppCudaSlot *described)
{
    const GppFormat *format = slot->frame->format;
    described->yuv = format->family == GPP_FAMILY_YUV;
    described->gray = format->family == GPP_FAMILY_GRAY;
    described->deep = format->bits > 8;
    described->packed = is_packed(format);
    described->n_planes = format->n_planes;
    described->byte_order =
        format->big_endian ? GPP_CUDA_SWAP_BYTE_ORDER : GPP_CUDA_KEEP_BYTE_ORDER;
    described->widening = slot->widening;
    described->clamps = slot->clamp_between_passes;
    described->highest = slot->max_sample;
    described->gray_window = slot->window;
    described->has_matrix = slot->has_matrix;
    described->matrix = slot->matrix;
    for (int c = 0; c < (described->gray ? 1 : 3); c++)
        describe_component(slot, c, described);
}

void gpp_cuda_describe_slot(const GppSlot *slot, GppCudaSlot *described)
{
    memset(described, 0, sizeof *described);
    if (!slot->frame)
        return;

    described->place_x = slot->place.x;
    described->place_y = slot->place.y;
    described->place_width = slot->place.width;
    described->place_height = slot->place.height;
    described->columns = slot->columns;
    described->rows = slot->rows;
    described->transpose = slot->turn.transpose;
    described->flip_x = slot->turn.flip_x;
    described->flip_y = slot->turn.flip_y;
    described->nearest = slot->filter == GPP_FILTER_NEAREST;
    described->uninterpolated =
        samples_used(slot, &slot->x[0]) == 1 && samples_used(slot, &slot->y[0]) == 1;
    for (int i = 0; i < 2; i++) {
        describe_axis(&slot->x[i], &described->x[i]);
        describe_axis(&slot->y[i], &described->y[i]);
    }
    describe_source(slot, described);
}
