/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NVIDIA's libraries: whether they are here, which is found without loading them, and their
 * functions. For any thread. */
#pragma once

#include <stdbool.h>

#include "kernels/error.h"

/* Whether a library with this in its name is in the process, or one of the files exists. */
bool gpp_machine_has(const char *library, const char *const *files);
bool gpp_machine_has_nvidia_gpu(void);

typedef struct GppSymbol {
    const char *name;
    size_t offset; /* of its member in the table */
    bool optional;
} GppSymbol;

/* Fills in a table of functions from the first of the `libraries` that opens, which then stays
 * open. Both lists end with NULL. */
gboolean gpp_load_symbols(const char *const *libraries, const GppSymbol *symbols, void *table,
                          GError **error);

/* Runs `load`, which returns a GError or NULL, on the first call, and repeats its outcome. */
gboolean gpp_load_once(GOnce *once, GThreadFunc load, GError **error);
