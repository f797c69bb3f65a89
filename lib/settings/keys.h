/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every property that users can set, described once for all elements. */
#pragma once

#include <stdbool.h>

#include "lib/settings/enums.h"

typedef enum GppGroup {
    GPP_GROUP_EXECUTION = 1 << 0,
    GPP_GROUP_SOURCE = 1 << 1,
    GPP_GROUP_GEOMETRY = 1 << 2,
    GPP_GROUP_VALUES = 1 << 3,
    GPP_GROUP_REGIONS = 1 << 4,
    GPP_GROUP_BATCH = 1 << 5,
    GPP_GROUP_RECIPE = 1 << 6,
    GPP_GROUP_TIME = 1 << 7, /* several consecutive frames in one tensor */
    GPP_GROUP_DEEPSTREAM = 1 << 8,
} GppGroup;

/* Also the GObject property ids. */
typedef enum GppKey {
    GPP_KEY_BACKEND = 1,
    GPP_KEY_DEVICE,
    GPP_KEY_N_THREADS,
    GPP_KEY_POST_MESSAGES,
    GPP_KEY_KEEP_FRAMES,
    GPP_KEY_CACHE_SURFACES,
    GPP_KEY_CROP,
    GPP_KEY_VIDEO_DIRECTION,
    GPP_KEY_COLOR_MATRIX,
    GPP_KEY_COLOR_RANGE,
    GPP_KEY_TONE_MAP,
    GPP_KEY_WINDOW,
    GPP_KEY_CALIBRATION,
    GPP_KEY_INTERVAL,
    GPP_KEY_WIDTH,
    GPP_KEY_HEIGHT,
    GPP_KEY_FIT,
    GPP_KEY_FIT_WIDTH,
    GPP_KEY_FIT_HEIGHT,
    GPP_KEY_SIZE_ROUNDING,
    GPP_KEY_SIZE_MULTIPLE,
    GPP_KEY_MIN_PIXELS,
    GPP_KEY_MAX_PIXELS,
    GPP_KEY_ANCHOR,
    GPP_KEY_METHOD,
    GPP_KEY_ANTIALIAS,
    GPP_KEY_BLUR,
    GPP_KEY_PAD_COLOR,
    GPP_KEY_SCALE,
    GPP_KEY_MEAN,
    GPP_KEY_STD,
    GPP_KEY_CHANNEL_ORDER,
    GPP_KEY_LAYOUT,
    GPP_KEY_PATCH_SIZE,
    GPP_KEY_PATCH_MERGE,
    GPP_KEY_PATCH_FRAMES,
    GPP_KEY_DTYPE,
    GPP_KEY_QUANT_SCALE,
    GPP_KEY_ZERO_POINT,
    GPP_KEY_REGIONS,
    GPP_KEY_REGION_LIST,
    GPP_KEY_REGION_LABEL,
    GPP_KEY_REGION_MARGIN,
    GPP_KEY_REGION_ASPECT,
    GPP_KEY_REGION_EDGE,
    GPP_KEY_ALIGN,
    GPP_KEY_TILE_COLUMNS,
    GPP_KEY_TILE_ROWS,
    GPP_KEY_TILE_OVERLAP,
    GPP_KEY_BATCH_SIZE,
    GPP_KEY_BATCH_FRAMES,
    GPP_KEY_CLIP_LENGTH,
    GPP_KEY_CLIP_STEP,
    GPP_KEY_RECIPE,
    GPP_KEY_CONFIG,
    GPP_KEY_TARGET_IDS,
    GPP_KEY_TENSOR_NAME,
    GPP_N_KEYS
} GppKey;

typedef enum GppKeyType {
    GPP_KEY_TYPE_BOOLEAN,
    GPP_KEY_TYPE_INT,
    GPP_KEY_TYPE_SIZE, /* an integer that is unset at 0 */
    GPP_KEY_TYPE_REAL, /* a double that is unset at 0 */
    GPP_KEY_TYPE_ENUM,
    GPP_KEY_TYPE_TEXT, /* unset when NULL or empty */
} GppKeyType;

typedef struct GppKeyInfo {
    const char *name;
    GppGroup group;
    GppKeyType type;
    const char *blurb;
    int default_number;
    const char *default_text;
    int least, most; /* checked when settings are read, so that the error can name the limit */
    GppEnum enumeration;
} GppKeyInfo;

extern const GppKeyInfo gpp_keys[GPP_N_KEYS];

/* What the user set. An unset key holds its default number, and no text. */
typedef struct GppKeyValues {
    bool given[GPP_N_KEYS];
    int number[GPP_N_KEYS];
    double real[GPP_N_KEYS];
    char *text[GPP_N_KEYS];
    int recipe_width, recipe_height; /* in place of the recipe's own, unless 0 */
    GppGroup absent_groups;          /* which a config must not reach into */
} GppKeyValues;

GParamSpec *gpp_key_new_param_spec(const GppKeyInfo *key);
void gpp_keys_install(GObjectClass *klass, GppGroup groups);

void gpp_key_values_init(GppKeyValues *values);
void gpp_key_values_clear(GppKeyValues *values);
/* `to` holds nothing yet. */
void gpp_key_values_copy(GppKeyValues *to, const GppKeyValues *from);
void gpp_key_values_set(GppKeyValues *values, GppKey key, const GValue *value);
void gpp_key_values_get(const GppKeyValues *values, GppKey key, GValue *value);
