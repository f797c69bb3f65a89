/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Describes a rectangle of a slot as the shaders want it, apart from where its memory is bound. */
#pragma once

#include "kernels/vulkan/pipelines.h"
#include "kernels/vulkan/shaders/interface.h"
#include "kernels/vulkan/sources.h"
#include "kernels/vulkan/tables.h"

/* Slots of one class can share a dispatch. This is the variant of the pass that reads the source,
 * with what a second pass needs, and without the target's part. */
GppVulkanVariant gpp_vulkan_slot_class(const GppSlot *slot, const GppVulkanSource *source);

/* `columns` and `rows` get the resampled samples that the area shows, and are empty if it is all
 * padding. Table filters get their scratch rows, but no origin. */
GppVulkanTask gpp_vulkan_task(const GppSlot *slot, const GppEncoding *encoding, GppRect area,
                              const GppVulkanTables *tables, GppSpan *columns, GppSpan *rows);

/* The rows of each group of components that this part of a warp's picture reads. It follows every
 * run, so it is for frames that cannot be bound whole. */
void gpp_vulkan_warp_reads(const GppSlot *slot, GppSpan columns, GppSpan rows, GppSpan read[2]);

/* The rows of the component that scratch holds. */
GppSpan gpp_vulkan_scratch_reads(const GppAxis *axis, const GppVulkanScratch *scratch);

/* For a component of a plane whose row 0 begins at `offset` in the bound buffer. */
GppVulkanComponent gpp_vulkan_buffer_component(const GppSlot *slot, int c, int64_t offset,
                                               int64_t stride);
GppVulkanComponent gpp_vulkan_image_component(const GppSlot *slot, int c);

GppVulkanEncoding gpp_vulkan_encoding(const GppJob *job, int rows);
/* UNIT_BYTES of output.glsl. */
int gpp_vulkan_unit_bytes(const GppJob *job);
