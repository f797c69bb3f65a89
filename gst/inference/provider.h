/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What runs a model, which ONNX Runtime calls an execution provider, and its place on a GPU. */
#pragma once

#include <gst/gst.h>

#include "gst/inference/runtime.h"

typedef enum GppProviderKind {
    GPP_PROVIDER_AUTO,
    GPP_PROVIDER_CPU,
    GPP_PROVIDER_CUDA,
    GPP_PROVIDER_TENSORRT,
} GppProviderKind;

/* The properties of gpuinfer. */
typedef struct GppInferSettings {
    char *model, *runtime;
    GppProviderKind provider;
    GstStructure *provider_options;
    int device, n_threads;
} GppInferSettings;

typedef struct GppProvider GppProvider;

GType gpp_provider_kind_get_type(void);
const char *gpp_provider_kind_name(GppProviderKind kind);

/* Sets up a session's options for a kind that is not GPP_PROVIDER_AUTO. The error is
 * GPP_ERROR_UNAVAILABLE if the runtime lacks that provider or the machine a GPU. The result must
 * outlive the session. */
GppProvider *gpp_provider_open(const GppRuntime *ort, GppProviderKind kind,
                               const GppInferSettings *settings, OrtSessionOptions *options,
                               GError **error);
void gpp_provider_close(GppProvider *provider);

/* The GPU whose tensors it reads in place, or -1. */
int gpp_provider_device(const GppProvider *provider);
/* The CUstream, of that GPU's primary context, on which the model runs. */
gpointer gpp_provider_stream(const GppProvider *provider);

/* These go around calls into a session. The runtime changes the thread's CUDA context, and the
 * thread belongs to another element or to the application. */
gboolean gpp_provider_enter(const GppProvider *provider, GError **error);
void gpp_provider_leave(const GppProvider *provider);
