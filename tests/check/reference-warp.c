/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The reference for warps and lenses: every point is mapped and filtered by itself, in float64. */
#include <math.h>

#include "tests/check/reference.h"

typedef struct Warped {
    const RefSlot *slot;
    GppRect scaled, visible;
    double homography[8];
    GppMethod method;
    int samples;
    double padding[3]; /* R,G,B */
} Warped;

/* The eight equations that take the scaled picture's corners to the quad's, by elimination. */
static void solve_homography(Warped *w)
{
    double rows[8][9];
    for (int i = 0; i < 8; i++) {
        const int corner = i / 2, axis = i % 2;
        const double u = corner == 1 || corner == 2, v = corner >= 2;
        const double to = w->slot->warp.corners[corner][axis];
        const double row[9] = {u * !axis, v * !axis, !axis,   u * axis, v * axis,
                               axis,      -u * to,   -v * to, to};
        for (int k = 0; k < 9; k++)
            rows[i][k] = row[k];
    }
    for (int column = 0; column < 8; column++) {
        int pivot = column;
        for (int i = column; i < 8; i++)
            pivot = fabs(rows[i][column]) > fabs(rows[pivot][column]) ? i : pivot;
        for (int k = 0; k < 9; k++) {
            const double swapped = rows[pivot][k];
            rows[pivot][k] = rows[column][k];
            rows[column][k] = swapped;
        }
        for (int i = 0; i < 8; i++) {
            const double factor = i == column ? 0 : rows[i][column] / rows[column][column];
            for (int k = 0; k < 9; k++)
                rows[i][k] -= factor * rows[column][k];
        }
    }
    for (int i = 0; i < 8; i++)
        w->homography[i] = rows[i][8] / rows[i][i];
}

static void to_picture(const Warped *w, double u, double v, double p[2])
{
    const double s = (u - w->scaled.x) / w->scaled.width, t = (v - w->scaled.y) / w->scaled.height;
    const double *h = w->homography;
    if (w->slot->warp.is_quad) {
        for (int axis = 0; axis < 2; axis++)
            p[axis] = (h[3 * axis] * s + h[3 * axis + 1] * t + h[3 * axis + 2]) /
                      (h[6] * s + h[7] * t + 1);
        return;
    }
    const double parts[][2] = {{s, t},     {t, 1 - s}, {1 - s, 1 - t}, {1 - t, s},
                               {1 - s, t}, {s, 1 - t}, {t, s},         {1 - t, 1 - s}};
    const GppRect crop =
        w->slot->crop.width ? w->slot->crop : (GppRect){0, 0, w->visible.width, w->visible.height};
    p[0] = crop.x + parts[w->slot->orientation][0] * crop.width;
    p[1] = crop.y + parts[w->slot->orientation][1] * crop.height;
}

void ref_through_lens(const RefLens *lens, double p[2])
{
    const double *k = lens->terms;
    const double x = (p[0] - 0.5 - lens->center[0]) / (lens->focal_length[0] * lens->zoom);
    const double y = (p[1] - 0.5 - lens->center[1]) / (lens->focal_length[1] * lens->zoom);
    const double r = fmax(hypot(x, y), 1e-12), a = atan(r);
    double bent[2];
    if (lens->is_fisheye) {
        const double length =
            a + k[0] * pow(a, 3) + k[1] * pow(a, 5) + k[2] * pow(a, 7) + k[3] * pow(a, 9);
        bent[0] = x * length / r;
        bent[1] = y * length / r;
    } else {
        const double radial = (1 + k[0] * pow(r, 2) + k[1] * pow(r, 4) + k[4] * pow(r, 6)) /
                              (1 + k[5] * pow(r, 2) + k[6] * pow(r, 4) + k[7] * pow(r, 6));
        bent[0] = x * radial + 2 * k[2] * x * y + k[3] * (r * r + 2 * x * x);
        bent[1] = y * radial + 2 * k[3] * x * y + k[2] * (r * r + 2 * y * y);
    }
    for (int axis = 0; axis < 2; axis++)
        p[axis] = bent[axis] * lens->focal_length[axis] + lens->center[axis] + 0.5;
}

static void to_frame(const Warped *w, double u, double v, double p[2])
{
    to_picture(w, u, v, p);
    if (w->slot->warp.lens.zoom)
        ref_through_lens(&w->slot->warp.lens, p);
}

static double kernel(GppMethod method, double distance)
{
    const double x = fabs(distance), a = -0.75;
    if (method != GPP_METHOD_BICUBIC)
        return fmax(1 - x, 0);
    return x <= 1  ? ((a + 2) * x - (a + 3)) * x * x + 1
           : x < 2 ? a * (((x - 5) * x + 8) * x - 4)
                   : 0;
}

typedef struct Taps {
    int count, index[4];
    double weight[4];
} Taps;

static Taps find_taps(GppMethod method, double p, int start, int span, int k, bool cosited)
{
    const int lowest = start / k, highest = (start + span - 1) / k;
    const double near = CLAMP(p, -8, span + 8) + start;
    if (method == GPP_METHOD_NEAREST)
        return (Taps){1, {(int)CLAMP(floor(near / k), lowest, highest)}, {1}};
    const double q = near / k + (k == 2 && cosited ? 0.25 : 0) - 0.5;
    Taps taps = {method == GPP_METHOD_BICUBIC ? 4 : 2};
    for (int t = 0; t < taps.count; t++) {
        const int j = (int)floor(q) + t + 1 - taps.count / 2;
        taps.index[t] = CLAMP(j, lowest, highest);
        taps.weight[t] = kernel(method, j - q);
    }
    return taps;
}

static void sample(const Warped *w, const double p[2], double rgb[3])
{
    const RefPicture *picture = w->slot->picture;
    const RefCodeRange range = ref_code_range(picture);
    double codes[3] = {0};
    for (int c = 0; c < 3; c++) {
        const RefComponent *component = &picture->component[c % picture->n_components];
        const Taps x =
            find_taps(w->method, p[0], w->visible.x, w->visible.width,
                      c ? picture->format->columns_per_chroma : 1, picture->color.cosited_x);
        const Taps y =
            find_taps(w->method, p[1], w->visible.y, w->visible.height,
                      c ? picture->format->rows_per_chroma : 1, picture->color.cosited_y);
        for (int i = 0; i < x.count * y.count; i++) {
            const int code =
                component
                    ->codes[(size_t)y.index[i / x.count] * component->width + x.index[i % x.count]];
            codes[c] += x.weight[i % x.count] * y.weight[i / x.count] *
                        CLAMP(code, range.lowest, range.highest);
        }
    }
    ref_codes_to_rgb(picture, codes, rgb);
}

static double coverage(GppMethod method, double p, int span)
{
    if (method == GPP_METHOD_NEAREST)
        return p >= 0 && p < span;
    return CLAMP(p + 0.5, 0, 1) * CLAMP(span + 0.5 - p, 0, 1);
}

/* `points` are the pixel's, and are all moved by (dx, dy). */
static void draw_pixel(const Warped *w, const double (*points)[2], int count, double dx, double dy,
                       double rgb[3], double slack[3])
{
    double covered = 0, color[3];
    rgb[0] = rgb[1] = rgb[2] = 0;
    for (int i = 0; i < count; i++) {
        const double p[2] = {points[i][0] + dx, points[i][1] + dy};
        const double share = w->slot->warp.repeats_edge
                                 ? 1
                                 : coverage(w->method, p[0], w->visible.width) *
                                       coverage(w->method, p[1], w->visible.height);
        sample(w, p, color);
        for (int c = 0; c < 3; c++)
            rgb[c] += share * color[c];
        covered += share;
    }
    for (int c = 0; c < 3; c++)
        rgb[c] = covered > 0 ? rgb[c] / covered : 0;
    if (ref_maps_tones(&w->slot->picture->color))
        ref_map_tones(&w->slot->picture->color, rgb, slack);
    for (int c = 0; c < 3; c++)
        rgb[c] = rgb[c] * covered / count + w->padding[c] * (1 - covered / count);
}

static void choose_filter(Warped *w, GppRect place)
{
    const GppScaling *s = &w->slot->scaling;
    w->method = s->method;
    w->samples = 1;
    if (s->method == GPP_METHOD_NEAREST || (!s->antialias && s->method <= GPP_METHOD_BICUBIC))
        return;
    double step = 0;
    for (int axis = 0; axis < 2; axis++) {
        const double u = place.x + place.width / 2.0, v = place.y + place.height / 2.0;
        double a[2], b[2];
        to_frame(w, u - 0.5 * !axis, v - 0.5 * axis, a);
        to_frame(w, u + 0.5 * !axis, v + 0.5 * axis, b);
        step = fmax(step, hypot(a[0] - b[0], a[1] - b[1]));
    }
    w->method = GPP_METHOD_BILINEAR;
    w->samples = (int)CLAMP(floor(step + 0.75 + 1e-9), 1, 8);
}

/* How far those points' result moves if their positions are as far off as they may be. */
static void measure_sway(const Warped *w, const double (*points)[2], int count, double sway[3])
{
    const bool affine =
        !w->slot->warp.lens.zoom && fabs(w->homography[6]) + fabs(w->homography[7]) < 1e-9;
    const double tolerance = affine ? 1.0 / 512 : 1.0 / 32;
    double rgb[3], moved[3], slack[3] = {0};
    draw_pixel(w, points, count, 0, 0, rgb, sway);
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            draw_pixel(w, points, count, tolerance * dx, tolerance * dy, moved, slack);
            for (int c = 0; c < 3; c++)
                sway[c] = fmax(sway[c], fabs(moved[c] - rgb[c]) + slack[c]);
        }
    }
}

/* Each point may be off in a direction of its own. Tones are mapped for them all together. */
static void draw_with_slack(const Warped *w, int x, int y, double rgb[3], double slack[3])
{
    const int n = w->samples;
    double points[64][2] = {0};
    for (int row = 0; row < n; row++)
        for (int column = 0; column < n; column++)
            to_frame(w, x + (column + 0.5) / n, y + (row + 0.5) / n, points[row * n + column]);
    draw_pixel(w, points, n * n, 0, 0, rgb, slack);
    if (n > 1 && ref_maps_tones(&w->slot->picture->color))
        measure_sway(w, points, n * n, slack);
    for (int i = 0; i < n * n; i++) {
        double sway[3] = {0};
        measure_sway(w, points + i, 1, sway);
        for (int c = 0; c < 3; c++)
            slack[c] += sway[c] / (n * n);
    }
}

void ref_draw_warp(const RefSlot *slot, const RefOutput *output, double *levels, double *slack)
{
    const GppValues *values = &output->values;
    const size_t channels = gpp_order_channels(values->order);
    Warped w = {slot, ref_scaled_rect(slot, output->width, output->height), slot->warp.visible};
    if (!w.visible.width)
        w.visible = (GppRect){0, 0, slot->picture->width, slot->picture->height};
    if (slot->warp.is_quad)
        solve_homography(&w);
    ref_pad_color(values, w.padding);

    const int left = MAX(w.scaled.x, 0), right = MIN(w.scaled.x + w.scaled.width, output->width);
    const int top = MAX(w.scaled.y, 0), bottom = MIN(w.scaled.y + w.scaled.height, output->height);
    choose_filter(&w, (GppRect){left, top, right - left, bottom - top});
    for (int y = top; y < bottom; y++) {
        for (int x = left; x < right; x++) {
            const size_t pixel = ((size_t)y * output->width + x) * channels;
            double rgb[3], rgb_slack[3] = {0};
            draw_with_slack(&w, x, y, rgb, rgb_slack);
            ref_put_in_order(values, rgb, levels + pixel);
            ref_put_slack_in_order(values, rgb_slack, slack + pixel);
        }
    }
}
