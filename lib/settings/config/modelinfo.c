/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GStreamer's .modelinfo: a group for each tensor. It says nothing of fit or channel order. */
#include "lib/settings/config/readers.h"

enum {
    DYNAMIC = -1,
    MAX_RANK = 8,
};

bool gpp_is_modelinfo(const GppSection *root)
{
    return gpp_section_has(root, "modelinfo");
}

static void check_version(const GppSection *root)
{
    const GppSection header = gpp_section_group(root, "modelinfo");
    if (!g_str_has_prefix(gpp_section_string(&header, "version", "1.0"), "1."))
        gpp_section_refuse(&header, "version", "only versions 1.x are known");
}

/* Inputs such as a detector's original image size have a lower rank, and no ranges. */
static bool is_image_input(const GppSection *tensor)
{
    static const char *const directions[] = {"output", "input", NULL};
    const bool has_ranges = gpp_section_node(tensor, "ranges");
    double dims[MAX_RANK];
    return gpp_section_choice(tensor, "dir", directions, has_ranges) &&
           (has_ranges || gpp_section_numbers(tensor, "dims", dims, MAX_RANK) > 2);
}

static GppSection find_image_input(const GppSection *root)
{
    GppSection found = {.error = root->error};
    const char *name;
    for (guint i = 0; (name = gpp_section_key(root, i)); i++) {
        const GppSection tensor = gpp_section_group(root, name);
        if (!is_image_input(&tensor))
            continue;
        if (found.node)
            gpp_section_refuse(&tensor, "dir",
                               "%s is an image input too; give a file with only one",
                               found.node->key);
        found = tensor;
    }
    if (!found.node)
        gpp_section_refuse(root, "dir", "no tensor has dir=input and the dims of an image");
    return found;
}

/* As N,C,H,W or N,H,W,C. A lower rank lacks N, and then C. */
static bool read_four_dims(const GppSection *tensor, double dims[4])
{
    double given[MAX_RANK];
    const int rank = gpp_section_numbers(tensor, "dims", given, MAX_RANK);
    if (rank == 1 || rank > 4)
        gpp_section_refuse(tensor, "dims", "an image has 2 to 4 axes");
    for (int i = 0; i < 4; i++)
        dims[i] = i < 4 - rank ? 1 : given[i - (4 - rank)];
    return rank;
}

static int32_t side_or(const GppSection *tensor, double side, int32_t fallback)
{
    return side == DYNAMIC ? fallback : gpp_section_check_side(tensor, "dims", side);
}

static void read_dims(const GppSection *tensor, GppModelInput *input)
{
    static const char *const orders[] = {"row-major", NULL};
    gpp_section_choice(tensor, "dims-order", orders, 0);
    double dims[4];
    if (!read_four_dims(tensor, dims))
        return;

    const bool planar = dims[1] == 1 || dims[1] == 3;
    const double n_channels = dims[planar ? 1 : 3];
    if (n_channels != 1 && n_channels != 3)
        gpp_section_refuse(tensor, "dims", "expected N,C,H,W or N,H,W,C, with 1 or 3 channels");
    input->layout = planar ? GPP_LAYOUT_NCHW : GPP_LAYOUT_NHWC;
    if (n_channels == 1)
        input->values.order = GPP_ORDER_GRAY;
    if (dims[0] != DYNAMIC)
        input->batch_size = gpp_section_check_batch(tensor, "dims", dims[0]);
    gpp_model_input_resize(input, side_or(tensor, dims[planar ? 3 : 2], input->width),
                           side_or(tensor, dims[planar ? 2 : 1], input->height));
}

static void read_ranges(const GppSection *tensor, GppModelInput *input)
{
    double ranges[6], gain[3], bias[3];
    const int count = gpp_section_numbers(tensor, "ranges", ranges, 6);
    if (!count)
        return;
    if (count != 2 && count != 2 * gpp_order_channels(input->values.order)) {
        gpp_section_refuse(tensor, "ranges", "expected one min,max pair, or one for each channel");
        return;
    }
    for (int c = 0; c < 3; c++) {
        const double *range = &ranges[2 * c % count];
        if (range[0] == range[1])
            gpp_section_refuse(tensor, "ranges", "a range's min and max are the same");
        gain[c] = (range[1] - range[0]) / 255;
        bias[c] = range[0];
    }
    gpp_model_input_set_linear(input, gain, bias);
}

void gpp_read_modelinfo(const GppSection *root, GppModelInput *input)
{
    static const char *const types[] = {[GPP_TYPE_FLOAT32] = "float32",
                                        [GPP_TYPE_FLOAT16] = "float16",
                                        [GPP_TYPE_UINT8] = "uint8",
                                        [GPP_TYPE_INT8] = "int8",
                                        NULL};
    check_version(root);
    const GppSection tensor = find_image_input(root);
    input->values.type = gpp_section_choice(&tensor, "type", types, input->values.type);
    read_dims(&tensor, input);
    read_ranges(&tensor, input);
    gpp_section_refuse_strays(&tensor, root, 0);
}
