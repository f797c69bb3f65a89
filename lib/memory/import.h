/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a buffer down its routes until one makes it readable. */
#pragma once

#include "lib/memory/route.h"

/* The importer of the memory that a buffer is really in. */
const GppImporter *gpp_importer_for_buffer(const GppVideo *video, GstBuffer *buffer);

/* `spares` recycles imports; free it with gpp_import_spares_free() once all are released.
 * `refusal` is set when the buffer's own route declined and its fallback took it. */
GppImport *gpp_import_new(GppRouteContext *context, GstAtomicQueue *spares, const GppVideo *video,
                          GstBuffer *buffer, GError **refusal, GError **error);
GppImport *gpp_import_ref(GppImport *import);
void gpp_import_unref(GppImport *import);
void gpp_import_spares_free(GstAtomicQueue *spares);

/* For importers: the bytes of the buffer that one plane's rows cover. */
typedef struct GppPlaneBytes {
    gsize start, size;
    gsize row0; /* from `start` */
    ptrdiff_t stride;
} GppPlaneBytes;

/* By GstVideoMeta, else by the caps. Fails if the rows do not lie within the buffer. */
gboolean gpp_import_locate_plane(const GppImport *import, const GppVideo *video, int plane,
                                 GppPlaneBytes *bytes, GError **error);
