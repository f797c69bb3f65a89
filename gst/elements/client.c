/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/client.h"

#include "lib/engine/offers.h"
#include "lib/engine/video-caps.h"
#include "lib/log.h"
#include "lib/meta-structure.h"

void gpp_client_init(GppClient *client, gpointer element, GppRole role, GstPad *src_pad)
{
    gpp_engine_init(&client->engine, role, element);
    client->src_pad = src_pad;
}

gboolean gpp_client_start(GppClient *client)
{
    GError *error = NULL;
    /* The model may be another one by now. */
    gpp_properties_set_fallback(&client->engine.properties, NULL);
    if (gpp_engine_start(&client->engine, &error))
        return TRUE;
    gpp_post_error(client->engine.element, error);
    return FALSE;
}

void gpp_client_stop(GppClient *client)
{
    gpp_engine_stop(&client->engine);
    client->has_answered_allocation = false;
}

static gboolean ask_upstream_to_reconfigure(GstElement *element, GstPad *pad, gpointer unused)
{
    gst_pad_push_event(pad, gst_event_new_reconfigure());
    return TRUE;
}

static void announce_backend(GppClient *client)
{
    const GppEngine *engine = &client->engine;
    if (client->backends_announced == engine->backends_adopted)
        return;
    client->backends_announced = engine->backends_adopted;
    g_object_notify(G_OBJECT(engine->element), "active-backend");

    /* What upstream was offered is another back end's memory, or nothing. */
    if (client->has_answered_allocation && engine->memory.backend->kind != GPP_BACKEND_CPU)
        gst_element_foreach_sink_pad(engine->element, ask_upstream_to_reconfigure, NULL);
}

static void post_geometry(GstElement *element, const GppGeometry *geometry)
{
    for (int i = 0; i < geometry->n_slots; i++)
        gst_element_post_message(
            element,
            gst_message_new_element(GST_OBJECT(element),
                                    gpp_geometry_describe_slot(geometry, &geometry->slots[i])));
}

GstFlowReturn gpp_client_pull(GppClient *client, GstBuffer **output)
{
    GppEngine *engine = &client->engine;
    GError *error = NULL;
    const GstFlowReturn flow = gpp_engine_pull(engine, output, &error);
    announce_backend(client);
    if (*output && gpp_settings_number(engine->settings, GPP_KEY_POST_MESSAGES))
        post_geometry(engine->element, gpp_meta_get(*output));
    return error ? gpp_post_error(engine->element, error) : flow;
}

bool gpp_query_is_preprocessing(GstQuery *query)
{
    return GST_QUERY_TYPE(query) == GST_QUERY_CUSTOM &&
           gst_structure_has_name(gst_query_get_structure(query), GPP_PREPROCESSING_QUERY);
}

gboolean gpp_client_consult_model(GppClient *client, GError **error)
{
    GppEngine *engine = &client->engine;
    if (!engine->role.makes_video) {
        g_autoptr(GstQuery) query = gst_query_new_custom(
            GST_QUERY_CUSTOM, gst_structure_new_empty(GPP_PREPROCESSING_QUERY));
        gst_pad_peer_query(client->src_pad, query);
        gpp_properties_set_fallback(&engine->properties, gst_query_get_structure(query));
    }
    return gpp_engine_refresh(engine, error);
}

gboolean gpp_client_negotiate(GppClient *client, const GppDemand *demand, GppOutput *output,
                              GError **error)
{
    g_autoptr(GstCaps) peer = gst_pad_peer_query_caps(client->src_pad, NULL);
    return gpp_negotiate(client->engine.settings, demand, peer, output, error);
}

bool gpp_client_needs_new_caps(GppClient *client)
{
    g_autoptr(GstCaps) sent = gst_pad_get_current_caps(client->src_pad);
    return !sent || !gst_caps_is_equal(sent, client->engine.output.product.caps);
}

GstCaps *gpp_client_sink_caps(GppClient *client)
{
    g_autoptr(GppSettingsRef) settings = gpp_properties_settings(&client->engine.properties, NULL);
    return gpp_video_usable_caps(settings);
}

/* Past what a fraction holds, it is `otherwise`. */
static GValue scale_fraction(const GValue *rate, int frames, int outputs, int otherwise)
{
    GValue scaled = G_VALUE_INIT;
    int fps_n, fps_d;
    const bool fits = gst_util_fraction_multiply(gst_value_get_fraction_numerator(rate),
                                                 gst_value_get_fraction_denominator(rate), frames,
                                                 outputs, &fps_n, &fps_d);
    gst_value_set_fraction(g_value_init(&scaled, GST_TYPE_FRACTION), fits ? fps_n : otherwise,
                           fits ? fps_d : 1);
    return scaled;
}

/* A rate, a range or a list, times frames / outputs. */
static GValue scale_rates(const GValue *rates, int frames, int outputs)
{
    GValue scaled = G_VALUE_INIT;
    if (GST_VALUE_HOLDS_FRACTION(rates))
        return scale_fraction(rates, frames, outputs, 0);
    g_value_init(&scaled, G_VALUE_TYPE(rates));
    if (GST_VALUE_HOLDS_FRACTION_RANGE(rates)) {
        const GValue least =
            scale_fraction(gst_value_get_fraction_range_min(rates), frames, outputs, 0);
        const GValue most =
            scale_fraction(gst_value_get_fraction_range_max(rates), frames, outputs, G_MAXINT);
        gst_value_set_fraction_range(&scaled, &least, &most);
    }
    for (guint i = 0; GST_VALUE_HOLDS_LIST(rates) && i < gst_value_list_get_size(rates); i++) {
        GValue item = scale_rates(gst_value_list_get_value(rates, i), frames, outputs);
        gst_value_list_append_and_take_value(&scaled, &item);
    }
    return scaled;
}

/* The rate of frames that gives downstream's one structure its rate of outputs. */
static void ask_for_rate(const GppSettings *settings, const GstCaps *downstream, GstCaps *ours)
{
    const GValue *rates =
        gst_structure_get_value(gst_caps_get_structure(downstream, 0), "framerate");
    int frames = 1, outputs = 1;
    if (!rates ||
        (settings && !gpp_peer_frames_per_output(settings, downstream, &frames, &outputs)))
        return;
    g_auto(GValue) scaled = scale_rates(rates, frames, outputs);
    gst_caps_set_value(ours, "framerate", &scaled);
}

GstCaps *gpp_pass_rates_upstream(const GppSettings *settings, const GstCaps *downstream,
                                 GstCaps *ours)
{
    GstCaps *rates = gst_caps_new_empty();
    for (guint i = 0; i < gst_caps_get_size(downstream); i++) {
        GstCaps *with_rate = gst_caps_copy(ours);
        g_autoptr(GstCaps) one = gst_caps_copy_nth(downstream, i);
        ask_for_rate(settings, one, with_rate);
        rates = gst_caps_merge(rates, with_rate);
    }
    if (!gst_caps_is_empty(rates))
        gst_caps_replace(&ours, rates);
    gst_caps_unref(rates);
    return ours;
}

static void post_pool_failure(GstElement *element, GError *error)
{
    gpp_post_error(element, error);
}

void gpp_client_propose_allocation(GppClient *client, GstQuery *query)
{
    GppEngine *engine = &client->engine;
    /* A back end that fails here fails again on the first frame, which reports it. One source of
     * many says too little to choose by. */
    if (engine->negotiated_settings && !engine->role.many_sources) {
        gpp_engine_choose_backend(engine, NULL);
        announce_backend(client);
    }
    GstCaps *caps;
    GppVideo video;
    gst_query_parse_allocation(query, &caps, NULL);
    const bool known = caps && gst_caps_is_fixed(caps) && gpp_video_from_caps(&video, caps, NULL);
    gpp_memory_propose_allocation(&engine->memory, query, known ? &video : NULL, post_pool_failure);
    /* pngdec writes 16-bit colour one sample late, and so ends past the frame. */
    if (known && GST_VIDEO_INFO_FORMAT(&video.info) == GST_VIDEO_FORMAT_ARGB64)
        gst_query_add_allocation_param(query, NULL,
                                       &(GstAllocationParams){.padding = sizeof(guint16)});
    client->has_answered_allocation = true;
}

gboolean gpp_client_answer_context_query(GppClient *client, GstQuery *query)
{
    return GST_QUERY_TYPE(query) == GST_QUERY_CONTEXT &&
           gpp_memory_answer_context_query(client->engine.element, query);
}

void gpp_client_add_pad_templates(gpointer klass, GppRole role, GType sink_type, GType src_type)
{
    g_autoptr(GstCaps) input = gpp_video_template_caps();
    g_autoptr(GstCaps) output = gpp_output_template_caps(role.makes_video);
    gst_element_class_add_pad_template(
        klass, gst_pad_template_new_with_gtype(role.many_sources ? "sink_%u" : "sink", GST_PAD_SINK,
                                               role.many_sources ? GST_PAD_REQUEST : GST_PAD_ALWAYS,
                                               input, sink_type));
    gst_element_class_add_pad_template(
        klass,
        gst_pad_template_new_with_gtype("src", GST_PAD_SRC, GST_PAD_ALWAYS, output, src_type));
}
