/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/deepstream/batches.h"

#include "lib/memory/nvmm/library.h"

enum {
    FORMAT_NV12 = 6,
    PITCH_ALIGNMENT = 256,
};

CUcontext primary_context;

static uint8_t *upload(uint8_t *host, size_t size)
{
    CUdeviceptr device;
    CUDA_MUST(cuCtxPushCurrent, primary_context);
    CUDA_MUST(cuMemAlloc, &device, size);
    CUDA_MUST(cuMemcpyHtoDAsync, device, host, size, NULL);
    CUDA_MUST(cuStreamSynchronize, NULL);
    gpp_cuda_pop();
    g_free(host);
    return (uint8_t *)device;
}

static void store_frame(GppNvmmFrame *frame, const RefPicture *picture)
{
    frame->width = picture->width;
    frame->height = picture->height;
    frame->format = picture->yuv ? FORMAT_NV12 : GPP_NVMM_FORMAT_RGBA;
    frame->planes.count = ref_picture_n_planes(picture);
    for (uint32_t p = 0; p < frame->planes.count; p++) {
        frame->planes.pitch[p] = GST_ROUND_UP_N(ref_picture_row_bytes(picture, p), PITCH_ALIGNMENT);
        frame->planes.offset[p] = frame->size;
        frame->size += frame->planes.pitch[p] * ref_picture_rows(picture, p);
    }
    frame->data = g_malloc0(frame->size);
    for (uint32_t p = 0; p < frame->planes.count; p++)
        ref_picture_store(picture, p, frame->data + frame->planes.offset[p],
                          frame->planes.pitch[p]);
    if (primary_context)
        frame->data = upload(frame->data, frame->size);
}

static void free_surface(gpointer data)
{
    NvBufSurface *surface = data;
    for (uint32_t i = 0; i < surface->numFilled; i++) {
        uint8_t *pixels = ((GppNvmmFrame *)&surface->surfaceList[i])->data;
        if (primary_context) {
            CUDA_MUST(cuCtxPushCurrent, primary_context);
            CUDA_MUST(cuMemFree, (CUdeviceptr)pixels);
            gpp_cuda_pop();
        } else {
            g_free(pixels);
        }
    }
    g_free(surface->surfaceList);
    g_free(surface);
}

GstBuffer *batch_new(const BatchFrame *frames, int n_frames)
{
    const int room = n_frames + 1;
    NvBufSurface *surface = g_new0(NvBufSurface, 1);
    surface->batchSize = room;
    surface->numFilled = n_frames;
    surface->surfaceList = g_new0(NvBufSurfaceParams, room);
    ((GppNvmmSurface *)surface)->memory =
        primary_context ? GPP_NVMM_MEMORY_CUDA_DEVICE : GPP_NVMM_MEMORY_SYSTEM;
    GstBuffer *buffer = gst_buffer_new_wrapped_full(0, surface, sizeof *surface, 0, sizeof *surface,
                                                    surface, free_surface);
    GST_BUFFER_PTS(buffer) = 0;

    NvDsBatchMeta *batch = nvds_create_batch_meta(room);
    batch->max_frames_in_batch = room;
    gst_buffer_add_nvds_meta(buffer, batch, NULL, nvds_batch_meta_copy_func,
                             nvds_batch_meta_release_func)
        ->meta_type = NVDS_BATCH_GST_META;
    for (int i = 0; i < n_frames; i++) {
        NvDsFrameMeta *frame = nvds_acquire_frame_meta_from_pool(batch);
        frame->source_id = frames[i].source_id;
        frame->batch_id = n_frames - 1 - i;
        store_frame((GppNvmmFrame *)&surface->surfaceList[frame->batch_id], frames[i].picture);
        nvds_add_frame_meta_to_batch(batch, frame);
    }
    return buffer;
}

NvBufSurface *batch_surface(GstBuffer *batch)
{
    GstMapInfo map;
    g_assert_true(gst_buffer_map(batch, &map, GST_MAP_READ));
    NvBufSurface *surface = (NvBufSurface *)map.data;
    gst_buffer_unmap(batch, &map);
    return surface;
}

NvDsFrameMeta *batch_frame(GstBuffer *batch, guint source_id)
{
    GList *link = gst_buffer_get_nvds_batch_meta(batch)->frame_meta_list;
    while (((NvDsFrameMeta *)link->data)->source_id != source_id)
        link = link->next;
    return link->data;
}

NvDsObjectMeta *batch_add_object(GstBuffer *batch, guint source_id, NvOSD_RectParams box)
{
    NvDsObjectMeta *object = nvds_acquire_obj_meta_from_pool(gst_buffer_get_nvds_batch_meta(batch));
    object->rect_params = box;
    nvds_add_obj_meta_to_frame(batch_frame(batch, source_id), object, NULL);
    return object;
}

GstBuffer *read_tensor(const void *data, size_t size)
{
    if (!primary_context)
        return gst_buffer_new_memdup(data, size);
    CUstream stream;
    void *host = g_malloc(size);
    CUDA_MUST(cuCtxPushCurrent, primary_context);
    CUDA_MUST(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    CUDA_MUST(cuMemcpyDtoHAsync, host, (CUdeviceptr)data, size, stream);
    CUDA_MUST(cuStreamSynchronize, stream);
    CUDA_MUST(cuStreamDestroy, stream);
    gpp_cuda_pop();
    return gst_buffer_new_wrapped(host, size);
}
