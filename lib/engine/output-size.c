/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/output-size.h"

#include <math.h>

#include "lib/engine/offers.h"

#define SIZE_SOURCES "set width and height, a recipe or a config with a fixed size, or link a model"

void gpp_pictures_add(GppPictures *pictures, GppExtent picture)
{
    const GppExtent wide = pictures->widest, tall = pictures->tallest;
    if (!wide.height || picture.width * wide.height > wide.width * picture.height)
        pictures->widest = picture;
    if (!tall.height || picture.width * tall.height < tall.width * picture.height)
        pictures->tallest = picture;
}

bool gpp_size_follows_pictures(const GppSettings *settings)
{
    const GppFit fit = settings->model.scaling.fit;
    return fit == GPP_FIT_HEIGHT
               ? !gpp_settings_given(settings, GPP_KEY_WIDTH)
               : fit == GPP_FIT_LETTERBOX && gpp_settings_given(settings, GPP_KEY_SIZE_MULTIPLE);
}

static int to_side(double size)
{
    return (int)CLAMP(floor(size + 0.5), 1, G_MAXINT);
}

/* A line past the limit on sides is squeezed, so that one odd box does not stop the stream. */
static GppExtent widened(const GppModelInput *start, GppExtent widest)
{
    const GppScaling *scaling = &start->scaling;
    const GppSizeRule *rule = &start->size_rule;
    const double height = scaling->fit_height ? scaling->fit_height : start->height;
    double width = gpp_round(widest.height ? height * widest.width / widest.height : 1,
                             start->rounds_width_down ? GPP_ROUNDING_DOWN : scaling->rounding);
    if (scaling->fit_width)
        width = MIN(width, scaling->fit_width);
    width = gpp_round_to_multiple(MAX(width, start->width), rule->multiple, GPP_ROUNDING_UP);
    const double most = gpp_round_to_multiple(
        rule->longest_edge ? rule->longest_edge : GPP_MAX_SIDE, rule->multiple, GPP_ROUNDING_DOWN);
    return (GppExtent){MIN(width, most), start->height};
}

static GppExtent shrunk(const GppModelInput *start, const GppPictures *pictures)
{
    GppRect wide = {0, 0, start->width, start->height}, tall = wide;
    if (pictures->widest.height) {
        gpp_fit_picture(&start->scaling, pictures->widest, start->width, start->height, &wide,
                        NULL);
        gpp_fit_picture(&start->scaling, pictures->tallest, start->width, start->height, &tall,
                        NULL);
    }
    const int32_t multiple = start->size_rule.multiple;
    return (GppExtent){
        gpp_round_to_multiple(MIN(wide.width, start->width), multiple, GPP_ROUNDING_UP),
        gpp_round_to_multiple(MIN(tall.height, start->height), multiple, GPP_ROUNDING_UP)};
}

static GppExtent size_for_pictures(const GppModelInput *start, const GppPictures *pictures)
{
    return start->scaling.fit == GPP_FIT_HEIGHT ? widened(start, pictures->widest)
                                                : shrunk(start, pictures);
}

bool gpp_elastic_size_changes(const GppElasticSize *elastic, const GppPictures *pictures)
{
    if (!elastic->wish.width)
        return false;
    const GppExtent size = size_for_pictures(&elastic->start, pictures);
    return size.width != elastic->wish.width || size.height != elastic->wish.height;
}

static int known_side(const GppSettings *settings, const GstCaps *offers, GppKey key)
{
    return gpp_settings_given(settings, key) ? gpp_settings_number(settings, key)
                                             : gpp_offers_agreed_int(offers, gpp_keys[key].name);
}

/* Fills in each side that is 0. `is_natural` tells that both follow the source. */
static gboolean complete_size(const GppSizeRequest *request, const GppModelInput *preset,
                              int *width, int *height, bool *is_natural, GError **error)
{
    /* With fit=height, the sides are independent. */
    const bool keeps_aspect =
        preset->width && preset->height && preset->scaling.fit != GPP_FIT_HEIGHT;
    if (!keeps_aspect || (!*width && !*height)) {
        *width = *width ? *width : preset->width;
        *height = *height ? *height : preset->height;
    }
    if (*width && *height)
        return TRUE;
    if (!keeps_aspect && request->sizing == GPP_SIZING_NO_SOURCE)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "The output size is unknown: " SIZE_SOURCES);

    *is_natural = !*width && !*height;
    if (*is_natural && preset->needs_size && !gpp_settings_given(request->settings, GPP_KEY_FIT))
        return gpp_fail(
            error, GPP_ERROR_SETTINGS,
            "The config asks for a letterbox (maintain-aspect-ratio=1), but its size is "
            "unknown: set width and height, add infer-dims to the file, or link a model");
    if (*is_natural) {
        const GppExtent size = gpp_size_by_rule(&preset->size_rule, request->source);
        *width = to_side(size.width);
        *height = to_side(size.height);
        return TRUE;
    }

    const GppExtent shape =
        keeps_aspect ? (GppExtent){preset->width, preset->height} : request->source;
    const int32_t multiple = preset->patches.size
                                 ? preset->size_rule.multiple
                                 : gpp_settings_number(request->settings, GPP_KEY_SIZE_MULTIPLE);
    int *other = *width ? height : width;
    *other = to_side(*width ? *width * shape.height / shape.width
                            : *height * shape.width / shape.height);
    if (!keeps_aspect)
        *other = to_side(gpp_round_to_multiple(*other, multiple, GPP_ROUNDING_HALF_EVEN));
    return TRUE;
}

/* When a range or list moves one side, the other follows it where it may. */
static void take_nearest(GstCaps **offers, int *width, int *height)
{
    const bool width_was_free = !gpp_offers_agreed_int(*offers, "width");
    const bool height_was_free = !gpp_offers_agreed_int(*offers, "height");
    g_autoptr(GstCaps) before = gst_caps_ref(*offers);
    const double aspect = (double)*width / *height;
    const int allowed_width = gpp_offers_take_nearest(offers, "width", *width);
    const int wished_height =
        allowed_width != *width && height_was_free ? to_side(allowed_width / aspect) : *height;
    *width = allowed_width;
    *height = gpp_offers_take_nearest(offers, "height", wished_height);
    if (*height != wished_height && width_was_free) {
        gst_caps_replace(offers, before);
        gpp_offers_narrow_int(offers, "height", *height);
        *width = gpp_offers_take_nearest(offers, "width", to_side(*height * aspect));
    }
}

static void set_size(const GppSettings *settings, int width, int height, GppModelInput *model)
{
    gpp_model_input_resize(model, width, height);
    if (gpp_settings_given(settings, GPP_KEY_FIT_WIDTH))
        model->scaling.fit_width = gpp_settings_number(settings, GPP_KEY_FIT_WIDTH);
    if (gpp_settings_given(settings, GPP_KEY_FIT_HEIGHT))
        model->scaling.fit_height = gpp_settings_number(settings, GPP_KEY_FIT_HEIGHT);
}

static gboolean require_size(GstCaps **offers, const char *cause, int width, int height,
                             GError **error)
{
    const char *const fields[] = {"width", "height"};
    const int sides[] = {width, height};
    for (int i = 0; i < 2; i++) {
        if (gpp_offers_narrow_int(offers, fields[i], sides[i]))
            continue;
        g_autofree char *allowed = gpp_offers_describe(*offers, fields[i]);
        return gpp_fail(error, GPP_ERROR_NEGOTIATION, "%s %s=%d, but downstream takes only %s=%s",
                        cause, fields[i], sides[i], fields[i], allowed);
    }
    return TRUE;
}

static gboolean decide_line(const GppSizeRequest *request, GstCaps **offers, GppModelInput *model,
                            GppElasticSize *elastic, GError **error)
{
    int height = known_side(request->settings, *offers, GPP_KEY_HEIGHT);
    height = height ? height : model->height;
    if (!height && request->sizing == GPP_SIZING_NO_SOURCE)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "fit=height needs a height: " SIZE_SOURCES);
    height = gpp_offers_take_nearest(offers, "height",
                                     height ? height : to_side(request->source.height));

    /* The preset's fit box, if it has one, is for another fit. */
    model->scaling.fit_width = model->scaling.fit_height = 0;
    set_size(request->settings, model->width, height, model);
    *elastic = (GppElasticSize){*model, size_for_pictures(model, &request->pictures)};
    model->width = gpp_offers_take_nearest(offers, "width", to_side(elastic->wish.width));
    return TRUE;
}

static gboolean shrink_letterbox(const GppSizeRequest *request, GstCaps **offers,
                                 GppModelInput *model, GppElasticSize *elastic, GError **error)
{
    GppScaling *scaling = &model->scaling;
    scaling->fit_width = scaling->fit_width ? scaling->fit_width : model->width;
    scaling->fit_height = scaling->fit_height ? scaling->fit_height : model->height;
    *elastic = (GppElasticSize){*model, size_for_pictures(model, &request->pictures)};
    model->width = to_side(elastic->wish.width);
    model->height = to_side(elastic->wish.height);
    g_autofree char *cause = g_strdup_printf("size-multiple=%d gives", model->size_rule.multiple);
    return require_size(offers, cause, model->width, model->height, error);
}

/* A size that something else has fixed must not go against these properties. */
static gboolean check_fixed_size(const GppSettings *settings, int width, int height, GError **error)
{
    const int multiple = gpp_settings_number(settings, GPP_KEY_SIZE_MULTIPLE);
    const int most = gpp_settings_number(settings, GPP_KEY_MAX_PIXELS);
    const int64_t pixels = (int64_t)width * height;
    const bool any_height = settings->model.scaling.fit == GPP_FIT_HEIGHT;
    GppKey broken = 0;
    if (multiple && (width % multiple || (height % multiple && !any_height)))
        broken = GPP_KEY_SIZE_MULTIPLE;
    else if (pixels < gpp_settings_number(settings, GPP_KEY_MIN_PIXELS))
        broken = GPP_KEY_MIN_PIXELS;
    else if (most && pixels > most)
        broken = GPP_KEY_MAX_PIXELS;
    return !broken ||
           gpp_fail(error, GPP_ERROR_SETTINGS,
                    "%s=%d cannot combine with width=%d and height=%d, which come from fit, "
                    "other properties, downstream, the config or the recipe; unset one of them",
                    gpp_keys[broken].name, gpp_settings_number(settings, broken), width, height);
}

/* The limit on sides is checked later too, but not with its cause. */
static gboolean check_budget(const GppSizeRequest *request, const GppModelInput *model,
                             GError **error)
{
    const int32_t least = model->size_rule.min_pixels;
    if (MAX(model->width, model->height) <= GPP_MAX_SIDE ||
        request->source.width * request->source.height >= least)
        return TRUE;
    return gpp_fail(error, GPP_ERROR_SETTINGS,
                    "min-pixels=%d gives width=%d and height=%d: the limit is %d on a side", least,
                    model->width, model->height, GPP_MAX_SIDE);
}

gboolean gpp_decide_size(const GppSizeRequest *request, GstCaps **offers, GppModelInput *model,
                         GppElasticSize *elastic, GError **error)
{
    const GppSettings *settings = request->settings;
    if (request->sizing == GPP_SIZING_SOURCE) {
        /* A model's own recipe reaches an element that does not scale too, for its values. */
        model->scaling = gpp_model_input_default().scaling;
        set_size(settings, to_side(request->source.width), to_side(request->source.height), model);
        return require_size(offers, "This element does not scale: the source has", model->width,
                            model->height, error);
    }

    int width = known_side(settings, *offers, GPP_KEY_WIDTH);
    int height = known_side(settings, *offers, GPP_KEY_HEIGHT);
    const bool follows = gpp_size_follows_pictures(settings);
    bool is_natural = false, decided;
    if (follows && model->scaling.fit == GPP_FIT_HEIGHT && !width) {
        decided = decide_line(request, offers, model, elastic, error);
    } else if ((decided = complete_size(request, model, &width, &height, &is_natural, error))) {
        const bool shrinks = follows && model->scaling.fit == GPP_FIT_LETTERBOX && !is_natural;
        const int natural_width = width, natural_height = height;
        if (!shrinks)
            take_nearest(offers, &width, &height);
        is_natural &= width == natural_width && height == natural_height;
        if (is_natural) {
            model->width = width;
            model->height = height;
        }
        set_size(settings, width, height, model);
        decided = !shrinks || shrink_letterbox(request, offers, model, elastic, error);
    }
    return decided && (is_natural ? check_budget(request, model, error)
                                  : check_fixed_size(settings, model->width, model->height, error));
}
