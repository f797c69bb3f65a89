/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Properties that are plain fields of an element, under its object lock. A property's id is its
 * field's offset in the element. The field is a bool, int, enum, guint64, double, string or boxed
 * pointer, and the element frees the last two. */
#pragma once

#include <gst/gst.h>

typedef struct GppFieldProperty {
    guint offset;
    GParamSpec *spec;
} GppFieldProperty;

/* Sets the class's accessors to the two below. A class may then put its own round them. */
void gpp_install_field_properties(gpointer klass, const GppFieldProperty *properties, size_t count);
void gpp_set_field_property(GObject *object, guint offset, const GValue *value, GParamSpec *spec);
void gpp_get_field_property(GObject *object, guint offset, GValue *value, GParamSpec *spec);
