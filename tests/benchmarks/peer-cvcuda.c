/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CV-CUDA's fastest calls: CvtColor if needed, and the fused ResizeCropConvertReformat. Regions are
 * a batch of images of variable shape, which only wrap pointers into the converted frame. */
#include <cvcuda/OpCvtColor.h>
#include <cvcuda/OpResizeCropConvertReformat.h>

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/cuda-rig.h"

typedef struct Peer {
    const BenchCuda *cuda;
    BenchWorkload workload;
    BenchLayout layout;
    GppBlock rgb;
    NVCVOperatorHandle convert, resize;
    NVCVImageBatchHandle regions;
} Peer;

static void require(NVCVStatus status)
{
    if (status == NVCV_SUCCESS)
        return;
    char message[NVCV_MAX_STATUS_MESSAGE_LENGTH];
    nvcvGetLastErrorMessage(message, sizeof message);
    bench_require(g_error_new(GPP_ERROR, GPP_ERROR_DEVICE, "CV-CUDA: %s", message));
}

static NVCVTensorHandle wrap_tensor(uint64_t address, NVCVDataType type, NVCVTensorLayout layout,
                                    const int64_t shape[4])
{
    NVCVTensorData data = {.dtype = type,
                           .layout = layout,
                           .rank = 4,
                           .bufferType = NVCV_TENSOR_BUFFER_STRIDED_CUDA,
                           .buffer.strided.basePtr = (NVCVByte *)(uintptr_t)address};
    int64_t stride = type == NVCV_DATA_TYPE_F32 ? sizeof(float) : 1;
    for (int i = 3; i >= 0; stride *= shape[i--]) {
        data.shape[i] = shape[i];
        data.buffer.strided.strides[i] = stride;
    }
    NVCVTensorHandle tensor;
    require(nvcvTensorWrapDataConstruct(&data, NULL, NULL, &tensor));
    return tensor;
}

static NVCVTensorHandle wrap_bytes(uint64_t address, int width, int height, int channels)
{
    return wrap_tensor(address, NVCV_DATA_TYPE_U8, NVCV_TENSOR_NHWC,
                       (int64_t[]){1, height, width, channels});
}

static void wrap_regions(const Peer *peer, uint64_t rgb, unsigned serial)
{
    const BenchWorkload *workload = &peer->workload;
    NVCVImageHandle images[GPP_MAX_SLOTS];
    NVCVImageData data = {.format = NVCV_IMAGE_FORMAT_RGB8,
                          .bufferType = NVCV_IMAGE_BUFFER_STRIDED_CUDA,
                          .buffer.strided.numPlanes = 1};
    for (int i = 0; i < workload->n_regions; i++) {
        const GppRect region = bench_workload_region(workload, serial, i);
        const uint64_t first = rgb + (uint64_t)3 * (region.y * workload->width + region.x);
        data.buffer.strided.planes[0] = (NVCVImagePlaneStrided){
            region.width, region.height, 3 * workload->width, (NVCVByte *)(uintptr_t)first};
        require(nvcvImageWrapDataConstruct(&data, NULL, NULL, &images[i]));
    }
    require(nvcvImageBatchVarShapeClear(peer->regions));
    require(nvcvImageBatchVarShapePushImages(peer->regions, images, workload->n_regions));
    for (int i = 0; i < workload->n_regions; i++)
        require(nvcvImageDecRef(images[i], NULL));
}

static void queue_frame(const Peer *peer, uint64_t frame, uint64_t output, unsigned serial)
{
    const BenchWorkload *workload = &peer->workload;
    CUstream stream = peer->cuda->stream;
    const bool is_nv12 = g_str_equal(workload->format, "NV12");
    const uint64_t rgb = is_nv12 ? peer->rgb.handle : frame;
    NVCVTensorHandle picture = wrap_bytes(rgb, workload->width, workload->height, 3);
    if (is_nv12) {
        NVCVTensorHandle yuv = wrap_bytes(frame, workload->width, workload->height * 3 / 2, 1);
        require(cvcudaCvtColorSubmit(peer->convert, stream, yuv, picture, NVCV_COLOR_YUV2RGB_NV12));
        require(nvcvTensorDecRef(yuv, NULL));
    }

    const NVCVSize2D size = {workload->out_width, workload->out_height};
    const float scale = workload->video ? 1 : (float)bench_workload_values(workload).scale[0];
    NVCVTensorHandle tensor =
        workload->video ? wrap_bytes(output, size.w, size.h, 3)
                        : wrap_tensor(output, NVCV_DATA_TYPE_F32, NVCV_TENSOR_NCHW,
                                      (int64_t[]){MAX(workload->n_regions, 1), 3, size.h, size.w});
    if (workload->n_regions) {
        wrap_regions(peer, rgb, serial);
        require(cvcudaResizeCropConvertReformatVarShapeSubmit(
            peer->resize, stream, peer->regions, tensor, size, NVCV_INTERP_LINEAR, (int2){0},
            NVCV_CHANNEL_NO_OP, scale, 0, false));
    } else {
        require(cvcudaResizeCropConvertReformatSubmit(peer->resize, stream, picture, tensor, size,
                                                      NVCV_INTERP_LINEAR, (int2){0},
                                                      NVCV_CHANNEL_NO_OP, scale, 0, false));
    }
    require(nvcvTensorDecRef(picture, NULL));
    require(nvcvTensorDecRef(tensor, NULL));
}

static gboolean queue_frames(void *state, const BenchCudaFrames *frames, GError **error)
{
    const Peer *peer = state;
    const size_t output_bytes = bench_workload_output_bytes(&peer->workload);
    for (int i = 0; i < frames->count; i++)
        queue_frame(peer, frames->input.handle + i % frames->n_inputs * peer->layout.size,
                    frames->output.handle + i * output_bytes, frames->serial + i);
    return TRUE;
}

static void destroy_peer(void *state)
{
    Peer *peer = state;
    require(nvcvImageBatchDecRef(peer->regions, NULL));
    nvcvOperatorDestroy(peer->convert);
    nvcvOperatorDestroy(peer->resize);
    gpp_backend_release(peer->cuda->backend, &peer->rgb);
    g_free(peer);
}

BenchContender bench_cvcuda_contender(const BenchCuda *cuda, const BenchWorkload *workload)
{
    if (workload->order != GPP_ORDER_RGB || workload->antialias ||
        !bench_workload_is_plain(workload))
        return (BenchContender){"CV-CUDA"};

    Peer *peer = g_new(Peer, 1);
    *peer = (Peer){
        cuda, *workload, bench_workload_layout(workload),
        bench_cuda_alloc(cuda, (size_t)workload->width * workload->height * 3, GPP_PURPOSE_DEVICE)};
    /* The fused operator has one scale for all channels and draws no borders, so it is let off. */
    const GppRect picture = bench_workload_picture(workload);
    peer->workload.out_width = picture.width;
    peer->workload.out_height = picture.height;
    peer->workload.fit = GPP_FIT_STRETCH;
    peer->workload.imagenet = false;

    NVCVImageBatchVarShapeRequirements needs;
    require(cvcudaCvtColorCreate(&peer->convert));
    require(cvcudaResizeCropConvertReformatCreate(&peer->resize));
    require(nvcvImageBatchVarShapeCalcRequirements(MAX(workload->n_regions, 1), &needs));
    require(nvcvImageBatchVarShapeConstruct(&needs, NULL, &peer->regions));
    return bench_cuda_contender(cuda, &peer->workload,
                                (BenchCudaWork){"CV-CUDA", true, queue_frames, destroy_peer, peer},
                                bench_cuda_clock(workload));
}
