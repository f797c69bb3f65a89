/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model's own preprocessing file: Hugging Face, timm, nvinfer, nvdspreprocess or .modelinfo. */
#pragma once

#include "lib/settings/config/deepstream.h"
#include "lib/settings/config/model-input.h"

/* Overwrites the fields that the file decides. The kind of file is told from its content.
 * `deepstream`, which may be NULL, gets the rest of a DeepStream file, and NULL for other kinds. */
gboolean gpp_config_apply(const char *path, GppModelInput *input, const GppDeepStream **deepstream,
                          GError **error);

/* The same for a file's text. `folder`, if not NULL, may hold the model's config.json. A failure of
 * either leaves `input` alone. */
gboolean gpp_config_apply_text(const char *text, const char *folder, GppModelInput *input,
                               const GppDeepStream **deepstream, GError **error);
