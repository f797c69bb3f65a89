/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The three elements with one video input. They differ only in their role. */
#include "gst/elements/elements.h"
#include "gst/elements/transform.h"

#define DEFINE_TRANSFORM(Type, type, element)                                      \
    typedef GppTransform Type;                                                     \
    typedef GppTransformClass Type##Class;                                         \
    GType type##_get_type(void);                                                   \
    G_DEFINE_TYPE_WITH_CODE(Type, type, GPP_TYPE_TRANSFORM,                        \
                            G_IMPLEMENT_INTERFACE(GST_TYPE_VIDEO_DIRECTION, NULL)) \
    static void type##_init(GppTransform *self)                                    \
    {                                                                              \
    }                                                                              \
    GST_ELEMENT_REGISTER_DEFINE(element, #element, GST_RANK_NONE, type##_get_type())

/**
 * SECTION:element-gpupreproc
 * @title: gpupreproc
 *
 * Turns video frames, or regions of them, into the tensors that a model takes.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc num-buffers=30 ! gpupreproc recipe=clip ! filesink location=clip.f32
 * ]|
 */
DEFINE_TRANSFORM(GstGpuPreproc, gst_gpu_preproc, gpupreproc);

static void gst_gpu_preproc_class_init(GstGpuPreprocClass *klass)
{
    gpp_transform_class_setup(klass,
                              (GppRole){GPP_GROUP_EXECUTION | GPP_GROUP_SOURCE |
                                        GPP_GROUP_GEOMETRY | GPP_GROUP_VALUES | GPP_GROUP_REGIONS |
                                        GPP_GROUP_BATCH | GPP_GROUP_TIME | GPP_GROUP_RECIPE});
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Video to tensor", "Filter/Converter/Video/Scaler",
        "Resizes, converts and normalises video frames into tensors in one pass", GPP_AUTHOR);
}

/**
 * SECTION:element-gpuresize
 * @title: gpuresize
 *
 * Resizes video as a model's training code does, for inference elements that normalise by
 * themselves.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! gpuresize recipe=ultralytics ! videoconvert ! autovideosink
 * ]|
 */
DEFINE_TRANSFORM(GstGpuResize, gst_gpu_resize, gpuresize);

static void gst_gpu_resize_class_init(GstGpuResizeClass *klass)
{
    gpp_transform_class_setup(klass, (GppRole){GPP_GROUP_EXECUTION | GPP_GROUP_SOURCE |
                                                   GPP_GROUP_GEOMETRY | GPP_GROUP_RECIPE,
                                               .makes_video = true});
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Video resizer for models", "Filter/Converter/Video/Scaler",
        "Resizes video frames to 8-bit RGB or grey as training code does", GPP_AUTHOR);
}

/**
 * SECTION:element-gpunormalize
 * @title: gpunormalize
 *
 * Turns video frames into tensors of their own size, and asks upstream for the model's.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc num-buffers=30 ! gpunormalize mean=0.5 std=0.5 ! filesink
 * location=x.f32
 * ]|
 */
DEFINE_TRANSFORM(GstGpuNormalize, gst_gpu_normalize, gpunormalize);

static void gst_gpu_normalize_class_init(GstGpuNormalizeClass *klass)
{
    gpp_transform_class_setup(klass, (GppRole){GPP_GROUP_EXECUTION | GPP_GROUP_SOURCE |
                                               GPP_GROUP_VALUES | GPP_GROUP_TIME});
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Video normaliser", "Filter/Converter/Video",
        "Converts and normalises video frames into tensors of their own size", GPP_AUTHOR);
}
