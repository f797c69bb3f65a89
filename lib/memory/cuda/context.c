/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/cuda/context.h"

#include "lib/memory/cuda/routes.h"

static GppBackend *open_cuda_backend(const GppRouteContext *routes)
{
    return routes->backend && routes->backend->kind == GPP_BACKEND_CUDA ? routes->backend : NULL;
}

bool gpp_cuda_device_is_allowed(const GppRouteContext *routes, int device)
{
    return routes->options.device < 0 || routes->options.device == device;
}

/* Takes the GstContext. */
static GstObject *unwrap(GstContext *wrapper)
{
    if (!wrapper)
        return NULL;
    const GValue *value =
        gst_structure_get_value(gst_context_get_structure(wrapper), GPP_GST_CUDA_CONTEXT_TYPE);
    GstObject *context = value && G_VALUE_HOLDS_OBJECT(value) ? g_value_dup_object(value) : NULL;
    gst_context_unref(wrapper);
    return context;
}

static GstContext *wrap(GstObject *context)
{
    GstContext *wrapper = gst_context_new(GPP_GST_CUDA_CONTEXT_TYPE, TRUE);
    gst_structure_set(gst_context_writable_structure(wrapper), GPP_GST_CUDA_CONTEXT_TYPE,
                      G_OBJECT_TYPE(context), context, "cuda-device-id", G_TYPE_UINT,
                      gpp_gst_cuda_context_device(context), NULL);
    return wrapper;
}

static GstObject *own_context(GstElement *element)
{
    return unwrap(gst_element_get_context(element, GPP_GST_CUDA_CONTEXT_TYPE));
}

static gboolean ask_peer(GstElement *element, GstPad *pad, gpointer found)
{
    g_autoptr(GstQuery) query = gst_query_new_context(GPP_GST_CUDA_CONTEXT_TYPE);
    GstContext *wrapper = NULL;
    if (gst_pad_peer_query(pad, query))
        gst_query_parse_context(query, &wrapper);
    *(GstObject **)found = wrapper ? unwrap(gst_context_ref(wrapper)) : NULL;
    return !*(GstObject **)found;
}

GstObject *gpp_cuda_upstream_context(GstElement *element)
{
    GstObject *context = NULL;
    gst_element_foreach_sink_pad(element, ask_peer, &context);
    return context;
}

static GstObject *downstream_context(GstElement *element)
{
    GstObject *context = NULL;
    gst_element_foreach_src_pad(element, ask_peer, &context);
    return context;
}

static GstObject *application_context(GstElement *element)
{
    gst_element_post_message(
        element, gst_message_new_need_context(GST_OBJECT(element), GPP_GST_CUDA_CONTEXT_TYPE));
    return own_context(element);
}

/* In the order that GstContext lays down. */
static GstObject *pipeline_context(GppRouteContext *routes)
{
    static GstObject *(*const sources[])(GstElement *) = {
        own_context, downstream_context, gpp_cuda_upstream_context, application_context};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        /* Once is enough, and messages pile up on a bus that nobody reads. */
        if (sources[i] == application_context && routes->asked_for_cuda_context)
            break;
        routes->asked_for_cuda_context |= sources[i] == application_context;
        g_autoptr(GstObject) context = sources[i](routes->element);
        if (context && gpp_cuda_device_is_allowed(routes, gpp_gst_cuda_context_device(context)))
            return g_steal_pointer(&context);
    }
    return NULL;
}

static void release_primary(gpointer device)
{
    GPP_CUDA_CALL_OR_LOG(cuDevicePrimaryCtxRelease, GPOINTER_TO_INT(device) - 1);
}

static bool is_in_primary(const GppBackend *backend)
{
    const CUdevice device = gpp_cuda_device(backend);
    CUcontext primary;
    if (!GPP_CUDA_CALL_OR_LOG(cuDevicePrimaryCtxRetain, &primary, device))
        return false;
    GPP_CUDA_CALL_OR_LOG(cuDevicePrimaryCtxRelease, device);
    return primary == gpp_cuda_context(backend);
}

GppBackend *gpp_cuda_bind_primary(GppRouteContext *routes, int device, GError **error)
{
    GppBackend *current = open_cuda_backend(routes);
    if (current && (device < 0 || gpp_cuda_device(current) == device) && is_in_primary(current))
        return gpp_backend_ref(current);
    const GppCudaOptions options = {.device = device, .n_threads = routes->options.n_threads};
    return gpp_cuda_open_with(&options, error);
}

GppBackend *gpp_cuda_bind_shared(GppRouteContext *routes, GstObject *context, GError **error)
{
    g_autoptr(GstContext) wrapper = wrap(context);
    gst_element_set_context(routes->element, wrapper);

    CUcontext handle = gpp_gst_cuda.context_get_handle(context);
    GppBackend *current = open_cuda_backend(routes);
    if (current && gpp_cuda_context(current) == handle)
        return gpp_backend_ref(current);
    const GppCudaOptions options = {.context = handle,
                                    .context_owner = gst_object_ref(context),
                                    .release_context_owner = gst_object_unref,
                                    .n_threads = routes->options.n_threads};
    return gpp_cuda_open_with(&options, error);
}

/* Takes `owner`, which keeps the CUDA context alive for as long as the result is. */
static GstObject *new_context(const GppBackend *backend, gpointer owner, GDestroyNotify release,
                              GError **error)
{
    GstObject *context =
        gpp_gst_cuda.context_new_wrapped(gpp_cuda_context(backend), gpp_cuda_device(backend));
    if (context) {
        g_object_set_data_full(G_OBJECT(context), "gpupreproc-owner", owner, release);
    } else {
        release(owner);
        g_set_error(error, GPP_ERROR, GPP_ERROR_DEVICE,
                    "GStreamer's CUDA library does not take the context of %s", backend->name);
    }
    return context;
}

/* Bins keep a context for ever, so this one must not hold the back end and its memory. */
static gboolean announce_primary(GstElement *element, const GppBackend *backend, GError **error)
{
    const CUdevice device = gpp_cuda_device(backend);
    CUcontext primary;
    if (!GPP_CUDA_CALL(error, cuDevicePrimaryCtxRetain, &primary, device))
        return FALSE;
    g_autoptr(GstObject) context =
        new_context(backend, GINT_TO_POINTER(device + 1), release_primary, error);
    if (!context)
        return FALSE;

    GstContext *wrapper = wrap(context);
    gst_element_set_context(element, wrapper);
    gst_element_post_message(element, gst_message_new_have_context(GST_OBJECT(element), wrapper));
    return TRUE;
}

GppBackend *gpp_cuda_bind_pipeline(GppRouteContext *routes, GppBackendKind kind, GstBuffer *buffer,
                                   GError **error)
{
    if (kind != GPP_BACKEND_CUDA || !gpp_gst_cuda_load(error))
        return NULL;
    g_autoptr(GstObject) context = pipeline_context(routes);
    if (context)
        return gpp_cuda_bind_shared(routes, context, error);

    g_autoptr(GppBackend) backend = gpp_cuda_bind_primary(routes, routes->options.device, error);
    return backend && announce_primary(routes->element, backend, error) ? g_steal_pointer(&backend)
                                                                        : NULL;
}

GppBackend *gpp_cuda_bind_device(GppRouteContext *routes, GppBackendKind kind, GstBuffer *buffer,
                                 GError **error)
{
    if (kind != GPP_BACKEND_CUDA || !gpp_machine_has_nvidia_gpu())
        return NULL;
    g_autoptr(GstObject) context = routes->options.device < 0 ? pipeline_context(routes) : NULL;
    return gpp_cuda_bind_primary(
        routes, context ? gpp_gst_cuda_context_device(context) : routes->options.device, error);
}

GstObject *gpp_cuda_backend_context(GppRouteContext *routes, GError **error)
{
    if (!gpp_gst_cuda_load(error))
        return NULL;
    g_autoptr(GstObject) context = own_context(routes->element);
    if (context && gpp_gst_cuda.context_get_handle(context) == gpp_cuda_context(routes->backend))
        return g_steal_pointer(&context);
    return new_context(routes->backend, gpp_backend_ref(routes->backend),
                       (GDestroyNotify)gpp_backend_unref, error);
}

gboolean gpp_cuda_reach(GppBackend *backend, const void *memory, CUdeviceptr *address,
                        GError **error)
{
    if (!gpp_cuda_push(gpp_cuda_context(backend), error))
        return FALSE;
    const gboolean reached =
        GPP_CUDA_CALL(error, cuPointerGetAttribute, address, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                      (CUdeviceptr)memory);
    gpp_cuda_pop();
    return reached;
}
