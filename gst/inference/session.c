/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/inference/session.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "lib/log.h"
#include "lib/memory/cuda-tensor-memory.h"

struct GppSession {
    const GppRuntime *ort;
    GppProviderKind kind;
    GppProvider *provider;
    OrtSession *session;
    OrtRunOptions *run_options;
    OrtMemoryInfo *host_memory, *device_memory;
    GppModelInfo *info;

    /* One for each input, and then one for each output. */
    const char **names;
    OrtValue **values;
    GstMapInfo *maps; /* of the inputs that are read from the host */
};

char *gpp_model_shape_to_string(const gint64 *shape, guint rank)
{
    GString *text = g_string_new(rank ? "" : "no shape");
    for (guint i = 0; i < rank; i++) {
        g_string_append(text, i ? "x" : "");
        if (shape[i] == GPP_DYNAMIC_AXIS)
            g_string_append_c(text, '?');
        else
            g_string_append_printf(text, "%" G_GINT64_FORMAT, shape[i]);
    }
    return g_string_free(text, FALSE);
}

gsize gpp_model_values_count(const GppModelValues *values)
{
    gsize count = 1;
    for (guint i = 0; i < values->rank; i++)
        count *= values->shape[i];
    return count;
}

static gboolean read_shape(const GppRuntime *ort, const OrtTensorTypeAndShapeInfo *tensor,
                           guint *rank, gint64 *shape, GError **error)
{
    size_t count;
    if (!GPP_ORT_CALL(ort, error, GetDimensionsCount, tensor, &count))
        return FALSE;
    if (count > GPP_MODEL_MAX_RANK)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "a tensor has %zu axes, and the limit is %d",
                        count, GPP_MODEL_MAX_RANK);
    *rank = count;
    return GPP_ORT_CALL(ort, error, GetDimensions, tensor, shape, count);
}

static char *take_text(const GppRuntime *ort, char *text)
{
    char *copy = g_strdup(text);
    if (text)
        GPP_ORT_CALL(ort, NULL, AllocatorFree, ort->allocator, text);
    return copy;
}

static gboolean read_declaration(const GppSession *self, gboolean is_input, size_t index,
                                 GppModelTensor *declared, GError **error)
{
    const GppRuntime *ort = self->ort;
    char *name;
    OrtTypeInfo *type;
    if (!gpp_runtime_check(ort,
                           (is_input ? ort->SessionGetInputName : ort->SessionGetOutputName)(
                               self->session, index, ort->allocator, &name),
                           error))
        return FALSE;
    declared->name = take_text(ort, name);
    if (!gpp_runtime_check(ort,
                           (is_input ? ort->SessionGetInputTypeInfo
                                     : ort->SessionGetOutputTypeInfo)(self->session, index, &type),
                           error))
        return FALSE;

    const OrtTensorTypeAndShapeInfo *tensor = NULL;
    const char *axes[GPP_MODEL_MAX_RANK] = {0};
    const gboolean read =
        GPP_ORT_CALL(ort, error, CastTypeInfoToTensorInfo, type, &tensor) &&
        (!tensor ||
         (GPP_ORT_CALL(ort, error, GetTensorElementType, tensor, &declared->onnx_type) &&
          read_shape(ort, tensor, &declared->rank, declared->shape, error) &&
          GPP_ORT_CALL(ort, error, GetSymbolicDimensions, tensor, axes, declared->rank)));
    declared->first_axis = axes[0] && *axes[0] ? g_quark_from_string(axes[0]) : 0;
    ort->ReleaseTypeInfo(type);
    for (guint i = 0; i < declared->rank; i++)
        declared->shape[i] = MAX(declared->shape[i], GPP_DYNAMIC_AXIS);
    if (!read || gpp_onnx_type(declared->onnx_type))
        return read;
    return gpp_fail(error, GPP_ERROR_SETTINGS,
                    "its %s %s is not a tensor of plain numbers; export the model without it",
                    is_input ? "input" : "output", declared->name);
}

static gboolean read_metadata(const GppSession *self, GHashTable *table, GError **error)
{
    const GppRuntime *ort = self->ort;
    OrtModelMetadata *metadata;
    char **keys = NULL;
    int64_t count = 0;
    if (!GPP_ORT_CALL(ort, error, SessionGetModelMetadata, self->session, &metadata))
        return FALSE;
    gboolean read = GPP_ORT_CALL(ort, error, ModelMetadataGetCustomMetadataMapKeys, metadata,
                                 ort->allocator, &keys, &count);
    for (int64_t i = 0; i < count; i++) {
        char *value = NULL;
        read = read && GPP_ORT_CALL(ort, error, ModelMetadataLookupCustomMetadataMap, metadata,
                                    ort->allocator, keys[i], &value);
        g_hash_table_insert(table, take_text(ort, keys[i]), take_text(ort, value));
    }
    if (keys)
        GPP_ORT_CALL(ort, NULL, AllocatorFree, ort->allocator, keys);
    ort->ReleaseModelMetadata(metadata);
    return read;
}

static gboolean read_info(GppSession *self, const char *path, GError **error)
{
    size_t n_inputs, n_outputs;
    if (!GPP_ORT_CALL(self->ort, error, SessionGetInputCount, self->session, &n_inputs) ||
        !GPP_ORT_CALL(self->ort, error, SessionGetOutputCount, self->session, &n_outputs))
        return FALSE;

    GppModelInfo *info = self->info = gpp_model_info_new(path, n_inputs, n_outputs);
    self->names = g_new0(const char *, n_inputs + n_outputs + 1);
    self->values = g_new0(OrtValue *, n_inputs + n_outputs);
    self->maps = g_new0(GstMapInfo, n_inputs);
    for (size_t i = 0; i < n_inputs + n_outputs; i++) {
        const gboolean is_input = i < n_inputs;
        const size_t index = is_input ? i : i - n_inputs;
        GppModelTensor *tensor = &(is_input ? info->inputs : info->outputs)[index];
        if (!read_declaration(self, is_input, index, tensor, error))
            return FALSE;
        /* The runtime would hand back the input's own memory, which upstream writes again. */
        if (g_strv_contains(self->names, tensor->name))
            return gpp_fail(error, GPP_ERROR_SETTINGS,
                            "it gives %s again as an output; export the model without that",
                            tensor->name);
        self->names[i] = tensor->name;
    }
    return read_metadata(self, info->metadata, error);
}

static gboolean load_model(GppSession *self, const char *path, const OrtSessionOptions *options,
                           GError **error)
{
    const GppRuntime *ort = self->ort;
    if (!gpp_provider_enter(self->provider, error))
        return FALSE;
    OrtStatus *status = ort->CreateSession(ort->environment, path, options, &self->session);
    gpp_provider_leave(self->provider);
    const gboolean is_garbled = status && ort->GetErrorCode(status) == GPP_ORT_INVALID_PROTOBUF;
    g_autoptr(GError) failure = NULL;
    if (gpp_runtime_check(ort, status, &failure))
        return TRUE;
    if (is_garbled)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "it is not an ONNX model, or is cut off; export it to ONNX, or download it "
                        "again");
    return gpp_fail(error, GPP_ERROR_SETTINGS,
                    "provider=%s of ONNX Runtime %s cannot load it. If it is not cut off, and any "
                    "file of weights is beside it, export it for an older operator set or get a "
                    "newer ONNX Runtime. %s",
                    gpp_provider_kind_name(self->kind), ort->version, failure->message);
}

static gboolean prepare_runs(GppSession *self, GError **error)
{
    const int device = gpp_session_device(self);
    return GPP_ORT_CALL(self->ort, error, CreateRunOptions, &self->run_options) &&
           GPP_ORT_CALL(self->ort, error, CreateMemoryInfo, "Cpu", GPP_ORT_DEVICE_ALLOCATOR, 0,
                        GPP_ORT_MEMORY_DEFAULT, &self->host_memory) &&
           (device < 0 ||
            GPP_ORT_CALL(self->ort, error, CreateMemoryInfo, "Cuda", GPP_ORT_DEVICE_ALLOCATOR,
                         device, GPP_ORT_MEMORY_DEFAULT, &self->device_memory));
}

static GppSession *open_on(const GppRuntime *ort, GppProviderKind kind,
                           const GppInferSettings *settings, GError **error)
{
    OrtSessionOptions *options;
    if (!GPP_ORT_CALL(ort, error, CreateSessionOptions, &options))
        return NULL;
    GppSession *self = g_new(GppSession, 1);
    *self = (GppSession){ort, kind, gpp_provider_open(ort, kind, settings, options, error)};
    const gboolean opened = self->provider && load_model(self, settings->model, options, error) &&
                            read_info(self, settings->model, error) && prepare_runs(self, error);
    ort->ReleaseSessionOptions(options);
    if (opened)
        return self;

    if (self->provider)
        g_prefix_error(error, "model=%s: ", settings->model);
    else if (kind != GPP_PROVIDER_CPU)
        g_prefix_error(error, "provider=%s cannot start: ", gpp_provider_kind_name(kind));
    gpp_session_close(self);
    return NULL;
}

/* The runtime's own words for these say little, and it would wait for ever on a pipe. */
static gboolean check_file(const char *path, GError **error)
{
    GStatBuf file;
    if (!path || !*path)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "Set model to the path of an ONNX file");
    if (g_stat(path, &file) || g_access(path, R_OK))
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE,
                        "model=%s: %s; give the path of an ONNX file that can be read", path,
                        g_strerror(errno));
    if (!S_ISREG(file.st_mode))
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "model=%s is not a file; give the path of the .onnx file itself", path);
    if (!file.st_size)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "model=%s is empty; export or download the model again", path);
    return TRUE;
}

GppSession *gpp_session_open(const GppInferSettings *settings, char **warning, GError **error)
{
    const GppRuntime *ort =
        check_file(settings->model, error) ? gpp_runtime_open(settings->runtime, error) : NULL;
    if (!ort)
        return NULL;
    if (settings->provider != GPP_PROVIDER_AUTO)
        return open_on(ort, settings->provider, settings, error);

    g_autoptr(GError) why_not = NULL;
    GppSession *session = open_on(ort, GPP_PROVIDER_CUDA, settings, &why_not);
    if (session)
        return session;
    GST_INFO("%s", why_not->message);
    session = open_on(ort, GPP_PROVIDER_CPU, settings, error);
    if (session && (why_not->code != GPP_ERROR_UNAVAILABLE || settings->device >= 0))
        *warning = g_strdup_printf("The model runs on the CPU, because %s", why_not->message);
    return session;
}

void gpp_session_close(GppSession *self)
{
    const GppRuntime *ort = self->ort;
    if (self->session) {
        const gboolean entered = gpp_provider_enter(self->provider, NULL);
        ort->ReleaseSession(self->session);
        if (entered)
            gpp_provider_leave(self->provider);
    }
    ort->ReleaseRunOptions(self->run_options);
    ort->ReleaseMemoryInfo(self->host_memory);
    ort->ReleaseMemoryInfo(self->device_memory);
    g_clear_pointer(&self->provider, gpp_provider_close);
    g_clear_pointer(&self->info, gpp_model_info_unref);
    g_free(self->names);
    g_free(self->values);
    g_free(self->maps);
    g_free(self);
}

GppModelInfo *gpp_session_info(const GppSession *self)
{
    return self->info;
}

GppProviderKind gpp_session_provider(const GppSession *self)
{
    return self->kind;
}

int gpp_session_device(const GppSession *self)
{
    return gpp_provider_device(self->provider);
}

int gpp_memory_device(GstMemory *memory)
{
    return gst_memory_is_type(memory, GPP_CUDA_TENSOR_MEMORY_TYPE)
               ? ((GppCudaTensorMemory *)memory)->device
               : -1;
}

void gpp_session_interrupt(GppSession *self, gboolean interrupt)
{
    if (interrupt)
        GPP_ORT_CALL(self->ort, NULL, RunOptionsSetTerminate, self->run_options);
    else
        GPP_ORT_CALL(self->ort, NULL, RunOptionsUnsetTerminate, self->run_options);
}

static GppCudaTensorMemory *on_our_gpu(const GppSession *self, GstMemory *memory)
{
    const int device = gpp_memory_device(memory);
    return device >= 0 && device == gpp_session_device(self) ? (GppCudaTensorMemory *)memory : NULL;
}

static gboolean bind_input(GppSession *self, guint index, const GppModelValues *input,
                           guint64 *bytes_copied, GError **error)
{
    const int type = self->info->inputs[index].onnx_type;
    const gsize size = gpp_model_values_count(input) * gpp_onnx_type(type)->bytes;
    GppCudaTensorMemory *tensor = on_our_gpu(self, input->memory);
    void *data;
    if (tensor) {
        if (!tensor->acquire(tensor, gpp_provider_stream(self->provider), error))
            return FALSE;
        data = (void *)(uintptr_t)(tensor->pointer + input->memory->offset);
    } else {
        if (!gst_memory_map(input->memory, &self->maps[index], GST_MAP_READ))
            return gpp_fail(error, GPP_ERROR_FRAME, "The tensor cannot be mapped");
        data = self->maps[index].data;
        *bytes_copied += gpp_memory_device(input->memory) >= 0 ? input->memory->size : 0;
        *bytes_copied += self->kind != GPP_PROVIDER_CPU ? size : 0;
    }
    return GPP_ORT_CALL(self->ort, error, CreateTensorWithDataAsOrtValue,
                        tensor ? self->device_memory : self->host_memory, data, size, input->shape,
                        input->rank, type, &self->values[index]);
}

/* A run that fails may leave work on the stream, so the release is recorded in any case. */
static gboolean unbind_input(GppSession *self, guint index, GstMemory *memory, GError **error)
{
    g_clear_pointer(&self->values[index], self->ort->ReleaseValue);
    if (self->maps[index].memory)
        gst_memory_unmap(memory, &self->maps[index]);
    self->maps[index].memory = NULL;
    GppCudaTensorMemory *tensor = on_our_gpu(self, memory);
    return !tensor || tensor->release(tensor, gpp_provider_stream(self->provider), error);
}

/* The memory takes over the value, which keeps its allocator alive beyond the session. */
static gboolean take_output(GppSession *self, guint index, GppModelValues *output, GError **error)
{
    const GppRuntime *ort = self->ort;
    OrtValue **value = &self->values[self->info->n_inputs + index];
    OrtTensorTypeAndShapeInfo *tensor;
    void *data;
    if (!GPP_ORT_CALL(ort, error, GetTensorTypeAndShape, *value, &tensor))
        return FALSE;
    const gboolean read = read_shape(ort, tensor, &output->rank, output->shape, error);
    ort->ReleaseTensorTypeAndShapeInfo(tensor);
    if (!read || !GPP_ORT_CALL(ort, error, GetTensorMutableData, *value, &data))
        return FALSE;

    const gsize size =
        gpp_model_values_count(output) * gpp_onnx_type(self->info->outputs[index].onnx_type)->bytes;
    output->memory =
        size ? gst_memory_new_wrapped(GST_MEMORY_FLAG_READONLY, data, size, 0, size,
                                      g_steal_pointer(value), (GDestroyNotify)ort->ReleaseValue)
             : gst_allocator_alloc(NULL, 0, NULL);
    return TRUE;
}

static gboolean run_bound(GppSession *self, const OrtRunOptions *options, GError **error)
{
    const guint n_inputs = self->info->n_inputs;
    if (!gpp_provider_enter(self->provider, error))
        return FALSE;
    const gboolean ran =
        GPP_ORT_CALL(self->ort, error, Run, self->session, options, self->names,
                     (const OrtValue *const *)self->values, n_inputs, self->names + n_inputs,
                     self->info->n_outputs, self->values + n_inputs);
    gpp_provider_leave(self->provider);
    return ran;
}

gboolean gpp_session_run(GppSession *self, const GppModelValues *inputs, GppModelValues *outputs,
                         gboolean interruptible, guint64 *bytes_copied, GError **error)
{
    const GppModelInfo *info = self->info;
    gboolean ok = TRUE;
    for (guint i = 0; ok && i < info->n_inputs; i++)
        ok = bind_input(self, i, &inputs[i], bytes_copied, error);
    ok = ok && run_bound(self, interruptible ? self->run_options : NULL, error);
    for (guint i = 0; i < info->n_inputs; i++)
        ok = unbind_input(self, i, inputs[i].memory, ok ? error : NULL) && ok;

    for (guint i = 0; i < info->n_outputs; i++) {
        outputs[i].memory = NULL;
        ok = ok && take_output(self, i, &outputs[i], error);
        g_clear_pointer(&self->values[info->n_inputs + i], self->ort->ReleaseValue);
    }
    for (guint i = 0; !ok && i < info->n_outputs; i++)
        g_clear_pointer(&outputs[i].memory, gst_memory_unref);
    return ok;
}
