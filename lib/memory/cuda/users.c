/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/cuda/users.h"

void gpp_cuda_users_init(GppCudaUsers *users)
{
    *users = (GppCudaUsers){.events = g_ptr_array_new()};
    g_mutex_init(&users->lock);
}

void gpp_cuda_users_clear(GppCudaUsers *users)
{
    for (guint i = 0; i < users->events->len; i++) {
        GPP_CUDA_CALL_OR_LOG(cuEventSynchronize, users->events->pdata[i]);
        GPP_CUDA_CALL_OR_LOG(cuEventDestroy, users->events->pdata[i]);
    }
    g_ptr_array_unref(users->events);
    g_mutex_clear(&users->lock);
}

/* A consumer may keep a tensor and use it again and again, so events that have fired are free. */
static guint first_free(const GppCudaUsers *users)
{
    guint i = 0;
    while (i < users->n_pending && gpp_cuda.cuEventQuery(users->events->pdata[i]) != CUDA_SUCCESS)
        i++;
    return i;
}

gboolean gpp_cuda_users_add(GppCudaUsers *users, CUstream stream, GError **error)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&users->lock);
    const guint i = first_free(users);
    if (i == users->events->len) {
        CUevent event;
        if (!GPP_CUDA_CALL(error, cuEventCreate, &event, CU_EVENT_DISABLE_TIMING))
            return FALSE;
        g_ptr_array_add(users->events, event);
    }
    users->n_pending = MAX(users->n_pending, i + 1);
    return GPP_CUDA_CALL(error, cuEventRecord, users->events->pdata[i], stream);
}

gboolean gpp_cuda_users_precede(GppCudaUsers *users, CUstream stream, gboolean forget,
                                GError **error)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&users->lock);
    for (guint i = 0; i < users->n_pending; i++)
        if (!GPP_CUDA_CALL(error, cuStreamWaitEvent, stream, users->events->pdata[i], 0))
            return FALSE;
    if (forget)
        users->n_pending = 0;
    return TRUE;
}
