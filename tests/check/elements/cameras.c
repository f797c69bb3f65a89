/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/elements/cameras.h"

static void note_news(GstBus *bus, GstMessage *message, GAsyncQueue *news)
{
    const GstStructure *fields = gst_message_get_structure(message);
    int stream;
    if (gst_structure_has_name(fields, "gpupreproc-stream") &&
        gst_structure_get_int(fields, "stream", &stream))
        g_async_queue_push(
            news, g_strdup_printf("%d %s", stream, gst_structure_get_string(fields, "state")));
}

Cameras cameras_new(const char *properties, int count, bool live)
{
    g_autofree char *chain =
        g_strdup_printf("gpubatch width=%d height=%d %s", SLOT_WIDTH, SLOT_HEIGHT, properties);
    Cameras cameras = {rig_new(chain, NULL), live, g_async_queue_new_full(g_free)};
    gst_bus_enable_sync_message_emission(cameras.rig->bus);
    g_signal_connect(cameras.rig->bus, "sync-message::element", G_CALLBACK(note_news),
                     cameras.news);
    for (int number = 0; number < count; number++)
        cameras_add(&cameras, number, NULL);
    return cameras;
}

void cameras_clear(Cameras *cameras)
{
    assert_equals_int(gst_harness_buffers_in_queue(cameras->rig->harness), 0);
    gst_element_set_state(cameras->rig->element, GST_STATE_NULL);
    for (int number = 0; number < MAX_CAMERAS; number++)
        if (cameras->harness[number])
            cameras_remove(cameras, number);
    rig_free(cameras->rig);
    g_async_queue_unref(cameras->news);
}

void cameras_add(Cameras *cameras, int number, const char *fields)
{
    static const char *const formats[] = {"NV12", "BGRx", "YUY2", "P010_10LE", "GRAY8"};
    g_autofree char *name = g_strdup_printf("sink_%d", number);
    GstHarness *harness = gst_harness_new_with_element(cameras->rig->element, name, NULL);
    cameras->harness[number] = harness;
    cameras->picture[number] =
        noise(formats[number % G_N_ELEMENTS(formats)], 40 + 6 * number, 30 - 2 * number);
    gst_harness_set_live(harness, cameras->live);
    gst_harness_set_src_caps(harness, frame_caps(cameras->picture[number], fields));
}

void cameras_remove(Cameras *cameras, int number)
{
    g_clear_pointer(&cameras->harness[number], gst_harness_teardown);
    g_clear_pointer(&cameras->picture[number], ref_picture_free);
}

GstPad *cameras_pad(const Cameras *cameras, int number)
{
    return GST_PAD_PEER(cameras->harness[number]->srcpad);
}

guint64 cameras_stat(const Cameras *cameras, int number, const char *name)
{
    g_autoptr(GstStructure) stats = NULL;
    guint64 total;
    g_object_get(cameras_pad(cameras, number), "stats", &stats, NULL);
    fail_unless(gst_structure_get_uint64(stats, name, &total));
    return total;
}

void cameras_push_at(Cameras *cameras, int number, GstClockTime time)
{
    GstBuffer *frame = frame_new(cameras->picture[number]);
    GST_BUFFER_PTS(frame) = time;
    assert_equals_int(gst_harness_push(cameras->harness[number], frame), GST_FLOW_OK);
}

void cameras_push(Cameras *cameras, int number, int milliseconds)
{
    cameras_push_at(cameras, number, milliseconds * GST_MSECOND);
}

void cameras_set_clock(Cameras *cameras, int milliseconds)
{
    g_autoptr(GstTestClock) clock = gst_harness_get_testclock(cameras->rig->harness);
    gst_test_clock_set_time(clock, milliseconds * GST_MSECOND);
}

/* A test clock ends no wait by itself, not even one that begins after its time. */
static bool end_waits_that_are_over(Cameras *cameras, gint64 since)
{
    g_autoptr(GstTestClock) clock = gst_harness_get_testclock(cameras->rig->harness);
    GstClockID over = gst_test_clock_process_next_clock_id(clock);
    g_clear_pointer(&over, gst_clock_id_unref);
    g_usleep(200);
    return g_get_monotonic_time() - since < 60 * G_TIME_SPAN_SECOND;
}

void cameras_check_news(Cameras *cameras, const char *news)
{
    const gint64 start = g_get_monotonic_time();
    g_autofree char *next = NULL;
    while (!(next = g_async_queue_try_pop(cameras->news)) &&
           end_waits_that_are_over(cameras, start))
        continue;
    assert_equals_string(next, news);
}

void cameras_check_batch(Cameras *cameras, int milliseconds, const char *slots)
{
    g_auto(GStrv) items = g_strsplit(slots, " ", -1);
    const gint64 start = g_get_monotonic_time();
    g_autoptr(GstBuffer) batch = NULL;
    while (!(batch = gst_harness_try_pull(cameras->rig->harness)) &&
           end_waits_that_are_over(cameras, start))
        continue;
    const RefOutput output = plain_tensor(SLOT_WIDTH, SLOT_HEIGHT);
    const int n_slots = (int)g_strv_length(items);
    g_autofree char *dimensions =
        g_strdup_printf("dimensions=%d:%d:3:%d", SLOT_WIDTH, SLOT_HEIGHT, n_slots);
    check_no_complaint(cameras->rig->bus);
    fail_unless(batch, "No batch of %s", slots);
    rig_check_caps(cameras->rig, dimensions);
    assert_equals_uint64(GST_BUFFER_PTS(batch), milliseconds * GST_MSECOND);
    assert_equals_uint64(gst_buffer_get_size(batch), n_slots * output.slot_stride);

    int n_used = 0;
    for (int slot = 0; slot < n_slots; slot++) {
        char *rest;
        const int number = (int)g_ascii_strtoll(items[slot], &rest, 10);
        const bool used = *rest == '@';
        check_slot(slots, batch, slot, whole(used ? cameras->picture[number] : NULL), output);
        if (used)
            check_fields(slot_of(batch, n_used++),
                         "slot=%d, stream=%d, pts=(guint64)%" G_GUINT64_FORMAT, slot, number,
                         rest[1] ? g_ascii_strtoull(rest + 1, NULL, 10) * GST_MSECOND
                                 : GST_CLOCK_TIME_NONE);
    }
    assert_equals_int(meta_n_slots(meta_of(batch)), n_used);
}
