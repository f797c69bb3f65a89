/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rule for which frames share a batch, against simulated cameras, a simulated model and a
 * simulated clock. A failure prints the seed that repeats it. GPP_TEST_CYCLES is the number of
 * random schedules in each test. */
#include "gst/elements/batch-schedule.h"

#define NONE GST_CLOCK_TIME_NONE
#define MS ((GstClockTime)GST_MSECOND)
#define SECOND ((GstClockTime)GST_SECOND)
#define HOUR (3600 * SECOND)

typedef struct Frame {
    GstClockTime made, arrives, stamp;
    bool is_gap;
    enum {
        WAITING,
        DROPPED,
        BATCHED
    } fate;
    GstClockTime batch_start, result_at;
} Frame;

typedef struct Feed {
    GppCamera camera;
    GArray *frames;
    GstClockTime interval;
    guint n_sent;
    Frame *latest_batched;
} Feed;

typedef struct World {
    GppSchedule schedule;
    double speed;
    GstClockTime model_time;
    GstClockTime now, free_at, last_start;
    bool woken;
    int n_batches, n_full, n_wakes;
} World;

static GstClockTime between(GstClockTime least, GstClockTime most)
{
    return least + (GstClockTime)g_test_rand_double_range(0, (double)(most - least));
}

static GstClockTime any_interval(void)
{
    static const double rates[] = {5, 10, 12.5, 15, 25, 29.97, 30, 50, 60};
    return (GstClockTime)(SECOND / rates[g_test_rand_int_range(0, G_N_ELEMENTS(rates))]);
}

static Frame *frame_at(const Feed *feed, guint index)
{
    return &g_array_index(feed->frames, Frame, index);
}

static Feed *feed_at(const World *world, guint index)
{
    return world->schedule.cameras->pdata[index];
}

static void note_dropped(GppCamera *camera, gpointer data)
{
    Frame *frame = data;
    g_assert_cmpint(frame->fate, ==, WAITING);
    frame->fate = DROPPED;
}

static void feed_free(gpointer data)
{
    Feed *feed = data;
    gpp_camera_reset(&feed->camera);
    g_array_unref(feed->frames);
    g_free(feed);
}

static void world_init(World *world)
{
    *world = (World){.speed = 1};
    gpp_schedule_init(&world->schedule, note_dropped);
    g_ptr_array_set_free_func(world->schedule.cameras, feed_free);
    world->schedule.leaky = true;
    world->schedule.period = NONE;
}

/* Its frames are made from `from` until `until`, and each takes up to `delay` to arrive. */
static Feed *add_feed(World *world, bool live, GstClockTime interval, GstClockTime from,
                      GstClockTime until, GstClockTime delay)
{
    Feed *feed = g_new0(Feed, 1);
    gpp_camera_reset(&feed->camera);
    feed->camera.live = live;
    feed->camera.nominal_interval = feed->interval = interval;
    feed->frames = g_array_new(FALSE, FALSE, sizeof(Frame));
    GstClockTime arrives = 0;
    for (GstClockTime made = from; made < until; made += interval) {
        const GstClockTime earliest = live ? made + between(0, delay) : 0;
        arrives = MAX(arrives, earliest);
        g_array_append_vals(feed->frames, &(Frame){made, arrives, made}, 1);
    }
    g_ptr_array_add(world->schedule.cameras, feed);
    world->schedule.period = MIN(world->schedule.period, interval);
    return feed;
}

/* Up to five live cameras of any rates and phases, whose frames all meet the latency. */
static void add_cameras(World *world, GstClockTime until)
{
    const GstClockTime delay = between(0, 150 * MS);
    for (int i = g_test_rand_int_range(2, 6); i > 0; i--)
        add_feed(world, true, any_interval(), between(0, 200 * MS), until, between(0, delay));
    world->schedule.latency = world->schedule.period + delay;
}

static void remove_frames(Feed *feed, GstClockTime from, GstClockTime until)
{
    for (guint i = feed->frames->len; i-- > 0;)
        if (frame_at(feed, i)->made >= from && frame_at(feed, i)->made < until)
            g_array_remove_index(feed->frames, i);
}

static bool send_frames(World *world, Feed *feed)
{
    const guint n_before = feed->n_sent;
    while (feed->n_sent < feed->frames->len &&
           frame_at(feed, feed->n_sent)->arrives <= world->now &&
           gpp_camera_has_room(&feed->camera)) {
        Frame *frame = frame_at(feed, feed->n_sent++);
        const GstClockTime end = frame->stamp == NONE ? NONE : frame->stamp + feed->interval;
        const GppTimedFrame timed = {frame->is_gap ? NULL : frame, frame->stamp, end, world->speed};
        world->woken |= gpp_schedule_add(&world->schedule, &feed->camera, timed, world->now);
        g_assert_cmpuint(feed->camera.waiting.length, <=, GPP_SCHEDULE_MAX_FRAMES);
    }
    if (feed->n_sent == feed->frames->len && !feed->camera.ended)
        world->woken = feed->camera.ended = true;
    return feed->n_sent != n_before;
}

/* What holds of every schedule: time never goes back, and frames go once and in order. */
static void run_model(World *world, const GppBatchTime *batch)
{
    world->free_at = world->now;
    if (!batch->leader)
        return;
    g_assert_cmpuint(batch->start, >=, world->last_start);
    world->last_start = batch->start;
    world->free_at += world->model_time;
    if (world->schedule.sink_latency)
        world->free_at = MAX(world->free_at, batch->start + world->schedule.sink_latency);

    guint n_frames = 0;
    for (guint i = 0; i < world->schedule.cameras->len; i++) {
        Feed *feed = feed_at(world, i);
        Frame *frame = feed->camera.taken;
        if (!frame)
            continue;
        g_assert_cmpint(frame->fate, ==, WAITING);
        g_assert_true(!feed->latest_batched || frame > feed->latest_batched);
        feed->latest_batched = frame;
        frame->fate = BATCHED;
        frame->batch_start = batch->start;
        frame->result_at = world->free_at;
        n_frames++;
    }
    g_assert_cmpuint(n_frames, >, 0);
    world->n_batches++;
    world->n_full += n_frames == world->schedule.cameras->len;
}

/* As in the element, the schedule is asked only when it has asked to be. */
static bool step_batcher(World *world)
{
    GppSchedule *schedule = &world->schedule;
    if (schedule->busy) {
        if (world->now < world->free_at)
            return false;
        gpp_schedule_finish(schedule, world->now);
        return world->woken = true;
    }
    if (!world->woken && world->now < schedule->due)
        return false;
    world->woken = false;
    world->n_wakes++;
    GppBatchTime batch;
    if (gpp_schedule_next(schedule, world->now, &batch))
        run_model(world, &batch);
    else
        g_assert_cmpuint(schedule->due, >, world->now);
    return true;
}

static void run(World *world)
{
    const guint n_feeds = world->schedule.cameras->len;
    while (world->now != NONE) {
        bool moved = step_batcher(world);
        for (guint i = 0; i < n_feeds; i++)
            moved |= send_frames(world, feed_at(world, i));
        if (moved || (world->woken && !world->schedule.busy))
            continue;
        GstClockTime next = world->schedule.busy ? world->free_at : world->schedule.due;
        for (guint i = 0; i < n_feeds; i++) {
            const Feed *feed = feed_at(world, i);
            if (feed->n_sent < feed->frames->len && gpp_camera_has_room(&feed->camera))
                next = MIN(next, frame_at(feed, feed->n_sent)->arrives);
        }
        world->now = next;
    }
    for (guint i = 0; i < n_feeds; i++) {
        const Feed *feed = feed_at(world, i);
        guint64 n_dropped = 0;
        for (guint f = 0; f < feed->frames->len; f++) {
            g_assert_true(frame_at(feed, f)->is_gap || frame_at(feed, f)->fate != WAITING);
            n_dropped += frame_at(feed, f)->fate == DROPPED;
        }
        g_assert_cmpuint(feed->camera.dropped, ==, n_dropped);
    }
}

static int count_results(const Feed *feed, GstClockTime from, GstClockTime until)
{
    int count = 0;
    for (guint i = 0; i < feed->frames->len; i++) {
        const Frame *frame = frame_at(feed, i);
        count += frame->fate == BATCHED && frame->made >= from && frame->made < until;
    }
    return count;
}

static GstClockTime oldest_result(const Feed *feed, GstClockTime from)
{
    GstClockTime oldest = 0;
    for (guint i = 0; i < feed->frames->len; i++) {
        const Frame *frame = frame_at(feed, i);
        if (frame->fate == BATCHED && frame->made >= from)
            oldest = MAX(oldest, frame->result_at - frame->made);
    }
    return oldest;
}

static void check_each_frame_has_its_own_time(const World *world, const Feed *feed)
{
    for (guint i = 0; i < feed->frames->len; i++) {
        const Frame *frame = frame_at(feed, i);
        if (frame->is_gap)
            continue;
        g_assert_cmpint(frame->fate, ==, BATCHED);
        g_assert_cmpuint(frame->stamp, >=, frame->batch_start);
        g_assert_cmpfloat(frame->stamp - frame->batch_start, <,
                          world->schedule.period / world->speed);
    }
}

/* Rates, offsets, jitter, jumps, gaps, lengths and playback rates. */
static void try_files(World *world)
{
    static const double speeds[] = {0.25, 0.5, 1, 1, 2, 8};
    world->speed = speeds[g_test_rand_int_range(0, G_N_ELEMENTS(speeds))];
    world->model_time = between(0, 300 * MS);
    for (int i = g_test_rand_int_range(1, 7); i > 0; i--) {
        Feed *feed = add_feed(world, false, any_interval(), between(0, SECOND),
                              between(SECOND, 4 * SECOND), 0);
        GstClockTime jump = 0;
        for (guint f = 0; f < feed->frames->len; f++) {
            Frame *frame = frame_at(feed, f);
            jump += g_test_rand_int_range(0, 50) ? 0 : between(0, HOUR);
            frame->stamp = (frame->made + jump + between(0, 2 * MS)) / world->speed;
            frame->is_gap = !g_test_rand_int_range(0, 10);
        }
        feed->interval /= 2 * world->speed;
    }
    run(world);
    for (guint i = 0; i < world->schedule.cameras->len; i++)
        check_each_frame_has_its_own_time(world, feed_at(world, i));
}

static void try_files_with_bad_timestamps(World *world)
{
    for (int i = g_test_rand_int_range(1, 5); i > 0; i--) {
        Feed *feed = add_feed(world, false, any_interval(), 0, 2 * SECOND, 0);
        for (guint f = 0; f < feed->frames->len; f++)
            if (!g_test_rand_int_range(0, 4))
                frame_at(feed, f)->stamp =
                    g_test_rand_bit() ? NONE - g_test_rand_bit() : between(0, 5 * SECOND);
    }
    run(world);
    for (guint i = 0; i < world->schedule.cameras->len; i++)
        g_assert_cmpuint(feed_at(world, i)->camera.dropped, ==, 0);
}

static void add_sinks_that_follow_the_clock(World *world)
{
    world->schedule.sink_latency = world->schedule.latency + between(0, 100 * MS);
}

/* One camera is absent at the start, or stalls. It costs the others no frame and no time. */
static void try_outage(World *world)
{
    add_cameras(world, 10 * SECOND);
    world->model_time = between(0, world->schedule.period / 6);
    const GstClockTime from = g_test_rand_bit() ? 0 : between(0, 2 * SECOND);
    remove_frames(feed_at(world, 0), from, from + between(0, 5 * SECOND));
    if (g_test_rand_bit())
        add_sinks_that_follow_the_clock(world);
    run(world);

    const GstClockTime latency = MAX(world->schedule.latency, world->schedule.sink_latency);
    for (guint i = 1; i < world->schedule.cameras->len; i++) {
        check_each_frame_has_its_own_time(world, feed_at(world, i));
        g_assert_cmpuint(oldest_result(feed_at(world, i), 0), <=, latency + 5 * world->model_time);
    }
    g_assert_cmpfloat(count_results(feed_at(world, 0), 8 * SECOND, 10 * SECOND), >=,
                      2.0 * SECOND / feed_at(world, 0)->interval - 1);
}

/* Of two frames that come in one burst only the newer can count, so here the delays are steady. */
static void try_slow_model(World *world)
{
    add_cameras(world, 30 * SECOND);
    for (guint i = 0; i < world->schedule.cameras->len; i++) {
        const Feed *feed = feed_at(world, i);
        const GstClockTime delay = between(0, world->schedule.latency - world->schedule.period);
        for (guint f = 0; f < feed->frames->len; f++)
            frame_at(feed, f)->arrives = frame_at(feed, f)->made + delay + between(0, 5 * MS);
    }
    world->schedule.latency += 5 * MS;
    world->model_time = between(world->schedule.period * 11 / 10, 400 * MS);
    if (g_test_rand_bit())
        add_sinks_that_follow_the_clock(world);
    run(world);

    const GstClockTime latency = MAX(world->schedule.latency, world->schedule.sink_latency);
    for (guint i = 0; i < world->schedule.cameras->len; i++) {
        const Feed *feed = feed_at(world, i);
        const double allowed = 29.0 * SECOND / MAX(feed->interval, world->model_time);
        g_assert_cmpuint(oldest_result(feed, 0), <=, 2 * world->model_time + latency);
        g_assert_cmpfloat(count_results(feed, SECOND, 30 * SECOND), >=, 0.9 * allowed);
    }
}

/* The cameras are held back during each run, and their frames pile up in front of the batcher. */
static void try_very_slow_model(World *world)
{
    add_cameras(world, 30 * SECOND);
    world->model_time = between(SECOND, 4 * SECOND);
    run(world);
    for (guint i = 0; i < world->schedule.cameras->len; i++)
        g_assert_cmpuint(oldest_result(feed_at(world, i), 0), <=,
                         2 * world->model_time + world->schedule.latency);
}

static void try_slow_model_without_leaking(World *world)
{
    add_cameras(world, 3 * SECOND);
    world->schedule.leaky = false;
    world->model_time = between(0, 300 * MS);
    run(world);
    for (guint i = 0; i < world->schedule.cameras->len; i++)
        check_each_frame_has_its_own_time(world, feed_at(world, i));
}

static void try_file_beside_cameras(World *world)
{
    add_cameras(world, 10 * SECOND);
    Feed *file = add_feed(world, false, any_interval(), 0, 10 * SECOND, 0);
    world->model_time = between(0, 200 * MS);
    run(world);
    g_assert_cmpuint(file->camera.dropped, ==, 0);
    g_assert_cmpuint(oldest_result(feed_at(world, 0), 0), <=,
                     2 * world->model_time + world->schedule.latency + GPP_SCHEDULE_PATIENCE);
}

static GstClockTime spoil(int fault, const Frame *frame, const Frame *first_bad, GstClockTime size)
{
    switch (fault) {
    case 0:
        return NONE;
    case 1:
        return first_bad->made; /* frozen */
    case 2:
        return frame->made + (frame == first_bad ? size : 0);
    case 3:
        return frame->made + (frame == first_bad ? HOUR : 0);
    case 4:
        return frame->made + HOUR;
    case 5:
        return frame->made - size;
    default:
        return g_test_rand_bit() ? NONE : between(0, HOUR);
    }
}

static void try_bad_timestamps(World *world)
{
    add_cameras(world, 10 * SECOND);
    if (!g_test_rand_int_range(0, 4))
        g_ptr_array_set_size(world->schedule.cameras, 1);
    Feed *bad = feed_at(world, 0);
    const int fault = g_test_rand_int_range(0, 7);
    const GstClockTime size = between(400 * MS, 2 * SECOND);
    const guint first = bad->frames->len / 4;
    for (guint f = first; f < bad->frames->len; f++)
        frame_at(bad, f)->stamp = spoil(fault, frame_at(bad, f), frame_at(bad, first), size);
    run(world);

    g_test_message("fault %d of size %" GST_TIME_FORMAT, fault, GST_TIME_ARGS(size));
    g_assert_cmpuint(bad->camera.dropped, <=, GPP_SCHEDULE_PATIENCE / bad->interval + 12);
    g_assert_cmpuint(oldest_result(bad, 5 * SECOND), <=, 2 * world->schedule.latency + 200 * MS);
    for (guint i = 1; i < world->schedule.cameras->len; i++)
        g_assert_cmpuint(feed_at(world, i)->camera.dropped, ==, 0);
}

/* Cameras as fast as the pace or faster, at any phases and with jitter, fill one batch a period. */
static void try_pace(World *world)
{
    const GstClockTime pace = g_test_rand_bit() ? 100 * MS : 200 * MS;
    for (int i = g_test_rand_int_range(1, 6); i > 0; i--) {
        const GstClockTime drawn = g_test_rand_bit() ? pace : any_interval();
        Feed *feed =
            add_feed(world, true, MIN(drawn, pace), between(0, pace), 20 * SECOND, 20 * MS);
        feed->camera.paced = true;
        for (guint f = 0; f < feed->frames->len; f++)
            frame_at(feed, f)->stamp += between(0, 4 * MS);
    }
    world->schedule.period = pace;
    world->schedule.latency = pace + 20 * MS;
    run(world);
    g_assert_cmpint(world->n_batches, <=, 20 * SECOND / pace + 2);
    g_assert_cmpint(world->n_full, >=, 20 * SECOND / pace - 6);
}

/* Each time costs a pass over all cameras, so it must not happen for each frame. */
static void try_many_cameras(World *world)
{
    for (int i = 0; i < 64; i++)
        add_feed(world, true, SECOND / 30, between(0, SECOND / 30), SECOND / 2, 20 * MS);
    world->schedule.latency = SECOND / 30 + 20 * MS;
    run(world);
    g_assert_cmpint(world->n_batches, <=, 18);
    g_assert_cmpint(world->n_wakes, <=, 8 * world->n_batches + 64);
}

static void repeat(gconstpointer data)
{
    void (*try)(World * world) = (void (*)(World *))data;
    const char *asked = g_getenv("GPP_TEST_CYCLES");
    for (gint64 cycle = asked ? g_ascii_strtoll(asked, NULL, 10) : 50; cycle > 0; cycle--) {
        World world;
        world_init(&world);
        try(&world);
        gpp_schedule_clear(&world.schedule);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/files/own-time", try_files, repeat);
    g_test_add_data_func("/files/bad-timestamps", try_files_with_bad_timestamps, repeat);
    g_test_add_data_func("/live/outage", try_outage, repeat);
    g_test_add_data_func("/live/slow-model", try_slow_model, repeat);
    g_test_add_data_func("/live/very-slow-model", try_very_slow_model, repeat);
    g_test_add_data_func("/live/not-leaky", try_slow_model_without_leaking, repeat);
    g_test_add_data_func("/live/beside-a-file", try_file_beside_cameras, repeat);
    g_test_add_data_func("/live/bad-timestamps", try_bad_timestamps, repeat);
    g_test_add_data_func("/live/pace", try_pace, repeat);
    g_test_add_data_func("/live/many-cameras", try_many_cameras, repeat);
    return g_test_run();
}
