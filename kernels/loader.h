/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Libraries that are opened at run time, so that one build serves machines with and without them.
 * For any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "kernels/error.h"

typedef struct GppSymbol {
    const char *name;
    void *pointer; /* to the variable that gets its address */
    bool optional;
} GppSymbol;

/* For a member that is named like its function. The name is expanded first, because headers such
 * as cuda.h map many names to a versioned symbol. */
#define GPP_SYMBOL(table, function)                      \
    {                                                    \
        G_STRINGIFY(function), (void *)&(table).function \
    }

typedef struct GppLibrary {
    const char *title;        /* completes "No ... was found" and "The ... is too old" */
    const char *advice;       /* a sentence for when it is missing, without the full stop */
    const char *const *files; /* names or paths, tried in order, and then NULL */
    const GppSymbol *symbols; /* the last has no name */
    gboolean (*start)(GError **error); /* optional: runs once the symbols are found */
    GOnce once;
} GppLibrary;

/* Opens the library for good and fills in its symbols. A missing library is GPP_ERROR_UNAVAILABLE,
 * and a missing symbol GPP_ERROR_UNFIT. */
gboolean gpp_library_open(const GppLibrary *library, GError **error);
/* The same for a static GppLibrary: later calls repeat the outcome of the first. */
gboolean gpp_library_load(GppLibrary *library, GError **error);

/* Whether a library with `name` in its path is in the process, or one of the NULL-terminated
 * `files` exists. This loads nothing. */
bool gpp_machine_has(const char *name, const char *const *files);
