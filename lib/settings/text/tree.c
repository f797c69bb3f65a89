/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/text/tree.h"

#include <string.h>

enum {
    MINUS_SIGN = 0x2212
};

GppNode *gpp_node_new(GppNodeKind kind, const char *text)
{
    GppNode *node = g_new(GppNode, 1);
    *node = (GppNode){.kind = kind, .text = g_strdup(text)};
    if (kind == GPP_NODE_LIST || kind == GPP_NODE_GROUP)
        node->children = g_ptr_array_new_with_free_func((GDestroyNotify)gpp_node_free);
    return node;
}

void gpp_node_free(GppNode *node)
{
    g_free(node->key);
    g_free(node->text);
    g_clear_pointer(&node->children, g_ptr_array_unref);
    g_clear_pointer(&node->rival, gpp_node_free);
    g_clear_pointer(&node->by_key, g_hash_table_unref);
    g_clear_pointer(&node->asked, g_hash_table_unref);
    g_free(node);
}

static bool is_separator(gunichar c)
{
    const GUnicodeType type = g_unichar_type(c);
    return type == G_UNICODE_DASH_PUNCTUATION || type == G_UNICODE_CONNECT_PUNCTUATION ||
           type == G_UNICODE_FORMAT || c == MINUS_SIGN || g_unichar_isspace(c);
}

char *gpp_fold_key(const char *key)
{
    g_autofree char *valid = g_utf8_make_valid(key, -1);
    GString *folded = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        if (!is_separator(g_utf8_get_char(at)) || (at == valid && *at == '_'))
            g_string_append_unichar(folded, g_utf8_get_char(at));
    return g_string_free(g_string_ascii_down(folded), FALSE);
}

bool gpp_key_is(const char *key, const char *name)
{
    g_autofree char *folded_key = gpp_fold_key(key);
    g_autofree char *folded_name = gpp_fold_key(name);
    return g_str_equal(folded_key, folded_name);
}

GppNode *gpp_node_find(const GppNode *group, const char *key)
{
    g_autofree char *folded = gpp_fold_key(key);
    return group && group->by_key ? g_hash_table_lookup(group->by_key, folded) : NULL;
}

bool gpp_node_equal(const GppNode *a, const GppNode *b)
{
    if (a->kind != b->kind || a->number != b->number || g_strcmp0(a->text, b->text) ||
        (a->children && a->children->len != b->children->len))
        return false;
    for (guint i = 0; a->children && i < a->children->len; i++) {
        const GppNode *ours = a->children->pdata[i];
        const GppNode *theirs = ours->key ? gpp_node_find(b, ours->key) : b->children->pdata[i];
        if (!theirs || !gpp_node_equal(ours, theirs))
            return false;
    }
    return true;
}

static void join_groups(GppNode *group, GppNode *other)
{
    size_t count;
    g_autofree GppNode **children = (GppNode **)g_ptr_array_steal(other->children, &count);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *key = g_steal_pointer(&children[i]->key);
        GppNode *rival = g_steal_pointer(&children[i]->rival);
        gpp_node_add(group, key, children[i]);
        if (rival)
            gpp_node_add(group, key, rival);
    }
}

GppNode *gpp_node_add(GppNode *group, const char *key, GppNode *value)
{
    GppNode *first = gpp_node_find(group, key);
    if (!first) {
        if (!group->by_key)
            group->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        value->key = g_strdup(key);
        g_hash_table_insert(group->by_key, gpp_fold_key(key), value);
        g_ptr_array_add(group->children, value);
        return value;
    }

    if (first->kind == GPP_NODE_GROUP && value->kind == GPP_NODE_GROUP)
        join_groups(first, value);
    else if (!first->rival && !gpp_node_equal(first, value))
        first->rival = g_steal_pointer(&value);
    g_clear_pointer(&value, gpp_node_free);
    return first;
}
