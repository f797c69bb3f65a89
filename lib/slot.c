/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Slots, and the way from them back to their frames, for applications. */
#include <math.h>
#include <string.h>

#include "lib/output.h"

struct _GstGpuPreprocSlot {
    const GppGeometry *geometry; /* holds `info` */
    const GppSlotInfo *info;
    GppHomography to_frame;
};

G_DEFINE_BOXED_TYPE(GstGpuPreprocSlot, gst_gpu_preproc_slot, gst_gpu_preproc_slot_copy,
                    gst_gpu_preproc_slot_free)

GstGpuPreprocSlot *gpp_slot_new(const GppGeometry *geometry, const GppSlotInfo *info)
{
    return gst_gpu_preproc_slot_copy(
        &(GstGpuPreprocSlot){geometry, info, gpp_mapping_to_frame(&info->mapping)});
}

guint gst_gpu_preproc_buffer_get_n_slots(GstBuffer *buffer)
{
    g_return_val_if_fail(GST_IS_BUFFER(buffer), 0);
    const GppGeometry *geometry = gpp_meta_get(buffer);
    return geometry ? geometry->n_slots : 0;
}

GstGpuPreprocSlot *gst_gpu_preproc_buffer_get_slot(GstBuffer *buffer, guint nth)
{
    if (nth >= gst_gpu_preproc_buffer_get_n_slots(buffer))
        return NULL;
    const GppGeometry *geometry = gpp_meta_get(buffer);
    return gpp_slot_new(geometry, &geometry->slots[nth]);
}

GstGpuPreprocSlot *gst_gpu_preproc_slot_copy(const GstGpuPreprocSlot *slot)
{
    g_return_val_if_fail(slot, NULL);
    gpp_geometry_ref(slot->geometry);
    return g_memdup2(slot, sizeof *slot);
}

void gst_gpu_preproc_slot_free(GstGpuPreprocSlot *slot)
{
    g_return_if_fail(slot);
    gpp_geometry_unref(slot->geometry);
    g_free(slot);
}

gint gst_gpu_preproc_slot_get_index(const GstGpuPreprocSlot *slot)
{
    g_return_val_if_fail(slot, -1);
    return slot->info->index;
}

gint gst_gpu_preproc_slot_get_stream(const GstGpuPreprocSlot *slot)
{
    g_return_val_if_fail(slot, -1);
    return slot->info->frame.stream;
}

gint gst_gpu_preproc_slot_get_region_id(const GstGpuPreprocSlot *slot)
{
    g_return_val_if_fail(slot, -1);
    return slot->info->region_id;
}

GstClockTime gst_gpu_preproc_slot_get_pts(const GstGpuPreprocSlot *slot)
{
    g_return_val_if_fail(slot, GST_CLOCK_TIME_NONE);
    return slot->info->frame.pts;
}

void gst_gpu_preproc_slot_get_size(const GstGpuPreprocSlot *slot, gint *width, gint *height)
{
    g_return_if_fail(slot && width && height);
    *width = slot->geometry->width;
    *height = slot->geometry->height;
}

void gst_gpu_preproc_slot_get_source_rect(const GstGpuPreprocSlot *slot, gint *x, gint *y,
                                          gint *width, gint *height)
{
    g_return_if_fail(slot && x && y && width && height);
    const GppRect crop = slot->info->mapping.crop;
    *x = crop.x;
    *y = crop.y;
    *width = crop.width;
    *height = crop.height;
}

const gdouble *gst_gpu_preproc_slot_get_matrix(const GstGpuPreprocSlot *slot)
{
    g_return_val_if_fail(slot, NULL);
    return (const gdouble *)slot->to_frame.m;
}

GstSample *gst_gpu_preproc_slot_get_frame(const GstGpuPreprocSlot *slot)
{
    g_return_val_if_fail(slot, NULL);
    return slot->info->frame.sample;
}

/* Takes a point, or a box, back through a slot and each gpuresize before it. */
static bool map_to_frame(const GppSlotInfo *slot, GppPoint *point, GppBox *box)
{
    for (; slot; slot = gpp_geometry_find_slot(slot->frame.previous, 0)) {
        if (slot->frame.previous && !slot->frame.previous_applies)
            return false;
        if (point)
            *point = gpp_mapping_point_to_frame(&slot->mapping, *point);
        if (point ? !isfinite(point->x + point->y) : !gpp_slot_box_to_frame(slot, box))
            return false;
        if (!slot->frame.previous)
            return true;
    }
    return false;
}

gsize gst_gpu_preproc_slot_points_to_frame(const GstGpuPreprocSlot *slot, gdouble *points,
                                           gsize n_points)
{
    g_return_val_if_fail(slot && (points || !n_points), 0);
    gsize mapped = 0;
    for (gsize i = 0; i < n_points; i++) {
        GppPoint point = {points[2 * i], points[2 * i + 1]};
        if (map_to_frame(slot->info, &point, NULL))
            mapped++;
        else
            point = (GppPoint){NAN, NAN};
        memcpy(&points[2 * i], &point, sizeof point);
    }
    return mapped;
}

gsize gst_gpu_preproc_slot_boxes_to_frame(const GstGpuPreprocSlot *slot, gdouble *boxes,
                                          gsize n_boxes)
{
    g_return_val_if_fail(slot && (boxes || !n_boxes), 0);
    gsize mapped = 0;
    for (gsize i = 0; i < n_boxes; i++) {
        GppBox box = {boxes[4 * i], boxes[4 * i + 1], boxes[4 * i + 2], boxes[4 * i + 3]};
        if (map_to_frame(slot->info, NULL, &box))
            mapped++;
        else
            box = (GppBox){NAN, NAN, NAN, NAN};
        memcpy(&boxes[4 * i], &box, sizeof box);
    }
    return mapped;
}

gboolean gst_gpu_preproc_point_to_frame(GstBuffer *buffer, gint slot, gdouble *x, gdouble *y)
{
    g_return_val_if_fail(GST_IS_BUFFER(buffer) && x && y, FALSE);

    GppPoint point = {*x, *y};
    if (!map_to_frame(gpp_geometry_find_slot(gpp_meta_get(buffer), slot), &point, NULL))
        return FALSE;
    *x = point.x;
    *y = point.y;
    return TRUE;
}

gboolean gst_gpu_preproc_box_to_frame(GstBuffer *buffer, gint slot, gdouble *x, gdouble *y,
                                      gdouble *width, gdouble *height)
{
    g_return_val_if_fail(GST_IS_BUFFER(buffer) && x && y && width && height, FALSE);

    GppBox box = {*x, *y, *width, *height};
    if (!map_to_frame(gpp_geometry_find_slot(gpp_meta_get(buffer), slot), NULL, &box))
        return FALSE;
    *x = box.x;
    *y = box.y;
    *width = box.width;
    *height = box.height;
    return TRUE;
}
