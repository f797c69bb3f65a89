/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/batch-pad.h"

#include "gst/elements/upstream.h"
#include "lib/log.h"

enum {
    PROP_STATS = GPP_FIRST_OWN_PROPERTY
};

G_DEFINE_TYPE_WITH_CODE(GstGpuBatchPad, gst_gpu_batch_pad, GST_TYPE_AGGREGATOR_PAD,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_VIDEO_DIRECTION, NULL))

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstGpuBatchPad *pad = (GstGpuBatchPad *)object;
    if (id != PROP_STATS) {
        gpp_object_get_property(object, id, value, spec);
        return;
    }
    GstStructure *stats = gpp_stats_to_structure(&pad->stats, true);
    /* One job does the work for all pads. */
    gst_structure_remove_fields(stats, "bytes-copied", "processing-time", NULL);
    gst_structure_set(stats, "missed", G_TYPE_UINT64, (guint64)pad->missed, NULL);
    g_value_take_boxed(value, stats);
}

static void finalize(GObject *object)
{
    GstGpuBatchPad *pad = (GstGpuBatchPad *)object;
    gpp_batch_pad_reset(pad);
    gpp_properties_clear(&pad->properties);
    gpp_stats_clear(&pad->stats);
    g_cond_clear(&pad->room);
    G_OBJECT_CLASS(gst_gpu_batch_pad_parent_class)->finalize(object);
}

static void gst_gpu_batch_pad_class_init(GstGpuBatchPadClass *klass)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    gpp_object_install_properties(klass, GPP_GROUP_SOURCE, offsetof(GstGpuBatchPad, properties));
    object_class->get_property = get_property;
    object_class->finalize = finalize;
    g_object_class_install_property(
        object_class, PROP_STATS,
        g_param_spec_boxed("stats", NULL,
                           "This camera's frames, dropped frames and missed batches since the "
                           "start, and the memory routes of its latest frame",
                           GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

static void gst_gpu_batch_pad_init(GstGpuBatchPad *pad)
{
    gpp_properties_init(&pad->properties);
    gpp_stats_init(&pad->stats);
    g_cond_init(&pad->room);
    gpp_batch_pad_reset(pad);
    gpp_upstream_watch(GST_PAD(pad));
}

void gpp_batch_pad_reset(GstGpuBatchPad *pad)
{
    gpp_camera_reset(&pad->camera);
    pad->camera = (GppCamera){0};
    gpp_camera_reset(&pad->camera);
    g_queue_clear_full(&pad->queue, (GDestroyNotify)gst_mini_object_unref);
    g_queue_clear_full(&pad->events, (GDestroyNotify)gst_mini_object_unref);
    gst_segment_init(&pad->arriving_segment, GST_FORMAT_UNDEFINED);
    gpp_source_reset(&pad->source);
    g_clear_error(&pad->caps_error);
    pad->state = pad->announced_state = GPP_CAMERA_ON_TIME;
    pad->in_trouble = pad->upstream_is_live = false;
    pad->flow = GST_FLOW_OK;
    pad->must_ask_latency = pad->may_change_rate = true;
}

gboolean gpp_batch_pad_refresh(GstGpuBatchPad *pad, GError **error)
{
    bool changed = false;
    if (gpp_properties_refresh(&pad->properties, &pad->source.settings, &changed, error))
        return TRUE;
    g_prefix_error(error, "%s::", GST_OBJECT_NAME(pad));
    return FALSE;
}

void gpp_batch_pad_set_trouble(GstGpuBatchPad *pad, GstElement *element, const GError *error)
{
    if (error && !pad->in_trouble) {
        /* The cause may quote what users typed, which need not be UTF-8. */
        g_autofree char *cause = g_utf8_make_valid(error->message, -1);
        GST_ELEMENT_WARNING(element, STREAM, FORMAT,
                            ("%s is left out of the batches until its frames can be used: %s",
                             GST_OBJECT_NAME(pad), cause),
                            (NULL));
    }
    pad->in_trouble = error != NULL;
    gpp_batch_pad_announce(pad, element);
}

void gpp_batch_pad_announce(GstGpuBatchPad *pad, GstElement *element)
{
    static const char *const names[] = {
        [GPP_CAMERA_ON_TIME] = "back", [GPP_CAMERA_LATE] = "late", [GPP_CAMERA_LOST] = "lost"};
    const GppCameraState state = pad->in_trouble ? GPP_CAMERA_LOST : pad->state;
    /* A lost camera is not found again until one of its frames can be used. */
    if (state == pad->announced_state ||
        (state == GPP_CAMERA_LATE && pad->announced_state == GPP_CAMERA_LOST))
        return;
    pad->announced_state = state;
    GST_INFO_OBJECT(pad, "The camera is %s", names[state]);
    gst_element_post_message(
        element, gst_message_new_element(GST_OBJECT(element),
                                         gst_structure_new("gpupreproc-stream", "stream",
                                                           G_TYPE_INT, pad->number, "state",
                                                           G_TYPE_STRING, names[state], NULL)));
}
