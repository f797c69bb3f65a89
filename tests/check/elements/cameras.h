/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpubatch with a harness on each of its pads. */
#pragma once

#include "tests/check/elements/rig.h"

enum {
    MAX_CAMERAS = 12,
    SLOT_WIDTH = 16,
    SLOT_HEIGHT = 12,
};

/* The arrays go by pad number. */
typedef struct Cameras {
    Rig *rig;
    bool live;
    GAsyncQueue *news;
    GstHarness *harness[MAX_CAMERAS];
    RefPicture *picture[MAX_CAMERAS];
} Cameras;

/* With pads from sink_0 on, at 25 frames a second. Slots have the size above. */
Cameras cameras_new(const char *properties, int count, bool live);
void cameras_clear(Cameras *cameras);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cameras, cameras_clear)

/* Each number has a format and size of its own. `fields` is as for frame_caps(). */
void cameras_add(Cameras *cameras, int number, const char *fields);
void cameras_remove(Cameras *cameras, int number);
GstPad *cameras_pad(const Cameras *cameras, int number);
/* One of the totals in the pad's `stats`. */
guint64 cameras_stat(const Cameras *cameras, int number, const char *name);

/* Blocks while the pad is full: unless it is live, one frame fills it. */
void cameras_push(Cameras *cameras, int number, int milliseconds);

/* The same with a timestamp in nanoseconds, or none. */
void cameras_push_at(Cameras *cameras, int number, GstClockTime time);

/* Moves the test clock forwards. Waits that are over by then end during the checks below. */
void cameras_set_clock(Cameras *cameras, int milliseconds);
/* Checks the next `gpupreproc-stream` message, written as in "1 late". */
void cameras_check_news(Cameras *cameras, const char *news);

/* Checks the next batch's time, pixels and meta. `slots` names the pad and time of each slot's
 * frame, as in "0@40 - 2@50", where the second slot is padding. "1@" has no timestamp. */
void cameras_check_batch(Cameras *cameras, int milliseconds, const char *slots);
