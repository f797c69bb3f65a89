/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/race.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "tests/benchmarks/bench.h"

enum {
    /* The first call of a turn is not counted: it finds the caches, the clock speed and the worker
     * threads as another contender left them. */
    CALLS_PER_TURN = 4,
    MIN_ROUNDS = 3,
    MAX_ROUNDS = 50,
    MICROS_PER_CONTENDER = 60000,
    /* Such effects are lost in a call this long, so it counts, and ends its turn. */
    LONG_CALL_MICROS = 20000,
};

/* Not clock_gettime(): some builds of libgstcheck replace it with one that stands still. */
double bench_micros(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    static time_t epoch; /* keeps nanoseconds within a double's precision */
    epoch = epoch ? epoch : now.tv_sec;
    return (double)(now.tv_sec - epoch) * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare_doubles(const void *a, const void *b)
{
    const double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

double bench_median(double *values, size_t count)
{
    if (!count)
        return NAN;
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

static void disqualify(const char *subject, BenchContender *contender, GError *error)
{
    g_autofree char *who = g_strdup_printf("%s, %s", subject, contender->name);
    bench_report_failure(who, error);
    contender->measure = NULL;
}

/* Without `samples` it is a warm-up. */
static void take_turn(const char *subject, BenchContender *contender, GArray *samples)
{
    for (int call = 0; contender->measure && call < CALLS_PER_TURN; call++) {
        double micros;
        GError *error = NULL;
        const double start = bench_micros();
        if (!contender->measure(contender->state, &micros, &error)) {
            disqualify(subject, contender, error);
            return;
        }
        const bool was_long = bench_micros() - start > LONG_CALL_MICROS;
        if (samples && (call > 0 || was_long))
            g_array_append_val(samples, micros);
        if (was_long)
            return;
    }
}

static void prepare(const char *subject, BenchContender *contender)
{
    GError *error = NULL;
    if (contender->measure && !bench_selects(bench_options.contenders, contender->name))
        contender->measure = NULL;
    if (contender->measure && contender->check && !contender->check(contender->state, &error))
        disqualify(subject, contender, error);
    /* The first may do nothing but set up. */
    take_turn(subject, contender, NULL);
    take_turn(subject, contender, NULL);
}

static bool another_round(int rounds_done, double deadline)
{
    if (bench_options.rounds)
        return rounds_done < bench_options.rounds;
    return rounds_done < MIN_ROUNDS || (rounds_done < MAX_ROUNDS && bench_micros() < deadline);
}

/* In a fixed order, one contender would always find the cores as the same other one left them. */
static void shuffle(int *order, int count, GRand *rand)
{
    for (int i = 0; i < count; i++) {
        const int other = g_rand_int_range(rand, 0, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

void bench_race(const char *subject, BenchContender *contenders, int n_contenders)
{
    bench_race_for(subject, contenders, n_contenders, MICROS_PER_CONTENDER * n_contenders);
}

void bench_race_for(const char *subject, BenchContender *contenders, int n_contenders,
                    double micros)
{
    GArray **samples = g_new(GArray *, n_contenders);
    for (int i = 0; i < n_contenders; i++) {
        samples[i] = g_array_new(FALSE, FALSE, sizeof(double));
        prepare(subject, &contenders[i]);
    }

    const double deadline = bench_micros() + micros;
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    int *order = g_new0(int, n_contenders);
    for (int round = 0; another_round(round, deadline); round++) {
        shuffle(order, n_contenders, rand);
        for (int i = 0; i < n_contenders; i++)
            take_turn(subject, &contenders[order[i]], samples[order[i]]);
    }

    for (int i = 0; i < n_contenders; i++) {
        BenchContender *contender = &contenders[i];
        contender->micros =
            bench_median((double *)samples[i]->data, contender->measure ? samples[i]->len : 0);
        g_array_unref(samples[i]);
        if (contender->destroy)
            contender->destroy(contender->state);
    }
    g_free(samples);
    g_free(order);
}
