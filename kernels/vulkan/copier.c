/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/vulkan/copier.h"

#include <glib.h>
#include <string.h>

#include "kernels/workers.h"

enum {
    USUAL_THREADS = 8,
    MAX_STRETCHES = 4096,
    MAX_STRETCH_BYTES = 64 << 10,
    TASK_BYTES = 64 << 10,
};

typedef struct Stretch {
    char *to;
    const char *from;
    size_t size;
} Stretch;

struct GppVulkanCopier {
    GppWorkers *workers;
    int n_threads, n_tasks, n_stretches;
    size_t bytes;
    Stretch stretches[MAX_STRETCHES];
};

GppVulkanCopier *gpp_vulkan_copier_new(int n_threads)
{
    GppVulkanCopier *copier = g_new0(GppVulkanCopier, 1);
    copier->n_threads =
        n_threads > 0 ? MIN(n_threads, GPP_MAX_THREADS) : MIN(gpp_usable_cores(), USUAL_THREADS);
    copier->workers = gpp_workers_new(copier->n_threads);
    return copier;
}

void gpp_vulkan_copier_free(GppVulkanCopier *copier)
{
    gpp_workers_free(copier->workers);
    g_free(copier);
}

void gpp_vulkan_copier_expect_more(GppVulkanCopier *copier, bool more)
{
    gpp_workers_expect_more(copier->workers, more);
}

void gpp_vulkan_copier_add(GppVulkanCopier *copier, void *to, const void *from, size_t size)
{
    for (size_t done = 0; done < size; done += MAX_STRETCH_BYTES) {
        if (copier->n_stretches == MAX_STRETCHES)
            gpp_vulkan_copier_flush(copier);
        const Stretch stretch = {(char *)to + done, (const char *)from + done,
                                 MIN(size - done, MAX_STRETCH_BYTES)};
        copier->stretches[copier->n_stretches++] = stretch;
        copier->bytes += stretch.size;
    }
}

static void copy_share(void *context, int thread, int task)
{
    const GppVulkanCopier *copier = context;
    const int end = (task + 1) * copier->n_stretches / copier->n_tasks;
    for (int i = task * copier->n_stretches / copier->n_tasks; i < end; i++)
        memcpy(copier->stretches[i].to, copier->stretches[i].from, copier->stretches[i].size);
}

void gpp_vulkan_copier_flush(GppVulkanCopier *copier)
{
    copier->n_tasks = MAX(copier->bytes / TASK_BYTES, 1);
    /* One task does not repay waking a thread. */
    gpp_workers_run(copier->workers, CLAMP(copier->n_tasks / 2, 1, copier->n_threads),
                    copier->n_tasks, copy_share, copier);
    copier->n_stretches = 0;
    copier->bytes = 0;
}
