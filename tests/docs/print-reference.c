/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints docs/reference.md from the built plugin. */
#include <gst/gst.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/settings/keys.h"

#define TABLE_HEAD "\n| Property | Values | Default | Meaning |\n|---|---|---|---|\n"

static const struct {
    GppGroup group;
    const char *title;
} groups[] = {
    {GPP_GROUP_RECIPE, "Presets"},    {GPP_GROUP_SOURCE, "Source"},
    {GPP_GROUP_GEOMETRY, "Geometry"}, {GPP_GROUP_VALUES, "Values"},
    {GPP_GROUP_REGIONS, "Regions"},   {GPP_GROUP_BATCH, "Batch"},
    {GPP_GROUP_TIME, "Time"},         {GPP_GROUP_EXECUTION, "Execution"},
};

/* The table has the limits, which a GParamSpec leaves out so that passing them can be an error. */
static const GppKeyInfo *key_of(GParamSpec *spec)
{
    for (int key = 1; key < GPP_N_KEYS; key++)
        if (g_str_equal(gpp_keys[key].name, spec->name) &&
            !g_strcmp0(gpp_keys[key].blurb, g_param_spec_get_blurb(spec)))
            return &gpp_keys[key];
    return NULL;
}

static bool is_shared(const GppKeyInfo *key)
{
    for (size_t i = 0; key && i < G_N_ELEMENTS(groups); i++)
        if (groups[i].group == key->group)
            return true;
    return false;
}

static void print_range(const char *type, double least, double most)
{
    g_print("%s", type);
    if (least > G_MININT && most != G_MAXINT && most < (double)G_MAXINT64)
        g_print(", %.15g to %.15g", least, most);
    else if (least > G_MININT)
        g_print(", from %.10g", least);
}

static void print_values(GParamSpec *spec)
{
    const GppKeyInfo *key = key_of(spec);
    if (G_IS_PARAM_SPEC_ENUM(spec)) {
        const GEnumClass *choices = G_PARAM_SPEC_ENUM(spec)->enum_class;
        for (guint i = 0; i < choices->n_values; i++)
            if (!g_str_equal(choices->values[i].value_nick, "custom"))
                g_print("%s`%s`", i ? ", " : "", choices->values[i].value_nick);
    } else if (G_IS_PARAM_SPEC_INT(spec)) {
        const GParamSpecInt *own = G_PARAM_SPEC_INT(spec);
        print_range("integer", key ? key->least : own->minimum, key ? key->most : own->maximum);
    } else if (G_IS_PARAM_SPEC_DOUBLE(spec)) {
        const GParamSpecDouble *own = G_PARAM_SPEC_DOUBLE(spec);
        print_range("double", key ? key->least : own->minimum, key ? key->most : own->maximum);
    } else if (G_IS_PARAM_SPEC_UINT64(spec)) {
        const GParamSpecUInt64 *own = G_PARAM_SPEC_UINT64(spec);
        print_range("64-bit integer", (double)own->minimum, (double)own->maximum);
    } else {
        g_print("%s", G_IS_PARAM_SPEC_STRING(spec)    ? "string"
                      : G_IS_PARAM_SPEC_BOOLEAN(spec) ? "boolean"
                                                      : g_type_name(spec->value_type));
    }
}

static char *default_text(GParamSpec *spec)
{
    const GValue *value = g_param_spec_get_default_value(spec);
    return G_VALUE_HOLDS_BOXED(value)    ? NULL
           : G_VALUE_HOLDS_STRING(value) ? g_value_dup_string(value)
           : G_VALUE_HOLDS_DOUBLE(value) ? g_strdup_printf("%g", g_value_get_double(value))
                                         : gst_value_serialize(value);
}

static void print_property(GParamSpec *spec)
{
    const bool is_writable = spec->flags & G_PARAM_WRITABLE;
    g_autofree char *initial = is_writable ? default_text(spec) : NULL;
    g_print("| `%s`%s | ", spec->name,
            is_writable && !(spec->flags & GST_PARAM_MUTABLE_PLAYING) ? " †" : "");
    print_values(spec);
    if (initial)
        g_print(" | `%s`", initial);
    else
        g_print(" | %s", is_writable ? "unset" : "read-only");

    /* A blurb is plain text. */
    g_print(" | ");
    for (const char *c = g_param_spec_get_blurb(spec); *c; c++)
        g_print(strchr("*|<", *c) ? "\\%c" : "%c", *c);
    g_print(". |\n");
}

/* GLib lists properties in an order that depends on its version. */
static int compare_names(const void *a, const void *b)
{
    return strcmp((*(GParamSpec *const *)a)->name, (*(GParamSpec *const *)b)->name);
}

/* Names the shared groups that the class has, and lists the rest. */
static void print_properties(GType type, const char *owner)
{
    GObjectClass *klass = g_type_class_ref(type);
    guint count, n_own = 0, shared = 0;
    g_autofree GParamSpec **specs = g_object_class_list_properties(klass, &count);
    qsort(specs, count, sizeof *specs, compare_names);
    for (guint i = 0; i < count; i++) {
        if (!g_str_has_prefix(g_type_name(specs[i]->owner_type), "GstGpu"))
            continue;
        if (is_shared(key_of(specs[i])))
            shared |= key_of(specs[i])->group;
        else
            specs[n_own++] = specs[i];
    }

    if (shared)
        g_print("\n%s has the shared properties for", owner);
    for (size_t i = 0, n_named = 0; i < G_N_ELEMENTS(groups); i++) {
        g_autofree char *name = g_ascii_strdown(groups[i].title, -1);
        if (shared & groups[i].group)
            g_print("%s [%s](#%s)", n_named++ ? "," : "", name, name);
    }
    if (shared)
        g_print(n_own ? ", and:\n" : ".\n");
    if (n_own)
        g_print(TABLE_HEAD);
    for (guint i = 0; i < n_own; i++)
        print_property(specs[i]);
    g_type_class_unref(klass);
}

/* Which kinds of memory there are depends on the build, and the list of all raw formats on
 * GStreamer's version. Only the formats of a video source pad are a short list of our own. */
static void print_pad(GstPadTemplate *template, bool converts)
{
    const GstStructure *first = gst_caps_get_structure(template->caps, 0);
    const GValue *formats = NULL;
    g_print("- `%s`: `%s`", template->name_template, gst_structure_get_name(first));
    for (guint i = 0; i < gst_caps_get_size(template->caps) && !formats; i++)
        if (gst_caps_features_is_equal(gst_caps_get_features(template->caps, i),
                                       GST_CAPS_FEATURES_MEMORY_SYSTEM_MEMORY))
            formats = gst_structure_get_value(gst_caps_get_structure(template->caps, i), "format");

    if (formats && G_VALUE_HOLDS_STRING(formats))
        g_print(", %s", g_value_get_string(formats));
    else if (formats && converts && template->direction == GST_PAD_SINK)
        g_print(", [every raw format](input.md#formats)");
    else if (formats && converts)
        for (guint i = 0; i < gst_value_list_get_size(formats); i++)
            g_print(", %s", g_value_get_string(gst_value_list_get_value(formats, i)));
    g_print("\n");
}

static const char *description(GstElementFactory *factory)
{
    return gst_element_factory_get_metadata(factory, GST_ELEMENT_METADATA_DESCRIPTION);
}

static void print_element(GstElementFactory *factory)
{
    g_autoptr(GstElement) element = gst_object_ref_sink(gst_element_factory_create(factory, NULL));
    GstElementClass *klass = GST_ELEMENT_GET_CLASS(element);
    const GList *pads = gst_element_class_get_pad_template_list(klass);
    g_print("\n## %s\n\n%s.\n\n", GST_OBJECT_NAME(factory), description(factory));
    for (const GList *pad = pads; pad; pad = pad->next)
        print_pad(pad->data, g_object_class_find_property(G_OBJECT_CLASS(klass), "backend"));
    print_properties(G_OBJECT_TYPE(element), "It");
    for (const GList *pad = pads; pad; pad = pad->next) {
        g_autofree char *owner =
            g_strdup_printf("Each `%s`", GST_PAD_TEMPLATE_NAME_TEMPLATE(pad->data));
        if (GST_PAD_TEMPLATE_GTYPE(pad->data) != G_TYPE_NONE)
            print_properties(GST_PAD_TEMPLATE_GTYPE(pad->data), owner);
    }
}

/* Its plugin cannot be built without DeepStream, so this comes from the table of keys. */
static void print_deepstream_element(void)
{
    g_print(
        "\n## gpudspreproc\n\nStands in for [DeepStream](jetson.md#deepstream)'s "
        "`nvdspreprocess`. It is a plugin of its own, built where\nthe DeepStream SDK is found. "
        "It has the properties of `gpupreproc` but for [time](#time), and:\n" TABLE_HEAD);
    for (const GppKeyInfo *key = &gpp_keys[1]; key < &gpp_keys[GPP_N_KEYS]; key++) {
        if (key->group != GPP_GROUP_DEEPSTREAM)
            continue;
        g_autoptr(GParamSpec) spec = g_param_spec_ref_sink(gpp_key_new_param_spec(key));
        print_property(spec);
    }
}

static void print_shared_properties(void)
{
    g_autoptr(GstElement) element =
        gst_object_ref_sink(gst_element_factory_make("gpupreproc", NULL));
    g_print("\n## Shared properties\n\nA default holds where no recipe, config or downstream "
            "element [decides](elements.md).\n");
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        g_print("\n### %s\n" TABLE_HEAD, groups[i].title);
        for (int key = 1; key < GPP_N_KEYS; key++)
            if (gpp_keys[key].group == groups[i].group)
                print_property(
                    g_object_class_find_property(G_OBJECT_GET_CLASS(element), gpp_keys[key].name));
    }
}

static int compare_features(const void *a, const void *b)
{
    const char *first = GST_OBJECT_NAME(a), *second = GST_OBJECT_NAME(b);
    const int rank = g_str_equal(second, "gpupreproc") - g_str_equal(first, "gpupreproc");
    return rank ? rank : strcmp(first, second);
}

/* GLib would convert the text to the locale's encoding. */
static void print_as_it_is(const char *text)
{
    fputs(text, stdout);
}

int main(void)
{
    g_set_print_handler(print_as_it_is);
    gst_init(NULL, NULL);
    GList *factories =
        g_list_sort(gst_registry_get_feature_list_by_plugin(gst_registry_get(), "gpupreproc"),
                    compare_features);
    g_print(
        "# Element reference\n\n"
        "Made from the plugin by `ninja -C build update-reference`, and checked by the tests.\n"
        "[Elements](elements.md) explains the rules, and [memory routes](memory.md) the kinds of "
        "memory.\nProperties may change while playing, except those marked †.\n\n"
        "| Element | What it does |\n|---|---|\n");
    for (const GList *factory = factories; factory; factory = factory->next)
        g_print("| [`%s`](#%s) | %s. |\n", GST_OBJECT_NAME(factory->data),
                GST_OBJECT_NAME(factory->data), description(factory->data));
    for (const GList *factory = factories; factory; factory = factory->next)
        print_element(factory->data);
    gst_plugin_feature_list_free(factories);
    print_deepstream_element();
    print_shared_properties();
    return 0;
}
