/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/route.h"

#include "config.h"
#include "lib/memory/cuda/routes.h"
#include "lib/memory/dmabuf/dmabuf.h"
#include "lib/memory/nvmm/routes.h"
#include "lib/memory/vulkan/routes.h"

/* clang-format off */
const GppImporter *const gpp_importers[] = {
#ifdef HAVE_CUDA
    &gpp_nvmm_importer,
    &gpp_cuda_importer,
#endif
#ifdef HAVE_GST_VULKAN
    &gpp_vulkan_image_importer,
    &gpp_vulkan_buffer_importer,
#endif
    &gpp_dmabuf_importer,
    &gpp_system_importer,
    NULL,
};

const GppExporter *const gpp_exporters[] = {
#ifdef HAVE_CUDA
    &gpp_nvmm_exporter,
    &gpp_cuda_video_exporter,
    &gpp_cuda_tensor_exporter,
#endif
#ifdef HAVE_GST_VULKAN
    &gpp_vulkan_buffer_exporter,
#endif
    &gpp_system_exporter,
    NULL,
};
/* clang-format on */

static gboolean ask_until_answered(GstElement *element, GstPad *pad, gpointer query)
{
    return !gst_pad_peer_query(pad, query);
}

gboolean gpp_routes_answer_context_query(GstElement *element, GstQuery *query)
{
    const char *type;
    gst_query_parse_context_type(query, &type);
    g_autoptr(GstContext) context = gst_element_get_context(element, type);
    if (context) {
        gst_query_set_context(query, context);
        return TRUE;
    }
    /* Vulkan elements find a device only by asking their neighbours, so the producers of a batch
     * would each open their own. */
    return g_str_has_prefix(type, "gst.vulkan.") && element->numsinkpads > 1 &&
           !gst_element_foreach_sink_pad(element, ask_until_answered, query);
}
