/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "tests/check/memory/cuda/doubles/doubles.h"

enum {
    PITCH_ALIGNMENT = 256,
    PLANE_GAP = 4096,
};

static void create_array(Image *image, const RefPicture *picture, int plane)
{
    const size_t channel_bytes = picture->format->bits > 8 ? 2 : 1;
    const size_t width = picture->component[plane].width;
    const CUDA_ARRAY_DESCRIPTOR array = {
        .Width = width,
        .Height = image->rows[plane],
        .Format = channel_bytes == 2 ? CU_AD_FORMAT_UNSIGNED_INT16 : CU_AD_FORMAT_UNSIGNED_INT8,
        .NumChannels = image->row_bytes[plane] / width / channel_bytes,
    };
    CUDA_MUST(cuArrayCreate, &image->arrays[plane], &array);
}

static void allocate_for_gpu(Image *image, const RefPicture *picture)
{
    CUDA_MUST(cuCtxPushCurrent, primary_context);
    if (image->storage == STORAGE_PINNED)
        CUDA_MUST(cuMemAllocHost, (void **)&image->host, image->size);
    if (image->storage == STORAGE_MANAGED) {
        CUDA_MUST(cuMemAllocManaged, &image->device, image->size, CU_MEM_ATTACH_GLOBAL);
        image->host = (uint8_t *)image->device;
    }
    if (image->storage == STORAGE_PITCHED)
        CUDA_MUST(cuMemAlloc, &image->device, image->size);
    for (int p = 0; image->storage == STORAGE_ARRAYS && p < image->n_planes; p++)
        create_array(image, picture, p);
    CUDA_MUST(cuCtxPopCurrent, &(CUcontext){NULL});
}

Image *image_new(const RefPicture *picture, Storage storage)
{
    Image *image = g_new(Image, 1);
    *image = (Image){storage, picture->width, picture->height, ref_picture_n_planes(picture)};
    image->references = 1;
    for (int p = 0; p < image->n_planes; p++) {
        image->row_bytes[p] = ref_picture_row_bytes(picture, p);
        image->rows[p] = ref_picture_rows(picture, p);
        image->pitch[p] =
            GST_ROUND_UP_N(image->row_bytes[p], PITCH_ALIGNMENT) + PITCH_ALIGNMENT * p;
        image->offset[p] = image->size;
        image->size += image->pitch[p] * image->rows[p] + PLANE_GAP;
    }
    if (storage != STORAGE_HOST)
        allocate_for_gpu(image, picture);
    if (!image->host)
        image->host = g_malloc(image->size);
    memset(image->host, 0xa5, image->size);
    image_write(image, picture);
    call_succeeds("image_new");
    return image;
}

void image_write(Image *image, const RefPicture *picture)
{
    for (int p = 0; p < image->n_planes; p++)
        ref_picture_store(picture, p, image->host + image->offset[p], (ptrdiff_t)image->pitch[p]);
    if (image->storage < STORAGE_PITCHED)
        return;

    CUDA_MUST(cuCtxPushCurrent, primary_context);
    if (image->storage == STORAGE_PITCHED)
        cuda_require(REAL(cuMemcpyHtoD)(image->device, image->host, image->size), "An upload");
    for (int p = 0; image->storage == STORAGE_ARRAYS && p < image->n_planes; p++) {
        const CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                                    .srcHost = image->host + image->offset[p],
                                    .srcPitch = image->pitch[p],
                                    .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                                    .dstArray = image->arrays[p],
                                    .WidthInBytes = image->row_bytes[p],
                                    .Height = image->rows[p]};
        cuda_require(REAL(cuMemcpy2D)(&rows), "An upload");
    }
    CUDA_MUST(cuStreamSynchronize, NULL);
    CUDA_MUST(cuCtxPopCurrent, &(CUcontext){NULL});
}

void image_read(Image *image)
{
    if (image->storage != STORAGE_PITCHED)
        return;
    CUDA_MUST(cuCtxPushCurrent, primary_context);
    cuda_require(REAL(cuMemcpyDtoH)(image->host, image->device, image->size), "A download");
    CUDA_MUST(cuCtxPopCurrent, &(CUcontext){NULL});
}

static void free_for_gpu(const Image *image)
{
    CUDA_MUST(cuCtxPushCurrent, primary_context);
    if (image->storage == STORAGE_PINNED)
        CUDA_MUST(cuMemFreeHost, image->host);
    if (image->device)
        cuda_require(REAL(cuMemFree)(image->device), "cuMemFree");
    for (int p = 0; p < image->n_planes && image->arrays[p]; p++)
        CUDA_MUST(cuArrayDestroy, image->arrays[p]);
    CUDA_MUST(cuCtxPopCurrent, &(CUcontext){NULL});
}

void image_unref(Image *image)
{
    if (!g_atomic_int_dec_and_test(&image->references))
        return;
    if (image->storage != STORAGE_HOST)
        free_for_gpu(image);
    if (image->storage != STORAGE_PINNED && image->storage != STORAGE_MANAGED)
        g_free(image->host);
    g_free(image);
    call_succeeds("image_free");
}

EglImage *egl_image_new(Image *image)
{
    g_atomic_int_inc(&image->references);
    return g_memdup2(&(EglImage){image}, sizeof(EglImage));
}

void egl_image_free(gpointer egl_image)
{
    EglImage *self = egl_image;
    g_assert_cmpint(g_atomic_int_get(&self->registrations), ==, 0);
    image_unref(self->image);
    g_free(self);
}
