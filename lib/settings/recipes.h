/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The preprocessing of well-known frameworks, by name. */
#pragma once

#include "lib/settings/config/model-input.h"

/* An unknown name is an error that lists the known ones; the caller prefixes the name. */
gboolean gpp_recipe_apply(const char *name, GppModelInput *input, GError **error);
