/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <cuda.h>

#include "tests/check/faults/driver.h"

/* After a fault on the GPU, any call in that context repeats it. */
#define ANY (CALL_FALLIBLE | CALL_SEES_LOSS)

static const Rule rules[] = {
    /* These run once in a process, or describe an error. */
    {"cuInit"},
    {"cuDriverGetVersion"},
    {"cuGetError*"},
    /* It only sets a variable of the thread. */
    {"cuThreadExchangeStreamCaptureMode"},

    {"cuCtxPushCurrent*", CALL_SEES_LOSS, +1},
    {"cuCtxPopCurrent*", 0, -1},
    {"cuDevicePrimaryCtxRetain", ANY | CALL_ALLOCATES, +1},
    {"cuModuleLoadData", ANY | CALL_ALLOCATES, +1},
    {"cuMemAlloc*", ANY | CALL_ALLOCATES, +1},
    {"cuMemHostAlloc", ANY | CALL_ALLOCATES, +1},
    {"cuMemCreate", ANY | CALL_ALLOCATES, +1},
    {"cuMemAddressReserve", ANY, +1},
    {"cuMemMap", ANY, +1},
    {"cu*Create*", ANY, +1},
    {"cuImportExternalMemory", ANY, +1},
    {"cuExternalMemoryGetMappedBuffer", ANY, +1},
    {"cu*Destroy*", ANY, -1, .runs_when_failing = true},
    {"cu*Release*", ANY, -1, .runs_when_failing = true},
    {"cuMem*Free*", ANY, -1, .runs_when_failing = true},
    {"cuMemUnmap", ANY, -1, .runs_when_failing = true},
    {"cuModuleUnload", ANY, -1, .runs_when_failing = true},
    {"cu*Synchronize", ANY, .runs_when_failing = true},
    {"cuLaunchKernelEx", ANY | CALL_ESSENTIAL},
    {"cuMemcpy*", ANY | CALL_ESSENTIAL},
    {"cu*", ANY},
    {NULL},
};

static void drain(const Word *arguments)
{
    ((__typeof__(cuCtxSynchronize) *)driver_symbol("cuCtxSynchronize"))();
}

/* Any other call could ruin a graph that the application captures. A lost context ends those. */
static void check_capture_mode(const char *name)
{
    static const char *const harmless[] = {"cuInit",    "cuDriver*", "cuGetError*",
                                           "cuDevice*", "cuCtxP*",   "cuThread*"};
    for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++)
        if (g_pattern_match_simple(harmless[i], name))
            return;
    if (!cuda_stub_is_relaxed() && !injector_loses_device())
        g_error("%s was called outside relaxed capture mode", name);
}

static Word amend(const char *name, const Word *arguments, Word result)
{
    if (machine.is_stub)
        check_capture_mode(name);
    if (g_str_has_prefix(name, "cuMemAlloc") || g_str_equal(name, "cuMemHostAlloc"))
        machine.bytes_allocated += arguments[1];
    if (machine.defect == DEFECT_OLD_VERSION && g_str_equal(name, "cuDriverGetVersion"))
        *(int *)arguments[0] = 11040;
    if (machine.defect == DEFECT_CANNOT_START && g_str_equal(name, "cuInit"))
        return CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
    /* A driver that loads lazily finds out only now. */
    if (machine.defect == DEFECT_REJECTS_KERNELS && g_str_equal(name, "cuModuleGetFunction"))
        return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    return result;
}

static void *substitute(const char *name, void *function)
{
    return machine.is_stub ? cuda_stub_function(name) : function;
}

const Driver cuda_driver = {
    .library = "libcuda.so.1",
    .prefix = "cu",
    .rules = rules,
    .out_of_memory = CUDA_ERROR_OUT_OF_MEMORY,
    .device_lost = CUDA_ERROR_ILLEGAL_ADDRESS,
    .drain = drain,
    .amend = amend,
    .substitute = substitute,
};
