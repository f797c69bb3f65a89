/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/source.h"

#include "lib/engine/video-caps.h"
#include "lib/log.h"

void gpp_source_reset(GppSource *source)
{
    g_clear_pointer(&source->settings, gpp_settings_unref);
    gst_clear_caps(&source->caps);
    *source = (GppSource){0};
}

gboolean gpp_source_set_caps(GppSource *source, GstElement *element, const GstCaps *caps,
                             GError **error)
{
    if (!gpp_video_from_caps(&source->video, caps, error)) {
        source->video.format = NULL;
        return FALSE;
    }
    gst_caps_replace(&source->caps, (GstCaps *)caps);
    source->visible = (GppRect){0, 0, source->video.info.width, source->video.info.height};

    if (gpp_caps_are_hdr(caps) && !source->warned_of_hdr) {
        source->warned_of_hdr = true;
        GST_ELEMENT_WARNING(element, STREAM, FORMAT,
                            ("HDR video is not tone-mapped, so a model will see it washed out"),
                            (NULL));
    }
    return TRUE;
}

static GstEvent *handle_tags(GppSource *source, GstEvent *event)
{
    GstTagList *tags;
    GstVideoOrientationMethod method;
    gst_event_parse_tag(event, &tags);

    /* A list replaces the one before it of the same scope. */
    const bool tagged = gst_video_orientation_from_tag(tags, &method);
    const GppDirection direction = tagged ? (GppDirection)method : GPP_DIRECTION_IDENTITY;
    if (gst_tag_list_get_scope(tags) == GST_TAG_SCOPE_STREAM) {
        source->stream_tag = direction;
        source->has_stream_tag = tagged;
    } else {
        source->global_tag = direction;
    }
    if (!tagged || gpp_settings_number(source->settings, GPP_KEY_VIDEO_DIRECTION) !=
                       GST_VIDEO_ORIENTATION_AUTO)
        return event;

    tags = gst_tag_list_copy(tags);
    gst_tag_list_add(tags, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0", NULL);
    GstEvent *upright = gst_event_new_tag(tags);
    gst_event_set_seqnum(upright, gst_event_get_seqnum(event));
    gst_event_unref(event);
    return upright;
}

GstEvent *gpp_source_handle_event(GppSource *source, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_TAG)
        return handle_tags(source, event);
    if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START) {
        source->has_stream_tag = false;
        source->global_tag = GPP_DIRECTION_IDENTITY;
    }
    return event;
}

gboolean gpp_source_see_buffer(GppSource *source, GstBuffer *buffer, GError **error)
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

GppDirection gpp_source_direction(const GppSource *source)
{
    const int named = gpp_settings_number(source->settings, GPP_KEY_VIDEO_DIRECTION);
    if (named != GST_VIDEO_ORIENTATION_AUTO)
        return named;
    return source->has_stream_tag ? source->stream_tag : source->global_tag;
}

double gpp_source_pixel_aspect(const GppSource *source)
{
    const GstVideoInfo *info = &source->video.info;
    return info->par_n > 0 && info->par_d > 0 ? (double)info->par_n / info->par_d : 1;
}

void gpp_source_override_color(const GppSource *source, GppColor *color)
{
    const int matrix = gpp_settings_number(source->settings, GPP_KEY_COLOR_MATRIX);
    const int range = gpp_settings_number(source->settings, GPP_KEY_COLOR_RANGE);
    if (matrix != GPP_AUTO)
        color->matrix = matrix - 1;
    if (range != GPP_AUTO)
        color->full_range = range - 1 == GPP_RANGE_FULL;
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
