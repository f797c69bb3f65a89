/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The two ways in which files describe a tensor's values. */
#pragma once

#include "lib/settings/config/section.h"
#include "lib/settings/model.h"

/* A mean and a standard deviation. An absent key keeps what `values` has. */
void gpp_read_statistics(const GppSection *keys, const char *mean_key, const char *std_key,
                         GppValues *values);

/* out = pixel * gain + bias. Set the type first: for an integer type, a result that is plainly in
 * the integer's own units is stored as it is. */
void gpp_set_linear_values(GppModelInput *input, const double gain[3], const double bias[3]);
