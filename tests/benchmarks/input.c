/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/input.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "kernels/backend.h"

enum {
    /* A strong reduction reads only some rows of each frame. */
    CACHES_OF_NOISE = 4,
    MAX_NOISE_BYTES = 1 << 30,
};

uint8_t *bench_alloc(size_t size)
{
    return g_aligned_alloc0(1, size, GPP_BLOCK_ALIGNMENT);
}

void bench_free(void *memory)
{
    g_aligned_free(memory);
}

size_t bench_noise_bytes(void)
{
    static size_t bytes;
    if (!bytes) {
        const int64_t cache = sysconf(_SC_LEVEL3_CACHE_SIZE);
        bytes = CLAMP(CACHES_OF_NOISE * cache, BENCH_MIN_NOISE_BYTES, MAX_NOISE_BYTES);
    }
    return bytes;
}

const uint8_t *bench_noise(void)
{
    static uint64_t *words;
    if (!words) {
        const size_t n_words = bench_noise_bytes() / sizeof *words;
        words = g_aligned_alloc(n_words, sizeof *words, GPP_BLOCK_ALIGNMENT);
        uint64_t state = UINT64_C(0x9e3779b97f4a7c15);
        for (size_t i = 0; i < n_words; i++) {
            state ^= state << 13;
            state ^= state >> 7;
            words[i] = state ^= state << 17;
        }
    }
    return (const uint8_t *)words;
}

const uint8_t *bench_next_frame(size_t size)
{
    static size_t end;
    g_assert(size <= bench_noise_bytes());
    end = end + size <= bench_noise_bytes() ? end + size : size;
    return bench_noise() + end - size;
}

/* Each component has waves of its own, so that swapped channels show. YUV stays in gamut. */
static void draw_component(const BenchWorkload *workload, int c, uint8_t *frame)
{
    const GppFormat *format = ref_kernel_format(workload->format);
    const GppComponent component = format->component[c];
    const BenchLayout layout = bench_workload_layout(workload);
    const int columns = ((workload->width - 1) >> (c ? format->shift_x : 0)) + 1;
    const int rows = gpp_format_plane_rows(format, component.plane, workload->height);
    const double amplitude = format->family != GPP_FAMILY_YUV ? 60 : c ? 12 : 25;

    int *across = g_new(int, columns);
    for (int x = 0; x < columns; x++)
        across[x] = (int)lround(amplitude * sin(2 * G_PI * (3 + c) * x / columns));
    for (int y = 0; y < rows; y++) {
        uint8_t *row = frame + layout.offset[component.plane] + y * layout.stride[component.plane];
        const int down = (int)lround(amplitude * cos(2 * G_PI * (5 - c) * y / rows));
        for (int x = 0; x < columns; x++)
            row[component.offset + x * component.step] = (uint8_t)(128 + down + across[x]);
    }
    g_free(across);
}

uint8_t *bench_smooth_frame(const BenchWorkload *workload)
{
    uint8_t *frame = bench_alloc(bench_workload_layout(workload).size);
    for (int c = 0; c < 3; c++)
        draw_component(workload, c, frame);
    return frame;
}
