/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What gpupostproc knows of the model upstream, and the reading of its output buffers. */
#pragma once

#include "gst/decode/decoder.h"
#include "gst/elements/postproc-results.h"
#include "gst/inference/model-info.h"

/* Zeroed, it knows nothing. */
typedef struct GppModelReader {
    GppDecoderChoice choice;
    char *labels_path;
    GPtrArray *given_labels;

    GppModelInfo *info; /* NULL behind tensor_filter */
    GArray *outputs;    /* GppArray, from the caps */

    /* Decided by the first buffer after any of the above has changed. */
    bool has_labels, has_decoder;
    GPtrArray *labels;
    char *labels_origin;
    GKeyFile *modelinfo;
    GppDecoder decoder;
    int batch_size;
} GppModelReader;

void gpp_model_reader_clear(GppModelReader *reader);

/* Reads the labels file, if there is a path. */
gboolean gpp_model_reader_configure(GppModelReader *reader, GppDecoderChoice choice,
                                    const char *labels_path, GError **error);
/* Takes `info`, which may be NULL. */
gboolean gpp_model_reader_set_caps(GppModelReader *reader, const GstCaps *caps, GppModelInfo *info,
                                   GError **error);

/* Adds what each slot gives to `results[i]`, for the geometry's i-th slot. A NULL skips it. */
gboolean gpp_model_reader_read(GppModelReader *reader, GstBuffer *buffer,
                               const GppGeometry *geometry, float threshold,
                               GppFrameResults *const *results, GError **error);
