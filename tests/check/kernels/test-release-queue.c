/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The release queue, over a device whose fences the test signals. */
#include <semaphore.h>

#include "kernels/release-queue.h"

enum {
    N_JOBS = 2000,
    N_ITEMS = 3,
};

/* Each fence's wait takes one signal. */
static sem_t signals;
static GppFence *failing;

/* Plain integers, so that ThreadSanitizer sees any access that the queue does not order. */
static int n_released;

static gboolean create_fence(GppFence *fence, GError **error)
{
    return TRUE;
}

static bool poll_fence(GppFence *fence)
{
    return fence != failing && !sem_trywait(&signals);
}

static gboolean sleep_on_fence(GppFence *fence, GError **error)
{
    if (fence == failing)
        return gpp_fail(error, GPP_ERROR_DEVICE, "The device is lost");
    g_assert_no_errno(sem_wait(&signals));
    return TRUE;
}

static void destroy_fence(GppFence *fence)
{
}

static const GppDeviceOps ops = {.create_fence = create_fence,
                                 .poll_fence = poll_fence,
                                 .sleep_on_fence = sleep_on_fence,
                                 .destroy_fence = destroy_fence};
static GppDevice device = {&ops, GPP_BACKEND_CPU, .unified_memory = true, .references = 1};

typedef struct Item {
    int number;
    GppFence *fence;
} Item;

static void release_item(void *data)
{
    Item *item = data;
    g_assert_cmpint(item->number, ==, n_released++);
    g_assert_true(item->fence == failing || g_atomic_int_get(&item->fence->done));
    g_free(item);
}

static gboolean push_job(GppReleaseQueue *queue, GppFence *fence, int job, GError **error)
{
    void *items[N_ITEMS];
    for (int i = 0; i < N_ITEMS; i++)
        items[i] = g_memdup2(&(Item){job * N_ITEMS + i, fence}, sizeof(Item));
    return gpp_release_queue_push(queue, fence, items, N_ITEMS, error);
}

static GppReleaseQueue *new_queue(void)
{
    n_released = 0;
    failing = NULL;
    g_assert_no_errno(sem_init(&signals, 0, 0));
    return gpp_release_queue_new(release_item);
}

static void test_releases_in_order_once_signalled(void)
{
    GppReleaseQueue *queue = new_queue();
    int n_signalled = 0;
    for (int job = 0; job < N_JOBS; job++) {
        g_autoptr(GppFence) fence = gpp_fence_new(&device, NULL);
        g_assert_true(push_job(queue, fence, job, NULL));
        const int behind = g_test_rand_int_range(0, GPP_MAX_QUEUED_JOBS);
        for (; n_signalled <= job - behind; n_signalled++)
            sem_post(&signals);
        if (!behind && g_test_rand_bit()) {
            g_assert_true(gpp_release_queue_drain(queue, NULL));
            g_assert_cmpint(n_released, ==, (job + 1) * N_ITEMS);
        }
    }
    for (; n_signalled < N_JOBS; n_signalled++)
        sem_post(&signals);
    gpp_release_queue_free(queue);
    g_assert_cmpint(n_released, ==, N_JOBS * N_ITEMS);
    g_assert_cmpint(device.references, ==, 1);
}

static void test_failed_wait_is_an_error(void)
{
    GppReleaseQueue *queue = new_queue();
    g_autoptr(GppFence) lost = failing = gpp_fence_new(&device, NULL);
    g_autoptr(GppFence) next = gpp_fence_new(&device, NULL);
    g_autoptr(GError) from_drain = NULL, from_push = NULL;
    push_job(queue, lost, 0, NULL);
    g_assert_false(gpp_release_queue_drain(queue, &from_drain));
    g_assert_error(from_drain, GPP_ERROR, GPP_ERROR_DEVICE);
    g_assert_false(gpp_fence_wait(lost, NULL));

    sem_post(&signals);
    g_assert_false(push_job(queue, next, 1, &from_push));
    g_assert_error(from_push, GPP_ERROR, GPP_ERROR_DEVICE);
    g_assert_cmpint(n_released, ==, 2 * N_ITEMS);
    gpp_release_queue_free(queue);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/release-queue/releases-in-order-once-signalled",
                    test_releases_in_order_once_signalled);
    g_test_add_func("/release-queue/failed-wait-is-an-error", test_failed_wait_is_an_error);
    return g_test_run();
}
