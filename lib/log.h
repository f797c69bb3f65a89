/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The debug category, and messages on an element's bus. */
#pragma once

#include <gst/gst.h>

#include "kernels/error.h"

GST_DEBUG_CATEGORY_EXTERN(gpp_debug);
#define GST_CAT_DEFAULT gpp_debug

void gpp_log_init(void);

/* Takes an error of ours, and returns it in one of GStreamer's domains, as applications see it. */
GError *gpp_error_to_public(GError *error);

/* Takes the error, and returns the flow that goes with it. */
#define gpp_post_error(element, error) \
    gpp_post_error_at(element, error, __FILE__, GST_FUNCTION, __LINE__)
GstFlowReturn gpp_post_error_at(gpointer element, GError *error, const char *file,
                                const char *function, int line);

/* A processor object has no element, and then the warning is only logged. */
#define gpp_warn(element, ...)                                                     \
    G_STMT_START                                                                   \
    {                                                                              \
        if (element)                                                               \
            GST_ELEMENT_WARNING(element, RESOURCE, FAILED, (__VA_ARGS__), (NULL)); \
        else                                                                       \
            GST_WARNING(__VA_ARGS__);                                              \
    }                                                                              \
    G_STMT_END
