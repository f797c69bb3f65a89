/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every section shares. To add a section, declare it here and list it in main.c. */
#pragma once

#include "kernels/backend.h"

/* From the command line. A NULL list selects everything. */
typedef struct BenchOptions {
    char **workloads, **contenders;
    int rounds;  /* 0: as many as fit a fraction of a second */
    char *h264;  /* a file, for the decode section */
    char *model; /* an ONNX file with a dynamic batch, for the same */
} BenchOptions;

extern BenchOptions bench_options;

/* Whether a list of patterns from the command line selects the name. */
bool bench_selects(char **patterns, const char *name);

/* Prints a paragraph. */
void bench_note(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Reports a wrong result or a failed call, frees the error, and makes the exit status 1. */
void bench_report_failure(const char *subject, GError *error);
/* Ends the program if `error` is set: for set-up that only a bug or a lack of memory fails. */
void bench_require(GError *error);
int bench_exit_status(void);

/* NULL, after a note that says why, if this machine lacks the back end. */
GppBackend *bench_open_backend(GppBackendKind kind, int n_threads);
GppBackend *bench_open_backend_with(GppBackendKind kind, const GppBackendOptions *options);

/* The overhead section's child process: prints the microseconds. */
void bench_time_first_tensor(const char *backend);
/* The Vulkan section's: prints those of opening the device and of the first job. */
void bench_time_vulkan_start(void);

void bench_section_cpu(void);
void bench_section_formats(void);
void bench_section_threads(void);
void bench_section_vulkan(void);
void bench_section_vulkan_host(void);
void bench_section_vulkan_formats(void);
void bench_section_cuda_host(void);
void bench_section_cuda(void);
void bench_section_cuda_clocks(void);
void bench_section_cuda_formats(void);
void bench_section_deepstream(void);
void bench_section_tones(void);
void bench_section_sizes(void);
void bench_section_fusion(void);
void bench_section_pipelines(void);
void bench_section_regions(void);
void bench_section_batches(void);
void bench_section_decode(void);
void bench_section_cameras(void);
void bench_section_inference(void);
void bench_section_overhead(void);
