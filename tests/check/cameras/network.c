/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpusrc with cameras on the loopback address that are absent, killed, frozen and restarted.
 *
 * GPP_TEST_OUTAGES is the length of the run that looks for leaks. */
#include <gst/app/gstappsink.h>
#include <malloc.h>
#include <string.h>

#include "tests/check/cameras/camera.h"
#include "tests/check/cameras/watched.h"

#define SECRET "hunter2"
#define WATCH_ONE "gpusrc name=source timeout=60000000000 latency=20000000 ! "

static bool require_camera(void)
{
    if (!camera_program()) {
        g_test_skip("gst-rtsp-server is not installed");
        return false;
    }
    return require_elements(CAMERA_ELEMENTS);
}

static Watched *watch(const char *description, const char *uri)
{
    Watched *watched = watched_new(description);
    watched_set_uri(watched, "source", uri);
    watched_play(watched);
    return watched;
}

static int width_at(Watched *watched, const char *pad)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(watched_child(watched, pad));
    int width = 0;
    if (caps)
        gst_structure_get_int(gst_caps_get_structure(caps, 0), "width", &width);
    return width;
}

static void check_complaints(Watched *watched, int n_warnings)
{
    g_assert_cmpint(watched_count(watched, GST_MESSAGE_WARNING, "is down"), ==, n_warnings);
    g_assert_cmpint(watched_count(watched, GST_MESSAGE_WARNING, ""), ==, n_warnings);
    g_assert_cmpint(watched_count(watched, GST_MESSAGE_ERROR | GST_MESSAGE_EOS, ""), ==, 0);
}

static void count_attempt(GstBin *source, GstElement *connection, gint *count)
{
    g_atomic_int_inc(count);
}

static void test_absent_killed_and_resized(void)
{
    if (!require_camera())
        return;
    gint n_attempts = 0;
    g_autoptr(Camera) camera = camera_new(30);
    g_autoptr(Watched) watched = watched_new(WATCH_ONE "fakesink name=sink sync=true");
    g_signal_connect(watched_child(watched, "source"), "element-added", G_CALLBACK(count_attempt),
                     &n_attempts);
    watched_set_uri(watched, "source", camera->uri);
    watched_play(watched);
    g_assert_cmpint(gst_element_get_state(watched->pipeline, NULL, NULL, 100 * GST_SECOND), ==,
                    GST_STATE_CHANGE_SUCCESS);
    EVENTUALLY(g_atomic_int_get(&n_attempts) > 2);
    check_complaints(watched, 1);

    camera_start(camera);
    watched_wait_for_frames(watched, "source", 3);
    g_assert_cmpint(width_at(watched, "sink.sink"), ==, 32);
    camera_kill(camera);
    camera->width = 48;
    camera_start(camera);
    EVENTUALLY(width_at(watched, "sink.sink") == 48);
    watched_wait_for_frames(watched, "source", 3);
    check_complaints(watched, 2);
    g_assert_cmpuint(watched_stat(watched, "source", "outages"), ==, 2);

    gst_element_set_state(watched->pipeline, GST_STATE_PAUSED);
    watched_play(watched);
    watched_wait_for_frames(watched, "source", 5);
    check_complaints(watched, 2);

    camera_kill(camera);
    gst_element_send_event(watched->pipeline, gst_event_new_eos());
    EVENTUALLY(watched_count(watched, GST_MESSAGE_EOS, ""));
}

static void test_frozen(void)
{
    if (!require_camera())
        return;
    g_autoptr(Camera) camera = camera_new(30);
    camera_start(camera);
    g_autoptr(Watched) watched =
        watch("gpusrc name=source timeout=1500000000 latency=20000000 ! fakesink", camera->uri);
    watched_wait_for_frames(watched, "source", 3);
    camera_freeze(camera, true);
    EVENTUALLY(watched_count(watched, GST_MESSAGE_WARNING, "sent nothing for 1500 ms"));
    camera_freeze(camera, false);
    watched_wait_for_frames(watched, "source", 5);
    /* Stopping must not need the camera's help. */
    camera_freeze(camera, true);
}

static void test_udp_only(void)
{
    if (!require_camera())
        return;
    g_autoptr(Camera) camera = camera_new(30);
    camera->udp_only = true;
    camera_start(camera);
    g_autoptr(Watched) watched = watch(WATCH_ONE "fakesink", camera->uri);
    watched_wait_for_frames(watched, "source", 3);
    g_assert_cmpint(watched_count(watched, GST_MESSAGE_ERROR, ""), ==, 0);
}

static void test_codec_changes(void)
{
    if (!require_camera() || !require_elements("x264enc rtph264depay h264parse avdec_h264"))
        return;
    g_autoptr(Camera) camera = camera_new(30);
    camera_start(camera);
    g_autoptr(Watched) watched = watch(WATCH_ONE "fakesink name=sink", camera->uri);
    watched_wait_for_frames(watched, "source", 1);
    camera_kill(camera);
    camera->h264 = true;
    camera->width = 320;
    camera->height = 240;
    camera_start(camera);
    EVENTUALLY(width_at(watched, "sink.sink") == 320);
    watched_wait_for_frames(watched, "source", 3);
    check_complaints(watched, 1);
}

static void test_downstream_has_had_enough(void)
{
    if (!require_camera())
        return;
    g_autoptr(Camera) camera = camera_new(30);
    camera_start(camera);
    g_autoptr(Watched) watched = watch(WATCH_ONE "fakesink num-buffers=3", camera->uri);
    EVENTUALLY(watched_count(watched, GST_MESSAGE_EOS, ""));
    g_assert_cmpint(watched_count(watched, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR, ""), ==, 0);
}

static void test_slow_consumer_gets_the_newest(void)
{
    if (!require_camera())
        return;
    g_autoptr(Camera) camera = camera_new(100);
    camera_start(camera);
    g_autoptr(Watched) watched =
        watch(WATCH_ONE "appsink name=sink sync=false max-buffers=1", camera->uri);
    EVENTUALLY(watched_stat(watched, "source", "dropped") >= 40);
    g_assert_cmpuint(watched_stat(watched, "source", "frames"), ==, 2);

    GstClockTime times[3];
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        g_autoptr(GstSample) sample = gst_app_sink_pull_sample(watched_child(watched, "sink"));
        times[i] = GST_BUFFER_PTS(gst_sample_get_buffer(sample));
    }
    g_assert_cmpuint(times[2] - times[0], >, 300 * GST_MSECOND);
    check_complaints(watched, 0);
}

/* Frames come as soon as they are sent, long before a sink that follows the clock shows them. */
static void test_waiting_for_the_clock_is_not_slowness(void)
{
    if (!require_camera())
        return;
    g_autoptr(Camera) camera = camera_new(100);
    camera_start(camera);
    g_autoptr(Watched) watched = watched_new(WATCH_ONE "fakesink sync=true");
    gst_pipeline_set_latency(GST_PIPELINE(watched->pipeline), 1000 * GST_SECOND);
    watched_set_uri(watched, "source", camera->uri);
    watched_play(watched);
    gst_element_get_state(watched->pipeline, NULL, NULL, 100 * GST_SECOND);
    gst_bin_recalculate_latency(GST_BIN(watched->pipeline));
    g_usleep(G_USEC_PER_SEC / 10);
    const guint64 dropped = watched_stat(watched, "source", "dropped");
    g_usleep(G_USEC_PER_SEC / 3);
    g_assert_cmpuint(watched_stat(watched, "source", "dropped"), <=, dropped + 1);
}

static void test_device_that_is_unplugged(void)
{
    if (!require_elements("v4l2src"))
        return;
    g_autoptr(Watched) watched = watch(WATCH_ONE "fakesink", "/dev/v4l/by-id/no-such-test-camera");
    g_assert_cmpint(gst_element_get_state(watched->pipeline, NULL, NULL, 100 * GST_SECOND), ==,
                    GST_STATE_CHANGE_SUCCESS);
    g_assert_cmpint(watched_count(watched, GST_MESSAGE_WARNING, "no-such-test-camera"), ==, 1);
    check_complaints(watched, 1);
}

/* Credentials */

static void check_log_line(GstDebugCategory *category, GstDebugLevel level, const char *file,
                           const char *function, int line, GObject *object,
                           GstDebugMessage *message, gpointer unused)
{
    if (g_str_equal(gst_debug_category_get_name(category), "gpupreproc"))
        g_assert_null(strstr(gst_debug_message_get(message), SECRET));
}

static Watched *watch_for_secrets(const char *uri)
{
    Watched *watched = watched_new(WATCH_ONE "fakesink silent=false");
    gst_element_add_property_deep_notify_watch(watched->pipeline, NULL, TRUE);
    watched_set_uri(watched, "source", uri);
    watched_play(watched);
    return watched;
}

static void check_secrecy(Watched *watched)
{
    g_autoptr(GstQuery) query = gst_query_new_uri();
    g_autofree char *uri = NULL;
    g_assert_true(gst_pad_query(watched_child(watched, "source.src"), query));
    gst_query_parse_uri(query, &uri);
    g_assert_nonnull(strstr(uri, "127.0.0.1"));
    g_assert_null(strstr(uri, SECRET));
    g_assert_cmpint(watched_count(watched, GST_MESSAGE_PROPERTY_NOTIFY, "127.0.0.1"), >, 0);
    g_assert_cmpint(watched_count(watched, GST_MESSAGE_ANY, SECRET), ==, 0);
}

static void test_credentials(void)
{
    static const struct {
        const char *password, *as_typed;
    } logins[] = {
        {SECRET "@/ %", SECRET "%40%2F%20%25"},
        {"a@" SECRET "%", "a@" SECRET "%"},
        {SECRET "#?/", SECRET "#?/"},
    };
    if (!require_camera())
        return;
    gst_debug_remove_log_function(gst_debug_log_default);
    gst_debug_add_log_function(check_log_line, NULL, NULL);
    gst_debug_set_threshold_for_name("gpupreproc", GST_LEVEL_MEMDUMP);

    g_autoptr(Camera) camera = camera_new(30);
    camera->user = "admin";
    for (size_t i = 0; i < G_N_ELEMENTS(logins); i++) {
        camera->password = logins[i].password;
        camera_start(camera);
        g_autofree char *uri = g_strdup_printf("rtsp://admin:%s@127.0.0.1:%d/camera",
                                               logins[i].as_typed, camera->port);
        g_autoptr(Watched) watched = watch_for_secrets(uri);
        watched_wait_for_frames(watched, "source", 1);
        camera_kill(camera);
        EVENTUALLY(watched_count(watched, GST_MESSAGE_WARNING, "rtsp://***@127.0.0.1"));
        check_secrecy(watched);
    }

    /* The password is wrong, and other credentials are in the query. */
    camera_start(camera);
    g_autofree char *uri = g_strdup_printf(
        "rtsp://admin:" SECRET "@127.0.0.1:%d/camera?channel=2&Password=" SECRET, camera->port);
    g_autoptr(Watched) watched = watch_for_secrets(uri);
    EVENTUALLY(watched_count(watched, GST_MESSAGE_WARNING, "/camera?channel=2&Password=***"));
    check_secrecy(watched);
    gst_debug_unset_threshold_for_name("gpupreproc");
}

/* MJPEG over HTTP */

static GBytes *new_jpeg(void)
{
    g_autoptr(Watched) maker =
        watched_new("videotestsrc num-buffers=1 ! "
                    "video/x-raw,width=32,height=16 ! jpegenc ! appsink name=s");
    watched_play(maker);
    g_autoptr(GstSample) sample = gst_app_sink_pull_sample(watched_child(maker, "s"));
    gpointer data;
    gsize size;
    gst_buffer_extract_dup(gst_sample_get_buffer(sample), 0, G_MAXINT, &data, &size);
    return g_bytes_new_take(data, size);
}

/* Answers one request with pictures until some have arrived, and hangs up. */
static void serve_mjpeg(GSocket *listener, GBytes *jpeg, Watched *watched)
{
    static const char head[] =
        "HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=next\r\n\r\n";
    g_autoptr(GString) part = g_string_new(NULL);
    g_string_printf(part, "--next\r\nContent-Type: image/jpeg\r\nContent-Length: %zu\r\n\r\n",
                    g_bytes_get_size(jpeg));
    g_string_append_len(part, g_bytes_get_data(jpeg, NULL), (gssize)g_bytes_get_size(jpeg));
    g_string_append(part, "\r\n");

    char request[4096];
    g_autoptr(GSocket) client = g_socket_accept(listener, NULL, NULL);
    g_assert_cmpint(g_socket_receive(client, request, sizeof request, NULL, NULL), >, 0);
    g_socket_send(client, head, strlen(head), NULL, NULL);
    const guint64 goal = watched_stat(watched, "source", "frames") + 3;
    EVENTUALLY(g_socket_send(client, part->str, part->len, NULL, NULL) > 0 &&
               watched_stat(watched, "source", "frames") >= goal);
}

static void test_mjpeg_over_http(void)
{
    if (!require_elements("souphttpsrc multipartdemux jpegenc jpegdec"))
        return;
    g_autoptr(GBytes) jpeg = new_jpeg();
    g_autoptr(Camera) camera = camera_new(0);
    g_assert_true(g_socket_listen(camera->reservation, NULL));
    g_socket_set_timeout(camera->reservation, 100);
    g_autofree char *uri =
        g_strdup_printf("http://admin:" SECRET "@127.0.0.1:%d/mjpg?token=" SECRET, camera->port);
    g_autoptr(Watched) watched = watch_for_secrets(uri);
    for (int outage = 1; outage <= 2; outage++) {
        serve_mjpeg(camera->reservation, jpeg, watched);
        EVENTUALLY(watched_count(watched, GST_MESSAGE_WARNING, "") == outage);
    }
    check_complaints(watched, 2);
    check_secrecy(watched);
}

/* Several cameras */

static void test_one_camera_does_not_hold_up_another(void)
{
    if (!require_camera())
        return;
    g_autoptr(Camera) healthy = camera_new(15);
    g_autoptr(Camera) failing = camera_new(30);
    camera_start(healthy);
    g_autoptr(Watched) watched =
        watched_new("gpubatch name=b backend=cpu width=8 height=8 ! fakesink " WATCH_ONE "b.sink_0 "
                    "gpusrc name=other timeout=60000000000 latency=20000000 ! b.sink_1");
    watched_set_uri(watched, "source", healthy->uri);
    watched_set_uri(watched, "other", failing->uri);
    watched_play(watched);

    for (int round = 1; round <= 2; round++) {
        EVENTUALLY(watched_count(watched, GST_MESSAGE_ELEMENT, "stream=1 state=lost") >= round);
        watched_wait_for_frames(watched, "b.sink_0", 3);
        const int n_back = watched_count(watched, GST_MESSAGE_ELEMENT, "stream=1 state=back");
        failing->width += 16;
        camera_start(failing);
        EVENTUALLY(watched_count(watched, GST_MESSAGE_ELEMENT, "stream=1 state=back") > n_back);
        watched_wait_for_frames(watched, "b.sink_1", 3);
        g_assert_cmpint(width_at(watched, "b.sink_1"), ==, failing->width);
        camera_kill(failing);
    }
    EVENTUALLY(watched_count(watched, GST_MESSAGE_WARNING, "") == 3);
    check_complaints(watched, 3);
    g_assert_cmpuint(watched_stat(watched, "source", "outages"), ==, 0);
}

typedef struct Usage {
    size_t heap;
    int threads, files;
} Usage;

static int count_entries(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    int count = 0;
    while (g_dir_read_name(folder))
        count++;
    return count;
}

/* The least of a few looks, since threads and buffers come and go. */
static Usage measure_usage(Watched *watched)
{
    Usage least = {G_MAXSIZE, G_MAXINT, G_MAXINT};
    for (int look = 0; look < 5; look++) {
        watched_wait_for_frames(watched, "b.sink_0", 2);
        g_thread_pool_stop_unused_threads();
        const struct mallinfo2 heap = mallinfo2();
        least = (Usage){MIN(least.heap, heap.uordblks + heap.hblkhd),
                        MIN(least.threads, count_entries("/proc/self/task")),
                        MIN(least.files, count_entries("/proc/self/fd"))};
    }
    return least;
}

static void test_outages_leave_nothing_behind(void)
{
    enum {
        N_TO_WARM_UP = 2
    };
    if (!require_camera())
        return;
    const char *asked = g_getenv("GPP_TEST_OUTAGES");
    const int n_outages = asked ? (int)g_ascii_strtoll(asked, NULL, 10) : 6;
    g_autoptr(Camera) camera = camera_new(50);
    camera_start(camera);
    g_autoptr(Watched) watched = watched_new(
        "gpubatch name=b backend=cpu width=8 height=8 ! fakesink " WATCH_ONE "b.sink_0");
    watched->forgets = true;
    watched_set_uri(watched, "source", camera->uri);
    watched_play(watched);

    Usage before = {0};
    for (int outage = 0; outage < N_TO_WARM_UP + n_outages; outage++) {
        watched_wait_for_frames(watched, "b.sink_0", 3);
        if (outage == N_TO_WARM_UP)
            before = measure_usage(watched);
        camera_kill(camera);
        EVENTUALLY(watched_stat(watched, "source", "outages") > (guint64)outage);
        camera->width = outage % 2 ? 32 : 48;
        camera_start(camera);
        EVENTUALLY(width_at(watched, "b.sink_0") == camera->width);
    }
    const Usage after = measure_usage(watched);
    g_test_message("%d outages: heap %zu to %zu KiB, threads %d to %d, files %d to %d", n_outages,
                   before.heap >> 10, after.heap >> 10, before.threads, after.threads, before.files,
                   after.files);
    g_assert_cmpint(after.threads, <=, before.threads + 2);
    g_assert_cmpint(after.files, <=, before.files + 2);
    g_assert_cmpuint(after.heap, <=, before.heap + (512 << 10));
    g_assert_cmpint(watched_count(watched, GST_MESSAGE_ERROR, ""), ==, 0);
}

int main(int argc, char **argv)
{
    /* The cameras are on this machine, whatever proxy it has. */
    g_unsetenv("http_proxy");
    g_setenv("GIO_USE_PROXY_RESOLVER", "dummy", TRUE);
    init_tests(&argc, &argv);
    g_test_add_func("/absent-killed-and-resized", test_absent_killed_and_resized);
    g_test_add_func("/frozen", test_frozen);
    g_test_add_func("/udp-only", test_udp_only);
    g_test_add_func("/codec-changes", test_codec_changes);
    g_test_add_func("/downstream-has-had-enough", test_downstream_has_had_enough);
    g_test_add_func("/slow-consumer", test_slow_consumer_gets_the_newest);
    g_test_add_func("/waiting-for-the-clock", test_waiting_for_the_clock_is_not_slowness);
    g_test_add_func("/unplugged-device", test_device_that_is_unplugged);
    g_test_add_func("/credentials", test_credentials);
    g_test_add_func("/mjpeg-over-http", test_mjpeg_over_http);
    g_test_add_func("/batch/no-hold-up", test_one_camera_does_not_hold_up_another);
    g_test_add_func("/batch/outages", test_outages_leave_nothing_behind);
    return g_test_run();
}
