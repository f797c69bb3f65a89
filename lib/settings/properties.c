/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/properties.h"

void gpp_properties_init(GppProperties *properties)
{
    *properties = (GppProperties){0};
    g_mutex_init(&properties->lock);
    gpp_key_values_init(&properties->staged);
    gpp_key_values_init(&properties->committed);
}

void gpp_properties_clear(GppProperties *properties)
{
    gpp_properties_reload(properties);
    gpp_key_values_clear(&properties->staged);
    gpp_key_values_clear(&properties->committed);
    g_free(properties->fallback_recipe);
    g_free(properties->fallback_config);
    g_mutex_clear(&properties->lock);
}

void gpp_properties_set(GppProperties *properties, GppKey key, const GValue *value)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&properties->lock);
    gpp_key_values_set(&properties->staged, key, value);
    properties->preset_staged |= gpp_keys[key].group == GPP_GROUP_RECIPE;
}

void gpp_properties_get(GppProperties *properties, GppKey key, GValue *value)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&properties->lock);
    gpp_key_values_get(&properties->staged, key, value);
}

void gpp_properties_commit(GppProperties *properties, guint n_changed, GParamSpec **changed)
{
    /* Read-only properties are announced by the streaming thread, at any moment. */
    bool written = false;
    for (guint i = 0; i < n_changed; i++)
        written |= (changed[i]->flags & G_PARAM_WRITABLE) != 0;
    if (!written)
        return;

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&properties->lock);
    gpp_key_values_clear(&properties->committed);
    gpp_key_values_copy(&properties->committed, &properties->staged);
    g_clear_pointer(&properties->settings, gpp_settings_unref);
    if (properties->preset_staged)
        g_clear_pointer(&properties->earlier, gpp_settings_unref);
    properties->preset_staged = false;
}

static bool uses_fallback(const GppProperties *properties)
{
    const bool *given = properties->committed.given;
    return !given[GPP_KEY_RECIPE] && !given[GPP_KEY_CONFIG];
}

bool gpp_properties_set_fallback(GppProperties *properties, const char *recipe, const char *config)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&properties->lock);
    if (!g_strcmp0(recipe, properties->fallback_recipe) &&
        !g_strcmp0(config, properties->fallback_config))
        return false;
    g_free(properties->fallback_recipe);
    g_free(properties->fallback_config);
    properties->fallback_recipe = g_strdup(recipe);
    properties->fallback_config = g_strdup(config);
    if (uses_fallback(properties)) {
        g_clear_pointer(&properties->settings, gpp_settings_unref);
        g_clear_pointer(&properties->earlier, gpp_settings_unref);
    }
    return true;
}

void gpp_properties_reload(GppProperties *properties)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&properties->lock);
    g_clear_pointer(&properties->settings, gpp_settings_unref);
    g_clear_pointer(&properties->earlier, gpp_settings_unref);
}

const GppSettings *gpp_properties_settings(GppProperties *properties, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&properties->lock);
    if (!properties->settings) {
        GppKeyValues keys = properties->committed;
        if (uses_fallback(properties)) {
            keys.text[GPP_KEY_RECIPE] = properties->fallback_recipe;
            keys.text[GPP_KEY_CONFIG] = properties->fallback_config;
        }
        properties->settings = gpp_settings_new(&keys, properties->earlier, error);
        if (!properties->settings)
            return NULL;
        if (!properties->earlier)
            properties->earlier = gpp_settings_ref(properties->settings);
    }
    return gpp_settings_ref(properties->settings);
}

gboolean gpp_properties_refresh(GppProperties *properties, const GppSettings **settings,
                                bool *changed, GError **error)
{
    const GppSettings *current = gpp_properties_settings(properties, error);
    if (!current)
        return FALSE;
    *changed |= current != *settings;
    g_clear_pointer(settings, gpp_settings_unref);
    *settings = current;
    return TRUE;
}
