/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cpu/scratch.h"

#include <stdlib.h>
#include <string.h>

bool gpp_scratch_reserve(GppScratch *scratch, size_t size)
{
    if (size <= scratch->size)
        return true;

    /* The spare room lets sizes that change with every frame settle soon. */
    size += size / 4;
    gpp_scratch_clear(scratch);
    void *data;
    if (posix_memalign(&data, GPP_CACHE_LINE, size))
        return false;
    *scratch = (GppScratch){memset(data, 0, size), size};
    return true;
}

void gpp_scratch_clear(GppScratch *scratch)
{
    free(scratch->data);
    *scratch = (GppScratch){0};
}
