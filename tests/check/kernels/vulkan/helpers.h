/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the Vulkan back end does beyond the kernel test, always against the CPU's bytes. */
#pragma once

/* First, for its prototypes: unlike the back end, these tests link the loader. */
#include <vulkan/vulkan_core.h>

#include "kernels/vulkan/backend.h"
#include "tests/check/kernels/trial.h"

#define ASSERT_VK(call) g_assert_cmpint((call), ==, VK_SUCCESS)

void remove_folder(const char *folder);

/* On our own device. */
GppBackend *open_tuned(GppVulkanTuning tuning);

/* One frame of noise in pageable memory, stretched bilinearly to planar float32. */
Case *simple_case(const char *format, int source_width, int source_height, int width, int height);
/* Adds slots of its frame: a rotated box that overhangs, a quad in perspective, and a lens. */
void add_warps(Case *c);
/* NULL, or why the back end did not give the CPU's bytes. */
char *try_case(GppBackend *backend, const Case *c, TrialRun run, GppReport *report);
GppReport check_case(GppBackend *backend, const Case *c, TrialRun run);
void check_drawn_cases(GppBackend *backend, int count, TrialRun run);

/* A copy of a job in which every slot has a frame of its own, whose planes can be replaced. */
typedef struct Rehomed {
    GppJob job;
    GppSlot slots[GPP_MAX_SLOTS];
    GppFrame frames[GPP_MAX_SLOTS];
    GPtrArray *planes; /* GppPlane, of all those frames */
} Rehomed;

Rehomed *rehomed_new(const GppJob *job);
void rehomed_free(Rehomed *rehomed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rehomed, rehomed_free)

/* A device as an application would make it. Its one feature is timeline semaphores, if any. */
typedef struct Lender {
    GppVulkanHandles handles;
    VkCommandPool pool;
    bool has_timelines;
    int n_locks, n_unlocks, n_releases;
    int n_ends_of_jobs, last_end_of_job; /* the latter counts submissions */
} Lender;

Lender *lender_new(void);
void lender_free(Lender *lender);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lender, lender_free)
VkDeviceMemory lender_allocate(const Lender *lender, VkMemoryRequirements needs,
                               VkMemoryPropertyFlags flags);

void add_borrowing_tests(void);
void add_fault_tests(void);
