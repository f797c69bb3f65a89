/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The settings in effect, as text that can be pasted into gst-launch-1.0. */
#pragma once

#include "lib/settings/settings.h"

/* `model` is the negotiated one, so the line needs no recipe, config or downstream caps. */
char *gpp_settings_describe(const char *element, GppGroup groups, const GppSettings *settings,
                            const GppModelInput *model);
