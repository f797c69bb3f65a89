/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Holds an object's properties, and hands them to the streaming thread as settings. Thread-safe. */
#pragma once

#include <gst/gst.h>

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
    GstStructure *fallback;
} GppProperties;

void gpp_properties_init(GppProperties *properties);
void gpp_properties_clear(GppProperties *properties);
/* Call after init. A config then sets no regions or clips where the object has no such group. */
void gpp_properties_limit(GppProperties *properties, GppGroup groups);

void gpp_properties_set(GppProperties *properties, GppKey key, const GValue *value);
void gpp_properties_get(GppProperties *properties, GppKey key, GValue *value);

/* Call from dispatch_properties_changed. GObject calls that once per g_object_set(), so that all
 * of its properties take effect on the same frame. */
void gpp_properties_commit(GppProperties *properties, GObject *object, guint n_changed,
                           GParamSpec **changed);

/* Names the preprocessing to use while the user has set neither `recipe` nor `config`, as a model
 * downstream does. `fallback` may be NULL, and its fields are optional: those two strings, and the
 * ints `width` and `height` in place of the recipe's size. Settings then hold the strings, though
 * not as given. Returns whether it differs from the last call's. */
bool gpp_properties_set_fallback(GppProperties *properties, const GstStructure *fallback);

/* Makes the next settings read the config file again. */
void gpp_properties_reload(GppProperties *properties);

/* Returns a reference, to the same settings for as long as nothing changes. They have all that
 * any g_object_set() has set before this call. */
const GppSettings *gpp_properties_settings(GppProperties *properties, GError **error);

/* Brings `settings` up to date, and sets `changed` if it was not. */
gboolean gpp_properties_refresh(GppProperties *properties, const GppSettings **settings,
                                bool *changed, GError **error);
