/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pictures and clips that tests make with GStreamer's encoders, and then play. */
#pragma once

#include "tests/check/elements/pipeline.h"

/* For tcase_add_checked_fixture(): a folder that lasts for one test. */
void media_folder_make(void);
void media_folder_remove(void);
/* The path of a file in it. */
char *media_path(const char *name);

/* Writes one frame through `encoder`, a chain as for gst-launch, to a file of that name. */
void media_encode(const char *name, const RefPicture *picture, const char *fields,
                  const char *encoder);

typedef enum ExifStyle {
    EXIF_BIG_ENDIAN = 1,
    EXIF_AWKWARD = 2, /* after other chunks, with the directory away from its header */
} ExifStyle;

/* Adds an orientation to a JPEG, PNG or WebP file. */
void media_add_exif(const char *name, int orientation, ExifStyle style);

/* The tensors from `filesrc ! CHAIN ! appsink` for that file. */
GPtrArray *media_play(const char *name, const char *chain);
/* Their slots' `direction`s, as in "90r identity". */
void check_directions(GPtrArray *tensors, const char *expected, const char *what);
