/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Working memory that is kept from frame to frame. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    GPP_CACHE_LINE = 64
};

typedef struct GppScratch {
    void *data; /* aligned to a cache line, and never uninitialised */
    size_t size;
} GppScratch;

/* Growing loses the contents. False when memory is short. */
bool gpp_scratch_reserve(GppScratch *scratch, size_t size);
void gpp_scratch_clear(GppScratch *scratch);

static inline int gpp_round_up(int value, int multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}
