/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What downstream would take, as a list that decisions narrow step by step.
 *
 * Offers are caps with one storage's feature each. A tensor's are unpacked: every reading of every
 * `dimensions` string is a structure of its own, with width, height, batch-size, layout and
 * a clip's length. That of patches has only the layout. */
#pragma once

#include "lib/memory/memory.h"

/* The pad template of all that this build can write. */
GstCaps *gpp_output_template_caps(bool video);

/* Dimensions are read as these only where the settings or the same caps select that. */
typedef struct GppReadings {
    bool clips, patches, gradient;
} GppReadings;

/* Keeps what some storage can write with one of `backends`, and fails if that is nothing. Video in
 * YUV is kept only if there is no other. */
GstCaps *gpp_offers_from_peer(const GstCaps *peer, bool video, GppReadings readings, guint backends,
                              GError **error);
const GppStorage *gpp_offers_storage(const GstCaps *offers, guint index, bool video);

/* Narrow the offers to those that allow the value. If none does, they stay, and FALSE comes back.
 */
gboolean gpp_offers_narrow(GstCaps **offers, const char *field, const GValue *value);
gboolean gpp_offers_narrow_int(GstCaps **offers, const char *field, int value);
gboolean gpp_offers_narrow_text(GstCaps **offers, const char *field, const char *value);
gboolean gpp_offers_narrow_memory(GstCaps **offers, const char *feature);
/* Leaves out the colorimetries of HDR and wide gamuts. */
gboolean gpp_offers_narrow_to_sdr(GstCaps **offers);

/* The one value that every offer has, else 0. */
int gpp_offers_agreed_int(const GstCaps *offers, const char *field);
/* The value itself if some offer allows it, else the nearest that the first does. Narrows to it. */
int gpp_offers_take_nearest(GstCaps **offers, const char *field, int value);
/* All that the offers allow for a field, for an error message. */
char *gpp_offers_describe(const GstCaps *offers, const char *field);
