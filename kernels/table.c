/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/table.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

/* The most, in 8-bit levels, that rounded weights may move a sample in one pass. Two passes and
 * the colour matrix multiply it by up to seven, and half a level is promised. */
#define ERROR_BUDGET 0.055

enum {
    LEAST_BITS = 14
};

typedef struct Storage {
    GppTable table;
    gatomicrefcount references;
    int32_t start[]; /* the weights follow */
} Storage;

typedef struct Window {
    int32_t first, last;
} Window;

int32_t gpp_resampling_nearest(const GppResampling *r, int32_t i)
{
    const int64_t pixel = (2 * (int64_t)(r->skip + i) + 1) * r->span / (2 * (int64_t)r->scaled);
    return (int32_t)((r->phase + pixel) >> r->shift);
}

static bool is_antialiased(const GppResampling *r)
{
    return r->antialias || r->method == GPP_METHOD_LANCZOS || r->method == GPP_METHOD_AREA;
}

static double filter_stretch(const GppResampling *r)
{
    return is_antialiased(r) ? MAX(1, (double)r->span / r->scaled / (1 << r->shift)) : 1;
}

/* Samples this far from the position, or farther, have no weight. */
static double filter_reach(const GppResampling *r)
{
    if (r->method == GPP_METHOD_AREA)
        return (filter_stretch(r) + 1) / 2;
    const int lobes = r->method == GPP_METHOD_LANCZOS ? 3 : r->method == GPP_METHOD_BICUBIC ? 2 : 1;
    return lobes * filter_stretch(r);
}

static double cubic(double x, double a)
{
    if (x < 1)
        return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? a * (x - 1) * (x - 2) * (x - 2) : 0;
}

static double lanczos(double x)
{
    if (x < 1e-9)
        return 1;
    return x < 3 ? 3 * sin(G_PI * x) * sin(G_PI * x / 3) / (G_PI * G_PI * x * x) : 0;
}

static double filter_weight(const GppResampling *r, double distance, double stretch)
{
    switch (r->method) {
    case GPP_METHOD_BICUBIC:
        return cubic(distance / stretch, r->antialias ? -0.5 : -0.75);
    case GPP_METHOD_LANCZOS:
        return lanczos(distance / stretch);
    case GPP_METHOD_AREA:
        return CLAMP((stretch + 1) / 2 - distance, 0, 1);
    default:
        return MAX(1 - distance / stretch, 0);
    }
}

/* The samples that the filter reaches, whether they exist or not. */
static Window reached_window(const GppResampling *r, int32_t i)
{
    if (r->method == GPP_METHOD_NEAREST) {
        const int32_t picked = gpp_resampling_nearest(r, i);
        return (Window){picked, picked};
    }
    /* The margin keeps rounding noise from adding a tap of no weight. */
    const double centre = gpp_resampling_position(r, i) - 0.5, reach = filter_reach(r) - 1e-9;
    return (Window){(int32_t)ceil(centre - reach), (int32_t)floor(centre + reach)};
}

static Window existing_window(const GppResampling *r, int32_t i)
{
    const Window reached = reached_window(r, i);
    const int32_t last = gpp_resampling_n_samples(r) - 1;
    return (Window){CLAMP(reached.first, 0, last), CLAMP(reached.last, 0, last)};
}

/* Fills `row`, which is zeroed and begins at sample `start`, with weights that add to one. */
static void compute_weights(const GppResampling *r, int32_t i, int32_t start, double *row)
{
    const Window existing = existing_window(r, i);
    if (existing.first == existing.last) {
        row[existing.first - start] = 1;
        return;
    }

    const Window window = is_antialiased(r) ? existing : reached_window(r, i);
    const double centre = gpp_resampling_position(r, i) - 0.5, stretch = filter_stretch(r);
    double total = 0;
    for (int32_t j = window.first; j <= window.last; j++) {
        const double weight = filter_weight(r, fabs(j - centre), stretch);
        row[CLAMP(j, existing.first, existing.last) - start] += weight;
        total += weight;
    }
    for (int32_t j = existing.first; j <= existing.last; j++)
        row[j - start] /= total;
}

/* The resampled samples that the blur of sample i takes in. Mirroring leads to no others. */
static Window blurred_samples(const GppResampling *r, int32_t i)
{
    return (Window){MAX(i - r->blur_radius, -r->skip),
                    MIN((int64_t)i + r->blur_radius, r->scaled - 1 - r->skip)};
}

static Window blurred_window(const GppResampling *r, int32_t i)
{
    if (!r->blur_radius)
        return existing_window(r, i);
    const Window samples = blurred_samples(r, i);
    return (Window){existing_window(r, samples.first).first, existing_window(r, samples.last).last};
}

/* About the first and the last of all resampled samples, as often as it takes. */
static int32_t mirrored(const GppResampling *r, int32_t i)
{
    const int64_t period = MAX(2 * ((int64_t)r->scaled - 1), 1);
    const int64_t phase = ABS((int64_t)r->skip + i) % period;
    return (int32_t)(MIN(phase, period - phase) - r->skip);
}

static void compute_gaussian(const GppResampling *r, double *weights)
{
    double total = 0;
    for (int32_t t = 0; t <= r->blur_radius; t++) {
        weights[t] = exp(-0.5 * pow(t / r->blur, 2));
        total += t ? 2 * weights[t] : weights[t];
    }
    for (int32_t t = 0; t <= r->blur_radius; t++)
        weights[t] /= total;
}

/* Each resampled sample's own weights are computed once, and added to every row of the table whose
 * blur takes it in. False when memory is short. */
static bool compute_blurred_weights(const GppResampling *r, const GppTable *table, double *exact)
{
    double gaussian[3 * GPP_MAX_BLUR + 1];
    g_autofree double *own = g_try_new(double, table->taps);
    if (!own)
        return false;
    compute_gaussian(r, gaussian);

    for (int32_t j = -r->blur_radius; j < r->count + r->blur_radius; j++) {
        const int32_t source = mirrored(r, j);
        const Window window = existing_window(r, source);
        const int32_t length = window.last - window.first + 1;
        memset(own, 0, length * sizeof *own);
        compute_weights(r, source, window.first, own);
        const int32_t end = MIN(j + r->blur_radius + 1, r->count);
        for (int32_t i = MAX(j - r->blur_radius, 0); i < end; i++) {
            double *row = exact + (size_t)i * table->taps + (window.first - table->start[i]);
            for (int32_t t = 0; t < length; t++)
                row[t] += gaussian[ABS(i - j)] * own[t];
        }
    }
    return true;
}

static bool compute_table(const GppResampling *r, const GppTable *table, double *exact)
{
    if (r->blur_radius)
        return compute_blurred_weights(r, table, exact);
    for (int32_t i = 0; i < r->count; i++)
        compute_weights(r, i, table->start[i], exact + (size_t)i * table->taps);
    return true;
}

/* Rounds running totals rather than single weights, so that each row adds up exactly. Returns the
 * largest error, in levels, that any input can draw from the result. */
static double round_weights(const GppTable *table, const double *exact, int16_t *weights)
{
    const double one = 1 << table->bits;
    double worst = 0;
    for (int32_t i = 0; i < table->count; i++) {
        double total = 0, given = 0, error = 0;
        for (int32_t t = 0; t < table->taps; t++) {
            total += *exact * one;
            const double weight = floor(total + 0.5) - given;
            given += weight;
            error += fabs(weight - *exact++ * one);
            *weights++ = (int16_t)weight;
        }
        worst = MAX(worst, error);
    }
    return worst / one * 255 / 2;
}

static void quantize_table(GppTable *table, const double *exact, int16_t *weights)
{
    double largest = 0;
    bool overshoots = false;
    for (size_t i = 0; i < (size_t)table->count * table->taps; i++) {
        largest = MAX(largest, fabs(exact[i]));
        overshoots |= exact[i] < 0;
    }

    /* Negative weights let a sum pass the highest sample, which takes a bit. */
    int32_t most_bits = GPP_WIDE_BITS - overshoots;
    while (most_bits > LEAST_BITS && largest * (1 << most_bits) > INT16_MAX - 1)
        most_bits--;

    table->bits = MIN(most_bits, GPP_NARROW_BITS);
    if (round_weights(table, exact, weights) > ERROR_BUDGET) {
        table->bits = most_bits;
        round_weights(table, exact, weights);
    }
}

const GppTable *gpp_table_new(const GppResampling *r)
{
    static atomic_uint_fast64_t last_id;

    /* Takes an id for each possible slice. */
    const uint64_t id = atomic_fetch_add(&last_id, (uint64_t)r->count * r->count) + 1;
    GppTable table = {.id = id, .count = r->count, .taps = 1};
    for (int32_t i = 0; i < r->count; i++) {
        const Window window = blurred_window(r, i);
        table.taps = MAX(table.taps, window.last - window.first + 1);
    }

    g_autofree Storage *storage = g_try_malloc(gpp_table_bytes(&table));
    g_autofree double *exact = g_try_new0(double, (size_t)table.count *table.taps);
    if (!storage || !exact)
        return NULL;

    const int32_t last_start = gpp_resampling_n_samples(r) - table.taps;
    for (int32_t i = 0; i < r->count; i++)
        storage->start[i] = MIN(blurred_window(r, i).first, last_start);
    table.start = storage->start;
    if (!compute_table(r, &table, exact))
        return NULL;

    int16_t *weights = (int16_t *)(storage->start + table.count);
    quantize_table(&table, exact, weights);
    table.weights = weights;
    storage->table = table;
    g_atomic_ref_count_init(&storage->references);
    return (const GppTable *)g_steal_pointer(&storage);
}

GppTable gpp_table_slice(const GppTable *table, int32_t first, int32_t count)
{
    GppTable slice = *table;
    slice.id += (uint64_t)first * table->count + (table->count - count);
    slice.count = count;
    slice.start += first;
    slice.weights += (size_t)first * table->taps;
    return slice;
}

const GppTable *gpp_table_ref(const GppTable *table)
{
    g_atomic_ref_count_inc(&((Storage *)table)->references);
    return table;
}

void gpp_table_unref(const GppTable *table)
{
    Storage *storage = (Storage *)table;
    if (storage && g_atomic_ref_count_dec(&storage->references))
        g_free(storage);
}

size_t gpp_table_bytes(const GppTable *table)
{
    return sizeof(Storage) + table->count * (sizeof(int32_t) + table->taps * sizeof(int16_t));
}
