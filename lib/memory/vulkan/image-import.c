/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* memory:VulkanImage, read in place through a view of each plane. */
#include "lib/memory/vulkan/image-copy.h"
#include "lib/memory/vulkan/image-planes.h"
#include "lib/memory/vulkan/loan.h"
#include "lib/memory/vulkan/routes.h"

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

static gboolean import_images(GppRouteContext *context, const GppVideo *video, GppImport *import,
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
