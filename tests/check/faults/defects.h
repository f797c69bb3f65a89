/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Machines that are unfit from the start. Each test takes a process of its own. */
#pragma once

void add_defect_tests(const char *prefix, const char *backend);
