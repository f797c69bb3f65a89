/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/config/config.h"

gboolean gpp_config_apply(const char *path, GppModelInput *input, GError **error)
{
    return gpp_fail(error, GPP_ERROR_SETTINGS, "this build reads no kind of config file");
}
