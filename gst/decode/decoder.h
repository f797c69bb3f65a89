/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Recognises what kind of outputs a model has, and reads results from them in slot pixels. */
#pragma once

#include "gst/decode/array.h"
#include "gst/decode/results.h"

/* The `decoder` property. */
typedef enum GppDecoderChoice {
    GPP_DECODER_AUTO,
    GPP_DECODER_YOLO,
    GPP_DECODER_DETR,
    GPP_DECODER_CLASSIFY,
    GPP_DECODER_RAW,
    GPP_DECODER_YOLO_POSE,
    GPP_DECODER_YOLO_OBB,
} GppDecoderChoice;

/* What is known of a model. */
typedef struct GppModelFacts {
    const GppArray *outputs; /* one slot's share, without data */
    int n_outputs;
    int32_t width, height; /* of the input */
    GHashTable *metadata;  /* text to text, or NULL */
    bool has_pixel_mask;
    int n_labels;              /* 0 if there are none */
    const char *labels_origin; /* for messages */
} GppModelFacts;

typedef struct GppDecoder GppDecoder;

/* One slot's outputs, to be decoded. */
typedef struct GppDecoding {
    const GppDecoder *decoder;
    const GppArray *outputs;
    GppBox picture; /* the part of the slot that is not padding */
    float threshold;
    GppResults *results;
} GppDecoding;

struct GppDecoder {
    const char *name; /* for the log */
    gboolean (*decode)(const GppDecoding *decoding, GError **error);
    int32_t width, height;
    int scores, boxes, classes; /* indices of outputs; a single table is `scores` */
    size_t n_candidates;
    int n_classes; /* that have a label; 0 where only the data tell */
    int n_labels;
    int n_extras; /* the numbers of a candidate after its scores */
    GppResultKind kind;
    int point_size;     /* the numbers of a landmark */
    bool on_picture;    /* fractions are of the picture, and not of the whole slot */
    bool has_fractions; /* coordinates are fractions, and not pixels */
};

/* Fails, with a message for users, on outputs that the choice cannot place and on labels of the
 * wrong number. The choice is not `raw`. */
gboolean gpp_decoder_init(GppDecoder *decoder, GppDecoderChoice choice, const GppModelFacts *facts,
                          GError **error);

/* Appends the results that score above the threshold. Fails where the numbers show that the outputs
 * only have the decoder's shapes, with another meaning. */
gboolean gpp_decode(const GppDecoding *decoding, GError **error);
