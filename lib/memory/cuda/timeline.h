/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The jobs that an element has queued on its CUDA back end and not waited for.
 *
 * A thread releases each job's frames once the GPU has read them. Leaving that to the next frame
 * would stall a producer whose pool has nothing else to send. */
#pragma once

#include "kernels/cuda/backend.h"
#include "lib/memory/route.h"

typedef struct GppCudaTimeline GppCudaTimeline;

/* The element's, for its CUDA back end. Dropping the routes' state waits for all its jobs. */
GppCudaTimeline *gpp_cuda_timeline_get(GppRouteContext *routes);
GppCudaTimeline *gpp_cuda_timeline_ref(GppCudaTimeline *timeline);
void gpp_cuda_timeline_unref(GppCudaTimeline *timeline);

/* Later jobs wait for the work so far on a stream of the back end's context. */
gboolean gpp_cuda_timeline_follow(GppCudaTimeline *timeline, CUstream stream, GError **error);

/* gpp_cuda_run_on(), after all that the timeline was told to follow. */
gboolean gpp_cuda_timeline_run_on(GppCudaTimeline *timeline, CUstream stream, const GppJob *job,
                                  GppReport *report, GError **error);

/* Adds the job that has just been run on that stream, and holds its imports. Returns its number,
 * which is 0 on failure. Waits while the GPU is several jobs behind. */
guint64 gpp_cuda_timeline_add(GppCudaTimeline *timeline, CUstream stream, const GppExport *export,
                              GError **error);

/* Later work on a stream of the current context waits for that job. For any thread. */
gboolean gpp_cuda_timeline_precede(GppCudaTimeline *timeline, guint64 job, CUstream stream,
                                   GError **error);
