/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/copier.h"

#include <glib.h>
#include <string.h>

#include "kernels/workers.h"

enum {
    USUAL_THREADS = 8,
    MAX_STRETCHES = 4096,
    TASK_BYTES = 64 << 10,
};

typedef struct Stretch {
    uint8_t *to;
    const uint8_t *from;
    size_t size;
} Stretch;

/* Each task is a run of stretches. All but the last have exactly TASK_BYTES. */
struct GppCopier {
    GppWorkers *workers;
    int n_threads, n_tasks, n_stretches;
    size_t room; /* in the last task */
    int first_of_task[MAX_STRETCHES + 1];
    Stretch stretches[MAX_STRETCHES];
};

GppCopier *gpp_copier_new(int n_threads)
{
    GppCopier *copier = g_new0(GppCopier, 1);
    copier->n_threads = n_threads > 0 ? n_threads : MIN(gpp_usable_cores(), USUAL_THREADS);
    copier->workers = gpp_workers_new(copier->n_threads);
    return copier;
}

void gpp_copier_free(GppCopier *copier)
{
    gpp_workers_free(copier->workers);
    g_free(copier);
}

void gpp_copier_expect_more(GppCopier *copier, bool more)
{
    gpp_workers_expect_more(copier->workers, more);
}

/* Joins it to the stretch before, if that is in the same task and ends where this begins. */
static void add_stretch(GppCopier *copier, Stretch stretch, bool begins_task)
{
    Stretch *last = begins_task ? NULL : &copier->stretches[copier->n_stretches - 1];
    if (last && last->to + last->size == stretch.to && last->from + last->size == stretch.from)
        last->size += stretch.size;
    else
        copier->stretches[copier->n_stretches++] = stretch;
}

void gpp_copier_add(GppCopier *copier, uint8_t *to, const uint8_t *from, size_t size)
{
    for (size_t done = 0; done < size;) {
        if (copier->n_stretches == MAX_STRETCHES)
            gpp_copier_flush(copier);
        const bool begins_task = !copier->room;
        if (begins_task) {
            copier->first_of_task[copier->n_tasks++] = copier->n_stretches;
            copier->room = TASK_BYTES;
        }
        const size_t taken = MIN(size - done, copier->room);
        add_stretch(copier, (Stretch){to + done, from + done, taken}, begins_task);
        copier->room -= taken;
        done += taken;
    }
}

static void run_task(void *context, int thread, int task)
{
    const GppCopier *copier = context;
    for (int i = copier->first_of_task[task]; i < copier->first_of_task[task + 1]; i++)
        memcpy(copier->stretches[i].to, copier->stretches[i].from, copier->stretches[i].size);
}

void gpp_copier_flush(GppCopier *copier)
{
    copier->first_of_task[copier->n_tasks] = copier->n_stretches;
    /* One task does not repay waking a thread. */
    gpp_workers_run(copier->workers, CLAMP((copier->n_tasks + 1) / 2, 1, copier->n_threads),
                    copier->n_tasks, run_task, copier);
    copier->n_tasks = copier->n_stretches = 0;
    copier->room = 0;
}
