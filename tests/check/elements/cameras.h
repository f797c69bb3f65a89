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

/* Blocks while the pad is full: unless it is live, one frame fills it. */
void cameras_push(Cameras *cameras, int number, int milliseconds);

/* Checks the next batch's time, pixels and meta. `slots` names the pad and time of each slot's
 * frame, as in "0@40 - 2@50", where the second slot is padding. */
void cameras_check_batch(Cameras *cameras, int milliseconds, const char *slots);
