/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gets a config file's text, however it was saved. */
#pragma once

#include "kernels/error.h"

/* Never blocks: only a regular file within the size limit is read. */
GBytes *gpp_config_read_file(const char *path, GError **error);

/* Valid UTF-8 with no byte-order mark, whose lines end in "\n" and whose spaces are plain. */
char *gpp_config_decode(GBytes *contents, GError **error);
