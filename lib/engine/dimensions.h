/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NNStreamer's `dimensions` string: the sizes of a tensor's axes, fastest first. */
#pragma once

#include "kernels/plan.h"

typedef struct GppShape {
    int32_t width, height, channels, batch_size;
} GppShape;

typedef struct GppDimensions {
    int32_t size[4];
} GppDimensions;

/* Any rank: missing sizes are 1, and any past the fourth must be. At least one layout fits. */
gboolean gpp_dimensions_parse(const char *text, GppDimensions *dimensions, GError **error);

/* Whether that reading has 1 or 3 channels. Where both do, NCHW is the default. */
bool gpp_dimensions_fit(GppDimensions dimensions, GppLayout layout);
GppShape gpp_dimensions_read(GppDimensions dimensions, GppLayout layout);

char *gpp_shape_to_dimensions(GppShape shape, GppLayout layout);

/* Checks the limits on sides, slots and bytes. */
gboolean gpp_shape_check(GppShape shape, GppType type, GError **error);
