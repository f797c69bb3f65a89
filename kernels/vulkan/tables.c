/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/vulkan/tables.h"

#include "kernels/vulkan/shaders/interface.h"

enum {
    FIRST_BYTES = 256 << 10,
    MOST_RESERVED_BYTES = 4 << 20, /* slots that share a table count it again */
    MAX_BYTES = 16 << 20,          /* but for a slot that needs more by itself */
};

/* A table is a vector for each entry that says where it starts, and then one for each entry in
 * each group of taps, so that neighbouring invocations read neighbouring vectors. */
typedef struct Vector {
    int32_t value[GPP_VULKAN_TAP_GROUP];
} Vector;

void gpp_vulkan_tables_init(GppVulkanTables *tables)
{
    *tables = (GppVulkanTables){
        .addresses = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .mesh_addresses = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };
}

void gpp_vulkan_tables_clear(GppVulkanTables *tables, GppVulkanDevice *device)
{
    gpp_vulkan_buffer_clear(device, &tables->buffer);
    g_hash_table_unref(tables->addresses);
    g_hash_table_unref(tables->mesh_addresses);
}

int gpp_vulkan_table_address(const GppVulkanTables *tables, const GppTable *table)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(tables->addresses, &table->id));
}

int gpp_vulkan_mesh_address(const GppVulkanTables *tables, const GppMesh *mesh)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(tables->mesh_addresses, &mesh->id));
}

int gpp_vulkan_tone_map_address(const GppVulkanTables *tables, const GppToneMap *map)
{
    return 2 * GPOINTER_TO_INT(g_hash_table_lookup(tables->addresses, &map->id));
}

static void write_table(const GppTable *table, Vector *out)
{
    for (int32_t i = 0; i < table->count; i++)
        *out++ = (Vector){{table->start[i], gpp_vulkan_first_scratch_row(table, i)}};
    for (int32_t first = 0; first < table->taps; first += GPP_VULKAN_TAP_GROUP) {
        for (int32_t i = 0; i < table->count; i++) {
            Vector weights = {0};
            for (int32_t t = 0; t < MIN(GPP_VULKAN_TAP_GROUP, table->taps - first); t++)
                weights.value[t] = table->weights[(size_t)i * table->taps + first + t];
            *out++ = weights;
        }
    }
}

static size_t table_bytes(const GppTable *table)
{
    const size_t groups = 1 + (table->taps + GPP_VULKAN_TAP_GROUP - 1) / GPP_VULKAN_TAP_GROUP;
    return groups * table->count * sizeof(Vector);
}

/* A vector for each node but those of the last row: its position, and the step down from there. */
static void write_mesh(const GppMesh *mesh, Vector *out)
{
    for (int32_t i = 0; i < (mesh->rows - 1) * mesh->columns; i++) {
        const int32_t *upper = mesh->nodes[i], *lower = mesh->nodes[i + mesh->columns];
        const GppRun x = gpp_run_between(upper[0], lower[0], mesh->run_bits);
        const GppRun y = gpp_run_between(upper[1], lower[1], mesh->run_bits);
        out[i] = (Vector){{x.start, y.start, x.step, y.step}};
    }
}

static size_t mesh_bytes(const GppMesh *mesh)
{
    return sizeof(Vector) * (mesh->rows - 1) * mesh->columns;
}

static size_t slot_bytes(const GppSlot *slot)
{
    size_t size = slot->mesh ? mesh_bytes(slot->mesh) : 0;
    if (slot->tone_map)
        size += gpp_vulkan_round_up(sizeof *slot->tone_map, sizeof(Vector));
    for (int group = 0; group < 2 && slot->filter == GPP_FILTER_TABLE; group++)
        size += table_bytes(slot->x[group].table) + table_bytes(slot->y[group].table);
    return size;
}

/* Gives the entry an address, and returns its room there. NULL if the buffer is too full. */
static void *take_room(GppVulkanTables *tables, GHashTable *addresses, uint64_t id, size_t bytes)
{
    if (bytes > tables->buffer.size - tables->used)
        return NULL;
    void *room = tables->buffer.data + tables->used;
    g_hash_table_insert(addresses, g_memdup2(&id, sizeof id),
                        GINT_TO_POINTER(tables->used / sizeof(Vector)));
    tables->used += gpp_vulkan_round_up(bytes, sizeof(Vector));
    return room;
}

static bool admit_table(GppVulkanTables *tables, const GppTable *table)
{
    if (!table || g_hash_table_contains(tables->addresses, &table->id))
        return true;
    Vector *room = take_room(tables, tables->addresses, table->id, table_bytes(table));
    if (room)
        write_table(table, room);
    return room;
}

static bool admit_mesh(GppVulkanTables *tables, const GppMesh *mesh)
{
    if (!mesh || g_hash_table_contains(tables->mesh_addresses, &mesh->id))
        return true;
    Vector *room = take_room(tables, tables->mesh_addresses, mesh->id, mesh_bytes(mesh));
    if (room)
        write_mesh(mesh, room);
    return room;
}

static bool admit_tone_map(GppVulkanTables *tables, const GppToneMap *map)
{
    if (!map || g_hash_table_contains(tables->addresses, &map->id))
        return true;
    GppToneMap *room = take_room(tables, tables->addresses, map->id, sizeof *map);
    if (room)
        *room = *map;
    return room;
}

static int admit_slots(GppVulkanTables *tables, const GppJob *job)
{
    for (int n = 0; n < job->n_slots; n++) {
        const GppSlot *slot = &job->slots[n];
        if (!admit_tone_map(tables, slot->tone_map) || !admit_mesh(tables, slot->mesh))
            return n;
        for (int group = 0; group < 2; group++)
            if (!admit_table(tables, slot->x[group].table) ||
                !admit_table(tables, slot->y[group].table))
                return n;
    }
    return job->n_slots;
}

static gboolean start_afresh(GppVulkanTables *tables, GppVulkanQueue *queue, size_t size,
                             GError **error)
{
    if (!gpp_vulkan_queue_wait(queue, queue->submitted, error))
        return FALSE;
    g_hash_table_remove_all(tables->addresses);
    g_hash_table_remove_all(tables->mesh_addresses);
    tables->used = 0;
    return gpp_vulkan_queue_reserve(queue, &tables->buffer, size, GPP_VULKAN_MEMORY_CONSTANTS,
                                    error);
}

gboolean gpp_vulkan_tables_reserve(GppVulkanTables *tables, GppVulkanQueue *queue,
                                   const GppJob *job, GError **error)
{
    size_t size = 0;
    for (int n = 0; n < job->n_slots; n++)
        size += slot_bytes(&job->slots[n]);
    size = MIN(size, MOST_RESERVED_BYTES);
    return size <= tables->buffer.size || start_afresh(tables, queue, size, error);
}

gboolean gpp_vulkan_tables_upload(GppVulkanTables *tables, GppVulkanQueue *queue, GppJob *job,
                                  GError **error)
{
    int n_admitted = admit_slots(tables, job);
    for (size_t size = MAX(tables->buffer.size, FIRST_BYTES); n_admitted < job->n_slots;
         size *= 4) {
        const size_t least = slot_bytes(&job->slots[0]);
        if (!start_afresh(tables, queue, MAX(MIN(size, MAX_BYTES), least), error))
            return FALSE;
        n_admitted = admit_slots(tables, job);
        if (size >= MAX_BYTES)
            break;
    }
    job->n_slots = n_admitted;
    return TRUE;
}
