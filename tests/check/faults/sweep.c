/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/faults/sweep.h"

#include <sys/stat.h>

#include "tests/check/faults/driver.h"
#include "tests/check/faults/player.h"

/* A lost device stays lost, so that comes last. */
static const Fault faults[] = {
    {"host-fails-once", CALL_HOST},        {"host-exhausted", CALL_HOST, true},
    {"call-fails-once", CALL_FALLIBLE},    {"device-exhausted", CALL_ALLOCATES, true},
    {"device-lost", CALL_SEES_LOSS, true},
};

typedef struct Run {
    const Sweep *sweep;
    Outcome expected[N_FILMS];
    const Fault *fault;
    int n_faults;
    Strike strike;
    int n_errors;
} Run;

static void complain(const Run *run, const char *problem, const char *detail)
{
    g_test_message("After fault %d of %s, in %s: %s%s", run->n_faults + 1,
                   run->fault ? run->fault->name : "none",
                   run->strike.call ? run->strike.call : "none", problem, detail ? detail : "");
    g_test_fail();
}

static Player *new_player(const Sweep *sweep)
{
    return player_new(sweep->scenario->description,
                      sweep->scenario->automatic ? "auto" : sweep->backend);
}

static bool ran_as_intended(const Sweep *sweep, const Outcome *outcome)
{
    return outcome->backend && g_str_has_prefix(outcome->backend, sweep->backend);
}

static void check_outputs(const Run *run, const Outcome *outcome, Film film)
{
    const GPtrArray *got = outcome->outputs, *expected = run->expected[film].outputs;
    if (got->len > expected->len ||
        (got->len < expected->len && !outcome->error && !outcome->unmappable))
        complain(run, "the number of outputs is wrong", NULL);
    for (guint i = 0; !machine.is_stub && i < MIN(got->len, expected->len); i++)
        if (!g_bytes_equal(got->pdata[i], expected->pdata[i]))
            complain(run, "an output is wrong", film == FILM_SECOND ? " after a restart" : NULL);
}

static void check_report(const Run *run, const Outcome *outcome)
{
    const char *explanation =
        run->fault->strikes == CALL_SEES_LOSS ? SAYS_DEVICE_LOST : SAYS_OUT_OF_MEMORY;
    if (outcome->error && !outcome->error_is_ours)
        complain(run, "the first error is another element's: ", outcome->error);
    else if (outcome->error && !message_says(outcome->error, explanation))
        complain(run, "the error lacks this fault's cause or remedy: ", outcome->error);
    if (outcome->unmappable && !run->sweep->scenario->gpu_output)
        complain(run, "an output cannot be mapped", NULL);
    if (outcome->error || outcome->unmappable)
        return;

    if (!ran_as_intended(run->sweep, outcome) &&
        !(run->sweep->scenario->automatic && outcome->warning))
        complain(run, "it silently went on with ", outcome->backend);
    /* GStreamer tries again, through a copy, when a map fails. */
    if (run->strike.essential && !outcome->warning && !run->sweep->scenario->gpu_output)
        complain(run, "the failure of a kernel or copy went unreported", NULL);
}

static void check_restart(const Run *run, Player *player)
{
    g_auto(Outcome) outcome = player_play(player, FILM_SECOND);
    if (outcome.unmappable || !ran_as_intended(run->sweep, &outcome))
        complain(run, "a restart does not recover: ", outcome.error);
    check_outputs(run, &outcome, FILM_SECOND);
}

/* But for pipes: the validation layer leaves its log open, once for each instance. */
static int count_open_files(void)
{
    g_autoptr(GDir) files = g_dir_open("/proc/self/fd", 0, NULL);
    int count = 0;
    for (const char *name; files && (name = g_dir_read_name(files));) {
        struct stat file;
        count += !fstat((int)g_ascii_strtoll(name, NULL, 10), &file) && !S_ISFIFO(file.st_mode);
    }
    return count;
}

static void run_with_fault(Run *run)
{
    ledger_reset();
    Player *player = new_player(run->sweep);
    injector_arm(run->fault, run->sweep->every_call ? run->n_faults : UNTIL_NEW_STACK);
    g_auto(Outcome) outcome = player_play(player, FILM_FIRST);
    player_stop(player);
    run->strike = injector_disarm();
    run->n_errors += outcome.error != NULL;
    if (g_test_verbose() && (outcome.error || outcome.warning))
        g_test_message("%s", outcome.error ? outcome.error : outcome.warning);

    check_report(run, &outcome);
    check_outputs(run, &outcome, FILM_FIRST);
    if (outcome.error || outcome.warning || outcome.unmappable)
        check_restart(run, player);
    if (!player_free(player))
        complain(run, "the element is leaked", NULL);
    g_autofree char *imbalance = ledger_imbalance();
    if (imbalance)
        complain(run, "something is leaked or freed twice:", imbalance);
}

/* Leaves the player playing. */
static bool learn_expected(Run *run, Player *player)
{
    for (Film film = 0; film < N_FILMS; film++) {
        player_stop(player);
        const Outcome *outcome = &run->expected[film];
        run->expected[film] = player_play(player, film);
        if (!outcome->outputs->len || outcome->warning || !ran_as_intended(run->sweep, outcome)) {
            complain(run, "it does not work as it is: ",
                     outcome->error ? outcome->error : outcome->warning);
            return false;
        }
    }
    return true;
}

static void sweep_calls(Run *run, const Fault *fault)
{
    const int n_files = count_open_files();
    run->fault = fault;
    run->n_faults = run->n_errors = 0;
    for (run_with_fault(run); run->strike.call; run_with_fault(run))
        run->n_faults++;
    g_test_message("%s: %d faults, of which %d ended in an error", fault->name, run->n_faults,
                   run->n_errors);

    /* A GPU may do without any of the host's calls that can fail. */
    if (!machine.driver || run->fault->strikes != CALL_HOST)
        g_assert_cmpint(run->strike.n_exposed, >, 0);
    /* The last pipeline, and its bus, may still be on their way out on another thread. */
    const gint64 deadline = g_get_monotonic_time() + 10 * G_USEC_PER_SEC;
    while (count_open_files() > n_files && g_get_monotonic_time() < deadline)
        g_usleep(1000);
    g_assert_cmpint(count_open_files(), <=, n_files);
}

void sweep_run(gconstpointer data)
{
    Run run = {data};
    machine.poses_as_hardware = run.sweep->scenario->automatic;
    machine.imports_dma_bufs = run.sweep->scenario->dma_bufs;
    Player *keeper = new_player(run.sweep);
    if (!keeper) {
        g_test_skip("An element is not installed");
        return;
    }
    if (learn_expected(&run, keeper)) {
        /* Otherwise it keeps the device open, which saves most of the time. */
        if (run.sweep->scenario->automatic)
            player_stop(keeper);
        else
            player_drain(keeper);
        int n_faults = 0;
        for (const Fault *fault = faults; fault < faults + G_N_ELEMENTS(faults); fault++) {
            if (!machine.driver && fault->strikes != CALL_HOST)
                continue;
            sweep_calls(&run, fault);
            n_faults += run.n_faults;
        }
        if (!n_faults && !g_test_failed())
            g_test_skip("It makes no call that is still to be failed");
    }
    player_free(keeper);
    for (Film film = 0; film < N_FILMS; film++)
        outcome_clear(&run.expected[film]);
}
