/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What codes mean, in float64: the grey window, the YUV matrices, HDR and wide gamut. */
#include "tests/check/reference.h"

#include <math.h>

/* What rounding may do before the sRGB curve, which is steep near black: the filters and the YUV
 * matrix to R'G'B', in levels, and the gamut matrix to light, as a share of the brightest channel.
 */
#define SIGNAL_ERROR 0.1
#define MATRIX_ERROR 2.5e-4

typedef struct Matrix {
    double at[3][3];
} Matrix;

static void apply(Matrix m, const double in[3], double out[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = m.at[i][0] * in[0] + m.at[i][1] * in[1] + m.at[i][2] * in[2];
}

static Matrix product(Matrix a, Matrix b)
{
    Matrix m;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            m.at[i][j] =
                a.at[i][0] * b.at[0][j] + a.at[i][1] * b.at[1][j] + a.at[i][2] * b.at[2][j];
    return m;
}

static double cofactor(Matrix m, int i, int j)
{
    return m.at[(i + 1) % 3][(j + 1) % 3] * m.at[(i + 2) % 3][(j + 2) % 3] -
           m.at[(i + 1) % 3][(j + 2) % 3] * m.at[(i + 2) % 3][(j + 1) % 3];
}

static Matrix inverse(Matrix m)
{
    double determinant = 0;
    for (int j = 0; j < 3; j++)
        determinant += m.at[0][j] * cofactor(m, 0, j);
    Matrix result;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            result.at[j][i] = cofactor(m, i, j) / determinant;
    return result;
}

/* From linear RGB to XYZ under D65, worked out from the standards' chromaticities. */
static Matrix to_xyz(GppPrimaries primaries)
{
    /* Red, green, blue and white. */
    static const double xy_of[][4][2] = {
        [GPP_PRIMARIES_BT709] = {{0.64, 0.33}, {0.30, 0.60}, {0.15, 0.06}, {0.3127, 0.3290}},
        [GPP_PRIMARIES_BT2020] = {{0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}, {0.3127, 0.3290}},
        [GPP_PRIMARIES_DISPLAY_P3] = {{0.68, 0.32}, {0.265, 0.69}, {0.15, 0.06}, {0.3127, 0.3290}},
        [GPP_PRIMARIES_DCI_P3] = {{0.68, 0.32}, {0.265, 0.69}, {0.15, 0.06}, {0.314, 0.351}},
    };
    static const Matrix bradford = {
        {{0.8951, 0.2664, -0.1614}, {-0.7502, 1.7135, 0.0367}, {0.0389, -0.0685, 1.0296}}};
    static const double d65[3] = {0.3127 / 0.3290, 1, (1 - 0.3127 - 0.3290) / 0.3290};

    double xyz[4][3];
    for (int i = 0; i < 4; i++) {
        const double x = xy_of[primaries][i][0], y = xy_of[primaries][i][1];
        xyz[i][0] = x / y;
        xyz[i][1] = 1;
        xyz[i][2] = (1 - x - y) / y;
    }
    Matrix columns, strengths = {0}, adaptation = {0};
    double strength[3], own_cones[3], d65_cones[3];
    for (int i = 0; i < 9; i++)
        columns.at[i / 3][i % 3] = xyz[i % 3][i / 3];
    apply(inverse(columns), xyz[3], strength);
    apply(bradford, xyz[3], own_cones);
    apply(bradford, d65, d65_cones);
    for (int i = 0; i < 3; i++) {
        strengths.at[i][i] = strength[i];
        adaptation.at[i][i] = d65_cones[i] / own_cones[i];
    }
    return product(product(inverse(bradford), product(adaptation, bradford)),
                   product(columns, strengths));
}

/* By BT.2100: in cd/m² for PQ, and the scene's light for HLG. Other video is taken as sRGB. */
static double decode(GppTransfer transfer, double signal)
{
    if (transfer == GPP_TRANSFER_PQ) {
        const double m1 = 2610.0 / 16384, m2 = 2523.0 / 4096 * 128;
        const double c2 = 2413.0 / 4096 * 32, c3 = 2392.0 / 4096 * 32, c1 = c3 - c2 + 1;
        const double root = pow(signal, 1 / m2);
        return 10000 * pow(fmax(root - c1, 0) / (c2 - c3 * root), 1 / m1);
    }
    if (transfer == GPP_TRANSFER_HLG) {
        const double a = 0.17883277, b = 1 - 4 * a, c = 0.5 - a * log(4 * a);
        return signal <= 0.5 ? signal * signal / 3 : (exp((signal - c) / a) + b) / 12;
    }
    return signal <= 0.04045 ? signal / 12.92 : pow((signal + 0.055) / 1.055, 2.4);
}

bool ref_maps_tones(const GppColor *color)
{
    return color->tone_map &&
           (color->transfer != GPP_TRANSFER_SDR || color->primaries != GPP_PRIMARIES_BT709);
}

static void map_tones(const GppColor *color, double rgb[3], double matrix_error)
{
    static Matrix to_xyz_of[GPP_PRIMARIES_DCI_P3 + 1], xyz_to_bt709;
    static gsize worked_out;
    if (g_once_init_enter(&worked_out)) {
        for (size_t i = 0; i < G_N_ELEMENTS(to_xyz_of); i++)
            to_xyz_of[i] = to_xyz(i);
        xyz_to_bt709 = inverse(to_xyz_of[GPP_PRIMARIES_BT709]);
        g_once_init_leave(&worked_out, true);
    }

    double light[3], xyz[3];
    for (int c = 0; c < 3; c++)
        light[c] = decode(color->transfer, CLAMP(rgb[c], 0, 255) / 255);
    const double leak = matrix_error * fmax(light[0], fmax(light[1], light[2]));
    apply(to_xyz_of[color->primaries], light, xyz);
    apply(xyz_to_bt709, xyz, light);

    const double gain = color->transfer == GPP_TRANSFER_HLG ? 1000 * pow(xyz[1], 0.2) : 1;
    for (int c = 0; c < 3; c++) {
        double x = CLAMP(light[c] + leak, 0, 1);
        if (color->transfer != GPP_TRANSFER_SDR) {
            x = fmax((light[c] + leak) * gain / 203, 0);
            x = x <= 0.6 ? x : 1 - 0.16 / (x - 0.2);
        }
        rgb[c] = 255 * (x <= 0.0031308 ? 12.92 * x : 1.055 * pow(x, 1 / 2.4) - 0.055);
    }
}

/* A channel moves most when the other two are off the other way. */
void ref_map_tones(const GppColor *color, double rgb[3], double slack[3])
{
    double off[3][2][3];
    for (int i = 0; i < 6; i++) {
        const int c = i / 2, sign = i % 2 ? -1 : 1;
        for (int k = 0; k < 3; k++)
            off[c][i % 2][k] = rgb[k] + (k == c ? sign : -sign) * SIGNAL_ERROR;
        map_tones(color, off[c][i % 2], sign * MATRIX_ERROR);
    }
    map_tones(color, rgb, 0);
    for (int c = 0; c < 3; c++)
        slack[c] = fmax(fabs(off[c][0][c] - rgb[c]), fabs(off[c][1][c] - rgb[c]));
}

static bool has_window(const RefPicture *picture)
{
    return picture->n_components == 1 && picture->color.window_high > picture->color.window_low;
}

RefCodeRange ref_code_range(const RefPicture *picture)
{
    const int top = (1 << picture->format->bits) - 1;
    if (!has_window(picture))
        return (RefCodeRange){0, top};
    return (RefCodeRange){MIN(picture->color.window_low, top),
                          MIN(picture->color.window_high, top)};
}

void ref_codes_to_rgb(const RefPicture *picture, const double codes[3], double rgb[3])
{
    static const double kr_of[] = {[GPP_MATRIX_BT601] = 0.299,
                                   [GPP_MATRIX_BT709] = 0.2126,
                                   [GPP_MATRIX_BT2020] = 0.2627,
                                   [GPP_MATRIX_FCC] = 0.30,
                                   [GPP_MATRIX_SMPTE240M] = 0.212};
    static const double kb_of[] = {[GPP_MATRIX_BT601] = 0.114,
                                   [GPP_MATRIX_BT709] = 0.0722,
                                   [GPP_MATRIX_BT2020] = 0.0593,
                                   [GPP_MATRIX_FCC] = 0.11,
                                   [GPP_MATRIX_SMPTE240M] = 0.087};
    const double n_codes = 1 << picture->format->bits, full = 255 / (n_codes - 1);

    if (picture->yuv) {
        const bool limited = !picture->color.full_range;
        const double kr = kr_of[picture->color.matrix], kb = kb_of[picture->color.matrix];
        const double y = limited ? (codes[0] * 256 / n_codes - 16) * 255 / 219 : codes[0] * full;
        const double chroma = limited ? 256 / n_codes * 255 / 224 : full;
        rgb[0] = y + 2 * (1 - kr) * (codes[2] - n_codes / 2) * chroma;
        rgb[2] = y + 2 * (1 - kb) * (codes[1] - n_codes / 2) * chroma;
        rgb[1] = (y - kr * rgb[0] - kb * rgb[2]) / (1 - kr - kb);
    } else if (has_window(picture)) {
        const double low = picture->color.window_low, high = picture->color.window_high;
        rgb[0] = rgb[1] = rgb[2] = (codes[0] - low) * 255 / (high - low);
    } else if (picture->n_components == 1 && picture->color.limited_gray) {
        rgb[0] = rgb[1] = rgb[2] = (codes[0] * 256 / n_codes - 16) * 255 / 219;
    } else {
        for (int c = 0; c < 3; c++)
            rgb[c] = codes[c] * full;
    }
    for (int c = 0; c < 3; c++)
        rgb[c] = CLAMP(rgb[c], 0, 255);
}
