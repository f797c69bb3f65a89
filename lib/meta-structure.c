/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Building a slot's structure costs several times as much as the slot's pixels do on a GPU. So a
 * structure that already has the right fields, as a pooled buffer's does, is written in place. */
#include "lib/meta-structure.h"

#include <string.h>

#include "lib/settings/enums.h"

#define SLOT_NAME "gpupreproc-geometry"
/* GST_TYPE_ARRAY is no constant. */
#define ARRAY G_TYPE_NONE

typedef struct Field {
    const char *name;
    GType type;
} Field;

enum {
    MOST_FIELDS = 17
};

typedef struct Values {
    GValue *of[MOST_FIELDS];
    int count;
} Values;

#if GST_CHECK_VERSION(1, 26, 0)
typedef const GstIdStr *FieldId;
#define map_in_place gst_structure_map_in_place_id_str
#else
typedef GQuark FieldId;
#define map_in_place gst_structure_map_in_place
#endif

static gboolean note_value(FieldId id, GValue *value, gpointer data)
{
    Values *values = data;
    if (values->count == MOST_FIELDS)
        return FALSE;
    values->of[values->count++] = value;
    return TRUE;
}

static GType type_of(const Field *field)
{
    return field->type == ARRAY ? GST_TYPE_ARRAY : field->type;
}

static bool find_values(GstStructure *structure, const Field *fields, int count, Values *values)
{
    values->count = 0;
    bool found = map_in_place(structure, note_value, values) && values->count == count;
    for (int i = 0; i < count && found; i++)
        found = G_VALUE_TYPE(values->of[i]) == type_of(&fields[i]);
    return found;
}

/* Leaves the structure with these fields and no others, and points to their values. */
static void open_fields(GstStructure *structure, const Field *fields, int count, Values *values)
{
    if (find_values(structure, fields, count, values))
        return;
    gst_structure_remove_all_fields(structure);
    for (int i = 0; i < count; i++) {
        GValue value = G_VALUE_INIT;
        gst_structure_take_value(structure, fields[i].name,
                                 g_value_init(&value, type_of(&fields[i])));
    }
    find_values(structure, fields, count, values);
}

static GValue *item_of(GValue *array, guint index, GType type)
{
    GValue *item = (GValue *)gst_value_array_get_value(array, index);
    if (G_VALUE_TYPE(item) != type) {
        g_value_unset(item);
        g_value_init(item, type);
    }
    return item;
}

/* An array cannot shrink, so the items that stay move to a new one. */
static void resize_array(GValue *array, guint size, GType type)
{
    const guint old_size = gst_value_array_get_size(array);
    if (old_size == size)
        return;
    GValue resized = G_VALUE_INIT;
    gst_value_array_init(&resized, size);
    for (guint i = 0; i < size; i++) {
        GValue item = G_VALUE_INIT;
        g_value_init(&item, type);
        if (i < old_size) {
            GValue *old = item_of(array, i, type);
            const GValue blank = item;
            item = *old;
            *old = blank;
        }
        gst_value_array_append_and_take_value(&resized, &item);
    }
    g_value_unset(array);
    *array = resized;
}

static void write_doubles(GValue *array, const double *numbers, int count)
{
    resize_array(array, count, G_TYPE_DOUBLE);
    for (int i = 0; i < count; i++)
        item_of(array, i, G_TYPE_DOUBLE)->data[0].v_double = numbers[i];
}

void gpp_structure_set_doubles(GstStructure *structure, const char *field, const double *numbers,
                               int count)
{
    GValue array = G_VALUE_INIT;
    write_doubles(g_value_init(&array, GST_TYPE_ARRAY), numbers, count);
    gst_structure_take_value(structure, field, &array);
}

/* The text is static or interned. */
static void write_text(GValue *value, const char *text)
{
    if (value->data[0].v_pointer != text)
        g_value_set_static_string(value, text);
}

static void describe_slot(const GppGeometry *geometry, const GppSlotInfo *slot,
                          const char *orientation, GstStructure *structure)
{
    /* clang-format off */
    static const Field fields[] = {
        {"slot", G_TYPE_INT}, {"stream", G_TYPE_INT}, {"region-id", G_TYPE_INT},
        {"frame-width", G_TYPE_INT}, {"frame-height", G_TYPE_INT},
        {"crop-x", G_TYPE_INT}, {"crop-y", G_TYPE_INT},
        {"crop-width", G_TYPE_INT}, {"crop-height", G_TYPE_INT},
        {"scaled-width", G_TYPE_INT}, {"scaled-height", G_TYPE_INT},
        {"offset-x", G_TYPE_INT}, {"offset-y", G_TYPE_INT},
        {"pts", G_TYPE_UINT64}, {"direction", G_TYPE_STRING}, {"backend", G_TYPE_STRING},
        {"matrix", ARRAY},
    };
    const GppMapping *mapping = &slot->mapping;
    const int numbers[] = {
        slot->index, slot->frame.stream, slot->region_id,
        slot->frame.width, slot->frame.height,
        mapping->crop.x, mapping->crop.y,
        mapping->crop.width, mapping->crop.height,
        mapping->scaled.width, mapping->scaled.height,
        mapping->scaled.x, mapping->scaled.y,
    };
    /* clang-format on */
    const bool has_matrix = mapping->kind == GPP_MAPPING_QUAD;
    Values values;
    open_fields(structure, fields, (int)G_N_ELEMENTS(fields) - !has_matrix, &values);

    GValue **value = values.of;
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        (*value++)->data[0].v_int = numbers[i];
    (*value++)->data[0].v_uint64 = slot->frame.pts;
    write_text(*value++, orientation);
    write_text(*value++, geometry->backend);
    if (has_matrix)
        write_doubles(*value, &mapping->quad.m[0][0], 9);

    if (mapping->lens)
        gst_structure_set(structure, "undistorted", G_TYPE_BOOLEAN, TRUE, NULL);
    if (slot->frame.previous) {
        g_autoptr(GstStructure) previous = gst_structure_new_empty(GPP_META_NAME);
        gpp_geometry_describe(slot->frame.previous, previous);
        gst_structure_set(structure, "previous", GST_TYPE_STRUCTURE, previous, NULL);
    }
}

GstStructure *gpp_geometry_describe_slot(const GppGeometry *geometry, const GppSlotInfo *slot)
{
    GstStructure *structure = gst_structure_new_empty(SLOT_NAME);
    describe_slot(geometry, slot, gpp_enum_nick(GPP_ENUM_DIRECTION, slot->mapping.orientation),
                  structure);
    return structure;
}

static void describe_slots(const GppGeometry *geometry, GValue *array)
{
    resize_array(array, geometry->n_slots, GST_TYPE_STRUCTURE);
    const char *orientation = NULL;
    for (int i = 0; i < geometry->n_slots; i++) {
        const GppSlotInfo *slot = &geometry->slots[i];
        if (!i || slot->mapping.orientation != slot[-1].mapping.orientation)
            orientation = gpp_enum_nick(GPP_ENUM_DIRECTION, slot->mapping.orientation);
        GValue *item = item_of(array, i, GST_TYPE_STRUCTURE);
        if (!item->data[0].v_pointer)
            g_value_take_boxed(item, gst_structure_new_empty(SLOT_NAME));
        describe_slot(geometry, slot, orientation, item->data[0].v_pointer);
    }
}

void gpp_geometry_describe(const GppGeometry *geometry, GstStructure *structure)
{
    enum {
        WIDTH,
        HEIGHT,
        SCALE,
        QUANT_SCALE,
        ZERO_POINT,
        MEAN,
        STD,
        SLOTS
    };
    static const Field fields[] = {
        [WIDTH] = {"width", G_TYPE_INT},
        [HEIGHT] = {"height", G_TYPE_INT},
        [SCALE] = {"scale", G_TYPE_DOUBLE},
        [QUANT_SCALE] = {"quant-scale", G_TYPE_DOUBLE},
        [ZERO_POINT] = {"zero-point", G_TYPE_INT},
        [MEAN] = {"mean", ARRAY},
        [STD] = {"std", ARRAY},
        [SLOTS] = {"slots", ARRAY},
    };
    Values values;
    open_fields(structure, fields, G_N_ELEMENTS(fields), &values);

    /* The structure has one scale and one quant-scale. Where the channels' differ, mean and std
     * make up for it, so that undoing the formula still gives the pixel. */
    const GppValues *formula = &geometry->values;
    const int channels = gpp_order_channels(formula->order);
    double mean[3], std[3];
    for (int c = 0; c < channels; c++) {
        const double ratio = formula->scale[0] / formula->scale[c];
        mean[c] = formula->mean[c] * ratio;
        std[c] = formula->std[c] * ratio;
        if (gpp_type_is_integer(formula->type))
            std[c] *= formula->quant_scale[c] / formula->quant_scale[0];
    }
    g_value_set_int(values.of[WIDTH], geometry->width);
    g_value_set_int(values.of[HEIGHT], geometry->height);
    g_value_set_double(values.of[SCALE], formula->scale[0]);
    g_value_set_double(values.of[QUANT_SCALE], formula->quant_scale[0]);
    g_value_set_int(values.of[ZERO_POINT], formula->zero_point);
    write_doubles(values.of[MEAN], mean, channels);
    write_doubles(values.of[STD], std, channels);
    describe_slots(geometry, values.of[SLOTS]);
}
