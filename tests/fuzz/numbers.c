/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any text gives finite numbers or a readable error. */
#include <math.h>

#include "lib/settings/text/numbers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_outcome(bool parsed, GError **error)
{
    g_assert_true(parsed ? !*error : g_utf8_validate((*error)->message, -1, NULL));
    g_clear_error(error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    GError *error = NULL;

    g_autoptr(GArray) numbers = gpp_parse_numbers(text, &error);
    check_outcome(numbers, &error);
    for (guint i = 0; numbers && i < numbers->len; i++)
        g_assert_true(isfinite(g_array_index(numbers, double, i)));

    double channels[3];
    check_outcome(gpp_parse_channels(text, channels, &error), &error);

    g_autoptr(GArray) rects = gpp_parse_rects(text, &error);
    check_outcome(rects, &error);
    g_assert_true(!rects || (numbers && rects->len * 4 == numbers->len));
    return 0;
}
