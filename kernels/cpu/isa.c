/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cpu/isa.h"

#include "config.h"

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
        gpp_stages_init_ramp_simd(stages);
        gpp_stages_init_table_simd(stages);
        gpp_stages_init_turn_simd(stages);
        gpp_stages_init_write_simd(stages);
        return simd;
    }
#endif
    return "scalar";
}
