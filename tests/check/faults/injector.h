/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides which calls fail, and keeps count of what they create and destroy. For any thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum CallTraits {
    CALL_HOST = 1 << 0,      /* takes memory or a thread from the system */
    CALL_FALLIBLE = 1 << 1,  /* a driver's, which may fail and work the next time */
    CALL_ALLOCATES = 1 << 2, /* takes memory from a driver */
    CALL_SEES_LOSS = 1 << 3, /* reports that the device is lost */
    CALL_ESSENTIAL = 1 << 4, /* no tensor is right without it */
} CallTraits;

typedef struct Fault {
    const char *name;
    CallTraits strikes; /* calls with this trait */
    bool lasts;         /* all later ones fail too */
} Fault;

typedef struct Strike {
    const char *call; /* the first that failed; NULL if none did */
    bool essential;   /* whether any that failed was */
    int n_exposed;    /* calls that could have failed */
} Strike;

enum {
    /* Spares calls until one comes from a call stack that this fault has not struck yet. */
    UNTIL_NEW_STACK = -1
};

/* Lets `n_spared` of the fault's calls succeed, and fails the next. */
void injector_arm(const Fault *fault, int n_spared);
Strike injector_disarm(void);

/* For interposers. `call` must last for ever. */
bool injector_fails(const char *call, CallTraits traits);
bool injector_loses_device(void);

/* The ledger: a call adds 1 when it creates something, and -1 when it destroys something. */
void ledger_add(const char *call, int amount);
void ledger_reset(void);
/* NULL if the ledger balances, else its entries. */
char *ledger_imbalance(void);
