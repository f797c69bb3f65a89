/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/tone-map.h"

#include <glib.h>
#include <math.h>

/* In cd/m². */
#define REFERENCE_WHITE 203.0
#define PQ_PEAK 10000.0
#define HLG_PEAK 1000.0

enum {
    N_TRANSFERS = GPP_TRANSFER_HLG + 1,
    N_PRIMARIES = GPP_PRIMARIES_DCI_P3 + 1,
};

/* From linear RGB in these primaries to BT.709's. DCI's white is adapted to D65 by Bradford. */
static const double to_bt709[N_PRIMARIES][3][3] = {
    [GPP_PRIMARIES_BT709] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
    [GPP_PRIMARIES_BT2020] = {{1.660491, -0.587641, -0.072850},
                              {-0.124550, 1.132900, -0.008349},
                              {-0.018151, -0.100579, 1.118730}},
    [GPP_PRIMARIES_DISPLAY_P3] = {{1.224940, -0.224940, 0},
                                  {-0.042057, 1.042057, 0},
                                  {-0.019638, -0.078636, 1.098274}},
    [GPP_PRIMARIES_DCI_P3] = {{1.157516, -0.154962, -0.002554},
                              {-0.041500, 1.045568, -0.004068},
                              {-0.018050, -0.078578, 1.096628}},
};

/* Both from 0 to 1. For HLG this is the scene's light, which still lacks the display's gain. */
static double signal_to_light(GppTransfer transfer, double signal)
{
    if (transfer == GPP_TRANSFER_PQ) {
        const double power = pow(signal, 1 / 78.84375);
        return pow(MAX(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power), 1 / 0.1593017578125);
    }
    if (transfer == GPP_TRANSFER_HLG)
        return signal <= 0.5 ? signal * signal / 3
                             : (exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
    return signal <= 0.04045 ? signal / 12.92 : pow((signal + 0.055) / 1.055, 2.4);
}

/* The inverse of gpp_light_index(), as a share of the peak. */
static double light_at(int index)
{
    const int octave = 1 << GPP_OCTAVE_BITS;
    return (ldexp(octave + index % octave, index / octave) - GPP_LIGHT_BIAS) / GPP_PEAK_LIGHT;
}

static double to_light_at(GppTransfer transfer, int index)
{
    const double light = signal_to_light(transfer, MIN(index, GPP_WHITE) / (double)GPP_WHITE);
    return MIN(light, 1) * GPP_PEAK_LIGHT;
}

static double gain_at(GppTransfer transfer, int index)
{
    return ldexp(pow(MIN(light_at(index), 1), 0.2), GPP_GAIN_BITS);
}

static double to_srgb_at(GppTransfer transfer, int index)
{
    double x = MIN(light_at(index), 1);
    if (transfer != GPP_TRANSFER_SDR) {
        x = light_at(index) * (transfer == GPP_TRANSFER_PQ ? PQ_PEAK : HLG_PEAK) / REFERENCE_WHITE;
        if (x > 0.6)
            x = 1 - 0.16 / (x - 0.2);
    }
    return GPP_WHITE * (x <= 0.0031308 ? 12.92 * x : 1.055 * pow(x, 1 / 2.4) - 0.055);
}

static void fit_curve(double (*value_at)(GppTransfer, int), GppTransfer transfer, GppSegment *curve,
                      int n_segments)
{
    double start = ldexp(value_at(transfer, 0), GPP_CURVE_BITS);
    for (int i = 0; i < n_segments; i++) {
        const double end = ldexp(value_at(transfer, (i + 1) << GPP_SEGMENT_BITS), GPP_CURVE_BITS);
        curve[i] = (GppSegment){(int32_t)lround(start) + (1 << (GPP_CURVE_BITS - 1)),
                                (int32_t)lround(ldexp(end - start, -GPP_SEGMENT_BITS))};
        start = end;
    }
}

static void fit_gamut(const double matrix[3][3], bool blue_first, GppToneMap *map)
{
    static const double bt709_luminance[3] = {0.212639, 0.715169, 0.072192};
    const int rgb_of[3] = {blue_first ? 2 : 0, 1, blue_first ? 0 : 2};
    for (int c = 0; c < 3; c++) {
        for (int other = 0; other < 2; other++) {
            const double share = -matrix[rgb_of[c]][rgb_of[(c + 1 + other) % 3]];
            map->gamut[c][other] = (int32_t)lround(ldexp(share, GPP_GAMUT_BITS));
        }
        double luminance = 0;
        for (int row = 0; row < 3; row++)
            luminance += bt709_luminance[row] * matrix[row][rgb_of[c]];
        map->luminance[c] = (int32_t)lround(ldexp(luminance, GPP_GAIN_BITS));
    }
    /* The weights must add up to exactly one. */
    map->luminance[1] = (1 << GPP_GAIN_BITS) - map->luminance[0] - map->luminance[2];
}

const GppToneMap *gpp_tone_map_get(const GppColor *color, bool blue_first)
{
    static GppToneMap maps[N_TRANSFERS * N_PRIMARIES * 2];
    static gsize made[G_N_ELEMENTS(maps)];
    const GppTransfer transfer = color->transfer;
    if (!color->tone_map ||
        (transfer == GPP_TRANSFER_SDR && color->primaries == GPP_PRIMARIES_BT709))
        return NULL;

    const unsigned i = (transfer * N_PRIMARIES + color->primaries) * 2 + blue_first;
    GppToneMap *map = &maps[i];
    if (g_once_init_enter(&made[i])) {
        map->id = UINT64_MAX - i;
        map->transfer = (int32_t)transfer;
        fit_gamut(to_bt709[color->primaries], blue_first, map);
        fit_curve(to_light_at, transfer, map->to_light, G_N_ELEMENTS(map->to_light));
        fit_curve(gain_at, transfer, map->gain, G_N_ELEMENTS(map->gain));
        fit_curve(to_srgb_at, transfer, map->to_srgb, G_N_ELEMENTS(map->to_srgb));
        g_once_init_leave(&made[i], true);
    }
    return map;
}
