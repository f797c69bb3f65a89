/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What gpusrc's `uri` names, and how its credentials are kept out of sight. */
#pragma once

#include <gst/gst.h>
#include <stdbool.h>

/* The picture files that plain decodebin gets wrong. */
typedef enum GppPictureKind {
    GPP_PICTURE_OTHER,
    GPP_PICTURE_JPEG,
    GPP_PICTURE_DEEP_RGB_PNG, /* 16 bits, and no alpha */
    GPP_PICTURE_GIF,
    GPP_PICTURE_UNPARSED, /* BMP and TIFF, whose decoders take each buffer for a whole file */
} GppPictureKind;

typedef struct GppLocation {
    char *path;     /* of a file or a folder, else NULL */
    char *uri;      /* as given, or made from the path */
    char *bare_uri; /* without the user and the password */
    char *shown;    /* UTF-8, for messages */
    char *user, *password;
    GppPictureKind picture;
    bool is_folder, is_live, has_secrets;
} GppLocation;

/* `text` is a URI, a file, a folder or a V4L2 device. It fails if a file does not exist, or if no
 * element reads such a URI. */
GppLocation *gpp_location_new(const char *text, GError **error);
void gpp_location_free(GppLocation *location);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GppLocation, gpp_location_free)

/* A floating source element, with the credentials set. That happens before it has a parent, so
 * that no pipeline hears of those properties. */
GstElement *gpp_location_make_source(const GppLocation *location, GError **error);

bool gpp_is_named_like_a_picture(const char *path);

/* The paths of a folder's visible files, in the byte order of their names. */
GPtrArray *gpp_location_list_folder(const GppLocation *location, GError **error);

/* A copy of a URI as the user typed it, with *** for its credentials. A path stays as it is. */
char *gpp_hide_in_uri(const char *text);
/* The same for the URIs within another element's message. */
char *gpp_location_hide_in_text(const GppLocation *location, const char *text);
