/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The colour description in a codec's configuration record. GStreamer's parser elements read it,
 * since they are wherever such video is decoded. They pass over a range that comes with no further
 * description; the codecparsers library gives that, where the build has its headers. */
#include "config.h"
#include "gst/elements/media-headers.h"
#include "lib/engine/video-caps.h"

#ifdef HAVE_CODECPARSERS
#define GST_USE_UNSTABLE_API
#include <gst/codecparsers/gstav1parser.h>
#include <gst/codecparsers/gsth264parser.h>
#include <gst/codecparsers/gsth265parser.h>

/* Of avcC and hvcC in ISO/IEC 14496-15, and of av1C. The library reads whole records only from
 * GStreamer 1.24. */
enum {
    AVCC_FIRST_SPS = 6,
    HVCC_FIRST_ARRAY = 23,
    HVCC_ARRAY_HEADER = 3, /* a type, and a 16-bit count of units */
    AV1C_FIRST_OBU = 4,
    UNIT_LENGTH_BYTES = 2,
};

static gboolean is_full_range_h264(const guint8 *data, gsize size)
{
    GstH264NalParser *parser = gst_h264_nal_parser_new();
    GstH264NalUnit unit;
    GstH264SPS sps;
    gboolean full = FALSE;
    if (gst_h264_parser_identify_nalu_avc(parser, data, AVCC_FIRST_SPS, size, UNIT_LENGTH_BYTES,
                                          &unit) == GST_H264_PARSER_OK &&
        unit.type == GST_H264_NAL_SPS && gst_h264_parse_sps(&unit, &sps) == GST_H264_PARSER_OK) {
        full = sps.vui_parameters.video_full_range_flag;
        gst_h264_sps_clear(&sps);
    }
    gst_h264_nal_parser_free(parser);
    return full;
}

/* The parser keeps the VPS on the way, which the SPS refers to. */
static gboolean find_h265_sps(GstH265Parser *parser, const guint8 *data, gsize size,
                              GstH265NalUnit *unit)
{
    for (gsize at = HVCC_FIRST_ARRAY; at + HVCC_ARRAY_HEADER <= size;) {
        guint n_units = data[at + 1] << 8 | data[at + 2];
        for (at += HVCC_ARRAY_HEADER; n_units--; at = unit->offset + unit->size) {
            GstH265VPS vps;
            if (gst_h265_parser_identify_nalu_hevc(parser, data, at, size, UNIT_LENGTH_BYTES,
                                                   unit) != GST_H265_PARSER_OK)
                return FALSE;
            if (unit->type == GST_H265_NAL_SPS)
                return TRUE;
            if (unit->type == GST_H265_NAL_VPS)
                gst_h265_parser_parse_vps(parser, unit, &vps);
        }
    }
    return FALSE;
}

static gboolean is_full_range_h265(const guint8 *data, gsize size)
{
    GstH265Parser *parser = gst_h265_parser_new();
    GstH265NalUnit unit;
    GstH265SPS sps;
    const gboolean full = find_h265_sps(parser, data, size, &unit) &&
                          gst_h265_parse_sps(parser, &unit, &sps, TRUE) == GST_H265_PARSER_OK &&
                          sps.vui_params.video_full_range_flag;
    gst_h265_parser_free(parser);
    return full;
}

static gboolean is_full_range_av1(const guint8 *data, gsize size)
{
    GstAV1Parser *parser = gst_av1_parser_new();
    GstAV1OBU obu;
    GstAV1SequenceHeaderOBU header;
    guint32 consumed;
    const gboolean full =
        size > AV1C_FIRST_OBU &&
        gst_av1_parser_identify_one_obu(parser, data + AV1C_FIRST_OBU, size - AV1C_FIRST_OBU, &obu,
                                        &consumed) == GST_AV1_PARSER_OK &&
        obu.obu_type == GST_AV1_OBU_SEQUENCE_HEADER &&
        gst_av1_parser_parse_sequence_header_obu(parser, &obu, &header) == GST_AV1_PARSER_OK &&
        header.color_config.color_range;
    gst_av1_parser_free(parser);
    return full;
}

static gboolean is_full_range(const GstStructure *caps, GstBuffer *record)
{
    GstMapInfo map;
    if (!gst_buffer_map(record, &map, GST_MAP_READ))
        return FALSE;
    gboolean full = FALSE;
    if (gst_structure_has_name(caps, "video/x-h264"))
        full = is_full_range_h264(map.data, map.size);
    else if (gst_structure_has_name(caps, "video/x-h265"))
        full = is_full_range_h265(map.data, map.size);
    else if (gst_structure_has_name(caps, "video/x-av1"))
        full = is_full_range_av1(map.data, map.size);
    gst_buffer_unmap(record, &map);
    return full;
}
#endif

static GstFlowReturn drop_frame(GstPad *pad, GstObject *parent, GstBuffer *frame)
{
    gst_buffer_unref(frame);
    return GST_FLOW_OK;
}

/* A parser adds what the parameter sets say only to caps that have no colorimetry. Newer ones send
 * caps with their first frame, for which an access unit delimiter will do. */
static GstVideoColorimetry ask_parser(const char *factory, const GstCaps *caps,
                                      const guint8 *delimiter, gsize delimiter_size)
{
    g_autoptr(GstElement) parser = gst_element_factory_make(factory, NULL);
    if (!parser)
        return (GstVideoColorimetry){0};
    gst_object_ref_sink(parser);
    g_autoptr(GstPad) sink = gst_element_get_static_pad(parser, "sink");
    g_autoptr(GstPad) source = gst_element_get_static_pad(parser, "src");
    g_autoptr(GstCaps) unlabelled = gst_caps_copy(caps);
    gst_structure_remove_field(gst_caps_get_structure(unlabelled, 0), "colorimetry");

    g_autoptr(GstPad) peer = gst_object_ref_sink(gst_pad_new("peer", GST_PAD_SINK));
    gst_pad_set_chain_function(peer, drop_frame);
    gst_pad_link(source, peer);
    gst_pad_set_active(peer, TRUE);
    gst_element_set_state(parser, GST_STATE_PAUSED);
    gst_pad_send_event(sink, gst_event_new_stream_start("codec-data"));
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    if (gst_pad_send_event(sink, gst_event_new_caps(unlabelled)) &&
        gst_pad_send_event(sink, gst_event_new_segment(&segment)))
        gst_pad_chain(sink, gst_buffer_new_memdup(delimiter, delimiter_size));
    g_autoptr(GstCaps) parsed = gst_pad_get_current_caps(source);
    gst_element_set_state(parser, GST_STATE_NULL);
    gst_pad_set_active(peer, FALSE);
    return gpp_stated_colorimetry(parsed);
}

GstVideoColorimetry gpp_codec_data_colorimetry(const GstCaps *caps)
{
    static const guint8 h264_delimiter[] = {0, 0, 0, 2, 0x09, 0x10};
    static const guint8 h265_delimiter[] = {0, 0, 0, 3, 0x46, 0x01, 0x10};
    const GstStructure *structure = gst_caps_get_structure(caps, 0);
    GstVideoColorimetry color = {0};
    g_autoptr(GstBuffer) record = NULL;
    if (!gst_structure_get(structure, "codec_data", GST_TYPE_BUFFER, &record, NULL))
        return color;

    if (gst_structure_has_name(structure, "video/x-h264"))
        color = ask_parser("h264parse", caps, h264_delimiter, sizeof h264_delimiter);
    else if (gst_structure_has_name(structure, "video/x-h265"))
        color = ask_parser("h265parse", caps, h265_delimiter, sizeof h265_delimiter);
#ifdef HAVE_CODECPARSERS
    if (!color.range && is_full_range(structure, record))
        color.range = GST_VIDEO_COLOR_RANGE_0_255;
#endif
    return color;
}
