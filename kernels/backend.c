/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/backend.h"

#include <string.h>

#include "config.h"

const char *gpp_backend_kind_name(GppBackendKind kind)
{
    static const char *const names[] = {
        [GPP_BACKEND_CPU] = "cpu",
        [GPP_BACKEND_CUDA] = "cuda",
        [GPP_BACKEND_VULKAN] = "vulkan",
    };
    return names[kind];
}

GppBackend *gpp_backend_open(GppBackendKind kind, const GppBackendOptions *options, GError **error)
{
    static GppBackend *(*const openers[GPP_BACKEND_VULKAN + 1])(const GppBackendOptions *,
                                                                GError **) = {
        [GPP_BACKEND_CPU] = gpp_cpu_open,
#ifdef HAVE_CUDA
        [GPP_BACKEND_CUDA] = gpp_cuda_open,
#endif
#ifdef HAVE_VULKAN
        [GPP_BACKEND_VULKAN] = gpp_vulkan_open,
#endif
    };
    if (openers[kind])
        return openers[kind](options, error);
    g_set_error(error, GPP_ERROR, GPP_ERROR_UNAVAILABLE,
                "This build has no %s back end; configure it with -D%s=enabled",
                gpp_backend_kind_name(kind), gpp_backend_kind_name(kind));
    return NULL;
}

static int n_open[GPP_BACKEND_VULKAN + 1];

bool gpp_backend_is_in_use(GppBackendKind kind)
{
    return g_atomic_int_get(&n_open[kind]) > 0;
}

void gpp_backend_init(GppBackend *backend, const GppBackendOps *ops, GppDevice *device,
                      const char *variant)
{
    backend->ops = ops;
    backend->device = device;
    backend->kind = device->kind;
    g_snprintf(backend->name, sizeof backend->name, "%s/%s", gpp_backend_kind_name(device->kind),
               variant);
    g_atomic_ref_count_init(&backend->references);
    g_atomic_int_inc(&n_open[backend->kind]);
}

GppBackend *gpp_backend_ref(GppBackend *backend)
{
    g_atomic_ref_count_inc(&backend->references);
    return backend;
}

void gpp_backend_unref(GppBackend *backend)
{
    if (!g_atomic_ref_count_dec(&backend->references) || gpp_device_is_abandoned(backend->device))
        return;
    const GppBackend base = *backend;
    g_atomic_int_add(&n_open[base.kind], -1);
    backend->ops->destroy(backend);
    for (int i = 0; i < GPP_N_SPARE_FENCES; i++)
        gpp_fence_unref(base.fences[i]);
    gpp_device_unref(base.device);
}

GppFence *gpp_backend_take_fence(GppBackend *backend, GError **error)
{
    for (int i = 0; i < GPP_N_SPARE_FENCES; i++) {
        GppFence *fence = backend->fences[i];
        if (fence && g_atomic_int_get(&fence->references) == 1) {
            g_atomic_int_set(&fence->done, false);
            return gpp_fence_ref(fence);
        }
    }
    GppFence *fence = gpp_fence_new(backend->device, error);
    gpp_fence_replace(&backend->fences[backend->n_fences_made++ % GPP_N_SPARE_FENCES], fence);
    return fence;
}

gboolean gpp_backend_submit(GppBackend *backend, const GppJob *job, GppReport *report,
                            GppFence **fence, GError **error)
{
    *report = (GppReport){.kernel = "none"};
    if (fence)
        *fence = NULL;
    return backend->ops->run(backend, job, report, fence, error);
}

gboolean gpp_backend_run(GppBackend *backend, const GppJob *job, GppReport *report, GError **error)
{
    return gpp_backend_submit(backend, job, report, NULL, error);
}

gboolean gpp_backend_finish(GppBackend *backend, GError **error)
{
    return !backend->ops->finish || backend->ops->finish(backend, error);
}

gboolean gpp_backend_copy(GppBackend *backend, const GppBlockCopy *copy, GppFence **fence,
                          GError **error)
{
    *fence = NULL;
    if (!copy->from.data || !copy->to.data)
        return backend->ops->copy(backend, copy, fence, error);
    for (const GppCopy *item = copy->items; item < copy->items + copy->n_items; item++)
        for (size_t i = 0; i < item->count; i++)
            memcpy(copy->to.data + item->to + i * item->stride,
                   copy->from.data + item->from + i * item->stride, item->bytes);
    return TRUE;
}

gboolean gpp_backend_alloc(GppBackend *backend, size_t size, GppPurpose purpose, GppBlock *block,
                           GError **error)
{
    return gpp_device_alloc(backend->device, size, purpose, block, error);
}

void gpp_backend_release(GppBackend *backend, const GppBlock *block)
{
    gpp_device_release(backend->device, block);
}
