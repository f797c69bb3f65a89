/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/passthrough.h"

static bool keeps_geometry(const GppEngine *engine)
{
    const GppPlacement *p = &engine->placements[0];
    const GppFrame *frame = &engine->picks[0].import->frame;
    const GstVideoInfo *output = &engine->output.product.info;
    return p->direction == GPP_DIRECTION_IDENTITY && frame->width == output->width &&
           frame->height == output->height && p->crop.width == output->width &&
           p->crop.height == output->height && p->scaled.width == output->width &&
           p->scaled.height == output->height;
}

static bool layout_is_understood(const GppEngine *engine, GstBuffer *frame)
{
    const GstVideoInfo *output = &engine->output.product.info;
    const GstVideoMeta *meta = gst_buffer_get_video_meta(frame);
    if (engine->output.exporter != &gpp_system_exporter ||
        (meta && engine->allocation &&
         gst_query_find_allocation_meta(engine->allocation, GST_VIDEO_META_API_TYPE, NULL)))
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

bool gpp_engine_can_pass_through(const GppEngine *engine)
{
    const GppOutput *output = &engine->output;
    const GppImport *import = engine->picks[0].import;
    const GppVideo *input = &engine->picks[0].source->video;
    return output->product.is_video && input->info.finfo == output->product.info.finfo &&
           import->frame.format == input->format &&
           g_str_equal(input->importer->feature, output->exporter->feature) &&
           keeps_geometry(engine) && layout_is_understood(engine, import->buffer) &&
           is_opaque(&import->frame);
}
