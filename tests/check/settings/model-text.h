/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A GppModelInput in words, so that a test compares all of it with one string. */
#pragma once

#include "lib/settings/config/model-input.h"

/* Names only what differs from the default. */
char *gpp_test_describe_model(const GppModelInput *input);

#define IMAGENET_TEXT "mean=0.485,0.456,0.406 std=0.229,0.224,0.225"
#define CLIP_TEXT "mean=0.481455,0.457827,0.408211 std=0.26863,0.261303,0.275777"
#define HALF_TEXT "mean=0.5 std=0.5"
