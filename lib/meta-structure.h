/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Spells a geometry out as the GstStructure of GstGpuPreprocMeta. */
#pragma once

#include "lib/meta.h"

/* Replaces what the structure holds. */
void gpp_geometry_describe(const GppGeometry *geometry, GstStructure *structure);
/* A slot's entry in it, which is also the gpupreproc-geometry message. */
GstStructure *gpp_geometry_describe_slot(const GppGeometry *geometry, const GppSlotInfo *slot);

void gpp_structure_set_doubles(GstStructure *structure, const char *field, const double *numbers,
                               int count);
