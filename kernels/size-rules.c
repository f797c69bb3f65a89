/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sizes that follow a picture. A pixel more or less moves every sample, so each rule repeats the
 * order of operations, and thus the roundings, of the transformers classes that use it. */
#include <math.h>

#include "kernels/geometry.h"

double gpp_round(double number, GppRounding rounding)
{
    if (rounding == GPP_ROUNDING_HALF_EVEN)
        return nearbyint(number);
    if (rounding == GPP_ROUNDING_UP)
        return ceil(number);
    return floor(rounding == GPP_ROUNDING_HALF_UP ? number + 0.5 : number);
}

double gpp_round_to_multiple(double side, int32_t multiple, GppRounding rounding)
{
    multiple = MAX(multiple, 1);
    return MAX(gpp_round(side / multiple, rounding), 1) * multiple;
}

static GppExtent scaled(GppExtent size, double ratio, GppRounding rounding)
{
    return (GppExtent){gpp_round(size.width * ratio, rounding),
                       gpp_round(size.height * ratio, rounding)};
}

static GppExtent between_edges(const GppSizeRule *rule, double shorter, double longer, bool upright)
{
    double exact = rule->shortest_edge;
    if (rule->longest_edge && longer / shorter * exact > rule->longest_edge)
        exact = rule->longest_edge * shorter / longer;
    /* A shorter side that is already right leaves the picture alone, but for YOLOS's upright ones.
     */
    const bool kept = nearbyint(exact) == shorter && !(upright && rule->kind == GPP_SIZE_YOLOS);
    return (GppExtent){floor(kept ? longer : exact * longer / shorter), nearbyint(exact)};
}

/* The rules that treat both orientations alike. Returns the size of the picture lying flat. */
static GppExtent by_edges(const GppSizeRule *rule, double shorter, double longer, bool upright)
{
    const double least = rule->shortest_edge, most = rule->longest_edge;
    switch (rule->kind) {
    case GPP_SIZE_SHORT_EDGE:
        return scaled((GppExtent){longer, shorter}, least / shorter, rule->rounding);
    case GPP_SIZE_LONG_EDGE:
        return (GppExtent){most, MAX(gpp_round(shorter * (most / longer), rule->rounding), least)};
    case GPP_SIZE_LONG_EDGE_BY_ASPECT:
        return (GppExtent){most, floor(most * (shorter / longer))};
    case GPP_SIZE_VILT: {
        const GppExtent size = {longer * (least / shorter), least};
        return scaled(size, size.width > most ? most / size.width : 1, GPP_ROUNDING_HALF_UP);
    }
    case GPP_SIZE_IDEFICS2:
        if (longer > most)
            shorter = floor(upright ? most * (shorter / longer) : most / (longer / shorter));
        return (GppExtent){MAX(MIN(longer, most), least), MAX(shorter, least)};
    case GPP_SIZE_GROW: {
        const GppExtent size =
            scaled((GppExtent){longer, shorter}, MAX(least / shorter, 1), GPP_ROUNDING_DOWN);
        return scaled(size, most ? MIN(most / size.width, 1) : 1, GPP_ROUNDING_DOWN);
    }
    default:
        return between_edges(rule, shorter, longer, upright);
    }
}

static GppExtent before_multiple(const GppSizeRule *rule, GppExtent source)
{
    const double w = source.width, h = source.height, shorter = MIN(w, h);
    const double across = rule->box_width / w, down = rule->box_height / h;
    switch (rule->kind) {
    case GPP_SIZE_NONE:
    case GPP_SIZE_SOURCE:
    case GPP_SIZE_QWEN: {
        const GppExtent whole = scaled(source, 1, GPP_ROUNDING_HALF_UP);
        return (GppExtent){MAX(whole.width, 1), MAX(whole.height, 1)};
    }
    case GPP_SIZE_QWEN_GROWN:
        if (shorter >= rule->multiple)
            return source;
        return scaled(source, rule->multiple / shorter, rule->rounding);
    case GPP_SIZE_BOX:
        return (GppExtent){rule->box_width, rule->box_height};
    case GPP_SIZE_WITHIN_BOX:
        return scaled(source, MIN(across, down), GPP_ROUNDING_DOWN);
    case GPP_SIZE_SHRINK:
        return scaled(source, MIN(MIN(across, down), 1), GPP_ROUNDING_DOWN);
    case GPP_SIZE_PIXTRAL: {
        const double excess = MAX(MAX(w / rule->box_width, h / rule->box_height), 1);
        return (GppExtent){floor(w / excess), floor(h / excess)};
    }
    case GPP_SIZE_NEAR_BOX: {
        const double ratio = fabs(1 - across) < fabs(1 - down) ? across : down;
        return (GppExtent){w * ratio, h * ratio};
    }
    default: {
        const GppExtent flat = by_edges(rule, shorter, MAX(w, h), w < h);
        return w < h ? (GppExtent){flat.height, flat.width} : flat;
    }
    }
}

static GppExtent to_multiple(GppExtent size, int32_t multiple, GppRounding rounding)
{
    return (GppExtent){gpp_round_to_multiple(size.width, multiple, rounding),
                       gpp_round_to_multiple(size.height, multiple, rounding)};
}

GppExtent gpp_size_by_rule(const GppSizeRule *rule, GppExtent source)
{
    const GppExtent size = before_multiple(rule, source);
    const GppExtent rounded = to_multiple(size, rule->multiple, rule->multiple_rounding);

    /* Qwen2-VL lets a very thin side round to 0, which is below any budget. */
    const bool vanishes =
        rule->kind == GPP_SIZE_QWEN && 2 * MIN(size.width, size.height) <= rule->multiple;
    const double frames = MAX(rule->budget_frames, 1);
    const double pixels = vanishes ? 0 : frames * rounded.width * rounded.height;
    const double exact_pixels = frames * size.width * size.height;
    if (rule->max_pixels && pixels > rule->max_pixels) {
        const double excess = sqrt(exact_pixels / rule->max_pixels);
        return to_multiple((GppExtent){size.width / excess, size.height / excess}, rule->multiple,
                           GPP_ROUNDING_DOWN);
    }
    if (pixels < rule->min_pixels) {
        const double lack = sqrt(rule->min_pixels / MAX(exact_pixels, 1));
        return to_multiple((GppExtent){size.width * lack, size.height * lack}, rule->multiple,
                           GPP_ROUNDING_UP);
    }
    return rounded;
}
