/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/selftest/trial.h"

#define WORK "width=960 height=540 color-matrix=bt709 color-range=limited"
#define PATIENCE (120 * GST_SECOND)

enum {
    TIMED_FRAME = 8,
    REPEATS = 1000,
};

typedef struct Timer {
    int n_frames;
    gboolean repeating;
    GstBuffer *latest;
    double micros;
} Timer;

static GstPadProbeReturn divert_repeats(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Timer *timer = data;
    if (!timer->repeating)
        return GST_PAD_PROBE_OK;
    gst_buffer_replace(&timer->latest, GST_PAD_PROBE_INFO_BUFFER(info));
    return GST_PAD_PROBE_DROP;
}

/* Sends one frame again and again, so that the producer's speed does not count. */
static GstPadProbeReturn time_repeats(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Timer *timer = data;
    if (timer->repeating || ++timer->n_frames != TIMED_FRAME)
        return GST_PAD_PROBE_OK;

    timer->repeating = TRUE;
    const gint64 start = g_get_monotonic_time();
    for (int i = 0; i < REPEATS; i++)
        if (gst_pad_chain(pad, gst_buffer_ref(GST_PAD_PROBE_INFO_BUFFER(info))) != GST_FLOW_OK)
            break;
    /* Reading waits for the GPU. */
    guint8 byte;
    if (timer->latest)
        gst_buffer_extract(timer->latest, 0, &byte, 1);
    timer->micros = (double)(g_get_monotonic_time() - start) / REPEATS;
    gst_clear_buffer(&timer->latest);
    timer->repeating = FALSE;
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn add_to_checksum(GstPad *pad, GstPadProbeInfo *info, gpointer checksum)
{
    GstMapInfo map;
    if (gst_buffer_map(GST_PAD_PROBE_INFO_BUFFER(info), &map, GST_MAP_READ)) {
        g_checksum_update(checksum, map.data, (gssize)map.size);
        gst_buffer_unmap(GST_PAD_PROBE_INFO_BUFFER(info), &map);
    }
    return GST_PAD_PROBE_OK;
}

static void watch(GstElement *pipeline, const char *element_name, const char *pad_name,
                  GstPadProbeCallback probe, gpointer data)
{
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), element_name);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(element, pad_name);
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, probe, data, NULL);
}

static GstElement *new_pipeline(const Route *route, GError **error)
{
    const gboolean video = g_str_has_prefix(route->consumer, "video/");
    const char *element = video ? "gpuresize" : "gpupreproc";
    g_autofree char *reference = route->download
                                     ? g_strconcat("t. ! queue ! ", route->download, NULL)
                                     : g_strdup(route->producer);
    g_autofree char *description = g_strdup_printf(
        "%s ! %s%s name=ours backend=%s " WORK " ! %s ! fakesink name=gpu "
        "%s ! %s backend=cpu " WORK " ! %s ! fakesink name=cpu",
        route->producer, route->download ? "tee name=t ! queue ! " : "", element, route->backend,
        route->consumer, reference, element, video ? "video/x-raw,format=RGBA" : "other/tensors");
    GstElement *pipeline =
        gst_parse_launch_full(description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
    return pipeline ? gst_object_ref_sink(pipeline) : NULL;
}

/* A producer that gives nothing, or a back end that is not here, is no fault of the route's. */
static void judge_error(GstMessage *message, GstElement *ours, const Timer *timer, Result *result)
{
    g_autoptr(GError) error = NULL;
    gst_message_parse_error(message, &error, NULL);
    const gboolean absent =
        GST_MESSAGE_SRC(message) == GST_OBJECT(ours)
            ? g_error_matches(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND)
            : !timer->n_frames && error->domain == GST_RESOURCE_ERROR;
    result->verdict = absent ? VERDICT_SKIPPED : VERDICT_FAILED;
    g_free(result->remark);
    result->remark = g_strdup_printf("%s: %s", GST_MESSAGE_SRC_NAME(message), error->message);
}

static void run_to_end(GstElement *pipeline, const Timer *timer, Result *result)
{
    const GstMessageType types = GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING;
    g_autoptr(GstElement) ours = gst_bin_get_by_name(GST_BIN(pipeline), "ours");
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    GstMessage *message;
    while ((message = gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), PATIENCE, types)) &&
           GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING) {
        g_autoptr(GError) warning = NULL;
        gst_message_parse_warning(message, &warning, NULL);
        if (!result->remark)
            result->remark = g_strdup(warning->message);
        gst_message_unref(message);
    }
    if (message && GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        judge_error(message, ours, timer, result);
    else if (message && timer->n_frames >= TIMED_FRAME)
        g_object_get(ours, "stats", &result->stats, NULL);
    else if (!result->remark)
        result->remark = g_strdup("too few frames came through");
    gst_clear_message(&message);
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

Result run_trial(const Route *route)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GstElement) pipeline = new_pipeline(route, &error);
    if (!pipeline)
        return (Result){VERDICT_SKIPPED, g_strdup(error->message)};

    Timer timer = {0};
    g_autoptr(GChecksum) gpu = g_checksum_new(G_CHECKSUM_MD5), cpu = g_checksum_new(G_CHECKSUM_MD5);
    watch(pipeline, "ours", "sink", time_repeats, &timer);
    watch(pipeline, "ours", "src", divert_repeats, &timer);
    watch(pipeline, "gpu", "sink", add_to_checksum, gpu);
    watch(pipeline, "cpu", "sink", add_to_checksum, cpu);

    Result result = {VERDICT_FAILED};
    run_to_end(pipeline, &timer, &result);
    if (result.stats)
        result.verdict = g_str_equal(g_checksum_get_string(gpu), g_checksum_get_string(cpu))
                             ? VERDICT_SAME
                             : VERDICT_DIFFERENT;
    result.micros = timer.micros;
    return result;
}
