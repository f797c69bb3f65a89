/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/deepstream/batch.h"

#include <math.h>
#include <nvbufsurface.h>

#include "lib/engine/video-caps.h"
#include "lib/memory/nvmm/surface.h"

enum {
    OUTLINE_WIDTH = 2,
    /* Far outside any frame, and yet a box's size cannot overflow. */
    FARTHEST_EDGE = 1 << 29,
};

typedef struct Camera {
    guint64 n_frames;
    GArray *rects; /* of GppRect; optional, in place of the config's */
} Camera;

static void free_camera(gpointer data)
{
    Camera *camera = data;
    g_clear_pointer(&camera->rects, g_array_unref);
    g_free(camera);
}

static Camera *camera_of(GppDsBatch *batch, guint source_id)
{
    Camera *camera = g_hash_table_lookup(batch->cameras, GUINT_TO_POINTER(source_id));
    if (!camera) {
        camera = g_new0(Camera, 1);
        g_hash_table_insert(batch->cameras, GUINT_TO_POINTER(source_id), camera);
    }
    return camera;
}

static void free_frame(gpointer data)
{
    GppDsFrame *frame = data;
    gpp_source_reset(&frame->source);
    g_array_unref(frame->regions);
    g_ptr_array_unref(frame->objects);
    g_free(frame);
}

void gpp_ds_batch_init(GppDsBatch *batch)
{
    *batch = (GppDsBatch){.frames = g_ptr_array_new_with_free_func(free_frame),
                          .muxer_watch = gpp_ds_muxer_watch_new(),
                          .cameras = g_hash_table_new_full(NULL, NULL, NULL, free_camera)};
}

void gpp_ds_batch_clear(GppDsBatch *batch)
{
    g_ptr_array_unref(batch->frames);
    gpp_ds_muxer_watch_free(batch->muxer_watch);
    g_hash_table_unref(batch->cameras);
    gst_clear_caps(&batch->caps);
}

void gpp_ds_batch_set_caps(GppDsBatch *batch, GstCaps *caps)
{
    gst_caps_replace(&batch->caps, caps);
    g_ptr_array_set_size(batch->frames, 0);
}

static gboolean read_number(const GstStructure *update, const char *name, guint index,
                            int32_t *number)
{
    g_autofree char *field = g_strdup_printf("%s_%u", name, index);
    guint value = 0;
    const gboolean found = gst_structure_get_uint(update, field, &value);
    *number = (int32_t)MIN(value, FARTHEST_EDGE);
    return found;
}

void gpp_ds_batch_see_event(GppDsBatch *batch, GstEvent *event)
{
    if (!gst_event_has_name(event, "nv-roi-update"))
        return;
    const GstStructure *update = gst_event_get_structure(event);
    const char *id = gst_structure_get_string(update, "stream_id");
    guint64 source_id;
    if (!id || !g_ascii_string_to_unsigned(id, 10, 0, G_MAXINT, &source_id, NULL))
        return;

    GArray *rects = g_array_new(FALSE, FALSE, sizeof(GppRect));
    for (GppRect r; read_number(update, "left", rects->len, &r.x) &&
                    read_number(update, "top", rects->len, &r.y) &&
                    read_number(update, "width", rects->len, &r.width) &&
                    read_number(update, "height", rects->len, &r.height);)
        g_array_append_val(rects, r);
    Camera *camera = camera_of(batch, (guint)source_id);
    g_clear_pointer(&camera->rects, g_array_unref);
    camera->rects = rects;
}

/* A descriptor that shows one frame of a batch. Only the SDK's header knows for certain how far
 * apart a batch's frames are. */
static NvBufSurface *new_single_surface(const NvBufSurface *whole, const NvDsFrameMeta *meta)
{
    NvBufSurface *single = g_memdup2(whole, sizeof *whole);
    single->batchSize = single->numFilled = 1;
    single->surfaceList += meta->batch_id;
    return single;
}

/* The newer muxer mixes sizes, under the caps of one of its sources. */
static gboolean describe_source(const GppDsBatch *batch, GppDsFrame *frame,
                                const NvBufSurface *single, GError **error)
{
    GppSource *source = &frame->source;
    const GppDsColor color =
        gpp_ds_muxer_watch_take(batch->muxer_watch, frame->meta, (const GppNvmmSurface *)single);
    const NvBufSurfaceParams *stored = single->surfaceList;
    const int width = (int)MIN(stored->width, G_MAXINT),
              height = (int)MIN(stored->height, G_MAXINT);
    if (source->video.format && source->video.info.width == width &&
        source->video.info.height == height && !memcmp(&color, &frame->color, sizeof color))
        return TRUE;

    g_autoptr(GstCaps) caps = gst_caps_copy(batch->caps);
    GstStructure *fields = gst_caps_get_structure(caps, 0);
    gst_structure_remove_field(fields, GPP_STREAM_COLORIMETRY);
    int stated_width = 0, stated_height = 0;
    gst_structure_get(fields, "width", G_TYPE_INT, &stated_width, "height", G_TYPE_INT,
                      &stated_height, NULL);
    if (width != stated_width || height != stated_height)
        gst_structure_remove_fields(fields, "pixel-aspect-ratio", "colorimetry", "chroma-site",
                                    NULL);
    gst_structure_set(fields, "width", G_TYPE_INT, width, "height", G_TYPE_INT, height, NULL);
    if (color.colorimetry)
        gst_structure_set(fields, "colorimetry", G_TYPE_STRING, color.colorimetry, NULL);
    if (color.stream_colorimetry)
        gst_structure_set(fields, GPP_STREAM_COLORIMETRY, G_TYPE_STRING, color.stream_colorimetry,
                          NULL);
    frame->color = color;
    return gpp_source_set_caps(source, caps, error);
}

static void add_region(GppDsFrame *frame, GppRect rect, GppRegionOrigin origin)
{
    const GppRegion region = {.rect = rect, .id = (int)frame->regions->len, .origin = origin};
    g_array_append_val(frame->regions, region);
}

/* What is not a number lands far outside. */
static int32_t round_edge(double edge)
{
    return (int32_t)fmin(fmax(floor(edge + 0.5), -FARTHEST_EDGE), FARTHEST_EDGE);
}

static GppRect rect_of(const NvOSD_RectParams *box)
{
    const int32_t x = round_edge(box->left), y = round_edge(box->top);
    return (GppRect){x, y, MAX(round_edge((double)box->left + box->width) - x, 0),
                     MAX(round_edge((double)box->top + box->height) - y, 0)};
}

static bool is_wanted(const NvDsObjectMeta *object, const GppSettings *settings,
                      const GppSourceRules *rules)
{
    if (!rules)
        return !settings->region_labels ||
               g_strv_contains((const char *const *)settings->region_labels, object->obj_label);
    const int detector = settings->deepstream->detector_id;
    return (detector < 0 || detector == object->unique_component_id) &&
           gpp_source_rules_accept(rules, rect_of(&object->rect_params), object->class_id);
}

static void choose_objects(GppDsFrame *frame, const GppSettings *settings,
                           const GppSourceRules *rules)
{
    for (const GList *link = frame->meta->obj_meta_list; link; link = link->next) {
        NvDsObjectMeta *object = link->data;
        if (!is_wanted(object, settings, rules))
            continue;
        add_region(frame, rect_of(&object->rect_params), GPP_REGION_OF_ROI);
        g_ptr_array_add(frame->objects, object);
    }
}

static void draw_outline(const GppDsBatch *batch, const GppDsFrame *frame, GppRect rect,
                         const double color[4])
{
    if (!gpp_rect_clip(rect, frame->source.visible, &rect))
        return;
    NvDsDisplayMeta *display = nvds_acquire_display_meta_from_pool(batch->meta);
    display->num_rects = 1;
    display->rect_params[0] = (NvOSD_RectParams){
        .left = rect.x,
        .top = rect.y,
        .width = rect.width,
        .height = rect.height,
        .border_width = OUTLINE_WIDTH,
        .border_color = {color[0], color[1], color[2], color[3]},
    };
    nvds_add_display_meta_to_frame(frame->meta, display);
}

/* `rules` is NULL where the properties choose. */
static void choose_regions(const GppDsBatch *batch, GppDsFrame *frame, const GppSettings *settings,
                           const GppSourceRules *rules)
{
    const bool on_objects = gpp_settings_number(settings, GPP_KEY_REGIONS) == GPP_REGIONS_META;
    frame->has_regions = on_objects || rules;
    if (on_objects)
        choose_objects(frame, settings, rules);
    if (!rules)
        return;
    for (guint i = 0; i < (rules->rects ? rules->rects->len : 1); i++) {
        const GppRect rect =
            rules->rects ? g_array_index(rules->rects, GppRect, i) : frame->source.visible;
        if (!on_objects)
            add_region(frame, rect, GPP_REGION_OF_SETTINGS);
        if (rules->draw)
            draw_outline(batch, frame, rect, rules->color);
    }
}

static GppDsFrame *take_frame(GppDsBatch *batch, const GppSettings *settings)
{
    if ((guint)batch->n_frames == batch->frames->len) {
        GppDsFrame *made = g_new0(GppDsFrame, 1);
        made->regions = g_array_new(FALSE, FALSE, sizeof(GppRegion));
        made->objects = g_ptr_array_new();
        g_ptr_array_add(batch->frames, made);
    }
    GppDsFrame *frame = batch->frames->pdata[batch->n_frames++];
    if (frame->source.settings != settings) {
        g_clear_pointer(&frame->source.settings, gpp_settings_unref);
        frame->source.settings = gpp_settings_ref(settings);
    }
    return frame;
}

static gboolean add_frame(GppDsBatch *batch, NvDsFrameMeta *meta, const NvBufSurface *whole,
                          const GppSettings *settings, const GppSourceRules *rules, GError **error)
{
    if (meta->batch_id >= whole->batchSize)
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "The batch meta names surface %u, but the batch has only %u",
                        meta->batch_id, whole->batchSize);

    GppDsFrame *frame = take_frame(batch, settings);
    frame->meta = meta;
    NvBufSurface *single = new_single_surface(whole, meta);
    frame->surface = gst_buffer_new_wrapped(single, sizeof *single);
    GST_BUFFER_PTS(frame->surface) = meta->buf_pts;
    if (!describe_source(batch, frame, single, error) ||
        !gpp_source_see_buffer(&frame->source, frame->surface, error))
        return FALSE;
    frame->source.n_frames = camera_of(batch, meta->source_id)->n_frames++;
    choose_regions(batch, frame, settings, rules);
    batch->most_slots +=
        frame->has_regions ? (int)frame->regions->len : gpp_regions_count(settings);
    return TRUE;
}

/* A config may leave a source out, or take only some of the batches. */
static gboolean add_frame_by_config(GppDsBatch *batch, NvDsFrameMeta *meta,
                                    const NvBufSurface *whole, const GppSettings *settings,
                                    GError **error)
{
    const GppSourceRules *listed =
        gpp_deepstream_source(settings->deepstream, (int)meta->source_id);
    if (!listed || batch->number % (listed->skipped_frames + UINT64_C(1)))
        return TRUE;
    if (listed->rects && !listed->rects->len)
        return gpp_fail(
            error, GPP_ERROR_SETTINGS,
            "config=%.1000s: source %u needs regions; add roi-params-src-%u to its group",
            settings->keys.text[GPP_KEY_CONFIG], meta->source_id, meta->source_id);

    GppSourceRules rules = *listed;
    GArray *moved = camera_of(batch, meta->source_id)->rects;
    if (rules.rects && moved)
        rules.rects = moved;
    return add_frame(batch, meta, whole, settings, &rules, error);
}

/* The tensor is made where the frames are, and nvinfer takes it only on its own GPU. */
static gboolean check_gpu(const GppNvmmSurface *surface, const GppSettings *settings,
                          GError **error)
{
    const int named = gpp_settings_number(settings, GPP_KEY_DEVICE);
    const int device = named < 0 && settings->deepstream ? settings->deepstream->device : named;
    if (device < 0 || surface->gpu == (uint32_t)device)
        return TRUE;
    return gpp_fail(error, GPP_ERROR_SETTINGS,
                    "The batch is on GPU %u, but %s=%d asks for a tensor on another GPU; give the "
                    "muxer, this element and nvinfer the same one",
                    surface->gpu, named < 0 ? "the config's gpu-id" : "device", device);
}

gboolean gpp_ds_batch_open(GppDsBatch *batch, GstBuffer *buffer, const GppSettings *settings,
                           GError **error)
{
    batch->meta = gst_buffer_get_nvds_batch_meta(buffer);
    if (!batch->meta)
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "The buffer has no DeepStream batch meta; put nvstreammux in front, or use "
                        "gpupreproc outside DeepStream");
    GstMapInfo map;
    if (!gst_buffer_map(buffer, &map, GST_MAP_READ))
        return gpp_fail(error, GPP_ERROR_FRAME, "The NVMM buffer cannot be mapped");

    const GppNvmmSurface *surface = gpp_nvmm_batch_in(map.data, map.size, error);
    const NvBufSurface *whole = (const NvBufSurface *)surface;
    const bool by_config = gpp_settings_regions_from_config(settings);
    gboolean opened = surface && check_gpu(surface, settings, error);
    if (opened && map.size < sizeof(NvBufSurface))
        opened = gpp_fail(error, GPP_ERROR_FRAME,
                          "The batch comes from an older DeepStream than gpudspreproc was built "
                          "with; build it again");

    /* Second stages on the branches of a tee share one batch meta. */
    nvds_acquire_meta_lock(batch->meta);
    for (const GList *link = batch->meta->frame_meta_list; link && opened; link = link->next)
        opened = by_config ? add_frame_by_config(batch, link->data, whole, settings, error)
                           : add_frame(batch, link->data, whole, settings, NULL, error);
    nvds_release_meta_lock(batch->meta);
    gst_buffer_unmap(buffer, &map);
    return opened;
}

void gpp_ds_batch_close(GppDsBatch *batch)
{
    for (int i = 0; i < batch->n_frames; i++) {
        GppDsFrame *frame = batch->frames->pdata[i];
        gst_clear_buffer(&frame->surface);
        g_array_set_size(frame->regions, 0);
        g_ptr_array_set_size(frame->objects, 0);
    }
    batch->meta = NULL;
    batch->n_frames = 0;
    batch->most_slots = 0;
    batch->number++;
}
