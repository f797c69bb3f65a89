/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The ways through memory that the self-test tries, as parts of launch lines. */
#pragma once

#include <gst/gst.h>

/* In a launch line, this stands for nvvidconv where there is one, and else for nvvideoconvert. */
#define NVMM_CONVERTER "$converter"
/* The timing holds on to a few frames. */
#define NVMM_DECODER "nvv4l2decoder num-extra-surfaces=4"

typedef enum RouteFlags {
    ROUTE_CAMERA = 1 << 0,
    /* Its surfaces are registered with CUDA, so it is tried with `cache-surfaces` too. */
    ROUTE_REGISTERS = 1 << 1,
    /* Each surface is mapped and unmapped beside us and after us, as nv3dsink does it. */
    ROUTE_DISPLAYED = 1 << 2,
    /* The producer gives JPEG, which NVIDIA's decoder takes to our element. That has to find out by
     * itself that the frames are full-range BT.601. The CPU gets them from another decoder, since
     * a download would convert them by their label, so they need only be close. */
    ROUTE_JPEG = 1 << 3,
    /* Its frames go through nvstreammux and gpudspreproc. */
    ROUTE_DEEPSTREAM = 1 << 4,
    /* It only gives the CPU's time, and proves nothing. */
    ROUTE_BASELINE = 1 << 5,
} RouteFlags;

typedef struct Route {
    const char *name;
    const char *producer;
    /* What gives the CPU the producer's frames in system memory. NULL gives the CPU a producer of
     * its own, which leaves the first one free to use the pool that it is offered. */
    const char *download;
    const char *backend;
    /* Caps and elements after ours. A tensor is made unless they begin with video caps. */
    const char *consumer;
    RouteFlags flags;
} Route;

/* The last has no name. */
extern const Route routes[];
