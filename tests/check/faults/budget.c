/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/faults/budget.h"

#include "kernels/plan.h"
#include "tests/check/faults/driver.h"
#include "tests/check/picture.h"

enum {
    WIDTH = 3840,
    HEIGHT = 2160,
    FRAME_BYTES = WIDTH * HEIGHT * 3,
    MOST_BYTES = 16 << 20,
    JOBS_TO_FILL_RINGS = 4,
};

typedef struct Shape {
    int width, height;
    GppMethod method;
    GppOrientation orientation;
    GppPurpose purpose;
} Shape;

static size_t bytes_for_run(GppBackend *backend, const GppJob *job)
{
    machine.bytes_allocated = 0;
    g_assert_true(gpp_backend_run(backend, job, &(GppReport){0}, NULL));
    g_assert_true(gpp_backend_finish(backend, NULL));
    return machine.bytes_allocated;
}

static void check_shape(GppBackendKind kind, const GppFrame *frame, Shape shape)
{
    g_autoptr(GppBackend) backend = gpp_backend_open(kind, &(GppBackendOptions){-1}, NULL);
    const GppValues values = gpp_values_default(GPP_ORDER_RGB, GPP_TYPE_UINT8);
    const GppScaling scaling = {.method = shape.method};
    const GppSlotRequest request = {frame, .scaling = &scaling, shape.width, shape.height};
    GppSlot slot;
    GppJob job = {&slot, 1};
    job.target =
        dense_target(shape.width, shape.height, GPP_LAYOUT_NCHW, values.order, values.type);
    GppTableCache *tables = gpp_table_cache_new();
    plan_crop(request, (GppRect){0, 0, WIDTH, HEIGHT}, shape.orientation, tables, &slot);
    g_assert_true(gpp_plan_encoding(&values, &job.encoding, NULL));
    g_assert_true(
        gpp_backend_alloc(backend, job.target.slot_stride, shape.purpose, &job.target.block, NULL));

    /* What is freed again still counts. */
    size_t bytes = 0;
    for (int i = 0; i < JOBS_TO_FILL_RINGS; i++)
        bytes += bytes_for_run(backend, &job);
    g_test_message("%dx%d: %zu KiB", shape.width, shape.height, bytes >> 10);
    g_assert_cmpuint(bytes, >, 0);
    g_assert_cmpuint(bytes, <=, MOST_BYTES);
    g_assert_cmpuint(bytes_for_run(backend, &job), ==, 0);

    gpp_backend_release(backend, &job.target.block);
    gpp_slot_clear(&slot);
    gpp_table_cache_free(tables);
}

static void test_pageable_4k(gconstpointer kind)
{
    static const Shape shapes[] = {
        {1920, 1080, GPP_METHOD_BILINEAR, GPP_ORIENTATION_IDENTITY, GPP_PURPOSE_DOWNLOAD},
        {360, 640, GPP_METHOD_BILINEAR, GPP_ORIENTATION_90R, GPP_PURPOSE_DEVICE},
        {64, 64, GPP_METHOD_NEAREST, GPP_ORIENTATION_IDENTITY, GPP_PURPOSE_DOWNLOAD},
        {224, 224, GPP_METHOD_LANCZOS, GPP_ORIENTATION_IDENTITY, GPP_PURPOSE_DOWNLOAD},
        {1280, 720, GPP_METHOD_AREA, GPP_ORIENTATION_IDENTITY, GPP_PURPOSE_DOWNLOAD},
    };
    g_autofree uint8_t *pixels = g_malloc0(FRAME_BYTES);
    const GppFrame frame = {ref_kernel_format("RGB"), WIDTH, HEIGHT,
                            .plane = {{{.data = pixels, .size = FRAME_BYTES}, 0, WIDTH * 3}}};
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        check_shape(GPOINTER_TO_INT(kind), &frame, shapes[i]);
}

void add_budget_test(const char *prefix, GppBackendKind kind)
{
    g_autofree char *path = g_strconcat(prefix, "/budget", NULL);
    g_test_add_data_func(path, GINT_TO_POINTER(kind), test_pageable_4k);
}
