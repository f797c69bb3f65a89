/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Offers a buffer to its importer and then to that one's fallback, until it is readable. */
#include "lib/memory/kinds.h"

const GppImporter *gpp_importer_for_buffer(const GppVideo *video, GstBuffer *buffer)
{
    if (video->importer != &gpp_system_importer)
        return video->importer;
    for (const GppImporter *const *importer = gpp_importers; *importer; importer++)
        if ((*importer)->recognizes && (*importer)->recognizes(buffer))
            return *importer;
    return &gpp_system_importer;
}

static gboolean describe_frame(const GppVideo *video, GstBuffer *buffer, GppFrame *frame,
                               GError **error)
{
    *frame = (GppFrame){video->format, video->info.width, video->info.height, video->color};
    const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
    if (!meta || video->importer->ignores_caps_format)
        return TRUE;

    /* Under DMA_DRM caps the meta may name no pixel format of its own. */
    const GstVideoFormatInfo *format = gst_video_format_get_info(meta->format);
    const bool comparable = format && format->n_components;
    const guint planes_read = MIN(video->format->n_planes, video->info.finfo->n_planes);
    if ((comparable && format != video->info.finfo) || meta->n_planes < planes_read)
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "The buffer's video meta says %s in %u planes, but its caps say %s",
                        format ? format->name : "no known format", meta->n_planes,
                        video->format->name);
    if (!meta->width || !meta->height || meta->width > GPP_MAX_SIDE || meta->height > GPP_MAX_SIDE)
        return gpp_fail(
            error, GPP_ERROR_FRAME,
            "The buffer's video meta says %ux%u, outside the limit of 1 to %d on a side",
            meta->width, meta->height, GPP_MAX_SIDE);
    frame->width = (int32_t)meta->width;
    frame->height = (int32_t)meta->height;
    return TRUE;
}

static gboolean try_importer(const GppImporter *importer, GppMemory *context, const GppVideo *video,
                             GppImport *import, GError **error)
{
    import->importer = importer;
    import->n_maps = 0;
    import->bytes_copied = 0;
    import->state = NULL;
    return describe_frame(video, import->buffer, &import->frame, error) &&
           importer->import(context, video, import, error);
}

void gpp_memory_note_copy(GppMemory *memory, const GError *cause)
{
    if (!memory->has_copied)
        memory->copy_cause = g_error_copy(cause);
    memory->has_copied = true;
}

static gboolean import_buffer(GppMemory *memory, const GppVideo *video, GppImport *import,
                              GError **error)
{
    const GppImporter *importer = gpp_importer_for_buffer(video, import->buffer);
    g_autoptr(GError) failure = NULL;
    if (try_importer(importer, memory, video, import, &failure))
        return TRUE;
    if (!importer->fallback || !gpp_error_is_unsupported(failure)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    gpp_memory_note_copy(memory, failure);
    return try_importer(importer->fallback, memory, video, import, error);
}

static void clear_import(gpointer data)
{
    GppImport *import = data;
    if (import->importer && import->importer->release)
        import->importer->release(import);
    gst_buffer_unref(import->buffer);
    gpp_backend_unref(import->backend);
}

GppImport *gpp_memory_import(GppMemory *memory, const GppVideo *video, GstBuffer *frame,
                             GError **error)
{
    if (!gpp_device_enter(memory->backend->device, error))
        return NULL;
    GppImport *import = g_atomic_rc_box_new(GppImport);
    import->buffer = gst_buffer_ref(frame);
    import->backend = gpp_backend_ref(memory->backend);
    if (!import_buffer(memory, video, import, error)) {
        import->importer = NULL;
        g_clear_pointer(&import, gpp_import_unref);
    }
    gpp_device_leave(memory->backend->device);
    return import;
}

GppImport *gpp_import_ref(GppImport *import)
{
    return g_atomic_rc_box_acquire(import);
}

void gpp_import_unref(GppImport *import)
{
    g_atomic_rc_box_release_full(import, clear_import);
}

gboolean gpp_import_locate_plane(const GppImport *import, const GppVideo *video, int plane,
                                 GppPlaneBytes *bytes, GError **error)
{
    const GppFrame *frame = &import->frame;
    const GstVideoMeta *meta = gst_buffer_get_video_meta(import->buffer);
    const gsize offset = meta ? meta->offset[plane] : video->info.offset[plane];
    const gint64 stride = meta ? meta->stride[plane] : video->info.stride[plane];
    const gsize row_bytes = gpp_format_row_bytes(frame->format, plane, frame->width);
    const int rows = gpp_format_plane_rows(frame->format, plane, frame->height);
    if (rows > 1 && (gsize)ABS(stride) < row_bytes)
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "Plane %d has a stride of %d bytes, but a row of %s at width %d needs %zu",
                        plane, (int)stride, frame->format->name, frame->width, row_bytes);

    const gsize between = (gsize)ABS(stride) * (rows - 1), before = stride < 0 ? between : 0;
    const gsize available = gst_buffer_get_size(import->buffer);
    *bytes = (GppPlaneBytes){offset - before, between + row_bytes, before, stride};
    if (offset < before || offset > available || bytes->size > available - bytes->start)
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "The buffer of %zu bytes does not hold plane %d of a %dx%d %s frame, at "
                        "offset %zu with stride %d as its %s",
                        available, plane, frame->width, frame->height, frame->format->name, offset,
                        (int)stride, meta ? "video meta says" : "caps say");
    return TRUE;
}

GstMemory *gpp_import_find_memory(const GppImport *import, GppPlaneBytes bytes, gsize *row0)
{
    guint index, n_memories;
    gsize skip;
    if (!gst_buffer_find_memory(import->buffer, bytes.start, bytes.size, &index, &n_memories,
                                &skip) ||
        n_memories != 1)
        return NULL;
    GstMemory *memory = gst_buffer_peek_memory(import->buffer, index);
    *row0 = memory->offset + skip + bytes.row0;
    return memory;
}
