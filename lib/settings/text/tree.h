/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* JSON, INI and YAML, each parsed into the same kind of tree. The tree loses no key: one that is
 * spelt with other capitals, dashes or underscores is still found, and one that is given twice
 * keeps both values. section.h reads it. */
#pragma once

#include <stdbool.h>

#include "kernels/error.h"

enum {
    GPP_MAX_TREE_DEPTH = 32
};

typedef enum GppNodeKind {
    GPP_NODE_NULL,
    GPP_NODE_FLAG,
    GPP_NODE_NUMBER,
    GPP_NODE_STRING,
    GPP_NODE_TEXT, /* a value of INI or YAML, which may stand for any of the last three */
    GPP_NODE_LIST,
    GPP_NODE_GROUP,
} GppNodeKind;

typedef struct GppNode GppNode;
struct GppNode {
    GppNodeKind kind;
    char *key;           /* as it is written, if the node is in a group */
    char *text;          /* of a string or text */
    double number;       /* of a number or flag */
    GPtrArray *children; /* of a list or group, in the file's order */
    GppNode *rival;      /* another value that the file gives for the same key */

    /* Of a group: its children by folded key, and the folded keys that a reader has asked for. */
    GHashTable *by_key, *asked;
};

GppNode *gpp_node_new(GppNodeKind kind, const char *text);
void gpp_node_free(GppNode *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GppNode, gpp_node_free)

/* Takes `value`, and returns the node that now stands for the key. Groups of one name are joined.
 */
GppNode *gpp_node_add(GppNode *group, const char *key, GppNode *value);
/* NULL if `group` has no such key, or is no group. */
GppNode *gpp_node_find(const GppNode *group, const char *key);
bool gpp_node_equal(const GppNode *a, const GppNode *b);

/* A key in lower case, without dashes, underscores and spaces of any kind. A first
 * underscore stays, since Python marks private keys such as _max_size with it. */
char *gpp_fold_key(const char *key);
/* Whether the two fold alike. */
bool gpp_key_is(const char *key, const char *name);

/* The syntax is told from the text, which is valid UTF-8. `is_json` may be NULL. */
GppNode *gpp_parse_tree(const char *text, bool *is_json, GError **error);
