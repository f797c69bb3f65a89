/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/table-cache.h"

#include <string.h>

/* One sort of thing that is kept. Its keys are compared as bytes. */
typedef struct Kind {
    size_t key_bytes, budget;
    const void *(*make)(const void *key, size_t *bytes);
    void (*unref)(const void *value);
} Kind;

typedef struct Key {
    const void *data;
    size_t bytes;
} Key;

typedef struct Entry {
    Key key;
    const Kind *kind;
    const void *value;
    size_t bytes;
    GList link;
    uint64_t key_data[];
} Entry;

typedef struct Shelf {
    GHashTable *entries;
    GQueue by_use; /* most recent first */
    size_t bytes;
} Shelf;

enum {
    TABLES,
    QUAD_MESHES,
    LENS_MESHES,
    N_KINDS
};

struct GppTableCache {
    Shelf shelves[N_KINDS];
};

static const void *make_table(const void *key, size_t *bytes)
{
    const GppTable *table = gpp_table_new(key);
    *bytes = table ? gpp_table_bytes(table) : 0;
    return table;
}

static void unref_table(const void *table)
{
    gpp_table_unref(table);
}

static const void *make_mesh(const void *key, size_t *bytes)
{
    const GppMesh *mesh = gpp_mesh_new(key);
    *bytes = mesh ? gpp_mesh_node_bytes(mesh) : 0;
    return mesh;
}

static void unref_mesh(const void *mesh)
{
    gpp_mesh_unref(mesh);
}

/* Quads are mostly new in every frame. Lenses last, and a batch may have one for each camera. */
static const Kind kinds[N_KINDS] = {
    [TABLES] = {sizeof(GppResampling), 4 << 20, make_table, unref_table},
    [QUAD_MESHES] = {sizeof(GppMeshRequest), 2 << 20, make_mesh, unref_mesh},
    [LENS_MESHES] = {sizeof(GppMeshRequest), 32 << 20, make_mesh, unref_mesh},
};

static guint hash_key(gconstpointer data)
{
    const Key *key = data;
    guint hash = 0;
    for (size_t at = 0; at < key->bytes; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, (const char *)key->data + at, sizeof word);
        hash = hash * 1000003 + word;
    }
    return hash;
}

static gboolean keys_equal(gconstpointer a, gconstpointer b)
{
    return !memcmp(((const Key *)a)->data, ((const Key *)b)->data, ((const Key *)a)->bytes);
}

static void free_entry(gpointer data)
{
    Entry *entry = data;
    entry->kind->unref(entry->value);
    g_free(entry);
}

GppTableCache *gpp_table_cache_new(void)
{
    GppTableCache *cache = g_new0(GppTableCache, 1);
    for (int i = 0; i < N_KINDS; i++)
        cache->shelves[i].entries = g_hash_table_new_full(hash_key, keys_equal, NULL, free_entry);
    return cache;
}

void gpp_table_cache_free(GppTableCache *cache)
{
    for (int i = 0; i < N_KINDS; i++)
        g_hash_table_unref(cache->shelves[i].entries);
    g_free(cache);
}

static Entry *add_entry(Shelf *shelf, const Kind *kind, const void *key)
{
    size_t bytes;
    const void *value = kind->make(key, &bytes);
    if (!value)
        return NULL;

    Entry *entry = g_malloc(sizeof *entry + kind->key_bytes);
    bytes += sizeof *entry + kind->key_bytes;
    *entry = (Entry){{entry->key_data, kind->key_bytes}, kind, value, bytes, {.data = entry}};
    memcpy(entry->key_data, key, kind->key_bytes);

    shelf->bytes += bytes;
    while (shelf->bytes > kind->budget && shelf->by_use.length) {
        Entry *oldest = g_queue_pop_tail_link(&shelf->by_use)->data;
        shelf->bytes -= oldest->bytes;
        g_hash_table_remove(shelf->entries, &oldest->key);
    }
    g_hash_table_insert(shelf->entries, &entry->key, entry);
    return entry;
}

static const void *get(GppTableCache *cache, int which, const void *key)
{
    Shelf *shelf = &cache->shelves[which];
    Entry *entry = g_hash_table_lookup(shelf->entries, &(Key){key, kinds[which].key_bytes});
    if (entry)
        g_queue_unlink(&shelf->by_use, &entry->link);
    else
        entry = add_entry(shelf, &kinds[which], key);
    if (!entry)
        return NULL;
    g_queue_push_head_link(&shelf->by_use, &entry->link);
    return entry->value;
}

const GppTable *gpp_table_cache_get(GppTableCache *cache, const GppResampling *resampling)
{
    const GppTable *table = get(cache, TABLES, resampling);
    return table ? gpp_table_ref(table) : NULL;
}

const GppMesh *gpp_table_cache_get_mesh(GppTableCache *cache, const GppMeshRequest *request)
{
    const GppMesh *mesh = get(cache, request->lens.width ? LENS_MESHES : QUAD_MESHES, request);
    return mesh ? gpp_mesh_ref(mesh) : NULL;
}
