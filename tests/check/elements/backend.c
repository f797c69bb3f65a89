/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/elements/backend.h"

#include <gst/check/gstcheck.h>

const char *test_backend;

gboolean testing_cpu(void)
{
    return g_str_equal(test_backend, "cpu");
}

static void for_each_of_ours(GstElement *element, void (*visit)(GstElement *element))
{
    if (GST_IS_BIN(element))
        for (const GList *child = GST_BIN_CHILDREN(element); child; child = child->next)
            for_each_of_ours(child->data, visit);
    else if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), "active-backend"))
        visit(element);
}

static void set_backend(GstElement *element)
{
    gst_util_set_object_arg(G_OBJECT(element), "backend", test_backend);
}

void use_test_backend(GstElement *element)
{
    for_each_of_ours(element, set_backend);
}

static void check_backend(GstElement *element)
{
    g_autofree char *active = NULL, *prefix = g_strconcat(test_backend, "/", NULL);
    g_object_get(element, "active-backend", &active, NULL);
    if (stat_of(element, "frames"))
        fail_unless(active && g_str_has_prefix(active, prefix), "active-backend is %s", active);
}

void check_test_backend_ran(GstElement *element)
{
    for_each_of_ours(element, check_backend);
}

guint64 stat_of(GstElement *element, const char *name)
{
    g_autoptr(GstStructure) stats = NULL;
    guint64 total = 0;
    g_object_get(element, "stats", &stats, NULL);
    fail_unless(gst_structure_get_uint64(stats, name, &total), "stats has no %s", name);
    return total;
}

/* Loaded here because the registry's helper process cannot load a build with sanitizers. */
void load_plugin(void)
{
    const char *path = g_getenv("GPP_TEST_PLUGIN");
    g_autoptr(GError) error = NULL;
    g_autoptr(GstPlugin) plugin =
        path ? gst_plugin_load_file(path, &error) : gst_plugin_load_by_name("gpupreproc");
    if (!plugin)
        g_error("No plugin: %s", error ? error->message : "set GPP_TEST_PLUGIN or GST_PLUGIN_PATH");
}
