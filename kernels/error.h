/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <glib.h>

#define GPP_ERROR (gpp_error_quark())

typedef enum GppError {
    GPP_ERROR_SETTINGS,    /* a property, a config file or a combination of them */
    GPP_ERROR_NEGOTIATION, /* a neighbour cannot take or give what is needed */
    GPP_ERROR_FRAME,       /* a buffer is not what its caps and metas say */
    GPP_ERROR_UNAVAILABLE, /* no such back end, driver or device here */
    GPP_ERROR_UNFIT,       /* there is a GPU, but it or its driver cannot run our code */
    GPP_ERROR_NO_MEMORY,
    GPP_ERROR_DEVICE, /* a driver call failed */
} GppError;

/* Ends a message about host memory. */
#define GPP_FREE_MEMORY_ADVICE "; free some memory, or use a smaller size or batch"
#define GPP_NO_THREAD_MESSAGE \
    "Cannot start a thread; raise the limit on threads, or free some memory"

GQuark gpp_error_quark(void);

/* Whether the machine lacks what it takes, where other errors mean that something went wrong. */
static inline gboolean gpp_error_is_unsupported(const GError *error)
{
    return g_error_matches(error, GPP_ERROR, GPP_ERROR_UNAVAILABLE) ||
           g_error_matches(error, GPP_ERROR, GPP_ERROR_UNFIT);
}

/* A double as text for a message's "%s", the same in every locale. It lives as long as the block.
 */
#define GPP_NUMBER(number) \
    g_ascii_formatd((char[G_ASCII_DTOSTR_BUF_SIZE]){0}, G_ASCII_DTOSTR_BUF_SIZE, "%.10g", number)

/* Sets `error` and returns FALSE, so that a check can end in `return gpp_fail(...)`. */
#define gpp_fail(error, code, ...) (g_set_error(error, GPP_ERROR, code, __VA_ARGS__), FALSE)
