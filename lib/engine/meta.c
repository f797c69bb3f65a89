/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/meta.h"

#include "lib/settings/enums.h"

static const GstMetaInfo *meta_info;

void gpp_meta_register(void)
{
    /* Untagged, so that it survives inference elements. */
    static const char *no_tags[] = {NULL};
    meta_info = gst_meta_register_custom(GPP_META_NAME, no_tags, NULL, NULL, NULL);
}

bool gpp_meta_is_ours(const GstMeta *meta)
{
    return meta->info == meta_info;
}

static GstCustomMeta *find_meta(GstBuffer *buffer)
{
    return (GstCustomMeta *)gst_buffer_get_meta(buffer, meta_info->api);
}

static GstStructure *describe_slot(const GppPlacement *p, int slot, const char *backend)
{
    /* clang-format off */
    GstStructure *structure = gst_structure_new("gpupreproc-geometry",
        "slot", G_TYPE_INT, slot,
        "stream", G_TYPE_INT, p->stream,
        "region-id", G_TYPE_INT, p->region_id,
        "frame-width", G_TYPE_INT, p->frame_width,
        "frame-height", G_TYPE_INT, p->frame_height,
        "pts", G_TYPE_UINT64, GST_BUFFER_PTS(p->frame),
        "crop-x", G_TYPE_INT, p->crop.x,
        "crop-y", G_TYPE_INT, p->crop.y,
        "crop-width", G_TYPE_INT, p->crop.width,
        "crop-height", G_TYPE_INT, p->crop.height,
        "scaled-width", G_TYPE_INT, p->scaled.width,
        "scaled-height", G_TYPE_INT, p->scaled.height,
        "offset-x", G_TYPE_INT, p->scaled.x,
        "offset-y", G_TYPE_INT, p->scaled.y,
        "direction", G_TYPE_STRING, gpp_enum_nick(GPP_ENUM_DIRECTION, p->direction),
        "backend", G_TYPE_STRING, backend,
        NULL);
    /* clang-format on */

    GstCustomMeta *previous = find_meta(p->frame);
    if (previous)
        gst_structure_set(structure, "previous", GST_TYPE_STRUCTURE,
                          gst_custom_meta_get_structure(previous), NULL);
    return structure;
}

static void set_doubles(GstStructure *structure, const char *field, const double *numbers,
                        int count)
{
    GValue array = G_VALUE_INIT, item = G_VALUE_INIT;
    gst_value_array_init(&array, count);
    for (int i = 0; i < count; i++) {
        g_value_set_double(g_value_init(&item, G_TYPE_DOUBLE), numbers[i]);
        gst_value_array_append_and_take_value(&array, &item);
    }
    gst_structure_take_value(structure, field, &array);
}

/* The meta has one scale and one quant-scale. Where the channels' differ, mean and std make up
 * for it, so that undoing the formula still gives the pixel. */
static void describe_values(GstStructure *structure, const GppValues *values)
{
    const int channels = gpp_order_channels(values->order);
    double mean[3], std[3];
    for (int c = 0; c < channels; c++) {
        const double ratio = values->scale[0] / values->scale[c];
        mean[c] = values->mean[c] * ratio;
        std[c] = values->std[c] * ratio;
        if (gpp_type_bytes(values->type) == 1)
            std[c] *= values->quant_scale[c] / values->quant_scale[0];
    }
    gst_structure_set(structure, "scale", G_TYPE_DOUBLE, values->scale[0], "quant-scale",
                      G_TYPE_DOUBLE, values->quant_scale[0], "zero-point", G_TYPE_INT,
                      values->zero_point, NULL);
    set_doubles(structure, "mean", mean, channels);
    set_doubles(structure, "std", std, channels);
}

void gpp_meta_attach(GstBuffer *output, const GppModelInput *model, const GppPlacement *slots,
                     const char *backend, GstElement *announcer)
{
    GValue array = G_VALUE_INIT, item = G_VALUE_INIT;
    gst_value_array_init(&array, model->batch_size);
    for (int i = 0; i < model->batch_size; i++) {
        if (!slots[i].frame)
            continue;
        GstStructure *slot = describe_slot(&slots[i], i, backend);
        if (announcer)
            gst_element_post_message(announcer, gst_message_new_element(GST_OBJECT(announcer),
                                                                        gst_structure_copy(slot)));
        g_value_take_boxed(g_value_init(&item, GST_TYPE_STRUCTURE), slot);
        gst_value_array_append_and_take_value(&array, &item);
    }

    GstCustomMeta *meta = find_meta(output);
    if (!meta)
        meta = (GstCustomMeta *)gst_buffer_add_meta(output, meta_info, NULL);
    GstStructure *structure = gst_custom_meta_get_structure(meta);
    gst_structure_set(structure, "width", G_TYPE_INT, model->width, "height", G_TYPE_INT,
                      model->height, NULL);
    describe_values(structure, &model->values);
    gst_structure_take_value(structure, "slots", &array);
}

static void get_doubles(const GstStructure *structure, const char *field, double numbers[3])
{
    const GValue *array = gst_structure_get_value(structure, field);
    const guint count = GST_VALUE_HOLDS_ARRAY(array) ? gst_value_array_get_size(array) : 0;
    for (guint c = 0; count && c < 3; c++) {
        const GValue *item = gst_value_array_get_value(array, MIN(c, count - 1));
        if (G_VALUE_HOLDS_DOUBLE(item))
            numbers[c] = g_value_get_double(item);
    }
}

void gpp_meta_read_values(GstBuffer *buffer, GppValues *values)
{
    GstCustomMeta *meta = find_meta(buffer);
    if (!meta)
        return;
    const GstStructure *structure = gst_custom_meta_get_structure(meta);
    for (int c = 0; c < 3; c++) {
        gst_structure_get_double(structure, "scale", &values->scale[c]);
        gst_structure_get_double(structure, "quant-scale", &values->quant_scale[c]);
    }
    gst_structure_get_int(structure, "zero-point", &values->zero_point);
    get_doubles(structure, "mean", values->mean);
    get_doubles(structure, "std", values->std);
}
