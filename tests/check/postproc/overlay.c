/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where gpuoverlay draws, and where it must not. The shape of the text is the font's business. */
#include <malloc.h>

#include "config.h"
#include "tests/check/postproc/stage.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#define CAPS "video/x-raw,format=%s,width=322,height=242"
#define BOX ((GppRect){100, 100, 120, 80})
#define BACKGROUND 0x40

enum {
    WIDTH = 322,
    HEIGHT = 242
};

typedef GstVideoRegionOfInterestMeta Roi;

static Rig *overlay_new(const char *properties, const char *format)
{
    g_autofree char *chain = g_strconcat("gpuoverlay ", properties, NULL);
    g_autofree char *caps = g_strdup_printf(CAPS, format);
    Rig *rig = rig_new(chain, NULL);
    gst_harness_set_src_caps_str(rig->harness, caps);
    return rig;
}

static GstVideoInfo info_of(const char *format)
{
    GstVideoInfo info;
    gst_video_info_set_format(&info, gst_video_format_from_string(format), WIDTH, HEIGHT);
    return info;
}

static GstBuffer *blank(const char *format)
{
    const gsize size = info_of(format).size;
    GstBuffer *frame = gst_buffer_new_allocate(NULL, size, NULL);
    gst_buffer_memset(frame, 0, BACKGROUND, size);
    return frame;
}

static Roi *add_region(GstBuffer *frame, const char *label, GppRect box, const char *param)
{
    Roi *roi = gst_buffer_add_video_region_of_interest_meta(frame, label, box.x, box.y, box.width,
                                                            box.height);
    if (param)
        gst_video_region_of_interest_meta_add_param(roi, gst_structure_from_string(param, NULL));
    return roi;
}

/* The bounds of what was drawn on a GRAY8 frame, within `area`. */
static GppRect find_drawing(GstBuffer *frame, GppRect area)
{
    int left = WIDTH, top = HEIGHT, right = 0, bottom = 0;
    GstMapInfo map;
    gst_buffer_map(frame, &map, GST_MAP_READ);
    for (int y = area.y; y < area.y + area.height; y++) {
        for (int x = area.x; x < area.x + area.width; x++) {
            if (map.data[y * GST_ROUND_UP_4(WIDTH) + x] == BACKGROUND)
                continue;
            left = MIN(left, x), top = MIN(top, y);
            right = MAX(right, x + 1), bottom = MAX(bottom, y + 1);
        }
    }
    gst_buffer_unmap(frame, &map);
    return right ? (GppRect){left, top, right - left, bottom - top} : (GppRect){0};
}

#define ALL ((GppRect){0, 0, WIDTH, HEIGHT})

static void check_drawing(GstBuffer *frame, GppRect area, const char *expected)
{
    const GppRect r = find_drawing(frame, area);
    g_autofree char *got = g_strdup_printf("%d,%d,%d,%d", r.x, r.y, r.width, r.height);
    assert_equals_string(got, expected);
}

static GstBuffer *draw_one(Rig *rig, const char *label, GppRect box, const char *param)
{
    GstBuffer *frame = blank("GRAY8");
    add_region(frame, label, box, param);
    return rig_process(rig, frame);
}

GST_START_TEST(test_a_box_is_an_outline_and_leaves_no_trace)
{
    g_autoptr(Rig) rig = overlay_new("show-labels=false line-width=4", "GRAY8");
    g_autoptr(GstBuffer) first = draw_one(rig, "car", BOX, NULL);
    check_drawing(first, ALL, "98,98,124,84");
    check_drawing(first, (GppRect){102, 102, 116, 76}, "0,0,0,0");
    g_autoptr(GstBuffer) second = draw_one(rig, "car", (GppRect){-10, 104, 110, 500}, NULL);
    check_drawing(second, ALL, "0,102,102,140");
    check_drawing(second, (GppRect){4, 106, 94, 132}, "0,0,0,0");
    g_autoptr(GstBuffer) outside =
        draw_one(rig, "car", (GppRect){G_MAXINT - 5, 0, G_MAXINT, 9}, NULL);
    check_drawing(outside, ALL, "0,0,0,0");
}
GST_END_TEST

GST_START_TEST(test_quads_and_landmarks)
{
    g_autoptr(Rig) rig = overlay_new("show-labels=false", "GRAY8");
    g_autoptr(GstBuffer) quad =
        draw_one(rig, "ship", BOX, "quad, points=(double)<160,100,220,140,160,180,100,140>");
    for (int step = 0; step < 20; step++)
        fail_unless(find_drawing(quad, (GppRect){160 + 3 * step, 100 + 2 * step, 1, 1}).width);
    check_drawing(quad, (GppRect){95, 95, 20, 20}, "0,0,0,0");

    g_autoptr(GstBuffer) pose =
        draw_one(rig, "face", BOX,
                 "landmarks, points=(double)<130,140,190,140,1e30,5,nan,nan>, "
                 "confidences=(double)<0.9,0.1>");
    fail_unless(find_drawing(pose, (GppRect){130, 140, 1, 1}).width);
    check_drawing(pose, (GppRect){140, 110, 70, 60}, "0,0,0,0");

    /* As for regions=meta, an odd number of coordinates is no list of points. */
    g_autoptr(GstBuffer) odd = draw_one(rig, "face", BOX, "landmarks, points=(double)<130,140,7>");
    check_drawing(odd, (GppRect){120, 130, 20, 20}, "0,0,0,0");
}
GST_END_TEST

static GppRect find_label(Rig *rig, const char *label, const char *param)
{
    g_autoptr(GstBuffer) frame = draw_one(rig, label, BOX, param);
    return find_drawing(frame, (GppRect){0, 0, WIDTH, BOX.y - 1});
}

GST_START_TEST(test_labels_stay_text)
{
    g_autoptr(Rig) rig = overlay_new("", "GRAY8");
    const GppRect plain = find_label(rig, "x", NULL);
    fail_unless(plain.x == BOX.x - 1 && plain.height >= 11);
    fail_unless(find_label(rig, "<b>x</b>", NULL).width > 2 * plain.width);
    fail_unless(find_label(rig, "x", "detection, confidence=0.5").width > plain.width);
    fail_unless(find_label(rig, "x", "classification, label=y").width > plain.width);
    fail_unless(find_label(rig, "<a & %s%n \xff\n", NULL).height < 2 * plain.height);
    g_autofree char *endless = g_strnfill(100000, 'w');
    const GppRect cut = find_label(rig, endless, NULL);
    fail_unless(cut.width > WIDTH / 2 && cut.height == plain.height);
}
GST_END_TEST

/* When it is shown the frame turns clockwise, so the box's left edge becomes its top. */
GST_START_TEST(test_labels_are_upright_when_shown)
{
    g_autoptr(Rig) rig = overlay_new("", "GRAY8");
    gst_harness_push_event(rig->harness, gst_event_new_tag(gst_tag_list_new(
                                             GST_TAG_IMAGE_ORIENTATION, "rotate-90", NULL)));
    g_autoptr(GstBuffer) frame = draw_one(rig, "bicycle", BOX, NULL);
    const GppRect label = find_drawing(frame, (GppRect){0, 0, BOX.x - 1, HEIGHT});
    fail_unless(label.height > 2 * label.width);
    assert_equals_int(label.y + label.height, BOX.y + BOX.height + 1);
}
GST_END_TEST

GST_START_TEST(test_a_crop_meta_moves_the_drawing)
{
    g_autoptr(Rig) rig = overlay_new("show-labels=false", "GRAY8");
    GstBuffer *frame = blank("GRAY8");
    add_region(frame, "older", (GppRect){40, 40, 20, 20}, NULL);
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(frame);
    crop->x = 21, crop->y = 11, crop->width = crop->height = 200;
    add_region(frame, "newer", (GppRect){100, 100, 20, 20}, NULL);
    g_autoptr(GstBuffer) drawn = rig_process(rig, frame);
    check_drawing(drawn, (GppRect){0, 0, 90, 90}, "39,39,22,22");
    check_drawing(drawn, (GppRect){90, 90, 200, 150}, "120,110,22,22");
}
GST_END_TEST

static GstBuffer *busy_frame(const char *format)
{
    GstBuffer *frame = blank(format);
    add_region(frame, "car", (GppRect){101, 51, 221, 191}, "detection, confidence=0.5");
    add_region(frame, "ship", BOX, "quad, points=(double)<160,100,220,140,160,180,3,140>");
    return frame;
}

/* GStreamer blends the composition over whole rows, where the element narrows the frame. */
GST_START_TEST(test_a_composition_looks_like_the_blend)
{
    static const char *const formats[] = {"RGB",  "BGRx", "I420", "NV12",  "YUY2",
                                          "UYVY", "Y41B", "GBR",  "GRAY8", "P010_10LE"};
    const char *format = formats[__i__];
    g_autoptr(Rig) composing = overlay_new("", format);
    gst_harness_add_propose_allocation_meta(composing->harness,
                                            GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE, NULL);
    g_autoptr(GstBuffer) untouched = blank(format);
    g_autoptr(GstBuffer) composed = rig_process(composing, busy_frame(format));
    check_same_bytes(composed, untouched);

    GstVideoInfo info = info_of(format);
    GstVideoFrame frame;
    fail_unless(gst_video_frame_map(&frame, &info, untouched, GST_MAP_READWRITE));
    gst_video_overlay_composition_blend(
        gst_buffer_get_video_overlay_composition_meta(composed)->overlay, &frame);
    gst_video_frame_unmap(&frame);

    g_autoptr(Rig) blending = overlay_new("", format);
    g_autoptr(GstBuffer) blended = rig_process(blending, busy_frame(format));
    fail_if(gst_buffer_get_video_overlay_composition_meta(blended));
    check_same_bytes(blended, untouched);
}
GST_END_TEST

GST_START_TEST(test_a_shared_frame_is_left_alone)
{
    g_autoptr(Rig) rig = overlay_new("", "GRAY8");
    g_autoptr(GstBuffer) shared = busy_frame("GRAY8");
    g_autoptr(GstBuffer) drawn = rig_process(rig, gst_buffer_ref(shared));
    fail_unless(find_drawing(drawn, ALL).width);
    check_drawing(shared, ALL, "0,0,0,0");
}
GST_END_TEST

GST_START_TEST(test_other_memory_needs_a_sink_that_composes)
{
#define IN_GL "video/x-raw(memory:GLMemory),format=RGBA,width=322,height=242"
    g_autoptr(Rig) plain = rig_new("gpuoverlay", NULL);
    g_autoptr(GstCaps) in_gl = gst_caps_from_string(IN_GL);
    g_autoptr(GstCaps) offered = gst_pad_peer_query_caps(plain->harness->srcpad, in_gl);
    fail_unless(gst_caps_is_empty(offered));

    for (int composes = 0; composes < 2; composes++) {
        g_autoptr(Rig) rig =
            rig_new("gpuoverlay", "video/x-raw(memory:GLMemory);"
                                  "video/x-raw(memory:GLMemory,meta:GstVideoOverlayComposition)");
        if (composes)
            gst_harness_add_propose_allocation_meta(
                rig->harness, GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE, NULL);
        gst_harness_set_src_caps_str(rig->harness, IN_GL);
        if (!composes) {
            rig_check_rejects(rig, busy_frame("RGBA"), "memory:GLMemory|system memory");
            continue;
        }
        g_autoptr(GstBuffer) frame = rig_process(rig, busy_frame("RGBA"));
        fail_unless(gst_buffer_get_video_overlay_composition_meta(frame));
    }
}
GST_END_TEST

#ifdef HAVE_ANALYTICS
GST_START_TEST(test_an_analytics_detection_is_drawn_once)
{
    g_autoptr(Rig) rig = overlay_new("", "GRAY8");
    for (int has_roi = 0; has_roi < 2; has_roi++) {
        GstBuffer *frame = blank("GRAY8");
        GstAnalyticsODMtd added;
        gst_analytics_relation_meta_add_od_mtd(gst_buffer_add_analytics_relation_meta(frame),
                                               g_quark_from_string("car"), BOX.x, BOX.y, BOX.width,
                                               BOX.height, 0.5f, &added);
        if (has_roi)
            add_region(frame, "car", BOX, "detection, confidence=0.5");
        g_autoptr(GstBuffer) drawn = rig_process(rig, frame);
        g_autoptr(GstBuffer) expected = draw_one(rig, "car", BOX, "detection, confidence=0.5");
        check_same_bytes(drawn, expected);
    }
}
GST_END_TEST
#endif

static gssize heap_bytes(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return (gssize)(heap.uordblks + heap.hblkhd);
}

/* Takes the frame and gives it back, after boxes have wandered over all of it. */
static GstBuffer *draw_many(Rig *rig, GstBuffer *frame, int n_frames)
{
    for (int i = 0; i < n_frames; i++) {
        g_autofree char *score = g_strdup_printf("detection, confidence=0.%02d", i % 100);
        Roi *roi = add_region(frame, "car", (GppRect){i * 37 % 3800, i * 23 % 2100, 60, 60}, score);
        frame = rig_process(rig, frame);
        fail_unless(gst_buffer_remove_meta(frame, &roi->meta));
    }
    return frame;
}

GST_START_TEST(test_memory_is_small_and_stays_flat)
{
    g_autoptr(Rig) rig = rig_new("gpuoverlay", NULL);
    gst_harness_set_src_caps_str(rig->harness, "video/x-raw,format=GRAY8,width=3840,height=2160");
    GstBuffer *frame = gst_buffer_new_allocate(NULL, (gsize)3840 * 2160, NULL);
    const gssize before = heap_bytes();
    frame = draw_many(rig, frame, 200);
    const gssize warm = heap_bytes();
    frame = draw_many(rig, frame, 1000);
    fail_unless(warm - before < 16 << 20, "It holds %zd bytes", warm - before);
    fail_unless(heap_bytes() - warm < 64 << 10, "It grew by %zd bytes", heap_bytes() - warm);
    gst_buffer_unref(frame);
}
GST_END_TEST

void add_overlay_tests(TCase *tests)
{
    tcase_add_test(tests, test_memory_is_small_and_stays_flat);
    tcase_add_test(tests, test_a_box_is_an_outline_and_leaves_no_trace);
    tcase_add_test(tests, test_quads_and_landmarks);
    tcase_add_test(tests, test_labels_stay_text);
    tcase_add_test(tests, test_labels_are_upright_when_shown);
    tcase_add_test(tests, test_a_crop_meta_moves_the_drawing);
    tcase_add_loop_test(tests, test_a_composition_looks_like_the_blend, 0, 10);
    tcase_add_test(tests, test_a_shared_frame_is_left_alone);
    tcase_add_test(tests, test_other_memory_needs_a_sink_that_composes);
#ifdef HAVE_ANALYTICS
    tcase_add_test(tests, test_an_analytics_detection_is_drawn_once);
#endif
}
