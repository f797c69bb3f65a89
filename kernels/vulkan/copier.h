/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies to and from pageable memory on a few threads, since one is slower than the bus. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct GppVulkanCopier GppVulkanCopier;

/* 0 threads: as many as usually pay. */
GppVulkanCopier *gpp_vulkan_copier_new(int n_threads);
void gpp_vulkan_copier_free(GppVulkanCopier *copier);

/* Keeps the threads awake after a flush. */
void gpp_vulkan_copier_expect_more(GppVulkanCopier *copier, bool more);

/* The copy may be put off until the flush. */
void gpp_vulkan_copier_add(GppVulkanCopier *copier, void *to, const void *from, size_t size);
void gpp_vulkan_copier_flush(GppVulkanCopier *copier);
