/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frames and events on their way from a GppFrameSender to one gpupostproc, in order. */
#pragma once

#include <gst/gst.h>
#include <stdbool.h>

#define GPP_TYPE_FRAME_QUEUE (gpp_frame_queue_get_type())
G_DECLARE_FINAL_TYPE(GppFrameQueue, gpp_frame_queue, GPP, FRAME_QUEUE, GObject)

typedef struct GppFrameItem {
    guint64 position; /* counts the sender's items */
    int stream;
    GstBuffer *frame; /* or else an event */
    GstEvent *event;
    guint64 serial; /* of a frame */
    /* The stream's sticky events before this item, in the order of their types. The array never
     * changes, so a pad that starts late or was flushed can catch up from any item. */
    GPtrArray *sticky;
    gpointer results; /* the receiver's */
    GDestroyNotify free_results;
} GppFrameItem;

void gpp_frame_item_free(GppFrameItem *item);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GppFrameItem, gpp_frame_item_free)

/* Items may leave up to `position`, but not from the frame `first_waiting` on. */
typedef struct GppMark {
    guint64 position, first_waiting;
    GThread *thread; /* that sent it */
} GppMark;

/* The event holds a reference to `token`, and so do its copies. */
GstEvent *gpp_mark_to_event(GppMark mark, GObject *token);
bool gpp_mark_from_event(GstEvent *event, GppMark *mark);

/* The query by which the ends find each other. Whoever it is for adds an object and returns FALSE,
 * so that it goes on into every other branch. Returns those objects. */
GPtrArray *gpp_find_frame_peers(GstPad *pad);
/* Adds `self` and returns true, if this is that query and comes from a pad of that direction. */
bool gpp_answer_frame_peers(GstQuery *query, GstPadDirection origin, gpointer self);
bool gpp_is_frame_peers_query(GstQuery *query);

/* The receiver's side. It starts out flushing. */

GppFrameQueue *gpp_frame_queue_new(GstElement *receiver);
/* Any flow but OK ends the sender's wait. Nothing is added while it is FLUSHING. */
void gpp_frame_queue_set_flow(GppFrameQueue *queue, GstFlowReturn flow);
/* The flow of a push, which must not undo a flush that began meanwhile. */
void gpp_frame_queue_report_flow(GppFrameQueue *queue, GstFlowReturn flow);
/* Whether the sender has a numbered pad for each stream. */
bool gpp_frame_queue_is_numbered(GppFrameQueue *queue);
/* The sender's sink pad for a stream, or NULL. */
GstPad *gpp_frame_queue_get_input(GppFrameQueue *queue, int stream);

/* These four need the stream lock of the receiver's sink pad, which keeps a found item alive. */
GppFrameItem *gpp_frame_queue_find(GppFrameQueue *queue, int stream, guint64 serial);
/* Takes the next item that the mark lets go, or any without a mark. The sender takes such items to
 * be under way until gpp_frame_queue_finish(). */
GppFrameItem *gpp_frame_queue_pop(GppFrameQueue *queue, const GppMark *mark);
void gpp_frame_queue_finish(GppFrameQueue *queue);
void gpp_frame_queue_clear(GppFrameQueue *queue);

/* The sender's side. */

void gpp_frame_queue_connect(GppFrameQueue *queue, GstElement *sender, bool numbered);
/* Copies the item, with references of its own. */
void gpp_frame_queue_push(GppFrameQueue *queue, const GppFrameItem *item);
GstFlowReturn gpp_frame_queue_get_flow(GppFrameQueue *queue);
/* The receiver's source pad for a stream, or NULL. */
GstPad *gpp_frame_queue_get_output(GppFrameQueue *queue, int stream, bool numbered);
bool gpp_frame_queue_has_seen(GppFrameQueue *queue, GppMark mark);
/* Whether the latest mark arrived on another thread than it was sent on. */
bool gpp_frame_queue_crosses_threads(GppFrameQueue *queue);
/* Whether an item is under way. */
bool gpp_frame_queue_is_pushing(GppFrameQueue *queue);
/* Hands a mark's event straight to the receiver. */
void gpp_frame_queue_deliver(GppFrameQueue *queue, GstEvent *event);

/* Waits until each stream has fewer than `limit` frames that the mark lets go, or with a limit of
 * 0 until all that it lets go has left. Returns false if the monotonic `deadline` comes first. */
bool gpp_frame_queue_wait(GppFrameQueue *queue, GppMark mark, guint limit, gint64 deadline);
