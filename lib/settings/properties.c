/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/properties.h"

/* For an application that calls g_object_freeze_notify(), and takes its time. */
#define LONGEST_WAIT G_TIME_SPAN_SECOND

/* Not 0 while this thread is inside the notification that gpp_properties_commit() sends. */
static _Thread_local guint64 n_staged_at_probe;

void gpp_properties_init(GppProperties *properties)
{
    *properties = (GppProperties){0};
    g_mutex_init(&properties->lock);
    g_cond_init(&properties->has_committed);
    gpp_key_values_init(&properties->staged);
    gpp_key_values_init(&properties->committed);
}

void gpp_properties_clear(GppProperties *properties)
{
    gpp_properties_reload(properties);
    gpp_key_values_clear(&properties->staged);
    gpp_key_values_clear(&properties->committed);
    gst_clear_structure(&properties->fallback);
    g_cond_clear(&properties->has_committed);
    g_mutex_clear(&properties->lock);
}

void gpp_properties_limit(GppProperties *properties, GppGroup groups)
{
    properties->staged.absent_groups = properties->committed.absent_groups = ~groups;
}

void gpp_properties_set(GppProperties *properties, GppKey key, const GValue *value)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&properties->lock);
    if (properties->n_staged++ == properties->n_committed) {
        properties->setter = g_thread_self();
        properties->staged_since = g_get_monotonic_time();
    } else if (properties->setter != g_thread_self()) {
        properties->setter = NULL;
    }
    gpp_key_values_set(&properties->staged, key, value);
    properties->preset_staged |=
        gpp_keys[key].group == GPP_GROUP_RECIPE || key == GPP_KEY_CALIBRATION;
}

void gpp_properties_get(GppProperties *properties, GppKey key, GValue *value)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&properties->lock);
    gpp_key_values_get(&properties->staged, key, value);
}

static void commit(GppProperties *properties)
{
    gpp_key_values_clear(&properties->committed);
    gpp_key_values_copy(&properties->committed, &properties->staged);
    g_clear_pointer(&properties->settings, gpp_settings_unref);
    if (properties->preset_staged)
        g_clear_pointer(&properties->earlier, gpp_settings_unref);
    properties->preset_staged = false;
    properties->n_committed = properties->n_staged;
    g_cond_broadcast(&properties->has_committed);
}

/* GObject holds an object's notifications back while any thread is inside g_object_set(), so this
 * may run for the calls of several threads, and after yet another has begun. When more than one
 * thread has staged values, we therefore notify once more. If that comes straight back with nothing
 * staged in between, no call is half done. If it is held back, it comes when the other call ends.
 */
void gpp_properties_commit(GppProperties *properties, GObject *object, guint n_changed,
                           GParamSpec **changed)
{
    /* Read-only properties are announced by the streaming thread, at any moment. */
    GParamSpec *written = NULL;
    for (guint i = 0; i < n_changed; i++)
        written = changed[i]->flags & G_PARAM_WRITABLE ? changed[i] : written;
    if (!written)
        return;

    GThread *self = g_thread_self();
    g_mutex_lock(&properties->lock);
    const bool is_due = properties->n_staged != properties->n_committed;
    const bool is_whole = properties->setter == self || n_staged_at_probe == properties->n_staged;
    const guint64 n_staged = properties->n_staged;
    if (is_due && is_whole)
        commit(properties);
    g_mutex_unlock(&properties->lock);
    if (is_due && !is_whole) {
        n_staged_at_probe = n_staged;
        g_object_notify_by_pspec(object, written);
        n_staged_at_probe = 0;
    }
}

/* A g_object_set() that has returned is not yet committed if another thread's overlaps it. */
static void await_commit(GppProperties *properties)
{
    const guint64 wanted = properties->n_staged;
    const gint64 deadline = properties->staged_since + LONGEST_WAIT;
    while (properties->n_committed < wanted &&
           g_cond_wait_until(&properties->has_committed, &properties->lock, deadline))
        continue;
}

static bool uses_fallback(const GppProperties *properties)
{
    const bool *given = properties->committed.given;
    return !given[GPP_KEY_RECIPE] && !given[GPP_KEY_CONFIG];
}

bool gpp_properties_set_fallback(GppProperties *properties, const GstStructure *fallback)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&properties->lock);
    const GstStructure *before = properties->fallback;
    if (fallback && !gst_structure_n_fields(fallback))
        fallback = NULL;
    if (before && fallback ? gst_structure_is_equal(before, fallback) : before == fallback)
        return false;
    gst_clear_structure(&properties->fallback);
    properties->fallback = fallback ? gst_structure_copy(fallback) : NULL;
    if (uses_fallback(properties)) {
        g_clear_pointer(&properties->settings, gpp_settings_unref);
        g_clear_pointer(&properties->earlier, gpp_settings_unref);
    }
    return true;
}

/* `keys` borrows the texts. */
static void take_fallback(GppKeyValues *keys, const GstStructure *fallback)
{
    keys->text[GPP_KEY_RECIPE] = (char *)gst_structure_get_string(fallback, "recipe");
    keys->text[GPP_KEY_CONFIG] = (char *)gst_structure_get_string(fallback, "config");
    gst_structure_get_int(fallback, "width", &keys->recipe_width);
    gst_structure_get_int(fallback, "height", &keys->recipe_height);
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
    await_commit(properties);
    if (!properties->settings) {
        GppKeyValues keys = properties->committed;
        if (uses_fallback(properties) && properties->fallback)
            take_fallback(&keys, properties->fallback);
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
