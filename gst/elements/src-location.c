/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/src-location.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <gst/base/gstbasesrc.h>
#include <stdio.h>
#include <string.h>

#define HIDDEN "***"
#define LONGEST_URI 16384
/* Many cameras and services take credentials as parameters, in the query or in the path. */
#define SECRET_PARAMETER "((?:pass|pw|token|key|secret|auth|sig|cred|user|usr|login)[\\w.-]{0,40}=)"

static char *replace(const char *pattern, const char *text, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

/* What follows "scheme://", or NULL. */
static const char *find_authority(const char *text)
{
    text += strspn(text, " \t\r\n");
    const char *rest = text + strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-.");
    return rest != text && g_str_has_prefix(rest, "://") ? rest + strlen("://") : NULL;
}

/* The @ that ends "user:password", or NULL. People do not escape their passwords, so one may hold
 * an @ of its own, or a /, ? or #. In that case what looks like a port is not a number. */
static const char *find_end_of_credentials(const char *authority)
{
    const size_t length = strcspn(authority, "/?#");
    const char *at = memrchr(authority, '@', length);
    const char *colon = memchr(authority, ':', length);
    if (at || !colon || *authority == '[')
        return at;
    const size_t n_digits = strspn(colon + 1, G_CSET_DIGITS);
    return n_digits && colon + 1 + n_digits == authority + length ? NULL : strrchr(authority, '@');
}

char *gpp_hide_in_uri(const char *text)
{
    const char *authority = text ? find_authority(text) : NULL;
    if (!authority)
        return g_strdup(text);
    /* Where it is in doubt which @ ends the password, this hides too much. */
    const char *at = *authority == '/' ? NULL : strrchr(authority, '@');
    g_autofree char *uri =
        at ? g_strdup_printf("%.*s" HIDDEN "%s", (int)(authority - text), text, at)
           : g_strdup(text);
    return replace(SECRET_PARAMETER "[^&;]+", uri, "\\1" HIDDEN);
}

char *gpp_location_hide_in_text(const GppLocation *location, const char *text)
{
    if (!text || !location->has_secrets)
        return g_strdup(text);
    g_autoptr(GString) hidden = g_string_new(text);
    g_string_replace(hidden, location->uri, location->shown, 0);
    g_string_replace(hidden, location->bare_uri, location->shown, 0);
    /* An element may also have rebuilt the URI, or have been redirected to another. */
    g_autofree char *bare = replace("://\\S*@", hidden->str, "://" HIDDEN "@");
    return replace(SECRET_PARAMETER "[^&;\\s]+", bare, "\\1" HIDDEN);
}

/* A % that begins no escape stands for itself. */
static char *unescape(const char *start, const char *end)
{
    char *text = g_uri_unescape_segment(start, end, NULL);
    return text ? text : g_strndup(start, end - start);
}

static void split_credentials(GppLocation *location)
{
    const char *authority = find_authority(location->uri);
    const char *at = find_end_of_credentials(authority);
    if (!at) {
        location->bare_uri = g_strdup(location->uri);
        return;
    }
    const char *colon = memchr(authority, ':', at - authority);
    location->user = unescape(authority, colon ? colon : at);
    location->password = unescape(colon ? colon + 1 : at, at);
    location->bare_uri =
        g_strdup_printf("%.*s%s", (int)(authority - location->uri), location->uri, at + 1);
}

static gboolean read_uri(GppLocation *location, const char *text, GError **error)
{
    /* The sources of these schemes are bins, or do not say that they are live. */
    static const char *const live_schemes[] = {"rtsp", "rtmp", "rtp:", "rist:"};
    location->uri = g_strstrip(g_strdup(text));
    for (char *letter = location->uri; *letter != ':'; letter++)
        *letter = g_ascii_tolower(*letter);
    g_autofree char *hidden = gpp_hide_in_uri(location->uri);
    location->shown = g_utf8_make_valid(hidden, -1);
    location->has_secrets = !g_str_equal(hidden, location->uri);
    split_credentials(location);

    g_autoptr(GstElement) source = gpp_location_make_source(location, error);
    if (!source)
        return FALSE;
    gst_object_ref_sink(source);
    location->is_live = GST_IS_BASE_SRC(source) && gst_base_src_is_live(GST_BASE_SRC(source));
    for (size_t i = 0; i < G_N_ELEMENTS(live_schemes); i++)
        location->is_live |= g_str_has_prefix(location->uri, live_schemes[i]);
    return TRUE;
}

bool gpp_is_named_like_a_picture(const char *path)
{
    return g_regex_match_simple(
        "\\.(jpe?g|jfif|png|bmp|gif|tiff?|webp|p[bgnp]m|jp2|jxl|hei[cf]|avif)$", path,
        G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* A name alone may be wrong, and a stream of Motion JPEG begins as a picture does. */
static GppPictureKind identify_picture(const char *path)
{
    enum {
        PNG_DEPTH_AND_TYPE = 24
    };
    char start[PNG_DEPTH_AND_TYPE + 2] = {0};
    FILE *file = gpp_is_named_like_a_picture(path) ? fopen(path, "rbe") : NULL;
    const bool was_read = file && fread(start, 1, sizeof start, file) > 0;
    g_clear_pointer(&file, fclose);
    if (was_read && !memcmp(start, "\xff\xd8", 2))
        return GPP_PICTURE_JPEG;
    if (!memcmp(start, "\x89PNG", 4) && !memcmp(start + PNG_DEPTH_AND_TYPE, "\x10\x02", 2))
        return GPP_PICTURE_DEEP_RGB_PNG;
    if (!memcmp(start, "GI", 2))
        return GPP_PICTURE_GIF;
    return !memcmp(start, "BM", 2) || !memcmp(start, "II", 2) || !memcmp(start, "MM", 2)
               ? GPP_PICTURE_UNPARSED
               : GPP_PICTURE_OTHER;
}

static gboolean read_path(GppLocation *location, const char *path, GError **error)
{
    /* A camera that is unplugged has no device file, and is still a camera. */
    if (g_str_has_prefix(path, "/dev/video") || g_str_has_prefix(path, "/dev/v4l/")) {
        g_autofree char *uri = g_strconcat("v4l2://", path, NULL);
        return read_uri(location, uri, error);
    }
    location->path = g_strdup(path);
    location->shown = g_filename_display_name(path);
    GStatBuf status;
    if (g_stat(path, &status)) {
        const int cause = errno;
        /* A URI whose scheme was left out or mistyped ends up here. */
        const char *colon = strchr(location->shown, ':');
        const char *at = colon ? strrchr(colon, '@') : NULL;
        g_autofree char *bare = g_strconcat(at ? HIDDEN : "", at ? at : location->shown, NULL);
        g_autofree char *name = replace(SECRET_PARAMETER "[^&;]+", bare, "\\1" HIDDEN);
        g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
                    "uri=%s is no URI, and cannot be read as a file: %s", name, g_strerror(cause));
        return FALSE;
    }
    location->is_folder = S_ISDIR(status.st_mode);
    location->picture = S_ISREG(status.st_mode) ? identify_picture(path) : GPP_PICTURE_OTHER;
    location->uri = gst_filename_to_uri(path, error);
    return location->uri != NULL;
}

static gboolean read_text(GppLocation *location, const char *text, GError **error)
{
    if (!text || !*text) {
        g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
                    "Set uri to a URI, a file, a folder or /dev/videoN");
        return FALSE;
    }
    if (strlen(text) > LONGEST_URI) {
        g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
                    "uri has %zu bytes, and the limit is %d", strlen(text), LONGEST_URI);
        return FALSE;
    }
    if (!g_ascii_strncasecmp(text, "file:/", strlen("file:/"))) {
        g_autofree char *path = g_filename_from_uri(text, NULL, error);
        return path && read_path(location, path, error);
    }
    return find_authority(text) ? read_uri(location, text, error)
                                : read_path(location, text, error);
}

GppLocation *gpp_location_new(const char *text, GError **error)
{
    GppLocation *location = g_new0(GppLocation, 1);
    if (!read_text(location, text, error))
        g_clear_pointer(&location, gpp_location_free);
    return location;
}

void gpp_location_free(GppLocation *location)
{
    g_free(location->path);
    g_free(location->uri);
    g_free(location->bare_uri);
    g_free(location->shown);
    g_free(location->user);
    g_free(location->password);
    g_free(location);
}

GstElement *gpp_location_make_source(const GppLocation *location, GError **error)
{
    const char *uri = location->path ? location->uri : location->bare_uri;
    GstElement *source =
        gst_uri_is_valid(uri) ? gst_element_make_from_uri(GST_URI_SRC, uri, "source", NULL) : NULL;
    if (!source) {
        g_set_error(error, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN,
                    "No installed GStreamer element reads uri=%s. Check its spelling, and install "
                    "the good and bad plugins",
                    location->shown);
        return NULL;
    }
    /* An element that never sees the password in its URI cannot quote it either. */
    if (location->user && g_object_class_find_property(G_OBJECT_GET_CLASS(source), "user-pw"))
        g_object_set(source, "user-id", location->user, "user-pw", location->password, NULL);
    else if (location->user)
        gst_uri_handler_set_uri(GST_URI_HANDLER(source), location->uri, NULL);
    return source;
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

GPtrArray *gpp_location_list_folder(const GppLocation *location, GError **error)
{
    g_autoptr(GDir) folder = g_dir_open(location->path, 0, error);
    if (!folder)
        return NULL;
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(location->path, name, NULL);
        if (*name != '.' && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    g_ptr_array_sort(paths, compare_names);
    return paths;
}
