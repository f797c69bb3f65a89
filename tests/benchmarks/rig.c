/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/rig.h"

#include <gst/video/video.h>

#include "kernels/error.h"
#include "tests/benchmarks/race.h"

#define FIRST_OUTPUT_MICROS 20e6

bool bench_has_element(const char *factory)
{
    g_autoptr(GstElementFactory) found = gst_element_factory_find(factory);
    return found != NULL;
}

/* An element's own error says more than `otherwise`. */
static void explain(GstBus *bus, const char *otherwise, GError **error)
{
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
    if (message)
        gst_message_parse_error(message, error, NULL);
    else
        g_set_error_literal(error, GPP_ERROR, GPP_ERROR_NEGOTIATION, otherwise);
}

static GstElement *start_elements(const BenchRigSetup *setup, GstBus *bus, GError **error)
{
    const GstParseFlags flags = GST_PARSE_FLAG_FATAL_ERRORS | GST_PARSE_FLAG_NO_SINGLE_ELEMENT_BINS;
    GstElement *element =
        gst_parse_bin_from_description_full(setup->launch, TRUE, NULL, flags, error);
    if (!element)
        return NULL;
    gst_object_ref_sink(element);
    gst_element_set_bus(element, bus);
    if (setup->context)
        gst_element_set_context(element, setup->context);
    if (gst_element_set_state(element, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE)
        return element;

    explain(bus, "the elements do not start", error);
    gst_element_set_state(element, GST_STATE_NULL);
    gst_object_unref(element);
    return NULL;
}

BenchRig *bench_rig_new(const BenchRigSetup *setup, GError **error)
{
    g_autoptr(GstBus) bus = gst_bus_new();
    g_autoptr(GstElement) element = start_elements(setup, bus, error);
    if (!element)
        return NULL;

    BenchRig *rig = g_new0(BenchRig, 1);
    rig->bus = g_steal_pointer(&bus);
    rig->has_thread = setup->n_request_pads > 0;
    rig->n_inputs = MAX(setup->n_request_pads, 1);
    rig->inputs = g_new(GstHarness *, rig->n_inputs);
    for (int i = 0; i < rig->n_inputs; i++) {
        g_autofree char *pad = rig->has_thread ? g_strdup_printf("sink_%d", i) : g_strdup("sink");
        rig->inputs[i] = gst_harness_new_with_element(element, pad, i ? NULL : "src");
        gst_harness_set_live(rig->inputs[i], FALSE);
    }
    /* Without this, elements that pad their rows would have to copy their output. */
    gst_harness_add_propose_allocation_meta(rig->inputs[0], GST_VIDEO_META_API_TYPE, NULL);
    gst_harness_set_sink_caps(rig->inputs[0], gst_caps_ref(setup->output_caps));
    for (int i = 0; i < rig->n_inputs; i++)
        gst_harness_set_src_caps(rig->inputs[i], gst_caps_ref(setup->input_caps));
    return rig;
}

void bench_rig_free(BenchRig *rig)
{
    gst_bus_set_flushing(rig->bus, TRUE);
    for (int i = rig->n_inputs - 1; i >= 0; i--)
        gst_harness_teardown(rig->inputs[i]);
    gst_object_unref(rig->bus);
    g_free(rig->inputs);
    g_free(rig);
}

/* gst_harness_pull() would wait a minute for an element that has failed. */
static GstBuffer *await_first_output(BenchRig *rig, GError **error)
{
    const double deadline = bench_micros() + FIRST_OUTPUT_MICROS;
    while (!gst_harness_buffers_in_queue(rig->inputs[0]) && bench_micros() < deadline) {
        g_autoptr(GstMessage) message =
            gst_bus_timed_pop_filtered(rig->bus, GST_MSECOND, GST_MESSAGE_ERROR);
        if (message) {
            gst_message_parse_error(message, error, NULL);
            return NULL;
        }
    }
    return gst_harness_try_pull(rig->inputs[0]);
}

static GstBuffer *pull(BenchRig *rig, GError **error)
{
    if (!rig->has_thread)
        return gst_harness_try_pull(rig->inputs[0]);
    return rig->n_pushed > 1 ? gst_harness_pull(rig->inputs[0]) : await_first_output(rig, error);
}

GstBuffer *bench_rig_process(BenchRig *rig, GstBuffer **frames, GError **error)
{
    GstFlowReturn flow = GST_FLOW_OK;
    rig->n_pushed++;
    for (int i = 0; i < rig->n_inputs; i++) {
        GST_BUFFER_PTS(frames[i]) = rig->n_pushed * GST_SECOND / BENCH_FRAME_RATE;
        GST_BUFFER_DURATION(frames[i]) = GST_SECOND / BENCH_FRAME_RATE;
        if (flow == GST_FLOW_OK)
            flow = gst_harness_push(rig->inputs[i], frames[i]);
        else
            gst_buffer_unref(frames[i]);
    }

    GstBuffer *output = flow == GST_FLOW_OK ? pull(rig, error) : NULL;
    if (!output && !*error)
        explain(rig->bus, flow == GST_FLOW_OK ? "no output" : gst_flow_get_name(flow), error);
    return output;
}
