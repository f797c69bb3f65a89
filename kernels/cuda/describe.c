/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/describe.h"

#include <string.h>

#include "kernels/plan.h"

enum {
    KEEP_BYTE_ORDER = 0x4410,
    SWAP_BYTE_ORDER = 0x4401,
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

bool gpp_cuda_skips_rows(const GppSlot *slot, const GppAxis *y)
{
    const int64_t rows_used = slot->filter == GPP_FILTER_NEAREST ? 1 : 2;
    return slot->filter != GPP_FILTER_TABLE && y->ramp.step > rows_used << 32;
}

static bool is_packed(const GppFormat *format)
{
    return format->model == GPP_MODEL_RGB && format->depth == GPP_DEPTH_8 && format->n_planes == 1;
}

/* Each of `count` samples lies midway between its own two stored ones. */
static bool halves(const GppAxis *axis, int32_t count)
{
    const GppTap first = gpp_ramp_tap(axis->ramp, 0, axis->n_samples);
    return axis->ramp.step == (int64_t)2 << 32 && first.weight == 1 << (GPP_LINEAR_BITS - 1) &&
           first.index + 2 * count <= axis->n_samples;
}

static bool is_cached(const GppCudaPlane *plane)
{
    return plane->cached && plane->stride == (int32_t)plane->stride;
}

static bool suits_halving(const GppJob *job, const GppSlot *slot, const GppCudaPlane *plane)
{
    const GppTarget *target = &job->target;
    if (slot->filter != GPP_FILTER_LINEAR || !is_packed(slot->frame->format) ||
        !halves(&slot->x[0], slot->columns) || !halves(&slot->y[0], slot->rows) ||
        slot->turn.transpose || slot->turn.flip_x || slot->columns % GPP_CUDA_PIXEL_RUN ||
        !is_cached(plane) || target->block.data)
        return false;

    const int64_t column = gpp_axis_reads(&slot->x[0], 0, 1).first;
    const uint64_t reads = (plane->origin + column * slot->component[0].step) | plane->stride;
    const size_t element = gpp_type_bytes(job->encoding.type);
    const int n_planes = target->pixel_elements == 1 ? gpp_order_channels(job->encoding.order) : 1;
    uint64_t writes = target->row_stride | target->slot_stride | slot->place.x * element;
    for (int p = 0; p < n_planes; p++)
        writes |= target->block.handle + target->offset[p];
    return reads % sizeof(uint64_t) == 0 && writes % (GPP_CUDA_PIXEL_RUN * element) == 0;
}

GppCudaKernel gpp_cuda_choose_kernel(const GppJob *job, const GppSlot *slot,
                                     const GppCudaFrame *frame)
{
    const GppFormat *format = slot->frame->format;
    if (slot->filter == GPP_FILTER_TABLE)
        return GPP_CUDA_TABLE;
    if (suits_halving(job, slot, &frame->plane[0]))
        return GPP_CUDA_HALVING;
    /* The cached kernel starts sooner but does more work, and would read grey three times. */
    if (job->n_slots > 1 || format->model == GPP_MODEL_GRAY)
        return GPP_CUDA_RAMP;

    const uint64_t word = is_packed(format) ? 4 : format->depth == GPP_DEPTH_8 ? 1 : 2;
    for (int p = 0; p < format->n_planes; p++) {
        const GppCudaPlane *plane = &frame->plane[p];
        if (!is_cached(plane) ||
            (plane->origin | plane->stride | plane->begin | plane->end) & (word - 1))
            return GPP_CUDA_RAMP;
    }
    return GPP_CUDA_CACHED_RAMP;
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
        if (lanes->plane == component->plane && lanes->x_axis == axis_of(described, c))
            return lanes;
    }
    GppCudaLanes *lanes = &described->lanes[described->n_lane_sets++];
    lanes->plane = component->plane;
    lanes->x_axis = axis_of(described, c);
    lanes->step = component->step;
    lanes->offset = described->deep ? component->offset : 0;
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
    strip->paired = gpp_cuda_skips_rows(slot, &slot->y[strip->y_axis]);

    GppCudaLanes *lanes = lanes_for(described, c);
    add_lane(lanes, c, component.offset - lanes->offset);
    if (described->deep)
        add_lane(lanes, c, 1);
}

static void describe_source(const GppSlot *slot, GppCudaSlot *described)
{
    const GppFormat *format = slot->frame->format;
    described->yuv = format->model == GPP_MODEL_YUV;
    described->gray = format->model == GPP_MODEL_GRAY;
    described->deep = format->depth != GPP_DEPTH_8;
    described->packed = is_packed(format);
    described->n_planes = format->n_planes;
    described->byte_order = format->depth == GPP_DEPTH_16_BE ? SWAP_BYTE_ORDER : KEEP_BYTE_ORDER;
    described->widening = gpp_format_widening(format);
    described->lowest = slot->clamp_between_passes ? 0 : INT16_MIN;
    described->highest = slot->clamp_between_passes ? gpp_format_max_sample(format) : INT16_MAX;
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
    for (int i = 0; i < 2; i++) {
        describe_axis(&slot->x[i], &described->x[i]);
        describe_axis(&slot->y[i], &described->y[i]);
    }
    describe_source(slot, described);
}
