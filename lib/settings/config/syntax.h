/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The three syntaxes, each parsed into the same kind of tree. INI and YAML have no types: their
 * values are all strings. */
#pragma once

#include <json-glib/json-glib.h>
#include <stdbool.h>

#include "kernels/error.h"

enum {
    GPP_CONFIG_MAX_DEPTH = 32
};

/* Also takes comments and trailing commas. */
JsonNode *gpp_config_parse_json(const char *text, GError **error);
/* An object of groups. Names are made lower case. */
JsonNode *gpp_config_parse_ini(const char *text, GError **error);
JsonNode *gpp_config_parse_yaml(const char *text, GError **error);

/* The length of the JSON comment that starts at `at`, or 0. */
size_t gpp_config_comment_length(const char *at);
