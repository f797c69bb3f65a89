/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/offers.h"

#include "lib/engine/tensor-caps.h"
#include "lib/engine/video-caps.h"

/* NNStreamer prints warnings about a list of `types` in a template, so there is none. */
#define TENSOR_CAPS "other/tensors, format=static, num_tensors=1, framerate=[0/1, 2147483647/1]"
#define VIDEO_FORMATS "{ " GPP_RGB_AND_GRAY_FORMATS ", NV12, I420 }"

static bool exports(const GppStorage *storage, bool video)
{
    return video ? storage->for_video : storage->for_tensors;
}

static GstCaps *storage_caps(const GppStorage *storage, bool video)
{
    const char *formats = storage->video_formats ? storage->video_formats : VIDEO_FORMATS;
    g_autofree char *video_caps = g_strdup_printf(GST_VIDEO_CAPS_MAKE("%s"), formats);
    GstCaps *caps = gst_caps_from_string(video ? video_caps : TENSOR_CAPS);
    if (storage != &gpp_system_storage)
        gst_caps_set_features(caps, 0, gst_caps_features_from_string(storage->feature));
    return caps;
}

GstCaps *gpp_output_template_caps(bool video)
{
    GstCaps *caps = storage_caps(&gpp_system_storage, video);
    for (const GppStorage *const *storage = gpp_storages; *storage; storage++)
        if (*storage != &gpp_system_storage && exports(*storage, video))
            gst_caps_append(caps, storage_caps(*storage, video));
    return caps;
}

const GppStorage *gpp_offers_storage(const GstCaps *offers, guint index, bool video)
{
    const GstCapsFeatures *features = gst_caps_get_features(offers, index);
    for (const GppStorage *const *storage = gpp_storages; *storage; storage++)
        if (exports(*storage, video) && !gst_caps_features_is_any(features) &&
            gst_caps_features_contains(features, (*storage)->feature))
            return *storage;
    return &gpp_system_storage;
}

/* Takes both structures' common ground, if there is any, as a new offer. */
static void add_offer(GstCaps *offers, const GstStructure *a, const GstStructure *b,
                      const GstCapsFeatures *features)
{
    GstStructure *both = gst_structure_intersect(a, b);
    if (both)
        gst_caps_append_structure_full(offers, both, gst_caps_features_copy(features));
}

static void add_reading(GstCaps *offers, const GstStructure *tensor,
                        const GstCapsFeatures *features, const char *text, GppShape shape)
{
    static const char *const orders[] = {"other/tensors, channel-order=gray",
                                         "other/tensors, channel-order=gradient",
                                         "other/tensors, channel-order={ rgb, bgr, yuv }"};
    g_autoptr(GstStructure) reading = gst_structure_new_from_string(orders[shape.channels - 1]);
    gst_structure_set(reading, "dimensions", G_TYPE_STRING, text, "width", G_TYPE_INT, shape.width,
                      "height", G_TYPE_INT, shape.height, "batch-size", G_TYPE_INT,
                      shape.batch_size, "layout", G_TYPE_STRING, gpp_layout_name(shape.layout),
                      NULL);
    if (gpp_layout_has_time(shape.layout))
        gst_structure_set(reading, "clip-length", G_TYPE_INT, shape.clip_length, NULL);
    add_offer(offers, tensor, reading, features);
}

static bool add_patches(GstCaps *offers, const GstStructure *tensor,
                        const GstCapsFeatures *features, const char *text, GError **error)
{
    int64_t sizes[2];
    if (!gpp_dimensions_read_matrix(text ? text : "", sizes, error))
        return false;
    g_autoptr(GstStructure) reading =
        gst_structure_new("other/tensors", "dimensions", G_TYPE_STRING, text, "layout",
                          G_TYPE_STRING, "patches", NULL);
    add_offer(offers, tensor, reading, features);
    return true;
}

/* Five sizes could as well be a batch with a spare axis, so somebody has to ask for a clip. */
static void add_readings(GstCaps *offers, const GstStructure *tensor,
                         const GstCapsFeatures *features, const GValue *value, GppReadings wanted,
                         GError **error)
{
    const char *text = G_VALUE_HOLDS_STRING(value) ? g_value_get_string(value) : NULL;
    const char *named = gst_structure_get_string(tensor, "layout");
    g_autoptr(GError) misfit = NULL;
    const bool gradient = wanted.gradient ||
                          !g_strcmp0(gst_structure_get_string(tensor, "channel-order"), "gradient");
    if ((named ? g_str_equal(named, "patches") : wanted.patches) &&
        add_patches(offers, tensor, features, text, &misfit))
        return;

    bool fits = false;
    for (GppLayout layout = 0; layout < GPP_LAYOUT_PATCHES; layout++) {
        GppShape shape;
        const bool timed = gpp_layout_has_time(layout);
        if (timed != wanted.clips && !(timed && !g_strcmp0(named, gpp_layout_name(layout))))
            continue;
        if (!gpp_dimensions_read(text ? text : "", layout, gradient, &shape,
                                 misfit ? NULL : &misfit))
            continue;
        add_reading(offers, tensor, features, text, shape);
        fits = true;
    }
    if (!fits && !*error)
        *error = g_steal_pointer(&misfit);
}

/* `error` gets the first reason why a `dimensions` string was passed over. */
static GstCaps *unpack_tensors(const GstCaps *tensors, GppReadings wanted, GError **error)
{
    GstCaps *offers = gst_caps_new_empty();
    for (guint i = 0; i < gst_caps_get_size(tensors); i++) {
        const GstStructure *tensor = gst_caps_get_structure(tensors, i);
        const GstCapsFeatures *features = gst_caps_get_features(tensors, i);
        const GValue *dimensions = gst_structure_get_value(tensor, "dimensions");
        if (!dimensions)
            add_offer(offers, tensor, tensor, features);
        else if (GST_VALUE_HOLDS_FLAG_SET(dimensions))
            g_set_error(*error ? NULL : error, GPP_ERROR, GPP_ERROR_NEGOTIATION,
                        "dimensions of two sizes with no type, which GStreamer reads as flags; "
                        "write them like dimensions=(string)1176:256");
        else if (!GST_VALUE_HOLDS_LIST(dimensions))
            add_readings(offers, tensor, features, dimensions, wanted, error);
        else
            for (guint j = 0; j < gst_value_list_get_size(dimensions); j++)
                add_readings(offers, tensor, features, gst_value_list_get_value(dimensions, j),
                             wanted, error);
    }
    return offers;
}

static GstCaps *writable_offers(const GstCaps *peer, bool video, guint backends)
{
    if (gst_caps_is_any(peer))
        return storage_caps(&gpp_system_storage, video);

    GstCaps *offers = gst_caps_new_empty();
    for (guint i = 0; i < gst_caps_get_size(peer); i++) {
        const GppStorage *storage = gpp_offers_storage(peer, i, video);
        g_autoptr(GstCaps) ours = storage_caps(storage, video);
        const GstCapsFeatures *theirs = gst_caps_get_features(peer, i);
        const GstCapsFeatures *features = gst_caps_get_features(ours, 0);
        if (storage->backends() & backends && gst_caps_features_is_equal(theirs, features))
            add_offer(offers, gst_caps_get_structure(peer, i), gst_caps_get_structure(ours, 0),
                      features);
    }
    return offers;
}

static GstCaps *without_needless_yuv(GstCaps *video)
{
    GstCaps *offers = gst_caps_ref(video);
    g_auto(GValue) formats = G_VALUE_INIT;
    gst_value_deserialize(g_value_init(&formats, GST_TYPE_LIST),
                          "{ " GPP_RGB_AND_GRAY_FORMATS " }");
    if (!gst_caps_is_empty(offers))
        gpp_offers_narrow(&offers, "format", &formats);
    return offers;
}

GstCaps *gpp_offers_from_peer(const GstCaps *peer, bool video, GppReadings readings, guint backends,
                              GError **error)
{
    g_autoptr(GstCaps) writable = writable_offers(peer, video, backends);
    g_autoptr(GError) bad_dimensions = NULL;
    GstCaps *offers = video ? without_needless_yuv(writable)
                            : unpack_tensors(writable, readings, &bad_dimensions);
    if (!gst_caps_is_empty(offers))
        return offers;

    gst_caps_unref(offers);
    g_autofree char *text = gst_caps_to_string(peer);
    if (bad_dimensions)
        g_set_error(error, GPP_ERROR, GPP_ERROR_NEGOTIATION, "Downstream asks for %s",
                    bad_dimensions->message);
    else
        g_set_error(error, GPP_ERROR, GPP_ERROR_NEGOTIATION,
                    "backend=%s cannot write on this machine what downstream asks for: %s",
                    backends == GPP_ALL_BACKENDS
                        ? "auto"
                        : gpp_backend_kind_name(g_bit_nth_lsf(backends, -1)),
                    text);
    return NULL;
}

static gboolean replace_unless_empty(GstCaps **offers, GstCaps *narrowed)
{
    const gboolean some = !gst_caps_is_empty(narrowed);
    if (some)
        gst_caps_replace(offers, narrowed);
    gst_caps_unref(narrowed);
    return some;
}

gboolean gpp_offers_narrow(GstCaps **offers, const char *field, const GValue *value)
{
    g_autoptr(GstStructure) wish =
        gst_structure_new_empty(gst_structure_get_name(gst_caps_get_structure(*offers, 0)));
    gst_structure_set_value(wish, field, value);
    GstCaps *narrowed = gst_caps_new_empty();
    for (guint i = 0; i < gst_caps_get_size(*offers); i++)
        add_offer(narrowed, gst_caps_get_structure(*offers, i), wish,
                  gst_caps_get_features(*offers, i));
    return replace_unless_empty(offers, narrowed);
}

gboolean gpp_offers_narrow_int(GstCaps **offers, const char *field, int value)
{
    g_auto(GValue) boxed = G_VALUE_INIT;
    g_value_set_int(g_value_init(&boxed, G_TYPE_INT), value);
    return gpp_offers_narrow(offers, field, &boxed);
}

gboolean gpp_offers_narrow_text(GstCaps **offers, const char *field, const char *value)
{
    g_auto(GValue) boxed = G_VALUE_INIT;
    g_value_set_string(g_value_init(&boxed, G_TYPE_STRING), value);
    return gpp_offers_narrow(offers, field, &boxed);
}

gboolean gpp_offers_narrow_memory(GstCaps **offers, const char *feature)
{
    GstCaps *narrowed = gst_caps_new_empty();
    for (guint i = 0; i < gst_caps_get_size(*offers); i++)
        if (gst_caps_features_contains(gst_caps_get_features(*offers, i), feature))
            gst_caps_append(narrowed, gst_caps_copy_nth(*offers, i));
    return replace_unless_empty(offers, narrowed);
}

gboolean gpp_offers_narrow_to_sdr(GstCaps **offers)
{
    GstCaps *narrowed = gst_caps_new_empty();
    for (guint i = 0; i < gst_caps_get_size(*offers); i++) {
        const GValue *all =
            gst_structure_get_value(gst_caps_get_structure(*offers, i), "colorimetry");
        const bool listed = all && GST_VALUE_HOLDS_LIST(all);
        for (guint j = 0; j < (listed ? gst_value_list_get_size(all) : 1); j++) {
            const GValue *one = listed ? gst_value_list_get_value(all, j) : all;
            if (G_VALUE_HOLDS_STRING(one) &&
                gpp_colorimetry_is_hdr_or_wide(g_value_get_string(one)))
                continue;
            GstCaps *offer = gst_caps_copy_nth(*offers, i);
            if (listed)
                gst_caps_set_value(offer, "colorimetry", one);
            gst_caps_append(narrowed, offer);
        }
    }
    return replace_unless_empty(offers, narrowed);
}

int gpp_offers_agreed_int(const GstCaps *offers, const char *field)
{
    int agreed = 0;
    for (guint i = 0; i < gst_caps_get_size(offers); i++) {
        int value;
        if (!gst_structure_get_int(gst_caps_get_structure(offers, i), field, &value) ||
            (i && value != agreed))
            return 0;
        agreed = value;
    }
    return agreed;
}

int gpp_offers_take_nearest(GstCaps **offers, const char *field, int value)
{
    if (gpp_offers_narrow_int(offers, field, value))
        return value;
    g_autoptr(GstStructure) first = gst_structure_copy(gst_caps_get_structure(*offers, 0));
    gst_structure_fixate_field_nearest_int(first, field, value);
    gst_structure_get_int(first, field, &value);
    gpp_offers_narrow_int(offers, field, value);
    return value;
}

char *gpp_offers_describe(const GstCaps *offers, const char *field)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < gst_caps_get_size(offers); i++) {
        const GstStructure *offer = gst_caps_get_structure(offers, i);
        const GValue *value = gst_structure_get_value(offer, field);
        const char *dimensions = gst_structure_get_string(offer, "dimensions");
        g_autofree char *allowed = value ? gst_value_serialize(value) : g_strdup("any");
        char *text = dimensions ? g_strdup_printf("%s (dimensions=%s)", allowed, dimensions)
                                : g_steal_pointer(&allowed);
        if (g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
            g_free(text);
        else
            g_ptr_array_add(texts, text);
    }
    g_ptr_array_add(texts, NULL);
    return g_strjoinv(" or ", (char **)texts->pdata);
}
