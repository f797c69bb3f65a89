/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/package.h"

#include "lib/engine/meta-transform.h"

#define VIDEO_FLAGS (GST_VIDEO_BUFFER_FLAG_LAST - GST_BUFFER_FLAG_LAST)
/* Flags that say something about the stream, and not about the frame's memory or fields. An element
 * adds DISCONT itself, to the first buffer after one. */
#define STREAM_FLAGS                                                               \
    (GST_BUFFER_FLAG_LIVE | GST_BUFFER_FLAG_DECODE_ONLY | GST_BUFFER_FLAG_RESYNC | \
     GST_BUFFER_FLAG_CORRUPTED | GST_BUFFER_FLAG_MARKER | GST_BUFFER_FLAG_DROPPABLE)

void gpp_package_inherit(GstBuffer *output, GppQueuedFrame *frame)
{
    gst_buffer_copy_into(output, frame->buffer, GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    GST_BUFFER_FLAG_SET(output, GST_BUFFER_FLAGS(frame->buffer) & STREAM_FLAGS);

    /* Listed once, because a frame with many region metas also has many outputs. */
    if (!frame->plain_metas) {
        const GType region = GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE;
        gpointer state = NULL;
        frame->plain_metas = g_ptr_array_new();
        for (GstMeta *meta; (meta = gst_buffer_iterate_meta(frame->buffer, &state));)
            if (meta->info->api != region && gpp_meta_is_plain(meta))
                g_ptr_array_add(frame->plain_metas, meta);
    }
    for (guint i = 0; i < frame->plain_metas->len; i++)
        gpp_meta_copy(output, frame->plain_metas->pdata[i], frame->buffer);
}

void gpp_package_video(GstBuffer *output, const GppOutput *decided, const GppQueuedFrame *frame,
                       const GppSlotInfo *slot)
{
    gpp_metas_follow_picture(output, &decided->product.info, frame->buffer,
                             &frame->source->video.info, slot);
    gpp_meta_seal(output);
}

static bool keeps_geometry(const GstVideoInfo *output, const GppFrame *frame, const GppMapping *m)
{
    return !gpp_mapping_is_warp(m) && m->orientation == GPP_ORIENTATION_IDENTITY &&
           frame->width == output->width && frame->height == output->height &&
           m->crop.width == output->width && m->crop.height == output->height &&
           m->scaled.width == output->width && m->scaled.height == output->height;
}

static bool keeps_values(const GppFrame *frame)
{
    const GppColor *color = &frame->color;
    if (frame->format->family == GPP_FAMILY_GRAY &&
        (color->limited_gray || color->window_high > color->window_low))
        return false;
    return !color->tone_map ||
           (color->transfer == GPP_TRANSFER_SDR && color->primaries == GPP_PRIMARIES_BT709);
}

static bool layout_is_understood(const GppOutput *decided, GstQuery *allocation, GstBuffer *frame)
{
    const GstVideoInfo *output = &decided->product.info;
    const GstVideoMeta *meta = gst_buffer_get_video_meta(frame);
    if (decided->storage != &gpp_system_storage ||
        (meta && allocation &&
         gst_query_find_allocation_meta(allocation, GST_VIDEO_META_API_TYPE, NULL)))
        return true;
    for (guint plane = 0; meta && plane < GST_VIDEO_INFO_N_PLANES(output); plane++)
        if (meta->offset[plane] != output->offset[plane] ||
            meta->stride[plane] != output->stride[plane])
            return false;
    return gst_buffer_get_size(frame) == output->size;
}

/* The output promises a fourth byte of 255. Reading it costs less than writing a frame. */
static bool is_opaque(const GppFrame *frame)
{
    const GppPlane *plane = &frame->plane[0];
    if (frame->format->component[0].step != 4)
        return true;
    if (!plane->block.data)
        return false;

    for (int32_t y = 0; y < frame->height; y++) {
        const uint8_t *row = plane->block.data + plane->offset + y * plane->stride;
        uint8_t all = 255;
        for (int32_t x = 0; x < frame->width; x++)
            all &= row[4 * x + 3];
        if (all != 255)
            return false;
    }
    return true;
}

bool gpp_package_can_pass_through(const GppOutput *decided, GstQuery *allocation,
                                  const GppQueuedFrame *frame, const GppMapping *mapping)
{
    const GppFrame *pixels = &frame->import->frame;
    const GppVideo *input = &frame->source->video;
    /* A kept frame would hold itself, and YUV comes out with another siting. */
    return !decided->model.scaling.blur && !GST_VIDEO_INFO_IS_YUV(&input->info) &&
           input->info.finfo == decided->product.info.finfo && pixels->format == input->format &&
           g_str_equal(input->importer->feature, decided->storage->feature) &&
           !frame->info.sample && keeps_geometry(&decided->product.info, pixels, mapping) &&
           keeps_values(pixels) && layout_is_understood(decided, allocation, frame->buffer) &&
           is_opaque(pixels);
}

GstBuffer *gpp_package_pass_through(GstBuffer *frame)
{
    /* A shared buffer is copied without its pixels, and then keeps them from going back to their
     * pool while it lives. */
    if (!gst_buffer_is_writable(frame)) {
        g_autoptr(GstBuffer) shared = frame;
        frame = gst_buffer_copy(shared);
        gst_buffer_add_parent_buffer_meta(frame, shared);
    }
    GST_BUFFER_FLAG_UNSET(frame, VIDEO_FLAGS);
    gpp_meta_seal(frame);
    return frame;
}
