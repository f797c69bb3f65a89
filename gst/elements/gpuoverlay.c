/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-gpuoverlay
 *
 * Draws a frame's regions, with their labels, landmarks and quads.
 *
 * |[
 * gst-launch-1.0 filesrc location=street.mp4 ! decodebin ! gpupreproc ! \
 *   gpuinfer model=yolo11n.onnx ! gpupostproc ! gpuoverlay ! videoconvert ! autovideosink
 * ]|
 */
#include <gst/base/gstbasetransform.h>
#include <math.h>

#include "gst/elements/canvas.h"
#include "gst/elements/elements.h"
#include "gst/elements/properties.h"
#include "gst/elements/upstream.h"
#include "lib/engine/detections.h"
#include "lib/engine/regions.h"
#include "lib/log.h"

#define DEFAULT_FONT "Sans"
/* Below this, a pose model takes a landmark to be out of sight. */
#define LEAST_LANDMARK_CONFIDENCE 0.5
#define SYSTEM_CAPS GST_VIDEO_CAPS_MAKE(GST_VIDEO_OVERLAY_COMPOSITION_BLEND_FORMATS)
#define TEMPLATE_CAPS SYSTEM_CAPS "; video/x-raw(ANY)"
#define GPU_OVERLAY(object) ((GstGpuOverlay *)(object))
#define FIELD(name) offsetof(GstGpuOverlay, options.name)

typedef struct Options {
    char *font;
    int line_width;
    bool show_labels, show_scores;
} Options;

typedef struct GstGpuOverlay {
    GstBaseTransform parent;
    Options options; /* under the object lock */
    GppCanvas *canvas;
    GstVideoInfo info;
    GppOrientation orientation;
    bool in_system_memory, downstream_composes;
    gint ask_downstream; /* atomic */
} GstGpuOverlay;

typedef GstBaseTransformClass GstGpuOverlayClass;

GType gst_gpu_overlay_get_type(void);
G_DEFINE_TYPE(GstGpuOverlay, gst_gpu_overlay, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(gpuoverlay, "gpuoverlay", GST_RANK_NONE, gst_gpu_overlay_get_type());
#define parent_class gst_gpu_overlay_parent_class

static void add_text(GString *text, const Options *options, const char *label, double score)
{
    if (!options->show_labels || !label || !*label)
        return;
    g_string_append_printf(text, "%s%s", text->len ? " · " : "", label);
    if (options->show_scores && score >= 0 && score <= 1)
        g_string_append_printf(text, " %ld%%", lround(100 * score));
}

static double read_confidence(const GstStructure *param)
{
    double confidence = NAN;
    if (param)
        gst_structure_get_double(param, "confidence", &confidence);
    return confidence;
}

static char *finish_text(const GString *text)
{
    return text->len ? g_utf8_make_valid(text->str, -1) : NULL;
}

static char *describe_region(GstVideoRegionOfInterestMeta *roi, const Options *options)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *type = g_quark_to_string(roi->roi_type);
    const GstStructure *detection = gst_video_region_of_interest_meta_get_param(roi, "detection");
    const GstStructure *first = gst_video_region_of_interest_meta_get_param(roi, "classification");
    /* A region that a classifier made is named after its class. */
    if (detection || !first || g_strcmp0(type, gst_structure_get_string(first, "label")))
        add_text(text, options, type, read_confidence(detection));
    for (const GList *param = roi->params; param; param = param->next)
        if (gst_structure_has_name(param->data, "classification"))
            add_text(text, options, gst_structure_get_string(param->data, "label"),
                     read_confidence(param->data));
    return finish_text(text);
}

static double number_at(const GValue *array, guint index, double otherwise)
{
    if (!array || !GST_VALUE_HOLDS_ARRAY(array) || index >= gst_value_array_get_size(array))
        return otherwise;
    GValue number = G_VALUE_INIT;
    g_value_init(&number, G_TYPE_DOUBLE);
    return g_value_transform(gst_value_array_get_value(array, index), &number)
               ? g_value_get_double(&number)
               : otherwise;
}

/* NULL if the region has no such parameter. */
static GArray *read_points(GstVideoRegionOfInterestMeta *roi, const char *name,
                           const GstVideoCropMeta *crop)
{
    const GstStructure *param = gst_video_region_of_interest_meta_get_param(roi, name);
    const int count = param ? gpp_param_points(param, &roi->meta, crop, NULL, 0) : 0;
    if (!count)
        return NULL;
    GArray *points = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(GppPoint)), count);
    gpp_param_points(param, &roi->meta, crop, (GppPoint *)points->data, count);
    const GValue *confidences = gst_structure_get_value(param, "confidences");
    for (int i = 0; i < count; i++)
        if (number_at(confidences, i, 1) < LEAST_LANDMARK_CONFIDENCE)
            g_array_index(points, GppPoint, i).x = NAN;
    return points;
}

static guint color_of_type(GQuark type)
{
    return type ? g_str_hash(g_quark_to_string(type)) : 0;
}

static GppFigure figure_of_region(GstVideoRegionOfInterestMeta *roi, const GstVideoCropMeta *crop,
                                  const Options *options)
{
    GppFigure figure = {gpp_roi_rect(roi, crop), color_of_type(roi->roi_type),
                        describe_region(roi, options)};
    const GstStructure *detection = gst_video_region_of_interest_meta_get_param(roi, "detection");
    int label_id;
    if (detection && gst_structure_get_int(detection, "label_id", &label_id))
        figure.color = label_id;
    figure.landmarks = read_points(roi, "landmarks", crop);
    g_autoptr(GArray) quad = read_points(roi, "quad", crop);
    figure.is_quad = quad && quad->len == 4;
    for (int i = 0; figure.is_quad && i < 4; i++)
        figure.quad[i] = g_array_index(quad, GppPoint, i);
    return figure;
}

static GppFigure figure_of_detection(const GppDetection *detection, const Options *options)
{
    g_autoptr(GString) text = g_string_new(NULL);
    add_text(text, options, g_quark_to_string(detection->type), detection->confidence);
    GppFigure figure = {detection->rect, color_of_type(detection->type), finish_text(text),
                        .is_quad = detection->is_oriented};
    memcpy(figure.quad, detection->quad.corner, sizeof figure.quad);
    return figure;
}

static void clear_figure(gpointer data)
{
    GppFigure *figure = data;
    g_free(figure->text);
    g_clear_pointer(&figure->landmarks, g_array_unref);
}

static GArray *list_figures(GstBuffer *buffer, const Options *options)
{
    GArray *figures = g_array_new(FALSE, FALSE, sizeof(GppFigure));
    g_array_set_clear_func(figures, clear_figure);
    const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(buffer);
    gpointer state = NULL;
    for (GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered(
                             buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));) {
        const GppFigure figure =
            figure_of_region((GstVideoRegionOfInterestMeta *)meta, crop, options);
        g_array_append_val(figures, figure);
    }
    GppDetectionWalk walk = gpp_detections_walk(buffer);
    for (GppDetection detection; gpp_detections_next(&walk, &detection);) {
        if (gpp_detection_find_roi(&walk, &detection))
            continue;
        const GppFigure figure = figure_of_detection(&detection, options);
        g_array_append_val(figures, figure);
    }
    return figures;
}

/* A frame has one composition, so ours joins any that is there. */
static void attach_composition(GstGpuOverlay *self, GstBuffer *buffer)
{
    GstVideoOverlayCompositionMeta *old = gst_buffer_get_video_overlay_composition_meta(buffer);
    g_autoptr(GstVideoOverlayComposition) composition =
        old ? gst_video_overlay_composition_copy(old->overlay)
            : gst_video_overlay_composition_new(NULL);
    gpp_canvas_compose(self->canvas, composition);
    if (!gst_video_overlay_composition_n_rectangles(composition))
        return;
    if (old)
        gst_buffer_remove_meta(buffer, &old->meta);
    gst_buffer_add_video_overlay_composition_meta(buffer, composition);
}

static gboolean blend(GstGpuOverlay *self, GstBuffer *buffer, GppRect visible, GError **error)
{
    GstVideoFrame frame;
    if (!gst_video_frame_map(&frame, &self->info, buffer,
                             GST_MAP_READWRITE | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "Cannot write to the frame, or it is smaller than its caps say; put "
                        "videoconvert before gpuoverlay, with another format after it");
    const bool blended = gpp_canvas_blend(self->canvas, &frame, visible.x, visible.y);
    gst_video_frame_unmap(&frame);
    return blended || gpp_fail(error, GPP_ERROR_NEGOTIATION,
                               "This GStreamer cannot blend into %s; put videoconvert before "
                               "gpuoverlay",
                               GST_VIDEO_INFO_NAME(&self->info));
}

static GppRect find_visible(const GstGpuOverlay *self, GstBuffer *buffer)
{
    const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(buffer);
    const GstVideoMeta *stored = gst_buffer_get_video_meta(buffer);
    GppRect visible = {0, 0, self->info.width, self->info.height};
    if (crop)
        gpp_rect_clip((GppRect){crop->x, crop->y, crop->width, crop->height},
                      stored ? (GppRect){0, 0, stored->width, stored->height} : visible, &visible);
    return visible;
}

static gboolean draw(GstGpuOverlay *self, GstBuffer *buffer, const Options *options, GError **error)
{
    g_autoptr(GArray) figures = list_figures(buffer, options);
    if (!figures->len || !gst_buffer_get_size(buffer))
        return TRUE;
    if (!self->canvas)
        self->canvas = gpp_canvas_new();
    const GppRect visible = find_visible(self, buffer);
    const GppCanvasStyle style = {options->font, options->line_width, self->orientation,
                                  (double)MAX(self->info.par_n, 1) / MAX(self->info.par_d, 1)};
    if (!gpp_canvas_draw(self->canvas, visible.width, visible.height, &style,
                         (GppFigure *)figures->data, figures->len, error))
        return FALSE;
    if (!self->downstream_composes)
        return blend(self, buffer, visible, error);
    attach_composition(self, buffer);
    return TRUE;
}

/* The base class asks downstream nothing when it works in place. */
static GstFlowReturn ask_downstream(GstGpuOverlay *self)
{
    GstPad *pad = GST_BASE_TRANSFORM_SRC_PAD(self);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, FALSE);
    const bool answered = gst_pad_peer_query(pad, query);
    self->downstream_composes =
        answered &&
        gst_query_find_allocation_meta(query, GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE, NULL);
    const bool flushing = !answered && GST_PAD_IS_FLUSHING(pad);
    if (!flushing && (self->downstream_composes || self->in_system_memory))
        return GST_FLOW_OK;

    g_atomic_int_set(&self->ask_downstream, true);
    if (flushing)
        return GST_FLOW_FLUSHING;
    g_autofree char *memory = gst_caps_features_to_string(gst_caps_get_features(caps, 0));
    return gpp_post_error(
        self, g_error_new(GPP_ERROR, GPP_ERROR_NEGOTIATION,
                          "The frames are in %s, and downstream takes no overlay composition; "
                          "bring them to system memory before gpuoverlay, with cudadownload, "
                          "nvvidconv or the like",
                          memory));
}

static GstFlowReturn transform_ip(GstBaseTransform *base, GstBuffer *buffer)
{
    GstGpuOverlay *self = GPU_OVERLAY(base);
    if (g_atomic_int_compare_and_exchange(&self->ask_downstream, true, false)) {
        const GstFlowReturn flow = ask_downstream(self);
        if (flow != GST_FLOW_OK)
            return flow;
    }
    GST_OBJECT_LOCK(self);
    Options options = self->options;
    g_autofree char *font = options.font = g_strdup(options.font);
    GST_OBJECT_UNLOCK(self);
    GError *error = NULL;
    return draw(self, buffer, &options, &error) ? GST_FLOW_OK : gpp_post_error(self, error);
}

/* Caps pass unchanged. Upstream is offered another memory than the system's only if downstream
 * says that it can compose on that, since a decoder picks its own memory wherever it may. */
static GstCaps *transform_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps,
                               GstCaps *filter)
{
    g_autoptr(GstCaps) usable = gst_caps_from_string(SYSTEM_CAPS);
    for (guint i = 0; i < gst_caps_get_size(caps); i++) {
        const GstCapsFeatures *features = gst_caps_get_features(caps, i);
        const bool composes = !gst_caps_features_is_any(features) &&
                              gst_caps_features_contains(
                                  features, GST_CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION);
        if (!composes)
            continue;
        GstCaps *plain = gst_caps_copy_nth(caps, i);
        gst_caps_features_remove(gst_caps_get_features(plain, 0),
                                 GST_CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION);
        usable = gst_caps_merge(gst_caps_merge(usable, gst_caps_copy_nth(caps, i)), plain);
    }
    g_autoptr(GstCaps) result =
        direction == GST_PAD_SINK ? gst_caps_ref(caps)
                                  : gst_caps_intersect_full(caps, usable, GST_CAPS_INTERSECT_FIRST);
    return filter ? gst_caps_intersect_full(filter, result, GST_CAPS_INTERSECT_FIRST)
                  : g_steal_pointer(&result);
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *caps, GstCaps *same)
{
    GstGpuOverlay *self = GPU_OVERLAY(base);
    const GstCapsFeatures *features = gst_caps_get_features(caps, 0);
    self->in_system_memory = true;
    for (guint i = 0; i < gst_caps_features_get_size(features); i++) {
        const char *feature = gst_caps_features_get_nth(features, i);
        if (g_str_has_prefix(feature, "memory:"))
            self->in_system_memory = g_str_equal(feature, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY);
    }
    g_atomic_int_set(&self->ask_downstream, true);
    return gst_video_info_from_caps(&self->info, caps);
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    GstGpuOverlay *self = GPU_OVERLAY(base);
    GstTagList *tags;
    GstVideoOrientationMethod method;
    if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START)
        self->orientation = GPP_ORIENTATION_IDENTITY;
    if (GST_EVENT_TYPE(event) == GST_EVENT_TAG) {
        gst_event_parse_tag(event, &tags);
        if (gst_video_orientation_from_tag(tags, &method))
            self->orientation = (GppOrientation)method;
    }
    return GST_BASE_TRANSFORM_CLASS(parent_class)->sink_event(base, event);
}

static gboolean src_event(GstBaseTransform *base, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_RECONFIGURE)
        g_atomic_int_set(&GPU_OVERLAY(base)->ask_downstream, true);
    return GST_BASE_TRANSFORM_CLASS(parent_class)->src_event(base, event);
}

static gboolean stop(GstBaseTransform *base)
{
    g_clear_pointer(&GPU_OVERLAY(base)->canvas, gpp_canvas_free);
    return TRUE;
}

static void finalize(GObject *object)
{
    g_free(GPU_OVERLAY(object)->options.font);
    G_OBJECT_CLASS(parent_class)->finalize(object);
}

static void install_properties(GObjectClass *klass)
{
    const GParamFlags flags =
        G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING;
    const GppFieldProperty properties[] = {
        {FIELD(font),
         g_param_spec_string("font-desc", "Font",
                             "Pango font, such as \"Sans Bold 14\"; with no size, that follows the "
                             "frame's",
                             DEFAULT_FONT, flags)},
        {FIELD(line_width),
         g_param_spec_int("line-width", "Line width", "In pixels; 0 follows the frame's size", 0,
                          256, 0, flags)},
        {FIELD(show_labels), g_param_spec_boolean("show-labels", "Show labels",
                                                  "Draw each region's label", TRUE, flags)},
        {FIELD(show_scores), g_param_spec_boolean("show-scores", "Show scores",
                                                  "Add its score to each label", TRUE, flags)},
    };
    gpp_install_field_properties(klass, properties, G_N_ELEMENTS(properties));
}

static void gst_gpu_overlay_class_init(GstGpuOverlayClass *klass)
{
    install_properties(G_OBJECT_CLASS(klass));
    G_OBJECT_CLASS(klass)->finalize = finalize;

    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    g_autoptr(GstCaps) caps = gst_caps_from_string(TEMPLATE_CAPS);
    gst_element_class_add_pad_template(
        element_class, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
    gst_element_class_add_pad_template(
        element_class, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
    gst_element_class_set_static_metadata(element_class, "Region overlay", "Filter/Editor/Video",
                                          "Draws regions, labels, landmarks and quads on video",
                                          GPP_AUTHOR);

    klass->transform_caps = transform_caps;
    klass->set_caps = set_caps;
    klass->sink_event = sink_event;
    klass->src_event = src_event;
    klass->transform_ip = transform_ip;
    klass->stop = stop;
}

static void gst_gpu_overlay_init(GstGpuOverlay *self)
{
    gpp_upstream_watch(GST_BASE_TRANSFORM_SINK_PAD(self));
}
