/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stand-ins for a Jetson's libraries, over a real GPU's memory, and a spy on the CUDA driver.
 *
 * The program defines g_module_symbol() itself, and so sees every driver function that the plugin
 * or libgstcuda looks up. */
#pragma once

#include <gst/gst.h>

#include "tests/check/picture.h"
#include "tests/cuda-call.h"

typedef enum Platform {
    PLATFORM_DISCRETE,
    PLATFORM_ORIN, /* integrated; reaches surfaces and dma-bufs through EGL */
    PLATFORM_THOR, /* integrated; through CUDA buffers and external memory */
} Platform;

/* For back ends that are opened afterwards. */
extern Platform platform;
/* NULL with no GPU. */
extern CUcontext primary_context;

/* Counts a call, unless it is one that is to fail. */
bool call_succeeds(const char *function);
int calls_to(const char *function);
/* Until it is called with NULL. */
void fail_calls_to(const char *function);
/* Checks that everything that was made or mapped is gone, and starts afresh. */
void reset_doubles(void);

/* Optional: is called by cuGraphicsEGLRegisterImage(). */
extern void (*during_registration)(void);

/* What calls_to() knows all of the driver's copy functions as. */
#define ANY_COPY "cuMemcpy"
#define TENSOR_ALLOCATION "cuMemAlloc of a tensor"

typedef struct Replacement {
    const char *name;
    gpointer function;
} Replacement;

extern const Replacement egl_replacements[], dmabuf_replacements[];
/* The driver's own function behind a replacement. */
#define REAL(function) ((__typeof__(function) *)real_driver_function(G_STRINGIFY(function)))
gpointer real_driver_function(const char *name);

typedef enum Storage {
    STORAGE_HOST,
    STORAGE_PINNED,
    STORAGE_MANAGED,
    STORAGE_PITCHED,
    STORAGE_ARRAYS,
} Storage;

/* A picture in such memory, with padded rows and gaps between planes. It serves as a
 * CUmipmappedArray too. */
typedef struct Image {
    Storage storage;
    int width, height, n_planes;
    size_t pitch[3], offset[3], row_bytes[3], rows[3], size;
    uint8_t *host; /* for the GPU's memory, a copy */
    CUdeviceptr device;
    CUarray arrays[3];
    gint references;
} Image;

Image *image_new(const RefPicture *picture, Storage storage);
void image_write(Image *image, const RefPicture *picture);
/* Brings `host` up to date, without waiting for any stream of the plugin's. */
void image_read(Image *image);
void image_unref(Image *image);

/* Also serves as a CUgraphicsResource. Like a real one, it keeps its pixels' memory alive. */
typedef struct EglImage {
    Image *image;
    gint registrations;
} EglImage;

EglImage *egl_image_new(Image *image);
/* CUDA must have let go of it. */
void egl_image_free(gpointer egl_image);

/* A dma-buf that stands for pitched memory. Its buffer owns the image, which is also returned. */
GstBuffer *dmabuf_new(const RefPicture *picture, Image **image);
void dmabuf_write(GstBuffer *buffer, Image *image, const RefPicture *picture);
/* NULL unless dmabuf_new() made that file. */
Image *dmabuf_image(int fd);
