/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/deepstream/tensor-meta.h"

#include <algorithm>
#include <nvdspreprocess_meta.h>
#include <optional>

namespace
{

std::optional<NvDsDataType> data_type_of(GppType type)
{
    switch (type) {
    case GPP_TYPE_FLOAT32:
        return NvDsDataType_FP32;
    case GPP_TYPE_FLOAT16:
        return NvDsDataType_FP16;
    case GPP_TYPE_UINT8:
        return NvDsDataType_UINT8;
    case GPP_TYPE_INT8:
        return NvDsDataType_INT8;
    default:
        return std::nullopt;
    }
}

NvDsRoiMeta roi_of(const GppDsSlot &slot)
{
    NvDsRoiMeta roi{};
    roi.frame_meta = slot.frame;
    roi.object_meta = slot.object;
    roi.roi.left = slot.crop.x;
    roi.roi.top = slot.crop.y;
    roi.roi.width = slot.crop.width;
    roi.roi.height = slot.crop.height;
    roi.offset_left = slot.scaled.x;
    roi.offset_top = slot.scaled.y;
    roi.scale_ratio_x = static_cast<double>(slot.scaled.width) / slot.crop.width;
    roi.scale_ratio_y = static_cast<double>(slot.scaled.height) / slot.crop.height;
    return roi;
}

/* nvinfer takes the tensors that share an id as the inputs of one run. So each further tensor for
 * one of a model's inputs gets a new id, and the n-th for each of its inputs get the same. */
guint next_meta_id(const NvDsBatchMeta *batch, const std::vector<guint64> &targets,
                   const std::string &name)
{
    guint id = 0;
    for (const GList *link = batch->batch_user_meta_list; link; link = link->next) {
        const auto *user = static_cast<const NvDsUserMeta *>(link->data);
        if (user->base_meta.meta_type != NVDS_PREPROCESS_BATCH_META)
            continue;
        /* A copy of a batch keeps these metas, with nothing in them. */
        const auto *other = static_cast<const GstNvDsPreProcessBatchMeta *>(user->user_meta_data);
        if (!other || !other->tensor_meta || other->tensor_meta->tensor_name != name)
            continue;
        const auto &others = other->target_unique_ids;
        if (std::find_first_of(others.begin(), others.end(), targets.begin(), targets.end()) !=
            others.end())
            id = std::max(id, other->tensor_meta->meta_id + 1);
    }
    return id;
}

NvDsPreProcessTensorMeta *new_tensor_meta(const GppDsTensor &tensor)
{
    auto *meta = new NvDsPreProcessTensorMeta{};
    meta->raw_tensor_buffer = tensor.data;
    meta->buffer_size = tensor.size;
    meta->tensor_shape = {tensor.n_slots, tensor.slot_sizes[0], tensor.slot_sizes[1],
                          tensor.slot_sizes[2]};
    meta->data_type = data_type_of(tensor.type).value_or(NvDsDataType_FP32);
    meta->tensor_name = tensor.name;
    meta->gpu_id = tensor.gpu;
    meta->private_data = gst_buffer_ref(tensor.buffer);
#ifdef HAVE_DEEPSTREAM_ASPECT_FLAG
    meta->maintain_aspect_ratio = tensor.keeps_aspect;
#endif
    return meta;
}

/* For any thread, and perhaps after the element is gone. */
void release_meta(gpointer data, gpointer)
{
    auto *user = static_cast<NvDsUserMeta *>(data);
    auto *meta = static_cast<GstNvDsPreProcessBatchMeta *>(g_steal_pointer(&user->user_meta_data));
    if (!meta)
        return;
    for (const NvDsRoiMeta &roi : meta->roi_vector) {
        g_list_free(roi.classifier_meta_list);
        g_list_free(roi.roi_user_meta_list);
    }
    gst_buffer_unref(static_cast<GstBuffer *>(meta->tensor_meta->private_data));
    delete meta->tensor_meta;
    delete meta;
}

} // namespace

bool gpp_ds_has_type(GppType type)
{
    return data_type_of(type).has_value();
}

void gpp_ds_attach_tensor(NvDsBatchMeta *batch, const GppDsTensor *tensor)
{
    auto *meta = new GstNvDsPreProcessBatchMeta{};
    const int *targets = &g_array_index(tensor->target_ids, int, 0);
    meta->target_unique_ids.assign(targets, targets + tensor->target_ids->len);
    meta->tensor_meta = new_tensor_meta(*tensor);
    meta->roi_vector.resize(tensor->n_slots);
    std::transform(tensor->slots, tensor->slots + tensor->n_slots, meta->roi_vector.begin(),
                   roi_of);

    nvds_acquire_meta_lock(batch);
    meta->tensor_meta->meta_id =
        next_meta_id(batch, meta->target_unique_ids, meta->tensor_meta->tensor_name);
    NvDsUserMeta *user = nvds_acquire_user_meta_from_pool(batch);
    user->user_meta_data = meta;
    user->base_meta.meta_type = NVDS_PREPROCESS_BATCH_META;
    user->base_meta.batch_meta = batch;
    /* A copy's slots would still point at the original's frames, and its boxes would go there. */
    user->base_meta.copy_func = nullptr;
    user->base_meta.release_func = release_meta;
    nvds_add_user_meta_to_batch(batch, user);
    nvds_release_meta_lock(batch);
}
