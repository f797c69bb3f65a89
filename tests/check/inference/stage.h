/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A harness round `gpupreproc ! gpuinfer`, with a model in a folder of its own. */
#pragma once

#include <gst/check/gstharness.h>
#include <stdbool.h>

#include "tests/check/onnx-model.h"

typedef struct Stage {
    GstHarness *harness;
    GstElement *bin, *preproc, *infer;
    GstBus *bus;
    char *folder;
    bool may_warn; /* as gpupreproc does of slots that stay empty */
    guint n_frames;
} Stage;

/* The provider under test. */
extern const char *test_provider;

void add_model_tests(void);
void add_refusal_tests(void);
void add_streaming_tests(void);

/* Takes the model, which may be NULL. The settings are gpupreproc's, as for gst-launch. */
Stage *stage_new(OnnxModel *model, const char *settings);
/* Fails on an error or warning that the test has not taken. */
void stage_free(Stage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stage, stage_free)

/* Writes a file beside the model, and returns its path until the next call. */
const char *stage_write(Stage *stage, const char *name, const char *text);
/* A stage starts with its first frame, unless this is called before. */
bool stage_start(Stage *stage);

/* Sets the caps for a frame of one colour, 0xRRGGBB, and returns the frame. */
GstBuffer *stage_frame(Stage *stage, int width, int height, guint32 colour);
/* Takes a frame, and returns the first outputs that it gives. */
GstBuffer *stage_run(Stage *stage, GstBuffer *frame);

void check_caps(GstElement *element, const char *fields);
/* The first error has each of the words, which are separated by "|". Takes all errors. */
void stage_check_error(Stage *stage, const char *words);
guint64 stage_stat(Stage *stage, const char *name);

/* Checks an output of float32 values, to within half of one of 255 levels. */
void check_floats(GstBuffer *outputs, guint index, const float *expected, gsize count);
#define CHECK_FLOATS(outputs, index, ...)                      \
    check_floats(outputs, index, (const float[]){__VA_ARGS__}, \
                 G_N_ELEMENTS(((const float[]){__VA_ARGS__})))

/* Its input is "image", and its first output the mean over the axes, such as "2,3". */
OnnxModel *mean_model(OnnxType type, const char *shape, const char *axes);
/* Adds an output that is a value of the graph as float32. */
void add_echo(OnnxModel *model, const char *name);
