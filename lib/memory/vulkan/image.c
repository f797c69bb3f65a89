/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* memory:VulkanImage, read in place through a view of each plane. */
#include "lib/memory/vulkan/library.h"

/* How the planes lie in the images */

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

/* The record of an image's last use */

/* The recorded masks are not read: from 1.24 they may hold bits that only synchronization2 takes.
 */
VkImageMemoryBarrier gpp_vulkan_image_transition(const GstVulkanImageMemory *image,
                                                 VkImageLayout layout)
{
    return (VkImageMemoryBarrier){
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT,
        .oldLayout = image->barrier.image_layout,
        .newLayout = layout,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image->image,
        .subresourceRange = image->barrier.subresource_range,
    };
}

VkSemaphore gpp_vulkan_image_semaphore(const GstVulkanImageMemory *image, uint64_t *value)
{
#if GST_CHECK_VERSION(1, 24, 0)
    *value = image->barrier.parent.semaphore_value;
    return image->barrier.parent.semaphore;
#else
    *value = 0;
    return VK_NULL_HANDLE;
#endif
}

/* These masks are valid on any kind of queue that the next user may have. */
void gpp_vulkan_image_note_read(GstVulkanImageMemory *image, VkImageLayout layout)
{
    image->barrier.image_layout = layout;
    image->barrier.parent.pipeline_stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    image->barrier.parent.access_flags = VK_ACCESS_MEMORY_READ_BIT;
#if GST_CHECK_VERSION(1, 24, 0)
    if (image->barrier.parent.semaphore)
        image->barrier.parent.semaphore_value++;
#endif
}

/* The importer */

/* What GStreamer puts in images intact; all other formats can come in buffers. Before 1.24,
 * vulkanupload aborts on the rest. In 1.28 it writes a third plane over the second, gives YUY2
 * texels of twice the size, and has no grey images. */
#define COMMON_FORMATS "NV12, NV21, RGBA, BGRA, RGBx, BGRx, ARGB, ABGR, xRGB, xBGR, RGB, BGR"
#if GST_CHECK_VERSION(1, 24, 0)
#define FORMATS COMMON_FORMATS ", NV16, P010_10LE"
#else
#define FORMATS COMMON_FORMATS ", I420, YV12, Y42B, Y444, YUY2, UYVY, GRAY8, GRAY16_LE, GRAY16_BE"
#endif

static GstCaps *image_caps(const GstCaps *formats)
{
    g_autoptr(GstCaps) possible = gst_caps_from_string("video/x-raw, format={ " FORMATS " }");
    GstCaps *caps = gst_caps_make_writable(gst_caps_intersect(possible, (GstCaps *)formats));
    gst_caps_set_features_simple(
        caps, gst_caps_features_from_string(GST_CAPS_FEATURE_MEMORY_VULKAN_IMAGE));
    return caps;
}

static gboolean is_same_view(GstVulkanImageView *view, gpointer data)
{
    const VkImageViewCreateInfo *a = &view->create_info, *b = data;
    return a->format == b->format && a->viewType == b->viewType && a->flags == b->flags &&
           !memcmp(&a->components, &b->components, sizeof a->components) &&
           !memcmp(&a->subresourceRange, &b->subresourceRange, sizeof a->subresourceRange);
}

/* The image keeps its views, so a pool's images get one each. */
static GstVulkanImageView *find_or_make_view(const GppImagePlane *plane)
{
    GstVulkanImageMemory *image = plane->image;
    VkImageViewCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = image->image,
        .viewType = VK_IMAGE_VIEW_TYPE_2D,
        .format = image->create_info.format,
        .components.r = plane->blue_first ? VK_COMPONENT_SWIZZLE_B : VK_COMPONENT_SWIZZLE_R,
        .components.b = plane->blue_first ? VK_COMPONENT_SWIZZLE_R : VK_COMPONENT_SWIZZLE_B,
        .subresourceRange = {plane->aspect, 0, 1, 0, 1},
    };
    GstVulkanImageView *view =
        gpp_gstvk.gst_vulkan_image_memory_find_view(image, is_same_view, &info);
    if (!view && (view = gpp_gstvk.gst_vulkan_image_view_new(image, &info)))
        gpp_gstvk.gst_vulkan_image_memory_add_view(image, view);
    return view;
}

static void release_views(GppImport *import)
{
    for (int p = 0; p < import->n_maps; p++)
        gst_vulkan_image_view_unref(import->plane_state[p]);
}

static gboolean check_sampleable(const GppImport *import, const GppImagePlane *planes,
                                 GError **error)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every format has a plane */
    if (!gpp_vulkan_backend_is_on(import->backend, planes[0].image->device))
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE,
                        "their Vulkan images are on another device than %s", import->backend->name);
    for (int p = 0; p < import->frame.format->n_planes; p++)
        if (!planes[p].sampleable)
            return gpp_fail(
                error, GPP_ERROR_UNAVAILABLE,
                "%s cannot be sampled exactly from an image of VkFormat %d with usage 0x%x",
                import->frame.format->name, planes[p].image->create_info.format,
                planes[p].image->usage);
    return TRUE;
}

static gboolean import_images(GppMemory *context, const GppVideo *video, GppImport *import,
                              GError **error)
{
    GppImagePlane planes[GPP_MAX_PLANES] = {0};
    if (!gpp_gst_vulkan_load(error) || !gpp_vulkan_find_image_planes(import, planes, error) ||
        !check_sampleable(import, planes, error))
        return FALSE;

    for (int p = 0; p < import->frame.format->n_planes; p++) {
        GstVulkanImageView *view = find_or_make_view(&planes[p]);
        if (!view) {
            release_views(import);
            return gpp_fail(error, GPP_ERROR_UNAVAILABLE, "the driver makes no view of plane %d",
                            p);
        }
        import->plane_state[import->n_maps++] = view;
        import->frame.plane[p].block = gpp_gst_vulkan_view_block(view, GPP_VULKAN_SAMPLING_LAYOUT);
    }
    import->route = "vulkan-image";
    return TRUE;
}

static void claim_images(GppImport *import)
{
    for (int p = 0; p < import->n_maps; p++)
        gpp_vulkan_claim_image(import->backend,
                               (GstVulkanImageMemory *)gst_buffer_peek_memory(import->buffer, p));
}

static void drop_claims(GppImport *import)
{
    gpp_vulkan_drop_claims(import->backend);
}

const GppImporter gpp_vulkan_image_importer = {
    .feature = GST_CAPS_FEATURE_MEMORY_VULKAN_IMAGE,
    .kindred_feature = GST_CAPS_FEATURE_MEMORY_VULKAN_BUFFER,
    .backends = gpp_gst_vulkan_input_backends,
    .caps = image_caps,
    .bind = gpp_vulkan_bind_input,
    .import = import_images,
    .before_job = claim_images,
    .after_job = drop_claims,
    .release = release_views,
    .fallback = &gpp_vulkan_image_copier,
};
