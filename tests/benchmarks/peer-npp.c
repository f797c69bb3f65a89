/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NPP's chain: NV12 to RGB if needed, resize, convert, multiply, subtract, split into planes. */
#include <nppi.h>

#include "tests/benchmarks/cuda-rig.h"
#include "tests/cuda-call.h"

typedef struct Chain {
    const BenchCuda *cuda;
    BenchWorkload workload;
    BenchLayout layout;
    GppRect picture;
    NppStreamContext context;
    GppBlock rgb, resized, floats;
    float gain[3], offset[3];
} Chain;

/* Negative results are errors, and positive ones warnings. */
#define NPP_CALL(error, function, ...)       \
    (function(__VA_ARGS__) >= NPP_SUCCESS || \
     gpp_fail(error, GPP_ERROR_DEVICE, "%s failed", #function))

static void *pointer(GppBlock block, size_t offset)
{
    return (void *)(uintptr_t)(block.handle + offset);
}

static gboolean convert_nv12(const Chain *chain, const Npp8u *frame, GError **error)
{
    /* BT.601, limited range. The last column is added first. */
    static const Npp32f twist[3][4] = {
        {1.164f, 0, 1.596f, -16}, {1.164f, -0.392f, -0.813f, -128}, {1.164f, 2.017f, 0, -128}};
    const Npp8u *planes[] = {frame, frame + chain->layout.offset[1]};
    int strides[] = {(int)chain->layout.stride[0], (int)chain->layout.stride[1]};
    const NppiSize size = {chain->workload.width, chain->workload.height};
    return NPP_CALL(error, nppiNV12ToRGB_8u_ColorTwist32f_P2C3R_Ctx, planes, strides,
                    pointer(chain->rgb, 0), size.width * 3, size, twist, chain->context);
}

static gboolean resize(const Chain *chain, const Npp8u *rgb, int stride, GppRect region, Npp8u *to,
                       GError **error)
{
    const GppRect picture = chain->picture;
    const int to_stride = chain->workload.out_width * 3;
    return NPP_CALL(
        error, nppiResize_8u_C3R_Ctx, rgb + region.y * stride + region.x * 3, stride,
        (NppiSize){region.width, region.height}, (NppiRect){0, 0, region.width, region.height},
        to + picture.y * to_stride + picture.x * 3, to_stride,
        (NppiSize){picture.width, picture.height}, (NppiRect){0, 0, picture.width, picture.height},
        chain->workload.antialias ? NPPI_INTER_SUPER : NPPI_INTER_LINEAR, chain->context);
}

static gboolean normalize(const Chain *chain, Npp32f *tensor, GError **error)
{
    const NppiSize size = {chain->workload.out_width, chain->workload.out_height};
    const int row = size.width * (int)sizeof(float), plane = size.width * size.height;
    Npp32f *floats = pointer(chain->floats, 0);
    Npp32f *const planes[] = {tensor, tensor + plane, tensor + 2 * plane};
    return NPP_CALL(error, nppiConvert_8u32f_C3R_Ctx, pointer(chain->resized, 0), size.width * 3,
                    floats, 3 * row, size, chain->context) &&
           NPP_CALL(error, nppiMulC_32f_C3IR_Ctx, chain->gain, floats, 3 * row, size,
                    chain->context) &&
           NPP_CALL(error, nppiSubC_32f_C3IR_Ctx, chain->offset, floats, 3 * row, size,
                    chain->context) &&
           NPP_CALL(error, nppiCopy_32f_C3P3R_Ctx, floats, 3 * row, planes, row, size,
                    chain->context);
}

static gboolean queue_frame(const Chain *chain, const Npp8u *frame, Npp8u *output, unsigned serial,
                            GError **error)
{
    const BenchWorkload *workload = &chain->workload;
    const bool nv12 = g_str_equal(workload->format, "NV12");
    if (nv12 && !convert_nv12(chain, frame, error))
        return FALSE;

    const Npp8u *rgb = nv12 ? pointer(chain->rgb, 0) : frame;
    const int stride = nv12 ? workload->width * 3 : (int)chain->layout.stride[0];
    const int n_slots = MAX(workload->n_regions, 1);
    for (int n = 0; n < n_slots; n++, output += bench_workload_output_bytes(workload) / n_slots) {
        Npp8u *resized = workload->video ? output : pointer(chain->resized, 0);
        if (!resize(chain, rgb, stride, bench_workload_region(workload, serial, n), resized,
                    error) ||
            (!workload->video && !normalize(chain, (Npp32f *)output, error)))
            return FALSE;
    }
    return TRUE;
}

static gboolean queue_chain(void *state, const BenchCudaFrames *frames, GError **error)
{
    const Chain *chain = state;
    const size_t output_bytes = bench_workload_output_bytes(&chain->workload);
    for (int i = 0; i < frames->count; i++)
        if (!queue_frame(chain, pointer(frames->input, i % frames->n_inputs * chain->layout.size),
                         pointer(frames->output, i * output_bytes), frames->serial + i, error))
            return FALSE;
    return TRUE;
}

static void destroy_chain(void *state)
{
    Chain *chain = state;
    gpp_backend_release(chain->cuda->backend, &chain->rgb);
    gpp_backend_release(chain->cuda->backend, &chain->resized);
    gpp_backend_release(chain->cuda->backend, &chain->floats);
    g_free(chain);
}

static int attribute(CUdevice device, CUdevice_attribute which)
{
    int value;
    CUDA_MUST(cuDeviceGetAttribute, &value, which, device);
    return value;
}

static NppStreamContext describe_stream(const BenchCuda *cuda)
{
    const CUdevice device = gpp_cuda_device(cuda->backend);
    return (NppStreamContext){
        cuda->stream,
        device,
        attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
        attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
        attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
        attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
        CU_STREAM_NON_BLOCKING,
    };
}

BenchContender bench_npp_contender(const BenchCuda *cuda, const BenchWorkload *workload)
{
    if (workload->order != GPP_ORDER_RGB || !bench_workload_is_plain(workload))
        return (BenchContender){"NPP"};

    const size_t elements = (size_t)workload->out_width * workload->out_height * 3;
    Chain *chain = g_new(Chain, 1);
    *chain = (Chain){
        cuda,
        *workload,
        bench_workload_layout(workload),
        bench_workload_picture(workload),
        describe_stream(cuda),
        bench_cuda_alloc(cuda, (size_t)workload->width * workload->height * 3, GPP_PURPOSE_DEVICE),
        bench_cuda_alloc(cuda, elements, GPP_PURPOSE_DEVICE),
        bench_cuda_alloc(cuda, elements * sizeof(float), GPP_PURPOSE_DEVICE),
    };
    const GppValues values = bench_workload_values(workload);
    for (int c = 0; c < 3; c++) {
        chain->gain[c] = (float)(values.scale[c] / values.std[c]);
        chain->offset[c] = (float)(values.mean[c] / values.std[c]);
    }
    /* A letterbox's borders are drawn once. */
    CUDA_MUST(cuMemsetD8Async, chain->resized.handle, (uint8_t)values.pad_color[0], elements,
              cuda->stream);
    return bench_cuda_contender(cuda, workload,
                                (BenchCudaWork){"NPP", true, queue_chain, destroy_chain, chain},
                                bench_cuda_clock(workload));
}
