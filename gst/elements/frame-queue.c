/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/frame-queue.h"

#define MARK_NAME "gpupreproc-frame-mark"
#define PEERS_NAME "gpupreproc-frame-peers"
#define MAX_REFUSED_ITEMS 64

struct _GppFrameQueue {
    GObject parent;
    GWeakRef sender, receiver;
    GMutex lock;
    GCond changed;
    GQueue items;
    GstFlowReturn flow;
    GppMark seen;
    bool numbered, crosses_threads, item_under_way;
};

G_DEFINE_TYPE(GppFrameQueue, gpp_frame_queue, G_TYPE_OBJECT)

void gpp_frame_item_free(GppFrameItem *item)
{
    gst_clear_buffer(&item->frame);
    gst_clear_event(&item->event);
    g_ptr_array_unref(item->sticky);
    if (item->results)
        item->free_results(item->results);
    g_free(item);
}

GstEvent *gpp_mark_to_event(GppMark mark, GObject *token)
{
    return gst_event_new_custom(
        GST_EVENT_CUSTOM_DOWNSTREAM,
        gst_structure_new(MARK_NAME, "position", G_TYPE_UINT64, mark.position, "first-waiting",
                          G_TYPE_UINT64, mark.first_waiting, "thread", G_TYPE_POINTER, mark.thread,
                          "token", G_TYPE_OBJECT, token, NULL));
}

bool gpp_mark_from_event(GstEvent *event, GppMark *mark)
{
    return GST_EVENT_TYPE(event) == GST_EVENT_CUSTOM_DOWNSTREAM &&
           gst_event_has_name(event, MARK_NAME) &&
           gst_structure_get(gst_event_get_structure(event), "position", G_TYPE_UINT64,
                             &mark->position, "first-waiting", G_TYPE_UINT64, &mark->first_waiting,
                             "thread", G_TYPE_POINTER, &mark->thread, NULL);
}

GPtrArray *gpp_find_frame_peers(GstPad *pad)
{
    GPtrArray *peers = g_ptr_array_new_with_free_func(g_object_unref);
    g_autoptr(GstQuery) query = gst_query_new_custom(
        GST_QUERY_CUSTOM, gst_structure_new(PEERS_NAME, "peers", G_TYPE_PTR_ARRAY, peers, "origin",
                                            G_TYPE_INT, GST_PAD_DIRECTION(pad), NULL));
    gst_pad_peer_query(pad, query);
    return peers;
}

bool gpp_is_frame_peers_query(GstQuery *query)
{
    const GstStructure *structure = gst_query_get_structure(query);
    return GST_QUERY_TYPE(query) == GST_QUERY_CUSTOM && structure &&
           gst_structure_has_name(structure, PEERS_NAME);
}

bool gpp_answer_frame_peers(GstQuery *query, GstPadDirection origin, gpointer self)
{
    g_autoptr(GPtrArray) peers = NULL;
    int direction;
    if (!gpp_is_frame_peers_query(query) ||
        !gst_structure_get(gst_query_get_structure(query), "peers", G_TYPE_PTR_ARRAY, &peers,
                           "origin", G_TYPE_INT, &direction, NULL) ||
        direction != (int)origin)
        return false;
    if (!g_ptr_array_find(peers, self, NULL))
        g_ptr_array_add(peers, g_object_ref(self));
    return true;
}

GppFrameQueue *gpp_frame_queue_new(GstElement *receiver)
{
    GppFrameQueue *queue = g_object_new(GPP_TYPE_FRAME_QUEUE, NULL);
    g_weak_ref_set(&queue->receiver, receiver);
    return queue;
}

void gpp_frame_queue_connect(GppFrameQueue *queue, GstElement *sender, bool numbered)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    g_weak_ref_set(&queue->sender, sender);
    queue->numbered = numbered;
}

static GstPad *get_pad(GWeakRef *owner, const char *prefix, int stream, bool numbered)
{
    g_autoptr(GstElement) element = g_weak_ref_get(owner);
    g_autofree char *name = numbered ? g_strdup_printf("%s_%d", prefix, stream) : g_strdup(prefix);
    return element ? gst_element_get_static_pad(element, name) : NULL;
}

bool gpp_frame_queue_is_numbered(GppFrameQueue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    return queue->numbered;
}

GstPad *gpp_frame_queue_get_input(GppFrameQueue *queue, int stream)
{
    return get_pad(&queue->sender, "sink", stream, gpp_frame_queue_is_numbered(queue));
}

GstPad *gpp_frame_queue_get_output(GppFrameQueue *queue, int stream, bool numbered)
{
    return get_pad(&queue->receiver, "src", stream, numbered);
}

void gpp_frame_queue_deliver(GppFrameQueue *queue, GstEvent *event)
{
    g_autoptr(GstPad) pad = get_pad(&queue->receiver, "sink", 0, false);
    if (pad)
        gst_pad_send_event(pad, event);
    else
        gst_event_unref(event);
}

void gpp_frame_queue_set_flow(GppFrameQueue *queue, GstFlowReturn flow)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    queue->flow = flow;
    g_cond_broadcast(&queue->changed);
}

void gpp_frame_queue_report_flow(GppFrameQueue *queue, GstFlowReturn flow)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    if (queue->flow == GST_FLOW_FLUSHING)
        return;
    queue->flow = flow;
    g_cond_broadcast(&queue->changed);
}

GstFlowReturn gpp_frame_queue_get_flow(GppFrameQueue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    return queue->flow;
}

void gpp_frame_queue_push(GppFrameQueue *queue, const GppFrameItem *item)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    /* The sender does not wait for a receiver that refuses frames, and goes on if another wants
     * them. */
    const bool is_end = item->event && GST_EVENT_TYPE(item->event) == GST_EVENT_EOS;
    if (queue->flow == GST_FLOW_FLUSHING ||
        (queue->flow != GST_FLOW_OK && queue->items.length >= MAX_REFUSED_ITEMS && !is_end))
        return;
    GppFrameItem *copy = g_memdup2(item, sizeof *item);
    gst_mini_object_ref(copy->frame ? GST_MINI_OBJECT(copy->frame) : GST_MINI_OBJECT(copy->event));
    g_ptr_array_ref(copy->sticky);
    g_queue_push_tail(&queue->items, copy);
}

GppFrameItem *gpp_frame_queue_find(GppFrameQueue *queue, int stream, guint64 serial)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    for (const GList *link = queue->items.head; link; link = link->next) {
        GppFrameItem *item = link->data;
        if (item->frame && item->stream == stream && item->serial == serial)
            return item;
    }
    return NULL;
}

static bool lets_go(GppMark mark, const GppFrameItem *item)
{
    return item->position <= mark.position && (!item->frame || item->serial < mark.first_waiting);
}

GppFrameItem *gpp_frame_queue_pop(GppFrameQueue *queue, const GppMark *mark)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    if (mark) {
        queue->seen = *mark;
        queue->crosses_threads = mark->thread != g_thread_self();
    }
    const GppFrameItem *next = g_queue_peek_head(&queue->items);
    const bool goes = next && (!mark || lets_go(*mark, next));
    queue->item_under_way |= goes;
    g_cond_broadcast(&queue->changed);
    return goes ? g_queue_pop_head(&queue->items) : NULL;
}

void gpp_frame_queue_finish(GppFrameQueue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    queue->item_under_way = false;
    g_cond_broadcast(&queue->changed);
}

void gpp_frame_queue_clear(GppFrameQueue *queue)
{
    for (GppFrameItem *item; (item = gpp_frame_queue_pop(queue, NULL));)
        gpp_frame_item_free(item);
    gpp_frame_queue_finish(queue);
}

bool gpp_frame_queue_has_seen(GppFrameQueue *queue, GppMark mark)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    return queue->seen.position == mark.position && queue->seen.first_waiting == mark.first_waiting;
}

bool gpp_frame_queue_crosses_threads(GppFrameQueue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    return queue->crosses_threads;
}

bool gpp_frame_queue_is_pushing(GppFrameQueue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    return queue->item_under_way;
}

static bool is_below(const GppFrameQueue *queue, GppMark mark, guint limit)
{
    const GList *head = queue->items.head;
    if (!limit)
        return !queue->item_under_way && !(head && lets_go(mark, head->data));
    if (queue->items.length < limit)
        return true;

    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    for (const GList *link = head; link && lets_go(mark, link->data); link = link->next) {
        const GppFrameItem *item = link->data;
        gpointer stream = GINT_TO_POINTER(item->stream);
        const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, stream)) + !!item->frame;
        if (count >= limit)
            return false;
        g_hash_table_insert(counts, stream, GUINT_TO_POINTER(count));
    }
    return true;
}

bool gpp_frame_queue_wait(GppFrameQueue *queue, GppMark mark, guint limit, gint64 deadline)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    while (queue->flow == GST_FLOW_OK && !is_below(queue, mark, limit))
        if (!g_cond_wait_until(&queue->changed, &queue->lock, deadline))
            return false;
    return true;
}

static void finalize(GObject *object)
{
    GppFrameQueue *queue = GPP_FRAME_QUEUE(object);
    gpp_frame_queue_clear(queue);
    g_weak_ref_clear(&queue->sender);
    g_weak_ref_clear(&queue->receiver);
    g_mutex_clear(&queue->lock);
    g_cond_clear(&queue->changed);
    G_OBJECT_CLASS(gpp_frame_queue_parent_class)->finalize(object);
}

static void gpp_frame_queue_class_init(GppFrameQueueClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize;
}

static void gpp_frame_queue_init(GppFrameQueue *queue)
{
    g_mutex_init(&queue->lock);
    g_cond_init(&queue->changed);
    queue->flow = GST_FLOW_FLUSHING;
}
