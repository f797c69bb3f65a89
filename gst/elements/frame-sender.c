/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/frame-sender.h"

#include <gst/video/video.h>

#include "gst/elements/frame-queue.h"
#include "gst/elements/timing.h"

enum {
    /* Of each stream. That keeps a thread busy on either side of the model, and lets a short leaky
     * queue do its work. Each one is a buffer more in the decoder's pool. */
    FRAMES_IN_FLIGHT = 8,
    FRAMES_IN_PREROLL = 256,
};
#define PATIENCE (100 * G_TIME_SPAN_MILLISECOND)

struct GppFrameSender {
    GstPad *pad;
    bool numbered;
    guint span;
    GPtrArray *queues;
    gint search_again; /* atomic */
    GObject *token;    /* every mark under way has a reference to it */
    GppMark mark;      /* the latest */
    guint64 position;
    bool has_unreleased_frames;
    GMutex lock;        /* for `sticky` */
    GHashTable *sticky; /* stream number to GPtrArray of events */
};

GppFrameSender *gpp_frame_sender_new(GstPad *tensor_pad, bool numbered)
{
    GppFrameSender *sender = g_new(GppFrameSender, 1);
    *sender = (GppFrameSender){
        .pad = tensor_pad,
        .numbered = numbered,
        .span = 1,
        .queues = g_ptr_array_new(),
        .token = g_object_new(G_TYPE_OBJECT, NULL),
        .sticky = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
    };
    g_mutex_init(&sender->lock);
    gpp_frame_sender_reset(sender);
    return sender;
}

void gpp_frame_sender_free(GppFrameSender *sender)
{
    g_ptr_array_unref(sender->queues);
    g_object_unref(sender->token);
    g_hash_table_unref(sender->sticky);
    g_mutex_clear(&sender->lock);
    g_free(sender);
}

void gpp_frame_sender_reset(GppFrameSender *sender)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sender->lock);
    g_hash_table_remove_all(sender->sticky);
    g_ptr_array_set_size(sender->queues, 0);
    g_atomic_int_set(&sender->search_again, true);
    sender->mark.first_waiting = GPP_NO_FRAME;
    sender->has_unreleased_frames = false;
}

void gpp_frame_sender_remove_stream(GppFrameSender *sender, int stream)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sender->lock);
    g_hash_table_remove(sender->sticky, GINT_TO_POINTER(stream));
}

bool gpp_frame_sender_is_connected(const GppFrameSender *sender)
{
    return sender->queues->len;
}

void gpp_frame_sender_set_span(GppFrameSender *sender, guint n_frames)
{
    sender->span = MAX(n_frames, 1);
}

/* One batch of frames may be in the model while the next is gathered. */
static guint flight_limit(const GppFrameSender *sender)
{
    return MAX(FRAMES_IN_FLIGHT, sender->span + 1);
}

static void find_queues(GppFrameSender *sender)
{
    g_atomic_int_set(&sender->search_again, false);
    g_ptr_array_unref(sender->queues);
    sender->queues = gpp_find_frame_peers(sender->pad);
    for (guint i = 0; i < sender->queues->len; i++)
        gpp_frame_queue_connect(sender->queues->pdata[i], GST_PAD_PARENT(sender->pad),
                                sender->numbered);
}

static GPtrArray *new_event_array(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)gst_event_unref);
}

static GPtrArray *get_sticky(GppFrameSender *sender, int stream)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sender->lock);
    GPtrArray *events = g_hash_table_lookup(sender->sticky, GINT_TO_POINTER(stream));
    return events ? g_ptr_array_ref(events) : new_event_array();
}

/* The rules by which a pad stores its sticky events. */
static bool replaces(GstEvent *event, GstEvent *old)
{
    const GstEventType type = GST_EVENT_TYPE(event), old_type = GST_EVENT_TYPE(old);
    if (type != old_type)
        return type == GST_EVENT_STREAM_START && old_type == GST_EVENT_TAG;
    return !(type & GST_EVENT_TYPE_STICKY_MULTI) ||
           gst_event_has_name(old, gst_structure_get_name(gst_event_get_structure(event)));
}

static void store_sticky(GppFrameSender *sender, int stream, GstEvent *event)
{
    g_autoptr(GPtrArray) before = get_sticky(sender, stream);
    GPtrArray *after = new_event_array();
    int place = 0;
    for (guint i = 0; i < before->len; i++) {
        GstEvent *old = before->pdata[i];
        if (replaces(event, old))
            continue;
        g_ptr_array_add(after, gst_event_ref(old));
        place += GST_EVENT_TYPE(old) <= GST_EVENT_TYPE(event);
    }
    g_ptr_array_insert(after, place, gst_event_ref(event));

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sender->lock);
    g_hash_table_insert(sender->sticky, GINT_TO_POINTER(stream), after);
}

static void add_item(GppFrameSender *sender, GppFrameItem item)
{
    if (g_atomic_int_get(&sender->search_again))
        find_queues(sender);
    if (!sender->queues->len)
        return;
    g_autoptr(GPtrArray) sticky = get_sticky(sender, item.stream);
    item.position = ++sender->position;
    item.sticky = sticky;
    for (guint i = 0; i < sender->queues->len; i++)
        gpp_frame_queue_push(sender->queues->pdata[i], &item);
}

static bool push_mark(GppFrameSender *sender)
{
    if (!sender->has_unreleased_frames)
        sender->mark.position = sender->position;
    sender->mark.thread = g_thread_self();
    return gst_pad_push_event(sender->pad, gpp_mark_to_event(sender->mark, sender->token));
}

/* A closed valve drops marks, and a queue whose thread has met an error refuses them. The tensors
 * then fare no better, so the frames go on without results. */
static void make_up_for_lost_mark(GppFrameSender *sender, bool refused)
{
    const bool any_under_way = g_atomic_int_get(&sender->token->ref_count) > 1;
    if (GST_PAD_IS_FLUSHING(sender->pad) || (any_under_way && !refused))
        return;
    for (guint i = 0; i < sender->queues->len; i++) {
        GppFrameQueue *queue = sender->queues->pdata[i];
        if (gpp_frame_queue_has_seen(queue, sender->mark))
            continue;
        gpp_frame_queue_deliver(queue, gpp_mark_to_event(sender->mark, sender->token));
        /* It may also have been unlinked. */
        g_atomic_int_set(&sender->search_again, true);
    }
}

/* While one branch's sink blocks, that of a tee's other branch may need more frames to preroll. */
static bool may_exceed_limit(GppFrameSender *sender, GppFrameQueue *queue)
{
    return gpp_frame_queue_is_pushing(queue) &&
           gpp_pipeline_is_prerolling(GST_PAD_PARENT(sender->pad)) &&
           gpp_frame_queue_wait(queue, sender->mark, FRAMES_IN_PREROLL, 0);
}

/* Only another push shows that an element in between has stopped. Reminders become ever rarer, so
 * that they do not pile up in a paused pipeline. */
static void send_mark_and_wait(GppFrameSender *sender, guint limit)
{
    const GTimeSpan patience = sender->queues->len > 1 ? PATIENCE / 10 : PATIENCE;
    make_up_for_lost_mark(sender, !push_mark(sender));
    for (guint i = 0; i < sender->queues->len; i++) {
        GppFrameQueue *queue = sender->queues->pdata[i];
        for (guint64 round = 1; !GST_PAD_IS_FLUSHING(sender->pad); round++) {
            if (gpp_frame_queue_wait(queue, sender->mark, limit,
                                     g_get_monotonic_time() + patience) ||
                (limit && may_exceed_limit(sender, queue)))
                break;
            const bool remind = !(round & (round - 1));
            make_up_for_lost_mark(sender, remind && !push_mark(sender));
        }
    }
}

void gpp_frame_sender_add_event(GppFrameSender *sender, int stream, GstEvent *event)
{
    const GstEventType type = GST_EVENT_TYPE(event);
    if (!GST_EVENT_IS_SERIALIZED(event) || type == GST_EVENT_FLUSH_STOP)
        return;
    if (type == GST_EVENT_STREAM_START || type == GST_EVENT_CAPS)
        g_atomic_int_set(&sender->search_again, true);
    add_item(sender, (GppFrameItem){.stream = stream, .event = event});
    if (GST_EVENT_IS_STICKY(event) && type != GST_EVENT_EOS && type != GST_EVENT_STREAM_GROUP_DONE)
        store_sticky(sender, stream, event);
    /* No mark can go before the start of the tensors' own stream. */
    if (sender->queues->len && type != GST_EVENT_STREAM_START)
        push_mark(sender);
}

void gpp_frame_sender_add_frame(GppFrameSender *sender, int stream, guint64 serial,
                                GstBuffer *frame)
{
    add_item(sender, (GppFrameItem){.stream = stream, .frame = frame, .serial = serial});
    sender->has_unreleased_frames = true;
}

/* As in a tee, the stream goes on while one branch wants it and none has failed. */
static GstFlowReturn combine_flows(GppFrameSender *sender)
{
    GstFlowReturn combined = GST_FLOW_NOT_LINKED;
    for (guint i = 0; i < sender->queues->len; i++) {
        const GstFlowReturn flow = gpp_frame_queue_get_flow(sender->queues->pdata[i]);
        if (flow <= GST_FLOW_NOT_NEGOTIATED)
            return flow;
        if (combined != GST_FLOW_OK && flow != GST_FLOW_NOT_LINKED)
            combined = flow;
    }
    return sender->queues->len ? combined : GST_FLOW_OK;
}

GstFlowReturn gpp_frame_sender_release(GppFrameSender *sender, guint64 first_waiting)
{
    sender->has_unreleased_frames = false;
    sender->mark.first_waiting = first_waiting;
    if (!sender->queues->len)
        return GST_FLOW_OK;
    send_mark_and_wait(sender, flight_limit(sender));
    if (GST_PAD_IS_FLUSHING(sender->pad))
        return GST_FLOW_FLUSHING;
    /* A branch that was taken out of the pipeline has no say. */
    if (combine_flows(sender) != GST_FLOW_OK)
        find_queues(sender);
    return combine_flows(sender);
}

bool gpp_frame_sender_claim_query(GppFrameSender *sender, GstQuery *query)
{
    if (gpp_answer_frame_peers(query, GST_PAD_SINK, GST_PAD_PARENT(sender->pad)))
        g_atomic_int_set(&sender->search_again, true);
    return gpp_is_frame_peers_query(query);
}

/* The linked pads by which a stream's frames will leave. */
static GPtrArray *find_outputs(GppFrameSender *sender, int stream)
{
    g_autoptr(GPtrArray) queues = gpp_find_frame_peers(sender->pad);
    GPtrArray *pads = g_ptr_array_new_with_free_func(gst_object_unref);
    for (guint i = 0; i < queues->len; i++) {
        g_autoptr(GstPad) pad =
            gpp_frame_queue_get_output(queues->pdata[i], stream, sender->numbered);
        if (pad && gst_pad_is_linked(pad))
            g_ptr_array_add(pads, g_steal_pointer(&pad));
    }
    return pads;
}

static void narrow_caps(GstQuery *query, GstPad *output)
{
    GstCaps *ours;
    gst_query_parse_caps_result(query, &ours);
    g_autoptr(GstCaps) theirs = gst_pad_peer_query_caps(output, NULL);
    g_autoptr(GstCaps) both = gst_caps_intersect_full(ours, theirs, GST_CAPS_INTERSECT_FIRST);
    gst_query_set_caps_result(query, both);
}

static void narrow_acceptance(GstQuery *query, GstPad *output)
{
    GstCaps *caps;
    gboolean accepted;
    gst_query_parse_accept_caps(query, &caps);
    gst_query_parse_accept_caps_result(query, &accepted);
    gst_query_set_accept_caps_result(query,
                                     accepted && gst_pad_peer_query_accept_caps(output, caps));
}

/* Decoders pad their frames and videocrop stops cropping once a meta is offered, so both sides
 * must take it. Downstream's allocators and pools come after ours, unless it has to share the
 * frames with another branch. Returns how many buffers it holds. */
static guint merge_allocation(GstQuery *query, GstPad *output, bool shared)
{
    GstCaps *caps;
    gboolean need_pool;
    gst_query_parse_allocation(query, &caps, &need_pool);
    g_autoptr(GstQuery) theirs = gst_query_new_allocation(caps, need_pool);
    const bool answered = gst_pad_peer_query(output, theirs);

    for (guint i = gst_query_get_n_allocation_metas(query); i--;) {
        const GType api = gst_query_parse_nth_allocation_meta(query, i, NULL);
        if (!answered || !gst_query_find_allocation_meta(theirs, api, NULL))
            gst_query_remove_nth_allocation_meta(query, i);
    }
    if (!answered)
        return 0;
    for (guint i = 0; !shared && i < gst_query_get_n_allocation_params(theirs); i++) {
        g_autoptr(GstAllocator) allocator = NULL;
        GstAllocationParams params;
        gst_query_parse_nth_allocation_param(theirs, i, &allocator, &params);
        gst_query_add_allocation_param(query, allocator, &params);
    }
    guint held = 0;
    for (guint i = 0; i < gst_query_get_n_allocation_pools(theirs); i++) {
        g_autoptr(GstBufferPool) pool = NULL;
        guint size, least, most;
        gst_query_parse_nth_allocation_pool(theirs, i, &pool, &size, &least, &most);
        held = MAX(held, least);
        if (pool && !shared)
            gst_query_add_allocation_pool(query, pool, size, 0, most);
    }
    return held;
}

void gpp_allocation_add_held_buffers(GstQuery *query, guint held)
{
    for (guint i = gst_query_get_n_allocation_pools(query); i--;) {
        g_autoptr(GstBufferPool) pool = NULL;
        guint size, least, most;
        gst_query_parse_nth_allocation_pool(query, i, &pool, &size, &least, &most);
        /* A pool that cannot grow that far would stall the stream. */
        if (most && most < least + held)
            gst_query_remove_nth_allocation_pool(query, i);
        else
            gst_query_set_nth_allocation_pool(query, i, pool, size, least + held, most);
    }
    GstCaps *caps;
    GstVideoInfo info;
    gst_query_parse_allocation(query, &caps, NULL);
    if (!gst_query_get_n_allocation_pools(query) && caps && gst_video_info_from_caps(&info, caps))
        gst_query_add_allocation_pool(query, NULL, info.size, held, 0);
}

static gboolean pass_allocation(GppFrameSender *sender, GstQuery *query, const GPtrArray *outputs)
{
    guint downstream = 0, in_flight = 0;
    for (guint i = 0; i < outputs->len; i++) {
        const guint held = merge_allocation(query, outputs->pdata[i], outputs->len > 1);
        downstream = MAX(downstream, held);
    }
    for (guint i = 0; i < sender->queues->len; i++)
        if (gpp_frame_queue_crosses_threads(sender->queues->pdata[i]))
            in_flight = flight_limit(sender);
    gpp_allocation_add_held_buffers(query, downstream + in_flight + sender->span);
    return TRUE;
}

gboolean gpp_frame_sender_pass_query(GppFrameSender *sender, int stream, GstQuery *query,
                                     gboolean answered)
{
    const GstQueryType type = GST_QUERY_TYPE(query);
    const bool about_caps = type == GST_QUERY_CAPS || type == GST_QUERY_ACCEPT_CAPS;
    const bool in_order = type == GST_QUERY_ALLOCATION || type == GST_QUERY_DRAIN;
    if (about_caps ? !answered : !in_order || !sender->queues->len)
        return answered;
    if (in_order)
        send_mark_and_wait(sender, 0);

    g_autoptr(GPtrArray) outputs = find_outputs(sender, stream);
    if (type == GST_QUERY_ALLOCATION)
        return pass_allocation(sender, query, outputs);
    for (guint i = 0; i < outputs->len; i++) {
        if (type == GST_QUERY_CAPS)
            narrow_caps(query, outputs->pdata[i]);
        else if (type == GST_QUERY_ACCEPT_CAPS)
            narrow_acceptance(query, outputs->pdata[i]);
        else
            answered |= gst_pad_peer_query(outputs->pdata[i], query);
    }
    return answered;
}
