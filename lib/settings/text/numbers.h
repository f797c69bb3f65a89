/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers as users type them, read the same in every locale. */
#pragma once

#include "kernels/geometry.h"

/* Items are split by commas, semicolons or spaces, optionally inside <>, [] or (), and may be
 * fractions such as 1/255. Returns finite doubles, perhaps none. Messages give the cause alone:
 * callers prefix the key and the text. */
GArray *gpp_parse_numbers(const char *text, GError **error);

/* One number for all channels, or three. */
gboolean gpp_parse_channels(const char *text, double channels[3], GError **error);

/* Groups of four whole numbers x,y,w,h, with no negative size, as GppRect. Where semicolons
 * or line ends make rows, each row has whole rectangles. */
GArray *gpp_parse_rects(const char *text, GError **error);
GArray *gpp_rects_from_numbers(const GArray *numbers, GError **error);
