/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Outlines: regions as users and detectors give them, before margins, edges and alignment. */
#pragma once

#include "kernels/homography.h"

enum {
    GPP_MAX_LANDMARKS = 512
};

typedef enum GppOutlineKind {
    GPP_OUTLINE_BOX,
    GPP_OUTLINE_QUAD,
    GPP_OUTLINE_LANDMARKS,
} GppOutlineKind;

/* All zero, it is an empty box. */
typedef struct GppOutline {
    GppOutlineKind kind;
    GppRect box;
    GppQuad quad;
    GppPoint *landmarks;
    int n_landmarks;
} GppOutline;

/* These give an empty box for one that has no area, or is not finite. Edges are rounded half up. */
GppOutline gpp_outline_of_box(double x, double y, double width, double height);
GppOutline gpp_outline_of_rotated_box(GppPoint center, GppExtent size, double degrees);

/* An array of GppOutline, which owns their landmarks. */
GArray *gpp_outlines_new(void);
void gpp_outlines_add_boxes(GArray *outlines, const GArray *rects);
/* Reads `region-list`. Messages give the cause alone. */
GArray *gpp_parse_outlines(const char *text, GError **error);
/* Fails on the first outline that does not suit a template of so many points, or 0 for none. */
gboolean gpp_outlines_check(const GArray *outlines, int n_template_points, GError **error);

/* Where `align` puts the landmarks. Pixel centres are whole numbers. */
typedef struct GppTemplate {
    GppPoint *points;
    int n_points;  /* 0: regions are not aligned */
    int32_t width; /* of the output that the points are for; 0: they are for any */
} GppTemplate;

/* Free `points` with g_free(). */
gboolean gpp_parse_template(const char *text, GppTemplate *alignment, GError **error);
