/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/text/file.h"

#include <errno.h>
#include <gst/tag/tag.h>
#include <string.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\ufeff"

static gboolean check_file(const char *path, int max_mebibytes, GError **error)
{
    struct stat status;
    if (stat(path, &status))
        return gpp_fail(error, GPP_ERROR_SETTINGS, "cannot read it: %s", g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return gpp_fail(error, GPP_ERROR_SETTINGS, "it is a %s; name a regular file",
                        S_ISDIR(status.st_mode)    ? "directory"
                        : S_ISFIFO(status.st_mode) ? "pipe"
                                                   : "device");
    if (status.st_size > (off_t)max_mebibytes << 20)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "it is larger than the limit of %d MiB; check that it is the right file",
                        max_mebibytes);
    return TRUE;
}

char *gpp_read_text_file(const char *path, int max_mebibytes, GError **error)
{
    g_autofree char *bytes = NULL;
    g_autoptr(GError) cause = NULL;
    size_t size;
    if (!check_file(path, max_mebibytes, error))
        return NULL;
    if (g_file_get_contents(path, &bytes, &size, &cause))
        return gpp_decode_text(bytes, size, error);
    g_set_error(error, GPP_ERROR, GPP_ERROR_SETTINGS, "cannot read it: %s", cause->message);
    return NULL;
}

char *gpp_decode_text(const char *bytes, size_t size, GError **error)
{
    /* GStreamer drops zero bytes at the end, which would halve the last character of UTF-16. */
    g_autoptr(GString) ended = g_string_append_c(g_string_new_len(bytes, (gssize)size), '\n');
    g_autofree char *text = gst_tag_freeform_string_to_utf8(ended->str, (int)ended->len, NULL);

    /* It gives NULL for blank text too, and cuts anything but UTF-16 at the first zero byte. */
    const gboolean is_cut = strlen(ended->str) < size && (guchar)*bytes < 0xfe;
    if (is_cut || (!text && *g_strchug(ended->str))) {
        g_set_error(error, GPP_ERROR, GPP_ERROR_SETTINGS,
                    "it is not text in UTF-8, or in UTF-16 with a byte-order mark; check that it "
                    "is the right file, and save it as UTF-8");
        return NULL;
    }
    if (!text)
        return g_strdup("");
    return g_strdup(text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
}
