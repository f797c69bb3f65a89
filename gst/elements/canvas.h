/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A transparent picture of a frame's size, on which Cairo and Pango draw regions. It remembers
 * where it was drawn on, so that the time for a frame follows the drawing and not the frame. */
#pragma once

#include <gst/video/video.h>

#include "kernels/error.h"
#include "kernels/mapping.h"

/* All coordinates are in the visible frame, as it is stored. */
typedef struct GppFigure {
    GppRect box;
    guint color; /* any number: equal ones give equal colours */
    char *text;  /* UTF-8, or NULL */
    bool is_quad;
    GppPoint quad[4];
    GArray *landmarks; /* GppPoint, of which those that are NaN are hidden; or NULL */
} GppFigure;

typedef struct GppCanvasStyle {
    const char *font; /* as Pango describes one; without a size, that follows the frame */
    int line_width;   /* 0: it follows the frame */
    /* How the frame will be shown. Text is upright and undistorted then. */
    GppOrientation orientation;
    double pixel_aspect;
} GppCanvasStyle;

typedef struct GppCanvas GppCanvas;

GppCanvas *gpp_canvas_new(void);
void gpp_canvas_free(GppCanvas *canvas);

/* Replaces the drawing. Earlier figures get the better places for their labels. */
gboolean gpp_canvas_draw(GppCanvas *canvas, int width, int height, const GppCanvasStyle *style,
                         const GppFigure *figures, guint n_figures, GError **error);

/* The visible frame starts at x, y in `frame`. Returns false if GStreamer cannot blend its format.
 */
bool gpp_canvas_blend(GppCanvas *canvas, GstVideoFrame *frame, int x, int y);
/* Adds copies of what was drawn. */
void gpp_canvas_compose(GppCanvas *canvas, GstVideoOverlayComposition *composition);
