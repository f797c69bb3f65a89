/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resize, grey, a gamma curve of our own and normalisation in one kernel, from gpupreproc's steps.
 *
 *   nvcc fused-kernel.cu $(pkg-config --cflags-only-I gstreamer-gpupreproc-1.0) && ./a.out */
#include <gst/gpupreproc/pixel.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

struct Job {
    const uint8_t *rgb;
    int width, height;
    float *tensor;
    int tensor_width, tensor_height;
    GppRamp across, down;
    GppNormalizer normalizer;
};

/* The step that gpupreproc does not have: gamma 2 brightens shadows. */
__host__ __device__ static int32_t brighten(int32_t sample)
{
    return (int32_t)sqrtf((float)(sample * GPP_WHITE));
}

__host__ __device__ static float compute(const Job &job, int x, int y)
{
    const GppTap column = gpp_ramp_tap(job.across, x, job.width);
    const GppTap row = gpp_ramp_tap(job.down, y, job.height);
    int32_t rgb[3];
    for (int c = 0; c < 3; c++)
        rgb[c] = gpp_sample_bilinear(job.rgb + c, 3, 3 * job.width, column, row);
    return gpp_normalize(brighten(gpp_to_gray(rgb)), job.normalizer);
}

__global__ static void preprocess(const Job job)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
    if (x < job.tensor_width)
        job.tensor[y * job.tensor_width + x] = compute(job, x, y);
}

static void check(cudaError_t result)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(result));
        exit(EXIT_FAILURE);
    }
}

static std::vector<float> run_on_gpu(Job job)
{
    std::vector<float> result(job.tensor_width * job.tensor_height);
    const size_t frame_bytes = 3 * job.width * job.height, tensor_bytes = 4 * result.size();
    uint8_t *frame;
    check(cudaMalloc(&frame, frame_bytes));
    check(cudaMalloc(&job.tensor, tensor_bytes));
    check(cudaMemcpy(frame, job.rgb, frame_bytes, cudaMemcpyHostToDevice));
    job.rgb = frame;

    preprocess<<<dim3((job.tensor_width + 127) / 128, job.tensor_height), 128>>>(job);
    check(cudaGetLastError());

    check(cudaMemcpy(result.data(), job.tensor, tensor_bytes, cudaMemcpyDeviceToHost));
    check(cudaFree(frame));
    check(cudaFree(job.tensor));
    return result;
}

int main()
{
    int n_devices;
    if (cudaGetDeviceCount(&n_devices) != cudaSuccess || !n_devices) {
        puts("Skipped: there is no CUDA device");
        return 77;
    }

    const int width = 1280, height = 720, side = 416;
    std::vector<uint8_t> frame(3 * width * height);
    for (uint8_t &byte : frame)
        byte = (uint8_t)rand();
    const Job job = {frame.data(),
                     width,
                     height,
                     nullptr,
                     side,
                     side,
                     gpp_bilinear_ramp(width, side),
                     gpp_bilinear_ramp(height, side),
                     gpp_normalizer(1.0 / 255, 0.5, 0.25)};

    const std::vector<float> tensor = run_on_gpu(job);
    int wrong = 0;
    for (int i = 0; i < side * side; i++)
        wrong += tensor[i] != compute(job, i % side, i / side);
    printf("%d of %d elements differ from the same steps on the host\n", wrong, side * side);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
