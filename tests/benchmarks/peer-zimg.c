/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* zimg always antialiases, so it runs only such workloads. It takes planes, and is fastest on
 * integers: callbacks split the RGB rows and make the floats while both are in cache. */
#include <zimg.h>

#include "tests/benchmarks/host.h"
#include "tests/benchmarks/input.h"

#ifdef __x86_64__
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

enum {
    ROW_ALIGNMENT = 64,
    WORD_PER_LEVEL = 256, /* between limited ranges zimg only shifts */
};

typedef struct Zimg {
    BenchWorkload workload;
    size_t input_stride;
    GppValues values;
    zimg_filter_graph *graph;
    zimg_image_buffer source, scaled; /* rings of rows */
    void *scratch;
    const uint8_t *input;
    float *output;
} Zimg;

static const char *version(void)
{
    static char text[32];
    unsigned major, minor, micro;
    zimg_get_version_info(&major, &minor, &micro);
    g_snprintf(text, sizeof text, "%u.%u.%u", major, minor, micro);
    return text;
}

static zimg_image_format planar_rgb(int width, int height, zimg_pixel_type_e type)
{
    zimg_image_format format;
    zimg_image_format_default(&format, ZIMG_API_VERSION);
    format.width = width;
    format.height = height;
    format.pixel_type = type;
    format.color_family = ZIMG_COLOR_RGB;
    format.pixel_range = ZIMG_RANGE_LIMITED;
    return format;
}

static zimg_image_buffer ring_new(size_t row_bytes, unsigned rows_needed, int height)
{
    zimg_image_buffer ring = {ZIMG_API_VERSION};
    const unsigned mask = zimg_select_buffer_mask(rows_needed);
    const size_t stride = (row_bytes + ROW_ALIGNMENT - 1) / ROW_ALIGNMENT * ROW_ALIGNMENT;
    for (int c = 0; c < 3; c++) {
        ring.plane[c].data =
            bench_alloc(stride * (mask == ZIMG_BUFFER_MAX ? height : (int)mask + 1));
        ring.plane[c].stride = (ptrdiff_t)stride;
        ring.plane[c].mask = mask;
    }
    return ring;
}

static void *ring_row(const zimg_image_buffer *ring, int c, unsigned row)
{
    return (uint8_t *)ring->plane[c].data + (row & ring->plane[c].mask) * ring->plane[c].stride;
}

static void *open_zimg(const BenchWorkload *workload)
{
    if (!workload->antialias || !bench_workload_is_plain(workload))
        return NULL;
    const zimg_image_format from = planar_rgb(workload->width, workload->height, ZIMG_PIXEL_BYTE);
    const zimg_image_format to =
        planar_rgb(workload->out_width, workload->out_height, ZIMG_PIXEL_WORD);
    zimg_graph_builder_params params;
    zimg_graph_builder_params_default(&params, ZIMG_API_VERSION);
    params.resample_filter = ZIMG_RESIZE_BILINEAR;
    params.cpu_type = ZIMG_CPU_AUTO_64B;
    zimg_filter_graph *graph = zimg_filter_graph_build(&from, &to, &params);
    if (!graph)
        return NULL;

    unsigned source_rows, scaled_rows;
    size_t scratch_bytes;
    zimg_filter_graph_get_input_buffering(graph, &source_rows);
    zimg_filter_graph_get_output_buffering(graph, &scaled_rows);
    zimg_filter_graph_get_tmp_size(graph, &scratch_bytes);
    Zimg *self = g_new(Zimg, 1);
    *self = (Zimg){
        .workload = *workload,
        .input_stride = bench_workload_layout(workload).stride[0],
        .values = bench_workload_values(workload),
        .graph = graph,
        .source = ring_new(from.width, source_rows, workload->height),
        .scaled = ring_new(to.width * sizeof(uint16_t), scaled_rows, workload->out_height),
        .scratch = bench_alloc(scratch_bytes),
    };
    return self;
}

VECTORISED static void split_pixels(const uint8_t *restrict rgb, uint8_t *restrict red,
                                    uint8_t *restrict green, uint8_t *restrict blue, size_t from,
                                    size_t to)
{
    for (size_t x = from; x < to; x++) {
        red[x] = rgb[3 * x];
        green[x] = rgb[3 * x + 1];
        blue[x] = rgb[3 * x + 2];
    }
}

static int split_row(void *state, unsigned row, unsigned left, unsigned right)
{
    const Zimg *self = state;
    split_pixels(self->input + row * self->input_stride, ring_row(&self->source, 0, row),
                 ring_row(&self->source, 1, row), ring_row(&self->source, 2, row), left, right);
    return 0;
}

static int normalize_row(void *state, unsigned row, unsigned left, unsigned right)
{
    const Zimg *self = state;
    const size_t width = self->workload.out_width, height = self->workload.out_height;
    for (int c = 0; c < 3; c++) {
        const float gain = (float)(self->values.scale[c] / self->values.std[c] / WORD_PER_LEVEL);
        const float offset = (float)(self->values.mean[c] / self->values.std[c]);
        const uint16_t *words = ring_row(&self->scaled, c, row);
        float *floats = self->output + (c * height + row) * width;
        for (size_t x = left; x < right; x++)
            floats[x] = (float)words[x] * gain - offset;
    }
    return 0;
}

static gboolean process(void *state, unsigned serial, const uint8_t *input, uint8_t *output,
                        GError **error)
{
    Zimg *self = state;
    self->input = input;
    self->output = (float *)output;
    const zimg_error_code_e code = zimg_filter_graph_process(
        self->graph, (const zimg_image_buffer_const *)&self->source, &self->scaled, self->scratch,
        split_row, self, normalize_row, self);
    return code == ZIMG_ERROR_SUCCESS || gpp_fail(error, GPP_ERROR_DEVICE, "zimg error %d", code);
}

static void close_zimg(void *state)
{
    Zimg *self = state;
    for (int c = 0; c < 3; c++) {
        bench_free(self->source.plane[c].data);
        bench_free(self->scaled.plane[c].data);
    }
    bench_free(self->scratch);
    zimg_filter_graph_free(self->graph);
    g_free(self);
}

const BenchLibrary bench_zimg = {"zimg", version, open_zimg, process, close_zimg};
