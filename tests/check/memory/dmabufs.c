/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/memory/dmabufs.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define FILE_NAME "gpp-frame"

enum {
    MEMORY_OFFSET = 70,
    PAGE = 4096,
};

static int reopen_read_only(int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    const int reopened = open(path, O_RDONLY | O_CLOEXEC);
    close(fd);
    return reopened;
}

static GstMemory *copy_to_dmabuf(GstMemory *memory, bool read_only)
{
    const gsize file_size = GST_ROUND_UP_N(MEMORY_OFFSET + memory->size, PAGE);
    const int fd = memfd_create(FILE_NAME, MFD_CLOEXEC);
    GstMapInfo map;
    if (fd < 0 || ftruncate(fd, file_size) || !gst_memory_map(memory, &map, GST_MAP_READ) ||
        pwrite(fd, map.data, map.size, MEMORY_OFFSET) != (ssize_t)map.size)
        g_error("Cannot fill a memfd");
    gst_memory_unmap(memory, &map);

    g_autoptr(GstAllocator) allocator = gst_dmabuf_allocator_new();
    GstMemory *dmabuf =
        gst_dmabuf_allocator_alloc(allocator, read_only ? reopen_read_only(fd) : fd, file_size);
    gst_memory_resize(dmabuf, MEMORY_OFFSET, memory->size);
    return dmabuf;
}

GstBuffer *move_to_dmabufs(GstBuffer *frame, bool read_only)
{
    for (guint i = 0; i < gst_buffer_n_memory(frame); i++)
        gst_buffer_replace_memory(frame, i,
                                  copy_to_dmabuf(gst_buffer_peek_memory(frame, i), read_only));
    return frame;
}

int frame_fd(GstBuffer *frame)
{
    return gst_dmabuf_memory_get_fd(gst_buffer_peek_memory(frame, 0));
}

int count_dmabuf_uses(void)
{
    int count = 0;
    g_autofree char *maps = NULL;
    fail_unless(g_file_get_contents("/proc/self/maps", &maps, NULL, NULL));
    for (const char *at = maps; (at = strstr(at, FILE_NAME)); at++)
        count++;

    g_autoptr(GDir) fds = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; (name = g_dir_read_name(fds));) {
        g_autofree char *path = g_build_filename("/proc/self/fd", name, NULL);
        g_autofree char *target = g_file_read_link(path, NULL);
        count += target && strstr(target, FILE_NAME);
    }
    return count;
}
