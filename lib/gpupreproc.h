/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For applications that take gpupreproc's tensors from an appsink.
 * pkg-config: gstreamer-gpupreproc-1.0. Include as <gst/gpupreproc/gpupreproc.h>. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

#define GST_GPU_PREPROC_API __attribute__((visibility("default")))

struct DLManagedTensor;

#define GST_GPU_PREPROC_TYPE_TENSOR (gst_gpu_preproc_tensor_get_type())

/**
 * GstGpuPreprocTensor:
 *
 * The tensor in a #GstSample. It keeps the sample's buffer from being used again, and may outlive
 * the pipeline. Its data is read-only. All functions may be called from any thread.
 */
GST_GPU_PREPROC_API
G_DECLARE_FINAL_TYPE(GstGpuPreprocTensor, gst_gpu_preproc_tensor, GST_GPU_PREPROC, TENSOR, GObject)

/**
 * gst_gpu_preproc_tensor_new_from_sample:
 * @sample: a sample with `other/tensors` caps, in any memory
 * @error: says why the sample holds no such tensor
 *
 * Copies nothing and never waits.
 *
 * Returns: (transfer full): the tensor, or %NULL with @error set
 */
GST_GPU_PREPROC_API
GstGpuPreprocTensor *gst_gpu_preproc_tensor_new_from_sample(GstSample *sample, GError **error);

/**
 * gst_gpu_preproc_tensor_get_shape:
 * @tensor: a tensor
 *
 * Returns: (array fixed-size=4) (transfer none): N,C,H,W or N,H,W,C, as the layout says
 */
GST_GPU_PREPROC_API
const gint64 *gst_gpu_preproc_tensor_get_shape(GstGpuPreprocTensor *tensor);

/**
 * gst_gpu_preproc_tensor_get_layout:
 * @tensor: a tensor
 *
 * Returns: "nchw" or "nhwc"
 */
GST_GPU_PREPROC_API
const gchar *gst_gpu_preproc_tensor_get_layout(GstGpuPreprocTensor *tensor);

/**
 * gst_gpu_preproc_tensor_get_dtype:
 * @tensor: a tensor
 *
 * Returns: "float32", "float16", "uint8" or "int8"
 */
GST_GPU_PREPROC_API
const gchar *gst_gpu_preproc_tensor_get_dtype(GstGpuPreprocTensor *tensor);

/**
 * gst_gpu_preproc_tensor_get_size:
 * @tensor: a tensor
 *
 * Returns: its bytes, which include no padding
 */
GST_GPU_PREPROC_API
gsize gst_gpu_preproc_tensor_get_size(GstGpuPreprocTensor *tensor);

/**
 * gst_gpu_preproc_tensor_get_host_pointer:
 * @tensor: a tensor
 * @error: says why the memory cannot be mapped
 *
 * For a tensor on a GPU, the first call waits for it and downloads it.
 *
 * Returns: (transfer none): the data, valid while @tensor lives, or %NULL with @error set
 */
GST_GPU_PREPROC_API
gconstpointer gst_gpu_preproc_tensor_get_host_pointer(GstGpuPreprocTensor *tensor, GError **error);

/**
 * gst_gpu_preproc_tensor_get_cuda_device:
 * @tensor: a tensor
 *
 * Returns: the index of the CUDA device that holds it, or -1 unless it is `memory:CUDATensor`
 */
GST_GPU_PREPROC_API
gint gst_gpu_preproc_tensor_get_cuda_device(GstGpuPreprocTensor *tensor);

/**
 * gst_gpu_preproc_tensor_get_cuda_pointer:
 * @tensor: a tensor
 * @stream: (nullable): the `cudaStream_t` or `CUstream` that will read it, of the device's primary
 *   context; %NULL is the default stream
 * @error: set if the tensor is not `memory:CUDATensor`, or if CUDA fails
 *
 * Makes later work on @stream wait until the tensor is written, without blocking the host. In turn
 * the memory is not used again before the work that is on @stream when @tensor is finalized has
 * finished, so @stream must outlive @tensor. Call it once for each stream that reads.
 *
 * Returns: (transfer none): a device pointer, valid in the primary context while @tensor lives, or
 *   %NULL with @error set
 */
GST_GPU_PREPROC_API
gconstpointer gst_gpu_preproc_tensor_get_cuda_pointer(GstGpuPreprocTensor *tensor, gpointer stream,
                                                      GError **error);

/**
 * gst_gpu_preproc_tensor_to_dlpack:
 * @tensor: a tensor
 * @stream: (nullable): as for gst_gpu_preproc_tensor_get_cuda_pointer(); not read for a tensor
 *   that is not `memory:CUDATensor`
 * @error: says why the data cannot be reached
 *
 * Exports a CUDA tensor in place, and any other as host memory. The export holds a reference to
 * @tensor until its `deleter` is called.
 *
 * Returns: (type gpointer) (transfer none): a `DLManagedTensor`, or %NULL with @error set
 */
GST_GPU_PREPROC_API
struct DLManagedTensor *gst_gpu_preproc_tensor_to_dlpack(GstGpuPreprocTensor *tensor,
                                                         gpointer stream, GError **error);

/**
 * gst_gpu_preproc_point_to_frame:
 * @buffer: a buffer with a `GstGpuPreprocMeta`: a tensor, or what a model made of one
 * @slot: index in the batch
 * @x: (inout): in the slot, where pixel j spans j to j + 1
 * @y: (inout): likewise
 *
 * Maps a point back through letterbox, scaling, turn and crop, to the visible stored frame. If that
 * frame came from gpuresize, it goes on to that element's frame. A point in the padding lands
 * outside the source rectangle.
 *
 * Returns: %FALSE, with the point unchanged, if there is no such meta, the slot is not in use, or
 *   another element changed the picture's size after gpuresize
 */
GST_GPU_PREPROC_API
gboolean gst_gpu_preproc_point_to_frame(GstBuffer *buffer, gint slot, gdouble *x, gdouble *y);

/**
 * gst_gpu_preproc_box_to_frame:
 * @buffer: as for gst_gpu_preproc_point_to_frame()
 * @slot: index in the batch
 * @x: (inout): the left edge
 * @y: (inout): the top edge
 * @width: (inout): the width
 * @height: (inout): the height
 *
 * Maps a box as gst_gpu_preproc_point_to_frame() maps points, and clips it to the source rectangle.
 * A box that lies wholly in the padding comes back with no area.
 *
 * Returns: %FALSE, with the box unchanged, in the same cases
 */
GST_GPU_PREPROC_API
gboolean gst_gpu_preproc_box_to_frame(GstBuffer *buffer, gint slot, gdouble *x, gdouble *y,
                                      gdouble *width, gdouble *height);

G_END_DECLS
