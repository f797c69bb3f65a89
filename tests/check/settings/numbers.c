/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "lib/settings/text/numbers.h"

static void assert_cause(GError **error, const char *cause)
{
    g_assert_error(*error, GPP_ERROR, GPP_ERROR_SETTINGS);
    g_assert_true(g_utf8_validate((*error)->message, -1, NULL));
    if (!strstr((*error)->message, cause))
        g_error("\"%s\" does not say \"%s\"", (*error)->message, cause);
    g_clear_error(error);
}

static void test_spellings(void)
{
    static const char *const texts[] = {
        "0.5,-2,0.25",        "0.5;-2;0.25",     "0.5 -2\t0.25",   " .5 , -2. , +0.25 ",
        "0.5,-2,0.25,",       "0.5; -2; 0.25; ", "<0.5,-2,0.25>",  "[ 0.5, -2, 0.25, ]",
        " (0.5 -2 0.25)\r\n", "1/2,4/-2,1 / 4",  "5e-1,-2E0,25e-2"};
    const double expected[] = {0.5, -2, 0.25};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        double channels[3];
        g_autoptr(GError) error = NULL;
        gpp_parse_channels(texts[i], channels, &error);
        g_assert_no_error(error);
        g_assert_cmpmem(channels, sizeof channels, expected, sizeof expected);
    }
}

static void test_counts(void)
{
    double channels[3];
    g_autoptr(GError) error = NULL;
    g_assert_true(gpp_parse_channels("1/255", channels, NULL));
    for (int c = 0; c < 3; c++)
        g_assert_cmpfloat(channels[c], ==, 1.0 / 255);

    g_autoptr(GArray) none = gpp_parse_numbers(" [ ] ", NULL);
    g_assert_cmpuint(none->len, ==, 0);
    g_assert_false(gpp_parse_channels("", channels, &error));
    assert_cause(&error, "0 numbers");
    g_assert_false(gpp_parse_channels("0,485;0,456;0,406", channels, &error));
    assert_cause(&error, "6 numbers");
}

static void test_refusals(void)
{
    static const char *const cases[][2] = {
        {"nan", "\"nan\" is not a number"},
        {"1,-inf", "\"-inf\" is not"},
        {"0x10", "not a number"},
        {"1.5f", "\"1.5f\""},
        {"1.2.3", "not a number"},
        {"1-2", "not a number"},
        {"1/", "not a number"},
        {"1/2/3", "not a number"},
        {"%s\xff", "not a number"},
        {"1/0", "divides by zero"},
        {"1e999", "too large"},
        {"1/1e999", "too large"},
        {"1e300/1e-300", "too large"},
        {"1,,2", "item 2 is empty"},
        {",1", "item 1 is empty"},
        {"1; ;", "item 2 is empty"},
        {"[1,2", "brackets"},
        {"1,2>", "brackets"},
        {"(1,2]", "brackets"},
        {"[[1]]", "brackets"},
        {"<", "brackets"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(gpp_parse_numbers(cases[i][0], &error));
        assert_cause(&error, cases[i][1]);
    }
}

static void test_rects(void)
{
    static const char *const texts[] = {"-1,2,3,4;5,6,7,0",
                                        "-1 2 3 4 5 6 7 0",
                                        "-1;2;3;4;5;6;7;0",
                                        "<-1,2,3,4; 5,6,7,0;>",
                                        "-1;2;3;4\r\n\r\n5;6;7;0;\r\n",
                                        "-1 2 3 4; 5 6 7 0",
                                        "[\n-1,2,3,4,\n5,6,7,0,\n]"};
    const GppRect expected[] = {{-1, 2, 3, 4}, {5, 6, 7, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GArray) rects = gpp_parse_rects(texts[i], NULL);
        g_assert_cmpmem(rects->data, rects->len * sizeof(GppRect), expected, sizeof expected);
    }
}

static void test_rect_refusals(void)
{
    static const char *const cases[][2] = {
        {"1,2,3", "3 numbers"},
        {"1,2,3;4,5,6,7,8", "rectangle 1 has 3"},
        {"1 2 3 4 5;1 2 3 4 5;1 2 3 4 5;1 2 3 4 5", "rectangle 1 has 5"},
        {"1,2,3,4,5\n1,2,3,4,5\n1,2,3,4,5\n1,2,3,4,5", "rectangle 1 has 5"},
        {"1;2;3;4\r1;2;3;4;5\r1;2;3", "rectangle 2 has 5"},
        {"0,0,1.5,2", "whole"},
        {"0,0,-1,2", "negative"},
        {"0,0,1,4294967297", "limit"},
        {"0,0,w,h", "not a number"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(gpp_parse_rects(cases[i][0], &error));
        assert_cause(&error, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/numbers/spellings", test_spellings);
    g_test_add_func("/numbers/counts", test_counts);
    g_test_add_func("/numbers/refusals", test_refusals);
    g_test_add_func("/numbers/rects", test_rects);
    g_test_add_func("/numbers/rect-refusals", test_rect_refusals);
    return g_test_run();
}
