/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/textures.h"

enum {
    /* The host waits only when the GPU is this many jobs behind. */
    N_GENERATIONS = 16
};

/* The textures of one job. */
typedef struct Generation {
    GArray *objects;
    CUevent done;
} Generation;

struct GppCudaTextures {
    Generation generations[N_GENERATIONS];
    int current;
    bool adding; /* the current generation is the present job's */
};

GppCudaTextures *gpp_cuda_textures_new(void)
{
    GppCudaTextures *textures = g_new0(GppCudaTextures, 1);
    for (int i = 0; i < N_GENERATIONS; i++)
        textures->generations[i].objects = g_array_new(FALSE, FALSE, sizeof(CUtexObject));
    return textures;
}

static void destroy_objects(Generation *generation)
{
    for (guint i = 0; i < generation->objects->len; i++)
        GPP_CUDA_CALL_OR_LOG(cuTexObjectDestroy,
                             g_array_index(generation->objects, CUtexObject, i));
    g_array_set_size(generation->objects, 0);
}

void gpp_cuda_textures_clear(GppCudaTextures *textures)
{
    for (int i = 0; i < N_GENERATIONS; i++)
        destroy_objects(&textures->generations[i]);
    textures->adding = false;
}

void gpp_cuda_textures_free(GppCudaTextures *textures)
{
    gpp_cuda_textures_clear(textures);
    for (int i = 0; i < N_GENERATIONS; i++) {
        if (textures->generations[i].done)
            GPP_CUDA_CALL_OR_LOG(cuEventDestroy, textures->generations[i].done);
        g_array_unref(textures->generations[i].objects);
    }
    g_free(textures);
}

static gboolean begin_generation(GppCudaTextures *textures, GError **error)
{
    textures->current = (textures->current + 1) % N_GENERATIONS;
    Generation *generation = &textures->generations[textures->current];
    const gboolean idle =
        generation->done
            ? GPP_CUDA_CALL(error, cuEventSynchronize, generation->done)
            : GPP_CUDA_CALL(error, cuEventCreate, &generation->done, CU_EVENT_DISABLE_TIMING);
    if (!idle)
        return FALSE;
    destroy_objects(generation);
    textures->adding = true;
    return TRUE;
}

static gboolean describe_array(const GppFrame *frame, int plane, GppCudaPlane *described,
                               GError **error)
{
    CUDA_ARRAY_DESCRIPTOR array;
    if (!GPP_CUDA_CALL(error, cuArrayGetDescriptor, &array,
                       (CUarray)(uintptr_t)frame->plane[plane].block.handle))
        return FALSE;
    if (array.Format != CU_AD_FORMAT_UNSIGNED_INT8 && array.Format != CU_AD_FORMAT_UNSIGNED_INT16)
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "Plane %d is a CUDA array of format 0x%x; only unsigned 8-bit and 16-bit "
                        "channels can be read",
                        plane, (unsigned)array.Format);

    described->channel_bytes = array.Format == CU_AD_FORMAT_UNSIGNED_INT8 ? 1 : 2;
    described->texel_bytes = described->channel_bytes * array.NumChannels;
    const size_t row_bytes = gpp_format_row_bytes(frame->format, plane, frame->width);
    const size_t rows = gpp_format_plane_rows(frame->format, plane, frame->height);
    if (array.Width * described->texel_bytes >= row_bytes && array.Height >= rows)
        return TRUE;
    return gpp_fail(error, GPP_ERROR_FRAME,
                    "Plane %d is a CUDA array with %zu rows of %zu bytes, but a %dx%d %s frame "
                    "needs %zu rows of %zu",
                    plane, array.Height, array.Width * described->texel_bytes, frame->width,
                    frame->height, frame->format->name, rows, row_bytes);
}

gboolean gpp_cuda_textures_add(GppCudaTextures *textures, const GppFrame *frame, int plane,
                               GppCudaPlane *described, GError **error)
{
    const CUDA_RESOURCE_DESC resource = {
        .resType = CU_RESOURCE_TYPE_ARRAY,
        .res.array.hArray = (CUarray)(uintptr_t)frame->plane[plane].block.handle,
    };
    const CUDA_TEXTURE_DESC sampling = {
        .addressMode = {CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_CLAMP},
        .filterMode = CU_TR_FILTER_MODE_POINT,
        .flags = CU_TRSF_READ_AS_INTEGER,
    };
    CUtexObject object;
    if (!describe_array(frame, plane, described, error) ||
        (!textures->adding && !begin_generation(textures, error)) ||
        !GPP_CUDA_CALL(error, cuTexObjectCreate, &object, &resource, &sampling, NULL))
        return FALSE;
    g_array_append_val(textures->generations[textures->current].objects, object);
    described->texture = object;
    return TRUE;
}

gboolean gpp_cuda_textures_retire(GppCudaTextures *textures, CUstream stream, GError **error)
{
    if (!textures->adding)
        return TRUE;
    textures->adding = false;
    return GPP_CUDA_CALL(error, cuEventRecord, textures->generations[textures->current].done,
                         stream);
}
