/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The surfaces of Jetson's multimedia elements and of DeepStream. */
#pragma once

#include "lib/memory/route.h"

#define GPP_NVMM_FEATURE "memory:NVMM"

guint gpp_nvmm_backends(void);

extern const GppImporter gpp_nvmm_importer;
extern const GppExporter gpp_nvmm_exporter;
