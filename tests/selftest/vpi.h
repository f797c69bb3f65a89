/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Microseconds a frame for VPI to scale 1920x1080 NV12 to 960x540 and convert it to RGBA, on CUDA
 * and between its own images. Negative if VPI fails. */
double time_vpi(void);
