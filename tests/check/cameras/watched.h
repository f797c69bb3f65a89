/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A pipeline that runs in real time, and a record of all that it says. */
#pragma once

#include <gst/gst.h>
#include <stdbool.h>

/* Waits for something that must come about, however slow the machine is. */
#define EVENTUALLY(condition)                                                                  \
    for (const gint64 limit = g_get_monotonic_time() + 100 * G_TIME_SPAN_SECOND; !(condition); \
         g_usleep(5000))                                                                       \
        if (g_get_monotonic_time() > limit)                                                    \
    g_error("%s: it never came about that %s", G_STRLOC, #condition)

typedef struct Watched {
    GstElement *pipeline;
    GMutex lock;
    GPtrArray *messages;
    bool forgets; /* all but errors, so that a long run does not grow */
} Watched;

/* Starts GStreamer and GLib's tests, and loads the plugin in the file GPP_TEST_PLUGIN. */
void init_tests(int *argc, char ***argv);
/* The first of these elements, split by spaces, that is not installed, or NULL. */
const char *missing_element(const char *names);
/* Skips the test unless all are installed. */
bool require_elements(const char *names);

Watched *watched_new(const char *description);
void watched_free(Watched *watched);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watched, watched_free)

/* Borrowed. `name` is an element's, or "element.pad". */
gpointer watched_child(Watched *watched, const char *name);
void watched_set_uri(Watched *watched, const char *name, const char *uri);
void watched_play(Watched *watched);
/* One of the totals in a child's `stats`. */
guint64 watched_stat(Watched *watched, const char *name, const char *field);
/* Waits until so many more `frames` are in a child's `stats`. */
void watched_wait_for_frames(Watched *watched, const char *name, guint64 count);

/* The messages of these types whose source's name, text, details or fields hold `words`. */
int watched_count(Watched *watched, GstMessageType types, const char *words);
