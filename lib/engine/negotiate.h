/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides the output. Strongest first: properties, downstream's caps, config, recipe, defaults. */
#pragma once

#include "kernels/shape.h"
#include "lib/engine/output-size.h"
#include "lib/memory/memory.h"

#define GPP_DEFAULT_BATCH_SIZE 8

/* What the element brings to the negotiation. */
typedef struct GppDemand {
    bool video;
    GppSizing sizing;
    GppExtent source; /* after crop, pixel aspect ratio and orientation */
    GppPictures pictures;
    int n_slots;           /* when nobody names a batch size */
    bool sets_batch_size;  /* those go before a config's */
    int n_pads;            /* each needs a slot */
    int fps_n, fps_d;      /* of the frames that come in */
    const GppVideo *input; /* video output keeps its format and memory where it can */
} GppDemand;

typedef struct GppOutput {
    GppModelInput model; /* with nothing left open */
    GppElasticSize elastic;
    GppShape shape;  /* of video: one interleaved slot */
    int clip_step;   /* 1 without clips */
    GArray *overlap; /* of GppCopy, from a clip to the next; NULL unless they overlap */
    GppEncoding encoding;
    const GppStorage *storage;
    GppProduct product;
} GppOutput;

gboolean gpp_negotiate(const GppSettings *settings, const GppDemand *demand, const GstCaps *peer,
                       GppOutput *output, GError **error);
void gpp_output_clear(GppOutput *output);

/* Fails if the output has a step that a warp lacks. `cause` names what makes the warp. */
gboolean gpp_output_check_warp(const GppModelInput *model, const char *cause, GError **error);

/* How many frames come in for one output to that consumer, as a fraction; false if that varies. */
bool gpp_peer_frames_per_output(const GppSettings *settings, const GstCaps *peer, int *frames,
                                int *outputs);

/* The size that a tensor consumer insists on, if it does. */
gboolean gpp_peer_tensor_size(const GppSettings *settings, const GstCaps *peer, int *width,
                              int *height);
