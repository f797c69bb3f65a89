/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pads, properties and negotiation of gpubatch. */
#include "gst/elements/batch.h"
#include "gst/elements/elements.h"
#include "lib/engine/video-caps.h"
#include "lib/log.h"

static const GppRole role = {
    GPP_GROUP_EXECUTION | GPP_GROUP_GEOMETRY | GPP_GROUP_VALUES | GPP_GROUP_REGIONS |
        GPP_GROUP_BATCH | GPP_GROUP_RECIPE,
    .many_sources = true,
};

#define WINDOW_WITHOUT_RATE (GST_SECOND / 30)
#define GPU_BATCH(object) ((GstGpuBatch *)(object))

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

static GstPad *request_new_pad(GstElement *element, GstPadTemplate *template, const char *name,
                               const GstCaps *caps)
{
    GstPad *pad = GST_ELEMENT_CLASS(parent_class)->request_new_pad(element, template, name, caps);
    if (!pad)
        return NULL;
    g_atomic_int_set(&GPU_BATCH(element)->pads_changed, true);
    gst_child_proxy_child_added(GST_CHILD_PROXY(element), G_OBJECT(pad), GST_OBJECT_NAME(pad));
    return pad;
}

static void release_pad(GstElement *element, GstPad *pad)
{
    gst_child_proxy_child_removed(GST_CHILD_PROXY(element), G_OBJECT(pad), GST_OBJECT_NAME(pad));
    GST_ELEMENT_CLASS(parent_class)->release_pad(element, pad);
}

/* Unlike release_pad(), this runs before the base class wakes its thread. */
static void pad_removed(GstElement *element, GstPad *pad)
{
    g_atomic_int_set(&GPU_BATCH(element)->pads_changed, true);
}

static gboolean start(GstAggregator *aggregator)
{
    GstGpuBatch *self = GPU_BATCH(aggregator);
    self->last_start = GST_CLOCK_TIME_NONE;
    self->window = 0;
    g_atomic_int_set(&self->pads_changed, true);
    return gpp_client_start(&self->client);
}

static gboolean reset_pad(GstElement *element, GstPad *pad, gpointer unused)
{
    gpp_source_reset(&((GstGpuBatchPad *)pad)->source);
    return TRUE;
}

static gboolean stop(GstAggregator *aggregator)
{
    gpp_client_stop(&GPU_BATCH(aggregator)->client);
    gst_element_foreach_sink_pad(GST_ELEMENT(aggregator), reset_pad, NULL);
    g_ptr_array_set_size(GPU_BATCH(aggregator)->pads, 0);
    return TRUE;
}

static GstFlowReturn flush(GstAggregator *aggregator)
{
    GPU_BATCH(aggregator)->last_start = GST_CLOCK_TIME_NONE;
    return GST_FLOW_OK;
}

static GstBuffer *clip(GstAggregator *aggregator, GstAggregatorPad *pad, GstBuffer *buffer)
{
    if (gpp_batch_pad_clips((GstGpuBatchPad *)pad, buffer))
        gst_clear_buffer(&buffer);
    return buffer;
}

static int compare_pads(gconstpointer a, gconstpointer b)
{
    const int first = gpp_batch_pad_number(*(GstGpuBatchPad *const *)a);
    const int second = gpp_batch_pad_number(*(GstGpuBatchPad *const *)b);
    return (first > second) - (first < second);
}

static void list_pads(GstGpuBatch *self)
{
    g_atomic_int_set(&self->pads_changed, false);
    g_ptr_array_set_size(self->pads, 0);
    GST_OBJECT_LOCK(self);
    for (const GList *pad = GST_ELEMENT(self)->sinkpads; pad; pad = pad->next)
        g_ptr_array_add(self->pads, gst_object_ref(pad->data));
    GST_OBJECT_UNLOCK(self);
    g_ptr_array_sort(self->pads, compare_pads);
}

static GppDemand take_stock_of_pads(GstGpuBatch *self)
{
    list_pads(self);
    GppDemand demand = gpp_engine_demand_of_many(&self->client.engine, (int)self->pads->len, 0, 1);
    for (guint i = 0; i < self->pads->len; i++) {
        const GppVideo *video = &((GstGpuBatchPad *)self->pads->pdata[i])->source.video;
        if (video->format && gst_util_fraction_compare(video->info.fps_n, video->info.fps_d,
                                                       demand.fps_n, demand.fps_d) > 0) {
            demand.fps_n = video->info.fps_n;
            demand.fps_d = video->info.fps_d;
        }
    }

    /* A batch is complete only when its window has passed, so that is our own latency. */
    const GstClockTime window = demand.fps_n
                                    ? gst_util_uint64_scale(GST_SECOND, demand.fps_d, demand.fps_n)
                                    : WINDOW_WITHOUT_RATE;
    if (window != self->window)
        gst_aggregator_set_latency(GST_AGGREGATOR(self), window, window);
    self->window = window;
    return demand;
}

static gboolean sink_event(GstAggregator *aggregator, GstAggregatorPad *base_pad, GstEvent *event)
{
    GstGpuBatchPad *pad = (GstGpuBatchPad *)base_pad;
    const GstEventType type = GST_EVENT_TYPE(event);
    GError *error = NULL;
    if ((type == GST_EVENT_CAPS || type == GST_EVENT_TAG) && gpp_batch_pad_refresh(pad, &error) &&
        type == GST_EVENT_CAPS) {
        GstCaps *caps;
        gst_event_parse_caps(event, &caps);
        gpp_source_set_caps(&pad->source, caps, &error);
        /* The first batch already waits for as long as the latency says. */
        take_stock_of_pads(GPU_BATCH(aggregator));
        g_atomic_int_set(&GPU_BATCH(aggregator)->pads_changed, true);
    }
    if (error) {
        gst_event_unref(event);
        gpp_post_error(aggregator, error);
        return FALSE;
    }
    event = gpp_source_handle_event(&pad->source, event);
    return GST_AGGREGATOR_CLASS(parent_class)->sink_event(aggregator, base_pad, event);
}

static gboolean answer_caps_query(GstGpuBatch *self, GstQuery *query)
{
    g_autoptr(GstCaps) usable = gpp_client_sink_caps(&self->client);
    GstCaps *asked;
    if (GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS) {
        gst_query_parse_accept_caps(query, &asked);
        gst_query_set_accept_caps_result(query, gst_caps_can_intersect(asked, usable));
        return TRUE;
    }
    gst_query_parse_caps(query, &asked);
    g_autoptr(GstCaps) result = gpp_video_filter_caps(usable, asked);
    gst_query_set_caps_result(query, result);
    return TRUE;
}

static gboolean sink_query(GstAggregator *aggregator, GstAggregatorPad *pad, GstQuery *query)
{
    GstGpuBatch *self = GPU_BATCH(aggregator);
    switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_CAPS:
    case GST_QUERY_ACCEPT_CAPS:
        return answer_caps_query(self, query);
    case GST_QUERY_ALLOCATION:
        gpp_client_propose_allocation(&self->client, query);
        return TRUE;
    case GST_QUERY_CONTEXT:
        if (gpp_client_answer_context_query(&self->client, query))
            return TRUE;
        break;
    default:
        break;
    }
    return GST_AGGREGATOR_CLASS(parent_class)->sink_query(aggregator, pad, query);
}

static gboolean src_query(GstAggregator *aggregator, GstQuery *query)
{
    if (gpp_client_answer_context_query(&GPU_BATCH(aggregator)->client, query))
        return TRUE;
    return GST_AGGREGATOR_CLASS(parent_class)->src_query(aggregator, query);
}

static gboolean decide_output(GstGpuBatch *self, GError **error)
{
    GppOutput output;
    const gboolean consulted = gpp_client_consult_model(&self->client, error);
    const GppDemand demand = take_stock_of_pads(self);
    if (!consulted || !gpp_client_negotiate(&self->client, &demand, &output, error)) {
        /* The old output may not suit these pads, and a seek starts the task again. */
        g_atomic_int_set(&self->pads_changed, true);
        return FALSE;
    }

    g_autofree GppSource **sources = g_new(GppSource *, self->pads->len);
    for (guint i = 0; i < self->pads->len; i++)
        sources[i] = &((GstGpuBatchPad *)self->pads->pdata[i])->source;
    gpp_engine_set_output(&self->client.engine, &output, &demand, sources, (int)self->pads->len);
    return TRUE;
}

static GstFlowReturn update_src_caps(GstAggregator *aggregator, GstCaps *offered, GstCaps **caps)
{
    GstGpuBatch *self = GPU_BATCH(aggregator);
    GError *error = NULL;
    if (!decide_output(self, &error))
        return gpp_post_error(self, error);
    *caps = gst_caps_ref(self->client.engine.output.product.caps);
    return GST_FLOW_OK;
}

static gboolean decide_allocation(GstAggregator *aggregator, GstQuery *query)
{
    gpp_memory_decide_allocation(&GPU_BATCH(aggregator)->client.engine.memory, query);
    return TRUE;
}

GstFlowReturn gpp_batch_configure(GstGpuBatch *self)
{
    GppEngine *engine = &self->client.engine;
    GError *error = NULL;
    if (!gpp_engine_refresh(engine, &error))
        return gpp_post_error(self, error);
    if (!g_atomic_int_get(&self->pads_changed) && !gpp_engine_is_stale(engine, &(GppDemand){0}))
        return GST_FLOW_OK;
    if (!decide_output(self, &error))
        return gpp_post_error(self, error);
    if (!gpp_client_needs_new_caps(&self->client) || gst_aggregator_negotiate(GST_AGGREGATOR(self)))
        return GST_FLOW_OK;
    return GST_PAD_IS_FLUSHING(self->client.src_pad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
}

static void finalize(GObject *object)
{
    GstGpuBatch *self = GPU_BATCH(object);
    g_ptr_array_unref(self->pads);
    gpp_engine_clear(&self->client.engine);
    G_OBJECT_CLASS(parent_class)->finalize(object);
}

static void gst_gpu_batch_class_init(GstGpuBatchClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize;
    gpp_object_install_properties(klass, role.groups, offsetof(GstGpuBatch, client));

    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    element_class->request_new_pad = request_new_pad;
    element_class->release_pad = release_pad;
    element_class->pad_removed = pad_removed;
    gpp_client_add_pad_templates(klass, role, GPP_TYPE_BATCH_PAD, GST_TYPE_AGGREGATOR_PAD);
    gst_element_class_set_static_metadata(
        element_class, "Video streams to one tensor", "Filter/Converter/Video/Muxer",
        "Resizes, converts and normalises a frame of each stream into one batch", GPP_AUTHOR);

    klass->start = start;
    klass->stop = stop;
    klass->flush = flush;
    klass->clip = clip;
    klass->sink_event = sink_event;
    klass->sink_query = sink_query;
    klass->src_query = src_query;
    klass->update_src_caps = update_src_caps;
    klass->decide_allocation = decide_allocation;
    klass->get_next_time = gpp_batch_next_time;
    klass->aggregate = gpp_batch_aggregate;
}

static void gst_gpu_batch_init(GstGpuBatch *self)
{
    gpp_client_init(&self->client, self, role, self->parent.srcpad);
    /* Added now, it runs before any probe of the application's. */
    gst_pad_add_probe(self->parent.srcpad, GST_PAD_PROBE_TYPE_BUFFER, gpp_batch_send_empty_as_gap,
                      NULL, NULL);
    self->pads = g_ptr_array_new_with_free_func(gst_object_unref);
}
