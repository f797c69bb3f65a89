/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames that the CPU can map. */
#include "lib/memory/kinds.h"

/* Some producers replace the meta's map function, and then only it knows where the planes are. */
static GstVideoMeta *meta_with_own_map(GstBuffer *buffer)
{
    static gpointer stock_map;
    if (g_once_init_enter(&stock_map)) {
        g_autoptr(GstBuffer) probe = gst_buffer_new();
        const GstVideoMeta *stock =
            gst_buffer_add_video_meta(probe, 0, GST_VIDEO_FORMAT_GRAY8, 1, 1);
        g_once_init_leave(&stock_map, (gpointer)stock->map);
    }
    GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
    return meta && (gpointer)meta->map != stock_map ? meta : NULL;
}

static gboolean map_through_meta(GppImport *import, GstVideoMeta *meta, int plane, GError **error)
{
    const GppFrame *frame = &import->frame;
    gpointer row0;
    int stride;
    GstMapInfo *map = &import->maps[plane];
    *map = (GstMapInfo)GST_MAP_INFO_INIT;
    if (!gst_video_meta_map(meta, plane, map, &row0, &stride, GST_MAP_READ))
        return gpp_fail(error, GPP_ERROR_FRAME, "Plane %d of the frame cannot be mapped", plane);
    import->n_maps++;

    const int rows = gpp_format_plane_rows(frame->format, plane, frame->height);
    const size_t between = (size_t)ABS((gint64)stride) * (rows - 1);
    const size_t before = stride < 0 ? between : 0;
    const size_t row_bytes = gpp_format_row_bytes(frame->format, plane, frame->width);
    const size_t size = between + row_bytes;
    /* Not every such function says what it has mapped. */
    const size_t offset = (uintptr_t)row0 - (uintptr_t)map->data;
    const bool bounded = map->data && offset < map->size;
    if ((rows > 1 && (size_t)ABS((gint64)stride) < row_bytes) ||
        (bounded && (offset < before || size > map->size - (offset - before))))
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "What the video meta maps, with stride %d, does not hold plane %d of a "
                        "%dx%d %s frame",
                        stride, plane, frame->width, frame->height, frame->format->name);
    import->frame.plane[plane] =
        (GppPlane){{.data = (uint8_t *)row0 - before, .size = size}, before, stride};
    return TRUE;
}

static gboolean map_plane(GppImport *import, const GppVideo *video, int plane, GError **error)
{
    GppPlaneBytes bytes;
    if (!gpp_import_locate_plane(import, video, plane, &bytes, error))
        return FALSE;

    guint index, n_memories;
    gsize skip;
    GstMapInfo *map = &import->maps[plane];
    if (!gst_buffer_find_memory(import->buffer, bytes.start, bytes.size, &index, &n_memories,
                                &skip) ||
        !gst_buffer_map_range(import->buffer, index, (gint)n_memories, map, GST_MAP_READ))
        return gpp_fail(error, GPP_ERROR_FRAME, "Plane %d of the frame cannot be mapped", plane);
    import->n_maps++;

    /* GStreamer joins a plane that spans several memories by copying, unless they are adjacent. */
    const GstMemory *first = gst_buffer_peek_memory(import->buffer, index);
    if (map->memory != first && !(first->parent && map->memory->parent == first->parent))
        import->bytes_copied += map->size;

    const GppBlock *pooled = gpp_host_memory_block(map->memory, import->backend);
    const GppBlock block = pooled ? *pooled : (GppBlock){.data = map->data, .size = map->size};
    import->frame.plane[plane] =
        (GppPlane){block, (size_t)(map->data - block.data) + skip + bytes.row0, bytes.stride};
    return TRUE;
}

static void unmap_planes(GppImport *import)
{
    GstVideoMeta *meta = import->state;
    for (int plane = 0; plane < import->n_maps; plane++) {
        if (meta)
            gst_video_meta_unmap(meta, plane, &import->maps[plane]);
        else
            gst_buffer_unmap(import->buffer, &import->maps[plane]);
    }
}

static gboolean map_planes(GppMemory *context, const GppVideo *video, GppImport *import,
                           GError **error)
{
    GstVideoMeta *meta = import->state = meta_with_own_map(import->buffer);
    for (int plane = 0; plane < import->frame.format->n_planes; plane++) {
        if (meta ? !map_through_meta(import, meta, plane, error)
                 : !map_plane(import, video, plane, error)) {
            unmap_planes(import);
            return FALSE;
        }
    }
    import->route = import->frame.plane[0].block.space == GPP_SPACE_HOST ? "system" : "pinned";
    return TRUE;
}

const GppImporter gpp_system_importer = {
    .feature = GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY,
    .backends = gpp_all_backends,
    .new_pool = gpp_upload_pool_new,
    .import = map_planes,
    .release = unmap_planes,
};
