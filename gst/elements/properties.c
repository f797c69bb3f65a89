/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/properties.h"

#include <stdbool.h>

void gpp_install_field_properties(gpointer klass, const GppFieldProperty *properties, size_t count)
{
    G_OBJECT_CLASS(klass)->set_property = gpp_set_field_property;
    G_OBJECT_CLASS(klass)->get_property = gpp_get_field_property;
    for (size_t i = 0; i < count; i++) {
        GParamSpec *spec = properties[i].spec;
        g_object_class_install_property(klass, properties[i].offset, spec);
        if (G_IS_PARAM_SPEC_ENUM(spec))
            gst_type_mark_as_plugin_api(spec->value_type, 0);
    }
}

void gpp_set_field_property(GObject *object, guint offset, const GValue *value, GParamSpec *spec)
{
    gpointer field = G_STRUCT_MEMBER_P(object, offset);
    GST_OBJECT_LOCK(object);
    switch (G_TYPE_FUNDAMENTAL(spec->value_type)) {
    case G_TYPE_BOOLEAN:
        *(bool *)field = g_value_get_boolean(value);
        break;
    case G_TYPE_INT:
        *(int *)field = g_value_get_int(value);
        break;
    case G_TYPE_ENUM:
        *(int *)field = g_value_get_enum(value);
        break;
    case G_TYPE_UINT64:
        *(guint64 *)field = g_value_get_uint64(value);
        break;
    case G_TYPE_DOUBLE:
        *(double *)field = g_value_get_double(value);
        break;
    case G_TYPE_STRING:
        g_free(*(char **)field);
        *(char **)field = g_value_dup_string(value);
        break;
    default:
        if (*(gpointer *)field)
            g_boxed_free(spec->value_type, *(gpointer *)field);
        *(gpointer *)field = g_value_dup_boxed(value);
    }
    GST_OBJECT_UNLOCK(object);
}

void gpp_get_field_property(GObject *object, guint offset, GValue *value, GParamSpec *spec)
{
    gconstpointer field = G_STRUCT_MEMBER_P(object, offset);
    GST_OBJECT_LOCK(object);
    switch (G_TYPE_FUNDAMENTAL(spec->value_type)) {
    case G_TYPE_BOOLEAN:
        g_value_set_boolean(value, *(const bool *)field);
        break;
    case G_TYPE_INT:
        g_value_set_int(value, *(const int *)field);
        break;
    case G_TYPE_ENUM:
        g_value_set_enum(value, *(const int *)field);
        break;
    case G_TYPE_UINT64:
        g_value_set_uint64(value, *(const guint64 *)field);
        break;
    case G_TYPE_DOUBLE:
        g_value_set_double(value, *(const double *)field);
        break;
    case G_TYPE_STRING:
        g_value_set_string(value, *(char *const *)field);
        break;
    default:
        g_value_set_boxed(value, *(const gpointer *)field);
    }
    GST_OBJECT_UNLOCK(object);
}
