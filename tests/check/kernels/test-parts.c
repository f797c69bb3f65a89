/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where jobs are cut. `test-kernels --part-bytes` checks the pixels. */
#include "kernels/parts.h"
#include "kernels/plan.h"
#include "tests/check/picture.h"

enum {
    WIDTH = 3840,
    HEIGHT = 2160,
    FRAME_BYTES = WIDTH * HEIGHT * 3,
    LIMIT = 2 << 20,
    MAX_SLOTS = 64,
};

static const GppRect whole = {0, 0, WIDTH, HEIGHT};

/* Slots of 4K RGB frames, which have no pixels. */
typedef struct Work {
    GppFrame frames[MAX_SLOTS];
    GppSlot slots[MAX_SLOTS];
    GppJob job;
    GppScaling scaling;
    GppOrientation orientation;
} Work;

/* Bytes are those of the rectangles that the slots read. */
typedef struct Cut {
    int n_parts;
    size_t bytes, largest;
} Cut;

static Work *work_new(int side, GppMethod method)
{
    Work *work = g_new0(Work, 1);
    for (int f = 0; f < MAX_SLOTS; f++)
        work->frames[f] = (GppFrame){ref_kernel_format("RGB"), WIDTH, HEIGHT};
    work->job.slots = work->slots;
    work->job.target = dense_target(side, side, GPP_LAYOUT_NCHW, GPP_ORDER_RGB, GPP_TYPE_FLOAT32);
    work->scaling.method = method;
    return work;
}

static void work_free(Work *work)
{
    for (int n = 0; n < work->job.n_slots; n++)
        gpp_slot_clear(&work->slots[n]);
    g_free(work);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Work, work_free)

static void add_slot(Work *work, int frame, GppRect crop)
{
    const int side = work->job.target.width;
    const GppSlotRequest request = {&work->frames[frame], .scaling = &work->scaling, side, side};
    GppTableCache *tables = gpp_table_cache_new();
    plan_crop(request, crop, work->orientation, tables, &work->slots[work->job.n_slots++]);
    gpp_table_cache_free(tables);
}

static size_t bytes_read(const GppSlot *slot)
{
    if (!slot->frame)
        return 0;
    return (size_t)3 * gpp_axis_reads(&slot->x[0], 0, slot->columns).count *
           gpp_axis_reads(&slot->y[0], 0, slot->rows).count;
}

static Cut cut(const Work *work, int skipped_row_percent)
{
    const GppJob *job = &work->job;
    Cut result = {0};
    int pixels = 0;
    GppParts parts = gpp_parts_begin(job, (GppPartLimit){LIMIT, skipped_row_percent});
    for (; gpp_parts_remain(&parts); result.n_parts++) {
        const GppJob part = gpp_parts_next(&parts);
        size_t bytes = 0;
        for (int n = 0; n < part.n_slots; n++)
            bytes += bytes_read(&part.slots[n]);
        result.bytes += bytes;
        result.largest = MAX(result.largest, bytes);
        pixels += part.n_slots * part.target.width * part.target.height;
        g_assert_cmpuint(part.target.offset[0] / sizeof(float) % 4, ==, 0);
    }
    g_assert_cmpint(pixels, ==, job->n_slots * job->target.width * job->target.height);
    return result;
}

static void test_bands(void)
{
    for (GppMethod method = GPP_METHOD_NEAREST; method <= GPP_METHOD_AREA; method++) {
        for (GppOrientation orientation = 0; orientation <= GPP_ORIENTATION_UR_LL; orientation++) {
            g_autoptr(Work) work = work_new(1000, method);
            work->scaling.fit = GPP_FIT_LETTERBOX;
            work->orientation = orientation;
            add_slot(work, 0, whole);
            const Cut bands = cut(work, 100);
            g_assert_cmpint(bands.n_parts, <=, 15);
            g_assert_cmpuint(bands.largest, <=, LIMIT + LIMIT / 16);
            g_assert_cmpuint(bands.bytes, <=, FRAME_BYTES + FRAME_BYTES / 7);
        }
    }
}

static void test_skipped_rows(void)
{
    g_autoptr(Work) work = work_new(224, GPP_METHOD_BILINEAR);
    add_slot(work, 0, whole);
    g_assert_cmpint(cut(work, 0).n_parts, ==, 3);
    g_assert_cmpint(cut(work, 100).n_parts, ==, 12);
}

static void test_long_filters(void)
{
    for (int side = 4; side <= 256; side *= 2) {
        g_autoptr(Work) work = work_new(side, GPP_METHOD_LANCZOS);
        add_slot(work, 0, whole);
        g_assert_cmpuint(cut(work, 0).bytes, <=, FRAME_BYTES + FRAME_BYTES * 2 / 3);
    }
}

static void test_device_frames(void)
{
    g_autoptr(Work) work = work_new(1000, GPP_METHOD_BILINEAR);
    for (int f = 0; f < MAX_SLOTS; f++) {
        work->frames[f].plane[0].block.space = GPP_SPACE_CUDA;
        add_slot(work, f, whole);
    }
    g_assert_cmpint(cut(work, 100).n_parts, ==, 1);
}

static void test_small_frames(void)
{
    g_autoptr(Work) work = work_new(400, GPP_METHOD_BILINEAR);
    for (int f = 0; f < MAX_SLOTS; f++)
        add_slot(work, f, (GppRect){0, 0, 400, 400});
    g_assert_cmpint(cut(work, 100).n_parts, ==, MAX_SLOTS / (LIMIT / (400 * 400 * 3)));
}

static void test_tiles(void)
{
    g_autoptr(Work) work = work_new(640, GPP_METHOD_BILINEAR);
    for (int i = 0; i < 4; i++)
        add_slot(work, 0, (GppRect){i % 2 * 1740, i / 2 * 960, 2100, 1200});
    g_assert_cmpuint(cut(work, 100).largest, <=, LIMIT + LIMIT / 16);
}

static void test_crowded_regions(void)
{
    g_autoptr(Work) work = work_new(128, GPP_METHOD_AREA);
    for (int i = 0; i < MAX_SLOTS / 2; i++) {
        add_slot(work, 0, (GppRect){i * 50, i * 30, 2000, 1000});
        work->job.n_slots += i % 2 == 0; /* padding */
    }
    g_assert_cmpint(cut(work, 100).n_parts, ==, 1);
}

static void test_table_slices(void)
{
    const GppResampling resampling = {.span = 40, 9, .count = 9, .method = GPP_METHOD_AREA};
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (int i = 0; i < 2; i++) {
        const GppTable *table = gpp_table_new(&resampling);
        for (int first = 0; first < table->count; first++) {
            for (int count = 1; first + count <= table->count; count++) {
                const uint64_t id = gpp_table_slice(table, first, count).id;
                g_assert_cmpuint(gpp_table_slice(table, first, count).id, ==, id);
                g_assert_true((id == table->id) == (count == table->count));
                g_assert_true(g_hash_table_add(ids, g_memdup2(&id, sizeof id)));
            }
        }
        gpp_table_unref(table);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/parts/bands", test_bands);
    g_test_add_func("/parts/skipped-rows", test_skipped_rows);
    g_test_add_func("/parts/long-filters", test_long_filters);
    g_test_add_func("/parts/device-frames", test_device_frames);
    g_test_add_func("/parts/small-frames", test_small_frames);
    g_test_add_func("/parts/tiles", test_tiles);
    g_test_add_func("/parts/crowded-regions", test_crowded_regions);
    g_test_add_func("/parts/table-slices", test_table_slices);
    return g_test_run();
}
