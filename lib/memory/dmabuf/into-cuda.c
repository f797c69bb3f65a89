/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* On Thor each dma-buf becomes external memory, which is kept. On Orin the frame becomes an
 * EGLImage, anew each time. Discrete GPUs are left out: an import there can succeed and yet read
 * the wrong pages. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "kernels/loader.h"
#include "lib/memory/cuda/cuda.h"
#include "lib/memory/dmabuf/dmabuf.h"

#define EGL_WORKS "dmabuf-egl-works"

enum {
    HANDLE_TYPE_DMABUF_FD = 9 /* from CUDA 13 */
};

/* dma-bufs as EGLImages on the first NVIDIA GPU, whatever DISPLAY says */

enum {
    EGL_NONE = 0x3038,
    EGL_HEIGHT = 0x3056,
    EGL_WIDTH = 0x3057,
    EGL_PLATFORM_DEVICE_EXT = 0x313f,
    EGL_CUDA_DEVICE_NV = 0x323a,
    EGL_LINUX_DMA_BUF_EXT = 0x3270,
    EGL_LINUX_DRM_FOURCC_EXT = 0x3271,
    EGL_DMA_BUF_PLANE0_FD_EXT = 0x3272,          /* then offset and pitch, then the next plane's */
    EGL_DMA_BUF_PLANE0_MODIFIER_LO_EXT = 0x3443, /* then the high half, then the next plane's */
    MOST_DEVICES = 16,
    MOST_ATTRIBUTES = 3 + 5 * GPP_MAX_PLANES,
};

typedef struct Egl {
    void *(*get_proc_address)(const char *name);
    unsigned (*initialize)(void *display, int *major, int *minor);
    int (*get_error)(void);

    unsigned (*query_devices)(int most, void **devices, int *count);
    unsigned (*query_device_attribute)(void *device, int name, intptr_t *value);
    void *(*get_platform_display)(unsigned platform, void *device, const int *attributes);
    void *(*create_image)(void *display, void *context, unsigned target, void *buffer,
                          const int *attributes);
    unsigned (*destroy_image)(void *display, void *image);

    void *display; /* never terminated, as the whole process shares it */
} Egl;

static Egl egl;

static bool find_extensions(void)
{
    return (egl.query_devices = egl.get_proc_address("eglQueryDevicesEXT")) &&
           (egl.query_device_attribute = egl.get_proc_address("eglQueryDeviceAttribEXT")) &&
           (egl.get_platform_display = egl.get_proc_address("eglGetPlatformDisplayEXT")) &&
           (egl.create_image = egl.get_proc_address("eglCreateImageKHR")) &&
           (egl.destroy_image = egl.get_proc_address("eglDestroyImageKHR"));
}

/* Mesa's devices may be listed too. Failing one that says it has CUDA, the first is tried. */
static void *nvidia_device(void)
{
    void *devices[MOST_DEVICES];
    int count = 0;
    if (!egl.query_devices(MOST_DEVICES, devices, &count) || !count)
        return NULL;
    for (int i = 0; i < count; i++) {
        intptr_t ordinal;
        if (egl.query_device_attribute(devices[i], EGL_CUDA_DEVICE_NV, &ordinal))
            return devices[i];
    }
    return devices[0];
}

static gboolean open_display(GError **error)
{
    void *device = find_extensions() ? nvidia_device() : NULL;
    egl.display = device ? egl.get_platform_display(EGL_PLATFORM_DEVICE_EXT, device, NULL) : NULL;
    if (egl.display && egl.initialize(egl.display, NULL, NULL))
        return TRUE;
    return gpp_fail(error, GPP_ERROR_UNAVAILABLE, "EGL has no display on a GPU (error 0x%x)",
                    egl.get_error());
}

static gboolean load(GError **error)
{
    static const char *const libraries[] = {"libEGL.so.1", NULL};
    static const GppSymbol symbols[] = {
        {"eglGetProcAddress", (void *)&egl.get_proc_address},
        {"eglInitialize", (void *)&egl.initialize},
        {"eglGetError", (void *)&egl.get_error},
        {NULL},
    };
    static GppLibrary library = {"EGL library", "Install libegl1", libraries, symbols,
                                 open_display};
    return gpp_library_load(&library, error);
}

/* DRM names packed pixels from the highest byte down. */
static int drm_fourcc(const GppFormat *format)
{
    static const char *const codes[][2] = {
        {"NV12", "NV12"}, {"NV21", "NV21"}, {"NV16", "NV16"},  {"I420", "YU12"},
        {"YV12", "YV12"}, {"Y42B", "YU16"}, {"Y444", "YU24"},  {"YUY2", "YUYV"},
        {"UYVY", "UYVY"}, {"YVYU", "YVYU"}, {"RGBA", "AB24"},  {"BGRA", "AR24"},
        {"RGBx", "XB24"}, {"BGRx", "XR24"}, {"GRAY8", "R8  "}, {"P010_10LE", "P010"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
        if (g_str_equal(codes[i][0], format->name))
            return (int)GST_STR_FOURCC(codes[i][1]);
    return 0;
}

static int *add_attribute(int *end, int name, int value)
{
    *end++ = name;
    *end++ = value;
    *end = EGL_NONE;
    return end;
}

static gboolean list_attributes(const GppFrame *frame, const GppDmabufPlane *planes, int *end,
                                GError **error)
{
    const int fourcc = drm_fourcc(frame->format);
    if (!fourcc)
        return gpp_fail(error, GPP_ERROR_FRAME, "EGL takes no %s", frame->format->name);
    end = add_attribute(end, EGL_WIDTH, frame->width);
    end = add_attribute(end, EGL_HEIGHT, frame->height);
    end = add_attribute(end, EGL_LINUX_DRM_FOURCC_EXT, fourcc);
    for (int p = 0; p < frame->format->n_planes; p++) {
        if (planes[p].stride <= 0 || planes[p].offset > G_MAXINT)
            return gpp_fail(error, GPP_ERROR_FRAME, "EGL takes no plane at %zu with stride %td",
                            planes[p].offset, planes[p].stride);
        end = add_attribute(end, EGL_DMA_BUF_PLANE0_FD_EXT + 3 * p, planes[p].fd);
        end = add_attribute(end, EGL_DMA_BUF_PLANE0_FD_EXT + 3 * p + 1, (int)planes[p].offset);
        end = add_attribute(end, EGL_DMA_BUF_PLANE0_FD_EXT + 3 * p + 2, (int)planes[p].stride);
        /* Unless told that it is linear, NVIDIA's driver may assume its own tiling. */
        end = add_attribute(end, EGL_DMA_BUF_PLANE0_MODIFIER_LO_EXT + 2 * p, 0);
        end = add_attribute(end, EGL_DMA_BUF_PLANE0_MODIFIER_LO_EXT + 2 * p + 1, 0);
    }
    return TRUE;
}

static void *new_egl_image(const GppFrame *frame, const GppDmabufPlane *planes, GError **error)
{
    int attributes[2 * MOST_ATTRIBUTES + 1];
    if (!list_attributes(frame, planes, attributes, error) || !load(error))
        return NULL;
    void *image = egl.create_image(egl.display, NULL, EGL_LINUX_DMA_BUF_EXT, NULL, attributes);
    if (!image)
        g_set_error(error, GPP_ERROR, GPP_ERROR_DEVICE, "eglCreateImageKHR failed (error 0x%x)",
                    egl.get_error());
    return image;
}

static void free_egl_image(void *image)
{
    egl.destroy_image(egl.display, image);
}

/* The import */

/* An atomic GRcBox, made in one of the two ways. */
typedef struct Imported {
    GppBackend *backend;
    CUexternalMemory memory;
    CUdeviceptr address;
    void *image;
    CUgraphicsResource resource;
} Imported;

static Imported *new_imported(GppBackend *backend)
{
    Imported *imported = g_atomic_rc_box_new0(Imported);
    imported->backend = gpp_backend_ref(backend);
    return imported;
}

static void clear_imported(gpointer data)
{
    Imported *imported = data;
    const gboolean pushed = gpp_cuda_push(gpp_cuda_context(imported->backend), NULL);
    if (imported->address)
        GPP_CUDA_CALL_OR_LOG(cuMemFree, imported->address);
    if (imported->memory)
        GPP_CUDA_CALL_OR_LOG(cuDestroyExternalMemory, imported->memory);
    if (imported->resource)
        GPP_CUDA_CALL_OR_LOG(cuGraphicsUnregisterResource, imported->resource);
    if (pushed)
        gpp_cuda_pop();
    g_clear_pointer(&imported->image, free_egl_image);
    gpp_backend_unref(imported->backend);
}

static void unref_imported(gpointer imported)
{
    g_atomic_rc_box_release_full(imported, clear_imported);
}

static void release_planes(GppImport *import)
{
    for (int p = 0; p < import->n_maps; p++)
        unref_imported(import->plane_state[p]);
    import->n_maps = 0;
}

static gboolean map_external(const GppDmabufPlane *plane, Imported *imported, GError **error)
{
    const CUDA_EXTERNAL_MEMORY_HANDLE_DESC file = {
        .type = (CUexternalMemoryHandleType)HANDLE_TYPE_DMABUF_FD,
        .handle.fd = fcntl(plane->fd, F_DUPFD_CLOEXEC, 0),
        .size = plane->fd_size,
    };
    const CUDA_EXTERNAL_MEMORY_BUFFER_DESC whole = {.size = plane->fd_size};
    CUexternalMemory memory;
    CUdeviceptr address;
    if (file.handle.fd < 0)
        return gpp_fail(error, GPP_ERROR_DEVICE, "its descriptor cannot be duplicated: %s",
                        g_strerror(errno));
    /* Only success hands the descriptor over. */
    if (!GPP_CUDA_CALL(error, cuImportExternalMemory, &memory, &file)) {
        close(file.handle.fd);
        return FALSE;
    }
    imported->memory = memory;
    if (!GPP_CUDA_CALL(error, cuExternalMemoryGetMappedBuffer, &address, memory, &whole))
        return FALSE;
    imported->address = address;
    return TRUE;
}

static gboolean import_external(GppMemory *context, const GppDmabufPlane *planes, GppImport *import,
                                GError **error)
{
    for (int p = 0; p < import->frame.format->n_planes; p++) {
        Imported *cached = gpp_dmabuf_cache_find(context, &planes[p], unref_imported);
        Imported *imported = cached ? cached : new_imported(context->backend);
        import->plane_state[import->n_maps++] = imported;
        if (!cached && !map_external(&planes[p], imported, error)) {
            release_planes(import);
            return FALSE;
        }
        if (!cached)
            gpp_dmabuf_cache_add(context, &planes[p], imported, unref_imported);
        const GppBlock block = {GPP_SPACE_CUDA, NULL, imported->address, planes[p].fd_size};
        import->frame.plane[p] = (GppPlane){block, planes[p].offset, planes[p].stride};
    }
    return TRUE;
}

static gboolean import_through_egl(GppMemory *context, const GppDmabufPlane *planes,
                                   GppImport *import, GError **error)
{
    GppFrame *frame = &import->frame;
    for (int p = 0; p < frame->format->n_planes; p++)
        frame->plane[p].stride = planes[p].stride;

    Imported *imported = new_imported(context->backend);
    import->plane_state[import->n_maps++] = imported;
    imported->image = new_egl_image(frame, planes, error);
    if (!imported->image ||
        !gpp_cuda_egl_register(imported->image, frame, frame->plane, &imported->resource, error)) {
        release_planes(import);
        return FALSE;
    }
    g_datalist_set_data(&context->state, EGL_WORKS, GINT_TO_POINTER(TRUE));
    return TRUE;
}

static gboolean import_planes(GppMemory *context, const GppDmabufPlane *planes, GppImport *import,
                              GError **error)
{
    g_autoptr(GError) refusal = NULL;
    const gboolean imported = (!g_datalist_get_data(&context->state, EGL_WORKS) &&
                               import_external(context, planes, import, &refusal)) ||
                              import_through_egl(context, planes, import, error);
    if (!imported && refusal)
        g_prefix_error(error, "%s, and ", refusal->message);
    return imported;
}

static bool is_tegra(void)
{
    return !access("/dev/nvmap", F_OK);
}

static bool is_integrated(GppBackend *backend)
{
    return backend->device->unified_memory;
}

const GppDmabufGpu gpp_dmabuf_cuda = {
    .is_likely = is_tegra,
    .is_able = is_integrated,
    .import = import_planes,
    .release = release_planes,
};
