/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/calibration.h"

#include <string.h>

#include "lib/settings/text/file.h"
#include "lib/settings/text/section.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

enum {
    /* OpenCV's sample programs also store every corner of every view. */
    MAX_MEBIBYTES = 4,
    MAX_OPENCV_TERMS = 14,
};

/* The tools disagree on names. The first that the file has counts, else the first of all. */
static const char *name_used(const GppSection *file, const char *const *names)
{
    for (const char *const *name = names; *name; name++)
        if (gpp_section_has(file, *name))
            return *name;
    return names[0];
}

static gboolean is_absent(const GppSection *file, const char *key)
{
    if (!gpp_section_has(file, key) && !*file->error)
        g_set_error(file->error, GPP_ERROR, GPP_ERROR_SETTINGS, "%s is missing", key);
    return *file->error != NULL;
}

static void join_rows(const GppNode *list)
{
    gsize n_rows;
    g_autofree GppNode **rows = (GppNode **)g_ptr_array_steal(list->children, &n_rows);
    for (gsize i = 0; i < n_rows; i++) {
        if (rows[i]->kind != GPP_NODE_LIST) {
            g_ptr_array_add(list->children, rows[i]);
            continue;
        }
        g_ptr_array_extend_and_steal(list->children, g_steal_pointer(&rows[i]->children));
        gpp_node_free(rows[i]);
    }
}

/* A matrix is a list of numbers or of rows, or a group of `rows`, `cols` and such a list. Returns
 * how many. */
static int read_matrix(const GppSection *file, const char *key, double *numbers, int capacity)
{
    if (is_absent(file, key))
        return 0;
    const GppNode *node = gpp_section_node(file, key);
    if (node && node->kind == GPP_NODE_LIST)
        join_rows(node);
    if (!node || node->kind != GPP_NODE_GROUP)
        return gpp_section_numbers(file, key, numbers, capacity);

    const GppSection matrix = gpp_section_group(file, key);
    const int count =
        is_absent(&matrix, "data") ? 0 : gpp_section_numbers(&matrix, "data", numbers, capacity);
    const int rows = gpp_section_integer(&matrix, "rows", 0, capacity, 1);
    const int columns = gpp_section_integer(&matrix, "cols", 0, capacity, count / MAX(rows, 1));
    if (!*file->error && rows * columns != count)
        g_set_error(file->error, GPP_ERROR, GPP_ERROR_SETTINGS,
                    "data has %d numbers, but rows and cols say %dx%d; is the file cut off?", count,
                    rows, columns);
    g_prefix_error(file->error, "%s: ", key);
    return count;
}

/* Of a projection's four columns, the last only places a second camera. */
static GppHomography read_3x3(const GppSection *file, const char *key)
{
    double numbers[12] = {0};
    GppHomography matrix;
    const int count = read_matrix(file, key, numbers, G_N_ELEMENTS(numbers));
    for (int row = 0; row < 3; row++)
        memcpy(matrix.m[row], numbers + row * (count / 3), sizeof matrix.m[row]);

    const GppHomography inverse = gpp_homography_invert(&matrix);
    if (*file->error)
        return matrix;
    if (count != 9 && count != 12)
        g_set_error(file->error, GPP_ERROR, GPP_ERROR_SETTINGS,
                    "%s has %d numbers, and not 3x3 or 3x4", key, count);
    else if (!gpp_homography_is_finite(&inverse))
        g_set_error(file->error, GPP_ERROR, GPP_ERROR_SETTINGS,
                    "%s has no inverse; was the camera calibrated?", key);
    return matrix;
}

/* A matrix that was written column by column would give a picture too, but a wrong one. */
static GppHomography read_intrinsics(const GppSection *file, const char *key)
{
    const GppHomography matrix = read_3x3(file, key);
    if (!*file->error && (matrix.m[2][0] != 0 || matrix.m[2][1] != 0 || matrix.m[2][2] != 1))
        g_set_error(file->error, GPP_ERROR, GPP_ERROR_SETTINGS,
                    "the last row of %s is not 0, 0, 1; is the matrix transposed?", key);
    return matrix;
}

static void read_size(const GppSection *file, GppLens *lens)
{
    const char *pair = name_used(file, NAMES("image_size", "resolution", "camera_resolution"));
    double size[2] = {0};
    if (gpp_section_has(file, pair)) {
        read_matrix(file, pair, size, 2);
        lens->width = gpp_section_check_side(file, pair, size[0]);
        lens->height = gpp_section_check_side(file, pair, size[1]);
        return;
    }
    const char *width = name_used(file, NAMES("image_width", "width"));
    const char *height = name_used(file, NAMES("image_height", "height"));
    if (is_absent(file, width) || is_absent(file, height))
        return;
    lens->width = gpp_section_integer(file, width, 1, GPP_MAX_SIDE, 1);
    lens->height = gpp_section_integer(file, height, 1, GPP_MAX_SIDE, 1);
}

/* OpenCV writes a boolean as a number, from version 5 as a word, and from Python as a matrix. */
static bool read_flag(const GppSection *file, const char *key)
{
    const GppNode *node = gpp_section_node(file, key);
    if (!node || node->kind == GPP_NODE_TEXT)
        return gpp_section_flag(file, key, false);
    if (node->kind != GPP_NODE_GROUP)
        return node->kind == GPP_NODE_FLAG ? node->number != 0
                                           : gpp_section_integer(file, key, 0, 1, 0) != 0;
    double scalar[4] = {0};
    read_matrix(file, key, scalar, G_N_ELEMENTS(scalar));
    return scalar[0] != 0;
}

/* A fisheye's four terms would pass for a pinhole's. */
static bool is_fisheye(const GppSection *file)
{
    const char *const *models = NAMES("plumb_bob", "rational_polynomial", "equidistant", "fisheye");
    bool found = gpp_section_choice(file, "distortion_model", models, 0) >= 2;
    found |= read_flag(file, name_used(file, NAMES("fisheye_model", "is_fisheye", "fisheye")));

    /* These may also name a product, so any other value is let be. */
    const char *const *others = NAMES("camera_model", "lens_model", "distortion_type", "model");
    for (; *others && !gpp_section_has(file, "distortion_model"); others++) {
        const GppNode *node = gpp_section_node(file, *others);
        if (node && node->text)
            found |= !g_ascii_strcasecmp(node->text, "equidistant") ||
                     !g_ascii_strcasecmp(node->text, "fisheye");
    }
    return found;
}

static void read_distortion(const GppSection *file, GppLens *lens)
{
    const char *key =
        name_used(file, NAMES("distortion_coefficients", "dist_coeffs", "dist_coeff", "dist", "D"));
    lens->is_fisheye = is_fisheye(file);
    if (gpp_section_has(file, "xi"))
        gpp_section_refuse(file, "xi", "the omnidirectional model is not known; use cv2.fisheye");

    double terms[MAX_OPENCV_TERMS] = {0};
    const int count = read_matrix(file, key, terms, MAX_OPENCV_TERMS);
    const int most = lens->is_fisheye ? 4 : GPP_MAX_LENS_TERMS;
    /* Tools fill the terms of larger models with zeros. */
    bool known = count == 4 || count == 5 || count == 8 || count == 12 || count == 14;
    for (int i = most; i < count; i++)
        known &= terms[i] == 0;
    if (!known && !*file->error)
        g_set_error(
            file->error, GPP_ERROR, GPP_ERROR_SETTINGS, "%s has %d terms, but %s", key, count,
            lens->is_fisheye ? "a fisheye has 4" : "only the models of 4, 5 and 8 are known");
    memcpy(lens->terms, terms, sizeof lens->terms);
}

static void read_matrices(const GppSection *file, GppLens *lens)
{
    const char *projection = name_used(file, NAMES("projection_matrix", "new_camera_matrix", "P"));
    const char *rectification = name_used(file, NAMES("rectification_matrix", "R"));
    const GppHomography camera =
        read_intrinsics(file, name_used(file, NAMES("camera_matrix", "K", "mtx")));
    lens->focal_length = (GppPoint){camera.m[0][0], camera.m[1][1]};
    lens->center = (GppPoint){camera.m[0][2], camera.m[1][2]};

    GppHomography view =
        gpp_section_has(file, projection) ? read_intrinsics(file, projection) : camera;
    /* A lone R is as likely to be the pose of a board, or of a second camera. */
    if (gpp_section_has(file, rectification) &&
        (strlen(rectification) > 1 || gpp_section_has(file, projection))) {
        const GppHomography rotation = read_3x3(file, rectification);
        view = gpp_homography_compose(&view, &rotation);
    }
    lens->to_ray = gpp_homography_invert(&view);
}

/* ROS's frames are then a window of the picture, which could pass for a scaled one. OpenCV's `roi`
 * is a list, and only says what is valid. */
static void refuse_window(const GppSection *file, const GppLens *lens)
{
    const GppNode *node = gpp_section_node(file, "roi");
    if (!node || node->kind != GPP_NODE_GROUP)
        return;
    const GppSection roi = gpp_section_group(file, "roi");
    if (!gpp_section_has(&roi, "x_offset"))
        return;
    const int width = gpp_section_integer(&roi, "width", 0, GPP_MAX_SIDE, 0);
    const int height = gpp_section_integer(&roi, "height", 0, GPP_MAX_SIDE, 0);
    if ((width && width != lens->width) || (height && height != lens->height))
        gpp_section_refuse(file, "roi",
                           "a window of the sensor is not read; calibrate the camera in this mode");
}

/* OpenCV escapes apostrophes, and leaves out the space after a colon between braces. */
static char *mend_opencv_yaml(const char *text)
{
    if (!g_str_has_prefix(text, "%YAML"))
        return g_strdup(text);
    GString *mended = g_string_new(NULL);
    for (const char *at = text; *at; at++) {
        if (at[0] == '\\' && at[1] == '\\')
            g_string_append_c(mended, *at++);
        else if (at[0] == '\\' && at[1] == '\'')
            at++;
        g_string_append_c(mended, *at);
        if (at[0] == ':' && (at[1] == '[' || at[1] == '{'))
            g_string_append_c(mended, ' ');
    }
    return g_string_free(mended, FALSE);
}

const GppLens *gpp_calibration_parse(const char *text, GError **error)
{
    if (*text == '<') {
        g_set_error(error, GPP_ERROR, GPP_ERROR_SETTINGS,
                    "it is XML; let OpenCV write it as .yaml");
        return NULL;
    }
    g_autofree char *mended = mend_opencv_yaml(text);
    g_autoptr(GppNode) tree = gpp_parse_tree(mended, NULL, error);
    if (!tree)
        return NULL;

    GError *failure = NULL;
    const GppSection file = {tree, &failure};
    GppLens lens = {0};
    read_matrices(&file, &lens);
    read_distortion(&file, &lens);
    read_size(&file, &lens);
    refuse_window(&file, &lens);
    /* ROS writes this last, and the picture would be another without it. */
    if (!failure && gpp_section_has(&file, "camera_name") &&
        gpp_section_has(&file, "rectification_matrix"))
        is_absent(&file, "projection_matrix");
    if (!failure)
        return gpp_lens_new(&lens);
    g_propagate_error(error, failure);
    return NULL;
}

const GppLens *gpp_calibration_read(const char *path, GError **error)
{
    g_autofree char *text = gpp_read_text_file(path, MAX_MEBIBYTES, error);
    return text ? gpp_calibration_parse(text, error) : NULL;
}
