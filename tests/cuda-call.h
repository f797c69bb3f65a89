/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Driver functions that only tests and benchmarks call. The driver must be loaded. */
#pragma once

#include <gmodule.h>

#include "kernels/cuda/driver.h"

static inline gpointer cuda_find_symbol(const char *name)
{
    static GModule *driver;
    gpointer symbol = NULL;
    if (!driver)
        driver = g_module_open("libcuda.so.1", G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);
    if (!g_module_symbol(driver, name, &symbol))
        g_error("%s", g_module_error());
    return symbol;
}

static inline void cuda_require(CUresult result, const char *call)
{
    GError *error = NULL;
    if (!gpp_cuda_check(result, call, &error))
        g_error("%s", error->message);
}

/* Any function of cuda.h. A failure ends the program. */
#define CUDA_MUST(function, ...)                                                                 \
    cuda_require(((__typeof__(function) *)cuda_find_symbol(G_STRINGIFY(function)))(__VA_ARGS__), \
                 #function)
