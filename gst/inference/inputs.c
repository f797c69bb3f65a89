/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/inference/inputs.h"

#include <string.h>

#include "lib/engine/tensor-caps.h"

typedef enum Role {
    ROLE_IMAGE,
    ROLE_PIXEL_MASK,   /* DETR: 1 in the picture, and 0 in the padding */
    ROLE_WIDTH_HEIGHT, /* RT-DETR: what its boxes are scaled to */
    ROLE_HEIGHT_WIDTH, /* PaddleDetection: the same */
    ROLE_SCALE,        /* PaddleDetection: what its boxes are divided by */
    ROLE_GRID,         /* Qwen2-VL: the patches along time, height and width */
} Role;

/* The sizes are the slot's and the scale is 1, so that boxes come out in the slot's pixels like any
 * other model's. Only the slot's mapping can undo a crop, padding or an orientation. */
static const struct {
    const char *name;
    guint rank;
    gint64 last_axis;
} roles[] = {
    [ROLE_PIXEL_MASK] = {"pixel_mask", 3, GPP_DYNAMIC_AXIS},
    [ROLE_WIDTH_HEIGHT] = {"orig_target_sizes", 2, 2},
    [ROLE_HEIGHT_WIDTH] = {"im_shape", 2, 2},
    [ROLE_SCALE] = {"scale_factor", 2, 2},
    [ROLE_GRID] = {"image_grid_thw", 2, 3},
};

struct GppInputs {
    GppModelInfo *info;
    const GppModelTensor *image;
    GstCaps *caps;
    bool takes_patches;
    GppTensorInfo tensor;
    GppModelValues *values;
};

static Role role_of(const GppModelTensor *input)
{
    for (Role role = ROLE_PIXEL_MASK; role < G_N_ELEMENTS(roles); role++)
        if (g_str_equal(input->name, roles[role].name))
            return role;
    return ROLE_IMAGE;
}

static bool fits(gint64 declared, gint64 size)
{
    return declared == GPP_DYNAMIC_AXIS || declared == size;
}

/* The size that an input declares for an axis of a layout. It may lack the batch axis. */
static gint64 declared_size(const GppModelTensor *image, const char *axes, char axis)
{
    const char *place = strchr(axes + strlen(axes) - image->rank, axis);
    return place ? image->shape[image->rank - strlen(place)] : 1;
}

static GstStructure *new_offer(const char *layout, const char *type)
{
    return gst_structure_new("other/tensors", "format", G_TYPE_STRING, "static", "num_tensors",
                             G_TYPE_INT, 1, "types", G_TYPE_STRING, type, "layout", G_TYPE_STRING,
                             layout, NULL);
}

static GstStructure *offer_layout(const GppModelTensor *image, const char *axes, gint64 channels)
{
    static const struct {
        char axis;
        const char *field;
    } fields[] = {{'w', "width"}, {'h', "height"}, {'n', "batch-size"}, {'t', "clip-length"}};
    static const char *const orders[] = {NULL, "gray", "gradient", "{ rgb, bgr, yuv }"};

    GstStructure *offer = new_offer(axes, gpp_onnx_type(image->onnx_type)->name);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        const gint64 size = declared_size(image, axes, fields[i].axis);
        if (size != GPP_DYNAMIC_AXIS && strchr(axes, fields[i].axis))
            gst_structure_set(offer, fields[i].field, G_TYPE_INT, (int)MIN(size, G_MAXINT), NULL);
    }
    if (channels != GPP_DYNAMIC_AXIS) {
        GValue order = G_VALUE_INIT;
        gst_value_deserialize(g_value_init(&order, channels == 3 ? GST_TYPE_LIST : G_TYPE_STRING),
                              orders[channels]);
        gst_structure_take_value(offer, "channel-order", &order);
    }
    return offer;
}

/* The layouts in which an input is a picture. A fixed channel axis is far better evidence than a
 * dynamic one, which counts only where there is no other. */
static GstCaps *offer_layouts(const GppModelTensor *image)
{
    g_autoptr(GstCaps) evident = gst_caps_new_empty(), possible = gst_caps_new_empty();
    for (GppLayout layout = 0; layout < GPP_N_LAYOUTS; layout++) {
        const char *axes = gpp_layout_name(layout);
        const bool lacks_batch = image->rank == 3 && strlen(axes) == 4;
        if (axes[0] != 'n' || (image->rank != strlen(axes) && !lacks_batch))
            continue;
        const gint64 channels = declared_size(image, axes, 'c');
        if (channels >= 1 && channels <= 3)
            gst_caps_append_structure(evident, offer_layout(image, axes, channels));
        else if (channels == GPP_DYNAMIC_AXIS && !lacks_batch)
            gst_caps_append_structure(possible, offer_layout(image, axes, channels));
    }
    return gst_caps_ref(gst_caps_is_empty(evident) ? possible : evident);
}

/* A matrix is taken for patches only where the model also asks for their grid, or names it as
 * transformers does. */
static bool is_patches(const GppModelInfo *info, const GppModelTensor *input)
{
    bool has_grid = false;
    for (guint i = 0; i < info->n_inputs; i++)
        has_grid |= role_of(&info->inputs[i]) == ROLE_GRID;
    return input->rank == 2 && (has_grid || g_str_equal(input->name, "pixel_values"));
}

static GstCaps *offers_for(const GppModelInfo *info, const GppModelTensor *input)
{
    GppType type;
    const char *type_name = gpp_onnx_type(input->onnx_type)->name;
    if (input->onnx_type == GPP_ONNX_BOOL || !gpp_type_from_name(type_name, &type))
        return gst_caps_new_empty();
    return is_patches(info, input) ? gst_caps_new_full(new_offer("patches", type_name), NULL)
                                   : offer_layouts(input);
}

static char *describe_declared(const GppModelTensor *input)
{
    g_autofree char *shape = gpp_model_shape_to_string(input->shape, input->rank);
    return g_strdup_printf(
        "%s (%s, %s)", input->name, shape,
        input->onnx_type == GPP_ONNX_BOOL ? "bool" : gpp_onnx_type(input->onnx_type)->name);
}

static gboolean find_image(GppInputs *self, GError **error)
{
    const GppModelInfo *info = self->info;
    g_autoptr(GString) all = g_string_new(info->n_inputs ? "" : "nothing");
    for (const GppModelTensor *input = info->inputs; input < info->inputs + info->n_inputs;
         input++) {
        g_autoptr(GstCaps) offers = offers_for(info, input);
        if (role_of(input) == ROLE_IMAGE && !gst_caps_is_empty(offers)) {
            self->image = input;
            self->caps = g_steal_pointer(&offers);
            self->takes_patches = is_patches(info, input);
            return TRUE;
        }
        g_autofree char *text = describe_declared(input);
        g_string_append_printf(all, "%s%s", all->len ? ", " : "", text);
    }
    return gpp_fail(error, GPP_ERROR_SETTINGS,
                    "it takes no image, but %s. Use a model with an input such as Nx3xHxW or "
                    "NxHxWx3, in float32, float16, bfloat16, uint8 or int8",
                    all->str);
}

static bool can_store(int onnx_type)
{
    return onnx_type == GPP_ONNX_INT64 || onnx_type == GPP_ONNX_INT32 ||
           onnx_type == GPP_ONNX_FLOAT32 || onnx_type == GPP_ONNX_FLOAT64 ||
           onnx_type == GPP_ONNX_UINT8 || onnx_type == GPP_ONNX_BOOL;
}

static gboolean check_further_input(const GppInputs *self, const GppModelTensor *input,
                                    GError **error)
{
    const Role role = role_of(input);
    g_autofree char *text = describe_declared(input);
    if (role == ROLE_IMAGE)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "nothing can fill in its input %s. Beside the image, gpuinfer knows "
                        "pixel_mask, orig_target_sizes, im_shape, scale_factor and image_grid_thw; "
                        "export the model with any other input as a constant",
                        text);
    if (role == ROLE_GRID && !self->takes_patches)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "its input %s counts patches, but %s is no matrix of patches; export the "
                        "model without it",
                        text, self->image->name);

    const gboolean is_mask = role == ROLE_PIXEL_MASK;
    const gboolean holds_sizes = gpp_onnx_type(input->onnx_type)->bytes > 1;
    if (input->rank == roles[role].rank && can_store(input->onnx_type) &&
        (is_mask || (holds_sizes && fits(input->shape[1], roles[role].last_axis))))
        return TRUE;
    return gpp_fail(error, GPP_ERROR_SETTINGS,
                    "its input %s cannot be filled in; export it as %s, in int64, int32 or float32",
                    text,
                    is_mask             ? "NxHxW"
                    : role == ROLE_GRID ? "Nx3"
                                        : "Nx2");
}

/* An export often fixes the batch of a further input while that of the image is dynamic. */
static gint64 fixed_batch_size(const GppInputs *self)
{
    for (guint i = 0; i < self->info->n_inputs; i++) {
        const GppModelTensor *input = &self->info->inputs[i];
        const bool has_batch = input != self->image || input->rank > 3;
        if (has_batch && input->shape[0] != GPP_DYNAMIC_AXIS)
            return input->shape[0];
    }
    return self->image->rank == 3 ? 1 : GPP_DYNAMIC_AXIS;
}

/* With nms=True, Ultralytics unrolls a loop over the batch that it was exported for. A dynamic
 * batch takes more slots than that, but finds nothing in them. */
static int most_slots(const GppModelInfo *info)
{
    const char *args = gpp_model_info_metadata(info, "args");
    const char *batch = gpp_model_info_metadata(info, "batch");
    guint64 most = G_MAXINT;
    if (args && batch && strstr(args, "'nms': True"))
        g_ascii_string_to_unsigned(batch, 10, 1, G_MAXINT, &most, NULL);
    return (int)most;
}

GppInputs *gpp_inputs_new(GppModelInfo *info, GError **error)
{
    GppInputs *self = g_new0(GppInputs, 1);
    self->info = gpp_model_info_ref(info);
    self->values = g_new0(GppModelValues, info->n_inputs);
    gboolean ok = find_image(self, error);
    for (guint i = 0; ok && i < info->n_inputs; i++)
        ok = &info->inputs[i] == self->image || check_further_input(self, &info->inputs[i], error);
    if (!ok) {
        g_prefix_error(error, "model=%s: ", info->path);
        gpp_inputs_free(self);
        return NULL;
    }
    const gint64 batch_size = fixed_batch_size(self);
    const int most = most_slots(info);
    if (batch_size != GPP_DYNAMIC_AXIS)
        gst_caps_set_simple(self->caps, "batch-size", G_TYPE_INT, (int)MIN(batch_size, G_MAXINT),
                            NULL);
    else if (most == 1)
        gst_caps_set_simple(self->caps, "batch-size", G_TYPE_INT, 1, NULL);
    else if (most < G_MAXINT)
        gst_caps_set_simple(self->caps, "batch-size", GST_TYPE_INT_RANGE, 1, most, NULL);
    return self;
}

void gpp_inputs_free(GppInputs *self)
{
    gpp_inputs_unbind(self);
    gst_clear_caps(&self->caps);
    gpp_model_info_unref(self->info);
    g_free(self->values);
    g_free(self);
}

GstCaps *gpp_inputs_caps(const GppInputs *self)
{
    return gst_caps_copy(self->caps);
}

/* False if the tensor has another rank than the image. */
static bool shape_image(const GppInputs *self, GppShape shape, GppModelValues *image)
{
    int64_t sizes[GPP_MAX_RANK];
    const guint rank = gpp_shape_sizes(shape, sizes);
    const guint skipped = self->image->rank == 3 && shape.batch_size == 1;
    image->rank = rank - skipped;
    memcpy(image->shape, sizes + skipped, image->rank * sizeof *sizes);
    return image->rank == self->image->rank;
}

gboolean gpp_inputs_set_caps(GppInputs *self, const GstCaps *caps, GError **error)
{
    GppTensorInfo info;
    GppModelValues image;
    if (!gpp_tensor_info_from_caps(&info, caps, error))
        return FALSE;
    if (info.shape.batch_size > most_slots(self->info))
        return gpp_fail(error, GPP_ERROR_NEGOTIATION,
                        "model=%s was exported with nms=True and batch=%d, but the tensor has %d "
                        "slots; export it with that batch, or without nms",
                        self->info->path, most_slots(self->info), info.shape.batch_size);
    const char *type = gpp_types[info.type].name;
    bool suits = shape_image(self, info.shape, &image) &&
                 g_str_equal(type, gpp_onnx_type(self->image->onnx_type)->name) &&
                 fits(fixed_batch_size(self), info.shape.batch_size);
    for (guint i = 0; suits && i < image.rank; i++)
        suits = fits(self->image->shape[i], image.shape[i]);
    if (suits) {
        self->tensor = info;
        return TRUE;
    }

    g_autofree char *declared = describe_declared(self->image);
    g_autofree char *shape = gpp_model_shape_to_string(image.shape, image.rank);
    return gpp_fail(error, GPP_ERROR_NEGOTIATION,
                    "model=%s takes %s, but the tensor is %s, %s; let the model decide the size, "
                    "layout and type upstream",
                    self->info->path, declared, shape, type);
}

gint64 gpp_inputs_axis_size(const GppInputs *self, GQuark name)
{
    GppModelValues image;
    shape_image(self, self->tensor.shape, &image);
    return name && name == self->image->first_axis ? image.shape[0] : GPP_DYNAMIC_AXIS;
}

static void store(int onnx_type, void *data, gsize at, int number)
{
    switch (onnx_type) {
    case GPP_ONNX_INT64:
        ((gint64 *)data)[at] = number;
        break;
    case GPP_ONNX_INT32:
        ((gint32 *)data)[at] = number;
        break;
    case GPP_ONNX_FLOAT32:
        ((float *)data)[at] = (float)number;
        break;
    case GPP_ONNX_FLOAT64:
        ((double *)data)[at] = number;
        break;
    default:
        ((guint8 *)data)[at] = (guint8)number;
    }
}

/* The first cell, of `cells` along a side, whose first pixel is at or past `pixel`. */
static gint64 cell_at(gint64 pixel, gint64 side, gint64 cells)
{
    return (CLAMP(pixel, 0, side) * cells + side - 1) / side;
}

/* Some exports fix the mask at a coarser size than the image. A slot that is not in use counts as
 * all picture, since attention over nothing gives NaN. */
static void fill_mask(const GppModelValues *mask, int onnx_type, GppShape shape,
                      const GppSlotInfo *slot, guint8 *data)
{
    const gint64 rows = mask->shape[1], columns = mask->shape[2];
    const gsize row_bytes = columns * gpp_onnx_type(onnx_type)->bytes;
    const GppRect picture =
        slot ? slot->mapping.scaled : (GppRect){0, 0, shape.width, shape.height};
    const gint64 top = cell_at(picture.y, shape.height, rows);
    const gint64 bottom = cell_at((gint64)picture.y + picture.height, shape.height, rows);
    const gint64 right = cell_at((gint64)picture.x + picture.width, shape.width, columns);

    memset(data, 0, rows * row_bytes);
    for (gint64 x = cell_at(picture.x, shape.width, columns); top < bottom && x < right; x++)
        store(onnx_type, data + top * row_bytes, x, 1);
    for (gint64 y = top + 1; y < bottom; y++)
        memcpy(data + y * row_bytes, data + top * row_bytes, row_bytes);
}

static void fill_numbers(Role role, int onnx_type, GppShape shape, void *data)
{
    int32_t grid[3] = {0};
    if (role == ROLE_GRID)
        gpp_shape_patch_grid(shape, grid);
    const int numbers[G_N_ELEMENTS(roles)][3] = {
        [ROLE_WIDTH_HEIGHT] = {shape.width, shape.height},
        [ROLE_HEIGHT_WIDTH] = {shape.height, shape.width},
        [ROLE_SCALE] = {1, 1},
        [ROLE_GRID] = {grid[0], grid[1], grid[2]},
    };
    for (gint64 i = 0; i < MIN(roles[role].last_axis, 3); i++)
        store(onnx_type, data, i, numbers[role][i]);
}

/* Returns zeros. A model can declare any size, so this may fail. */
static void *allocate(GppModelValues *values, const GppModelTensor *input, GError **error)
{
    gsize size = gpp_onnx_type(input->onnx_type)->bytes;
    bool sane = true;
    for (guint i = 0; i < values->rank; i++)
        sane = sane && g_size_checked_mul(&size, size, values->shape[i]);
    void *data = sane && size <= GPP_MAX_BUFFER_BYTES ? g_try_malloc0(size) : NULL;
    if (data)
        values->memory = gst_memory_new_wrapped(0, data, size, 0, size, data, g_free);
    else
        g_set_error(error, GPP_ERROR, GPP_ERROR_NO_MEMORY,
                    "There is no memory for the input %s" GPP_FREE_MEMORY_ADVICE, input->name);
    return data;
}

static gboolean fill_further_input(const GppModelTensor *input, GppShape shape,
                                   const GppGeometry *geometry, GppModelValues *values,
                                   GError **error)
{
    const Role role = role_of(input);
    *values = (GppModelValues){input->rank, {shape.batch_size, roles[role].last_axis}};
    if (role == ROLE_PIXEL_MASK) {
        values->shape[1] = input->shape[1] == GPP_DYNAMIC_AXIS ? shape.height : input->shape[1];
        values->shape[2] = input->shape[2] == GPP_DYNAMIC_AXIS ? shape.width : input->shape[2];
    }
    guint8 *data = allocate(values, input, error);
    for (int i = 0; data && i < shape.batch_size; i++) {
        guint8 *slot = data + i * (values->memory->size / shape.batch_size);
        if (role == ROLE_PIXEL_MASK)
            fill_mask(values, input->onnx_type, shape, gpp_geometry_find_slot(geometry, i), slot);
        else
            fill_numbers(role, input->onnx_type, shape, slot);
    }
    return data != NULL;
}

/* An absent camera leaves a hole among the slots in use, which runs as padding. */
static int count_slots_to_run(const GppInputs *self, GstBuffer *tensor, const GppGeometry *geometry)
{
    const int batch_size = self->tensor.shape.batch_size;
    const bool is_fixed = fixed_batch_size(self) != GPP_DYNAMIC_AXIS ||
                          (self->takes_patches && self->image->shape[0] != GPP_DYNAMIC_AXIS);
    if (is_fixed || (tensor && !geometry))
        return batch_size;
    return geometry && geometry->n_slots
               ? MIN(geometry->slots[geometry->n_slots - 1].index + 1, batch_size)
               : 1;
}

gboolean gpp_inputs_bind(GppInputs *self, GstBuffer *tensor, GppModelRun *run, GError **error)
{
    if (tensor && !gpp_tensor_info_check_buffer(&self->tensor, tensor, error))
        return FALSE;
    const GppGeometry *geometry = tensor ? gpp_meta_get(tensor) : NULL;
    GppShape shape = self->tensor.shape;
    *run = (GppModelRun){self->values, count_slots_to_run(self, tensor, geometry), shape.batch_size,
                         self->takes_patches};
    shape.batch_size = run->n_slots;

    gboolean ok = TRUE;
    for (guint i = 0; ok && i < self->info->n_inputs; i++) {
        const GppModelTensor *input = &self->info->inputs[i];
        GppModelValues *values = &self->values[i];
        if (input != self->image) {
            ok = fill_further_input(input, shape, geometry, values, error);
            continue;
        }
        shape_image(self, shape, values);
        if (!tensor)
            ok = allocate(values, input, error) != NULL;
        else if (!(values->memory = gst_buffer_get_all_memory(tensor)))
            ok = gpp_fail(error, GPP_ERROR_FRAME, "The tensor cannot be mapped");
    }
    return ok;
}

void gpp_inputs_unbind(GppInputs *self)
{
    for (guint i = 0; i < self->info->n_inputs; i++)
        g_clear_pointer(&self->values[i].memory, gst_memory_unref);
}

char *gpp_inputs_describe(const GppInputs *self)
{
    const GppModelValues *image = &self->values[self->image - self->info->inputs];
    g_autofree char *shape = gpp_model_shape_to_string(image->shape, image->rank);
    return g_strdup_printf("%s of %s", self->image->name, shape);
}
