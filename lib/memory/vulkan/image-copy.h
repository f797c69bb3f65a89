/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The next route down for Vulkan images, whose texels no CPU mapping shows in rows. Their own
 * device copies them into a buffer: its own memory if the back end is there too, else the host's.
 */
#pragma once

#include "lib/memory/route.h"

extern const GppImporter gpp_vulkan_image_copier;
