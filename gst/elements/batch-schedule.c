/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GST_CLOCK_TIME_NONE is the greatest time, so MIN() passes over it, and it is never reached. */
#include "gst/elements/batch-schedule.h"

#define NONE GST_CLOCK_TIME_NONE
#define KNOWN(time) GST_CLOCK_TIME_IS_VALID(time)

/* Later times, from 146 years on, count as unknown, so that sums cannot overflow. */
#define LATEST ((GstClockTime)1 << 62)

static GstClockTime after(GstClockTime time, GstClockTime span)
{
    return span >= NONE - time ? NONE : time + span;
}

static GstClockTime since(GstClockTime time, GstClockTime now)
{
    return KNOWN(now) && now > time ? now - time : 0;
}

static bool has_come(GstClockTime time, GstClockTime now)
{
    return time == 0 || (KNOWN(now) && time <= now);
}

static GppCamera *camera_at(const GppSchedule *schedule, guint index)
{
    return schedule->cameras->pdata[index];
}

static GppTimedFrame *first_of(const GppCamera *camera)
{
    return camera->waiting.head ? camera->waiting.head->data : NULL;
}

void gpp_schedule_init(GppSchedule *schedule, void (*drop)(GppCamera *camera, gpointer data))
{
    *schedule = (GppSchedule){
        .cameras = g_ptr_array_new(), .drop = drop, .period = GST_SECOND / 30, .latency = NONE};
    gpp_schedule_restart(schedule);
}

void gpp_schedule_clear(GppSchedule *schedule)
{
    g_ptr_array_unref(schedule->cameras);
}

void gpp_schedule_restart(GppSchedule *schedule)
{
    schedule->due = schedule->last_start = schedule->next_start = schedule->sent_at = NONE;
    schedule->start_time = schedule->cutoff = schedule->not_before = 0;
    schedule->n_slow = 0;
    schedule->busy = schedule->behind = false;
}

void gpp_camera_reset(GppCamera *camera)
{
    g_queue_clear_full(&camera->waiting, g_free);
    camera->ended = camera->between_segments = false;
    camera->last_stamp = camera->last_arrival = camera->late_since = NONE;
    camera->interval = 0;
    camera->n_while_busy = 0;
}

bool gpp_camera_has_room(const GppCamera *camera)
{
    if (!camera->live)
        return camera->waiting.length < GPP_SCHEDULE_READ_AHEAD;
    return MAX((int)camera->waiting.length, camera->n_while_busy) < GPP_SCHEDULE_MAX_FRAMES;
}

static void drop(GppSchedule *schedule, GppCamera *camera, const GppTimedFrame *frame)
{
    if (!frame->data)
        return;
    camera->dropped++;
    schedule->drop(camera, frame->data);
}

static void drop_first(GppSchedule *schedule, GppCamera *camera)
{
    g_autofree GppTimedFrame *frame = g_queue_pop_head(&camera->waiting);
    drop(schedule, camera, frame);
}

/* Falling behind */

/* Whether downstream needs longer for the latest batch than the cameras need for a frame. The
 * time that a sink spends in waiting for the clock is not work. */
static bool is_slow(const GppSchedule *schedule, GstClockTime now)
{
    const GstClockTime shown_at =
        schedule->sink_latency ? after(schedule->last_start, schedule->sink_latency) : 0;
    return since(MAX(schedule->sent_at, shown_at), now) > schedule->shortest_interval;
}

/* One slow batch is a hiccup, and costs no frame unless it makes that frame miss its deadline. */
static bool is_behind(const GppSchedule *schedule, const GppCamera *camera, GstClockTime now)
{
    const GppTimedFrame *oldest = first_of(camera);
    if (!schedule->leaky || !camera->live || !oldest || !KNOWN(schedule->latency))
        return false;
    int n_slow = schedule->n_slow;
    if (schedule->busy)
        n_slow = is_slow(schedule, now) ? n_slow + 1 : 0;
    const GstClockTime allowed = MAX(schedule->latency, schedule->sink_latency);
    const GstClockTime overdue = since(after(oldest->start, allowed), now);
    /* A backlog can also last while downstream is only just fast enough. */
    const bool backlog = overdue > GPP_SCHEDULE_PATIENCE && since(oldest->arrival, now) > allowed;
    return n_slow > 1 || (n_slow && overdue) || backlog;
}

/* A frame that a sink would hold until its time is no fresher for being taken early, and would
 * keep the model idle meanwhile. */
static bool is_ripe(const GppSchedule *schedule, const GppCamera *camera,
                    const GppTimedFrame *frame, GstClockTime now)
{
    if (!frame->data)
        return false;
    if (camera->live && !schedule->sink_latency)
        return true;
    return !KNOWN(frame->start) ||
           has_come(after(frame->start, schedule->sink_latency), after(now, schedule->period));
}

static void keep_newest(GppSchedule *schedule, GppCamera *camera, GstClockTime now)
{
    const GList *newest = camera->waiting.tail;
    while (newest && !is_ripe(schedule, camera, newest->data, now))
        newest = newest->prev;
    while (newest && camera->waiting.head != newest)
        drop_first(schedule, camera);
}

/* Arrival */

/* Under a pace, the frame nearest to the next batch's time is the first that is of use. */
static bool is_surplus(const GppSchedule *schedule, const GppCamera *camera,
                       const GppTimedFrame *frame)
{
    return camera->paced && frame->data && KNOWN(schedule->last_start) && KNOWN(frame->start) &&
           frame->start >= schedule->cutoff &&
           frame->start + camera->interval / 2 + GPP_SCHEDULE_SLACK <
               schedule->last_start + schedule->period;
}

static void measure_interval(GppCamera *camera, GstClockTime step)
{
    /* An outage says nothing of the rate, so one step may only be a few times the mean. */
    if (camera->interval)
        step = (3 * camera->interval + MIN(step, 4 * camera->interval + GST_MSECOND)) / 4;
    camera->interval = step;
}

/* Gives a live frame a time that can be believed. Returns false if the frame is late. */
static bool judge_timestamp(GppSchedule *schedule, GppCamera *camera, GppTimedFrame *frame,
                            GstClockTime now)
{
    const GstClockTime stamp = frame->start;
    if (!KNOWN(now))
        return stamp >= schedule->cutoff;

    const bool believed = stamp <= now + GPP_SCHEDULE_FAR_AHEAD && stamp != camera->last_stamp;
    const bool advances = believed && stamp > camera->last_stamp;
    const bool late = believed && stamp < schedule->cutoff;
    if (advances)
        measure_interval(camera, stamp - camera->last_stamp);
    else if (KNOWN(camera->last_arrival) && (camera->interval || !believed))
        measure_interval(camera, since(camera->last_arrival, now));
    /* What piled up while the camera was held back must be free to pass. */
    const bool piled_up = advances && !late && stamp <= schedule->sent_at;
    camera->n_while_busy += schedule->busy && !piled_up;
    camera->last_stamp = stamp;
    camera->last_arrival = now;

    if (believed)
        camera->late_since = late ? MIN(camera->late_since, now) : NONE;
    if (late && now - MIN(camera->late_since, now) < GPP_SCHEDULE_PATIENCE)
        return false;
    if (late || !believed) {
        frame->joins_next = true;
        frame->start = now;
    }
    /* Frames that claim to be later than this one would block it. */
    for (GList *link = camera->waiting.tail; link; link = link->prev) {
        GppTimedFrame *before = link->data;
        if (before->start <= frame->start)
            break;
        before->start = before->end = frame->start;
    }
    return true;
}

static bool is_wanted(GppSchedule *schedule, GppCamera *camera, GppTimedFrame *frame,
                      GstClockTime now)
{
    if (!frame->data)
        return !camera->live || frame->start <= after(now, GPP_SCHEDULE_FAR_AHEAD);
    if (camera->live) {
        const bool on_time = judge_timestamp(schedule, camera, frame, now);
        camera->state = on_time ? GPP_CAMERA_ON_TIME : GPP_CAMERA_LATE;
        if (!on_time || is_surplus(schedule, camera, frame))
            return false;
    } else {
        camera->last_arrival = now;
        camera->state = GPP_CAMERA_ON_TIME;
    }
    return frame->start >= schedule->start_time ||
           (KNOWN(frame->end) && frame->end > schedule->start_time + GPP_SCHEDULE_SLACK);
}

bool gpp_schedule_add(GppSchedule *schedule, GppCamera *camera, GppTimedFrame frame,
                      GstClockTime now)
{
    const GppCameraState state = camera->state;
    frame.start = frame.start < LATEST ? frame.start : NONE;
    frame.end = frame.end < LATEST ? frame.end : NONE;
    frame.arrival = now;
    frame.joins_next = !KNOWN(frame.start);
    if (!is_wanted(schedule, camera, &frame, now)) {
        drop(schedule, camera, &frame);
        return !schedule->busy && camera->state != state;
    }

    g_queue_push_tail(&camera->waiting, g_memdup2(&frame, sizeof(frame)));
    schedule->behind |= is_behind(schedule, camera, now);
    if (schedule->behind && camera->live)
        keep_newest(schedule, camera, now);
    if (schedule->busy)
        return false;

    const bool completes = camera->awaited && --schedule->n_awaited == 0;
    const bool leads = frame.start < schedule->next_start || !KNOWN(schedule->next_start);
    const bool unforeseen = !camera->awaited && camera->waiting.length == 1 && !schedule->behind;
    camera->awaited = false;
    return completes || leads || unforeseen || camera->state != state ||
           (camera->live && !gpp_camera_has_room(camera));
}

/* The next batch */

/* Brings a camera's state up to date, and returns whether it is no longer worth waiting for. */
static bool has_gone_silent(GppSchedule *schedule, GppCamera *camera, GstClockTime now)
{
    if (!KNOWN(schedule->latency))
        return false;
    const GstClockTime patience = MAX(camera->interval, camera->nominal_interval) +
                                  MAX(GPP_SCHEDULE_PATIENCE, schedule->latency);
    const GstClockTime late_at = after(camera->last_arrival, patience);
    const GstClockTime lost_at = after(late_at, GPP_SCHEDULE_LOST_AFTER);
    if (!has_come(late_at, now)) {
        schedule->due = MIN(schedule->due, late_at);
        return false;
    }
    camera->state = has_come(lost_at, now) ? GPP_CAMERA_LOST : GPP_CAMERA_LATE;
    if (camera->state == GPP_CAMERA_LATE)
        schedule->due = MIN(schedule->due, lost_at);
    return true;
}

/* A frame that is not live and has no timestamp follows the latest batch. */
static GstClockTime start_of(const GppSchedule *schedule, const GppTimedFrame *frame)
{
    if (KNOWN(frame->start))
        return frame->start;
    return KNOWN(schedule->last_start) ? schedule->last_start + schedule->period
                                       : schedule->start_time;
}

static GstClockTime end_of(const GppSchedule *schedule, const GppTimedFrame *gap)
{
    return KNOWN(gap->end) ? gap->end : start_of(schedule, gap);
}

static void drop_gaps_until(GppSchedule *schedule, GppCamera *camera, GstClockTime time)
{
    const GppTimedFrame *first;
    while ((first = first_of(camera)) && !first->data && end_of(schedule, first) <= time)
        drop_first(schedule, camera);
}

/* The camera whose next frame is the earliest, or NULL if no frame is next. */
static GppCamera *find_leader(GppSchedule *schedule)
{
    GppCamera *leader = NULL;
    for (guint i = 0; i < schedule->cameras->len; i++) {
        GppCamera *camera = camera_at(schedule, i);
        const GppTimedFrame *first;
        /* A gap says nothing more once the frame after it is here. */
        while ((first = first_of(camera)) &&
               (first->data ? is_surplus(schedule, camera, first) : camera->waiting.length > 1))
            drop_first(schedule, camera);
        if (first && first->data &&
            (!leader || start_of(schedule, first) < start_of(schedule, first_of(leader))))
            leader = camera;
    }
    return leader;
}

/* With no frame waiting, the next thing to send is the stretch that every gap covers. */
static GppBatchTime find_gap(const GppSchedule *schedule)
{
    GstClockTime start = NONE, end = NONE;
    for (guint i = 0; i < schedule->cameras->len; i++) {
        const GppTimedFrame *gap = first_of(camera_at(schedule, i));
        if (gap) {
            start = MIN(start, start_of(schedule, gap));
            end = MIN(end, end_of(schedule, gap));
        }
    }
    return (GppBatchTime){start, since(start, end)};
}

/* Paced batches keep to a grid for as long as frames fall on it, so that jitter does not slow
 * them down. */
static GstClockTime apply_pace(const GppSchedule *schedule, GstClockTime start)
{
    const GstClockTime next = after(schedule->last_start, schedule->period);
    if (!KNOWN(next) || start + GPP_SCHEDULE_SLACK >= next + schedule->period)
        return start;
    for (guint i = 0; i < schedule->cameras->len; i++)
        if (camera_at(schedule, i)->paced)
            return next;
    return start;
}

static GppBatchTime plan_batch(GppSchedule *schedule)
{
    GppCamera *leader = find_leader(schedule);
    if (!leader)
        return find_gap(schedule);
    const GppTimedFrame *first = first_of(leader);
    const GppBatchTime batch = {
        apply_pace(schedule, start_of(schedule, first)),
        (GstClockTime)MIN((double)schedule->period / first->speed, (double)LATEST), leader};
    for (guint i = 0; i < schedule->cameras->len; i++)
        drop_gaps_until(schedule, camera_at(schedule, i), batch.start);
    return batch;
}

/* Notes which cameras may still send a frame for the batch, and returns when it goes anyway. */
static GstClockTime find_deadline(GppSchedule *schedule, const GppBatchTime *batch,
                                  GstClockTime now)
{
    bool any_silent = false, any_full = false;
    schedule->n_awaited = 0;
    for (guint i = 0; i < schedule->cameras->len; i++) {
        GppCamera *camera = camera_at(schedule, i);
        const bool empty = !camera->waiting.length && !camera->ended && !camera->between_segments;
        const bool silent = empty && has_gone_silent(schedule, camera, now);
        camera->awaited = empty && !silent;
        schedule->n_awaited += camera->awaited;
        any_silent |= silent;
        any_full |= camera->live && !gpp_camera_has_room(camera);
    }
    const GstClockTime from = batch->leader ? batch->start : after(batch->start, batch->duration);
    if (schedule->n_awaited && !any_full)
        return after(from, schedule->latency);
    /* Files must not run ahead of the clock, or an absent camera would be late on its return. */
    return any_silent || schedule->n_awaited ? batch->start : 0;
}

static void take(GppCamera *camera, bool is_in_batch)
{
    g_autofree GppTimedFrame *frame = is_in_batch ? g_queue_pop_head(&camera->waiting) : NULL;
    camera->taken = frame ? frame->data : NULL;
    camera->missed += !frame && (!camera->ended || camera->waiting.length);
}

static void take_in_order(GppSchedule *schedule, const GppBatchTime *batch)
{
    const GstClockTime end =
        batch->start + batch->duration - MIN(GPP_SCHEDULE_SLACK, batch->duration / 2);
    for (guint i = 0; i < schedule->cameras->len; i++) {
        GppCamera *camera = camera_at(schedule, i);
        const GppTimedFrame *first = first_of(camera);
        take(camera, first && first->data && (first->joins_next || first->start <= end));
    }
    schedule->cutoff = MAX(schedule->cutoff, batch->start);
}

/* Returns false, and takes nothing, if no live camera has a ripe frame. */
static bool take_newest(GppSchedule *schedule, GppBatchTime *batch, GstClockTime now)
{
    GppCamera *leader = NULL;
    for (guint i = 0; i < schedule->cameras->len; i++) {
        GppCamera *camera = camera_at(schedule, i);
        if (!camera->live)
            continue;
        keep_newest(schedule, camera, now);
        const GppTimedFrame *first = first_of(camera);
        if (first && is_ripe(schedule, camera, first, now) &&
            (!leader || first->start < first_of(leader)->start))
            leader = camera;
    }
    if (!leader)
        return false;

    *batch = (GppBatchTime){start_of(schedule, first_of(leader)), schedule->period, leader};
    for (guint i = 0; i < schedule->cameras->len; i++) {
        GppCamera *camera = camera_at(schedule, i);
        take(camera, first_of(camera) && is_ripe(schedule, camera, first_of(camera), now));
    }
    /* This batch waited for nobody, so it makes no frame late that still has time. */
    schedule->cutoff = MAX(schedule->cutoff, MIN(batch->start, since(schedule->latency, now)));
    return true;
}

static void take_gap(GppSchedule *schedule, GppBatchTime *batch)
{
    const GstClockTime end = batch->start + batch->duration;
    for (guint i = 0; i < schedule->cameras->len; i++) {
        drop_gaps_until(schedule, camera_at(schedule, i), end);
        camera_at(schedule, i)->taken = NULL;
    }
    if (KNOWN(schedule->last_start))
        batch->start = MAX(batch->start, schedule->last_start);
    batch->duration = since(batch->start, end);
}

static void hand_over(GppSchedule *schedule, GppBatchTime *batch, GstClockTime now)
{
    if (batch->leader) {
        const GstClockTime floor =
            KNOWN(schedule->last_start) ? schedule->last_start : schedule->start_time;
        schedule->last_start = batch->start = MAX(batch->start, floor);
    }
    schedule->sent_at = now;
    schedule->busy = true;
    schedule->behind = false;
    schedule->shortest_interval = schedule->period;
    for (guint i = 0; i < schedule->cameras->len; i++) {
        GppCamera *camera = camera_at(schedule, i);
        /* The silence of a camera that has never spoken counts from the first batch. */
        if (!KNOWN(camera->last_arrival))
            camera->last_arrival = now;
        if (camera->interval && !camera->paced && camera->state == GPP_CAMERA_ON_TIME)
            schedule->shortest_interval = MIN(schedule->shortest_interval, camera->interval);
    }
}

bool gpp_schedule_next(GppSchedule *schedule, GstClockTime now, GppBatchTime *batch)
{
    schedule->due = NONE;
    *batch = plan_batch(schedule);
    schedule->next_start = batch->leader ? batch->start : NONE;
    const GstClockTime deadline = find_deadline(schedule, batch, now);
    if (!KNOWN(batch->start))
        return false;
    if (KNOWN(now) && now < schedule->not_before) {
        schedule->due = MIN(schedule->due, schedule->not_before);
        return false;
    }

    for (guint i = 0; i < schedule->cameras->len; i++)
        schedule->behind |= is_behind(schedule, camera_at(schedule, i), now);
    schedule->behind = schedule->behind && take_newest(schedule, batch, now);
    if (!schedule->behind) {
        if (!has_come(deadline, now)) {
            schedule->due = MIN(schedule->due, deadline);
            return false;
        }
        if (batch->leader)
            take_in_order(schedule, batch);
        else
            take_gap(schedule, batch);
    }
    hand_over(schedule, batch, now);
    return true;
}

void gpp_schedule_finish(GppSchedule *schedule, GstClockTime now)
{
    schedule->n_slow = is_slow(schedule, now) ? MIN(schedule->n_slow + 1, 2) : 0;
    schedule->busy = false;
    for (guint i = 0; i < schedule->cameras->len; i++) {
        GppCamera *camera = camera_at(schedule, i);
        /* A camera that was held back has newer frames upstream, and gets a moment to send them.
         * Nor is the silence its own. */
        if (camera->live && !gpp_camera_has_room(camera) && KNOWN(now)) {
            camera->last_arrival = now;
            if (schedule->behind)
                schedule->not_before = now + schedule->period;
        }
        camera->n_while_busy = 0;
    }
}
