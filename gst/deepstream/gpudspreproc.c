/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-gpudspreproc
 * @title: gpudspreproc
 *
 * Stands where DeepStream's nvdspreprocess does. It passes the batch on, and attaches the tensor
 * that nvinfer is to run on.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 nvurisrcbin uri=file:///tmp/street.mp4 ! mux.sink_0 \
 *   nvstreammux name=mux batch-size=1 width=1920 height=1080 ! \
 *   gpudspreproc config=config_preprocess.txt ! \
 *   nvinfer config-file-path=config_infer.txt input-tensor-meta=1 ! fakesink
 * ]|
 */
#include <gst/base/gstbasetransform.h>
#include <math.h>

#include "config.h"
#include "gst/deepstream/batch.h"
#include "gst/deepstream/tensor-meta.h"
#include "gst/elements/client.h"
#include "gst/elements/elements.h"
#include "kernels/cuda/driver.h"
#include "lib/log.h"
#include "lib/memory/cuda-tensor-memory.h"
#include "lib/settings/text/numbers.h"

#define BATCH_CAPS "video/x-raw(memory:NVMM)"

G_DECLARE_FINAL_TYPE(GstGpuDsPreproc, gst_gpu_ds_preproc, GST, GPU_DS_PREPROC, GstBaseTransform)

struct _GstGpuDsPreproc {
    GstBaseTransform parent;
    GppClient client;
    GppDsBatch batch;

    /* As of the latest negotiation. */
    GArray *target_ids; /* of int */
    const char *tensor_name;
    int n_slots_asked;

    GArray *slots; /* of GppDsSlot, for one tensor */
};

G_DEFINE_TYPE(GstGpuDsPreproc, gst_gpu_ds_preproc, GST_TYPE_BASE_TRANSFORM)

static const GppRole role = {
    GPP_GROUP_EXECUTION | GPP_GROUP_SOURCE | GPP_GROUP_GEOMETRY | GPP_GROUP_VALUES |
        GPP_GROUP_REGIONS | GPP_GROUP_BATCH | GPP_GROUP_RECIPE | GPP_GROUP_DEEPSTREAM,
    .many_sources = true,
    .leaves_spare_slots = true,
};

static gboolean parse_target_ids(const char *text, GArray *ids, GError **error)
{
    g_autoptr(GArray) numbers = gpp_parse_numbers(text, error);
    for (guint i = 0; numbers && i < numbers->len; i++) {
        const double number = g_array_index(numbers, double, i);
        if (number < 0 || number > G_MAXINT || number != floor(number))
            return gpp_fail(error, GPP_ERROR_SETTINGS, "ids are whole numbers from 0 up");
        g_array_append_vals(ids, &(int){(int)number}, 1);
    }
    return numbers != NULL;
}

/* Without either of these, nvinfer would let the batch pass with no results. */
static gboolean read_destination(GstGpuDsPreproc *self, GError **error)
{
    const GppSettings *settings = self->client.engine.settings;
    const GppDeepStream *file = settings->deepstream;
    const char *ids = settings->keys.text[GPP_KEY_TARGET_IDS];
    const char *name = settings->keys.text[GPP_KEY_TENSOR_NAME];
    g_array_set_size(self->target_ids, 0);
    if (ids && !parse_target_ids(ids, self->target_ids, error)) {
        g_prefix_error(error, "target-ids=%.1000s: ", ids);
        return FALSE;
    }
    if (!ids && file)
        g_array_append_vals(self->target_ids, file->target_ids->data, file->target_ids->len);
    if (!self->target_ids->len)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "Nothing says who takes the tensor; set target-ids to nvinfer's "
                        "gie-unique-id");
    self->tensor_name = name || !file ? name : file->tensor_name;
    return self->tensor_name ||
           gpp_fail(error, GPP_ERROR_SETTINGS,
                    "The tensor has no name; set tensor-name to that of the model's input");
}

/* nvinfer hands the address to TensorRT unchecked. Only where there is no GPU at all can it be
 * meant for the CPU. */
static GstCaps *new_tensor_caps(const GppSettings *settings, GError **error)
{
    g_autoptr(GError) absence = NULL;
    const int backend = gpp_settings_number(settings, GPP_KEY_BACKEND);
    if (!gpp_cuda_load_driver(&absence) && absence->code == GPP_ERROR_UNAVAILABLE)
        return gst_caps_from_string("other/tensors");
    if (backend == GPP_AUTO || backend - 1 == GPP_BACKEND_CUDA)
        return gst_caps_from_string("other/tensors(memory:CUDATensor)");
    g_set_error(error, GPP_ERROR, GPP_ERROR_SETTINGS,
                "backend=%s: nvinfer needs the tensor in CUDA's memory; unset backend",
                gpp_enum_nick(GPP_ENUM_BACKEND, backend));
    return NULL;
}

static gboolean check_output(const GppOutput *output, GError **error)
{
    const GppLayout layout = output->shape.layout;
    if (layout != GPP_LAYOUT_NCHW && layout != GPP_LAYOUT_NHWC)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "layout=%s: nvinfer takes a picture for each slot; use nchw or nhwc",
                        gpp_layout_name(layout));
    return gpp_ds_has_type(output->encoding.type) ||
           gpp_fail(error, GPP_ERROR_SETTINGS,
                    "dtype=%s: DeepStream has no such type; use float32, float16, uint8 or int8",
                    gpp_enum_nick(GPP_ENUM_DTYPE, output->encoding.type));
}

/* A setting that warps only some regions would otherwise stop the stream when the first one comes.
 * nvinfer does not look at a tensor's size, and would give its model any other unchecked. */
static gboolean check_settings(const GppSettings *settings, GError **error)
{
    const char *warping =
        settings->lens                                                               ? "calibration"
        : settings->alignment.n_points                                               ? "align"
        : gpp_settings_number(settings, GPP_KEY_REGION_EDGE) != GPP_REGION_EDGE_CLIP ? "region-edge"
                                                                                     : NULL;
    if (warping)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "nvinfer cannot map boxes back from a warp; unset %s", warping);
    return !gpp_size_follows_pictures(settings) ||
           gpp_fail(error, GPP_ERROR_SETTINGS,
                    "nvinfer's input has one size, but this one would follow the pictures; set "
                    "width with fit=height, and unset size-multiple with fit=letterbox");
}

static gboolean negotiate(GstGpuDsPreproc *self, int n_slots, GError **error)
{
    GppEngine *engine = &self->client.engine;
    GppDemand demand = gpp_engine_demand_of_many(engine, 1, 0, 1);
    GppOutput output;
    demand.n_slots = n_slots;
    if (!read_destination(self, error) || !check_settings(engine->settings, error))
        return FALSE;
    g_autoptr(GstCaps) caps = new_tensor_caps(engine->settings, error);
    if (!caps || !gpp_negotiate(engine->settings, &demand, caps, &output, error))
        return FALSE;
    if (!check_output(&output, error)) {
        gpp_output_clear(&output);
        return FALSE;
    }
    gpp_engine_set_output(engine, &output, &demand, NULL, 0);
    self->n_slots_asked = n_slots;
    return TRUE;
}

/* Unless `batch-size` or the config limits it, one tensor takes all of a batch's slots. It grows by
 * half at the least, since its pool has to start again. */
static gboolean make_room(GstGpuDsPreproc *self, GError **error)
{
    const GppEngine *engine = &self->client.engine;
    if (engine->settings != engine->negotiated_settings && !negotiate(self, 1, error))
        return FALSE;
    if (engine->settings->model.batch_size || self->batch.most_slots <= self->n_slots_asked)
        return TRUE;

    const uint64_t slot_bytes = engine->output.product.size / engine->output.shape.batch_size;
    const int64_t limit = CLAMP((GPP_MAX_BUFFER_BYTES - 1) / slot_bytes, 1, GPP_MAX_SLOTS);
    const int n_slots = (int)MIN(MAX(self->batch.most_slots, self->n_slots_asked * 3 / 2), limit);
    return n_slots == self->n_slots_asked || negotiate(self, n_slots, error);
}

/* nvinfer takes a box back by a scale and two offsets, and keeps those as unsigned integers. */
static gboolean check_mapping(const GppMapping *mapping, GError **error)
{
    const GppRect scaled = mapping->scaled;
    if (mapping->orientation != GPP_ORIENTATION_IDENTITY)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "nvinfer cannot map boxes back from a turned or mirrored picture; unset "
                        "video-direction, and turn the video in front of the muxer");
    if (gpp_mapping_is_warp(mapping))
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "nvinfer cannot map boxes back from a warp; use upright regions");
    if (scaled.x < 0 || scaled.y < 0)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "nvinfer cannot map boxes back from a picture at the negative offset %d,%d "
                        "in its slot; use fit=letterbox, fit=stretch or anchor=top-left, or cut "
                        "the frame with crop",
                        scaled.x, scaled.y);
    return TRUE;
}

static gboolean describe_slots(GstGpuDsPreproc *self, const GppGeometry *geometry,
                               guint64 first_serial, GError **error)
{
    g_array_set_size(self->slots, geometry->n_slots);
    for (int i = 0; i < geometry->n_slots; i++) {
        const GppSlotInfo *slot = &geometry->slots[i];
        const GppDsFrame *frame = self->batch.frames->pdata[slot->frame.serial - first_serial];
        if (!check_mapping(&slot->mapping, error))
            return FALSE;
        g_array_index(self->slots, GppDsSlot, i) = (GppDsSlot){
            frame->meta, frame->objects->len ? frame->objects->pdata[slot->region_id] : NULL,
            slot->mapping.crop, slot->mapping.scaled};
    }
    return TRUE;
}

/* Pooled memory stays at its address, mapped or not. */
static void locate_tensor(GppDsTensor *tensor)
{
    GstMemory *memory = gst_buffer_peek_memory(tensor->buffer, 0);
    GstMapInfo map;
    if (gst_memory_is_type(memory, GPP_CUDA_TENSOR_MEMORY_TYPE)) {
        const GppCudaTensorMemory *on_gpu = (GppCudaTensorMemory *)memory;
        tensor->data = (void *)(uintptr_t)(on_gpu->pointer + memory->offset);
        tensor->gpu = on_gpu->device;
    } else if (gst_memory_map(memory, &map, GST_MAP_READ)) {
        tensor->data = map.data;
        gst_memory_unmap(memory, &map);
    }
}

static gboolean attach(GstGpuDsPreproc *self, GstBuffer *buffer, guint64 first_serial,
                       GError **error)
{
    const GppOutput *output = &self->client.engine.output;
    const GppGeometry *geometry = gpp_meta_get(buffer);
    if (!describe_slots(self, geometry, first_serial, error))
        return FALSE;

    int64_t sizes[GPP_MAX_RANK];
    gpp_shape_sizes(output->shape, sizes);
    GppDsTensor tensor = {
        .buffer = buffer,
        .size = output->product.size / output->shape.batch_size * geometry->n_slots,
        .type = output->encoding.type,
        .slot_sizes = {(int)sizes[1], (int)sizes[2], (int)sizes[3]},
        .keeps_aspect = output->model.scaling.fit != GPP_FIT_STRETCH,
        .slots = (const GppDsSlot *)self->slots->data,
        .n_slots = geometry->n_slots,
        .name = self->tensor_name,
        .target_ids = self->target_ids,
    };
    locate_tensor(&tensor);
    gpp_ds_attach_tensor(self->batch.meta, &tensor);
    return TRUE;
}

static gboolean push_frames(GstGpuDsPreproc *self, guint64 *first_serial, GError **error)
{
    for (int i = 0; i < self->batch.n_frames; i++) {
        GppDsFrame *frame = self->batch.frames->pdata[i];
        const GppInput input = {&frame->source, frame->surface,
                                .stream = (int)frame->meta->source_id,
                                .regions.boxes = frame->has_regions ? frame->regions : NULL};
        GppIntake intake;
        if (!gpp_engine_push(&self->client.engine, &input, &intake, error))
            return FALSE;
        *first_serial = intake.serial - i;
    }
    return TRUE;
}

/* A flow with no `error` has had its own posted. */
static GstFlowReturn process(GstGpuDsPreproc *self, GstBuffer *buffer, GError **error)
{
    GppEngine *engine = &self->client.engine;
    guint64 first_serial = 0;
    if (!gpp_engine_refresh(engine, error) ||
        !gpp_ds_batch_open(&self->batch, buffer, engine->settings, error) ||
        !make_room(self, error) || !push_frames(self, &first_serial, error))
        return GST_FLOW_ERROR;

    g_autoptr(GPtrArray) tensors = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref);
    GstFlowReturn flow;
    GstBuffer *tensor;
    while ((flow = gpp_client_pull(&self->client, &tensor)) == GST_FLOW_OK && tensor)
        g_ptr_array_add(tensors, tensor);

    /* nvinfer reads on a stream of its own and waits for nothing, and on another branch of a tee it
     * may look at the batch at any time. The engine holds no reference to the batch, which would
     * make elements downstream copy it, so the wait is needed after a failure too. */
    if (!gpp_memory_finish(&engine->memory, flow == GST_FLOW_OK ? error : NULL))
        return GST_FLOW_ERROR;
    for (guint i = 0; i < tensors->len && flow == GST_FLOW_OK; i++)
        if (!attach(self, tensors->pdata[i], first_serial, error))
            return GST_FLOW_ERROR;
    return flow;
}

/* The batch meta is changed in place even where the buffer is shared, as DeepStream's own elements
 * do it: a copy of the buffer would lose the tensors that it has. */
static GstFlowReturn transform_ip(GstBaseTransform *base, GstBuffer *buffer)
{
    GstGpuDsPreproc *self = GST_GPU_DS_PREPROC(base);
    if (gpp_buffer_is_gap(buffer))
        return GST_FLOW_OK;

    GError *error = NULL;
    nvds_set_input_system_timestamp(buffer, GST_ELEMENT_NAME(self));
    const GstFlowReturn flow = process(self, buffer, &error);
    gpp_engine_flush(&self->client.engine);
    gpp_ds_batch_close(&self->batch);
    nvds_set_output_system_timestamp(buffer, GST_ELEMENT_NAME(self));
    return error ? gpp_post_error(self, error) : flow;
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *input, GstCaps *output)
{
    GppDsBatch *batch = &GST_GPU_DS_PREPROC(base)->batch;
    gpp_ds_batch_set_caps(batch, input);
    /* For a muxer that was linked after the start. */
    gpp_ds_muxer_watch_upstream(batch->muxer_watch, base->sinkpad);
    return TRUE;
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    if (GST_EVENT_IS_SERIALIZED(event))
        gpp_ds_batch_see_event(&GST_GPU_DS_PREPROC(base)->batch, event);
    return GST_BASE_TRANSFORM_CLASS(gst_gpu_ds_preproc_parent_class)->sink_event(base, event);
}

static gboolean stop(GstBaseTransform *base)
{
    GstGpuDsPreproc *self = GST_GPU_DS_PREPROC(base);
    gpp_client_stop(&self->client);
    gpp_ds_batch_clear(&self->batch);
    gpp_ds_batch_init(&self->batch);
    return TRUE;
}

/* Nothing about the tensor depends on a neighbour, so wrong settings show before any camera opens.
 */
static gboolean start(GstBaseTransform *base)
{
    GstGpuDsPreproc *self = GST_GPU_DS_PREPROC(base);
    GError *error = NULL;
    if (!gpp_client_start(&self->client))
        return FALSE;
    gpp_ds_muxer_watch_upstream(self->batch.muxer_watch, base->sinkpad);
    if (negotiate(self, 1, &error))
        return TRUE;
    gpp_post_error(self, error);
    stop(base);
    return FALSE;
}

static void finalize(GObject *object)
{
    GstGpuDsPreproc *self = GST_GPU_DS_PREPROC(object);
    gpp_engine_clear(&self->client.engine);
    gpp_ds_batch_clear(&self->batch);
    g_array_unref(self->target_ids);
    g_array_unref(self->slots);
    G_OBJECT_CLASS(gst_gpu_ds_preproc_parent_class)->finalize(object);
}

static void gst_gpu_ds_preproc_init(GstGpuDsPreproc *self)
{
    gpp_client_init(&self->client, self, role, GST_BASE_TRANSFORM_SRC_PAD(self));
    gpp_ds_batch_init(&self->batch);
    self->target_ids = g_array_new(FALSE, FALSE, sizeof(int));
    self->slots = g_array_new(FALSE, FALSE, sizeof(GppDsSlot));
    gst_base_transform_set_passthrough(GST_BASE_TRANSFORM(self), TRUE);
}

static void gst_gpu_ds_preproc_class_init(GstGpuDsPreprocClass *klass)
{
    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(klass);
    G_OBJECT_CLASS(klass)->finalize = finalize;
    gpp_object_install_properties(klass, role.groups, offsetof(GstGpuDsPreproc, client));

    g_autoptr(GstCaps) caps = gst_caps_from_string(BATCH_CAPS);
    gst_element_class_add_pad_template(
        element, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
    gst_element_class_add_pad_template(
        element, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
    gst_element_class_set_static_metadata(
        element, "DeepStream batch to tensor", "Filter/Converter/Video",
        "Attaches the tensor for nvinfer to a DeepStream batch, in place of nvdspreprocess",
        GPP_AUTHOR);

    transform->start = start;
    transform->stop = stop;
    transform->set_caps = set_caps;
    transform->sink_event = sink_event;
    transform->transform_ip = transform_ip;
    transform->passthrough_on_same_caps = TRUE;
}

static gboolean plugin_init(GstPlugin *plugin)
{
    return gst_element_register(plugin, "gpudspreproc", GST_RANK_NONE,
                                gst_gpu_ds_preproc_get_type());
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, gpudspreproc,
                  "Hands gpupreproc's tensors to DeepStream", plugin_init, VERSION, "LGPL", PACKAGE,
                  PACKAGE_ORIGIN)
