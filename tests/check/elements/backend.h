/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The back end under test. */
#pragma once

#include <gst/gst.h>

enum {
    EXIT_SKIPPED = 77
};

/* The one in the file GPP_TEST_PLUGIN, else the registry's. */
void load_plugin(void);

/* "cpu", "cuda" or "vulkan". */
extern const char *test_backend;

gboolean testing_cpu(void);

/* Gives the back end to the element, or to all of ours in a bin. */
void use_test_backend(GstElement *element);
/* Each of them that has processed a frame did so on that back end. */
void check_test_backend_ran(GstElement *element);

/* One of the totals in `stats`. */
guint64 stat_of(GstElement *element, const char *name);
