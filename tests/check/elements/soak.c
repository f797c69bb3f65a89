/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Host memory, an NVIDIA GPU's memory and file descriptors stay flat while regions and sizes keep
 * changing. GPP_TEST_FRAMES sets the length of the run. */
#include <dlfcn.h>
#include <unistd.h>

#include "config.h"
#include "kernels/backend.h"
#include "tests/check/elements/cameras.h"
#include "tests/check/elements/subjects.h"
#ifdef HAVE_CUDA
#include "kernels/cuda/backend.h"
#include "tests/cuda-call.h"
#endif

enum {
    FRAMES_PER_SIZE = 50,
    ALLOWED_GROWTH = 4 << 20,        /* the heap fragments by about half of this */
    ALLOWED_DEVICE_GROWTH = 4 << 20, /* drivers hand it out 2 MiB at a time */
};

typedef struct Usage {
    gint64 resident_bytes, device_bytes;
    int n_descriptors;
} Usage;

/* Of the whole GPU, so Vulkan's counts too. */
static gint64 used_device_bytes(const GppBackend *cuda)
{
    size_t unused = 0, total = 0;
#ifdef HAVE_CUDA
    if (cuda) {
        CUDA_MUST(cuCtxPushCurrent, gpp_cuda_context(cuda));
        CUDA_MUST(cuMemGetInfo, &unused, &total);
        CUDA_MUST(cuCtxPopCurrent, &(CUcontext){NULL});
    }
#endif
    return (gint64)(total - unused);
}

static Usage measure_usage(const GppBackend *cuda)
{
    Usage usage = {.device_bytes = used_device_bytes(cuda)};
    g_autofree char *statm = NULL;
    fail_unless(g_file_get_contents("/proc/self/statm", &statm, NULL, NULL));
    usage.resident_bytes = g_ascii_strtoll(strchr(statm, ' '), NULL, 10) * sysconf(_SC_PAGESIZE);

    g_autoptr(GDir) descriptors = g_dir_open("/proc/self/fd", 0, NULL);
    while (g_dir_read_name(descriptors))
        usage.n_descriptors++;
    return usage;
}

/* It holds freed memory back, and finds leaks by itself. */
static bool has_address_sanitizer(void)
{
    return dlsym(RTLD_DEFAULT, "__asan_init") != NULL;
}

static int up_to(GRand *rand, int most)
{
    return g_rand_int_range(rand, 1, most + 1);
}

static void push_with_regions(Rig *rig, GstBuffer *original, GRand *rand)
{
    GstBuffer *frame = gst_buffer_copy(original);
    for (int n = up_to(rand, 7) - 1; n > 0; n--)
        frame_add_region(
            frame, "thing", n,
            (GppRect){up_to(rand, 99), up_to(rand, 99), up_to(rand, 200), up_to(rand, 200)});
    if (gst_harness_push(rig->harness, frame) != GST_FLOW_OK)
        check_no_complaint(rig->bus);
}

static void drop_events(GstHarness *harness)
{
    for (GstEvent *event; (event = gst_harness_try_pull_event(harness));)
        gst_event_unref(event);
    for (GstEvent *event; (event = gst_harness_try_pull_upstream_event(harness));)
        gst_event_unref(event);
}

static void run_frames(Rig *rig, guint n_frames, GRand *rand)
{
    static const char *const formats[] = {"NV12", "RGB", "YUY2"};
    for (guint done = 0; done < n_frames; done += FRAMES_PER_SIZE) {
        g_autoptr(RefPicture) picture =
            noise(formats[up_to(rand, 3) - 1], 99 + up_to(rand, 200), 99 + up_to(rand, 200));
        g_autoptr(GstBuffer) frame = frame_new(picture);
        set_properties(rig->element, "width=%d height=%d antialias=%d", up_to(rand, 24),
                       up_to(rand, 24), up_to(rand, 4) > 1);
        rig_set_input(rig, picture, NULL);
        for (int i = 0; i < FRAMES_PER_SIZE; i++)
            push_with_regions(rig, frame, rand);

        drop_events(rig->harness);
    }
}

GST_START_TEST(test_usage_stays_flat)
{
    const guint n_frames = number_from_environment("GPP_TEST_FRAMES", 5000);
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    g_autoptr(Rig) rig = rig_new("gpupreproc regions=meta batch-size=4 fit=letterbox", NULL);
    gst_harness_set_drop_buffers(rig->harness, TRUE);
    const GppBackendOptions options = {.device = -1};
    g_autoptr(GppBackend) cuda =
        testing_cpu() ? NULL : gpp_backend_open(GPP_BACKEND_CUDA, &options, NULL);

    /* Caches fill up first. */
    run_frames(rig, 5000, rand);
    const Usage before = measure_usage(cuda);
    check_no_complaint(rig->bus);
    run_frames(rig, n_frames, rand);
    fail_if(gst_bus_have_pending(rig->bus), "Messages would pile up on a bus that nobody reads");
    const Usage after = measure_usage(cuda);

    const gint64 growth = after.resident_bytes - before.resident_bytes;
    g_print("%u frames: resident memory grew by %" G_GINT64_FORMAT " KiB\n", n_frames,
            growth / 1024);
    if (cuda) {
        const gint64 device_growth = after.device_bytes - before.device_bytes;
        g_print("Device memory grew by %" G_GINT64_FORMAT " KiB\n", device_growth / 1024);
        fail_unless(device_growth <= ALLOWED_DEVICE_GROWTH);
    }
    fail_unless(gst_harness_buffers_received(rig->harness) > n_frames);
    fail_unless(growth <= ALLOWED_GROWTH || has_address_sanitizer());
    assert_equals_int(after.n_descriptors, before.n_descriptors);
}
GST_END_TEST

/* One camera stays. The other is replaced again and again, by one of another format and size. */
static void run_batches(Cameras *cameras, guint n_batches, int *time, GRand *rand)
{
    for (guint done = 0; done < n_batches; done += FRAMES_PER_SIZE) {
        const int guest = up_to(rand, MAX_CAMERAS - 1);
        cameras_add(cameras, guest, NULL);
        for (int i = 0; i < FRAMES_PER_SIZE; i++, *time += 40) {
            cameras_push(cameras, 0, *time);
            cameras_push(cameras, guest, *time);
            g_autoptr(GstBuffer) batch = gst_harness_pull(cameras->rig->harness);
            assert_equals_int(meta_n_slots(meta_of(batch)), 2);
        }
        cameras_remove(cameras, guest);
        drop_events(cameras->rig->harness);
        drop_events(cameras->harness[0]);
        for (GstMessage *message; (message = gst_bus_pop(cameras->rig->bus));
             gst_message_unref(message))
            fail_if(GST_MESSAGE_TYPE(message) & (GST_MESSAGE_ERROR | GST_MESSAGE_WARNING));
    }
}

GST_START_TEST(test_cameras_come_and_go)
{
    const guint n_batches = number_from_environment("GPP_TEST_FRAMES", 2000);
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    g_auto(Cameras) cameras = cameras_new("", 1, false);
    int time = 0;
    run_batches(&cameras, 1000, &time, rand);
    const Usage before = measure_usage(NULL);
    run_batches(&cameras, n_batches, &time, rand);
    const Usage after = measure_usage(NULL);

    const gint64 growth = after.resident_bytes - before.resident_bytes;
    g_print("%u batches: resident memory grew by %" G_GINT64_FORMAT " KiB\n", n_batches,
            growth / 1024);
    fail_unless(growth <= ALLOWED_GROWTH || has_address_sanitizer());
    assert_equals_int(after.n_descriptors, before.n_descriptors);
}
GST_END_TEST

void add_soak_tests(TCase *tests)
{
    tcase_add_test(tests, test_usage_stays_flat);
    tcase_add_test(tests, test_cameras_come_and_go);
}
