/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells when a frame already is the video that would be made of it. */
#pragma once

#include "lib/engine/engine.h"

/* For a planned engine with one slot. */
bool gpp_engine_can_pass_through(const GppEngine *engine);
