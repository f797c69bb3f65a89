/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pipelines round a stand-in for a model, whose answer shows which frame it saw. */
#pragma once

#include "tests/check/elements/pipeline.h"

/* The usual one waits for all tasks, while a test's pipeline has yet to be cleaned up. */
#undef GST_END_TEST
#define GST_END_TEST END_TEST

#define FRAME_TIME (40 * GST_MSECOND)
/* With a name and a number of frames to fill in. Frame n is all grey level n % 200. */
#define CAMERA                                             \
    "videotestsrc name=%s pattern=black num-buffers=%d ! " \
    "video/x-raw,format=GRAY8,width=64,height=48,framerate=25/1"
#define FOR_MODEL "width=16 height=16 dtype=uint8 channel-order=gray method=nearest"
#define PRE "gpupreproc name=pre " FOR_MODEL
#define POST "gpupostproc name=post decoder=yolo"
#define SINK(name) "appsink name=" name " sync=false max-buffers=1 enable-last-sample=false"

/* `echomodel` stands where NNStreamer's tensor_filter would: it has no names or metadata, and pads
 * its shapes with ones. A slot's class is its last pixel, with a score of 0.75. By `answer`:
 *   box     corners 4,4 and 12,8
 *   pose    that box, with landmarks at 4,4 and, unsure, at 8,6
 *   obb     8 by 4 about the centre 8,8, turned by a quarter
 *   class   256 probabilities
 *   short   a buffer that is smaller than the caps say */
void register_echo_model(void);

/* Like pipeline_new(), and numbers the frames of each videotestsrc. */
Pipeline *stage_new(const char *description, ...) G_GNUC_PRINTF(1, 2);
/* Calls `prepare` for each frame that an element's source pad pushes. */
void stage_prepare_frames(Pipeline *pipeline, const char *element,
                          void (*prepare)(GstBuffer *frame, int number));
/* How many frames the videotestsrc of that name has sent. */
int stage_count_sent(Pipeline *pipeline, const char *name);

int frame_number(GstBuffer *frame);
/* The frame is that one, in its own memory. Returns how many detections it has, all its own. */
int check_frame(GstBuffer *frame, int number);
/* Pulls frames `first` to `last`, and then the end. Returns a digit for each: its detections. */
char *pull_frames(Pipeline *pipeline, const char *sink, int first, int last);
void check_frames(Pipeline *pipeline, const char *sink, const char *detections);

/* Plays, and waits for an error with the `words` of check_words(). */
void check_stage_fails(Pipeline *pipeline, const char *words);
/* A new folder, for the caller to remove with remove_folder(). */
char *make_folder(void);
void write_file(const char *folder, const char *name, const char *text);
void remove_folder(char *folder);

bool has_onnx_runtime(void);

void add_frame_tests(TCase *tests);
void add_flow_tests(TCase *tests);
void add_camera_tests(TCase *tests);
void add_result_tests(TCase *tests);
void add_model_tests(TCase *tests);
void add_overlay_tests(TCase *tests);
