/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "lib/memory/dmabuf/dmabuf.h"

enum {
    IDLE_LOOKUPS = 8 * GPP_DMABUF_CACHE_SIZE
};

typedef struct Entry {
    GList link;
    const GppMemory *context;
    const GstMemory *memory;
    dev_t device;
    ino_t inode;
    off_t size;
    guint64 last_lookup;
    gpointer value;
    GDestroyNotify unref;
} Entry;

/* One list for all elements, latest use first: a memory may be freed on any thread, and long after
 * the element that saw it. */
static GQueue entries = G_QUEUE_INIT;
static guint64 n_lookups;
static GMutex lock;

static G_DEFINE_QUARK(GstGpuPreprocDmabufCache, cache);

static void move_entry(Entry *entry, GQueue *to)
{
    g_queue_unlink(&entries, &entry->link);
    g_queue_push_head_link(to, &entry->link);
}

/* Calls into drivers, so not under the lock. */
static void free_entries(GQueue *dropped)
{
    for (GList *link; (link = g_queue_pop_head_link(dropped));) {
        Entry *entry = link->data;
        entry->unref(entry->value);
        g_free(entry);
    }
}

static void forget(gpointer context_or_memory)
{
    GQueue dropped = G_QUEUE_INIT;
    g_mutex_lock(&lock);
    for (GList *link = entries.head, *next; link; link = next) {
        Entry *entry = link->data;
        next = link->next;
        if (entry->context == context_or_memory || entry->memory == context_or_memory)
            move_entry(entry, &dropped);
    }
    g_mutex_unlock(&lock);
    free_entries(&dropped);
}

static bool is_for(const Entry *entry, const struct stat *file)
{
    return entry->device == file->st_dev && entry->inode == file->st_ino &&
           entry->size == file->st_size;
}

gpointer gpp_dmabuf_cache_find(GppMemory *context, const GppDmabufPlane *plane,
                               GDestroyNotify unref)
{
    struct stat file;
    if (fstat(plane->fd, &file))
        return NULL;

    GQueue dropped = G_QUEUE_INIT;
    Entry *found = NULL;
    gpointer value = NULL;
    g_mutex_lock(&lock);
    n_lookups++;
    for (GList *link = entries.head, *next; link; link = next) {
        Entry *entry = link->data;
        next = link->next;
        if (entry->context == context && entry->unref == unref && is_for(entry, &file))
            found = entry;
        else if (!entry->memory && n_lookups - entry->last_lookup > IDLE_LOOKUPS)
            move_entry(entry, &dropped);
    }
    if (found) {
        found->last_lookup = n_lookups;
        move_entry(found, &entries);
        value = g_atomic_rc_box_acquire(found->value);
    }
    g_mutex_unlock(&lock);
    free_entries(&dropped);
    return value;
}

/* Before Linux 5.3 all dma-bufs share one inode. */
static bool identify(int fd, struct stat *file)
{
    struct statfs system;
    return !fstat(fd, file) && !fstatfs(fd, &system) && system.f_type != ANON_INODE_FS_MAGIC;
}

static void make_room(const GppMemory *context, const struct stat *file, GQueue *dropped)
{
    int kept = 0;
    for (GList *link = entries.head, *next; link; link = next) {
        Entry *entry = link->data;
        next = link->next;
        if (entry->context == context && (is_for(entry, file) || ++kept >= GPP_DMABUF_CACHE_SIZE))
            move_entry(entry, dropped);
    }
}

void gpp_dmabuf_cache_add(GppMemory *context, const GppDmabufPlane *plane, gpointer value,
                          GDestroyNotify unref)
{
    struct stat file;
    if (!identify(plane->fd, &file))
        return;

    GstMemory *memory = plane->memory ? gpp_whole_memory(plane->memory) : NULL;
    if (memory && !gst_mini_object_get_qdata(GST_MINI_OBJECT(memory), cache_quark()))
        gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), cache_quark(), memory, forget);
    if (!g_datalist_id_get_data(&context->state, cache_quark()))
        g_datalist_id_set_data_full(&context->state, cache_quark(), context, forget);

    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){
        .link.data = entry,
        .context = context,
        .memory = memory,
        .device = file.st_dev,
        .inode = file.st_ino,
        .size = file.st_size,
        .value = g_atomic_rc_box_acquire(value),
        .unref = unref,
    };
    GQueue dropped = G_QUEUE_INIT;
    g_mutex_lock(&lock);
    make_room(context, &file, &dropped);
    entry->last_lookup = n_lookups;
    g_queue_push_head_link(&entries, &entry->link);
    g_mutex_unlock(&lock);
    free_entries(&dropped);
}
