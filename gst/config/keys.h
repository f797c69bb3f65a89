/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Typed, range-checked access to a group of keys. The first failure is kept in `error`, with the
 * key's name and value. Getters then return their fallback, so a reader runs to its end unchecked
 * and its caller discards the result. */
#pragma once

#include <json-glib/json-glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct GppKeys {
    JsonObject *object; /* NULL: an absent group, which has no keys */
    const char *name;   /* of the group, for messages; NULL at the top */
    bool untyped;       /* numbers and flags are written as strings */
    GError **error;     /* never NULL */
} GppKeys;

void gpp_keys_refuse(const GppKeys *keys, const char *key, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* NULL if the key is absent or null. */
JsonNode *gpp_keys_node(const GppKeys *keys, const char *key);
/* Whether the key is there, with the value null. */
bool gpp_keys_null(const GppKeys *keys, const char *key);
/* `names` ends with NULL. */
bool gpp_keys_any(const GppKeys *keys, const char *const *names);
/* Whether the key has a value other than false, 0 or an empty one. */
bool gpp_keys_active(const GppKeys *keys, const char *key);

GppKeys gpp_keys_group(const GppKeys *keys, const char *key);
const char *gpp_keys_string(const GppKeys *keys, const char *key, const char *fallback);
/* null is false, as it is to the Python that reads these files. */
bool gpp_keys_flag(const GppKeys *keys, const char *key, bool fallback);
double gpp_keys_number(const GppKeys *keys, const char *key, double min, double max,
                       double fallback);
int32_t gpp_keys_integer(const GppKeys *keys, const char *key, int32_t min, int32_t max,
                         int32_t fallback);
/* The index of the key's value in `choices`, which ends with NULL. */
int gpp_keys_choice(const GppKeys *keys, const char *key, const char *const *choices, int fallback);

/* A number or a list of at most `capacity`. Returns how many: 0 if absent or wrong. */
int gpp_keys_numbers(const GppKeys *keys, const char *key, double *numbers, int capacity);
/* One number for all channels, or one each. `channels` is left alone if the key is absent. */
void gpp_keys_channels(const GppKeys *keys, const char *key, int n_channels, double channels[3]);

/* A width or height that comes from the key's value; 1 if it is not within the limits. */
int32_t gpp_keys_check_side(const GppKeys *keys, const char *key, double side);
/* The same for a number of slots. */
int32_t gpp_keys_check_batch(const GppKeys *keys, const char *key, double size);
