/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames in formats that no kernel reads. GStreamer unpacks each row into pixels of four samples,
 * and those are dealt out to planes. */
#include "lib/memory/formats.h"

enum {
    ALIGNMENT = 64,
    SPARE_PIXELS = 64, /* some functions unpack a whole group of pixels at the end of a row */
    PALETTE_BYTES = 256 * 4,
    WEIGHT_ONE = 8, /* sites between chroma samples four pixels apart are whole eighths */
};

static G_DEFINE_QUARK(gpp - unpack - pool, pool)

/* Reading the stored frame */

/* GstVideoInfo's layout for the frame's size is the measure of what a plane needs. */
static gsize tight_plane_bytes(const GstVideoInfo *tight, guint plane)
{
    const bool last = plane + 1 == GST_VIDEO_INFO_N_PLANES(tight);
    return (last ? tight->size : tight->offset[plane + 1]) - tight->offset[plane];
}

static bool holds_tiles(const GstVideoInfo *tight, guint plane, int stride, gsize after)
{
    const gsize across = GST_VIDEO_TILE_X_TILES(stride), down = GST_VIDEO_TILE_Y_TILES(stride);
    const gsize least_across = GST_VIDEO_TILE_X_TILES(tight->stride[plane]);
    const gsize least_down = GST_VIDEO_TILE_Y_TILES(tight->stride[plane]);
    return stride > 0 && across >= least_across && down >= least_down &&
           tight_plane_bytes(tight, plane) * across * down / (least_across * least_down) <= after;
}

/* Chroma comes in pairs, for the last of which GStreamer's own stride of UYVP or NV12_10LE32 has no
 * room at some odd widths. */
static gsize packed_row_bytes(const GstVideoInfo *tight, guint plane)
{
    GstVideoInfo even = *tight;
    if (plane == tight->finfo->plane[1] && tight->finfo->w_sub[1] && tight->width % 2)
        gst_video_info_set_format(&even, tight->finfo->format, tight->width + 1, tight->height);
    return even.stride[plane];
}

static bool holds_rows(const GstVideoInfo *tight, guint plane, gint64 stride, gsize before,
                       gsize after)
{
    const GstVideoFormatInfo *format = tight->finfo;
    int components[GST_VIDEO_MAX_COMPONENTS];
    gst_video_format_info_component(format, (int)plane, components);
    const int c = components[0];
    /* Rows of whole pixels need not have GStreamer's padding. */
    const bool whole_pixels =
        format->pixel_stride[c] && (format->n_planes > 1 || !format->w_sub[1]);
    const gsize row_bytes =
        whole_pixels ? (gsize)GST_VIDEO_INFO_COMP_WIDTH(tight, c) * format->pixel_stride[c]
                     : packed_row_bytes(tight, plane);
    const gsize between = (gsize)ABS(stride) * (GST_VIDEO_INFO_COMP_HEIGHT(tight, c) - 1);
    if (between && (gsize)ABS(stride) < row_bytes)
        return false;
    return stride < 0 ? between <= before && row_bytes <= after : between + row_bytes <= after;
}

/* GStreamer maps a plane by its first byte, and trusts the meta for the rest. */
static bool holds_plane(const GstVideoFrame *stored, const GstVideoInfo *tight, guint plane)
{
    const GstMapInfo *map = &stored->map[stored->meta ? plane : 0];
    const gsize before = (uintptr_t)stored->data[plane] - (uintptr_t)map->data;
    const int stride = GST_VIDEO_FRAME_PLANE_STRIDE(stored, plane);
    if (before >= map->size)
        return false;
    const gsize after = map->size - before;
    if (GST_VIDEO_FORMAT_INFO_HAS_PALETTE(tight->finfo) && plane == 1)
        return after >= PALETTE_BYTES;
    if (GST_VIDEO_FORMAT_INFO_IS_TILED(tight->finfo))
        return holds_tiles(tight, plane, stride, after);
    return holds_rows(tight, plane, stride, before, after);
}

static gboolean map_stored(const GppImport *import, const GppVideo *video, GstVideoFrame *stored,
                           GError **error)
{
    const GppFrame *frame = &import->frame;
    const GstVideoMeta *meta = gst_buffer_get_video_meta(import->buffer);
    GstVideoInfo tight = video->info;
    bool whole =
        !meta || (meta->format == video->info.finfo->format &&
                  gst_video_info_set_format(&tight, meta->format, meta->width, meta->height));
    if (whole && gst_video_frame_map(stored, &tight, import->buffer, GST_MAP_READ)) {
        for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(&tight); plane++)
            whole &= holds_plane(stored, &tight, plane);
        if (whole)
            return TRUE;
        gst_video_frame_unmap(stored);
    }
    return gpp_fail(
        error, GPP_ERROR_FRAME,
        "The buffer of %zu bytes does not hold the planes of a %dx%d %s frame as its %s",
        gst_buffer_get_size(import->buffer), frame->width, frame->height, frame->format->name,
        meta ? "video meta says" : "caps say");
}

/* Writing the planes */

static guint8 *row_of(const GppPlane *plane, int y)
{
    return plane->block.data + plane->offset + y * plane->stride;
}

/* Takes one component of every `step`-th pixel. */
static void deal_row(void *restrict row, const void *restrict pixels, int component, size_t step,
                     int count, bool deep)
{
    if (deep) {
        for (int x = 0; x < count; x++)
            ((guint16 *)row)[x] = ((const guint16 *)pixels)[4 * step * x + 1 + component];
    } else {
        for (int x = 0; x < count; x++)
            ((guint8 *)row)[x] = ((const guint8 *)pixels)[4 * step * x + 1 + component];
    }
}

/* Unpacking repeats each chroma sample over its pixels, so the first of those gives it back. */
static void unpack_rows(const GstVideoFrame *stored, const GppFrame *frame, guint8 *pixels)
{
    const GstVideoFormatInfo *format = stored->info.finfo;
    const bool deep = frame->format->bits > 8;
    const GstVideoPackFlags flags = deep ? GST_VIDEO_PACK_FLAG_TRUNCATE_RANGE : 0;
    /* These formats' functions leave out a last tile that the row does not fill. */
    const int width =
        g_str_has_prefix(format->name, "MT2110") ? GST_ROUND_UP_16(frame->width) : frame->width;
    for (int y = 0; y < frame->height; y++) {
        format->unpack_func(format, flags, pixels, (gpointer *)stored->data, stored->info.stride, 0,
                            y, width);
        for (int c = 0; c < frame->format->n_planes; c++) {
            if (y % (1 << format->h_sub[c]) == 0)
                deal_row(row_of(&frame->plane[c], y >> format->h_sub[c]), pixels, c,
                         (size_t)1 << format->w_sub[c],
                         GST_VIDEO_SUB_SCALE(format->w_sub[c], frame->width), deep);
        }
    }
}

typedef struct Neighbours {
    int first, second;
    int weight; /* of the second */
} Neighbours;

/* The two chroma samples that pixel i lies between. */
static Neighbours find_neighbours(int i, int size, int shift, bool cosited)
{
    const int last = GST_VIDEO_SUB_SCALE(shift, size) - 1;
    const int site = cosited ? 0 : WEIGHT_ONE * ((1 << shift) - 1) / 2;
    const int position = MAX(WEIGHT_ONE * i - site, 0) >> shift;
    const int first = position / WEIGHT_ONE;
    return (Neighbours){first, MIN(first + 1, last), position % WEIGHT_ONE};
}

/* Interpolates the 8-bit chroma of 4:1:1 or 4:1:0, which lies in its plane's top left corner, to
 * fill the plane. Going upwards, no row is overwritten while it still has weight in another. */
static void widen_chroma(const GppFrame *frame, const GppPlane *plane,
                         const GstVideoFormatInfo *format, guint16 *blended)
{
    const int n_samples = GST_VIDEO_SUB_SCALE(format->w_sub[1], frame->width);
    for (int y = frame->height - 1; y >= 0; y--) {
        const Neighbours v =
            find_neighbours(y, frame->height, format->h_sub[1], frame->color.cosited_y);
        const guint8 *above = row_of(plane, v.first), *below = row_of(plane, v.second);
        for (int x = 0; x < n_samples; x++)
            blended[x] = above[x] * (WEIGHT_ONE - v.weight) + below[x] * v.weight;

        guint8 *row = row_of(plane, y);
        for (int x = 0; x < frame->width; x++) {
            const Neighbours h =
                find_neighbours(x, frame->width, format->w_sub[1], frame->color.cosited_x);
            const int sum =
                blended[h.first] * (WEIGHT_ONE - h.weight) + blended[h.second] * h.weight;
            row[x] = (sum + WEIGHT_ONE * WEIGHT_ONE / 2) / (WEIGHT_ONE * WEIGHT_ONE);
        }
    }
}

/* The importer */

static void drop_pool(gpointer pool)
{
    gst_buffer_pool_set_active(pool, FALSE);
    gst_object_unref(pool);
}

/* Fresh memory would cost a page fault for each 4 KiB of every frame. One pool serves all of an
 * element's sources, with the size of the largest. */
static GstBuffer *acquire_planes(GppMemory *context, gsize size)
{
    GstBufferPool *pool = g_datalist_id_get_data(&context->state, pool_quark());
    GstBuffer *buffer = NULL;
    if (pool && gst_buffer_pool_acquire_buffer(pool, &buffer, NULL) == GST_FLOW_OK &&
        gst_buffer_get_size(buffer) >= size)
        return buffer;
    gst_clear_buffer(&buffer);

    pool = gst_buffer_pool_new();
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, NULL, size, 0, 0);
    gst_buffer_pool_config_set_allocator(config, NULL,
                                         &(GstAllocationParams){.align = ALIGNMENT - 1});
    gst_buffer_pool_set_config(pool, config);
    gst_buffer_pool_set_active(pool, TRUE);
    g_datalist_id_set_data_full(&context->state, pool_quark(), pool, drop_pool);
    gst_buffer_pool_acquire_buffer(pool, &buffer, NULL);
    return buffer;
}

/* Sets offsets and strides, and returns the size. */
static gsize lay_out_planes(GppFrame *frame)
{
    gsize size = 0;
    for (int p = 0; p < frame->format->n_planes; p++) {
        const gsize stride =
            GST_ROUND_UP_N(gpp_format_row_bytes(frame->format, p, frame->width), ALIGNMENT);
        frame->plane[p] = (GppPlane){.offset = size, .stride = (ptrdiff_t)stride};
        size += stride * gpp_format_plane_rows(frame->format, p, frame->height);
    }
    return size;
}

static gboolean unpack_frame(GppMemory *context, const GppVideo *video, GppImport *import,
                             GError **error)
{
    GppFrame *frame = &import->frame;
    GstVideoFrame stored;
    if (!map_stored(import, video, &stored, error))
        return FALSE;

    /* One row of unpacked pixels follows the planes. */
    const gsize size = lay_out_planes(frame);
    GstMapInfo *map = &import->maps[0];
    import->state = acquire_planes(context, size + sizeof(guint64) * (frame->width + SPARE_PIXELS));
    gst_buffer_map(import->state, map, GST_MAP_READWRITE);
    for (int p = 0; p < frame->format->n_planes; p++) {
        frame->plane[p].block = (GppBlock){.data = map->data, .size = size};
        import->bytes_copied += gpp_format_row_bytes(frame->format, p, frame->width) *
                                gpp_format_plane_rows(frame->format, p, frame->height);
    }

    const GstVideoFormatInfo *format = video->info.finfo;
    unpack_rows(&stored, frame, map->data + size);
    gst_video_frame_unmap(&stored);
    for (int p = 1; p < frame->format->n_planes && format->w_sub[1] > frame->format->shift_x; p++)
        widen_chroma(frame, &frame->plane[p], format, (guint16 *)(map->data + size));
    import->route = "system";
    return TRUE;
}

static void release_planes(GppImport *import)
{
    gst_buffer_unmap(import->state, &import->maps[0]);
    gst_buffer_unref(import->state);
}

static guint no_gpus(void)
{
    return 0;
}

const GppImporter gpp_unpacking_importer = {
    .feature = GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY,
    .backends = gpp_all_backends,
    .likely_gpus = no_gpus,
    .import = unpack_frame,
    .release = release_planes,
};
