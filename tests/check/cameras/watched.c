/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/cameras/watched.h"

#include <string.h>

void init_tests(int *argc, char ***argv)
{
    /* Stock plugins may complain while they are scanned, and tests make that fatal. */
    gst_init(NULL, NULL);
    g_test_init(argc, argv, NULL);
    g_autoptr(GError) error = NULL;
    const char *file = g_getenv("GPP_TEST_PLUGIN");
    g_autoptr(GstPlugin) plugin = file ? gst_plugin_load_file(file, &error) : NULL;
    g_assert_no_error(error);
}

const char *missing_element(const char *names)
{
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    for (char **name = list; *name; name++) {
        g_autoptr(GstElementFactory) factory = gst_element_factory_find(*name);
        if (!factory)
            return g_intern_string(*name);
    }
    return NULL;
}

bool require_elements(const char *names)
{
    const char *missing = missing_element(names);
    if (missing)
        g_test_skip_printf("%s is not installed", missing);
    return !missing;
}

static GstBusSyncReply record(GstBus *bus, GstMessage *message, gpointer data)
{
    Watched *watched = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watched->lock);
    if (!watched->forgets || GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        g_ptr_array_add(watched->messages, gst_message_ref(message));
    gst_message_unref(message);
    return GST_BUS_DROP;
}

Watched *watched_new(const char *description)
{
    g_autoptr(GError) error = NULL;
    Watched *watched = g_new0(Watched, 1);
    watched->pipeline = gst_object_ref_sink(gst_parse_launch(description, &error));
    g_assert_no_error(error);
    g_mutex_init(&watched->lock);
    watched->messages = g_ptr_array_new_with_free_func((GDestroyNotify)gst_message_unref);
    gst_bus_set_sync_handler(GST_ELEMENT_BUS(watched->pipeline), record, watched, NULL);
    return watched;
}

void watched_free(Watched *watched)
{
    gst_element_set_state(watched->pipeline, GST_STATE_NULL);
    gst_bus_set_sync_handler(GST_ELEMENT_BUS(watched->pipeline), NULL, NULL, NULL);
    g_ptr_array_unref(watched->messages);
    gst_object_unref(watched->pipeline);
    g_mutex_clear(&watched->lock);
    g_free(watched);
}

gpointer watched_child(Watched *watched, const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, ".", 2);
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(watched->pipeline), parts[0]);
    g_assert_nonnull(element);
    g_autoptr(GstPad) pad = parts[1] ? gst_element_get_static_pad(element, parts[1]) : NULL;
    return parts[1] ? (gpointer)pad : element;
}

void watched_set_uri(Watched *watched, const char *name, const char *uri)
{
    g_object_set(watched_child(watched, name), "uri", uri, NULL);
}

void watched_play(Watched *watched)
{
    g_assert_cmpint(gst_element_set_state(watched->pipeline, GST_STATE_PLAYING), !=,
                    GST_STATE_CHANGE_FAILURE);
}

guint64 watched_stat(Watched *watched, const char *name, const char *field)
{
    g_autoptr(GstStructure) stats = NULL;
    guint64 total;
    g_object_get(watched_child(watched, name), "stats", &stats, NULL);
    g_assert_true(gst_structure_get_uint64(stats, field, &total));
    return total;
}

void watched_wait_for_frames(Watched *watched, const char *name, guint64 count)
{
    const guint64 goal = watched_stat(watched, name, "frames") + count;
    EVENTUALLY(watched_stat(watched, name, "frames") >= goal);
}

static gboolean append_field(GQuark name, const GValue *value, gpointer text)
{
    g_autofree char *plain = G_VALUE_HOLDS(value, G_TYPE_ERROR)
                                 ? g_strdup(((GError *)g_value_get_boxed(value))->message)
                             : G_VALUE_HOLDS_STRING(value) ? g_value_dup_string(value)
                                                           : g_strdup_value_contents(value);
    g_string_append_printf(text, " %s=%s", g_quark_to_string(name), plain ? plain : "");
    return TRUE;
}

int watched_count(Watched *watched, GstMessageType types, const char *words)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watched->lock);
    int count = 0;
    for (guint i = 0; i < watched->messages->len; i++) {
        GstMessage *message = watched->messages->pdata[i];
        const GstMessageType type = GST_MESSAGE_TYPE(message);
        /* An extended type is a number, not a flag. */
        if (types != GST_MESSAGE_ANY &&
            ((type | types) & GST_MESSAGE_EXTENDED ? type != types : !(type & types)))
            continue;
        g_autoptr(GString) text = g_string_new(GST_MESSAGE_SRC_NAME(message));
        if (gst_message_get_structure(message))
            gst_structure_foreach(gst_message_get_structure(message), append_field, text);
        count += strstr(text->str, words) != NULL;
    }
    return count;
}
