/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A case, planned and in memory, that can be run on any back end. Functions that return a string
 * return NULL on success, and otherwise a message to free. */
#pragma once

#include "kernels/plan.h"
#include "tests/check/kernels/source.h"

/* gpp_backend_run(), or a stand-in. Every block that it gets has `data`. */
typedef gboolean (*TrialRun)(GppBackend *backend, const GppJob *job, GppReport *report,
                             GError **error);

typedef struct Trial Trial;

Trial *trial_new(const Case *c);
void trial_free(Trial *trial);
gboolean trial_plan(Trial *trial, GppTableCache *tables, GError **error);
/* Sizes and offsets are the reference's. */
char *trial_check_geometry(const Trial *trial);

/* Runs the job, and keeps the result as the one to match. */
char *trial_run_first(Trial *trial, GppBackend *backend);
/* That result is within tolerance, and nothing else was written. Raises `worst` to what it saw. */
char *trial_check_reference(const Trial *trial, RefDistance *worst);
/* Its slots are the same when done alone. */
char *trial_check_slots_alone(Trial *trial, GppBackend *backend);
/* Another back end gives the same bytes. */
char *trial_run_again(Trial *trial, GppBackend *backend, TrialRun run, GppReport *report);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)
