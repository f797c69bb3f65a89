/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One reader for each kind of file. Each takes the file's top level, and reports through it. */
#pragma once

#include "lib/settings/config/deepstream.h"
#include "lib/settings/config/model-input.h"
#include "lib/settings/text/section.h"

/* A mean and a standard deviation. An absent key keeps what `values` has. */
void gpp_read_statistics(const GppSection *keys, const char *mean_key, const char *std_key,
                         GppValues *values);

bool gpp_is_huggingface(const GppSection *root);
/* `network` is the model's config.json, which may be absent. */
void gpp_read_huggingface(const GppSection *root, const GppSection *network, GppModelInput *input);

bool gpp_is_timm(const GppSection *root);
void gpp_read_timm(const GppSection *root, GppModelInput *input);

bool gpp_is_nvinfer(const GppSection *root);
const GppDeepStream *gpp_read_nvinfer(const GppSection *root, GppModelInput *input);

bool gpp_is_nvdspreprocess(const GppSection *root);
const GppDeepStream *gpp_read_nvdspreprocess(const GppSection *root, GppModelInput *input);

bool gpp_is_modelinfo(const GppSection *root);
void gpp_read_modelinfo(const GppSection *root, GppModelInput *input);
