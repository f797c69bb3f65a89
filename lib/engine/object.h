/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives a GObject class the properties of an engine, or of a source, that its instances embed. */
#pragma once

#include "lib/engine/engine.h"

enum {
    GPP_FIRST_OWN_PROPERTY = GPP_N_KEYS + 2
};

/* For class_init. `offset` is that of a GppProperties in the instance. With the execution group it
 * is that of a GppEngine, and the class also gets `active-backend` and `stats`. */
void gpp_object_install_properties(gpointer klass, GppGroup groups, gsize offset);

/* A class with more properties numbers them from GPP_FIRST_OWN_PROPERTY, sets its own accessors
 * after the call above, and hands the rest to these. */
void gpp_object_set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec);
void gpp_object_get_property(GObject *object, guint id, GValue *value, GParamSpec *spec);
