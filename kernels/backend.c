/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/backend.h"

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

void gpp_backend_init(GppBackend *backend, const GppBackendOps *ops, GppBackendKind kind,
                      const char *variant)
{
    backend->ops = ops;
    backend->kind = kind;
    g_snprintf(backend->name, sizeof backend->name, "%s/%s", gpp_backend_kind_name(kind), variant);
    g_atomic_ref_count_init(&backend->references);
}

GppBackend *gpp_backend_ref(GppBackend *backend)
{
    g_atomic_ref_count_inc(&backend->references);
    return backend;
}

void gpp_backend_unref(GppBackend *backend)
{
    if (g_atomic_ref_count_dec(&backend->references))
        backend->ops->destroy(backend);
}

gboolean gpp_backend_run(GppBackend *backend, const GppJob *job, GppReport *report, GError **error)
{
    *report = (GppReport){.kernel = "none"};
    return backend->ops->run(backend, job, report, error);
}

gboolean gpp_backend_finish(GppBackend *backend, GError **error)
{
    return !backend->ops->finish || backend->ops->finish(backend, error);
}

gboolean gpp_backend_alloc(GppBackend *backend, size_t size, GppPurpose purpose, GppBlock *block,
                           GError **error)
{
    return backend->ops->alloc(backend, size, purpose, block, error);
}

void gpp_backend_release(GppBackend *backend, const GppBlock *block)
{
    backend->ops->release(backend, block);
}
