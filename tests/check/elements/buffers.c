/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Output buffers: their memory, timestamps and pools, and the geometry that comes with them. */
#include "tests/check/elements/rig.h"
#include "tests/check/elements/subjects.h"

static const char *const elements[] = {"gpupreproc", "gpuresize", "gpunormalize"};

static guint8 *address_of(GstBuffer *buffer)
{
    GstMapInfo map;
    fail_unless(gst_buffer_map(buffer, &map, GST_MAP_READ));
    guint8 *address = map.data;
    gst_buffer_unmap(buffer, &map);
    return address;
}

GST_START_TEST(test_one_aligned_memory_that_is_reused)
{
    g_autoptr(RefPicture) picture = noise("I420", 64, 48);
    g_autoptr(Rig) rig = rig_new("gpupreproc width=299 height=299 dtype=uint8", NULL);
    rig_set_input(rig, picture, NULL);
    guint8 *earliest = NULL;
    for (int i = 0; i < 4; i++) {
        g_autoptr(GstBuffer) tensor = rig_process(rig, frame_new_numbered(picture, i));
        assert_equals_int(gst_buffer_n_memory(tensor), 1);
        assert_equals_uint64(gst_buffer_get_size(tensor), 268203);
        assert_equals_int(GPOINTER_TO_SIZE(address_of(tensor)) % 256, 0);
        fail_unless(tensor->pool && gst_buffer_is_writable(tensor));
        fail_if(gst_buffer_get_video_meta(tensor));
        check_fields(slot_of(tensor, 0), "pts=(guint64)%" G_GUINT64_FORMAT, i * FRAME_TIME);
        earliest = earliest ? earliest : address_of(tensor);
        assert_equals_pointer(address_of(tensor), earliest);
    }
}
GST_END_TEST

GST_START_TEST(test_timestamps_and_plain_metas_are_kept)
{
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(Rig) rig = rig_new(elements[__i__], NULL);
    g_autoptr(GstCaps) clock = gst_caps_new_empty_simple("timestamp/x-ntp");
    rig_set_input(rig, picture, "interlace-mode=interleaved");
    GstBuffer *frame = frame_new_numbered(picture, 7);
    GST_BUFFER_DTS(frame) = 5;
    GST_BUFFER_OFFSET(frame) = 7;
    GST_BUFFER_FLAG_SET(frame, GST_BUFFER_FLAG_DISCONT | GST_VIDEO_BUFFER_FLAG_TFF);
    gst_buffer_add_reference_timestamp_meta(frame, clock, 1234, 1);

    GstBuffer *output = rig_process(rig, frame);
    assert_equals_uint64(GST_BUFFER_PTS(output), 7 * FRAME_TIME);
    assert_equals_uint64(GST_BUFFER_DTS(output), 5);
    assert_equals_uint64(GST_BUFFER_DURATION(output), FRAME_TIME);
    assert_equals_uint64(GST_BUFFER_OFFSET(output), 7);
    assert_equals_int(GST_BUFFER_FLAGS(output), GST_BUFFER_FLAG_DISCONT);
    assert_equals_uint64(gst_buffer_get_reference_timestamp_meta(output, clock)->timestamp, 1234);
    gst_buffer_unref(output);

    /* The same buffer comes back from the pool with none of that. */
    frame = frame_new(picture);
    GST_BUFFER_PTS(frame) = GST_CLOCK_TIME_NONE;
    g_autoptr(GstBuffer) next = rig_process(rig, frame);
    fail_if(GST_BUFFER_PTS_IS_VALID(next) || GST_BUFFER_IS_DISCONT(next));
    fail_if(gst_buffer_get_reference_timestamp_meta(next, clock));
}
GST_END_TEST

static GstBuffer *fill_from_pool(GstBufferPool *pool, const RefPicture *picture)
{
    GstBuffer *frame = NULL;
    assert_equals_int(gst_buffer_pool_acquire_buffer(pool, &frame, NULL), GST_FLOW_OK);
    const GstVideoMeta *meta = gst_buffer_get_video_meta(frame);
    GstMapInfo map;
    fail_unless(meta && gst_buffer_map(frame, &map, GST_MAP_WRITE));
    for (int p = 0; p < ref_picture_n_planes(picture); p++)
        ref_picture_store(picture, p, map.data + meta->offset[p], meta->stride[p]);
    gst_buffer_unmap(frame, &map);
    return frame;
}

/* Configured as a decoder does it. */
GST_START_TEST(test_upstream_gets_a_pool)
{
    g_autoptr(RefPicture) picture = noise("I420", 70, 50);
    g_autoptr(Rig) rig = rig_new("gpupreproc width=32 height=32", NULL);
    g_autoptr(GstCaps) caps = frame_caps(picture, NULL);
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
    rig_set_input(rig, picture, NULL);
    fail_unless(gst_pad_peer_query(rig->harness->srcpad, query));
    fail_unless(gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL));
    fail_unless(gst_query_find_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, NULL));
    assert_equals_int(gst_query_get_n_allocation_pools(query), 1);

    g_autoptr(GstBufferPool) pool = NULL;
    gst_query_parse_nth_allocation_pool(query, 0, &pool, NULL, NULL, NULL);
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
    gst_buffer_pool_config_set_video_alignment(config,
                                               &(GstVideoAlignment){16, 18, 16, 26, {31, 31, 31}});
    gst_buffer_pool_config_set_allocator(config, NULL, &(GstAllocationParams){0, 1023, 64, 32});
    fail_unless(gst_buffer_pool_set_config(pool, config) && gst_buffer_pool_set_active(pool, TRUE));

    g_autoptr(GstBuffer) tensor = rig_process(rig, fill_from_pool(pool, picture));
    check_plain_tensor(tensor, whole(picture), 32, 32);
    gst_buffer_pool_set_active(pool, FALSE);
}
GST_END_TEST

/* It writes one sample past the end of a 16-bit picture in colour. */
GST_START_TEST(test_frames_have_room_for_pngdec)
{
    g_autoptr(RefPicture) picture = noise("ARGB64", 8, 8);
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    g_autoptr(GstCaps) caps = frame_caps(picture, NULL);
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
    rig_set_input(rig, picture, NULL);
    fail_unless(gst_pad_peer_query(rig->harness->srcpad, query));
    assert_equals_int(gst_query_get_n_allocation_params(query), 1);
    GstAllocationParams params;
    gst_query_parse_nth_allocation_param(query, 0, NULL, &params);
    fail_unless(params.padding >= sizeof(guint16));
}
GST_END_TEST

GST_START_TEST(test_geometry_message_is_the_meta)
{
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(Rig) rig = rig_new("gpupreproc width=40 height=40 fit=letterbox crop=4,8,100,30 "
                                 "video-direction=90r mean=0.25,0.5,0.75 std=2 scale=0.125",
                                 NULL);
    gst_buffer_unref(rig_convert(rig, picture, NULL));
    fail_if(gst_bus_pop_filtered(rig->bus, GST_MESSAGE_ELEMENT));

    set_properties(rig->element, "post-messages=true");
    g_autoptr(GstBuffer) tensor = rig_process(rig, frame_new_numbered(picture, 1));
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(rig->bus, GST_MESSAGE_ELEMENT);
    g_autofree char *active = NULL;
    g_object_get(rig->element, "active-backend", &active, NULL);
    fail_unless(message && gst_message_has_name(message, "gpupreproc-geometry"));
    fail_if(gst_bus_pop_filtered(rig->bus, GST_MESSAGE_ELEMENT));
    check_fields(
        gst_message_get_structure(message),
        "slot=0, stream=0, region-id=0, frame-width=64, frame-height=48, "
        "pts=(guint64)40000000, crop-x=4, crop-y=8, crop-width=60, crop-height=30, "
        "scaled-width=20, scaled-height=40, offset-x=10, offset-y=0, direction=(string)90r");
    assert_equals_string(gst_structure_get_string(slot_of(tensor, 0), "backend"), active);
    fail_unless(gst_structure_is_equal(gst_message_get_structure(message), slot_of(tensor, 0)));
    check_fields(meta_of(tensor), "scale=0.125, mean=<0.25, 0.5, 0.75>, std=<2.0, 2.0, 2.0>, "
                                  "quant-scale=0.125, zero-point=0");
}
GST_END_TEST

GST_START_TEST(test_earlier_meta_is_nested)
{
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(Rig) rig =
        rig_new("gpuresize width=32 height=32 fit=letterbox ! gpunormalize crop=2,2,8,8", NULL);
    g_autoptr(GstBuffer) tensor = rig_convert(rig, picture, NULL);
    /* Inference elements copy what is untagged. */
    g_autoptr(GstBuffer) copy = gst_buffer_copy_deep(tensor);
    const GstMeta *meta = (GstMeta *)gst_buffer_get_custom_meta(tensor, "GstGpuPreprocMeta");
    const char *const *tags = gst_meta_api_type_get_tags(meta->info->api);
    fail_if(tags && *tags);

    const GstStructure *slot = slot_of(copy, 0);
    check_fields(slot, "frame-width=32, crop-x=2, scaled-width=8");
    const GstStructure *before =
        meta_slot(gst_value_get_structure(gst_structure_get_value(slot, "previous")), 0);
    check_fields(before, "frame-width=64, scaled-width=32, scaled-height=24, offset-y=4");
    fail_if(gst_structure_has_field(before, "previous"));
}
GST_END_TEST

void add_buffer_tests(TCase *tests)
{
    tcase_add_test(tests, test_one_aligned_memory_that_is_reused);
    tcase_add_loop_test(tests, test_timestamps_and_plain_metas_are_kept, 0, G_N_ELEMENTS(elements));
    tcase_add_test(tests, test_upstream_gets_a_pool);
    tcase_add_test(tests, test_frames_have_room_for_pngdec);
    tcase_add_test(tests, test_geometry_message_is_the_meta);
    tcase_add_test(tests, test_earlier_meta_is_nested);
}
