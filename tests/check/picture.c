/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/picture.h"

#include <string.h>

/* clang-format off */
const RefFormat ref_formats[] = {
    {"RGB",       {"RGB"},              8,  1, 1},
    {"BGR",       {"BGR"},              8,  1, 1},
    {"RGBA",      {"RGBx"},             8,  1, 1},
    {"RGBx",      {"RGBx"},             8,  1, 1},
    {"BGRA",      {"BGRx"},             8,  1, 1},
    {"BGRx",      {"BGRx"},             8,  1, 1},
    {"ARGB",      {"xRGB"},             8,  1, 1},
    {"xRGB",      {"xRGB"},             8,  1, 1},
    {"ABGR",      {"xBGR"},             8,  1, 1},
    {"xBGR",      {"xBGR"},             8,  1, 1},
    {"RGBP",      {"R", "G", "B"},      8,  1, 1},
    {"BGRP",      {"B", "G", "R"},      8,  1, 1},
    {"GBR",       {"G", "B", "R"},      8,  1, 1},
    {"ARGB64",    {"xRGB"},             16, 1, 1},
    {"GRAY8",     {"L"},                8,  1, 1},
    {"GRAY16_LE", {"L"},                16, 1, 1},
    {"GRAY16_BE", {"L"},                16, 1, 1, .big_endian = true},
    {"NV12",      {"Y", "UV"},          8,  2, 2},
    {"NV21",      {"Y", "VU"},          8,  2, 2},
    {"NV16",      {"Y", "UV"},          8,  2, 1},
    {"I420",      {"Y", "U", "V"},      8,  2, 2},
    {"YV12",      {"Y", "V", "U"},      8,  2, 2},
    {"A420",      {"Y", "U", "V", "x"}, 8,  2, 2},
    {"Y42B",      {"Y", "U", "V"},      8,  2, 1},
    {"Y444",      {"Y", "U", "V"},      8,  1, 1},
    {"YUY2",      {"YUYV"},             8,  2, 1},
    {"UYVY",      {"UYVY"},             8,  2, 1},
    {"YVYU",      {"YVYU"},             8,  2, 1},
    {"P010_10LE", {"Y", "UV"},          10, 2, 2, .unused_low_bits = 6},
    {"I420_10LE", {"Y", "U", "V"},      10, 2, 2},
    {"I422_10LE", {"Y", "U", "V"},      10, 2, 1},
    {"Y444_10LE", {"Y", "U", "V"},      10, 1, 1},

    {"NV24",      {"Y", "UV"},          8,  1, 1},
    {"NV61",      {"Y", "VU"},          8,  2, 1},
    {"VYUY",      {"VYUY"},             8,  2, 1},
    {"AYUV",      {"xYUV"},             8,  1, 1},
    {"VUYA",      {"VUYx"},             8,  1, 1},
    {"v308",      {"YUV"},              8,  1, 1},
    {"IYU2",      {"UYV"},              8,  1, 1},
    {"Y210",      {"YUYV"},             10, 2, 1, .unused_low_bits = 6},
    {"Y212_BE",   {"YUYV"},             12, 2, 1, .unused_low_bits = 4, .big_endian = true},
    {"v216",      {"UYVY"},             16, 2, 1},
    {"AYUV64",    {"xYUV"},             16, 1, 1},
    {"Y412_LE",   {"UYVx"},             12, 1, 1, .unused_low_bits = 4},
    {"P012_LE",   {"Y", "UV"},          12, 2, 2, .unused_low_bits = 4},
    {"P016_LE",   {"Y", "UV"},          16, 2, 2},
    {"P016_BE",   {"Y", "UV"},          16, 2, 2, .big_endian = true},
    {"I420_12LE", {"Y", "U", "V"},      12, 2, 2},
    {"I422_10BE", {"Y", "U", "V"},      10, 2, 1, .big_endian = true},
    {"A444_10LE", {"Y", "U", "V", "x"}, 10, 1, 1},
    {"GBR_10LE",  {"G", "B", "R"},      10, 1, 1},
    {"GBR_12BE",  {"G", "B", "R"},      12, 1, 1, .big_endian = true},
    {"BGRA64_BE", {"BGRx"},             16, 1, 1, .big_endian = true},
    /* GStreamer has no such formats, but their descriptions are readable. */
    {"4:4:0",     {"Y", "V", "U"},      8,  1, 2},
    {"shifted",   {"Y", "VU"},          9,  1, 1, .unused_low_bits = 3},
    {"deep grey", {"L"},                14, 1, 1, .unused_low_bits = 1, .big_endian = true},
};
/* clang-format on */

const int ref_n_formats = 32, ref_n_kernel_formats = G_N_ELEMENTS(ref_formats);

const RefFormat *ref_format_find(const char *name)
{
    for (int i = 0; i < ref_n_kernel_formats; i++)
        if (g_str_equal(ref_formats[i].name, name))
            return &ref_formats[i];
    g_error("The reference has no format %s", name);
}

/* 16 random bits. GRand is too slow for whole frames. */
static uint32_t next_random(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(*state >> 48);
}

static void paint(RefComponent *component, RefPattern pattern, uint32_t top, uint64_t *state)
{
    const uint32_t flat = pattern == REF_PATTERN_HIGHEST ? top : next_random(state) & top;
    const uint32_t thickness = 1 + next_random(state) % 3, axes = 1 + next_random(state) % 3;
    uint16_t *code = component->codes;

    for (int y = 0; y < component->height; y++) {
        for (int x = 0; x < component->width; x++) {
            if (pattern == REF_PATTERN_NOISE)
                *code++ = next_random(state) & top;
            else if (pattern == REF_PATTERN_EXTREMES)
                *code++ = (next_random(state) & 1) * top;
            else if (pattern == REF_PATTERN_STRIPES)
                *code++ = ((axes & 1) * (x / thickness) + (axes >> 1) * (y / thickness)) % 2 * top;
            else
                *code++ = flat;
        }
    }
}

static int divide_up(int size, int divisor)
{
    g_assert(divisor > 0);
    return (size + divisor - 1) / divisor;
}

RefPicture *ref_picture_new(const char *format, int width, int height, RefPattern pattern,
                            uint32_t seed)
{
    RefPicture *picture = g_new(RefPicture, 1);
    const RefFormat *f = ref_format_find(format);
    *picture = (RefPicture){f, width, height, .color.cosited_x = true};
    picture->yuv = strchr(f->planes[0], 'Y') != NULL;
    picture->n_components = strchr(f->planes[0], 'L') ? 1 : 3;

    uint64_t state = seed * UINT64_C(0x9e3779b97f4a7c15);
    for (int c = 0; c < picture->n_components; c++) {
        RefComponent *component = &picture->component[c];
        component->width = divide_up(width, c ? f->columns_per_chroma : 1);
        component->height = divide_up(height, c ? f->rows_per_chroma : 1);
        component->codes = g_new(uint16_t, (size_t)component->width * component->height);
        paint(component, pattern, (1u << f->bits) - 1, &state);
    }
    return picture;
}

void ref_picture_free(RefPicture *picture)
{
    for (int c = 0; c < picture->n_components; c++)
        g_free(picture->component[c].codes);
    g_free(picture);
}

int ref_picture_n_planes(const RefPicture *picture)
{
    return (int)g_strv_length((char **)picture->format->planes);
}

/* Alpha and filling have the size of component 0. */
static const RefComponent *lettered(const RefPicture *picture, char letter)
{
    return &picture->component[strchr("GU", letter) ? 1 : strchr("BV", letter) ? 2 : 0];
}

static int occurrences(const char *letters, size_t length, char letter)
{
    int count = 0;
    for (size_t i = 0; i < length; i++)
        count += letters[i] == letter;
    return count;
}

static int word_bytes(const RefFormat *format)
{
    return format->bits > 8 ? 2 : 1;
}

static GppComponent find_component(const RefFormat *format, const char *names)
{
    for (int p = 0; format->planes[p]; p++) {
        const char *letters = format->planes[p], *found = strpbrk(letters, names);
        const size_t length = strlen(letters);
        if (found)
            return (GppComponent){p, (found - letters) * word_bytes(format),
                                  length / occurrences(letters, length, *found) *
                                      word_bytes(format)};
    }
    g_error("%s has none of the components %s", format->name, names);
}

static GppFormat describe_for_kernels(const RefFormat *format)
{
    static const char *const names[3] = {"RYL", "GUL", "BVL"};
    GppFormat described = {
        .name = format->name,
        .family = strchr(format->planes[0], 'Y')   ? GPP_FAMILY_YUV
                  : strchr(format->planes[0], 'L') ? GPP_FAMILY_GRAY
                                                   : GPP_FAMILY_RGB,
        .bits = format->bits,
        .shift = format->unused_low_bits,
        .big_endian = format->big_endian,
        .shift_x = format->columns_per_chroma / 2,
        .shift_y = format->rows_per_chroma / 2,
    };
    for (int c = 0; c < 3; c++) {
        described.component[c] = find_component(format, names[c]);
        described.n_planes = MAX(described.n_planes, described.component[c].plane + 1);
    }
    return described;
}

const GppFormat *ref_kernel_format(const char *name)
{
    static GppFormat formats[G_N_ELEMENTS(ref_formats)];
    static gsize described;
    if (g_once_init_enter(&described)) {
        for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
            formats[i] = describe_for_kernels(&ref_formats[i]);
        g_once_init_leave(&described, true);
    }
    return &formats[ref_format_find(name) - ref_formats];
}

static int repeats_in_row(const RefPicture *picture, const char *letters)
{
    return divide_up(lettered(picture, letters[0])->width,
                     occurrences(letters, strlen(letters), letters[0]));
}

int ref_picture_rows(const RefPicture *picture, int plane)
{
    return lettered(picture, picture->format->planes[plane][0])->height;
}

size_t ref_picture_row_bytes(const RefPicture *picture, int plane)
{
    const char *letters = picture->format->planes[plane];
    return repeats_in_row(picture, letters) * strlen(letters) * word_bytes(picture->format);
}

static void store_code(const RefFormat *format, uint32_t code, uint32_t junk, uint8_t *bytes)
{
    const uint32_t used = ((1u << format->bits) - 1) << format->unused_low_bits;
    const uint32_t word = (code << format->unused_low_bits & used) | (junk & ~used);
    bytes[format->big_endian] = (uint8_t)word;
    if (word_bytes(format) == 2)
        bytes[!format->big_endian] = (uint8_t)(word >> 8);
}

/* Stores the words of one position among a plane's letters. */
static void store_letter(const RefPicture *picture, const char *letters, size_t position,
                         uint8_t *row_0, ptrdiff_t stride)
{
    const char letter = letters[position];
    const RefComponent *component = lettered(picture, letter);
    const int first = occurrences(letters, position, letter);
    const int per_repeat = occurrences(letters, strlen(letters), letter);
    const int repeats = repeats_in_row(picture, letters), bytes = word_bytes(picture->format);
    const size_t step = strlen(letters) * bytes;
    uint64_t state = position;

    for (int y = 0; y < component->height; y++) {
        const uint16_t *codes = component->codes + (size_t)y * component->width;
        for (int i = 0; i < repeats; i++) {
            const int x = i * per_repeat + first;
            const uint32_t junk = next_random(&state);
            const uint32_t code = letter != 'x' && x < component->width ? codes[x] : junk;
            store_code(picture->format, code, junk,
                       row_0 + y * stride + i * step + position * bytes);
        }
    }
}

void ref_picture_store(const RefPicture *picture, int plane, uint8_t *row_0, ptrdiff_t stride)
{
    const char *letters = picture->format->planes[plane];
    for (size_t position = 0; letters[position]; position++)
        store_letter(picture, letters, position, row_0, stride);
}

GppTarget dense_target(int width, int height, GppLayout layout, GppChannelOrder order, GppType type)
{
    return gpp_shape_target((GppShape){layout, width, height, gpp_order_channels(order), 1, 1},
                            type);
}

GppRect plan_crop(GppSlotRequest request, GppRect crop, GppOrientation orientation,
                  GppTableCache *tables, GppSlot *slot)
{
    GppMapping mapping;
    request.mapping = &mapping;
    g_assert_true(gpp_map_crop(request.scaling, crop, 1, orientation, request.width, request.height,
                               &mapping, NULL));
    g_assert_true(gpp_plan_slot(&request, tables, slot, NULL));
    return mapping.scaled;
}
