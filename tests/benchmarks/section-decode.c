/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Eight H.264 streams through NVDEC and gpubatch into CUDA tensors, and on through a model, beside
 * decoding alone and the model alone. */
#include <gst/check/gstharness.h>
#include <sys/resource.h>

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/elements.h"
#include "tests/benchmarks/table.h"

enum {
    N_STREAMS = 8,
    N_MODEL_RUNS = 1000,
};

typedef enum Goal {
    GOAL_FRAMES,
    GOAL_TENSORS,
    GOAL_ANSWERS,
} Goal;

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

static GstElement *new_pipeline(Goal goal, gint *n_decoded)
{
    static const char *const ends[] = {
        [GOAL_FRAMES] = "",
        [GOAL_TENSORS] = "gpubatch name=batch recipe=ultralytics ! "
                         "other/tensors(memory:CUDATensor) ! fakesink sync=false ",
        [GOAL_ANSWERS] = "gpubatch name=batch ! gpuinfer name=infer provider=cuda ! "
                         "gpupostproc name=results threshold=0 ",
    };
    g_autoptr(GString) line = g_string_new(ends[goal]);
    for (int i = 0; i < N_STREAMS; i++) {
        g_string_append_printf(line,
                               "filesrc name=file%d ! h264parse ! nvh264dec name=decoder%d ! "
                               "video/x-raw(memory:CUDAMemory) ! %s ",
                               i, i, goal == GOAL_FRAMES ? "fakesink sync=false" : "batch.");
        if (goal == GOAL_ANSWERS)
            g_string_append_printf(line, "results.src_%d ! queue ! fakesink sync=false ", i);
    }
    GError *error = NULL;
    GstElement *pipeline = gst_object_ref_sink(gst_parse_launch(line->str, &error));
    bench_require(error);
    if (goal == GOAL_ANSWERS)
        gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "infer::model", bench_options.model, NULL);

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

/* The element's `stats` must count every frame in that field, and no copy. */
static gboolean check_stats(GstElement *pipeline, const char *name, const char *field,
                            int n_decoded, GError **error)
{
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), name);
    g_autoptr(GstStructure) stats = NULL;
    guint64 frames = 0, copied = 0;
    g_object_get(element, "stats", &stats, NULL);
    gst_structure_get(stats, field, G_TYPE_UINT64, &frames, "bytes-copied", G_TYPE_UINT64, &copied,
                      NULL);
    if (frames == (guint64)n_decoded && !copied)
        return TRUE;
    return gpp_fail(error, GPP_ERROR_FRAME, "%s took %d of %d frames, with %.0f bytes copied", name,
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

static void add_row(BenchTable *table, const char *name, Goal goal)
{
    gint n_decoded = 0;
    GError *error = NULL;
    g_autoptr(GstElement) pipeline = new_pipeline(goal, &n_decoded);
    if (!time_pipeline(pipeline, &n_decoded, table, name, &error) ||
        (goal >= GOAL_TENSORS && !check_stats(pipeline, "batch", "frames", n_decoded, &error)) ||
        (goal == GOAL_ANSWERS && !check_stats(pipeline, "infer", "slots", n_decoded, &error)))
        bench_report_failure(name, error);
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

static GstPadProbeReturn keep_tensor(GstPad *pad, GstPadProbeInfo *info, gpointer tensor)
{
    *(GstBuffer **)tensor = gst_buffer_ref(GST_PAD_PROBE_INFO_BUFFER(info));
    return GST_PAD_PROBE_REMOVE;
}

/* gpuinfer is given one full batch, which is already on the GPU, again and again. */
static void add_model_row(BenchTable *table)
{
    g_autoptr(GstElement) bin = gst_object_ref_sink(gst_parse_bin_from_description(
        "gpupreproc backend=cuda regions=tiles tile-columns=4 tile-rows=2 batch-size=8 ! "
        "gpuinfer name=infer provider=cuda",
        TRUE, NULL));
    g_autoptr(GstElement) infer = gst_bin_get_by_name(GST_BIN(bin), "infer");
    g_autoptr(GstPad) pad = gst_element_get_static_pad(infer, "sink");
    GstBuffer *tensor = NULL;
    g_object_set(infer, "model", bench_options.model, NULL);
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, keep_tensor, &tensor, NULL);
    GstHarness *harness = gst_harness_new_with_element(bin, "sink", "src");
    gst_harness_set_drop_buffers(harness, TRUE);
    gst_harness_set_src_caps_str(harness, "video/x-raw, format=GRAY8, width=256, height=256");
    GstBuffer *frame = gst_buffer_new_allocate(NULL, (gsize)256 * 256, NULL);
    gst_buffer_memset(frame, 0, 128, gst_buffer_get_size(frame));
    GstFlowReturn flow = gst_harness_push(harness, frame);

    const double cpu_start = cpu_seconds(), start = bench_micros();
    for (int i = 0; flow == GST_FLOW_OK && i < N_MODEL_RUNS; i++)
        flow = gst_pad_chain(pad, gst_buffer_ref(tensor));
    const double seconds = 1e-6 * (bench_micros() - start);
    if (flow == GST_FLOW_OK) {
        bench_table_text(table, "The model alone");
        bench_table_number(table, N_MODEL_RUNS * N_STREAMS / seconds);
        bench_table_number(table, (cpu_seconds() - cpu_start) / seconds);
    } else {
        bench_report_failure("the model alone", g_error_new(GPP_ERROR, GPP_ERROR_DEVICE, "%s",
                                                            gst_flow_get_name(flow)));
    }
    gst_clear_buffer(&tensor);
    gst_harness_teardown(harness);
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
    add_row(table, "Decoding alone", GOAL_FRAMES);
    add_row(table, "With `gpubatch recipe=ultralytics`", GOAL_TENSORS);
    if (bench_options.model)
        add_row(table, "With `gpubatch ! gpuinfer ! gpupostproc`", GOAL_ANSWERS);
    if (bench_options.model && !bench_exit_status())
        add_model_row(table);
    bench_table_finish(table);
    bench_elements_close(backends);
}
