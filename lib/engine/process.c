/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame's way through the engine: import, plan, run. */
#include "lib/engine/engine.h"
#include "lib/engine/meta.h"
#include "lib/log.h"
#include "lib/memory/import.h"

GppImport *gpp_engine_import(GppEngine *engine, const GppSource *source, GstBuffer *frame,
                             GError **error)
{
    const GstClockTime start = gst_util_get_timestamp();
    g_autoptr(GError) refusal = NULL;
    GppImport *import = gpp_import_new(&engine->routes, engine->spare_imports, &source->video,
                                       frame, &refusal, error);
    if (refusal && !engine->warned_of_copy) {
        engine->warned_of_copy = true;
        GST_ELEMENT_WARNING(engine->routes.element, RESOURCE, FAILED,
                            ("Frames are copied on their way in: %s", refusal->message), (NULL));
    }
    if (!import)
        return NULL;

    const GppRect visible = source->visible;
    if (visible.x + visible.width > import->frame.width ||
        visible.y + visible.height > import->frame.height) {
        g_set_error(error, GPP_ERROR, GPP_ERROR_FRAME,
                    "The buffer holds a frame of %dx%d, but its caps and metas need %dx%d",
                    import->frame.width, import->frame.height, visible.x + visible.width,
                    visible.y + visible.height);
        gpp_import_unref(import);
        return NULL;
    }

    gpp_source_override_color(source, &import->frame.color);
    gpp_stats_add(&engine->stats, &(GppTally){
                                      .frames = 1,
                                      .bytes_copied = import->bytes_copied,
                                      .processing_time = gst_util_get_timestamp() - start,
                                      .input = {import->route, import->bytes_copied > 0},
                                  });
    return import;
}

static gboolean plan_pick(GppEngine *engine, const GppPick *pick, GppSlot *slot,
                          GppPlacement *placement, GError **error)
{
    const GppModelInput *model = &engine->output.model;
    const GppRect visible = pick->source->visible, crop = pick->crop;
    const GppSlotRequest request = {
        .frame = &pick->import->frame,
        .crop = {visible.x + crop.x, visible.y + crop.y, crop.width, crop.height},
        .pixel_aspect = engine->square_pixels ? 1 : gpp_source_pixel_aspect(pick->source),
        .direction = gpp_source_direction(pick->source),
        .scaling = &model->scaling,
        .width = model->width,
        .height = model->height,
        .order = model->values.order,
    };
    *placement = (GppPlacement){
        .frame = pick->import->buffer,
        .stream = pick->stream,
        .region_id = pick->region_id,
        .frame_width = visible.width,
        .frame_height = visible.height,
        .crop = crop,
        .direction = request.direction,
    };
    return gpp_plan_slot(&request, engine->tables, slot, &placement->scaled, error);
}

/* Planning a slot costs less than finding out whether it has changed, so every frame is planned. */
gboolean gpp_engine_plan(GppEngine *engine, GError **error)
{
    const GstClockTime start = gst_util_get_timestamp();
    for (int i = 0; i < engine->output.model.batch_size; i++) {
        gpp_slot_clear(&engine->slots[i]);
        engine->placements[i].frame = NULL;
        if (engine->picks[i].import &&
            !plan_pick(engine, &engine->picks[i], &engine->slots[i], &engine->placements[i], error))
            return FALSE;
    }
    gpp_stats_add(&engine->stats, &(GppTally){.processing_time = gst_util_get_timestamp() - start});
    return TRUE;
}

/* The slots of one frame are neighbours. */
static int list_imports(GppEngine *engine)
{
    int count = 0;
    for (int i = 0; i < engine->output.model.batch_size; i++) {
        GppImport *import = engine->picks[i].import;
        if (import && (!count || engine->imports[count - 1] != import))
            engine->imports[count++] = import;
    }
    return count;
}

static gboolean run_job(GppEngine *engine, const GppJob *job, GppExport *export, GppReport *report,
                        GError **error)
{
    const GppExporter *exporter = engine->output.exporter;
    GppImport *const *imports = export->imports;
    const int n_imports = export->n_imports;
    for (int i = 0; i < n_imports; i++)
        if (imports[i]->importer->before_job)
            imports[i]->importer->before_job(imports[i]);
    const gboolean ran = exporter->run
                             ? exporter->run(&engine->routes, export, job, report, error)
                             : gpp_backend_run(engine->routes.backend, job, report, error);
    for (int i = 0; i < n_imports; i++)
        if (imports[i]->importer->after_job)
            imports[i]->importer->after_job(imports[i]);
    return ran;
}

static gboolean launch(GppEngine *engine, GstBuffer *buffer, GError **error)
{
    const GstClockTime start = gst_util_get_timestamp();
    const GppOutput *output = &engine->output;
    GppExport export = {.buffer = buffer,
                        .target = output->product.target,
                        .imports = engine->imports,
                        .n_imports = list_imports(engine)};
    if (!output->exporter->begin(&engine->routes, &output->product, &export, error))
        return FALSE;

    const GppJob job = {engine->slots, output->model.batch_size, output->encoding, export.target};
    GppReport report;
    const gboolean ran = run_job(engine, &job, &export, &report, error);
    if (!output->exporter->end(&engine->routes, &export, ran ? error : NULL) || !ran)
        return FALSE;

    const GppImport *first = engine->imports[0];
    bool input_copied = report.input_bytes_copied > 0;
    for (int i = 0; i < export.n_imports; i++)
        input_copied |= engine->imports[i]->bytes_copied > 0;
    GST_LOG_OBJECT(engine->routes.element,
                   "%s ran %s from %s to %s, copying %" G_GUINT64_FORMAT
                   " bytes in and %" G_GUINT64_FORMAT " out",
                   engine->routes.backend->name, report.kernel, first->route, export.route,
                   report.input_bytes_copied, report.output_bytes_copied);
    gpp_stats_add(&engine->stats,
                  &(GppTally){
                      .bytes_copied = report.input_bytes_copied + report.output_bytes_copied,
                      .processing_time = gst_util_get_timestamp() - start,
                      .input = {first->route, input_copied},
                      .output = {export.route, report.output_bytes_copied > 0},
                  });
    return TRUE;
}

static GstFlowReturn acquire_output(GppEngine *engine, GstBuffer **buffer, GError **error)
{
    const GppOutput *output = &engine->output;
    if (!engine->pool)
        engine->pool = output->exporter->new_pool(&engine->routes, &output->product,
                                                  engine->allocation, error);
    if (!engine->pool)
        return GST_FLOW_ERROR;

    GstFlowReturn flow = GST_FLOW_ERROR;
    if (gst_buffer_pool_is_active(engine->pool) || gst_buffer_pool_set_active(engine->pool, TRUE))
        flow = gst_buffer_pool_acquire_buffer(engine->pool, buffer, NULL);
    /* A pool gives no cause. A lost device, which is the other one, fails the wait too. */
    if (flow == GST_FLOW_ERROR && gpp_backend_finish(engine->routes.backend, error))
        g_set_error(error, GPP_ERROR, GPP_ERROR_NO_MEMORY,
                    "Out of memory for an output buffer of %zu bytes on %s; use a smaller size or "
                    "batch, or hold fewer buffers downstream",
                    output->product.size, engine->routes.backend->name);
    return flow;
}

GstFlowReturn gpp_engine_run(GppEngine *engine, GstBuffer **output)
{
    GError *error = NULL;
    g_autoptr(GstBuffer) buffer = NULL;
    const GstFlowReturn flow = acquire_output(engine, &buffer, &error);
    if (flow != GST_FLOW_OK || !launch(engine, buffer, &error))
        return error ? gpp_post_error(engine->routes.element, error) : flow;

    gpp_engine_attach_meta(engine, buffer);
    *output = g_steal_pointer(&buffer);
    return GST_FLOW_OK;
}

void gpp_engine_attach_meta(GppEngine *engine, GstBuffer *buffer)
{
    const bool announce = gpp_settings_number(engine->settings, GPP_KEY_POST_MESSAGES);
    gpp_meta_attach(buffer, &engine->output.model, engine->placements, engine->routes.backend->name,
                    announce ? engine->routes.element : NULL);
}
