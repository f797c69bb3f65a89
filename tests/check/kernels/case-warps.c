/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Drawn cases in which most slots have become warps. */
#include <math.h>

#include "tests/check/kernels/case.h"

static bool one_in(GRand *rand, int n)
{
    return !g_rand_int_range(rand, 0, n);
}

static double about(GRand *rand, double value, double spread)
{
    return value + g_rand_double_range(rand, -spread, spread);
}

/* A rotated box round the crop: now and then mirrored, in perspective, huge or far away. */
static void draw_quad(GRand *rand, GppRect crop, RefWarp *warp)
{
    const double angle = one_in(rand, 5) ? 0 : about(rand, 0, G_PI);
    const double zoom = one_in(rand, 25) ? 3000 : 1,
                 away = one_in(rand, 25) ? about(rand, 0, 1e6) : 0;
    const double width = about(rand, 1, 0.4) * crop.width * zoom * (one_in(rand, 8) ? -1 : 1);
    const double height = about(rand, 1, 0.4) * crop.height * zoom;
    const double skew = zoom == 1 && one_in(rand, 3) ? 0.15 : 1e-30;
    const double center[] = {about(rand, crop.x + crop.width / 2.0 + away, 3),
                             about(rand, crop.y + crop.height / 2.0, 3)};
    warp->is_quad = true;
    for (int i = 0; i < 4; i++) {
        const double x = about(rand, i == 1 || i == 2 ? 0.5 : -0.5, skew) * width;
        const double y = about(rand, i >= 2 ? 0.5 : -0.5, skew) * height;
        warp->corners[i][0] = center[0] + x * cos(angle) - y * sin(angle);
        warp->corners[i][1] = center[1] + x * sin(angle) + y * cos(angle);
    }
}

static RefLens draw_lens(GRand *rand, GppRect visible)
{
    const double focal_length = about(rand, 0.8, 0.3) * MAX(visible.width, visible.height);
    RefLens lens = {
        .is_fisheye = one_in(rand, 2),
        .zoom = about(rand, 0.9, 0.3),
        .focal_length = {focal_length, about(rand, 1, 0.05) * focal_length},
        .center = {about(rand, 0.5, 0.1) * visible.width, about(rand, 0.5, 0.1) * visible.height},
    };
    const double spreads[] = {0.3, 0.05, 0.003, 0.003, 0.01, 0.2, 0.02, 0.01};
    for (int i = 0, count = lens.is_fisheye ? 4 : one_in(rand, 2) ? 5 : 8; i < count; i++)
        lens.terms[i] = about(rand, i < 5 ? 0 : spreads[i], spreads[i]);
    return lens;
}

static void draw_warp(GRand *rand, const CaseFrame *frame, CaseSlot *slot)
{
    RefWarp *warp = &slot->warp;
    warp->is_warp = true;
    warp->repeats_edge = one_in(rand, 3);
    warp->visible = one_in(rand, 4) ? case_draw_crop(rand, frame->width, frame->height)
                                    : (GppRect){0, 0, frame->width, frame->height};
    if (one_in(rand, 4)) {
        warp->lens = draw_lens(rand, warp->visible);
        slot->crop = case_draw_crop(rand, warp->visible.width, warp->visible.height);
    } else if (one_in(rand, 4)) {
        slot->crop.x -= g_rand_int_range(rand, 0, slot->crop.width + 3);
        slot->crop.height += g_rand_int_range(rand, 0, 20);
        return;
    }
    if (!warp->lens.zoom || one_in(rand, 6))
        draw_quad(rand, slot->crop, warp);
}

Case *case_draw_warps(uint32_t seed, uint32_t number)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed_array((guint32[]){seed, number, 1}, 3);
    Case *c = case_draw(seed, number);
    c->name = "drawn with warps";
    /* The reference takes up to 640 samples for a pixel. */
    if (c->scaling.antialias || c->scaling.method > GPP_METHOD_BICUBIC)
        c->height = MIN(c->height, MAX(400 / c->width, 1));
    /* A warp fades to the nearest colour that a pixel can have. */
    for (int i = 0; i < 3; i++) {
        const double mean = c->values.mean[i] / c->values.scale[i];
        c->values.pad_with_mean &= mean >= 0 && mean <= 255;
    }
    for (int i = 0; i < c->n_slots; i++)
        if (c->slots[i].frame >= 0 && (c->n_slots == 1 || !one_in(rand, 4)))
            draw_warp(rand, &c->frames[c->slots[i].frame], &c->slots[i]);
    return c;
}
