/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/elements/frames.h"

RefPicture *noise(const char *format, int width, int height)
{
    return ref_picture_new(format, width, height, REF_PATTERN_NOISE,
                           g_str_hash(format) + width * 1000 + height);
}

RefPicture *flat_picture(const char *format, int width, int height, const int codes[3])
{
    RefPicture *picture = noise(format, width, height);
    for (int c = 0; c < picture->n_components; c++) {
        const RefComponent *component = &picture->component[c];
        for (int i = 0; i < component->width * component->height; i++)
            component->codes[i] = codes[c];
    }
    return picture;
}

GstCaps *frame_caps(const RefPicture *picture, const char *fields)
{
    g_autofree char *text = g_strdup_printf(
        "video/x-raw, format=%s, width=%d, height=%d, framerate=25/1%s%s", picture->format->name,
        picture->width, picture->height, fields ? ", " : "", fields ? fields : "");
    return gst_caps_from_string(text);
}

static GstMemory *new_filled_memory(gsize size)
{
    guint8 *data = memset(g_malloc(size), 0xa5, size);
    return gst_memory_new_wrapped(0, data, size, 0, size, data, g_free);
}

static void set_frame_number(GstBuffer *frame, int number)
{
    GST_BUFFER_PTS(frame) = number * FRAME_TIME;
    GST_BUFFER_DURATION(frame) = FRAME_TIME;
}

GstBuffer *frame_new_numbered(const RefPicture *picture, int number)
{
    GstVideoInfo info;
    gst_video_info_set_format(&info, gst_video_format_from_string(picture->format->name),
                              picture->width, picture->height);
    guint8 *data = g_malloc0(info.size);
    for (int p = 0; p < ref_picture_n_planes(picture); p++)
        ref_picture_store(picture, p, data + info.offset[p], info.stride[p]);
    GstBuffer *frame = gst_buffer_new_wrapped(data, info.size);
    set_frame_number(frame, number);
    return frame;
}

GstBuffer *frame_new(const RefPicture *picture)
{
    return frame_new_numbered(picture, 0);
}

GstBuffer *frame_new_stored(const RefPicture *picture, FrameStorage storage)
{
    GstBuffer *frame = gst_buffer_new();
    gsize offsets[GST_VIDEO_MAX_PLANES] = {0};
    int strides[GST_VIDEO_MAX_PLANES] = {0};
    for (int p = 0; p < ref_picture_n_planes(picture); p++) {
        const gsize row_bytes = ref_picture_row_bytes(picture, p);
        const int step = (int)row_bytes + storage.row_padding * (p + 1);
        const gsize last_row = storage.lead + (gsize)step * (ref_picture_rows(picture, p) - 1);
        const gsize row_0 = storage.bottom_up ? last_row : (gsize)storage.lead;
        offsets[p] = gst_buffer_get_size(frame) + row_0;
        strides[p] = storage.bottom_up ? -step : step;

        GstMapInfo map;
        GstMemory *plane = new_filled_memory(last_row + row_bytes);
        gst_memory_map(plane, &map, GST_MAP_WRITE);
        ref_picture_store(picture, p, map.data + row_0, strides[p]);
        gst_memory_unmap(plane, &map);
        gst_buffer_append_memory(frame, plane);
    }
    if (!storage.memory_per_plane)
        gst_buffer_replace_all_memory(frame, gst_buffer_get_all_memory(frame));
    gst_buffer_add_video_meta_full(frame, 0, gst_video_format_from_string(picture->format->name),
                                   picture->width, picture->height, ref_picture_n_planes(picture),
                                   offsets, strides);
    set_frame_number(frame, 0);
    return frame;
}

void frame_add_crop(GstBuffer *frame, guint x, guint y, guint width, guint height)
{
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(frame);
    crop->x = x;
    crop->y = y;
    crop->width = width;
    crop->height = height;
}

GstVideoRegionOfInterestMeta *frame_add_region(GstBuffer *frame, const char *label, int id,
                                               GppRect rect)
{
    GstVideoRegionOfInterestMeta *region = gst_buffer_add_video_region_of_interest_meta(
        frame, label, rect.x, rect.y, rect.width, rect.height);
    region->id = id;
    return region;
}

GstEvent *orientation_event(const char *orientation)
{
    return gst_event_new_tag(gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION, orientation, NULL));
}

const char *direction_nick(GppOrientation orientation)
{
    static const char *const nicks[] = {"identity", "90r",  "180",   "90l",
                                        "horiz",    "vert", "ul-lr", "ur-ll"};
    return nicks[orientation];
}
