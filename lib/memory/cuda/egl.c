/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An EGLImage as CUDA memory. */
#include "kernels/loader.h"
#include "lib/memory/cuda/cuda.h"

enum {
    FRAME_OF_ARRAYS = 0
};

/* CUeglFrame, whose header needs EGL's. */
typedef struct EglFrame {
    void *planes[3];
    unsigned width, height, depth, pitch, n_planes, n_channels;
    unsigned type, color_format, array_format;
} EglFrame;

typedef struct Functions {
    CUresult (*register_image)(CUgraphicsResource *resource, void *image, unsigned flags);
    CUresult (*get_frame)(EglFrame *frame, CUgraphicsResource resource, unsigned index,
                          unsigned level);
} Functions;

static Functions cuda;

static gboolean load(GError **error)
{
    static const char *const libraries[] = {"libcuda.so.1", NULL};
    static const GppSymbol symbols[] = {
        {"cuGraphicsEGLRegisterImage", (void *)&cuda.register_image},
        {"cuGraphicsResourceGetMappedEglFrame", (void *)&cuda.get_frame},
        {NULL},
    };
    static GppLibrary library = {"NVIDIA driver", "Install one", libraries, symbols};
    return gpp_library_load(&library, error);
}

/* CUDA tells only the first plane's pitch. The back end checks the size of arrays. */
static gboolean check_frame(const EglFrame *mapped, const GppFrame *frame, const GppPlane *planes,
                            GError **error)
{
    const bool pitch_fits =
        mapped->pitch == planes[0].stride && (int)mapped->height >= frame->height;
    if (mapped->n_planes == frame->format->n_planes &&
        (mapped->type == FRAME_OF_ARRAYS || pitch_fits))
        return TRUE;
    return gpp_fail(error, GPP_ERROR_DEVICE,
                    "CUDA sees an EGLImage with %u planes and %u rows of pitch %u, in place of %d "
                    "with %d of %td",
                    mapped->n_planes, mapped->height, mapped->pitch, frame->format->n_planes,
                    frame->height, planes[0].stride);
}

gboolean gpp_cuda_egl_register(void *image, const GppFrame *frame, GppPlane *planes,
                               CUgraphicsResource *resource, GError **error)
{
    CUgraphicsResource registered;
    EglFrame mapped;
    /* Some Jetsons refuse the read-only flag. */
    if (!load(error) || !gpp_cuda_check(cuda.register_image(&registered, image, 0),
                                        "cuGraphicsEGLRegisterImage", error))
        return FALSE;
    *resource = registered;
    if (!gpp_cuda_check(cuda.get_frame(&mapped, registered, 0, 0),
                        "cuGraphicsResourceGetMappedEglFrame", error) ||
        !check_frame(&mapped, frame, planes, error))
        return FALSE;

    for (int p = 0; p < frame->format->n_planes; p++) {
        const ptrdiff_t stride = planes[p].stride;
        const size_t size = stride * (gpp_format_plane_rows(frame->format, p, frame->height) - 1) +
                            gpp_format_row_bytes(frame->format, p, frame->width);
        const GppSpace space =
            mapped.type == FRAME_OF_ARRAYS ? GPP_SPACE_CUDA_ARRAY : GPP_SPACE_CUDA;
        planes[p] = (GppPlane){{space, .handle = (uintptr_t)mapped.planes[p], .size = size},
                               .stride = stride};
    }
    return TRUE;
}
