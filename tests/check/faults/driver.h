/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stands between the plugin and a GPU's driver. Every function that the plugin looks up is hooked,
 * so a new call is swept with no change here; one that creates or destroys needs a rule. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "tests/check/faults/injector.h"

/* The drivers' functions take only integers and pointers, so one signature serves for all. */
typedef uintptr_t Word;
enum {
    MAX_ARGUMENTS = 11
};

typedef struct Rule {
    const char *pattern; /* of function names; NULL ends the list */
    CallTraits traits;
    int creates;            /* for the ledger */
    int handle;             /* the argument, counted from 1, without which it does nothing */
    bool runs_when_failing; /* as waits and destructors do */
} Rule;

typedef struct Driver {
    const char *library, *prefix;
    const Rule *rules; /* the first that matches holds; other functions are left to work */
    int out_of_memory, device_lost;
    /* Waits for the work that an essential call has queued. A lost device runs nothing more, so
     * none may be left when a working one is reported lost. */
    void (*drain)(const Word *arguments);
    /* Returns the result that the plugin sees of a call that has run. */
    Word (*amend)(const char *name, const Word *arguments, Word result);
    /* Returns what runs in place of the function, which is NULL if the driver has none. */
    void *(*substitute)(const char *name, void *function);
} Driver;

extern const Driver cuda_driver, vulkan_driver;

typedef enum Defect {
    DEFECT_NONE,
    DEFECT_ABSENT,
    DEFECT_OLD_VERSION,
    DEFECT_LACKS_FUNCTION,
    DEFECT_REJECTS_KERNELS,
    DEFECT_CANNOT_START,
    DEFECT_HANGS,
} Defect;

/* The machine as the plugin sees it. Set while no pipeline runs. */
typedef struct Machine {
    const Driver *driver; /* the only one installed, or NULL */
    Defect defect;
    bool is_stub;                   /* of CUDA */
    bool poses_as_hardware;         /* backend=auto passes over software */
    bool imports_dma_bufs;          /* the stub does, and Vulkan is made to */
    bool has_render_node;           /* so that backend=auto tries Vulkan for dma-bufs */
    bool lacks_cached_memory;       /* as a Raspberry Pi's Vulkan does */
    const char *architecture;       /* optional, as uname() has it */
    const char *dma_buf_exporter;   /* optional */
    _Atomic size_t bytes_allocated; /* grows with every request to the driver */
} Machine;

extern Machine machine;

/* A driver that keeps "device" memory on the host and runs no kernels. */
void *cuda_stub_function(const char *name);
bool cuda_stub_is_relaxed(void);
/* Takes memfds for dma-bufs, by copying them. */
void *vulkan_dma_buf_function(const char *name, void *function);

void *driver_hook(const char *name, void *function);
/* Not hooked. */
void *driver_symbol(const char *name);
