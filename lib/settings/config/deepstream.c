/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* DeepStream's nvinfer files, and nvdspreprocess files as NVIDIA's own 2D library applies them. */
#include "lib/settings/config/deepstream.h"

#include <math.h>
#include <string.h>

#include "lib/settings/config/readers.h"
#include "lib/settings/text/numbers.h"

#define STOCK_LIBRARY "libcustom2d_preprocess.so"
#define ROI_KEY "roi-params-src-"

/* NvBufSurfTransform_Inter and NvBufSurfTransform_Compute */
enum {
    FILTER_CUBIC = 2,
    FILTER_VIC_NICEST = 5,
    FILTER_DEFAULT = 6,
    HARDWARE_DEFAULT = 0,
    HARDWARE_VIC = 2,
};

/* Keys that change the tensor, and that only one of the two kinds of file has. */
static const char *const nvinfer_keys[] = {
    "net-scale-factor", "model-color-format", "infer-dims", "input-dims",
    "uff-input-dims",   "process-mode",       NULL};
static const char *const nvdspreprocess_keys[] = {
    "network-input-shape", "network-color-format", "tensor-data-type",           "processing-width",
    "processing-height",   "process-on-frame",     "pixel-normalization-factor", NULL};

const GppDeepStream *gpp_deepstream_ref(const GppDeepStream *file)
{
    return g_atomic_rc_box_acquire((GppDeepStream *)file);
}

static void clear_rules(gpointer data)
{
    GppSourceRules *rules = data;
    g_clear_pointer(&rules->rects, g_array_unref);
    g_array_unref(rules->class_ids);
}

static void clear_deepstream(gpointer data)
{
    GppDeepStream *file = data;
    g_array_unref(file->target_ids);
    g_array_unref(file->sources);
    g_free(file->tensor_name);
}

void gpp_deepstream_unref(const GppDeepStream *file)
{
    g_atomic_rc_box_release_full((GppDeepStream *)file, clear_deepstream);
}

const GppSourceRules *gpp_deepstream_source(const GppDeepStream *file, int source)
{
    const GppSourceRules *others = NULL;
    for (guint i = 0; i < file->sources->len; i++) {
        const GppSourceRules *rules = &g_array_index(file->sources, GppSourceRules, i);
        if (rules->source == source)
            return rules;
        if (rules->source == GPP_OTHER_SOURCES && !others)
            others = rules;
    }
    return others;
}

bool gpp_source_rules_accept(const GppSourceRules *rules, GppRect box, int class_id)
{
    bool of_class = class_id < 0 || !rules->class_ids->len, touches = !rules->rects;
    for (guint i = 0; i < rules->class_ids->len; i++)
        of_class |= g_array_index(rules->class_ids, int, i) == class_id;
    for (guint i = 0; !touches && i < rules->rects->len; i++)
        touches = gpp_rect_clip(box, g_array_index(rules->rects, GppRect, i), &(GppRect){0});
    return of_class && touches && box.width >= rules->min_width &&
           box.height >= rules->min_height &&
           (!rules->max_width || box.width <= rules->max_width) &&
           (!rules->max_height || box.height <= rules->max_height);
}

/* What the two kinds of file share. */

static GppMethod read_filter(const GppSection *property, const char *hardware_key,
                             GppModelInput *input)
{
    static const GppMethod methods[] = {GPP_METHOD_NEAREST, GPP_METHOD_BILINEAR, GPP_METHOD_BICUBIC,
                                        GPP_METHOD_AREA, GPP_METHOD_LANCZOS};
    const int filter = gpp_section_integer(property, "scaling-filter", 0, FILTER_DEFAULT, 0);
    const int hardware = gpp_section_integer(property, hardware_key, 0, HARDWARE_VIC, 0);
    if (filter == FILTER_DEFAULT)
        return GPP_METHOD_NEAREST;
    if (filter == FILTER_VIC_NICEST || (hardware == HARDWARE_VIC && filter >= FILTER_CUBIC)) {
        gpp_section_refuse(property, "scaling-filter",
                           "this is a filter of Jetson's VIC, which cannot be reproduced; use 0 "
                           "or 1, or 2 to 4 with %s=1",
                           hardware_key);
        return GPP_METHOD_NEAREST;
    }
    input->filter_is_ambiguous = hardware == HARDWARE_DEFAULT && filter >= FILTER_CUBIC;
    return methods[filter];
}

static void read_geometry(const GppSection *property, const char *hardware_key,
                          GppModelInput *input)
{
    const bool centred = gpp_section_flag(property, "symmetric-padding", false);
    input->scaling = (GppScaling){.method = read_filter(property, hardware_key, input)};
    if (gpp_section_flag(property, "maintain-aspect-ratio", false)) {
        input->needs_size = true;
        input->scaling.fit = GPP_FIT_LETTERBOX;
        input->scaling.rounding = GPP_ROUNDING_DOWN;
        input->scaling.anchor = centred ? GPP_ANCHOR_CENTER : GPP_ANCHOR_TOP_LEFT;
    }
    gpp_fill_channels(input->values.pad_color, 0);
    input->values.pad_with_mean = false;
    input->layout = gpp_section_integer(property, "network-input-order", 0, 1, 0) ? GPP_LAYOUT_NHWC
                                                                                  : GPP_LAYOUT_NCHW;
}

/* `n_channels` is from the tensor's shape, or 0 if the file has none. */
static GppChannelOrder read_order(const GppSection *property, const char *key, double n_channels)
{
    static const GppChannelOrder orders[] = {GPP_ORDER_RGB, GPP_ORDER_BGR, GPP_ORDER_GRAY};
    const GppChannelOrder order =
        orders[gpp_section_integer(property, key, 0, 2, n_channels == 1 ? 2 : 0)];
    if (n_channels && n_channels != gpp_order_channels(order))
        gpp_section_refuse(property, key,
                           "the input's shape has %s channels, and this format has %d",
                           GPP_NUMBER(n_channels), gpp_order_channels(order));
    return order;
}

/* out = factor * (pixel - offsets). Set the channel order and the type first. */
static void read_values(const GppSection *keys, const char *factor_key, GppModelInput *input)
{
    if (gpp_section_active(keys, "mean-file"))
        gpp_section_refuse(keys, "mean-file",
                           "a mean image is not supported; give each channel's mean as offsets");
    double gain[3] = {1, 1, 1}, bias[3] = {0};
    gpp_section_channels(keys, factor_key, 1, gain);
    if (fabs(gain[0]) < 1e-9)
        gpp_section_refuse(keys, factor_key, "it must not be 0");
    gpp_section_channels(keys, "offsets", gpp_order_channels(input->values.order), bias);
    for (int c = 0; c < 3; c++)
        bias[c] *= -gain[c];
    gpp_model_input_set_linear(input, gain, bias);
}

static GArray *read_ids(const GppSection *keys, const char *key)
{
    g_autoptr(GArray) numbers = gpp_section_active(keys, key) ? gpp_section_list(keys, key) : NULL;
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint i = 0; numbers && i < numbers->len; i++) {
        const int id = (int)g_array_index(numbers, double, i);
        if (id != g_array_index(numbers, double, i) || id < -1)
            gpp_section_refuse(keys, key, "expected whole numbers from -1 up");
        g_array_append_val(ids, id);
    }
    return ids;
}

static GppSourceRules read_rules(const GppSection *keys)
{
    GppSourceRules rules = {GPP_OTHER_SOURCES, .class_ids = read_ids(keys, "operate-on-class-ids")};
    if (rules.class_ids->len && g_array_index(rules.class_ids, int, 0) < 0)
        g_array_set_size(rules.class_ids, 0);
    rules.min_width = gpp_section_integer(keys, "input-object-min-width", 0, INT32_MAX, 0);
    rules.min_height = gpp_section_integer(keys, "input-object-min-height", 0, INT32_MAX, 0);
    rules.max_width = gpp_section_integer(keys, "input-object-max-width", 0, INT32_MAX, 0);
    rules.max_height = gpp_section_integer(keys, "input-object-max-height", 0, INT32_MAX, 0);
    rules.skipped_frames = gpp_section_integer(keys, "interval", 0, INT32_MAX, 0);
    return rules;
}

static GppDeepStream *new_deepstream(const GppSection *property, bool on_objects)
{
    GppDeepStream *file = g_atomic_rc_box_new0(GppDeepStream);
    file->on_objects = on_objects;
    file->detector_id = gpp_section_integer(property, "operate-on-gie-id", -1, INT32_MAX, -1);
    file->unique_id = gpp_section_integer(property, "unique-id", 0, INT32_MAX, -1);
    file->device = gpp_section_integer(property, "gpu-id", 0, INT32_MAX, -1);
    file->target_ids = read_ids(property, "target-unique-ids");
    file->tensor_name = g_strdup(gpp_section_string(property, "tensor-name", NULL));
    file->sources = g_array_new(FALSE, FALSE, sizeof(GppSourceRules));
    g_array_set_clear_func(file->sources, clear_rules);
    return file;
}

static void refuse_keys_of(const GppSection *keys, const char *const *names, const char *their_kind,
                           const char *our_kind)
{
    for (; *names; names++)
        if (gpp_section_node(keys, *names))
            gpp_section_refuse(
                keys, *names, "this is a key of %s, but the rest is an %s file; use that one's key",
                their_kind, our_kind);
}

/* nvinfer */

bool gpp_is_nvinfer(const GppSection *root)
{
    /* Other DeepStream elements have a [property] group too. */
    static const char *const more_keys[] = {"offsets",
                                            "mean-file",
                                            "network-input-order",
                                            "maintain-aspect-ratio",
                                            "scaling-filter",
                                            "gie-unique-id",
                                            "model-engine-file",
                                            "onnx-file",
                                            NULL};
    const GppSection property = gpp_section_group(root, "property");
    return gpp_section_has_any(&property, nvinfer_keys) ||
           gpp_section_has_any(&property, more_keys);
}

static bool is_channel_count(double number)
{
    return number == 1 || number == 3;
}

/* The two older keys end with the axis order of a UFF model. */
static const char *dims_key(const GppSection *property)
{
    if (gpp_section_node(property, "infer-dims"))
        return "infer-dims";
    return gpp_section_node(property, "uff-input-dims") ? "uff-input-dims" : "input-dims";
}

static void check_uff_order(const GppSection *property, const char *key, double order)
{
    if (order && !gpp_section_node(property, "network-input-order"))
        gpp_section_refuse(property, key,
                           "a UFF model's axis order does not tell the tensor's; add "
                           "network-input-order=0 for NCHW or 1 for NHWC");
}

/* Returns the number of channels, or 0 if the size is left to the model. */
static double read_dims(const GppSection *property, GppModelInput *input)
{
    const char *key = dims_key(property);
    double dims[4] = {0};
    const int count =
        gpp_section_numbers(property, key, dims, g_str_equal(key, "infer-dims") ? 3 : 4);
    if (!count)
        return 0;
    check_uff_order(property, key, dims[3]);

    /* The order is C;H;W whatever the layout, but people do write H;W;C for NHWC models. */
    const bool channels_last = input->layout == GPP_LAYOUT_NHWC && !is_channel_count(dims[0]);
    const double n_channels = dims[channels_last ? 2 : 0];
    if (count < 3 || !is_channel_count(n_channels))
        gpp_section_refuse(property, key, "expected channels;height;width, with 1 or 3 channels");
    input->height = gpp_section_check_side(property, key, dims[channels_last ? 0 : 1]);
    input->width = gpp_section_check_side(property, key, dims[channels_last ? 1 : 2]);
    return n_channels;
}

const GppDeepStream *gpp_read_nvinfer(const GppSection *root, GppModelInput *input)
{
    static const char *const handover_keys[] = {"input-tensor-from-meta", "input-tensor-meta"};
    const GppSection property = gpp_section_group(root, "property");
    for (size_t i = 0; i < G_N_ELEMENTS(handover_keys); i++)
        if (gpp_section_flag(&property, handover_keys[i], false))
            gpp_section_refuse(&property, handover_keys[i],
                               "nvinfer does no preprocessing then; give the nvdspreprocess file");
    refuse_keys_of(&property, nvdspreprocess_keys, "nvdspreprocess", "nvinfer");
    check_uff_order(&property, "uff-input-order",
                    gpp_section_integer(&property, "uff-input-order", 0, 2, 0));

    read_geometry(&property, "scaling-compute-hw", input);
    const double n_channels = read_dims(&property, input);
    input->values.order = read_order(&property, "model-color-format", n_channels);
    read_values(&property, "net-scale-factor", input);

    GppDeepStream *file =
        new_deepstream(&property, gpp_section_integer(&property, "process-mode", 1, 2, 1) == 2);
    const GppSourceRules rules = read_rules(&property);
    g_array_append_vals(file->sources, &rules, 1);
    gpp_section_refuse_strays(&property, root, GPP_MAX_TREE_DEPTH);
    return file;
}

/* nvdspreprocess */

bool gpp_is_nvdspreprocess(const GppSection *root)
{
    const GppSection property = gpp_section_group(root, "property");
    return gpp_section_has(root, "user-configs") ||
           (gpp_section_has_any(&property, nvdspreprocess_keys) &&
            !gpp_section_has(&property, "gie-unique-id"));
}

static void check_library(const GppSection *property)
{
    static const char *const functions[] = {"CustomTensorPreparation", NULL};
    if (!gpp_section_flag(property, "enable", true))
        gpp_section_refuse(property, "enable", "the file turns its preprocessing off");
    if (!g_str_has_suffix(gpp_section_string(property, "custom-lib-path", STOCK_LIBRARY),
                          STOCK_LIBRARY))
        gpp_section_refuse(property, "custom-lib-path",
                           "custom code cannot be reproduced; only what " STOCK_LIBRARY
                           " does can");
    gpp_section_choice(property, "custom-tensor-preparation-function", functions, 0);
}

/* The stock library ignores other keys. One that sounds like scaling or normalisation is misspelt,
 * or meant for a changed library. */
static void check_user_keys(const GppSection *user)
{
    const char *key;
    for (guint i = 0; (key = gpp_section_key(user, i)); i++)
        if (!gpp_section_was_read(user, key) &&
            g_regex_match_simple("norm|factor|offset|mean|std|scal", key, G_REGEX_CASELESS, 0))
            gpp_section_refuse(user, key,
                               STOCK_LIBRARY " has no such key; it takes "
                                             "pixel-normalization-factor and offsets");
}

static int32_t read_side(const GppSection *property, const char *key, int32_t in_shape,
                         int32_t fallback)
{
    const int32_t side = gpp_section_integer(property, key, 1, GPP_MAX_SIDE, in_shape);
    if (in_shape && side != in_shape)
        gpp_section_refuse(property, key, "network-input-shape says %d; make them agree", in_shape);
    return side ? side : fallback;
}

/* Returns the number of channels, or 0 if the file has no shape. */
static double read_shape(const GppSection *property, GppModelInput *input)
{
    static const char key[] = "network-input-shape";
    const bool planar = input->layout == GPP_LAYOUT_NCHW;
    double shape[4] = {0};
    int32_t width = 0, height = 0;
    const int count = gpp_section_numbers(property, key, shape, 4);
    const double n_channels = shape[planar ? 1 : 3];
    if (count) {
        if (count != 4 || (n_channels != 1 && n_channels != 3))
            gpp_section_refuse(property, key,
                               "network-input-order=%d needs %s, with 1 or 3 channels", !planar,
                               planar ? "N;C;H;W" : "N;H;W;C");
        input->batch_size = gpp_section_check_batch(property, key, shape[0]);
        height = gpp_section_check_side(property, key, shape[planar ? 2 : 1]);
        width = gpp_section_check_side(property, key, shape[planar ? 3 : 2]);
    }
    input->width = read_side(property, "processing-width", width, input->width);
    input->height = read_side(property, "processing-height", height, input->height);
    return n_channels;
}

static GppType read_type(const GppSection *property)
{
    /* NvDsDataType. float16 was 5, and is 7 from DeepStream 8. */
    switch (gpp_section_integer(property, "tensor-data-type", 0, INT32_MAX, 0)) {
    case 0:
        return GPP_TYPE_FLOAT32;
    case 1:
        return GPP_TYPE_UINT8;
    case 2:
        return GPP_TYPE_INT8;
    case 5:
    case 7:
        return GPP_TYPE_FLOAT16;
    default:
        gpp_section_refuse(
            property, "tensor-data-type",
            "not supported; the choices are 0 (float32), 1 (uint8), 2 (int8), 5 or 7 (float16)");
        return GPP_TYPE_FLOAT32;
    }
}

static bool starts_with(const char *key, const char *start)
{
    g_autofree char *folded_key = gpp_fold_key(key);
    g_autofree char *folded_start = gpp_fold_key(start);
    return g_str_has_prefix(folded_key, folded_start);
}

static const char *first_roi_key(const GppSection *group)
{
    guint i = 0;
    while (gpp_section_key(group, i) && !starts_with(gpp_section_key(group, i), ROI_KEY))
        i++;
    return gpp_section_key(group, i);
}

static GArray *read_rects(const GppSection *group, const char *key)
{
    g_autoptr(GArray) numbers = gpp_section_list(group, key);
    g_autoptr(GError) cause = NULL;
    GArray *rects = gpp_rects_from_numbers(numbers, &cause);
    if (!rects)
        gpp_section_refuse(group, key, "%s", cause->message);
    return rects;
}

static void add_source(const GppSection *group, GppSourceRules rules, bool has_rects,
                       GppDeepStream *file)
{
    const GppSourceRules *known = gpp_deepstream_source(file, rules.source);
    if (known && known->source == rules.source)
        gpp_section_refuse(group, "src-ids", "source %d is listed twice; keep it in one group",
                           rules.source);
    if (file->sources->len == GPP_MAX_SLOTS)
        gpp_section_refuse(group, "src-ids", "the limit is %d sources", GPP_MAX_SLOTS);
    if (*group->error)
        return;

    /* As in DeepStream, the other sources all take the group's first list. */
    g_autofree char *own_key = g_strdup_printf(ROI_KEY "%d", rules.source);
    if (has_rects)
        rules.rects =
            read_rects(group, rules.source == GPP_OTHER_SOURCES ? first_roi_key(group) : own_key);
    g_array_ref(rules.class_ids);
    g_array_append_val(file->sources, rules);
}

static void read_source_group(const GppSection *group, int index, GppDeepStream *file)
{
    static const char *const functions[] = {"CustomTransformation", "CustomAsyncTransformation",
                                            NULL};
    gpp_section_choice(group, "custom-input-transformation-function", functions, 0);
    const bool on_rois = gpp_section_flag(group, "process-on-roi", false);
    const bool on_all = gpp_section_flag(group, "process-on-all-objects", true);
    const bool has_rects = file->on_objects ? !on_all : on_rois;
    if (has_rects && !first_roi_key(group))
        gpp_section_refuse(group, file->on_objects ? "process-on-all-objects" : "process-on-roi",
                           "the group has no " ROI_KEY "N; add one for each source");

    GppSourceRules rules = read_rules(group);
    rules.group = index;
    rules.draw = gpp_section_flag(group, "draw-roi", true);
    memcpy(rules.color, (double[]){0, 1, file->on_objects, 1}, sizeof rules.color);
    if (gpp_section_numbers(group, "roi-color", rules.color, 4) % 4)
        gpp_section_refuse(group, "roi-color", "expected red;green;blue;alpha");

    g_autoptr(GArray) sources = read_ids(group, "src-ids");
    for (guint i = 0; i < MAX(sources->len, 1) && !*group->error; i++) {
        rules.source = sources->len ? g_array_index(sources, int, i) : GPP_OTHER_SOURCES;
        add_source(group, rules, has_rects, file);
    }
    clear_rules(&rules);
}

/* Returns the last group. A file with none takes every source whole. */
static GppSection read_source_groups(const GppSection *root, GppDeepStream *file)
{
    GppSection group = {.error = root->error};
    int count = 0;
    const char *name;
    for (guint i = 0; (name = gpp_section_key(root, i)); i++) {
        if (starts_with(name, "group")) {
            group = gpp_section_group(root, name);
            read_source_group(&group, count++, file);
        }
    }
    if (!count) {
        group = gpp_section_ensure_group(root, "group-0");
        read_source_group(&group, 0, file);
    }
    return group;
}

const GppDeepStream *gpp_read_nvdspreprocess(const GppSection *root, GppModelInput *input)
{
    const GppSection property = gpp_section_ensure_group(root, "property");
    const GppSection user = gpp_section_ensure_group(root, "user-configs");
    check_library(&property);
    refuse_keys_of(&property, nvinfer_keys, "nvinfer", "nvdspreprocess");

    read_geometry(&property, "scaling-pool-compute-hw", input);
    const double n_channels = read_shape(&property, input);
    input->values.order = read_order(&property, "network-color-format", n_channels);
    input->values.type = read_type(&property);
    read_values(&user, "pixel-normalization-factor", input);

    GppDeepStream *file =
        new_deepstream(&property, !gpp_section_flag(&property, "process-on-frame", true));
    const GppSection homes[] = {property, user, read_source_groups(root, file)};
    for (size_t i = 0; i < G_N_ELEMENTS(homes); i++)
        gpp_section_refuse_strays(&homes[i], root, GPP_MAX_TREE_DEPTH);
    check_user_keys(&user);
    return file;
}
