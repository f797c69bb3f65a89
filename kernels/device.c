/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/device.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    /* Waking from a sleep takes longer than most jobs on a discrete GPU. */
    DISCRETE_POLLING_MICROSECONDS = 1000,
    /* An integrated one is slower, and shares its supply of power with the CPU. And behind a model,
     * polling only ever wastes a core. */
    BRIEF_POLLING_MICROSECONDS = 50,
};

/* Advances when the process forks or exits. */
static atomic_uint current_epoch;

static void end_epoch(void)
{
    current_epoch++;
}

/* Exit handlers run in reverse order, so ours runs before those of a driver that is loaded by now.
 */
static void watch_process(GppBackendKind kind)
{
    static atomic_bool watched[GPP_BACKEND_VULKAN + 1];
    if (!atomic_exchange(&watched[kind], true)) {
        pthread_atfork(NULL, NULL, end_epoch);
        atexit(end_epoch);
    }
}

void gpp_device_init(GppDevice *device, const GppDeviceOps *ops, GppBackendKind kind)
{
    if (kind != GPP_BACKEND_CPU)
        watch_process(kind);
    *device = (GppDevice){ops, kind, .epoch = current_epoch, .references = 1};
}

bool gpp_device_is_abandoned(const GppDevice *device)
{
    return device->kind != GPP_BACKEND_CPU && device->epoch != current_epoch;
}

GppDevice *gpp_device_ref(GppDevice *device)
{
    g_atomic_int_inc(&device->references);
    return device;
}

bool gpp_device_try_ref(GppDevice *device)
{
    for (int count; (count = g_atomic_int_get(&device->references));)
        if (g_atomic_int_compare_and_exchange(&device->references, count, count + 1))
            return true;
    return false;
}

void gpp_device_unref(GppDevice *device)
{
    if (g_atomic_int_dec_and_test(&device->references) && !gpp_device_is_abandoned(device))
        device->ops->destroy(device);
}

gboolean gpp_device_check_usable(const GppDevice *device, GError **error)
{
    return !gpp_device_is_abandoned(device) ||
           gpp_fail(error, GPP_ERROR_DEVICE,
                    "The GPU cannot be used after a fork or during exit; use it only in the "
                    "process that started the pipeline");
}

gboolean gpp_device_enter(GppDevice *device, GError **error)
{
    if (!gpp_device_check_usable(device, error))
        return FALSE;
    return !device->ops->enter || device->ops->enter(device, error);
}

void gpp_device_leave(GppDevice *device)
{
    if (device->ops->leave)
        device->ops->leave(device);
}

gboolean gpp_device_alloc(GppDevice *device, size_t size, GppPurpose purpose, GppBlock *block,
                          GError **error)
{
    if (!gpp_device_enter(device, error))
        return FALSE;
    const gboolean allocated = device->ops->alloc(device, size, purpose, block, error);
    gpp_device_leave(device);
    return allocated;
}

/* A lost device cannot be entered, but most of what it holds can still be freed. */
void gpp_device_release(GppDevice *device, const GppBlock *block)
{
    if (gpp_device_is_abandoned(device))
        return;
    const gboolean entered = gpp_device_enter(device, NULL);
    device->ops->release(device, block);
    if (entered)
        gpp_device_leave(device);
}

gboolean gpp_device_wait(GppDevice *device, bool (*poll)(void *work),
                         gboolean (*sleep)(void *work, GError **error), void *work, GError **error)
{
    if (poll(work))
        return TRUE;
    const bool briefly = device->unified_memory || g_atomic_int_get(&device->waits_long);
    const gint64 start = g_get_monotonic_time();
    const gint64 deadline =
        start + (briefly ? BRIEF_POLLING_MICROSECONDS : DISCRETE_POLLING_MICROSECONDS);
    bool done = false;
    while (!done && g_get_monotonic_time() < deadline)
        done = poll(work);
    done = done || sleep(work, error);
    g_atomic_int_set(&device->waits_long,
                     g_get_monotonic_time() - start > DISCRETE_POLLING_MICROSECONDS);
    return done;
}

GppFence *gpp_fence_new(GppDevice *device, GError **error)
{
    GppFence fence = {device, .references = 1};
    if (!device->ops->create_fence(&fence, error))
        return NULL;
    gpp_device_ref(device);
    return g_memdup2(&fence, sizeof fence);
}

GppFence *gpp_fence_ref(GppFence *fence)
{
    if (fence)
        g_atomic_int_inc(&fence->references);
    return fence;
}

void gpp_fence_unref(GppFence *fence)
{
    if (!fence || !g_atomic_int_dec_and_test(&fence->references))
        return;
    GppDevice *device = fence->device;
    const gboolean entered = gpp_device_enter(device, NULL);
    if (!gpp_device_is_abandoned(device))
        device->ops->destroy_fence(fence);
    if (entered)
        gpp_device_leave(device);
    gpp_device_unref(device);
    g_free(fence);
}

void gpp_fence_replace(GppFence **place, GppFence *fence)
{
    GppFence *old = *place;
    *place = gpp_fence_ref(fence);
    gpp_fence_unref(old);
}

static bool poll_fence(void *work)
{
    GppFence *fence = work;
    return fence->device->ops->poll_fence(fence);
}

static gboolean sleep_on_fence(void *work, GError **error)
{
    GppFence *fence = work;
    return fence->device->ops->sleep_on_fence(fence, error);
}

gboolean gpp_fence_wait(GppFence *fence, GError **error)
{
    if (!fence || g_atomic_int_get(&fence->done))
        return TRUE;
    GppDevice *device = fence->device;
    if (!gpp_device_enter(device, error))
        return FALSE;
    const bool done = gpp_device_wait(device, poll_fence, sleep_on_fence, fence, error);
    gpp_device_leave(device);
    if (done)
        g_atomic_int_set(&fence->done, true);
    return done;
}
