/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/elements.h"
#include "gst/elements/transform.h"

typedef GppTransform GstGpuPreproc;
typedef GppTransformClass GstGpuPreprocClass;

GType gst_gpu_preproc_get_type(void);
G_DEFINE_TYPE_WITH_CODE(GstGpuPreproc, gst_gpu_preproc, GPP_TYPE_TRANSFORM,
                        GPP_IMPLEMENT_VIDEO_DIRECTION)
GST_ELEMENT_REGISTER_DEFINE(gpupreproc, "gpupreproc", GST_RANK_NONE, gst_gpu_preproc_get_type());

static void gst_gpu_preproc_class_init(GstGpuPreprocClass *klass)
{
    gpp_transform_class_setup(klass,
                              GPP_GROUP_EXECUTION | GPP_GROUP_SOURCE | GPP_GROUP_GEOMETRY |
                                  GPP_GROUP_VALUES | GPP_GROUP_REGIONS | GPP_GROUP_BATCH |
                                  GPP_GROUP_RECIPE,
                              false);
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Video to tensor", "Filter/Converter/Video/Scaler",
        "Resizes, converts and normalises video frames into tensors in one pass", GPP_AUTHOR);
}

static void gst_gpu_preproc_init(GstGpuPreproc *self)
{
}
