/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/pipeline.h"

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/check.h"
#include "tests/benchmarks/input.h"

enum {
    QUEUED_SUBMISSIONS = 256,
    FRAMES_TO_CHOOSE = 16,
};

typedef struct Runner {
    BenchWorkload workload;
    bool approximate;
    GstCaps *output_caps;
    BenchFeed *feed;
    BenchRig *rig;
    GstBuffer **frames; /* one for each input of the rig */
    uint8_t *smooth_frame;
    GstBuffer *first_output;
    char **active_backend;
} Runner;

static GstCaps *output_caps(const BenchWorkload *workload, const char *memory)
{
    const char *format = workload->order == GPP_ORDER_GRAY     ? "GRAY8"
                         : workload->layout == GPP_LAYOUT_NCHW ? "RGBP"
                                                               : "RGB";
    GstCaps *caps = gst_caps_new_empty_simple(workload->video ? "video/x-raw" : "other/tensors");
    if (workload->video)
        gst_caps_set_simple(caps, "format", G_TYPE_STRING, format, "width", G_TYPE_INT,
                            workload->out_width, "height", G_TYPE_INT, workload->out_height,
                            "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, NULL);
    if (memory)
        gst_caps_set_features_simple(caps, gst_caps_features_from_string(memory));
    return caps;
}

static void runner_free(void *state)
{
    Runner *runner = state;
    if (runner->rig && runner->active_backend)
        g_object_get(runner->rig->inputs[0]->element, "active-backend", runner->active_backend,
                     NULL);
    gst_clear_buffer(&runner->first_output);
    g_clear_pointer(&runner->rig, bench_rig_free);
    g_clear_pointer(&runner->feed, bench_feed_free);
    gst_caps_unref(runner->output_caps);
    bench_free(runner->smooth_frame);
    g_free(runner->frames);
    g_free(runner);
}

/* Streams get different noise, so that swapped slots show. */
static const uint8_t *checked_input(const Runner *runner, int stream)
{
    if (runner->approximate)
        return runner->smooth_frame;
    return bench_noise() + stream * bench_workload_layout(&runner->workload).size;
}

static gboolean gather_frames(Runner *runner, bool to_check, GError **error)
{
    for (int i = 0; i < runner->rig->n_inputs; i++) {
        runner->frames[i] = to_check
                                ? bench_feed_frame_of(runner->feed, checked_input(runner, i), error)
                                : bench_feed_next(runner->feed, error);
        if (!runner->frames[i]) {
            while (i--)
                gst_buffer_unref(runner->frames[i]);
            return FALSE;
        }
    }
    return TRUE;
}

/* Only a first frame shows that the elements can negotiate and run. */
static gboolean time_run(Runner *runner, int submissions, double *micros, GError **error);

static gboolean start(Runner *runner, const BenchPipeline *pipeline, GError **error)
{
    runner->feed = bench_feed_new(pipeline->workload, pipeline->memory, error);
    if (!runner->feed)
        return FALSE;
    const BenchRigSetup setup = {pipeline->launch, pipeline->n_streams,
                                 bench_feed_caps(runner->feed), runner->output_caps,
                                 bench_feed_context(runner->feed)};
    runner->rig = bench_rig_new(&setup, error);
    if (!runner->rig || !bench_feed_connect(runner->feed, runner->rig, error) ||
        !gather_frames(runner, true, error))
        return FALSE;
    runner->first_output = bench_rig_process(runner->rig, runner->frames, error);
    if (!runner->first_output || !bench_feed_connect(runner->feed, runner->rig, error))
        return FALSE;
    /* The first frames may choose another back end, which then asks upstream for its own pool. */
    double micros;
    return !runner->active_backend || (time_run(runner, FRAMES_TO_CHOOSE, &micros, error) &&
                                       bench_feed_connect(runner->feed, runner->rig, error));
}

/* Video may have padded rows, and the checks take none. */
static GstBuffer *dense_output(Runner *runner, GError **error)
{
    g_autoptr(GstBuffer) output = g_steal_pointer(&runner->first_output);
    if (!runner->workload.video)
        return g_steal_pointer(&output);
    g_autoptr(GstBuffer) dense =
        gst_buffer_new_allocate(NULL, bench_workload_output_bytes(&runner->workload), NULL);
    return bench_copy_frame(runner->output_caps, dense, output, error) ? g_steal_pointer(&dense)
                                                                       : NULL;
}

static gboolean check(void *state, GError **error)
{
    Runner *runner = state;
    const size_t stream_bytes = bench_workload_output_bytes(&runner->workload);
    g_autoptr(GstBuffer) output = dense_output(runner, error);
    GstMapInfo map;
    if (!output)
        return FALSE;
    if (gst_buffer_get_size(output) != stream_bytes * runner->rig->n_inputs ||
        !gst_buffer_map(output, &map, GST_MAP_READ))
        return gpp_fail(error, GPP_ERROR_FRAME, "the output has the wrong size, or cannot be read");

    gboolean ok = TRUE;
    for (int i = 0; ok && i < runner->rig->n_inputs; i++)
        ok = (runner->approximate ? bench_check_close : bench_check_exact)(
            &runner->workload, 0, checked_input(runner, i), map.data + i * stream_bytes, error);
    gst_buffer_unmap(output, &map);
    return ok;
}

static gboolean time_run(Runner *runner, int submissions, double *micros, GError **error)
{
    /* Making frames, with their region metas, is upstream's work and is not timed. */
    const int n_inputs = runner->rig->n_inputs;
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    for (int i = 0; i < submissions; i++) {
        if (!gather_frames(runner, false, error))
            return FALSE;
        for (int input = 0; input < n_inputs; input++)
            g_ptr_array_add(frames, runner->frames[input]);
    }

    const double begin = bench_micros();
    GstBuffer *output = NULL;
    for (int i = 0; i < submissions; i++) {
        gst_clear_buffer(&output);
        output = bench_rig_process(runner->rig, (GstBuffer **)frames->pdata + i * n_inputs, error);
        if (!output)
            return FALSE;
    }
    /* Reading waits for a GPU, and makes any download that was put off. */
    uint8_t byte;
    gst_buffer_extract(output, 0, &byte, 1);
    gst_buffer_unref(output);
    *micros = (bench_micros() - begin) / runner->rig->n_inputs;
    return TRUE;
}

static gboolean measure_one(void *state, double *micros, GError **error)
{
    return time_run(state, 1, micros, error);
}

/* The download that ends a run costs as much as many frames, and cancels out here. */
static gboolean measure_queued(void *state, double *micros, GError **error)
{
    double short_run, long_run;
    if (!time_run(state, 1, &short_run, error) ||
        !time_run(state, 1 + QUEUED_SUBMISSIONS, &long_run, error))
        return FALSE;
    *micros = (long_run - short_run) / QUEUED_SUBMISSIONS;
    return TRUE;
}

BenchContender bench_pipeline_contender(const BenchPipeline *pipeline)
{
    if (!bench_selects(bench_options.contenders, pipeline->name))
        return (BenchContender){pipeline->name};

    const BenchWorkload *workload = pipeline->workload;
    const int n_inputs = MAX(pipeline->n_streams, 1);
    Runner *runner = g_new(Runner, 1);
    *runner = (Runner){
        .workload = *workload,
        .approximate = pipeline->approximate,
        .output_caps = output_caps(workload, pipeline->output_memory),
        .active_backend = pipeline->active_backend,
        .frames = g_new(GstBuffer *, n_inputs),
        .smooth_frame = pipeline->approximate ? bench_smooth_frame(workload) : NULL,
    };
    g_autoptr(GError) error = NULL;
    if (start(runner, pipeline, &error))
        return (BenchContender){pipeline->name,
                                pipeline->output_memory ? measure_queued : measure_one, check,
                                runner_free, runner};

    g_autofree char *subject = g_strdup_printf("%s, `%s`", workload->name, pipeline->launch);
    if (pipeline->optional)
        bench_note("Unavailable: %s: %s", subject, error->message);
    else
        bench_report_failure(subject, g_steal_pointer(&error));
    runner_free(runner);
    return (BenchContender){pipeline->name};
}
