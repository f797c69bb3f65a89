/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The engine's client for applications that have no pipeline. */
#include "lib/engine/object.h"
#include "lib/engine/tensor-caps.h"
#include "lib/log.h"
#include "lib/region-list.h"
#include "lib/tensor.h"

#define GROUPS                                                                        \
    (GPP_GROUP_EXECUTION | GPP_GROUP_SOURCE | GPP_GROUP_GEOMETRY | GPP_GROUP_VALUES | \
     GPP_GROUP_REGIONS | GPP_GROUP_BATCH | GPP_GROUP_RECIPE)

enum {
    PROP_CAPS = GPP_FIRST_OWN_PROPERTY,
    /* Buffers may have this many times the slots that a call needs. */
    MOST_OVERSIZE = 8,
};

struct _GstGpuPreprocProcessor {
    GObject parent;
    GppEngine engine;
    GMutex lock; /* of all but the engine's properties */
    GppSource source;
    GstCaps *caps;
    bool is_stale; /* by `caps` or the source's */
};

G_DEFINE_TYPE(GstGpuPreprocProcessor, gst_gpu_preproc_processor, G_TYPE_OBJECT)

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GstGpuPreprocProcessor *self = GST_GPU_PREPROC_PROCESSOR(object);
    if (id != PROP_CAPS) {
        gpp_object_set_property(object, id, value, spec);
        return;
    }
    g_mutex_lock(&self->lock);
    gst_caps_replace(&self->caps, g_value_get_boxed(value));
    self->is_stale = true;
    g_mutex_unlock(&self->lock);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstGpuPreprocProcessor *self = GST_GPU_PREPROC_PROCESSOR(object);
    if (id != PROP_CAPS) {
        gpp_object_get_property(object, id, value, spec);
        return;
    }
    g_mutex_lock(&self->lock);
    g_value_set_boxed(value, self->caps);
    g_mutex_unlock(&self->lock);
}

static void finalize(GObject *object)
{
    GstGpuPreprocProcessor *self = GST_GPU_PREPROC_PROCESSOR(object);
    gpp_engine_clear(&self->engine);
    gpp_source_reset(&self->source);
    gst_clear_caps(&self->caps);
    g_mutex_clear(&self->lock);
    G_OBJECT_CLASS(gst_gpu_preproc_processor_parent_class)->finalize(object);
}

static void gst_gpu_preproc_processor_class_init(GstGpuPreprocProcessorClass *klass)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    gpp_object_install_properties(klass, GROUPS, G_STRUCT_OFFSET(GstGpuPreprocProcessor, engine));
    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->finalize = finalize;
    g_object_class_install_property(
        object_class, PROP_CAPS,
        g_param_spec_boxed("caps", NULL,
                           "What downstream would ask for, such as "
                           "other/tensors(memory:CUDATensor); unset gives system memory",
                           gst_caps_get_type(), G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS));
}

static void gst_gpu_preproc_processor_init(GstGpuPreprocProcessor *self)
{
    /* A program with no pipeline has no other reason to call this. */
    gst_init(NULL, NULL);
    g_mutex_init(&self->lock);
    gpp_engine_init(&self->engine, (GppRole){GROUPS}, NULL);
    gpp_source_reset(&self->source);
}

GstGpuPreprocProcessor *gst_gpu_preproc_processor_new(void)
{
    return g_object_new(GST_GPU_PREPROC_TYPE_PROCESSOR, NULL);
}

static gboolean refresh_settings(GstGpuPreprocProcessor *self, GError **error)
{
    GppEngine *engine = &self->engine;
    if (!(engine->settings ? gpp_engine_refresh(engine, error) : gpp_engine_start(engine, error)))
        return FALSE;
    g_clear_pointer(&self->source.settings, gpp_settings_unref);
    self->source.settings = gpp_settings_ref(engine->settings);
    if (gpp_settings_number(engine->settings, GPP_KEY_INTERVAL) != 1)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "interval is for streams; a processor takes every frame that it is given");
    return TRUE;
}

static gboolean see_frame(GstGpuPreprocProcessor *self, GstSample *frame, GError **error)
{
    const GstCaps *caps = gst_sample_get_caps(frame);
    GstBuffer *buffer = gst_sample_get_buffer(frame);
    if (!caps || !gst_caps_is_fixed(caps) || !buffer)
        return gpp_fail(error, GPP_ERROR_FRAME, "The sample has no fixed caps, or no buffer");
    if (!self->source.caps || !gst_caps_is_strictly_equal(caps, self->source.caps)) {
        self->is_stale = true;
        if (!gpp_source_set_caps(&self->source, caps, error)) {
            gst_clear_caps(&self->source.caps);
            return FALSE;
        }
    }
    return gpp_source_see_buffer(&self->source, buffer, error);
}

/* Buffers get spare slots, so that a number of regions that keeps changing keeps its pool. */
static gboolean negotiate(GstGpuPreprocProcessor *self, GppDemand *demand, int n_slots,
                          GError **error)
{
    g_autoptr(GstCaps) peer =
        self->caps ? gst_caps_ref(self->caps) : gst_caps_new_empty_simple("other/tensors");
    GppSource *source = &self->source;
    GppOutput output;
    demand->sets_batch_size = true;
    demand->n_slots = n_slots > 1 ? 1 << g_bit_storage(n_slots - 1) : 1;
    if (!gpp_negotiate(self->engine.settings, demand, peer, &output, NULL)) {
        demand->n_slots = MAX(n_slots, 1);
        if (!gpp_negotiate(self->engine.settings, demand, peer, &output, error))
            return FALSE;
    }
    gpp_engine_set_output(&self->engine, &output, demand, &source, 1);
    self->is_stale = false;
    return TRUE;
}

static gboolean prepare_output(GstGpuPreprocProcessor *self, const GppInput *input, int n_regions,
                               int *n_slots, GError **error)
{
    GppEngine *engine = &self->engine;
    const int fixed = gpp_settings_number(engine->settings, GPP_KEY_BATCH_SIZE);
    const int most = fixed ? fixed : GPP_MAX_SLOTS, capacity = engine->output.shape.batch_size;
    if (n_regions > most)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "There are %d regions, but %s %d", n_regions,
                        fixed ? "batch-size is" : "the limit is", most);
    *n_slots = fixed ? fixed : n_regions;

    GppDemand demand;
    gpp_engine_see_pictures(engine, input, 1);
    if (!gpp_engine_demand(engine, input->source, gpp_source_orientation(input->source), &demand,
                           error))
        return FALSE;
    if ((self->is_stale || gpp_engine_is_stale(engine, &demand) || *n_slots > capacity ||
         MAX(*n_slots, 1) * MOST_OVERSIZE < capacity) &&
        !negotiate(self, &demand, *n_slots, error))
        return FALSE;
    if (*n_slots > engine->output.shape.batch_size)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "There are %d regions, but caps allow only %d",
                        *n_slots, engine->output.shape.batch_size);

    GppGatherPolicy policy = engine->gatherer.policy;
    policy.n_slots = MAX(*n_slots, 1);
    gpp_gatherer_set_policy(&engine->gatherer, policy);
    return TRUE;
}

static GstGpuPreprocTensor *process(GstGpuPreprocProcessor *self, GstSample *frame,
                                    const GArray *outlines, GError **error)
{
    GppEngine *engine = &self->engine;
    if (!refresh_settings(self, error) || !see_frame(self, frame, error) ||
        (outlines && !gpp_outlines_check(outlines, engine->settings->alignment.n_points, error)))
        return NULL;

    GppInput input = {&self->source, gst_sample_get_buffer(frame), gst_sample_get_segment(frame),
                      .regions = {.outlines = outlines, .keep_places = true}};
    const int n_regions = gpp_engine_count_regions(engine, &input);
    int n_slots;
    if (!prepare_output(self, &input, n_regions, &n_slots, error))
        return NULL;

    /* With no region there is still a tensor, in the right memory. */
    g_autoptr(GArray) one_empty = n_regions ? NULL : g_array_set_size(gpp_outlines_new(), 1);
    input.regions.outlines = n_regions ? outlines : one_empty;
    g_autoptr(GstBuffer) buffer = NULL;
    GppIntake intake;
    GppTensorInfo info;
    if (!gpp_engine_push(engine, &input, &intake, error) ||
        gpp_engine_pull(engine, &buffer, error) != GST_FLOW_OK ||
        !gpp_tensor_info_from_caps(&info, engine->output.product.caps, error))
        return NULL;
    info.shape = engine->output.shape;
    info.shape.batch_size = n_slots;
    info.size = gpp_shape_bytes(info.shape, info.type);
    return gpp_tensor_new(buffer, info);
}

static GstGpuPreprocTensor *report(GstGpuPreprocTensor *tensor, GError *cause, GError **error)
{
    if (!tensor && !cause)
        cause = g_error_new_literal(GPP_ERROR, GPP_ERROR_NO_MEMORY, "No buffer could be had");
    if (cause)
        g_propagate_error(error, gpp_error_to_public(cause));
    return tensor;
}

GstGpuPreprocTensor *gst_gpu_preproc_processor_process(GstGpuPreprocProcessor *processor,
                                                       GstSample *frame,
                                                       GstGpuPreprocRegionList *regions,
                                                       GError **error)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_PROCESSOR(processor) && GST_IS_SAMPLE(frame), NULL);

    GError *cause = NULL;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&processor->lock);
    GstGpuPreprocTensor *tensor =
        process(processor, frame, gpp_region_list_outlines(regions), &cause);
    return report(tensor, cause, error);
}

static GstSample *wrap_pixels(gconstpointer pixels, const char *format, int width, int height,
                              int stride, bool copies, GError **error)
{
    GstVideoInfo info;
    const GstVideoFormat known = gst_video_format_from_string(format);
    if (known <= GST_VIDEO_FORMAT_ENCODED || gst_video_format_get_info(known)->n_planes != 1) {
        g_set_error(error, GPP_ERROR, GPP_ERROR_FRAME,
                    "\"%.40s\" is no format with one plane, such as RGB, BGR, RGBA or GRAY8",
                    format);
        return NULL;
    }
    if (MIN(width, height) < 1 || MAX(width, height) > GPP_MAX_SIDE || stride < 1) {
        g_set_error(error, GPP_ERROR, GPP_ERROR_FRAME,
                    "The image is %dx%d with a stride of %d, but sides lie between 1 and %d", width,
                    height, stride, GPP_MAX_SIDE);
        return NULL;
    }
    gst_video_info_set_format(&info, known, width, height);

    /* In a view of a larger image, nothing follows the last row's pixels. */
    const gsize row = MIN((gsize)width * GST_VIDEO_INFO_COMP_PSTRIDE(&info, 0), (gsize)stride);
    const gsize size = (gsize)stride * (height - 1) + (row ? row : (gsize)stride);
    g_autoptr(GstBuffer) buffer =
        copies ? gst_buffer_new_memdup(pixels, size)
               : gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, (gpointer)pixels, size, 0,
                                             size, NULL, NULL);
    GstVideoMeta *meta = gst_buffer_add_video_meta(buffer, 0, known, width, height);
    meta->stride[0] = stride;
    g_autoptr(GstCaps) caps =
        gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, format, "width", G_TYPE_INT,
                            width, "height", G_TYPE_INT, height, NULL);
    return gst_sample_new(buffer, caps, NULL, NULL);
}

GstGpuPreprocTensor *
gst_gpu_preproc_processor_process_pixels(GstGpuPreprocProcessor *processor, gconstpointer pixels,
                                         const gchar *format, gint width, gint height, gint stride,
                                         GstGpuPreprocRegionList *regions, GError **error)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_PROCESSOR(processor) && pixels && format, NULL);

    gboolean keeps_frames;
    GError *cause = NULL;
    g_object_get(processor, "keep-frames", &keeps_frames, NULL);
    g_autoptr(GstSample) frame =
        wrap_pixels(pixels, format, width, height, stride, keeps_frames, &cause);
    return frame ? gst_gpu_preproc_processor_process(processor, frame, regions, error)
                 : report(NULL, cause, error);
}
