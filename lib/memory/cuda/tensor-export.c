/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tensors that stay on the GPU. They go downstream while their kernel is still queued. */
#include "lib/memory/cuda/pool.h"
#include "lib/memory/cuda/routes.h"
#include "lib/memory/cuda/tensor.h"

static guint tensor_backends(void)
{
    return gpp_machine_has_nvidia_gpu() ? GPP_BACKEND_BIT(GPP_BACKEND_CUDA) : 0;
}

static GstBufferPool *new_tensor_pool(GppRouteContext *routes, const GppProduct *product,
                                      GstQuery *allocation, GError **error)
{
    return gpp_cuda_pool_of(gpp_cuda_tensor_allocator_new(routes), product, product->size, error);
}

static gboolean begin_tensor(GppRouteContext *routes, const GppProduct *product, GppExport *export,
                             GError **error)
{
    export->route = "cuda";
    return gpp_cuda_tensor_begin_job(gst_buffer_peek_memory(export->buffer, 0),
                                     &export->target.block, error);
}

static gboolean end_tensor(GppRouteContext *routes, GppExport *export, GError **error)
{
    const guint64 job = gpp_cuda_timeline_add(gpp_cuda_timeline_get(routes),
                                              gpp_cuda_stream(routes->backend), export, error);
    gpp_cuda_tensor_set_job(gst_buffer_peek_memory(export->buffer, 0), job);
    return job != 0;
}

const GppExporter gpp_cuda_tensor_exporter = {
    .feature = "memory:CUDATensor",
    .for_tensors = true,
    .backends = tensor_backends,
    .bind = gpp_cuda_bind_device,
    .new_pool = new_tensor_pool,
    .begin = begin_tensor,
    .end = end_tensor,
};
