/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An element's properties at one moment, read and checked. Immutable, and shared by reference. */
#pragma once

#include "lib/settings/keys.h"
#include "lib/settings/model.h"

typedef struct GppSettings {
    GppKeyValues keys;
    GppModelInput preset; /* the defaults, then the recipe, then the config file */
    /* The preset under the properties, but for size and fit box, which wait for negotiation. */
    GppModelInput model;
    GppRect crop;
    int32_t window_low, window_high; /* if `window` is given: 0 <= low < high <= 65535 */
    GArray *region_list;             /* of GppRect */
    char **region_labels;            /* NULL: all */
} GppSettings;

/* `preset` saves reading the recipe and config again; it may be NULL. */
const GppSettings *gpp_settings_new(const GppKeyValues *keys, const GppModelInput *preset,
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

/* Once negotiation has chosen channel order and type: fills in the quantisation's defaults, and
 * checks that the numbers suit both. */
gboolean gpp_settings_complete_values(const GppSettings *settings, GppModelInput *model,
                                      GError **error);

typedef const GppSettings GppSettingsRef;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GppSettingsRef, gpp_settings_unref)
