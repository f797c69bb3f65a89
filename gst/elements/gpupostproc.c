/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-gpupostproc
 *
 * Turns a model's outputs back into the frames that entered gpupreproc, gpunormalize or gpubatch,
 * with the results attached in frame coordinates.
 *
 * |[
 * gst-launch-1.0 -m filesrc location=street.mp4 ! decodebin ! gpupreproc ! \
 *   gpuinfer model=yolo11n.onnx ! gpupostproc post-messages=true ! fakesink
 * ]|
 */
#include "gst/elements/elements.h"
#include "gst/elements/postproc.h"
#include "gst/elements/properties.h"
#include "lib/log.h"

#define FIELD(name) offsetof(GstGpuPostproc, name)

typedef GstElementClass GstGpuPostprocClass;

GType gst_gpu_postproc_get_type(void);
G_DEFINE_TYPE(GstGpuPostproc, gst_gpu_postproc, GST_TYPE_ELEMENT)
GST_ELEMENT_REGISTER_DEFINE(gpupostproc, "gpupostproc", GST_RANK_NONE, gst_gpu_postproc_get_type());
#define parent_class gst_gpu_postproc_parent_class

static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE(
    "sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS("other/tensors, format=static"));
static GstStaticPadTemplate src_template = GST_STATIC_PAD_TEMPLATE(
    "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS("video/x-raw(ANY)"));
static GstStaticPadTemplate camera_template = GST_STATIC_PAD_TEMPLATE(
    "src_%u", GST_PAD_SRC, GST_PAD_REQUEST, GST_STATIC_CAPS("video/x-raw(ANY)"));

static GType decoder_type(void)
{
    static const GEnumValue values[] = {
        {GPP_DECODER_AUTO, "By the model's metadata, names and shapes", "auto"},
        {GPP_DECODER_YOLO, "Ultralytics YOLO, YOLOv5 or YOLOX", "yolo"},
        {GPP_DECODER_DETR, "DETR or RT-DETR", "detr"},
        {GPP_DECODER_CLASSIFY, "The best class", "classify"},
        {GPP_DECODER_RAW, "Attach the outputs as they are", "raw"},
        {GPP_DECODER_YOLO_POSE, "Ultralytics pose, where there is no metadata", "yolo-pose"},
        {GPP_DECODER_YOLO_OBB, "Ultralytics oriented boxes, where there is no metadata",
         "yolo-obb"},
        {0},
    };
    static gsize type;
    if (g_once_init_enter(&type))
        g_once_init_leave(&type, g_enum_register_static("GstGpuPostprocDecoder", values));
    return type;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    gpp_set_field_property(object, id, value, spec);
    if (id == FIELD(choice) || id == FIELD(labels_path))
        GPU_POSTPROC(object)->reader_is_stale = true;
}

static GppPostprocOptions get_options(GstGpuPostproc *self)
{
    GST_OBJECT_LOCK(self);
    const GppPostprocOptions options = self->options;
    GST_OBJECT_UNLOCK(self);
    return options;
}

/* The properties take any number, since GLib would only warn of a bad one and keep the default. */
static gboolean check_options(GppPostprocOptions options, GError **error)
{
    const bool bad_iou = !(options.iou >= 0 && options.iou <= 1);
    if (bad_iou || !(options.threshold >= 0 && options.threshold <= 1))
        return gpp_fail(
            error, GPP_ERROR_SETTINGS, "%s=%s: give a fraction from 0 to 1, such as 0.5",
            bad_iou ? "iou" : "threshold", GPP_NUMBER(bad_iou ? options.iou : options.threshold));
    return options.max_results > 0 ||
           gpp_fail(error, GPP_ERROR_SETTINGS, "max-results=%d: give 1 or more",
                    options.max_results);
}

static gboolean follow_properties(GstGpuPostproc *self, GError **error)
{
    const bool is_stale = atomic_exchange(&self->reader_is_stale, false);
    GST_OBJECT_LOCK(self);
    const GppDecoderChoice choice = self->choice;
    g_autofree char *labels_path = is_stale ? g_strdup(self->labels_path) : NULL;
    GST_OBJECT_UNLOCK(self);
    return (!is_stale || gpp_model_reader_configure(&self->reader, choice, labels_path, error)) &&
           check_options(get_options(self), error);
}

/* No frame leaves after this, since it would seem to have nothing in it. */
static GstFlowReturn fail(GstGpuPostproc *self, GError *error)
{
    self->failure = gpp_post_error(self, error);
    gpp_frame_queue_report_flow(self->queue, self->failure);
    return self->failure;
}

/* The pads that frames leave by: `src`, or else those that were requested. */
static GPtrArray *list_pads(GstGpuPostproc *self, bool numbered)
{
    GPtrArray *pads = g_ptr_array_new_with_free_func(gst_object_unref);
    GST_OBJECT_LOCK(self);
    for (const GList *pad = self->parent.srcpads; pad; pad = pad->next)
        if ((pad->data != self->src_pad) == numbered)
            g_ptr_array_add(pads, gst_object_ref(pad->data));
    GST_OBJECT_UNLOCK(self);
    return pads;
}

static gboolean check_pads(GstGpuPostproc *self, bool numbered, GError **error)
{
    if (numbered && gst_pad_is_linked(GST_PAD(self->src_pad)))
        return gpp_fail(
            error, GPP_ERROR_NEGOTIATION,
            "After gpubatch each camera leaves gpupostproc by a pad of its own, src_%%u: "
            "link %s.src_0 for sink_0, and so on, in place of src",
            GST_OBJECT_NAME(self));
    g_autoptr(GPtrArray) requested = list_pads(self, true);
    if (!numbered && requested->len)
        return gpp_fail(
            error, GPP_ERROR_NEGOTIATION,
            "%s is for a camera of gpubatch; after gpupreproc or gpunormalize, link src",
            GST_OBJECT_NAME(requested->pdata[0]));
    return TRUE;
}

/* The stream goes on while one pad wants it and none has failed. A pad that was released, or whose
 * camera has ended, has no say. */
static GstFlowReturn combine_flows(const GPtrArray *pads)
{
    bool any_ok = false, any_ended = false, any_unlinked = false;
    for (guint i = 0; i < pads->len; i++) {
        GppPostprocPad *pad = pads->pdata[i];
        if (!gst_pad_is_active(GST_PAD(pad)) || GST_PAD_IS_EOS(pad))
            continue;
        const GstFlowReturn flow = pad->flow;
        if (flow == GST_FLOW_FLUSHING || flow <= GST_FLOW_NOT_NEGOTIATED)
            return flow;
        any_ok |= flow >= GST_FLOW_OK;
        any_ended |= flow == GST_FLOW_EOS;
        any_unlinked |= flow == GST_FLOW_NOT_LINKED;
    }
    if (any_ok || !(any_ended || any_unlinked))
        return GST_FLOW_OK;
    return any_ended ? GST_FLOW_EOS : GST_FLOW_NOT_LINKED;
}

static void finish_frame(GstGpuPostproc *self, GppFrameItem *item)
{
    GppFrameResults *results = g_steal_pointer(&item->results);
    const GppPostprocOptions options = get_options(self);
    gpp_results_suppress(&results->results, options.iou, MAX(options.max_results, 0));
    item->frame = gpp_frame_results_attach(results, item->frame, item->stream,
                                           options.post_messages ? &self->parent : NULL);
    gpp_frame_results_free(results);
}

/* Takes the item. Returns false if it is discarded, as all are in a flush or after a failure. */
static bool hand_to_pad(GstGpuPostproc *self, const GPtrArray *pads, GppFrameItem *taken)
{
    g_autoptr(GppFrameItem) item = taken;
    if (self->failure || GST_PAD_IS_FLUSHING(self->sink_pad))
        return false;
    if (item->results)
        finish_frame(self, item);
    for (guint i = 0; item && i < pads->len; i++) {
        GppPostprocPad *pad = pads->pdata[i];
        if (pad->stream == item->stream)
            g_queue_push_tail(&pad->waiting, g_steal_pointer(&item));
    }
    return true;
}

/* Sends on what the mark lets go, or everything without one. */
static void release_frames(GstGpuPostproc *self, const GppMark *mark)
{
    const bool numbered = gpp_frame_queue_is_numbered(self->queue);
    GError *error = NULL;
    if (mark && !self->failure && !check_pads(self, numbered, &error))
        fail(self, error);
    g_autoptr(GPtrArray) pads = list_pads(self, numbered);
    GppPadWork work = {GST_CLOCK_TIME_NONE};
    bool any_left = false;
    for (GppFrameItem *item; (item = gpp_frame_queue_pop(self->queue, mark));) {
        any_left |= hand_to_pad(self, pads, item);
        /* The frames of a batch of one stream count as in flight until their turn. */
        if (!numbered)
            gpp_fan_out_push(self->fan_out, pads, &work);
    }
    if (numbered && !self->failure)
        work = (GppPadWork){self->batch_start, self->batch_end};
    gpp_fan_out_push(self->fan_out, pads, &work);
    if (any_left)
        gpp_frame_queue_report_flow(self->queue, combine_flows(pads));
    gpp_frame_queue_finish(self->queue);
    self->batch_start = GST_CLOCK_TIME_NONE;
}

static void note_batch(GstGpuPostproc *self, GstClockTime time, GstClockTime duration)
{
    GstClockTime start;
    if (gpp_pad_running_times(self->sink_pad, time, duration, &start, &self->batch_end))
        self->batch_start = MIN(self->batch_start, start);
}

/* The query also tells a running sender of a gpupostproc that has just been linked. */
static gboolean check_upstream(GstGpuPostproc *self, GError **error)
{
    if (self->has_checked_upstream)
        return TRUE;
    g_autoptr(GPtrArray) senders = gpp_find_frame_peers(self->sink_pad);
    self->has_checked_upstream = senders->len == 1;
    if (senders->len > 1)
        return gpp_fail(error, GPP_ERROR_NEGOTIATION,
                        "gpupostproc takes the tensors of one element, but %u lead to it; join "
                        "cameras with gpubatch, or give each a gpupostproc",
                        senders->len);
    return senders->len ||
           gpp_fail(error, GPP_ERROR_NEGOTIATION,
                    "gpupostproc has no frames to give back: put gpupreproc, gpunormalize or "
                    "gpubatch before the model, in the same pipeline");
}

static gboolean read_tensor(GstGpuPostproc *self, GstBuffer *buffer, GError **error)
{
    const GppGeometry *geometry = gpp_meta_get(buffer);
    if (!check_upstream(self, error) || !follow_properties(self, error))
        return FALSE;
    if (!geometry)
        return gpp_fail(
            error, GPP_ERROR_FRAME,
            "The model's outputs have no " GPP_META_NAME ", which says whose they are; "
            "use elements that keep a buffer's metas, such as gpuinfer and tensor_filter");

    g_autofree GppFrameResults **results = g_new0(GppFrameResults *, geometry->n_slots);
    for (int i = 0; i < geometry->n_slots; i++) {
        const GppFrameInfo *frame = &geometry->slots[i].frame;
        GppFrameItem *item = gpp_frame_queue_find(self->queue, frame->stream, frame->serial);
        if (item && !item->results) {
            item->results = gpp_frame_results_new();
            item->free_results = gpp_frame_results_free;
        }
        results[i] = item ? item->results : NULL;
    }
    return gpp_model_reader_read(&self->reader, buffer, geometry,
                                 (float)get_options(self).threshold, results, error);
}

static GstFlowReturn chain(GstPad *pad, GstObject *parent, GstBuffer *taken)
{
    GstGpuPostproc *self = GPU_POSTPROC(parent);
    g_autoptr(GstBuffer) buffer = taken;
    GError *error = NULL;
    if (self->failure)
        return self->failure;
    note_batch(self, GST_BUFFER_PTS(buffer), GST_BUFFER_DURATION(buffer));
    const bool is_gap =
        GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) && !gpp_meta_get(buffer);
    if (!is_gap && !read_tensor(self, buffer, &error))
        return fail(self, error);
    /* The first element returns the frames' flow. Were it returned here too, a queue would stop at
     * a pad that is linked a moment later, and hold back the marks of the frames after it. */
    return GST_FLOW_OK;
}

static gboolean reset_pad(GstElement *element, GstPad *pad, gpointer unused)
{
    gpp_postproc_pad_reset(GPP_POSTPROC_PAD(pad));
    return TRUE;
}

static void start_afresh(GstGpuPostproc *self)
{
    gpp_fan_out_reset(self->fan_out);
    gpp_frame_queue_clear(self->queue);
    gst_element_foreach_src_pad(&self->parent, reset_pad, NULL);
    self->batch_start = GST_CLOCK_TIME_NONE;
    self->has_checked_upstream = false;
    gpp_frame_queue_set_flow(self->queue, self->failure);
}

/* As a rule each stream's own EOS has come before. If so, the queue may hold the next stream. */
static void end_streams(GstGpuPostproc *self, GstEvent *eos)
{
    g_autoptr(GPtrArray) pads = list_pads(self, gpp_frame_queue_is_numbered(self->queue));
    bool all_ended = true;
    for (guint i = 0; i < pads->len; i++)
        all_ended &= GST_PAD_IS_EOS(pads->pdata[i]);
    if (!all_ended)
        release_frames(self, NULL);
    gpp_fan_out_push(self->fan_out, pads, &(GppPadWork){GST_CLOCK_TIME_NONE, .eos = eos});
}

/* The frames bring their own serialized events, so those of the tensors end here. */
static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *taken)
{
    GstGpuPostproc *self = GPU_POSTPROC(parent);
    g_autoptr(GstEvent) event = taken;
    GError *error = NULL;
    GstClockTime time, duration;
    GstCaps *caps;
    GppMark mark;
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_FLUSH_START:
        gpp_frame_queue_set_flow(self->queue, GST_FLOW_FLUSHING);
        break;
    case GST_EVENT_FLUSH_STOP:
        start_afresh(self);
        break;
    case GST_EVENT_STREAM_START:
        self->has_checked_upstream = false;
        return TRUE;
    case GST_EVENT_CAPS:
        gst_event_parse_caps(event, &caps);
        return gpp_model_reader_set_caps(&self->reader, caps, gpp_model_info_ask(pad), &error) ||
               !fail(self, error);
    case GST_EVENT_GAP:
        gst_event_parse_gap(event, &time, &duration);
        note_batch(self, time, duration);
        return TRUE;
    case GST_EVENT_EOS:
        end_streams(self, event);
        return TRUE;
    default:
        if (gpp_mark_from_event(event, &mark))
            release_frames(self, &mark);
        if (GST_EVENT_IS_SERIALIZED(event))
            return TRUE;
    }
    g_autoptr(GPtrArray) pads = list_pads(self, gpp_frame_queue_is_numbered(self->queue));
    for (guint i = 0; i < pads->len; i++)
        gst_pad_push_event(pads->pdata[i], gst_event_ref(event));
    return TRUE;
}

static gboolean sink_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    gpp_answer_frame_peers(query, GST_PAD_SRC, GPU_POSTPROC(parent)->queue);
    /* The sender puts the frames' allocation and drain queries to our source pads itself. */
    if (GST_QUERY_IS_SERIALIZED(query))
        return GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION ||
               GST_QUERY_TYPE(query) == GST_QUERY_DRAIN;
    return !gpp_query_is_within_stage(query) && gst_pad_query_default(pad, parent, query);
}

static GppPostprocPad *add_src_pad(GstGpuPostproc *self, GstPadTemplate *template, const char *name,
                                   int stream)
{
    GppPostprocPad *pad = g_object_new(GPP_TYPE_POSTPROC_PAD, "name", name, "direction",
                                       GST_PAD_SRC, "template", template, NULL);
    pad->stream = stream;
    gpp_fan_out_add_pad(self->fan_out, pad);
    gst_pad_set_event_function(GST_PAD(pad), gpp_postproc_src_event);
    gst_pad_set_query_function(GST_PAD(pad), gpp_postproc_src_query);
    return gst_element_add_pad(&self->parent, GST_PAD(pad)) ? pad : NULL;
}

/* Without a name, the pad is for the first camera that has none. */
static GstPad *request_new_pad(GstElement *element, GstPadTemplate *template, const char *wanted,
                               const GstCaps *caps)
{
    guint64 stream = 0;
    const bool is_named = wanted && !strchr(wanted, '%');
    if (is_named &&
        !g_ascii_string_to_unsigned(wanted + strlen("src_"), 10, 0, G_MAXINT, &stream, NULL))
        return NULL;
    for (;; stream++) {
        g_autofree char *name = g_strdup_printf("src_%d", (int)stream);
        g_autoptr(GstPad) existing = gst_element_get_static_pad(element, name);
        if (!existing)
            return GST_PAD(add_src_pad(GPU_POSTPROC(element), template, name, (int)stream));
        if (is_named)
            return NULL;
    }
}

static void release_pad(GstElement *element, GstPad *pad)
{
    gst_pad_set_active(pad, FALSE);
    gst_element_remove_pad(element, pad);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    GstGpuPostproc *self = GPU_POSTPROC(element);
    GError *error = NULL;
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
        self->reader_is_stale = true;
        GST_OBJECT_LOCK(self);
        self->latest_seek = GST_SEQNUM_INVALID;
        GST_OBJECT_UNLOCK(self);
        if (!follow_properties(self, &error)) {
            gpp_post_error(self, error);
            return GST_STATE_CHANGE_FAILURE;
        }
        self->failure = GST_FLOW_OK;
        start_afresh(self);
    }
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
        gpp_frame_queue_set_flow(self->queue, GST_FLOW_FLUSHING);
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(parent_class)->change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
        /* A flush may have ended just before the pads stopped. */
        gpp_frame_queue_set_flow(self->queue, GST_FLOW_FLUSHING);
        gpp_fan_out_reset(self->fan_out);
        gpp_frame_queue_clear(self->queue);
        gpp_model_reader_clear(&self->reader);
    }
    return result;
}

static void finalize(GObject *object)
{
    GstGpuPostproc *self = GPU_POSTPROC(object);
    gpp_model_reader_clear(&self->reader);
    g_object_unref(self->queue);
    gpp_fan_out_free(self->fan_out);
    g_free(self->labels_path);
    G_OBJECT_CLASS(parent_class)->finalize(object);
}

static void install_properties(GObjectClass *klass)
{
    const GParamFlags flags =
        G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING;
    const GppFieldProperty properties[] = {
        {FIELD(choice), g_param_spec_enum("decoder", "Decoder", "How to read the model's outputs",
                                          decoder_type(), GPP_DECODER_AUTO, flags)},
        {FIELD(labels_path),
         g_param_spec_string("labels", "Labels",
                             "A file with one name a line; unset, the model's own", NULL, flags)},
        {FIELD(options.threshold),
         g_param_spec_double("threshold", "Threshold",
                             "The score, 0 to 1, that a result must be above", -G_MAXDOUBLE,
                             G_MAXDOUBLE, 0.25, flags)},
        {FIELD(options.iou),
         g_param_spec_double(
             "iou", "IoU",
             "The overlap, 0 to 1, above which the worse of two boxes of a class is dropped",
             -G_MAXDOUBLE, G_MAXDOUBLE, 0.7, flags)},
        {FIELD(options.max_results),
         g_param_spec_int("max-results", "Most results", "The most results for each frame, from 1",
                          G_MININT, G_MAXINT, 300, flags)},
        {FIELD(options.post_messages),
         g_param_spec_boolean("post-messages", "Post messages",
                              "Post a gpupreproc-result message for each result", FALSE, flags)},
    };
    gpp_install_field_properties(klass, properties, G_N_ELEMENTS(properties));
    klass->set_property = set_property;
}

static void gst_gpu_postproc_class_init(GstGpuPostprocClass *klass)
{
    install_properties(G_OBJECT_CLASS(klass));
    G_OBJECT_CLASS(klass)->finalize = finalize;
    klass->request_new_pad = request_new_pad;
    klass->release_pad = release_pad;
    klass->change_state = change_state;
    gst_element_class_add_static_pad_template(klass, &sink_template);
    gst_element_class_add_static_pad_template(klass, &src_template);
    gst_element_class_add_static_pad_template(klass, &camera_template);
    gst_element_class_set_static_metadata(
        klass, "Model outputs to frames", "Filter/Analyzer/Video",
        "Gives back the frames that a model saw, with its results in frame coordinates",
        GPP_AUTHOR);
}

static void gst_gpu_postproc_init(GstGpuPostproc *self)
{
    GstElement *element = &self->parent;
    self->queue = gpp_frame_queue_new(element);
    self->sink_pad =
        gst_pad_new_from_template(gst_element_get_pad_template(element, "sink"), "sink");
    gst_pad_set_chain_function(self->sink_pad, chain);
    gst_pad_set_event_function(self->sink_pad, sink_event);
    gst_pad_set_query_function(self->sink_pad, sink_query);
    GST_PAD_SET_ACCEPT_INTERSECT(self->sink_pad);
    gst_element_add_pad(element, self->sink_pad);
    self->fan_out = gpp_fan_out_new(self->sink_pad);
    self->src_pad = add_src_pad(self, gst_element_get_pad_template(element, "src"), "src", 0);
}
