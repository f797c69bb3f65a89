/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/negotiate.h"

#include "lib/engine/offers.h"
#include "lib/engine/regions.h"
#include "lib/engine/tensor-caps.h"
#include "lib/engine/video-caps.h"

typedef struct Negotiation {
    const GppSettings *settings;
    const GppDemand *demand;
    GstCaps *offers;
    GppModelInput model;
} Negotiation;

static const char *caps_field(GppKey key)
{
    return key == GPP_KEY_DTYPE ? "types" : gpp_keys[key].name;
}

static bool has_dynamic_axes(const GstCaps *offers)
{
    /* 3:1:1:1 has two readings, and is far likelier to be the 1x1 one. */
    const char *first = gst_structure_get_string(gst_caps_get_structure(offers, 0), "dimensions");
    bool one_by_one = false;
    for (guint i = 0; first && i < gst_caps_get_size(offers); i++) {
        const GstStructure *offer = gst_caps_get_structure(offers, i);
        int width = 0, height = 0;
        if (g_strcmp0(gst_structure_get_string(offer, "dimensions"), first))
            return false;
        gst_structure_get(offer, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height, NULL);
        one_by_one |= width == 1 && height == 1;
    }
    return one_by_one;
}

#define DYNAMIC_AXES_HINT \
    "A size of 1x1 is how dynamic axes are reported: export the model with a fixed size"

static gboolean refuse(const Negotiation *n, const char *name, const char *value, const char *field,
                       GError **error)
{
    g_autofree char *allowed = gpp_offers_describe(n->offers, field);
    return gpp_fail(error, GPP_ERROR_NEGOTIATION, "%s=%s, but downstream takes only %s=%s%s", name,
                    value, field, allowed,
                    has_dynamic_axes(n->offers) ? ". " DYNAMIC_AXES_HINT : "");
}

static gboolean require_int(Negotiation *n, const char *name, const char *field, int value,
                            GError **error)
{
    if (gpp_offers_narrow_int(&n->offers, field, value))
        return TRUE;
    g_autofree char *text = g_strdup_printf("%d", value);
    return refuse(n, name, text, field, error);
}

static gboolean require_fraction(Negotiation *n, const char *field, int numerator, int denominator,
                                 GError **error)
{
    g_auto(GValue) value = G_VALUE_INIT;
    gst_value_set_fraction(g_value_init(&value, GST_TYPE_FRACTION), numerator, denominator);
    if (gpp_offers_narrow(&n->offers, field, &value))
        return TRUE;
    g_autofree char *name = g_strconcat("The output has ", field, NULL);
    g_autofree char *text = gst_value_serialize(&value);
    return refuse(n, name, text, field, error);
}

static int clip_step(const GppSettings *settings, int clip_length)
{
    const int step = gpp_settings_number(settings, GPP_KEY_CLIP_STEP);
    return step ? step : clip_length;
}

static bool frames_per_output(const GppSettings *settings, int batch_size, int clip_length,
                              int *frames, int *outputs)
{
    const bool batches = gpp_settings_number(settings, GPP_KEY_BATCH_FRAMES);
    const int taken = batches ? batch_size : MAX(clip_step(settings, clip_length), 1);
    const int regions = batches ? gpp_regions_count(settings) : 1;
    return regions && gst_util_fraction_multiply(gpp_settings_number(settings, GPP_KEY_INTERVAL), 1,
                                                 taken, regions, frames, outputs);
}

static gboolean require_rate(Negotiation *n, GppShape shape, GError **error)
{
    int frames, outputs, fps_n, fps_d;
    if (frames_per_output(n->settings, shape.batch_size, shape.clip_length, &frames, &outputs) &&
        gst_util_fraction_multiply(n->demand->fps_n, n->demand->fps_d, outputs, frames, &fps_n,
                                   &fps_d))
        return require_fraction(n, "framerate", fps_n, fps_d, error);
    return require_fraction(n, "framerate", 0, 1, error);
}

static bool wants_clips(const Negotiation *n)
{
    return n->model.clip_length || gpp_layout_has_time(n->model.layout);
}

static gboolean require_properties(Negotiation *n, GError **error)
{
    static const GppKey keys[] = {GPP_KEY_LAYOUT,     GPP_KEY_CHANNEL_ORDER, GPP_KEY_DTYPE,
                                  GPP_KEY_WIDTH,      GPP_KEY_HEIGHT,        GPP_KEY_BATCH_SIZE,
                                  GPP_KEY_CLIP_LENGTH};
    const bool sides_are_bounds =
        n->model.scaling.fit == GPP_FIT_LETTERBOX && gpp_size_follows_pictures(n->settings);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const GppKeyInfo *info = &gpp_keys[keys[i]];
        const char *field = caps_field(keys[i]);
        const int value = keys[i] == GPP_KEY_LAYOUT ? (int)n->model.layout
                                                    : gpp_settings_number(n->settings, keys[i]);
        const bool is_side = keys[i] == GPP_KEY_WIDTH || keys[i] == GPP_KEY_HEIGHT;
        if (!gpp_settings_given(n->settings, keys[i]) || (is_side && sides_are_bounds))
            continue;
        if (info->type != GPP_KEY_TYPE_ENUM) {
            if (!require_int(n, info->name, field, value, error))
                return FALSE;
            continue;
        }
        const char *nick = gpp_enum_nick(info->enumeration, value);
        if (!gpp_offers_narrow_text(&n->offers, field, nick))
            return refuse(n, info->name, nick, field, error);
    }
    return TRUE;
}

static int layout_of(const GstStructure *offer)
{
    int layout = GPP_N_LAYOUTS - 1;
    while (layout && g_strcmp0(gst_structure_get_string(offer, "layout"), gpp_layout_name(layout)))
        layout--;
    return layout;
}

/* Where one `dimensions` string still has several readings, the first layout is the one. */
static void drop_later_readings(Negotiation *n)
{
    n->offers = gst_caps_make_writable(n->offers);
    for (guint i = gst_caps_get_size(n->offers) - 1; i > 0; i--) {
        const GstStructure *offer = gst_caps_get_structure(n->offers, i);
        const GstStructure *before = gst_caps_get_structure(n->offers, i - 1);
        const char *dimensions = gst_structure_get_string(offer, "dimensions");
        if (dimensions && !g_strcmp0(dimensions, gst_structure_get_string(before, "dimensions")) &&
            layout_of(offer) > layout_of(before))
            gst_caps_remove_structure(n->offers, i);
    }
}

static gboolean collect_offers(Negotiation *n, const GstCaps *peer, GError **error)
{
    GppLayout *layout = &n->model.layout;
    const GppReadings readings = {wants_clips(n), *layout == GPP_LAYOUT_PATCHES,
                                  n->model.values.order == GPP_ORDER_GRADIENT};
    if (readings.clips && !readings.patches && !gpp_layout_has_time(*layout))
        *layout = *layout == GPP_LAYOUT_NHWC ? GPP_LAYOUT_NTHWC : GPP_LAYOUT_NTCHW;
    n->offers = gpp_offers_from_peer(peer, n->demand->video, readings,
                                     gpp_settings_backends(n->settings), error);
    if (!n->offers || !require_properties(n, error))
        return FALSE;

    const bool size_is_ours = gpp_settings_given(n->settings, GPP_KEY_WIDTH) ||
                              gpp_settings_given(n->settings, GPP_KEY_HEIGHT) ||
                              (n->demand->sizing == GPP_SIZING_SOURCE &&
                               n->demand->source.width * n->demand->source.height == 1);
    if (!size_is_ours && has_dynamic_axes(n->offers))
        return gpp_fail(
            error, GPP_ERROR_NEGOTIATION, "Downstream asks for dimensions=%s. " DYNAMIC_AXES_HINT,
            gst_structure_get_string(gst_caps_get_structure(n->offers, 0), "dimensions"));
    drop_later_readings(n);
    return TRUE;
}

static gboolean decide_size(Negotiation *n, GppOutput *output, GError **error)
{
    const GppDemand *demand = n->demand;
    const GppSizeRequest request = {n->settings, demand->sizing, demand->source, demand->pictures};
    return gpp_decide_size(&request, &n->offers, &n->model, &output->elastic, error);
}

/* The wish if downstream allows it, else the first of our values that it does; -1 if none. */
static int decide_enum(Negotiation *n, GppKey key, int wish, GError **error)
{
    const GppEnum which = gpp_keys[key].enumeration;
    const char *field = caps_field(key), *wished_nick = gpp_enum_nick(which, wish);
    if (gpp_offers_narrow_text(&n->offers, field, wished_nick))
        return wish;

    const GEnumClass *values = g_type_class_peek(gpp_enum_type(which));
    for (guint i = 0; i < values->n_values; i++)
        if (gpp_offers_narrow_text(&n->offers, field, values->values[i].value_nick))
            return values->values[i].value;

    g_autofree char *allowed = gpp_offers_describe(n->offers, field);
    g_set_error(error, GPP_ERROR, GPP_ERROR_NEGOTIATION,
                "Downstream takes only %s=%s, which is no possible %s", field, allowed,
                gpp_keys[key].name);
    return -1;
}

static gboolean decide_patch_number(Negotiation *n, GppKey key, int32_t *number, GError **error)
{
    const char *name = gpp_keys[key].name;
    const bool given = gpp_settings_given(n->settings, key);
    if (given || !*number)
        *number = gpp_settings_number(n->settings, key);
    if (given)
        return require_int(n, name, name, *number, error);
    *number = gpp_offers_take_nearest(&n->offers, name, *number);
    return TRUE;
}

/* Patches come before the size, which they make a multiple of their blocks where it is free. Other
 * layouts are decided after it. */
static gboolean decide_patches(Negotiation *n, GError **error)
{
    Negotiation trial = *n;
    gst_caps_ref(trial.offers);
    const int layout = decide_enum(&trial, GPP_KEY_LAYOUT, n->model.layout, NULL);
    gst_caps_unref(trial.offers);
    const GppKey given = gpp_given_patch_key(&n->settings->keys);
    if (layout != GPP_LAYOUT_PATCHES)
        return !given || layout < 0 ||
               gpp_fail(error, GPP_ERROR_SETTINGS, "%s=%d and %slayout=%s cannot combine",
                        gpp_keys[given].name, gpp_settings_number(n->settings, given),
                        gpp_settings_given(n->settings, GPP_KEY_LAYOUT) ? "" : "downstream's ",
                        gpp_layout_name(layout));

    GppPatches *patches = &n->model.patches;
    n->model.layout = decide_enum(n, GPP_KEY_LAYOUT, layout, NULL);
    if (!decide_patch_number(n, GPP_KEY_PATCH_SIZE, &patches->size, error) ||
        !decide_patch_number(n, GPP_KEY_PATCH_MERGE, &patches->merge, error) ||
        !decide_patch_number(n, GPP_KEY_PATCH_FRAMES, &patches->frames, error) ||
        !gpp_patches_check(*patches, error))
        return FALSE;
    const int32_t block = patches->size * patches->merge;
    int32_t *multiple = &n->model.size_rule.multiple;
    if (*multiple % block && gpp_settings_given(n->settings, GPP_KEY_SIZE_MULTIPLE))
        return gpp_fail(
            error, GPP_ERROR_SETTINGS,
            "size-multiple=%d and layout=patches cannot combine: with patch-size=%d and "
            "patch-merge=%d it must be a multiple of %d",
            *multiple, patches->size, patches->merge, block);
    if (!*multiple || *multiple % block)
        *multiple = block;
    return TRUE;
}

/* Rows and columns do not tell the picture's size, so they can only be checked. */
static gboolean require_patch_dimensions(Negotiation *n, GppShape shape, GError **error)
{
    for (guint i = 0; i < gst_caps_get_size(n->offers); i++) {
        const char *text =
            gst_structure_get_string(gst_caps_get_structure(n->offers, i), "dimensions");
        if (!text || gpp_dimensions_match(text, shape)) {
            gst_caps_take(&n->offers, gst_caps_copy_nth(n->offers, i));
            return TRUE;
        }
    }
    g_autofree char *own = gpp_dimensions_write(shape);
    return gpp_fail(
        error, GPP_ERROR_NEGOTIATION,
        "layout=patches with width=%d, height=%d and patch-size=%d gives dimensions=%s, "
        "but downstream takes only dimensions=%s; set those to the model's",
        shape.width, shape.height, shape.patches.size, own,
        gst_structure_get_string(gst_caps_get_structure(n->offers, 0), "dimensions"));
}

static GstCaps *first_offer(const Negotiation *n, GppOutput *output)
{
    output->storage = gpp_offers_storage(n->offers, 0, n->demand->video);
    return gst_caps_fixate(gst_caps_copy_nth(n->offers, 0));
}

static gboolean decide_batch_size(Negotiation *n, GError **error)
{
    const int n_pads = n->demand->n_pads;
    const int wish = n->model.batch_size && !n->demand->sets_batch_size ? n->model.batch_size
                                                                        : n->demand->n_slots;
    if (n_pads > 1 && wish >= n_pads) {
        g_auto(GValue) enough = G_VALUE_INIT;
        gst_value_set_int_range(g_value_init(&enough, GST_TYPE_INT_RANGE), n_pads, G_MAXINT);
        gpp_offers_narrow(&n->offers, "batch-size", &enough);
    }
    const int size = n->model.batch_size = gpp_offers_take_nearest(&n->offers, "batch-size", wish);
    if (size >= n_pads)
        return TRUE;
    const char *origin = size != wish                                          ? "downstream has "
                         : gpp_settings_given(n->settings, GPP_KEY_BATCH_SIZE) ? ""
                                                                               : "the config has ";
    return gpp_fail(error, GPP_ERROR_SETTINGS, "There are %d pads, but %sbatch-size=%d%s", n_pads,
                    origin, size,
                    size != wish ? "; export the model with a dynamic or larger batch" : "");
}

static bool makes_runs_of_frames(const GppSettings *settings)
{
    return !(settings->keys.absent_groups & GPP_GROUP_TIME);
}

/* Each slot of a clip follows one rectangle through time. */
static gboolean decide_clip_length(Negotiation *n, GppShape *shape, GError **error)
{
    const GppSettings *settings = n->settings;
    const char *layout = gpp_layout_name(shape->layout);
    const bool timed =
        shape->layout == GPP_LAYOUT_PATCHES
            ? n->model.clip_length || gpp_offers_take_nearest(&n->offers, "clip-length", 1) != 1
            : gpp_layout_has_time(shape->layout);
    if (!timed) {
        if (gpp_settings_given(settings, GPP_KEY_CLIP_LENGTH))
            return refuse(n, "A clip has layout", "ntchw, ncthw, nthwc or patches", "layout",
                          error);
        if (gpp_settings_given(settings, GPP_KEY_CLIP_STEP))
            return gpp_fail(error, GPP_ERROR_SETTINGS, "clip-step=%d needs clip-length",
                            clip_step(settings, 0));
        return TRUE;
    }

    if (!makes_runs_of_frames(settings))
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "layout=%s asks for a clip, which only gpupreproc and gpunormalize make",
                        layout);
    shape->clip_length = gpp_offers_agreed_int(n->offers, "clip-length");
    if (!shape->clip_length && n->model.clip_length)
        shape->clip_length =
            gpp_offers_take_nearest(&n->offers, "clip-length", n->model.clip_length);
    if (!shape->clip_length)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "layout=%s needs clip-length", layout);
    if (gpp_settings_number(settings, GPP_KEY_BATCH_FRAMES))
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "clip-length=%d and batch-frames=true cannot combine", shape->clip_length);
    if (gpp_settings_number(settings, GPP_KEY_REGIONS) == GPP_REGIONS_META)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "clip-length=%d and regions=meta cannot combine: nothing says which region "
                        "continues which",
                        shape->clip_length);
    if (gpp_regions_count(settings) > shape->batch_size)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "clip-length=%d needs a slot for each of the %d regions, but batch-size=%d",
                        shape->clip_length, gpp_regions_count(settings), shape->batch_size);
    return TRUE;
}

static gboolean decide_tensor(Negotiation *n, GppOutput *output, GError **error)
{
    GppModelInput *model = &n->model;
    const int layout = decide_enum(n, GPP_KEY_LAYOUT, model->layout, error);
    const int order =
        layout < 0 ? -1 : decide_enum(n, GPP_KEY_CHANNEL_ORDER, model->values.order, error);
    const int type = order < 0 ? -1 : decide_enum(n, GPP_KEY_DTYPE, model->values.type, error);
    if (type < 0 || !decide_batch_size(n, error))
        return FALSE;
    model->layout = layout;
    model->values.order = order;
    model->values.type = type;

    GppShape *shape = &output->shape;
    *shape = (GppShape){
        layout, model->width, model->height, gpp_order_channels(order), model->batch_size, 1};
    if (layout == GPP_LAYOUT_PATCHES)
        shape->patches = model->patches;
    if (!decide_clip_length(n, shape, error) || !gpp_shape_check(*shape, type, error) ||
        (layout == GPP_LAYOUT_PATCHES && !require_patch_dimensions(n, *shape, error)) ||
        !require_rate(n, *shape, error) || !gpp_settings_complete_values(n->settings, model, error))
        return FALSE;

    GppProduct *product = &output->product;
    product->target = gpp_shape_target(*shape, type);
    product->size = gpp_shape_bytes(*shape, type);
    product->caps = first_offer(n, output);
    gpp_tensor_caps_set_shape(gst_caps_get_structure(product->caps, 0), *shape);
    return gst_caps_can_intersect(product->caps, n->offers) ||
           gpp_fail(error, GPP_ERROR_NEGOTIATION,
                    "Downstream's caps give a size of the patches that is no integer");
}

static GppTarget video_target(const GstVideoInfo *info)
{
    GppTarget target = {.width = info->width, .height = info->height};
    const bool planar = GST_VIDEO_INFO_N_PLANES(info) > 1;
    target.pixel_elements = GST_VIDEO_INFO_COMP_PSTRIDE(info, 0);
    target.row_stride = info->stride[0];
    target.slot_stride = info->size;
    for (guint c = 0; c < MIN(GST_VIDEO_INFO_N_COMPONENTS(info), 3); c++)
        target.offset[c] = planar ? GST_VIDEO_INFO_COMP_OFFSET(info, c) : c;
    if (GST_VIDEO_INFO_IS_YUV(info)) {
        target.chroma_step = GST_VIDEO_INFO_COMP_PSTRIDE(info, 1);
        target.chroma_stride = info->stride[1];
    }
    return target;
}

/* Video holds pixels, so the mean that it could pad with is black. */
static void set_pixel_values(GppValues *values, const GstVideoInfo *info)
{
    values->order = GST_VIDEO_INFO_IS_GRAY(info)           ? GPP_ORDER_GRAY
                    : GST_VIDEO_INFO_COMP_POFFSET(info, 0) ? GPP_ORDER_BGR
                                                           : GPP_ORDER_RGB;
    values->type = GPP_TYPE_UINT8;
    values->zero_point = 0;
    for (int c = 0; c < 3; c++) {
        values->scale[c] = values->quant_scale[c] = values->std[c] = 1;
        values->mean[c] = 0;
    }
}

/* The colorimetry is downstream's, else what GStreamer would guess from the height. */
static gboolean decide_yuv(Negotiation *n, GError **error)
{
    gpp_offers_narrow_text(&n->offers, "colorimetry",
                           n->model.height > GPP_MOST_SD_ROWS ? "bt709" : "bt601");
    return gpp_offers_narrow_text(&n->offers, "chroma-site", "jpeg") ||
           refuse(n, "The output has chroma-site", "jpeg", "chroma-site", error);
}

static gboolean set_yuv_values(GppValues *values, const GstCaps *caps, GError **error)
{
    GppVideo video;
    if (!gpp_video_from_caps(&video, caps, error))
        return FALSE;
    values->order = GPP_ORDER_YUV;
    values->yuv_matrix = video.color.matrix;
    values->limited_yuv = !video.color.full_range;
    if (values->pad_with_mean)
        gpp_fill_channels(values->pad_color, 0);
    values->pad_with_mean = false;
    return TRUE;
}

static gboolean decide_video(Negotiation *n, GppOutput *output, GError **error)
{
    const GppVideo *input = n->demand->input;
    output->shape = (GppShape){GPP_LAYOUT_NHWC, n->model.width, n->model.height, 4, 1, 1};
    if (!gpp_shape_check(output->shape, GPP_TYPE_UINT8, error) ||
        !require_rate(n, output->shape, error) ||
        !require_fraction(n, "pixel-aspect-ratio", 1, 1, error))
        return FALSE;
    if (gpp_settings_number(n->settings, GPP_KEY_TONE_MAP) && !gpp_offers_narrow_to_sdr(&n->offers))
        return refuse(n, "The output is SDR in BT.709's gamut while tone-map", "true",
                      "colorimetry", error);
    const char *kindred = input->importer->kindred_feature;
    if (!gpp_offers_narrow_memory(&n->offers, input->importer->feature) &&
        !(kindred && gpp_offers_narrow_memory(&n->offers, kindred)))
        gpp_offers_narrow_memory(&n->offers, gpp_system_storage.feature);
    if (!gpp_offers_narrow_text(&n->offers, "format", input->format->name))
        gpp_offers_narrow_text(&n->offers, "format", "RGB");
    gpp_offers_narrow_text(&n->offers, "interlace-mode", "progressive");
    const bool yuv = gpp_offers_narrow_text(&n->offers, "format", "NV12") ||
                     gpp_offers_narrow_text(&n->offers, "format", "I420");
    if (yuv && !decide_yuv(n, error))
        return FALSE;

    GppProduct *product = &output->product;
    product->caps = first_offer(n, output);
    if (!gst_video_info_from_caps(&product->info, product->caps))
        return gpp_fail(error, GPP_ERROR_NEGOTIATION, "Downstream's video caps are not valid");
    product->is_video = true;
    product->size = product->info.size;
    product->target = video_target(&product->info);
    n->model.batch_size = 1;
    set_pixel_values(&n->model.values, &product->info);
    return !yuv || set_yuv_values(&n->model.values, product->caps, error);
}

gboolean gpp_output_check_warp(const GppModelInput *model, const char *cause, GError **error)
{
    const bool gradient = model->values.order == GPP_ORDER_GRADIENT;
    return (!gradient && !model->scaling.blur) ||
           gpp_fail(error, GPP_ERROR_SETTINGS,
                    "%s=%s and %s cannot combine, since that makes a warp; unset one of them",
                    gradient ? "channel-order" : "blur",
                    gradient ? "gradient" : GPP_NUMBER(model->scaling.blur), cause);
}

/* Refuses at the start what would otherwise fail with the first region that needs a warp. */
static gboolean check_warps(const Negotiation *n, GError **error)
{
    const GppSettings *settings = n->settings;
    const bool keeps_size =
        gpp_settings_number(settings, GPP_KEY_REGION_EDGE) != GPP_REGION_EDGE_CLIP;
    const char *cause = settings->lens                 ? "calibration"
                        : settings->alignment.n_points ? "align"
                        : keeps_size                   ? "a region-edge other than clip"
                                                       : NULL;
    return !cause || gpp_output_check_warp(&n->model, cause, error);
}

gboolean gpp_negotiate(const GppSettings *settings, const GppDemand *demand, const GstCaps *peer,
                       GppOutput *output, GError **error)
{
    Negotiation n = {settings, demand, NULL, settings->model};
    *output = (GppOutput){0};
    gboolean decided = collect_offers(&n, peer, error);
    if (decided) {
        /* The rate may depend on the shape, but is mostly the input's, and then comes first. */
        const GstStructure *first = gst_caps_get_structure(n.offers, 0);
        if (!wants_clips(&n) && !gpp_settings_number(settings, GPP_KEY_BATCH_FRAMES) &&
            !gpp_layout_has_time(layout_of(first)) &&
            !gst_structure_has_field(first, "clip-length"))
            require_rate(&n, (GppShape){0}, NULL);
        decided =
            (demand->video || decide_patches(&n, error)) && decide_size(&n, output, error) &&
            (demand->video ? decide_video(&n, output, error) : decide_tensor(&n, output, error)) &&
            check_warps(&n, error) && gpp_plan_encoding(&n.model.values, &output->encoding, error);
    }

    output->model = n.model;
    output->clip_step = clip_step(settings, output->shape.clip_length);
    if (decided && output->clip_step < output->shape.clip_length)
        output->overlap =
            gpp_shape_plan_overlap(output->shape, n.model.values.type, output->clip_step);
    gst_clear_caps(&n.offers);
    if (!decided)
        gpp_output_clear(output);
    return decided;
}

void gpp_output_clear(GppOutput *output)
{
    gst_clear_caps(&output->product.caps);
    g_clear_pointer(&output->overlap, g_array_unref);
    *output = (GppOutput){0};
}

gboolean gpp_peer_tensor_size(const GppSettings *settings, const GstCaps *peer, int *width,
                              int *height)
{
    const GppDemand demand = {.sizing = GPP_SIZING_FREE};
    Negotiation n = {settings, &demand, NULL, settings->model};
    const gboolean gathered = collect_offers(&n, peer, NULL);
    *width = gathered ? gpp_offers_agreed_int(n.offers, "width") : 0;
    *height = gathered ? gpp_offers_agreed_int(n.offers, "height") : 0;
    gst_clear_caps(&n.offers);
    return *width && *height;
}

bool gpp_peer_frames_per_output(const GppSettings *settings, const GstCaps *peer, int *frames,
                                int *outputs)
{
    const GppDemand demand = {.sizing = GPP_SIZING_FREE};
    Negotiation n = {settings, &demand, NULL, settings->model};
    int batch_size = n.model.batch_size ? n.model.batch_size : GPP_DEFAULT_BATCH_SIZE;
    int clip_length = MAX(n.model.clip_length, 1);
    if (makes_runs_of_frames(settings) && collect_offers(&n, peer, NULL)) {
        batch_size = gpp_offers_take_nearest(&n.offers, "batch-size", batch_size);
        clip_length = gpp_offers_take_nearest(&n.offers, "clip-length", clip_length);
    }
    gst_clear_caps(&n.offers);
    return frames_per_output(settings, batch_size, clip_length, frames, outputs);
}
