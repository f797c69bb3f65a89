/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/memory/route.h"

#include "config.h"
#include "gst/memory/dmabuf/dmabuf.h"

const GppImporter *const gpp_importers[] = {
    &gpp_dmabuf_importer,
    &gpp_system_importer,
    NULL,
};

const GppExporter *const gpp_exporters[] = {
    &gpp_system_exporter,
    NULL,
};

gboolean gpp_routes_answer_context_query(GstElement *element, GstQuery *query)
{
    const char *type;
    gst_query_parse_context_type(query, &type);
    g_autoptr(GstContext) context = gst_element_get_context(element, type);
    if (context)
        gst_query_set_context(query, context);
    return context != NULL;
}
