/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Holds what queued jobs read, and lets go of it on a thread as each job ends. Leaving that to the
 * next job would stall a producer whose pool has nothing else to send. */
#pragma once

#include "kernels/device.h"

enum {
    /* Enough to keep a GPU busy. Each job holds frames that upstream cannot use meanwhile. */
    GPP_MAX_QUEUED_JOBS = 8
};

typedef struct GppReleaseQueue GppReleaseQueue;

/* The functions are for one thread at a time. The queue's own thread starts with the first job. */
GppReleaseQueue *gpp_release_queue_new(GDestroyNotify release);
/* Waits until all is released. */
void gpp_release_queue_free(GppReleaseQueue *queue);

/* Takes the items, and releases them once the fence is signalled, in the order of the calls. Waits
 * while the queue is full. Fails if the wait for an earlier job has failed; the items are then
 * released before it returns. */
gboolean gpp_release_queue_push(GppReleaseQueue *queue, GppFence *fence, void *const *items,
                                int n_items, GError **error);
/* Waits until all is released. Fails if the wait for any job has failed. */
gboolean gpp_release_queue_drain(GppReleaseQueue *queue, GError **error);
