/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/stats.h"

void gpp_stats_init(GppStats *stats)
{
    *stats = (GppStats){0};
    g_mutex_init(&stats->lock);
}

void gpp_stats_clear(GppStats *stats)
{
    g_mutex_clear(&stats->lock);
}

void gpp_stats_reset(GppStats *stats)
{
    g_mutex_lock(&stats->lock);
    stats->total = (GppTally){0};
    g_mutex_unlock(&stats->lock);
    gpp_stats_set_backend(stats, NULL);
}

void gpp_stats_add(GppStats *stats, const GppTally *tally)
{
    GppTally *total = &stats->total;
    g_mutex_lock(&stats->lock);
    total->frames += tally->frames;
    total->bytes_copied += tally->bytes_copied;
    total->processing_time += tally->processing_time;
    total->dropped += tally->dropped;
    total->regions_skipped += tally->regions_skipped;
    if (tally->input.name)
        total->input = tally->input;
    if (tally->output.name)
        total->output = tally->output;
    if (tally->color.range)
        total->color = tally->color;
    g_mutex_unlock(&stats->lock);
}

void gpp_stats_set_backend(GppStats *stats, const char *name)
{
    g_atomic_pointer_set(&stats->backend, g_intern_string(name));
}

const char *gpp_stats_backend(GppStats *stats)
{
    return g_atomic_pointer_get(&stats->backend);
}

static char *describe_route(GppRouteUse route)
{
    return g_strconcat(route.name ? route.name : "none", route.copied ? "+copy" : "", NULL);
}

void gpp_stats_describe_color(GstStructure *stats, GppColorInUse color)
{
    if (color.range)
        gst_structure_set(stats, "color-matrix", G_TYPE_STRING, color.matrix, "color-range",
                          G_TYPE_STRING, color.range, "color-matrix-guessed", G_TYPE_BOOLEAN,
                          color.matrix_guessed, "color-range-guessed", G_TYPE_BOOLEAN,
                          color.range_guessed, NULL);
}

GstStructure *gpp_stats_to_structure(GppStats *stats, bool with_dropped)
{
    g_mutex_lock(&stats->lock);
    const GppTally total = stats->total;
    g_mutex_unlock(&stats->lock);

    g_autofree char *input = describe_route(total.input), *output = describe_route(total.output);
    GstStructure *structure = gst_structure_new(
        "gpupreproc-stats", "frames", G_TYPE_UINT64, total.frames, "bytes-copied", G_TYPE_UINT64,
        total.bytes_copied, "processing-time", G_TYPE_UINT64, total.processing_time, "input-route",
        G_TYPE_STRING, input, "output-route", G_TYPE_STRING, output, "regions-skipped",
        G_TYPE_UINT64, total.regions_skipped, NULL);
    gpp_stats_describe_color(structure, total.color);
    if (with_dropped)
        gst_structure_set(structure, "dropped", G_TYPE_UINT64, total.dropped, NULL);
    return structure;
}
