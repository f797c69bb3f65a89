/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/log.h"

GST_DEBUG_CATEGORY(gpp_debug);

GstFlowReturn gpp_post_error(gpointer element, GError *error)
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

    GST_WARNING_OBJECT(element, "%s", error->message);
    /* The message quotes what users typed, which need not be UTF-8. */
    gst_element_message_full(element, GST_MESSAGE_ERROR, kinds[kind].domain, kinds[kind].code,
                             g_utf8_make_valid(error->message, -1), NULL, __FILE__, GST_FUNCTION,
                             __LINE__);
    g_error_free(error);
    return kind == GPP_ERROR_NEGOTIATION ? GST_FLOW_NOT_NEGOTIATED : GST_FLOW_ERROR;
}
