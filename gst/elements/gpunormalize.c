/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/elements.h"
#include "gst/elements/transform.h"

typedef GppTransform GstGpuNormalize;
typedef GppTransformClass GstGpuNormalizeClass;

GType gst_gpu_normalize_get_type(void);
G_DEFINE_TYPE_WITH_CODE(GstGpuNormalize, gst_gpu_normalize, GPP_TYPE_TRANSFORM,
                        GPP_IMPLEMENT_VIDEO_DIRECTION)
GST_ELEMENT_REGISTER_DEFINE(gpunormalize, "gpunormalize", GST_RANK_NONE,
                            gst_gpu_normalize_get_type());

static void gst_gpu_normalize_class_init(GstGpuNormalizeClass *klass)
{
    gpp_transform_class_setup(klass, GPP_GROUP_EXECUTION | GPP_GROUP_SOURCE | GPP_GROUP_VALUES,
                              false);
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Video normaliser", "Filter/Converter/Video",
        "Converts and normalises video frames into tensors of their own size", GPP_AUTHOR);
}

static void gst_gpu_normalize_init(GstGpuNormalize *self)
{
}
