/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gstnvdsmeta.h>
#include <nvdspreprocess_meta.h>

#include "tests/selftest/comparison.h"

GstBuffer *tensor_on_batch(GstBuffer *batch)
{
    const NvDsBatchMeta *meta = gst_buffer_get_nvds_batch_meta(batch);
    for (GList *link = meta ? meta->batch_user_meta_list : nullptr; link; link = link->next) {
        const auto *user = static_cast<NvDsUserMeta *>(link->data);
        if (user->base_meta.meta_type != NVDS_PREPROCESS_BATCH_META)
            continue;
        const auto *attached = static_cast<GstNvDsPreProcessBatchMeta *>(user->user_meta_data);
        return GST_BUFFER(attached->tensor_meta->private_data);
    }
    return nullptr;
}
