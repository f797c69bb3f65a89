/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whatever cameras send and whenever they do, each frame is batched or dropped once and in order,
 * time never goes back, the queues are bounded, and nothing is left waiting at the end. */
#include <stdint.h>

#include "gst/elements/batch-schedule.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    N_CAMERAS = 3
};

typedef struct Feed {
    GppCamera camera;
    guint n_sent, n_gone, latest_batched;
} Feed;

typedef struct World {
    const uint8_t *next, *end;
    GppSchedule schedule;
    Feed feeds[N_CAMERAS];
    GstClockTime now, last_start;
} World;

static guint8 draw(World *world)
{
    return world->next < world->end ? *world->next++ : 0;
}

static GstClockTime draw_time(World *world)
{
    const GstClockTime amount = draw(world);
    switch (draw(world) % 8) {
    case 0:
        return GST_CLOCK_TIME_NONE;
    case 1:
        return GST_CLOCK_TIME_NONE - 1 - amount * GST_MSECOND;
    case 2:
        return amount << 56;
    case 3:
        return amount * GST_MSECOND;
    case 4:
        return world->now - MIN(world->now, amount * 10 * GST_MSECOND);
    default:
        return world->now + amount * 10 * GST_MSECOND;
    }
}

static void note_dropped(GppCamera *camera, gpointer frame)
{
    g_assert_true(camera->live);
    ((Feed *)camera)->n_gone++;
}

static void send_frame(World *world, Feed *feed, bool is_gap)
{
    if (feed->camera.ended || !gpp_camera_has_room(&feed->camera))
        return;
    GppTimedFrame frame = {.start = draw_time(world), .speed = 1};
    const GstClockTime end = draw_time(world);
    frame.end = MAX(frame.start, end);
    if (is_gap && !GST_CLOCK_TIME_IS_VALID(frame.start))
        return;
    frame.data = is_gap ? NULL : GUINT_TO_POINTER(++feed->n_sent);
    gpp_schedule_add(&world->schedule, &feed->camera, frame, world->now);
    g_assert_cmpuint(feed->camera.waiting.length, <=, GPP_SCHEDULE_MAX_FRAMES);
}

/* Returns whether anything happened. */
static bool step_batcher(World *world)
{
    GppBatchTime batch;
    if (world->schedule.busy) {
        gpp_schedule_finish(&world->schedule, world->now);
        return true;
    }
    if (!gpp_schedule_next(&world->schedule, world->now, &batch)) {
        g_assert_cmpuint(world->schedule.due, >, world->now);
        return false;
    }
    g_assert_true(GST_CLOCK_TIME_IS_VALID(batch.start));
    if (!batch.leader)
        return true;
    g_assert_cmpuint(batch.start, >=, world->last_start);
    g_assert_nonnull(batch.leader->taken);
    world->last_start = batch.start;
    for (Feed *feed = world->feeds; feed < world->feeds + N_CAMERAS; feed++) {
        if (!feed->camera.taken)
            continue;
        g_assert_cmpuint(GPOINTER_TO_UINT(feed->camera.taken), >, feed->latest_batched);
        feed->latest_batched = GPOINTER_TO_UINT(feed->camera.taken);
        feed->n_gone++;
    }
    return true;
}

static void set_up(World *world)
{
    GppSchedule *schedule = &world->schedule;
    gpp_schedule_init(schedule, note_dropped);
    schedule->period = (1 + draw(world)) * GST_MSECOND;
    schedule->leaky = draw(world) % 2;
    for (Feed *feed = world->feeds; feed < world->feeds + N_CAMERAS; feed++) {
        const guint8 kind = draw(world) % 3;
        gpp_camera_reset(&feed->camera);
        feed->camera.live = kind > 0;
        feed->camera.paced = kind > 1;
        g_ptr_array_add(schedule->cameras, feed);
        if (feed->camera.live) {
            schedule->latency = schedule->period + draw(world) * GST_MSECOND;
            schedule->sink_latency = draw(world) % 2 ? schedule->latency : 0;
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    World world = {data, data + size};
    set_up(&world);
    while (world.next < world.end) {
        const guint8 choice = draw(&world), action = choice % 8;
        if (action < 4)
            send_frame(&world, &world.feeds[choice / 8 % N_CAMERAS], action == 0);
        else if (action < 6)
            world.now += draw(&world) * GST_MSECOND;
        else
            step_batcher(&world);
    }

    for (Feed *feed = world.feeds; feed < world.feeds + N_CAMERAS; feed++)
        feed->camera.ended = true;
    do {
        while (step_batcher(&world))
            continue;
    } while (GST_CLOCK_TIME_IS_VALID(world.now = world.schedule.due));
    for (Feed *feed = world.feeds; feed < world.feeds + N_CAMERAS; feed++) {
        g_assert_cmpuint(feed->n_gone, ==, feed->n_sent);
        g_assert_cmpuint(feed->camera.waiting.length, ==, 0);
    }
    gpp_schedule_clear(&world.schedule);
    return 0;
}
