/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/config/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_FILE_BYTES = 1 << 20,
    BYTE_ORDER_MARK = 0xfeff,
    ZERO_WIDTH_SPACE = 0x200b,
};

static gboolean fail_errno(GError **error)
{
    const int code = errno;
    return gpp_fail(error, GPP_ERROR_SETTINGS, "cannot read it: %s", g_strerror(code));
}

static gboolean check_regular(int fd, GError **error)
{
    struct stat status;
    if (fstat(fd, &status))
        return fail_errno(error);
    if (S_ISDIR(status.st_mode))
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "it is a directory; name the file in it, such as preprocessor_config.json");
    if (!S_ISREG(status.st_mode))
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "it is a %s; give a regular file of at most 1 MiB",
                        S_ISFIFO(status.st_mode) ? "pipe" : "device");
    return TRUE;
}

static gboolean read_all(int fd, GByteArray *contents, GError **error)
{
    guint8 chunk[4096];
    for (ssize_t count; (count = read(fd, chunk, sizeof chunk));) {
        if (count < 0 && errno != EINTR)
            return fail_errno(error);
        g_byte_array_append(contents, chunk, MAX(count, 0));
        if (contents->len > MAX_FILE_BYTES)
            return gpp_fail(error, GPP_ERROR_SETTINGS,
                            "it is larger than the limit of 1 MiB; give the model's "
                            "preprocessing file, not the model");
    }
    return TRUE;
}

GBytes *gpp_config_read_file(const char *path, GError **error)
{
    /* Without O_NONBLOCK, opening a FIFO waits for a writer. */
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) {
        fail_errno(error);
        return NULL;
    }
    g_autoptr(GByteArray) contents = g_byte_array_new();
    const bool ok = check_regular(fd, error) && read_all(fd, contents, error);
    close(fd);
    return ok ? g_byte_array_free_to_bytes(g_steal_pointer(&contents)) : NULL;
}

/* By the byte-order mark, or by the zero half of a first character in ASCII. */
static bool starts_utf16(guint8 high, guint8 low)
{
    return (high << 8 | low) == BYTE_ORDER_MARK || (!high && low);
}

static char *from_utf16(const guint8 *bytes, size_t size, bool big_endian)
{
    gunichar2 *units = g_new(gunichar2, size / 2);
    bool has_nul = false;
    for (size_t i = 0; i < size / 2; i++) {
        units[i] = bytes[2 * i + !big_endian] << 8 | bytes[2 * i + big_endian];
        has_nul |= !units[i];
    }
    char *text = has_nul ? NULL : g_utf16_to_utf8(units, (glong)(size / 2), NULL, NULL, NULL);
    g_free(units);
    return text;
}

/* NULL for binary data. Accents in a legacy encoding are lost, but no value that is read has any.
 */
static char *to_utf8(const guint8 *bytes, size_t size)
{
    if (!size)
        return g_strdup("");
    if (size >= 2 && starts_utf16(bytes[0], bytes[1]))
        return from_utf16(bytes, size, true);
    if (size >= 2 && starts_utf16(bytes[1], bytes[0]))
        return from_utf16(bytes, size, false);
    return memchr(bytes, 0, size) ? NULL : g_utf8_make_valid((const char *)bytes, (gssize)size);
}

static char *plain_text(const char *text)
{
    GString *plain = g_string_new(NULL);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        const gunichar c = g_utf8_get_char(at);
        if (c == BYTE_ORDER_MARK || c == ZERO_WIDTH_SPACE || (c == '\r' && at[1] == '\n'))
            continue;
        if (c == '\r' || c == '\n')
            g_string_append_c(plain, '\n');
        else
            g_string_append_unichar(plain, g_unichar_isspace(c) ? ' ' : c);
    }
    return g_string_free(plain, FALSE);
}

char *gpp_config_decode(GBytes *contents, GError **error)
{
    size_t size;
    const guint8 *bytes = g_bytes_get_data(contents, &size);
    g_autofree char *text = to_utf8(bytes, size);
    if (text)
        return plain_text(text);
    g_set_error(error, GPP_ERROR, GPP_ERROR_SETTINGS,
                "it is not UTF-8 or UTF-16 text; give the model's preprocessing file");
    return NULL;
}
