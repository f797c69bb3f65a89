/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An image processor's resize, centre crop and padding, as one fit. */
#pragma once

#include "lib/settings/config/huggingface-classes.h"
#include "lib/settings/text/section.h"

/* `steps` are the GppHfStep that the file and the class turn on. */
void gpp_read_hf_geometry(const GppSection *keys, const GppHfClass *class, unsigned steps,
                          GppModelInput *input);
