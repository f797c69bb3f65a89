/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a detector's frame costs on one CPU thread, apart from the model itself. */
#include <glib/gstdio.h>
#include <gst/check/gstharness.h>

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/elements.h"
#include "tests/check/onnx-model.h"

enum {
    N_CLASSES = 80,
    N_ANCHORS = 8400,
    N_OBJECTS = 20,
    ANCHORS_PER_OBJECT = 10,
    N_WARM_UP_FRAMES = 10,
};

/* The head of YOLO11, whose output shows a street: several anchors find each object, and the others
 * have low scores. */
static char *save_detector(const char *folder)
{
    g_autofree float *head = g_new(float, (gsize)(4 + N_CLASSES) * N_ANCHORS);
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    for (int i = 0; i < (4 + N_CLASSES) * N_ANCHORS; i++)
        head[i] = (float)g_rand_double_range(rand, 0, i < 4 * N_ANCHORS ? 640 : 0.01);
    for (int object = 0; object < N_OBJECTS; object++) {
        const int box[4] = {64 + object % 5 * 128, 190 + object / 5 * 86, 80, 60};
        for (int i = 0; i < ANCHORS_PER_OBJECT; i++) {
            float *anchor = head + (gsize)object * (N_ANCHORS / N_OBJECTS) + i;
            for (gsize k = 0; k < 4; k++)
                anchor[k * N_ANCHORS] = (float)(box[k] + g_rand_double(rand));
            anchor[(gsize)(4 + object % 7) * N_ANCHORS] = (float)g_rand_double_range(rand, 0.3, 1);
        }
    }

    OnnxModel *model = onnx_model_new();
    onnx_model_input(model, "images", ONNX_FLOAT32, "1,3,640,640");
    onnx_model_fixed_output(model, "output0", ONNX_FLOAT32, "1,84,8400", head);
    onnx_model_metadata(model, "author", "Ultralytics");
    onnx_model_metadata(model, "task", "detect");
    return onnx_model_save(model, folder);
}

static double micros_so_far(GstElement *bin, const char *name)
{
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(bin), name);
    g_autoptr(GstStructure) stats = NULL;
    guint64 nanoseconds = 0;
    g_object_get(element, "stats", &stats, NULL);
    gst_structure_get_uint64(stats, "processing-time", &nanoseconds);
    return (double)nanoseconds / 1000;
}

typedef enum Column {
    PREPROCESSING,
    REST,
    ALL_BUT_MODEL,
    N_COLUMNS
} Column;

static gboolean time_frame(GstHarness *harness, BenchFeed *feed, double *micros, int n_frames,
                           GError **error)
{
    GstBuffer *frame = bench_feed_next(feed, error);
    if (!frame)
        return FALSE;
    frame = gst_buffer_make_writable(frame);
    const double preprocessing = micros_so_far(harness->element, "preproc");
    const double model = micros_so_far(harness->element, "infer"), start = bench_micros();
    g_autoptr(GstBuffer) result =
        gst_harness_push(harness, frame) == GST_FLOW_OK ? gst_harness_pull(harness) : NULL;
    const double whole = bench_micros() - start;
    if (!result ||
        gst_buffer_get_n_meta(result, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) != N_OBJECTS)
        return gpp_fail(error, GPP_ERROR_FRAME, "the frame lacks its %d results", N_OBJECTS);

    const double all = whole - (micros_so_far(harness->element, "infer") - model);
    const double first = micros_so_far(harness->element, "preproc") - preprocessing;
    micros[(gsize)PREPROCESSING * n_frames] = first;
    micros[(gsize)REST * n_frames] = all - first;
    micros[(gsize)ALL_BUT_MODEL * n_frames] = all;
    return TRUE;
}

static gboolean print_times(GstElement *bin, GError **error)
{
    const int n_frames = bench_options.rounds ? bench_options.rounds : 300;
    BenchFeed *feed = bench_feed_new(&bench_workloads[BENCH_W2], BENCH_MEMORY_PAGEABLE, error);
    if (!feed)
        return FALSE;
    GstHarness *harness = gst_harness_new_with_element(bin, "sink", "src");
    gst_harness_set_src_caps(harness, gst_caps_ref(bench_feed_caps(feed)));
    g_autofree double *micros = g_new(double, (gsize)N_COLUMNS *n_frames);
    gboolean ok = TRUE;
    for (int i = -N_WARM_UP_FRAMES; ok && i < n_frames; i++)
        ok = time_frame(harness, feed, micros + MAX(i, 0), n_frames, error);
    gst_harness_teardown(harness);
    bench_feed_free(feed);
    if (!ok)
        return FALSE;

    BenchTable *table =
        bench_table_new(1, "|gpupreproc|gpupostproc and the pads|all but the model");
    bench_table_text(table, "W2, an 84×8400 head, %d objects", N_OBJECTS);
    for (gsize column = 0; column < N_COLUMNS; column++)
        bench_table_number(table, bench_median(micros + column * n_frames, n_frames));
    bench_table_finish(table);
    return TRUE;
}

void bench_section_inference(void)
{
    if (!bench_load_plugin())
        return;
    GError *error = NULL;
    g_autofree char *folder = g_dir_make_tmp(NULL, &error);
    bench_require(error);
    g_autofree char *model = save_detector(folder);
    g_autoptr(GstElement) bin = gst_parse_bin_from_description(
        "gpupreproc name=preproc backend=cpu n-threads=1 ! "
        "gpuinfer name=infer provider=cpu n-threads=1 ! gpupostproc name=postproc",
        TRUE, &error);
    bench_require(error);
    gst_object_ref_sink(bin);
    gst_child_proxy_set(GST_CHILD_PROXY(bin), "infer::model", model, NULL);

    if (gst_element_set_state(bin, GST_STATE_PAUSED) == GST_STATE_CHANGE_FAILURE)
        bench_note("Skipped: it needs ONNX Runtime, which scripts/fetch-onnxruntime.sh gets.");
    else if (!print_times(bin, &error))
        bench_report_failure("the detector", error);
    gst_element_set_state(bin, GST_STATE_NULL);
    g_remove(model);
    g_rmdir(folder);
}
