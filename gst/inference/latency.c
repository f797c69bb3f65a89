/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/inference/latency.h"

#include <stdlib.h>
#include <string.h>

/* Sinks allow for more than this by themselves. */
#define NEGLIGIBLE (5 * GST_MSECOND)

static int compare_times(const void *a, const void *b)
{
    const GstClockTime first = *(const GstClockTime *)a, second = *(const GstClockTime *)b;
    return (first > second) - (first < second);
}

/* The median, since a first run or a hiccup may take a hundred times as long. Runs that are still
 * to come count as 0. */
static GstClockTime typical_run(const GppModelLatency *latency)
{
    GstClockTime runs[G_N_ELEMENTS(latency->runs)];
    memcpy(runs, latency->runs, sizeof runs);
    qsort(runs, G_N_ELEMENTS(runs), sizeof *runs, compare_times);
    return runs[G_N_ELEMENTS(runs) / 2];
}

bool gpp_model_latency_add_run(GppModelLatency *latency, GstClockTime run, GstClockTime interval)
{
    latency->runs[latency->n_runs++ % G_N_ELEMENTS(latency->runs)] = run;
    run = typical_run(latency);
    /* A model that keeps up must stay within the interval, or upstream would take it for a slow
     * one. A frame for one that does not has waited for up to two intervals. */
    const bool keeps_up = run <= interval;
    const GstClockTime least = keeps_up ? MIN(run, interval * 7 / 8) : run + 2 * interval;
    const GstClockTime ample = keeps_up ? MIN(run * 5 / 4, interval * 7 / 8) : least + run / 4;
    if (least <= latency->needed + NEGLIGIBLE && latency->needed <= 2 * ample + NEGLIGIBLE)
        return false;
    latency->needed = ample;
    return latency->is_live;
}

void gpp_model_latency_declare(GppModelLatency *latency, GstQuery *query)
{
    gboolean live;
    GstClockTime least, most;
    gst_query_parse_latency(query, &live, &least, &most);
    const GstClockTime ours = live ? latency->needed : 0;
    latency->is_live = live;
    latency->declared = ours;
    gst_query_set_latency(query, live, least + ours,
                          GST_CLOCK_TIME_IS_VALID(most) ? most + ours : most);
}

GstEvent *gpp_model_latency_deduct(const GppModelLatency *latency, GstEvent *event)
{
    GstClockTime total;
    gst_event_parse_latency(event, &total);
    const GstClockTime ours = latency->declared;
    if (total <= ours)
        return event;
    GstEvent *rest = gst_event_new_latency(total - ours);
    gst_event_set_seqnum(rest, gst_event_get_seqnum(event));
    gst_event_unref(event);
    return rest;
}
