/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of negotiation that decides the output's width and height. */
#pragma once

#include <gst/gst.h>

#include "lib/settings/settings.h"

typedef enum GppSizing {
    GPP_SIZING_FREE,      /* follows the source unless somebody says otherwise */
    GPP_SIZING_SOURCE,    /* always the source's */
    GPP_SIZING_NO_SOURCE, /* somebody has to say */
} GppSizing;

/* Of the pictures in one buffer, those with the largest and smallest aspect; 0 while unknown. */
typedef struct GppPictures {
    GppExtent widest, tallest;
} GppPictures;

void gpp_pictures_add(GppPictures *pictures, GppExtent picture);

/* Whether the settings let the size follow the pictures: fit=height with no width, or a letterbox
 * with size-multiple. The letterbox's `width` and `height` are then only bounds. */
bool gpp_size_follows_pictures(const GppSettings *settings);

/* What negotiation began with, where the size does follow the pictures. */
typedef struct GppElasticSize {
    GppModelInput start; /* its size is the least for fit=height, and the most for a letterbox */
    GppExtent wish;      /* for the pictures of that time; 0 if the size does not follow them */
} GppElasticSize;

/* Whether these pictures would give another size. */
bool gpp_elastic_size_changes(const GppElasticSize *elastic, const GppPictures *pictures);

typedef struct GppSizeRequest {
    const GppSettings *settings;
    GppSizing sizing;
    GppExtent source; /* after crop, pixel aspect ratio and orientation */
    GppPictures pictures;
} GppSizeRequest;

/* Sets the size and the fit box of `model`, and narrows the offers to that size. */
gboolean gpp_decide_size(const GppSizeRequest *request, GstCaps **offers, GppModelInput *model,
                         GppElasticSize *elastic, GError **error);
