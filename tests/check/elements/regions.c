/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A slot for each entry of a list, each tile or each region of interest. */
#include "tests/check/elements/rig.h"
#include "tests/check/elements/subjects.h"

#define GEOMETRY "width=12 height=10 fit=letterbox antialias=true pad-color=9,8,7"

/* The regions' element, and a second one that does a crop at a time. */
typedef struct Pair {
    RefPicture *picture;
    Rig *batched, *alone;
} Pair;

static Pair pair_new(const char *properties)
{
    g_autofree char *chain = g_strconcat("gpupreproc " GEOMETRY " ", properties, NULL);
    const Pair pair = {noise("NV12", 64, 48), rig_new(chain, NULL),
                       rig_new("gpupreproc " GEOMETRY, NULL)};
    rig_set_input(pair.batched, pair.picture, NULL);
    rig_set_input(pair.alone, pair.picture, NULL);
    return pair;
}

static void pair_clear(Pair *pair)
{
    assert_equals_int(gst_harness_buffers_in_queue(pair->batched->harness), 0);
    rig_free(pair->alone);
    rig_free(pair->batched);
    ref_picture_free(pair->picture);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pair, pair_clear)

static void check_region(const Pair *pair, GstBuffer *batch, int slot, int id, GppRect r)
{
    set_properties(pair->alone->element, "crop=%d,%d,%d,%d", r.x, r.y, r.width, r.height);
    g_autoptr(GstBuffer) single = rig_process(pair->alone, frame_new(pair->picture));
    check_fields(slot_of(batch, slot),
                 "slot=%d, region-id=%d, crop-x=%d, crop-y=%d, crop-width=%d, crop-height=%d", slot,
                 id, r.x, r.y, r.width, r.height);
    check_slot_bytes(batch, slot, single);
}

static void check_rest_is_padding(GstBuffer *batch, int n_used)
{
    RefOutput output = plain_tensor(12, 10);
    memcpy(output.values.pad_color, (double[]){9, 8, 7}, sizeof output.values.pad_color);
    assert_equals_int(meta_n_slots(meta_of(batch)), n_used);
    for (int slot = n_used; slot * output.slot_stride < gst_buffer_get_size(batch); slot++)
        check_slot("padding", batch, slot, whole(NULL), output);
}

GST_START_TEST(test_list)
{
    g_auto(Pair) pair = pair_new("regions=list post-messages=true region-list=\"0,0,64,48; "
                                 "7,5,1,1; 64,0,5,5; 3,9,21,15; 5,5,0,9; -4,40,10,100; "
                                 "2147483647,0,2147483647,9; 60,1,2147483647,2147483647\"");
    g_autoptr(GstBuffer) batch = rig_process(pair.batched, frame_new(pair.picture));
    rig_check_caps(pair.batched, "dimensions=12:10:3:8");
    check_region(&pair, batch, 0, 0, (GppRect){0, 0, 64, 48});
    check_region(&pair, batch, 1, 1, (GppRect){7, 5, 1, 1});
    check_region(&pair, batch, 2, 3, (GppRect){3, 9, 21, 15});
    check_region(&pair, batch, 3, 5, (GppRect){0, 40, 6, 8});
    check_region(&pair, batch, 4, 7, (GppRect){60, 1, 4, 47});
    check_rest_is_padding(batch, 5);
    for (int slot = 0; slot < 5; slot++) {
        g_autoptr(GstMessage) message =
            gst_bus_pop_filtered(pair.batched->bus, GST_MESSAGE_ELEMENT);
        fail_unless(
            gst_structure_is_equal(gst_message_get_structure(message), slot_of(batch, slot)));
    }

    set_properties(pair.batched->element, "crop=10,10,20,20 region-list=0,0,9,9;5,15,10,30");
    g_autoptr(GstBuffer) clipped = rig_process(pair.batched, frame_new(pair.picture));
    rig_check_caps(pair.batched, "dimensions=12:10:3:2");
    check_region(&pair, clipped, 0, 1, (GppRect){10, 15, 5, 15});
    check_rest_is_padding(clipped, 1);
}
GST_END_TEST

/* clang-format off */
static const struct {
    const char *properties;
    int columns, rows, width, height, x[3], y[3];
} tilings[] = {
    {"tile-overlap=0", 2, 2, 32, 24, {0, 32}, {0, 24}},
    {"tile-columns=3 tile-rows=2 tile-overlap=5", 3, 2, 25, 27, {0, 19, 39}, {0, 21}},
    {"tile-columns=1 tile-rows=3 tile-overlap=1000", 1, 3, 64, 48, {0}, {0, 0, 0}},
    {"tile-columns=3 tile-rows=2 tile-overlap=0 crop=5,7,2,11", 3, 2, 1, 6, {5, 5, 6}, {7, 12}},
};
/* clang-format on */

GST_START_TEST(test_tiles)
{
    g_auto(Pair) pair = pair_new("regions=tiles");
    for (size_t t = 0; t < G_N_ELEMENTS(tilings); t++) {
        const int columns = tilings[t].columns, count = columns * tilings[t].rows;
        set_properties(pair.batched->element, "%s", tilings[t].properties);
        g_autoptr(GstBuffer) batch = rig_process(pair.batched, frame_new(pair.picture));
        assert_equals_uint64(gst_buffer_get_size(batch), count * plain_tensor(12, 10).slot_stride);
        for (int i = 0; i < count; i++)
            check_region(&pair, batch, i, i,
                         (GppRect){tilings[t].x[i % columns], tilings[t].y[i / columns],
                                   tilings[t].width, tilings[t].height});
    }
}
GST_END_TEST

GST_START_TEST(test_metas_and_labels)
{
    g_auto(Pair) pair = pair_new("regions=meta");
    g_autoptr(GstBuffer) frame = frame_new(pair.picture);
    frame_add_region(frame, "car", 11, (GppRect){1, 3, 33, 17});
    frame_add_region(frame, "car", 12, (GppRect){5, 5, 0, 0});
    frame_add_region(frame, "car", 13, (GppRect){G_MAXINT, G_MAXINT, G_MAXINT, G_MAXINT});
    frame_add_region(frame, "dog", 14, (GppRect){63, 47, -1, -1});
    frame_add_region(frame, "cart", 15, (GppRect){20, 0, 1, 48});
    frame_add_region(frame, NULL, 16, (GppRect){2, 2, 2, 2});

    g_autoptr(GstBuffer) all = rig_process(pair.batched, gst_buffer_ref(frame));
    rig_check_caps(pair.batched, "dimensions=12:10:3:8");
    check_region(&pair, all, 0, 11, (GppRect){1, 3, 33, 17});
    check_region(&pair, all, 1, 14, (GppRect){63, 47, 1, 1});
    check_region(&pair, all, 2, 15, (GppRect){20, 0, 1, 48});
    check_region(&pair, all, 3, 16, (GppRect){2, 2, 2, 2});
    check_rest_is_padding(all, 4);
    check_regions(all, "");

    g_object_set(pair.batched->element, "region-label", "dog, car", NULL);
    g_autoptr(GstBuffer) some = rig_process(pair.batched, gst_buffer_ref(frame));
    check_region(&pair, some, 0, 11, (GppRect){1, 3, 33, 17});
    check_region(&pair, some, 1, 14, (GppRect){63, 47, 1, 1});
    check_rest_is_padding(some, 2);
}
GST_END_TEST

static GppRect numbered_region(int i)
{
    return (GppRect){i % 31, i % 23, 1 + i % 33, 1 + i % 25};
}

static GstBuffer *frame_with_regions(const RefPicture *picture, int number, int n_regions)
{
    GstBuffer *frame = frame_new_numbered(picture, number);
    for (int i = 0; i < n_regions; i++)
        frame_add_region(frame, "thing", i, numbered_region(i));
    return frame;
}

GST_START_TEST(test_a_thousand_regions)
{
    g_auto(Pair) pair = pair_new("regions=meta batch-size=64");
    GstBuffer *frame = frame_with_regions(pair.picture, 3, 1000);
    GST_BUFFER_FLAG_SET(frame, GST_BUFFER_FLAG_DISCONT);
    assert_equals_int(gst_harness_push(pair.batched->harness, frame), GST_FLOW_OK);
    assert_equals_int(gst_harness_buffers_in_queue(pair.batched->harness), 16);
    for (int start = 0; start < 1000; start += 64) {
        g_autoptr(GstBuffer) batch = gst_harness_pull(pair.batched->harness);
        const int n_used = MIN(64, 1000 - start);
        assert_equals_uint64(GST_BUFFER_PTS(batch), 3 * FRAME_TIME);
        assert_equals_uint64(GST_BUFFER_DURATION(batch), FRAME_TIME);
        assert_equals_int(GST_BUFFER_IS_DISCONT(batch), start == 0);
        for (int slot = 0; slot < n_used; slot++)
            check_region(&pair, batch, slot, start + slot, numbered_region(start + slot));
        check_rest_is_padding(batch, n_used);
    }
    assert_equals_uint64(stat_of(pair.batched->element, "frames"), 1);
}
GST_END_TEST

GST_START_TEST(test_no_region_gives_a_gap)
{
    g_auto(Pair) pair = pair_new("regions=meta batch-size=2");
    GstHarness *harness = pair.batched->harness;
    for (int number = 0; number < 4; number += 2) {
        assert_equals_int(gst_harness_push(harness, frame_with_regions(pair.picture, number, 0)),
                          GST_FLOW_OK);
        g_autoptr(GstEvent) gap = rig_take_event(pair.batched, GST_EVENT_GAP);
        GstClockTime time, duration;
        fail_unless(gap);
        gst_event_parse_gap(gap, &time, &duration);
        assert_equals_uint64(time, number * FRAME_TIME);
        assert_equals_uint64(duration, FRAME_TIME);
        rig_check_caps(pair.batched, "dimensions=12:10:3:2");

        /* Exactly N regions give one buffer. */
        gst_buffer_unref(
            rig_process(pair.batched, frame_with_regions(pair.picture, number + 1, 2)));
    }
}
GST_END_TEST

static GstPadProbeReturn refuse_buffer(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    gst_buffer_unref(GST_PAD_PROBE_INFO_BUFFER(info));
    GST_PAD_PROBE_INFO_FLOW_RETURN(info) = GST_FLOW_FLUSHING;
    return GST_PAD_PROBE_HANDLED;
}

GST_START_TEST(test_flush_drops_the_remaining_regions)
{
    g_auto(Pair) pair = pair_new("regions=meta batch-size=2");
    GstHarness *harness = pair.batched->harness;
    g_autoptr(GstBuffer) frame = frame_with_regions(pair.picture, 0, 9);
    const gulong probe =
        gst_pad_add_probe(harness->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, refuse_buffer, NULL, NULL);
    assert_equals_int(gst_harness_push(harness, gst_buffer_ref(frame)), GST_FLOW_FLUSHING);
    gst_pad_remove_probe(harness->sinkpad, probe);
    flush(harness);
    ASSERT_BUFFER_REFCOUNT(frame, "frame", 1);

    g_autoptr(GstBuffer) batch = rig_process(pair.batched, frame_with_regions(pair.picture, 1, 1));
    check_region(&pair, batch, 0, 0, numbered_region(0));
}
GST_END_TEST

/* fit=crop scales these far past the limit on a side. */
GST_START_TEST(test_thin_regions_fill_the_output)
{
    g_autoptr(RefPicture) picture = noise("I420", 16384, 4);
    g_autoptr(Rig) rig =
        rig_new("gpupreproc recipe=dinov2 regions=list region-list=0,1,16384,1,5,0,1,4", NULL);
    g_autoptr(GstBuffer) batch = rig_convert(rig, picture, NULL);
    check_fields(slot_of(batch, 0), "scaled-width=%d, scaled-height=256", 16384 * 256);
    check_fields(slot_of(batch, 1), "scaled-width=256, scaled-height=1024");
}
GST_END_TEST

/* videocrop only adds a crop meta where downstream takes one, and leaves the regions alone. */
static GstBuffer *frame_with_regions_round_a_crop(const RefPicture *picture)
{
    GstBuffer *frame = frame_new_stored(picture, (FrameStorage){0});
    frame_add_region(frame, "before", 1, (GppRect){20, 16, 10, 12});
    frame_add_crop(frame, 14, 6, 40, 36);
    frame_add_region(frame, "after", 2, (GppRect){20, 16, 10, 12});
    frame_add_region(frame, "overhanging", 3, (GppRect){-5, -7, 10, 12});
    return frame;
}

GST_START_TEST(test_origin_of_region_metas)
{
    g_autoptr(RefPicture) picture = noise("RGB", 64, 48);
    g_autoptr(Rig) rig = rig_new("gpupreproc regions=meta width=8 height=8", NULL);
    rig_set_input(rig, picture, "width=40, height=36");
    g_autoptr(GstBuffer) batch = rig_process(rig, frame_with_regions_round_a_crop(picture));
    check_slot("before", batch, 0, part(picture, (GppRect){20, 16, 10, 12}), plain_tensor(8, 8));
    check_slot("after", batch, 1, part(picture, (GppRect){34, 22, 10, 12}), plain_tensor(8, 8));
    check_slot("overhanging", batch, 2, part(picture, (GppRect){14, 6, 5, 5}), plain_tensor(8, 8));

    g_autoptr(Rig) resizing = rig_new("gpuresize width=80 height=72", NULL);
    rig_set_input(resizing, picture, "width=40, height=36");
    g_autoptr(GstBuffer) video = rig_process(resizing, frame_with_regions_round_a_crop(picture));
    check_regions(video, "before 1 12,20,20,24; after 2 40,32,20,24; overhanging 3 0,0,10,10");
}
GST_END_TEST

void add_region_tests(TCase *tests)
{
    tcase_add_test(tests, test_origin_of_region_metas);
    tcase_add_test(tests, test_list);
    tcase_add_test(tests, test_tiles);
    tcase_add_test(tests, test_metas_and_labels);
    tcase_add_test(tests, test_a_thousand_regions);
    tcase_add_test(tests, test_no_region_gives_a_gap);
    tcase_add_test(tests, test_flush_drops_the_remaining_regions);
    tcase_add_test(tests, test_thin_regions_fill_the_output);
}
