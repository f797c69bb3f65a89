/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/error.h"

GQuark gpp_error_quark(void)
{
    return g_quark_from_static_string("gpupreproc-error");
}
