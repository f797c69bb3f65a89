/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpusrc: the element is in gpusrc.c, and the thread that opens and closes its one child, a
 * GppConnection, in src-thread.c. The pipeline sees nothing of that child's states, and hears of
 * its troubles only through that thread. */
#pragma once

#include "gst/elements/src-connection.h"

typedef struct GstGpuSrc {
    GstBin parent;
    GstPad *pad;
    GThread *thread;
    GppLocation *location; /* from READY to PAUSED on */

    /* The properties, under the object's lock. */
    char *uri;
    GstClockTime timeout, latency;
    bool treat_as_live;

    _Atomic guint64 frames, outages, skipped;
    GppLiveFlow flow;
    _Atomic GstClockTime reported_latency;
    atomic_bool live;

    GMutex lock;
    GCond changed;
    bool playing, paused; /* paused: since the connection was opened */
    bool stopping;
    GstEvent *eos;       /* the application's */
    bool ended;          /* the connection's stream */
    GstMessage *failure; /* the connection's first error */

    /* The thread's, and the connection's streaming thread's while it is open. */
    GstTagList *picture_tags;
    guint64 frames_at_opening;
} GstGpuSrc;

/* Posts its own error. */
bool gpp_src_start(GstGpuSrc *self);
void gpp_src_stop(GstGpuSrc *self);
void gpp_src_set_playing(GstGpuSrc *self, bool playing);
/* Takes an EOS, which the thread sends once it has closed the connection. */
void gpp_src_end(GstGpuSrc *self, GstEvent *eos);

/* Borrows a child's message, and returns whether it may go on to the pipeline. */
bool gpp_src_filter_message(GstGpuSrc *self, GstMessage *message);
/* A probe for the buffers and events that reach the inner side of the pad. */
GstPadProbeReturn gpp_src_filter_output(GstPad *inside, GstPadProbeInfo *info, gpointer element);
/* Takes the error. */
void gpp_src_post_error(GstGpuSrc *self, GError *error);
