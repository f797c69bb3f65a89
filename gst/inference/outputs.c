/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/inference/outputs.h"

#include <string.h>

gboolean gpp_outputs_check(const GppModelInfo *info, GError **error)
{
    if (info->n_outputs && info->n_outputs <= gst_buffer_get_max_memory())
        return TRUE;
    return gpp_fail(error, GPP_ERROR_SETTINGS,
                    "model=%s has %u outputs, and a buffer holds 1 to %u; export it with only "
                    "those that you need",
                    info->path, info->n_outputs, gst_buffer_get_max_memory());
}

bool gpp_outputs_declared(const GppModelInfo *info, const GppInputs *inputs,
                          GppModelValues *outputs)
{
    bool all = true;
    for (guint i = 0; i < info->n_outputs; i++) {
        const GppModelTensor *declared = &info->outputs[i];
        all &= declared->rank > 0;
        outputs[i].rank = declared->rank;
        memcpy(outputs[i].shape, declared->shape, sizeof declared->shape);
        if (declared->shape[0] == GPP_DYNAMIC_AXIS)
            outputs[i].shape[0] = gpp_inputs_axis_size(inputs, declared->first_axis);
        for (guint axis = 0; axis < declared->rank; axis++)
            all &= outputs[i].shape[axis] != GPP_DYNAMIC_AXIS;
    }
    return all;
}

/* ONNX does not mark a batch axis, so it is told by its size. A model whose batch was made dynamic
 * after its export still declares the old size, mostly 1, for its outputs. */
static bool runs_by_slot(const GppModelTensor *declared, const GppModelValues *output,
                         const GppModelRun *run)
{
    const bool is_fixed =
        declared->rank && declared->shape[0] == output->shape[0] && declared->shape[0] != 1;
    if (!output->rank || is_fixed)
        return false;
    return run->rows_are_patches ? output->shape[0] % run->n_slots == 0
                                 : output->shape[0] == run->n_slots;
}

static gboolean pad_output(GppModelValues *output, const GppModelRun *run, GError **error)
{
    const gsize size = output->memory->size, whole = size / run->n_slots * run->batch_size;
    output->shape[0] = output->shape[0] / run->n_slots * run->batch_size;
    if (!size)
        return TRUE;
    void *data = g_try_malloc0(whole);
    GstMapInfo map;
    if (!data || !gst_memory_map(output->memory, &map, GST_MAP_READ)) {
        g_free(data);
        return gpp_fail(error, GPP_ERROR_NO_MEMORY,
                        "There is no memory for the outputs" GPP_FREE_MEMORY_ADVICE);
    }
    memcpy(data, map.data, size);
    gst_memory_unmap(output->memory, &map);
    gst_memory_unref(output->memory);
    output->memory = gst_memory_new_wrapped(0, data, whole, 0, whole, data, g_free);
    return TRUE;
}

gboolean gpp_outputs_pad(const GppModelInfo *info, const GppModelRun *run, GppModelValues *outputs,
                         GError **error)
{
    for (guint i = 0; run->n_slots < run->batch_size && i < info->n_outputs; i++)
        if (runs_by_slot(&info->outputs[i], &outputs[i], run) &&
            !pad_output(&outputs[i], run, error))
            return FALSE;
    return TRUE;
}

bool gpp_outputs_have_same_shapes(const GppModelInfo *info, const GppModelValues *a,
                                  const GppModelValues *b)
{
    for (guint i = 0; i < info->n_outputs; i++)
        if (a[i].rank != b[i].rank ||
            memcmp(a[i].shape, b[i].shape, a[i].rank * sizeof *a->shape) != 0)
            return false;
    return true;
}

GstCaps *gpp_outputs_caps(const GppModelInfo *info, const GppModelValues *outputs)
{
    g_autoptr(GString) dimensions = g_string_new(NULL), types = g_string_new(NULL);
    for (guint i = 0; i < info->n_outputs; i++) {
        g_string_append(dimensions, i ? "," : "");
        g_string_append(dimensions, outputs[i].rank ? "" : "1");
        for (guint axis = outputs[i].rank; axis--;)
            g_string_append_printf(dimensions, "%" G_GINT64_FORMAT "%s", outputs[i].shape[axis],
                                   axis ? ":" : "");
        g_string_append_printf(types, "%s%s", i ? "," : "",
                               gpp_onnx_type(info->outputs[i].onnx_type)->name);
    }
    return gst_caps_new_simple("other/tensors", "format", G_TYPE_STRING, "static", "num_tensors",
                               G_TYPE_INT, (int)info->n_outputs, "dimensions", G_TYPE_STRING,
                               dimensions->str, "types", G_TYPE_STRING, types->str, NULL);
}

GstBuffer *gpp_outputs_to_buffer(const GppModelInfo *info, GppModelValues *outputs)
{
    GstBuffer *buffer = gst_buffer_new();
    for (guint i = 0; i < info->n_outputs; i++)
        gst_buffer_append_memory(buffer, g_steal_pointer(&outputs[i].memory));
    return buffer;
}

void gpp_outputs_clear(const GppModelInfo *info, GppModelValues *outputs)
{
    for (guint i = 0; i < info->n_outputs; i++)
        g_clear_pointer(&outputs[i].memory, gst_memory_unref);
}
