/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/selftest/vpi.h"

#include <glib.h>
#include <vpi/Image.h>
#include <vpi/Stream.h>
#include <vpi/algo/ConvertImageFormat.h>
#include <vpi/algo/Rescale.h>

enum {
    WARM_UP_FRAMES = 20,
    TIMED_FRAMES = 1000,
};

typedef struct Chain {
    VPIStream stream;
    VPIImage source, scaled, converted;
} Chain;

/* Its functions return 0 on success. */
static gboolean process(const Chain *chain, int n_frames)
{
    for (int i = 0; i < n_frames; i++)
        if (vpiSubmitRescale(chain->stream, VPI_BACKEND_CUDA, chain->source, chain->scaled,
                             VPI_INTERP_LINEAR, VPI_BORDER_CLAMP, 0) ||
            vpiSubmitConvertImageFormat(chain->stream, VPI_BACKEND_CUDA, chain->scaled,
                                        chain->converted, NULL))
            return FALSE;
    return !vpiStreamSync(chain->stream);
}

double time_vpi(void)
{
    Chain chain = {0};
    double micros = -1;
    if (!vpiStreamCreate(VPI_BACKEND_CUDA, &chain.stream) &&
        !vpiImageCreate(1920, 1080, VPI_IMAGE_FORMAT_NV12_ER, VPI_BACKEND_CUDA, &chain.source) &&
        !vpiImageCreate(960, 540, VPI_IMAGE_FORMAT_NV12_ER, VPI_BACKEND_CUDA, &chain.scaled) &&
        !vpiImageCreate(960, 540, VPI_IMAGE_FORMAT_RGBA8, VPI_BACKEND_CUDA, &chain.converted) &&
        process(&chain, WARM_UP_FRAMES)) {
        const gint64 start = g_get_monotonic_time();
        if (process(&chain, TIMED_FRAMES))
            micros = (double)(g_get_monotonic_time() - start) / TIMED_FRAMES;
    }
    vpiStreamDestroy(chain.stream);
    vpiImageDestroy(chain.source);
    vpiImageDestroy(chain.scaled);
    vpiImageDestroy(chain.converted);
    return micros;
}
