/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/estimate.h"

/* One CPU thread, in bytes or filter taps a microsecond. */
#define CPU_BYTES 12000.0
#define CPU_TAPS 35000.0
/* Threads share the memory bus, so each further one adds less. */
#define CPU_THREAD_GAIN 0.6
#define CPU_MOST_THREADS 8

/* A GPU across PCIe: a launch with its wait, and bytes a microsecond. Upstream may not take our
 * pool, so frames count as pageable. Their parts go in while results come out. */
#define GPU_FIXED 60.0
#define GPU_BYTES_IN 24000.0
#define GPU_BYTES_OUT 40000.0

/* Starting a driver takes a quarter of a second; this repays it within a thousand frames. */
#define LEAST_SAVING 250.0

static double frame_bytes(const GppSource *source)
{
    const GppFormat *format = source->video.format;
    double bytes = 0;
    for (int plane = 0; plane < format->n_planes; plane++)
        bytes += (double)gpp_format_row_bytes(format, plane, source->visible.width) *
                 gpp_format_plane_rows(format, plane, source->visible.height);
    return bytes;
}

static int filter_width(GppMethod method)
{
    static const int widths[] = {
        [GPP_METHOD_NEAREST] = 1, [GPP_METHOD_BILINEAR] = 2, [GPP_METHOD_BICUBIC] = 4,
        [GPP_METHOD_LANCZOS] = 6, [GPP_METHOD_AREA] = 2,
    };
    return widths[method];
}

GppEstimate gpp_estimate(const GppSource *const *sources, int n_sources, const GppOutput *output,
                         int n_threads)
{
    const GppModelInput *model = &output->model;
    const GppMethod method = model->scaling.method;
    const bool widens = method == GPP_METHOD_LANCZOS || method == GPP_METHOD_AREA ||
                        (model->scaling.antialias && method != GPP_METHOD_NEAREST);
    const int width = filter_width(method);

    const double samples_out = 3.0 * model->width * model->height * model->batch_size;
    double bytes_in = 0, taps = 2 * width * samples_out;
    for (int i = 0; i < n_sources; i++) {
        const double bytes = frame_bytes(sources[i]);
        const double rows_read = (double)width * model->height * model->batch_size / n_sources;
        bytes_in += widens ? bytes : bytes * MIN(rows_read / sources[i]->visible.height, 1);
        taps += widens ? width * bytes : 0;
    }

    const int cores = (int)g_get_num_processors();
    const int threads = MIN(n_threads ? MIN(n_threads, cores) : cores, CPU_MOST_THREADS);
    const double bytes_out = (double)output->product.size;
    return (GppEstimate){
        .cpu = ((bytes_in + bytes_out) / CPU_BYTES + taps / CPU_TAPS) /
               (1 + CPU_THREAD_GAIN * (threads - 1)),
        .gpu = GPU_FIXED + MAX(bytes_in / GPU_BYTES_IN, bytes_out / GPU_BYTES_OUT),
    };
}

bool gpp_estimate_favours_gpu(GppEstimate estimate)
{
    return estimate.cpu - estimate.gpu >= LEAST_SAVING;
}
