/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/faults/injector.h"

#include <execinfo.h>

enum {
    /* Reaches from a driver into the engine. */
    STACK_DEPTH = 20
};

G_LOCK_DEFINE_STATIC(state);
static const Fault *armed;
static int calls_to_spare;
static Strike strike;
static GHashTable *struck_stacks;
static GData *ledger;

void injector_arm(const Fault *fault, int n_spared)
{
    G_LOCK(state);
    armed = fault;
    calls_to_spare = n_spared;
    strike = (Strike){0};
    G_UNLOCK(state);
}

Strike injector_disarm(void)
{
    G_LOCK(state);
    armed = NULL;
    const Strike result = strike;
    G_UNLOCK(state);
    return result;
}

static bool is_due(void)
{
    if (strike.call)
        return armed->lasts;
    if (calls_to_spare != UNTIL_NEW_STACK)
        return !calls_to_spare--;

    void *key[1 + STACK_DEPTH] = {(void *)armed};
    backtrace(key + 1, STACK_DEPTH);
    if (!struck_stacks)
        struck_stacks =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    return g_hash_table_add(struck_stacks, g_bytes_new(key, sizeof key));
}

bool injector_fails(const char *call, CallTraits traits)
{
    G_LOCK(state);
    const bool exposed = armed && armed->strikes & traits;
    const bool fails = exposed && is_due();
    strike.n_exposed += exposed;
    if (fails && !strike.call) {
        strike.call = call;
        if (g_test_verbose())
            g_printerr("# %s fails\n", call);
    }
    strike.essential |= fails && traits & CALL_ESSENTIAL;
    G_UNLOCK(state);
    return fails;
}

bool injector_loses_device(void)
{
    G_LOCK(state);
    const bool loses = armed && armed->strikes == CALL_SEES_LOSS;
    G_UNLOCK(state);
    return loses;
}

void ledger_add(const char *call, int amount)
{
    G_LOCK(state);
    const int total = GPOINTER_TO_INT(g_datalist_get_data(&ledger, call)) + amount;
    g_datalist_set_data(&ledger, call, GINT_TO_POINTER(total));
    G_UNLOCK(state);
}

void ledger_reset(void)
{
    G_LOCK(state);
    g_datalist_clear(&ledger);
    G_UNLOCK(state);
}

typedef struct Statement {
    GString *entries;
    int balance;
} Statement;

static void add_entry(GQuark call, gpointer total, gpointer data)
{
    Statement *statement = data;
    g_string_append_printf(statement->entries, " %s %+d", g_quark_to_string(call),
                           GPOINTER_TO_INT(total));
    statement->balance += GPOINTER_TO_INT(total);
}

char *ledger_imbalance(void)
{
    Statement statement = {g_string_new(NULL)};
    G_LOCK(state);
    g_datalist_foreach(&ledger, add_entry, &statement);
    G_UNLOCK(state);
    return g_string_free(statement.entries, !statement.balance);
}
