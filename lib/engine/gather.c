/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/gather.h"

#include <string.h>

#include "lib/memory/memory.h"

static void clear_frame(gpointer data)
{
    GppQueuedFrame *frame = data;
    g_clear_pointer(&frame->import, gpp_import_unref);
    g_clear_pointer(&frame->plain_metas, g_ptr_array_unref);
    g_clear_pointer(&frame->info.sample, gst_sample_unref);
    gst_buffer_unref(frame->buffer);
}

void gpp_gatherer_init(GppGatherer *gatherer)
{
    *gatherer = (GppGatherer){.frames = g_array_new(FALSE, FALSE, sizeof(GppQueuedFrame))};
    g_array_set_clear_func(gatherer->frames, clear_frame);
}

void gpp_gatherer_clear(GppGatherer *gatherer)
{
    g_array_unref(gatherer->frames);
    g_free(gatherer->slots);
    g_free(gatherer->times);
}

void gpp_gatherer_set_policy(GppGatherer *gatherer, GppGatherPolicy policy)
{
    gpp_gatherer_flush(gatherer);
    gatherer->policy = policy;
    gatherer->slots = g_renew(GppAssignment, gatherer->slots, policy.n_slots);
    gatherer->times = g_renew(GstClockTime, gatherer->times, policy.clip_length);
}

static GppFrameInfo describe_frame(const GppSettings *settings, const GppInput *input,
                                   guint64 serial)
{
    const GppSource *source = input->source;
    GppFrameInfo info = {
        .serial = serial,
        .stream = input->stream,
        .pts = GST_BUFFER_PTS(input->buffer),
        .width = source->visible.width,
        .height = source->visible.height,
        .previous = gpp_meta_get(input->buffer),
    };
    info.previous_applies = info.previous && gpp_meta_is_sealed(input->buffer) &&
                            info.previous->width == info.width &&
                            info.previous->height == info.height;
    if (gpp_settings_number(settings, GPP_KEY_KEEP_FRAMES))
        info.sample = gst_sample_new(input->buffer, source->caps, input->segment, NULL);
    return info;
}

static int interval_of(const GppSource *source)
{
    return gpp_settings_number(source->settings, GPP_KEY_INTERVAL);
}

static bool advance(GppGatherer *gatherer, GppQueuedFrame *frame)
{
    if (gpp_regions_next(&frame->walk, &frame->next))
        return true;
    gatherer->n_skipped += frame->walk.n_skipped;
    gatherer->lacks_landmarks |= frame->walk.lacks_landmarks;
    return false;
}

void gpp_gatherer_add(GppGatherer *gatherer, const GppSettings *settings, const GppInput *input,
                      const GppRegionSpace *space, GppIntake *intake)
{
    GppQueuedFrame frame = {input->source, input->buffer, .first_slot = input->first_slot,
                            .outcome = input->outcome};
    *intake = (GppIntake){.serial = ++gatherer->serial};
    if (input->source->n_frames++ % interval_of(input->source))
        return;
    if (gatherer->time < 0) {
        gatherer->time++;
        return;
    }

    frame.walk = gpp_regions_walk(settings, input->buffer, space, input->regions);
    intake->is_empty = !advance(gatherer, &frame);
    if (intake->is_empty)
        return;
    if (gatherer->policy.clip_length > 1) {
        /* A region that leaves the frame must not hand its slot to the next in mid-clip. */
        frame.walk = gpp_regions_walk(settings, input->buffer, space,
                                      (GppGivenRegions){.keep_places = true});
        advance(gatherer, &frame);
    }
    frame.info = describe_frame(settings, input, intake->serial);
    gst_buffer_ref(frame.buffer);
    g_array_append_val(gatherer->frames, frame);
}

static GppQueuedFrame *head_frame(const GppGatherer *gatherer)
{
    GArray *frames = gatherer->frames;
    return gatherer->head < frames->len ? &g_array_index(frames, GppQueuedFrame, gatherer->head)
                                        : NULL;
}

static void assign_slots(GppGatherer *gatherer)
{
    const GppGatherPolicy *policy = &gatherer->policy;
    while (gatherer->next_slot < policy->n_slots) {
        GppQueuedFrame *frame = head_frame(gatherer);
        if (!frame && policy->batch_frames && !gatherer->draining)
            return;
        GppAssignment *slot = &gatherer->slots[gatherer->next_slot++];
        *slot = (GppAssignment){0};
        if (!frame || gatherer->next_slot <= MIN(frame->first_slot, policy->n_slots - 1))
            continue;
        *slot = (GppAssignment){frame, frame->next};
        gatherer->head += !advance(gatherer, frame);
    }
}

/* An output lasts until the next one starts, so it covers the frames that are skipped too. */
static void extend_time(GppGatherer *gatherer, const GppQueuedFrame *frame, bool begins_output)
{
    const GppGatherPolicy *policy = &gatherer->policy;
    const GstClockTime pts = frame->info.pts;
    GstClockTime duration = GST_BUFFER_DURATION(frame->buffer);
    if (!g_uint64_checked_mul(&duration, duration,
                              (guint64)interval_of(frame->source) * policy->clip_step))
        duration = GST_CLOCK_TIME_NONE;

    if (begins_output)
        gatherer->times[gatherer->time] = pts;
    if (policy->batch_frames) {
        const GstClockTime start = gatherer->times[0];
        const bool spills_over = head_frame(gatherer) == frame;
        const bool known = GST_CLOCK_TIME_IS_VALID(duration) && GST_CLOCK_TIME_IS_VALID(pts);
        duration = known && start <= pts ? pts - start + (spills_over ? 0 : duration)
                                         : GST_CLOCK_TIME_NONE;
    }
    gatherer->duration = duration;
}

/* A clip that overlaps the one before starts with that one's last frames. */
static void begin_next_clip(GppGatherer *gatherer)
{
    const int step = gatherer->policy.clip_step;
    gatherer->time -= step;
    if (gatherer->time > 0)
        memmove(gatherer->times, gatherer->times + step, gatherer->time * sizeof(GstClockTime));
}

bool gpp_gatherer_next(GppGatherer *gatherer, GppGathered *gathered)
{
    const GppQueuedFrame *frame = head_frame(gatherer);
    const int first = gatherer->next_slot;
    if (!frame && !gatherer->draining)
        return false;

    assign_slots(gatherer);
    gatherer->draining = false;
    if (frame)
        extend_time(gatherer, frame, !first);
    const GppQueuedFrame *unfinished = head_frame(gatherer);
    *gathered = (GppGathered){
        .slots = gatherer->slots + first,
        .first_slot = first,
        .n_slots = gatherer->next_slot - first,
        .time = gatherer->time,
        .pts = gatherer->times[0],
        .duration = gatherer->duration,
        .last_complete_frame = unfinished ? unfinished->info.serial - 1 : gatherer->serial,
    };
    if (gatherer->next_slot < gatherer->policy.n_slots)
        return true;

    gatherer->next_slot = 0;
    gathered->completes = ++gatherer->time == gatherer->policy.clip_length;
    if (gathered->completes)
        begin_next_clip(gatherer);
    return true;
}

void gpp_gatherer_finish_job(GppGatherer *gatherer)
{
    if (!head_frame(gatherer))
        gpp_gatherer_drop_frames(gatherer);
}

bool gpp_gatherer_is_filling(const GppGatherer *gatherer)
{
    return gatherer->next_slot > 0 || gatherer->time > 0;
}

void gpp_gatherer_drain(GppGatherer *gatherer)
{
    gatherer->draining = gatherer->next_slot > 0;
    gatherer->time = 0;
}

void gpp_gatherer_drop_frames(GppGatherer *gatherer)
{
    g_array_set_size(gatherer->frames, 0);
    gatherer->head = 0;
}

void gpp_gatherer_flush(GppGatherer *gatherer)
{
    gpp_gatherer_drop_frames(gatherer);
    gatherer->next_slot = gatherer->time = 0;
    gatherer->draining = false;
}
