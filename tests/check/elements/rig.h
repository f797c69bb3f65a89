/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A GstHarness round a chain of elements, with a bus, on the back end under test. */
#pragma once

#include <gst/check/gstharness.h>

#include "tests/check/elements/backend.h"
#include "tests/check/elements/checks.h"
#include "tests/check/elements/frames.h"

#define TENSOR_CAPS "other/tensors, format=static, num_tensors=1, "

typedef struct Rig {
    GstHarness *harness;
    GstElement *element; /* the first of the chain */
    GstBus *bus;
    bool any_backend; /* for tests that choose their own */
} Rig;

/* `chain` is written as for gst-launch. `downstream` is caps, or NULL to accept anything. */
Rig *rig_new(const char *chain, const char *downstream);
/* Fails on an error or warning that the test has not taken. */
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/* Sets properties, written as in "width=2 fit=crop", as one change. */
void set_properties(gpointer object, const char *properties, ...) G_GNUC_PRINTF(2, 3);

/* `fields` is as for frame_caps(). */
void rig_set_input(Rig *rig, const RefPicture *picture, const char *fields);
/* Takes a frame, and returns the first buffer that it gives. */
GstBuffer *rig_process(Rig *rig, GstBuffer *frame);
/* Both of the above. */
GstBuffer *rig_convert(Rig *rig, const RefPicture *picture, const char *fields);
/* Converts a picture, and compares the result with the reference. */
void rig_check_plain(Rig *rig, RefSlot slot, const char *fields, int width, int height);
/* Compares gpuresize's latest output with the reference. */
void rig_check_video(Rig *rig, GstBuffer *buffer, RefSlot slot);

void rig_check_caps(Rig *rig, const char *fields);
/* The oldest event of that type that has come out, or NULL. Drops those before it. */
GstEvent *rig_take_event(Rig *rig, GstEventType type);
/* Takes all errors. The first has the `words` of check_words(). */
void rig_check_error(Rig *rig, const char *words);
/* Takes the oldest warning, which has those words. */
void rig_check_warning(Rig *rig, const char *words);
/* The frame gives no buffer, and such an error. */
void rig_check_rejects(Rig *rig, GstBuffer *frame, const char *words);

/* Starting the chain, or else a 64x48 NV12 frame with these caps `fields`, gives such an error. */
void check_refusal(const char *chain, const char *fields, const char *downstream,
                   const char *words);

/* Returns the path, for the caller to remove. */
char *write_temporary_file(const char *text);

/* Flushes what the harness feeds, and starts a new segment. */
void flush(GstHarness *harness);
