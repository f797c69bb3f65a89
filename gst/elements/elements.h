/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/gst.h>

#define GPP_AUTHOR "The gst-gpupreproc authors"

GST_ELEMENT_REGISTER_DECLARE(gpupreproc);
GST_ELEMENT_REGISTER_DECLARE(gpuresize);
GST_ELEMENT_REGISTER_DECLARE(gpunormalize);
GST_ELEMENT_REGISTER_DECLARE(gpubatch);
GST_ELEMENT_REGISTER_DECLARE(gpusrc);
GST_ELEMENT_REGISTER_DECLARE(gpuinfer);
GST_ELEMENT_REGISTER_DECLARE(gputensorview);
GST_ELEMENT_REGISTER_DECLARE(gpupostproc);
GST_ELEMENT_REGISTER_DECLARE(gpuoverlay);
