/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libEGL, and the driver's functions for images. */
#include "tests/check/memory/cuda/doubles/doubles.h"

/* The real headers, against which the declarations of the plugin are thus checked. */
#define EGL_NO_X11
#include <cudaEGL.h>

void (*during_registration)(void);

static char nvidia_device, other_device, display;

static bool has_context(void)
{
    CUcontext context;
    CUDA_MUST(cuCtxGetCurrent, &context);
    return context != NULL;
}

static CUresult register_image(CUgraphicsResource *resource, EGLImageKHR image, unsigned flags)
{
    if (!has_context() || flags || !call_succeeds("cuGraphicsEGLRegisterImage"))
        return CUDA_ERROR_INVALID_VALUE;
    if (during_registration)
        during_registration();
    g_atomic_int_inc(&((EglImage *)image)->registrations);
    *resource = image;
    return CUDA_SUCCESS;
}

static CUresult unregister_image(CUgraphicsResource resource)
{
    g_assert_true(has_context());
    g_assert_cmpint(g_atomic_int_add(&((EglImage *)resource)->registrations, -1), >, 0);
    call_succeeds("cuGraphicsUnregisterResource");
    return CUDA_SUCCESS;
}

static CUresult get_frame(CUeglFrame *frame, CUgraphicsResource resource, unsigned index,
                          unsigned level)
{
    const Image *image = ((EglImage *)resource)->image;
    const bool arrays = image->storage == STORAGE_ARRAYS;
    if (!call_succeeds("cuGraphicsResourceGetMappedEglFrame"))
        return CUDA_ERROR_NOT_MAPPED;
    *frame = (CUeglFrame){
        .width = image->width,
        .height = image->height,
        .pitch = arrays ? 0 : image->pitch[0],
        .planeCount = image->n_planes,
        .frameType = arrays ? CU_EGL_FRAME_TYPE_ARRAY : CU_EGL_FRAME_TYPE_PITCH,
    };
    for (int p = 0; p < image->n_planes; p++)
        frame->frame.pPitch[p] =
            arrays ? (void *)image->arrays[p] : (void *)(image->device + image->offset[p]);
    return CUDA_SUCCESS;
}

static CUresult get_level(CUarray *array, CUmipmappedArray mipmap, unsigned level)
{
    Image *image = (Image *)mipmap;
    *array = image->n_planes == 1 ? image->arrays[0] : (CUarray)image;
    return call_succeeds("cuMipmappedArrayGetLevel") ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult get_plane(CUarray *plane, CUarray array, unsigned index)
{
    *plane = ((Image *)array)->arrays[index];
    return CUDA_SUCCESS;
}

static EGLBoolean query_devices(EGLint most, EGLDeviceEXT *devices, EGLint *count)
{
    devices[0] = &other_device;
    devices[1] = &nvidia_device;
    *count = 2;
    return EGL_TRUE;
}

static EGLBoolean query_device_attribute(EGLDeviceEXT device, EGLint name, EGLAttrib *value)
{
    *value = 0;
    return device == &nvidia_device && name == EGL_CUDA_DEVICE_NV;
}

static EGLDisplay get_platform_display(EGLenum kind, void *device, const EGLint *attributes)
{
    return kind == EGL_PLATFORM_DEVICE_EXT && device == &nvidia_device ? &display : EGL_NO_DISPLAY;
}

static EGLBoolean initialize(EGLDisplay chosen, EGLint *major, EGLint *minor)
{
    return chosen == &display;
}

static EGLint get_error(void)
{
    return EGL_BAD_MATCH;
}

static EGLint attribute(const EGLint *attributes, EGLint name)
{
    for (; *attributes != EGL_NONE; attributes += 2)
        if (*attributes == name)
            return attributes[1];
    return -1;
}

static bool describes_plane(const EGLint *attributes, const Image *image, int plane)
{
    static const EGLint names[3][5] = {
        {EGL_DMA_BUF_PLANE0_FD_EXT, EGL_DMA_BUF_PLANE0_OFFSET_EXT, EGL_DMA_BUF_PLANE0_PITCH_EXT,
         EGL_DMA_BUF_PLANE0_MODIFIER_LO_EXT, EGL_DMA_BUF_PLANE0_MODIFIER_HI_EXT},
        {EGL_DMA_BUF_PLANE1_FD_EXT, EGL_DMA_BUF_PLANE1_OFFSET_EXT, EGL_DMA_BUF_PLANE1_PITCH_EXT,
         EGL_DMA_BUF_PLANE1_MODIFIER_LO_EXT, EGL_DMA_BUF_PLANE1_MODIFIER_HI_EXT},
        {EGL_DMA_BUF_PLANE2_FD_EXT, EGL_DMA_BUF_PLANE2_OFFSET_EXT, EGL_DMA_BUF_PLANE2_PITCH_EXT,
         EGL_DMA_BUF_PLANE2_MODIFIER_LO_EXT, EGL_DMA_BUF_PLANE2_MODIFIER_HI_EXT},
    };
    const EGLint *name = names[plane];
    return dmabuf_image(attribute(attributes, name[0])) == image &&
           attribute(attributes, name[1]) == (EGLint)image->offset[plane] &&
           attribute(attributes, name[2]) == (EGLint)image->pitch[plane] &&
           !attribute(attributes, name[3]) && !attribute(attributes, name[4]);
}

/* It knows one format for each number of planes: RGBA, NV12 and I420. */
static EGLImageKHR create_image(EGLDisplay chosen, EGLContext context, EGLenum target,
                                EGLClientBuffer buffer, const EGLint *attributes)
{
    static const char *const fourccs[] = {"AB24", "NV12", "YU12"};
    Image *image = dmabuf_image(attribute(attributes, EGL_DMA_BUF_PLANE0_FD_EXT));
    bool valid = image && chosen == &display && !context && target == EGL_LINUX_DMA_BUF_EXT &&
                 attribute(attributes, EGL_WIDTH) == image->width &&
                 attribute(attributes, EGL_HEIGHT) == image->height &&
                 attribute(attributes, EGL_LINUX_DRM_FOURCC_EXT) ==
                     (EGLint)GST_STR_FOURCC(fourccs[image->n_planes - 1]);
    for (int p = 0; valid && p < MIN(image->n_planes, 3); p++)
        valid = describes_plane(attributes, image, p);
    return valid && call_succeeds("eglCreateImageKHR") ? egl_image_new(image) : EGL_NO_IMAGE_KHR;
}

static EGLBoolean destroy_image(EGLDisplay chosen, EGLImageKHR image)
{
    egl_image_free(image);
    return call_succeeds("eglDestroyImageKHR");
}

static gpointer get_proc_address(const char *name)
{
    const Replacement *replacement = egl_replacements;
    while (replacement->name && !g_str_equal(replacement->name, name))
        replacement++;
    return replacement->function;
}

const Replacement egl_replacements[] = {
    {"cuGraphicsEGLRegisterImage", register_image},
    {"cuGraphicsUnregisterResource", unregister_image},
    {"cuGraphicsResourceGetMappedEglFrame", get_frame},
    {"cuMipmappedArrayGetLevel", get_level},
    {"cuArrayGetPlane", get_plane},
    {"eglGetProcAddress", get_proc_address},
    {"eglInitialize", initialize},
    {"eglGetError", get_error},
    {"eglQueryDevicesEXT", query_devices},
    {"eglQueryDeviceAttribEXT", query_device_attribute},
    {"eglGetPlatformDisplayEXT", get_platform_display},
    {"eglCreateImageKHR", create_image},
    {"eglDestroyImageKHR", destroy_image},
    {NULL},
};
