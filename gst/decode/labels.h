/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The names of a model's classes. Each function gives an array of UTF-8 strings, none of them
 * empty, or NULL with an error. */
#pragma once

#include "kernels/error.h"

/* One name a line. Blank lines, spaces at the ends, and the quotes and empty cells that a
 * spreadsheet adds do not count. */
GPtrArray *gpp_labels_from_lines(const char *text, GError **error);
/* A dictionary or list as Python prints it, such as {0: 'person', 1: 'bicycle'}. */
GPtrArray *gpp_labels_from_python(const char *text, GError **error);
/* The `id2label` of transformers, the `label_names` of timm, or the `names` of an Ultralytics data
 * set. The array is empty without them. */
GPtrArray *gpp_labels_from_config(const char *text, GError **error);

/* Reads a file of lines, or a config if its name ends in .json or .yaml. Errors name the file. */
GPtrArray *gpp_labels_read(const char *path, GError **error);
