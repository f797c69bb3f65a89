/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How an element that makes tensors hands its frames to every gpupostproc downstream.
 *
 * Frames and their events go round the model, through a GppFrameQueue. After a frame's tensors, a
 * mark follows them down the tensor's path as a serialized event, and the frame leaves gpupostproc
 * when the mark arrives. So it makes no difference whether a frame gave no tensor, gave several,
 * or lost them in a leaky queue.
 *
 * With no gpupostproc downstream every call does nothing, and no frame is held. Calls are for the
 * thread that pushes the tensors, unless they say otherwise. Those that send a mark can block as a
 * push does, so no lock of the element's may be held. */
#pragma once

#include <gst/gst.h>
#include <stdbool.h>

#define GPP_NO_FRAME G_MAXUINT64

typedef struct GppFrameSender GppFrameSender;

/* With `numbered`, stream n enters by the pad sink_n and leaves gpupostproc by src_n. Otherwise
 * there is only stream 0, from `sink` to `src`. The pad must outlive the sender. */
GppFrameSender *gpp_frame_sender_new(GstPad *tensor_pad, bool numbered);
void gpp_frame_sender_free(GppFrameSender *sender);
/* For when the element has stopped. */
void gpp_frame_sender_reset(GppFrameSender *sender);
/* For when a sink pad is released. Any thread. */
void gpp_frame_sender_remove_stream(GppFrameSender *sender, int stream);

/* Whether there is a gpupostproc downstream. */
bool gpp_frame_sender_is_connected(const GppFrameSender *sender);
/* How many frames can wait for one tensor, as they do in a batch of frames. It is 1 until set. */
void gpp_frame_sender_set_span(GppFrameSender *sender, guint n_frames);

/* Takes note of a sink pad's event, in order with its frames, before the element changes or
 * forwards it. Any event may be given, and it is only borrowed. Sends a mark. */
void gpp_frame_sender_add_event(GppFrameSender *sender, int stream, GstEvent *event);

/* Borrows every frame that is to leave gpupostproc, a skipped one too, before any tensor of it is
 * pushed. `serial` is the one that its slots have in the tensor's meta. */
void gpp_frame_sender_add_frame(GppFrameSender *sender, int stream, guint64 serial,
                                GstBuffer *frame);

/* Says that all tensors of the frames added so far have been pushed, but for the frames from the
 * serial `first_waiting` on, or GPP_NO_FRAME. Sends a mark, waits while too many frames are in
 * flight, and returns the flow of the frames downstream. The element should have dropped its own
 * references to the frames, so that results can be attached in place. Call it after a GAP too. */
GstFlowReturn gpp_frame_sender_release(GppFrameSender *sender, guint64 first_waiting);

/* For every query on any pad, first of all. If true, the element must return FALSE and not forward
 * the query: it is the one by which the two ends find each other. Any thread. */
bool gpp_frame_sender_claim_query(GppFrameSender *sender, GstQuery *query);

/* For every query on a sink pad, after the element has answered it with the result `answered`.
 * Narrows caps, accept-caps and allocation answers to what suits the frames' way on from
 * gpupostproc too, and passes a drain on. Returns the query's result. Any thread, unless the query
 * is serialized: that sends a mark, and waits for the stream's released frames to leave. */
gboolean gpp_frame_sender_pass_query(GppFrameSender *sender, int stream, GstQuery *query,
                                     gboolean answered);

/* Makes the answer to an allocation query ask for that many more buffers. */
void gpp_allocation_add_held_buffers(GstQuery *query, guint held);
