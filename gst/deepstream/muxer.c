/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* By the time a frame comes out of the muxer and the queues behind it, its pad may have other caps,
 * or be gone. So each frame is noted as it goes in, and found again by its pad and its time. */
#include "gst/deepstream/muxer.h"

#include "gst/elements/upstream.h"
#include "lib/engine/video-caps.h"

#define MUXER "nvstreammux"
#define PAD_PREFIX "sink_"

enum {
    /* Of one source. It has far fewer surfaces, so older frames were dropped on the way. */
    MOST_NOTES = 256
};

/* What a surface's colour format says. NVIDIA's converters go by that alone, so the samples mean
 * what they did for as long as it stays the same. */
typedef struct Label {
    GppColorFamily family;
    GppColorMatrix matrix;
    bool full_range;
} Label;

typedef struct Note {
    GstClockTime pts;
    Label label;
    GppDsColor color;
} Note;

typedef struct Source {
    GArray *notes; /* of Note, the oldest first */
    Note taken;    /* the latest to have come out */
} Source;

/* The probes share it, and each goes with the first data after `stopped`. */
struct GppDsMuxerWatch {
    GPtrArray *muxers;
    GMutex lock;         /* for what follows */
    GHashTable *sources; /* by pad index */
    bool stopped;
};

/* One of a muxer's sink pads. Only its streaming thread uses this. */
typedef struct Input {
    GppDsMuxerWatch *watch;
    guint index;
    bool knows_color;
    GppDsColor color;
} Input;

static bool read_label(const GppNvmmSurface *surface, Label *label)
{
    GppFrame frame = {0};
    if (!surface || !gpp_nvmm_describe(surface, &frame, false, NULL))
        return false;
    *label = (Label){frame.format->family, frame.color.matrix, frame.color.full_range};
    return true;
}

static bool read_buffers_label(GstBuffer *buffer, Label *label)
{
    GstMapInfo map;
    if (!gst_buffer_map(buffer, &map, GST_MAP_READ))
        return false;
    const bool read = read_label(gpp_nvmm_batch_in(map.data, map.size, NULL), label);
    gst_buffer_unmap(buffer, &map);
    return read;
}

static bool is_same_label(Label a, Label b)
{
    return a.family == b.family && a.matrix == b.matrix && a.full_range == b.full_range;
}

static GppDsColor find_color(GstPad *pad)
{
    g_autoptr(GstCaps) caps = gpp_upstream_caps(pad);
    if (!caps)
        return (GppDsColor){0};
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    return (GppDsColor){g_intern_string(gst_structure_get_string(fields, "colorimetry")),
                        g_intern_string(gst_structure_get_string(fields, GPP_STREAM_COLORIMETRY))};
}

static void free_source(gpointer data)
{
    Source *source = data;
    g_array_unref(source->notes);
    g_free(source);
}

static void add_note(GppDsMuxerWatch *watch, guint index, const Note *note)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
    Source *source = g_hash_table_lookup(watch->sources, GUINT_TO_POINTER(index));
    if (!source) {
        source = g_new(Source, 1);
        *source = (Source){g_array_new(FALSE, FALSE, sizeof(Note)), *note};
        g_hash_table_insert(watch->sources, GUINT_TO_POINTER(index), source);
    }
    if (source->notes->len == MOST_NOTES)
        g_array_remove_range(source->notes, 0, MOST_NOTES / 2);
    g_array_append_vals(source->notes, note, 1);
}

/* A frame that has been in a batch keeps the pad index of its first muxer, which noted it. */
static void see_frame(Input *input, GstPad *pad, GstBuffer *buffer)
{
    Note note = {GST_BUFFER_PTS(buffer)};
    if (gst_buffer_get_nvds_batch_meta(buffer) || !read_buffers_label(buffer, &note.label))
        return;
    if (!input->knows_color)
        input->color = find_color(pad);
    input->knows_color = true;
    note.color = input->color;
    add_note(input->watch, input->index, &note);
}

static bool is_stopped(GppDsMuxerWatch *watch)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
    return watch->stopped;
}

static GstPadProbeReturn probe(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Input *input = data;
    if (is_stopped(input->watch))
        return GST_PAD_PROBE_REMOVE;
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER)
        see_frame(input, pad, info->data);
    else if (GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS ||
             GST_EVENT_TYPE(info->data) == GST_EVENT_STREAM_START)
        input->knows_color = false;
    return GST_PAD_PROBE_OK;
}

static void clear_watch(gpointer data)
{
    GppDsMuxerWatch *watch = data;
    g_hash_table_unref(watch->sources);
    g_mutex_clear(&watch->lock);
}

static void release_watch(gpointer watch, GClosure *unused)
{
    g_atomic_rc_box_release_full(watch, clear_watch);
}

static void free_input(gpointer data)
{
    Input *input = data;
    release_watch(input->watch, NULL);
    g_free(input);
}

static void watch_pad(GstElement *muxer, GstPad *pad, gpointer watch)
{
    const char *name = GST_PAD_NAME(pad);
    if (!g_str_has_prefix(name, PAD_PREFIX))
        return;
    Input *input = g_new(Input, 1);
    *input = (Input){g_atomic_rc_box_acquire(watch),
                     (guint)g_ascii_strtoull(name + strlen(PAD_PREFIX), NULL, 10)};
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, probe,
                      input, free_input);
}

static gboolean watch_pad_and_beyond(GstElement *muxer, GstPad *pad, gpointer watch)
{
    watch_pad(muxer, pad, watch);
    gpp_ds_muxer_watch_upstream(watch, pad);
    return TRUE;
}

void gpp_ds_muxer_watch_upstream(GppDsMuxerWatch *watch, GstPad *pad)
{
    g_autoptr(GstElement) muxer = gpp_upstream_element(pad, MUXER);
    if (!muxer || g_ptr_array_find(watch->muxers, muxer, NULL))
        return;
    g_ptr_array_add(watch->muxers, gst_object_ref(muxer));
    g_signal_connect_data(muxer, "pad-added", G_CALLBACK(watch_pad), g_atomic_rc_box_acquire(watch),
                          release_watch, 0);
    gst_element_foreach_sink_pad(muxer, watch_pad_and_beyond, watch);
}

/* With no note of its own, as for a dewarper's further surfaces, a frame is like the one before. */
static Note take_note(GppDsMuxerWatch *watch, guint index, GstClockTime pts)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
    Source *source = g_hash_table_lookup(watch->sources, GUINT_TO_POINTER(index));
    if (!source)
        return (Note){0};
    for (guint i = 0; i < source->notes->len; i++) {
        if (g_array_index(source->notes, Note, i).pts == pts) {
            source->taken = g_array_index(source->notes, Note, i);
            g_array_remove_range(source->notes, 0, i + 1);
            break;
        }
    }
    return source->taken;
}

GppDsColor gpp_ds_muxer_watch_take(GppDsMuxerWatch *watch, const NvDsFrameMeta *meta,
                                   const GppNvmmSurface *surface)
{
    const Note note = take_note(watch, meta->pad_index, meta->buf_pts);
    Label label;
    return read_label(surface, &label) && is_same_label(label, note.label) ? note.color
                                                                           : (GppDsColor){0};
}

GppDsMuxerWatch *gpp_ds_muxer_watch_new(void)
{
    GppDsMuxerWatch *watch = g_atomic_rc_box_new0(GppDsMuxerWatch);
    watch->muxers = g_ptr_array_new_with_free_func(gst_object_unref);
    g_mutex_init(&watch->lock);
    watch->sources = g_hash_table_new_full(NULL, NULL, NULL, free_source);
    return watch;
}

void gpp_ds_muxer_watch_free(GppDsMuxerWatch *watch)
{
    for (guint i = 0; i < watch->muxers->len; i++)
        g_signal_handlers_disconnect_by_data(watch->muxers->pdata[i], watch);
    g_ptr_array_unref(watch->muxers);
    g_mutex_lock(&watch->lock);
    watch->stopped = true;
    g_mutex_unlock(&watch->lock);
    release_watch(watch, NULL);
}
