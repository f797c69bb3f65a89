/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/deepstream/nvinfer.h"

#include <algorithm>
#include <nvdspreprocess_meta.h>

namespace
{

const char *type_name(NvDsDataType type)
{
    return type == NvDsDataType_FP32    ? "float32"
           : type == NvDsDataType_FP16  ? "float16"
           : type == NvDsDataType_UINT8 ? "uint8"
           : type == NvDsDataType_INT8  ? "int8"
                                        : "another";
}

guint as_unsigned(double number)
{
    return static_cast<guint>(static_cast<gint64>(number));
}

InferRun run_of(GstNvDsPreProcessBatchMeta &meta)
{
    const NvDsPreProcessTensorMeta &tensor = *meta.tensor_meta;
    InferRun run{};
    run.meta_id = tensor.meta_id;
    run.gpu = tensor.gpu_id;
    run.data = tensor.raw_tensor_buffer;
    run.size = tensor.buffer_size;
    g_assert_cmpuint(tensor.tensor_shape.size(), ==, G_N_ELEMENTS(run.shape));
    std::copy(tensor.tensor_shape.begin(), tensor.tensor_shape.end(), run.shape);
    run.type = type_name(tensor.data_type);
    run.slots = g_array_new(FALSE, FALSE, sizeof(InferSlot));
    for (NvDsRoiMeta &roi : meta.roi_vector) {
        const InferSlot slot{roi.frame_meta,
                             roi.object_meta,
                             as_unsigned(roi.offset_left),
                             as_unsigned(roi.offset_top),
                             as_unsigned(roi.roi.left),
                             as_unsigned(roi.roi.top),
                             roi.scale_ratio_x,
                             roi.scale_ratio_y,
                             roi.roi.width,
                             roi.roi.height};
        g_array_append_val(run.slots, slot);
        roi.classifier_meta_list = g_list_prepend(roi.classifier_meta_list, nullptr);
        roi.roi_user_meta_list = g_list_prepend(roi.roi_user_meta_list, nullptr);
    }
    return run;
}

int compare_ids(gconstpointer a, gconstpointer b)
{
    return static_cast<int>(static_cast<const InferRun *>(a)->meta_id) -
           static_cast<int>(static_cast<const InferRun *>(b)->meta_id);
}

void clear_run(gpointer run)
{
    g_array_unref(static_cast<InferRun *>(run)->slots);
}

} // namespace

GArray *infer_runs(GstBuffer *batch, guint64 unique_id, const char *input)
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(InferRun));
    g_array_set_clear_func(runs, clear_run);
    for (GList *link = gst_buffer_get_nvds_batch_meta(batch)->batch_user_meta_list; link;
         link = link->next) {
        const auto *user = static_cast<NvDsUserMeta *>(link->data);
        if (user->base_meta.meta_type != NVDS_PREPROCESS_BATCH_META)
            continue;
        auto *meta = static_cast<GstNvDsPreProcessBatchMeta *>(user->user_meta_data);
        const auto &ids = meta->target_unique_ids;
        if (std::find(ids.begin(), ids.end(), unique_id) == ids.end() ||
            meta->tensor_meta->tensor_name != input)
            continue;
        const InferRun run = run_of(*meta);
        g_array_append_val(runs, run);
    }
    g_array_sort(runs, compare_ids);
    return runs;
}

NvOSD_RectParams infer_box_to_frame(const InferSlot *slot, NvOSD_RectParams box)
{
    box.left = (box.left - slot->offset_x) / slot->scale_x + slot->origin_x;
    box.top = (box.top - slot->offset_y) / slot->scale_y + slot->origin_y;
    box.width /= slot->scale_x;
    box.height /= slot->scale_y;
    return box;
}
