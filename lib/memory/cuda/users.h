/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The work that consumers have queued on one tensor, as an event for each release of it. For any
 * thread, with the stream's context current. */
#pragma once

#include "kernels/cuda/driver.h"

typedef struct GppCudaUsers {
    GMutex lock;
    GPtrArray *events;
    guint n_pending; /* the first ones; the rest are spare */
} GppCudaUsers;

void gpp_cuda_users_init(GppCudaUsers *users);
/* Waits for them. */
void gpp_cuda_users_clear(GppCudaUsers *users);

/* Adds the stream's work so far. Streams that are added are all of one context. */
gboolean gpp_cuda_users_add(GppCudaUsers *users, CUstream stream, GError **error);
/* Later work on the stream waits for them all. With `forget` that is the last wait for these. */
gboolean gpp_cuda_users_precede(GppCudaUsers *users, CUstream stream, gboolean forget,
                                GError **error);
