/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One opening of a location: a bin of its source, a decoder and, when it is live, a queue. It is
 * thrown away after an outage, and after each picture of a folder. */
#pragma once

#include "gst/elements/src-location.h"
#include "gst/elements/src-queue.h"

typedef struct GppConnectionOptions {
    GstPad *output; /* the ghost pad that the frames leave by */
    GppLiveFlow *flow;
    GstClockTime timeout, latency;
    bool live;
    bool any_transport; /* RTSP may use UDP */
    bool pictures_only;
} GppConnectionOptions;

G_DECLARE_FINAL_TYPE(GppConnection, gpp_connection, GPP, CONNECTION, GstBin)

/* Not floating. Its state is locked, so only the calls below change it. */
GppConnection *gpp_connection_new(const GppLocation *location, const GppConnectionOptions *options,
                                  GError **error);

/* Failures are posted as errors, as is finding no video. */
void gpp_connection_open(GppConnection *self);
/* Blocks while downstream holds a frame. After an outage the server is not told. */
void gpp_connection_close(GppConnection *self, bool is_outage);

/* This can turn out later, as it does for a camera that sends MJPEG over HTTP. */
bool gpp_connection_is_live(GppConnection *self);
/* When a live source was last known to work, by g_get_monotonic_time(). */
gint64 gpp_connection_last_heard(GppConnection *self);
/* Whether an RTSP server described its video, and then sent none of it. */
bool gpp_connection_transport_failed(GppConnection *self);
