/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/tables.h"

#include <string.h>

enum {
    /* More only for a job that needs more at once. */
    USUAL_BYTES = 2 << 20
};

/* One of the three. */
typedef struct Entry {
    const GppTable *table;
    const GppToneMap *tone_map;
    const GppMesh *mesh;
} Entry;

struct GppCudaTables {
    GppBlock buffer;
    size_t used;
    GHashTable *offsets;      /* by the id of a filter table or a tone map */
    GHashTable *mesh_offsets; /* by that of a mesh, which counts apart */
    GArray *missing;          /* Entry: those that have an offset, but are still to be uploaded */
    GppHostScratch packed;
};

static int32_t window_bytes(const GppTable *table)
{
    const size_t taps = gpp_round_up(table->taps + GPP_CUDA_TAP_GROUP - 1, GPP_CUDA_TAP_GROUP);
    return (int32_t)(GPP_CUDA_WINDOW_HEAD + taps * sizeof(int16_t));
}

static size_t packed_bytes(const GppTable *table)
{
    return (size_t)table->count * window_bytes(table);
}

static size_t entry_bytes(Entry entry)
{
    if (entry.table)
        return packed_bytes(entry.table);
    return gpp_round_up(entry.mesh ? gpp_mesh_node_bytes(entry.mesh) : sizeof(GppToneMap),
                        GPP_CUDA_CHUNK);
}

GppCudaTables *gpp_cuda_tables_new(void)
{
    GppCudaTables *tables = g_new0(GppCudaTables, 1);
    tables->offsets = g_hash_table_new(NULL, NULL);
    tables->mesh_offsets = g_hash_table_new(NULL, NULL);
    tables->missing = g_array_new(FALSE, FALSE, sizeof(Entry));
    return tables;
}

void gpp_cuda_tables_free(GppCudaTables *tables)
{
    gpp_cuda_scratch_free(&tables->buffer);
    g_hash_table_unref(tables->offsets);
    g_hash_table_unref(tables->mesh_offsets);
    g_array_unref(tables->missing);
    g_free(tables->packed.data);
    g_free(tables);
}

static void forget_all(GppCudaTables *tables)
{
    g_hash_table_remove_all(tables->offsets);
    g_hash_table_remove_all(tables->mesh_offsets);
    tables->used = 0;
}

static void assign_offset(GppCudaTables *tables, uint64_t id, Entry entry)
{
    GHashTable *offsets = entry.mesh ? tables->mesh_offsets : tables->offsets;
    if (g_hash_table_contains(offsets, GSIZE_TO_POINTER(id)))
        return;
    g_hash_table_insert(offsets, GSIZE_TO_POINTER(id), GSIZE_TO_POINTER(tables->used));
    g_array_append_val(tables->missing, entry);
    tables->used += entry_bytes(entry);
}

/* Returns where the missing tables begin. */
static size_t assign_offsets(GppCudaTables *tables, const GppJob *job)
{
    const size_t first = tables->used;
    g_array_set_size(tables->missing, 0);
    for (int32_t n = 0; n < job->n_slots; n++) {
        const GppSlot *slot = &job->slots[n];
        for (int i = 0; i < 2 && slot->x[i].table; i++) {
            assign_offset(tables, slot->x[i].table->id, (Entry){slot->x[i].table});
            assign_offset(tables, slot->y[i].table->id, (Entry){slot->y[i].table});
        }
        if (slot->tone_map)
            assign_offset(tables, slot->tone_map->id, (Entry){.tone_map = slot->tone_map});
        if (slot->mesh)
            assign_offset(tables, slot->mesh->id, (Entry){.mesh = slot->mesh});
    }
    return first;
}

static void pack(const GppTable *table, uint8_t *to)
{
    memset(to, 0, packed_bytes(table));
    const int16_t *weight = table->weights;
    for (int32_t i = 0; i < table->count; i++, to += window_bytes(table)) {
        memcpy(to, &table->start[i], sizeof(int32_t));
        for (int32_t tap = 0; tap < table->taps; tap++, weight++) {
            uint8_t *low = to + gpp_cuda_weight_at(table->start[i], tap);
            low[0] = (uint8_t) - *weight;
            low[4] = (uint8_t)((128 - *weight) >> 8);
        }
    }
}

static gboolean upload_missing(GppCudaTables *tables, size_t first, GppCudaTransfer *transfer,
                               CUstream stream, GError **error)
{
    const size_t size = tables->used - first;
    if (!gpp_cuda_scratch_reserve(&tables->buffer, MAX(tables->used, USUAL_BYTES), false, stream,
                                  error) ||
        !gpp_host_scratch_reserve(&tables->packed, size, error))
        return FALSE;

    uint8_t *to = tables->packed.data;
    for (guint i = 0; i < tables->missing->len; i++) {
        const Entry entry = g_array_index(tables->missing, Entry, i);
        if (entry.table)
            pack(entry.table, to);
        else if (entry.mesh)
            memcpy(to, entry.mesh->nodes, gpp_mesh_node_bytes(entry.mesh));
        else
            memcpy(to, entry.tone_map, sizeof *entry.tone_map);
        to += entry_bytes(entry);
    }
    return gpp_cuda_upload_bytes(transfer, tables->packed.data, size, tables->buffer.handle + first,
                                 stream, error);
}

gboolean gpp_cuda_tables_upload(GppCudaTables *tables, const GppJob *job, GppCudaTransfer *transfer,
                                CUstream stream, GError **error)
{
    size_t first = assign_offsets(tables, job);
    if (tables->used > tables->buffer.size) {
        forget_all(tables);
        first = assign_offsets(tables, job);
    }
    if (!tables->missing->len || upload_missing(tables, first, transfer, stream, error))
        return TRUE;
    forget_all(tables);
    return FALSE;
}

static uint64_t address_of(const GppCudaTables *tables, GHashTable *offsets, uint64_t id)
{
    return tables->buffer.handle +
           GPOINTER_TO_SIZE(g_hash_table_lookup(offsets, GSIZE_TO_POINTER(id)));
}

static void describe_table(const GppCudaTables *tables, const GppTable *table, GppCudaAxis *axis)
{
    axis->windows = address_of(tables, tables->offsets, table->id);
    axis->window_bytes = window_bytes(table);
    axis->taps = table->taps;
    axis->bits = table->bits;
}

void gpp_cuda_tables_describe(const GppCudaTables *tables, const GppSlot *slot,
                              GppCudaSlot *described)
{
    for (int i = 0; i < 2 && slot->x[i].table; i++) {
        describe_table(tables, slot->x[i].table, &described->x[i]);
        describe_table(tables, slot->y[i].table, &described->y[i]);
    }
    if (slot->tone_map)
        described->tone_map = address_of(tables, tables->offsets, slot->tone_map->id);
}

uint64_t gpp_cuda_tables_find_mesh(const GppCudaTables *tables, const GppSlot *slot)
{
    return slot->mesh ? address_of(tables, tables->mesh_offsets, slot->mesh->id) : 0;
}
