/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/canvas.h"

#include <math.h>
#include <pango/pangocairo.h>
#include <string.h>

enum {
    /* What was drawn on is known in square cells. Their size is a multiple of any subsampling. */
    CELL = 16,
    /* The drawing is recorded, and becomes pixels a strip at a time: a whole 4K frame of them would
     * take 32 MiB. */
    STRIP_ROWS = 8 * CELL,
    MAX_TEXT_CHARACTERS = 200,
    COCO_LANDMARKS = 17,
};

struct GppCanvas {
    PangoLayout *layout;
    cairo_surface_t *recording, *strip;
    int width, height, columns, rows;
    guint8 *cells; /* whether each was drawn on */
};

typedef struct Color {
    double red, green, blue;
} Color;

/* One frame's drawing. */
typedef struct Drawing {
    GppCanvas *canvas;
    cairo_t *cairo;
    double line_width, text_size;
    /* Labels are laid out on the picture as it will be shown. */
    GppMapping to_shown;
    cairo_region_t *labelled;
} Drawing;

static Color color_of(const GppFigure *figure)
{
    static const guint32 palette[] = {0x2f9bff, 0xff8a1e, 0x2ed573, 0xff4f81, 0xffd32a, 0xa66bff,
                                      0x19d3da, 0xf5453d, 0xa4e22e, 0xff7ce5, 0x5468ff, 0xe0b07a};
    const guint32 rgb = palette[figure->color % G_N_ELEMENTS(palette)];
    return (Color){(rgb >> 16) / 255.0, (rgb >> 8 & 255) / 255.0, (rgb & 255) / 255.0};
}

static void set_color(const Drawing *drawing, Color color)
{
    cairo_set_source_rgb(drawing->cairo, color.red, color.green, color.blue);
}

GppCanvas *gpp_canvas_new(void)
{
    GppCanvas *canvas = g_new0(GppCanvas, 1);
    /* The default font map belongs to a thread, and streaming threads come and go. */
    PangoFontMap *fonts = pango_cairo_font_map_new();
    PangoContext *context = pango_font_map_create_context(fonts);
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    pango_cairo_context_set_font_options(context, options);
    cairo_font_options_destroy(options);
    canvas->layout = pango_layout_new(context);
    g_object_unref(context);
    g_object_unref(fonts);
    pango_layout_set_single_paragraph_mode(canvas->layout, TRUE);
    pango_layout_set_ellipsize(canvas->layout, PANGO_ELLIPSIZE_END);
    pango_layout_set_auto_dir(canvas->layout, FALSE);
    return canvas;
}

void gpp_canvas_free(GppCanvas *canvas)
{
    g_object_unref(canvas->layout);
    cairo_surface_destroy(canvas->recording);
    cairo_surface_destroy(canvas->strip);
    g_free(canvas->cells);
    g_free(canvas);
}

static int cell_at(double position, int n_cells)
{
    return (int)CLAMP(position / CELL, 0, n_cells - 1);
}

static void mark_box(GppCanvas *canvas, GppBox box, double margin)
{
    const int left = cell_at(box.x - margin, canvas->columns);
    const int right = cell_at(box.x + box.width + margin, canvas->columns);
    const int bottom = cell_at(box.y + box.height + margin, canvas->rows);
    for (int row = cell_at(box.y - margin, canvas->rows); row <= bottom; row++)
        memset(canvas->cells + (size_t)row * canvas->columns + left, 1, right - left + 1);
}

static void mark_line(GppCanvas *canvas, GppPoint from, GppPoint to, double margin)
{
    const double across = to.x - from.x, down = to.y - from.y;
    const int n_steps = 1 + (int)(fmin(fabs(across), fabs(down)) / CELL);
    for (int i = 0; i < n_steps; i++)
        mark_box(canvas,
                 (GppBox){from.x + across * (i + (across < 0)) / n_steps,
                          from.y + down * (i + (down < 0)) / n_steps, fabs(across) / n_steps,
                          fabs(down) / n_steps},
                 margin);
}

static bool is_marked(const GppCanvas *canvas, int column, int row, int size)
{
    for (int y = row; y < MIN(row + size, canvas->rows); y++)
        if (memchr(canvas->cells + (size_t)y * canvas->columns + column, 1,
                   MIN(size, canvas->columns - column)))
            return true;
    return false;
}

/* Rectangles that cover the drawing in a strip, made of squares of `size` cells a side. */
static cairo_region_t *find_drawn(const GppCanvas *canvas, int top, int size)
{
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(cairo_rectangle_int_t));
    for (int row = top / CELL; row < MIN((top + STRIP_ROWS) / CELL, canvas->rows); row += size) {
        for (int column = 0; column < canvas->columns; column += size) {
            cairo_rectangle_int_t run = {column * CELL, row * CELL};
            while (column < canvas->columns && is_marked(canvas, column, row, size))
                column += size;
            run.width = MIN(column * CELL, canvas->width) - run.x;
            run.height = MIN(size * CELL, canvas->height - run.y);
            if (run.width)
                g_array_append_val(runs, run);
        }
    }
    return cairo_region_create_rectangles((cairo_rectangle_int_t *)runs->data, (int)runs->len);
}

static gboolean start_blank(GppCanvas *canvas, int width, int height, GError **error)
{
    if (!canvas->strip || canvas->width != width) {
        cairo_surface_destroy(canvas->strip);
        canvas->strip = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, width, STRIP_ROWS);
    }
    const cairo_status_t status = cairo_surface_status(canvas->strip);
    if (status != CAIRO_STATUS_SUCCESS) {
        g_clear_pointer(&canvas->strip, cairo_surface_destroy);
        return gpp_fail(error, GPP_ERROR_NO_MEMORY,
                        "Cannot draw on %dx%d frames (%s); scale them down first", width, height,
                        cairo_status_to_string(status));
    }
    cairo_surface_destroy(canvas->recording);
    canvas->recording = cairo_recording_surface_create(CAIRO_CONTENT_COLOR_ALPHA,
                                                       &(cairo_rectangle_t){0, 0, width, height});
    canvas->width = width;
    canvas->height = height;
    canvas->columns = (width + CELL - 1) / CELL;
    canvas->rows = (height + CELL - 1) / CELL;
    g_free(canvas->cells);
    canvas->cells = g_new0(guint8, (size_t)canvas->columns * canvas->rows);
    return TRUE;
}

/* Cairo's coordinates have 24 bits, so points far outside are left out. */
static bool is_near(const GppCanvas *canvas, GppPoint point)
{
    const double reach = 4.0 * MAX(canvas->width, canvas->height);
    return fabs(point.x) < reach && fabs(point.y) < reach;
}

static void draw_polygon(const Drawing *drawing, const GppPoint corners[4])
{
    for (int i = 0; i < 4; i++) {
        cairo_line_to(drawing->cairo, corners[i].x, corners[i].y);
        mark_line(drawing->canvas, corners[i], corners[(i + 1) % 4], drawing->line_width / 2 + 1);
    }
    cairo_close_path(drawing->cairo);
    cairo_stroke(drawing->cairo);
}

/* The outer edge of a box's line. It lies on whole pixels, and inside the frame. */
static bool find_outline(const Drawing *drawing, GppRect box, GppRect *outline)
{
    const GppRect frame = {0, 0, drawing->canvas->width, drawing->canvas->height};
    const int half = (int)drawing->line_width / 2;
    return gpp_rect_clip(box, frame, &box) &&
           gpp_rect_clip(
               (GppRect){box.x - half, box.y - half, box.width + 2 * half, box.height + 2 * half},
               frame, outline);
}

static bool has_usable_quad(const Drawing *drawing, const GppFigure *figure)
{
    bool usable = figure->is_quad;
    for (int i = 0; i < 4; i++)
        usable = usable && is_near(drawing->canvas, figure->quad[i]);
    return usable;
}

static void draw_outline(const Drawing *drawing, const GppFigure *figure)
{
    GppRect r;
    set_color(drawing, color_of(figure));
    cairo_set_line_width(drawing->cairo, drawing->line_width);
    if (has_usable_quad(drawing, figure)) {
        cairo_set_line_join(drawing->cairo, CAIRO_LINE_JOIN_ROUND);
        draw_polygon(drawing, figure->quad);
    } else if (find_outline(drawing, figure->box, &r)) {
        const double inset = drawing->line_width / 2, left = r.x + inset, top = r.y + inset;
        const double right = r.x + r.width - inset, bottom = r.y + r.height - inset;
        cairo_set_line_join(drawing->cairo, CAIRO_LINE_JOIN_MITER);
        draw_polygon(drawing,
                     (GppPoint[]){{left, top}, {right, top}, {right, bottom}, {left, bottom}});
    }
}

static void draw_limbs(const Drawing *drawing, const GppPoint *points)
{
    /* COCO has the nose, then a left and a right eye, ear, shoulder, elbow, wrist, hip, knee and
     * ankle. */
    static const guint8 limbs[][2] = {{0, 1},   {0, 2},   {1, 3},   {2, 4},  {5, 6},  {5, 7},
                                      {7, 9},   {6, 8},   {8, 10},  {5, 11}, {6, 12}, {11, 12},
                                      {11, 13}, {13, 15}, {12, 14}, {14, 16}};
    for (size_t i = 0; i < G_N_ELEMENTS(limbs); i++) {
        const GppPoint from = points[limbs[i][0]], to = points[limbs[i][1]];
        if (!is_near(drawing->canvas, from) || !is_near(drawing->canvas, to))
            continue;
        cairo_move_to(drawing->cairo, from.x, from.y);
        cairo_line_to(drawing->cairo, to.x, to.y);
        mark_line(drawing->canvas, from, to, drawing->line_width / 2 + 1);
    }
    cairo_stroke(drawing->cairo);
}

static void draw_landmarks(const Drawing *drawing, const GppFigure *figure)
{
    const GppPoint *points = (const GppPoint *)figure->landmarks->data;
    const guint count = figure->landmarks->len;
    /* The many points of a face would hide it at the full size. */
    const double radius = drawing->line_width * (count > 2 * COCO_LANDMARKS ? 0.6 : 1.25) + 0.5;
    set_color(drawing, color_of(figure));
    cairo_set_line_width(drawing->cairo, drawing->line_width);
    if (count == COCO_LANDMARKS)
        draw_limbs(drawing, points);

    cairo_set_line_width(drawing->cairo, radius / 2);
    for (guint i = 0; i < count; i++) {
        if (!is_near(drawing->canvas, points[i]))
            continue;
        cairo_arc(drawing->cairo, points[i].x, points[i].y, radius, 0, 2 * G_PI);
        set_color(drawing, (Color){1, 1, 1});
        cairo_fill_preserve(drawing->cairo);
        set_color(drawing, color_of(figure));
        cairo_stroke(drawing->cairo);
        mark_box(drawing->canvas, (GppBox){points[i].x, points[i].y, 0, 0}, 1.25 * radius + 1);
    }
}

/* What a label is attached to, on the picture as shown: the box, or a quad's highest corner. */
static bool find_anchor(const Drawing *drawing, const GppFigure *figure, GppBox *anchor)
{
    GppRect outline;
    if (!find_outline(drawing, figure->box, &outline))
        return false;
    *anchor = (GppBox){outline.x, outline.y, outline.width, outline.height};
    if (!has_usable_quad(drawing, figure))
        return gpp_mapping_box_to_slot(&drawing->to_shown, anchor);

    const GppHomography to_shown = gpp_mapping_to_slot(&drawing->to_shown);
    for (int i = 0; i < 4; i++) {
        const GppPoint corner = gpp_homography_apply(&to_shown, figure->quad[i]);
        if (!i || corner.y < anchor->y || (corner.y == anchor->y && corner.x < anchor->x))
            *anchor = (GppBox){corner.x, corner.y, 0, 0};
    }
    return true;
}

/* Above the box, unless that is outside the picture or taken. Then inside it, or below it. */
static bool place_label(const Drawing *drawing, GppBox anchor, cairo_rectangle_int_t *label)
{
    const GppRect shown = drawing->to_shown.scaled;
    const int top = (int)lround(anchor.y), bottom = (int)lround(anchor.y + anchor.height);
    const int height = label->height;
    const int places[] = {top - height, MAX(top, 0), bottom, bottom - height, top + height};
    label->x = MAX(MIN((int)lround(anchor.x), shown.width - label->width), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        label->y = places[i];
        if (label->y >= 0 && label->y + height <= shown.height &&
            cairo_region_contains_rectangle(drawing->labelled, label) == CAIRO_REGION_OVERLAP_OUT)
            return true;
    }
    return false;
}

/* Puts a text in the layout. Returns its label's size, and as x and y where the layout starts. */
static PangoRectangle lay_out(const Drawing *drawing, const char *text)
{
    PangoLayout *layout = drawing->canvas->layout;
    const glong length = MIN(g_utf8_strlen(text, -1), MAX_TEXT_CHARACTERS);
    const int pad_x = (int)lround(drawing->text_size * 0.35),
              pad_y = (int)(drawing->text_size / 10);
    PangoRectangle line;
    pango_layout_set_width(layout,
                           MAX(drawing->to_shown.scaled.width - 2 * pad_x, 1) * PANGO_SCALE);
    pango_layout_set_text(layout, text, (int)(g_utf8_offset_to_pointer(text, length) - text));
    pango_layout_get_pixel_extents(layout, NULL, &line);
    return (PangoRectangle){pad_x - line.x, pad_y - line.y, line.width + 2 * pad_x,
                            line.height + 2 * pad_y};
}

/* A label that finds no free place is left out: it would hide another, and be unreadable too. */
static void draw_label(const Drawing *drawing, const GppFigure *figure)
{
    cairo_t *cairo = drawing->cairo;
    GppBox anchor;
    if (!find_anchor(drawing, figure, &anchor))
        return;
    const PangoRectangle text = lay_out(drawing, figure->text);
    cairo_rectangle_int_t label = {.width = text.width, .height = text.height};
    if (!place_label(drawing, anchor, &label))
        return;
    GppBox stored = {label.x, label.y, label.width, label.height};
    if (!gpp_mapping_box_to_frame(&drawing->to_shown, &stored))
        return;
    cairo_region_union_rectangle(drawing->labelled, &label);
    mark_box(drawing->canvas, stored, 1);

    const Color color = color_of(figure);
    const bool is_light = 0.299 * color.red + 0.587 * color.green + 0.114 * color.blue > 0.58;
    cairo_save(cairo);
    cairo_rectangle(cairo, label.x, label.y, label.width, label.height);
    cairo_clip(cairo);
    set_color(drawing, color);
    cairo_paint(cairo);
    set_color(drawing, is_light ? (Color){0.07, 0.07, 0.1} : (Color){1, 1, 1});
    cairo_move_to(cairo, label.x + text.x, label.y + text.y);
    pango_cairo_show_layout(cairo, drawing->canvas->layout);
    cairo_new_path(cairo);
    cairo_restore(cairo);
}

/* Returns the size in pixels. */
static double set_font(PangoLayout *layout, const char *name, double fitting_size)
{
    PangoFontDescription *font = pango_font_description_from_string(name ? name : "");
    double size = (double)pango_font_description_get_size(font) / PANGO_SCALE;
    if (!pango_font_description_get_size_is_absolute(font))
        size *= 96.0 / 72;
    size = size > 0 ? MIN(size, 1024) : fitting_size;
    pango_font_description_set_absolute_size(font, size * PANGO_SCALE);
    pango_layout_set_font_description(layout, font);
    pango_font_description_free(font);
    return size;
}

static void draw_labels(Drawing *drawing, const GppCanvasStyle *style, const GppFigure *figures,
                        guint n_figures)
{
    const GppCanvas *canvas = drawing->canvas;
    const int across = (int)CLAMP(lround(canvas->width * style->pixel_aspect), 1, 1 << 16);
    const bool transposed = gpp_orientation_flips(style->orientation).transpose;
    drawing->to_shown = (GppMapping){
        .crop = {0, 0, canvas->width, canvas->height},
        .scaled = {0, 0, transposed ? canvas->height : across,
                   transposed ? across : canvas->height},
        .orientation = style->orientation,
    };
    const GppHomography h = gpp_mapping_to_frame(&drawing->to_shown);
    cairo_set_matrix(drawing->cairo, &(cairo_matrix_t){h.m[0][0], h.m[1][0], h.m[0][1], h.m[1][1],
                                                       h.m[0][2], h.m[1][2]});
    drawing->labelled = cairo_region_create();
    for (guint i = 0; i < n_figures; i++)
        if (figures[i].text)
            draw_label(drawing, &figures[i]);
    cairo_region_destroy(drawing->labelled);
}

gboolean gpp_canvas_draw(GppCanvas *canvas, int width, int height, const GppCanvasStyle *style,
                         const GppFigure *figures, guint n_figures, GError **error)
{
    if (!start_blank(canvas, width, height, error))
        return FALSE;
    /* 1080p gets lines of 4 pixels and text of 26. */
    const double size = sqrt((double)width * height);
    Drawing drawing = {
        .canvas = canvas,
        .cairo = cairo_create(canvas->recording),
        .line_width = style->line_width ? style->line_width : fmax(round(size / 340), 2),
        .text_size = set_font(canvas->layout, style->font, fmax(round(size / 55), 11)),
    };
    cairo_set_line_cap(drawing.cairo, CAIRO_LINE_CAP_ROUND);
    for (guint i = n_figures; i--;)
        draw_outline(&drawing, &figures[i]);
    for (guint i = n_figures; i--;)
        if (figures[i].landmarks)
            draw_landmarks(&drawing, &figures[i]);
    draw_labels(&drawing, style, figures, n_figures);
    cairo_destroy(drawing.cairo);
    return TRUE;
}

/* gst_video_blend() unpacks and packs whole rows, so it gets a frame that has only the columns
 * from x on. Returns how many were left out. */
static int narrow_frame(GstVideoFrame *frame, int x, int width)
{
    const GstVideoFormatInfo *format = frame->info.finfo;
    if (format->flags & (GST_VIDEO_FORMAT_FLAG_COMPLEX | GST_VIDEO_FORMAT_FLAG_TILED))
        return 0;
    const int left = GST_ROUND_DOWN_N(x, CELL);
    bool moved[GST_VIDEO_MAX_PLANES] = {0};
    for (guint c = 0; c < format->n_components; c++) {
        const guint plane = format->plane[c];
        if (!moved[plane])
            frame->data[plane] =
                (guint8 *)frame->data[plane] + (left >> format->w_sub[c]) * format->pixel_stride[c];
        moved[plane] = true;
    }
    frame->info.width = MIN(GST_ROUND_UP_N(x + width, CELL), frame->info.width) - left;
    return left;
}

/* Makes the pixels of the strip that starts at row `top`. Returns the rectangles that have them,
 * which are few, and as high as the strip. */
static cairo_region_t *render_strip(GppCanvas *canvas, int top)
{
    cairo_region_t *drawn = find_drawn(canvas, top, STRIP_ROWS / CELL);
    if (cairo_region_is_empty(drawn))
        return drawn;
    cairo_t *cairo = cairo_create(canvas->strip);
    for (int i = 0; i < cairo_region_num_rectangles(drawn); i++) {
        cairo_rectangle_int_t rect;
        cairo_region_get_rectangle(drawn, i, &rect);
        cairo_rectangle(cairo, rect.x, rect.y - top, rect.width, rect.height);
    }
    cairo_set_operator(cairo, CAIRO_OPERATOR_SOURCE);
    cairo_set_source_surface(cairo, canvas->recording, 0, -top);
    cairo_fill(cairo);
    cairo_destroy(cairo);
    cairo_surface_flush(canvas->strip);
    return drawn;
}

static guint8 *pixel_at(const GppCanvas *canvas, int x, int y)
{
    return cairo_image_surface_get_data(canvas->strip) +
           (size_t)(y % STRIP_ROWS) * cairo_image_surface_get_stride(canvas->strip) + (size_t)x * 4;
}

bool gpp_canvas_blend(GppCanvas *canvas, GstVideoFrame *frame, int x, int y)
{
    GstVideoFrame part = {0};
    gst_video_info_set_format(&part.info, GST_VIDEO_OVERLAY_COMPOSITION_FORMAT_RGB, canvas->width,
                              STRIP_ROWS);
    part.info.flags |= GST_VIDEO_FLAG_PREMULTIPLIED_ALPHA;
    part.info.stride[0] = cairo_image_surface_get_stride(canvas->strip);

    bool blended = true;
    for (int top = 0; blended && top < canvas->height; top += STRIP_ROWS) {
        cairo_region_destroy(render_strip(canvas, top));
        cairo_region_t *drawn = find_drawn(canvas, top, 1);
        for (int i = 0; blended && i < cairo_region_num_rectangles(drawn); i++) {
            cairo_rectangle_int_t rect;
            cairo_region_get_rectangle(drawn, i, &rect);
            part.data[0] = pixel_at(canvas, rect.x, rect.y);
            part.info.width = rect.width;
            part.info.height = rect.height;
            GstVideoFrame columns = *frame;
            const int left = narrow_frame(&columns, x + rect.x, rect.width);
            blended = gst_video_blend(&columns, &part, x + rect.x - left, y + rect.y, 1);
        }
        cairo_region_destroy(drawn);
    }
    return blended;
}

static GstVideoOverlayRectangle *copy_rectangle(const GppCanvas *canvas, cairo_rectangle_int_t rect)
{
    const gsize row_bytes = (gsize)rect.width * 4;
    g_autoptr(GstBuffer) pixels = gst_buffer_new_allocate(NULL, row_bytes * rect.height, NULL);
    for (int y = 0; y < rect.height; y++)
        gst_buffer_fill(pixels, y * row_bytes, pixel_at(canvas, rect.x, rect.y + y), row_bytes);
    gst_buffer_add_video_meta(pixels, GST_VIDEO_FRAME_FLAG_NONE,
                              GST_VIDEO_OVERLAY_COMPOSITION_FORMAT_RGB, rect.width, rect.height);
    return gst_video_overlay_rectangle_new_raw(pixels, rect.x, rect.y, rect.width, rect.height,
                                               GST_VIDEO_OVERLAY_FORMAT_FLAG_PREMULTIPLIED_ALPHA);
}

/* A sink makes a texture of each rectangle, so it gets the few large ones. */
void gpp_canvas_compose(GppCanvas *canvas, GstVideoOverlayComposition *composition)
{
    for (int top = 0; top < canvas->height; top += STRIP_ROWS) {
        cairo_region_t *drawn = render_strip(canvas, top);
        for (int i = 0; i < cairo_region_num_rectangles(drawn); i++) {
            cairo_rectangle_int_t rect;
            cairo_region_get_rectangle(drawn, i, &rect);
            g_autoptr(GstVideoOverlayRectangle) rectangle = copy_rectangle(canvas, rect);
            gst_video_overlay_composition_add_rectangle(composition, rectangle);
        }
        cairo_region_destroy(drawn);
    }
}
