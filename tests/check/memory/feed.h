/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Feeds frames in any memory to a pipeline, and holds what comes out against the CPU's result. */
#pragma once

#include "tests/check/elements/pipeline.h"

#define FEED "appsrc format=time name=src"
#define PREPROC "gpupreproc name=pre width=24 height=20"

/* Starts GStreamer, and loads the plugin. */
void start_tests(int *argc, char ***argv);
/* Runs the tests on a back end, and returns the exit status. */
int run_tests(const char *backend, TCase *tests);
int skip_tests(const char *reason);

void play(Pipeline *pipeline);
/* Plays, and takes the frame. `feature` is NULL for plain caps. */
void feed(Pipeline *pipeline, const char *source, const RefPicture *picture, const char *feature,
          GstBuffer *frame);
GstBuffer *pull_buffer(Pipeline *pipeline);

/* What `chain` makes of a picture in system memory on the CPU. With none, it has a source. */
GstBuffer *cpu_result(const char *chain, const RefPicture *picture);
/* The next buffer has those bytes. */
void check_next(Pipeline *pipeline, const char *chain, const RefPicture *picture);
/* Each picture has a slot of the next buffer. */
void check_next_batch(Pipeline *pipeline, const RefPicture *first, const RefPicture *second);

/* The routes of the element "pre". Unless one of them names a copy, it has copied nothing. */
void check_routes(Pipeline *pipeline, const char *input, const char *output);
/* Waits for a warning or an error, which has the `words` of check_words(). */
void check_complaint(Pipeline *pipeline, GstMessageType type, const char *words);

/* Sets the atomic flag when the buffer or memory is freed. */
void flag_when_freed(gpointer object, gint *flag);
void wait_for_flag(gint *flag);
