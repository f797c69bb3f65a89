/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/elements/cameras.h"

Cameras cameras_new(const char *properties, int count, bool live)
{
    g_autofree char *chain =
        g_strdup_printf("gpubatch width=%d height=%d %s", SLOT_WIDTH, SLOT_HEIGHT, properties);
    Cameras cameras = {rig_new(chain, NULL), live};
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

void cameras_push(Cameras *cameras, int number, int milliseconds)
{
    GstBuffer *frame = frame_new(cameras->picture[number]);
    GST_BUFFER_PTS(frame) = milliseconds * GST_MSECOND;
    assert_equals_int(gst_harness_push(cameras->harness[number], frame), GST_FLOW_OK);
}

void cameras_check_batch(Cameras *cameras, int milliseconds, const char *slots)
{
    g_auto(GStrv) items = g_strsplit(slots, " ", -1);
    g_autoptr(GstBuffer) batch = gst_harness_pull(cameras->rig->harness);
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
                         g_ascii_strtoull(rest + 1, NULL, 10) * GST_MSECOND);
    }
    assert_equals_int(meta_n_slots(meta_of(batch)), n_used);
}
