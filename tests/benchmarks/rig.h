/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Elements in a GstHarness, with errors returned rather than asserted. */
#pragma once

#include <gst/check/gstharness.h>
#include <stdbool.h>

enum {
    BENCH_FRAME_RATE = 25
};

typedef struct BenchRig {
    GstHarness **inputs; /* the first also takes the output */
    int n_inputs;
    GstBus *bus;
    bool has_thread; /* the output comes from another thread */
    guint64 n_pushed;
} BenchRig;

typedef struct BenchRigSetup {
    const char *launch;
    int n_request_pads; /* 0: the one sink pad */
    GstCaps *input_caps, *output_caps;
    GstContext *context; /* optional */
} BenchRigSetup;

BenchRig *bench_rig_new(const BenchRigSetup *setup, GError **error);
void bench_rig_free(BenchRig *rig);

/* Takes one frame for each input, and returns the buffer that they give. */
GstBuffer *bench_rig_process(BenchRig *rig, GstBuffer **frames, GError **error);

bool bench_has_element(const char *factory);
