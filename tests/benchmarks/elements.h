/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the sections that go through our elements share. */
#pragma once

#include "kernels/backend.h"
#include "tests/benchmarks/pipeline.h"
#include "tests/benchmarks/table.h"

enum {
    BENCH_N_BACKENDS = GPP_BACKEND_VULKAN + 1
};

/* Loads the plugin from the build folder that holds this program, or else from GStreamer's
 * registry. False, after a note, if it is in neither. */
bool bench_load_plugin(void);

/* Loads the plugin, and opens each back end that is here and selected, by kind; the others are
 * NULL. They keep their drivers started. A GPU emulated in software must be selected by name. */
bool bench_elements_open(GppBackend *backends[BENCH_N_BACKENDS]);
void bench_elements_close(GppBackend *backends[BENCH_N_BACKENDS]);

/* An element that does the workload, in gst-launch syntax. With streams it is gpubatch. */
char *bench_element_launch(const BenchWorkload *workload, const char *backend, int n_streams);

/* That element as a contender: `pipeline` needs no launch line, and its name is the `backend`. */
BenchContender bench_element_contender(BenchPipeline pipeline);

/* All but the workload of a way through a back end. CUDA memory leads to a CUDA tensor, and any
 * other to host memory. */
BenchPipeline bench_route(GppBackendKind kind, BenchMemory memory);

/* Prints a table with rows for each back end's fastest routes. Every row begins with
 * bench_add_route_cells(), and `headings` names the rest. False if the plugin is missing. */
bool bench_print_routes(const char *headings, void (*add_rows)(BenchTable *, BenchPipeline route));
void bench_add_route_cells(BenchTable *table, const BenchPipeline *route);
