/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/meta.h"

#include <string.h>

#include "lib/meta-structure.h"

typedef struct NativeMeta {
    GstMeta parent;
    const GppGeometry *geometry;
} NativeMeta;

static const GstMetaInfo *native_info, *custom_info, *seal_info;

GppGeometry *gpp_geometry_new(int most_slots)
{
    GppGeometry *geometry =
        g_atomic_rc_box_alloc(sizeof *geometry + most_slots * sizeof(GppSlotInfo));
    *geometry = (GppGeometry){0};
    return geometry;
}

const GppGeometry *gpp_geometry_ref(const GppGeometry *geometry)
{
    return g_atomic_rc_box_acquire((gpointer)geometry);
}

static void clear_geometry(gpointer data)
{
    GppGeometry *geometry = data;
    for (int i = 0; i < geometry->n_slots; i++) {
        g_clear_pointer(&geometry->slots[i].frame.sample, gst_sample_unref);
        g_clear_pointer(&geometry->slots[i].frame.previous, gpp_geometry_unref);
        g_clear_pointer(&geometry->slots[i].mapping.lens, gpp_lens_unref);
    }
}

void gpp_geometry_unref(const GppGeometry *geometry)
{
    g_atomic_rc_box_release_full((gpointer)geometry, clear_geometry);
}

void gpp_geometry_add_slot(GppGeometry *geometry, const GppSlotInfo *slot)
{
    geometry->slots[geometry->n_slots++] = *slot;
    if (slot->frame.sample)
        gst_sample_ref(slot->frame.sample);
    if (slot->frame.previous)
        gpp_geometry_ref(slot->frame.previous);
    if (slot->mapping.lens)
        gpp_lens_ref(slot->mapping.lens);
}

const GppSlotInfo *gpp_geometry_find_slot(const GppGeometry *geometry, int index)
{
    /* A slot's place in the list is its index, unless slots before it are unused. */
    for (int i = geometry ? MIN(index, geometry->n_slots - 1) : -1; i >= 0; i--)
        if (geometry->slots[i].index == index)
            return &geometry->slots[i];
    return NULL;
}

bool gpp_slot_box_to_frame(const GppSlotInfo *slot, GppBox *box)
{
    GppBox mapped = *box;
    if (!gpp_mapping_box_to_frame(&slot->mapping, &mapped) ||
        !gpp_box_clip(&mapped, (GppRect){0, 0, slot->frame.width, slot->frame.height}))
        return false;
    *box = mapped;
    return true;
}

static GstMeta *get_or_add(GstBuffer *buffer, const GstMetaInfo *info)
{
    GstMeta *meta = gst_buffer_get_meta(buffer, info->api);
    return meta ? meta : gst_buffer_add_meta(buffer, info, NULL);
}

static gboolean init_meta(GstMeta *meta, gpointer unused, GstBuffer *buffer)
{
    memset(meta + 1, 0, meta->info->size - sizeof *meta);
    return TRUE;
}

static void free_native(GstMeta *meta, GstBuffer *buffer)
{
    g_clear_pointer(&((NativeMeta *)meta)->geometry, gpp_geometry_unref);
}

static void attach_native(GstBuffer *buffer, const GppGeometry *geometry)
{
    NativeMeta *meta = (NativeMeta *)get_or_add(buffer, native_info);
    gpp_geometry_ref(geometry);
    free_native(&meta->parent, buffer);
    meta->geometry = geometry;
}

static gboolean copy_native(GstBuffer *to, GstMeta *meta, GstBuffer *from, GQuark type,
                            gpointer data)
{
    attach_native(to, ((NativeMeta *)meta)->geometry);
    return TRUE;
}

static bool same_size(const GstVideoInfo *a, const GstVideoInfo *b)
{
    return a->width == b->width && a->height == b->height;
}

/* videoconvert announces a scaling even where it only converts. */
static bool keeps_picture(GQuark type, gconstpointer data)
{
#if GST_CHECK_VERSION(1, 28, 0)
    if (type == gst_video_meta_transform_matrix_get_quark()) {
        const GstVideoMetaTransformMatrix *move = data;
        const float(*m)[3] = move->matrix;
        return same_size(move->in_info, move->out_info) &&
               !memcmp(&move->in_rectangle, &move->out_rectangle, sizeof move->in_rectangle) &&
               m[0][0] == 1 && m[1][1] == 1 && m[0][2] == 0 && m[1][2] == 0;
    }
#endif
    const GstVideoMetaTransform *scale = data;
    return GST_META_TRANSFORM_IS_COPY(type) ||
           (GST_VIDEO_META_TRANSFORM_IS_SCALE(type) && same_size(scale->in_info, scale->out_info));
}

/* It claims success either way, lest the element try a plainer transform next. */
static gboolean copy_seal(GstBuffer *to, GstMeta *meta, GstBuffer *from, GQuark type, gpointer data)
{
    if (keeps_picture(type, data))
        gpp_meta_seal(to);
    return TRUE;
}

void gpp_meta_register(void)
{
    static const char *no_tags[] = {NULL};
    static const char *picture_tags[] = {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
                                         GST_META_TAG_VIDEO_ORIENTATION_STR, NULL};
    if (!g_once_init_enter(&native_info))
        return;
    custom_info = gst_meta_register_custom(GPP_META_NAME, no_tags, NULL, NULL, NULL);
    seal_info =
        gst_meta_register(gst_meta_api_type_register("GstGpuPreprocSealMetaAPI", picture_tags),
                          "GstGpuPreprocSealMeta", sizeof(GstMeta), init_meta, NULL, copy_seal);
    g_once_init_leave(
        &native_info,
        gst_meta_register(gst_meta_api_type_register("GstGpuPreprocGeometryMetaAPI", no_tags),
                          "GstGpuPreprocGeometryMeta", sizeof(NativeMeta), init_meta, free_native,
                          copy_native));
}

bool gpp_meta_is_ours(const GstMeta *meta)
{
    return meta->info == native_info || meta->info == custom_info || meta->info == seal_info;
}

void gpp_meta_attach(GstBuffer *buffer, const GppGeometry *geometry)
{
    attach_native(buffer, geometry);
    GstMeta *custom = get_or_add(buffer, custom_info);
    /* Elements downstream would not copy a meta that is marked as its pool's. */
    GST_META_FLAG_UNSET(custom, GST_META_FLAG_POOLED);
    gpp_geometry_describe(geometry, gst_custom_meta_get_structure((GstCustomMeta *)custom));
}

void gpp_meta_keep_in_pool(GstBuffer *buffer)
{
    GstMeta *custom = gst_buffer_get_meta(buffer, custom_info->api);
    if (custom)
        GST_META_FLAG_SET(custom, GST_META_FLAG_POOLED);
}

const GppGeometry *gpp_meta_get(GstBuffer *buffer)
{
    gpp_meta_register();
    const NativeMeta *meta = (NativeMeta *)gst_buffer_get_meta(buffer, native_info->api);
    return meta ? meta->geometry : NULL;
}

void gpp_meta_seal(GstBuffer *video)
{
    get_or_add(video, seal_info);
}

bool gpp_meta_is_sealed(GstBuffer *video)
{
    return gst_buffer_get_meta(video, seal_info->api) != NULL;
}
