/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One frame becomes no buffer, one or several. */
#include "gst/elements/transform.h"
#include "lib/engine/carry.h"
#include "lib/engine/passthrough.h"
#include "lib/engine/regions.h"
#include "lib/log.h"
#include "lib/memory/import.h"

#define VIDEO_FLAGS (GST_VIDEO_BUFFER_FLAG_LAST - GST_BUFFER_FLAG_LAST)
/* Flags that say something about the stream, and not about the frame's memory or fields. The base
 * class adds DISCONT, to the first buffer after one. */
#define STREAM_FLAGS                                                               \
    (GST_BUFFER_FLAG_LIVE | GST_BUFFER_FLAG_DECODE_ONLY | GST_BUFFER_FLAG_RESYNC | \
     GST_BUFFER_FLAG_CORRUPTED | GST_BUFFER_FLAG_MARKER | GST_BUFFER_FLAG_DROPPABLE)

static GstFlowReturn push_gap(GstBaseTransform *base, GstBuffer *frame)
{
    GstClockTime time = GST_BUFFER_PTS(frame);
    if (!GST_CLOCK_TIME_IS_VALID(time))
        time = base->segment.start;
    if (gst_pad_push_event(base->srcpad, gst_event_new_gap(time, GST_BUFFER_DURATION(frame))))
        return GST_FLOW_OK;
    return GST_PAD_IS_FLUSHING(base->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_OK;
}

void gpp_transform_drop_pending(GppTransform *self)
{
    g_clear_pointer(&self->pending.import, gpp_import_unref);
}

/* Fills the slots. Returns whether a region is left over. */
static bool pick_regions(GppTransform *self)
{
    GppPending *pending = &self->pending;
    GppRegion *next = &pending->next;
    bool more = true;
    for (int i = 0; i < self->engine.output.model.batch_size; i++) {
        self->engine.picks[i] =
            more ? (GppPick){pending->import, &self->source, next->rect, 0, next->id}
                 : (GppPick){0};
        more = more && gpp_regions_next(&pending->walk, next);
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

/* Leaves the frame pending, unless it has no region. */
static GstFlowReturn begin_frame(GppTransform *self, GstBuffer *frame)
{
    GstBaseTransform *base = GST_BASE_TRANSFORM(self);
    GppEngine *engine = &self->engine;
    GppPending *pending = &self->pending;
    const GppSource *source = &self->source;
    if (!source->video.format || !engine->output.exporter)
        return GST_FLOW_NOT_NEGOTIATED;
    if (gpp_buffer_is_gap(frame))
        return push_gap(base, frame);

    GError *error = NULL;
    GppRect crop;
    if (!gpp_source_crop(source, &crop, &error) ||
        !gpp_engine_choose_backend(engine, &source, 1, &frame, 1, &error))
        return gpp_post_error(self, error);

    pending->walk = gpp_regions_walk(engine->settings, frame, crop);
    if (!gpp_regions_next(&pending->walk, &pending->next))
        return push_gap(base, frame);
    pending->import = gpp_engine_import(engine, source, frame, &error);
    return pending->import ? GST_FLOW_OK : gpp_post_error(self, error);
}

static GstFlowReturn next_output(GppTransform *self, GstBuffer **output)
{
    GppEngine *engine = &self->engine;
    GstBuffer *frame = self->pending.import->buffer;
    GError *error = NULL;
    const bool more = pick_regions(self);
    if (!gpp_engine_plan(engine, &error)) {
        gpp_transform_drop_pending(self);
        return gpp_post_error(self, error);
    }
    if (gpp_engine_can_pass_through(engine)) {
        gst_buffer_ref(frame);
        gpp_transform_drop_pending(self);
        *output = pass_through(engine, frame);
        return GST_FLOW_OK;
    }

    const GstFlowReturn flow = gpp_engine_run(engine, output);
    if (flow == GST_FLOW_OK)
        inherit(self, *output, frame);
    if (flow != GST_FLOW_OK || !more)
        gpp_transform_drop_pending(self);
    return flow;
}

/* The base class calls this until it gives no buffer, or downstream refuses one. */
GstFlowReturn gpp_transform_generate_output(GstBaseTransform *base, GstBuffer **output)
{
    GppTransform *self = GPP_TRANSFORM(base);
    GstFlowReturn flow = GST_FLOW_OK;
    *output = NULL;
    if (base->queued_buf) {
        g_autoptr(GstBuffer) frame = g_steal_pointer(&base->queued_buf);
        flow = begin_frame(self, frame);
    }
    return self->pending.import ? next_output(self, output) : flow;
}
