/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A dma-buf is a memfd for the CPU, and pitched memory with the same bytes for the GPU. */
#include <gst/allocators/allocators.h>
#include <gst/video/video.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/check/memory/cuda/doubles/doubles.h"

enum {
    HANDLE_TYPE_DMABUF_FD = 9
};

typedef struct Exported {
    ino_t inode;
    Image *image;
    int references; /* its GstMemory, and imports */
} Exported;

static GMutex lock;
static GSList *exports;

static Exported *find(ino_t inode, CUdeviceptr address)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    for (const GSList *link = exports; link; link = link->next) {
        Exported *exported = link->data;
        if (exported->inode == inode || exported->image->device == address)
            return exported;
    }
    return NULL;
}

static ino_t inode_of(int fd)
{
    struct stat file;
    return fstat(fd, &file) ? 0 : file.st_ino;
}

Image *dmabuf_image(int fd)
{
    const Exported *exported = find(inode_of(fd), 0);
    return exported ? exported->image : NULL;
}

static void unref_exported(gpointer data)
{
    Exported *exported = data;
    if (!g_atomic_int_dec_and_test(&exported->references))
        return;
    g_mutex_lock(&lock);
    exports = g_slist_remove(exports, exported);
    g_mutex_unlock(&lock);
    image_unref(exported->image);
    g_free(exported);
}

void dmabuf_write(GstBuffer *buffer, Image *image, const RefPicture *picture)
{
    const int fd = gst_dmabuf_memory_get_fd(gst_buffer_peek_memory(buffer, 0));
    image_write(image, picture);
    g_assert_cmpint(pwrite(fd, image->host, image->size, 0), ==, image->size);
}

GstBuffer *dmabuf_new(const RefPicture *picture, Image **image)
{
    const int fd = memfd_create("dmabuf", MFD_CLOEXEC);
    Exported *exported = g_new(Exported, 1);
    *image = image_new(picture, STORAGE_PITCHED);
    *exported = (Exported){inode_of(fd), *image, 1};
    g_mutex_lock(&lock);
    exports = g_slist_prepend(exports, exported);
    g_mutex_unlock(&lock);

    g_autoptr(GstAllocator) allocator = gst_dmabuf_allocator_new();
    GstMemory *memory = gst_dmabuf_allocator_alloc(allocator, fd, (*image)->size);
    gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), g_quark_from_static_string("exported"),
                              exported, unref_exported);
    GstBuffer *buffer = gst_buffer_new();
    gst_buffer_append_memory(buffer, memory);
    GstVideoMeta *meta =
        gst_buffer_add_video_meta(buffer, 0, gst_video_format_from_string(picture->format->name),
                                  picture->width, picture->height);
    for (int p = 0; p < (*image)->n_planes; p++) {
        meta->offset[p] = (*image)->offset[p];
        meta->stride[p] = (int)(*image)->pitch[p];
    }
    dmabuf_write(buffer, *image, picture);
    return buffer;
}

static CUresult import_memory(CUexternalMemory *memory,
                              const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *file)
{
    Exported *exported = find(inode_of(file->handle.fd), 0);
    if (platform != PLATFORM_THOR || (int)file->type != HANDLE_TYPE_DMABUF_FD || file->flags ||
        !exported || !call_succeeds("cuImportExternalMemory"))
        return CUDA_ERROR_NOT_SUPPORTED;
    close(file->handle.fd);
    g_atomic_int_inc(&exported->references);
    *memory = (CUexternalMemory)exported;
    return CUDA_SUCCESS;
}

static CUresult map_buffer(CUdeviceptr *address, CUexternalMemory memory,
                           const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *range)
{
    const Image *image = ((Exported *)memory)->image;
    if (range->offset || range->size > image->size ||
        !call_succeeds("cuExternalMemoryGetMappedBuffer"))
        return CUDA_ERROR_INVALID_VALUE;
    *address = image->device;
    return CUDA_SUCCESS;
}

static CUresult free_buffer(CUdeviceptr address)
{
    if (!find(0, address))
        return REAL(cuMemFree)(address);
    call_succeeds("cuMemFree of external memory");
    return CUDA_SUCCESS;
}

static CUresult destroy_memory(CUexternalMemory memory)
{
    unref_exported(memory);
    call_succeeds("cuDestroyExternalMemory");
    return CUDA_SUCCESS;
}

const Replacement dmabuf_replacements[] = {
    {"cuImportExternalMemory", import_memory},
    {"cuExternalMemoryGetMappedBuffer", map_buffer},
    {"cuDestroyExternalMemory", destroy_memory},
    {G_STRINGIFY(cuMemFree), free_buffer},
    {NULL},
};
