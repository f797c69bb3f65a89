/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times contenders side by side. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct BenchContender {
    const char *name;
    /* Does the work once, on input that is in no cache, and gives the microseconds that a frame
     * took. NULL: the contender cannot do this work here, and is left out. */
    gboolean (*measure)(void *state, double *micros, GError **error);
    /* Optional; called once, before any timing. */
    gboolean (*check)(void *state, GError **error);
    GDestroyNotify destroy; /* optional */
    void *state;
    double micros; /* the result: a median, or NAN if it was left out or failed */
} BenchContender;

/* Checks and warms up the contenders that the command line selects, lets them take turns, sets
 * their `micros`, and destroys them. `subject` names the work when one fails. */
void bench_race(const char *subject, BenchContender *contenders, int n_contenders);
/* The same, aiming at this much time for all rounds together. */
void bench_race_for(const char *subject, BenchContender *contenders, int n_contenders,
                    double micros);

double bench_micros(void);
/* Sorts the values. */
double bench_median(double *values, size_t count);
