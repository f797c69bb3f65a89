/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/outlines.h"

#include <math.h>
#include <string.h>

#include "lib/settings/text/numbers.h"

/* InsightFace's: the eyes, the nose and the corners of the mouth, left to right on screen. */
#define ARCFACE_WIDTH 112
static const GppPoint arcface_points[] = {{38.2946, 51.6963},
                                          {73.5318, 51.5014},
                                          {56.0252, 71.7366},
                                          {41.5493, 92.3655},
                                          {70.7299, 92.2041}};

static int32_t round_edge(double edge)
{
    const int32_t furthest = G_MAXINT32 / 2;
    return (int32_t)CLAMP(floor(edge + 0.5), -furthest, furthest);
}

GppOutline gpp_outline_of_box(double x, double y, double width, double height)
{
    if (!(width > 0 && height > 0 && isfinite(x + y + width + height)))
        return (GppOutline){0};
    const int32_t left = round_edge(x), top = round_edge(y);
    return (GppOutline){
        .box = {left, top, round_edge(x + width) - left, round_edge(y + height) - top}};
}

GppOutline gpp_outline_of_rotated_box(GppPoint center, GppExtent size, double degrees)
{
    if (!(size.width > 0 && size.height > 0))
        return (GppOutline){0};
    return (GppOutline){GPP_OUTLINE_QUAD,
                        .quad = gpp_quad_of_rotated_box(center, size, degrees * G_PI / 180)};
}

static void clear_outline(gpointer outline)
{
    g_free(((GppOutline *)outline)->landmarks);
}

GArray *gpp_outlines_new(void)
{
    GArray *outlines = g_array_new(FALSE, TRUE, sizeof(GppOutline));
    g_array_set_clear_func(outlines, clear_outline);
    return outlines;
}

void gpp_outlines_add_boxes(GArray *outlines, const GArray *rects)
{
    for (guint i = 0; i < rects->len; i++) {
        const GppOutline outline = {.box = g_array_index(rects, GppRect, i)};
        g_array_append_val(outlines, outline);
    }
}

static gboolean add_boxes(GArray *outlines, const char *text, GError **error)
{
    g_autoptr(GArray) rects = gpp_parse_rects(text, error);
    if (rects)
        gpp_outlines_add_boxes(outlines, rects);
    return rects != NULL;
}

static gboolean take_points(const GArray *numbers, GppPoint **points, int *n_points, GError **error)
{
    if (numbers->len < 4 || numbers->len % 2)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "there are %u numbers; give x,y of two points or more", numbers->len);
    if (numbers->len / 2 > GPP_MAX_LANDMARKS)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "there are %u points, and the limit is %d",
                        numbers->len / 2, GPP_MAX_LANDMARKS);
    *n_points = (int)numbers->len / 2;
    *points = g_memdup2(numbers->data, *n_points * sizeof(GppPoint));
    return TRUE;
}

static gboolean make_shape(const char *name, const GArray *numbers, GppOutline *outline,
                           GError **error)
{
    const double *n = (const double *)numbers->data;
    if (!g_ascii_strcasecmp(name, "points")) {
        outline->kind = GPP_OUTLINE_LANDMARKS;
        return take_points(numbers, &outline->landmarks, &outline->n_landmarks, error);
    }
    if (!g_ascii_strcasecmp(name, "quad")) {
        if (numbers->len != 8)
            return gpp_fail(error, GPP_ERROR_SETTINGS,
                            "a quad has eight numbers, x,y of each corner, and not %u",
                            numbers->len);
        outline->kind = GPP_OUTLINE_QUAD;
        memcpy(&outline->quad, n, sizeof outline->quad);
        return TRUE;
    }
    if (g_ascii_strcasecmp(name, "rotated"))
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "\"%.40s:\" is no shape; there are rotated:, quad: and points:", name);
    if (numbers->len != 5)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "a rotated box has five numbers, cx,cy,w,h,degrees, and not %u",
                        numbers->len);
    *outline = gpp_outline_of_rotated_box((GppPoint){n[0], n[1]}, (GppExtent){n[2], n[3]}, n[4]);
    return TRUE;
}

static gboolean add_entry(GArray *outlines, char *entry, GError **error)
{
    char *colon = strchr(entry, ':');
    if (!colon)
        return add_boxes(outlines, entry, error);

    /* A program prints what its detector gave, and one such region must not stop the stream. */
    GppOutline outline = {0};
    *colon = '\0';
    if (!strcasestr(colon + 1, "nan") && !strcasestr(colon + 1, "inf")) {
        g_autoptr(GArray) numbers = gpp_parse_numbers(colon + 1, error);
        if (!numbers || !make_shape(g_strstrip(entry), numbers, &outline, error))
            return FALSE;
    }
    g_array_append_val(outlines, outline);
    return TRUE;
}

GArray *gpp_parse_outlines(const char *text, GError **error)
{
    g_autoptr(GArray) outlines = gpp_outlines_new();
    if (!strchr(text, ':'))
        return add_boxes(outlines, text, error) ? g_steal_pointer(&outlines) : NULL;

    g_auto(GStrv) entries = g_strsplit_set(text, ";\r\n", -1);
    for (char **entry = entries; *entry; entry++) {
        if (!add_entry(outlines, *entry, error)) {
            g_prefix_error(error, "region %u: ", outlines->len + 1);
            return NULL;
        }
    }
    return g_steal_pointer(&outlines);
}

gboolean gpp_outlines_check(const GArray *outlines, int n_template_points, GError **error)
{
    for (guint i = 0; i < outlines->len; i++) {
        const GppOutline *outline = &g_array_index(outlines, GppOutline, i);
        const bool is_empty = outline->kind == GPP_OUTLINE_BOX && !outline->box.width;
        if (!n_template_points && outline->kind == GPP_OUTLINE_LANDMARKS)
            return gpp_fail(error, GPP_ERROR_SETTINGS,
                            "region %u has landmarks, but align is not set", i + 1);
        if (n_template_points && outline->n_landmarks != n_template_points && !is_empty)
            return gpp_fail(error, GPP_ERROR_SETTINGS,
                            "region %u has %d landmarks, but align has %d points", i + 1,
                            outline->n_landmarks, n_template_points);
    }
    return TRUE;
}

gboolean gpp_parse_template(const char *text, GppTemplate *alignment, GError **error)
{
    g_autofree char *word = g_strstrip(g_strdup(text));
    *alignment = (GppTemplate){0};
    if (!g_ascii_strcasecmp(word, "none"))
        return TRUE;
    if (!g_ascii_strcasecmp(word, "arcface")) {
        *alignment = (GppTemplate){g_memdup2(arcface_points, sizeof arcface_points),
                                   G_N_ELEMENTS(arcface_points), ARCFACE_WIDTH};
        return TRUE;
    }
    if (g_ascii_isalpha(*word))
        return gpp_fail(error, GPP_ERROR_SETTINGS, "expected none, arcface or x,y of each point");

    g_autoptr(GArray) numbers = gpp_parse_numbers(text, error);
    if (!numbers || !take_points(numbers, &alignment->points, &alignment->n_points, error))
        return FALSE;
    /* A template in fractions of the output would squeeze every region into its corner. */
    double spread = 0;
    for (int i = 1; i < alignment->n_points; i++)
        spread = fmax(spread, hypot(alignment->points[i].x - alignment->points[0].x,
                                    alignment->points[i].y - alignment->points[0].y));
    return spread > G_SQRT2 || gpp_fail(error, GPP_ERROR_SETTINGS,
                                        "the points lie within one pixel; give them in pixels of "
                                        "the output");
}
