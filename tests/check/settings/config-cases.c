/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/settings/config-cases.h"

#include <string.h>

#include "lib/settings/recipes.h"

void gpp_test_check_config(const GppModelInput *input, GError *error, const char *expected)
{
    g_autofree char *got =
        error ? g_strconcat("!", error->message, NULL) : gpp_test_describe_model(input);
    const bool matches =
        error ? *expected == '!' && strstr(got, expected + 1) : g_str_equal(got, expected);
    if (!matches) {
        g_test_message("got \"%s\", expected \"%s\"", got, expected);
        g_test_fail();
    }
    g_assert_true(g_utf8_validate(got, -1, NULL));
    g_clear_error(&error);
}

void gpp_test_config_cases(const char *recipe, const GppConfigCase *cases, size_t n_cases)
{
    GppModelInput start = gpp_model_input_default();
    g_assert_true(!recipe || gpp_recipe_apply(recipe, &start, NULL));
    g_autofree char *untouched = gpp_test_describe_model(&start);

    for (size_t i = 0; i < n_cases; i++) {
        g_autofree char *text = g_strdelimit(g_strdup(cases[i].file), "'", '"');
        GppModelInput input = start;
        GError *error = NULL;
        if (!gpp_config_apply_text(text, NULL, &input, NULL, &error))
            gpp_test_check_config(&input, NULL, untouched);
        gpp_test_check_config(&input, error, cases[i].expected);
    }
}
