/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which CUDA context a back end works in, and how an element shares that with its neighbours. In
 * this file `shared` is a GstCudaContext. */
#include "lib/memory/cuda/cuda.h"
#include "lib/memory/cuda/gstcuda.h"

static GppCudaDevice *current_device(const GppMemory *context)
{
    const GppBackend *backend = context->backend;
    return backend && backend->kind == GPP_BACKEND_CUDA ? (GppCudaDevice *)backend->device : NULL;
}

static bool is_on_allowed_gpu(gpointer shared, gconstpointer context)
{
    const int named = ((const GppMemory *)context)->options.device;
    return named < 0 || named == gpp_gst_cuda_context_device(shared);
}

static GstObject *pipeline_context(GppMemory *context)
{
    return gpp_context_find(context, GPP_GST_CUDA_CONTEXT_TYPE, GPP_CONTEXT_ANY, is_on_allowed_gpu,
                            context);
}

static void share(GppMemory *context, GstObject *shared, bool announce)
{
    GstContext *wrapper = gpp_context_new(GPP_GST_CUDA_CONTEXT_TYPE, true, shared);
    gst_structure_set(gst_context_writable_structure(wrapper), "cuda-device-id", G_TYPE_UINT,
                      gpp_gst_cuda_context_device(shared), NULL);
    gpp_context_share(context, wrapper, announce);
}

/* A borrowed context may be the primary one, if we offered it. */
static bool is_in_primary(GppCudaDevice *device)
{
    if (!gpp_cuda_push_primary(device, NULL))
        return false;
    gpp_cuda_pop();
    return device->primary == device->context;
}

GppBackend *gpp_cuda_bind_primary(GppMemory *context, int device, GError **error)
{
    GppCudaDevice *current = current_device(context);
    if (current && (device < 0 || current->ordinal == device) && is_in_primary(current))
        return gpp_backend_ref(context->backend);
    const GppCudaOptions options = {.device = device, .n_threads = context->options.n_threads};
    return gpp_cuda_open_with(&options, error);
}

GppBackend *gpp_cuda_open_on_pipelines_gpu(GppMemory *context, GError **error)
{
    const int named = context->options.device;
    g_autoptr(GstObject) shared =
        named < 0 && gpp_machine_has_nvidia_gpu() ? pipeline_context(context) : NULL;
    return gpp_cuda_bind_primary(context, shared ? gpp_gst_cuda_context_device(shared) : named,
                                 error);
}

static GppBackend *bind_shared(GppMemory *context, GstObject *shared, GError **error)
{
    share(context, shared, false);
    const GppCudaDevice *current = current_device(context);
    CUcontext handle = gpp_gst_cuda.context_get_handle(shared);
    if (current && current->context == handle)
        return gpp_backend_ref(context->backend);
    const GppCudaOptions options = {.context = handle,
                                    .context_owner = gst_object_ref(shared),
                                    .release_context_owner = gst_object_unref,
                                    .n_threads = context->options.n_threads};
    return gpp_cuda_open_with(&options, error);
}

/* Bins keep a context for ever, so it holds the device and not the back end. */
static GstObject *wrap_context(const GppBackend *backend, GError **error)
{
    GstObject *shared =
        gpp_gst_cuda.context_new_wrapped(gpp_cuda_context(backend), gpp_cuda_device(backend));
    if (shared)
        g_object_set_data_full(G_OBJECT(shared), "gpupreproc-device",
                               gpp_device_ref(backend->device), (GDestroyNotify)gpp_device_unref);
    else
        g_set_error(error, GPP_ERROR, GPP_ERROR_DEVICE,
                    "GStreamer's CUDA library does not take the context of %s", backend->name);
    return shared;
}

static GppBackend *share_primary(GppMemory *context, GError **error)
{
    g_autoptr(GppBackend) backend = gpp_cuda_bind_primary(context, context->options.device, error);
    g_autoptr(GstObject) shared = backend ? wrap_context(backend, error) : NULL;
    if (!shared)
        return NULL;
    share(context, shared, true);
    return g_steal_pointer(&backend);
}

GppBackend *gpp_cuda_bind_pipeline(GppMemory *context, GppBackendKind kind, GstBuffer *buffer,
                                   GError **error)
{
    if (kind != GPP_BACKEND_CUDA || !gpp_gst_cuda_load(error))
        return NULL;
    g_autoptr(GstObject) shared = pipeline_context(context);
    return shared ? bind_shared(context, shared, error) : share_primary(context, error);
}

gboolean gpp_cuda_answer_with_primary(GstElement *element, int device, GstQuery *query)
{
    const char *type;
    gst_query_parse_context_type(query, &type);
    if (!g_str_equal(type, GPP_GST_CUDA_CONTEXT_TYPE) || !gpp_gst_cuda_is_possible() ||
        !gpp_gst_cuda_load(NULL))
        return FALSE;

    GppMemory context = {.element = element, .options.device = device};
    g_autoptr(GstObject) shared = pipeline_context(&context);
    g_datalist_clear(&context.contexts_asked_for);
    if (shared)
        share(&context, shared, false);
    g_autoptr(GppBackend) backend = shared ? NULL : share_primary(&context, NULL);
    return (shared || backend) && gpp_memory_answer_context_query(element, query);
}

GppBackend *gpp_cuda_bind_input(GppMemory *context, GstObject *frames_context, GError **error)
{
    g_autoptr(GstObject) shared = frames_context
                                      ? gst_object_ref(frames_context)
                                      : gpp_context_find(context, GPP_GST_CUDA_CONTEXT_TYPE,
                                                         GPP_CONTEXT_UPSTREAM, NULL, NULL);
    if (!shared)
        return gpp_cuda_bind_pipeline(context, GPP_BACKEND_CUDA, NULL, error);
    return is_on_allowed_gpu(shared, context) ? bind_shared(context, shared, error) : NULL;
}

GstObject *gpp_cuda_backend_context(GppMemory *context, GError **error)
{
    if (!gpp_gst_cuda_load(error))
        return NULL;
    g_autoptr(GstObject) shared =
        gpp_context_find(context, GPP_GST_CUDA_CONTEXT_TYPE, GPP_CONTEXT_OWN, NULL, NULL);
    if (shared && gpp_gst_cuda.context_get_handle(shared) == gpp_cuda_context(context->backend))
        return g_steal_pointer(&shared);
    return wrap_context(context->backend, error);
}

gboolean gpp_cuda_reach(GppCudaDevice *device, const void *memory, CUdeviceptr *address,
                        GError **error)
{
    if (!gpp_cuda_push(device->context, error))
        return FALSE;
    const gboolean reached =
        GPP_CUDA_CALL(error, cuPointerGetAttribute, address, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                      (CUdeviceptr)memory);
    gpp_cuda_pop();
    return reached;
}
