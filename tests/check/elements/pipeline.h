/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A whole pipeline on the back end under test, for what needs threads, states and seeks. */
#pragma once

#include <gst/app/gstappsink.h>

#include "tests/check/elements/rig.h"

/* The start of a description, with a number of frames to fill in. */
#define TEST_SOURCE                                 \
    "videotestsrc pattern=colors num-buffers=%d ! " \
    "video/x-raw,format=NV12,width=64,height=48,framerate=25/1"
#define TEST_SINK "appsink name=sink sync=false max-buffers=2"

typedef GstElement Pipeline;

Pipeline *pipeline_new(const char *description, ...) G_GNUC_PRINTF(1, 2);
/* Fails on an error or warning that the test has not taken. */
void pipeline_free(Pipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pipeline, pipeline_free)

/* Borrowed from the pipeline. */
GstElement *pipeline_child(Pipeline *pipeline, const char *name);

void pipeline_play(Pipeline *pipeline);
/* From the appsink of that name. NULL at the end of the stream. */
GstSample *pipeline_pull(Pipeline *pipeline, const char *sink);
/* Pulls from "sink" up to the end of the stream, and returns the buffers. */
GPtrArray *pipeline_pull_all(Pipeline *pipeline);
