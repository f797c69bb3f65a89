/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/vulkan/image-planes.h"

typedef struct ImageFormat {
    VkFormat format;
    uint8_t texel_bytes[GPP_MAX_PLANES];
    uint8_t channel_bytes; /* 0 where sampling converts the values, or needs a YCbCr sampler */
    bool blue_first;
    uint8_t shift_x, shift_y;
} ImageFormat;

/* clang-format off */
static const ImageFormat image_formats[] = {
    {VK_FORMAT_R8_UNORM,                 {1}, 1},
    {VK_FORMAT_R8G8_UNORM,               {2}, 1},
    {VK_FORMAT_R8G8B8_UNORM,             {3}, 1},
    {VK_FORMAT_B8G8R8_UNORM,             {3}, 1, true},
    {VK_FORMAT_R8G8B8A8_UNORM,           {4}, 1},
    {VK_FORMAT_B8G8R8A8_UNORM,           {4}, 1, true},
    {VK_FORMAT_R16_UNORM,                {2}, 2},
    {VK_FORMAT_R16G16_UNORM,             {4}, 2},
    {VK_FORMAT_R8G8B8A8_SRGB,            {4}},
    {VK_FORMAT_B8G8R8A8_SRGB,            {4}},
    {VK_FORMAT_R10X6_UNORM_PACK16,       {2}},
    {VK_FORMAT_R10X6G10X6_UNORM_2PACK16, {4}},
    {VK_FORMAT_G8_B8R8_2PLANE_420_UNORM,                  {1, 2}, .shift_x = 1, .shift_y = 1},
    {VK_FORMAT_G8_B8R8_2PLANE_422_UNORM,                  {1, 2}, .shift_x = 1},
    {VK_FORMAT_G10X6_B10X6R10X6_2PLANE_420_UNORM_3PACK16, {2, 4}, .shift_x = 1, .shift_y = 1},
};
/* clang-format on */

static const ImageFormat *find_format(VkFormat format)
{
    for (size_t i = 0; i < G_N_ELEMENTS(image_formats); i++)
        if (image_formats[i].format == format)
            return &image_formats[i];
    return NULL;
}

static int pixel_bytes(const GppFormat *format, int plane)
{
    int bytes = G_MAXINT;
    for (int c = 0; c < 3; c++)
        if (format->component[c].plane == plane)
            bytes = MIN(bytes, format->component[c].step);
    return bytes;
}

/* `part` is the plane's index within its image. */
static gboolean describe_plane(const GppFrame *frame, int index, int part, GppImagePlane *plane,
                               GError **error)
{
    const VkImageCreateInfo *made = &plane->image->create_info;
    const ImageFormat *format = find_format(made->format);
    const int texel_bytes = format ? format->texel_bytes[part] : 0;
    if (!texel_bytes || texel_bytes != pixel_bytes(frame->format, index))
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "Plane %d of %s cannot be read from an image of VkFormat %d; put "
                        "vulkancolorconvert or vulkandownload in front",
                        index, frame->format->name, made->format);

    const size_t row_bytes = gpp_format_row_bytes(frame->format, index, frame->width);
    plane->extent = (VkExtent3D){row_bytes / texel_bytes,
                                 gpp_format_plane_rows(frame->format, index, frame->height), 1};
    if (plane->extent.width > made->extent.width >> (part ? format->shift_x : 0) ||
        plane->extent.height > made->extent.height >> (part ? format->shift_y : 0))
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "A Vulkan image of %ux%u does not hold plane %d of a %dx%d %s frame",
                        made->extent.width, made->extent.height, index, frame->width, frame->height,
                        frame->format->name);

    plane->aspect =
        format->texel_bytes[1] ? VK_IMAGE_ASPECT_PLANE_0_BIT << part : VK_IMAGE_ASPECT_COLOR_BIT;
    plane->texel_bytes = texel_bytes;
    plane->blue_first = format->blue_first;
    plane->sampleable = plane->image->usage & VK_IMAGE_USAGE_SAMPLED_BIT &&
                        format->channel_bytes == gpp_format_sample_bytes(frame->format);
    return TRUE;
}

gboolean gpp_vulkan_find_image_planes(const GppImport *import, GppImagePlane *planes,
                                      GError **error)
{
    /* Decoders put all planes in one image. */
    const int n_memories = (int)gst_buffer_n_memory(import->buffer);
    const bool joined = n_memories == 1;
    for (int p = 0; p < import->frame.format->n_planes; p++) {
        const int index = joined ? 0 : p;
        GstMemory *memory =
            index < n_memories ? gst_buffer_peek_memory(import->buffer, index) : NULL;
        planes[p].image = (GstVulkanImageMemory *)memory;
        if (!memory || !gpp_gstvk.gst_is_vulkan_image_memory(memory) ||
            planes[p].image->device != planes[0].image->device)
            return gpp_fail(error, GPP_ERROR_FRAME,
                            "The caps say memory:VulkanImage, but plane %d is in no image of the "
                            "frame's device",
                            p);
        if (!describe_plane(&import->frame, p, joined ? p : 0, &planes[p], error))
            return FALSE;
    }
    return TRUE;
}
