/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The engine's life and configuration. A frame's way through it is in frame.c. */
#include "lib/engine/engine.h"

#include "lib/engine/choice.h"
#include "lib/log.h"
#include "lib/settings/describe.h"

enum {
    /* The first few start threads and touch new buffers. */
    N_TIMED_JOBS = 12,
};

void gpp_engine_init(GppEngine *engine, GppRole role, GstElement *element)
{
    gpp_log_init();
    gpp_meta_register();
    *engine = (GppEngine){
        .role = role,
        .element = element,
        .sources = g_ptr_array_new(),
        .slots = g_array_new(FALSE, TRUE, sizeof(GppSlot)),
        .imports = g_ptr_array_new(),
    };
    g_array_set_clear_func(engine->slots, (GDestroyNotify)gpp_slot_clear);
    gpp_properties_init(&engine->properties);
    gpp_properties_limit(&engine->properties, role.groups);
    gpp_stats_init(&engine->stats);
    gpp_gatherer_init(&engine->gatherer);
    gpp_memory_init(&engine->memory, element);
}

void gpp_engine_clear(GppEngine *engine)
{
    gpp_engine_stop(engine);
    gpp_gatherer_clear(&engine->gatherer);
    gpp_stats_clear(&engine->stats);
    gpp_properties_clear(&engine->properties);
    g_ptr_array_unref(engine->imports);
    g_array_unref(engine->slots);
    g_ptr_array_unref(engine->sources);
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
    gpp_engine_flush(engine);
    gpp_memory_stop(&engine->memory);
    gpp_output_clear(&engine->output);
    g_ptr_array_set_size(engine->sources, 0);
    g_clear_pointer(&engine->tables, gpp_table_cache_free);
    g_clear_pointer(&engine->settings, gpp_settings_unref);
    g_clear_pointer(&engine->negotiated_settings, gpp_settings_unref);
    engine->failed_backends = 0;
    engine->pictures = (GppPictures){0};
    engine->latest_warning = NULL;
    engine->backend_settled = engine->warned_of_spare_slots = engine->warned_of_landmarks = false;
}

gboolean gpp_engine_refresh(GppEngine *engine, GError **error)
{
    bool changed = false;
    return gpp_properties_refresh(&engine->properties, &engine->settings, &changed, error);
}

static bool batches_frames(const GppSettings *settings)
{
    return gpp_settings_number(settings, GPP_KEY_BATCH_FRAMES);
}

static int default_batch_size(const GppSettings *settings, int n_sources)
{
    const gint64 n_regions = (gint64)gpp_regions_count(settings) * n_sources;
    return n_regions && !batches_frames(settings) ? (int)MIN(n_regions, G_MAXINT)
                                                  : GPP_DEFAULT_BATCH_SIZE;
}

gboolean gpp_engine_region_space(const GppEngine *engine, const GppSource *source,
                                 GppRegionSpace *space, GError **error)
{
    const bool scales = engine->role.groups & GPP_GROUP_GEOMETRY;
    *space = (GppRegionSpace){
        .width = source->visible.width,
        .height = source->visible.height,
        .pixel_aspect = scales ? gpp_source_pixel_aspect(source) : 1,
        .orientation = gpp_source_orientation(source),
    };
    return gpp_source_crop(source, &space->bounds, error);
}

int gpp_engine_count_regions(const GppEngine *engine, const GppInput *input)
{
    const GppRegionSpace anywhere = {{0, 0, 1, 1}, 1, 1, .pixel_aspect = 1};
    GppGivenRegions given = input->regions;
    given.keep_places = true;
    GppRegionWalk walk = gpp_regions_walk(engine->settings, input->buffer, &anywhere, given);
    int count = 0;
    for (GppRegion region; gpp_regions_next(&walk, &region);)
        count++;
    return count;
}

static void add_pictures(const GppSettings *settings, const GppInput *input,
                         const GppRegionSpace *space, GppPictures *pictures)
{
    GppRegionWalk walk = gpp_regions_walk(settings, input->buffer, space, input->regions);
    for (GppRegion region; gpp_regions_next(&walk, &region);)
        if (!region.is_skipped)
            gpp_pictures_add(pictures, gpp_region_extent(&region, space));
}

static bool takes_metas(const GppSettings *settings)
{
    return gpp_settings_number(settings, GPP_KEY_REGIONS) == GPP_REGIONS_META;
}

void gpp_engine_see_pictures(GppEngine *engine, const GppInput *inputs, int n_inputs)
{
    GppPictures pictures = {0};
    GppRegionSpace space;
    for (int i = 0; i < n_inputs && gpp_size_follows_pictures(engine->settings); i++)
        if (gpp_engine_region_space(engine, inputs[i].source, &space, NULL))
            add_pictures(engine->settings, &inputs[i], &space, &pictures);
    /* One source's demand finds the regions of the settings by itself. */
    if (!engine->role.many_sources && !takes_metas(engine->settings) && n_inputs &&
        !inputs->regions.boxes && !inputs->regions.outlines)
        engine->pictures = (GppPictures){0};
    else if (pictures.widest.height)
        engine->pictures = pictures;
}

gboolean gpp_engine_demand(const GppEngine *engine, const GppSource *source,
                           GppOrientation orientation, GppDemand *demand, GError **error)
{
    const bool scales = engine->role.groups & GPP_GROUP_GEOMETRY;
    GppRegionSpace space;
    if (!gpp_engine_region_space(engine, source, &space, error))
        return FALSE;
    space.orientation = orientation;
    *demand = (GppDemand){
        .video = engine->role.makes_video,
        .sizing = scales ? GPP_SIZING_FREE : GPP_SIZING_SOURCE,
        .source = gpp_regions_typical(engine->settings, &space),
        .n_slots = default_batch_size(engine->settings, 1),
        .fps_n = source->video.info.fps_n,
        .fps_d = source->video.info.fps_d,
        .input = &source->video,
        .pictures = engine->pictures,
    };
    if (!demand->pictures.widest.height && gpp_size_follows_pictures(engine->settings) &&
        !takes_metas(engine->settings))
        add_pictures(engine->settings, &(GppInput){0}, &space, &demand->pictures);
    return TRUE;
}

GppDemand gpp_engine_demand_of_many(const GppEngine *engine, int n_sources, int fps_n, int fps_d)
{
    const bool whole = gpp_settings_number(engine->settings, GPP_KEY_REGIONS) == GPP_REGIONS_FRAME;
    return (GppDemand){
        .sizing = GPP_SIZING_NO_SOURCE,
        .pictures = engine->pictures,
        .n_slots = default_batch_size(engine->settings, MAX(n_sources, 1)),
        .n_pads = whole ? n_sources : 0,
        .fps_n = fps_n,
        .fps_d = fps_d,
    };
}

bool gpp_engine_is_stale(const GppEngine *engine, const GppDemand *demand)
{
    return engine->settings != engine->negotiated_settings ||
           demand->source.width != engine->negotiated_source.width ||
           demand->source.height != engine->negotiated_source.height ||
           gpp_elastic_size_changes(&engine->output.elastic, &demand->pictures);
}

static bool has_changed(const GppEngine *engine, GppKey key)
{
    return !engine->negotiated_settings ||
           gpp_settings_number(engine->settings, key) !=
               gpp_settings_number(engine->negotiated_settings, key);
}

static bool execution_has_changed(const GppEngine *engine)
{
    return has_changed(engine, GPP_KEY_BACKEND) || has_changed(engine, GPP_KEY_DEVICE) ||
           has_changed(engine, GPP_KEY_N_THREADS);
}

/* Encodings are straight lines, so two samples tell. */
static bool encode_alike(const GppEncoding *a, const GppEncoding *b)
{
    bool alike = true;
    for (int c = 0; c < gpp_order_channels(a->order); c++)
        alike &= gpp_encode(a, c, 0) == gpp_encode(b, c, 0) &&
                 gpp_encode(a, c, GPP_WHITE) == gpp_encode(b, c, GPP_WHITE);
    return alike;
}

bool gpp_engine_can_continue(const GppEngine *engine, const GppOutput *output)
{
    const GppOutput *now = &engine->output;
    return !execution_has_changed(engine) && !has_changed(engine, GPP_KEY_BATCH_FRAMES) &&
           now->clip_step == output->clip_step &&
           gst_caps_is_equal(now->product.caps, output->product.caps) &&
           encode_alike(&now->encoding, &output->encoding);
}

/* The colour as far as properties can say it, so that the line gives the same result anywhere. */
static void append_color(GString *line, const GppSource *source)
{
    const GppColorInUse color = gpp_source_color_in_use(source, NULL);
    if (!gpp_settings_given(source->settings, GPP_KEY_COLOR_MATRIX) &&
        g_str_has_prefix(color.matrix, "bt"))
        g_string_append_printf(line, " color-matrix=%s", color.matrix);
    if (!gpp_settings_given(source->settings, GPP_KEY_COLOR_RANGE))
        g_string_append_printf(line, " color-range=%s", color.range);
}

static void log_settings(const GppEngine *engine, GppSource *const *sources, int n_sources)
{
    if (gst_debug_category_get_threshold(GST_CAT_DEFAULT) < GST_LEVEL_INFO)
        return;
    GstElementFactory *factory = engine->element ? gst_element_get_factory(engine->element) : NULL;
    g_autofree char *settings =
        gpp_settings_describe(factory ? GST_OBJECT_NAME(factory) : "gpupreproc",
                              engine->role.groups, engine->settings, &engine->output.model);
    g_autoptr(GString) line = g_string_new(settings);
    if (!engine->role.many_sources && n_sources && sources[0]->video.format)
        append_color(line, sources[0]);
    GST_INFO_OBJECT(engine->element, "Effective settings: %s", line->str);

    for (int i = 0; i < n_sources; i++) {
        if (!sources[i]->video.format || !sources[i]->settings)
            continue;
        const GppColorInUse color = gpp_source_color_in_use(sources[i], NULL);
        GST_INFO_OBJECT(engine->element, "Effective colour: color-matrix=%s%s color-range=%s%s",
                        color.matrix, color.matrix_guessed ? " (guessed)" : "", color.range,
                        color.range_guessed ? " (guessed)" : "");
    }
}

/* A video model's time axis looks like a batch. A list of regions may grow, and pads may come. */
static void warn_of_spare_slots(GppEngine *engine)
{
    const int mode = gpp_settings_number(engine->settings, GPP_KEY_REGIONS);
    const int n_regions = gpp_regions_count(engine->settings);
    const int n_slots = engine->output.shape.batch_size;
    if (engine->warned_of_spare_slots || !(engine->role.groups & GPP_GROUP_TIME) ||
        batches_frames(engine->settings) || n_regions >= n_slots ||
        (mode != GPP_REGIONS_FRAME && mode != GPP_REGIONS_TILES))
        return;
    engine->warned_of_spare_slots = true;
    gpp_warn(engine->element,
             "The tensor has %d slots, but only %d will ever be filled. Set clip-length for a "
             "video model, or batch-frames=true to fill them from consecutive frames",
             n_slots, n_regions);
}

static void warn_of_settings(GppEngine *engine)
{
    const char *warning = engine->role.makes_video
                              ? NULL
                              : gpp_settings_warning(engine->settings, &engine->output.model);
    if (warning && warning != engine->latest_warning)
        gpp_warn(engine->element, "%s", warning);
    engine->latest_warning = warning;
}

void gpp_engine_set_output(GppEngine *engine, GppOutput *output, const GppDemand *demand,
                           GppSource *const *sources, int n_sources)
{
    if (!gpp_engine_can_continue(engine, output)) {
        gpp_engine_flush(engine);
        gpp_gatherer_set_policy(&engine->gatherer,
                                (GppGatherPolicy){output->shape.batch_size,
                                                  batches_frames(engine->settings),
                                                  output->shape.clip_length, output->clip_step});
    }
    if (execution_has_changed(engine)) {
        gpp_memory_set_backend(&engine->memory, NULL);
        engine->failed_backends = 0;
    }
    engine->backend_settled = false;
    if (!engine->memory.backend || output->product.size != engine->output.product.size ||
        demand->source.width != engine->negotiated_source.width)
        engine->n_jobs_timed = 0;

    gpp_output_clear(&engine->output);
    engine->output = *output;
    gpp_memory_set_output(&engine->memory, output->storage, &output->product);
    engine->memory.caches_surfaces = gpp_settings_number(engine->settings, GPP_KEY_CACHE_SURFACES);
    g_clear_pointer(&engine->negotiated_settings, gpp_settings_unref);
    engine->negotiated_settings = gpp_settings_ref(engine->settings);
    engine->negotiated_source = demand->source;
    g_ptr_array_set_size(engine->sources, 0);
    for (int i = 0; i < n_sources; i++)
        g_ptr_array_add(engine->sources, sources[i]);
    log_settings(engine, sources, n_sources);
    warn_of_spare_slots(engine);
    warn_of_settings(engine);
}

gboolean gpp_engine_choose_backend(GppEngine *engine, GError **error)
{
    /* An output that has been begun stays with its back end. */
    if (engine->backend_settled || engine->buffer)
        return TRUE;

    /* The choice lasts, so sources with no frame at hand count too. */
    const GArray *queued = engine->gatherer.frames;
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    for (guint i = 0; i < queued->len; i++) {
        g_ptr_array_add(sources, (gpointer)g_array_index(queued, GppQueuedFrame, i).source);
        g_ptr_array_add(frames, g_array_index(queued, GppQueuedFrame, i).buffer);
    }
    for (guint i = 0; i < engine->sources->len; i++) {
        GppSource *source = engine->sources->pdata[i];
        if (source->video.format && !g_ptr_array_find(sources, source, NULL))
            g_ptr_array_add(sources, source);
    }

    const GppChoice choice = {engine->negotiated_settings,
                              &engine->output,
                              (gpointer)sources->pdata,
                              (int)sources->len,
                              (gpointer)frames->pdata,
                              (int)frames->len,
                              engine->n_jobs_timed == N_TIMED_JOBS ? engine->shortest_job : 0};
    g_autoptr(GppBackend) backend =
        gpp_choose_backend(&engine->memory, &choice, &engine->failed_backends, error);
    if (!backend)
        return FALSE;
    if (backend != engine->memory.backend) {
        GST_INFO_OBJECT(engine->element, "Running on %s", backend->name);
        gpp_memory_set_backend(&engine->memory, backend);
        gpp_stats_set_backend(&engine->stats, backend->name);
        engine->backends_adopted++;
    }
    engine->backend_settled = frames->len > 0;
    return TRUE;
}

void gpp_engine_note_job_time(GppEngine *engine, GstClockTime time)
{
    if (engine->memory.backend->kind != GPP_BACKEND_CPU || engine->n_jobs_timed == N_TIMED_JOBS)
        return;
    engine->shortest_job = engine->n_jobs_timed ? MIN(engine->shortest_job, time) : time;
    if (++engine->n_jobs_timed == N_TIMED_JOBS)
        engine->backend_settled = false;
}
