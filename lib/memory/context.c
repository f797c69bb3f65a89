/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds and shares the pipeline's GPU objects. Each GstContext of CUDA and Vulkan holds its object
 * in a field that is named like its type. */
#include "lib/memory/kinds.h"

typedef struct Search {
    const char *type;
    bool (*accept)(gpointer object, gconstpointer data);
    gconstpointer data;
    gpointer found;
} Search;

static void take_from(Search *search, const GstContext *context)
{
    const GValue *value =
        context ? gst_structure_get_value(gst_context_get_structure(context), search->type) : NULL;
    gpointer object = value && G_VALUE_HOLDS_OBJECT(value) ? g_value_get_object(value) : NULL;
    if (object && (!search->accept || search->accept(object, search->data)))
        search->found = gst_object_ref(object);
}

static void ask_element(GstElement *element, Search *search)
{
    g_autoptr(GstContext) context = gst_element_get_context(element, search->type);
    take_from(search, context);
}

static gboolean ask_peer(GstElement *element, GstPad *pad, gpointer data)
{
    Search *search = data;
    g_autoptr(GstQuery) query = gst_query_new_context(search->type);
    GstContext *context = NULL;
    if (gst_pad_peer_query(pad, query))
        gst_query_parse_context(query, &context);
    take_from(search, context);
    return !search->found;
}

/* Once is enough, and messages pile up on a bus that nobody reads. */
static void ask_application(GppMemory *memory, Search *search)
{
    GstElement *element = memory->element;
    if (g_datalist_get_data(&memory->contexts_asked_for, search->type))
        return;
    g_datalist_set_data(&memory->contexts_asked_for, search->type, memory);
    gst_element_post_message(element,
                             gst_message_new_need_context(GST_OBJECT(element), search->type));
    ask_element(element, search);
}

gpointer gpp_context_find(GppMemory *memory, const char *type, guint sources,
                          bool (*accept)(gpointer object, gconstpointer data), gconstpointer data)
{
    Search search = {type, accept, data};
    if (!memory->element)
        return NULL;
    if (sources & GPP_CONTEXT_OWN)
        ask_element(memory->element, &search);
    if (!search.found && sources & GPP_CONTEXT_DOWNSTREAM)
        gst_element_foreach_src_pad(memory->element, ask_peer, &search);
    if (!search.found && sources & GPP_CONTEXT_UPSTREAM)
        gst_element_foreach_sink_pad(memory->element, ask_peer, &search);
    if (!search.found && sources & GPP_CONTEXT_APPLICATION)
        ask_application(memory, &search);
    return search.found;
}

GstContext *gpp_context_new(const char *type, bool persistent, gpointer object)
{
    GstContext *context = gst_context_new(type, persistent);
    gst_structure_set(gst_context_writable_structure(context), type, G_OBJECT_TYPE(object), object,
                      NULL);
    return context;
}

void gpp_context_share(GppMemory *memory, GstContext *context, bool announce)
{
    GstElement *element = memory->element;
    if (element)
        gst_element_set_context(element, context);
    if (element && announce)
        gst_element_post_message(element,
                                 gst_message_new_have_context(GST_OBJECT(element), context));
    else
        gst_context_unref(context);
}

static gboolean ask_until_answered(GstElement *element, GstPad *pad, gpointer query)
{
    return !gst_pad_peer_query(pad, query);
}

gboolean gpp_memory_answer_context_query(GstElement *element, GstQuery *query)
{
    const char *type;
    gst_query_parse_context_type(query, &type);
    g_autoptr(GstContext) context = gst_element_get_context(element, type);
    if (context) {
        gst_query_set_context(query, context);
        return TRUE;
    }
    /* Vulkan elements find a device only by asking their neighbours, so the producers of a batch
     * would each open their own. */
    return g_str_has_prefix(type, "gst.vulkan.") && element->numsinkpads > 1 &&
           !gst_element_foreach_sink_pad(element, ask_until_answered, query);
}
