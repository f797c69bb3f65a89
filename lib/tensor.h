/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "lib/engine/tensor-caps.h"
#include "lib/gpupreproc.h"

/* The buffer may be larger than the tensor. */
GstGpuPreprocTensor *gpp_tensor_new(GstBuffer *buffer, GppTensorInfo info);
