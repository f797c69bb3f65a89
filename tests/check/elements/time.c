/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Outputs that skip frames or span several: intervals, batches of frames, and clips. */
#include "tests/check/elements/rig.h"
#include "tests/check/elements/subjects.h"

#define GEOMETRY "width=12 height=10 fit=letterbox pad-color=9,8,7"

enum {
    N_FRAMES = 9,
    PIXELS = 12 * 10,
};

/* A stream whose frames all differ, and the tensor that each gives by itself. */
typedef struct Film {
    RefPicture *pictures[N_FRAMES];
    GstBuffer *tensors[N_FRAMES];
    Rig *rig;
} Film;

static Film film_new(const char *properties, const char *downstream)
{
    g_autofree char *chain = g_strconcat("gpupreproc " GEOMETRY " ", properties, NULL);
    g_autoptr(Rig) alone = rig_new("gpupreproc " GEOMETRY, NULL);
    Film film = {.rig = rig_new(chain, downstream)};
    for (int i = 0; i < N_FRAMES; i++) {
        film.pictures[i] = ref_picture_new("NV12", 64, 48, REF_PATTERN_NOISE, i);
        film.tensors[i] = rig_convert(alone, film.pictures[i], NULL);
    }
    rig_set_input(film.rig, film.pictures[0], NULL);
    return film;
}

static void film_clear(Film *film)
{
    assert_equals_int(gst_harness_buffers_in_queue(film->rig->harness), 0);
    rig_free(film->rig);
    for (int i = 0; i < N_FRAMES; i++) {
        ref_picture_free(film->pictures[i]);
        gst_buffer_unref(film->tensors[i]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Film, film_clear)

static void play(const Film *film, int from, int to)
{
    for (int i = from; i < to; i++)
        assert_equals_int(
            gst_harness_push(film->rig->harness, frame_new_numbered(film->pictures[i], i)),
            GST_FLOW_OK);
}

static GstBuffer *take_output(const Film *film, int first_frame, int n_frames)
{
    GstBuffer *output = gst_harness_try_pull(film->rig->harness);
    fail_unless(output != NULL, "No output starts at frame %d", first_frame);
    assert_equals_uint64(GST_BUFFER_PTS(output), first_frame * FRAME_TIME);
    assert_equals_uint64(GST_BUFFER_DURATION(output), n_frames * FRAME_TIME);
    return output;
}

static GstClockTime latency_of(const Film *film)
{
    return gst_harness_query_latency(film->rig->harness);
}

GST_START_TEST(test_interval)
{
    g_auto(Film) film = film_new("interval=4", NULL);
    play(&film, 0, N_FRAMES);
    rig_check_caps(film.rig, "framerate=25/4");
    for (int i = 0; i < N_FRAMES; i += 4) {
        g_autoptr(GstBuffer) tensor = take_output(&film, i, 4);
        check_same_bytes(tensor, film.tensors[i]);
    }

    flush(film.rig->harness);
    play(&film, 2, 4);
    g_autoptr(GstBuffer) after_seek = take_output(&film, 2, 4);
    check_same_bytes(after_seek, film.tensors[2]);
}
GST_END_TEST

/* clang-format off */
static const struct {
    const char *chain, *downstream, *upstream;
} rates[] = {
    {"gpupreproc interval=3 clip-length=4 clip-step=5", TENSOR_CAPS "framerate=2/1", "framerate=30/1"},
    {"gpupreproc layout=ntchw", TENSOR_CAPS "framerate=5/1, dimensions=(string)8:8:3:4:1", "framerate=20/1"},
    {"gpupreproc batch-frames=true", TENSOR_CAPS "framerate=5/1, dimensions=(string)8:8:3:4", "framerate=20/1"},
    {"gpupreproc batch-frames=true", TENSOR_CAPS "framerate=5/1", "framerate=40/1"},
    {"gpupreproc interval=2", TENSOR_CAPS "framerate={ 2/1, 5/1 }", "framerate={ 4/1, 10/1 }"},
    {"gpuresize interval=2", "video/x-raw, framerate=[ 1/1, 5/1 ]", "framerate=[ 2/1, 10/1 ]"},
    {"gpuresize interval=2", "video/x-raw, framerate=[ 1/1, 2147483647/1 ]", "framerate=[ 2/1, 2147483647/1 ]"},
};
/* clang-format on */

GST_START_TEST(test_rate_goes_upstream_scaled)
{
    g_autoptr(Rig) rig = rig_new(rates[__i__].chain, rates[__i__].downstream);
    g_autoptr(GstCaps) wanted = gst_pad_peer_query_caps(rig->harness->srcpad, NULL);
    check_fields(gst_caps_get_structure(wanted, 0), "%s", rates[__i__].upstream);
    rig->any_backend = true;
}
GST_END_TEST

static void check_batch(const Film *film, int first_frame, int step, int n_used)
{
    g_autoptr(GstBuffer) batch = take_output(film, first_frame, n_used * step);
    RefOutput padded = plain_tensor(12, 10);
    memcpy(padded.values.pad_color, (double[]){9, 8, 7}, sizeof padded.values.pad_color);
    assert_equals_int(meta_n_slots(meta_of(batch)), n_used);
    for (int slot = 0; slot < n_used; slot++) {
        const int frame = first_frame + slot * step;
        check_slot_bytes(batch, slot, film->tensors[frame]);
        check_fields(slot_of(batch, slot), "slot=%d, pts=(guint64)%" G_GUINT64_FORMAT, slot,
                     frame * FRAME_TIME);
    }
    for (int slot = n_used; slot * padded.slot_stride < gst_buffer_get_size(batch); slot++)
        check_slot("padding", batch, slot, whole(NULL), padded);
}

GST_START_TEST(test_batches_of_frames)
{
    g_auto(Film) film = film_new("batch-frames=true batch-size=3 interval=2", NULL);
    play(&film, 0, N_FRAMES);
    rig_check_caps(film.rig, "dimensions=12:10:3:3, framerate=25/6");
    assert_equals_uint64(latency_of(&film), 4 * FRAME_TIME);
    check_batch(&film, 0, 2, 3);
    assert_equals_int(gst_harness_buffers_in_queue(film.rig->harness), 0);
    gst_harness_push_event(film.rig->harness, gst_event_new_eos());
    check_batch(&film, 6, 2, 2);
}
GST_END_TEST

GST_START_TEST(test_what_ends_a_batch)
{
    g_auto(Film) film = film_new("batch-frames=true", NULL);
    play(&film, 0, 2);
    rig_check_caps(film.rig, "dimensions=12:10:3:8");
    flush(film.rig->harness);

    /* Other caps for the same tensor do not, and other values do. */
    play(&film, 2, 3);
    rig_set_input(film.rig, film.pictures[0], "interlace-mode=mixed");
    play(&film, 3, 5);
    set_properties(film.rig->element, "mean=0.5");
    play(&film, 5, 6);
    check_batch(&film, 2, 1, 3);
}
GST_END_TEST

GST_START_TEST(test_batches_are_whole_after_a_new_segment)
{
    g_auto(Film) film = film_new("batch-frames=true batch-size=3", NULL);
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.base = GST_SECOND;
    play(&film, 0, 2);
    gst_harness_push_event(film.rig->harness, gst_event_new_segment(&segment));
    play(&film, 2, 5);
    check_batch(&film, 0, 1, 2);
    check_batch(&film, 2, 1, 3);
}
GST_END_TEST

/* The tensor that is being filled holds its frames, and a sink the one before. */
GST_START_TEST(test_kept_frames_are_asked_of_upstream)
{
    g_auto(Film) film =
        film_new("keep-frames=true batch-frames=true batch-size=5 interval=2", NULL);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(film.rig->harness->srcpad);
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, FALSE);
    guint least = 0;
    play(&film, 0, 1);
    fail_unless(gst_pad_peer_query(film.rig->harness->srcpad, query));
    gst_query_parse_nth_allocation_pool(query, 0, NULL, NULL, &least, NULL);
    fail_unless(least >= 10, "It asks for %u buffers", least);
    /* A decoder that changes its pool waits for its frames. */
    check_batch(&film, 0, 2, 1);
}
GST_END_TEST

GST_START_TEST(test_regions_spill_into_the_next_batch)
{
    g_auto(Film) film =
        film_new("batch-frames=true batch-size=3 region-list=0,0,64,48;0,0,64,48", NULL);
    play(&film, 0, 3);
    rig_check_caps(film.rig, "framerate=50/3");
    g_autoptr(GstBuffer) first = take_output(&film, 0, 1), second = take_output(&film, 1, 2);
    for (int slot = 0; slot < 6; slot++) {
        check_slot_bytes(slot < 3 ? first : second, slot % 3, film.tensors[slot / 2]);
        check_fields(slot_of(slot < 3 ? first : second, slot % 3), "region-id=%d", slot % 2);
    }
}
GST_END_TEST

/* clang-format off */
static const struct {
    const char *properties, *downstream, *caps;
    int n_slots, length, step, interval;
    int frame_stride, channel_stride, pixel_stride; /* in elements */
} clips[] = {
    {"clip-length=4", NULL, "layout=ntchw, dimensions=12:10:3:4:1, framerate=25/4",
     1, 4, 4, 1, 3 * PIXELS, PIXELS, 1},
    {"clip-length=2 clip-step=3 layout=nhwc", NULL, "layout=nthwc, dimensions=3:12:10:2:1",
     1, 2, 3, 1, 3 * PIXELS, 1, 3},
    {"clip-length=4 interval=2", TENSOR_CAPS "dimensions=(string)12:10:4:3:1", "layout=ncthw",
     1, 4, 4, 2, PIXELS, 4 * PIXELS, 1},
    {"", TENSOR_CAPS "layout=ntchw, dimensions=(string)12:10:3:3:1", "framerate=25/3",
     1, 3, 3, 1, 3 * PIXELS, PIXELS, 1},
    {"clip-length=3 layout=ncthw region-list=0,0,64,48;0,0,64,48", NULL, "dimensions=12:10:3:3:2",
     2, 3, 3, 1, PIXELS, 3 * PIXELS, 1},
    {"clip-length=4 clip-step=1 interval=2", NULL, "dimensions=12:10:3:4:1, framerate=25/2",
     1, 4, 1, 2, 3 * PIXELS, PIXELS, 1},
    {"clip-length=3 clip-step=2 layout=nhwc region-list=0,0,64,48;0,0,64,48", NULL, "layout=nthwc",
     2, 3, 2, 1, 3 * PIXELS, 1, 3},
    {"clip-length=5 clip-step=2 layout=ncthw region-list=0,0,64,48;0,0,64,48", NULL, "layout=ncthw",
     2, 5, 2, 1, PIXELS, 5 * PIXELS, 1},
};
/* clang-format on */

static void check_clip(const Film *film, int which, int first_frame)
{
    const int length = clips[which].length, interval = clips[which].interval;
    g_autoptr(GstBuffer) clip = take_output(film, first_frame, clips[which].step * interval);
    const gsize size = sizeof(float) * 3 * PIXELS * length * clips[which].n_slots;
    g_autofree float *expected = g_malloc(size);
    for (int picture = 0; picture < length * clips[which].n_slots; picture++) {
        float planes[3][PIXELS];
        float *start = expected + picture / length * 3 * PIXELS * length +
                       picture % length * clips[which].frame_stride;
        gst_buffer_extract(film->tensors[first_frame + picture % length * interval], 0, planes,
                           sizeof planes);
        for (int c = 0; c < 3; c++)
            for (int i = 0; i < PIXELS; i++)
                start[c * clips[which].channel_stride + i * clips[which].pixel_stride] =
                    planes[c][i];
    }
    assert_equals_uint64(gst_buffer_get_size(clip), size);
    fail_if(gst_buffer_memcmp(clip, 0, expected, size), "The clip from frame %d", first_frame);
    assert_equals_int(meta_n_slots(meta_of(clip)), clips[which].n_slots);
    check_fields(slot_of(clip, 0), "pts=(guint64)%" G_GUINT64_FORMAT, first_frame * FRAME_TIME);
}

GST_START_TEST(test_clips)
{
    const int span = (clips[__i__].length - 1) * clips[__i__].interval;
    g_auto(Film) film = film_new(clips[__i__].properties, clips[__i__].downstream);
    /* A flush starts the clip afresh, and the end of the stream drops an unfinished one. */
    play(&film, 7, 8);
    flush(film.rig->harness);
    play(&film, 0, N_FRAMES);
    gst_harness_push_event(film.rig->harness, gst_event_new_eos());

    rig_check_caps(film.rig, clips[__i__].caps);
    assert_equals_uint64(latency_of(&film), span * FRAME_TIME);
    for (int first = 0; first + span < N_FRAMES; first += clips[__i__].step * clips[__i__].interval)
        check_clip(&film, __i__, first);
}
GST_END_TEST

GST_START_TEST(test_regions_keep_their_slots_through_a_clip)
{
    g_auto(Film) film = film_new("clip-length=2 region-list=0,0,9,9;0,0,64,48", NULL);
    play(&film, 0, 1);
    set_properties(film.rig->element, "region-list=70,0,9,9;0,0,64,48");
    play(&film, 1, 2);
    g_autoptr(GstBuffer) clip = take_output(&film, 0, 2);
    for (int time = 0; time < 2; time++)
        check_slot_bytes(clip, 2 + time, film.tensors[time]);
    assert_equals_int(meta_n_slots(meta_of(clip)), 1);
    check_fields(slot_of(clip, 0), "slot=1, region-id=1");
}
GST_END_TEST

/* Tensors on the GPU, if the back end has one and this build knows its memory. */
static const char *gpu_tensors(void)
{
    const char *text = g_str_equal(test_backend, "cuda") ? "other/tensors(memory:CUDATensor)"
                                                         : "other/tensors(memory:VulkanBuffer)";
    g_autoptr(GstCaps) caps = gst_caps_from_string(text);
    g_autoptr(GstElementFactory) factory = gst_element_factory_find("gpupreproc");
    return !testing_cpu() && gst_element_factory_can_src_any_caps(factory, caps) ? text : NULL;
}

/* A consumer may overwrite a clip as soon as it has it, and the pool soon hands it out again. */
static void check_sliding_clips(const char *downstream)
{
    g_auto(Film) film = film_new("clip-length=3 clip-step=1", downstream);
    g_autoptr(GHashTable) memories = g_hash_table_new(NULL, NULL);
    play(&film, 0, 2);
    for (int start = 0; start + 3 <= N_FRAMES; start++) {
        play(&film, start + 2, start + 3);
        g_autoptr(GstBuffer) clip = take_output(&film, start, 1);
        for (int time = 0; time < 3; time++)
            check_slot_bytes(clip, time, film.tensors[start + time]);
        assert_equals_uint64(gst_buffer_memset(clip, 0, 0xff, G_MAXINT),
                             sizeof(float) * 9 * PIXELS);
        g_hash_table_add(memories, gst_buffer_peek_memory(clip, 0));
    }
    assert_equals_uint64(stat_of(film.rig->element, "frames"), N_FRAMES);
    assert_equals_int(g_hash_table_size(memories), 2);
}

GST_START_TEST(test_sliding_clips)
{
    check_sliding_clips(__i__ ? gpu_tensors() : NULL);
}
GST_END_TEST

/* Steps that keep frames at their place in a patch and that move them, and lengths that fill the
 * last patch and that do not. */
static const struct {
    int length, step, frames;
} patch_clips[] = {{4, 4, 2}, {4, 2, 2}, {4, 1, 2}, {5, 2, 2}, {4, 2, 3}};

GST_START_TEST(test_clips_of_patches)
{
    const int which = __i__ % (int)G_N_ELEMENTS(patch_clips), frames = patch_clips[which].frames;
    const int length = patch_clips[which].length, step = patch_clips[which].step;
    g_autofree char *properties =
        g_strdup_printf("clip-length=%d clip-step=%d patch-size=2 patch-merge=1 patch-frames=%d "
                        "region-list=0,0,64,48;0,0,64,48",
                        length, step, frames);
    g_auto(Film) film = film_new(properties, __i__ == which ? NULL : gpu_tensors());
    const GppValues values = plain_tensor(12, 10).values;
    const RefOutput patches = ref_patches(12, 10, 2, 1, frames, length, &values);
    const int padded_length = (length + frames - 1) / frames * frames;
    play(&film, 0, N_FRAMES);

    for (int start = 0; start + length <= N_FRAMES; start += step) {
        g_autoptr(GstBuffer) clip = take_output(&film, start, step);
        g_autofree guint8 *expected = g_malloc(2 * patches.slot_stride);
        for (int i = 0; i < 2 * padded_length * 3 * PIXELS; i++) {
            const int element = i % (3 * PIXELS), time = i / (3 * PIXELS) % padded_length;
            const size_t layer = time / frames * frames * 3 * PIXELS + time % frames * 2 * 2;
            const size_t at = ref_locate(&patches, i / (3 * PIXELS * padded_length),
                                         element / PIXELS, element % 12, element % PIXELS / 12);
            gst_buffer_extract(film.tensors[start + MIN(time, length - 1)], element * sizeof(float),
                               expected + at + layer * sizeof(float), sizeof(float));
        }
        assert_equals_uint64(gst_buffer_get_size(clip), 2 * patches.slot_stride);
        fail_if(gst_buffer_memcmp(clip, 0, expected, 2 * patches.slot_stride),
                "The clip from frame %d", start);
    }
}
GST_END_TEST

GST_START_TEST(test_downstream_asks_for_clips_of_patches)
{
    g_auto(Film) film = film_new("", TENSOR_CAPS "layout=patches, patch-size=1, clip-length=4");
    play(&film, 0, 4);
    gst_buffer_unref(take_output(&film, 0, 4));
    rig_check_caps(film.rig, "clip-length=4, dimensions=(string)6:240");
}
GST_END_TEST

static const struct {
    const char *chain, *downstream, *words;
} refusals[] = {
    {"gpupreproc clip-length=4 batch-frames=true", NULL, "clip-length|batch-frames"},
    {"gpupreproc clip-length=4 regions=meta", NULL, "clip-length|regions=meta"},
    {"gpupreproc clip-length=4 regions=tiles batch-size=3", NULL, "clip-length|batch-size=3"},
    {"gpupreproc clip-step=4", NULL, "clip-step|clip-length"},
    {"gpupreproc layout=ncthw", NULL, "layout=ncthw|clip-length"},
    {"gpupreproc clip-length=1000 width=4000 height=4000", NULL, "clip-length=1000|2 GiB"},
    {"gpupreproc clip-length=4", TENSOR_CAPS "dimensions=(string)8:8:3:16:1", "clip-length=4|16"},
    {"gpupreproc", TENSOR_CAPS "dimensions=(string)8:8:3:16:2", "8:8:3:16:2|clip-length"},
    {"gpupreproc", TENSOR_CAPS "layout=patches, clip-length=(string)4", "patches|integer"},
};

GST_START_TEST(test_refusal)
{
    check_refusal(refusals[__i__].chain, NULL, refusals[__i__].downstream, refusals[__i__].words);
}
GST_END_TEST

GST_START_TEST(test_spare_slots_give_one_warning)
{
    g_auto(Film) film = film_new("", TENSOR_CAPS "dimensions=(string)12:10:3:16:1");
    play(&film, 0, 1);
    set_properties(film.rig->element, "mean=0.5");
    play(&film, 1, 2);
    rig_check_warning(film.rig, "16 slots|clip-length|batch-frames");
    for (int i = 0; i < 2; i++)
        gst_buffer_unref(take_output(&film, i, 1));
}
GST_END_TEST

void add_time_tests(TCase *tests)
{
    tcase_add_test(tests, test_interval);
    tcase_add_loop_test(tests, test_rate_goes_upstream_scaled, 0, G_N_ELEMENTS(rates));
    tcase_add_test(tests, test_batches_of_frames);
    tcase_add_test(tests, test_what_ends_a_batch);
    tcase_add_test(tests, test_batches_are_whole_after_a_new_segment);
    tcase_add_test(tests, test_kept_frames_are_asked_of_upstream);
    tcase_add_test(tests, test_regions_spill_into_the_next_batch);
    tcase_add_loop_test(tests, test_clips, 0, G_N_ELEMENTS(clips));
    tcase_add_test(tests, test_regions_keep_their_slots_through_a_clip);
    const int n_memories = gpu_tensors() ? 2 : 1;
    tcase_add_loop_test(tests, test_sliding_clips, 0, n_memories);
    tcase_add_loop_test(tests, test_clips_of_patches, 0,
                        n_memories * (int)G_N_ELEMENTS(patch_clips));
    tcase_add_test(tests, test_downstream_asks_for_clips_of_patches);
    tcase_add_loop_test(tests, test_refusal, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, test_spare_slots_give_one_warning);
}
