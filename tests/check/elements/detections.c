/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Analytics detections as regions, and on their way through gpuresize. */
#include <gst/analytics/analytics.h>

#include "tests/check/elements/rig.h"
#include "tests/check/elements/subjects.h"

static int add_detection(GstBuffer *frame, const char *label, GppRect r)
{
    GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame);
    GstAnalyticsODMtd detection;
    if (!meta)
        meta = gst_buffer_add_analytics_relation_meta(frame);
    fail_unless(gst_analytics_relation_meta_add_od_mtd(meta, g_quark_from_string(label), r.x, r.y,
                                                       r.width, r.height, 0.5f, &detection));
    return (int)detection.id;
}

GST_START_TEST(test_detections_are_regions)
{
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(Rig) rig =
        rig_new("gpupreproc width=8 height=8 regions=meta region-label=car batch-size=3", NULL);
    GstBuffer *frame = frame_new(picture);
    frame_add_region(frame, "car", 40, (GppRect){1, 1, 5, 5});
    add_detection(frame, "dog", (GppRect){0, 0, 9, 9});
    add_detection(frame, "car", (GppRect){G_MININT, 0, G_MAXINT, 9});
    add_detection(frame, "car", (GppRect){9, 9, -3, 9});
    const int partly_outside = add_detection(frame, "car", (GppRect){-5, 41, 20, 20});
    const int inside = add_detection(frame, "car", (GppRect){3, 5, 31, 17});

    rig_set_input(rig, picture, NULL);
    g_autoptr(GstBuffer) batch = rig_process(rig, frame);
    assert_equals_int(gst_harness_buffers_in_queue(rig->harness), 0);
    check_fields(slot_of(batch, 0), "region-id=40");
    check_fields(slot_of(batch, 1), "region-id=%d", partly_outside);
    check_fields(slot_of(batch, 2), "region-id=%d", inside);
    check_slot("clipped", batch, 1, part(picture, (GppRect){0, 41, 15, 7}), plain_tensor(8, 8));
    check_slot("inside", batch, 2, part(picture, (GppRect){3, 5, 31, 17}), plain_tensor(8, 8));
    fail_if(gst_buffer_get_analytics_relation_meta(batch));
}
GST_END_TEST

/* The detections as regions of interest, for check_regions(). */
static GstBuffer *detections_as_regions(GstBuffer *video)
{
    GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(video);
    GstBuffer *regions = gst_buffer_new();
    GstAnalyticsODMtd found;
    gpointer state = NULL;
    while (meta && gst_analytics_relation_meta_iterate(
                       meta, &state, gst_analytics_od_mtd_get_mtd_type(), &found)) {
        GppRect r;
        float confidence;
        gst_analytics_od_mtd_get_location(&found, &r.x, &r.y, &r.width, &r.height, &confidence);
        assert_equals_float(confidence, 0.5f);
        frame_add_region(regions, g_quark_to_string(gst_analytics_od_mtd_get_obj_type(&found)),
                         (int)found.id, r);
    }
    return regions;
}

GST_START_TEST(test_detections_move_as_regions_do)
{
    static const char *const geometries[] = {"width=0 height=0", "width=32 height=16",
                                             "width=32 height=32 fit=letterbox",
                                             "width=0 height=0 crop=4,2,60,30"};
    static const GppRect boxes[] = {{8, 4, 16, 12}, {48, 24, 16, 8}};
    g_autoptr(RefPicture) picture = noise("NV12", 64, 32);
    g_autoptr(Rig) rig = rig_new("gpuresize", NULL);
    rig_set_input(rig, picture, NULL);
    for (size_t i = 0; i < 8 * G_N_ELEMENTS(geometries); i++) {
        set_properties(rig->element, "video-direction=%s %s", direction_nick(i % 8),
                       geometries[i / 8]);
        GstBuffer *frame = frame_new(picture);
        for (size_t b = 0; b < G_N_ELEMENTS(boxes); b++)
            frame_add_region(frame, "car", add_detection(frame, "car", boxes[b]), boxes[b]);
        g_autoptr(GstBuffer) video = rig_process(rig, frame);
        g_autoptr(GstBuffer) detections = detections_as_regions(video);
        g_autofree char *expected = describe_regions(video);
        check_regions(detections, expected);
    }
}
GST_END_TEST

void add_detection_tests(TCase *tests)
{
    tcase_add_test(tests, test_detections_are_regions);
    tcase_add_test(tests, test_detections_move_as_regions_do);
}
