/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Markdown tables. Cells are added row by row, from left to right. */
#pragma once

#include <glib.h>

typedef struct BenchTable BenchTable;

/* Headings are split at "|". The first `n_text_columns` are aligned left, and the rest right. */
BenchTable *bench_table_new(int n_text_columns, const char *headings);
void bench_table_text(BenchTable *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* These show NAN as a dash. */
void bench_table_number(BenchTable *table, double value);
void bench_table_ratio(BenchTable *table, double ratio);
/* Prints the table, if it has rows, and frees it. */
void bench_table_finish(BenchTable *table);
