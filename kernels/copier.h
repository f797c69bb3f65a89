/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies pageable memory into a GPU's staging on a few threads, since one is slower than the bus.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct GppCopier GppCopier;

/* 0 threads: as many as usually pay. */
GppCopier *gpp_copier_new(int n_threads);
void gpp_copier_free(GppCopier *copier);

/* Keeps the threads awake after a flush. */
void gpp_copier_expect_more(GppCopier *copier, bool more);

/* The copy may be put off until the flush. */
void gpp_copier_add(GppCopier *copier, uint8_t *to, const uint8_t *from, size_t size);
void gpp_copier_flush(GppCopier *copier);
