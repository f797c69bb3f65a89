/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One frame becomes no buffer, one or several. */
#include "gst/elements/transform.h"
#include "gst/engine/carry.h"
#include "gst/engine/passthrough.h"
#include "gst/engine/regions.h"
#include "gst/log.h"
#include "gst/memory/import.h"

#define VIDEO_FLAGS (GST_VIDEO_BUFFER_FLAG_LAST - GST_BUFFER_FLAG_LAST)
/* Flags that say something about the stream, and not about the frame's memory or fields. */
#define STREAM_FLAGS                                                                \
    (GST_BUFFER_FLAG_LIVE | GST_BUFFER_FLAG_DECODE_ONLY | GST_BUFFER_FLAG_DISCONT | \
     GST_BUFFER_FLAG_RESYNC | GST_BUFFER_FLAG_CORRUPTED | GST_BUFFER_FLAG_MARKER |  \
     GST_BUFFER_FLAG_DROPPABLE)

static GstFlowReturn push_gap(GstBaseTransform *base, GstBuffer *frame)
{
    GstClockTime time = GST_BUFFER_PTS(frame);
    if (!GST_CLOCK_TIME_IS_VALID(time))
        time = base->segment.start;
    if (gst_pad_push_event(base->srcpad, gst_event_new_gap(time, GST_BUFFER_DURATION(frame))))
        return GST_FLOW_OK;
    return GST_PAD_IS_FLUSHING(base->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_OK;
}

/* Fills the slots, beginning with `next`. Returns whether that holds a further region. */
static bool pick_regions(GppTransform *self, GppImport *import, GppRegionWalk *walk,
                         GppRegion *next)
{
    bool more = true;
    for (int i = 0; i < self->engine.output.model.batch_size; i++) {
        self->engine.picks[i] =
            more ? (GppPick){import, &self->source, next->rect, 0, next->id} : (GppPick){0};
        more = more && gpp_regions_next(walk, next);
    }
    return more;
}

static void inherit(GppTransform *self, GstBuffer *output, GstBuffer *frame)
{
    const GppEngine *engine = &self->engine;
    gst_buffer_copy_into(output, frame, GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    GST_BUFFER_FLAG_SET(output, GST_BUFFER_FLAGS(frame) & STREAM_FLAGS);
    if (engine->output.product.is_video)
        gpp_carry_video_metas(output, &engine->placements[0], &self->source.video.info,
                              &engine->output.product.info);
    else
        gpp_carry_plain_metas(output, frame);
}

/* Pushes all buffers but the last. Leaves `output` NULL if the frame can pass as it is. */
static GstFlowReturn process_regions(GppTransform *self, GppImport *import, GppRegionWalk *walk,
                                     GppRegion next, GstBuffer **output)
{
    for (bool first = true;; first = false) {
        GError *error = NULL;
        const bool more = pick_regions(self, import, walk, &next);
        if (!gpp_engine_plan(&self->engine, &error))
            return gpp_post_error(self, error);
        if (gpp_engine_can_pass_through(&self->engine))
            return GST_FLOW_OK;

        GstFlowReturn flow = gpp_engine_run(&self->engine, output);
        if (flow != GST_FLOW_OK)
            return flow;
        inherit(self, *output, import->buffer);
        if (!first)
            GST_BUFFER_FLAG_UNSET(*output, GST_BUFFER_FLAG_DISCONT);
        if (!more)
            return GST_FLOW_OK;

        flow = gst_pad_push(GST_BASE_TRANSFORM_SRC_PAD(self), g_steal_pointer(output));
        if (flow != GST_FLOW_OK)
            return flow;
    }
}

static GstBuffer *pass_through(GppEngine *engine, GstBuffer *frame)
{
    /* A shared buffer is copied without its pixels, and then keeps them from going back to their
     * pool while it lives. */
    if (!gst_buffer_is_writable(frame)) {
        g_autoptr(GstBuffer) shared = frame;
        frame = gst_buffer_copy(shared);
        gst_buffer_add_parent_buffer_meta(frame, shared);
    }
    GST_BUFFER_FLAG_UNSET(frame, VIDEO_FLAGS);
    engine->placements[0].frame = frame;
    gpp_engine_attach_meta(engine, frame);
    gpp_stats_add(&engine->stats, &(GppTally){.output = {"passthrough"}});
    return frame;
}

GstFlowReturn gpp_transform_generate_output(GstBaseTransform *base, GstBuffer **output)
{
    GppTransform *self = GPP_TRANSFORM(base);
    GppEngine *engine = &self->engine;
    const GppSource *source = &self->source;
    g_autoptr(GstBuffer) frame = g_steal_pointer(&base->queued_buf);
    *output = NULL;
    if (!frame)
        return GST_FLOW_OK;
    if (!source->video.format || !engine->output.exporter)
        return GST_FLOW_NOT_NEGOTIATED;
    if (gpp_buffer_is_gap(frame))
        return push_gap(base, frame);

    GError *error = NULL;
    GppRect crop;
    if (!gpp_source_crop(source, &crop, &error) ||
        !gpp_engine_choose_backend(engine, &source, &frame, 1, &error))
        return gpp_post_error(self, error);

    GppRegion first;
    GppRegionWalk walk = gpp_regions_walk(engine->settings, frame, crop);
    if (!gpp_regions_next(&walk, &first))
        return push_gap(base, frame);

    GppImport *import = gpp_engine_import(engine, source, frame, &error);
    if (!import)
        return gpp_post_error(self, error);
    const GstFlowReturn flow = process_regions(self, import, &walk, first, output);
    gpp_import_unref(import);

    if (flow == GST_FLOW_OK && !*output)
        *output = pass_through(engine, g_steal_pointer(&frame));
    return flow;
}
