/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

void add_board_tests(void);
