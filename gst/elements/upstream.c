/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A pad probe that corrects caps and tags by looking at the elements that made them:
 *
 *   filesrc ! qtdemux ! h264parse ! decoder ! queue ! videoflip ! watched pad
 *   `------ coded: headers, URI ---'`------- raw: who changed what? ------'
 *
 * Each correction follows from what is found there, never from GStreamer's version, so that it
 * does nothing where an element has been fixed. */
#include "gst/elements/upstream.h"

#include <gst/base/gstbasetransform.h>
#include <stdbool.h>
#include <string.h>

#include "gst/elements/media-headers.h"
#include "lib/engine/video-caps.h"
#include "lib/log.h"

enum {
    MOST_HOPS = 256 /* ends the walk in a pipeline with a loop */
};

/* Only the pad's streaming thread uses it. */
typedef struct Watch {
    char *stream_id;
    GstCaps *caps, *corrected_caps; /* as they came, and as they went on */
    GstTagList *tags;               /* the stream's latest */
    bool has_frames, has_orientation;
    bool inserting; /* the file's orientation, which no element upstream has seen */
    /* A parser tags each picture of a sequence that has an orientation, and says nothing of the
     * others. */
    bool tagged_by_picture, picture_is_tagged;
} Watch;

static G_DEFINE_QUARK(gpp - upstream - watch, watch)

/* One source pad on the frames' way here. Its peer stores an event only after handling it, so a
 * source pad is the one that knows the latest. */
typedef struct Hop {
    GstPad *pad;
    GstElement *element; /* NULL inside a ghost pad */
    GstCaps *caps;       /* NULL if it has none */
} Hop;

/* From the watched pad upstream, as far as the latest encoder or another watched pad. */
typedef struct Path {
    Hop hops[MOST_HOPS];
    int n_hops;
    int n_raw; /* the first hops, up to the decoder's */
    bool reaches_source;
} Path;

static void path_clear(Path *path)
{
    for (int i = 0; i < path->n_hops; i++) {
        gst_object_unref(path->hops[i].pad);
        gst_clear_object(&path->hops[i].element);
        gst_clear_caps(&path->hops[i].caps);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Path, path_clear)

static bool is_watched(GstPad *pad)
{
    return g_object_get_qdata(G_OBJECT(pad), watch_quark());
}

static bool has_type(const GstCaps *caps, const char *type)
{
    return caps && gst_structure_has_name(gst_caps_get_structure(caps, 0), type);
}

static bool is_made_by(const Hop *hop, const char *name)
{
    GstElementFactory *factory = hop->element ? gst_element_get_factory(hop->element) : NULL;
    return factory && g_str_equal(GST_OBJECT_NAME(factory), name);
}

static bool carries_stream(GstPad *pad, const char *stream_id)
{
    g_autofree char *id = pad ? gst_pad_get_stream_id(pad) : NULL;
    return !g_strcmp0(id, stream_id);
}

static int count_inputs(GstElement *element)
{
    GST_OBJECT_LOCK(element);
    const int count = element->numsinkpads;
    GST_OBJECT_UNLOCK(element);
    return count;
}

/* The sink pad whose data leaves by this hop: the element's only one, else the one that has this
 * stream, as with concat. NULL for a source, and for a mixer, which starts a stream of its own. */
static GstPad *find_input(const Hop *hop, const char *stream_id)
{
    const bool chooses =
        hop->element && !GST_IS_GHOST_PAD(hop->pad) && count_inputs(hop->element) > 1;
    GstIterator *inputs = gst_pad_iterate_internal_links(hop->pad);
    GstPad *found = NULL;
    while (inputs && !found) {
        g_auto(GValue) input = G_VALUE_INIT;
        const GstIteratorResult result = gst_iterator_next(inputs, &input);
        if (result == GST_ITERATOR_RESYNC) {
            gst_iterator_resync(inputs);
            continue;
        }
        if (result != GST_ITERATOR_OK)
            break;
        g_autoptr(GstPad) peer = gst_pad_get_peer(g_value_get_object(&input));
        if (!chooses || carries_stream(peer, stream_id))
            found = g_value_dup_object(&input);
    }
    g_clear_pointer(&inputs, gst_iterator_free);
    return found;
}

static void path_trace(Path *path, GstPad *watched, const Watch *watch)
{
    *path = (Path){0};
    GstPad *pad = GST_PAD_IS_SRC(watched) ? gst_object_ref(watched) : gst_pad_get_peer(watched);
    while (pad && path->n_hops < MOST_HOPS) {
        Hop hop = {pad, NULL, gst_pad_get_current_caps(pad)};
        GstObject *parent = gst_pad_get_parent(pad);
        if (GST_IS_ELEMENT(parent))
            hop.element = GST_ELEMENT(g_steal_pointer(&parent));
        gst_clear_object(&parent);

        g_autoptr(GstPad) input = find_input(&hop, watch->stream_id);
        const bool in_raw_part = path->n_raw == path->n_hops;
        /* A tag may come before the first caps. Later, only a file's bytes are without any. */
        const bool raw = has_type(hop.caps, "video/x-raw") || (!hop.caps && !watch->caps);
        if ((pad != watched && is_watched(pad)) || (input && is_watched(input)) ||
            (raw && !in_raw_part)) {
            gst_clear_object(&hop.element);
            gst_clear_caps(&hop.caps);
            break;
        }
        path->hops[path->n_hops++] = hop;
        path->n_raw += raw;
        path->reaches_source = hop.element && !count_inputs(hop.element);
        pad = input ? gst_pad_get_peer(input) : NULL;
    }
    gst_clear_object(&pad);
}

/* Ahead of a queue, the decoder may have moved on to another stream. */
static bool reaches_decoder(const Path *path, const Watch *watch)
{
    return path->n_raw && path->n_raw < path->n_hops &&
           carries_stream(path->hops[path->n_raw - 1].pad, watch->stream_id);
}

/* Colour */

/* Whether the samples still are the decoder's, and its label nobody's deliberate choice. */
static bool keeps_decoded_color(const Path *path, const GstVideoColorimetry *label)
{
    for (int i = 0; i < path->n_hops; i++) {
        const Hop *hop = &path->hops[i];
        const GstVideoColorimetry there = gpp_stated_colorimetry(hop->caps);
        if (i < path->n_raw && memcmp(&there, label, sizeof there) != 0)
            return false;
        if (!is_made_by(hop, "capssetter"))
            continue;
        g_autoptr(GstCaps) set = NULL;
        g_object_get(hop->element, "caps", &set, NULL);
        if (set && gst_caps_get_size(set) &&
            gst_structure_has_field(gst_caps_get_structure(set, 0), "colorimetry"))
            return false;
    }
    return true;
}

/* FFmpeg's decoders label frames by their own parameter sets, unless a container says otherwise.
 * The parser's caps then add nothing, and may already be those of a later sequence. */
static bool decoder_knows_best(const Path *path)
{
    GstElement *decoder = path->hops[path->n_raw - 1].element;
    GstElementFactory *factory = decoder ? gst_element_get_factory(decoder) : NULL;
    if (!factory || !g_str_has_prefix(GST_OBJECT_NAME(factory), "avdec_"))
        return false;
    for (int i = path->n_raw; i + 1 < path->n_hops; i++) {
        const GstCaps *input = path->hops[i + 1].caps;
        if (is_made_by(&path->hops[i], "h264parse") || is_made_by(&path->hops[i], "h265parse"))
            return !input ||
                   !gst_structure_has_field(gst_caps_get_structure(input, 0), "colorimetry");
    }
    return false;
}

static void fill_unknown(GstVideoColorimetry *color, GstVideoColorimetry from)
{
    color->range = color->range ? color->range : from.range;
    color->matrix = color->matrix ? color->matrix : from.matrix;
    color->transfer = color->transfer ? color->transfer : from.transfer;
    color->primaries = color->primaries ? color->primaries : from.primaries;
}

/* The container's word counts, then the parameter sets', then the decoder's, which may be a mere
 * default. Range is the exception: qtdemux says limited where the container has no word for it. */
static GstVideoColorimetry coded_colorimetry(const Path *path, GstVideoColorimetry decoded)
{
    const char *type =
        gst_structure_get_name(gst_caps_get_structure(path->hops[path->n_raw].caps, 0));
    GstVideoColorimetry container = {0};
    const GstCaps *configured = NULL;
    for (int i = path->n_raw; i < path->n_hops && has_type(path->hops[i].caps, type); i++) {
        const GstCaps *caps = path->hops[i].caps;
        GstVideoColorimetry further = gpp_stated_colorimetry(caps);
        fill_unknown(&further, container);
        container = further;
        if (!configured && gst_structure_has_field(gst_caps_get_structure(caps, 0), "codec_data"))
            configured = caps;
    }
    const GstVideoColorimetry parameter_sets =
        configured ? gpp_codec_data_colorimetry(configured) : (GstVideoColorimetry){0};

    GstVideoColorimetry color = container;
    fill_unknown(&color, parameter_sets);
    /* The only colour space that VP8 defines, at any size: RFC 6386, section 9.2. */
    if (g_str_equal(type, "video/x-vp8"))
        fill_unknown(&color, (GstVideoColorimetry){.matrix = GST_VIDEO_COLOR_MATRIX_BT601});
    fill_unknown(&color, decoded);
    if (parameter_sets.range == GST_VIDEO_COLOR_RANGE_0_255 ||
        decoded.range == GST_VIDEO_COLOR_RANGE_0_255)
        color.range = GST_VIDEO_COLOR_RANGE_0_255;
    return color;
}

/* JFIF is full-range BT.601 at any size, and PNG is full range. Their decoders let grey inherit the
 * label of their input, which cameras and qtdemux get wrong. */
static GstVideoColorimetry picture_colorimetry(GstVideoColorimetry decoded, bool gray)
{
    if (gray)
        decoded.range = GST_VIDEO_COLOR_RANGE_0_255;
    else
        fill_unknown(&decoded, (GstVideoColorimetry){GST_VIDEO_COLOR_RANGE_0_255,
                                                     GST_VIDEO_COLOR_MATRIX_BT601});
    return decoded;
}

/* What is inside a bin has hops of its own. */
static bool may_convert_surfaces(GstElement *element)
{
    GstElementFactory *factory = element ? gst_element_get_factory(element) : NULL;
    if (!factory || GST_IS_BIN(element) || !g_str_has_prefix(GST_OBJECT_NAME(factory), "nv"))
        return false;
    return !GST_IS_BASE_TRANSFORM(element) ||
           !gst_base_transform_is_passthrough(GST_BASE_TRANSFORM(element));
}

/* NVIDIA's other elements may convert a surface, and then only its own format tells. */
static bool are_decoders_surfaces(const Path *path, const GstCaps *caps)
{
    for (int i = 0; i < path->n_raw - 1; i++)
        if (may_convert_surfaces(path->hops[i].element))
            return false;
    return gst_caps_features_contains(gst_caps_get_features(caps, 0), "memory:NVMM");
}

static GstCaps *with_colorimetry(GstCaps *caps, const char *field, GstVideoColorimetry color)
{
    g_autofree char *text = gst_video_colorimetry_to_string(&color);
    caps = gst_caps_make_writable(caps);
    gst_caps_set_simple(caps, field, G_TYPE_STRING, text, NULL);
    return caps;
}

static GstCaps *correct_caps(GstPad *pad, const Watch *watch)
{
    g_auto(Path) path;
    path_trace(&path, pad, watch);
    GstCaps *caps = gst_caps_ref(watch->caps);
    const GstCaps *coded = reaches_decoder(&path, watch) ? path.hops[path.n_raw].caps : NULL;
    const GstVideoColorimetry label = gpp_stated_colorimetry(caps), unknown = {0};
    if (!coded || decoder_knows_best(&path) || !keeps_decoded_color(&path, &label))
        return caps;

    const char *name = gst_structure_get_string(gst_caps_get_structure(caps, 0), "format");
    const GstVideoFormatInfo *format =
        gst_video_format_get_info(name ? gst_video_format_from_string(name) : 0);
    const bool is_picture = has_type(coded, "image/jpeg") || has_type(coded, "image/png");
    const bool gray = GST_VIDEO_FORMAT_INFO_IS_GRAY(format);
    GstVideoColorimetry color =
        is_picture ? picture_colorimetry(label, gray) : coded_colorimetry(&path, label);
    if (GST_VIDEO_FORMAT_INFO_IS_RGB(format)) {
        /* Whoever made RGB has used up the range and the matrix. */
        color.range = label.range;
        color.matrix = label.matrix;
    } else if (are_decoders_surfaces(&path, caps)) {
        /* NVIDIA's decoder may leave a default in its caps, and another on its surfaces. */
        const GstVideoColorimetry stated =
            is_picture ? picture_colorimetry(unknown, gray) : coded_colorimetry(&path, unknown);
        if (stated.range || stated.matrix)
            caps = with_colorimetry(caps, GPP_STREAM_COLORIMETRY, stated);
        color = is_picture ? stated : color;
    }
    if (!memcmp(&color, &label, sizeof color))
        return caps;

    caps = with_colorimetry(caps, "colorimetry", color);
    GST_INFO_OBJECT(pad, "The coded stream has colorimetry %s, unlike the caps",
                    gst_structure_get_string(gst_caps_get_structure(caps, 0), "colorimetry"));
    return caps;
}

static GstEvent *handle_caps(GstPad *pad, Watch *watch, GstEvent *event)
{
    GstCaps *caps;
    gst_event_parse_caps(event, &caps);
    gst_caps_replace(&watch->caps, caps);
    gst_clear_caps(&watch->corrected_caps);
    watch->corrected_caps = correct_caps(pad, watch);
    return watch->corrected_caps == caps ? NULL : gst_event_new_caps(watch->corrected_caps);
}

/* Orientation */

/* How this element turns frames. One that is no GstVideoDirection, as on a Jetson, counts as
 * custom. */
static GstVideoOrientationMethod direction_of(const Hop *hop)
{
    int direction = GST_VIDEO_ORIENTATION_IDENTITY;
    if (GST_IS_VIDEO_DIRECTION(hop->element)) {
        g_object_get(hop->element, "video-direction", &direction, NULL);
    } else if (is_made_by(hop, "nvvidconv") || is_made_by(hop, "nvvideoconvert")) {
        g_object_get(hop->element, "flip-method", &direction, NULL);
        return direction ? GST_VIDEO_ORIENTATION_CUSTOM : GST_VIDEO_ORIENTATION_IDENTITY;
    }
    return direction;
}

static bool has_sent_orientation(GstPad *pad, GstVideoOrientationMethod orientation)
{
    for (guint i = 0;; i++) {
        g_autoptr(GstEvent) event = gst_pad_get_sticky_event(pad, GST_EVENT_TAG, i);
        GstTagList *tags;
        GstVideoOrientationMethod sent;
        if (!event)
            return false;
        gst_event_parse_tag(event, &tags);
        if (gst_video_orientation_from_tag(tags, &sent) && sent == orientation)
            return true;
    }
}

/* Whether an element that this tag has passed turned the frames by it, or as it asks. */
static bool is_already_oriented(const Path *path, GstVideoOrientationMethod tagged)
{
    for (int i = 0; i < path->n_raw; i++) {
        const Hop *hop = &path->hops[i];
        if (is_made_by(hop, "taginject") &&
            !(i + 1 < path->n_hops && has_sent_orientation(path->hops[i + 1].pad, tagged)))
            return false;
        const GstVideoOrientationMethod direction = direction_of(hop);
        if (direction == GST_VIDEO_ORIENTATION_AUTO || direction == tagged)
            return true;
    }
    return false;
}

static bool is_oriented_by_hand(const Path *path)
{
    for (int i = 0; i < path->n_raw; i++) {
        const GstVideoOrientationMethod direction = direction_of(&path->hops[i]);
        if (direction != GST_VIDEO_ORIENTATION_IDENTITY && direction != GST_VIDEO_ORIENTATION_AUTO)
            return true;
    }
    return false;
}

/* `tags` may be NULL. */
static GstEvent *new_orientation_event(const GstTagList *tags, const char *orientation)
{
    GstTagList *list = tags ? gst_tag_list_copy(tags) : gst_tag_list_new_empty();
    gst_tag_list_add(list, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, orientation, NULL);
    return gst_event_new_tag(list);
}

static GstEvent *handle_tags(GstPad *pad, Watch *watch, GstEvent *event)
{
    GstTagList *tags;
    GstVideoOrientationMethod tagged;
    gst_event_parse_tag(event, &tags);
    if (gst_tag_list_get_scope(tags) == GST_TAG_SCOPE_STREAM)
        gst_tag_list_replace(&watch->tags, tags);
    if (!gst_video_orientation_from_tag(tags, &tagged))
        return NULL;
    watch->has_orientation = watch->picture_is_tagged = true;
    if (tagged == GST_VIDEO_ORIENTATION_IDENTITY)
        return NULL;

    g_auto(Path) path;
    path_trace(&path, pad, watch);
    if (!is_already_oriented(&path, tagged))
        return NULL;
    GST_INFO_OBJECT(pad, "An element upstream has turned the frames, and left their tag");
    return new_orientation_event(tags, "rotate-0");
}

/* The orientation in the local file that the frames are decoded from, or NULL. */
static char *file_orientation(const Path *path, const Watch *watch)
{
    if (!reaches_decoder(path, watch) || !path->reaches_source || is_oriented_by_hand(path))
        return NULL;

    g_autoptr(GstQuery) query = gst_query_new_uri();
    g_autofree char *uri = NULL;
    if (gst_pad_query(path->hops[path->n_hops - 1].pad, query))
        gst_query_parse_uri(query, &uri);
    g_autofree char *file = uri ? g_filename_from_uri(uri, NULL, NULL) : NULL;
    /* Other decoders of TIFF apply a part of its orientation themselves. */
    const bool with_tiff = is_made_by(&path->hops[path->n_raw - 1], "avdec_tiff");
    return file ? gpp_exif_orientation(file, with_tiff) : NULL;
}

/* Whether each frame is another file, with the tags that jpegparse found in it. */
static bool is_parsed_sequence(const Path *path)
{
    bool parsed = false;
    for (int i = 0; i < path->n_hops; i++) {
        const Hop *hop = &path->hops[i];
        if (is_made_by(hop, "videorate") || is_made_by(hop, "imagefreeze") ||
            is_made_by(hop, "taginject"))
            return false;
        parsed |= is_made_by(hop, "jpegparse");
        if (is_made_by(hop, "multifilesrc") || is_made_by(hop, "imagesequencesrc"))
            return parsed;
        if (i >= path->n_raw && hop->caps && !has_type(hop->caps, "image/jpeg"))
            return false;
    }
    return false;
}

/* The probe */

/* The event passes the probe like any other. */
static void insert_event(GstPad *pad, GstEvent *event)
{
    if (GST_PAD_IS_SRC(pad))
        gst_pad_push_event(pad, event);
    else
        gst_pad_send_event(pad, event);
}

/* By now every tag for the first frame has come. */
static void begin_frames(GstPad *pad, Watch *watch)
{
    /* A decoder that goes on to another stream sends no caps that it takes for the same. */
    g_autoptr(GstCaps) caps = watch->caps ? correct_caps(pad, watch) : NULL;
    if (caps && !gst_caps_is_equal(caps, watch->corrected_caps))
        insert_event(pad, gst_event_new_caps(watch->caps));

    g_auto(Path) path;
    path_trace(&path, pad, watch);
    watch->tagged_by_picture = is_parsed_sequence(&path);
    g_autofree char *orientation = watch->has_orientation ? NULL : file_orientation(&path, watch);
    if (!orientation)
        return;
    GST_INFO_OBJECT(pad, "The file's EXIF orientation is %s", orientation);
    watch->inserting = true;
    insert_event(pad, new_orientation_event(watch->tags, orientation));
    watch->inserting = false;
}

static void handle_frame(GstPad *pad, Watch *watch)
{
    if (!watch->has_frames)
        begin_frames(pad, watch);
    else if (watch->tagged_by_picture && watch->has_orientation && !watch->picture_is_tagged)
        insert_event(pad, new_orientation_event(watch->tags, "rotate-0"));
    watch->has_frames = true;
    watch->picture_is_tagged = false;
}

static void start_stream(Watch *watch, GstEvent *event)
{
    const char *stream_id;
    gst_event_parse_stream_start(event, &stream_id);
    g_free(watch->stream_id);
    gst_clear_tag_list(&watch->tags);
    *watch = (Watch){g_strdup(stream_id), watch->caps, watch->corrected_caps};
}

static GstPadProbeReturn probe(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Watch *watch = data;
    if (!(info->type & GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM)) {
        handle_frame(pad, watch);
        return GST_PAD_PROBE_OK;
    }

    GstEvent *event = info->data, *corrected = NULL;
    if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START)
        start_stream(watch, event);
    else if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
        corrected = handle_caps(pad, watch, event);
    else if (GST_EVENT_TYPE(event) == GST_EVENT_TAG && !watch->inserting)
        corrected = handle_tags(pad, watch, event);
    if (corrected) {
        gst_event_set_seqnum(corrected, gst_event_get_seqnum(event));
        gst_event_unref(event);
        info->data = corrected;
    }
    return GST_PAD_PROBE_OK;
}

static void watch_free(gpointer data)
{
    Watch *watch = data;
    g_free(watch->stream_id);
    gst_clear_caps(&watch->caps);
    gst_clear_caps(&watch->corrected_caps);
    gst_clear_tag_list(&watch->tags);
    g_free(watch);
}

void gpp_upstream_watch(GstPad *pad)
{
    Watch *watch = g_new0(Watch, 1);
    g_object_set_qdata(G_OBJECT(pad), watch_quark(), watch);
    gst_pad_add_probe(pad,
                      GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_BUFFER |
                          GST_PAD_PROBE_TYPE_BUFFER_LIST,
                      probe, watch, watch_free);
}

/* With no probe */

GstCaps *gpp_upstream_caps(GstPad *pad)
{
    g_autofree char *stream_id = gst_pad_get_stream_id(pad);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    return caps ? correct_caps(pad, &(Watch){stream_id, caps}) : NULL;
}

GstElement *gpp_upstream_element(GstPad *pad, const char *factory)
{
    g_autofree char *stream_id = gst_pad_get_stream_id(pad);
    g_auto(Path) path;
    path_trace(&path, pad, &(Watch){stream_id});
    for (int i = 0; i < path.n_hops; i++)
        if (is_made_by(&path.hops[i], factory))
            return gst_object_ref(path.hops[i].element);
    return NULL;
}
