/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-gpuinfer
 * @title: gpuinfer
 *
 * Runs an ONNX model in ONNX Runtime, on the tensors of #gpupreproc or #gpubatch. The model decides
 * their size, layout and type, and names its own preprocessing.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 filesrc location=street.mp4 ! decodebin ! gpupreproc ! \
 *   gpuinfer model=yolo11n.onnx ! gpupostproc ! gpuoverlay ! videoconvert ! autovideosink
 * ]|
 */
#include <string.h>

#include "config.h"
#include "gst/elements/client.h"
#include "gst/elements/elements.h"
#include "gst/elements/properties.h"
#include "gst/inference/latency.h"
#include "gst/inference/outputs.h"
#include "kernels/workers.h"
#include "lib/engine/source.h"
#include "lib/log.h"

#ifdef HAVE_CUDA
#include "lib/memory/cuda/cuda.h"
#endif

#define CUDA_TENSOR "memory:CUDATensor"
#define FIELD(name) offsetof(GstGpuInfer, name)

typedef struct Stats {
    guint64 frames, slots, bytes_copied, processing_time;
    const char *input_route;
} Stats;

typedef struct GstGpuInfer {
    GstElement parent;
    GstPad *sink_pad, *src_pad;
    GppModelLatency latency;

    /* The object's lock guards these. The streaming thread may read the last three without it. */
    GppInferSettings properties;
    Stats stats;
    bool flushing;
    const char *active_provider;
    GstStructure *preprocessing;
    GppSession *session;
    GppInputs *inputs;

    /* These are the streaming thread's, from PAUSED on. */
    GppInferSettings settings;
    GppModelValues *outputs, *announced; /* the second has the shapes of the source pad's caps */
    bool has_announced;
    int fps_n, fps_d;
} GstGpuInfer;

typedef GstElementClass GstGpuInferClass;

GType gst_gpu_infer_get_type(void);
G_DEFINE_TYPE(GstGpuInfer, gst_gpu_infer, GST_TYPE_ELEMENT)
GST_ELEMENT_REGISTER_DEFINE(gpuinfer, "gpuinfer", GST_RANK_NONE, gst_gpu_infer_get_type());

static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE(
    "sink", GST_PAD_SINK, GST_PAD_ALWAYS,
    GST_STATIC_CAPS("other/tensors(" CUDA_TENSOR "), format=static, num_tensors=1; "
                    "other/tensors, format=static, num_tensors=1"));
static GstStaticPadTemplate src_template = GST_STATIC_PAD_TEMPLATE(
    "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS("other/tensors, format=static"));

static void clear_settings(GppInferSettings *settings)
{
    g_clear_pointer(&settings->model, g_free);
    g_clear_pointer(&settings->runtime, g_free);
    gst_clear_structure(&settings->provider_options);
}

static GppInferSettings copy_settings(GppInferSettings settings)
{
    settings.model = g_strdup(settings.model);
    settings.runtime = g_strdup(settings.runtime);
    if (settings.provider_options)
        settings.provider_options = gst_structure_copy(settings.provider_options);
    return settings;
}

/* Replaces the session, if there is one. */
static gboolean open_session(GstGpuInfer *self, GError **error)
{
    g_autofree char *warning = NULL;
    GppSession *session = gpp_session_open(&self->settings, &warning, error);
    if (!session)
        return FALSE;
    if (warning) {
        g_autofree char *text = g_utf8_make_valid(warning, -1);
        GST_ELEMENT_WARNING(self, RESOURCE, FAILED, ("%s", text), (NULL));
    }

    const char *provider = gpp_provider_kind_name(gpp_session_provider(session));
    GST_INFO_OBJECT(self, "%s runs on provider=%s", self->settings.model, provider);
    GST_OBJECT_LOCK(self);
    GppSession *earlier = self->session;
    self->session = session;
    self->active_provider = provider;
    GST_OBJECT_UNLOCK(self);
    g_clear_pointer(&earlier, gpp_session_close);
    g_object_notify(G_OBJECT(self), "active-provider");
    return TRUE;
}

/* The runtime works in the primary context. A decoder that made its own would take turns with the
 * model on the GPU, where in one context they run side by side. */
static gboolean answer_context(GstGpuInfer *self, GstQuery *query)
{
#ifdef HAVE_CUDA
    GST_OBJECT_LOCK(self);
    const GppProviderKind provider =
        self->session ? gpp_session_provider(self->session) : self->properties.provider;
    const int device = self->session ? gpp_session_device(self->session) : self->properties.device;
    GST_OBJECT_UNLOCK(self);
    if (provider != GPP_PROVIDER_CPU)
        return gpp_cuda_answer_with_primary(&self->parent, device, query);
#endif
    return FALSE;
}

static gboolean start(GstGpuInfer *self, GError **error)
{
    GST_OBJECT_LOCK(self);
    self->settings = copy_settings(self->properties);
    self->stats = (Stats){0};
    self->active_provider = NULL;
    self->flushing = false;
    GST_OBJECT_UNLOCK(self);
    if (!open_session(self, error))
        return FALSE;

    GppModelInfo *info = gpp_session_info(self->session);
    GppInputs *inputs = gpp_outputs_check(info, error) ? gpp_inputs_new(info, error) : NULL;
    if (!inputs)
        return FALSE;
    GstStructure *preprocessing = gst_structure_new_empty(GPP_PREPROCESSING_QUERY);
    if (gpp_model_info_name_preprocessing(info, preprocessing))
        GST_INFO_OBJECT(self, "The model names its preprocessing: %" GST_PTR_FORMAT, preprocessing);
    else
        GST_INFO_OBJECT(self, "The model names no preprocessing, so upstream's settings hold");

    self->outputs = g_new0(GppModelValues, info->n_outputs);
    self->announced = g_new0(GppModelValues, info->n_outputs);
    self->has_announced = false;
    self->latency = (GppModelLatency){0};
    GST_OBJECT_LOCK(self);
    self->inputs = inputs;
    self->preprocessing = preprocessing;
    GST_OBJECT_UNLOCK(self);

    /* A decoder in a decodebin opens before it is linked, and so can ask only the pipeline. */
    g_autoptr(GstQuery) query = gst_query_new_context("gst.cuda.context");
    answer_context(self, query);
    return TRUE;
}

static void stop(GstGpuInfer *self)
{
    GST_OBJECT_LOCK(self);
    GppSession *session = g_steal_pointer(&self->session);
    g_clear_pointer(&self->inputs, gpp_inputs_free);
    gst_clear_structure(&self->preprocessing);
    GST_OBJECT_UNLOCK(self);
    g_clear_pointer(&session, gpp_session_close);
    g_clear_pointer(&self->outputs, g_free);
    g_clear_pointer(&self->announced, g_free);
    clear_settings(&self->settings);
}

/* A seek or a stop does not wait for a slow model. */
static void interrupt(GstGpuInfer *self, bool on)
{
    GST_OBJECT_LOCK(self);
    self->flushing = on;
    if (self->session)
        gpp_session_interrupt(self->session, on);
    GST_OBJECT_UNLOCK(self);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange change)
{
    GstGpuInfer *self = (GstGpuInfer *)element;
    GError *error = NULL;
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED && !start(self, &error)) {
        stop(self);
        gpp_post_error(self, error);
        return GST_STATE_CHANGE_FAILURE;
    }
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY)
        interrupt(self, true);
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_gpu_infer_parent_class)->change_state(element, change);
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY ||
        (change == GST_STATE_CHANGE_READY_TO_PAUSED && result == GST_STATE_CHANGE_FAILURE))
        stop(self);
    return result;
}

static bool is_flushing(GstGpuInfer *self)
{
    GST_OBJECT_LOCK(self);
    const bool flushing = self->flushing;
    GST_OBJECT_UNLOCK(self);
    return flushing;
}

/* Leaves the padded outputs in `self->outputs`. With no tensor, the model runs on a black one. */
static gboolean run_model(GstGpuInfer *self, GstBuffer *tensor, Stats *cost, GError **error)
{
    const GppModelInfo *info = gpp_session_info(self->session);
    GppModelRun run = {0};
    g_autoptr(GError) failure = NULL;
    gboolean ok = gpp_inputs_bind(self->inputs, tensor, &run, error);
    if (ok && !gpp_session_run(self->session, run.inputs, self->outputs, tensor != NULL,
                               &cost->bytes_copied, &failure)) {
        g_autofree char *input = gpp_inputs_describe(self->inputs);
        ok =
            gpp_fail(error, failure->code,
                     "model=%s cannot run %s on provider=%s. Give upstream a size and a "
                     "batch-size that it was made for, or try another provider. %s",
                     info->path, input, gpp_provider_kind_name(gpp_session_provider(self->session)),
                     failure->message);
    }
    gpp_inputs_unbind(self->inputs);
    cost->slots = run.n_slots;
    return ok && gpp_outputs_pad(info, &run, self->outputs, error);
}

/* Sends the caps of `self->outputs`, unless downstream has them already. */
static GstFlowReturn announce_outputs(GstGpuInfer *self)
{
    const GppModelInfo *info = gpp_session_info(self->session);
    if (self->has_announced && gpp_outputs_have_same_shapes(info, self->outputs, self->announced))
        return GST_FLOW_OK;

    g_autoptr(GstCaps) caps = gpp_outputs_caps(info, self->outputs);
    gst_caps_set_simple(caps, "framerate", GST_TYPE_FRACTION, self->fps_n, self->fps_d, NULL);
    if (!gst_pad_peer_query_accept_caps(self->src_pad, caps)) {
        g_autofree char *text = gst_caps_to_string(caps);
        return gpp_post_error(self, g_error_new(GPP_ERROR, GPP_ERROR_NEGOTIATION,
                                                "Downstream does not take the outputs of model=%s, "
                                                "which are %s; link gpupostproc or an appsink",
                                                info->path, text));
    }
    memcpy(self->announced, self->outputs, info->n_outputs * sizeof *self->outputs);
    self->has_announced = gst_pad_set_caps(self->src_pad, caps);
    if (self->has_announced)
        return GST_FLOW_OK;
    return is_flushing(self) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
}

/* Caps must go out before the segment and any GAP. So where the model leaves its outputs' shapes
 * open, the first ones come from a run on a black slot, and later ones with their buffers. */
static gboolean set_caps(GstGpuInfer *self, const GstCaps *caps)
{
    const GppModelInfo *info = gpp_session_info(self->session);
    GError *error = NULL;
    int fps_n = 0, fps_d = 1;
    gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &fps_n, &fps_d);
    if (!gpp_inputs_set_caps(self->inputs, caps, &error) ||
        (!self->has_announced && !gpp_outputs_declared(info, self->inputs, self->outputs) &&
         !run_model(self, NULL, &(Stats){0}, &error))) {
        gpp_outputs_clear(info, self->outputs);
        gpp_post_error(self, error);
        return FALSE;
    }
    gpp_outputs_clear(info, self->outputs);
    self->has_announced &= fps_n == self->fps_n && fps_d == self->fps_d;
    self->fps_n = fps_n;
    self->fps_d = fps_d;
    const GstFlowReturn flow = announce_outputs(self);
    return flow == GST_FLOW_OK || flow == GST_FLOW_FLUSHING;
}

/* With device=-1 the model goes to the GPU that upstream has chosen. */
static gboolean follow_tensor(GstGpuInfer *self, int device, GError **error)
{
    const int ours = gpp_session_device(self->session);
    if (device < 0 || ours < 0 || device == ours || self->settings.device >= 0)
        return TRUE;
    g_autoptr(GppModelInfo) before = gpp_model_info_ref(gpp_session_info(self->session));
    self->settings.device = device;
    self->settings.provider = gpp_session_provider(self->session);
    if (!open_session(self, error))
        return FALSE;
    const GppModelInfo *after = gpp_session_info(self->session);
    return (after->n_inputs == before->n_inputs && after->n_outputs == before->n_outputs) ||
           gpp_fail(error, GPP_ERROR_SETTINGS, "model=%s has changed; start the pipeline again",
                    after->path);
}

static void add_stats(GstGpuInfer *self, const Stats *cost, int tensor_device)
{
    const bool on_gpu = gpp_session_provider(self->session) != GPP_PROVIDER_CPU;
    GST_OBJECT_LOCK(self);
    self->stats.frames++;
    self->stats.slots += cost->slots;
    self->stats.bytes_copied += cost->bytes_copied;
    self->stats.processing_time += cost->processing_time;
    if (tensor_device < 0)
        self->stats.input_route = on_gpu ? "system+copy" : "system";
    else
        self->stats.input_route =
            tensor_device == gpp_session_device(self->session) ? "cuda" : "cuda+copy";
    GST_OBJECT_UNLOCK(self);
}

static GstFlowReturn infer(GstGpuInfer *self, GstBuffer *tensor, GstBuffer **result)
{
    const int device =
        gst_buffer_n_memory(tensor) ? gpp_memory_device(gst_buffer_peek_memory(tensor, 0)) : -1;
    GError *error = NULL;
    if (!follow_tensor(self, device, &error))
        return gpp_post_error(self, error);

    const GppModelInfo *info = gpp_session_info(self->session);
    const GstClockTime start_time = gst_util_get_timestamp();
    Stats cost = {0};
    if (!run_model(self, tensor, &cost, &error)) {
        gpp_outputs_clear(info, self->outputs);
        if (!is_flushing(self))
            return gpp_post_error(self, error);
        g_error_free(error);
        return GST_FLOW_FLUSHING;
    }
    *result = gpp_outputs_to_buffer(info, self->outputs);
    gst_buffer_copy_into(*result, tensor, GST_BUFFER_COPY_METADATA, 0, -1);
    cost.processing_time = gst_util_get_timestamp() - start_time;
    add_stats(self, &cost, device);
    const GstClockTime interval =
        self->fps_n ? gst_util_uint64_scale(GST_SECOND, self->fps_d, self->fps_n) : GST_SECOND / 30;
    if (gpp_model_latency_add_run(&self->latency, cost.processing_time, interval))
        gst_element_post_message(&self->parent, gst_message_new_latency(GST_OBJECT(self)));
    return announce_outputs(self);
}

static GstFlowReturn chain(GstPad *pad, GstObject *parent, GstBuffer *tensor)
{
    GstGpuInfer *self = (GstGpuInfer *)parent;
    if (gpp_buffer_is_gap(tensor))
        return gst_pad_push(self->src_pad, tensor);

    g_autoptr(GstBuffer) result = NULL;
    const GstFlowReturn flow =
        gst_pad_has_current_caps(pad) ? infer(self, tensor, &result) : GST_FLOW_NOT_NEGOTIATED;
    /* Upstream's pool gets the tensor back before downstream can block. */
    gst_buffer_unref(tensor);
    return flow == GST_FLOW_OK ? gst_pad_push(self->src_pad, g_steal_pointer(&result)) : flow;
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstGpuInfer *self = (GstGpuInfer *)parent;
    const GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_CAPS) {
        g_autoptr(GstEvent) caps_event = event;
        GstCaps *caps;
        gst_event_parse_caps(caps_event, &caps);
        return set_caps(self, caps);
    }
    if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP)
        interrupt(self, type == GST_EVENT_FLUSH_START);
    return gst_pad_event_default(pad, parent, event);
}

/* Only the frame rate carries over from downstream. */
static GstCaps *with_downstream_rates(GstGpuInfer *self, GstCaps *caps)
{
    g_autoptr(GstCaps) peer = gst_pad_peer_query_caps(self->src_pad, NULL);
    g_autoptr(GstCaps) rates = gst_caps_new_empty();
    for (guint i = 0; i < gst_caps_get_size(peer); i++) {
        const GValue *rate = gst_structure_get_value(gst_caps_get_structure(peer, i), "framerate");
        GstCaps *one = gst_caps_copy(caps);
        if (rate)
            gst_caps_set_value(one, "framerate", rate);
        rates = gst_caps_merge(rates, one);
    }
    return gst_caps_ref(gst_caps_is_empty(rates) ? caps : rates);
}

static GstCaps *sink_caps(GstGpuInfer *self)
{
    GST_OBJECT_LOCK(self);
    g_autoptr(GstCaps) in_system = self->inputs ? gpp_inputs_caps(self->inputs) : NULL;
    const bool reads_gpu = in_system && gpp_session_device(self->session) >= 0;
    GST_OBJECT_UNLOCK(self);
    if (!in_system)
        return gst_pad_get_pad_template_caps(self->sink_pad);

    g_autoptr(GstCaps) caps = reads_gpu ? gst_caps_copy(in_system) : gst_caps_new_empty();
    gst_caps_set_features_simple(caps, gst_caps_features_from_string(CUDA_TENSOR));
    gst_caps_append(caps, g_steal_pointer(&in_system));
    return with_downstream_rates(self, caps);
}

static gboolean answer_caps(GstQuery *query, GstCaps *possible)
{
    g_autoptr(GstCaps) caps = possible;
    GstCaps *filter;
    gst_query_parse_caps(query, &filter);
    g_autoptr(GstCaps) result =
        filter ? gst_caps_intersect_full(filter, caps, GST_CAPS_INTERSECT_FIRST)
               : gst_caps_ref(caps);
    gst_query_set_caps_result(query, result);
    return TRUE;
}

static gboolean copy_field(GQuark field, const GValue *value, gpointer answer)
{
    gst_structure_id_set_value(answer, field, value);
    return TRUE;
}

static gboolean answer_preprocessing(GstGpuInfer *self, GstQuery *query)
{
    GST_OBJECT_LOCK(self);
    const gboolean answered = self->preprocessing != NULL;
    if (answered)
        gst_structure_foreach(self->preprocessing, copy_field, gst_query_writable_structure(query));
    GST_OBJECT_UNLOCK(self);
    return answered;
}

static gboolean sink_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    GstGpuInfer *self = (GstGpuInfer *)parent;
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS)
        return answer_caps(query, sink_caps(self));
    /* The tensor ends here, so downstream's pools are not for it. */
    if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION)
        return TRUE;
    if (gpp_query_is_preprocessing(query))
        return answer_preprocessing(self, query);
    if (GST_QUERY_TYPE(query) == GST_QUERY_CONTEXT && answer_context(self, query))
        return TRUE;
    return gst_pad_query_default(pad, parent, query);
}

static gboolean src_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    GstGpuInfer *self = (GstGpuInfer *)parent;
    if (!gpp_query_is_model_info(query)) {
        const gboolean passed = gst_pad_query_default(pad, parent, query);
        if (passed && GST_QUERY_TYPE(query) == GST_QUERY_LATENCY)
            gpp_model_latency_declare(&self->latency, query);
        return passed;
    }
    GST_OBJECT_LOCK(self);
    const gboolean answered = self->session != NULL;
    if (answered)
        gpp_model_info_answer(gpp_session_info(self->session), query);
    GST_OBJECT_UNLOCK(self);
    return answered;
}

static gboolean src_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_LATENCY)
        event = gpp_model_latency_deduct(&((GstGpuInfer *)parent)->latency, event);
    return gst_pad_event_default(pad, parent, event);
}

static GstStructure *describe_stats(const Stats *stats)
{
    return gst_structure_new("gpupreproc-stats", "frames", G_TYPE_UINT64, stats->frames, "slots",
                             G_TYPE_UINT64, stats->slots, "bytes-copied", G_TYPE_UINT64,
                             stats->bytes_copied, "processing-time", G_TYPE_UINT64,
                             stats->processing_time, "input-route", G_TYPE_STRING,
                             stats->input_route ? stats->input_route : "none", NULL);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    if (id != FIELD(stats)) {
        gpp_get_field_property(object, id, value, spec);
        return;
    }
    GST_OBJECT_LOCK(object);
    g_value_take_boxed(value, describe_stats(&((GstGpuInfer *)object)->stats));
    GST_OBJECT_UNLOCK(object);
}

static void finalize(GObject *object)
{
    clear_settings(&((GstGpuInfer *)object)->properties);
    G_OBJECT_CLASS(gst_gpu_infer_parent_class)->finalize(object);
}

static void install_properties(GObjectClass *klass)
{
    const GParamFlags readable = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;
    const GParamFlags settable = readable | G_PARAM_WRITABLE | GST_PARAM_MUTABLE_READY;
    const GppFieldProperty properties[] = {
        {FIELD(properties.model),
         g_param_spec_string("model", "Model", "Path of the ONNX file", NULL, settable)},
        {FIELD(properties.provider),
         g_param_spec_enum("provider", "Provider", "What runs the model; a named one runs or fails",
                           gpp_provider_kind_get_type(), GPP_PROVIDER_AUTO, settable)},
        {FIELD(properties.provider_options),
         g_param_spec_boxed(
             "provider-options", "Provider options",
             "ONNX Runtime's options for the provider, such as \"options,trt_fp16_enable=true\"",
             GST_TYPE_STRUCTURE, settable)},
        {FIELD(properties.device),
         g_param_spec_int("device", "Device",
                          "Number of the GPU; -1: the tensor's, else the largest", -1, G_MAXINT, -1,
                          settable)},
        {FIELD(properties.n_threads),
         g_param_spec_int("n-threads", "Threads", "CPU threads of the model; 0: one for each core",
                          0, GPP_MAX_THREADS, 0, settable)},
        {FIELD(properties.runtime),
         g_param_spec_string("runtime", "Runtime",
                             "Path of ONNX Runtime's library, or of its folder; unset: "
                             "GPUPREPROC_ONNXRUNTIME, else "
                             "an installed one",
                             NULL, settable)},
        {FIELD(active_provider),
         g_param_spec_string("active-provider", "Active provider",
                             "The provider in use, from PAUSED on", NULL, readable)},
        {FIELD(stats),
         g_param_spec_boxed("stats", "Statistics",
                            "frames, slots, bytes-copied, processing-time and input-route",
                            GST_TYPE_STRUCTURE, readable)},
    };
    gpp_install_field_properties(klass, properties, G_N_ELEMENTS(properties));
    klass->get_property = get_property;
}

static void gst_gpu_infer_class_init(GstGpuInferClass *klass)
{
    install_properties(G_OBJECT_CLASS(klass));
    G_OBJECT_CLASS(klass)->finalize = finalize;
    klass->change_state = change_state;
    gst_element_class_add_static_pad_template(klass, &sink_template);
    gst_element_class_add_static_pad_template(klass, &src_template);
    gst_element_class_set_static_metadata(
        klass, "Model runner", "Filter/Analyzer/Tensor",
        "Runs an ONNX model on tensors, with CUDA, TensorRT or the CPU", GPP_AUTHOR);
}

static void gst_gpu_infer_init(GstGpuInfer *self)
{
    self->properties.device = -1;
    self->sink_pad = gst_pad_new_from_static_template(&sink_template, "sink");
    gst_pad_set_chain_function(self->sink_pad, chain);
    gst_pad_set_event_function(self->sink_pad, sink_event);
    gst_pad_set_query_function(self->sink_pad, sink_query);
    /* Any tensor is let in, so that one which the model cannot take gets an error that says why. */
    GST_PAD_SET_ACCEPT_TEMPLATE(self->sink_pad);
    gst_element_add_pad(GST_ELEMENT(self), self->sink_pad);

    self->src_pad = gst_pad_new_from_static_template(&src_template, "src");
    gst_pad_set_query_function(self->src_pad, src_query);
    gst_pad_set_event_function(self->src_pad, src_event);
    gst_pad_use_fixed_caps(self->src_pad);
    gst_element_add_pad(GST_ELEMENT(self), self->src_pad);
}
