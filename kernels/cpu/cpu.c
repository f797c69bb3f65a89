/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU back end. */
#include <stdlib.h>
#include <string.h>

#include "kernels/backend.h"

static int32_t stored_sample(const GppSlot *slot, int c, int32_t x, int32_t y)
{
    const GppFormat *format = slot->frame->format;
    const GppComponent component = slot->component[c];
    const GppPlane *plane = &slot->frame->plane[component.plane];
    const uint8_t *p = plane->block.data + plane->offset +
                       (slot->y[c > 0].first + y) * plane->stride + component.offset +
                       (slot->x[c > 0].first + x) * component.step;
    if (format->depth == GPP_DEPTH_8)
        return gpp_widen_byte(*p);
    const uint32_t word = format->depth == GPP_DEPTH_16_BE ? p[0] << 8 | p[1] : p[1] << 8 | p[0];
    return gpp_widen_word(word, gpp_format_widening(format));
}

typedef int32_t (*Sampler)(const GppSlot *slot, int c, int32_t along, int32_t other);

static int32_t resample(const GppSlot *slot, const GppAxis *axis, Sampler sample, int c, int32_t i,
                        int32_t other)
{
    const GppTable *table = axis->table;
    if (table) {
        int64_t sum = 0;
        for (int32_t t = 0; t < table->taps; t++)
            sum += (int64_t)table->weights[(size_t)i * table->taps + t] *
                   sample(slot, c, table->start[i] + t, other);
        return gpp_round_sum(sum, table->bits);
    }
    const GppTap tap = gpp_ramp_tap(axis->ramp, i, axis->n_samples);
    const int32_t first = sample(slot, c, tap.index, other);
    if (slot->filter == GPP_FILTER_NEAREST || !tap.weight)
        return first;
    return gpp_lerp(first, sample(slot, c, tap.index + 1, other), tap.weight);
}

static int32_t row_sample(const GppSlot *slot, int c, int32_t y, int32_t x)
{
    const int32_t sample = resample(slot, &slot->x[c > 0], stored_sample, c, x, y);
    if (!slot->clamp_between_passes)
        return sample;
    return gpp_clamp(sample, 0, gpp_format_max_sample(slot->frame->format));
}

static void pixel_color(const GppSlot *slot, int32_t u, int32_t v, int32_t color[3])
{
    int32_t x = slot->turn.transpose ? v : u, y = slot->turn.transpose ? u : v, sample[3];
    x = slot->turn.flip_x ? slot->columns - 1 - x : x;
    y = slot->turn.flip_y ? slot->rows - 1 - y : y;
    for (int c = 0; c < 3; c++) {
        sample[c] = resample(slot, &slot->y[c > 0], row_sample, c, y, x);
        color[c] = gpp_clamp_color(sample[c]);
    }
    if (slot->frame->format->model == GPP_MODEL_YUV)
        gpp_yuv_to_color(&slot->matrix, sample, color);
}

static void write_pixel(const GppJob *job, int32_t n, int32_t x, int32_t y)
{
    const GppSlot *slot = &job->slots[n];
    const GppTarget *target = &job->target;
    const int32_t u = x - slot->place.x, v = y - slot->place.y;
    const bool shown =
        slot->frame && u >= 0 && v >= 0 && u < slot->place.width && v < slot->place.height;
    const size_t size = gpp_type_bytes(job->encoding.type);
    uint8_t *pixel = target->block.data + n * target->slot_stride + y * target->row_stride +
                     x * size * target->pixel_elements;

    int32_t color[3] = {0};
    if (shown)
        pixel_color(slot, u, v, color);
    if (job->encoding.order == GPP_ORDER_GRAY)
        color[0] = gpp_to_gray(color);
    for (int c = 0; c < gpp_order_channels(job->encoding.order); c++) {
        const uint32_t bits =
            shown ? gpp_encode(&job->encoding, c, color[c]) : job->encoding.padding[c];
        memcpy(pixel + target->offset[c], &bits, size);
    }
    if (target->pixel_elements == 4)
        pixel[target->offset[0] + 3] = 255;
}

static gboolean cpu_run(GppBackend *backend, const GppJob *job, GppReport *report, GError **error)
{
    for (int32_t n = 0; n < job->n_slots; n++)
        for (int32_t y = 0; y < job->target.height; y++)
            for (int32_t x = 0; x < job->target.width; x++)
                write_pixel(job, n, x, y);
    report->kernel = "pixels";
    return TRUE;
}

static gboolean cpu_alloc(GppBackend *backend, size_t size, GppPurpose purpose, GppBlock *block,
                          GError **error)
{
    void *data;
    if (posix_memalign(&data, GPP_BLOCK_ALIGNMENT, size))
        return gpp_fail(error, GPP_ERROR_NO_MEMORY, "Out of memory for a buffer of %zu bytes",
                        size);
    *block = (GppBlock){.space = GPP_SPACE_HOST, .data = data, .size = size};
    return TRUE;
}

static void cpu_release(GppBackend *backend, const GppBlock *block)
{
    free(block->data);
}

static void cpu_destroy(GppBackend *backend)
{
    g_free(backend);
}

GppBackend *gpp_cpu_open(const GppBackendOptions *options, GError **error)
{
    static const GppBackendOps ops = {
        .run = cpu_run, .alloc = cpu_alloc, .release = cpu_release, .destroy = cpu_destroy};
    GppBackend *backend = g_new0(GppBackend, 1);
    gpp_backend_init(backend, &ops, GPP_BACKEND_CPU, "scalar");
    backend->unified_memory = true;
    return backend;
}
