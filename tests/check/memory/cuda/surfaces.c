/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NVMM on a GPU, in and out. */
#include "tests/check/memory/cuda/common.h"

#define TO_NVMM "video/x-raw(" NVMM ")"

static const SurfaceKind camera = {MEM_SURFACE_ARRAY, BLOCK_LINEAR, 6};

/* Thor came with the longer layout. */
static int n_platforms(void)
{
    return surfaces->surface_size > sizeof(Surface) ? 3 : 2;
}

static const struct {
    const char *format;
    SurfaceKind kind;
    const char *route;
} kinds[] = {
    {"NV12", {MEM_DEFAULT, PITCH, 6}, "nvmm"},
    {"NV12", {MEM_DEVICE, PITCH, 6}, "nvmm"},
    {"RGBA", {MEM_UNIFIED, PITCH, 19}, "nvmm"},
    /* The rest are a Jetson's. */
    {"I420", {MEM_PINNED, PITCH, 2}, "nvmm"},
    {"NV12", {MEM_SURFACE_ARRAY, PITCH, 6}, "nvmm"},
    {"UYVY", {MEM_SURFACE_ARRAY, PITCH, 10}, "nvmm"},
    {"NV12", {MEM_DEFAULT, BLOCK_LINEAR, 6}, "nvmm-array"},
    {"NV12", {MEM_SURFACE_ARRAY, BLOCK_LINEAR, 6}, "nvmm-array"},
    {"I420", {MEM_SURFACE_ARRAY, BLOCK_LINEAR, 2}, "nvmm-array"},
    {"P010_10LE", {MEM_SURFACE_ARRAY, BLOCK_LINEAR, 29}, "nvmm-array"},
    {"RGBA", {MEM_SURFACE_ARRAY, BLOCK_LINEAR, 19}, "nvmm-array"},
};

GST_START_TEST(surfaces_are_read_in_place)
{
    platform = __i__;
    for (size_t k = 0; k < (platform == PLATFORM_DISCRETE ? 3 : G_N_ELEMENTS(kinds)); k++) {
        g_autoptr(RefPicture) picture = numbered_noise(kinds[k].format, 0);
        g_autoptr(Consumer) consumer = consumer_new();
        g_autoptr(Rig) rig = rig_new(SCALER " backend=auto", CUDA_TENSOR);
        set_input_in(rig->harness, NVMM, picture);
        consumer_take(consumer, rig_process(rig, surfaces->new_buffer(picture, kinds[k].kind)),
                      false);
        consumer_check_all(consumer, kinds[k].format);
        check_routes(rig->element, kinds[k].route, "cuda");
    }
    assert_equals_int(calls_to(ANY_COPY), 0);
}
GST_END_TEST

GST_START_TEST(deep_surfaces_are_read_as_arrays)
{
    platform = PLATFORM_ORIN;
    check_deep_surfaces(MEM_SURFACE_ARRAY, BLOCK_LINEAR);
    fail_unless(calls_to("cuGraphicsEGLRegisterImage"));
}
GST_END_TEST

/* The consumer delays the kernels, and the surfaces are destroyed as soon as they are released. */
GST_START_TEST(surfaces_stay_mapped_until_read)
{
    platform = __i__;
    g_autoptr(Consumer) consumer = consumer_new();
    g_autoptr(Rig) rig = rig_new(SCALER, CUDA_TENSOR);
    for (int n = 0; n < 12; n++) {
        g_autoptr(RefPicture) picture = numbered_noise("NV12", n);
        if (!n)
            set_input_in(rig->harness, NVMM, picture);
        consumer_take(consumer, rig_process(rig, surfaces->new_buffer(picture, camera)), true);
    }
    consumer_check_all(consumer, "NV12");
}
GST_END_TEST

GST_START_TEST(reused_surface_is_registered_afresh)
{
    platform = PLATFORM_ORIN;
    g_autoptr(RefPicture) one = numbered_noise("NV12", 0);
    g_autoptr(GstBuffer) frame = surfaces->new_buffer(one, camera);
    g_autoptr(Rig) rig = rig_new(SCALER, NULL);
    set_input_in(rig->harness, NVMM, one);
    for (int n = 1; n <= 3; n++) {
        g_autoptr(RefPicture) picture = numbered_noise("NV12", n);
        image_write(surface_of(frame)->list->image, picture);
        g_autoptr(GstBuffer) tensor = rig_process(rig, gst_buffer_ref(frame));
        check_as_cpu(tensor, SCALER, picture);
        assert_equals_int(calls_to("cuGraphicsUnregisterResource"), n);
    }
    check_routes(rig->element, "nvmm-array", "pinned");
}
GST_END_TEST

/* What nv3dsink does with every frame, whatever it finds in the descriptor. */
static void display(GstBuffer *frame)
{
    fail_if(surfaces->map_egl_image(surface_of(frame), 0));
    fail_if(surfaces->unmap_egl_image(surface_of(frame), 0));
}

static void choose_library(bool refuses_copies)
{
    platform = PLATFORM_ORIN;
    fail_calls_to(refuses_copies ? COPIED_DESCRIPTOR : NULL);
}

/* One branch has its kernel queued while another is done, and while a third shows the frame. That
 * one begins before the first, or after it. */
GST_START_TEST(branches_of_a_tee_leave_each_other_alone)
{
    platform = PLATFORM_ORIN;
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(GstBuffer) frame = surfaces->new_buffer(picture, camera);
    g_autoptr(Consumer) consumer = consumer_new();
    g_autoptr(Rig) slow = rig_new(SCALER, CUDA_TENSOR), quick = rig_new(SCALER, NULL);
    set_input_in(slow->harness, NVMM, picture);
    set_input_in(quick->harness, NVMM, picture);
    for (int n = 0; n < 4; n++) {
        if (n % 2)
            fail_if(surfaces->map_egl_image(surface_of(frame), 0));
        consumer_take(consumer, rig_process(slow, gst_buffer_ref(frame)), true);
        g_autoptr(GstBuffer) tensor = rig_process(quick, gst_buffer_ref(frame));
        check_as_cpu(tensor, SCALER, picture);
        if (n % 2)
            fail_if(surfaces->unmap_egl_image(surface_of(frame), 0));
        else
            display(frame);
    }
    g_autoptr(GstBuffer) last = consumer_result(consumer, 3);
    check_as_cpu(last, SCALER, picture);
    check_routes(slow->element, "nvmm-array", "cuda");
}
GST_END_TEST

static GAsyncQueue *arrivals;

/* Returns only once the other camera's registration is under way too. */
static void meet_other_camera(void)
{
    static gint n_arrived;
    if (g_atomic_int_add(&n_arrived, 1) % 2)
        g_async_queue_push(arrivals, arrivals);
    else
        fail_unless(g_async_queue_timeout_pop(arrivals, 60 * G_TIME_SPAN_SECOND),
                    "One camera's registration holds up the other's");
}

static gpointer run_camera(gpointer unused)
{
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(Rig) rig = rig_new(SCALER, NULL);
    set_input_in(rig->harness, NVMM, picture);
    return rig_process(rig, surfaces->new_buffer(picture, camera));
}

GST_START_TEST(cameras_register_side_by_side)
{
    choose_library(__i__);
    arrivals = g_async_queue_new();
    during_registration = meet_other_camera;
    GThread *other = g_thread_new("camera", run_camera, NULL);
    g_autoptr(GstBuffer) first = run_camera(NULL);
    g_autoptr(GstBuffer) second = g_thread_join(other);
    g_async_queue_unref(arrivals);
    check_same_bytes(first, second);
}
GST_END_TEST

/* The same surface under a descriptor of its own, as nvstreamdemux sends it. */
static GstBuffer *with_new_descriptor(GstBuffer *frame)
{
    GstBuffer *copy = gst_buffer_new_memdup(surface_of(frame), surfaces->surface_size);
    gst_buffer_add_parent_buffer_meta(copy, frame);
    return copy;
}

/* The second pool gets the first one's file descriptors, and perhaps its addresses. */
GST_START_TEST(cached_surfaces_are_registered_once)
{
    platform = PLATFORM_ORIN;
    g_autoptr(RefPicture) blank = numbered_noise("NV12", 0);
    g_autoptr(Rig) rig = rig_new(SCALER " cache-surfaces=true", NULL);
    set_input_in(rig->harness, NVMM, blank);
    for (int n_pools = 1; n_pools <= 2; n_pools++) {
        GstBuffer *pool[] = {surfaces->new_buffer(blank, camera),
                             surfaces->new_buffer(blank, camera)};
        for (int n = 0; n < 6; n++) {
            g_autoptr(RefPicture) picture = numbered_noise("NV12", 6 * n_pools + n);
            image_write(surface_of(pool[n % 2])->list->image, picture);
            g_autoptr(GstBuffer) tensor = rig_process(rig, with_new_descriptor(pool[n % 2]));
            check_as_cpu(tensor, SCALER, picture);
            display(pool[n % 2]);
        }
        assert_equals_int(calls_to("cuGraphicsEGLRegisterImage"), 2 * n_pools);
        gst_buffer_unref(pool[0]);
        gst_buffer_unref(pool[1]);
    }

    g_autoptr(GstBuffer) last = surfaces->new_buffer(blank, camera);
    for (int n = 0; n < 1100; n++)
        gst_buffer_unref(rig_process(rig, gst_buffer_ref(last)));
    assert_equals_int(calls_to("image_free"), 4);
}
GST_END_TEST

static const struct {
    Platform platform;
    const char *function;
} failures[] = {
    {PLATFORM_ORIN, "NvBufSurfaceMapEglImage"},
    {PLATFORM_ORIN, "cuGraphicsEGLRegisterImage"},
    {PLATFORM_ORIN, "cuGraphicsResourceGetMappedEglFrame"},
    {PLATFORM_THOR, "NvBufSurfaceMapCudaBuffer"},
};

GST_START_TEST(failed_mapping_leads_to_a_copy_or_an_error)
{
    platform = failures[__i__].platform;
    fail_calls_to(failures[__i__].function);
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(Rig) rig = rig_new(SCALER, CUDA_TENSOR);
    set_input_in(rig->harness, NVMM, picture);
    for (int n = 0; n < 2; n++) {
        g_autoptr(GstBuffer) tensor = rig_process(
            rig, surfaces->new_buffer(picture, (SurfaceKind){MEM_SURFACE_ARRAY, PITCH, 6}));
        check_as_cpu(tensor, SCALER, picture);
    }
    check_routes(rig->element, "nvmm-mapped+copy", "cuda");
    check_one_warning(rig, failures[__i__].function);
    rig_check_rejects(rig, surfaces->new_buffer(picture, camera), failures[__i__].function);
}
GST_END_TEST

GST_START_TEST(surface_on_another_gpu_is_an_error)
{
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(Rig) rig = rig_new(SCALER " device=0", NULL);
    GstBuffer *frame = surfaces->new_buffer(picture, (SurfaceKind){MEM_DEVICE, PITCH, 6});
    surface_of(frame)->gpu_id = 1;
    set_input_in(rig->harness, NVMM, picture);
    rig_check_rejects(rig, frame, "GPU 1|device=0");
}
GST_END_TEST

GST_START_TEST(tiles_and_batches_are_read_in_place)
{
    platform = __i__;
    g_autoptr(RefPicture) one = numbered_noise("NV12", 0), two = numbered_noise("RGBA", 1);
    check_regions_of(NVMM, surfaces->new_buffer(one, camera), one);
    check_batch_of_two(
        (const char *[]){NVMM, NVMM},
        (GstBuffer *[]){surfaces->new_buffer(one, camera),
                        surfaces->new_buffer(two, (SurfaceKind){MEM_SURFACE_ARRAY, PITCH, 19})},
        (RefPicture *[]){one, two});
}
GST_END_TEST

static void check_surface(GstBuffer *video, const RefPicture *picture)
{
    g_autoptr(Rig) cpu =
        rig_new("gpuresize width=51 height=33 backend=cpu", "video/x-raw,format=RGBA");
    g_autoptr(GstBuffer) expected = rig_convert(cpu, picture, NULL);
    const Surface *surface = surface_of(video);
    Image *image = surface->list->image;
    fail_unless(surface->num_filled == 1 && surface->list->layout == PITCH);
    fail_unless(image->width == 51 && image->height == 33);
    image_read(image);
    for (size_t y = 0; y < image->rows[0]; y++)
        fail_if(gst_buffer_memcmp(expected, y * image->row_bytes[0],
                                  image->host + y * image->pitch[0], image->row_bytes[0]));
}

GST_START_TEST(gpuresize_writes_surfaces_that_it_maps_once)
{
    platform = __i__;
    g_autoptr(Rig) rig = rig_new("gpuresize width=51 height=33 backend=auto", TO_NVMM);
    int made = 0;
    for (int n = 0; n < 4; n++) {
        g_autoptr(RefPicture) picture = numbered_noise("NV12", n);
        if (!n)
            rig_set_input(rig, picture, NULL);
        g_autoptr(GstBuffer) video = rig_process(rig, frame_new(picture));
        check_surface(video, picture);
        made = n ? made : calls_to("NvBufSurfaceCreate");
    }
    rig_check_caps(rig, "format=RGBA");
    check_routes(rig->element, "system+copy", "nvmm");
    assert_equals_int(calls_to("NvBufSurfaceCreate"), made);
    assert_equals_int(calls_to("NvBufSurfaceMapEglImage") + calls_to("NvBufSurfaceMapCudaBuffer"),
                      platform == PLATFORM_DISCRETE ? 0 : made);
}
GST_END_TEST

GST_START_TEST(display_behind_gpuresize_leaves_its_surfaces_mapped)
{
    choose_library(__i__);
    g_autoptr(Rig) rig = rig_new("gpuresize width=51 height=33", TO_NVMM);
    for (int n = 0; n < 4; n++) {
        g_autoptr(RefPicture) picture = numbered_noise("NV12", n);
        g_autoptr(GstBuffer) video = process_numbered(rig, n);
        display(video);
        check_surface(video, picture);
    }
}
GST_END_TEST

GST_START_TEST(copied_descriptor_keeps_its_pixels)
{
    platform = PLATFORM_ORIN;
    g_autoptr(RefPicture) one = numbered_noise("NV12", 0), two = numbered_noise("NV12", 1);
    Rig *rig = rig_new("gpuresize width=51 height=33", TO_NVMM);
    GstBuffer *video = rig_convert(rig, one, NULL);
    g_autoptr(GstBuffer) copy = gst_buffer_copy_deep(video);
    gst_buffer_unref(video);
    gst_buffer_unref(rig_process(rig, frame_new(two)));
    rig_free(rig);
    check_surface(copy, one);
}
GST_END_TEST

GST_START_TEST(failed_output_surface_is_an_error)
{
    static const char *const functions[] = {"NvBufSurfaceCreate", "cuGraphicsEGLRegisterImage"};
    platform = PLATFORM_ORIN;
    fail_calls_to(functions[__i__]);
    check_refusal("gpuresize width=32", NULL, TO_NVMM, functions[__i__]);
}
GST_END_TEST

GST_START_TEST(chain_stays_in_nvmm)
{
    platform = __i__;
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(Rig) gpu = rig_new("gpuresize width=48 height=40 backend=auto ! gpunormalize", NULL);
    g_autoptr(Rig) cpu =
        rig_new("gpuresize width=48 height=40 backend=cpu ! gpunormalize backend=cpu", NULL);
    set_input_in(gpu->harness, NVMM, picture);
    g_autoptr(GstBuffer) tensor = rig_process(gpu, surfaces->new_buffer(picture, camera));
    g_autoptr(GstBuffer) expected = rig_convert(cpu, picture, NULL);
    check_same_bytes(tensor, expected);
    check_routes(gpu->element, "nvmm-array", "nvmm");
    assert_equals_int(calls_to(ANY_COPY), 0);
}
GST_END_TEST

void add_surface_tests(TCase *tests)
{
    tcase_add_loop_test(tests, surfaces_are_read_in_place, 0, n_platforms());
    tcase_add_loop_test(tests, surfaces_stay_mapped_until_read, PLATFORM_ORIN, n_platforms());
    tcase_add_test(tests, reused_surface_is_registered_afresh);
    tcase_add_test(tests, branches_of_a_tee_leave_each_other_alone);
    tcase_add_loop_test(tests, cameras_register_side_by_side, 0, 2);
    tcase_add_test(tests, cached_surfaces_are_registered_once);
    tcase_add_loop_test(tests, display_behind_gpuresize_leaves_its_surfaces_mapped, 0, 2);
    tcase_add_test(tests, deep_surfaces_are_read_as_arrays);
    tcase_add_loop_test(tests, failed_mapping_leads_to_a_copy_or_an_error, 0,
                        G_N_ELEMENTS(failures) - (n_platforms() <= PLATFORM_THOR));
    tcase_add_test(tests, surface_on_another_gpu_is_an_error);
    tcase_add_loop_test(tests, tiles_and_batches_are_read_in_place, PLATFORM_ORIN, n_platforms());
    tcase_add_loop_test(tests, gpuresize_writes_surfaces_that_it_maps_once, 0, n_platforms());
    tcase_add_test(tests, copied_descriptor_keeps_its_pixels);
    tcase_add_loop_test(tests, failed_output_surface_is_an_error, 0, 2);
    tcase_add_loop_test(tests, chain_stays_in_nvmm, PLATFORM_ORIN, n_platforms());
}
