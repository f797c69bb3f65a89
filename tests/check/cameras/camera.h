/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network camera on the loopback address, for tests and benchmarks. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>

/* What a client needs for its JPEG. */
#define CAMERA_ELEMENTS "rtspsrc rtpjpegdepay jpegdec"

typedef struct Camera {
    /* These may change between starts. Its picture is red. */
    int width, height, rate;
    bool udp_only, h264;
    const char *user, *password;

    int port;
    char *uri;
    GSocket *reservation; /* keeps the port for this camera while it is down */
    GSubprocess *server;
} Camera;

/* The program that GPP_TEST_CAMERA names, or NULL if there is none. */
const char *camera_program(void);

/* It is down, and would send 32x16 frames at that rate. */
Camera *camera_new(int rate);
void camera_free(Camera *camera);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Camera, camera_free)

/* Returns once it is listening. */
void camera_start(Camera *camera);
void camera_kill(Camera *camera);
/* A frozen camera keeps its connections and takes new ones, and answers none. */
void camera_freeze(Camera *camera, bool frozen);
