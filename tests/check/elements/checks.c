/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/elements/checks.h"

#include <gst/video/video.h>

RefSlot part(const RefPicture *picture, GppRect crop)
{
    return (RefSlot){picture, crop, .scaling.method = GPP_METHOD_BILINEAR};
}

RefSlot whole(const RefPicture *picture)
{
    return part(picture, (GppRect){0});
}

RefOutput plain_tensor(int width, int height)
{
    const GppValues values = gpp_values_default(GPP_ORDER_RGB, GPP_TYPE_FLOAT32);
    return ref_tensor(width, height, false, &values);
}

RefOutput video_output(const GstCaps *caps, GstBuffer *buffer)
{
    GstVideoInfo info;
    fail_unless(gst_video_info_from_caps(&info, caps));
    const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
    const GppChannelOrder order = GST_VIDEO_INFO_IS_GRAY(&info)  ? GPP_ORDER_GRAY
                                  : GST_VIDEO_INFO_IS_YUV(&info) ? GPP_ORDER_YUV
                                                                 : GPP_ORDER_RGB;
    RefOutput output = {info.width, info.height, gpp_values_default(order, GPP_TYPE_UINT8)};
    output.pixel_stride = GST_VIDEO_INFO_COMP_PSTRIDE(&info, 0);
    output.row_stride = meta ? meta->stride[0] : info.stride[0];
    for (int c = 0; c < gpp_order_channels(order); c++) {
        const int plane = GST_VIDEO_INFO_COMP_PLANE(&info, c);
        output.offset[c] = (meta ? meta->offset[plane] : info.offset[plane]) +
                           GST_VIDEO_INFO_COMP_POFFSET(&info, c);
    }
    if (order == GPP_ORDER_YUV) {
        const GstVideoColorMatrix matrix = info.colorimetry.matrix;
        output.values.yuv_matrix = matrix == GST_VIDEO_COLOR_MATRIX_BT709    ? GPP_MATRIX_BT709
                                   : matrix == GST_VIDEO_COLOR_MATRIX_BT2020 ? GPP_MATRIX_BT2020
                                                                             : GPP_MATRIX_BT601;
        output.values.limited_yuv = info.colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235;
        output.chroma_step = GST_VIDEO_INFO_COMP_PSTRIDE(&info, 1);
        output.chroma_stride = meta ? meta->stride[1] : info.stride[1];
    }
    return output;
}

void check_slot(const char *what, GstBuffer *buffer, int index, RefSlot slot, RefOutput output)
{
    GstMapInfo map;
    fail_unless(gst_buffer_map(buffer, &map, GST_MAP_READ));
    fail_unless(map.size >= (index + 1) * output.slot_stride, "%s: only %zu bytes", what, map.size);
    g_autofree char *complaint = ref_compare(&slot, &output, map.data, index, NULL);
    gst_buffer_unmap(buffer, &map);
    fail_if(complaint, "%s: %s", what, complaint);
}

void check_plain_tensor(GstBuffer *tensor, RefSlot slot, int width, int height)
{
    const RefOutput output = plain_tensor(width, height);
    assert_equals_uint64(gst_buffer_get_size(tensor), output.slot_stride);
    check_slot(slot.picture->format->name, tensor, 0, slot, output);
}

void check_slot_bytes(GstBuffer *batch, int index, GstBuffer *single)
{
    GstMapInfo map;
    fail_unless(gst_buffer_map(single, &map, GST_MAP_READ));
    const int difference = gst_buffer_memcmp(batch, index * map.size, map.data, map.size);
    gst_buffer_unmap(single, &map);
    fail_if(difference, "The bytes of slot %d differ", index);
}

void check_same_bytes(GstBuffer *a, GstBuffer *b)
{
    assert_equals_uint64(gst_buffer_get_size(a), gst_buffer_get_size(b));
    check_slot_bytes(a, 0, b);
}

void check_fields(const GstStructure *structure, const char *fields, ...)
{
    va_list arguments;
    va_start(arguments, fields);
    g_autofree char *wanted = g_strdup_vprintf(fields, arguments);
    va_end(arguments);

    g_autofree char *text = g_strconcat(gst_structure_get_name(structure), ", ", wanted, NULL);
    g_autoptr(GstStructure) expected = gst_structure_new_from_string(text);
    g_autofree char *actual = gst_structure_to_string(structure);
    fail_unless(expected, "Cannot read %s", text);
    for (int i = 0; i < gst_structure_n_fields(expected); i++) {
        const char *name = gst_structure_nth_field_name(expected, i);
        const GValue *value = gst_structure_get_value(structure, name);
        fail_unless(value && gst_value_compare(value, gst_structure_get_value(expected, name)) ==
                                 GST_VALUE_EQUAL,
                    "%s: expected %s in %s", name, wanted, actual);
    }
}

void check_words(GstMessage *message, const char *words)
{
    fail_unless(message, "No message says %s", words);
    g_autoptr(GError) error = NULL;
    gst_structure_get(gst_message_get_structure(message), "gerror", G_TYPE_ERROR, &error, NULL);
    g_auto(GStrv) list = g_strsplit(words, "|", -1);
    for (char **word = list; *word; word++)
        fail_unless(strstr(error->message, *word), "\"%s\" lacks \"%s\"", error->message, *word);
}

void check_no_complaint(GstBus *bus)
{
    g_autoptr(GstMessage) message =
        gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
    if (!message)
        return;
    g_autoptr(GError) error = NULL;
    g_autofree char *details = NULL;
    gst_structure_get(gst_message_get_structure(message), "gerror", G_TYPE_ERROR, &error, "debug",
                      G_TYPE_STRING, &details, NULL);
    fail("%s complains: %s %s", GST_MESSAGE_SRC_NAME(message), error->message,
         details ? details : "");
}

char *describe_regions(GstBuffer *buffer)
{
    GString *text = g_string_new(NULL);
    gpointer state = NULL;
    const GstVideoRegionOfInterestMeta *r;
    while ((r = (gpointer)gst_buffer_iterate_meta_filtered(
                buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)))
        g_string_append_printf(text, "%s%s %d %u,%u,%u,%u", text->len ? "; " : "",
                               g_quark_to_string(r->roi_type), r->id, r->x, r->y, r->w, r->h);
    return g_string_free(text, FALSE);
}

void check_regions(GstBuffer *buffer, const char *expected)
{
    g_autofree char *regions = describe_regions(buffer);
    assert_equals_string(regions, expected);
}

const GstStructure *meta_of(GstBuffer *buffer)
{
    GstCustomMeta *meta = gst_buffer_get_custom_meta(buffer, "GstGpuPreprocMeta");
    fail_unless(meta, "The buffer has no GstGpuPreprocMeta");
    assert_equals_int(gst_buffer_get_n_meta(buffer, ((GstMeta *)meta)->info->api), 1);
    return gst_custom_meta_get_structure(meta);
}

int meta_n_slots(const GstStructure *meta)
{
    return (int)gst_value_array_get_size(gst_structure_get_value(meta, "slots"));
}

const GstStructure *meta_slot(const GstStructure *meta, int index)
{
    fail_unless(index < meta_n_slots(meta), "The meta has only %d slots", meta_n_slots(meta));
    return gst_value_get_structure(
        gst_value_array_get_value(gst_structure_get_value(meta, "slots"), index));
}

const GstStructure *slot_of(GstBuffer *buffer, int index)
{
    return meta_slot(meta_of(buffer), index);
}
