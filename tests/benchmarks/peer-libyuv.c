/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libyuv's fastest way from NV12: scale it as it is, and convert the small picture. Chroma so has
 * half the output's resolution, which is less work and of lower quality than ours. Borders are
 * filled only once. */
#include <libyuv.h>

#include "tests/benchmarks/host.h"

enum {
    /* Rows that are converted at a time, to stay in the cache until they are floats. */
    STRIP_ROWS = 8
};

typedef struct Libyuv {
    BenchWorkload workload;
    BenchLayout layout;
    GppRect picture;
    float gain[3], offset[3], padding[3];
    bool has_filled_borders;
    uint8_t *scaled;
    uint32_t *strip;
} Libyuv;

static const char *version(void)
{
    return G_STRINGIFY(LIBYUV_VERSION);
}

static void *open_libyuv(const BenchWorkload *workload)
{
    if (!g_str_equal(workload->format, "NV12") || !bench_workload_is_plain(workload) ||
        workload->antialias)
        return NULL;
    const GppValues values = bench_workload_values(workload);
    const GppRect picture = bench_workload_picture(workload);
    Libyuv *self = g_new(Libyuv, 1);
    *self = (Libyuv){*workload, bench_workload_layout(workload), picture,
                     .scaled = g_malloc_n(picture.width, 2 * (gsize)picture.height),
                     .strip = g_new(uint32_t, (gsize)picture.width * STRIP_ROWS)};
    for (int c = 0; c < 3; c++) {
        self->gain[c] = (float)(values.scale[c] / values.std[c]);
        self->offset[c] = (float)(-values.mean[c] / values.std[c]);
        self->padding[c] = (float)values.pad_color[c] * self->gain[c] + self->offset[c];
    }
    return self;
}

/* libyuv has no vector code for this step, so the compiler makes some. */
#ifdef __x86_64__
__attribute__((target("avx2")))
#endif
static void
to_floats(const uint32_t *restrict pixels, int count, int channel, float gain, float offset,
          float *restrict out)
{
    for (int x = 0; x < count; x++)
        out[x] = (float)(int32_t)(pixels[x] >> 8 * channel & 0xff) * gain + offset;
}

static void write_slot(const Libyuv *self, const uint8_t *input, GppRect crop, float *slot)
{
    const int width = self->picture.width, height = self->picture.height;
    const int stride = (int)self->layout.stride[0], out_width = self->workload.out_width;
    const uint8_t *luma = input + (size_t)crop.y * stride + crop.x;
    const uint8_t *chroma =
        input + self->layout.offset[1] + (size_t)(crop.y / 2) * stride + (crop.x & ~1);
    uint8_t *scaled_chroma = self->scaled + (size_t)width * height;
    NV12Scale(luma, stride, chroma, stride, crop.width, crop.height, self->scaled, width,
              scaled_chroma, width, width, height, kFilterBilinear);

    for (int top = 0; top < height; top += STRIP_ROWS) {
        const int n_rows = MIN(STRIP_ROWS, height - top);
        NV12ToABGR(self->scaled + (size_t)top * width, width,
                   scaled_chroma + (size_t)(top / 2) * width, width, (uint8_t *)self->strip,
                   4 * width, width, n_rows);
        for (int c = 0; c < 3; c++) {
            for (int y = 0; y < n_rows; y++) {
                const size_t row =
                    (size_t)c * self->workload.out_height + self->picture.y + top + y;
                to_floats(self->strip + (size_t)y * width, width, c, self->gain[c], self->offset[c],
                          slot + row * out_width + self->picture.x);
            }
        }
    }
}

static gboolean process(void *state, unsigned serial, const uint8_t *input, uint8_t *output,
                        GError **error)
{
    Libyuv *self = state;
    const size_t plane = (size_t)self->workload.out_width * self->workload.out_height;
    float *tensor = (float *)output;
    for (size_t i = 0; !self->has_filled_borders && i < 3 * plane; i++)
        tensor[i] = self->padding[i / plane];
    self->has_filled_borders = true;

    for (int i = 0; i < MAX(self->workload.n_regions, 1); i++)
        write_slot(self, input, bench_workload_region(&self->workload, serial, i),
                   tensor + 3 * plane * i);
    return TRUE;
}

static void close_libyuv(void *state)
{
    Libyuv *self = state;
    g_free(self->scaled);
    g_free(self->strip);
    g_free(self);
}

const BenchLibrary bench_libyuv = {"libyuv", version, open_libyuv, process, close_libyuv};
