/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/kernels/case.h"

enum {
    MAX_SLOTS_SHOWN = 12
};

static void describe_frame(GString *text, int index, const CaseFrame *f)
{
    static const char *const patterns[] = {"noise", "stripes", "flat", "extremes", "highest"};
    static const char *const matrices[] = {"bt601", "bt709", "bt2020", "fcc", "smpte240m"};
    static const char *const transfers[] = {"sdr", "pq", "hlg"};
    static const char *const primaries[] = {"bt709", "bt2020", "display-p3", "dci-p3"};
    static const char *const memories[] = {"before a guard page", "after a guard page",
                                           "from the back end"};
    g_string_append_printf(text, "  frame %d: %s %dx%d %s, %s %s cosited=%d,%d\n", index, f->format,
                           f->width, f->height, patterns[f->pattern], matrices[f->color.matrix],
                           f->color.full_range ? "full" : "limited", f->color.cosited_x,
                           f->color.cosited_y);
    g_string_append_printf(text, "    limited-gray=%d window=%d,%d tone-map=%d %s %s\n",
                           f->color.limited_gray, f->color.window_low, f->color.window_high,
                           f->color.tone_map, transfers[f->color.transfer],
                           primaries[f->color.primaries]);
    g_string_append_printf(text, "    %s %s%s, lead=%d,%d,%d row-padding=%d,%d,%d\n",
                           f->separate_blocks ? "separate blocks" : "one block",
                           memories[f->memory], f->bottom_up ? ", negative strides" : "",
                           f->lead[0], f->lead[1], f->lead[2], f->row_padding[0], f->row_padding[1],
                           f->row_padding[2]);
}

static void describe_slot(GString *text, int index, const CaseSlot *s)
{
    static const char *const directions[] = {"identity", "90r",  "180",   "90l",
                                             "horiz",    "vert", "ul-lr", "ur-ll"};
    if (s->frame < 0)
        g_string_append_printf(text, "  slot %d: empty\n", index);
    else
        g_string_append_printf(text, "  slot %d: frame %d crop=%d,%d,%d,%d aspect=%g %s\n", index,
                               s->frame, s->crop.x, s->crop.y, s->crop.width, s->crop.height,
                               s->pixel_aspect, directions[s->orientation]);

    const RefWarp *w = &s->warp;
    if (!w->is_warp)
        return;
    g_string_append_printf(text, "    warp: visible=%d,%d,%d,%d %s%s", w->visible.x, w->visible.y,
                           w->visible.width, w->visible.height, w->repeats_edge ? "repeat" : "pad",
                           !w->lens.zoom        ? ""
                           : w->lens.is_fisheye ? " fisheye"
                                                : " lens");
    for (int i = 0; w->is_quad && i < 4; i++)
        g_string_append_printf(text, " %g,%g", w->corners[i][0], w->corners[i][1]);
    g_string_append_c(text, '\n');
}

static void describe_scaling(GString *text, const GppScaling *s)
{
    static const char *const fits[] = {"stretch", "letterbox", "crop"};
    static const char *const roundings[] = {"half-even", "half-up", "down"};
    static const char *const anchors[] = {"center", "center-even", "top-left"};
    static const char *const methods[] = {"nearest", "bilinear", "bicubic", "lanczos", "area"};
    g_string_append_printf(text, "  scaling: %s%s, %s box=%dx%d %s %s blur=%g\n",
                           methods[s->method], s->antialias ? " antialias" : "", fits[s->fit],
                           s->fit_width, s->fit_height, roundings[s->rounding], anchors[s->anchor],
                           s->blur);
}

static void describe_list(GString *text, const char *name, const double list[3])
{
    g_string_append_printf(text, " %s=%g,%g,%g", name, list[0], list[1], list[2]);
}

static void describe_values(GString *text, const GppValues *v)
{
    g_string_append_printf(text, "  values: %s %s", gpp_types[v->type].name,
                           gpp_orders[v->order].name);
    describe_list(text, "scale", v->scale);
    describe_list(text, "mean", v->mean);
    describe_list(text, "std", v->std);
    if (gpp_type_is_integer(v->type)) {
        describe_list(text, "quant-scale", v->quant_scale);
        g_string_append_printf(text, " zero-point=%d", v->zero_point);
    }
    if (v->pad_with_mean)
        g_string_append(text, " pad-color=mean");
    else
        describe_list(text, "pad-color", v->pad_color);
    g_string_append_c(text, '\n');
}

char *case_describe(const Case *c)
{
    const CaseTarget *t = &c->target;
    GString *text = g_string_new(NULL);
    g_string_append_printf(
        text, "  target: %d x %dx%d %s%s, %s memory, lead=%d row-padding=%d spare-rows=%d\n",
        c->n_slots, c->width, c->height, t->interleaved ? "interleaved" : "planar",
        t->fourth_byte ? " with a fourth byte" : "", t->backend_memory ? "back-end" : "host",
        t->lead, t->row_padding, t->spare_rows);
    if (t->patch_size)
        g_string_append_printf(text, "    patches: size=%d merge=%d frames=%d time=%d copies=%d\n",
                               t->patch_size, t->patch_merge, t->patch_frames, t->patch_time,
                               t->patch_copies);
    if (t->chroma_step)
        g_string_append_printf(text, "    %s, matrix=%d limited=%d\n",
                               t->chroma_step == 1 ? "I420" : "NV12", c->values.yuv_matrix,
                               c->values.limited_yuv);
    describe_values(text, &c->values);
    describe_scaling(text, &c->scaling);
    for (int i = 0; i < c->n_frames; i++)
        describe_frame(text, i, &c->frames[i]);
    for (int i = 0; i < MIN(c->n_slots, MAX_SLOTS_SHOWN); i++)
        describe_slot(text, i, &c->slots[i]);
    return g_string_free(text, FALSE);
}
