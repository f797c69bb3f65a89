/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/kernels/source.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t whole_pages(size_t size)
{
    return (size + page_size() - 1) / page_size() * page_size();
}

static void protect(const GppBlock *block, int protection)
{
    uint8_t *first_page = (uint8_t *)block->data - (uintptr_t)block->data % page_size();
    g_assert_no_errno(mprotect(first_page, whole_pages(block->size), protection));
}

static void map_between_guards(GppBlock *block, CaseMemory memory)
{
    const size_t usable = whole_pages(block->size);
    uint8_t *pages =
        mmap(NULL, usable + 2 * page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    g_assert_true(pages != MAP_FAILED);
    block->data = pages + page_size();
    if (memory == CASE_MEMORY_BEFORE_GUARD)
        block->data += usable - block->size;
    protect(block, PROT_READ | PROT_WRITE);
    memset(block->data, 0xc9, block->size);
}

static void unmap_with_guards(const GppBlock *block)
{
    munmap(block->data - (uintptr_t)block->data % page_size() - page_size(),
           whole_pages(block->size) + 2 * page_size());
}

static int block_of_plane(const Source *source, int plane)
{
    return source->description->separate_blocks ? plane : 0;
}

/* Appends a plane to its block, which then ends with the last byte of a row. */
static void lay_out_plane(Source *source, int p)
{
    const CaseFrame *description = source->description;
    const size_t row_bytes = ref_picture_row_bytes(source->picture, p);
    const ptrdiff_t stride = (ptrdiff_t)row_bytes + description->row_padding[p];
    const size_t to_last_row = stride * (ref_picture_rows(source->picture, p) - 1);
    GppBlock *block = &source->host[block_of_plane(source, p)];
    const size_t start = block->size + description->lead[p];

    source->frame.plane[p].offset = description->bottom_up ? start + to_last_row : start;
    source->frame.plane[p].stride = description->bottom_up ? -stride : stride;
    block->size = start + to_last_row + row_bytes;
}

void source_init(Source *source, const CaseFrame *description, uint32_t seed)
{
    const CaseFrame *d = description;
    *source = (Source){d, ref_picture_new(d->format, d->width, d->height, d->pattern, seed)};
    source->picture->color = d->color;
    source->frame = (GppFrame){ref_kernel_format(d->format), d->width, d->height, d->color};
    g_assert_true(gpp_format_is_readable(source->frame.format));

    const int n_planes = MIN(ref_picture_n_planes(source->picture), GPP_MAX_PLANES);
    source->n_blocks = d->separate_blocks ? n_planes : 1;
    for (int p = 0; p < n_planes; p++)
        lay_out_plane(source, p);
    for (int b = 0; b < source->n_blocks; b++)
        map_between_guards(&source->host[b], d->memory);
    for (int p = 0; p < n_planes; p++) {
        GppPlane *plane = &source->frame.plane[p];
        plane->block = source->host[block_of_plane(source, p)];
        ref_picture_store(source->picture, p, plane->block.data + plane->offset, plane->stride);
    }
    for (int b = 0; b < source->n_blocks; b++)
        protect(&source->host[b], PROT_READ);
}

void source_clear(Source *source)
{
    for (int b = 0; b < source->n_blocks; b++)
        unmap_with_guards(&source->host[b]);
    ref_picture_free(source->picture);
}

gboolean source_bind(Source *source, GppBackend *backend, GError **error)
{
    if (source->description->memory != CASE_MEMORY_BACKEND)
        return TRUE;
    for (int b = 0; b < source->n_blocks; b++) {
        GppBlock block;
        if (!gpp_backend_alloc(backend, source->host[b].size, GPP_PURPOSE_UPLOAD, &block, error))
            return FALSE;
        memcpy(block.data, source->host[b].data, source->host[b].size);
        source->lent[b] = block;
    }
    for (int p = 0; p < source->frame.format->n_planes; p++)
        source->frame.plane[p].block = source->lent[block_of_plane(source, p)];
    return TRUE;
}

void source_unbind(Source *source, GppBackend *backend)
{
    for (int b = 0; b < source->n_blocks; b++) {
        if (source->lent[b].data)
            gpp_backend_release(backend, &source->lent[b]);
        source->lent[b] = (GppBlock){0};
    }
}
