/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Batches from NVIDIA's decoder and muxer go through gpudspreproc, and then through nvvideoconvert.
 * Both finish a batch before they push it, so the time from pad to pad is all of their work. */
#include <gst/gst.h>

#include "tests/benchmarks/bench.h"

#include "tests/benchmarks/race.h"
#include "tests/benchmarks/rig.h"
#include "tests/benchmarks/table.h"

enum {
    WARM_UP_BATCHES = 10
};

typedef struct Stopwatch {
    double start;
    GArray *micros; /* of double, for each batch */
} Stopwatch;

static GstPadProbeReturn time_batch(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Stopwatch *watch = data;
    const double now = bench_micros();
    if (GST_PAD_IS_SINK(pad))
        watch->start = now;
    else
        g_array_append_vals(watch->micros, &(double){now - watch->start}, 1);
    return GST_PAD_PROBE_OK;
}

static gboolean add_probe(GstElement *element, GstPad *pad, gpointer watch)
{
    return gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, time_batch, watch, NULL) != 0;
}

/* The numbers choose the GPU, and bilinear scaling. */
static GstElement *new_pipeline(int n_streams)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line,
                    "nvstreammux name=mux batch-size=%d ! "
                    "gpudspreproc name=ours recipe=ultralytics target-ids=1 tensor-name=images ! "
                    "nvvideoconvert name=peer compute-hw=1 interpolation-method=1 ! "
                    "video/x-raw(memory:NVMM),format=RGBA,width=640,height=360 ! "
                    "fakesink sync=false ",
                    n_streams);
    for (int i = 0; i < n_streams; i++)
        g_string_append_printf(
            line, "filesrc name=file%d ! h264parse ! nvv4l2decoder ! mux.sink_%d ", i, i);
    GError *error = NULL;
    GstElement *pipeline = gst_object_ref_sink(gst_parse_launch(line->str, &error));
    bench_require(error);

    for (int i = 0; i < n_streams; i++) {
        g_autofree char *name = g_strdup_printf("file%d", i);
        g_autoptr(GstElement) file = gst_bin_get_by_name(GST_BIN(pipeline), name);
        g_object_set(file, "location", bench_options.h264, NULL);
    }
    /* The older of DeepStream's two muxers has a size, and insists on it. */
    g_autoptr(GstElement) mux = gst_bin_get_by_name(GST_BIN(pipeline), "mux");
    if (g_object_class_find_property(G_OBJECT_GET_CLASS(mux), "width"))
        g_object_set(mux, "width", 1920, "height", 1080, NULL);
    return pipeline;
}

static gboolean run_to_end(GstElement *pipeline, GError **error)
{
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        gst_message_parse_error(message, error, NULL);
    return GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS;
}

/* A muxer that sends partial batches would flatter both. */
static gboolean check_batches(GstElement *ours, guint n_batches, int n_streams, GError **error)
{
    g_autoptr(GstStructure) stats = NULL;
    guint64 frames = 0, copied = 0;
    g_object_get(ours, "stats", &stats, NULL);
    gst_structure_get(stats, "frames", G_TYPE_UINT64, &frames, "bytes-copied", G_TYPE_UINT64,
                      &copied, NULL);
    if (n_batches > WARM_UP_BATCHES && frames > 0.9 * n_batches * n_streams && !copied)
        return TRUE;
    return gpp_fail(error, GPP_ERROR_FRAME, "%u batches had %d frames, with %.0f bytes copied",
                    n_batches, (int)frames, (double)copied);
}

static double median_after_warm_up(const GArray *micros)
{
    return bench_median((double *)micros->data + WARM_UP_BATCHES, micros->len - WARM_UP_BATCHES);
}

static void add_row(BenchTable *table, int n_streams)
{
    g_autoptr(GArray) our_micros = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) peer_micros = g_array_new(FALSE, FALSE, sizeof(double));
    Stopwatch our_watch = {.micros = our_micros}, peer_watch = {.micros = peer_micros};
    g_autoptr(GstElement) pipeline = new_pipeline(n_streams);
    g_autoptr(GstElement) ours = gst_bin_get_by_name(GST_BIN(pipeline), "ours");
    g_autoptr(GstElement) peer = gst_bin_get_by_name(GST_BIN(pipeline), "peer");
    gst_element_foreach_pad(ours, add_probe, &our_watch);
    gst_element_foreach_pad(peer, add_probe, &peer_watch);

    GError *error = NULL;
    if (run_to_end(pipeline, &error) && check_batches(ours, peer_micros->len, n_streams, &error)) {
        const double our_time = median_after_warm_up(our_micros);
        const double peer_time = median_after_warm_up(peer_micros);
        bench_table_text(table, "%d", n_streams);
        bench_table_number(table, our_time);
        bench_table_number(table, peer_time);
        bench_table_ratio(table, peer_time / our_time);
    } else {
        bench_report_failure("gpudspreproc", error);
    }
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

void bench_section_deepstream(void)
{
    if (!bench_options.h264 || !bench_has_element("gpudspreproc") ||
        !bench_has_element("nvstreammux") || !bench_has_element("nvv4l2decoder") ||
        !bench_has_element("nvvideoconvert")) {
        bench_note("Skipped: it needs DeepStream's elements, gpudspreproc installed or in "
                   "GST_PLUGIN_PATH, and a raw 1080p H.264 stream in --h264.");
        return;
    }
    bench_note("Times are for a batch. gpudspreproc makes the 640×640 float tensor of "
               "`recipe=ultralytics`, and nvvideoconvert only scales to 640×360 RGBA.");
    BenchTable *table = bench_table_new(1, "Streams|gpudspreproc|nvvideoconvert|÷ ours");
    for (int n_streams = 1; n_streams <= 16; n_streams *= 4)
        add_row(table, n_streams);
    bench_table_finish(table);
}
