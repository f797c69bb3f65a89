/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/src-connection.h"

#include <string.h>

#include "gst/elements/upstream.h"
#include "lib/log.h"

struct _GppConnection {
    GstBin parent;
    GppConnectionOptions options;
    GstElement *source, *decoder;
    GstElement *queue; /* NULL for a file */
    GstPad *pad;

    _Atomic gint64 last_heard;
    atomic_bool live, follows_clock;
    atomic_bool described, has_data, has_video, is_outage;
};

G_DEFINE_TYPE(GppConnection, gpp_connection, GST_TYPE_BIN)

static void gpp_connection_class_init(GppConnectionClass *klass)
{
}

static void gpp_connection_init(GppConnection *self)
{
    self->pad = gst_ghost_pad_new_no_target("src", GST_PAD_SRC);
    gst_element_add_pad(GST_ELEMENT(self), self->pad);
}

static bool is_made_by(GstElement *element, const char *name)
{
    GstElementFactory *factory = gst_element_get_factory(element);
    return factory && g_str_equal(GST_OBJECT_NAME(factory), name);
}

static const GstStructure *structure_of(const GstCaps *caps)
{
    return caps && gst_caps_get_size(caps) ? gst_caps_get_structure(caps, 0) : NULL;
}

static bool has_type(const GstCaps *caps, const char *prefix)
{
    return structure_of(caps) &&
           g_str_has_prefix(gst_structure_get_name(structure_of(caps)), prefix);
}

static bool is_rtp_without_video(const GstCaps *caps)
{
    const char *media =
        structure_of(caps) ? gst_structure_get_string(structure_of(caps), "media") : NULL;
    return media && !g_str_equal(media, "video");
}

static void post_no_video(GppConnection *self)
{
    GST_ELEMENT_ERROR(self, STREAM, WRONG_TYPE,
                      ("It holds no video that an installed element can decode"), (NULL));
}

/* The source */

static gboolean on_select_stream(GstElement *source, guint number, GstCaps *caps,
                                 GppConnection *self)
{
    return !is_rtp_without_video(caps) && !atomic_exchange(&self->described, true);
}

/* A frozen server would make each farewell wait for the whole timeout. */
static gboolean on_before_send(GstElement *source, gpointer message, GppConnection *self)
{
    return !self->is_outage;
}

static void configure_rtsp(GppConnection *self, const GppLocation *location)
{
    const guint64 timeout = GST_TIME_AS_USECONDS(self->options.timeout);
    g_object_set(self->source, "latency", (guint)GST_TIME_AS_MSECONDS(self->options.latency),
                 "udp-reconnect", FALSE, NULL);
    /* Where no UDP packet gets through, rtspsrc must have time left to try TCP. */
    if (timeout)
        g_object_set(self->source, "tcp-timeout", timeout, "timeout", timeout / 2, NULL);
    /* A lost packet smears the picture until the next key frame, and a model would see that. */
    if (!self->options.any_transport && g_str_has_prefix(location->uri, "rtsp:"))
        gst_util_set_object_arg(G_OBJECT(self->source), "protocols", "tcp");
    g_signal_connect(self->source, "select-stream", G_CALLBACK(on_select_stream), self);
    g_signal_connect(self->source, "before-send", G_CALLBACK(on_before_send), self);
}

/* decodebin would pull small blocks, whatever the source's size for them. */
static GstPadProbeReturn refuse_pulling(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    return GST_QUERY_TYPE(info->data) == GST_QUERY_SCHEDULING ? GST_PAD_PROBE_DROP
                                                              : GST_PAD_PROBE_OK;
}

static void read_in_one_block(GstElement *source)
{
    g_object_set(source, "blocksize", G_MAXINT, NULL);
    gst_pad_add_probe(source->srcpads->data, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM, refuse_pulling,
                      NULL, NULL);
}

static void on_source_pad(GstElement *source, GstPad *pad, GppConnection *self)
{
    g_autoptr(GstCaps) caps = gst_pad_query_caps(pad, NULL);
    g_autoptr(GstPad) input = gst_element_get_static_pad(self->decoder, "sink");
    if (!is_rtp_without_video(caps))
        gst_pad_link(pad, input);
}

/* Coded data counts, because the first key frame may be further off than the timeout. */
static GstPadProbeReturn on_data(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    GppConnection *self = data;
    self->last_heard = g_get_monotonic_time();
    self->has_data = true;
    return GST_PAD_PROBE_OK;
}

/* The decoder */

/* decodebin discards the errors of a demuxer until it has finished adding it, and then nothing ends
 * the stream. It holds this lock for that long, while the demuxer's own thread already pulls. */
static GstPadProbeReturn await_autoplugging(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    g_autoptr(GstPad) typefind = gst_ghost_pad_get_target(GST_GHOST_PAD(pad));
    GST_PAD_STREAM_LOCK(typefind);
    GST_PAD_STREAM_UNLOCK(typefind);
    return GST_PAD_PROBE_OK;
}

static gboolean on_autoplug_continue(GstElement *decoder, GstPad *pad, GstCaps *caps,
                                     GppConnection *self)
{
    if (self->options.pictures_only)
        return has_type(caps, "image/");
    /* Some MP4 files with video call themselves M4A. */
    return !has_type(caps, "audio/") || has_type(caps, "audio/x-m4a");
}

/* This is how a camera sends MJPEG over HTTP. decodebin would wait for other kinds of part. */
static void on_element_added(GstBin *decoder, GstElement *element, GppConnection *self)
{
    if (self->queue && is_made_by(element, "multipartdemux")) {
        g_object_set(element, "single-stream", TRUE, NULL);
        self->live = true;
    }
}

/* A decoder chooses its memory before its pad is linked, so its questions are passed on. */
static gboolean on_autoplug_query(GstElement *decoder, GstPad *pad, GstElement *element,
                                  GstQuery *query, GppConnection *self)
{
    if (GST_QUERY_TYPE(query) == GST_QUERY_CONTEXT)
        return gst_pad_peer_query(self->options.output, query);
    GstElementFactory *factory = gst_element_get_factory(element);
    if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS || !factory ||
        !gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DECODER |
                                                       GST_ELEMENT_FACTORY_TYPE_MEDIA_VIDEO))
        return FALSE;
    GstCaps *filter;
    gst_query_parse_caps(query, &filter);
    g_autoptr(GstCaps) caps = gst_pad_peer_query_caps(self->options.output, filter);
    if (gst_caps_is_empty(caps))
        return FALSE;
    gst_query_set_caps_result(query, caps);
    return TRUE;
}

/* A live stream whose source knows nothing of the clock gets each frame's time of arrival. */
static GstPadProbeReturn stamp_on_arrival(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    GppConnection *self = data;
    if (self->follows_clock)
        return GST_PAD_PROBE_OK;
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
        GstBuffer *frame = info->data = gst_buffer_make_writable(info->data);
        const GstClockTime now = gst_element_get_current_running_time(GST_ELEMENT(self));
        GST_BUFFER_PTS(frame) = GST_CLOCK_TIME_IS_VALID(now) ? now : 0;
        GST_BUFFER_DTS(frame) = GST_CLOCK_TIME_NONE;
    } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_SEGMENT) {
        GstSegment segment;
        gst_segment_init(&segment, GST_FORMAT_TIME);
        gst_event_unref(info->data);
        info->data = gst_event_new_segment(&segment);
    }
    return GST_PAD_PROBE_OK;
}

static void on_decoded_pad(GstElement *decoder, GstPad *pad, GppConnection *self)
{
    g_autoptr(GstCaps) current = gst_pad_get_current_caps(pad);
    g_autoptr(GstCaps) caps = current ? gst_caps_ref(current) : gst_pad_query_caps(pad, NULL);
    if (!has_type(caps, "video/x-raw") || atomic_exchange(&self->has_video, true))
        return;

    gpp_upstream_watch(pad);
    if (!self->live) {
        gst_ghost_pad_set_target(GST_GHOST_PAD(self->pad), pad);
        return;
    }
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                      stamp_on_arrival, self, NULL);
    gst_ghost_pad_set_target(GST_GHOST_PAD(self->pad), self->queue->srcpads->data);
    gst_pad_link_full(pad, self->queue->sinkpads->data, GST_PAD_LINK_CHECK_NOTHING);
}

/* A chained Ogg file, or a transport stream whose programme changes, gives a new pad. */
static void on_decoded_pad_removed(GstElement *decoder, GstPad *pad, GppConnection *self)
{
    g_autoptr(GstPad) target = gst_ghost_pad_get_target(GST_GHOST_PAD(self->pad));
    if (!target || (self->live && !gst_pad_is_linked(self->queue->sinkpads->data)))
        self->has_video = false;
}

static void on_no_more_pads(GstElement *decoder, GppConnection *self)
{
    if (!self->has_video)
        post_no_video(self);
}

static GstElement *add_child(GppConnection *self, GstElement *child, GError **error)
{
    if (child)
        gst_bin_add(GST_BIN(self), child);
    else
        g_set_error(error, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN,
                    "gpusrc needs decodebin and queue. Install GStreamer's base plugins");
    return child;
}

static GstPadProbeReturn stamp_picture(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    GstBuffer *frame = info->data = gst_buffer_make_writable(info->data);
    GST_BUFFER_PTS(frame) = 0;
    return GST_PAD_PROBE_OK;
}

/* decodebin takes jpegdec, which garbles 4:1:1, refuses CMYK, halves the chroma of 4:4:4, and gives
 * a phone's depth or gain map as a second frame. Its demuxer for GIF may never end, and a folder
 * needs only the first frame. pngdec of 1.22 puts each channel of deep RGB in the next one's place.
 */
static bool suits_pixbuf(const GppConnection *self, GppPictureKind picture)
{
    return !self->live && (picture == GPP_PICTURE_JPEG || picture == GPP_PICTURE_DEEP_RGB_PNG ||
                           (picture == GPP_PICTURE_GIF && self->options.pictures_only));
}

/* Returns false if it is not installed. */
static bool add_pixbuf_decoder(GppConnection *self)
{
    if (!(self->decoder = gst_element_factory_make("gdkpixbufdec", "decoder")))
        return false;
    GstPad *output = self->decoder->srcpads->data;
    gst_bin_add(GST_BIN(self), self->decoder);
    gst_element_link(self->source, self->decoder);
    gst_pad_add_probe(output, GST_PAD_PROBE_TYPE_BUFFER, stamp_picture, NULL, NULL);
    on_decoded_pad(self->decoder, output, self);
    return true;
}

static gboolean build(GppConnection *self, const GppLocation *location, GError **error)
{
    if (!(self->source = gpp_location_make_source(location, error)))
        return FALSE;
    if (is_made_by(self->source, "rtspsrc"))
        configure_rtsp(self, location);
    gst_bin_add(GST_BIN(self), self->source);
    if (suits_pixbuf(self, location->picture) && add_pixbuf_decoder(self))
        return TRUE;
    if (location->picture == GPP_PICTURE_UNPARSED)
        read_in_one_block(self->source);
    if (!(self->decoder = add_child(self, gst_element_factory_make("decodebin", "decoder"), error)))
        return FALSE;
    if ((!location->path || self->live) &&
        !(self->queue = add_child(self, gpp_live_queue_new(self->options.flow), error)))
        return FALSE;

    /* An error message can keep the decoder for longer than this bin lasts. */
    g_object_connect(self->decoder, "object-signal::autoplug-continue", on_autoplug_continue, self,
                     "object-signal::autoplug-query", on_autoplug_query, self,
                     "object-signal::pad-added", on_decoded_pad, self, "object-signal::pad-removed",
                     on_decoded_pad_removed, self, "object-signal::element-added", on_element_added,
                     self, "object-signal::no-more-pads", on_no_more_pads, self, NULL);
    gst_pad_add_probe(self->decoder->sinkpads->data,
                      GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST, on_data, self,
                      NULL);
    gst_pad_add_probe(self->decoder->sinkpads->data,
                      GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_PULL, await_autoplugging, NULL,
                      NULL);
    if (self->source->srcpads)
        gst_element_link(self->source, self->decoder);
    else
        g_signal_connect(self->source, "pad-added", G_CALLBACK(on_source_pad), self);
    return TRUE;
}

GppConnection *gpp_connection_new(const GppLocation *location, const GppConnectionOptions *options,
                                  GError **error)
{
    g_autoptr(GppConnection) self =
        gst_object_ref_sink(g_object_new(gpp_connection_get_type(), "name", "connection", NULL));
    self->options = *options;
    self->live = options->live;
    gst_element_set_locked_state(GST_ELEMENT(self), TRUE);
    return build(self, location, error) ? g_steal_pointer(&self) : NULL;
}

void gpp_connection_open(GppConnection *self)
{
    self->last_heard = g_get_monotonic_time();
    g_autoptr(GstPad) inside =
        GST_PAD(gst_proxy_pad_get_internal(GST_PROXY_PAD(self->options.output)));
    gst_pad_link_full(self->pad, inside, GST_PAD_LINK_CHECK_NOTHING);

    /* Sources that do not follow the clock already run when they are paused. */
    GstStateChangeReturn result = gst_element_set_state(GST_ELEMENT(self), GST_STATE_PAUSED);
    if (result == GST_STATE_CHANGE_NO_PREROLL) {
        self->follows_clock = true;
        result = gst_element_set_state(GST_ELEMENT(self), GST_STATE_PLAYING);
    }
    /* The element that failed should have said why, and only the first error counts. */
    if (result == GST_STATE_CHANGE_FAILURE)
        GST_ELEMENT_ERROR(self, RESOURCE, OPEN_READ, ("It could not be opened"), (NULL));
}

void gpp_connection_close(GppConnection *self, bool is_outage)
{
    self->is_outage = is_outage;
    if (self->queue)
        gpp_live_queue_unblock(self->queue);
    gst_element_set_state(GST_ELEMENT(self), GST_STATE_NULL);
    gst_ghost_pad_set_target(GST_GHOST_PAD(self->options.output), NULL);
}

bool gpp_connection_is_live(GppConnection *self)
{
    return self->live;
}

gint64 gpp_connection_last_heard(GppConnection *self)
{
    /* While downstream has frames to take, the source may only be waiting for it. */
    if (self->queue && !gpp_live_queue_is_empty(self->queue))
        self->last_heard = g_get_monotonic_time();
    return self->last_heard;
}

bool gpp_connection_transport_failed(GppConnection *self)
{
    return self->described && !self->has_data;
}
