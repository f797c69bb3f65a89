/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any text, as a list of regions, a template or a calibration, gives one or a message. What it
 * gives can be planned, and reads nothing outside the frame. */
#include "kernels/plan.h"
#include "lib/settings/calibration.h"
#include "lib/settings/outlines.h"
#include "tests/check/picture.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    SIDE = 64,
    MOST_QUADS = 4
};

static const GppScaling scaling = {.method = GPP_METHOD_BILINEAR, .antialias = true};

static bool check_outcome(bool parsed, GError **error)
{
    g_assert_true(parsed != (*error != NULL));
    g_clear_error(error);
    return parsed;
}

static void plan(const GppMapping *mapping)
{
    const GppFrame frame = {ref_kernel_format("NV12"), SIDE, SIDE};
    const GppSlotRequest request = {.frame = &frame,
                                    .mapping = mapping,
                                    .visible = {0, 0, SIDE, SIDE},
                                    .scaling = &scaling,
                                    .width = 8,
                                    .height = 8};
    GppTableCache *tables = gpp_table_cache_new();
    GppSlot slot;
    g_assert_true(gpp_plan_slot(&request, tables, &slot, NULL));
    for (int i = 0; i < 4; i++) {
        const GppAxis *axis = i % 2 ? &slot.y[i / 2] : &slot.x[i / 2];
        g_assert_true(axis->first >= 0 && axis->n_samples > 0 &&
                      axis->first + axis->n_samples <= SIDE >> i / 2);
    }
    gpp_slot_clear(&slot);
    gpp_table_cache_free(tables);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);
    GError *error = NULL;
    GppMapping mapping;

    g_autoptr(GArray) outlines = gpp_parse_outlines(text, &error);
    for (guint i = 0; outlines && i < MIN(outlines->len, MOST_QUADS); i++) {
        const GppQuad *quad = &g_array_index(outlines, GppOutline, i).quad;
        if (gpp_quad_is_usable(quad) && gpp_map_quad(&scaling, quad, 8, 8, &mapping, NULL))
            plan(&mapping);
    }
    check_outcome(outlines, &error);

    GppTemplate alignment;
    check_outcome(gpp_parse_template(text, &alignment, &error), &error);
    g_free(alignment.points);

    const GppLens *lens = gpp_calibration_parse(text, &error);
    if (check_outcome(lens, &error)) {
        mapping = (GppMapping){{0, 0, SIDE, SIDE}, {0, 0, 8, 8}, .lens = lens, {SIDE, SIDE}};
        plan(&mapping);
        gpp_lens_unref(lens);
    }
    return 0;
}
