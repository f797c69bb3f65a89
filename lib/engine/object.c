/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/object.h"

enum {
    PROP_ACTIVE_BACKEND = GPP_N_KEYS,
    PROP_STATS,
};

typedef struct Embedding {
    gsize offset;
    void (*parent_dispatch)(GObject *object, guint n_changed, GParamSpec **changed);
} Embedding;

static GQuark embedding_quark(void)
{
    return g_quark_from_static_string("gpupreproc-embedding");
}

static const Embedding *embedding_of(GObject *object)
{
    const Embedding *embedding = NULL;
    for (GType type = G_OBJECT_TYPE(object); !embedding; type = g_type_parent(type))
        embedding = g_type_get_qdata(type, embedding_quark());
    return embedding;
}

static gpointer embedded_in(GObject *object)
{
    return G_STRUCT_MEMBER_P(object, embedding_of(object)->offset);
}

void gpp_object_set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    gpp_properties_set(embedded_in(object), id, value);
}

void gpp_object_get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GppEngine *engine = embedded_in(object);
    if (id == PROP_ACTIVE_BACKEND)
        g_value_set_static_string(value, gpp_stats_backend(&engine->stats));
    else if (id == PROP_STATS)
        g_value_take_boxed(value,
                           gpp_stats_to_structure(&engine->stats, engine->role.many_sources));
    else
        gpp_properties_get(embedded_in(object), id, value);
}

static void dispatch_properties_changed(GObject *object, guint n_changed, GParamSpec **changed)
{
    gpp_properties_commit(embedded_in(object), object, n_changed, changed);
    embedding_of(object)->parent_dispatch(object, n_changed, changed);
}

void gpp_object_install_properties(gpointer klass, GppGroup groups, gsize offset)
{
    GObjectClass *object_class = klass;
    const Embedding embedding = {offset, object_class->dispatch_properties_changed};
    g_type_set_qdata(G_TYPE_FROM_CLASS(klass), embedding_quark(),
                     g_memdup2(&embedding, sizeof embedding));
    object_class->set_property = gpp_object_set_property;
    object_class->get_property = gpp_object_get_property;
    object_class->dispatch_properties_changed = dispatch_properties_changed;
    gpp_keys_install(klass, groups);
    if (!(groups & GPP_GROUP_EXECUTION))
        return;

    const GParamFlags flags = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;
    g_object_class_install_property(
        klass, PROP_ACTIVE_BACKEND,
        g_param_spec_string("active-backend", NULL,
                            "What runs now, such as cpu/avx2 or cuda/NVIDIA H100", NULL, flags));
    g_object_class_install_property(
        klass, PROP_STATS,
        g_param_spec_boxed("stats", NULL,
                           "Totals since the start, and the memory routes of the latest frame",
                           gst_structure_get_type(), flags));
}
