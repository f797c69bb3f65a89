/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/decode/results.h"

#include <math.h>

/* Ultralytics considers no more either. It bounds the time that a broken model can take. */
#define MAX_CANDIDATES 30000
/* A box is cut by its tile if it ends within this share of the tile's size from the edge. */
#define CUT_MARGIN 0.02
#define N_CHAINS 128

void gpp_results_init(GppResults *results)
{
    results->list = g_array_new(FALSE, FALSE, sizeof(GppResult));
    results->points = g_array_new(FALSE, FALSE, sizeof(GppLandmark));
}

void gpp_results_clear(GppResults *results)
{
    g_clear_pointer(&results->list, g_array_unref);
    g_clear_pointer(&results->points, g_array_unref);
}

static GppBox box_between(double left, double top, double right, double bottom)
{
    return (GppBox){left, top, MAX(right - left, 0), MAX(bottom - top, 0)};
}

static GppBox intersect(GppBox a, GppBox b)
{
    return box_between(MAX(a.x, b.x), MAX(a.y, b.y), MIN(a.x + a.width, b.x + b.width),
                       MIN(a.y + a.height, b.y + b.height));
}

static GppBox unite(GppBox a, GppBox b)
{
    return box_between(MIN(a.x, b.x), MIN(a.y, b.y), MAX(a.x + a.width, b.x + b.width),
                       MAX(a.y + a.height, b.y + b.height));
}

static double area(GppBox box)
{
    return box.width * box.height;
}

GppBox gpp_points_bounds(const GppLandmark *points, guint n_points)
{
    GppBox bounds = {points[0].at.x, points[0].at.y, 0, 0};
    for (guint i = 1; i < n_points; i++)
        bounds = unite(bounds, (GppBox){points[i].at.x, points[i].at.y, 0, 0});
    return bounds;
}

static bool is_finite(GppLandmark point)
{
    return isfinite(point.at.x + point.at.y + point.confidence);
}

/* A point in the padding can lie beyond a warp's horizon, or out of a lens's sight. It then moves
 * to the picture's edge, with no confidence, so that its detection is not lost. */
static bool point_to_frame(const GppMapping *mapping, GppLandmark *point)
{
    const GppPoint at = point->at;
    const GppRect picture = mapping->scaled;
    if (!is_finite(*point))
        return false;
    point->at = gpp_mapping_point_to_frame(mapping, at);
    if (is_finite(*point))
        return true;
    const GppPoint on_edge = {CLAMP(at.x, picture.x, (double)picture.x + picture.width),
                              CLAMP(at.y, picture.y, (double)picture.y + picture.height)};
    *point = (GppLandmark){gpp_mapping_point_to_frame(mapping, on_edge), 0};
    return is_finite(*point);
}

static bool points_to_frame(const GppMapping *mapping, GppLandmark *points, guint n_points)
{
    for (guint i = 0; i < n_points; i++)
        if (!point_to_frame(mapping, &points[i]))
            return false;
    return true;
}

static bool box_to_frame(const GppResultSlot *slot, GppBox *box)
{
    if (!(box->width > 0 && box->height > 0) || !gpp_mapping_box_to_frame(slot->mapping, box))
        return false;
    *box = intersect(*box, (GppBox){0, 0, slot->frame_width, slot->frame_height});
    return area(*box) > 0;
}

static bool result_to_frame(const GppResults *results, GppResult *result, const GppResultSlot *slot)
{
    /* A class is that of the whole region, also where the slot shows only its middle. */
    if (result->kind == GPP_RESULT_CLASS) {
        const GppRect picture = slot->mapping->scaled;
        result->box = (GppBox){picture.x, picture.y, picture.width, picture.height};
        return isfinite(result->score) && box_to_frame(slot, &result->box);
    }
    const GppBox box = result->box;
    const double right = box.x + box.width, bottom = box.y + box.height;
    GppLandmark corners[] = {
        {{box.x, box.y}}, {{right, box.y}}, {{right, bottom}}, {{box.x, bottom}}};
    if (!isfinite(result->score) || !box_to_frame(slot, &result->box) ||
        (result->n_points &&
         !points_to_frame(slot->mapping, gpp_result_points(results, result), result->n_points)))
        return false;
    result->unclipped =
        points_to_frame(slot->mapping, corners, 4) ? gpp_points_bounds(corners, 4) : result->box;
    return true;
}

void gpp_results_to_frame(GppResults *results, guint first, const GppResultSlot *slot)
{
    GppMapping without_lens = *slot->mapping;
    without_lens.lens = NULL;
    GppResultSlot unbent = *slot;
    unbent.mapping = &without_lens;
    GppBox view = {0, 0, slot->width, slot->height};
    const bool shows_frame = box_to_frame(&unbent, &view);
    guint n_kept = first;
    for (guint i = first; shows_frame && i < results->list->len; i++) {
        GppResult result = *gpp_results_at(results, i);
        result.slot = slot->number;
        result.view = view;
        result.part = result.box;
        result.in_tile = slot->is_tile && box_to_frame(&unbent, &result.part);
        result.is_bent = slot->mapping->lens;
        if (result_to_frame(results, &result, slot))
            *gpp_results_at(results, n_kept++) = result;
    }
    g_array_set_size(results->list, n_kept);
}

static bool boxes_overlap(GppBox a, GppBox b, double iou)
{
    const double shared = area(intersect(a, b));
    return shared > iou * (area(a) + area(b) - shared);
}

typedef struct Sides {
    bool left, top, right, bottom;
} Sides;

static Sides cut_sides(const GppResult *result)
{
    const GppBox box = result->part, view = result->view;
    const double margin_x = CUT_MARGIN * view.width, margin_y = CUT_MARGIN * view.height;
    return (Sides){
        .left = (box.x < view.x + margin_x),
        .top = (box.y < view.y + margin_y),
        .right = (box.x + box.width > view.x + view.width - margin_x),
        .bottom = (box.y + box.height > view.y + view.height - margin_y),
    };
}

/* Tiles that cut an object see different parts of it, but agree where they overlap. Both parts
 * count as longer across a cut, or a pixel's error would keep a sliver from ever agreeing. */
static bool are_parts_of_one(const GppResult *a, const GppResult *b, double iou)
{
    if (a->slot == b->slot || !a->in_tile || !b->in_tile)
        return false;
    const GppBox shared = intersect(a->view, b->view);
    GppBox parts[] = {intersect(a->part, shared), intersect(b->part, shared)};
    if (!(area(intersect(parts[0], parts[1])) > 0))
        return false;
    const Sides of_a = cut_sides(a), of_b = cut_sides(b);
    for (int i = 0; i < 2; i++) {
        if (of_a.left || of_a.right || of_b.left || of_b.right)
            parts[i].width += CUT_MARGIN * MIN(a->view.width, b->view.width);
        if (of_a.top || of_a.bottom || of_b.top || of_b.bottom)
            parts[i].height += CUT_MARGIN * MIN(a->view.height, b->view.height);
    }
    return boxes_overlap(parts[0], parts[1], iou);
}

/* Takes the other box's word for each side on which the tile cuts the kept one. Through a lens, a
 * longer box bulges on its other sides too. */
static void join_parts(GppResult *kept, const GppResult *other)
{
    const Sides cut = cut_sides(kept);
    const GppBox part = kept->part, both = unite(part, other->part);
    const GppBox right = cut.right ? both : part, bottom = cut.bottom ? both : part;
    kept->part = box_between(cut.left ? both.x : part.x, cut.top ? both.y : part.y,
                             right.x + right.width, bottom.y + bottom.height);
    if (!kept->is_bent)
        kept->box = kept->part;
    else if (cut.left || cut.top || cut.right || cut.bottom)
        kept->box = unite(kept->box, other->box);
    kept->unclipped = unite(kept->unclipped, kept->box);
    kept->view = unite(kept->view, other->view);
}

static bool can_be_duplicates(const GppResult *a, const GppResult *b)
{
    return a->label_id == b->label_id && !(a->is_final && a->slot == b->slot);
}

static bool absorbs(GppResult *kept, const GppResult *other, double iou)
{
    if (!can_be_duplicates(kept, other))
        return false;
    if (!are_parts_of_one(kept, other, iou))
        return boxes_overlap(kept->unclipped, other->unclipped, iou);
    join_parts(kept, other);
    return true;
}

/* The kept boxes are chained by class, best first, so that a box meets few of other classes. */
static guint suppress_boxes(GppResult *list, guint count, double iou, guint max_results)
{
    guint heads[N_CHAINS] = {0}; /* links count from 1, and 0 ends a chain */
    g_autofree guint *next = g_new0(guint, MIN(count, max_results));
    guint n_kept = 0;
    for (guint i = 0; i < count && n_kept < max_results; i++) {
        guint *link = &heads[list[i].label_id % N_CHAINS];
        while (*link && !absorbs(&list[*link - 1], &list[i], iou))
            link = &next[*link - 1];
        if (!*link) {
            list[n_kept] = list[i];
            *link = ++n_kept;
        }
    }
    return n_kept;
}

/* The mean and covariance of a quad's points. */
typedef struct Gaussian {
    double x, y, xx, yy, xy;
} Gaussian;

static Gaussian gaussian_of(const GppLandmark corners[4])
{
    const GppPoint a = corners[0].at, b = corners[1].at, c = corners[2].at;
    const GppPoint across = {b.x - a.x, b.y - a.y}, down = {c.x - b.x, c.y - b.y};
    return (Gaussian){
        (a.x + c.x) / 2, (a.y + c.y) / 2, (across.x * across.x + down.x * down.x) / 12,
        (across.y * across.y + down.y * down.y) / 12, (across.x * across.y + down.x * down.y) / 12};
}

static double determinant(Gaussian g)
{
    return g.xx * g.yy - g.xy * g.xy;
}

/* Whether the Bhattacharyya distance is below the limit. Its second term is never negative. */
static bool gaussians_are_near(Gaussian a, Gaussian b, double limit)
{
    const Gaussian d = {a.x - b.x, a.y - b.y, a.xx + b.xx, a.yy + b.yy, a.xy + b.xy};
    const double by_place =
        (d.yy * d.x * d.x - 2 * d.xy * d.x * d.y + d.xx * d.y * d.y) / (4 * determinant(d));
    return by_place < limit &&
           by_place + log(determinant(d) / (4 * sqrt(determinant(a) * determinant(b)))) / 2 < limit;
}

/* As Ultralytics does it: the overlap is ProbIoU, 1 - sqrt(1 - exp(-distance)), and a box that is
 * dropped still suppresses worse ones. */
static guint suppress_quads(GppResults *results, guint count, double iou, guint max_results)
{
    const double limit = -log(1 - (1 - iou) * (1 - iou));
    g_autofree GppResult *all = g_memdup2(results->list->data, count * sizeof *all);
    g_autofree Gaussian *shapes = g_new(Gaussian, count);
    guint n_kept = 0;
    for (guint i = 0; i < count && n_kept < max_results; i++) {
        shapes[i] = gaussian_of(gpp_result_points(results, &all[i]));
        bool is_new = true;
        for (guint k = 0; is_new && k < i; k++)
            is_new = !(can_be_duplicates(&all[k], &all[i]) &&
                       gaussians_are_near(shapes[k], shapes[i], limit));
        if (is_new)
            *gpp_results_at(results, n_kept++) = all[i];
    }
    return n_kept;
}

static int compare_scores(gconstpointer a, gconstpointer b)
{
    const float first = ((const GppResult *)a)->score, second = ((const GppResult *)b)->score;
    return (first < second) - (first > second);
}

/* The results of a frame come from one model, so they are of one kind. */
void gpp_results_suppress(GppResults *results, double iou, guint max_results)
{
    if (!results->list->len)
        return;
    g_array_sort(results->list, compare_scores);
    GppResult *list = gpp_results_at(results, 0);
    guint count = MIN(results->list->len, MAX_CANDIDATES);
    if (list->kind == GPP_RESULT_QUAD)
        count = suppress_quads(results, count, iou, max_results);
    else if (list->kind != GPP_RESULT_CLASS)
        count = suppress_boxes(list, count, iou, max_results);
    g_array_set_size(results->list, MIN(count, max_results));
}
