/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stands in for DeepStream's C++ header of this name, as gstnvdsmeta.h beside it does. */
#pragma once

#include <string>
#include <vector>

#include "gstnvdsmeta.h"

enum NvDsDataType {
    NvDsDataType_FP32 = 1,
    NvDsDataType_FP16,
    NvDsDataType_UINT8,
    NvDsDataType_INT8,
};

struct NvDsRoiMeta {
    NvDsFrameMeta *frame_meta;
    NvDsObjectMeta *object_meta;
    NvOSD_RectParams roi;
    double offset_left, offset_top, scale_ratio_x, scale_ratio_y;
    /* nvinfer lists its results here. The batch owns them, but not the lists. */
    GList *classifier_meta_list, *roi_user_meta_list;
};

struct NvDsPreProcessTensorMeta {
    std::string tensor_name;
    std::vector<int> tensor_shape;
    NvDsDataType data_type;
    void *raw_tensor_buffer, *private_data;
    guint64 buffer_size;
    guint gpu_id, meta_id;
    gboolean maintain_aspect_ratio;
};

struct GstNvDsPreProcessBatchMeta {
    NvDsPreProcessTensorMeta *tensor_meta;
    std::vector<NvDsRoiMeta> roi_vector;
    std::vector<guint64> target_unique_ids;
};
