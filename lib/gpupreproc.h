/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For applications that take gpupreproc's tensors from an appsink, or make them with no pipeline.
 * pkg-config: gstreamer-gpupreproc-1.0. Include as <gst/gpupreproc/gpupreproc.h>. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

#define GST_GPU_PREPROC_API __attribute__((visibility("default")))

struct DLManagedTensor;
struct DLManagedTensorVersioned;

#define GST_GPU_PREPROC_TYPE_SLOT (gst_gpu_preproc_slot_get_type())

/**
 * GstGpuPreprocSlot:
 *
 * One picture of a tensor, and where it came from. It is immutable, and does not hold the tensor.
 * In a slot and in a frame, pixel j spans j to j + 1. Frame coordinates are those of the visible
 * frame as it is stored, before any orientation is applied.
 */
typedef struct _GstGpuPreprocSlot GstGpuPreprocSlot;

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
 * gst_gpu_preproc_tensor_copy_to_host:
 * @tensor: a tensor
 * @error: says why the data cannot be read or copied
 *
 * Unlike @tensor, the copy keeps no buffer from its pool, and DLPack consumers may write to it.
 *
 * Returns: (transfer full): a tensor in system memory of its own, or %NULL with @error set
 */
GST_GPU_PREPROC_API
GstGpuPreprocTensor *gst_gpu_preproc_tensor_copy_to_host(GstGpuPreprocTensor *tensor,
                                                         GError **error);

/**
 * gst_gpu_preproc_tensor_get_shape: (skip)
 * @tensor: a tensor
 *
 * Returns: a size for each axis, slowest first: N,C,H,W for "nchw" and N,H,W,C for "nhwc"
 */
GST_GPU_PREPROC_API
const gint64 *gst_gpu_preproc_tensor_get_shape(GstGpuPreprocTensor *tensor);

/**
 * gst_gpu_preproc_tensor_get_shape_and_rank: (rename-to gst_gpu_preproc_tensor_get_shape)
 * @tensor: a tensor
 * @rank: (out): the number of axes
 *
 * Returns: (array length=rank) (transfer none): a size for each axis, slowest first
 */
GST_GPU_PREPROC_API
const gint64 *gst_gpu_preproc_tensor_get_shape_and_rank(GstGpuPreprocTensor *tensor, gsize *rank);

/**
 * gst_gpu_preproc_tensor_get_layout:
 * @tensor: a tensor
 *
 * Returns: a value of the `layout` property, such as "nchw"
 */
GST_GPU_PREPROC_API
const gchar *gst_gpu_preproc_tensor_get_layout(GstGpuPreprocTensor *tensor);

/**
 * gst_gpu_preproc_tensor_get_dtype:
 * @tensor: a tensor
 *
 * Returns: a value of the `dtype` property, such as "float32"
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
 * gst_gpu_preproc_tensor_to_dlpack_versioned:
 * @tensor: a tensor
 * @stream: (nullable): as for gst_gpu_preproc_tensor_to_dlpack()
 * @error: says why the data cannot be reached
 *
 * The same for DLPack 1, whose flags say that the data is read-only or, from
 * gst_gpu_preproc_tensor_copy_to_host(), a copy.
 *
 * Returns: (type gpointer) (transfer none): a `DLManagedTensorVersioned`, or %NULL with @error set
 */
GST_GPU_PREPROC_API
struct DLManagedTensorVersioned *
gst_gpu_preproc_tensor_to_dlpack_versioned(GstGpuPreprocTensor *tensor, gpointer stream,
                                           GError **error);

/**
 * gst_gpu_preproc_tensor_get_n_slots:
 * @tensor: a tensor
 *
 * Returns: how many slots are in use; the rest of the batch is padding
 */
GST_GPU_PREPROC_API
guint gst_gpu_preproc_tensor_get_n_slots(GstGpuPreprocTensor *tensor);

/**
 * gst_gpu_preproc_tensor_get_slot:
 * @tensor: a tensor
 * @nth: counts the slots in use, which is not the index in the batch if a camera is absent
 *
 * Returns: (transfer full) (nullable): the slot, or %NULL past the last
 */
GST_GPU_PREPROC_API
GstGpuPreprocSlot *gst_gpu_preproc_tensor_get_slot(GstGpuPreprocTensor *tensor, guint nth);

/**
 * gst_gpu_preproc_buffer_get_n_slots:
 * @buffer: a tensor's buffer, video from gpuresize, or what a model made of either
 *
 * Returns: as gst_gpu_preproc_tensor_get_n_slots(); 0 for any other buffer
 */
GST_GPU_PREPROC_API
guint gst_gpu_preproc_buffer_get_n_slots(GstBuffer *buffer);

/**
 * gst_gpu_preproc_buffer_get_slot:
 * @buffer: as for gst_gpu_preproc_buffer_get_n_slots()
 * @nth: as for gst_gpu_preproc_tensor_get_slot()
 *
 * Returns: (transfer full) (nullable): the slot, or %NULL past the last
 */
GST_GPU_PREPROC_API
GstGpuPreprocSlot *gst_gpu_preproc_buffer_get_slot(GstBuffer *buffer, guint nth);

GST_GPU_PREPROC_API
GType gst_gpu_preproc_slot_get_type(void);

/**
 * gst_gpu_preproc_slot_copy:
 * @slot: a slot
 *
 * Returns: (transfer full): a copy
 */
GST_GPU_PREPROC_API
GstGpuPreprocSlot *gst_gpu_preproc_slot_copy(const GstGpuPreprocSlot *slot);

/**
 * gst_gpu_preproc_slot_free:
 * @slot: (transfer full): a slot
 */
GST_GPU_PREPROC_API
void gst_gpu_preproc_slot_free(GstGpuPreprocSlot *slot);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstGpuPreprocSlot, gst_gpu_preproc_slot_free)

/**
 * gst_gpu_preproc_slot_get_index:
 * @slot: a slot
 *
 * Returns: its index in the batch
 */
GST_GPU_PREPROC_API
gint gst_gpu_preproc_slot_get_index(const GstGpuPreprocSlot *slot);

/**
 * gst_gpu_preproc_slot_get_stream:
 * @slot: a slot
 *
 * Returns: its camera: the number of gpubatch's pad, else 0
 */
GST_GPU_PREPROC_API
gint gst_gpu_preproc_slot_get_stream(const GstGpuPreprocSlot *slot);

/**
 * gst_gpu_preproc_slot_get_region_id:
 * @slot: a slot
 *
 * Returns: the index of its region, or the id of the region's meta
 */
GST_GPU_PREPROC_API
gint gst_gpu_preproc_slot_get_region_id(const GstGpuPreprocSlot *slot);

/**
 * gst_gpu_preproc_slot_get_pts:
 * @slot: a slot
 *
 * Returns: its frame's timestamp; of a clip, the first frame's
 */
GST_GPU_PREPROC_API
GstClockTime gst_gpu_preproc_slot_get_pts(const GstGpuPreprocSlot *slot);

/**
 * gst_gpu_preproc_slot_get_size:
 * @slot: a slot
 * @width: (out): the width
 * @height: (out): the height
 *
 * Gives the size in pixels that the model saw, padding included. It relates a smaller mask, or a
 * grid of patches, to the slot.
 */
GST_GPU_PREPROC_API
void gst_gpu_preproc_slot_get_size(const GstGpuPreprocSlot *slot, gint *width, gint *height);

/**
 * gst_gpu_preproc_slot_get_source_rect:
 * @slot: a slot
 * @x: (out): the left edge
 * @y: (out): the top edge
 * @width: (out): the width
 * @height: (out): the height
 *
 * Gives the rectangle of the frame that the slot shows, or that bounds its quad. With a
 * `calibration` it is in the undistorted picture.
 */
GST_GPU_PREPROC_API
void gst_gpu_preproc_slot_get_source_rect(const GstGpuPreprocSlot *slot, gint *x, gint *y,
                                          gint *width, gint *height);

/**
 * gst_gpu_preproc_slot_get_matrix:
 * @slot: a slot
 *
 * The matrix takes (x, y, 1) in the slot to (x', y', w), which is (x' / w, y' / w) in the frame.
 * Like the source rectangle it is for the frame that entered the element, also where a gpuresize
 * had made that frame. No matrix holds a lens: with a `calibration` it leads to the undistorted
 * picture, and only the functions for points and boxes go on to the real frame.
 *
 * Returns: (array fixed-size=9) (transfer none): three rows of three
 */
GST_GPU_PREPROC_API
const gdouble *gst_gpu_preproc_slot_get_matrix(const GstGpuPreprocSlot *slot);

/**
 * gst_gpu_preproc_slot_get_frame:
 * @slot: a slot
 *
 * Returns: (transfer none) (nullable): the frame, or of a clip the last one, if `keep-frames` is
 * set
 */
GST_GPU_PREPROC_API
GstSample *gst_gpu_preproc_slot_get_frame(const GstGpuPreprocSlot *slot);

/**
 * gst_gpu_preproc_slot_points_to_frame:
 * @slot: a slot
 * @points: (type gpointer): x and y of each point
 * @n_points: how many points
 *
 * Maps points in place, as gst_gpu_preproc_point_to_frame() does. One that it refuses becomes NaN.
 *
 * Returns: how many were mapped
 */
GST_GPU_PREPROC_API
gsize gst_gpu_preproc_slot_points_to_frame(const GstGpuPreprocSlot *slot, gdouble *points,
                                           gsize n_points);

/**
 * gst_gpu_preproc_slot_boxes_to_frame:
 * @slot: a slot
 * @boxes: (type gpointer): x, y, width and height of each box
 * @n_boxes: how many boxes
 *
 * Maps boxes in place, as gst_gpu_preproc_box_to_frame() does. One that it refuses becomes NaN.
 *
 * Returns: how many were mapped
 */
GST_GPU_PREPROC_API
gsize gst_gpu_preproc_slot_boxes_to_frame(const GstGpuPreprocSlot *slot, gdouble *boxes,
                                          gsize n_boxes);

/**
 * gst_gpu_preproc_point_to_frame:
 * @buffer: a buffer with a `GstGpuPreprocMeta`: a tensor, or what a model made of one
 * @slot: index in the batch
 * @x: (inout): in the slot, where pixel j spans j to j + 1
 * @y: (inout): likewise
 *
 * Maps a point back through scaling, orientation, crop, warp and lens to the visible stored frame.
 * If that frame came from gpuresize, it goes on to that element's frame. A point in the padding
 * lands outside the source rectangle.
 *
 * Returns: %FALSE, with the point unchanged, if there is no such meta, the slot is not in use, the
 *   point is not finite, or another element may have moved the picture after gpuresize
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
 * Maps a box as gst_gpu_preproc_point_to_frame() maps points, and clips it to the region and the
 * frame. Through a warp it becomes the upright box round the result.
 *
 * Returns: %FALSE, with the box unchanged, in the same cases, and if it lies wholly in the padding
 */
GST_GPU_PREPROC_API
gboolean gst_gpu_preproc_box_to_frame(GstBuffer *buffer, gint slot, gdouble *x, gdouble *y,
                                      gdouble *width, gdouble *height);

#define GST_GPU_PREPROC_TYPE_REGION_LIST (gst_gpu_preproc_region_list_get_type())

/**
 * GstGpuPreprocRegionList:
 *
 * Regions of any shape for a #GstGpuPreprocProcessor, in the visible frame as it is stored. One
 * that is degenerate, not convex or not finite becomes a slot of padding.
 */
GST_GPU_PREPROC_API
G_DECLARE_FINAL_TYPE(GstGpuPreprocRegionList, gst_gpu_preproc_region_list, GST_GPU_PREPROC,
                     REGION_LIST, GObject)

/**
 * gst_gpu_preproc_region_list_new:
 *
 * Returns: (transfer full): an empty list
 */
GST_GPU_PREPROC_API
GstGpuPreprocRegionList *gst_gpu_preproc_region_list_new(void);

/**
 * gst_gpu_preproc_region_list_add_box:
 * @list: a list
 * @x: the left edge
 * @y: the top edge
 * @width: the width
 * @height: the height
 *
 * Adds an upright box, whose edges are rounded half up.
 */
GST_GPU_PREPROC_API
void gst_gpu_preproc_region_list_add_box(GstGpuPreprocRegionList *list, gdouble x, gdouble y,
                                         gdouble width, gdouble height);

/**
 * gst_gpu_preproc_region_list_add_rotated_box:
 * @list: a list
 * @center_x: the centre
 * @center_y: likewise
 * @width: the side that runs across the slot
 * @height: the side that runs down it
 * @degrees: clockwise on screen
 */
GST_GPU_PREPROC_API
void gst_gpu_preproc_region_list_add_rotated_box(GstGpuPreprocRegionList *list, gdouble center_x,
                                                 gdouble center_y, gdouble width, gdouble height,
                                                 gdouble degrees);

/**
 * gst_gpu_preproc_region_list_add_points:
 * @list: a list
 * @coordinates: (array length=n_coordinates): x and y of each point
 * @n_coordinates: twice the number of points
 *
 * With `align`, adds landmarks: one for each point of the template. Otherwise adds a quad, by the
 * four corners that become the slot's top left, top right, bottom right and bottom left.
 */
GST_GPU_PREPROC_API
void gst_gpu_preproc_region_list_add_points(GstGpuPreprocRegionList *list,
                                            const gdouble *coordinates, gsize n_coordinates);

#define GST_GPU_PREPROC_TYPE_PROCESSOR (gst_gpu_preproc_processor_get_type())

/**
 * GstGpuPreprocProcessor:
 *
 * Makes tensors with no pipeline. It has the properties of `gpupreproc`, but for those of batches
 * of frames and clips, and `caps` in place of an element downstream. Threads may share one, and
 * then take turns.
 */
GST_GPU_PREPROC_API
G_DECLARE_FINAL_TYPE(GstGpuPreprocProcessor, gst_gpu_preproc_processor, GST_GPU_PREPROC, PROCESSOR,
                     GObject)

/**
 * gst_gpu_preproc_processor_new:
 *
 * Initialises GStreamer, if the program has not.
 *
 * Returns: (transfer full): a processor, whose properties g_object_set() may change at any time
 */
GST_GPU_PREPROC_API
GstGpuPreprocProcessor *gst_gpu_preproc_processor_new(void);

/**
 * gst_gpu_preproc_processor_process:
 * @processor: a processor
 * @frame: video, in any format and memory that `gpupreproc` takes
 * @regions: (nullable): what gets a slot; %NULL leaves that to the properties
 * @error: names the property, region or frame at fault
 *
 * Slot i of the tensor is region i. There are exactly as many, none included, unless `batch-size`
 * asks for more.
 *
 * Returns: (transfer full): the tensor, which may outlive @processor, or %NULL with @error set
 */
GST_GPU_PREPROC_API
GstGpuPreprocTensor *gst_gpu_preproc_processor_process(GstGpuPreprocProcessor *processor,
                                                       GstSample *frame,
                                                       GstGpuPreprocRegionList *regions,
                                                       GError **error);

/**
 * gst_gpu_preproc_processor_process_pixels:
 * @processor: a processor
 * @pixels: an image in host memory, which is not read after the call
 * @format: the name of a #GstVideoFormat with one plane, such as "RGB", "BGR" or "GRAY8"
 * @width: in pixels
 * @height: likewise
 * @stride: bytes from one row to the next
 * @regions: (nullable): as for gst_gpu_preproc_processor_process()
 * @error: likewise
 *
 * Returns: (transfer full): the tensor, or %NULL with @error set
 */
GST_GPU_PREPROC_API
GstGpuPreprocTensor *
gst_gpu_preproc_processor_process_pixels(GstGpuPreprocProcessor *processor, gconstpointer pixels,
                                         const gchar *format, gint width, gint height, gint stride,
                                         GstGpuPreprocRegionList *regions, GError **error);

#define GST_GPU_PREPROC_TYPE_OUTPUT (gst_gpu_preproc_output_get_type())

/**
 * GstGpuPreprocOutput:
 *
 * One slot's share of one of a model's outputs, which `gpupostproc decoder=raw` has put on that
 * slot's frame. It is immutable, and may outlive the frame.
 */
GST_GPU_PREPROC_API
G_DECLARE_FINAL_TYPE(GstGpuPreprocOutput, gst_gpu_preproc_output, GST_GPU_PREPROC, OUTPUT, GObject)

/**
 * gst_gpu_preproc_buffer_get_n_outputs:
 * @frame: a frame from gpupostproc
 *
 * Returns: how many outputs it has: for each stage and each slot in turn, all of the model's
 */
GST_GPU_PREPROC_API
guint gst_gpu_preproc_buffer_get_n_outputs(GstBuffer *frame);

/**
 * gst_gpu_preproc_buffer_get_output:
 * @frame: a frame from gpupostproc
 * @nth: counts its outputs
 *
 * Returns: (transfer full) (nullable): the output, or %NULL past the last
 */
GST_GPU_PREPROC_API
GstGpuPreprocOutput *gst_gpu_preproc_buffer_get_output(GstBuffer *frame, guint nth);

/**
 * gst_gpu_preproc_output_get_name:
 * @output: an output
 *
 * Returns: its name in the model, or its number where that is not known
 */
GST_GPU_PREPROC_API
const gchar *gst_gpu_preproc_output_get_name(GstGpuPreprocOutput *output);

/**
 * gst_gpu_preproc_output_get_dtype:
 * @output: an output
 *
 * Returns: a name such as "float32" or "int64"
 */
GST_GPU_PREPROC_API
const gchar *gst_gpu_preproc_output_get_dtype(GstGpuPreprocOutput *output);

/**
 * gst_gpu_preproc_output_get_shape:
 * @output: an output
 * @rank: (out): how many axes there are
 *
 * Returns: (array length=rank) (transfer none): the sizes, slowest axis first and without the
 *   batch's. An output that has no axis for the batch is given whole to every slot.
 */
GST_GPU_PREPROC_API
const gint64 *gst_gpu_preproc_output_get_shape(GstGpuPreprocOutput *output, guint *rank);

/**
 * gst_gpu_preproc_output_get_size:
 * @output: an output
 *
 * Returns: its bytes, which include no padding
 */
GST_GPU_PREPROC_API
gsize gst_gpu_preproc_output_get_size(GstGpuPreprocOutput *output);

/**
 * gst_gpu_preproc_output_get_host_pointer:
 * @output: an output
 *
 * Returns: (transfer none): the data, which is read-only and valid while @output lives
 */
GST_GPU_PREPROC_API
gconstpointer gst_gpu_preproc_output_get_host_pointer(GstGpuPreprocOutput *output);

/**
 * gst_gpu_preproc_output_get_slot:
 * @output: an output
 *
 * Returns: (transfer full): the slot that it is for, which maps its coordinates to the frame
 */
GST_GPU_PREPROC_API
GstGpuPreprocSlot *gst_gpu_preproc_output_get_slot(GstGpuPreprocOutput *output);

G_END_DECLS
