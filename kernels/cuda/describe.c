/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/describe.h"

#include <string.h>

#include "kernels/cuda/choose.h"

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

static bool stores_quads(const GppTarget *target, const GppEncoding *encoding)
{
    const int32_t size = target->patches.size;
    const uint64_t first = target->block.handle + target->offset[0];
    return size && size % 2 == 0 && encoding->pad_color_is_exact &&
           (encoding->order == GPP_ORDER_RGB || encoding->order == GPP_ORDER_BGR) &&
           first % (4 * gpp_type_bytes(encoding->type)) == 0;
}

static GppCudaComposition describe_composition(const GppTarget *target, const GppEncoding *encoding)
{
    return (GppCudaComposition){
        .is_composed = true,
        .is_yuv = encoding->order == GPP_ORDER_YUV,
        .is_gradient = encoding->order == GPP_ORDER_GRADIENT,
        .chroma_step = target->chroma_step,
        .stores_quads = stores_quads(target, encoding),
        .chroma_stride = (int32_t)target->chroma_stride,
        .patches = target->patches,
        .to_yuv = encoding->to_yuv,
        .padding = {encoding->padding[0], encoding->padding[1], encoding->padding[2]},
    };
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
        .pad_color_is_exact = encoding->pad_color_is_exact,
    };
    memcpy(output->pad_color, encoding->pad_color, sizeof output->pad_color);
    for (int c = 0; c < n_channels; c++) {
        output->channel[c] = target->block.handle + target->offset[c];
        output->normalizer[c] = encoding->normalizer[c];
        output->quantizer[c] = encoding->quantizer[c];
    }
    if (gpp_is_composed(encoding, target))
        output->composition = describe_composition(target, encoding);
    else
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
    return (slot->filter == GPP_FILTER_NEAREST || slot->filter == GPP_FILTER_LINEAR) &&
           y->ramp.step > (int64_t)samples_used(slot, y) << 32;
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
    described->packed = gpp_cuda_is_packed(format);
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
    if (described->gray)
        described->component[1] = described->component[2] = described->component[0];
}

void gpp_cuda_describe_place(const GppSlot *slot, GppCudaSlot *described)
{
    const GppRect place = slot->frame ? slot->place : (GppRect){0};
    described->place_x = place.x;
    described->place_y = place.y;
    described->place_width = place.width;
    described->place_height = place.height;
    described->columns = slot->frame ? slot->columns : 0;
    described->rows = slot->frame ? slot->rows : 0;
}

void gpp_cuda_describe_warp(const GppSlot *slot, uint64_t mesh, GppCudaWarp *described)
{
    const GppFormat *format = slot->frame->format;
    *described = (GppCudaWarp){slot->warp, mesh, slot->mesh ? slot->mesh->columns : 0,
                               format->shift_x, format->shift_y};
}

void gpp_cuda_describe_slot(const GppSlot *slot, GppCudaSlot *described)
{
    memset(described, 0, sizeof *described);
    if (!slot->frame)
        return;

    gpp_cuda_describe_place(slot, described);
    described->transpose = slot->flips.transpose;
    described->flip_x = slot->flips.flip_x;
    described->flip_y = slot->flips.flip_y;
    described->nearest = slot->filter == GPP_FILTER_NEAREST;
    described->uninterpolated =
        samples_used(slot, &slot->x[0]) == 1 && samples_used(slot, &slot->y[0]) == 1;
    for (int i = 0; i < 2; i++) {
        describe_axis(&slot->x[i], &described->x[i]);
        describe_axis(&slot->y[i], &described->y[i]);
    }
    describe_source(slot, described);
}
