/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model's own preprocessing file: Hugging Face, timm, nvinfer, nvdspreprocess or .modelinfo. */
#pragma once

#include "lib/settings/model.h"

/* Overwrites the fields that the file decides. The kind of file is told from its content. */
gboolean gpp_config_apply(const char *path, GppModelInput *input, GError **error);

/* The same for a file's contents. `folder`, if not NULL, may hold the model's config.json. A
 * failure of either leaves `input` alone. */
gboolean gpp_config_apply_contents(GBytes *contents, const char *folder, GppModelInput *input,
                                   GError **error);
