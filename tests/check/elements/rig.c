/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/elements/rig.h"

#include <glib/gstdio.h>

static GstElement *parse_chain(const char *chain)
{
    g_autoptr(GError) error = NULL;
    GstElement *parsed = gst_parse_bin_from_description_full(
        chain, TRUE, NULL, GST_PARSE_FLAG_NO_SINGLE_ELEMENT_BINS, &error);
    fail_if(error, "%s: %s", chain, error ? error->message : "");
    return gst_object_ref_sink(parsed);
}

static GstElement *first_of(GstElement *chain)
{
    if (!GST_IS_BIN(chain))
        return chain;
    g_autoptr(GstPad) ghost = gst_element_get_static_pad(chain, "sink");
    g_autoptr(GstPad) pad = gst_ghost_pad_get_target(GST_GHOST_PAD(ghost));
    return GST_PAD_PARENT(pad);
}

/* Leaves out the harness if the chain does not start. */
static Rig *try_rig(const char *chain, const char *downstream)
{
    g_autoptr(GstElement) element = parse_chain(chain);
    Rig *rig = g_new(Rig, 1);
    *rig = (Rig){.bus = gst_bus_new(), .any_backend = strstr(chain, "backend=") != NULL};
    if (!rig->any_backend)
        use_test_backend(element);
    gst_element_set_bus(element, rig->bus);
    if (gst_element_set_state(element, GST_STATE_PAUSED) == GST_STATE_CHANGE_FAILURE) {
        gst_element_set_state(element, GST_STATE_NULL);
        return rig;
    }

    g_autoptr(GstPad) sink_pad = gst_element_get_static_pad(element, "sink");
    rig->harness = gst_harness_new_with_element(element, sink_pad ? "sink" : NULL, "src");
    rig->element = first_of(element);
    if (downstream)
        gst_harness_set_sink_caps_str(rig->harness, downstream);
    return rig;
}

Rig *rig_new(const char *chain, const char *downstream)
{
    Rig *rig = try_rig(chain, downstream);
    if (!rig->harness) {
        check_no_complaint(rig->bus);
        fail("%s does not start", chain);
    }
    return rig;
}

void rig_free(Rig *rig)
{
    check_no_complaint(rig->bus);
    gst_bus_set_flushing(rig->bus, TRUE);
    if (rig->harness && !rig->any_backend)
        check_test_backend_ran(rig->harness->element);
    g_clear_pointer(&rig->harness, gst_harness_teardown);
    gst_object_unref(rig->bus);
    g_free(rig);
}

void set_properties(gpointer object, const char *properties, ...)
{
    va_list arguments;
    va_start(arguments, properties);
    g_autofree char *text = g_strdup_vprintf(properties, arguments);
    va_end(arguments);

    g_auto(GStrv) items = g_strsplit(text, " ", -1);
    g_object_freeze_notify(object);
    for (char **item = items; *item; item++) {
        g_auto(GStrv) pair = g_strsplit(*item, "=", 2);
        fail_unless(g_object_class_find_property(G_OBJECT_GET_CLASS(object), pair[0]), "%s", *item);
        gst_util_set_object_arg(object, pair[0], pair[1]);
    }
    g_object_thaw_notify(object);
}

void rig_set_input(Rig *rig, const RefPicture *picture, const char *fields)
{
    gst_harness_set_src_caps(rig->harness, frame_caps(picture, fields));
}

GstBuffer *rig_process(Rig *rig, GstBuffer *frame)
{
    const GstFlowReturn flow = gst_harness_push(rig->harness, frame);
    if (flow != GST_FLOW_OK)
        check_no_complaint(rig->bus);
    assert_equals_int(flow, GST_FLOW_OK);
    GstBuffer *output = gst_harness_pull(rig->harness);
    fail_unless(output, "The frame gave no buffer");
    return output;
}

GstBuffer *rig_convert(Rig *rig, const RefPicture *picture, const char *fields)
{
    rig_set_input(rig, picture, fields);
    return rig_process(rig, frame_new(picture));
}

void rig_check_plain(Rig *rig, RefSlot slot, const char *fields, int width, int height)
{
    g_autoptr(GstBuffer) tensor = rig_convert(rig, slot.picture, fields);
    g_autofree char *dimensions = g_strdup_printf("dimensions=%d:%d:3:1", width, height);
    rig_check_caps(rig, dimensions);
    check_plain_tensor(tensor, slot, width, height);
}

void rig_check_video(Rig *rig, GstBuffer *buffer, RefSlot slot)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(rig->harness->sinkpad);
    g_autofree char *what = gst_caps_to_string(caps);
    check_slot(what, buffer, 0, slot, video_output(caps, buffer));
}

void rig_check_caps(Rig *rig, const char *fields)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(rig->harness->sinkpad);
    fail_unless(caps, "No caps came out");
    check_fields(gst_caps_get_structure(caps, 0), "%s", fields);
}

GstEvent *rig_take_event(Rig *rig, GstEventType type)
{
    GstEvent *event;
    while ((event = gst_harness_try_pull_event(rig->harness)) && GST_EVENT_TYPE(event) != type)
        gst_event_unref(event);
    return event;
}

void rig_check_error(Rig *rig, const char *words)
{
    g_autoptr(GstMessage) message =
        gst_bus_timed_pop_filtered(rig->bus, 5 * GST_SECOND, GST_MESSAGE_ERROR);
    check_words(message, words);
    gst_bus_set_flushing(rig->bus, TRUE);
    gst_bus_set_flushing(rig->bus, FALSE);
}

void rig_check_warning(Rig *rig, const char *words)
{
    g_autoptr(GstMessage) message =
        gst_bus_pop_filtered(rig->bus, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR);
    fail_unless(message && GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING, "No warning of %s",
                words);
    check_words(message, words);
}

void rig_check_rejects(Rig *rig, GstBuffer *frame, const char *words)
{
    const GstFlowReturn flow = gst_harness_push(rig->harness, frame);
    fail_unless(flow <= GST_FLOW_NOT_NEGOTIATED, "The flow is %s, and not an error that says %s",
                gst_flow_get_name(flow), words);
    assert_equals_int(gst_harness_buffers_in_queue(rig->harness), 0);
    rig_check_error(rig, words);
}

void check_refusal(const char *chain, const char *fields, const char *downstream, const char *words)
{
    g_autoptr(Rig) rig = try_rig(chain, downstream);
    if (!rig->harness) {
        rig_check_error(rig, words);
        return;
    }
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    rig_set_input(rig, picture, fields);
    rig_check_rejects(rig, frame_new(picture), words);
}

char *write_temporary_file(const char *text)
{
    char *path = NULL;
    fail_unless(g_close(g_file_open_tmp("gpupreproc-XXXXXX", &path, NULL), NULL));
    fail_unless(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return path;
}

void flush(GstHarness *harness)
{
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    fail_unless(gst_harness_push_event(harness, gst_event_new_flush_start()));
    fail_unless(gst_harness_push_event(harness, gst_event_new_flush_stop(TRUE)));
    fail_unless(gst_harness_push_event(harness, gst_event_new_segment(&segment)));
}
