/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A case's frame in memory, with a page that faults on each side of every block. */
#pragma once

#include "kernels/backend.h"
#include "tests/check/kernels/case.h"

typedef struct Source {
    const CaseFrame *description;
    RefPicture *picture;
    GppFrame frame;
    int n_blocks;
    GppBlock host[GPP_MAX_PLANES], lent[GPP_MAX_PLANES];
} Source;

void source_init(Source *source, const CaseFrame *description, uint32_t seed);
void source_clear(Source *source);

/* Points the frame at the memory that the case asks for. Unbind even after a failure. */
gboolean source_bind(Source *source, GppBackend *backend, GError **error);
void source_unbind(Source *source, GppBackend *backend);
