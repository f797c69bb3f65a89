/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pads, events and time of the elements with one video input. */
#include "gst/elements/transform.h"

#include "gst/elements/upstream.h"
#include "lib/engine/video-caps.h"
#include "lib/log.h"

#define GPP_TRANSFORM(object) ((GppTransform *)(object))

/* Frames for gpupostproc that may wait for one batch, unless the batch has more slots. */
#define MAX_WAITING_FRAMES 64

static GstBaseTransformClass *parent_class;

static GppEngine *engine_of(gpointer self)
{
    return &GPP_TRANSFORM(self)->client.engine;
}

static bool scales(GppTransform *self)
{
    return engine_of(self)->role.groups & GPP_GROUP_GEOMETRY;
}

static bool keeps_frames(GppTransform *self)
{
    return gpp_settings_number(engine_of(self)->settings, GPP_KEY_KEEP_FRAMES);
}

static gboolean report(GppTransform *self, GError *error)
{
    gpp_post_error(self, error);
    return FALSE;
}

/* Under the stream lock. Upstream can reach the sink pad before start(), and with queries also
 * during and after stop(). */
static bool is_running(GppTransform *self)
{
    return gst_pad_is_active(GST_BASE_TRANSFORM_SINK_PAD(self)) && self->source.settings;
}

static void share_settings_with_source(GppTransform *self)
{
    g_clear_pointer(&self->source.settings, gpp_settings_unref);
    self->source.settings = gpp_settings_ref(engine_of(self)->settings);
}

static gboolean start(GstBaseTransform *base)
{
    if (!gpp_client_start(&GPP_TRANSFORM(base)->client))
        return FALSE;
    GST_PAD_STREAM_LOCK(base->sinkpad);
    share_settings_with_source(GPP_TRANSFORM(base));
    GST_PAD_STREAM_UNLOCK(base->sinkpad);
    return TRUE;
}

static gboolean stop(GstBaseTransform *base)
{
    GppTransform *self = GPP_TRANSFORM(base);
    gpp_client_stop(&self->client);
    gpp_source_reset(&self->source);
    gpp_frame_sender_reset(self->sender);
    g_atomic_int_set(&self->transposed, false);
    return TRUE;
}

static gboolean refresh_settings(GppTransform *self, GError **error)
{
    if (!gpp_engine_refresh(engine_of(self), error))
        return FALSE;
    share_settings_with_source(self);
    return TRUE;
}

/* An element that cannot scale asks upstream for the model's size. */
static void pass_size_upstream(GppTransform *self, const GppSettings *settings,
                               const GstCaps *downstream, GstCaps *ours)
{
    int width, height;
    if (gpp_settings_given(settings, GPP_KEY_CROP) ||
        !gpp_peer_tensor_size(settings, downstream, &width, &height))
        return;
    const int direction = gpp_settings_number(settings, GPP_KEY_VIDEO_DIRECTION);
    const bool transposed = direction == GST_VIDEO_ORIENTATION_AUTO
                                ? g_atomic_int_get(&self->transposed)
                                : gpp_orientation_flips(direction).transpose;
    gst_caps_set_simple(ours, "width", G_TYPE_INT, transposed ? height : width, "height",
                        G_TYPE_INT, transposed ? width : height, NULL);
}

static GstCaps *sink_caps(GppTransform *self, const GstCaps *downstream)
{
    g_autoptr(GppSettingsRef) settings =
        gpp_properties_settings(&engine_of(self)->properties, NULL);
    GstCaps *caps = gpp_client_sink_caps(&self->client);
    if (settings && !scales(self))
        pass_size_upstream(self, settings, downstream, caps);
    return gpp_pass_rates_upstream(settings, downstream, caps);
}

/* Properties do not narrow these caps. A clash with a neighbour would then fail the link with no
 * reason given, where negotiation can name both sides. */
static GstCaps *transform_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps,
                               GstCaps *filter)
{
    g_autoptr(GstCaps) possible = direction == GST_PAD_SINK
                                      ? gst_pad_get_pad_template_caps(base->srcpad)
                                      : sink_caps(GPP_TRANSFORM(base), caps);
    if (direction == GST_PAD_SRC)
        return gpp_video_filter_caps(possible, filter);
    if (filter)
        return gst_caps_intersect_full(filter, possible, GST_CAPS_INTERSECT_FIRST);
    return g_steal_pointer(&possible);
}

static gboolean accept_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps)
{
    g_autoptr(GstCaps) possible = direction == GST_PAD_SINK
                                      ? gpp_client_sink_caps(&GPP_TRANSFORM(base)->client)
                                      : gst_pad_get_pad_template_caps(base->srcpad);
    return gst_caps_can_intersect(caps, possible);
}

/* The first frame that has a slot in the output that is being filled. */
static guint64 find_first_waiting(GppTransform *self)
{
    const GppGeometry *geometry = engine_of(self)->geometry;
    return geometry && geometry->n_slots ? geometry->slots[0].frame.serial : GPP_NO_FRAME;
}

/* Sends the batch that is being filled. No frame waits for the flow, and the next one meets
 * whatever refused this. */
static void drain(GppTransform *self)
{
    GstBuffer *batch;
    gpp_engine_drain(engine_of(self));
    if (gpp_client_pull(&self->client, &batch) != GST_FLOW_OK || !batch)
        return;
    gst_pad_push(self->client.src_pad, batch);
    gpp_frame_sender_release(self->sender, GPP_NO_FRAME);
}

/* All that follows a batch's first frame waits with it on the way to gpupostproc. Where regions
 * are rare or the source falls silent, that must not go on for ever. */
static void limit_waiting(GppTransform *self)
{
    const guint64 first = find_first_waiting(self);
    if (first == GPP_NO_FRAME || !gpp_frame_sender_is_connected(self->sender))
        return;
    if (first != self->first_waiting)
        self->n_waiting = 0;
    self->first_waiting = first;
    if (++self->n_waiting >= self->span)
        drain(self);
}

/* A batch can begin with the last region of one frame, and end with the first of another. */
static void update_span(GppTransform *self)
{
    const GppEngine *engine = engine_of(self);
    const int n_slots = engine->output.shape.batch_size;
    const int n_regions = MAX(gpp_regions_count(engine->settings), 1);
    const gint64 frames = 1 + (n_slots - 1 + n_regions - 1) / n_regions;
    const gint64 span = frames * gpp_settings_number(engine->settings, GPP_KEY_INTERVAL);
    self->span =
        engine->gatherer.policy.batch_frames ? MIN(span, MAX(frames, MAX_WAITING_FRAMES)) : 1;
    gpp_frame_sender_set_span(self->sender, self->span);
}

static void update_latency(GppTransform *self)
{
    const GppEngine *engine = engine_of(self);
    const GstVideoInfo *video = &self->source.video.info;
    const GppShape shape = engine->output.shape;
    const int n_regions = MAX(gpp_regions_count(engine->settings), 1);
    const guint64 frames = engine->gatherer.policy.batch_frames
                               ? (shape.batch_size + n_regions - 1) / n_regions
                               : shape.clip_length;
    const guint64 wait = (frames - 1) * gpp_settings_number(engine->settings, GPP_KEY_INTERVAL);
    const GstClockTime latency =
        video->fps_n ? gst_util_uint64_scale(wait, GST_SECOND * video->fps_d, video->fps_n) : 0;

    GST_OBJECT_LOCK(self);
    const bool changed = self->latency != latency;
    self->latency = latency;
    self->makes_clips = shape.clip_length > 1;
    GST_OBJECT_UNLOCK(self);
    if (changed)
        gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
}

static gboolean negotiate(GppTransform *self, GppOrientation orientation, GError **error)
{
    GppEngine *engine = engine_of(self);
    GppSource *source = &self->source;
    GppDemand demand;
    GppOutput output;
    if (!gpp_client_consult_model(&self->client, error))
        return FALSE;
    share_settings_with_source(self);
    if (!gpp_engine_demand(engine, source, orientation, &demand, error) ||
        !gpp_client_negotiate(&self->client, &demand, &output, error))
        return FALSE;

    if (!gpp_engine_can_continue(engine, &output))
        drain(self);
    gpp_engine_set_output(engine, &output, &demand, &source, 1);
    update_latency(self);
    update_span(self);
    return TRUE;
}

static bool is_transposed(GppTransform *self)
{
    return gpp_orientation_flips(gpp_source_orientation(&self->source)).transpose;
}

static GstCaps *fixate_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps,
                            GstCaps *offered)
{
    GppTransform *self = GPP_TRANSFORM(base);
    const bool tag_may_follow =
        gpp_settings_number(engine_of(self)->settings, GPP_KEY_VIDEO_DIRECTION) ==
        GST_VIDEO_ORIENTATION_AUTO;
    GError *error = NULL;
    gst_caps_unref(offered);

    /* The orientation tag comes after the caps. If only a picture on its side would suit
     * downstream, the first frame shows whether it is one. */
    if (!negotiate(self, gpp_source_orientation(&self->source), &error) && tag_may_follow &&
        !gst_pad_has_current_caps(base->srcpad) &&
        negotiate(self, is_transposed(self) ? GPP_ORIENTATION_IDENTITY : GPP_ORIENTATION_90R, NULL))
        g_clear_error(&error);
    if (!error)
        return gst_caps_ref(engine_of(self)->output.product.caps);
    gpp_post_error(self, error);
    return gst_caps_new_empty();
}

/* Whether frames before and after the event can share an output. */
static bool ends_run_of_frames(GppTransform *self, GstEvent *event)
{
    const GstSegment *segment;
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEGMENT)
        return GST_EVENT_TYPE(event) == GST_EVENT_EOS ||
               GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT_DONE;
    gst_event_parse_segment(event, &segment);
    GstSegment current = self->parent.segment;
    current.position = segment->position;
    return !gst_segment_is_equal(segment, &current);
}

/* The size of stand-in caps is no reason to refuse a crop, and so to stop the other cameras. */
static void make_room_for_crop(GppSource *source)
{
    const GppRect crop = source->settings->crop;
    GppRect *visible = &source->visible;
    visible->width = (int32_t)CLAMP((int64_t)crop.x + crop.width, visible->width, GPP_MAX_SIDE);
    visible->height = (int32_t)CLAMP((int64_t)crop.y + crop.height, visible->height, GPP_MAX_SIDE);
}

static gboolean follow_event(GppTransform *self, GstEvent *event, GError **error)
{
    const GstEventType type = GST_EVENT_TYPE(event);
    GstCaps *caps;
    /* Regions are left over if downstream has refused one of their frame's buffers. */
    gpp_gatherer_drop_frames(&engine_of(self)->gatherer);
    if (ends_run_of_frames(self, event))
        drain(self);
    if (type == GST_EVENT_FLUSH_STOP) {
        gpp_engine_flush(engine_of(self));
        self->source.n_frames = 0;
    }
    if ((type == GST_EVENT_CAPS || type == GST_EVENT_TAG) && !refresh_settings(self, error))
        return FALSE;
    if (type != GST_EVENT_CAPS)
        return TRUE;
    gst_event_parse_caps(event, &caps);
    if (!gpp_source_set_caps(&self->source, caps, error))
        return FALSE;
    if (gst_structure_has_field(gst_caps_get_structure(caps, 0), GPP_STAND_IN_FIELD))
        make_room_for_crop(&self->source);
    return TRUE;
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    GppTransform *self = GPP_TRANSFORM(base);
    const GstEventType type = GST_EVENT_TYPE(event);
    GError *error = NULL;
    if (!GST_EVENT_IS_SERIALIZED(event))
        return parent_class->sink_event(base, event);
    if (!is_running(self) || !follow_event(self, event, &error)) {
        gst_event_unref(event);
        return error && report(self, error);
    }
    if (type == GST_EVENT_GAP)
        limit_waiting(self);
    gpp_frame_sender_add_event(self->sender, 0, event);
    /* The output that is being filled began before this gap, and covers it. */
    if (type == GST_EVENT_GAP && gpp_gatherer_is_filling(&engine_of(self)->gatherer)) {
        gst_event_unref(event);
        return TRUE;
    }

    event = gpp_source_handle_event(&self->source, event);
    if (type == GST_EVENT_TAG) {
        const bool was_transposed = g_atomic_int_get(&self->transposed);
        g_atomic_int_set(&self->transposed, is_transposed(self));
        if (is_transposed(self) != was_transposed && !scales(self))
            gst_base_transform_reconfigure_sink(base);
    }
    return parent_class->sink_event(base, event);
}

static void add_latency(GppTransform *self, GstQuery *query)
{
    gboolean live;
    GstClockTime least, most;
    gst_query_parse_latency(query, &live, &least, &most);
    GST_OBJECT_LOCK(self);
    gst_query_set_latency(query, live, least + self->latency,
                          GST_CLOCK_TIME_IS_VALID(most) ? most + self->latency : most);
    GST_OBJECT_UNLOCK(self);
}

GstClockTime gpp_transform_get_clip_latency(GstElement *element)
{
    if (!G_TYPE_CHECK_INSTANCE_TYPE(element, GPP_TYPE_TRANSFORM))
        return 0;
    GppTransform *self = GPP_TRANSFORM(element);
    GST_OBJECT_LOCK(self);
    const GstClockTime latency = self->makes_clips ? self->latency : 0;
    GST_OBJECT_UNLOCK(self);
    return latency;
}

static gboolean query(GstBaseTransform *base, GstPadDirection direction, GstQuery *question)
{
    GppTransform *self = GPP_TRANSFORM(base);
    if (GST_QUERY_IS_SERIALIZED(question) && !is_running(self))
        return FALSE;
    if (gpp_client_answer_context_query(&self->client, question))
        return TRUE;
    if (gpp_query_is_preprocessing(question) ||
        gpp_frame_sender_claim_query(self->sender, question))
        return FALSE;
    /* Upstream wants its frames back, or is about to change its pool. */
    if (GST_QUERY_IS_SERIALIZED(question) && find_first_waiting(self) != GPP_NO_FRAME &&
        (gpp_frame_sender_is_connected(self->sender) || keeps_frames(self)))
        drain(self);
    if (GST_QUERY_TYPE(question) == GST_QUERY_DRAIN)
        gpp_memory_finish(&engine_of(self)->memory, NULL);

    const gboolean answered = parent_class->query(base, direction, question);
    if (direction == GST_PAD_SINK)
        return gpp_frame_sender_pass_query(self->sender, 0, question, answered);
    if (answered && GST_QUERY_TYPE(question) == GST_QUERY_LATENCY)
        add_latency(self, question);
    return answered;
}

static gboolean decide_allocation(GstBaseTransform *base, GstQuery *answer)
{
    gpp_memory_decide_allocation(&engine_of(base)->memory, answer);
    return TRUE;
}

static gboolean propose_allocation(GstBaseTransform *base, GstQuery *downstream, GstQuery *question)
{
    GppTransform *self = GPP_TRANSFORM(base);
    const GppGatherPolicy *policy = &engine_of(self)->gatherer.policy;
    gpp_client_propose_allocation(&self->client, question);
    /* A sink holds one tensor while the next is filled, which a fixed pool must allow for. */
    if (keeps_frames(self))
        gpp_allocation_add_held_buffers(question, 2 * (policy->batch_frames ? policy->n_slots : 1));
    return TRUE;
}

/* Decides again when the properties or the source have changed. New caps need an allocation query,
 * which drains every queue downstream, so that happens only if the caps do differ. */
static gboolean follow_frame(GppTransform *self, GstBuffer *frame, GError **error)
{
    GppSource *source = &self->source;
    GppDemand demand;
    if (!refresh_settings(self, error) || !gpp_source_see_buffer(source, frame, error))
        return FALSE;
    gpp_engine_see_pictures(engine_of(self), &(GppInput){source, frame}, 1);
    if (!gpp_engine_demand(engine_of(self), source, gpp_source_orientation(source), &demand, error))
        return FALSE;
    if (!gpp_engine_is_stale(engine_of(self), &demand))
        return TRUE;
    if (!negotiate(self, gpp_source_orientation(source), error))
        return FALSE;
    if (gpp_client_needs_new_caps(&self->client))
        gst_base_transform_reconfigure_src(&self->parent);
    return TRUE;
}

static GstFlowReturn submit_input_buffer(GstBaseTransform *base, gboolean discont, GstBuffer *frame)
{
    GppTransform *self = GPP_TRANSFORM(base);
    GError *error = NULL;
    gpp_gatherer_drop_frames(&engine_of(self)->gatherer);
    if (self->source.video.format && !gpp_buffer_is_gap(frame) &&
        !follow_frame(self, frame, &error)) {
        gst_buffer_unref(frame);
        return gpp_post_error(self, error);
    }
    return parent_class->submit_input_buffer(base, discont, frame);
}

static GstFlowReturn push_gap(GstBaseTransform *base, GstBuffer *frame)
{
    const GstClockTime time =
        GST_BUFFER_PTS_IS_VALID(frame) ? GST_BUFFER_PTS(frame) : base->segment.start;
    if (gpp_gatherer_is_filling(&engine_of(base)->gatherer) ||
        gst_pad_push_event(base->srcpad, gst_event_new_gap(time, GST_BUFFER_DURATION(frame))))
        return GST_FLOW_OK;
    return GST_PAD_IS_FLUSHING(base->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_OK;
}

static GstFlowReturn push_frame(GppTransform *self, GstBuffer *frame)
{
    const GppInput input = {&self->source, frame, &self->parent.segment};
    GppIntake intake;
    GError *error = NULL;
    if (!self->source.video.format || !engine_of(self)->negotiated_settings)
        return GST_FLOW_NOT_NEGOTIATED;
    if (gpp_buffer_is_gap(frame)) {
        gpp_frame_sender_add_frame(self->sender, 0, 0, frame);
        return push_gap(&self->parent, frame);
    }
    GstEvent *tags = gpp_source_tag_update(&self->source);
    if (tags)
        gst_pad_push_event(self->client.src_pad, tags);
    if (!gpp_engine_push(engine_of(self), &input, &intake, &error))
        return gpp_post_error(self, error);
    gpp_frame_sender_add_frame(self->sender, 0, intake.serial, frame);
    return intake.is_empty ? push_gap(&self->parent, frame) : GST_FLOW_OK;
}

/* One frame becomes no buffer, one or several. The base class calls this until it gives none, or
 * downstream refuses one. */
static GstFlowReturn generate_output(GstBaseTransform *base, GstBuffer **output)
{
    GppTransform *self = GPP_TRANSFORM(base);
    GstFlowReturn flow = GST_FLOW_OK;
    *output = NULL;
    if (base->queued_buf) {
        g_autoptr(GstBuffer) frame = g_steal_pointer(&base->queued_buf);
        flow = push_frame(self, frame);
    }
    if (flow == GST_FLOW_OK)
        flow = gpp_client_pull(&self->client, output);
    if (flow != GST_FLOW_OK || *output)
        return flow;
    limit_waiting(self);
    return gpp_frame_sender_release(self->sender, find_first_waiting(self));
}

/* Never called, but without it the base class would assume passthrough. */
static GstFlowReturn transform_unused(GstBaseTransform *base, GstBuffer *in, GstBuffer *out)
{
    g_return_val_if_reached(GST_FLOW_ERROR);
}

static void finalize(GObject *object)
{
    gpp_engine_clear(engine_of(object));
    gpp_frame_sender_free(GPP_TRANSFORM(object)->sender);
    gpp_source_reset(&GPP_TRANSFORM(object)->source);
    G_OBJECT_CLASS(parent_class)->finalize(object);
}

static void class_init(gpointer klass, gpointer unused)
{
    GObjectClass *object_class = klass;
    GstBaseTransformClass *transform_class = klass;
    parent_class = g_type_class_peek_parent(klass);

    object_class->finalize = finalize;
    transform_class->start = start;
    transform_class->stop = stop;
    transform_class->transform_caps = transform_caps;
    transform_class->accept_caps = accept_caps;
    transform_class->fixate_caps = fixate_caps;
    transform_class->sink_event = sink_event;
    transform_class->query = query;
    transform_class->decide_allocation = decide_allocation;
    transform_class->propose_allocation = propose_allocation;
    transform_class->submit_input_buffer = submit_input_buffer;
    transform_class->generate_output = generate_output;
    transform_class->transform = transform_unused;
}

static void instance_init(GTypeInstance *instance, gpointer klass)
{
    GstBaseTransform *base = (GstBaseTransform *)instance;
    gpp_client_init(&GPP_TRANSFORM(base)->client, base, ((GppTransformClass *)klass)->role,
                    base->srcpad);
    GPP_TRANSFORM(base)->sender = gpp_frame_sender_new(base->srcpad, false);
    gst_base_transform_set_prefer_passthrough(base, FALSE);
    gpp_upstream_watch(base->sinkpad);
}

/* Not G_DEFINE_TYPE, whose instance_init does not see the subclass. */
GType gpp_transform_get_type(void)
{
    static gsize type;
    if (g_once_init_enter(&type))
        g_once_init_leave(&type, g_type_register_static_simple(
                                     GST_TYPE_BASE_TRANSFORM, "GstGpuPreprocTransform",
                                     sizeof(GppTransformClass), class_init, sizeof(GppTransform),
                                     instance_init, G_TYPE_FLAG_ABSTRACT));
    return type;
}

void gpp_transform_class_setup(GppTransformClass *klass, GppRole role)
{
    klass->role = role;
    gpp_object_install_properties(klass, role.groups, offsetof(GppTransform, client));
    gpp_client_add_pad_templates(klass, role, GST_TYPE_PAD, GST_TYPE_PAD);
    gst_type_mark_as_plugin_api(GPP_TYPE_TRANSFORM, 0);
}
