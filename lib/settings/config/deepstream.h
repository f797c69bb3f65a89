/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What nvinfer and nvdspreprocess files share. */
#pragma once

#include "lib/settings/config/section.h"
#include "lib/settings/model.h"

/* The fit, the filter and the layout. `hardware_key` chooses between the GPU and Jetson's VIC. */
void gpp_read_deepstream_geometry(const GppSection *property, const char *hardware_key,
                                  GppModelInput *input);

/* `n_channels` is from the tensor's shape, or 0 if the file has none. */
GppChannelOrder gpp_read_deepstream_order(const GppSection *property, const char *key,
                                          double n_channels);

/* out = factor * (pixel - offsets). Set the channel order and the type first. */
void gpp_read_deepstream_values(const GppSection *keys, const char *factor_key,
                                GppModelInput *input);
