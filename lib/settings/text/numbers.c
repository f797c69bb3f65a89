/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/text/numbers.h"

#include <math.h>
#include <string.h>

#define SPACES " \t\r\n"
#define SEPARATORS SPACES ",;"

enum {
    MAX_QUOTED_BYTES = 40
};

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, SPACES);
}

static gboolean fail_item(const char *item, const char *cause, GError **error)
{
    const size_t length = strcspn(item, SEPARATORS);
    g_autofree char *shown = g_utf8_make_valid(item, MIN(length, MAX_QUOTED_BYTES));
    return gpp_fail(error, GPP_ERROR_SETTINGS, "\"%s\" %s", shown, cause);
}

/* Unlike strtod, takes no hexadecimal, infinity or NaN. */
static bool read_decimal(const char **at, double *number)
{
    const size_t length = strspn(*at, "0123456789+-.eE");
    char *end;
    *number = g_ascii_strtod(*at, &end);
    if (!length || end != *at + length)
        return false;
    *at = end;
    return true;
}

static gboolean read_item(const char **at, double *number, GError **error)
{
    const char *item = *at;
    double divisor = 1;
    bool read = read_decimal(at, number);
    if (read && *skip_spaces(*at) == '/') {
        *at = skip_spaces(skip_spaces(*at) + 1);
        read = read_decimal(at, &divisor);
    }
    if (!read || (**at && !strchr(SEPARATORS, **at)))
        return fail_item(item, "is not a number such as 0.5 or 1/255", error);
    if (divisor == 0)
        return fail_item(item, "divides by zero", error);
    *number /= divisor;
    if (!isfinite(*number) || !isfinite(divisor))
        return fail_item(item, "is too large", error);
    return TRUE;
}

/* A copy of the text inside the brackets, if there are any. */
static char *strip_brackets(const char *text, GError **error)
{
    g_autofree char *inner = g_strstrip(g_strdup(text));
    char *last = inner + MAX(strlen(inner), 1) - 1;
    const char pair[] = {*inner, *last, '\0'};
    if (g_str_equal(pair, "<>") || g_str_equal(pair, "[]") || g_str_equal(pair, "()"))
        *inner = *last = ' ';
    if (strpbrk(inner, "<>[]()")) {
        g_set_error(error, GPP_ERROR, GPP_ERROR_SETTINGS,
                    "brackets must be one matching pair around the whole list");
        return NULL;
    }
    return g_steal_pointer(&inner);
}

static gboolean read_items(const char *text, GArray *numbers, GError **error)
{
    for (const char *at = skip_spaces(text); *at;) {
        if (strchr(",;", *at))
            return gpp_fail(error, GPP_ERROR_SETTINGS, "item %u is empty", numbers->len + 1);
        double number;
        if (!read_item(&at, &number, error))
            return FALSE;
        g_array_append_val(numbers, number);
        at = skip_spaces(at);
        if (*at == ',' || *at == ';')
            at = skip_spaces(at + 1);
    }
    return TRUE;
}

GArray *gpp_parse_numbers(const char *text, GError **error)
{
    g_autofree char *inner = strip_brackets(text, error);
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(double));
    return inner && read_items(inner, numbers, error) ? g_steal_pointer(&numbers) : NULL;
}

gboolean gpp_parse_channels(const char *text, double channels[3], GError **error)
{
    g_autoptr(GArray) numbers = gpp_parse_numbers(text, error);
    if (!numbers)
        return FALSE;
    if (numbers->len != 1 && numbers->len != 3)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "there are %u numbers; give one for all channels or three, with \".\" "
                        "before decimals",
                        numbers->len);
    for (guint c = 0; c < 3; c++)
        channels[c] = g_array_index(numbers, double, c % numbers->len);
    return TRUE;
}

static gboolean make_rect(const double numbers[4], GppRect *rect, GError **error)
{
    for (int i = 0; i < 4; i++) {
        if (numbers[i] != floor(numbers[i]))
            return gpp_fail(error, GPP_ERROR_SETTINGS, "%s is not a whole number of pixels",
                            GPP_NUMBER(numbers[i]));
        if (fabs(numbers[i]) > INT32_MAX)
            return gpp_fail(error, GPP_ERROR_SETTINGS, "%s is past the limit of %d",
                            GPP_NUMBER(numbers[i]), INT32_MAX);
    }
    *rect = (GppRect){(int32_t)numbers[0], (int32_t)numbers[1], (int32_t)numbers[2],
                      (int32_t)numbers[3]};
    if (rect->width < 0 || rect->height < 0)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "the size %dx%d is negative", rect->width,
                        rect->height);
    return TRUE;
}

/* Whether `separators` split the text into rows, rather than stand between all of its numbers. */
static bool has_rows(const char *text, const char *separators)
{
    for (const char *at = text + strspn(text, SEPARATORS); *at;) {
        at += strcspn(at, SEPARATORS);
        const size_t gap = strspn(at, SEPARATORS);
        size_t plain = 0;
        while (plain < gap && !strchr(separators, at[plain]))
            plain++;
        if (at[gap] && plain == gap)
            return true;
        at += gap;
    }
    return false;
}

/* Rows of five, such as boxes with a class, must never be regrouped in fours. Rows end at line
 * ends, and within a line at semicolons. */
static gboolean check_rows(const char *text, const char *separators, guint *n_rects, GError **error)
{
    const bool by_line = *separators != ';', in_rows = has_rows(text, separators);
    if (!in_rows && by_line)
        return TRUE;
    for (const char *at = text; *at; at += strspn(at, separators)) {
        const size_t length = in_rows ? strcspn(at, separators) : strlen(at);
        g_autofree char *row = g_strndup(at, length);
        at += length;
        if (by_line) {
            if (!check_rows(row, ";", n_rects, error))
                return FALSE;
            continue;
        }
        g_autoptr(GArray) numbers = gpp_parse_numbers(row + strspn(row, SEPARATORS), error);
        if (!numbers)
            return FALSE;
        if (numbers->len % 4)
            return gpp_fail(error, GPP_ERROR_SETTINGS,
                            "rectangle %u has %u numbers instead of four: x,y,w,h", *n_rects + 1,
                            numbers->len);
        *n_rects += numbers->len / 4;
    }
    return TRUE;
}

GArray *gpp_rects_from_numbers(const GArray *numbers, GError **error)
{
    if (numbers->len % 4) {
        g_set_error(error, GPP_ERROR, GPP_ERROR_SETTINGS,
                    "there are %u numbers, but a rectangle takes four: x,y,w,h", numbers->len);
        return NULL;
    }
    g_autoptr(GArray) rects = g_array_new(FALSE, FALSE, sizeof(GppRect));
    for (guint i = 0; i < numbers->len; i += 4) {
        GppRect rect;
        if (!make_rect(&g_array_index(numbers, double, i), &rect, error))
            return NULL;
        g_array_append_val(rects, rect);
    }
    return g_steal_pointer(&rects);
}

GArray *gpp_parse_rects(const char *text, GError **error)
{
    g_autoptr(GArray) numbers = gpp_parse_numbers(text, error);
    if (!numbers)
        return NULL;
    g_autofree char *inner = strip_brackets(text, NULL);
    guint n_rects = 0;
    if (numbers->len > 4 && !check_rows(inner, "\r\n", &n_rects, error))
        return NULL;
    return gpp_rects_from_numbers(numbers, error);
}
