/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the EXIF orientation of a picture file, for GStreamer's tag library to read. The library
 * knows no container, so this steps from one chunk's header to the next. */
#include <gst/tag/tag.h>
#include <stdio.h>
#include <string.h>

#include "gst/elements/media-headers.h"

enum {
    MOST_CHUNKS = 1 << 16, /* a PNG of 512 MiB, in libpng's chunks of 8 KiB */
    JPEG_APP1 = 0xe1,
    JPEG_START_OF_SCAN = 0xda,
    IFD_ENTRY_BYTES = 12,
    EXIF_TAG_ORIENTATION = 0x112,
};

static const char exif_prefix[6] = "Exif\0";

static gboolean read_bytes(FILE *file, void *bytes, size_t size)
{
    return fread(bytes, size, 1, file) == 1;
}

static gboolean skip_bytes(FILE *file, off_t size)
{
    return !fseeko(file, size, SEEK_CUR);
}

/* Moves past these bytes if they come next. */
static gboolean skip_signature(FILE *file, const char *signature, size_t size)
{
    char found[8];
    const size_t n_read = fread(found, 1, size, file);
    if (n_read == size && !memcmp(found, signature, size))
        return TRUE;
    skip_bytes(file, -(off_t)n_read);
    return FALSE;
}

static gboolean find_in_jpeg(FILE *file)
{
    guint8 header[4]; /* 0xff, the marker, and a length that counts itself */
    for (int i = 0; i < MOST_CHUNKS && read_bytes(file, header, sizeof header); i++) {
        if (header[0] != 0xff || header[1] == JPEG_START_OF_SCAN)
            break;
        if (header[1] == JPEG_APP1 && skip_signature(file, exif_prefix, sizeof exif_prefix))
            return TRUE;
        /* Any number of 0xff may pad a marker. */
        skip_bytes(file, header[1] == 0xff ? -3 : MAX(GST_READ_UINT16_BE(header + 2) - 2, 0));
    }
    return FALSE;
}

static gboolean find_in_png(FILE *file)
{
    guint8 header[8]; /* length, type; a checksum follows the data */
    for (int i = 0; i < MOST_CHUNKS && read_bytes(file, header, sizeof header); i++) {
        if (!memcmp(header + 4, "eXIf", 4))
            return TRUE;
        skip_bytes(file, (off_t)GST_READ_UINT32_BE(header) + 4);
    }
    return FALSE;
}

static gboolean find_in_webp(FILE *file)
{
    guint8 header[8]; /* type, length; the data is padded to an even size */
    for (int i = 0; i < MOST_CHUNKS && read_bytes(file, header, sizeof header); i++) {
        if (!memcmp(header, "EXIF", 4))
            return TRUE;
        skip_bytes(file, GST_ROUND_UP_2((off_t)GST_READ_UINT32_LE(header + 4)));
    }
    return FALSE;
}

/* Leaves the file at the EXIF data. A TIFF file is such data from its first byte. */
static gboolean find_exif(FILE *file, gboolean with_tiff)
{
    if (skip_signature(file, "\xff\xd8", 2))
        return find_in_jpeg(file);
    if (skip_signature(file, "\x89PNG\r\n\x1a\n", 8))
        return find_in_png(file);
    if (skip_signature(file, "RIFF", 4))
        return skip_bytes(file, 4) && skip_signature(file, "WEBP", 4) && find_in_webp(file);
    return with_tiff;
}

static guint read_16(const guint8 *bytes, gboolean big_endian)
{
    return big_endian ? GST_READ_UINT16_BE(bytes) : GST_READ_UINT16_LE(bytes);
}

/* The library gets a directory of this one entry. Given all of the data, it would take the first
 * directory to follow the header, wherever it is, and before 1.24.3 other entries of a broken file
 * can make it write out of bounds. */
static GstTagList *read_orientation_entry(FILE *file)
{
    guint8 header[8], count[2], directory[2 + IFD_ENTRY_BYTES] = {0};
    /* Some writers of PNG and WebP keep JPEG's prefix. */
    skip_signature(file, exif_prefix, sizeof exif_prefix);
    if (!read_bytes(file, header, sizeof header))
        return NULL;
    const gboolean big_endian = header[0] == 'M';
    const off_t first =
        big_endian ? GST_READ_UINT32_BE(header + 4) : GST_READ_UINT32_LE(header + 4);
    if (memcmp(header, big_endian ? "MM\0*" : "II*\0", 4) != 0 ||
        !skip_bytes(file, first - (off_t)sizeof header) || !read_bytes(file, count, sizeof count))
        return NULL;

    directory[big_endian] = 1;
    for (guint n = read_16(count, big_endian);
         n && read_bytes(file, directory + 2, IFD_ENTRY_BYTES); n--) {
        if (read_16(directory + 2, big_endian) != EXIF_TAG_ORIENTATION)
            continue;
        g_autoptr(GstBuffer) buffer = gst_buffer_new_memdup(directory, sizeof directory);
        return gst_tag_list_from_exif_buffer(buffer, big_endian ? G_BIG_ENDIAN : G_LITTLE_ENDIAN,
                                             0);
    }
    return NULL;
}

char *gpp_exif_orientation(const char *path, gboolean with_tiff)
{
    /* Reading a pipe would take its bytes from the source. */
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (!file)
        return NULL;
    g_autoptr(GstTagList) tags = find_exif(file, with_tiff) ? read_orientation_entry(file) : NULL;
    fclose(file);

    char *orientation = NULL;
    if (tags)
        gst_tag_list_get_string(tags, GST_TAG_IMAGE_ORIENTATION, &orientation);
    return orientation;
}
