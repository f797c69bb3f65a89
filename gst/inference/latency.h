/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The model's time, as a part of a live pipeline's latency. Without it every frame of a slow model
 * is late at a sink that follows the clock, and a video sink shows one a second. */
#pragma once

#include <gst/gst.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct GppModelLatency {
    GstClockTime runs[5]; /* the latest, for the streaming thread */
    guint64 n_runs;
    _Atomic GstClockTime needed, declared;
    atomic_bool is_live;
} GppModelLatency;

/* Takes note of how long a run took, where tensors come `interval` apart. Returns whether the
 * pipeline should ask for the latency again, which is seldom. */
bool gpp_model_latency_add_run(GppModelLatency *latency, GstClockTime run, GstClockTime interval);

/* Adds to upstream's answer to a latency query. */
void gpp_model_latency_declare(GppModelLatency *latency, GstQuery *query);

/* Takes a latency event, and returns the one for upstream, without the model's part. gpusrc and
 * gpubatch keep a frame until that time, so it must be when the model has to start. */
GstEvent *gpp_model_latency_deduct(const GppModelLatency *latency, GstEvent *event);
