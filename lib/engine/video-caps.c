/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/video-caps.h"

enum {
    MOST_SD_ROWS = 576
};

/* Sizes past the limit pass, so that the error can name it. */
static GstCaps *new_format_caps(void)
{
    GValue formats = G_VALUE_INIT, format = G_VALUE_INIT;
    gst_value_list_init(&formats, gpp_n_formats);
    for (int i = 0; i < gpp_n_formats; i++) {
        g_value_set_static_string(g_value_init(&format, G_TYPE_STRING), gpp_formats[i].name);
        gst_value_list_append_and_take_value(&formats, &format);
    }
    GstCaps *caps = gst_caps_new_empty_simple("video/x-raw");
    gst_structure_take_value(gst_caps_get_structure(caps, 0), "format", &formats);
    gst_caps_set_simple(caps, "width", GST_TYPE_INT_RANGE, 1, G_MAXINT, "height",
                        GST_TYPE_INT_RANGE, 1, G_MAXINT, NULL);
    return caps;
}

static GstCaps *importer_caps(const GppImporter *importer, const GstCaps *formats)
{
    if (importer->caps)
        return importer->caps(formats);
    GstCaps *caps = gst_caps_copy(formats);
    if (importer != &gpp_system_importer)
        gst_caps_set_features(caps, 0, gst_caps_features_from_string(importer->feature));
    return caps;
}

static GstCaps *new_caps(const guint *backends)
{
    g_autoptr(GstCaps) formats = new_format_caps();
    GstCaps *caps = gst_caps_new_empty();
    for (const GppImporter *const *importer = gpp_importers; *importer; importer++)
        if (!backends || (*importer)->backends() & *backends)
            gst_caps_append(caps, importer_caps(*importer, formats));
    return caps;
}

GstCaps *gpp_video_template_caps(void)
{
    return new_caps(NULL);
}

GstCaps *gpp_video_usable_caps(const GppSettings *settings)
{
    const guint backends = settings ? gpp_settings_backends(settings) : GPP_ALL_BACKENDS;
    return new_caps(&backends);
}

guint gpp_settings_backends(const GppSettings *settings)
{
    const int named = gpp_settings_number(settings, GPP_KEY_BACKEND);
    return named == GPP_AUTO ? GPP_ALL_BACKENDS : GPP_BACKEND_BIT(named - 1);
}

/* GstVideoInfo replaces partial colorimetry with defaults, and loses full range that way. */
static GstVideoColorimetry stated_colorimetry(const GstStructure *structure)
{
    const char *text = gst_structure_get_string(structure, "colorimetry");
    GstVideoColorimetry colorimetry = {0};
    if (!text || !gst_video_colorimetry_from_string(&colorimetry, text))
        return (GstVideoColorimetry){0};
    return colorimetry;
}

static GppColorMatrix color_matrix(GstVideoColorMatrix stated, int height)
{
    switch (stated) {
    case GST_VIDEO_COLOR_MATRIX_BT601:
        return GPP_MATRIX_BT601;
    case GST_VIDEO_COLOR_MATRIX_BT709:
        return GPP_MATRIX_BT709;
    case GST_VIDEO_COLOR_MATRIX_BT2020:
        return GPP_MATRIX_BT2020;
    case GST_VIDEO_COLOR_MATRIX_FCC:
        return GPP_MATRIX_FCC;
    case GST_VIDEO_COLOR_MATRIX_SMPTE240M:
        return GPP_MATRIX_SMPTE240M;
    default:
        return height > MOST_SD_ROWS ? GPP_MATRIX_BT709 : GPP_MATRIX_BT601;
    }
}

static GppColor stated_color(const GstStructure *structure, int height)
{
    const GstVideoColorimetry colorimetry = stated_colorimetry(structure);
    const char *site_name = gst_structure_get_string(structure, "chroma-site");
    GstVideoChromaSite site = site_name ? gst_video_chroma_site_from_string(site_name) : 0;
    if (site == GST_VIDEO_CHROMA_SITE_UNKNOWN)
        site = GST_VIDEO_CHROMA_SITE_MPEG2;
    return (GppColor){
        .matrix = color_matrix(colorimetry.matrix, height),
        .full_range = colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255,
        .cosited_x = site & GST_VIDEO_CHROMA_SITE_H_COSITED,
        .cosited_y = site & GST_VIDEO_CHROMA_SITE_V_COSITED,
    };
}

bool gpp_caps_are_hdr(const GstCaps *caps)
{
    const GstVideoTransferFunction transfer =
        stated_colorimetry(gst_caps_get_structure(caps, 0)).transfer;
    return transfer == GST_VIDEO_TRANSFER_SMPTE2084 || transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67;
}

static const GppImporter *importer_for_caps(const GstCaps *caps)
{
    for (const GppImporter *const *importer = gpp_importers; *importer; importer++)
        if (gst_caps_features_contains(gst_caps_get_features(caps, 0), (*importer)->feature))
            return *importer;
    return &gpp_system_importer;
}

static gboolean check_shape(const GstStructure *structure, GError **error)
{
    int width = 0, height = 0;
    gst_structure_get(structure, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height, NULL);
    if (width < 1 || height < 1 || width > GPP_MAX_SIDE || height > GPP_MAX_SIDE)
        return gpp_fail(error, GPP_ERROR_NEGOTIATION,
                        "Frames of %dx%d are outside the limit of 1 to %d on a side", width, height,
                        GPP_MAX_SIDE);

    const char *mode = gst_structure_get_string(structure, "interlace-mode");
    if (!g_strcmp0(mode, "alternate") || !g_strcmp0(mode, "fields"))
        return gpp_fail(error, GPP_ERROR_NEGOTIATION,
                        "interlace-mode=%s is not supported; put deinterlace in front", mode);
    return TRUE;
}

gboolean gpp_video_from_caps(GppVideo *video, const GstCaps *caps, GError **error)
{
    const GstStructure *structure = gst_caps_get_structure(caps, 0);
    GppVideo parsed = {.importer = importer_for_caps(caps)};
    if (!check_shape(structure, error))
        return FALSE;
    if (parsed.importer->parse_caps) {
        if (!parsed.importer->parse_caps(caps, &parsed.info, error))
            return FALSE;
    } else if (!gst_video_info_from_caps(&parsed.info, caps)) {
        parsed.info.finfo = NULL;
    }

    parsed.format = parsed.info.finfo ? gpp_format_find(parsed.info.finfo->name) : NULL;
    if (!parsed.format) {
        g_autofree char *text = gst_caps_to_string(caps);
        return gpp_fail(error, GPP_ERROR_NEGOTIATION,
                        "Cannot read video with the caps %s; put videoconvert in front", text);
    }
    parsed.color = stated_color(structure, parsed.info.height);
    *video = parsed;
    return TRUE;
}
