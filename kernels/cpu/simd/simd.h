/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vector forms of GppStages. They exist with HAVE_SIMD, and need a CPU that has them. */
#pragma once

#include "kernels/cpu/stages.h"

bool gpp_simd_prepare_two_tap(GppRowFilter *filter);
bool gpp_simd_prepare_table(GppRowFilter *filter);
void gpp_simd_window_row(const GppRowFilter *filter, const uint8_t *row, uint8_t *out);
void gpp_simd_two_tap_rows(const GppRowFilter *filter, const uint8_t *const *rows, int16_t *out);
void gpp_simd_table_rows(const GppRowFilter *filter, const uint8_t *const *rows, int16_t *out);
void gpp_simd_halve_rows(const GppRowFilter *filter, const uint8_t *const *rows, int16_t *out);
void gpp_simd_table_columns(const GppRowPair *pairs, int n_pairs, int bits, int count,
                            int16_t *out);
void gpp_simd_blend(const GppBlend *row, int count, int16_t *out);
void gpp_simd_blend_mirrored(const GppBlend *row, int count, int16_t *out);
void gpp_simd_transpose(const int16_t *in, int pitch, int n_rows, int16_t *out);
void gpp_simd_map_tones(const GppToneMapper *mapper, const GppBlend row[3], int count,
                        int16_t out[3][GPP_TONE_COLUMNS]);
void gpp_simd_convert_warp(const GppSlot *slot, int count, GppWarpRow *row);
bool gpp_simd_warp_row(const GppWarpSource *source, int32_t column, int32_t row, int count,
                       GppWarpRow *out);
void gpp_simd_write(const GppWriter *writer, const GppBlend *rows, int n_rows, int count,
                    uint8_t *pixel);
void gpp_simd_fill(const uint8_t pattern[GPP_PATTERN_BYTES], size_t bytes, uint8_t *out);
void gpp_simd_draw(const GppWriter *writer, const GppBlend *rows, int n_rows, int count,
                   uint8_t *pixel);
void gpp_simd_to_yuv(const GppYuvMatrix *matrix, int16_t *const row[3], int count);
void gpp_simd_sobel(const int16_t *const rows[3], int count, int16_t *across, int16_t *down);
void gpp_simd_subsample(const int16_t *upper, const int16_t *lower, int count, int16_t *out);
void gpp_simd_interleave(const int16_t *first, const int16_t *second, int count, int16_t *out);
void gpp_simd_encode(const GppEncoding *encoding, int c, const int16_t *samples, int count,
                     uint8_t *out);
void gpp_simd_stream(GppNormalizer normalizer, const int16_t *samples, int count, float *out);
