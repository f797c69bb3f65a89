/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A DeepStream nvdspreprocess file, as NVIDIA's own 2D library applies it. */
#include "lib/settings/config/deepstream.h"
#include "lib/settings/config/readers.h"

#define CUSTOM_CODE "custom code cannot be reproduced; only what %s does can"
#define STOCK_LIBRARY "libcustom2d_preprocess.so"

bool gpp_is_nvdspreprocess(const GppSection *root)
{
    static const char *const own_keys[] = {"network-input-shape", "network-color-format",
                                           "tensor-data-type",    "processing-width",
                                           "processing-height",   NULL};
    const GppSection property = gpp_section_group(root, "property");
    return gpp_section_any(&property, own_keys) || gpp_section_node(root, "user-configs");
}

static void check_library(const GppSection *property)
{
    static const char *const functions[] = {"CustomTensorPreparation", NULL};
    if (!gpp_section_flag(property, "enable", true))
        gpp_section_refuse(property, "enable", "the file turns its preprocessing off");
    if (!g_str_has_suffix(gpp_section_string(property, "custom-lib-path", STOCK_LIBRARY),
                          STOCK_LIBRARY))
        gpp_section_refuse(property, "custom-lib-path", CUSTOM_CODE, STOCK_LIBRARY);
    gpp_section_choice(property, "custom-tensor-preparation-function", functions, 0);
}

static void check_source_groups(const GppSection *root)
{
    static const char *const functions[] = {"CustomTransformation", "CustomAsyncTransformation",
                                            NULL};
    g_autoptr(GList) names = json_object_get_members(root->object);
    for (const GList *name = names; name; name = name->next) {
        if (!g_str_has_prefix(name->data, "group"))
            continue;
        const GppSection group = gpp_section_group(root, name->data);
        gpp_section_choice(&group, "custom-input-transformation-function", functions, 0);
        if (gpp_section_flag(&group, "process-on-roi", false))
            gpp_section_refuse(&group, "process-on-roi",
                               "regions are not taken from a file; set it to 0, and give them with "
                               "regions=list and region-list");
    }
}

static void check_user_keys(const GppSection *user)
{
    static const char *const known[] = {"pixel-normalization-factor", "offsets", "mean-file", NULL};
    g_autoptr(GList) names = user->object ? json_object_get_members(user->object) : NULL;
    for (const GList *name = names; name; name = name->next)
        if (!g_strv_contains(known, name->data))
            gpp_section_refuse(user, name->data, CUSTOM_CODE, STOCK_LIBRARY);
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
    /* NvDsDataType; 3 and 4 are 32-bit integers. */
    switch (gpp_section_integer(property, "tensor-data-type", 0, 5, 0)) {
    case 0:
        return GPP_TYPE_FLOAT32;
    case 1:
        return GPP_TYPE_UINT8;
    case 2:
        return GPP_TYPE_INT8;
    case 5:
        return GPP_TYPE_FLOAT16;
    default:
        gpp_section_refuse(
            property, "tensor-data-type",
            "not supported; the choices are 0 (float32), 1 (uint8), 2 (int8), 5 (float16)");
        return GPP_TYPE_FLOAT32;
    }
}

void gpp_read_nvdspreprocess(const GppSection *root, GppModelInput *input)
{
    const GppSection property = gpp_section_group(root, "property");
    const GppSection user = gpp_section_group(root, "user-configs");
    check_library(&property);
    check_source_groups(root);
    check_user_keys(&user);

    gpp_read_deepstream_geometry(&property, "scaling-pool-compute-hw", input);
    const double n_channels = read_shape(&property, input);
    input->values.order = gpp_read_deepstream_order(&property, "network-color-format", n_channels);
    input->values.type = read_type(&property);
    gpp_read_deepstream_values(&user, "pixel-normalization-factor", input);
}
