/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Holds an object's properties, and hands them to the streaming thread as settings. Thread-safe. */
#pragma once

#include "lib/settings/settings.h"

typedef struct GppProperties {
    GMutex lock;
    GCond has_committed;
    GppKeyValues staged, committed;
    guint64 n_staged, n_committed; /* values, ever */
    GThread *setter;               /* of all that is staged; NULL if there are several */
    gint64 staged_since;
    const GppSettings *settings; /* of `committed`, once somebody asked */
    const GppSettings *earlier;  /* whose preset still holds */
    bool preset_staged;
    char *fallback_recipe, *fallback_config;
} GppProperties;

void gpp_properties_init(GppProperties *properties);
void gpp_properties_clear(GppProperties *properties);

void gpp_properties_set(GppProperties *properties, GppKey key, const GValue *value);
void gpp_properties_get(GppProperties *properties, GppKey key, GValue *value);

/* Call from dispatch_properties_changed. GObject calls that once per g_object_set(), so that all
 * of its properties take effect on the same frame. */
void gpp_properties_commit(GppProperties *properties, GObject *object, guint n_changed,
                           GParamSpec **changed);

/* Names the recipe and config to use while the user has set neither, as a model downstream does.
 * Each may be NULL. Settings then hold their text, though not as given.
 * Returns whether they differ from the last call's. */
bool gpp_properties_set_fallback(GppProperties *properties, const char *recipe, const char *config);

/* Makes the next settings read the config file again. */
void gpp_properties_reload(GppProperties *properties);

/* Returns a reference, to the same settings for as long as nothing changes. They have all that
 * any g_object_set() has set before this call. */
const GppSettings *gpp_properties_settings(GppProperties *properties, GError **error);

/* Brings `settings` up to date, and sets `changed` if it was not. */
gboolean gpp_properties_refresh(GppProperties *properties, const GppSettings **settings,
                                bool *changed, GError **error);
