/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-gpusrc
 *
 * Decodes the video of a file, a folder of pictures, a V4L2 device or a network camera. A live
 * source is opened again whenever it fails, and never falls behind.
 *
 * |[
 * gst-launch-1.0 gpusrc uri=street.mp4 ! gpupreproc recipe=ultralytics ! fakesink
 * ]|
 */
#include "gst/elements/elements.h"
#include "gst/elements/properties.h"
#include "gst/elements/src.h"
#include "lib/log.h"

#define DEFAULT_TIMEOUT (5 * GST_SECOND)
#define DEFAULT_LATENCY (200 * GST_MSECOND)
#define LONGEST_TIME (3600 * GST_SECOND)
#define GPU_SRC(object) ((GstGpuSrc *)(object))
#define FIELD(name) offsetof(GstGpuSrc, name)
#define PROP_STATS FIELD(frames)

typedef GstBinClass GstGpuSrcClass;

GType gst_gpu_src_get_type(void);
G_DEFINE_TYPE(GstGpuSrc, gst_gpu_src, GST_TYPE_BIN)
GST_ELEMENT_REGISTER_DEFINE(gpusrc, "gpusrc", GST_RANK_NONE, gst_gpu_src_get_type());
#define parent_class gst_gpu_src_parent_class

static GstStaticPadTemplate src_template = GST_STATIC_PAD_TEMPLATE(
    "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS("video/x-raw(ANY)"));

static void handle_message(GstBin *bin, GstMessage *message)
{
    if (gpp_src_filter_message(GPU_SRC(bin), message))
        GST_BIN_CLASS(parent_class)->handle_message(bin, message);
    else
        gst_message_unref(message);
}

/* The answer never shrinks, so that an outage does not disturb the rest of the pipeline. */
static void answer_live_latency(GstGpuSrc *self, GstQuery *query)
{
    GstClockTime least = 0;
    gboolean live = FALSE;
    if (gst_pad_query_default(self->pad, GST_OBJECT(self), query))
        gst_query_parse_latency(query, &live, &least, NULL);
    if (live && least > self->reported_latency)
        self->reported_latency = least;
    gst_query_set_latency(query, TRUE, self->reported_latency, GST_CLOCK_TIME_NONE);
}

static gboolean src_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    GstGpuSrc *self = GPU_SRC(parent);
    GST_OBJECT_LOCK(self);
    const GppLocation *location = self->location;
    const bool is_file = location && !location->is_folder && !self->live;
    g_autofree char *uri =
        location ? g_strdup(location->has_secrets ? location->shown : location->uri) : NULL;
    GST_OBJECT_UNLOCK(self);

    GstFormat format;
    switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_URI:
        gst_query_set_uri(query, uri);
        return uri != NULL;
    case GST_QUERY_LATENCY:
        if (self->live)
            answer_live_latency(self, query);
        else
            gst_query_set_latency(query, FALSE, 0, GST_CLOCK_TIME_NONE);
        return TRUE;
    case GST_QUERY_SEEKING:
        /* Nor can a file seek before it is open. */
        if (is_file && gst_pad_query_default(pad, parent, query))
            return TRUE;
        gst_query_parse_seeking(query, &format, NULL, NULL, NULL);
        gst_query_set_seeking(query, format, FALSE, -1, -1);
        return TRUE;
    case GST_QUERY_DURATION:
    case GST_QUERY_POSITION:
        if (is_file)
            break;
        return FALSE;
    default:
        break;
    }
    return gst_pad_query_default(pad, parent, query);
}

static gboolean src_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstGpuSrc *self = GPU_SRC(parent);
    GST_OBJECT_LOCK(self);
    const bool is_folder = self->location && self->location->is_folder;
    GST_OBJECT_UNLOCK(self);
    if (GST_EVENT_TYPE(event) == GST_EVENT_LATENCY) {
        GstClockTime latency;
        gst_event_parse_latency(event, &latency);
        self->flow.sink_latency = latency;
        gst_pad_event_default(pad, parent, event);
        return TRUE;
    }
    /* Each picture's own time is 0, so its decoder would take any QoS to mean that it is late. */
    if ((GST_EVENT_TYPE(event) == GST_EVENT_SEEK && (self->live || is_folder)) ||
        (GST_EVENT_TYPE(event) == GST_EVENT_QOS && is_folder)) {
        gst_event_unref(event);
        return FALSE;
    }
    return gst_pad_event_default(pad, parent, event);
}

static gboolean prepare(GstGpuSrc *self)
{
    GError *error = NULL;
    GST_OBJECT_LOCK(self);
    g_autofree char *uri = g_strdup(self->uri);
    GST_OBJECT_UNLOCK(self);
    GppLocation *location = gpp_location_new(uri, &error);
    if (!location) {
        gpp_src_post_error(self, error);
        return FALSE;
    }

    GST_OBJECT_LOCK(self);
    g_clear_pointer(&self->location, gpp_location_free);
    self->location = location;
    self->live = location->is_live || (self->treat_as_live && !location->is_folder);
    self->reported_latency = g_str_has_prefix(location->uri, "rtsp") ? self->latency : 0;
    GST_OBJECT_UNLOCK(self);
    return TRUE;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    GstGpuSrc *self = GPU_SRC(element);
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && !prepare(self))
        return GST_STATE_CHANGE_FAILURE;
    if (transition == GST_STATE_CHANGE_PLAYING_TO_PAUSED)
        gpp_src_set_playing(self, false);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
        gpp_src_stop(self);

    /* GstBin would report the latest result of even a locked child as its own. */
    GstElementClass *plain = g_type_class_peek(GST_TYPE_ELEMENT);
    const GstStateChangeReturn result = plain->change_state(element, transition);
    if (result == GST_STATE_CHANGE_FAILURE)
        return result;

    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && !gpp_src_start(self)) {
        plain->change_state(element, GST_STATE_CHANGE_PAUSED_TO_READY);
        return GST_STATE_CHANGE_FAILURE;
    }
    if (transition == GST_STATE_CHANGE_PAUSED_TO_PLAYING)
        gpp_src_set_playing(self, true);
    return self->live && GST_STATE_TRANSITION_NEXT(transition) == GST_STATE_PAUSED
               ? GST_STATE_CHANGE_NO_PREROLL
               : result;
}

static gboolean send_event(GstElement *element, GstEvent *event)
{
    GstGpuSrc *self = GPU_SRC(element);
    if (GST_EVENT_TYPE(event) != GST_EVENT_EOS)
        return GST_ELEMENT_CLASS(parent_class)->send_event(element, event);
    gpp_src_end(self, event);
    return TRUE;
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstGpuSrc *self = GPU_SRC(object);
    if (id == PROP_STATS) {
        g_value_take_boxed(
            value, gst_structure_new("stats", "frames", G_TYPE_UINT64, (guint64)self->frames,
                                     "dropped", G_TYPE_UINT64, (guint64)self->flow.dropped,
                                     "outages", G_TYPE_UINT64, (guint64)self->outages, "skipped",
                                     G_TYPE_UINT64, (guint64)self->skipped, NULL));
        return;
    }
    gpp_get_field_property(object, id, value, spec);
    /* Notifications and pipeline graphs read the URI through here. */
    if (id == FIELD(uri))
        g_value_take_string(value, gpp_hide_in_uri(g_value_get_string(value)));
}

static void finalize(GObject *object)
{
    GstGpuSrc *self = GPU_SRC(object);
    g_clear_pointer(&self->location, gpp_location_free);
    gst_clear_event(&self->eos);
    g_free(self->uri);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->changed);
    G_OBJECT_CLASS(parent_class)->finalize(object);
}

static void install_properties(GObjectClass *klass)
{
    const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY;
    const GppFieldProperty properties[] = {
        {FIELD(uri),
         g_param_spec_string("uri", "URI",
                             "A URI, a file, a folder of pictures or /dev/videoN. Credentials read "
                             "back as ***",
                             NULL, flags)},
        {FIELD(timeout),
         g_param_spec_uint64("timeout", "Timeout",
                             "A live source that sends nothing for so many nanoseconds is opened "
                             "again; 0 waits for ever",
                             0, LONGEST_TIME, DEFAULT_TIMEOUT, flags)},
        {FIELD(latency),
         g_param_spec_uint64("latency", "Latency",
                             "Nanoseconds by which an RTSP camera's packets may be late", 0,
                             LONGEST_TIME, DEFAULT_LATENCY, flags)},
        {FIELD(treat_as_live),
         g_param_spec_boolean("live", "Live",
                              "Treat the source as live although its URI does not say so, as with "
                              "a camera behind HTTP",
                              FALSE, flags)},
        {PROP_STATS,
         g_param_spec_boxed("stats", "Statistics",
                            "Totals: frames, dropped frames, outages and skipped pictures",
                            GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)},
    };
    gpp_install_field_properties(klass, properties, G_N_ELEMENTS(properties));
    klass->get_property = get_property;
}

static void gst_gpu_src_class_init(GstGpuSrcClass *klass)
{
    install_properties(G_OBJECT_CLASS(klass));
    G_OBJECT_CLASS(klass)->finalize = finalize;

    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    element_class->change_state = change_state;
    element_class->send_event = send_event;
    gst_element_class_add_static_pad_template(element_class, &src_template);
    gst_element_class_set_static_metadata(
        element_class, "Camera, file or folder", "Source/Video/Bin",
        "Decodes the video of a URI, a file, a folder or a V4L2 device, and keeps a camera open",
        GPP_AUTHOR);
    klass->handle_message = handle_message;
}

static void gst_gpu_src_init(GstGpuSrc *self)
{
    g_mutex_init(&self->lock);
    g_cond_init(&self->changed);
    self->timeout = DEFAULT_TIMEOUT;
    self->latency = DEFAULT_LATENCY;
    /* It is a source also while it has no child, and never offers a clock that could go away. */
    gst_bin_set_suppressed_flags(GST_BIN(self), GST_ELEMENT_FLAG_SOURCE | GST_ELEMENT_FLAG_SINK |
                                                    GST_ELEMENT_FLAG_PROVIDE_CLOCK);
    GST_OBJECT_FLAG_SET(self, GST_ELEMENT_FLAG_SOURCE);

    self->pad = gst_ghost_pad_new_no_target_from_template(
        "src", gst_element_get_pad_template(GST_ELEMENT(self), "src"));
    gst_pad_set_query_function(self->pad, src_query);
    gst_pad_set_event_function(self->pad, src_event);
    /* On the inner side, an event that is kept back never becomes sticky on the pad. */
    g_autoptr(GstPad) inside = GST_PAD(gst_proxy_pad_get_internal(GST_PROXY_PAD(self->pad)));
    gst_pad_add_probe(inside,
                      GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM |
                          GST_PAD_PROBE_TYPE_EVENT_FLUSH | GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
                      gpp_src_filter_output, self, NULL);
    gst_element_add_pad(GST_ELEMENT(self), self->pad);
}
