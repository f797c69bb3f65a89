/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filter tables, meshes and tone maps on the device. Each is written once, into one buffer that is
 * emptied when full. */
#pragma once

#include "kernels/vulkan/queue.h"

typedef struct GppVulkanTables {
    GppVulkanBuffer buffer;
    size_t used;
    GHashTable *addresses;      /* by the id of a table or a tone map */
    GHashTable *mesh_addresses; /* by the id of a mesh, which a table may have too */
} GppVulkanTables;

void gpp_vulkan_tables_init(GppVulkanTables *tables);
void gpp_vulkan_tables_clear(GppVulkanTables *tables, GppVulkanDevice *device);

/* Makes room for the tables of all the job's parts, so that they do not drive each other out. */
gboolean gpp_vulkan_tables_reserve(GppVulkanTables *tables, GppVulkanQueue *queue,
                                   const GppJob *job, GError **error);
/* Uploads what the job's slots lack, and cuts the job down to those whose tables fit together. */
gboolean gpp_vulkan_tables_upload(GppVulkanTables *tables, GppVulkanQueue *queue, GppJob *job,
                                  GError **error);
/* As the shaders count: in vectors for a table or a mesh, and in pairs of words for a tone map. */
int gpp_vulkan_table_address(const GppVulkanTables *tables, const GppTable *table);
int gpp_vulkan_mesh_address(const GppVulkanTables *tables, const GppMesh *mesh);
int gpp_vulkan_tone_map_address(const GppVulkanTables *tables, const GppToneMap *map);

/* Whether the table skips most samples, so that scratch is better off with a row for each tap. */
static inline bool gpp_vulkan_table_is_sparse(const GppTable *table)
{
    return (int64_t)(table->count - 1) * table->taps <
           table->start[table->count - 1] - table->start[0];
}

static inline int32_t gpp_vulkan_first_scratch_row(const GppTable *table, int32_t entry)
{
    return gpp_vulkan_table_is_sparse(table) ? entry * table->taps : table->start[entry];
}
