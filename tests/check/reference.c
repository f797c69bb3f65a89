/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/reference.h"

#include <math.h>

static GppRect source_rect(const RefSlot *slot)
{
    return slot->crop.width ? slot->crop
                            : (GppRect){0, 0, slot->picture->width, slot->picture->height};
}

static bool is_sideways(GppOrientation orientation)
{
    return orientation == GPP_ORIENTATION_90R || orientation == GPP_ORIENTATION_90L ||
           orientation == GPP_ORIENTATION_UL_LR || orientation == GPP_ORIENTATION_UR_LL;
}

static int32_t rounded(double value, GppRounding rounding)
{
    const double below = floor(value), rest = value - below;
    if (rounding == GPP_ROUNDING_DOWN)
        return (int32_t)below;
    if (rounding == GPP_ROUNDING_HALF_EVEN && rest == 0.5)
        return (int32_t)(below + fabs(fmod(below, 2)));
    return (int32_t)below + (rest >= 0.5);
}

static int32_t placed(int32_t output, int32_t scaled, GppAnchor anchor)
{
    const double half = (output - scaled) / 2.0;
    if (anchor == GPP_ANCHOR_CENTER_EVEN && half < 0)
        return rounded(half, GPP_ROUNDING_HALF_EVEN);
    return anchor == GPP_ANCHOR_TOP_LEFT ? 0 : (int32_t)trunc(half);
}

static double edge_length(const RefWarp *warp, int from, int to)
{
    const double *a = warp->corners[from], *b = warp->corners[to];
    return round(hypot(a[0] - b[0], a[1] - b[1]) * 1e9) / 1e9;
}

GppRect ref_scaled_rect(const RefSlot *slot, int width, int height)
{
    const GppScaling *s = &slot->scaling;
    const GppRect crop = source_rect(slot);
    const double across = crop.width * (slot->pixel_aspect ? slot->pixel_aspect : 1);
    double w = is_sideways(slot->orientation) ? crop.height : across;
    double h = is_sideways(slot->orientation) ? across : crop.height;
    if (slot->warp.is_quad) {
        w = fmax(edge_length(&slot->warp, 0, 1), edge_length(&slot->warp, 3, 2));
        h = fmax(edge_length(&slot->warp, 0, 3), edge_length(&slot->warp, 1, 2));
    }
    const int32_t bw = s->fit_width ? s->fit_width : width;
    const int32_t bh = s->fit_height ? s->fit_height : height;

    int32_t sw = bw, sh = bh;
    if (s->fit == GPP_FIT_LETTERBOX) {
        sw = rounded(w * fmin(bw / w, bh / h), s->rounding);
        sh = rounded(h * fmin(bw / w, bh / h), s->rounding);
    } else if (s->fit == GPP_FIT_CROP && bw * h >= bh * w) {
        sh = rounded(bw * h / w, s->rounding);
    } else if (s->fit == GPP_FIT_CROP) {
        sw = rounded(bh * w / h, s->rounding);
    }
    sw = MAX(sw, 1);
    sh = MAX(sh, 1);
    return (GppRect){placed(width, sw, s->anchor), placed(height, sh, s->anchor), sw, sh};
}

/* `span` pixels from `origin` become `scaled` samples, in a component subsampled by `k`. */
typedef struct Axis {
    int origin, span, scaled, k;
    bool cosited;
} Axis;

/* The weights of one resampled sample, for stored samples `first` to `last`. */
typedef struct Taps {
    int first, last;
    double *weights;
} Taps;

static bool widens(const GppScaling *s)
{
    return s->antialias || s->method == GPP_METHOD_LANCZOS || s->method == GPP_METHOD_AREA;
}

static double sinc(double x)
{
    return x == 0 ? 1 : sin(G_PI * x) / (G_PI * x);
}

static double weight_of(const GppScaling *s, int j, double q, double t)
{
    const double x = fabs(j + 0.5 - q) / t, a = s->antialias ? -0.5 : -0.75;
    if (s->method == GPP_METHOD_AREA)
        return fmax(0, fmin(j + 1, q + t / 2) - fmax(j, q - t / 2));
    if (s->method == GPP_METHOD_BILINEAR)
        return fmax(0, 1 - x);
    if (s->method == GPP_METHOD_LANCZOS)
        return x < 3 ? sinc(x) * sinc(x / 3) : 0;
    if (x <= 1)
        return (a + 2) * x * x * x - (a + 3) * x * x + 1;
    return x < 2 ? a * x * x * x - 5 * a * x * x + 8 * a * x - 4 * a : 0;
}

static Taps filter_taps(const GppScaling *s, Axis axis, int i)
{
    const int lowest = axis.origin / axis.k;
    const int highest = (int)ceil((double)(axis.origin + axis.span) / axis.k) - 1;
    const double p = axis.origin + (i + 0.5) * axis.span / axis.scaled;
    const double q = p / axis.k + (axis.k == 2 && axis.cosited ? 0.25 : 0);
    const double t = widens(s) ? fmax(1, axis.span / ((double)axis.scaled * axis.k)) : 1;
    const double radius = t * (s->method == GPP_METHOD_LANCZOS   ? 3
                               : s->method == GPP_METHOD_BICUBIC ? 2
                                                                 : 1);
    const int from = (int)floor(q - radius), to = (int)floor(q + radius);

    Taps taps = {MAX(from, lowest), MIN(to, highest)};
    taps.weights = g_new0(double, taps.last - taps.first + 1);
    double sum = 0;
    for (int j = from; j <= to; j++) {
        const int existing = CLAMP(j, lowest, highest);
        const double weight = existing == j || !widens(s) ? weight_of(s, j, q, t) : 0;
        taps.weights[existing - taps.first] += weight;
        sum += weight;
    }
    for (int j = 0; j <= taps.last - taps.first; j++)
        taps.weights[j] /= sum;
    return taps;
}

static Taps sharp_taps(const GppScaling *s, Axis axis, int i)
{
    if (s->method != GPP_METHOD_NEAREST)
        return filter_taps(s, axis, i);
    const int pixel = axis.origin + (int)((2LL * i + 1) * axis.span / (2LL * axis.scaled));
    return (Taps){pixel / axis.k, pixel / axis.k, g_memdup2(&(double){1}, sizeof(double))};
}

static Taps taps_of(const GppScaling *s, Axis axis, int i)
{
    const int radius = (int)ceil(3 * s->blur), last = axis.scaled - 1;
    if (!radius || !last)
        return sharp_taps(s, axis, i);

    const Taps lowest = sharp_taps(s, axis, MAX(i - radius, 0));
    const Taps highest = sharp_taps(s, axis, MIN(i + radius, last));
    Taps taps = {lowest.first, highest.last, g_new0(double, highest.last - lowest.first + 1)};
    g_free(lowest.weights);
    g_free(highest.weights);
    double sum = 0;
    for (int d = -radius; d <= radius; d++) {
        int neighbour = i + d;
        while (neighbour < 0 || neighbour > last)
            neighbour = neighbour < 0 ? -neighbour : 2 * last - neighbour;
        const double weight = exp(-d * d / (2 * s->blur * s->blur));
        const Taps own = sharp_taps(s, axis, neighbour);
        for (int j = own.first; j <= own.last; j++)
            taps.weights[j - taps.first] += weight * own.weights[j - own.first];
        sum += weight;
        g_free(own.weights);
    }
    for (int j = 0; j <= taps.last - taps.first; j++)
        taps.weights[j] /= sum;
    return taps;
}

static double filter_row(const uint16_t *codes, Taps taps, RefCodeRange range)
{
    double sum = 0;
    for (int j = taps.first; j <= taps.last; j++)
        sum += taps.weights[j - taps.first] * CLAMP(codes[j], range.lowest, range.highest);
    return sum;
}

static double filter_column(const double *column, Taps taps)
{
    double sum = 0;
    for (int j = taps.first; j <= taps.last; j++)
        sum += taps.weights[j - taps.first] * column[j];
    return sum;
}

/* The `wanted` part of a component scaled to `size`, before it is turned. Columns come first in
 * the result: working by them keeps memory small at any ratio. */
static double *resample(const RefSlot *slot, int c, GppRect size, GppRect wanted)
{
    const RefPicture *picture = slot->picture;
    const RefComponent *component = &picture->component[c];
    const GppScaling *s = &slot->scaling;
    const GppRect crop = source_rect(slot);
    const Axis across = {crop.x, crop.width, size.width,
                         c ? picture->format->columns_per_chroma : 1, picture->color.cosited_x};
    const Axis down = {crop.y, crop.height, size.height, c ? picture->format->rows_per_chroma : 1,
                       picture->color.cosited_y};
    const bool clamps =
        s->method == GPP_METHOD_LANCZOS || (s->method == GPP_METHOD_BICUBIC && s->antialias);
    const RefCodeRange range = ref_code_range(picture);

    const int n_rows = wanted.height;
    g_assert(n_rows > 0);
    double *result = g_new(double, (size_t)wanted.width *n_rows);
    double *column = g_new0(double, component->height);
    Taps *vertical = g_new0(Taps, n_rows);
    for (int y = 0; y < n_rows; y++)
        vertical[y] = taps_of(s, down, wanted.y + y);

    for (int x = 0; x < wanted.width; x++) {
        const Taps horizontal = taps_of(s, across, wanted.x + x);
        for (int y = vertical[0].first; y <= vertical[n_rows - 1].last; y++) {
            const double sum =
                filter_row(component->codes + (size_t)y * component->width, horizontal, range);
            column[y] = clamps ? CLAMP(sum, range.lowest, range.highest) : sum;
        }
        for (int y = 0; y < n_rows; y++)
            result[(size_t)x * n_rows + y] = filter_column(column, vertical[y]);
        g_free(horizontal.weights);
    }
    for (int y = 0; y < n_rows; y++)
        g_free(vertical[y].weights);
    g_free(vertical);
    g_free(column);
    return result;
}

typedef struct Point {
    int x, y;
} Point;

/* Where output pixel (x, y) lies in the scaled picture before that is turned. */
static Point unturned(GppOrientation orientation, GppRect scaled, int x, int y)
{
    const int left = x - scaled.x, right = scaled.width - 1 - left;
    const int top = y - scaled.y, bottom = scaled.height - 1 - top;
    const Point points[] = {
        [GPP_ORIENTATION_IDENTITY] = {left, top}, [GPP_ORIENTATION_90R] = {top, right},
        [GPP_ORIENTATION_180] = {right, bottom},  [GPP_ORIENTATION_90L] = {bottom, left},
        [GPP_ORIENTATION_HORIZ] = {right, top},   [GPP_ORIENTATION_VERT] = {left, bottom},
        [GPP_ORIENTATION_UL_LR] = {top, left},    [GPP_ORIENTATION_UR_LL] = {bottom, right},
    };
    return points[orientation];
}

static void draw_picture(const RefSlot *slot, const RefOutput *output, double *levels,
                         double *slack)
{
    const GppRect scaled = ref_scaled_rect(slot, output->width, output->height);
    const Point from = {MAX(scaled.x, 0), MAX(scaled.y, 0)};
    const Point to = {MIN(scaled.x + scaled.width, output->width) - 1,
                      MIN(scaled.y + scaled.height, output->height) - 1};
    const Point a = unturned(slot->orientation, scaled, from.x, from.y);
    const Point b = unturned(slot->orientation, scaled, to.x, to.y);
    const GppRect wanted = {MIN(a.x, b.x), MIN(a.y, b.y), ABS(a.x - b.x) + 1, ABS(a.y - b.y) + 1};
    const GppRect size =
        is_sideways(slot->orientation) ? (GppRect){0, 0, scaled.height, scaled.width} : scaled;
    const bool gray = slot->picture->n_components == 1;
    const size_t channels = gpp_order_channels(output->values.order);

    double *first = resample(slot, 0, size, wanted);
    double *second = gray ? NULL : resample(slot, 1, size, wanted);
    double *third = gray ? NULL : resample(slot, 2, size, wanted);
    for (int y = from.y; y <= to.y; y++) {
        for (int x = from.x; x <= to.x; x++) {
            const Point p = unturned(slot->orientation, scaled, x, y);
            const size_t i = (size_t)(p.x - wanted.x) * wanted.height + (p.y - wanted.y);
            const double codes[3] = {first[i], (gray ? first : second)[i],
                                     (gray ? first : third)[i]};
            const size_t pixel = ((size_t)y * output->width + x) * channels;
            double rgb[3], rgb_slack[3] = {0};
            ref_codes_to_rgb(slot->picture, codes, rgb);
            if (ref_maps_tones(&slot->picture->color))
                ref_map_tones(&slot->picture->color, rgb, rgb_slack);
            ref_put_in_order(&output->values, rgb, levels + pixel);
            ref_put_slack_in_order(&output->values, rgb_slack, slack + pixel);
        }
    }
    g_free(first);
    g_free(second);
    g_free(third);
}

double *ref_levels(const RefSlot *slot, const RefOutput *output, double **slack)
{
    const GppValues *values = &output->values;
    const int channels = gpp_order_channels(values->order);
    const size_t n_levels = (size_t)output->width * output->height * channels;

    double padding[3];
    ref_put_in_order(values, values->pad_color, padding);
    for (int c = 0; values->pad_with_mean && c < channels; c++)
        padding[c] = values->mean[c] / values->scale[c];

    double *levels = g_new(double, n_levels);
    for (size_t i = 0; i < n_levels; i += channels)
        for (int c = 0; c < channels; c++)
            levels[i + c] = padding[c];
    *slack = g_new0(double, n_levels);
    if (slot->picture && slot->warp.is_warp)
        ref_draw_warp(slot, output, levels, *slack);
    else if (slot->picture)
        draw_picture(slot, output, levels, *slack);

    if (values->order == GPP_ORDER_GRADIENT)
        ref_take_gradient(slot, output, levels, *slack);
    if (output->chroma_step) {
        ref_subsample_chroma(output, levels);
        ref_subsample_chroma(output, *slack);
    }
    return levels;
}
