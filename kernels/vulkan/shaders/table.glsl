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

/* Between the passes, a word holds component 0, or components 1 and 2. */
int pack_pair(ivec3 samples)
{
    return bitfieldInsert(samples.y, samples.z, 16, 16);
}

ivec3 unpack(int group, int word)
{
    return group == 0 ? ivec3(word, 0, 0) : ivec3(0, bitfieldExtract(word, 0, 16), word >> 16);
}
