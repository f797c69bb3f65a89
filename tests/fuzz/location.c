/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any `uri` of gpusrc is read or gives an error, and no password shows, whatever stands around it.
 * Nothing is opened. */
#include <stdint.h>
#include <string.h>

#include "gst/elements/src-location.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define SECRET "\x01hunter2"

static void check_hidden(const char *text)
{
    g_assert_null(strstr(text, SECRET));
}

static void check(const char *uri)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GppLocation) location = gpp_location_new(uri, &error);
    g_autofree char *read_back = gpp_hide_in_uri(uri);
    check_hidden(read_back);
    check_hidden(location ? location->shown : error->message);
    if (!location)
        return;
    g_assert_true(g_utf8_validate(location->shown, -1, NULL));
    g_autofree char *complaint = g_strdup_printf("Could not open %s for reading", location->uri);
    g_autofree char *passed_on = gpp_location_hide_in_text(location, complaint);
    check_hidden(passed_on);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gst_init(NULL, NULL);
    g_autofree char *text = g_strndup((const char *)data, size);
    if (strchr(text, *SECRET))
        return 0;
    check(text);

    g_auto(GStrv) parts = g_strsplit(text, "\n", 3);
    if (g_strv_length(parts) < 3)
        return 0;
    /* appsrc reads any URI of its scheme. The other is mistyped. */
    static const char *const schemes[] = {"appsrc", "rstp"};
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++) {
        g_autofree char *login = g_strdup_printf("%s://u%s:%s" SECRET "%s@host/%s", schemes[i],
                                                 parts[0], parts[1], parts[1], parts[2]);
        g_autofree char *token =
            g_strdup_printf("%s://host/%s?token=" SECRET "%s", schemes[i], parts[0], parts[1]);
        check(login);
        check(token);
    }
    return 0;
}
