/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* RTSP cameras on the loopback address, through gpusrc and gpubatch, in real time: how fresh and
 * how fair the results of a slow model are, what a restart costs, and what many cameras cost. */
#include <math.h>
#include <time.h>

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/elements.h"
#include "tests/check/cameras/camera.h"
#include "tests/check/cameras/watched.h"

enum {
    N_CAMERAS = 3,
    MANY_CAMERAS_RATE = 15,
};

static const int rates[N_CAMERAS] = {30, 15, 10};

static gulong micros_to_watch(void)
{
    return (gulong)(bench_options.rounds ? bench_options.rounds : 10) * G_USEC_PER_SEC;
}

static void wait_for_frames(Watched *watched, int camera, int count)
{
    g_autofree char *pad = g_strdup_printf("batch.sink_%d", camera);
    watched_wait_for_frames(watched, pad, count);
}

static guint64 sum_of(Watched *watched, const char *child_prefix, int count, const char *field)
{
    guint64 sum = 0;
    for (int i = 0; i < count; i++) {
        g_autofree char *child = g_strdup_printf("%s%d", child_prefix, i);
        sum += watched_stat(watched, child, field);
    }
    return sum;
}

/* Camera n is served by servers[n % n_servers]. The model is a sleep. Returns once every camera has
 * given results. */
static Watched *start_watching(Camera **servers, int n_servers, int n_cameras, int model_millis)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line,
                    "gpubatch name=batch backend=cpu n-threads=1 width=32 height=16 ! "
                    "identity name=model sleep-time=%d ! fakesink name=sink",
                    model_millis * 1000);
    for (int i = 0; i < n_cameras; i++)
        g_string_append_printf(line, " gpusrc name=camera%d uri=%s ! batch.sink_%d", i,
                               servers[i % n_servers]->uri, i);
    Watched *watched = watched_new(line->str);
    watched->forgets = true;
    watched_play(watched);
    for (int i = 0; i < n_cameras; i++)
        wait_for_frames(watched, i, 1);
    g_usleep(G_USEC_PER_SEC);
    return watched;
}

/* A slow model */

typedef struct Results {
    Watched *watched;
    GMutex lock;
    GArray *ages; /* of double, in ms */
    int count[N_CAMERAS];
    GstClockTime first, latest; /* results count from the end of the first batch on */
} Results;

static GstClockTime running_time_of(Watched *watched, int camera, GstClockTime pts)
{
    g_autofree char *name = g_strdup_printf("batch.sink_%d", camera);
    g_autoptr(GstEvent) event =
        gst_pad_get_sticky_event(watched_child(watched, name), GST_EVENT_SEGMENT, 0);
    const GstSegment *segment;
    gst_event_parse_segment(event, &segment);
    return gst_segment_to_running_time(segment, GST_FORMAT_TIME, pts);
}

static GstPadProbeReturn note_results(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Results *results = data;
    const GstClockTime now = gst_element_get_current_running_time(GST_PAD_PARENT(pad));
    GstCustomMeta *meta = gst_buffer_get_custom_meta(info->data, "GstGpuPreprocMeta");
    const GValue *slots = gst_structure_get_value(gst_custom_meta_get_structure(meta), "slots");
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&results->lock);
    if (!results->ages)
        return GST_PAD_PROBE_OK;
    results->first = MIN(results->first, now);
    results->latest = now;
    for (guint i = 0; now > results->first && i < gst_value_array_get_size(slots); i++) {
        int camera;
        guint64 pts;
        gst_structure_get(gst_value_get_structure(gst_value_array_get_value(slots, i)), "stream",
                          G_TYPE_INT, &camera, "pts", G_TYPE_UINT64, &pts, NULL);
        const double age =
            (double)GST_CLOCK_DIFF(running_time_of(results->watched, camera, pts), now) /
            GST_MSECOND;
        g_array_append_val(results->ages, age);
        results->count[camera]++;
    }
    return GST_PAD_PROBE_OK;
}

static double latency_millis(Watched *watched)
{
    g_autoptr(GstQuery) query = gst_query_new_latency();
    GstClockTime latency = 0;
    if (gst_pad_peer_query(watched_child(watched, "sink.sink"), query))
        gst_query_parse_latency(query, NULL, &latency, NULL);
    return (double)latency / GST_MSECOND;
}

static void add_model_row(BenchTable *table, Camera **servers, int model_millis)
{
    Watched *watched = start_watching(servers, N_CAMERAS, N_CAMERAS, model_millis);
    g_autoptr(GArray) ages = g_array_new(FALSE, FALSE, sizeof(double));
    Results results = {watched, .ages = ages, .first = GST_CLOCK_TIME_NONE};
    const double latency = latency_millis(watched);
    gst_pad_add_probe(watched_child(watched, "sink.sink"), GST_PAD_PROBE_TYPE_BUFFER, note_results,
                      &results, NULL);
    g_usleep(micros_to_watch());
    g_mutex_lock(&results.lock);
    results.ages = NULL;
    g_mutex_unlock(&results.lock);
    const double seconds = (double)(results.latest - results.first) / GST_SECOND;
    watched_free(watched);

    double oldest = NAN;
    for (guint i = 0; i < ages->len; i++)
        oldest = fmax(oldest, g_array_index(ages, double, i));
    bench_table_text(table, "%d", model_millis);
    bench_table_number(table, ages->len ? bench_median((double *)ages->data, (int)ages->len) : NAN);
    bench_table_number(table, oldest);
    bench_table_number(table, 2 * model_millis + latency);
    for (int i = 0; i < N_CAMERAS; i++)
        bench_table_text(table, "%.0f%%",
                         100 * results.count[i] / seconds / fmin(rates[i], 1000.0 / model_millis));
}

static void print_freshness(Camera **servers)
{
    static const int model_millis[] = {10, 50, 100, 250};
    bench_note("Ages are in ms, from a frame's timestamp to its result. A camera's share is of the "
               "results that its rate and the model's allow.");
    BenchTable *table = bench_table_new(0, "Model, ms|Median age|Oldest|Two runs + latency|"
                                           "Share at 30 fps|at 15 fps|at 10 fps");
    for (size_t i = 0; i < G_N_ELEMENTS(model_millis); i++)
        add_model_row(table, servers, model_millis[i]);
    bench_table_finish(table);
}

/* A restart */

/* Of the cameras but for the last. */
static guint64 count_lost(Watched *watched)
{
    return sum_of(watched, "camera", N_CAMERAS - 1, "dropped") +
           sum_of(watched, "batch.sink_", N_CAMERAS - 1, "dropped");
}

static void print_restarts(Camera **servers)
{
    const int n_restarts = bench_options.rounds ? bench_options.rounds : 10;
    Camera *last = servers[N_CAMERAS - 1];
    g_autoptr(Watched) watched = start_watching(servers, N_CAMERAS, N_CAMERAS, 0);
    g_autofree double *millis = g_new(double, n_restarts);
    const guint64 lost_before = count_lost(watched);
    double slowest = 0;
    for (int i = 0; i < n_restarts; i++) {
        camera_kill(last);
        /* The server comes back at another point between two attempts each time. */
        g_usleep(G_USEC_PER_SEC + (gulong)i * 37000);
        camera_start(last);
        const double start = bench_micros();
        wait_for_frames(watched, N_CAMERAS - 1, 1);
        slowest = fmax(slowest, millis[i] = (bench_micros() - start) / 1000);
    }
    BenchTable *table = bench_table_new(
        0, "Restarts|Median ms until it is in a batch|Slowest|Frames that the others lost");
    bench_table_text(table, "%d", n_restarts);
    bench_table_number(table, bench_median(millis, n_restarts));
    bench_table_number(table, slowest);
    bench_table_text(table, "%" G_GUINT64_FORMAT, count_lost(watched) - lost_before);
    bench_table_finish(table);
}

/* Many cameras */

static double cpu_micros(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static void add_cost_row(BenchTable *table, Camera *server, int n_cameras)
{
    g_autoptr(Watched) watched = start_watching(&server, 1, n_cameras, 0);
    const guint64 frames_before = watched_stat(watched, "batch", "frames");
    const double start = bench_micros(), cpu_before = cpu_micros();
    g_usleep(micros_to_watch() / 2);
    const double cpu = cpu_micros() - cpu_before, seconds = (bench_micros() - start) / 1e6;
    const double frames = (double)(watched_stat(watched, "batch", "frames") - frames_before);
    bench_table_text(table, "%d", n_cameras);
    bench_table_text(table, "%.0f%%", 100 * frames / seconds / n_cameras / server->rate);
    bench_table_number(table, cpu / frames);
}

static void print_costs(void)
{
    g_autoptr(Camera) server = camera_new(MANY_CAMERAS_RATE);
    camera_start(server);
    bench_note("Cameras send 32×16 JPEG at %d fps, so this is the cost of all but the pixels: "
               "RTSP, the threads and the batcher.",
               MANY_CAMERAS_RATE);
    BenchTable *table = bench_table_new(0, "Cameras|Frames in a batch|CPU µs a frame");
    for (int n_cameras = 4; n_cameras <= 64; n_cameras *= 4)
        add_cost_row(table, server, n_cameras);
    bench_table_finish(table);
}

void bench_section_cameras(void)
{
    g_setenv("GPP_TEST_CAMERA", BENCH_CAMERA_SERVER, FALSE);
    if (!g_file_test(g_getenv("GPP_TEST_CAMERA"), G_FILE_TEST_IS_EXECUTABLE) ||
        missing_element(CAMERA_ELEMENTS)) {
        bench_note("Skipped: it needs the tests' camera-server, and GStreamer's good plugins.");
        return;
    }
    if (!bench_load_plugin())
        return;

    Camera *servers[N_CAMERAS];
    for (int i = 0; i < N_CAMERAS; i++)
        camera_start(servers[i] = camera_new(rates[i]));
    if (bench_selects(bench_options.workloads, "freshness"))
        print_freshness(servers);
    if (bench_selects(bench_options.workloads, "restarts"))
        print_restarts(servers);
    for (int i = 0; i < N_CAMERAS; i++)
        camera_free(servers[i]);
    if (bench_selects(bench_options.workloads, "costs"))
        print_costs();
}
