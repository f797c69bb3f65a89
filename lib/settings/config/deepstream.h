/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a DeepStream nvinfer or nvdspreprocess file says beyond preprocessing: which regions each
 * source gives, and who gets the tensor. Immutable, and shared by reference. */
#pragma once

#include "kernels/geometry.h"

enum {
    GPP_OTHER_SOURCES = -1
};

typedef struct GppSourceRules {
    int source; /* or GPP_OTHER_SOURCES */
    int group;  /* counted in the file's order */
    /* Of GppRect: the regions to take or, on objects, those that an object must touch. NULL is the
     * whole frame. It is empty if the file lists the source but lacks its roi-params. */
    GArray *rects;
    GArray *class_ids;                                    /* of int; empty takes all */
    int32_t min_width, min_height, max_width, max_height; /* of an object; 0 is no bound */
    int skipped_frames;                                   /* after each one that is taken */
    bool draw;
    double color[4]; /* RGBA, from 0 to 1 */
} GppSourceRules;

typedef struct GppDeepStream {
    bool on_objects;    /* process-mode=2, process-on-frame=0 */
    int detector_id;    /* operate-on-gie-id, or -1 */
    int unique_id;      /* or -1 */
    int device;         /* gpu-id, or -1 */
    GArray *target_ids; /* of int */
    char *tensor_name;  /* or NULL */
    GArray *sources;    /* of GppSourceRules, in the file's order; never empty */
} GppDeepStream;

const GppDeepStream *gpp_deepstream_ref(const GppDeepStream *file);
void gpp_deepstream_unref(const GppDeepStream *file);

/* NULL if the file leaves the source out. */
const GppSourceRules *gpp_deepstream_source(const GppDeepStream *file, int source);

/* Whether a detection is wanted. A negative `class_id` is unknown, and passes. */
bool gpp_source_rules_accept(const GppSourceRules *rules, GppRect box, int class_id);
