/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cpu/isa.h"

#include "config.h"
#include "kernels/cpu/simd/simd.h"

#if defined(HAVE_SIMD) && defined(__x86_64__)
#include <cpuid.h>

static const char *allowed_simd(const char *cap)
{
    /* Not every compiler's built-in knows F16C. */
    unsigned eax, ebx, ecx, edx;
    const bool allowed = !*cap || g_str_equal(cap, "avx2") || g_str_equal(cap, "avx512");
    if (!allowed || !__builtin_cpu_supports("avx2") || !__get_cpuid(1, &eax, &ebx, &ecx, &edx))
        return NULL;
    return ecx & bit_F16C ? "avx2" : NULL;
}
#elif defined(HAVE_SIMD)
static const char *allowed_simd(const char *cap)
{
    return !*cap || g_str_equal(cap, "neon") ? "neon" : NULL;
}
#endif

#ifdef HAVE_SIMD
static void use_simd(GppStages *stages)
{
    stages->prepare_two_tap = gpp_simd_prepare_two_tap;
    stages->prepare_table = gpp_simd_prepare_table;
    stages->window_row = gpp_simd_window_row;
    stages->two_tap_rows = gpp_simd_two_tap_rows;
    stages->table_rows = gpp_simd_table_rows;
    stages->halve_rows = gpp_simd_halve_rows;
    stages->table_columns = gpp_simd_table_columns;
    stages->blend = gpp_simd_blend;
    stages->blend_mirrored = gpp_simd_blend_mirrored;
    stages->transpose = gpp_simd_transpose;
    stages->map_tones = gpp_simd_map_tones;
    stages->warp_row = gpp_simd_warp_row;
    stages->convert_warp = gpp_simd_convert_warp;
    stages->write = gpp_simd_write;
    stages->fill = gpp_simd_fill;
    stages->draw = gpp_simd_draw;
    stages->to_yuv = gpp_simd_to_yuv;
    stages->sobel = gpp_simd_sobel;
    stages->subsample = gpp_simd_subsample;
    stages->interleave = gpp_simd_interleave;
    stages->encode = gpp_simd_encode;
    stages->stream = gpp_simd_stream;
}
#endif

const char *gpp_choose_stages(GppStages *stages, GError **error)
{
    static const char *const caps[] = {"", "scalar", "avx2", "avx512", "neon", NULL};
    const char *cap = g_getenv("GPUPREPROC_CPU");
    if (!cap)
        cap = "";
    if (!g_strv_contains(caps, cap)) {
        g_set_error(error, GPP_ERROR, GPP_ERROR_SETTINGS,
                    "GPUPREPROC_CPU=%s names no instruction set; "
                    "use scalar, avx2, avx512 or neon, or unset it",
                    cap);
        return NULL;
    }

    gpp_stages_init_scalar(stages);
#ifdef HAVE_SIMD
    const char *simd = allowed_simd(cap);
    if (simd) {
        use_simd(stages);
        return simd;
    }
#endif
    return "scalar";
}
