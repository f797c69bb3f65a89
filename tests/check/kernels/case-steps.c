/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Blur and composed outputs, on top of a drawn case. */
#include <math.h>

#include "tests/check/kernels/case.h"

static bool has_warp(const Case *c)
{
    bool any = false;
    for (int i = 0; i < c->n_slots; i++)
        any |= c->slots[i].warp.is_warp;
    return any;
}

static int round_up(int value, int multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

/* Few kinds, since each is a shader of its own. */
static void draw_patches(GRand *rand, Case *c)
{
    static const int kinds[][2] = {{14, 2}, {14, 2}, {16, 2}, {3, 3}, {1, 1}, {37, 1}};
    const int *kind = kinds[g_rand_int_range(rand, 0, has_warp(c) ? 5 : G_N_ELEMENTS(kinds))];
    CaseTarget *target = &c->target;
    *target = (CaseTarget){.backend_memory = target->backend_memory, .lead = target->lead};
    target->patch_size = kind[0];
    target->patch_merge = kind[1];
    target->patch_frames = g_rand_int_range(rand, 1, 4);
    target->patch_time = g_rand_int_range(rand, 0, target->patch_frames);
    target->patch_copies = g_rand_boolean(rand) ? 1 : target->patch_frames - target->patch_time;
    const int block = kind[0] * kind[1], most = GPP_MAX_SIDE - block;
    c->width = round_up(MIN(c->width, has_warp(c) ? 56 : most), block);
    c->height = round_up(MIN(c->height, has_warp(c) ? 28 : most), block);
}

static void draw_video(GRand *rand, Case *c)
{
    GppValues values = gpp_values_default(GPP_ORDER_YUV, GPP_TYPE_UINT8);
    values.yuv_matrix = g_rand_int_range(rand, 0, GPP_MATRIX_SMPTE240M + 1);
    values.limited_yuv = g_rand_boolean(rand);
    for (int i = 0; i < 3; i++)
        values.pad_color[i] = c->values.pad_color[i];
    c->values = values;
    c->target.interleaved = c->target.fourth_byte = false;
    c->target.chroma_step = g_rand_int_range(rand, 1, 3);
}

static void make_yuv(Case *c)
{
    c->values.order = GPP_ORDER_YUV;
    c->target.fourth_byte = false;
    /* A warp fades to the nearest colour that a pixel can have. */
    double rgb[3];
    ref_pad_color(&c->values, rgb);
    for (int i = 0; has_warp(c) && i < 3; i++)
        c->values.pad_with_mean &= rgb[i] >= 0 && rgb[i] <= 255;
}

static void make_gradient(Case *c)
{
    GppValues *values = &c->values;
    values->order = GPP_ORDER_GRADIENT;
    if (gpp_type_is_integer(values->type))
        values->type = GPP_TYPE_FLOAT32;
    values->scale[1] = values->scale[0];
    values->mean[1] = values->mean[0];
    values->std[1] = values->std[0];
    c->target.fourth_byte = false;
}

void case_draw_steps(uint32_t seed, uint32_t number, Case *c)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed_array((guint32[]){seed, number, 2}, 3);
    const bool warps = has_warp(c);
    const int kind = g_rand_int_range(rand, 0, warps ? 5 : 8);
    if (kind < 2)
        draw_video(rand, c);
    else if (kind == 2)
        make_yuv(c);
    else if (kind == 5 || kind == 6)
        make_gradient(c);

    if (kind == 3 || kind == 4 || (kind >= 2 && g_rand_int_range(rand, 0, 4) == 0))
        draw_patches(rand, c);
    if (!warps && (kind == 7 || g_rand_int_range(rand, 0, 6) == 0))
        c->scaling.blur = fmin(exp(g_rand_double_range(rand, -2, 3)), GPP_MAX_BLUR);
}
