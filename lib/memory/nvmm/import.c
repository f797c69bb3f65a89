/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames in NVMM surfaces. Such a buffer holds a descriptor and no pixels, so it cannot fall back
 * to being read as system memory. */
#include "lib/memory/nvmm/surface.h"

/* Offered to the CPU, nvvidconv would send block-linear surfaces in place of system memory. */
guint gpp_nvmm_backends(void)
{
    return gpp_nvmm_is_installed() ? GPP_BACKEND_BIT(GPP_BACKEND_CUDA) : 0;
}

static GstCaps *surface_caps(const GstCaps *formats)
{
    const GValue *all = gst_structure_get_value(gst_caps_get_structure(formats, 0), "format");
    GValue possible = G_VALUE_INIT;
    gst_value_list_init(&possible, gst_value_list_get_size(all));
    for (guint i = 0; i < gst_value_list_get_size(all); i++)
        if (gpp_nvmm_has_format(g_value_get_string(gst_value_list_get_value(all, i))))
            gst_value_list_append_value(&possible, gst_value_list_get_value(all, i));

    GstCaps *caps = gst_caps_copy(formats);
    gst_structure_take_value(gst_caps_get_structure(caps, 0), "format", &possible);
    gst_caps_set_features(caps, 0, gst_caps_features_from_string(GPP_NVMM_FEATURE));
    return caps;
}

static int gpu_of(GstBuffer *buffer)
{
    GstMapInfo map;
    if (!buffer || !gst_buffer_map(buffer, &map, GST_MAP_READ))
        return -1;
    const GppNvmmSurface *surface = gpp_nvmm_surface_in(map.data, map.size, NULL);
    const int gpu = surface ? (int)surface->gpu : -1;
    gst_buffer_unmap(buffer, &map);
    return gpu;
}

/* NVIDIA's elements work in the primary context. */
static GppBackend *bind_to_surface(GppMemory *context, GppBackendKind kind, GstBuffer *buffer,
                                   GError **error)
{
    const int device = context->options.device;
    return gpp_cuda_bind_primary(context, device >= 0 ? device : gpu_of(buffer), error);
}

static gboolean access_pixels(GppMemory *context, GppNvmmSurface *surface, GppFrame *frame,
                              GppNvmmView **view, GError **error)
{
    g_autoptr(GError) cause = NULL;
    const bool cuda = context->backend->kind == GPP_BACKEND_CUDA;
    if (cuda && gpp_nvmm_access_for_cuda(surface, (GppCudaDevice *)context->backend->device,
                                         context, frame, view, &cause))
        return TRUE;
    if (!gpp_nvmm_access_for_cpu(surface, frame, view, cuda ? NULL : &cause))
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "%s cannot read the NVMM surface: %s. For system memory, put nvvidconv or "
                        "nvvideoconvert and a video/x-raw filter in front",
                        context->backend->name, cause->message);
    if (cuda)
        gpp_memory_note_copy(context, cause);
    return TRUE;
}

static const char *route_of(const GppBlock *block)
{
    return block->space == GPP_SPACE_CUDA_ARRAY ? "nvmm-array"
           : block->space == GPP_SPACE_CUDA     ? "nvmm"
                                                : "nvmm-mapped";
}

static void release_surface(GppImport *import)
{
    if (import->state)
        gpp_nvmm_view_unref(import->state);
    gst_buffer_unmap(import->buffer, &import->maps[0]);
}

static gboolean import_surface(GppMemory *context, const GppVideo *video, GppImport *import,
                               GError **error)
{
    GstMapInfo *map = &import->maps[0];
    if (!gst_buffer_map(import->buffer, map, GST_MAP_READ))
        return gpp_fail(error, GPP_ERROR_FRAME, "The NVMM buffer cannot be mapped");

    GppNvmmView *view;
    GppNvmmSurface *surface = gpp_nvmm_surface_in(map->data, map->size, error);
    if (!surface || !gpp_nvmm_describe(surface, &import->frame, video->states_matrix, error) ||
        !access_pixels(context, surface, &import->frame, &view, error)) {
        release_surface(import);
        return FALSE;
    }
    import->state = view;
    import->route = route_of(&import->frame.plane[0].block);
    return TRUE;
}

const GppImporter gpp_nvmm_importer = {
    .feature = GPP_NVMM_FEATURE,
    .backends = gpp_nvmm_backends,
    .caps = surface_caps,
    .ignores_caps_format = true,
    .bind = bind_to_surface,
    .import = import_surface,
    .release = release_surface,
};
