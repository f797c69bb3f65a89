/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* test-deepstream MODULE
 *
 * Tests gpudspreproc between stand-ins for nvstreammux (batches.h) and nvinfer (nvinfer.h). Without
 * the SDK, its headers and meta libraries are stand-ins too (sdk/). So this shows what is attached,
 * but not that DeepStream's structs are laid out as a module expects. Tensors are compared with
 * those of gpupreproc on the CPU, from the file GPP_TEST_PLUGIN. */
#include <glib/gstdio.h>
#include <math.h>

#include "tests/check/deepstream/batches.h"
#include "tests/check/deepstream/colors.h"
#include "tests/check/deepstream/nvinfer.h"
#include "tests/check/elements/rig.h"

#define LETTERBOX " width=64 height=64 fit=letterbox"
#define ELEMENT "gpudspreproc target-ids=1 tensor-name=images"
#define BOX(x, y, w, h) ((NvOSD_RectParams){x, y, w, h})

#define CONFIG_HEAD                                                                  \
    "[property]\nenable=1\ntarget-unique-ids=1;4\nnetwork-input-order=0\ngpu-id=0\n" \
    "maintain-aspect-ratio=1\nsymmetric-padding=1\nprocessing-width=64\n"            \
    "processing-height=64\nnetwork-input-shape=4;3;64;64\nnetwork-color-format=0\n"  \
    "tensor-data-type=0\ntensor-name=images\nscaling-filter=1\n"
#define CONFIG_TAIL "[user-configs]\npixel-normalization-factor=0.003921568\n"
#define FRAMES_CONFIG CONFIG_HEAD "process-on-frame=1\n" CONFIG_TAIL
#define OBJECTS_CONFIG CONFIG_HEAD "process-on-frame=0\noperate-on-gie-id=7\n" CONFIG_TAIL

static RefPicture *wide, *tall, *rgba;
static char *config_path;

static void set_up(void)
{
    wide = ref_picture_new("NV12", 192, 108, REF_PATTERN_NOISE, 1);
    tall = ref_picture_new("NV12", 90, 160, REF_PATTERN_NOISE, 2);
    rgba = ref_picture_new("RGBA", 101, 77, REF_PATTERN_NOISE, 3);
}

static void tear_down(void)
{
    ref_picture_free(wide);
    ref_picture_free(tall);
    ref_picture_free(rgba);
    if (config_path)
        g_unlink(config_path);
    g_clear_pointer(&config_path, g_free);
}

/* The caps are always the wide picture's, as the newer muxer sends those of its first source. */
static Rig *rig_for(const char *chain)
{
    Rig *rig = rig_new(chain, NULL);
    GstCaps *caps = frame_caps(wide, NULL);
    gst_caps_set_features_simple(caps, gst_caps_features_from_string("memory:NVMM"));
    gst_harness_set_src_caps(rig->harness, caps);
    return rig;
}

static Rig *rig_with_config(const char *text, const char *properties)
{
    config_path = write_temporary_file(text);
    g_autofree char *chain = g_strdup_printf("gpudspreproc config=%s %s", config_path, properties);
    return rig_for(chain);
}

static GstBuffer *three_cameras(void)
{
    return batch_new((BatchFrame[]){{0, wide}, {1, tall}, {2, rgba}}, 3);
}

static const InferRun *run_at(const GArray *runs, guint index)
{
    fail_unless(index < runs->len);
    return &g_array_index(runs, InferRun, index);
}

static const InferSlot *slot_at(const InferRun *run, guint index)
{
    fail_unless(index < run->slots->len);
    return &g_array_index(run->slots, InferSlot, index);
}

/* Written as in "0:10,20,30,40 1:0,0,90,160 | 2:...": each run's sources and regions. */
static void check_regions_run(GstBuffer *batch, const char *expected)
{
    g_autoptr(GArray) runs = infer_runs(batch, 1, "images");
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint r = 0; r < runs->len; r++) {
        const InferRun *run = run_at(runs, r);
        assert_equals_int(run->meta_id, r);
        assert_equals_int(run->shape[0], run->slots->len);
        for (guint i = 0; i < run->slots->len; i++) {
            const InferSlot *slot = slot_at(run, i);
            g_string_append_printf(text, "%s%u:%u,%u,%d,%d",
                                   i   ? " "
                                   : r ? " | "
                                       : "",
                                   slot->frame->source_id, slot->origin_x, slot->origin_y,
                                   (int)slot->width, (int)slot->height);
        }
    }
    assert_equals_string(text->str, expected);
}

/* Each slot has the bytes that gpupreproc makes of its region, with these properties. */
static void check_bytes(GstBuffer *batch, const char *properties)
{
    const RefPicture *const pictures[] = {wide, tall, rgba};
    g_autoptr(GArray) runs = infer_runs(batch, 1, "images");
    fail_unless(runs->len);
    for (guint r = 0; r < runs->len; r++) {
        const InferRun *run = run_at(runs, r);
        g_autoptr(GstBuffer) tensor = read_tensor(run->data, run->size);
        assert_equals_int(run->gpu, 0);
        for (guint i = 0; i < run->slots->len; i++) {
            const InferSlot *slot = slot_at(run, i);
            g_autofree char *chain = g_strdup_printf(
                "gpupreproc %s backend=cpu regions=frame batch-size=1 crop=%u,%u,%d,%d", properties,
                slot->origin_x, slot->origin_y, (int)slot->width, (int)slot->height);
            g_autoptr(Rig) cpu = rig_new(chain, NULL);
            cpu->any_backend = true;
            g_autoptr(GstBuffer) expected =
                rig_convert(cpu, pictures[slot->frame->source_id], NULL);
            assert_equals_uint64(run->size, gst_buffer_get_size(expected) * run->slots->len);
            check_slot_bytes(tensor, (int)i, expected);
        }
    }
}

static void check_bytes_by_config(GstBuffer *batch)
{
    g_autofree char *properties = g_strconcat("config=", config_path, NULL);
    check_bytes(batch, properties);
}

GST_START_TEST(mixed_frames_make_one_tensor)
{
    g_autoptr(Rig) rig = rig_for(ELEMENT LETTERBOX);
    GstBuffer *sent = three_cameras();
    g_autoptr(GstBuffer) batch = rig_process(rig, sent);
    fail_unless(batch == sent && gst_buffer_is_writable(batch));
    check_regions_run(batch, "0:0,0,192,108 1:0,0,90,160 2:0,0,101,77");
    check_bytes(batch, LETTERBOX);
    assert_equals_uint64(stat_of(rig->element, "frames"), 3);
    assert_equals_uint64(stat_of(rig->element, "bytes-copied"), 0);

    g_autoptr(GArray) for_others = infer_runs(batch, 2, "images");
    assert_equals_int(for_others->len, 0);
}
GST_END_TEST

static const struct {
    const char *properties, *type;
    int shape[4];
} tensors[] = {
    {" width=48 height=32", "float32", {3, 3, 32, 48}},
    {" width=48 height=32 dtype=float16 layout=nhwc", "float16", {3, 32, 48, 3}},
    {" width=31 height=33 dtype=uint8 channel-order=gray", "uint8", {3, 1, 33, 31}},
    {" width=48 height=32 dtype=int8 method=bicubic antialias=true", "int8", {3, 3, 32, 48}},
};

GST_START_TEST(types_and_shapes_are_named)
{
    g_autofree char *chain = g_strconcat(ELEMENT, tensors[__i__].properties, NULL);
    g_autoptr(Rig) rig = rig_for(chain);
    g_autoptr(GstBuffer) batch = rig_process(rig, three_cameras());
    g_autoptr(GArray) runs = infer_runs(batch, 1, "images");
    assert_equals_string(run_at(runs, 0)->type, tensors[__i__].type);
    fail_if(memcmp(run_at(runs, 0)->shape, tensors[__i__].shape, sizeof tensors[__i__].shape));
    check_bytes(batch, tensors[__i__].properties);
}
GST_END_TEST

/* Plays the model: finds the one red rectangle in a 64x64 slot, to a fraction of a pixel. */
static NvOSD_RectParams detect(const float *red)
{
    double columns[64] = {0}, rows[64] = {0}, box[2][2] = {0};
    for (int y = 0; y < 64; y++) {
        for (int x = 0; x < 64; x++) {
            columns[x] = MAX(columns[x], red[y * 64 + x]);
            rows[y] = MAX(rows[y], red[y * 64 + x]);
        }
    }
    for (int axis = 0; axis < 2; axis++) {
        const double *cover = axis ? rows : columns;
        int first = 0;
        while (first < 63 && cover[first] < 0.001)
            first++;
        box[axis][0] = first + 1 - cover[first];
        for (int i = 0; i < 64; i++)
            box[axis][1] += cover[i];
    }
    return BOX(box[0][0], box[1][0], box[0][1], box[1][1]);
}

static const char *const placements[] = {
    "fit=letterbox",
    "fit=letterbox anchor=top-left",
    "fit=stretch",
    "fit=letterbox fit-width=50 fit-height=50",
    "fit=crop anchor=top-left",
    "fit=letterbox crop=11,7,150,61",
    "fit=letterbox region-list=\"21,9,63,90;5,3,200,200\"",
    "fit=letterbox regions=meta",
    "regions=meta region-margin=0.1 region-aspect=square",
};

GST_START_TEST(boxes_come_back_where_they_were)
{
    const GppRect red = {33, 21, 41, 29};
    g_autoptr(RefPicture) picture = flat_picture("RGBA", 171, 97, (int[]){0, 0, 0});
    for (int y = red.y; y < red.y + red.height; y++)
        for (int x = red.x; x < red.x + red.width; x++)
            picture->component[0].codes[y * picture->width + x] = 255;
    g_autofree char *chain = g_strconcat(ELEMENT " width=64 height=64 method=area pad-color=0 ",
                                         placements[__i__], NULL);
    g_autoptr(Rig) rig = rig_for(chain);
    GstBuffer *sent = batch_new(&(BatchFrame){5, picture}, 1);
    batch_add_object(sent, 5, BOX(17.6f, 10.3f, 99.5f, 70.7f));
    g_autoptr(GstBuffer) batch = rig_process(rig, sent);

    g_autoptr(GArray) runs = infer_runs(batch, 1, "images");
    const InferRun *run = run_at(runs, 0);
    g_autoptr(GstBuffer) tensor = read_tensor(run->data, run->size);
    for (guint i = 0; i < run->slots->len; i++) {
        float channel[64 * 64];
        gst_buffer_extract(tensor, i * 3 * sizeof channel, channel, sizeof channel);
        const NvOSD_RectParams box = infer_box_to_frame(slot_at(run, i), detect(channel));
        fail_unless(fabsf(box.left - red.x) + fabsf(box.top - red.y) +
                            fabsf(box.width - red.width) + fabsf(box.height - red.height) <
                        0.05,
                    "%s gives %g,%g,%g,%g", placements[__i__], box.left, box.top, box.width,
                    box.height);
    }
}
GST_END_TEST

#define TWO_GROUPS                                                  \
    "[group-0]\nsrc-ids=0;1\nprocess-on-roi=1\nroi-color=1;0;0;1\n" \
    "roi-params-src-0=10;20;50;41;100;0;500;60;0;0;20;20\n"         \
    "roi-params-src-1=1;3;80;100\n"                                 \
    "[group-1]\nsrc-ids=2\nprocess-on-roi=0\ndraw-roi=0\ninterval=1\n"

GST_START_TEST(config_gives_each_source_its_regions)
{
    g_autoptr(Rig) rig = rig_with_config(FRAMES_CONFIG TWO_GROUPS, "");
    g_autoptr(GstBuffer) one = rig_process(rig, three_cameras());
    check_regions_run(one, "0:10,20,50,41 0:100,0,92,60 0:0,0,20,20 1:1,3,80,100 | 2:0,0,101,77");
    check_bytes_by_config(one);
    g_autoptr(GArray) for_second_target = infer_runs(one, 4, "images");
    assert_equals_int(for_second_target->len, 2);

    assert_equals_int(g_list_length(batch_frame(one, 0)->display_meta_list), 3);
    fail_if(batch_frame(one, 2)->display_meta_list);
    const NvDsDisplayMeta *drawn = batch_frame(one, 1)->display_meta_list->data;
    const NvOSD_RectParams outline = drawn->rect_params[0];
    fail_unless(drawn->num_rects == 1 && outline.top == 3 && outline.width == 80 &&
                outline.border_width && outline.border_color.red == 1);

    /* Source 2 rests for a batch, and source 9 is in no group. */
    g_autoptr(GstBuffer) two =
        rig_process(rig, batch_new((BatchFrame[]){{9, wide}, {2, rgba}, {1, tall}}, 3));
    check_regions_run(two, "1:1,3,80,100");
}
GST_END_TEST

GST_START_TEST(one_group_can_serve_all_sources)
{
    g_autoptr(Rig) rig = rig_with_config(
        FRAMES_CONFIG "[group-0]\nsrc-ids=-1\nprocess-on-roi=1\nroi-params-src-0=50;2;60;60\n", "");
    g_autoptr(GstBuffer) batch = rig_process(rig, three_cameras());
    check_regions_run(batch, "0:50,2,60,60 1:50,2,40,60 2:50,2,51,60");
}
GST_END_TEST

GST_START_TEST(properties_win_over_the_config)
{
    g_autoptr(Rig) rig =
        rig_with_config(FRAMES_CONFIG TWO_GROUPS,
                        "target-ids=\"8;9\" tensor-name=pixels regions=frame batch-size=8");
    g_autoptr(GstBuffer) batch = rig_process(rig, three_cameras());
    g_autoptr(GArray) runs = infer_runs(batch, 9, "pixels"), old = infer_runs(batch, 1, "pixels");
    assert_equals_int(run_at(runs, 0)->slots->len, 3);
    assert_equals_int(old->len, 0);
}
GST_END_TEST

GST_START_TEST(rest_server_moves_regions)
{
    g_autoptr(Rig) rig = rig_with_config(FRAMES_CONFIG TWO_GROUPS, "");
    const GstEventType type =
        GST_EVENT_MAKE_TYPE(406, GST_EVENT_TYPE_DOWNSTREAM | GST_EVENT_TYPE_SERIALIZED);
    GstStructure *update = gst_structure_new_from_string(
        "nv-roi-update, stream_id=(string)0, roi-count=(uint)1, left_0=(uint)5, top_0=(uint)6, "
        "width_0=(uint)70, height_0=(uint)80");
    fail_unless(gst_harness_push_event(rig->harness, gst_event_new_custom(type, update)));
    g_autoptr(GstBuffer) batch = rig_process(rig, three_cameras());
    check_regions_run(batch, "0:5,6,70,80 1:1,3,80,100 2:0,0,101,77");
    g_autoptr(GstEvent) passed = rig_take_event(rig, type);
    fail_unless(passed);
}
GST_END_TEST

static const struct {
    guint source;
    NvOSD_RectParams box;
    int detector, class_id;
    bool wanted;
} objects[] = {
    {0, {10.4f, 20.5f, 30, 29.9f}, 7, 2, true},
    {0, {45, 45, 30, 30}, 7, 2, true},   /* in both regions */
    {0, {10, 20, 30, 30}, 6, 2},         /* another detector's */
    {0, {10, 20, 30, 30}, 7, 1},         /* another class */
    {0, {10, 20, 9, 30}, 7, 2},          /* too narrow */
    {0, {150, 60, 30, 30}, 7, 2},        /* in no region */
    {1, {-20, 150, 50, 50}, 7, 0, true}, /* partly outside */
    {1, {200, 10, 20, 20}, 7, 0},        /* wholly outside */
    {1, {NAN, 10, INFINITY, 20}, 7, 0},
    {2, {10, 10, 20, 20}, 7, 0}, /* of a source in no group */
};

GST_START_TEST(config_chooses_objects)
{
    g_autoptr(Rig) rig = rig_with_config(
        OBJECTS_CONFIG "[group-0]\nsrc-ids=0\nprocess-on-all-objects=0\noperate-on-class-ids=2\n"
                       "roi-params-src-0=0;0;60;60;50;50;40;40\ninput-object-min-width=10\n"
                       "[group-1]\nsrc-ids=1\nprocess-on-all-objects=1\n",
        "");
    GstBuffer *sent = three_cameras();
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(objects); i++) {
        NvDsObjectMeta *object = batch_add_object(sent, objects[i].source, objects[i].box);
        object->unique_component_id = objects[i].detector;
        object->class_id = objects[i].class_id;
        if (objects[i].wanted)
            g_ptr_array_add(wanted, object);
    }
    g_autoptr(GstBuffer) batch = rig_process(rig, sent);
    check_regions_run(batch, "0:45,45,30,30 0:10,21,30,29 1:0,150,30,10");
    check_bytes_by_config(batch);
    g_autoptr(GArray) runs = infer_runs(batch, 1, "images");
    for (guint i = 0; i < wanted->len; i++)
        fail_unless(slot_at(run_at(runs, 0), i)->object == wanted->pdata[i < 2 ? 1 - i : i]);
}
GST_END_TEST

/* The tensor grows to take them all, up to the limit on slots. */
GST_START_TEST(any_number_of_objects_goes_through)
{
    static const int counts[] = {0, 3, 40, 1, GPP_MAX_SLOTS + 5};
    g_autoptr(Rig) rig = rig_for(ELEMENT " width=8 height=8 region-label=car");
    for (size_t n = 0; n < G_N_ELEMENTS(counts); n++) {
        GstBuffer *sent = three_cameras();
        g_strlcpy(batch_add_object(sent, 1, BOX(1, 1, 9, 9))->obj_label, "bus", 4);
        for (int i = 0; i < counts[n]; i++)
            g_strlcpy(batch_add_object(sent, i % 3, BOX(i % 50, 5, 9, 9))->obj_label, "car", 4);
        g_autoptr(GstBuffer) batch = rig_process(rig, sent);
        g_autoptr(GArray) runs = infer_runs(batch, 1, "images");
        assert_equals_int(runs->len, (counts[n] + GPP_MAX_SLOTS - 1) / GPP_MAX_SLOTS);
        int total = 0;
        for (guint r = 0; r < runs->len; r++) {
            const InferRun *run = run_at(runs, r);
            for (guint i = 0; i < run->slots->len; i++, total++)
                fail_unless(slot_at(run, i)->object->rect_params.left == slot_at(run, i)->origin_x);
        }
        assert_equals_int(total, counts[n]);
        if (counts[n] == 3)
            check_bytes(batch, "width=8 height=8");
    }
}
GST_END_TEST

GST_START_TEST(one_camera_may_be_in_a_batch_twice)
{
    g_autoptr(Rig) rig = rig_for(ELEMENT LETTERBOX " interval=2");
    g_autoptr(GstBuffer) one =
        rig_process(rig, batch_new((BatchFrame[]){{0, wide}, {0, wide}, {0, tall}, {1, tall}}, 4));
    check_regions_run(one, "0:0,0,192,108 0:0,0,90,160 1:0,0,90,160");
    g_autoptr(GstBuffer) two = rig_process(rig, three_cameras());
    check_regions_run(two, "2:0,0,101,77");
    g_autoptr(GstBuffer) empty = rig_process(rig, batch_new(NULL, 0));
    check_regions_run(empty, "");
}
GST_END_TEST

/* A queue behind nvinfer may hold any number of batches, and an application may keep one for ever.
 */
GST_START_TEST(tensors_last_as_long_as_their_batches)
{
    GstBuffer *held[6];
    Rig *rig = rig_for(ELEMENT LETTERBOX);
    for (int n = 0; n < 6; n++)
        held[n] = rig_process(rig, batch_new(&(BatchFrame){n % 2, n % 2 ? tall : wide}, 1));

    g_autoptr(GArray) freed = infer_runs(held[0], 1, "images");
    gst_buffer_unref(held[0]);
    held[0] = rig_process(rig, batch_new(&(BatchFrame){2, rgba}, 1));
    g_autoptr(GArray) reused = infer_runs(held[0], 1, "images");
    fail_unless(run_at(reused, 0)->data == run_at(freed, 0)->data);

    rig_free(rig);
    for (int n = 0; n < 6; n++) {
        check_bytes(held[n], LETTERBOX);
        gst_buffer_unref(held[n]);
    }
}
GST_END_TEST

/* The first two feed one input, and must not be taken for one run. The third feeds another input of
 * the first run. All work on a buffer that a tee shares. */
GST_START_TEST(several_elements_share_a_batch)
{
    g_autoptr(Rig) rig =
        rig_for(ELEMENT LETTERBOX " ! " ELEMENT LETTERBOX " crop=2,2,50,50 ! "
                                  "gpudspreproc target-ids=1 tensor-name=small width=16 height=16");
    g_autoptr(GstBuffer) shared = batch_new(&(BatchFrame){0, wide}, 1);
    gst_buffer_unref(rig_process(rig, gst_buffer_ref(shared)));
    check_regions_run(shared, "0:0,0,192,108 | 0:2,2,50,50");
    g_autoptr(GArray) small = infer_runs(shared, 1, "small");
    assert_equals_int(run_at(small, 0)->meta_id, 0);
}
GST_END_TEST

GST_START_TEST(properties_change_between_batches)
{
    g_autoptr(Rig) rig = rig_for(ELEMENT LETTERBOX);
    g_autoptr(GstBuffer) before = rig_process(rig, three_cameras());
    set_properties(rig->element, "width=32 tile-columns=2 tile-rows=1 tile-overlap=0");
    g_autoptr(GstBuffer) after = rig_process(rig, batch_new(&(BatchFrame){0, wide}, 1));
    check_regions_run(after, "0:0,0,96,108 0:96,0,96,108");
    check_bytes(after, LETTERBOX " width=32");
    check_bytes(before, LETTERBOX);
}
GST_END_TEST

static const char *const wrong_settings[][2] = {
    {"gpudspreproc tensor-name=images" LETTERBOX, "target-ids|gie-unique-id"},
    {"gpudspreproc target-ids=1" LETTERBOX, "tensor-name"},
    {ELEMENT LETTERBOX " target-ids=1.5", "target-ids=1.5|whole"},
    {ELEMENT LETTERBOX " target-ids=one", "target-ids=one"},
    {ELEMENT LETTERBOX " dtype=bfloat16", "dtype=bfloat16|DeepStream"},
    {ELEMENT, "size is unknown"},
    {ELEMENT " recipe=arcface", "cannot map|warp|align"},
    {ELEMENT LETTERBOX " region-edge=pad", "cannot map|warp|region-edge"},
    {ELEMENT LETTERBOX " size-multiple=32", "one size|size-multiple"},
    {ELEMENT " recipe=paddleocr", "one size|width"},
};

GST_START_TEST(wrong_settings_stop_the_start)
{
    check_refusal(wrong_settings[__i__][0], NULL, NULL, wrong_settings[__i__][1]);
}
GST_END_TEST

GST_START_TEST(only_cuda_writes_for_nvinfer)
{
    check_refusal(ELEMENT LETTERBOX " backend=cpu", NULL, NULL, "backend=cpu|CUDA");
}
GST_END_TEST

static const char *const unmappable[][2] = {
    {ELEMENT LETTERBOX " video-direction=90r", "cannot map|turned|video-direction"},
    {ELEMENT LETTERBOX " region-list=rotated:40,40,30,20,10", "cannot map|warp|upright"},
    {ELEMENT LETTERBOX " video-direction=horiz", "cannot map|mirrored"},
    {ELEMENT " width=64 height=64 fit=crop", "cannot map|negative offset -25,0|fit=letterbox"},
};

GST_START_TEST(what_nvinfer_cannot_map_back_is_an_error)
{
    g_autoptr(Rig) rig = rig_for(unmappable[__i__][0]);
    rig_check_rejects(rig, three_cameras(), unmappable[__i__][1]);
}
GST_END_TEST

GST_START_TEST(faulty_batches_are_errors)
{
    g_autoptr(Rig) rig = rig_with_config(
        FRAMES_CONFIG "[group-0]\nsrc-ids=0;1;2;3\nprocess-on-roi=1\nroi-params-src-0=0;0;9;9\n"
                      "roi-params-src-1=0;0;9;9\nroi-params-src-2=0;0;9;9\n",
        "");
    GstBuffer *batch = three_cameras();
    GstBuffer *bare = gst_buffer_new();
    gst_buffer_append_memory(bare, gst_buffer_get_memory(batch, 0));
    rig_check_rejects(rig, bare, "no DeepStream batch meta|nvstreammux");

    batch_surface(batch)->gpuId = 1;
    rig_check_rejects(rig, batch, "GPU 1|gpu-id=0|another GPU");

    batch = three_cameras();
    batch_frame(batch, 1)->batch_id = 4;
    rig_check_rejects(rig, batch, "surface 4");

    batch = three_cameras();
    batch_frame(batch, 1)->batch_id = 3;
    rig_check_rejects(rig, batch, "0x0");

    batch = three_cameras();
    gst_buffer_replace_all_memory(batch, gst_allocator_alloc(NULL, 16, NULL));
    rig_check_rejects(rig, batch, "no NvBufSurface");

    rig_check_rejects(rig, batch_new(&(BatchFrame){3, wide}, 1), "roi-params-src-3");

    g_autoptr(GstBuffer) sound = rig_process(rig, three_cameras());
    check_regions_run(sound, "0:0,0,9,9 1:0,0,9,9 2:0,0,9,9");
}
GST_END_TEST

static Suite *new_suite(void)
{
    Suite *suite = suite_create("gpudspreproc");
    TCase *tests = tcase_create("gpudspreproc");
    suite_add_tcase(suite, tests);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, mixed_frames_make_one_tensor);
    tcase_add_loop_test(tests, types_and_shapes_are_named, 0, G_N_ELEMENTS(tensors));
    tcase_add_loop_test(tests, boxes_come_back_where_they_were, 0, G_N_ELEMENTS(placements));
    tcase_add_test(tests, config_gives_each_source_its_regions);
    tcase_add_test(tests, one_group_can_serve_all_sources);
    tcase_add_test(tests, properties_win_over_the_config);
    tcase_add_test(tests, rest_server_moves_regions);
    tcase_add_test(tests, config_chooses_objects);
    tcase_add_test(tests, any_number_of_objects_goes_through);
    tcase_add_test(tests, one_camera_may_be_in_a_batch_twice);
    tcase_add_test(tests, tensors_last_as_long_as_their_batches);
    tcase_add_test(tests, several_elements_share_a_batch);
    tcase_add_test(tests, properties_change_between_batches);
    tcase_add_loop_test(tests, wrong_settings_stop_the_start, 0, G_N_ELEMENTS(wrong_settings));
    tcase_add_loop_test(tests, what_nvinfer_cannot_map_back_is_an_error, 0,
                        G_N_ELEMENTS(unmappable));
    tcase_add_test(tests, faulty_batches_are_errors);
    if (primary_context)
        tcase_add_test(tests, only_cuda_writes_for_nvinfer);
    suite_add_tcase(suite, color_tests());
    return suite;
}

int main(int argc, char **argv)
{
    /* A GPU's driver does not survive a fork. */
    g_setenv("CK_FORK", "no", TRUE);
    gst_check_init(&argc, &argv);
    const char *const files[] = {g_getenv("GPP_TEST_PLUGIN"), argv[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GstPlugin) plugin = files[i] ? gst_plugin_load_file(files[i], &error) : NULL;
        if (!plugin) {
            g_printerr("%s\n", error ? error->message
                                     : "Usage: GPP_TEST_PLUGIN=FILE test-deepstream MODULE");
            return EXIT_FAILURE;
        }
    }
    if (gpp_cuda_load_driver(NULL))
        CUDA_MUST(cuDevicePrimaryCtxRetain, &primary_context, 0);
    test_backend = primary_context ? "cuda" : "cpu";
    g_print("The batches and tensors are in %s memory\n", primary_context ? "device" : "system");
    return gst_check_run_suite(new_suite(), "deepstream", __FILE__) != 0;
}
