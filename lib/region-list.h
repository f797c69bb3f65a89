/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "lib/gpupreproc.h"

/* Of GppOutline. NULL for no list. */
const GArray *gpp_region_list_outlines(const GstGpuPreprocRegionList *list);
