/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-gpubatch
 *
 * Resizes, converts and normalises a frame of each of several cameras into one tensor. When the
 * model is slower than live cameras, each batch takes their newest frames.
 *
 * |[
 * gst-launch-1.0 gpubatch name=b recipe=ultralytics ! fakesink \
 *     gpusrc uri=/dev/video0 ! b.sink_0  gpusrc uri=/dev/video2 ! b.sink_1
 * ]|
 */
#include <stdlib.h>
#include <string.h>

#include "gst/elements/batch.h"
#include "gst/elements/elements.h"
#include "lib/log.h"

static const GppRole role = {
    GPP_GROUP_EXECUTION | GPP_GROUP_GEOMETRY | GPP_GROUP_VALUES | GPP_GROUP_REGIONS |
        GPP_GROUP_BATCH | GPP_GROUP_RECIPE,
    .many_sources = true,
};

#define GPU_BATCH(object) ((GstGpuBatch *)(object))

enum {
    PROP_LEAKY = GPP_FIRST_OWN_PROPERTY
};

typedef GstAggregatorClass GstGpuBatchClass;

static GObject *child_by_index(GstChildProxy *proxy, guint index)
{
    GST_OBJECT_LOCK(proxy);
    GObject *pad = g_list_nth_data(GST_ELEMENT(proxy)->sinkpads, index);
    if (pad)
        gst_object_ref(pad);
    GST_OBJECT_UNLOCK(proxy);
    return pad;
}

static guint count_children(GstChildProxy *proxy)
{
    GST_OBJECT_LOCK(proxy);
    const guint count = GST_ELEMENT(proxy)->numsinkpads;
    GST_OBJECT_UNLOCK(proxy);
    return count;
}

static void child_proxy_init(GstChildProxyInterface *proxy)
{
    proxy->get_child_by_index = child_by_index;
    proxy->get_children_count = count_children;
}

GType gst_gpu_batch_get_type(void);
G_DEFINE_TYPE_WITH_CODE(GstGpuBatch, gst_gpu_batch, GST_TYPE_AGGREGATOR,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_CHILD_PROXY, child_proxy_init))
GST_ELEMENT_REGISTER_DEFINE(gpubatch, "gpubatch", GST_RANK_NONE, gst_gpu_batch_get_type());
#define parent_class gst_gpu_batch_parent_class

/* Pads */

static GstAggregatorPad *create_new_pad(GstAggregator *aggregator, GstPadTemplate *template,
                                        const char *name, const GstCaps *caps)
{
    GstGpuBatchPad *pad = (GstGpuBatchPad *)GST_AGGREGATOR_CLASS(parent_class)
                              ->create_new_pad(aggregator, template, name, caps);
    if (!pad)
        return NULL;
    pad->number = (int)strtol(GST_OBJECT_NAME(pad) + strlen("sink_"), NULL, 10);
    pad->element_stats = &GPU_BATCH(aggregator)->client.engine.stats;
    gpp_batch_prepare_input(pad);
    return &pad->parent;
}

static int compare_cameras(gconstpointer a, gconstpointer b)
{
    const int first = gpp_batch_pad_of(*(GppCamera *const *)a)->number;
    const int second = gpp_batch_pad_of(*(GppCamera *const *)b)->number;
    return (first > second) - (first < second);
}

static void pad_added(GstElement *element, GstPad *base_pad)
{
    GstGpuBatch *self = GPU_BATCH(element);
    GstGpuBatchPad *pad = (GstGpuBatchPad *)base_pad;
    if (GST_PAD_IS_SRC(base_pad))
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    pad->flow = self->flow;
    pad->may_change_rate = !self->has_rate;
    g_ptr_array_add(self->schedule.cameras, &pad->camera);
    g_ptr_array_sort(self->schedule.cameras, compare_cameras);
    self->pads_changed = true;
}

static GstPad *request_new_pad(GstElement *element, GstPadTemplate *template, const char *name,
                               const GstCaps *caps)
{
    GstPad *pad = GST_ELEMENT_CLASS(parent_class)->request_new_pad(element, template, name, caps);
    if (pad)
        gst_child_proxy_child_added(GST_CHILD_PROXY(element), G_OBJECT(pad), GST_OBJECT_NAME(pad));
    return pad;
}

static gboolean wake_by_pad(GstElement *element, GstPad *pad, gpointer unused)
{
    return !gpp_batch_wake(GPU_BATCH(element), (GstGpuBatchPad *)pad);
}

static void wake(GstGpuBatch *self)
{
    gst_element_foreach_sink_pad(GST_ELEMENT(self), wake_by_pad, NULL);
}

static void release_pad(GstElement *element, GstPad *base_pad)
{
    GstGpuBatch *self = GPU_BATCH(element);
    GstGpuBatchPad *pad = (GstGpuBatchPad *)base_pad;
    gst_child_proxy_child_removed(GST_CHILD_PROXY(element), G_OBJECT(pad), GST_OBJECT_NAME(pad));
    g_mutex_lock(&self->lock);
    gpp_batch_discard(pad, GST_FLOW_FLUSHING);
    g_ptr_array_remove(self->schedule.cameras, &pad->camera);
    self->pads_changed = true;
    g_mutex_unlock(&self->lock);

    gpp_frame_sender_remove_stream(self->sender, pad->number);
    GST_ELEMENT_CLASS(parent_class)->release_pad(element, base_pad);
    wake(self);
}

/* The frame is the pad's during `samples-selected`. */
static GstSample *peek_next_sample(GstAggregator *aggregator, GstAggregatorPad *base_pad)
{
    const GstGpuBatchPad *pad = (GstGpuBatchPad *)base_pad;
    return pad->frame ? gst_sample_new(pad->frame, pad->source.caps, &base_pad->segment, NULL)
                      : NULL;
}

/* States */

static gboolean zero_totals(GstElement *element, GstPad *base_pad, gpointer unused)
{
    GstGpuBatchPad *pad = (GstGpuBatchPad *)base_pad;
    gpp_stats_reset(&pad->stats);
    pad->missed = 0;
    return TRUE;
}

static void restart_time(GstGpuBatch *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    gpp_schedule_restart(&self->schedule);
    self->flow = GST_FLOW_OK;
    self->segment_seqnum = GST_SEQNUM_INVALID;
}

static gboolean start(GstAggregator *aggregator)
{
    GstGpuBatch *self = GPU_BATCH(aggregator);
    gst_element_foreach_sink_pad(GST_ELEMENT(self), zero_totals, NULL);
    restart_time(self);
    self->rate = (GppRate){0, 1};
    self->sought = self->has_rate = false;
    self->pads_changed = self->must_allocate = true;
    self->schedule.sink_latency = 0;
    gst_segment_init(&self->segment, GST_FORMAT_TIME);
    gst_aggregator_update_segment(aggregator, &self->segment);
    gpp_batch_select_start_time(self);
    return gpp_client_start(&self->client);
}

static gboolean stop(GstAggregator *aggregator)
{
    GstGpuBatch *self = GPU_BATCH(aggregator);
    gpp_client_stop(&self->client);
    gpp_frame_sender_reset(self->sender);
    g_ptr_array_set_size(self->pads, 0);
    g_ptr_array_set_size(self->negotiated_pads, 0);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    for (guint i = 0; i < self->schedule.cameras->len; i++)
        gpp_batch_pad_reset(gpp_batch_pad_of(self->schedule.cameras->pdata[i]));
    return TRUE;
}

static GstFlowReturn flush(GstAggregator *aggregator)
{
    GPU_BATCH(aggregator)->sought = true;
    restart_time(GPU_BATCH(aggregator));
    return GST_FLOW_OK;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    GstGpuBatch *self = GPU_BATCH(element);
    self->playing = GST_STATE_TRANSITION_NEXT(transition) == GST_STATE_PLAYING;
    if (transition == GST_STATE_CHANGE_PAUSED_TO_PLAYING)
        gpp_batch_select_start_time(self);
    return GST_ELEMENT_CLASS(parent_class)->change_state(element, transition);
}

/* The source pad */

static gboolean may_be_seekable(GstElement *element, GstPad *pad, gpointer unused)
{
    g_autoptr(GstQuery) query = gst_query_new_seeking(GST_FORMAT_TIME);
    gboolean seekable = TRUE;
    if (gst_pad_peer_query(pad, query))
        gst_query_parse_seeking(query, NULL, &seekable, NULL, NULL);
    return seekable;
}

static bool can_seek(GstGpuBatch *self, GstFormat format)
{
    return format == GST_FORMAT_TIME &&
           gst_element_foreach_sink_pad(GST_ELEMENT(self), may_be_seekable, NULL);
}

static gboolean src_event(GstAggregator *aggregator, GstEvent *event)
{
    GstGpuBatch *self = GPU_BATCH(aggregator);
    GstFormat format;
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_SEEK:
        gst_event_parse_seek(event, NULL, &format, NULL, NULL, NULL, NULL, NULL);
        /* The base class would stop its thread, and wait for a flush that never comes. */
        if (!can_seek(self, format)) {
            gst_event_unref(event);
            return FALSE;
        }
        self->sought = true;
        break;
    case GST_EVENT_LATENCY:
        g_mutex_lock(&self->lock);
        gst_event_parse_latency(event, &self->schedule.sink_latency);
        g_mutex_unlock(&self->lock);
        break;
    case GST_EVENT_QOS:
        /* The base class would send it only to pads whose frames it has seen. */
        return gst_pad_event_default(aggregator->srcpad, GST_OBJECT(self), event);
    default:
        break;
    }
    return GST_AGGREGATOR_CLASS(parent_class)->src_event(aggregator, event);
}

static gboolean src_query(GstAggregator *aggregator, GstQuery *query)
{
    GstGpuBatch *self = GPU_BATCH(aggregator);
    if (gpp_frame_sender_claim_query(self->sender, query))
        return FALSE;
    /* The base class always says no, which a second gpubatch would believe. */
    if (GST_QUERY_TYPE(query) == GST_QUERY_SEEKING) {
        GstFormat format;
        gst_query_parse_seeking(query, &format, NULL, NULL, NULL);
        gst_query_set_seeking(query, format, can_seek(self, format), 0, -1);
        return TRUE;
    }
    return gpp_client_answer_context_query(&self->client, query) ||
           GST_AGGREGATOR_CLASS(parent_class)->src_query(aggregator, query);
}

/* The class */

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    if (id != PROP_LEAKY) {
        gpp_object_set_property(object, id, value, spec);
        return;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&GPU_BATCH(object)->lock);
    GPU_BATCH(object)->schedule.leaky = g_value_get_boolean(value);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    if (id != PROP_LEAKY) {
        gpp_object_get_property(object, id, value, spec);
        return;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&GPU_BATCH(object)->lock);
    g_value_set_boolean(value, GPU_BATCH(object)->schedule.leaky);
}

static void finalize(GObject *object)
{
    GstGpuBatch *self = GPU_BATCH(object);
    gpp_engine_clear(&self->client.engine);
    gpp_frame_sender_free(self->sender);
    gpp_schedule_clear(&self->schedule);
    g_ptr_array_unref(self->pads);
    g_ptr_array_unref(self->negotiated_pads);
    g_mutex_clear(&self->lock);
    G_OBJECT_CLASS(parent_class)->finalize(object);
}

static void gst_gpu_batch_class_init(GstGpuBatchClass *klass)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    gpp_object_install_properties(klass, role.groups, offsetof(GstGpuBatch, client));
    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->finalize = finalize;
    g_object_class_install_property(
        object_class, PROP_LEAKY,
        g_param_spec_boolean(
            "leaky", NULL,
            "When downstream is slower than live cameras, take each one's newest "
            "frame and drop the older ones",
            TRUE, G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING));

    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    element_class->request_new_pad = request_new_pad;
    element_class->release_pad = release_pad;
    element_class->pad_added = pad_added;
    element_class->change_state = change_state;
    gpp_client_add_pad_templates(klass, role, GPP_TYPE_BATCH_PAD, GST_TYPE_AGGREGATOR_PAD);
    gst_type_mark_as_plugin_api(GPP_TYPE_BATCH_PAD, 0);
    gst_element_class_set_static_metadata(
        element_class, "Video streams to one tensor", "Filter/Converter/Video/Muxer",
        "Resizes, converts and normalises a frame of each stream into one batch", GPP_AUTHOR);

    klass->create_new_pad = create_new_pad;
    klass->peek_next_sample = peek_next_sample;
    klass->start = start;
    klass->stop = stop;
    klass->flush = flush;
    klass->sink_event_pre_queue = gpp_batch_queue_event;
    klass->sink_query_pre_queue = gpp_batch_queue_query;
    klass->sink_event = gpp_batch_sink_event;
    klass->sink_query = gpp_batch_sink_query;
    klass->src_event = src_event;
    klass->src_query = src_query;
    klass->negotiate = gpp_batch_negotiate;
    klass->get_next_time = gpp_batch_next_time;
    klass->aggregate = gpp_batch_aggregate;
}

static void gst_gpu_batch_init(GstGpuBatch *self)
{
    gpp_client_init(&self->client, self, role, self->parent.srcpad);
    self->sender = gpp_frame_sender_new(self->parent.srcpad, true);
    g_mutex_init(&self->lock);
    gpp_schedule_init(&self->schedule, gpp_batch_drop_frame);
    self->schedule.leaky = true;
    self->pads = g_ptr_array_new();
    self->negotiated_pads = g_ptr_array_new();
    /* Added now, it runs before any probe of the application's. */
    gst_pad_add_probe(self->parent.srcpad, GST_PAD_PROBE_TYPE_BUFFER, gpp_batch_send_empty_as_gap,
                      NULL, NULL);
}
