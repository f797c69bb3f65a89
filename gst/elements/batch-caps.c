/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/batch.h"
#include "gst/elements/timing.h"
#include "lib/engine/video-caps.h"
#include "lib/log.h"

static const GppRate NO_RATE = {0, 1}, ASSUMED_RATE = {30, 1};

/* Rates */

static bool is_faster(GppRate a, GppRate b)
{
    return gst_util_fraction_compare(a.n, a.d, b.n, b.d) > 0;
}

static GppRate faster_of(GppRate a, GppRate b)
{
    return is_faster(a, b) ? a : b;
}

static GstClockTime period_of(GppRate rate)
{
    return rate.n ? gst_util_uint64_scale(GST_SECOND, rate.d, rate.n) : 0;
}

static GppRate rate_of(const GstGpuBatchPad *pad)
{
    const GppVideo *video = &pad->source.video;
    return video->format && video->info.fps_n ? (GppRate){video->info.fps_n, video->info.fps_d}
                                              : NO_RATE;
}

/* The rate of the frames that its `interval` leaves. */
static GppRate taken_rate_of(const GstGpuBatchPad *pad)
{
    GppRate rate = rate_of(pad);
    if (rate.n)
        gst_util_fraction_multiply(rate.n, rate.d, 1,
                                   gpp_settings_number(pad->source.settings, GPP_KEY_INTERVAL),
                                   &rate.n, &rate.d);
    return rate;
}

/* That rate if downstream takes it, and otherwise the nearest one that it does. */
static GppRate nearest_allowed(const GstCaps *downstream, GppRate rate)
{
    if (!gst_caps_get_size(downstream))
        return rate;
    g_auto(GValue) value = G_VALUE_INIT;
    gst_value_set_fraction(g_value_init(&value, GST_TYPE_FRACTION), rate.n, rate.d);
    for (guint i = 0; i < gst_caps_get_size(downstream); i++) {
        const GValue *allowed =
            gst_structure_get_value(gst_caps_get_structure(downstream, i), "framerate");
        if (!allowed || gst_value_intersect(NULL, allowed, &value))
            return rate;
    }
    g_autoptr(GstStructure) first = gst_structure_copy(gst_caps_get_structure(downstream, 0));
    const GppRate aim = rate.n ? rate : ASSUMED_RATE;
    gst_structure_fixate_field_nearest_fraction(first, "framerate", aim.n, aim.d);
    gst_structure_get_fraction(first, "framerate", &rate.n, &rate.d);
    return rate;
}

typedef struct Rates {
    GppRate arriving, taken; /* the fastest pad's, with an unknown rate as the assumed one */
    GppRate not_live;        /* the fastest that cannot be thinned out */
} Rates;

static Rates survey_rates(GstGpuBatch *self)
{
    Rates rates = {NO_RATE, NO_RATE, NO_RATE};
    bool any_unknown = false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    for (guint i = 0; i < self->pads->len; i++) {
        const GstGpuBatchPad *pad = self->pads->pdata[i];
        any_unknown |= pad->source.video.format && !rate_of(pad).n;
        rates.arriving = faster_of(rates.arriving, rate_of(pad));
        rates.taken = faster_of(rates.taken, taken_rate_of(pad));
        if (!pad->camera.live)
            rates.not_live = faster_of(rates.not_live, taken_rate_of(pad));
    }
    if (any_unknown || !rates.arriving.n)
        rates.arriving = faster_of(rates.arriving, ASSUMED_RATE);
    /* With no rate known at all, the caps say so. */
    if (any_unknown && rates.taken.n)
        rates.taken = faster_of(rates.taken, ASSUMED_RATE);
    return rates;
}

/* Returns the period. */
static GstClockTime decide_rate(GstGpuBatch *self)
{
    const Rates rates = survey_rates(self);
    g_autoptr(GstCaps) downstream = gst_pad_peer_query_caps(self->parent.srcpad, NULL);
    GppRate rate = nearest_allowed(downstream, rates.taken);
    /* Negotiation then fails, and names the two rates. */
    if (rate.n && is_faster(rates.not_live, rate))
        rate = rates.not_live;
    const bool is_asked_for = nearest_allowed(downstream, NO_RATE).n > 0;

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    bool any_paced = false;
    for (guint i = 0; i < self->pads->len; i++) {
        GstGpuBatchPad *pad = self->pads->pdata[i];
        pad->camera.nominal_interval = period_of(rate_of(pad));
        pad->camera.paced = is_asked_for && pad->camera.live && pad->source.video.format &&
                            (!rate_of(pad).n || is_faster(taken_rate_of(pad), rate));
        any_paced |= pad->camera.paced;
    }
    /* With `batch-size` set, pads come and go under the same caps. */
    const bool holds = self->has_rate && !self->rate_may_change && !is_asked_for &&
                       gpp_settings_given(self->client.engine.settings, GPP_KEY_BATCH_SIZE);
    if (!holds && (rate.n != self->rate.n || rate.d != self->rate.d)) {
        self->rate = rate;
        self->must_negotiate = true;
    }
    self->rate_may_change = false;
    return period_of(any_paced ? rate : rates.arriving);
}

/* Latency */

/* One camera that cannot answer, as it is not connected yet, would fail the query for all, and the
 * base class would then wait for it for ever. */
GstPadProbeReturn gpp_batch_ask_latency(GstPad *base_pad, GstPadProbeInfo *info, gpointer unused)
{
    GstQuery *query = GST_PAD_PROBE_INFO_QUERY(info);
    if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
        return GST_PAD_PROBE_OK;
    GstGpuBatchPad *pad = (GstGpuBatchPad *)base_pad;
    g_autoptr(GstPad) peer = gst_pad_get_peer(base_pad);
    g_autoptr(GstElement) element = gst_pad_get_parent_element(base_pad);
    if (!peer || !element)
        return GST_PAD_PROBE_OK;

    GstGpuBatch *self = (GstGpuBatch *)element;
    const bool answered = gst_pad_query(peer, query);
    gboolean live;
    GstClockTime least, most;
    gst_query_parse_latency(query, &live, &least, &most);
    const bool may_drop = live && !gpp_peer_denies_being_live(base_pad);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (answered && GST_CLOCK_TIME_IS_VALID(least) &&
        (!!live != pad->upstream_is_live || may_drop != pad->camera.live ||
         (live && least != pad->upstream_latency))) {
        pad->camera.live = may_drop;
        pad->upstream_is_live = live;
        pad->upstream_latency = least;
        self->timing_changed = true;
        self->latency_changed = true;
    }
    /* A camera need not be able to hold its frames for as long as the slowest one takes. */
    const bool is_limited = answered && !self->schedule.leaky;
    gst_query_set_latency(query, pad->upstream_is_live,
                          pad->upstream_is_live ? pad->upstream_latency : 0,
                          is_limited ? most : GST_CLOCK_TIME_NONE);
    return GST_PAD_PROBE_HANDLED;
}

/* `first` and `zero` both start at the earliest frame. GStreamer 1.28 adds `now`. */
static GstClockTime select_start_time(GstGpuBatch *self)
{
    int selection;
    GstClockTime time;
    g_object_get(self, "start-time-selection", &selection, "start-time", &time, NULL);
    if (selection == GST_AGGREGATOR_START_TIME_SELECTION_SET)
        return GST_CLOCK_TIME_IS_VALID(time) ? time : 0;
    time = selection > GST_AGGREGATOR_START_TIME_SELECTION_SET ? gpp_batch_now(self) : 0;
    return GST_CLOCK_TIME_IS_VALID(time) ? time : 0;
}

void gpp_batch_select_start_time(GstGpuBatch *self)
{
    const GstClockTime time = select_start_time(self);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (!self->sought && !GST_CLOCK_TIME_IS_VALID(self->schedule.last_start))
        self->schedule.start_time = time;
}

void gpp_batch_update_timing(GstGpuBatch *self)
{
    GstClockTime period = self->schedule.period;
    if (atomic_exchange(&self->timing_changed, false)) {
        period = MAX(decide_rate(self), 1);
        /* A batch is complete only when its period has passed, so that is our own latency. */
        gst_aggregator_set_latency(&self->parent, period, period);
    }
    if (atomic_exchange(&self->latency_changed, false)) {
        g_autoptr(GstQuery) query = gst_query_new_latency();
        gst_pad_query(self->parent.srcpad, query);
        gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
    }
    const GstClockTime latency = gst_aggregator_get_latency(&self->parent);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    self->schedule.period = period;
    self->schedule.latency = latency;
}

/* The sink pads' caps */

/* The rate that downstream asks for comes first. Any other will do, since a pad may be slower than
 * the batches, and a live one can be thinned out. */
static GstCaps *sink_caps(GstGpuBatch *self, GstGpuBatchPad *pad, GstCaps *filter)
{
    g_autoptr(GstCaps) usable = gpp_client_sink_caps(&self->client);
    g_autoptr(GstCaps) downstream = gst_pad_peer_query_caps(self->parent.srcpad, NULL);
    g_autoptr(GppSettingsRef) settings = gpp_properties_settings(&pad->properties, NULL);
    GstCaps *any_rate = gpp_video_filter_caps(usable, filter);
    if (!nearest_allowed(downstream, NO_RATE).n)
        return any_rate;
    g_autoptr(GstCaps) asked = gpp_pass_rates_upstream(settings, downstream, gst_caps_copy(usable));
    return gst_caps_merge(gpp_video_filter_caps(asked, filter), any_rate);
}

/* A live camera is never refused, as its source would stop the whole pipeline with an error. */
static bool accepts(GstGpuBatch *self, GstGpuBatchPad *pad, GstCaps *caps)
{
    g_autoptr(GstCaps) usable = gpp_client_sink_caps(&self->client);
    return gst_caps_can_intersect(caps, usable) || gpp_peer_is_live(GST_PAD(pad));
}

static gboolean answer(GstGpuBatch *self, GstGpuBatchPad *pad, GstQuery *query)
{
    GstCaps *caps;
    switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_CAPS:
        gst_query_parse_caps(query, &caps);
        caps = sink_caps(self, pad, caps);
        gst_query_set_caps_result(query, caps);
        gst_caps_unref(caps);
        return TRUE;
    case GST_QUERY_ACCEPT_CAPS:
        gst_query_parse_accept_caps(query, &caps);
        gst_query_set_accept_caps_result(query, accepts(self, pad, caps));
        return TRUE;
    case GST_QUERY_ALLOCATION:
        gpp_client_propose_allocation(&self->client, query);
        return TRUE;
    case GST_QUERY_DRAIN:
        gpp_memory_finish(&self->client.engine.memory, NULL);
        G_GNUC_FALLTHROUGH;
    default:
        return gpp_client_answer_context_query(&self->client, query) ||
               gpp_aggregator_class()->sink_query(&self->parent, &pad->parent, query);
    }
}

gboolean gpp_batch_sink_query(GstAggregator *aggregator, GstAggregatorPad *base_pad,
                              GstQuery *query)
{
    GstGpuBatch *self = (GstGpuBatch *)aggregator;
    GstGpuBatchPad *pad = (GstGpuBatchPad *)base_pad;
    if (gpp_query_is_preprocessing(query) || gpp_frame_sender_claim_query(self->sender, query))
        return FALSE;
    return gpp_frame_sender_pass_query(self->sender, pad->number, query, answer(self, pad, query));
}

/* The output's caps */

/* Where the output's size follows the pictures, a camera counts also in the batches that it misses,
 * so that the caps stay as they are. Regions in metas are known only from the frames. */
static GppDemand find_demand(GstGpuBatch *self)
{
    GppEngine *engine = &self->client.engine;
    const bool by_metas =
        gpp_settings_number(engine->settings, GPP_KEY_REGIONS) == GPP_REGIONS_META;
    g_autoptr(GArray) inputs = g_array_sized_new(FALSE, FALSE, sizeof(GppInput), self->pads->len);
    for (guint i = 0; i < self->pads->len; i++) {
        GstGpuBatchPad *pad = self->pads->pdata[i];
        if (pad->source.video.format && !pad->outcome.error && (pad->frame || !by_metas))
            g_array_append_vals(inputs, &(GppInput){&pad->source, pad->frame}, 1);
    }
    gpp_engine_see_pictures(engine, (GppInput *)inputs->data, (int)inputs->len);
    return gpp_engine_demand_of_many(engine, (int)self->pads->len, self->rate.n, self->rate.d);
}

static gboolean decide_output(GstGpuBatch *self, GError **error)
{
    GppEngine *engine = &self->client.engine;
    const int n_pads = (int)self->pads->len;
    if (!gpp_client_consult_model(&self->client, error))
        return FALSE;
    self->timing_changed = true;
    gpp_batch_update_timing(self);

    GppOutput output;
    const GppDemand demand = find_demand(self);
    if (!gpp_client_negotiate(&self->client, &demand, &output, error))
        return FALSE;
    g_autofree GppSource **sources = g_new(GppSource *, n_pads);
    for (int i = 0; i < n_pads; i++)
        sources[i] = &((GstGpuBatchPad *)self->pads->pdata[i])->source;
    gpp_engine_set_output(engine, &output, &demand, sources, n_pads);
    g_ptr_array_unref(self->negotiated_pads);
    self->negotiated_pads = g_ptr_array_ref(self->pads);
    self->must_negotiate = false;

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    self->has_rate = true;
    return TRUE;
}

/* The base class would negotiate whenever a wait times out. That is left to the next batch, so
 * that the caps suit the pads that are in it. */
gboolean gpp_batch_negotiate(GstAggregator *aggregator)
{
    GstGpuBatch *self = (GstGpuBatch *)aggregator;
    self->must_negotiate = self->must_allocate = true;
    self->timing_changed = true;
    return TRUE;
}

GstFlowReturn gpp_batch_configure(GstGpuBatch *self)
{
    GppEngine *engine = &self->client.engine;
    GstPad *src_pad = self->parent.srcpad;
    GError *error = NULL;
    if (!gpp_engine_refresh(engine, &error))
        return gpp_post_error(self, error);
    if (gst_pad_check_reconfigure(src_pad))
        gpp_batch_negotiate(&self->parent);
    const GppDemand demand = find_demand(self);
    if (!self->must_negotiate && !self->timing_changed && !gpp_engine_is_stale(engine, &demand))
        return GST_FLOW_OK;

    /* The old output may not suit these pads, and a seek starts the thread again. */
    self->must_negotiate = true;
    if (!decide_output(self, &error))
        return gpp_post_error(self, error);
    if (!self->must_allocate && !gpp_client_needs_new_caps(&self->client))
        return GST_FLOW_OK;

    GstCaps *caps = engine->output.product.caps;
    if (gpp_client_needs_new_caps(&self->client))
        gst_aggregator_set_src_caps(&self->parent, caps);
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
    gst_pad_peer_query(src_pad, query);
    gpp_memory_decide_allocation(&engine->memory, query);
    self->must_negotiate = self->must_allocate = GST_PAD_IS_FLUSHING(src_pad);
    return self->must_negotiate ? GST_FLOW_FLUSHING : GST_FLOW_OK;
}
