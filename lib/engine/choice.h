/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the back end, and opens it on the device that the frames are on. */
#pragma once

#include "lib/engine/negotiate.h"
#include "lib/engine/source.h"

typedef struct GppChoice {
    const GppSettings *settings;
    const GppOutput *output;
    const GppSource *const *sources;
    int n_sources;
    GstBuffer *const *frames; /* of the first sources */
    int n_frames;
    GstClockTime time_on_cpu; /* that a job has been seen to take; 0 before that is known */
} GppChoice;

/* Returns a reference to the context's back end if that is still the right one. `failed` has a bit
 * for each back end that `auto` need not try again. */
GppBackend *gpp_choose_backend(GppMemory *context, const GppChoice *choice, guint *failed,
                               GError **error);
