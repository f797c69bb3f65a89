/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model's outputs, as arrays of numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "kernels/error.h"

/* NNStreamer's limit. */
#define GPP_ARRAY_MAX_RANK 16

typedef enum GppScalar {
    GPP_SCALAR_FLOAT32,
    GPP_SCALAR_FLOAT16,
    GPP_SCALAR_BFLOAT16,
    GPP_SCALAR_FLOAT64,
    GPP_SCALAR_INT8,
    GPP_SCALAR_UINT8,
    GPP_SCALAR_INT16,
    GPP_SCALAR_UINT16,
    GPP_SCALAR_INT32,
    GPP_SCALAR_UINT32,
    GPP_SCALAR_INT64,
    GPP_SCALAR_UINT64,
} GppScalar;

const char *gpp_scalar_name(GppScalar type);
size_t gpp_scalar_bytes(GppScalar type);
static inline bool gpp_scalar_is_float(GppScalar type)
{
    return type <= GPP_SCALAR_FLOAT64;
}

typedef struct GppArray {
    const char *name; /* "" if it is not known */
    GppScalar type;
    int rank;
    size_t shape[GPP_ARRAY_MAX_RANK]; /* slowest axis first */
    const void *data;
} GppArray;

/* Reads the `dimensions` and `types` of NNStreamer's caps into an array of GppArray. */
GArray *gpp_arrays_parse(const char *dimensions, const char *types, GError **error);
/* For messages, such as "logits float32[1,100,92], pred_boxes float32[1,100,4]". */
char *gpp_arrays_describe(const GppArray *outputs, int n_outputs);

size_t gpp_array_count(const GppArray *output);
size_t gpp_array_bytes(const GppArray *output);

/* One slot's share, without the batch axis. NNStreamer pads shapes with leading ones, so those may
 * come before that axis. Returns false if the output has none. */
bool gpp_array_slot(const GppArray *output, int batch_size, int slot, GppArray *share);

/* The output as a table, if it has no other axis than its last two that is longer than 1. */
bool gpp_array_as_table(const GppArray *output, size_t *rows, size_t *columns);
/* Whether at most one axis is longer than 1. */
bool gpp_array_is_vector(const GppArray *output);

/* `count` numbers from index `first` on, in place where they are float32, else in `scratch`. */
const float *gpp_array_read(const GppArray *output, size_t first, size_t count, float *scratch);
/* Copies `count` numbers that lie `step` apart. */
void gpp_array_gather(const GppArray *output, size_t first, size_t step, size_t count,
                      float *numbers);
float gpp_array_at(const GppArray *output, size_t index);
