/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Typed, range-checked access to a group of keys in a file. The first failure is kept in `error`,
 * with the key's name and value. Getters then return their fallback, so a reader runs to its end
 * unchecked and its caller discards the result. */
#pragma once

#include <stdint.h>

#include "lib/settings/text/tree.h"

typedef struct GppSection {
    GppNode *node;  /* NULL: an absent group, which has no keys */
    GError **error; /* never NULL */
} GppSection;

void gpp_section_refuse(const GppSection *keys, const char *key, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* These two only look, to tell kinds of file apart. Null counts as absent. `names` ends with NULL.
 */
bool gpp_section_has(const GppSection *keys, const char *key);
bool gpp_section_has_any(const GppSection *keys, const char *const *names);

/* The keys as they are written, in the file's order; NULL past the last. */
const char *gpp_section_key(const GppSection *keys, guint index);

/* NULL if the key is absent or null. This and the getters below mark the key as one that counts,
 * and refuse it if it has two values. */
const GppNode *gpp_section_node(const GppSection *keys, const char *key);
/* Whether the key is there, with the value null. */
bool gpp_section_null(const GppSection *keys, const char *key);
/* Whether the key has a value other than false, 0 or an empty one. */
bool gpp_section_active(const GppSection *keys, const char *key);

GppSection gpp_section_group(const GppSection *keys, const char *key);
/* Adds the group if it is absent, so that the keys that belong in it can be found astray. */
GppSection gpp_section_ensure_group(const GppSection *keys, const char *key);

const char *gpp_section_string(const GppSection *keys, const char *key, const char *fallback);
/* null is false, as it is to the Python that reads these files. */
bool gpp_section_flag(const GppSection *keys, const char *key, bool fallback);
double gpp_section_number(const GppSection *keys, const char *key, double min, double max,
                          double fallback);
int32_t gpp_section_integer(const GppSection *keys, const char *key, int32_t min, int32_t max,
                            int32_t fallback);
/* The index of the key's value in `choices`, which ends with NULL. */
int gpp_section_choice(const GppSection *keys, const char *key, const char *const *choices,
                       int fallback);

/* A number or a list, as doubles. It is empty if the key is absent or wrong. */
GArray *gpp_section_list(const GppSection *keys, const char *key);
/* The same for at most `capacity` numbers. Returns how many. */
int gpp_section_numbers(const GppSection *keys, const char *key, double *numbers, int capacity);
/* One number for all channels, or one each. `channels` is left alone if the key is absent. */
void gpp_section_channels(const GppSection *keys, const char *key, int n_channels,
                          double channels[3]);

/* A width or height that comes from the key's value; 1 if it is not within the limits. */
int32_t gpp_section_check_side(const GppSection *keys, const char *key, double side);
/* The same for a number of slots. */
int32_t gpp_section_check_batch(const GppSection *keys, const char *key, double size);

/* Whether a getter has asked for the key. */
bool gpp_section_was_read(const GppSection *keys, const char *key);

/* Call after reading. Refuses a key that counts in `home`, but stands unread in `elsewhere`, or up
 * to `depth` groups below it, with a value that `home` does not have. */
void gpp_section_refuse_strays(const GppSection *home, const GppSection *elsewhere, int depth);
