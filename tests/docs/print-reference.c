/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints docs/reference.md from the built plugin. */
#include <gst/gst.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static GQuark element_quark(void)
{
    return g_quark_from_static_string("first-element");
}

static bool is_ours(const GParamSpec *spec)
{
    return g_str_has_prefix(g_type_name(spec->owner_type), "GstGpu");
}

static void print_formats(const GstStructure *structure)
{
    const GValue *formats = gst_structure_get_value(structure, "format");
    if (!formats)
        return;
    if (!GST_VALUE_HOLDS_LIST(formats)) {
        g_print(", %s", g_value_get_string(formats));
        return;
    }
    for (guint i = 0; i < gst_value_list_get_size(formats); i++)
        g_print(", %s", g_value_get_string(gst_value_list_get_value(formats, i)));
}

/* Which kinds of memory there are depends on the build, so only system memory is listed. */
static void print_pad(GstPadTemplate *template)
{
    g_print("- `%s`: ", template->name_template);
    for (guint i = 0, listed = 0; i < gst_caps_get_size(template->caps); i++) {
        const GstStructure *structure = gst_caps_get_structure(template->caps, i);
        if (!gst_caps_features_is_equal(gst_caps_get_features(template->caps, i),
                                        GST_CAPS_FEATURES_MEMORY_SYSTEM_MEMORY))
            continue;
        /* The list of the other formats depends on GStreamer's version. */
        if (listed++) {
            g_print(", and [every other raw format](input.md#formats)");
            break;
        }
        g_print("`%s`", gst_structure_get_name(structure));
        print_formats(structure);
    }
    g_print("\n");
}

/* GLib lists properties in an order that depends on its version. */
static int compare_names(const void *a, const void *b)
{
    return strcmp((*(GParamSpec *const *)a)->name, (*(GParamSpec *const *)b)->name);
}

static bool are_alike(GParamSpec *a, GParamSpec *b)
{
    return a->name == b->name && !g_strcmp0(g_param_spec_get_blurb(a), g_param_spec_get_blurb(b));
}

static void print_property_names(const char *element, const char *heading, GObjectClass *klass,
                                 GPtrArray *all)
{
    guint count, printed = 0;
    g_autofree GParamSpec **specs = g_object_class_list_properties(klass, &count);
    qsort(specs, count, sizeof *specs, compare_names);
    for (guint i = 0; i < count; i++) {
        if (!is_ours(specs[i]))
            continue;
        g_print("%s`%s`", printed++ ? ", " : heading, specs[i]->name);
        guint known = 0;
        while (known < all->len && !are_alike(all->pdata[known], specs[i]))
            known++;
        if (known < all->len)
            continue;
        g_param_spec_set_qdata(specs[i], element_quark(), (char *)element);
        g_ptr_array_add(all, specs[i]);
    }
    g_print("%s", printed ? "\n" : "");
}

static void print_element(const char *name, GPtrArray *properties)
{
    g_autoptr(GstElement) element = gst_object_ref_sink(gst_element_factory_make(name, NULL));
    GstElementClass *klass = GST_ELEMENT_GET_CLASS(element);
    g_print("\n## %s\n\n%s.\n\n", name,
            gst_element_class_get_metadata(klass, GST_ELEMENT_METADATA_DESCRIPTION));
    for (const GList *pad = gst_element_class_get_pad_template_list(klass); pad; pad = pad->next)
        print_pad(pad->data);
    print_property_names(name, "- Properties: ", G_OBJECT_CLASS(klass), properties);

    GstPadTemplate *request = gst_element_class_get_pad_template(klass, "sink_%u");
    if (request)
        print_property_names(name, "- On each `sink_%u`: ",
                             g_type_class_ref(GST_PAD_TEMPLATE_GTYPE(request)), properties);
}

static void print_property(GParamSpec *spec)
{
    /* A property that gpupreproc lacks, or that means something else there, names its element. */
    const char *element = g_param_spec_get_qdata(spec, element_quark());
    g_print(g_str_equal(element, "gpupreproc") ? "| `%s` | " : "| `%s` (%s) | ", spec->name,
            element);
    if (G_IS_PARAM_SPEC_ENUM(spec)) {
        const GEnumClass *choices = G_PARAM_SPEC_ENUM(spec)->enum_class;
        for (guint i = 0; i < choices->n_values; i++)
            if (!g_str_equal(choices->values[i].value_nick, "custom"))
                g_print("%s`%s`", i ? ", " : "", choices->values[i].value_nick);
    } else {
        g_print("%s", G_IS_PARAM_SPEC_STRING(spec)    ? "string"
                      : G_IS_PARAM_SPEC_INT(spec)     ? "integer"
                      : G_IS_PARAM_SPEC_BOOLEAN(spec) ? "boolean"
                                                      : g_type_name(spec->value_type));
    }

    const GValue *initial = g_param_spec_get_default_value(spec);
    g_autofree char *text = !(spec->flags & G_PARAM_WRITABLE) || G_VALUE_HOLDS_BOXED(initial) ? NULL
                            : G_VALUE_HOLDS_STRING(initial) ? g_value_dup_string(initial)
                                                            : gst_value_serialize(initial);
    if (text)
        g_print(" | `%s`", text);
    else
        g_print(" | %s", spec->flags & G_PARAM_WRITABLE ? "unset" : "read-only");
    g_print(" | %s. |\n", g_param_spec_get_blurb(spec));
}

/* gpupreproc comes first, and with it the properties that most elements share. */
static int compare_features(const void *a, const void *b)
{
    const char *first = GST_OBJECT_NAME(a), *second = GST_OBJECT_NAME(b);
    const int rank = g_str_equal(second, "gpupreproc") - g_str_equal(first, "gpupreproc");
    return rank ? rank : strcmp(first, second);
}

int main(void)
{
    gst_init(NULL, NULL);
    g_autoptr(GPtrArray) properties = g_ptr_array_new();
    g_print(
        "# Element reference\n\n"
        "Generated from the plugin by `ninja -C build update-reference`, and checked by the "
        "tests.\n[Elements](elements.md) explains the rules, and [memory routes](memory.md) the "
        "kinds of memory.\n");
    GList *factories =
        g_list_sort(gst_registry_get_feature_list_by_plugin(gst_registry_get(), "gpupreproc"),
                    compare_features);
    for (const GList *factory = factories; factory; factory = factory->next)
        print_element(GST_OBJECT_NAME(factory->data), properties);
    gst_plugin_feature_list_free(factories);

    g_print("\n## Properties\n\n| Name | Values | Default | Meaning |\n|---|---|---|---|\n");
    for (guint i = 0; i < properties->len; i++)
        print_property(properties->pdata[i]);
    return 0;
}
