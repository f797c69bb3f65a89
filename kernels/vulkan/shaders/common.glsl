/* SPDX-License-Identifier: LGPL-2.1-or-later */
#extension GL_EXT_control_flow_attributes : require

#if defined(SOURCE_ADDRESSES)
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#endif

#include "kernels/vulkan/shaders/interface.h"

/* As macros, these do not confuse clang-format. */
#define UNROLL [[unroll]]
#define DONT_UNROLL [[dont_unroll]]
#define DONT_FLATTEN [[dont_flatten]]

/* pipelines.c gives these their values. */
layout(constant_id = 0) const int MAX_TASKS = 1;
layout(constant_id = 1) const int INVOCATIONS = GPP_VULKAN_GROUP_SIZE; /* in a workgroup */
layout(constant_id = 2) const int ROWS = 1; /* in a row group, which an invocation does at once */
layout(constant_id = 3) const int LOADER = GPP_VULKAN_LOADER_BYTES;
layout(constant_id = 4) const int FIRST_STEP = 1;
layout(constant_id = 5) const int OTHER_STEP = 1;
layout(constant_id = 6) const bool TRANSPOSED = false;
layout(constant_id = 7) const int UNIT_BYTES = 0;
/* Source strides are whole words, and what is loaded at once lies in one word if it can. */
layout(constant_id = 8) const bool ALIGNED = false;
layout(constant_id = 9) const bool WIDE_SUMS = false;
/* For halving.comp: a pixel is three elements, and a byte is its sample, only rounded. */
layout(constant_id = 10) const bool INTERLEAVED = false;
layout(constant_id = 11) const bool KEEPS_LEVELS = false;
/* The bytes of a stored grey sample that goes through a window, or 0. */
layout(constant_id = 12) const int WINDOWED_BYTES = 0;
layout(constant_id = 13) const bool MAPS_TONES = false;
layout(constant_id = 14) const int COLUMNS = GPP_VULKAN_GROUP_SIZE; /* of a workgroup's tile */
/* For one-pass.comp: the filter's lengths for both groups of components, whether it clamps between
 * its passes, and the rows of its strip. */
layout(constant_id = 15) const int FIRST_TAPS_ACROSS = 1;
layout(constant_id = 16) const int OTHER_TAPS_ACROSS = 1;
layout(constant_id = 17) const int FIRST_TAPS_DOWN = 1;
layout(constant_id = 18) const int OTHER_TAPS_DOWN = 1;
layout(constant_id = 19) const bool CLAMPS = false;
layout(constant_id = 20) const int STRIP_ROWS = 1;
/* For warp.comp: its filter, and whether a pixel may be the mean of several points. */
layout(constant_id = 21) const bool BICUBIC = false;
layout(constant_id = 22) const bool AVERAGES = false;
/* For compose.glsl. A workgroup stores STORED_COLUMNS of its tile's; 0: the output is not composed.
 */
layout(constant_id = 23) const int STORED_COLUMNS = 0;
layout(constant_id = 24) const bool MAKES_YUV = false;
layout(constant_id = 25) const int PLANES = 1;
layout(constant_id = 26) const int PIXEL_ELEMENTS = 1;
layout(constant_id = 27) const int CHROMA_STEP = 0;
layout(constant_id = 28) const int PATCH_SIZE = 0;
layout(constant_id = 29) const int PATCH_MERGE = 0;
/* For one-pass.comp: the bytes from component 1 to component 2, if one window holds both. */
layout(constant_id = 30) const int PAIR_GAP = 0;
/* And the bits of its weights across. */
layout(constant_id = 31) const int FIRST_BITS_ACROSS = 16;
layout(constant_id = 32) const int OTHER_BITS_ACROSS = 16;
/* INVOCATIONS again, since GLSL allows gl_WorkGroupSize in no other constant. */
layout(local_size_x_id = 33) in;

layout(std140, binding = GPP_VULKAN_BINDING_TASKS) uniform Tasks
{
    GppVulkanTask tasks[MAX_TASKS];
};

#define task tasks[gl_WorkGroupID.z]

#include "kernels/vulkan/shaders/arithmetic.glsl"
