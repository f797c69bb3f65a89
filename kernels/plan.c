/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/plan.h"

#include <math.h>
#include <string.h>

/* Rounded up, so that white reaches the clamp and comes out exact. */
static int32_t luma_coefficient(double gain)
{
    return (int32_t)ceil(ldexp(gain, GPP_MATRIX_BITS));
}

/* Codes that meet a matrix only move, which keeps black and neutral chroma where they are at 8
 * bits. Others are scaled so that the highest becomes exactly GPP_WHITE. */
static GppWidening plan_widening(int bits, int shift, bool has_matrix)
{
    const uint32_t mask = 0xffff & 0xffff << (16 - bits);
    const uint32_t gain =
        has_matrix ? 1 << (8 + GPP_SAMPLE_BITS) : ((GPP_WHITE << 16) + mask - 1) / mask;
    return (GppWidening){16 - bits - shift, mask, gain};
}

/* Takes the samples `black` and `white` to 0 and GPP_WHITE, in all three channels. */
static GppMatrix plan_gray_matrix(int32_t black, double white)
{
    const int32_t luma = luma_coefficient(GPP_WHITE / (white - black));
    const int32_t offset = (1 << (GPP_MATRIX_BITS - 1)) - black * luma;
    return (GppMatrix){.luma = luma, .offset = {offset, offset, offset}};
}

static void plan_window(const GppFrame *frame, GppSlot *slot)
{
    const GppFormat *format = frame->format;
    const int stored_bits = 8 * gpp_format_sample_bytes(format), top = (1 << format->bits) - 1;
    const int low = frame->color.window_low, high = frame->color.window_high;
    /* A matrix of zeros makes everything black. */
    if (low >= top)
        return;

    /* A window that ends past the highest code leaves that below white. */
    const int span = (MIN(high, top) - low) << format->shift;
    const int factor = ((1 << stored_bits) - 1) / span;

    slot->window = (GppGrayWindow){top << format->shift, low << format->shift, span, factor};
    slot->widening = plan_widening(stored_bits, 0, true);
    slot->max_sample = gpp_widen_word(span * factor, slot->widening);
    slot->matrix =
        plan_gray_matrix(0, (double)slot->max_sample * (high - low) / (MIN(high, top) - low));
}

static GppMatrix plan_yuv_matrix(const GppFrame *frame, int32_t max_sample, bool blue_first)
{
    const GppLumaShares shares = gpp_luma_shares[frame->color.matrix];
    return gpp_matrix_from(blue_first ? shares.blue : shares.red,
                           blue_first ? shares.red : shares.blue, 1 - shares.red - shares.blue,
                           frame->color.full_range ? max_sample : 0);
}

/* The regions of a frame all ask for the same one, and it takes longer than the rest of a plan. */
static const GppMatrix *recall_yuv_matrix(const GppFrame *frame, int32_t max_sample,
                                          bool blue_first)
{
    static _Thread_local struct {
        uint32_t key;
        GppMatrix matrix;
    } last;
    const uint32_t key =
        max_sample << 16 | frame->color.matrix << 2 | frame->color.full_range << 1 | blue_first;
    if (last.key != key) {
        last.key = key;
        last.matrix = plan_yuv_matrix(frame, max_sample, blue_first);
    }
    return &last.matrix;
}

static void plan_color(const GppFrame *frame, bool blue_first, GppSlot *slot)
{
    const GppFormat *format = frame->format;
    const GppColor *color = &frame->color;
    const bool yuv = format->family == GPP_FAMILY_YUV, gray = format->family == GPP_FAMILY_GRAY;
    const bool windowed = gray && color->window_high > color->window_low;

    for (int c = 0; c < 3; c++)
        slot->component[c] = format->component[c];
    if (blue_first) {
        const int swapped_with_last = yuv ? 1 : 0;
        slot->component[swapped_with_last] = format->component[2];
        slot->component[2] = format->component[swapped_with_last];
    }

    slot->tone_map = gpp_tone_map_get(color, blue_first);
    slot->has_matrix = yuv || windowed || (gray && color->limited_gray);
    slot->widening = plan_widening(format->bits, format->shift, slot->has_matrix);
    slot->max_sample = gpp_widen_word(0xffff, slot->widening);
    if (yuv)
        slot->matrix = *recall_yuv_matrix(frame, slot->max_sample, blue_first);
    else if (windowed)
        plan_window(frame, slot);
    else if (slot->has_matrix)
        slot->matrix = plan_gray_matrix(gpp_widen_byte(16), gpp_widen_byte(235));
}

/* The stretch of the scaled picture that shows in the output, along one axis of the frame. */
typedef struct Shown {
    int32_t scaled, skip, count;
} Shown;

static Shown mirrored(Shown shown, bool flip)
{
    if (flip)
        shown.skip = shown.scaled - shown.skip - shown.count;
    return shown;
}

static GppResampling describe_axis(const GppScaling *scaling, int32_t origin, int32_t span,
                                   Shown shown, int shift, bool cosited)
{
    const bool has_antialias =
        scaling->method == GPP_METHOD_BILINEAR || scaling->method == GPP_METHOD_BICUBIC;
    return (GppResampling){
        .phase = origin & ((1 << shift) - 1),
        .span = span,
        .scaled = shown.scaled,
        .skip = shown.skip,
        .count = shown.count,
        .shift = shift,
        .cosited = shift && cosited,
        .method = scaling->method,
        .antialias = has_antialias && scaling->antialias,
        .blur_radius = scaling->blur > 0 ? (int32_t)ceil(3 * scaling->blur) : 0,
        .blur = scaling->blur,
    };
}

/* Whether a ramp gives this axis its filter's weights. */
static bool two_taps_suffice(const GppResampling *r)
{
    const int64_t samples = (int64_t)r->scaled << r->shift;
    const bool shrinks = r->span > samples;
    if (r->blur_radius)
        return false;
    switch (r->method) {
    case GPP_METHOD_NEAREST:
        /* Positions are multiples of 1 / (2 * samples), and the ramp must drift less than that. */
        return 2 * samples * (r->count + 1) < INT64_C(1) << 32;
    case GPP_METHOD_BILINEAR:
        return !r->antialias || !shrinks;
    case GPP_METHOD_AREA:
        return !shrinks;
    default:
        return r->span == r->scaled && !r->shift;
    }
}

static int64_t fixed_point_ceiling(int64_t numerator, int64_t denominator)
{
    const uint64_t remainder = numerator % denominator;
    const uint64_t fraction = ((remainder << 32) + denominator - 1) / denominator;
    return (numerator / denominator << 32) + (int64_t)fraction;
}

static GppRamp plan_ramp(const GppResampling *r)
{
    const int64_t samples = (int64_t)r->scaled << r->shift;
    GppRamp ramp = gpp_ramp_from(gpp_resampling_position(r, 0), r->span, samples);
    if (r->method == GPP_METHOD_NEAREST) {
        const int64_t centre = (2 * (int64_t)r->skip + 1) * r->span;
        ramp.start = fixed_point_ceiling(2 * (int64_t)r->phase * r->scaled + centre, 2 * samples);
    }
    return ramp;
}

static gboolean plan_axes(const GppSlotRequest *request, Shown x, Shown y, GppTableCache *tables,
                          GppSlot *slot, GError **error)
{
    const GppFrame *frame = request->frame;
    const GppScaling *scaling = request->scaling;
    GppRect crop = request->mapping->crop;
    crop.x += request->visible.x;
    crop.y += request->visible.y;
    GppAxis *const axes[] = {&slot->x[0], &slot->y[0], &slot->x[1], &slot->y[1]};
    const GppResampling resamplings[] = {
        describe_axis(scaling, crop.x, crop.width, x, 0, false),
        describe_axis(scaling, crop.y, crop.height, y, 0, false),
        describe_axis(scaling, crop.x, crop.width, x, frame->format->shift_x,
                      frame->color.cosited_x),
        describe_axis(scaling, crop.y, crop.height, y, frame->format->shift_y,
                      frame->color.cosited_y),
    };

    slot->filter = scaling->method == GPP_METHOD_NEAREST ? GPP_FILTER_NEAREST : GPP_FILTER_LINEAR;
#pragma GCC unroll 4
    for (size_t i = 0; i < G_N_ELEMENTS(axes); i++)
        if (!two_taps_suffice(&resamplings[i]))
            slot->filter = GPP_FILTER_TABLE;
    slot->clamp_between_passes = slot->filter == GPP_FILTER_TABLE &&
                                 (scaling->method == GPP_METHOD_LANCZOS ||
                                  (scaling->method == GPP_METHOD_BICUBIC && scaling->antialias));

#pragma GCC unroll 4
    for (size_t i = 0; i < G_N_ELEMENTS(axes); i++) {
        const GppResampling *r = &resamplings[i];
        axes[i]->first = (i % 2 ? crop.y : crop.x) >> r->shift;
        axes[i]->n_samples = gpp_resampling_n_samples(r);
        if (slot->filter != GPP_FILTER_TABLE) {
            axes[i]->ramp = plan_ramp(r);
            continue;
        }
        axes[i]->table = gpp_table_cache_get(tables, r);
        if (!axes[i]->table)
            return gpp_fail(error, GPP_ERROR_NO_MEMORY,
                            "Out of memory for a filter table" GPP_FREE_MEMORY_ADVICE);
    }
    return TRUE;
}

static gboolean plan_crop(const GppSlotRequest *request, GppTableCache *tables, GppSlot *slot,
                          GError **error)
{
    const GppRect scaled = request->mapping->scaled;
    slot->flips = gpp_orientation_flips(request->mapping->orientation);
    const Shown across = {scaled.width, slot->place.x - scaled.x, slot->place.width};
    const Shown down = {scaled.height, slot->place.y - scaled.y, slot->place.height};
    const Shown x = mirrored(slot->flips.transpose ? down : across, slot->flips.flip_x);
    const Shown y = mirrored(slot->flips.transpose ? across : down, slot->flips.flip_y);
    slot->columns = x.count;
    slot->rows = y.count;
    return plan_axes(request, x, y, tables, slot, error);
}

/* gcc would use `rep stos`, which takes longer to start than the library's memset() to finish. */
static void zero_slot(GppSlot *slot)
{
    static void *(*volatile const fill)(void *, int, size_t) = memset;
    fill(slot, 0, sizeof *slot);
}

gboolean gpp_plan_slot(const GppSlotRequest *request, GppTableCache *tables, GppSlot *slot,
                       GError **error)
{
    zero_slot(slot);
    slot->frame = request->frame;
    gpp_rect_clip(request->mapping->scaled, (GppRect){0, 0, request->width, request->height},
                  &slot->place);
    plan_color(request->frame, request->order == GPP_ORDER_BGR, slot);
    if (gpp_mapping_is_warp(request->mapping) ? gpp_plan_warp(request, tables, slot, error)
                                              : plan_crop(request, tables, slot, error))
        return TRUE;
    gpp_slot_clear(slot);
    return FALSE;
}

void gpp_slot_clear(GppSlot *slot)
{
    for (int i = 0; i < 2; i++) {
        gpp_table_unref(slot->x[i].table);
        gpp_table_unref(slot->y[i].table);
    }
    gpp_mesh_unref(slot->mesh);
    zero_slot(slot);
}

GppSpan gpp_axis_reads(const GppAxis *axis, int32_t from, int32_t to)
{
    int32_t first, end;
    if (axis->table) {
        first = axis->table->start[from];
        end = axis->table->start[to - 1] + axis->table->taps;
    } else {
        first = gpp_ramp_tap(axis->ramp, from, axis->n_samples).index;
        end = MIN(gpp_ramp_tap(axis->ramp, to - 1, axis->n_samples).index + 2, axis->n_samples);
    }
    return (GppSpan){axis->first + first, end - first};
}

bool gpp_axis_halves(const GppAxis *axis, int32_t count)
{
    const GppTap first = gpp_ramp_tap(axis->ramp, 0, axis->n_samples);
    return axis->ramp.step == (int64_t)2 << 32 && first.weight == 1 << (GPP_LINEAR_BITS - 1) &&
           first.index + 2 * count <= axis->n_samples;
}
