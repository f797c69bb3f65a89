/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a text file that a user names. */
#pragma once

#include "kernels/error.h"

/* Returns valid UTF-8 with no byte-order mark and no white space at its end. Line ends are the
 * file's own. Only a regular file within the limit is opened, so this never blocks. Messages give
 * the cause alone: callers prefix the property and the path. */
char *gpp_read_text_file(const char *path, int max_mebibytes, GError **error);

/* The same for a file's contents: UTF-8, Windows-1252, or UTF-16 with a byte-order mark. */
char *gpp_decode_text(const char *bytes, size_t size, GError **error);
