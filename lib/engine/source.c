/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/source.h"

#include "lib/engine/video-caps.h"

void gpp_source_reset(GppSource *source)
{
    g_clear_pointer(&source->settings, gpp_settings_unref);
    gst_clear_caps(&source->caps);
    gst_clear_tag_list(&source->orientation_tags);
    *source = (GppSource){0};
}

gboolean gpp_source_set_caps(GppSource *source, const GstCaps *caps, GError **error)
{
    if (!gpp_video_from_caps(&source->video, caps, error)) {
        source->video.format = NULL;
        return FALSE;
    }
    gst_caps_replace(&source->caps, (GstCaps *)caps);
    source->visible = (GppRect){0, 0, source->video.info.width, source->video.info.height};

    const GstVideoColorimetry stated = gpp_stated_colorimetry(caps);
    source->states_range = stated.range != GST_VIDEO_COLOR_RANGE_UNKNOWN;

    /* Limited range proves nothing: containers say that where they have no word for it. */
    const GstVideoColorimetry coded = gpp_stream_colorimetry(caps);
    source->stream_states_matrix = source->video.states_matrix && coded.matrix == stated.matrix;
    source->stream_states_full_range =
        source->video.color.full_range && coded.range == GST_VIDEO_COLOR_RANGE_0_255;
    return TRUE;
}

/* A direction that is set leaves the tag for downstream, unless it is the tag's own. */
static GppOrientation left_for_downstream(const GppSource *source)
{
    return gpp_source_orientation(source) == source->tagged ? GPP_ORIENTATION_IDENTITY
                                                            : source->tagged;
}

static GstEvent *new_tag_event(const GstTagList *tags, bool upright)
{
    GstTagList *copy = gst_tag_list_copy(tags);
    if (upright)
        gst_tag_list_add(copy, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0", NULL);
    return gst_event_new_tag(copy);
}

/* A list without an orientation changes nothing: parsers send those to update a bit rate. */
static GstEvent *handle_tags(GppSource *source, GstEvent *event)
{
    GstTagList *tags;
    GstVideoOrientationMethod method;
    gst_event_parse_tag(event, &tags);
    if (!gst_video_orientation_from_tag(tags, &method))
        return event;

    if (!source->orientation_tags || gst_tag_list_get_scope(tags) == GST_TAG_SCOPE_STREAM ||
        gst_tag_list_get_scope(source->orientation_tags) == GST_TAG_SCOPE_GLOBAL) {
        gst_tag_list_replace(&source->orientation_tags, tags);
        source->tagged = (GppOrientation)method;
        source->passed_on = left_for_downstream(source);
    }
    if (left_for_downstream(source) != GPP_ORIENTATION_IDENTITY)
        return event;

    GstEvent *upright = new_tag_event(tags, true);
    gst_event_set_seqnum(upright, gst_event_get_seqnum(event));
    gst_event_unref(event);
    return upright;
}

GstEvent *gpp_source_handle_event(GppSource *source, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_TAG)
        return handle_tags(source, event);
    if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START) {
        gst_clear_tag_list(&source->orientation_tags);
        source->tagged = source->passed_on = GPP_ORIENTATION_IDENTITY;
    }
    return event;
}

GstEvent *gpp_source_tag_update(GppSource *source)
{
    const GppOrientation left = left_for_downstream(source);
    if (left == source->passed_on)
        return NULL;
    source->passed_on = left;
    return new_tag_event(source->orientation_tags, left == GPP_ORIENTATION_IDENTITY);
}

static gboolean check_window(const GppSource *source, GError **error)
{
    const GppSettings *settings = source->settings;
    const GppFormat *format = source->video.format;
    const int top_code = (1 << format->bits) - 1;
    if (!gpp_settings_given(settings, GPP_KEY_WINDOW))
        return TRUE;
    if (format->family != GPP_FAMILY_GRAY)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "window=%s is for grey input, but this is %s",
                        settings->keys.text[GPP_KEY_WINDOW], format->name);
    if (settings->window_high > top_code)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "window=%s goes past %d, the highest code of %s",
                        settings->keys.text[GPP_KEY_WINDOW], top_code, format->name);
    return TRUE;
}

static gboolean find_visible(GppSource *source, GstBuffer *buffer, GError **error)
{
    const GstVideoInfo *info = &source->video.info;
    const GstVideoMeta *stored = gst_buffer_get_video_meta(buffer);
    const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(buffer);
    const guint64 width = stored ? stored->width : (guint)info->width;
    const guint64 height = stored ? stored->height : (guint)info->height;

    /* Some decoders attach a crop meta of zeros to say that there is none. */
    if (!crop || !(crop->x | crop->y | crop->width | crop->height)) {
        source->visible = (GppRect){0, 0, info->width, info->height};
        if (width >= (guint)info->width && height >= (guint)info->height)
            return TRUE;
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "The buffer's video meta says %ux%u, but its caps say %dx%d", (guint)width,
                        (guint)height, info->width, info->height);
    }

    if (!crop->width || !crop->height || (guint64)crop->x + crop->width > MIN(width, G_MAXINT) ||
        (guint64)crop->y + crop->height > MIN(height, G_MAXINT))
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "The buffer's crop meta %u,%u,%u,%u does not lie within its %ux%u frame",
                        crop->x, crop->y, crop->width, crop->height, (guint)width, (guint)height);
    source->visible = (GppRect){crop->x, crop->y, crop->width, crop->height};
    return TRUE;
}

static gboolean check_lens(const GppSource *source, GError **error)
{
    const GppSettings *settings = source->settings;
    if (!settings->lens ||
        gpp_lens_check_size(settings->lens, source->visible.width, source->visible.height, error))
        return TRUE;
    g_prefix_error(error, "calibration=%.1000s: ", settings->keys.text[GPP_KEY_CALIBRATION]);
    return FALSE;
}

gboolean gpp_source_see_buffer(GppSource *source, GstBuffer *buffer, GError **error)
{
    return check_window(source, error) && find_visible(source, buffer, error) &&
           check_lens(source, error);
}

GppOrientation gpp_source_orientation(const GppSource *source)
{
    const int named = gpp_settings_number(source->settings, GPP_KEY_VIDEO_DIRECTION);
    return named == GST_VIDEO_ORIENTATION_AUTO ? source->tagged : (GppOrientation)named;
}

double gpp_source_pixel_aspect(const GppSource *source)
{
    const GstVideoInfo *info = &source->video.info;
    return info->par_n > 0 && info->par_d > 0 ? (double)info->par_n / info->par_d : 1;
}

void gpp_source_override_color(const GppSource *source, GppColor *color)
{
    const GppRange range = gpp_settings_number(source->settings, GPP_KEY_COLOR_RANGE);
    if (source->stream_states_matrix)
        color->matrix = source->video.color.matrix;
    color->full_range |= source->stream_states_full_range;
    gpp_enum_to_matrix(gpp_settings_number(source->settings, GPP_KEY_COLOR_MATRIX), &color->matrix);
    if (range != GPP_RANGE_AUTO) {
        color->full_range = range == GPP_RANGE_FULL;
        color->limited_gray = !color->full_range;
    }
    color->tone_map = gpp_settings_number(source->settings, GPP_KEY_TONE_MAP);
    if (gpp_settings_given(source->settings, GPP_KEY_WINDOW)) {
        color->window_low = source->settings->window_low;
        color->window_high = source->settings->window_high;
    }
}

GppColorInUse gpp_source_color_in_use(const GppSource *source, const GppFrame *frame)
{
    static const char *const matrices[] = {
        [GPP_MATRIX_BT601] = "bt601",         [GPP_MATRIX_BT709] = "bt709",
        [GPP_MATRIX_BT2020] = "bt2020",       [GPP_MATRIX_FCC] = "fcc",
        [GPP_MATRIX_SMPTE240M] = "smpte240m",
    };
    const GppColor *by_caps = &source->video.color;
    GppColor color = frame ? frame->color : *by_caps;
    gpp_source_override_color(source, &color);
    const GppColorFamily family = (frame ? frame->format : source->video.format)->family;
    const bool yuv = family == GPP_FAMILY_YUV;
    const bool limited = yuv ? !color.full_range : family == GPP_FAMILY_GRAY && color.limited_gray;
    return (GppColorInUse){
        .matrix = yuv ? matrices[color.matrix] : "none",
        .range = limited ? "limited" : "full",
        .matrix_guessed = yuv && !source->video.states_matrix && color.matrix == by_caps->matrix &&
                          gpp_settings_number(source->settings, GPP_KEY_COLOR_MATRIX) == GPP_AUTO,
        .range_guessed = family != GPP_FAMILY_RGB && !source->states_range &&
                         color.full_range == by_caps->full_range &&
                         gpp_settings_number(source->settings, GPP_KEY_COLOR_RANGE) == GPP_AUTO,
    };
}

gboolean gpp_source_crop(const GppSource *source, GppRect *crop, GError **error)
{
    const GppSettings *settings = source->settings;
    const GppRect frame = {0, 0, source->visible.width, source->visible.height};
    *crop = frame;
    if (!gpp_settings_given(settings, GPP_KEY_CROP) || gpp_rect_clip(settings->crop, frame, crop))
        return TRUE;
    return gpp_fail(error, GPP_ERROR_SETTINGS, "crop=%s lies wholly outside the %dx%d frame",
                    settings->keys.text[GPP_KEY_CROP], frame.width, frame.height);
}

bool gpp_buffer_is_gap(GstBuffer *buffer)
{
    return GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) && !gst_buffer_get_size(buffer);
}
