/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What back ends may assume of tables and ramps, and the cache that keeps tables. */
#include <math.h>

#include "kernels/plan.h"
#include "tests/check/picture.h"

/* Small sizes are as likely as large ones. */
static int32_t random_size(void)
{
    return (int32_t)round(exp(g_test_rand_double_range(0, log(GPP_MAX_SIDE))));
}

static GppResampling random_resampling(void)
{
    GppResampling r = {.span = random_size(), .scaled = random_size()};
    r.skip = g_test_rand_bit() ? 0 : g_test_rand_int_range(0, r.scaled);
    r.count = MIN(r.scaled - r.skip, 200);
    r.shift = g_test_rand_bit();
    r.phase = r.shift && g_test_rand_bit();
    r.cosited = r.shift && g_test_rand_bit();
    r.method = g_test_rand_int_range(GPP_METHOD_NEAREST, GPP_METHOD_AREA + 1);
    if (r.method == GPP_METHOD_BILINEAR || r.method == GPP_METHOD_BICUBIC)
        r.antialias = g_test_rand_bit();
    return r;
}

static void check_weights(const GppTable *table, int32_t i)
{
    int64_t positive = 0, negative = 0;
    for (int32_t t = 0; t < table->taps; t++) {
        const int16_t weight = table->weights[(size_t)i * table->taps + t];
        positive += MAX(weight, 0);
        negative += MIN(weight, 0);
    }
    const int64_t one = INT64_C(1) << table->bits;
    g_assert_cmpint(positive + negative, ==, one);
    /* Two passes of overshoot leave a sample within 16 bits. */
    const int64_t overshot = GPP_WHITE * positive / one, undershot = GPP_WHITE * negative / one;
    g_assert_cmpint((overshot * positive + undershot * negative) / one, <, INT16_MAX);
    if (table->bits > GPP_NARROW_BITS)
        g_assert_cmpint(positive * 255 + one / 128, <=, INT32_MAX);
    else
        g_assert_cmpint(overshot * positive + undershot * negative + one / 2, <=, INT32_MAX);
}

static void test_invariants(void)
{
    int n_wide = 0;
    for (int run = 0; run < 2000; run++) {
        const GppResampling r = random_resampling();
        const GppTable *table = gpp_table_new(&r);
        g_assert_cmpint(table->count, ==, r.count);
        g_assert_cmpint(table->bits, >=, 14);
        g_assert_cmpint(table->bits, <=, GPP_WIDE_BITS);
        for (int32_t i = 0; i < table->count; i++) {
            g_assert_cmpint(table->start[i], >=, i ? table->start[i - 1] : 0);
            g_assert_cmpint(table->start[i] + table->taps, <=, gpp_resampling_n_samples(&r));
            check_weights(table, i);
        }
        n_wide += table->bits > GPP_NARROW_BITS;
        gpp_table_unref(table);
    }
    g_assert_cmpint(n_wide, >, 0);
}

static int32_t picked_sample(const GppAxis *axis, int32_t i)
{
    const int32_t index =
        axis->table ? axis->table->start[i] : gpp_ramp_tap(axis->ramp, i, axis->n_samples).index;
    const GppSpan reads = gpp_axis_reads(axis, i, i + 1);
    g_assert_cmpint(reads.first, ==, axis->first + index);
    g_assert_cmpint(reads.first + reads.count, <=, axis->first + axis->n_samples);
    return axis->first + index;
}

/* `span` pixels from `origin` are scaled to `box`, and the middle `width` of those is kept. */
static void check_nearest(GppTableCache *tables, int origin, int span, int box, int width)
{
    const GppFrame frame = {ref_kernel_format("NV12"), origin + span, 1};
    const GppScaling scaling = {.fit_width = box, .method = GPP_METHOD_NEAREST};
    const GppSlotRequest request = {&frame, .scaling = &scaling, width, 1};
    GppSlot slot;
    const GppRect scaled =
        plan_crop(request, (GppRect){origin, 0, span, 1}, GPP_ORIENTATION_IDENTITY, tables, &slot);
    for (int32_t i = 0; i < width; i++) {
        const int64_t pixel = origin + (2LL * (i - scaled.x) + 1) * span / (2LL * box);
        g_assert_cmpint(picked_sample(&slot.x[0], i), ==, pixel);
        g_assert_cmpint(picked_sample(&slot.x[1], i), ==, pixel / 2);
    }
    gpp_slot_clear(&slot);
}

static void test_nearest_is_exact(void)
{
    GppTableCache *tables = gpp_table_cache_new();
    for (int span = 1; span <= 100; span++)
        for (int width = 1; width <= 100; width++)
            check_nearest(tables, (span + width) % 3, span, width, width);
    for (int run = 0; run < 300; run++) {
        const int width = g_test_rand_int_range(1, GPP_MAX_SIDE + 1);
        /* fit=crop can make the picture far larger than any output. */
        const int box = run % 2 ? width : width * random_size();
        check_nearest(tables, g_test_rand_bit(), g_test_rand_int_range(1, GPP_MAX_SIDE), box,
                      width);
    }
    gpp_table_cache_free(tables);
}

static const GppTable *cached(GppTableCache *cache, int span)
{
    const GppResampling r = {
        .span = span, .scaled = 2000, .count = 2000, .method = GPP_METHOD_BICUBIC};
    return gpp_table_cache_get(cache, &r);
}

static uint64_t cached_id(GppTableCache *cache, int span)
{
    const GppTable *table = cached(cache, span);
    const uint64_t id = table->id;
    gpp_table_unref(table);
    return id;
}

static void test_cache_keeps_recent_tables_only(void)
{
    enum {
        FAVOURITE = 50,
        N_OTHERS = 400
    };
    GppTableCache *cache = gpp_table_cache_new();
    const GppTable *held = cached(cache, FAVOURITE + 1);
    const uint64_t favourite = cached_id(cache, FAVOURITE);
    uint64_t ids[N_OTHERS];
    for (int i = 0; i < N_OTHERS; i++) {
        ids[i] = cached_id(cache, 100 + i);
        g_assert_cmpuint(cached_id(cache, FAVOURITE), ==, favourite);
    }

    int n_kept = 0;
    for (int i = N_OTHERS - 1; i >= 0 && cached_id(cache, 100 + i) == ids[i]; i--)
        n_kept++;
    g_assert_cmpint(n_kept, >=, 8);
    g_assert_cmpuint(n_kept * gpp_table_bytes(held), <=, 4 << 20);

    /* A table outlives its place in the cache, and the cache itself. */
    g_assert_cmpuint(cached_id(cache, FAVOURITE + 1), !=, held->id);
    gpp_table_cache_free(cache);
    check_weights(held, held->count - 1);
    gpp_table_unref(held);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tables/invariants", test_invariants);
    g_test_add_func("/tables/nearest-is-exact", test_nearest_is_exact);
    g_test_add_func("/tables/cache-keeps-recent-tables-only", test_cache_keeps_recent_tables_only);
    return g_test_run();
}
