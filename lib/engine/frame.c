/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame's way through the engine: gather, import, plan, run, package. */
#include "lib/engine/engine.h"
#include "lib/engine/package.h"
#include "lib/log.h"

static void count_skipped_regions(GppEngine *engine)
{
    GppGatherer *gatherer = &engine->gatherer;
    if (!gatherer->n_skipped)
        return;
    gpp_stats_add(&engine->stats, &(GppTally){.regions_skipped = gatherer->n_skipped});
    gatherer->n_skipped = 0;
    if (gatherer->lacks_landmarks && !engine->warned_of_landmarks)
        gpp_warn(engine->element,
                 "Regions are skipped that lack the %d landmarks of align; choose regions with "
                 "region-label, or give align a point for each of the detector's",
                 engine->negotiated_settings->alignment.n_points);
    engine->warned_of_landmarks |= gatherer->lacks_landmarks;
}

gboolean gpp_engine_push(GppEngine *engine, const GppInput *input, GppIntake *intake,
                         GError **error)
{
    const GppSettings *settings = engine->negotiated_settings;
    GppRegionSpace space;
    *intake = (GppIntake){0};
    if (input->source->settings->lens && !input->regions.outlines &&
        gpp_settings_number(settings, GPP_KEY_REGIONS) == GPP_REGIONS_META)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "calibration and regions=meta cannot combine, since the metas are in the "
                        "distorted frame; undistort with gpuresize before the detector");
    if (!gpp_engine_region_space(engine, input->source, &space, error))
        return FALSE;
    space.output = (GppExtent){engine->output.model.width, engine->output.model.height};
    gpp_gatherer_add(&engine->gatherer, settings, input, &space, intake);
    count_skipped_regions(engine);
    return TRUE;
}

static gboolean import_frame(GppEngine *engine, GppQueuedFrame *frame, GppTally *tally,
                             GError **error)
{
    const GppSource *source = frame->source;
    GppImport *import = frame->import =
        gpp_memory_import(&engine->memory, &source->video, frame->buffer, error);
    g_autoptr(GError) copy_cause = g_steal_pointer(&engine->memory.copy_cause);
    if (copy_cause)
        gpp_warn(engine->element, "Frames are copied on their way in: %s", copy_cause->message);
    if (!import)
        return FALSE;

    const int32_t right = source->visible.x + source->visible.width;
    const int32_t bottom = source->visible.y + source->visible.height;
    if (right > import->frame.width || bottom > import->frame.height)
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "The buffer holds a frame of %dx%d, but its caps and metas need %dx%d",
                        import->frame.width, import->frame.height, right, bottom);
    gpp_source_override_color(source, &import->frame.color);
    tally->color = gpp_source_color_in_use(source, &import->frame);
    tally->frames++;
    tally->bytes_copied += import->bytes_copied;
    if (frame->outcome)
        frame->outcome->tally = (GppTally){.frames = 1, .color = tally->color};
    return TRUE;
}

/* Moves the error into the frame's outcome, if it has one and the fault can be its own. */
static bool blame_frame(GppQueuedFrame *frame, GError **error)
{
    if (!frame->outcome || g_error_matches(*error, GPP_ERROR, GPP_ERROR_NO_MEMORY))
        return false;
    g_clear_error(&frame->outcome->error);
    frame->outcome->error = g_steal_pointer(error);
    return frame->has_failed = true;
}

/* A job's copies of input are those of the frames in host memory. */
static void note_routes(const GppGathered *gathered, const GppReport *report, GppRouteUse output)
{
    for (int i = 0; i < gathered->n_slots; i++) {
        const GppQueuedFrame *frame = gathered->slots[i].frame;
        if (!frame || !frame->outcome || frame->has_failed)
            continue;
        const GppImport *import = frame->import;
        const bool staged = report->input_bytes_copied && import->frame.plane[0].block.data;
        frame->outcome->tally.input = (GppRouteUse){import->route, import->bytes_copied || staged};
        frame->outcome->tally.output = output;
    }
}

/* A frame is imported once, for all its slots and outputs. */
static gboolean import(GppEngine *engine, const GppGathered *gathered, GppTally *tally,
                       GError **error)
{
    const GppQueuedFrame *latest = NULL;
    g_ptr_array_set_size(engine->imports, 0);
    for (int i = 0; i < gathered->n_slots; i++) {
        GppQueuedFrame *frame = gathered->slots[i].frame;
        if (!frame || frame == latest || frame->has_failed)
            continue;
        if (!frame->import && !import_frame(engine, frame, tally, error)) {
            if (blame_frame(frame, error))
                continue;
            return FALSE;
        }
        g_ptr_array_add(engine->imports, frame->import);
        tally->input.name = latest ? tally->input.name : frame->import->route;
        tally->input.copied |= frame->import->bytes_copied > 0;
        latest = frame;
    }
    return TRUE;
}

static gboolean plan_slot(GppEngine *engine, const GppAssignment *assigned, GppSlot *slot,
                          GppMapping *mapping, GError **error)
{
    const GppModelInput *model = &engine->output.model;
    const GppSource *source = assigned->frame->source;
    const GppRegionWalk *walk = &assigned->frame->walk;
    if (!gpp_region_map(&assigned->region, walk->settings, &model->scaling, &walk->space, mapping,
                        error))
        return FALSE;
    mapping->lens = source->settings->lens;
    mapping->frame_size = (GppExtent){source->visible.width, source->visible.height};
    if (gpp_mapping_is_warp(mapping) &&
        !gpp_output_check_warp(model, mapping->lens ? "calibration" : "a rotated or quad region",
                               error))
        return FALSE;
    const GppSlotRequest request = {
        .frame = &assigned->frame->import->frame,
        .visible = source->visible,
        .mapping = mapping,
        .repeats_edge =
            gpp_settings_number(walk->settings, GPP_KEY_REGION_EDGE) == GPP_REGION_EDGE_REPEAT,
        .scaling = &model->scaling,
        .width = model->width,
        .height = model->height,
        .order = model->values.order,
    };
    return gpp_plan_slot(&request, engine->tables, slot, error);
}

/* Planning a slot costs less than finding out whether it has changed, so every frame is planned. */
static gboolean plan(GppEngine *engine, const GppGathered *gathered, GError **error)
{
    const GppOutput *output = &engine->output;
    const bool is_clip = output->shape.clip_length > 1;
    if (!engine->geometry)
        engine->geometry = gpp_geometry_new(output->shape.batch_size);

    g_array_set_size(engine->slots, gathered->n_slots);
    for (int i = 0; i < gathered->n_slots; i++) {
        const GppAssignment *assigned = &gathered->slots[i];
        if (!assigned->frame || assigned->frame->has_failed || assigned->region.is_skipped)
            continue;
        GppSlotInfo info = {gathered->first_slot + i, assigned->region.id, assigned->region.origin,
                            assigned->region.index, .frame = assigned->frame->info};
        GppSlot *slot = &g_array_index(engine->slots, GppSlot, i);
        if (!plan_slot(engine, assigned, slot, &info.mapping, error)) {
            if (!blame_frame(assigned->frame, error))
                return FALSE;
            gpp_slot_clear(slot);
            continue;
        }
        if (is_clip)
            info.frame.pts = gathered->pts;
        if (!is_clip || gathered->completes)
            gpp_geometry_add_slot(engine->geometry, &info);
    }
    return TRUE;
}

static GstFlowReturn run(GppEngine *engine, const GppGathered *gathered, GppTally *tally,
                         GError **error)
{
    const GppOutput *output = &engine->output;
    const GstFlowReturn flow =
        engine->buffer ? GST_FLOW_OK : gpp_memory_acquire(&engine->memory, &engine->buffer, error);
    if (flow != GST_FLOW_OK)
        return flow;

    int n_slots = gathered->n_slots;
    while (engine->role.leaves_spare_slots && n_slots > 1 && !gathered->slots[n_slots - 1].frame)
        n_slots--;
    GppWrite write = {
        .output = engine->buffer,
        .offset = gpp_shape_frame_offset(output->shape, output->encoding.type, gathered->first_slot,
                                         gathered->time),
        .n_copies = gpp_shape_frame_copies(output->shape, gathered->time),
        .job = {(const GppSlot *)engine->slots->data, n_slots, output->encoding},
        .imports = (GppImport *const *)engine->imports->pdata,
        .n_imports = (int)engine->imports->len,
    };
    if (!gpp_memory_write(&engine->memory, &write, error))
        return GST_FLOW_ERROR;

    const GppReport *report = &write.report;
    GST_LOG_OBJECT(engine->element,
                   "%s ran %s from %s to %s, copying %" G_GUINT64_FORMAT
                   " bytes in and %" G_GUINT64_FORMAT " out",
                   engine->memory.backend->name, report->kernel, GST_STR_NULL(tally->input.name),
                   write.route, report->input_bytes_copied, report->output_bytes_copied);
    tally->bytes_copied += report->input_bytes_copied + report->output_bytes_copied;
    tally->input.copied |= report->input_bytes_copied > 0;
    tally->output = (GppRouteUse){write.route, report->output_bytes_copied > 0};
    note_routes(gathered, report, tally->output);
    return GST_FLOW_OK;
}

/* A batch inherits from its first frame, and a clip from its last, which gets its results. */
static void inherit(GppEngine *engine, const GppGathered *gathered)
{
    GppQueuedFrame *frame = gathered->slots[0].frame;
    if (engine->role.many_sources || gathered->first_slot > 0 ||
        gathered->time < engine->output.shape.clip_length - 1)
        return;
    gpp_package_inherit(engine->buffer, frame);
    if (engine->role.makes_video)
        gpp_package_video(engine->buffer, &engine->output, frame, &engine->geometry->slots[0]);
}

/* The frames that the next clip shares with this one are copied before this one leaves. So none is
 * resampled twice, and nothing is held but the clip that is being filled. */
static GstFlowReturn begin_next_clip(GppEngine *engine, GstBuffer **next, GppTally *tally,
                                     GError **error)
{
    const GArray *overlap = engine->output.overlap;
    const GstFlowReturn flow = gpp_memory_acquire(&engine->memory, next, error);
    if (flow != GST_FLOW_OK)
        return flow;
    for (const GppCopy *copy = (GppCopy *)overlap->data;
         copy < (GppCopy *)overlap->data + overlap->len; copy++)
        tally->bytes_copied += copy->bytes * copy->count;
    return gpp_memory_copy(&engine->memory, engine->buffer, *next, overlap, error) ? GST_FLOW_OK
                                                                                   : GST_FLOW_ERROR;
}

static GstBuffer *package(GppEngine *engine, const GppGathered *gathered)
{
    const GppModelInput *model = &engine->output.model;
    g_autoptr(GppGeometry) geometry = g_steal_pointer(&engine->geometry);
    GstBuffer *buffer = g_steal_pointer(&engine->buffer);
    geometry->width = model->width;
    geometry->height = model->height;
    geometry->batch_size = engine->gatherer.policy.n_slots;
    geometry->values = model->values;
    geometry->backend = gpp_stats_backend(&engine->stats);
    geometry->last_complete_frame = gathered->last_complete_frame;
    gpp_meta_attach(buffer, geometry);
    if (engine->role.many_sources)
        return buffer;

    if (GST_BUFFER_PTS(buffer) != gathered->pts)
        GST_BUFFER_DTS(buffer) = GST_CLOCK_TIME_NONE;
    GST_BUFFER_PTS(buffer) = gathered->pts;
    GST_BUFFER_DURATION(buffer) = gathered->duration;
    return buffer;
}

static GstFlowReturn process(GppEngine *engine, const GppGathered *gathered, GppTally *tally,
                             GError **error)
{
    if (!import(engine, gathered, tally, error) || !plan(engine, gathered, error))
        return GST_FLOW_ERROR;

    const GppQueuedFrame *frame = gathered->slots[0].frame;
    if (engine->role.makes_video &&
        gpp_package_can_pass_through(&engine->output, engine->memory.allocation, frame,
                                     &engine->geometry->slots[0].mapping)) {
        GstBuffer *unchanged = gst_buffer_ref(frame->buffer);
        gpp_gatherer_finish_job(&engine->gatherer);
        engine->buffer = gpp_package_pass_through(unchanged);
        tally->output.name = "passthrough";
        return GST_FLOW_OK;
    }

    const GstFlowReturn flow = run(engine, gathered, tally, error);
    if (flow == GST_FLOW_OK)
        inherit(engine, gathered);
    gpp_gatherer_finish_job(&engine->gatherer);
    return flow;
}

GstFlowReturn gpp_engine_pull(GppEngine *engine, GstBuffer **output, GError **error)
{
    GstFlowReturn flow = GST_FLOW_OK;
    GppGathered gathered;
    *output = NULL;
    while (flow == GST_FLOW_OK && !*output && gpp_gatherer_next(&engine->gatherer, &gathered)) {
        GppTally tally = {0};
        if (!gpp_engine_choose_backend(engine, error)) {
            flow = GST_FLOW_ERROR;
            break;
        }
        const GstClockTime start = gst_util_get_timestamp();
        flow = process(engine, &gathered, &tally, error);
        g_array_set_size(engine->slots, 0);
        g_autoptr(GstBuffer) next_clip = NULL;
        if (flow == GST_FLOW_OK && gathered.completes && engine->output.overlap)
            flow = begin_next_clip(engine, &next_clip, &tally, error);
        tally.processing_time = gst_util_get_timestamp() - start;
        gpp_stats_add(&engine->stats, &tally);
        gpp_engine_note_job_time(engine, tally.processing_time);
        if (flow == GST_FLOW_OK && gathered.completes) {
            *output = package(engine, &gathered);
            engine->buffer = g_steal_pointer(&next_clip);
        }
    }
    count_skipped_regions(engine);
    if (flow != GST_FLOW_OK)
        gpp_engine_flush(engine);
    return flow;
}

void gpp_engine_drain(GppEngine *engine)
{
    gpp_gatherer_drain(&engine->gatherer);
    if (!gpp_gatherer_is_filling(&engine->gatherer))
        gpp_engine_flush(engine);
}

void gpp_engine_flush(GppEngine *engine)
{
    gpp_gatherer_flush(&engine->gatherer);
    gst_clear_buffer(&engine->buffer);
    g_clear_pointer(&engine->geometry, gpp_geometry_unref);
}
