/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/video-caps.h"

#include "lib/memory/formats.h"

/* Sources take the first format on offer, and so must find these before any other, in this order.
 */
#define COMMON_FORMATS                                                                          \
    "{ NV12, I420, RGB, BGR, RGBA, BGRA, ARGB, ABGR, RGBx, BGRx, xRGB, xBGR, RGBP, BGRP, GBR, " \
    "ARGB64, NV21, NV16, YV12, A420, Y42B, Y444, YUY2, UYVY, YVYU, P010_10LE, I420_10LE, "      \
    "I422_10LE, Y444_10LE, GRAY8, GRAY16_LE, GRAY16_BE }"

typedef enum Tier {
    TIER_COMMON,
    TIER_IN_PLACE, /* the others that kernels read */
    TIER_UNPACKED,
    N_TIERS,
} Tier;

/* Sizes past the limit pass, so that the error can name it. */
static GstCaps *new_format_caps(Tier tier)
{
    GstCaps *caps = gst_caps_from_string("video/x-raw, format=" COMMON_FORMATS
                                         ", width=[1, max], height=[1, max]");
    if (tier == TIER_COMMON)
        return caps;

    GstStructure *structure = gst_caps_get_structure(caps, 0);
    GValue names = G_VALUE_INIT;
    guint n_formats;
    const GstVideoFormat *formats = gst_video_formats_raw(&n_formats);
    gst_value_list_init(&names, n_formats);
    for (guint i = 0; i < n_formats; i++) {
        g_auto(GValue) name = G_VALUE_INIT;
        g_value_set_static_string(g_value_init(&name, G_TYPE_STRING),
                                  gst_video_format_to_string(formats[i]));
        if (gpp_video_format(formats[i]) &&
            gpp_video_format_needs_unpacking(formats[i]) == (tier == TIER_UNPACKED) &&
            !gst_value_intersect(NULL, &name, gst_structure_get_value(structure, "format")))
            gst_value_list_append_value(&names, &name);
    }
    gst_structure_take_value(structure, "format", &names);
    return caps;
}

static const GstCaps *format_caps(Tier tier)
{
    static GstCaps *caps[N_TIERS];
    if (g_once_init_enter(&caps[tier])) {
        GstCaps *made = new_format_caps(tier);
        GST_MINI_OBJECT_FLAG_SET(made, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
        g_once_init_leave(&caps[tier], made);
    }
    return caps[tier];
}

static gboolean has_formats(GstCapsFeatures *features, GstStructure *structure, gpointer unused)
{
    const GValue *formats = gst_structure_get_value(structure, "format");
    return !GST_VALUE_HOLDS_LIST(formats) || gst_value_list_get_size(formats);
}

static GstCaps *importer_caps(const GppImporter *importer, const GstCaps *formats)
{
    GstCaps *caps = importer->caps ? importer->caps(formats) : gst_caps_copy(formats);
    if (!importer->caps && importer != &gpp_system_importer)
        gst_caps_set_features(caps, 0, gst_caps_features_from_string(importer->feature));
    gst_caps_filter_and_map_in_place(caps, has_formats, NULL);
    return caps;
}

/* Takes both. Offers of dma-bufs that name no modifier go last: before GStreamer 1.24 a VA decoder
 * takes the first kind of memory that it is offered, and its dma-bufs are then tiled. */
static void append_tier(GstCaps *caps, GstCaps *offers)
{
    GstCaps *last = gst_caps_new_empty();
    while (gst_caps_get_size(offers)) {
        GstCapsFeatures *features = gst_caps_features_copy(gst_caps_get_features(offers, 0));
        GstStructure *offer = gst_caps_steal_structure(offers, 0);
        const bool may_be_tiled = gst_caps_features_contains(features, "memory:DMABuf") &&
                                  !gst_structure_has_field(offer, "drm-format");
        gst_caps_append_structure_full(may_be_tiled ? last : caps, offer, features);
    }
    gst_caps_append(caps, last);
    gst_caps_unref(offers);
}

static GstCaps *new_caps(const guint *backends)
{
    GstCaps *caps = gst_caps_new_empty();
    for (Tier tier = TIER_COMMON; tier < TIER_UNPACKED; tier++) {
        GstCaps *offers = gst_caps_new_empty();
        for (const GppImporter *const *importer = gpp_importers; *importer; importer++)
            if (!backends || (*importer)->backends() & *backends)
                gst_caps_append(offers, importer_caps(*importer, format_caps(tier)));
        append_tier(caps, offers);
    }
    for (const GppImporter *const *importer = gpp_importers; *importer; importer++)
        if ((*importer)->ignores_caps_format && (!backends || (*importer)->backends() & *backends))
            gst_caps_append(caps, importer_caps(*importer, format_caps(TIER_UNPACKED)));
    gst_caps_append(caps, gst_caps_copy(format_caps(TIER_UNPACKED)));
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

static Tier tier_of(const GstStructure *offer)
{
    for (Tier tier = TIER_COMMON; tier < TIER_UNPACKED; tier++)
        if (gst_value_intersect(
                NULL, gst_structure_get_value(offer, "format"),
                gst_structure_get_value(gst_caps_get_structure(format_caps(tier), 0), "format")))
            return tier;
    /* What remains may be dma-bufs, which name their formats in another field. */
    return gst_structure_has_field(offer, "drm-format") ? TIER_COMMON : TIER_UNPACKED;
}

GstCaps *gpp_video_filter_caps(GstCaps *possible, GstCaps *filter)
{
    if (!filter)
        return gst_caps_ref(possible);
    g_autoptr(GstCaps) allowed =
        gst_caps_intersect_full(filter, possible, GST_CAPS_INTERSECT_FIRST);
    GstCaps *tiers[N_TIERS] = {gst_caps_new_empty(), gst_caps_new_empty(), gst_caps_new_empty()};
    for (guint i = 0; i < gst_caps_get_size(allowed); i++)
        gst_caps_append(tiers[tier_of(gst_caps_get_structure(allowed, i))],
                        gst_caps_copy_nth(allowed, i));
    GstCaps *ordered = gst_caps_new_empty();
    for (Tier tier = TIER_COMMON; tier < N_TIERS; tier++)
        append_tier(ordered, tiers[tier]);
    return ordered;
}

guint gpp_settings_backends(const GppSettings *settings)
{
    GppBackendKind named;
    if (gpp_enum_to_backend(gpp_settings_number(settings, GPP_KEY_BACKEND), &named))
        return GPP_BACKEND_BIT(named);
    return GPP_ALL_BACKENDS;
}

/* GstVideoInfo replaces partial colorimetry with defaults, and loses full range that way. */
static GstVideoColorimetry colorimetry_in(const GstCaps *caps, const char *field)
{
    const char *text =
        caps ? gst_structure_get_string(gst_caps_get_structure(caps, 0), field) : NULL;
    GstVideoColorimetry colorimetry = {0};
    if (!text || !gst_video_colorimetry_from_string(&colorimetry, text))
        return (GstVideoColorimetry){0};
    return colorimetry;
}

GstVideoColorimetry gpp_stated_colorimetry(const GstCaps *caps)
{
    return colorimetry_in(caps, "colorimetry");
}

GstVideoColorimetry gpp_stream_colorimetry(const GstCaps *caps)
{
    return colorimetry_in(caps, GPP_STREAM_COLORIMETRY);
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
        return height > GPP_MOST_SD_ROWS ? GPP_MATRIX_BT709 : GPP_MATRIX_BT601;
    }
}

static GppTransfer transfer_of(GstVideoColorimetry stated)
{
    if (stated.transfer == GST_VIDEO_TRANSFER_SMPTE2084)
        return GPP_TRANSFER_PQ;
    return stated.transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67 ? GPP_TRANSFER_HLG : GPP_TRANSFER_SDR;
}

static GppPrimaries primaries_of(GstVideoColorimetry stated)
{
    switch (stated.primaries) {
    case GST_VIDEO_COLOR_PRIMARIES_BT2020:
        return GPP_PRIMARIES_BT2020;
    case GST_VIDEO_COLOR_PRIMARIES_SMPTEEG432:
        return GPP_PRIMARIES_DISPLAY_P3;
    case GST_VIDEO_COLOR_PRIMARIES_SMPTERP431:
        return GPP_PRIMARIES_DCI_P3;
    case GST_VIDEO_COLOR_PRIMARIES_UNKNOWN:
        /* BT.2100 defines HDR with these primaries alone. */
        return transfer_of(stated) == GPP_TRANSFER_SDR ? GPP_PRIMARIES_BT709 : GPP_PRIMARIES_BT2020;
    default:
        return GPP_PRIMARIES_BT709;
    }
}

bool gpp_colorimetry_is_hdr_or_wide(const char *text)
{
    GstVideoColorimetry stated;
    return gst_video_colorimetry_from_string(&stated, text) &&
           (transfer_of(stated) != GPP_TRANSFER_SDR || primaries_of(stated) != GPP_PRIMARIES_BT709);
}

static GppColor stated_color(const GstCaps *caps, int height)
{
    const GstVideoColorimetry colorimetry = gpp_stated_colorimetry(caps);
    const char *site_name =
        gst_structure_get_string(gst_caps_get_structure(caps, 0), "chroma-site");
    GstVideoChromaSite site = site_name ? gst_video_chroma_site_from_string(site_name) : 0;
    if (site == GST_VIDEO_CHROMA_SITE_UNKNOWN)
        site = GST_VIDEO_CHROMA_SITE_MPEG2;
    return (GppColor){
        .matrix = color_matrix(colorimetry.matrix, height),
        .full_range = colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255,
        .cosited_x = site & GST_VIDEO_CHROMA_SITE_H_COSITED,
        .cosited_y = site & GST_VIDEO_CHROMA_SITE_V_COSITED,
        .limited_gray = colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235,
        .transfer = transfer_of(colorimetry),
        .primaries = primaries_of(colorimetry),
    };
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

    const GstVideoFormat format = parsed.info.finfo ? parsed.info.finfo->format : 0;
    const bool unpacked =
        gpp_video_format_needs_unpacking(format) && !parsed.importer->ignores_caps_format;
    parsed.format = gpp_video_format(format);
    if (!parsed.format || (unpacked && parsed.importer != &gpp_system_importer)) {
        g_autofree char *text = gst_caps_to_string(caps);
        return gpp_fail(error, GPP_ERROR_NEGOTIATION, "Cannot read video with the caps %s; %s",
                        text,
                        unpacked ? "ask for system memory with a video/x-raw filter"
                                 : "put a converter in front");
    }
    if (unpacked)
        parsed.importer = &gpp_unpacking_importer;
    parsed.color = stated_color(caps, parsed.info.height);
    parsed.states_matrix = gpp_stated_colorimetry(caps).matrix > GST_VIDEO_COLOR_MATRIX_RGB;
    *video = parsed;
    return TRUE;
}
