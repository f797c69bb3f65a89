/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/elements/pipeline.h"

static void note_error(GstBus *bus, GstMessage *message, gpointer unused)
{
    g_object_set_data(G_OBJECT(bus), "has-error", bus);
}

Pipeline *pipeline_new(const char *description, ...)
{
    va_list arguments;
    va_start(arguments, description);
    g_autofree char *text = g_strdup_vprintf(description, arguments);
    va_end(arguments);

    g_autoptr(GError) error = NULL;
    Pipeline *pipeline = gst_parse_launch(text, &error);
    fail_if(error, "%s: %s", text, error ? error->message : "");
    use_test_backend(pipeline);
    gst_bus_enable_sync_message_emission(GST_ELEMENT_BUS(pipeline));
    g_signal_connect(GST_ELEMENT_BUS(pipeline), "sync-message::error", G_CALLBACK(note_error),
                     NULL);
    return gst_object_ref_sink(pipeline);
}

void pipeline_free(Pipeline *pipeline)
{
    check_no_complaint(GST_ELEMENT_BUS(pipeline));
    check_test_backend_ran(pipeline);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    gst_object_unref(pipeline);
}

GstElement *pipeline_child(Pipeline *pipeline, const char *name)
{
    g_autoptr(GstElement) child = gst_bin_get_by_name(GST_BIN(pipeline), name);
    fail_unless(child, "The pipeline has no %s", name);
    return child;
}

void pipeline_play(Pipeline *pipeline)
{
    fail_if(gst_element_set_state(pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE);
}

GstSample *pipeline_pull(Pipeline *pipeline, const char *sink)
{
    GstAppSink *app_sink = GST_APP_SINK(pipeline_child(pipeline, sink));
    for (int tries = 0; tries < 60; tries++) {
        GstSample *sample = gst_app_sink_try_pull_sample(app_sink, GST_SECOND);
        if (sample || gst_app_sink_is_eos(app_sink))
            return sample;
        /* A warning stays on the bus, for a test that expects it along with a slow frame. */
        if (g_object_get_data(G_OBJECT(GST_ELEMENT_BUS(pipeline)), "has-error"))
            check_no_complaint(GST_ELEMENT_BUS(pipeline));
    }
    fail("Nothing reaches %s", sink);
    return NULL;
}

GPtrArray *pipeline_pull_all(Pipeline *pipeline)
{
    GPtrArray *pulled = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref);
    for (GstSample *sample; (sample = pipeline_pull(pipeline, "sink")); gst_sample_unref(sample))
        g_ptr_array_add(pulled, gst_buffer_ref(gst_sample_get_buffer(sample)));
    return pulled;
}
