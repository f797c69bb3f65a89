/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/elements.h"
#include "gst/elements/transform.h"

typedef GppTransform GstGpuResize;
typedef GppTransformClass GstGpuResizeClass;

GType gst_gpu_resize_get_type(void);
G_DEFINE_TYPE_WITH_CODE(GstGpuResize, gst_gpu_resize, GPP_TYPE_TRANSFORM,
                        GPP_IMPLEMENT_VIDEO_DIRECTION)
GST_ELEMENT_REGISTER_DEFINE(gpuresize, "gpuresize", GST_RANK_NONE, gst_gpu_resize_get_type());

static void gst_gpu_resize_class_init(GstGpuResizeClass *klass)
{
    gpp_transform_class_setup(klass, GPP_GROUP_EXECUTION | GPP_GROUP_SOURCE | GPP_GROUP_GEOMETRY,
                              true);
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Video resizer for models", "Filter/Converter/Video/Scaler",
        "Resizes video frames to 8-bit RGB or grey as training code does", GPP_AUTHOR);
}

static void gst_gpu_resize_init(GstGpuResize *self)
{
}
