/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From R, G and B to the output's channels. */
#include <math.h>
#include <string.h>

#include "tests/check/reference.h"

static const double kr[] = {0.299, 0.2126, 0.2627, 0.30, 0.212};
static const double kb[] = {0.114, 0.0722, 0.0593, 0.11, 0.087};

static void to_yuv(const GppValues *values, const double rgb[3], double yuv[3])
{
    const double red = kr[values->yuv_matrix], blue = kb[values->yuv_matrix];
    const double luma = red * rgb[0] + (1 - red - blue) * rgb[1] + blue * rgb[2];
    const double range = values->limited_yuv ? 224.0 / 255 : 1;
    yuv[0] = values->limited_yuv ? 16 + luma * 219 / 255 : luma;
    yuv[1] = fmin(128 + (rgb[2] - luma) / (2 - 2 * blue) * range, 255);
    yuv[2] = fmin(128 + (rgb[0] - luma) / (2 - 2 * red) * range, 255);
}

void ref_put_in_order(const GppValues *values, const double rgb[3], double *pixel)
{
    const int channels = gpp_order_channels(values->order);
    for (int c = 0; c < channels; c++)
        pixel[c] = channels < 3 ? 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]
                                : rgb[values->order == GPP_ORDER_BGR ? 2 - c : c];
    if (values->order == GPP_ORDER_YUV)
        to_yuv(values, rgb, pixel);
}

/* The weights of Y, Cb and Cr each add up to at most one in size. */
void ref_put_slack_in_order(const GppValues *values, const double rgb[3], double *pixel)
{
    if (values->order == GPP_ORDER_YUV)
        pixel[0] = pixel[1] = pixel[2] = fmax(rgb[0], fmax(rgb[1], rgb[2]));
    else
        ref_put_in_order(values, rgb, pixel);
}

void ref_pad_color(const GppValues *values, double rgb[3])
{
    for (int c = 0; c < 3; c++) {
        const int channel = values->order == GPP_ORDER_GRAY  ? 0
                            : values->order == GPP_ORDER_BGR ? 2 - c
                                                             : c;
        rgb[c] = values->pad_with_mean ? values->mean[channel] / values->scale[channel]
                                       : values->pad_color[c];
    }
    if (!values->pad_with_mean || values->order != GPP_ORDER_YUV)
        return;
    const double luma = rgb[0], cb = rgb[1] - 128, cr = rgb[2] - 128;
    rgb[0] = luma + 1.402 * cr;
    rgb[2] = luma + 1.772 * cb;
    rgb[1] = (luma - 0.299 * rgb[0] - 0.114 * rgb[2]) / 0.587;
}

void ref_take_gradient(const RefSlot *slot, const RefOutput *output, double *levels, double *slack)
{
    const int width = output->width, height = output->height;
    const size_t bytes = sizeof(double) * 2 * width * height;
    g_autofree double *gray = g_memdup2(levels, bytes), *gray_slack = g_memdup2(slack, bytes);
    memset(levels, 0, bytes);
    memset(slack, 0, bytes);
    if (!slot->picture)
        return;

    const GppRect scaled = ref_scaled_rect(slot, width, height);
    const int left = MAX(scaled.x, 0), right = MIN(scaled.x + scaled.width, width) - 1;
    const int top = MAX(scaled.y, 0), bottom = MIN(scaled.y + scaled.height, height) - 1;
    for (int y = top; y <= bottom; y++) {
        for (int x = left; x <= right; x++) {
            const size_t pixel = 2 * ((size_t)y * width + x);
            for (int i = 0; i < 9; i++) {
                const int dx = i % 3 - 1, dy = i / 3 - 1;
                const size_t row = CLAMP(y + dy, top, bottom);
                const size_t from = 2 * (row * width + CLAMP(x + dx, left, right));
                const double weights[2] = {dx * (dy ? 1 : 2) / 8.0, dy * (dx ? 1 : 2) / 8.0};
                for (int c = 0; c < 2; c++) {
                    levels[pixel + c] += weights[c] * gray[from];
                    slack[pixel + c] += fabs(weights[c]) * gray_slack[from];
                }
            }
        }
    }
}

static void average_block(const RefOutput *output, int left, int top, double *chroma)
{
    const int right = MIN(left + 2, output->width), bottom = MIN(top + 2, output->height);
    double sum = 0;
    for (int y = top; y < bottom; y++)
        for (int x = left; x < right; x++)
            sum += chroma[3 * ((size_t)y * output->width + x)];
    for (int y = top; y < bottom; y++)
        for (int x = left; x < right; x++)
            chroma[3 * ((size_t)y * output->width + x)] = sum / (right - left) / (bottom - top);
}

void ref_subsample_chroma(const RefOutput *output, double *levels)
{
    for (int y = 0; y < output->height; y += 2)
        for (int x = 0; x < output->width; x += 2)
            for (int c = 1; c < 3; c++)
                average_block(output, x, y, levels + c);
}
