/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tables and meshes used last, up to a fixed number of bytes. For one thread at a time. */
#pragma once

#include "kernels/mesh.h"
#include "kernels/table.h"

typedef struct GppTableCache GppTableCache;

GppTableCache *gpp_table_cache_new(void);
void gpp_table_cache_free(GppTableCache *cache);

/* These return a reference, or NULL when memory is short. */
const GppTable *gpp_table_cache_get(GppTableCache *cache, const GppResampling *resampling);
const GppMesh *gpp_table_cache_get_mesh(GppTableCache *cache, const GppMeshRequest *request);
