/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/table.h"

#include <math.h>

#include "tests/benchmarks/bench.h"

#define NO_VALUE "–"

struct BenchTable {
    guint n_columns, n_text_columns;
    GPtrArray *cells; /* the headings first */
};

BenchTable *bench_table_new(int n_text_columns, const char *headings)
{
    BenchTable *table = g_new(BenchTable, 1);
    g_auto(GStrv) names = g_strsplit(headings, "|", -1);
    *table =
        (BenchTable){g_strv_length(names), n_text_columns, g_ptr_array_new_with_free_func(g_free)};
    for (char **name = names; *name; name++)
        bench_table_text(table, "%s", *name);
    return table;
}

void bench_table_text(BenchTable *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(table->cells, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void add_value(BenchTable *table, double value, const char *unit)
{
    if (isnan(value))
        bench_table_text(table, NO_VALUE);
    else
        bench_table_text(table, "%.*f%s", value < 10 ? 2 : value < 100 ? 1 : 0, value, unit);
}

void bench_table_number(BenchTable *table, double value)
{
    add_value(table, value, "");
}

void bench_table_ratio(BenchTable *table, double ratio)
{
    add_value(table, ratio, "×");
}

static int column_width(const BenchTable *table, guint column)
{
    glong width = 1;
    for (guint i = column; i < table->cells->len; i += table->n_columns)
        width = MAX(width, g_utf8_strlen(table->cells->pdata[i], -1));
    return (int)width;
}

static void append_row(const BenchTable *table, guint first_cell, GString *text)
{
    for (guint column = 0; column < table->n_columns; column++) {
        const char *cell = table->cells->pdata[first_cell + column];
        const int spaces = column_width(table, column) - (int)g_utf8_strlen(cell, -1);
        const int before = column < table->n_text_columns ? 0 : spaces;
        g_string_append_printf(text, "| %*s%s%*s ", before, "", cell, spaces - before, "");
    }
    g_string_append(text, "|\n");
}

static void append_rule(const BenchTable *table, GString *text)
{
    for (guint column = 0; column < table->n_columns; column++) {
        g_autofree char *dashes = g_strnfill(column_width(table, column) + 1, '-');
        g_string_append_printf(text, "|%s%c", dashes, column < table->n_text_columns ? '-' : ':');
    }
    g_string_append(text, "|\n");
}

void bench_table_finish(BenchTable *table)
{
    g_assert(table->cells->len % table->n_columns == 0);
    if (table->cells->len > table->n_columns) {
        g_autoptr(GString) text = g_string_new(NULL);
        append_row(table, 0, text);
        append_rule(table, text);
        for (guint cell = table->n_columns; cell < table->cells->len; cell += table->n_columns)
            append_row(table, cell, text);
        bench_note("%s", g_strchomp(text->str));
    }
    g_ptr_array_unref(table->cells);
    g_free(table);
}
