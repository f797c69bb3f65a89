/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The engine's life and configuration. Frames go through process.c. */
#include "lib/engine/engine.h"

#include "lib/engine/choice.h"
#include "lib/engine/video-caps.h"
#include "lib/log.h"
#include "lib/memory/import.h"
#include "lib/settings/describe.h"

enum {
    PROP_ACTIVE_BACKEND = GPP_N_KEYS,
    PROP_STATS,
};

void gpp_engine_init(GppEngine *engine, GstElement *element, GppGroup groups)
{
    *engine = (GppEngine){.groups = groups, .routes.element = element};
    gpp_properties_init(&engine->properties);
    gpp_stats_init(&engine->stats);
    engine->spare_imports = gst_atomic_queue_new(4);
}

void gpp_engine_clear(GppEngine *engine)
{
    gpp_engine_stop(engine);
    gpp_import_spares_free(engine->spare_imports);
    gpp_stats_clear(&engine->stats);
    gpp_properties_clear(&engine->properties);
}

void gpp_engine_install_properties(GObjectClass *klass, GppGroup groups)
{
    const GParamFlags flags = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;
    gpp_keys_install(klass, groups);
    g_object_class_install_property(
        klass, PROP_ACTIVE_BACKEND,
        g_param_spec_string("active-backend", NULL,
                            "What runs now, such as cpu/avx2 or cuda/NVIDIA H100", NULL, flags));
    g_object_class_install_property(
        klass, PROP_STATS,
        g_param_spec_boxed("stats", NULL,
                           "Totals since the start, and the memory routes of the latest frame",
                           GST_TYPE_STRUCTURE, flags));
}

void gpp_engine_get_property(GppEngine *engine, guint id, GValue *value)
{
    if (id == PROP_ACTIVE_BACKEND)
        g_value_take_string(value, gpp_stats_dup_backend(&engine->stats));
    else if (id == PROP_STATS)
        g_value_take_boxed(value, gpp_stats_to_structure(&engine->stats, engine->counts_dropped));
    else
        gpp_properties_get(&engine->properties, id, value);
}

static void drop_pool(GppEngine *engine)
{
    if (engine->pool)
        gst_buffer_pool_set_active(engine->pool, FALSE);
    gst_clear_object(&engine->pool);
}

static void drop_backend(GppEngine *engine)
{
    g_datalist_clear(&engine->routes.state);
    drop_pool(engine);
    g_clear_pointer(&engine->routes.backend, gpp_backend_unref);
    engine->backend_settled = false;
}

static void drop_output(GppEngine *engine)
{
    for (int i = 0; engine->slots && i < engine->output.model.batch_size; i++)
        gpp_slot_clear(&engine->slots[i]);
    g_clear_pointer(&engine->picks, g_free);
    g_clear_pointer(&engine->slots, g_free);
    g_clear_pointer(&engine->placements, g_free);
    g_clear_pointer(&engine->imports, g_free);
    gpp_output_clear(&engine->output);
}

gboolean gpp_engine_start(GppEngine *engine, GError **error)
{
    gpp_stats_reset(&engine->stats);
    gpp_properties_reload(&engine->properties);
    engine->settings = gpp_properties_settings(&engine->properties, error);
    if (engine->settings)
        engine->tables = gpp_table_cache_new();
    return engine->settings != NULL;
}

void gpp_engine_stop(GppEngine *engine)
{
    drop_backend(engine);
    drop_output(engine);
    gst_clear_query(&engine->allocation);
    g_clear_pointer(&engine->tables, gpp_table_cache_free);
    g_clear_pointer(&engine->settings, gpp_settings_unref);
    engine->failed_backends = 0;
    engine->pool_offered = engine->warned_of_copy = false;
    engine->routes.asked_for_cuda_context = false;
}

static bool execution_differs(const GppSettings *a, const GppSettings *b)
{
    static const GppKey keys[] = {GPP_KEY_BACKEND, GPP_KEY_DEVICE, GPP_KEY_N_THREADS};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (gpp_settings_number(a, keys[i]) != gpp_settings_number(b, keys[i]))
            return true;
    return false;
}

gboolean gpp_engine_refresh(GppEngine *engine, bool *changed, GError **error)
{
    g_autoptr(GppSettingsRef) before = gpp_settings_ref(engine->settings);
    if (!gpp_properties_refresh(&engine->properties, &engine->settings, changed, error))
        return FALSE;
    if (execution_differs(before, engine->settings)) {
        drop_backend(engine);
        engine->failed_backends = 0;
    }
    return TRUE;
}

static void log_settings(GppEngine *engine)
{
    if (gst_debug_category_get_threshold(GST_CAT_DEFAULT) < GST_LEVEL_INFO)
        return;
    GstElement *element = engine->routes.element;
    g_autofree char *line =
        gpp_settings_describe(GST_OBJECT_NAME(gst_element_get_factory(element)), engine->groups,
                              engine->settings, &engine->output.model);
    GST_INFO_OBJECT(element, "Effective settings: %s", line);
}

gboolean gpp_engine_negotiate(GppEngine *engine, GstPad *src_pad, const GppDemand *demand,
                              GError **error)
{
    GppOutput output;
    g_autoptr(GstCaps) peer = gst_pad_peer_query_caps(src_pad, NULL);
    if (!gpp_negotiate(engine->settings, demand, peer, &output, error))
        return FALSE;

    const GstCaps *before = engine->output.product.caps;
    if (!before || !gst_caps_is_equal(before, output.product.caps)) {
        drop_pool(engine);
        gst_clear_query(&engine->allocation);
    }
    drop_output(engine);
    engine->output = output;
    engine->picks = g_new0(GppPick, output.model.batch_size);
    engine->slots = g_new0(GppSlot, output.model.batch_size);
    engine->placements = g_new0(GppPlacement, output.model.batch_size);
    engine->imports = g_new0(GppImport *, output.model.batch_size);
    engine->backend_settled = false;
    log_settings(engine);
    return TRUE;
}

void gpp_engine_decide_allocation(GppEngine *engine, GstQuery *query)
{
    /* A tensor pool owes nothing to downstream, and pinned memory is slow to allocate again. */
    if (engine->output.product.is_video)
        drop_pool(engine);
    gst_clear_query(&engine->allocation);
    engine->allocation = gst_query_new_allocation(engine->output.product.caps, TRUE);

    if (gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL))
        gst_query_add_allocation_meta(engine->allocation, GST_VIDEO_META_API_TYPE, NULL);
    while (gst_query_get_n_allocation_pools(query)) {
        g_autoptr(GstBufferPool) pool = NULL;
        guint size, min_buffers, max_buffers;
        gst_query_parse_nth_allocation_pool(query, 0, &pool, &size, &min_buffers, &max_buffers);
        gst_query_add_allocation_pool(engine->allocation, pool, size, min_buffers, max_buffers);
        gst_query_remove_nth_allocation_pool(query, 0);
    }
}

static gboolean ask_upstream_to_reconfigure(GstElement *element, GstPad *pad, gpointer unused)
{
    gst_pad_push_event(pad, gst_event_new_reconfigure());
    return TRUE;
}

static void adopt_backend(GppEngine *engine, GppBackend *backend)
{
    GstElement *element = engine->routes.element;
    drop_backend(engine);
    engine->routes.backend = gpp_backend_ref(backend);
    GST_INFO_OBJECT(element, "Running on %s", backend->name);
    gpp_stats_set_backend(&engine->stats, backend->name);
    g_object_notify(G_OBJECT(element), "active-backend");

    /* What upstream was offered is another back end's memory, or nothing. */
    if (engine->pool_offered && backend->kind != GPP_BACKEND_CPU)
        gst_element_foreach_sink_pad(element, ask_upstream_to_reconfigure, NULL);
}

gboolean gpp_engine_choose_backend(GppEngine *engine, const GppSource *const *sources,
                                   int n_sources, GstBuffer *const *frames, int n_frames,
                                   GError **error)
{
    if (engine->backend_settled)
        return TRUE;
    const GppChoice choice = {engine->settings, &engine->output, sources,
                              n_sources,        frames,          n_frames};
    g_autoptr(GppBackend) backend =
        gpp_choose_backend(&engine->routes, &choice, &engine->failed_backends, error);
    if (!backend)
        return FALSE;
    if (backend != engine->routes.backend)
        adopt_backend(engine, backend);
    engine->backend_settled = n_frames > 0;
    return TRUE;
}

/* Frames that pass through stay away from their pool for as long as downstream holds them. */
static guint frames_held_downstream(const GppEngine *engine, const GppVideo *video)
{
    const GstVideoInfo *output = &engine->output.product.info;
    guint held = 0;
    if (engine->allocation && gst_query_get_n_allocation_pools(engine->allocation) &&
        output->finfo == video->info.finfo && output->width == video->info.width &&
        output->height == video->info.height)
        gst_query_parse_nth_allocation_pool(engine->allocation, 0, NULL, NULL, &held, NULL);
    return held;
}

static void propose_pool(GppEngine *engine, GstQuery *query)
{
    GstCaps *caps;
    gboolean wants_pool;
    GppVideo video;
    gst_query_parse_allocation(query, &caps, &wants_pool);
    if (!wants_pool || !caps || !gst_caps_is_fixed(caps) ||
        !gpp_video_from_caps(&video, caps, NULL) || !video.importer->new_pool)
        return;
    g_autoptr(GstBufferPool) pool = video.importer->new_pool(&engine->routes, &video);
    if (!pool)
        return;

    guint size = (guint)video.info.size;
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, size, 0, 0);
    if (!gst_buffer_pool_set_config(pool, config))
        return;
    g_autoptr(GstStructure) accepted = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_get_params(accepted, NULL, &size, NULL, NULL);
    gst_query_add_allocation_pool(query, pool, size, frames_held_downstream(engine, &video), 0);
}

void gpp_engine_propose_allocation(GppEngine *engine, GstQuery *query)
{
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    gst_query_add_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, NULL);
    if (engine->routes.backend)
        propose_pool(engine, query);
    engine->pool_offered = true;
}
