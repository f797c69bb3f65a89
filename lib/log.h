/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plugin's debug category, and errors on the bus. */
#pragma once

#include <gst/gst.h>

#include "kernels/error.h"

GST_DEBUG_CATEGORY_EXTERN(gpp_debug);
#define GST_CAT_DEFAULT gpp_debug

/* Takes the error, and returns the flow that goes with it. */
GstFlowReturn gpp_post_error(gpointer element, GError *error);
