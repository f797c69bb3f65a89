/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The families of models, and what their decoders share. */
#pragma once

#include "gst/decode/decoder.h"

/* Coordinates that are fractions of the picture stay below this. */
#define GPP_MAX_FRACTION 2

typedef enum GppMatch {
    GPP_MATCH_NONE,
    GPP_MATCH_POSSIBLE, /* good enough if the user named this family */
    GPP_MATCH_CERTAIN,
} GppMatch;

/* These fill in the decoder. With labels of the wrong number they still match where they can. */
GppMatch gpp_match_yolo(GppDecoder *decoder, GppDecoderChoice choice, const GppModelFacts *facts);
GppMatch gpp_match_detr(GppDecoder *decoder, const GppModelFacts *facts);
/* Ultralytics exports RT-DETR with the metadata and the names of a YOLO. */
bool gpp_is_ultralytics_detr(const GppModelFacts *facts);

/* "" if the model has no such key. */
const char *gpp_facts_metadata(const GppModelFacts *facts, const char *key);
/* The index of the first greatest score, or -1 if any is NaN. */
int gpp_best_class(const float *scores, int n_scores);
/* The share of scores[index] after a softmax. */
float gpp_softmax_at(const float *scores, int n_scores, int index);
/* Fails, since the numbers show that the outputs are not what the decoder reads. */
gboolean gpp_refuse_outputs(const GppDecoder *decoder, const char *evidence, GError **error);
/* Reads a class that the model gives as a number. It is -1 if that is no class. Fails if the
 * labels are too few for it. */
gboolean gpp_read_class(const GppDecoder *decoder, float number, int *label_id, GError **error);
/* Appends a result. `box` is two corners, or else a centre and a size. `extras` are the landmarks
 * or the angle, where the decoder's kind has them. */
void gpp_add_result(const GppDecoding *decoding, GppResult result, const float box[4], bool corners,
                    const float *extras);
/* For a model that chooses its own results: rows of a box, a score, a class and the extras. */
gboolean gpp_decode_final_rows(const GppDecoding *decoding, bool corners, GError **error);
