/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/log.h"

GST_DEBUG_CATEGORY(gpp_debug);

void gpp_log_init(void)
{
    GST_DEBUG_CATEGORY_INIT(gpp_debug, "gpupreproc", 0, "Video to tensors");
}

GError *gpp_error_to_public(GError *error)
{
    const struct {
        GQuark domain;
        int code;
    } kinds[] = {
        [GPP_ERROR_SETTINGS] = {GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS},
        [GPP_ERROR_NEGOTIATION] = {GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION},
        [GPP_ERROR_FRAME] = {GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT},
        [GPP_ERROR_UNAVAILABLE] = {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND},
        [GPP_ERROR_UNFIT] = {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND},
        [GPP_ERROR_NO_MEMORY] = {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT},
        [GPP_ERROR_DEVICE] = {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED},
    };
    const GppError kind = error->domain == GPP_ERROR ? error->code : GPP_ERROR_SETTINGS;
    /* The message quotes what users typed, which need not be UTF-8. */
    g_autofree char *text = g_utf8_make_valid(error->message, -1);
    g_error_free(error);
    return g_error_new_literal(kinds[kind].domain, kinds[kind].code, text);
}

static gboolean describe_pad(GstElement *element, GstPad *pad, gpointer text)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    g_autofree char *described = caps ? gst_caps_to_string(caps) : g_strdup("no caps");
    g_string_append_printf(text, "%s: %s\n", GST_OBJECT_NAME(pad), described);
    return TRUE;
}

GstFlowReturn gpp_post_error_at(gpointer element, GError *error, const char *file,
                                const char *function, int line)
{
    g_autoptr(GError) posted = gpp_error_to_public(error);
    GString *debug = g_string_new(NULL);
    gst_element_foreach_pad(element, describe_pad, debug);
    GST_WARNING_OBJECT(element, "%s", posted->message);
    gst_element_message_full(element, GST_MESSAGE_ERROR, posted->domain, posted->code,
                             g_strdup(posted->message), g_strchomp(g_string_free(debug, FALSE)),
                             file, function, line);
    return posted->domain == GST_CORE_ERROR ? GST_FLOW_NOT_NEGOTIATED : GST_FLOW_ERROR;
}
