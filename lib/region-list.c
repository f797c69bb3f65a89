/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The regions that an application hands to a processor. */
#include "lib/region-list.h"

#include <string.h>

#include "lib/settings/outlines.h"

struct _GstGpuPreprocRegionList {
    GObject parent;
    GArray *outlines;
};

G_DEFINE_TYPE(GstGpuPreprocRegionList, gst_gpu_preproc_region_list, G_TYPE_OBJECT)

static void finalize(GObject *object)
{
    g_array_unref(GST_GPU_PREPROC_REGION_LIST(object)->outlines);
    G_OBJECT_CLASS(gst_gpu_preproc_region_list_parent_class)->finalize(object);
}

static void gst_gpu_preproc_region_list_class_init(GstGpuPreprocRegionListClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize;
}

static void gst_gpu_preproc_region_list_init(GstGpuPreprocRegionList *self)
{
    self->outlines = gpp_outlines_new();
}

GstGpuPreprocRegionList *gst_gpu_preproc_region_list_new(void)
{
    return g_object_new(GST_GPU_PREPROC_TYPE_REGION_LIST, NULL);
}

const GArray *gpp_region_list_outlines(const GstGpuPreprocRegionList *list)
{
    return list ? list->outlines : NULL;
}

static void add(GstGpuPreprocRegionList *list, GppOutline outline)
{
    g_array_append_val(list->outlines, outline);
}

void gst_gpu_preproc_region_list_add_box(GstGpuPreprocRegionList *list, gdouble x, gdouble y,
                                         gdouble width, gdouble height)
{
    g_return_if_fail(GST_GPU_PREPROC_IS_REGION_LIST(list));
    add(list, gpp_outline_of_box(x, y, width, height));
}

void gst_gpu_preproc_region_list_add_rotated_box(GstGpuPreprocRegionList *list, gdouble center_x,
                                                 gdouble center_y, gdouble width, gdouble height,
                                                 gdouble degrees)
{
    g_return_if_fail(GST_GPU_PREPROC_IS_REGION_LIST(list));
    add(list, gpp_outline_of_rotated_box((GppPoint){center_x, center_y}, (GppExtent){width, height},
                                         degrees));
}

void gst_gpu_preproc_region_list_add_points(GstGpuPreprocRegionList *list,
                                            const gdouble *coordinates, gsize n_coordinates)
{
    g_return_if_fail(GST_GPU_PREPROC_IS_REGION_LIST(list) && (coordinates || !n_coordinates) &&
                     n_coordinates % 2 == 0 && n_coordinates <= G_MAXINT);
    GppOutline outline = {
        GPP_OUTLINE_LANDMARKS,
        .landmarks = g_memdup2(coordinates, n_coordinates * sizeof *coordinates),
        .n_landmarks = (int)(n_coordinates / 2),
    };
    /* Only the processor knows whether four points are landmarks or corners. */
    if (outline.n_landmarks == G_N_ELEMENTS(outline.quad.corner)) {
        outline.kind = GPP_OUTLINE_QUAD;
        memcpy(&outline.quad, coordinates, sizeof outline.quad);
    }
    add(list, outline);
}
