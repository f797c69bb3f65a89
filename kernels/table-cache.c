/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/table-cache.h"

#include <string.h>

enum {
    MAX_BYTES = 4 << 20
};

typedef struct Entry {
    GppResampling key;
    const GppTable *table;
    GList link;
} Entry;

struct GppTableCache {
    GHashTable *entries;
    GQueue by_use; /* most recent first */
    size_t bytes;
};

static guint hash_key(gconstpointer key)
{
    const int32_t *fields = key;
    guint hash = 0;
    for (size_t i = 0; i < sizeof(GppResampling) / sizeof(int32_t); i++)
        hash = hash * 1000003 + (guint)fields[i];
    return hash;
}

static gboolean keys_equal(gconstpointer a, gconstpointer b)
{
    return !memcmp(a, b, sizeof(GppResampling));
}

static void free_entry(gpointer data)
{
    Entry *entry = data;
    gpp_table_unref(entry->table);
    g_free(entry);
}

GppTableCache *gpp_table_cache_new(void)
{
    GppTableCache *cache = g_new0(GppTableCache, 1);
    cache->entries = g_hash_table_new_full(hash_key, keys_equal, NULL, free_entry);
    return cache;
}

void gpp_table_cache_free(GppTableCache *cache)
{
    g_hash_table_unref(cache->entries);
    g_free(cache);
}

static Entry *add_entry(GppTableCache *cache, const GppResampling *resampling)
{
    const GppTable *table = gpp_table_new(resampling);
    if (!table)
        return NULL;

    cache->bytes += sizeof(Entry) + gpp_table_bytes(table);
    while (cache->bytes > MAX_BYTES && cache->by_use.length) {
        Entry *oldest = g_queue_pop_tail_link(&cache->by_use)->data;
        cache->bytes -= sizeof(Entry) + gpp_table_bytes(oldest->table);
        g_hash_table_remove(cache->entries, &oldest->key);
    }

    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){*resampling, table, {.data = entry}};
    g_hash_table_insert(cache->entries, &entry->key, entry);
    return entry;
}

const GppTable *gpp_table_cache_get(GppTableCache *cache, const GppResampling *resampling)
{
    Entry *entry = g_hash_table_lookup(cache->entries, resampling);
    if (entry)
        g_queue_unlink(&cache->by_use, &entry->link);
    else
        entry = add_entry(cache, resampling);
    if (!entry)
        return NULL;
    g_queue_push_head_link(&cache->by_use, &entry->link);
    return gpp_table_ref(entry->table);
}
