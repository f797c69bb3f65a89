/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/dmabuf/egl-image.h"

#include "kernels/loader.h"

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

void *gpp_egl_image_new(const GppFrame *frame, const GppDmabufPlane *planes, GError **error)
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

void gpp_egl_image_free(void *image)
{
    egl.destroy_image(egl.display, image);
}
