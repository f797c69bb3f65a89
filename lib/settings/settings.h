/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An element's properties at one moment, read and checked. Immutable, and shared by reference. */
#pragma once

#include "lib/settings/config/deepstream.h"
#include "lib/settings/config/model-input.h"
#include "lib/settings/keys.h"
#include "lib/settings/outlines.h"

typedef struct GppSettings {
    GppKeyValues keys;    /* an unset `regions` holds what other properties or the config imply */
    GppModelInput preset; /* the defaults, then the recipe, then the config file */
    /* The preset under the properties, but for size and fit box, which wait for negotiation. */
    GppModelInput model;
    const GppDeepStream *deepstream; /* the rest of a DeepStream config, or NULL */
    GppRect crop;
    int32_t window_low, window_high; /* if `window` is given: 0 <= low < high <= 65535 */
    const GppLens *lens;             /* of `calibration`, or NULL */
    GArray *region_list;             /* of GppOutline */
    GppTemplate alignment;
    bool grows_regions;
    char **region_labels; /* NULL: all */
} GppSettings;

/* `earlier` may be NULL. It has the same recipe, config and calibration, and saves reading them. */
const GppSettings *gpp_settings_new(const GppKeyValues *keys, const GppSettings *earlier,
                                    GError **error);
const GppSettings *gpp_settings_ref(const GppSettings *settings);
void gpp_settings_unref(const GppSettings *settings);

static inline bool gpp_settings_given(const GppSettings *settings, GppKey key)
{
    return settings->keys.given[key];
}

static inline int gpp_settings_number(const GppSettings *settings, GppKey key)
{
    return settings->keys.number[key];
}

static inline double gpp_settings_real(const GppSettings *settings, GppKey key)
{
    return settings->keys.real[key];
}

/* The first of the properties of patches that is set, else 0. */
GppKey gpp_given_patch_key(const GppKeyValues *keys);

/* Whether a DeepStream config chooses the regions, because no property does. `regions` and
 * `region_list` are then those of gpp_settings_sole_source(). */
bool gpp_settings_regions_from_config(const GppSettings *settings);

/* For an element with one input: the rules of source 0, or else of the first that the config lists.
 * NULL unless the config chooses the regions. */
const GppSourceRules *gpp_settings_sole_source(const GppSettings *settings);

/* Once negotiation has chosen channel order and type: fills in the quantisation's defaults, and
 * checks that the numbers suit both. */
gboolean gpp_settings_complete_values(const GppSettings *settings, GppModelInput *model,
                                      GError **error);

/* What the user should know of settings that run but may not do what was meant, or NULL. */
const char *gpp_settings_warning(const GppSettings *settings, const GppModelInput *model);

typedef const GppSettings GppSettingsRef;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GppSettingsRef, gpp_settings_unref)
