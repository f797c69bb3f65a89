/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/src.h"
#include "gst/elements/timing.h"
#include "lib/log.h"

#define PICTURES_A_SECOND 30
#define RETRY_AFTER (G_TIME_SPAN_SECOND / 4)
/* Cameras lock an account that tries a wrong password too often. */
#define RETRY_REFUSED_AFTER (30 * G_TIME_SPAN_SECOND)
#define NEVER G_MAXINT64

static void set_and_wake(GstGpuSrc *self, bool *flag, bool value)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    *flag = value;
    g_cond_signal(&self->changed);
}

/* Messages */

/* A source calls any refusal downstream an "Internal data stream error". */
static const char *name_cause(GstMessage *message, const char *stock_text)
{
    const GstStructure *details = NULL;
    int flow = GST_FLOW_OK;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        gst_message_parse_error_details(message, &details);
    if (details)
        gst_structure_get_int(details, "flow-return", &flow);
    return flow == GST_FLOW_NOT_NEGOTIATED
               ? "Its format or size is refused; if downstream has no other complaint, put "
                 "videoconvert after gpusrc"
               : stock_text;
}

/* Posts as our own what a child said, after `preface`. */
static void pass_on(GstGpuSrc *self, GstMessageType type, const char *preface, GstMessage *message)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *debug = NULL;
    gst_structure_get(gst_message_get_structure(message), "gerror", G_TYPE_ERROR, &error, "debug",
                      G_TYPE_STRING, &debug, NULL);
    g_autofree char *cause =
        gpp_location_hide_in_text(self->location, name_cause(message, error->message));
    char *text = g_strdup_printf("%s: %s", preface, cause);
    GST_WARNING_OBJECT(self, "%s", text);
    gst_element_message_full(GST_ELEMENT(self), type, error->domain, error->code, text,
                             gpp_location_hide_in_text(self->location, debug), __FILE__,
                             GST_FUNCTION, __LINE__);
}

static GstMessage *new_failure(GstGpuSrc *self, GError *error)
{
    GstMessage *message = gst_message_new_error(GST_OBJECT(self), error, NULL);
    g_error_free(error);
    return message;
}

void gpp_src_post_error(GstGpuSrc *self, GError *error)
{
    gst_element_message_full(GST_ELEMENT(self), GST_MESSAGE_ERROR, error->domain, error->code,
                             g_utf8_make_valid(error->message, -1), NULL, __FILE__, GST_FUNCTION,
                             __LINE__);
    g_error_free(error);
}

static bool has_code(GstMessage *failure, GQuark domain, int code)
{
    g_autoptr(GError) error = NULL;
    gst_message_parse_error(failure, &error, NULL);
    return g_error_matches(error, domain, code);
}

bool gpp_src_filter_message(GstGpuSrc *self, GstMessage *message)
{
    const bool is_file = !self->live && !self->location->is_folder;
    switch (GST_MESSAGE_TYPE(message)) {
    case GST_MESSAGE_ERROR:
        g_mutex_lock(&self->lock);
        if (!self->failure)
            self->failure = gst_message_ref(message);
        g_cond_signal(&self->changed);
        g_mutex_unlock(&self->lock);
        return false;
    case GST_MESSAGE_WARNING:
    case GST_MESSAGE_INFO:
        if (is_file)
            pass_on(self, GST_MESSAGE_TYPE(message), self->location->shown, message);
        return false;
    case GST_MESSAGE_ELEMENT:
    case GST_MESSAGE_TAG:
        /* Elements put URIs into these, in fields of their own choosing. */
        return !self->location->has_secrets || gst_message_has_name(message, "missing-plugin");
    case GST_MESSAGE_SEGMENT_START:
    case GST_MESSAGE_SEGMENT_DONE:
    case GST_MESSAGE_DURATION_CHANGED:
        return is_file;
    case GST_MESSAGE_LATENCY:
    case GST_MESSAGE_NEED_CONTEXT:
    case GST_MESSAGE_HAVE_CONTEXT:
    case GST_MESSAGE_STREAM_STATUS:
    case GST_MESSAGE_QOS:
        return true;
    default:
        return false;
    }
}

/* What leaves by the pad */

static bool has_given_frames(GstGpuSrc *self)
{
    return self->frames != self->frames_at_opening;
}

/* The pictures of a folder make one video, in which each is a stream with one frame and one list
 * of tags. */
static GstPadProbeReturn pass_picture(GstGpuSrc *self, GstPadProbeInfo *info)
{
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
        if (has_given_frames(self))
            return GST_PAD_PROBE_DROP;
        gst_tag_list_add(self->picture_tags, GST_TAG_MERGE_KEEP, GST_TAG_IMAGE_ORIENTATION,
                         "rotate-0", NULL);
        gst_pad_push_event(self->pad, gst_event_new_tag(gst_tag_list_copy(self->picture_tags)));
        GstBuffer *frame = info->data = gst_buffer_make_writable(info->data);
        GST_BUFFER_PTS(frame) = gst_util_uint64_scale(self->frames, GST_SECOND, PICTURES_A_SECOND);
        GST_BUFFER_DTS(frame) = GST_CLOCK_TIME_NONE;
        GST_BUFFER_DURATION(frame) = GST_SECOND / PICTURES_A_SECOND;
    } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_TAG) {
        GstTagList *tags;
        gst_event_parse_tag(info->data, &tags);
        g_autoptr(GstTagList) others = gst_tag_list_copy(tags);
        gst_tag_list_remove_tag(others, GST_TAG_LOCATION);
        gst_tag_list_insert(self->picture_tags, others, GST_TAG_MERGE_REPLACE);
        return GST_PAD_PROBE_DROP;
    } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_SEGMENT) {
        GstSegment segment;
        gst_segment_init(&segment, GST_FORMAT_TIME);
        gst_event_unref(info->data);
        info->data = gst_event_new_segment(&segment);
    }
    return GST_PAD_PROBE_OK;
}

static bool is_kept_back(GstGpuSrc *self, GstEvent *event)
{
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_EOS:
        if (self->live || self->location->is_folder)
            set_and_wake(self, &self->ended, true);
        /* fall through */
    case GST_EVENT_FLUSH_START:
    case GST_EVENT_FLUSH_STOP:
    case GST_EVENT_STREAM_GROUP_DONE:
        return self->live || self->location->is_folder;
    case GST_EVENT_CUSTOM_DOWNSTREAM_STICKY: /* HTTP headers, with the URI */
        return self->location->has_secrets;
    default:
        return false;
    }
}

static void note_liveness(GstGpuSrc *self, GstPad *inside)
{
    g_autoptr(GstPad) peer = gst_pad_get_peer(inside);
    if (peer && gpp_connection_is_live(GPP_CONNECTION(GST_PAD_PARENT(peer))) &&
        !atomic_exchange(&self->live, true)) {
        set_and_wake(self, &self->paused, false);
        gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
    }
}

/* Each picture has a decoder of its own. A pool for one frame gains nothing, and to ask for it
 * empties every queue downstream and cuts a batch of frames short. Other memory needs the answer.
 */
static bool is_needless(GstGpuSrc *self, GstQuery *query)
{
    GstCaps *caps = NULL;
    if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION && self->location->is_folder)
        gst_query_parse_allocation(query, &caps, NULL);
    return caps && gst_caps_features_is_equal(gst_caps_get_features(caps, 0),
                                              GST_CAPS_FEATURES_MEMORY_SYSTEM_MEMORY);
}

GstPadProbeReturn gpp_src_filter_output(GstPad *inside, GstPadProbeInfo *info, gpointer element)
{
    GstGpuSrc *self = element;
    if (info->type & GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM)
        return is_needless(self, info->data) ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
    const bool is_frame = info->type & GST_PAD_PROBE_TYPE_BUFFER;
    if (!is_frame && GST_EVENT_TYPE(info->data) == GST_EVENT_STREAM_START)
        note_liveness(self, inside);
    if (!is_frame && is_kept_back(self, info->data))
        return GST_PAD_PROBE_DROP;
    if (self->location->is_folder && pass_picture(self, info) == GST_PAD_PROBE_DROP)
        return GST_PAD_PROBE_DROP;
    self->frames += is_frame;
    return GST_PAD_PROBE_OK;
}

/* The thread */

static bool must_finish(GstGpuSrc *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return self->stopping || self->eos;
}

/* Returns why the connection failed, or NULL if it ended or has to be closed. */
static GstMessage *watch(GstGpuSrc *self, GppConnection *connection, GstClockTime timeout)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (!self->stopping && !self->eos && !self->failure && !self->ended &&
           !(self->live && self->paused)) {
        const bool timed = self->live && self->playing && timeout;
        const gint64 deadline =
            timed ? gpp_connection_last_heard(connection) + (gint64)GST_TIME_AS_USECONDS(timeout)
                  : NEVER;
        if (g_get_monotonic_time() >= deadline)
            return new_failure(self, g_error_new(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
                                                 "It sent nothing for %" G_GUINT64_FORMAT " ms",
                                                 GST_TIME_AS_MSECONDS(timeout)));
        if (timed)
            g_cond_wait_until(&self->changed, &self->lock, deadline);
        else
            g_cond_wait(&self->changed, &self->lock);
    }
    if (self->live && self->ended && !self->failure)
        return new_failure(
            self, g_error_new(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ, "Its stream ended"));
    return self->failure && !self->stopping ? gst_message_ref(self->failure) : NULL;
}

/* Runs one connection from its opening to its closing. The result is that of watch(). */
static GstMessage *run_connection(GstGpuSrc *self, const GppLocation *location,
                                  GppConnectionOptions *options)
{
    GError *error = NULL;
    self->frames_at_opening = self->frames;
    options->live = self->live;
    g_autoptr(GppConnection) connection = gpp_connection_new(location, options, &error);
    if (!connection)
        return new_failure(self, error);

    gst_bin_add(GST_BIN(self), GST_ELEMENT(connection));
    gpp_connection_open(connection);
    GstMessage *failure = watch(self, connection, options->timeout);
    options->any_transport ^= failure && gpp_connection_transport_failed(connection);
    gpp_connection_close(connection, failure != NULL);
    gst_bin_remove(GST_BIN(self), GST_ELEMENT(connection));

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    gst_clear_message(&self->failure);
    self->ended = false;
    return failure;
}

static void begin_stream(GstGpuSrc *self)
{
    g_autoptr(GstEvent) sent = gst_pad_get_sticky_event(self->pad, GST_EVENT_STREAM_START, 0);
    if (sent)
        return;
    g_autofree char *id = g_strdup_printf("gpusrc-%08x", g_random_int());
    GstEvent *event = gst_event_new_stream_start(id);
    gst_event_set_group_id(event, gst_util_group_id_next());
    gst_pad_push_event(self->pad, event);
}

/* A pipeline is not playing until each of its sinks has had a frame or a gap. There is no segment
 * before this gap, because caps could not follow one, and made-up caps would be believed. */
static void let_sinks_start(GstGpuSrc *self)
{
    if (!gst_pad_has_current_caps(self->pad) && gpp_pipeline_is_prerolling(GST_ELEMENT(self))) {
        begin_stream(self);
        gst_pad_push_event(
            self->pad, gst_event_new_gap(gst_element_get_current_running_time(GST_ELEMENT(self)),
                                         GST_CLOCK_TIME_NONE));
    }
}

/* Returns false if the thread must finish. */
static bool wait_until_playing(GstGpuSrc *self, gint64 delay)
{
    const gint64 earliest = g_get_monotonic_time() + delay;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (!self->stopping && !self->eos) {
        if (!self->playing)
            g_cond_wait(&self->changed, &self->lock);
        else if (!g_cond_wait_until(&self->changed, &self->lock, earliest) && self->playing)
            break;
    }
    self->paused = false;
    return !self->stopping && !self->eos;
}

/* `failure` is that of a first connection, which only then turned out to be live. */
static void run_live(GstGpuSrc *self, GppConnectionOptions *options, GstMessage *failure)
{
    g_autofree char *preface =
        g_strdup_printf("%s is down, and is opened again until it is back", self->location->shown);
    for (int n_failures = 0;; failure = run_connection(self, self->location, options)) {
        gint64 delay = 0;
        /* An element that has had enough, as with `num-buffers`, waits for upstream's EOS. */
        if (gst_pad_get_last_flow_return(self->pad) == GST_FLOW_EOS) {
            gst_clear_message(&failure);
            gpp_src_end(self, gst_event_new_eos());
        }
        if (has_given_frames(self))
            n_failures = 0;
        if (failure) {
            if (!n_failures) {
                self->outages++;
                pass_on(self, GST_MESSAGE_WARNING, preface, failure);
            } else {
                let_sinks_start(self);
            }
            n_failures = 1;
            delay = has_code(failure, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_AUTHORIZED)
                        ? RETRY_REFUSED_AFTER
                        : RETRY_AFTER;
            gst_message_unref(failure);
        }
        if (!wait_until_playing(self, delay))
            return;
    }
}

static void run_file_or_camera(GstGpuSrc *self, GppConnectionOptions *options)
{
    GstMessage *failure = self->live ? NULL : run_connection(self, self->location, options);
    if (self->live) {
        run_live(self, options, failure);
    } else if (failure) {
        pass_on(self, GST_MESSAGE_ERROR, self->location->shown, failure);
        gst_message_unref(failure);
    }
}

/* Returns false if downstream wants no more. */
static bool run_picture(GstGpuSrc *self, const char *path, GppConnectionOptions *options)
{
    GError *error = NULL;
    g_autofree char *name = g_filename_display_name(path);
    g_autoptr(GppLocation) picture = gpp_location_new(path, &error);
    self->frames_at_opening = self->frames;
    self->picture_tags = gst_tag_list_new(GST_TAG_LOCATION, name, NULL);
    g_autoptr(GstMessage) failure =
        picture ? run_connection(self, picture, options) : new_failure(self, error);
    gst_clear_tag_list(&self->picture_tags);

    if (has_given_frames(self)) {
        const GstFlowReturn flow = gst_pad_get_last_flow_return(self->pad);
        if (failure && flow != GST_FLOW_OK)
            pass_on(self, GST_MESSAGE_ERROR, name, failure);
        return flow == GST_FLOW_OK;
    }
    /* Labels and notes often lie beside pictures, and are no cause for alarm. */
    if (!must_finish(self) && gpp_is_named_like_a_picture(path)) {
        g_autofree char *preface = g_strdup_printf("%s is skipped", name);
        if (!failure)
            failure = new_failure(self, g_error_new(GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE,
                                                    "It holds no whole picture"));
        self->skipped++;
        pass_on(self, GST_MESSAGE_WARNING, preface, failure);
    }
    return true;
}

static void run_folder(GstGpuSrc *self, GppConnectionOptions *options)
{
    GError *error = NULL;
    g_autoptr(GPtrArray) paths = gpp_location_list_folder(self->location, &error);
    options->pictures_only = true;
    for (guint i = 0; paths && i < paths->len && !must_finish(self); i++)
        if (!run_picture(self, paths->pdata[i], options))
            break;
    if (must_finish(self))
        g_clear_error(&error);
    else if (self->frames)
        gst_pad_push_event(self->pad, gst_event_new_eos());
    else
        gpp_src_post_error(self,
                           error ? error
                                 : g_error_new(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
                                               "The folder %s holds no picture that can be decoded",
                                               self->location->shown));
}

static gpointer run(gpointer data)
{
    GstGpuSrc *self = data;
    GST_OBJECT_LOCK(self);
    GppConnectionOptions options = {self->pad, &self->flow, self->timeout, self->latency};
    GST_OBJECT_UNLOCK(self);
    if (self->location->is_folder)
        run_folder(self, &options);
    else
        run_file_or_camera(self, &options);

    g_mutex_lock(&self->lock);
    while (!self->stopping && !self->eos)
        g_cond_wait(&self->changed, &self->lock);
    GstEvent *eos = self->stopping ? NULL : gst_event_ref(self->eos);
    g_mutex_unlock(&self->lock);
    if (eos) {
        begin_stream(self);
        gst_pad_push_event(self->pad, eos);
    }
    return NULL;
}

bool gpp_src_start(GstGpuSrc *self)
{
    g_autoptr(GError) error = NULL;
    self->frames = self->frames_at_opening = 0;
    self->outages = 0;
    self->skipped = 0;
    self->flow.dropped = 0;
    self->flow.sink_latency = 0;
    self->playing = self->paused = self->stopping = false;
    self->thread = g_thread_try_new("gpusrc", run, self, &error);
    if (!self->thread)
        GST_ELEMENT_ERROR(self, RESOURCE, FAILED,
                          ("%s. Raise the limit on threads or memory", error->message), (NULL));
    return self->thread;
}

void gpp_src_stop(GstGpuSrc *self)
{
    set_and_wake(self, &self->stopping, true);
    g_clear_pointer(&self->thread, g_thread_join);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    gst_clear_event(&self->eos);
}

/* A connection's timestamps hold for one base time only, so a pause closes a live one. */
void gpp_src_set_playing(GstGpuSrc *self, bool playing)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    self->playing = playing;
    self->paused |= !playing;
    g_cond_signal(&self->changed);
}

void gpp_src_end(GstGpuSrc *self, GstEvent *eos)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    gst_event_take(&self->eos, eos);
    g_cond_signal(&self->changed);
}
