/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Eight H.264 streams through NVDEC and gpubatch into CUDA tensors, beside decoding alone. */
#include <gst/gst.h>
#include <sys/resource.h>

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/elements.h"
#include "tests/benchmarks/table.h"

enum {
    N_STREAMS = 8
};

static double cpu_seconds(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

static GstPadProbeReturn count_frame(GstPad *pad, GstPadProbeInfo *info, gpointer count)
{
    g_atomic_int_inc((gint *)count);
    return GST_PAD_PROBE_OK;
}

static GstElement *new_pipeline(bool batched, gint *n_decoded)
{
    g_autoptr(GString) line = g_string_new(
        batched ? "gpubatch name=batch recipe=ultralytics ! other/tensors(memory:CUDATensor) ! "
                  "fakesink sync=false "
                : "");
    for (int i = 0; i < N_STREAMS; i++)
        g_string_append_printf(line,
                               "filesrc name=file%d ! h264parse ! nvh264dec name=decoder%d ! "
                               "video/x-raw(memory:CUDAMemory) ! %s ",
                               i, i, batched ? "batch." : "fakesink sync=false");
    GError *error = NULL;
    GstElement *pipeline = gst_object_ref_sink(gst_parse_launch(line->str, &error));
    bench_require(error);

    for (int i = 0; i < N_STREAMS; i++) {
        g_autofree char *file_name = g_strdup_printf("file%d", i);
        g_autofree char *decoder_name = g_strdup_printf("decoder%d", i);
        g_autoptr(GstElement) file = gst_bin_get_by_name(GST_BIN(pipeline), file_name);
        g_autoptr(GstElement) decoder = gst_bin_get_by_name(GST_BIN(pipeline), decoder_name);
        g_autoptr(GstPad) decoded = gst_element_get_static_pad(decoder, "src");
        g_object_set(file, "location", bench_options.h264, NULL);
        gst_pad_add_probe(decoded, GST_PAD_PROBE_TYPE_BUFFER, count_frame, n_decoded, NULL);
    }
    return pipeline;
}

static gboolean reach(GstElement *pipeline, GstState state, GstMessageType goal, GError **error)
{
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    gst_element_set_state(pipeline, state);
    g_autoptr(GstMessage) message =
        gst_bus_timed_pop_filtered(bus, GST_CLOCK_TIME_NONE, goal | GST_MESSAGE_ERROR);
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        gst_message_parse_error(message, error, NULL);
    return GST_MESSAGE_TYPE(message) == goal;
}

static gboolean check_batches(GstElement *pipeline, int n_decoded, GError **error)
{
    g_autoptr(GstElement) batch = gst_bin_get_by_name(GST_BIN(pipeline), "batch");
    g_autoptr(GstStructure) stats = NULL;
    guint64 frames = 0, copied = 0;
    g_object_get(batch, "stats", &stats, NULL);
    gst_structure_get(stats, "frames", G_TYPE_UINT64, &frames, "bytes-copied", G_TYPE_UINT64,
                      &copied, NULL);
    if (frames == (guint64)n_decoded && !copied)
        return TRUE;
    return gpp_fail(error, GPP_ERROR_FRAME, "%d of %d frames were batched, with %.0f bytes copied",
                    (int)frames, n_decoded, (double)copied);
}

static gboolean time_pipeline(GstElement *pipeline, const gint *n_decoded, BenchTable *table,
                              const char *name, GError **error)
{
    if (!reach(pipeline, GST_STATE_PAUSED, GST_MESSAGE_ASYNC_DONE, error))
        return FALSE;
    const int prerolled = g_atomic_int_get(n_decoded);
    const double cpu_start = cpu_seconds();
    const gint64 start = g_get_monotonic_time();
    if (!reach(pipeline, GST_STATE_PLAYING, GST_MESSAGE_EOS, error))
        return FALSE;

    const double seconds = 1e-6 * (double)(g_get_monotonic_time() - start);
    bench_table_text(table, "%s", name);
    bench_table_number(table, (g_atomic_int_get(n_decoded) - prerolled) / seconds);
    bench_table_number(table, (cpu_seconds() - cpu_start) / seconds);
    return TRUE;
}

static void add_row(BenchTable *table, const char *name, bool batched)
{
    gint n_decoded = 0;
    GError *error = NULL;
    g_autoptr(GstElement) pipeline = new_pipeline(batched, &n_decoded);
    if (!time_pipeline(pipeline, &n_decoded, table, name, &error) ||
        (batched && !check_batches(pipeline, n_decoded, &error)))
        bench_report_failure(name, error);
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

void bench_section_decode(void)
{
    GppBackend *backends[BENCH_N_BACKENDS];
    if (!bench_options.h264 || !bench_has_element("nvh264dec")) {
        bench_note("Skipped: it needs nvh264dec, and a raw H.264 stream in --h264.");
        return;
    }
    if (!bench_elements_open(backends))
        return;
    BenchTable *table = bench_table_new(1, "8 streams|frames a second|CPU cores busy");
    add_row(table, "Decoding alone", false);
    add_row(table, "With `gpubatch recipe=ultralytics`", true);
    bench_table_finish(table);
    bench_elements_close(backends);
}
