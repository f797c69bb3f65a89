/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Properties, events and negotiation of the elements with one video input. */
#include "gst/elements/transform.h"

#include "lib/engine/offers.h"
#include "lib/engine/regions.h"
#include "lib/engine/video-caps.h"
#include "lib/log.h"

static GstBaseTransformClass *parent_class;

static bool scales(GppTransform *self)
{
    return GPP_TRANSFORM_GET_CLASS(self)->groups & GPP_GROUP_GEOMETRY;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    gpp_properties_set(&GPP_TRANSFORM(object)->engine.properties, id, value);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    gpp_engine_get_property(&GPP_TRANSFORM(object)->engine, id, value);
}

static void dispatch_properties_changed(GObject *object, guint n_changed, GParamSpec **changed)
{
    gpp_properties_commit(&GPP_TRANSFORM(object)->engine.properties, n_changed, changed);
    G_OBJECT_CLASS(parent_class)->dispatch_properties_changed(object, n_changed, changed);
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

static gboolean start(GstBaseTransform *base)
{
    GppTransform *self = GPP_TRANSFORM(base);
    GError *error = NULL;
    if (!gpp_engine_start(&self->engine, &error))
        return report(self, error);
    GST_PAD_STREAM_LOCK(base->sinkpad);
    self->source.settings = gpp_settings_ref(self->engine.settings);
    GST_PAD_STREAM_UNLOCK(base->sinkpad);
    return TRUE;
}

static gboolean stop(GstBaseTransform *base)
{
    GppTransform *self = GPP_TRANSFORM(base);
    gpp_transform_drop_pending(self);
    gpp_engine_stop(&self->engine);
    gpp_source_reset(&self->source);
    g_atomic_int_set(&self->transposed, false);
    return TRUE;
}

static gboolean refresh_settings(GppTransform *self, GError **error)
{
    if (!gpp_engine_refresh(&self->engine, &self->settings_changed, error))
        return FALSE;
    gpp_settings_unref(self->source.settings);
    self->source.settings = gpp_settings_ref(self->engine.settings);
    return TRUE;
}

/* Frame rates pass upstream unchanged. */
static GstCaps *keep_frame_rates(GstCaps *ours, const GstCaps *downstream)
{
    GstCaps *rates = gst_caps_new_empty();
    for (guint i = 0; i < gst_caps_get_size(downstream); i++) {
        const GValue *rate =
            gst_structure_get_value(gst_caps_get_structure(downstream, i), "framerate");
        GstCaps *with_rate = gst_caps_copy(ours);
        if (rate)
            gst_caps_set_value(with_rate, "framerate", rate);
        rates = gst_caps_merge(rates, with_rate);
    }
    if (!gst_caps_is_empty(rates))
        gst_caps_replace(&ours, rates);
    gst_caps_unref(rates);
    return ours;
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
                                : gpp_direction_turn(direction).transpose;
    gst_caps_set_simple(ours, "width", G_TYPE_INT, transposed ? height : width, "height",
                        G_TYPE_INT, transposed ? width : height, NULL);
}

static GstCaps *sink_caps(GppTransform *self, const GstCaps *downstream)
{
    g_autoptr(GppSettingsRef) settings = gpp_properties_settings(&self->engine.properties, NULL);
    GstCaps *caps = gpp_video_usable_caps(settings);
    if (!downstream)
        return caps;
    if (settings && !scales(self))
        pass_size_upstream(self, settings, downstream, caps);
    return keep_frame_rates(caps, downstream);
}

/* Properties do not narrow these caps. A clash with a neighbour would then fail the link with no
 * reason given, where negotiation can name both sides. */
static GstCaps *transform_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps,
                               GstCaps *filter)
{
    g_autoptr(GstCaps) possible = direction == GST_PAD_SINK
                                      ? gst_pad_get_pad_template_caps(base->srcpad)
                                      : sink_caps(GPP_TRANSFORM(base), caps);
    if (filter)
        return gst_caps_intersect_full(filter, possible, GST_CAPS_INTERSECT_FIRST);
    return g_steal_pointer(&possible);
}

static gboolean accept_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps)
{
    g_autoptr(GstCaps) possible = direction == GST_PAD_SINK
                                      ? sink_caps(GPP_TRANSFORM(base), NULL)
                                      : gst_pad_get_pad_template_caps(base->srcpad);
    return gst_caps_can_intersect(caps, possible);
}

static GppFollowed followed_now(GppTransform *self)
{
    const GppSource *source = &self->source;
    return (GppFollowed){source->visible.width, source->visible.height,
                         gpp_direction_turn(gpp_source_direction(source)).transpose};
}

static gboolean negotiate(GppTransform *self, bool transposed, GError **error)
{
    const GppSource *source = &self->source;
    const GppSettings *settings = self->engine.settings;
    GppRect crop;
    if (!gpp_source_crop(source, &crop, error))
        return FALSE;

    const GppDemand demand = {
        .video = GPP_TRANSFORM_GET_CLASS(self)->makes_video,
        .sizing = scales(self) ? GPP_SIZING_FREE : GPP_SIZING_SOURCE,
        .source = gpp_shown_extent(gpp_regions_typical(settings, crop),
                                   scales(self) ? gpp_source_pixel_aspect(source) : 1,
                                   transposed ? GPP_DIRECTION_90R : GPP_DIRECTION_IDENTITY),
        .n_slots = gpp_regions_count(settings),
        .fps_n = source->video.info.fps_n,
        .fps_d = source->video.info.fps_d,
        .input = &source->video,
    };
    if (!gpp_engine_negotiate(&self->engine, GST_BASE_TRANSFORM_SRC_PAD(self), &demand, error))
        return FALSE;
    self->negotiated_for = followed_now(self);
    self->negotiated_for.transposed = transposed;
    self->settings_changed = false;
    return TRUE;
}

static GstCaps *fixate_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps,
                            GstCaps *offered)
{
    GppTransform *self = GPP_TRANSFORM(base);
    const bool transposed = followed_now(self).transposed;
    const bool tag_may_follow =
        gpp_settings_number(self->engine.settings, GPP_KEY_VIDEO_DIRECTION) ==
        GST_VIDEO_ORIENTATION_AUTO;
    GError *error = NULL;
    gst_caps_unref(offered);

    /* The orientation tag comes after the caps. If only a turned picture would suit downstream,
     * the first frame shows whether it is one. */
    if (!negotiate(self, transposed, &error) && tag_may_follow &&
        !gst_pad_has_current_caps(base->srcpad) && negotiate(self, !transposed, NULL))
        g_clear_error(&error);
    if (!error)
        return gst_caps_ref(self->engine.output.product.caps);
    gpp_post_error(self, error);
    return gst_caps_new_empty();
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    GppTransform *self = GPP_TRANSFORM(base);
    const GstEventType type = GST_EVENT_TYPE(event);
    GError *error = NULL;
    if (GST_EVENT_IS_SERIALIZED(event)) {
        if (!is_running(self)) {
            gst_event_unref(event);
            return FALSE;
        }
        gpp_transform_drop_pending(self);
    }
    if ((type == GST_EVENT_CAPS || type == GST_EVENT_TAG) && refresh_settings(self, &error) &&
        type == GST_EVENT_CAPS) {
        GstCaps *caps;
        gst_event_parse_caps(event, &caps);
        gpp_source_set_caps(&self->source, GST_ELEMENT(self), caps, &error);
    }
    if (error) {
        gst_event_unref(event);
        return report(self, error);
    }

    event = gpp_source_handle_event(&self->source, event);
    if (type == GST_EVENT_TAG) {
        const bool transposed = followed_now(self).transposed;
        const bool was_transposed = g_atomic_int_get(&self->transposed);
        g_atomic_int_set(&self->transposed, transposed);
        if (transposed != was_transposed && !scales(self))
            gst_base_transform_reconfigure_sink(base);
    }
    return parent_class->sink_event(base, event);
}

static gboolean query(GstBaseTransform *base, GstPadDirection direction, GstQuery *question)
{
    if (GST_QUERY_IS_SERIALIZED(question) && !is_running(GPP_TRANSFORM(base)))
        return FALSE;
    if (GST_QUERY_TYPE(question) == GST_QUERY_CONTEXT &&
        gpp_routes_answer_context_query(GST_ELEMENT(base), question))
        return TRUE;
    return parent_class->query(base, direction, question);
}

static gboolean decide_allocation(GstBaseTransform *base, GstQuery *answer)
{
    gpp_engine_decide_allocation(&GPP_TRANSFORM(base)->engine, answer);
    return TRUE;
}

static gboolean propose_allocation(GstBaseTransform *base, GstQuery *downstream, GstQuery *question)
{
    GppTransform *self = GPP_TRANSFORM(base);
    const GppSource *source = &self->source;
    /* A back end that fails here fails again on the first frame, which reports it. */
    if (self->engine.output.exporter && source->video.format)
        gpp_engine_choose_backend(&self->engine, &source, 1, NULL, 0, NULL);
    gpp_engine_propose_allocation(&self->engine, question);
    return TRUE;
}

/* Decides again when the properties or the source have changed. New caps need an allocation query,
 * which drains every queue downstream, so that happens only if the caps do differ. */
static gboolean follow_changes(GppTransform *self, GError **error)
{
    GstBaseTransform *base = GST_BASE_TRANSFORM(self);
    const GppFollowed now = followed_now(self), then = self->negotiated_for;
    if (!self->settings_changed && now.width == then.width && now.height == then.height &&
        now.transposed == then.transposed)
        return TRUE;
    if (!negotiate(self, now.transposed, error))
        return FALSE;

    g_autoptr(GstCaps) current = gst_pad_get_current_caps(base->srcpad);
    if (!current || !gst_caps_is_equal(current, self->engine.output.product.caps))
        gst_base_transform_reconfigure_src(base);
    return TRUE;
}

static GstFlowReturn submit_input_buffer(GstBaseTransform *base, gboolean discont, GstBuffer *frame)
{
    GppTransform *self = GPP_TRANSFORM(base);
    GError *error = NULL;
    gpp_transform_drop_pending(self);
    if (self->source.video.format && !gpp_buffer_is_gap(frame) &&
        !(refresh_settings(self, &error) && gpp_source_see_buffer(&self->source, frame, &error) &&
          follow_changes(self, &error))) {
        gst_buffer_unref(frame);
        return gpp_post_error(self, error);
    }
    return parent_class->submit_input_buffer(base, discont, frame);
}

/* Never called, but without it the base class would assume passthrough. */
static GstFlowReturn transform_unused(GstBaseTransform *base, GstBuffer *in, GstBuffer *out)
{
    g_return_val_if_reached(GST_FLOW_ERROR);
}

static void finalize(GObject *object)
{
    gpp_engine_clear(&GPP_TRANSFORM(object)->engine);
    gpp_source_reset(&GPP_TRANSFORM(object)->source);
    G_OBJECT_CLASS(parent_class)->finalize(object);
}

static void class_init(gpointer klass, gpointer unused)
{
    GObjectClass *object_class = klass;
    GstBaseTransformClass *transform_class = klass;
    parent_class = g_type_class_peek_parent(klass);

    object_class->dispatch_properties_changed = dispatch_properties_changed;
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
    transform_class->generate_output = gpp_transform_generate_output;
    transform_class->transform = transform_unused;
}

static void instance_init(GTypeInstance *instance, gpointer klass)
{
    GppTransform *self = GPP_TRANSFORM(instance);
    const GppGroup groups = ((GppTransformClass *)klass)->groups;
    gpp_engine_init(&self->engine, GST_ELEMENT(self), groups);
    self->engine.square_pixels = !(groups & GPP_GROUP_GEOMETRY);
    gst_base_transform_set_prefer_passthrough(GST_BASE_TRANSFORM(self), FALSE);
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

void gpp_transform_class_setup(GppTransformClass *klass, GppGroup groups, bool makes_video)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    klass->groups = groups;
    klass->makes_video = makes_video;
    object_class->set_property = set_property;
    object_class->get_property = get_property;
    gpp_engine_install_properties(object_class, groups);

    g_autoptr(GstCaps) input = gpp_video_template_caps();
    g_autoptr(GstCaps) output = gpp_output_template_caps(makes_video);
    gst_element_class_add_pad_template(
        GST_ELEMENT_CLASS(klass),
        gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, input));
    gst_element_class_add_pad_template(
        GST_ELEMENT_CLASS(klass), gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, output));
}
