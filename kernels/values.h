/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the numbers in the output mean, and how samples become them. */
#pragma once

#include <stdbool.h>

#include "kernels/arithmetic.h"
#include "kernels/error.h"
#include "kernels/format.h"

typedef enum GppChannelOrder {
    GPP_ORDER_RGB,
    GPP_ORDER_BGR,
    GPP_ORDER_GRAY,
    GPP_ORDER_YUV,
    GPP_ORDER_GRADIENT, /* of grey, across and down; floats only, with the same values for both */
} GppChannelOrder;

typedef enum GppType {
    GPP_TYPE_FLOAT32,
    GPP_TYPE_FLOAT16,
    GPP_TYPE_UINT8,
    GPP_TYPE_INT8,
    GPP_TYPE_BFLOAT16,
} GppType;

enum {
    GPP_N_ORDERS = GPP_ORDER_GRADIENT + 1,
    GPP_N_TYPES = GPP_TYPE_BFLOAT16 + 1,
};

typedef enum GppNumberKind {
    GPP_KIND_FLOAT,  /* IEEE 754 */
    GPP_KIND_BFLOAT, /* the upper half of a float32 */
    GPP_KIND_UNSIGNED,
    GPP_KIND_SIGNED,
} GppNumberKind;

typedef struct GppOrderInfo {
    const char *name;
    int channels;
} GppOrderInfo;

typedef struct GppTypeInfo {
    const char *name; /* as in tensor caps */
    int bytes;
    GppNumberKind kind;
} GppTypeInfo;

extern const GppOrderInfo gpp_orders[GPP_N_ORDERS];
/* Kernels choose their encoder by the type itself, never by its size. */
extern const GppTypeInfo gpp_types[GPP_N_TYPES];

/* out = (pixel * scale - mean) / std; integers hold floor(out / quant_scale + zero_point + 0.5).
 * These four arrays are in the output's channel order. */
typedef struct GppValues {
    GppChannelOrder order;
    GppType type;
    double scale[3], mean[3], std[3], quant_scale[3];
    int32_t zero_point;
    double pad_color[3]; /* R,G,B in 0..255 */
    bool pad_with_mean;
    /* Of GPP_ORDER_YUV. Only video has other than BT.601 in full range. */
    GppColorMatrix yuv_matrix;
    bool limited_yuv;
} GppValues;

/* GppValues as kernels apply them, per output channel. */
typedef struct GppEncoding {
    GppChannelOrder order; /* kernels take BGR for RGB: slots do the permutation */
    GppType type;
    GppYuvMatrix to_yuv;
    GppNormalizer normalizer[3]; /* for float types */
    GppQuantizer quantizer[3];   /* for integer types */
    uint32_t padding[3];         /* the bits of a padding element */
    /* What a warp fades to at the frame's edge: samples, in the order of a slot's colours. */
    int32_t pad_color[3];
    bool pad_color_is_exact; /* it is encoded as `padding`, which a mean need not be */
} GppEncoding;

static inline int gpp_type_bytes(GppType type)
{
    return gpp_types[type].bytes;
}

static inline bool gpp_type_is_integer(GppType type)
{
    return gpp_types[type].kind == GPP_KIND_UNSIGNED || gpp_types[type].kind == GPP_KIND_SIGNED;
}

static inline int gpp_order_channels(GppChannelOrder order)
{
    return gpp_orders[order].channels;
}

/* False if no type has that name, which may be NULL. */
bool gpp_type_from_name(const char *name, GppType *type);

/* Pixels as 0..1 for float types and as themselves for integer types, on black. */
GppValues gpp_values_default(GppChannelOrder order, GppType type);

/* Fails if the results would not fit the type. */
gboolean gpp_plan_encoding(const GppValues *values, GppEncoding *encoding, GError **error);

/* The bits of the element that a sample becomes: one from 0 to GPP_WHITE, or a gradient. */
uint32_t gpp_encode(const GppEncoding *encoding, int channel, int32_t sample);
