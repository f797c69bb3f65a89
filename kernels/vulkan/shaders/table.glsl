/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tables as tables.c lays them out. Loops take a group of taps at a time, which also keeps the
 * longest filter below the 65535 iterations after which lavapipe leaves an invocation's loops. */

layout(binding = GPP_VULKAN_BINDING_TABLES) restrict readonly buffer Tables
{
    ivec4 tables[];
};

int first_sample(GppVulkanAxis axis, int entry)
{
    return tables[axis.table + entry].x;
}

int first_scratch_row(GppVulkanAxis axis, int entry)
{
    return tables[axis.table + entry].y;
}

ivec4 weights_from(GppVulkanAxis axis, int entry, int tap)
{
    return tables[axis.table + (1 + uint(tap) / GPP_VULKAN_TAP_GROUP) * (axis.last + 1) + entry];
}
