/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the tests of CUDA's routes share. */
#pragma once

#include "lib/memory/cuda-tensor-memory.h"
#include "tests/check/elements/pipeline.h"
#include "tests/check/memory/cuda/doubles/nvbufsurface.h"

#define CUDA_TENSOR "other/tensors(memory:CUDATensor)"
#define CUDA_MEMORY "memory:CUDAMemory"
#define NVMM "memory:NVMM"
#define SCALER "gpupreproc width=48 height=40"

void add_tensor_tests(TCase *tests);
void add_capture_tests(TCase *tests);
void add_frame_tests(TCase *tests);
void add_decoder_tests(TCase *tests);
void add_descriptor_tests(TCase *tests);
void add_surface_tests(TCase *tests);
void add_dmabuf_tests(TCase *tests);

/* NULL unless the program was given one. */
extern const SurfaceDouble *surfaces;
Surface *surface_of(GstBuffer *buffer);
/* Surfaces that decoders make of 4:4:4, 4:2:2 and 12-bit streams give the CPU's bytes. */
void check_deep_surfaces(int mem_type, int layout);

/* Different noise for every number. */
RefPicture *numbered_noise(const char *format, int number);
/* What the rig makes of that noise in NV12. Begin with number 0. */
GstBuffer *process_numbered(Rig *rig, int number);
void set_input_in(GstHarness *harness, const char *memory, const RefPicture *picture);

/* What one element, written as for gst-launch, makes of the picture on the CPU. */
GstBuffer *cpu_result(const char *element, const RefPicture *picture, const char *fields);
void check_as_cpu(GstBuffer *tensor, const char *element, const RefPicture *picture);
/* All buffers of a pipeline that runs on the CPU behind `source`. */
GPtrArray *cpu_results(const char *source, const char *elements);

/* Also checks `bytes-copied`, which is 0 unless a route ends in "+copy". */
void check_routes(GstElement *element, const char *input, const char *output);
/* Takes the bus's one warning. */
void check_one_warning(Rig *rig, const char *words);

/* `frames` hold the `pictures`, in the given memory. Takes them. */
void check_batch_of_two(const char *const memory[2], GstBuffer *frames[2],
                        RefPicture *const pictures[2]);
/* Cuts the frame into more tiles than one tensor holds. Takes it. */
void check_regions_of(const char *memory, GstBuffer *frame, const RefPicture *picture);

/* Holds up a stream of the current context. */
void delay_stream(CUstream stream);

/* A consumer with a stream in the primary context. */
typedef struct Consumer Consumer;
Consumer *consumer_new(void);
void consumer_free(Consumer *consumer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Consumer, consumer_free)
/* Queues a read of the tensor, perhaps after a delay, and gives it up at once. Takes it. */
void consumer_take(Consumer *consumer, GstBuffer *tensor, bool slowly);
/* What that read gave. */
GstBuffer *consumer_result(Consumer *consumer, int number);
/* Read n gave what SCALER makes of numbered_noise(format, n). */
void consumer_check_all(Consumer *consumer, const char *format);
