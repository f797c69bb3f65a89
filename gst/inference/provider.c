/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/inference/provider.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#include "config.h"
#include "kernels/workers.h"

#ifdef HAVE_CUDA
#include "kernels/cuda/device.h"
#endif

struct GppProvider {
    int device;
    gpointer stream; /* NULL on the CPU, and in a build with no CUDA back end */
#ifdef HAVE_CUDA
    GppCudaDevice *gpu;
#endif
};

static const GEnumValue kinds[] = {
    {GPP_PROVIDER_AUTO, "CUDA where it starts, else the CPU", "auto"},
    {GPP_PROVIDER_CPU, "The CPU", "cpu"},
    {GPP_PROVIDER_CUDA, "CUDA and cuDNN", "cuda"},
    {GPP_PROVIDER_TENSORRT, "TensorRT, and CUDA for what that cannot run", "tensorrt"},
    {0},
};

GType gpp_provider_kind_get_type(void)
{
    static GType type;
    if (g_once_init_enter(&type))
        g_once_init_leave(&type, g_enum_register_static("GstGpuInferProvider", kinds));
    return type;
}

const char *gpp_provider_kind_name(GppProviderKind kind)
{
    return kinds[kind].value_nick;
}

#ifdef HAVE_CUDA

static gboolean open_gpu(GppProvider *provider, int device, GError **error)
{
    provider->gpu = gpp_cuda_device_open(&(GppCudaOptions){.device = device}, error);
    if (!provider->gpu || !gpp_cuda_push(provider->gpu->context, error))
        return FALSE;
    CUstream stream = NULL;
    const gboolean made = GPP_CUDA_CALL(error, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    gpp_cuda_pop();
    provider->device = provider->gpu->ordinal;
    provider->stream = stream;
    return made;
}

static void close_gpu(GppProvider *provider)
{
    if (provider->stream && gpp_cuda_push(provider->gpu->context, NULL)) {
        GPP_CUDA_CALL_OR_LOG(cuStreamDestroy, provider->stream);
        gpp_cuda_pop();
    }
    if (provider->gpu)
        gpp_device_unref(&provider->gpu->base);
}

gboolean gpp_provider_enter(const GppProvider *provider, GError **error)
{
    return !provider->stream || gpp_cuda_push(provider->gpu->context, error);
}

void gpp_provider_leave(const GppProvider *provider)
{
    if (provider->stream)
        gpp_cuda_pop();
}

#else

/* Tensors are in system memory then, and the runtime uploads them on a stream of its own. */
static gboolean open_gpu(GppProvider *provider, int device, GError **error)
{
    provider->device = MAX(device, 0);
    return TRUE;
}

static void close_gpu(GppProvider *provider)
{
}

gboolean gpp_provider_enter(const GppProvider *provider, GError **error)
{
    return TRUE;
}

void gpp_provider_leave(const GppProvider *provider)
{
}

#endif

/* Options are a table of text to text, as the runtime takes them. */
static GHashTable *new_options(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static void set_default(GHashTable *options, const char *key, const char *value)
{
    if (!g_hash_table_contains(options, key))
        g_hash_table_insert(options, g_strdup(key), g_strdup(value));
}

static char *option_text(const GValue *value)
{
    if (G_VALUE_HOLDS_BOOLEAN(value))
        return g_strdup(g_value_get_boolean(value) ? "1" : "0");
    return G_VALUE_HOLDS_STRING(value) ? g_value_dup_string(value) : gst_value_serialize(value);
}

/* The session's keys have a dot, as in session.intra_op.allow_spinning, and a provider's none. */
static gboolean sort_options(const GstStructure *given, GHashTable *for_session,
                             GHashTable *for_provider, GError **error)
{
    static const char *const off[] = {"0", "false", "False", NULL};
    for (int i = 0; given && i < gst_structure_n_fields(given); i++) {
        const char *key = gst_structure_nth_field_name(given, i);
        g_autofree char *text = option_text(gst_structure_get_value(given, key));
        if (!text)
            return gpp_fail(error, GPP_ERROR_SETTINGS, "provider-options: %s has no value", key);
        if (g_str_equal(key, "device_id") || g_str_has_suffix(key, "user_compute_stream"))
            return gpp_fail(error, GPP_ERROR_SETTINGS,
                            "provider-options: gpuinfer sets %s itself; choose the GPU with the "
                            "device property",
                            key);
        /* A captured graph would go on reading the first tensor's address. */
        if (strstr(key, "cuda_graph") && !g_strv_contains(off, text))
            return gpp_fail(error, GPP_ERROR_SETTINGS,
                            "provider-options: %s needs every tensor at one address, and ours "
                            "come from a pool; remove it",
                            key);
        set_default(strchr(key, '.') ? for_session : for_provider, key, text);
    }
    return TRUE;
}

static gboolean configure_session(const GppRuntime *ort, OrtSessionOptions *session, int n_threads,
                                  GHashTable *options, GError **error)
{
    /* Between frames the cores are wanted for decoding. */
    set_default(options, "session.force_spinning_stop", "1");
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, options);
    for (gpointer key, value; g_hash_table_iter_next(&entries, &key, &value);)
        if (!GPP_ORT_CALL(ort, error, AddSessionConfigEntry, session, key, value))
            return FALSE;

    /* The runtime's own count of cores ignores the affinity mask. It also keeps a memory pattern
     * for every shape that it has seen, which grows without end where sizes follow the frame. */
    return GPP_ORT_CALL(ort, error, SetIntraOpNumThreads, session,
                        n_threads ? n_threads : gpp_usable_cores()) &&
           GPP_ORT_CALL(ort, error, DisableMemPattern, session);
}

/* Returns the keys, followed by as many values. */
static const char **list_options(GHashTable *options, guint *count)
{
    const char **list = (const char **)g_hash_table_get_keys_as_array(options, count);
    list = g_renew(const char *, list, (gsize)2 * *count);
    for (guint i = 0; i < *count; i++)
        list[*count + i] = g_hash_table_lookup(options, list[i]);
    return list;
}

static void set_device(GHashTable *options, const GppProvider *provider)
{
    g_autofree char *device = g_strdup_printf("%d", provider->device);
    set_default(options, "device_id", device);
}

static gboolean append_cuda(const GppRuntime *ort, const GppProvider *provider, GHashTable *options,
                            OrtSessionOptions *session, GError **error)
{
    set_device(options, provider);
    /* The default times every algorithm for each new batch size, which stalls the stream. */
    set_default(options, "cudnn_conv_algo_search", "HEURISTIC");

    guint count;
    g_autofree const char **list = list_options(options, &count);
    OrtCUDAProviderOptionsV2 *cuda;
    if (!GPP_ORT_CALL(ort, error, CreateCUDAProviderOptions, &cuda))
        return FALSE;
    const gboolean appended =
        GPP_ORT_CALL(ort, error, UpdateCUDAProviderOptions, cuda, list, list + count, count) &&
        (!provider->stream || GPP_ORT_CALL(ort, error, UpdateCUDAProviderOptionsWithValue, cuda,
                                           "user_compute_stream", provider->stream)) &&
        GPP_ORT_CALL(ort, error, SessionOptionsAppendExecutionProvider_CUDA_V2, session, cuda);
    ort->ReleaseCUDAProviderOptions(cuda);
    return appended;
}

/* The runtime finds an engine by the names in the graph alone, so a model that was trained again
 * would run with its old weights. Each version of a file therefore gets a folder of its own. */
static gboolean set_engine_cache(const GppRuntime *ort, const GppInferSettings *settings,
                                 GHashTable *options, GError **error)
{
    GStatBuf file = {0};
    g_stat(settings->model, &file);
    g_autofree char *path = g_canonicalize_filename(settings->model, NULL);
    g_autofree char *given =
        settings->provider_options ? gst_structure_to_string(settings->provider_options) : NULL;
    g_autofree char *identity = g_strdup_printf(
        "%s %jd %jd.%ld %s %s", path, (intmax_t)file.st_size, (intmax_t)file.st_ctim.tv_sec,
        file.st_ctim.tv_nsec, ort->version, given ? given : "");
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    g_autofree char *folder =
        g_build_filename(g_get_user_cache_dir(), "gst-gpupreproc", "tensorrt", name, NULL);

    set_default(options, "trt_engine_cache_enable", "1");
    if (g_hash_table_contains(options, "trt_engine_cache_path"))
        return TRUE;
    set_default(options, "trt_engine_cache_path", folder);
    return !g_mkdir_with_parents(folder, 0700) ||
           gpp_fail(error, GPP_ERROR_SETTINGS,
                    "Cannot make %s (%s); give trt_engine_cache_path in provider-options", folder,
                    g_strerror(errno));
}

static gboolean append_tensorrt(const GppRuntime *ort, const GppProvider *provider,
                                GHashTable *options, OrtSessionOptions *session, GError **error)
{
    set_device(options, provider);
    guint count;
    g_autofree const char **list = list_options(options, &count);
    g_autoptr(GHashTable) cuda_options = new_options();
    OrtTensorRTProviderOptionsV2 *tensorrt;
    if (!GPP_ORT_CALL(ort, error, CreateTensorRTProviderOptions, &tensorrt))
        return FALSE;
    const gboolean appended =
        GPP_ORT_CALL(ort, error, UpdateTensorRTProviderOptions, tensorrt, list, list + count,
                     count) &&
        (!provider->stream || GPP_ORT_CALL(ort, error, UpdateTensorRTProviderOptionsWithValue,
                                           tensorrt, "user_compute_stream", provider->stream)) &&
        GPP_ORT_CALL(ort, error, SessionOptionsAppendExecutionProvider_TensorRT_V2, session,
                     tensorrt) &&
        append_cuda(ort, provider, cuda_options, session, error);
    ort->ReleaseTensorRTProviderOptions(tensorrt);
    return appended;
}

/* The runtime's message starts with a line of its source, and names no cure. */
static void explain_missing_library(const GppRuntime *ort, bool is_cuda, GError **error)
{
    const char *cause = error ? strstr((*error)->message, "Failed to load library") : NULL;
    if (!cause)
        return;
    GError *original = g_steal_pointer(error);
    g_set_error(error, GPP_ERROR, GPP_ERROR_DEVICE,
                "%s. Install the %s that ONNX Runtime %s was built for, and put the libraries on "
                "LD_LIBRARY_PATH",
                cause, is_cuda ? "CUDA and cuDNN" : "CUDA, cuDNN and TensorRT", ort->version);
    g_error_free(original);
}

static gboolean append_gpu(const GppRuntime *ort, GppProvider *provider, GppProviderKind kind,
                           const GppInferSettings *settings, GHashTable *options,
                           OrtSessionOptions *session, GError **error)
{
    const gboolean is_cuda = kind == GPP_PROVIDER_CUDA;
    if (!gpp_runtime_has_provider(ort,
                                  is_cuda ? "CUDAExecutionProvider" : "TensorrtExecutionProvider"))
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE,
                        "this ONNX Runtime, %s, was built without it; get one that has it, as "
                        "`scripts/fetch-onnxruntime.sh --gpu` does",
                        ort->version);
    if (!open_gpu(provider, settings->device, error) || !gpp_provider_enter(provider, error))
        return FALSE;
    const gboolean appended = is_cuda ? append_cuda(ort, provider, options, session, error)
                                      : set_engine_cache(ort, settings, options, error) &&
                                            append_tensorrt(ort, provider, options, session, error);
    gpp_provider_leave(provider);
    if (!appended)
        explain_missing_library(ort, is_cuda, error);
    return appended;
}

/* With provider=auto, options for a GPU are not a mistake. */
static gboolean check_cpu_options(const GppInferSettings *settings, GHashTable *options,
                                  GError **error)
{
    g_autoptr(GList) keys = g_hash_table_get_keys(options);
    if (!keys || settings->provider == GPP_PROVIDER_AUTO)
        return TRUE;
    return gpp_fail(error, GPP_ERROR_SETTINGS,
                    "provider-options: the CPU has no option %s; remove it", (char *)keys->data);
}

GppProvider *gpp_provider_open(const GppRuntime *ort, GppProviderKind kind,
                               const GppInferSettings *settings, OrtSessionOptions *options,
                               GError **error)
{
    g_autoptr(GHashTable) for_session = new_options(), for_provider = new_options();
    GppProvider *provider = g_new0(GppProvider, 1);
    if (sort_options(settings->provider_options, for_session, for_provider, error) &&
        configure_session(ort, options, settings->n_threads, for_session, error) &&
        (kind == GPP_PROVIDER_CPU
             ? check_cpu_options(settings, for_provider, error)
             : append_gpu(ort, provider, kind, settings, for_provider, options, error)))
        return provider;
    gpp_provider_close(provider);
    return NULL;
}

void gpp_provider_close(GppProvider *provider)
{
    close_gpu(provider);
    g_free(provider);
}

int gpp_provider_device(const GppProvider *provider)
{
    return provider->stream ? provider->device : -1;
}

gpointer gpp_provider_stream(const GppProvider *provider)
{
    return provider->stream;
}
