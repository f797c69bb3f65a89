/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/allocators/allocators.h>

#include "lib/memory/dmabuf/dmabuf.h"

#if GST_CHECK_VERSION(1, 24, 0)
enum {
    LINEAR_MODIFIER = 0
};

/* Kernels read rows, so no tiled or compressed layout is offered. */
static GstCaps *drm_caps(const GstCaps *formats)
{
    GValue names = G_VALUE_INIT, name = G_VALUE_INIT;
    const GValue *all = gst_structure_get_value(gst_caps_get_structure(formats, 0), "format");
    gst_value_list_init(&names, gst_value_list_get_size(all));
    for (guint i = 0; i < gst_value_list_get_size(all); i++) {
        const guint32 fourcc = gst_video_dma_drm_fourcc_from_format(
            gst_video_format_from_string(g_value_get_string(gst_value_list_get_value(all, i))));
        if (!fourcc)
            continue;
        g_value_take_string(g_value_init(&name, G_TYPE_STRING),
                            gst_video_dma_drm_fourcc_to_string(fourcc, LINEAR_MODIFIER));
        gst_value_list_append_and_take_value(&names, &name);
    }
    GstCaps *caps = gst_caps_copy(formats);
    gst_caps_set_simple(caps, "format", G_TYPE_STRING, "DMA_DRM", NULL);
    gst_structure_take_value(gst_caps_get_structure(caps, 0), "drm-format", &names);
    return caps;
}

static gboolean parse_linear(const GstCaps *caps, GstVideoInfo *info)
{
    if (!gst_video_is_dma_drm_caps(caps))
        return gst_video_info_from_caps(info, caps);
    GstVideoInfoDmaDrm drm;
    return gst_video_info_dma_drm_from_caps(&drm, caps) && drm.drm_modifier == LINEAR_MODIFIER &&
           gst_video_info_dma_drm_to_video_info(&drm, info);
}
#else
static GstCaps *drm_caps(const GstCaps *formats)
{
    return gst_caps_new_empty();
}

static gboolean parse_linear(const GstCaps *caps, GstVideoInfo *info)
{
    return gst_video_info_from_caps(info, caps);
}
#endif

GstCaps *gpp_dmabuf_caps(const GstCaps *formats)
{
    GstCaps *caps = drm_caps(formats);
    gst_caps_append(caps, gst_caps_copy(formats));
    gst_caps_set_features_simple(caps,
                                 gst_caps_features_from_string(GST_CAPS_FEATURE_MEMORY_DMABUF));
    return caps;
}

gboolean gpp_dmabuf_parse_caps(const GstCaps *caps, GstVideoInfo *info, GError **error)
{
    if (parse_linear(caps, info))
        return TRUE;
    g_autofree char *text = gst_caps_to_string(caps);
    return gpp_fail(error, GPP_ERROR_NEGOTIATION,
                    "Cannot read dma-bufs with the caps %s; ask for a linear layout, or for system "
                    "memory with a video/x-raw filter",
                    text);
}
