/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs config files that are written inline. */
#pragma once

#include "lib/settings/config/config.h"
#include "tests/check/settings/model-text.h"

/* In `file`, ' stands for ". `expected` is the result in words, or after a "!" part of the error.
 */
typedef struct GppConfigCase {
    const char *file, *expected;
} GppConfigCase;

/* Takes `error`, which is NULL after a success. */
void gpp_test_check_config(const GppModelInput *input, GError *error, const char *expected);

/* Each starts from `recipe`, or from the defaults if that is NULL. */
void gpp_test_config_cases(const char *recipe, const GppConfigCase *cases, size_t n_cases);
