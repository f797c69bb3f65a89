/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/elements/media-files.h"

#include <glib/gstdio.h>
#include <gst/app/gstappsrc.h>

static char *folder;

void media_folder_make(void)
{
    folder = g_dir_make_tmp("gpupreproc é #?-XXXXXX", NULL);
    fail_unless(folder);
}

void media_folder_remove(void)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *path = media_path(name);
        g_remove(path);
    }
    g_rmdir(folder);
    g_clear_pointer(&folder, g_free);
}

char *media_path(const char *name)
{
    return g_build_filename(folder, name, NULL);
}

static void set_location(GstElement *pipeline, const char *name)
{
    g_autofree char *path = media_path(name);
    g_object_set(pipeline_child(pipeline, "file"), "location", path, NULL);
}

void media_encode(const char *name, const RefPicture *picture, const char *fields,
                  const char *encoder)
{
    g_autofree char *text =
        g_strdup_printf("appsrc name=frames format=time ! %s ! filesink name=file", encoder);
    g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_parse_launch(text, NULL));
    g_autoptr(GstCaps) caps = frame_caps(picture, fields);
    GstAppSrc *frames = GST_APP_SRC(pipeline_child(pipeline, "frames"));
    set_location(pipeline, name);
    gst_app_src_set_caps(frames, caps);
    pipeline_play(pipeline);
    gst_app_src_push_buffer(frames, frame_new(picture));
    gst_app_src_end_of_stream(frames);
    g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    fail_unless(GST_MESSAGE_TYPE(end) == GST_MESSAGE_EOS, "%s fails", encoder);
}

static void append(GByteArray *bytes, const void *data, gsize size)
{
    g_byte_array_append(bytes, data, size);
}

static void append_number(GByteArray *bytes, guint32 number, int size, bool big_endian)
{
    for (int i = 0; i < size; i++)
        append(bytes, &(guint8){number >> 8 * (big_endian ? size - 1 - i : i)}, 1);
}

static GByteArray *new_exif(int orientation, ExifStyle style)
{
    const bool big = style & EXIF_BIG_ENDIAN;
    const int gap = style & EXIF_AWKWARD ? 4 : 0;
    /* Tag, type, count, value: a maker's name whose length is nonsense, then the orientation. */
    const guint32 entries[][4] = {{0x10f, 7, G_MAXUINT32, 0}, {0x112, 3, 1, orientation}};
    GByteArray *exif = g_byte_array_new();
    append(exif, big ? "MM\0*" : "II*\0", 4);
    append_number(exif, 8 + gap, 4, big);
    append_number(exif, G_MAXUINT32, gap, big);
    append_number(exif, gap ? 2 : 1, 2, big);
    for (int i = gap ? 0 : 1; i < 2; i++) {
        append_number(exif, entries[i][0], 2, big);
        append_number(exif, entries[i][1], 2, big);
        append_number(exif, entries[i][2], 4, big);
        append_number(exif, entries[i][3], 2, big);
        append_number(exif, 0, 2, big);
    }
    append_number(exif, 0, 4, big);
    return exif;
}

static guint32 png_checksum(const guint8 *data, gsize size)
{
    guint32 crc = G_MAXUINT32;
    for (gsize bit = 0; bit < 8 * size; bit++)
        crc = crc >> 1 ^ ((crc ^ data[bit / 8] >> bit % 8) & 1 ? 0xedb88320 : 0);
    return ~crc;
}

void media_add_exif(const char *name, int orientation, ExifStyle style)
{
    g_autofree char *path = media_path(name), *old = NULL;
    gsize size, at;
    fail_unless(g_file_get_contents(path, &old, &size, NULL));
    g_autoptr(GByteArray) exif = new_exif(orientation, style), chunk = g_byte_array_new();
    if (g_str_has_suffix(name, ".jpg")) {
        static const char others[] = "\xff\xe1\0\x06XMP\0\xff\xff\xfe\0\x04\xff\xe1";
        at = 2;
        append(chunk, others, style & EXIF_AWKWARD ? sizeof others - 1 : 0);
        append(chunk, "\xff\xe1", 2);
        append_number(chunk, 8 + exif->len, 2, true);
        append(chunk, "Exif\0", 6);
        append(chunk, exif->data, exif->len);
    } else if (g_str_has_suffix(name, ".png")) {
        /* Before the end chunk, or after the header chunk. */
        at = style & EXIF_AWKWARD ? size - 12 : 33;
        append_number(chunk, exif->len, 4, true);
        append(chunk, "eXIf", 4);
        append(chunk, exif->data, exif->len);
        append_number(chunk, png_checksum(chunk->data + 4, chunk->len - 4), 4, true);
    } else {
        at = size;
        append(chunk, "EXIF", 4);
        append_number(chunk, exif->len, 4, false);
        append(chunk, exif->data, exif->len);
        GST_WRITE_UINT32_LE(old + 4, size + chunk->len - 8);
    }
    g_byte_array_prepend(chunk, (guint8 *)old, at);
    append(chunk, old + at, size - at);
    fail_unless(g_file_set_contents_full(path, (char *)chunk->data, chunk->len, 0, 0600, NULL));
}

GPtrArray *media_play(const char *name, const char *chain)
{
    g_autoptr(Pipeline) pipeline = pipeline_new("filesrc name=file ! %s ! " TEST_SINK, chain);
    set_location(pipeline, name);
    pipeline_play(pipeline);
    return pipeline_pull_all(pipeline);
}

void check_directions(GPtrArray *tensors, const char *expected, const char *what)
{
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < tensors->len; i++)
        g_string_append_printf(
            found, "%s%s", i ? " " : "",
            gst_structure_get_string(slot_of(tensors->pdata[i], 0), "direction"));
    fail_unless(g_str_equal(found->str, expected), "%s gives %s, not %s", what, found->str,
                expected);
}
