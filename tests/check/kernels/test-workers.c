/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Worker threads, whether they sleep or poll between runs. */
#include <glib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/workers.h"

enum {
    N_RUNS = 2000,
    MOST_THREADS = 6,
    MOST_TASKS = 20,
};

/* Plain integers, so that ThreadSanitizer sees any run that overlaps the next. */
typedef struct Tally {
    int times_done[MOST_TASKS], by_thread[MOST_THREADS];
} Tally;

static void count_task(void *context, int thread, int task)
{
    Tally *tally = context;
    tally->times_done[task]++;
    tally->by_thread[thread]++;
    /* Lets helpers have a share even of a short run. */
    if (task == 0)
        g_usleep(1);
}

static void test_each_task_runs_once(void)
{
    GppWorkers *workers = gpp_workers_new(MOST_THREADS);
    for (int run = 0; run < N_RUNS; run++) {
        const int n_threads = g_test_rand_int_range(1, MOST_THREADS + 1);
        const int n_tasks = g_test_rand_int_range(0, MOST_TASKS + 1);
        Tally tally = {0};
        gpp_workers_expect_more(workers, g_test_rand_bit());
        gpp_workers_run(workers, n_threads, n_tasks, count_task, &tally);

        for (int task = 0; task < MOST_TASKS; task++)
            g_assert_cmpint(tally.times_done[task], ==, task < n_tasks);
        for (int thread = n_threads; thread < MOST_THREADS; thread++)
            g_assert_cmpint(tally.by_thread[thread], ==, 0);
    }
    gpp_workers_free(workers);
}

/* As when a data loader forks with a processor object open. */
static void test_forked_child(void)
{
    GppWorkers *workers = gpp_workers_new(MOST_THREADS);
    Tally tally = {0};
    gpp_workers_run(workers, MOST_THREADS, MOST_TASKS, count_task, &tally);
    const pid_t child = fork();
    gpp_workers_run(workers, MOST_THREADS, MOST_TASKS, count_task, &tally);
    gpp_workers_free(workers);
    if (!child)
        _exit(tally.times_done[MOST_TASKS - 1] != 2);
    int status;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_cmpint(status, ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/workers/each-task-runs-once", test_each_task_runs_once);
    g_test_add_func("/workers/forked-child", test_forked_child);
    return g_test_run();
}
