/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/inference/runtime.h"

#include <string.h>

#include "config.h"
#include "kernels/loader.h"
#include "lib/log.h"

#define LIBRARY_NAME "libonnxruntime.so"
#define HOW_TO_GET_IT                                                                       \
    "Run scripts/fetch-onnxruntime.sh of gst-gpupreproc, or `pip install onnxruntime` and " \
    "name its onnxruntime/capi folder in the runtime property or in GPUPREPROC_ONNXRUNTIME"

typedef void (*AnyFunction)(void);

typedef struct ApiBase {
    const AnyFunction *(*GetApi)(uint32_t version);
    const char *(*GetVersionString)(void);
} ApiBase;

gboolean gpp_runtime_check(const GppRuntime *ort, OrtStatus *status, GError **error)
{
    if (!status)
        return TRUE;
    g_autofree char *message = g_strchomp(g_strdup(ort->GetErrorMessage(status)));
    ort->ReleaseStatus(status);
    return gpp_fail(error, GPP_ERROR_DEVICE, "%s", message);
}

/* Failures come back as a status too, so none of this need reach the terminal. */
static void log_message(void *data, OrtLoggingLevel severity, const char *category,
                        const char *log_id, const char *location, const char *message)
{
    GST_WARNING("ONNX Runtime, %s: %s", location, message);
}

static GppRuntime *start_runtime(const ApiBase *base, GError **error)
{
    const AnyFunction *table = base->GetApi(GPP_ORT_API_VERSION);
    if (!table) {
        g_set_error(error, GPP_ERROR, GPP_ERROR_UNFIT,
                    "ONNX Runtime %s is too old: 1.16 or later is needed. " HOW_TO_GET_IT,
                    base->GetVersionString());
        return NULL;
    }

    g_autofree GppRuntime *ort = g_new0(GppRuntime, 1);
#define TAKE_FUNCTION(place, result, name, ...) ort->name = (__typeof__(ort->name))table[place];
    GPP_ORT_FUNCTIONS(TAKE_FUNCTION)
#undef TAKE_FUNCTION
    ort->version = base->GetVersionString();
    if (!GPP_ORT_CALL(ort, error, GetAllocatorWithDefaultOptions, &ort->allocator) ||
        !GPP_ORT_CALL(ort, error, CreateEnvWithCustomLogger, log_message, NULL, GPP_ORT_LOG_WARNING,
                      "gpuinfer", &ort->environment))
        return NULL;
    GST_INFO("Opened ONNX Runtime %s", ort->version);
    return g_steal_pointer(&ort);
}

/* Microsoft's wheels have the library only under its full version. */
static char *library_in(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_prefix(name, LIBRARY_NAME))
            return g_build_filename(folder, name, NULL);
    return g_build_filename(folder, LIBRARY_NAME, NULL);
}

static GStrv list_candidates(const char *path)
{
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    if (!path || !*path)
        path = g_getenv("GPUPREPROC_ONNXRUNTIME");
    if (path && *path) {
        /* The loader would not look in the current folder for a bare name. */
        g_autofree char *whole = g_canonicalize_filename(path, NULL);
        g_autofree char *file = g_file_test(path, G_FILE_TEST_IS_DIR)   ? library_in(path)
                                : g_file_test(path, G_FILE_TEST_EXISTS) ? g_strdup(whole)
                                                                        : g_strdup(path);
        g_strv_builder_add(files, file);
    } else {
        g_autofree char *folder =
            g_build_filename(g_get_user_data_dir(), "gst-gpupreproc", "onnxruntime", NULL);
        g_autofree char *fetched = library_in(folder);
#ifdef ONNXRUNTIME_FOLDER
        g_autofree char *configured = library_in(ONNXRUNTIME_FOLDER);
        g_strv_builder_add(files, configured);
#endif
        g_strv_builder_add_many(files, LIBRARY_NAME ".1", LIBRARY_NAME, fetched, NULL);
    }
    return g_strv_builder_end(files);
}

static const ApiBase *open_library(const char *path, GError **error)
{
    const ApiBase *(*get_api_base)(void) = NULL;
    g_auto(GStrv) files = list_candidates(path);
    const GppSymbol symbols[] = {{"OrtGetApiBase", (void *)&get_api_base, true}, {0}};
    const GppLibrary library = {"ONNX Runtime", HOW_TO_GET_IT, (const char *const *)files, symbols};

    /* Microsoft's builds report their use over the network. Only this stops all of that. */
    g_setenv("ORT_DISABLE_TELEMETRY", "1", FALSE);
    if (!gpp_library_open(&library, error))
        return NULL;
    if (get_api_base)
        return get_api_base();
    g_set_error(error, GPP_ERROR, GPP_ERROR_UNFIT, "%s is not ONNX Runtime. " HOW_TO_GET_IT,
                files[0]);
    return NULL;
}

const GppRuntime *gpp_runtime_open(const char *path, GError **error)
{
    static GMutex lock;
    static GHashTable *runtimes; /* by their ApiBase, as a library can have several paths */
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    const ApiBase *base = open_library(path, error);
    if (!base)
        return NULL;
    if (!runtimes)
        runtimes = g_hash_table_new(NULL, NULL);
    GppRuntime *ort = g_hash_table_lookup(runtimes, base);
    if (!ort && (ort = start_runtime(base, error)))
        g_hash_table_insert(runtimes, (gpointer)base, ort);
    return ort;
}

gboolean gpp_runtime_has_provider(const GppRuntime *ort, const char *name)
{
    char **providers;
    int count;
    if (!GPP_ORT_CALL(ort, NULL, GetAvailableProviders, &providers, &count))
        return FALSE;
    gboolean found = FALSE;
    for (int i = 0; i < count; i++)
        found |= g_str_equal(providers[i], name);
    GPP_ORT_CALL(ort, NULL, ReleaseAvailableProviders, providers, count);
    return found;
}

const GppOnnxType *gpp_onnx_type(int number)
{
    static const GppOnnxType types[] = {
        [GPP_ONNX_FLOAT32] = {"float32", 4},   [GPP_ONNX_UINT8] = {"uint8", 1},
        [GPP_ONNX_INT8] = {"int8", 1},         [GPP_ONNX_UINT16] = {"uint16", 2},
        [GPP_ONNX_INT16] = {"int16", 2},       [GPP_ONNX_INT32] = {"int32", 4},
        [GPP_ONNX_INT64] = {"int64", 8},       [GPP_ONNX_BOOL] = {"uint8", 1},
        [GPP_ONNX_FLOAT16] = {"float16", 2},   [GPP_ONNX_FLOAT64] = {"float64", 8},
        [GPP_ONNX_UINT32] = {"uint32", 4},     [GPP_ONNX_UINT64] = {"uint64", 8},
        [GPP_ONNX_BFLOAT16] = {"bfloat16", 2},
    };
    return (guint)number < G_N_ELEMENTS(types) && types[number].name ? &types[number] : NULL;
}
