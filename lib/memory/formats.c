/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/formats.h"

#include <string.h>

typedef struct Entry {
    GppFormat layout; /* has no name if the format cannot be read */
    bool needs_unpacking;
} Entry;

static GppColorFamily family_of(const GstVideoFormatInfo *info)
{
    if (GST_VIDEO_FORMAT_INFO_IS_GRAY(info))
        return GPP_FAMILY_GRAY;
    return GST_VIDEO_FORMAT_INFO_IS_YUV(info) ? GPP_FAMILY_YUV : GPP_FAMILY_RGB;
}

static void set_offsets(GppFormat *format, int y, int u, int v)
{
    format->component[0].offset = y;
    format->component[1].offset = u;
    format->component[2].offset = v;
}

/* GStreamer's own code reads these formats without its table, so the table's errors have lasted. */
static void correct_table(GppFormat *format)
{
    /* Before 1.24, the V of P010's kind is at its index, not at its byte. */
    if (format->bits > 8 && format->n_planes == 2 && format->component[2].offset == 1)
        set_offsets(format, 0, 0, 2);
    else if (g_str_equal(format->name, "VYUY"))
        set_offsets(format, 1, 2, 0);
    else if (g_str_has_prefix(format->name, "Y21"))
        set_offsets(format, 0, 2, 6);
    else if (g_str_has_prefix(format->name, "Y41") && format->component[0].step == 8)
        set_offsets(format, 2, 0, 4);

    if (g_str_equal(format->name, "Y210"))
        format->shift = 6;
    if (g_str_equal(format->name, "Y210") || g_str_equal(format->name, "v216"))
        format->big_endian = false;
}

static GppFormat stored_layout(const GstVideoFormatInfo *info)
{
    GppFormat format = {
        .name = info->name,
        .family = family_of(info),
        .bits = info->depth[0],
        .shift = info->shift[0],
        .big_endian = info->depth[0] > 8 && !GST_VIDEO_FORMAT_INFO_IS_LE(info),
        .shift_x = info->w_sub[1],
        .shift_y = info->h_sub[1],
    };
    for (int c = 0; c < 3; c++) {
        const int from = format.family == GPP_FAMILY_GRAY ? 0 : c;
        format.component[c] =
            (GppComponent){info->plane[from], info->poffset[from], info->pixel_stride[from]};
        format.n_planes = MAX(format.n_planes, info->plane[from] + 1);
    }
    correct_table(&format);
    return format;
}

/* The table does not flag the formats that pack their components into one word, such as Y410. */
static bool shares_bytes(const GppFormat *format)
{
    return format->family != GPP_FAMILY_GRAY &&
           !memcmp(&format->component[0], &format->component[1], sizeof(GppComponent));
}

/* GStreamer unpacks deep codes into the high bits of a word. Chroma keeps its own samples, so that
 * it is filtered once and from its site, unless it is coarser than the kernels read. */
static GppFormat unpacked_layout(const GstVideoFormatInfo *info)
{
    const bool deep = gst_video_format_get_info(info->unpack_format)->bits > 8;
    const bool coarse = info->w_sub[1] > 1 || info->h_sub[1] > 1;
    const bool gray = GST_VIDEO_FORMAT_INFO_IS_GRAY(info);
    GppFormat format = {
        .name = info->name,
        .family = family_of(info),
        .bits = deep ? info->depth[0] : 8,
        .shift = deep ? 16 - info->depth[0] : 0,
        .big_endian = deep && G_BYTE_ORDER == G_BIG_ENDIAN,
        .n_planes = gray ? 1 : 3,
        .shift_x = coarse ? 0 : info->w_sub[1],
        .shift_y = coarse ? 0 : info->h_sub[1],
    };
    /* Floats and wider integers fill the word. */
    if (format.bits > 16) {
        format.bits = 16;
        format.shift = 0;
    }
    for (int c = 0; c < 3; c++)
        format.component[c] = (GppComponent){gray ? 0 : c, 0, deep ? 2 : 1};
    return format;
}

static Entry describe(const GstVideoFormatInfo *info)
{
    /* A flag that is newer than this code may give the bits another meaning. */
    const guint plain_flags = GST_VIDEO_FORMAT_FLAG_YUV | GST_VIDEO_FORMAT_FLAG_RGB |
                              GST_VIDEO_FORMAT_FLAG_GRAY | GST_VIDEO_FORMAT_FLAG_ALPHA |
                              GST_VIDEO_FORMAT_FLAG_LE | GST_VIDEO_FORMAT_FLAG_UNPACK;
    const GppFormat stored = stored_layout(info);
    if (!(info->flags & ~plain_flags) && !shares_bytes(&stored) && gpp_format_is_readable(&stored))
        return (Entry){stored, false};

    switch (info->unpack_func ? info->unpack_format : GST_VIDEO_FORMAT_UNKNOWN) {
    case GST_VIDEO_FORMAT_AYUV:
    case GST_VIDEO_FORMAT_ARGB:
    case GST_VIDEO_FORMAT_AYUV64:
    case GST_VIDEO_FORMAT_ARGB64:
        return (Entry){unpacked_layout(info), true};
    default:
        return (Entry){0};
    }
}

/* By GstVideoFormat. The running GStreamer may have more formats than its headers had. */
static gpointer make_table(gpointer unused)
{
    GArray *table = g_array_new(FALSE, TRUE, sizeof(Entry));
    guint n_formats;
    const GstVideoFormat *formats = gst_video_formats_raw(&n_formats);
    for (guint i = 0; i < n_formats; i++) {
        g_array_set_size(table, MAX(table->len, formats[i] + 1));
        g_array_index(table, Entry, formats[i]) = describe(gst_video_format_get_info(formats[i]));
    }
    return table;
}

static const Entry *find_entry(GstVideoFormat format)
{
    static GOnce once = G_ONCE_INIT;
    const GArray *table = g_once(&once, make_table, NULL);
    return &g_array_index(table, Entry, format < table->len ? format : GST_VIDEO_FORMAT_UNKNOWN);
}

const GppFormat *gpp_video_format(GstVideoFormat format)
{
    const GppFormat *layout = &find_entry(format)->layout;
    return layout->name ? layout : NULL;
}

bool gpp_video_format_needs_unpacking(GstVideoFormat format)
{
    return find_entry(format)->needs_unpacking;
}
