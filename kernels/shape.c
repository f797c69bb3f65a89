/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/shape.h"

#include <string.h>

const char *gpp_layout_name(GppLayout layout)
{
    static const char *const names[GPP_N_LAYOUTS] = {
        [GPP_LAYOUT_NCHW] = "nchw",   [GPP_LAYOUT_NHWC] = "nhwc",
        [GPP_LAYOUT_NTCHW] = "ntchw", [GPP_LAYOUT_NCTHW] = "ncthw",
        [GPP_LAYOUT_NTHWC] = "nthwc", [GPP_LAYOUT_PATCHES] = "patches",
    };
    return names[layout];
}

bool gpp_layout_has_time(GppLayout layout)
{
    return layout != GPP_LAYOUT_PATCHES && strchr(gpp_layout_name(layout), 't');
}

static int32_t *size_of(GppShape *shape, char axis)
{
    switch (axis) {
    case 'n':
        return &shape->batch_size;
    case 't':
        return &shape->clip_length;
    case 'c':
        return &shape->channels;
    case 'h':
        return &shape->height;
    default:
        return &shape->width;
    }
}

void gpp_shape_patch_grid(GppShape shape, int32_t grid[3])
{
    grid[0] = (shape.clip_length + shape.patches.frames - 1) / shape.patches.frames;
    grid[1] = shape.height / shape.patches.size;
    grid[2] = shape.width / shape.patches.size;
}

static uint64_t patch_pixels(GppShape shape)
{
    return (uint64_t)shape.patches.size * shape.patches.size;
}

int gpp_shape_sizes(GppShape shape, int64_t sizes[GPP_MAX_RANK])
{
    if (shape.layout == GPP_LAYOUT_PATCHES) {
        int32_t grid[3];
        gpp_shape_patch_grid(shape, grid);
        sizes[0] = (int64_t)shape.batch_size * grid[0] * grid[1] * grid[2];
        sizes[1] = (int64_t)patch_pixels(shape) * shape.patches.frames * shape.channels;
        return 2;
    }
    int rank = 0;
    for (const char *axis = gpp_layout_name(shape.layout); *axis; axis++)
        sizes[rank++] = *size_of(&shape, *axis);
    return rank;
}

bool gpp_shape_from_sizes(GppLayout layout, const int64_t *sizes, int rank, GppShape *shape)
{
    const char *axes = gpp_layout_name(layout);
    if (layout == GPP_LAYOUT_PATCHES || rank != (int)strlen(axes))
        return false;
    *shape = (GppShape){.layout = layout, .clip_length = 1};
    for (int i = 0; i < rank; i++)
        *size_of(shape, axes[i]) = (int32_t)CLAMP(sizes[i], INT32_MIN, INT32_MAX);
    return shape->channels >= 1 && shape->channels <= 3;
}

/* The elements from one step along an axis to the next; 0 if the layout lacks the axis. */
static uint64_t axis_stride(GppShape shape, char axis)
{
    const char *faster = strchr(gpp_layout_name(shape.layout), axis);
    uint64_t stride = faster != NULL;
    while (faster && *++faster)
        stride *= (uint64_t)*size_of(&shape, *faster);
    return stride;
}

/* The elements of the frames that share their patches. */
static uint64_t patch_layer(GppShape shape)
{
    return (uint64_t)shape.width * shape.height * shape.channels * shape.patches.frames;
}

static uint64_t slot_elements(GppShape shape)
{
    if (shape.layout != GPP_LAYOUT_PATCHES)
        return axis_stride(shape, 'n');
    int32_t grid[3];
    gpp_shape_patch_grid(shape, grid);
    return grid[0] * patch_layer(shape);
}

size_t gpp_shape_frame_offset(GppShape shape, GppType type, int32_t slot, int32_t time)
{
    const int32_t frames = shape.patches.frames;
    const uint64_t in_slot =
        shape.layout == GPP_LAYOUT_PATCHES
            ? time / frames * patch_layer(shape) + time % frames * patch_pixels(shape)
            : time * axis_stride(shape, 't');
    return (slot * slot_elements(shape) + in_slot) * gpp_type_bytes(type);
}

int32_t gpp_shape_frame_copies(GppShape shape, int32_t time)
{
    const bool repeats = shape.layout == GPP_LAYOUT_PATCHES && time == shape.clip_length - 1;
    return repeats ? shape.patches.frames - time % shape.patches.frames : 1;
}

uint64_t gpp_shape_bytes(GppShape shape, GppType type)
{
    return shape.batch_size * slot_elements(shape) * gpp_type_bytes(type);
}

gboolean gpp_patches_check(GppPatches patches, GError **error)
{
    const int64_t block = (int64_t)patches.size * patches.merge;
    if (patches.size < 1 || patches.merge < 1 || block > GPP_MAX_PATCH_BLOCK)
        return gpp_fail(
            error, GPP_ERROR_SETTINGS,
            "patch-size=%d and patch-merge=%d: the limits of their product are 1 and %d",
            patches.size, patches.merge, GPP_MAX_PATCH_BLOCK);
    if (patches.frames < 1 || patches.frames > GPP_MAX_SLOTS)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "patch-frames=%d: the limits are 1 and %d",
                        patches.frames, GPP_MAX_SLOTS);
    return TRUE;
}

static gboolean check_patches(GppShape shape, GError **error)
{
    const GppPatches patches = shape.patches;
    if (!gpp_patches_check(patches, error))
        return FALSE;
    const int32_t block = patches.size * patches.merge;
    if (shape.width % block || shape.height % block)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "width=%d and height=%d do not suit layout=patches: with patch-size=%d and "
                        "patch-merge=%d both must be multiples of %d",
                        shape.width, shape.height, patches.size, patches.merge, block);
    return TRUE;
}

gboolean gpp_shape_check(GppShape shape, GppType type, GError **error)
{
    if (shape.width < 1 || shape.height < 1 || shape.batch_size < 1)
        return gpp_fail(error, GPP_ERROR_NEGOTIATION,
                        "width=%d, height=%d, batch-size=%d: each must be at least 1", shape.width,
                        shape.height, shape.batch_size);
    if (shape.width > GPP_MAX_SIDE || shape.height > GPP_MAX_SIDE)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "width=%d, height=%d: the limit is %d on a side",
                        shape.width, shape.height, GPP_MAX_SIDE);
    if (shape.batch_size > GPP_MAX_SLOTS)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "batch-size=%d: the limit is %d",
                        shape.batch_size, GPP_MAX_SLOTS);
    if (shape.clip_length < 1 || shape.clip_length > GPP_MAX_SLOTS)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "clip-length=%d: the limits are 1 and %d",
                        shape.clip_length, GPP_MAX_SLOTS);
    if (shape.layout == GPP_LAYOUT_PATCHES && !check_patches(shape, error))
        return FALSE;

    const uint64_t bytes = gpp_shape_bytes(shape, type);
    if (bytes <= GPP_MAX_BUFFER_BYTES)
        return TRUE;
    g_autofree char *clip = g_strdup_printf(", clip-length=%d", shape.clip_length);
    g_autofree char *frames = g_strdup_printf(", patch-frames=%d", shape.patches.frames);
    return gpp_fail(error, GPP_ERROR_SETTINGS,
                    "width=%d, height=%d%s%s and batch-size=%d make a buffer of %" G_GUINT64_FORMAT
                    " bytes; the limit is 2 GiB",
                    shape.width, shape.height, shape.clip_length > 1 ? clip : "",
                    shape.patches.frames > 1 ? frames : "", shape.batch_size, bytes);
}

static GppTarget patch_target(GppShape shape, size_t element)
{
    const GppPatches patches = shape.patches;
    const size_t channel = element * patch_pixels(shape) * patches.frames;
    const uint32_t patch = channel * shape.channels;
    GppTarget target = {
        .pixel_elements = 1,
        .row_stride = element * patches.size,
        .patches = {patches.size, patches.merge, gpp_shape_frame_copies(shape, 0), patch,
                    patch * patches.merge * (shape.width / patches.size)},
    };
    for (int c = 0; c < shape.channels; c++)
        target.offset[c] = c * channel;
    return target;
}

static GppTarget row_target(GppShape shape, size_t element)
{
    GppTarget target = {
        .pixel_elements = (int32_t)axis_stride(shape, 'w'),
        .row_stride = element * axis_stride(shape, 'h'),
    };
    for (int c = 0; c < shape.channels; c++)
        target.offset[c] = c * element * axis_stride(shape, 'c');
    return target;
}

GppTarget gpp_shape_target(GppShape shape, GppType type)
{
    const size_t element = gpp_type_bytes(type);
    GppTarget target = shape.layout == GPP_LAYOUT_PATCHES ? patch_target(shape, element)
                                                          : row_target(shape, element);
    target.width = shape.width;
    target.height = shape.height;
    target.slot_stride = element * slot_elements(shape);
    return target;
}

/* Frames that change their place within a patch move one by one, a channel of a patch at a time. */
static void plan_overlap_within_patches(GppShape shape, GppType type, int32_t step, GArray *copies)
{
    const size_t bytes = patch_pixels(shape) * gpp_type_bytes(type);
    const size_t count = patch_layer(shape) / shape.patches.frames / patch_pixels(shape);
    for (int32_t slot = 0; slot < shape.batch_size; slot++) {
        for (int32_t time = step; time < shape.clip_length; time++) {
            const GppCopy copy = {gpp_shape_frame_offset(shape, type, slot, time),
                                  gpp_shape_frame_offset(shape, type, slot, time - step), bytes,
                                  bytes * shape.patches.frames, count};
            g_array_append_val(copies, copy);
        }
    }
}

GArray *gpp_shape_plan_overlap(GppShape shape, GppType type, int32_t step)
{
    GArray *copies = g_array_new(FALSE, FALSE, sizeof(GppCopy));
    if (shape.layout == GPP_LAYOUT_PATCHES && step % shape.patches.frames) {
        plan_overlap_within_patches(shape, type, step, copies);
        return copies;
    }

    /* Time runs through each slot, or through each of its channels. */
    const size_t count = shape.batch_size * (shape.layout == GPP_LAYOUT_NCTHW ? shape.channels : 1);
    const size_t stride = gpp_shape_bytes(shape, type) / count;
    const size_t skipped = gpp_shape_frame_offset(shape, type, 0, step);
    const GppCopy copy = {skipped, 0, stride - skipped, stride, count};
    return g_array_append_val(copies, copy);
}
