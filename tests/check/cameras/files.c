/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpusrc with files and folders. */
#include <glib/gstdio.h>
#include <gst/app/gstappsink.h>
#include <gst/video/video.h>
#include <string.h>

#include "tests/check/cameras/watched.h"

#define COMPLAINTS (GST_MESSAGE_ERROR | GST_MESSAGE_WARNING)
#define READER "gpusrc name=source ! appsink name=sink sync=false max-buffers=1"
#define CODECS "jpegenc jpegdec pngenc pngdec matroskamux matroskademux mulawenc mulawdec"
/* It means something to shells, printf, URIs and launch lines. */
#define AWKWARD "é %s #1? \"a ! b\" 100%.mkv"

typedef struct Folder {
    char *path;
} Folder;

static void folder_set_up(Folder *folder, gconstpointer unused)
{
    folder->path = g_dir_make_tmp("gpusrc-XXXXXX", NULL);
    g_assert_nonnull(folder->path);
}

static void folder_tear_down(Folder *folder, gconstpointer unused)
{
    g_autoptr(GDir) listing = g_dir_open(folder->path, 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder->path, name, NULL);
        g_remove(path);
    }
    g_rmdir(folder->path);
    g_free(folder->path);
}

/* `description` has a filesink named "file". Returns the path. */
static char *write_media(const Folder *folder, const char *name, const char *description)
{
    char *path = g_build_filename(folder->path, name, NULL);
    g_autoptr(Watched) writer = watched_new(description);
    g_object_set(watched_child(writer, "file"), "location", path, NULL);
    watched_play(writer);
    EVENTUALLY(watched_count(writer, GST_MESSAGE_EOS, ""));
    return path;
}

static char *write_clip(const Folder *folder, const char *name)
{
    return write_media(folder, name,
                       "audiotestsrc num-buffers=10 samplesperbuffer=800 ! audio/x-raw,rate=8000 ! "
                       "mulawenc ! matroskamux name=mux ! filesink name=file "
                       "videotestsrc num-buffers=30 ! video/x-raw,format=I420,width=32,height=16 ! "
                       "jpegenc ! mux.");
}

static void write_text(const Folder *folder, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(folder->path, name, NULL);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

/* `orientation` is EXIF's number, or 0 for none. */
static void write_picture(const Folder *folder, const char *name, const char *encoder, int width,
                          guint8 orientation)
{
    g_autofree char *description = g_strdup_printf(
        "videotestsrc num-buffers=1 ! video/x-raw,width=%d,height=16 ! %s ! filesink name=file",
        width, encoder);
    g_autofree char *path = write_media(folder, name, description);
    if (!orientation)
        return;
    const guint8 exif[] = {0xFF, 0xD8, 0xFF, 0xE1, 0, 34,          'E', 'x', 'i', 'f', 0,  0, 'M',
                           'M',  0,    42,   0,    0, 0,           8,   0,   1,   1,   18, 0, 3,
                           0,    0,    0,    1,    0, orientation, 0,   0,   0,   0,   0,  0};
    g_autofree char *plain = NULL;
    gsize size;
    g_assert_true(g_file_get_contents(path, &plain, &size, NULL));
    g_autoptr(GString) tagged = g_string_new_len((const char *)exif, sizeof exif);
    g_string_append_len(tagged, plain + 2, (gssize)size - 2);
    g_assert_true(g_file_set_contents(path, tagged->str, (gssize)tagged->len, NULL));
}

static Watched *start_reading(const char *description, const char *uri)
{
    Watched *reader = watched_new(description);
    watched_set_uri(reader, "source", uri);
    gst_element_set_state(reader->pipeline, GST_STATE_PLAYING);
    return reader;
}

/* NULL at the end. */
static GstSample *pull(Watched *reader)
{
    GstAppSink *sink = watched_child(reader, "sink");
    GstSample *sample = gst_app_sink_try_pull_sample(sink, 100 * GST_SECOND);
    g_assert_true(sample || gst_app_sink_is_eos(sink));
    return sample;
}

static int count_remaining(Watched *reader)
{
    int count = 0;
    for (GstSample *sample; (sample = pull(reader)); gst_sample_unref(sample))
        count++;
    return count;
}

static void note_audio_decoder(GstBin *pipeline, GstBin *bin, GstElement *element, bool *found)
{
    *found |= g_str_has_prefix(GST_OBJECT_NAME(element), "mulawdec");
}

static void test_file(Folder *folder, gconstpointer unused)
{
    if (!require_elements(CODECS))
        return;
    g_autofree char *path = write_clip(folder, AWKWARD);
    g_autofree char *uri = gst_filename_to_uri(path, NULL);
    const char *const names[] = {path, uri};
    bool decodes_audio = false;
    g_autoptr(Watched) reader = watched_new(READER);
    g_signal_connect(reader->pipeline, "deep-element-added", G_CALLBACK(note_audio_decoder),
                     &decodes_audio);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        watched_set_uri(reader, "source", names[i]);
        watched_play(reader);
        g_assert_cmpint(count_remaining(reader), ==, 30);
        g_assert_cmpuint(watched_stat(reader, "source", "frames"), ==, 30);
        g_assert_cmpuint(watched_stat(reader, "source", "dropped"), ==, 0);

        gint64 duration;
        g_assert_true(gst_element_query_duration(reader->pipeline, GST_FORMAT_TIME, &duration));
        g_assert_cmpint(GST_TIME_AS_MSECONDS(duration), ==, 1000);
        g_assert_true(gst_element_seek_simple(reader->pipeline, GST_FORMAT_TIME,
                                              GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE,
                                              510 * GST_MSECOND));
        g_assert_cmpint(count_remaining(reader), ==, 15);
        gst_element_set_state(reader->pipeline, GST_STATE_NULL);
    }
    g_assert_false(decodes_audio);
    g_assert_cmpint(watched_count(reader, COMPLAINTS, ""), ==, 0);
}

static void check_error(const char *uri, const char *words)
{
    g_autoptr(Watched) reader = start_reading(READER, uri);
    EVENTUALLY(watched_count(reader, GST_MESSAGE_ERROR, ""));
    g_assert_cmpint(watched_count(reader, GST_MESSAGE_ERROR, words), ==, 1);
    g_assert_cmpint(watched_count(reader, GST_MESSAGE_ANY, "hunter2"), ==, 0);
}

static void test_errors(Folder *folder, gconstpointer unused)
{
    if (!require_elements(CODECS))
        return;
    check_error(NULL, "Set uri");
    check_error(folder->path, "holds no picture");
    check_error("rstp://admin:hunter2@127.0.0.1/camera", "uri=rstp://***@127.0.0.1/camera");
    check_error("admin:hunter2@127.0.0.1/camera", "is no URI");
    g_autofree char *longest = g_strnfill(16384, ':'), *too_long = g_strnfill(1 << 20, ':');
    check_error(longest, "is no URI");
    check_error(too_long, "the limit is 16384");
    g_autofree char *absent = g_build_filename(folder->path, AWKWARD, NULL);
    check_error(absent, AWKWARD);

    write_text(folder, AWKWARD, "This is no video, although its name says that it is.\n");
    check_error(absent, AWKWARD);
    g_autofree char *sound =
        write_media(folder, "sound.mkv",
                    "audiotestsrc num-buffers=3 ! mulawenc ! matroskamux ! filesink name=file");
    check_error(sound, "no video");

    g_autofree char *clip = write_clip(folder, "clip.mkv");
    g_autoptr(Watched) picky =
        start_reading("gpusrc name=source ! video/x-raw,width=7 ! fakesink", clip);
    EVENTUALLY(watched_count(picky, GST_MESSAGE_ERROR, "format or size is refused"));
}

/* The file is one frame of 64 by 32 at time 0, red on the left and blue on the right. */
static void check_red_and_blue(const char *path)
{
    g_autoptr(Watched) reader = start_reading(
        "gpusrc name=source ! videoconvert ! video/x-raw,format=RGB ! appsink name=sink", path);
    g_autoptr(GstSample) sample = pull(reader);
    GstBuffer *frame = gst_sample_get_buffer(sample);
    guint8 rgb[32][64][3];
    g_assert_cmpuint(gst_buffer_extract(frame, 0, rgb, sizeof rgb), ==, sizeof rgb);
    for (int y = 0; y < 32; y++) {
        g_assert_cmpint(rgb[y][8][0] - rgb[y][8][2], >, 200);
        g_assert_cmpint(rgb[y][56][2] - rgb[y][56][0], >, 200);
    }
    g_assert_cmpuint(GST_BUFFER_PTS(frame), ==, 0);
    g_assert_null(pull(reader));
}

#define RED_AND_BLUE(format, count)                                       \
    "videotestsrc pattern=red num-buffers=" count                         \
    " ! video/x-raw,width=32,height=32 ! videobox right=-32 fill=blue ! " \
    "videoconvert ! video/x-raw,format=" format

/* Phones append a second picture, such as a gain map. */
static void test_jpeg_of_any_kind(Folder *folder, gconstpointer unused)
{
    if (!require_elements("videobox jpegenc gdkpixbufdec"))
        return;
    g_autofree char *narrow_chroma =
        write_media(folder, "411.jpg", RED_AND_BLUE("Y41B", "1") " ! jpegenc ! filesink name=file");
    check_red_and_blue(narrow_chroma);
    g_autofree char *two_in_one =
        write_media(folder, "two.jpg", RED_AND_BLUE("I420", "2") " ! jpegenc ! filesink name=file");
    check_red_and_blue(two_in_one);
}

static void test_bmp_and_tiff(Folder *folder, gconstpointer unused)
{
    if (!require_elements("videobox avenc_bmp avdec_bmp avenc_tiff avdec_tiff"))
        return;
    g_autofree char *bmp =
        write_media(folder, "a.bmp", RED_AND_BLUE("BGR", "1") " ! avenc_bmp ! filesink name=file");
    check_red_and_blue(bmp);
    g_autofree char *tiff =
        write_media(folder, "a.tif", RED_AND_BLUE("RGB", "1") " ! avenc_tiff ! filesink name=file");
    check_red_and_blue(tiff);
}

/* pngenc cannot write this one. */
static void test_png_of_16_bit_rgb(Folder *folder, gconstpointer unused)
{
    static const char red_and_blue[] =
        "iVBORw0KGgoAAAANSUhEUgAAAEAAAAAgEAIAAAB9bzWQAAAAV0lEQVR42u3RsQkAAAwCQfdfOskOqYSz+Fq4zOTW"
        "2+73VwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAODfBanb8OKf35O7"
        "AAAAAElFTkSuQmCC";
    if (!require_elements("gdkpixbufdec"))
        return;
    gsize size;
    g_autofree guchar *bytes = g_base64_decode(red_and_blue, &size);
    g_autofree char *path = g_build_filename(folder->path, "a.png", NULL);
    g_assert_true(g_file_set_contents(path, (char *)bytes, (gssize)size, NULL));
    check_red_and_blue(path);
}

static void test_tiff_is_turned(Folder *folder, gconstpointer unused)
{
    /* Tags and values: 4 by 2 of 8-bit grey, which follows the header, with orientation 6. */
    static const guint16 entries[][2] = {{256, 4}, {257, 2}, {258, 8}, {259, 1}, {262, 1},
                                         {273, 8}, {274, 6}, {277, 1}, {278, 2}, {279, 8}};
    if (!require_elements("avdec_tiff"))
        return;
    guint8 tiff[16 + 2 + 12 * G_N_ELEMENTS(entries) + 4] = {'I', 'I', '*', 0, 16};
    tiff[16] = G_N_ELEMENTS(entries);
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
        guint8 *entry = tiff + 18 + 12 * i;
        GST_WRITE_UINT16_LE(entry, entries[i][0]);
        entry[2] = 3; /* of the type SHORT, */
        entry[4] = 1; /* one value */
        GST_WRITE_UINT16_LE(entry + 8, entries[i][1]);
    }
    g_autofree char *path = g_build_filename(folder->path, "a.tif", NULL);
    g_assert_true(g_file_set_contents(path, (char *)tiff, sizeof tiff, NULL));
    g_autoptr(Watched) reader =
        start_reading("gpusrc name=source ! gpuresize backend=cpu ! appsink name=sink", path);
    g_autoptr(GstSample) sample = pull(reader);
    GstVideoInfo info;
    g_assert_true(gst_video_info_from_caps(&info, gst_sample_get_caps(sample)));
    g_assert_cmpint(info.width, ==, 2);
    g_assert_cmpint(info.height, ==, 4);
}

static void test_folder_goes_on_after_a_gif(Folder *folder, gconstpointer unused)
{
    static const char one_pixel[] =
        "GIF87a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;";
    if (!require_elements("pngenc pngdec gdkpixbufdec"))
        return;
    g_autofree char *path = g_build_filename(folder->path, "a.gif", NULL);
    g_assert_true(g_file_set_contents(path, one_pixel, sizeof one_pixel - 1, NULL));
    write_picture(folder, "b.png", "pngenc", 16, 0);
    g_autoptr(Watched) reader = start_reading(READER, folder->path);
    const int count = count_remaining(reader);
    /* Not every gdk-pixbuf is built with GIF. */
    g_assert_cmpint(count + watched_stat(reader, "source", "skipped"), ==, 2);
}

/* Borrowed from the pad. */
static const char *tag_of(Watched *reader, const char *name)
{
    g_autoptr(GstEvent) event =
        gst_pad_get_sticky_event(watched_child(reader, "sink.sink"), GST_EVENT_TAG, 0);
    GstTagList *tags;
    gst_event_parse_tag(event, &tags);
    return g_value_get_string(gst_tag_list_get_value_index(tags, name, 0));
}

static GstPadProbeReturn describe_picture(GstPad *pad, GstPadProbeInfo *info, gpointer reader)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    const char *path = tag_of(reader, GST_TAG_LOCATION);
    const char *orientation = tag_of(reader, GST_TAG_IMAGE_ORIENTATION);
    int width;
    gst_structure_get_int(gst_caps_get_structure(caps, 0), "width", &width);
    g_string_append_printf(g_object_get_data(G_OBJECT(pad), "seen"), "%s %d %s %d, ",
                           strrchr(path, '/') + 1, width, orientation,
                           (int)GST_TIME_AS_MSECONDS(GST_BUFFER_PTS(info->data)));
    return GST_PAD_PROBE_OK;
}

static void write_album(const Folder *folder)
{
    write_picture(folder, "d %s.png", "pngenc", 40, 0);
    write_picture(folder, "a.jpg", "jpegenc", 32, 6);
    write_picture(folder, "b.JPG", "jpegenc", 48, 0);
    write_picture(folder, "e", "jpegenc", 64, 3);
    write_picture(folder, ".thumbnail.jpg", "jpegenc", 16, 0);
    write_text(folder, "c.jpg", "\xFF\xD8\xFF\xE0 and then nothing of use");
    write_text(folder, "c.png", "");
    write_text(folder, "a.txt", "0 0.5 0.5 0.1 0.1\n");
    g_free(write_clip(folder, "b.mkv"));
}

static void test_folder(Folder *folder, gconstpointer unused)
{
    if (!require_elements(CODECS))
        return;
    write_album(folder);
    g_autoptr(GString) seen = g_string_new(NULL);
    g_autoptr(Watched) reader = watched_new(READER);
    GstPad *pad = watched_child(reader, "sink.sink");
    g_object_set_data(G_OBJECT(pad), "seen", seen);
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, describe_picture, reader, NULL);
    watched_set_uri(reader, "source", folder->path);
    watched_play(reader);

    g_assert_cmpint(count_remaining(reader), ==, 4);
    g_assert_cmpstr(seen->str, ==,
                    "a.jpg 32 rotate-90 0, b.JPG 48 rotate-0 33, d %s.png 40 rotate-0 66, "
                    "e 64 rotate-180 100, ");
    g_assert_cmpint(watched_count(reader, COMPLAINTS, ""), ==, 2);
    g_assert_cmpint(watched_count(reader, GST_MESSAGE_WARNING, "c.jpg is skipped"), ==, 1);
    g_assert_cmpint(watched_count(reader, GST_MESSAGE_WARNING, "c.png is skipped"), ==, 1);
    g_assert_cmpuint(watched_stat(reader, "source", "skipped"), ==, 2);
}

/* The queue lets gpusrc open the next picture while this one's events are on their way. */
static void test_folder_is_turned_picture_by_picture(Folder *folder, gconstpointer unused)
{
    static const int widths[] = {16, 48, 40, 64};
    if (!require_elements(CODECS))
        return;
    write_album(folder);
    g_autoptr(Watched) reader = start_reading(
        "gpusrc name=source ! queue ! gpuresize backend=cpu ! appsink name=sink sync=false",
        folder->path);
    for (size_t i = 0; i < G_N_ELEMENTS(widths); i++) {
        g_autoptr(GstSample) sample = pull(reader);
        GstVideoInfo info;
        g_assert_true(gst_video_info_from_caps(&info, gst_sample_get_caps(sample)));
        g_assert_cmpint(info.width, ==, widths[i]);
    }
    g_assert_null(pull(reader));
}

static void test_folder_stops_with_downstream(Folder *folder, gconstpointer unused)
{
    if (!require_elements(CODECS))
        return;
    write_album(folder);
    g_autoptr(Watched) reader =
        start_reading("gpusrc name=source ! identity error-after=2 ! fakesink", folder->path);
    EVENTUALLY(watched_count(reader, GST_MESSAGE_EOS, ""));
    g_assert_cmpuint(watched_stat(reader, "source", "frames"), ==, 2);
    g_assert_cmpint(watched_count(reader, GST_MESSAGE_WARNING, ""), ==, 0);
}

static GstPadProbeReturn count_buffers(GstPad *pad, GstPadProbeInfo *info, gpointer count)
{
    g_atomic_int_inc((int *)count);
    return GST_PAD_PROBE_OK;
}

static void test_folder_fills_a_batch(Folder *folder, gconstpointer unused)
{
    if (!require_elements(CODECS))
        return;
    write_album(folder);
    int n_batches = 0;
    g_autoptr(Watched) reader = watched_new(
        "gpusrc name=source ! gpupreproc backend=cpu width=8 height=8 batch-frames=true ! "
        "gpupostproc name=post decoder=raw ! appsink name=sink sync=false");
    gst_pad_add_probe(watched_child(reader, "post.sink"), GST_PAD_PROBE_TYPE_BUFFER, count_buffers,
                      &n_batches, NULL);
    watched_set_uri(reader, "source", folder->path);
    watched_play(reader);
    g_assert_cmpint(count_remaining(reader), ==, 4);
    g_assert_cmpint(g_atomic_int_get(&n_batches), ==, 1);
}

static void test_batch_outlasts_a_refused_seek(Folder *folder, gconstpointer unused)
{
    if (!require_elements(CODECS))
        return;
    write_album(folder);
    g_autoptr(Watched) reader =
        watched_new("gpusrc name=source ! gpubatch backend=cpu width=8 height=8 ! "
                    "appsink name=sink sync=false max-buffers=1");
    watched_set_uri(reader, "source", folder->path);
    watched_play(reader);
    gst_sample_unref(pull(reader));
    g_assert_false(
        gst_element_seek_simple(reader->pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0));
    g_assert_cmpint(count_remaining(reader), ==, 3);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *path;
        void (*run)(Folder *folder, gconstpointer unused);
    } tests[] = {
        {"/file", test_file},
        {"/errors", test_errors},
        {"/jpeg-of-any-kind", test_jpeg_of_any_kind},
        {"/bmp-and-tiff", test_bmp_and_tiff},
        {"/png-of-16-bit-rgb", test_png_of_16_bit_rgb},
        {"/tiff-is-turned", test_tiff_is_turned},
        {"/folder/order-sizes-and-tags", test_folder},
        {"/folder/goes-on-after-a-gif", test_folder_goes_on_after_a_gif},
        {"/folder/turned-picture-by-picture", test_folder_is_turned_picture_by_picture},
        {"/folder/stops-with-downstream", test_folder_stops_with_downstream},
        {"/folder/fills-a-batch", test_folder_fills_a_batch},
        {"/folder/refuses-a-seek-through-gpubatch", test_batch_outlasts_a_refused_seek},
    };
    init_tests(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        g_test_add(tests[i].path, Folder, NULL, folder_set_up, tests[i].run, folder_tear_down);
    return g_test_run();
}
