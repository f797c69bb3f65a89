/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Threads that start when first needed, and sleep between jobs. */
#pragma once

#include <stdbool.h>

enum {
    GPP_MAX_THREADS = 1024
};

typedef struct GppWorkers GppWorkers;

/* `thread` is 0 for the caller, and below the `n_threads` of the run. */
typedef void (*GppTaskFunc)(void *context, int thread, int task);

/* No run may ask for more than `max_threads`. */
GppWorkers *gpp_workers_new(int max_threads);
void gpp_workers_free(GppWorkers *workers);

/* Returns when all tasks are done. The caller is one of the threads, and takes over the share of
 * any that cannot be started. */
void gpp_workers_run(GppWorkers *workers, int n_threads, int n_tasks, GppTaskFunc func,
                     void *context);

/* Whether another run will soon follow the next. Threads then poll for a while before they sleep,
 * since waking them can take longer than a short run. */
void gpp_workers_expect_more(GppWorkers *workers, bool more);

/* The cores that this thread may run on. */
int gpp_usable_cores(void);
