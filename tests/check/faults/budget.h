/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How much memory a back end takes from its driver. */
#pragma once

#include "kernels/backend.h"

void add_budget_test(const char *prefix, GppBackendKind kind);
