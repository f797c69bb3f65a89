/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* OpenCV's fastest calls: cvtColor, resize, split and convertTo, with nothing allocated per frame.
 * Borders are filled only once. */
#include <glib.h>
#include <opencv2/imgproc.hpp>

extern "C" {
#include "tests/benchmarks/host.h"
}

namespace
{

struct OpenCv {
    BenchWorkload workload;
    BenchLayout layout;
    GppValues values;
    cv::Rect picture;
    bool has_borders_left_to_fill;
    cv::Mat converted, scaled, planes[3];
};

const char *version()
{
    return CV_VERSION;
}

void *open_opencv(const BenchWorkload *workload)
{
    /* INTER_AREA is another filter. */
    if (workload->antialias)
        return nullptr;
    cv::setNumThreads(0);
    const GppRect picture = bench_workload_picture(workload);
    return new OpenCv{*workload,
                      bench_workload_layout(workload),
                      bench_workload_values(workload),
                      cv::Rect(picture.x, picture.y, picture.width, picture.height),
                      workload->fit == GPP_FIT_LETTERBOX,
                      {},
                      {},
                      {}};
}

cv::Mat as_rgb(OpenCv &self, const uint8_t *input)
{
    const int width = self.workload.width, height = self.workload.height;
    auto *pixels = const_cast<uint8_t *>(input);
    if (g_str_equal(self.workload.format, "RGB"))
        return cv::Mat(height, width, CV_8UC3, pixels, self.layout.stride[0]);
    cv::cvtColor(cv::Mat(height * 3 / 2, width, CV_8UC1, pixels, self.layout.stride[0]),
                 self.converted, cv::COLOR_YUV2RGB_NV12);
    return self.converted;
}

void write_tensor(OpenCv &self, const cv::Mat &region, float *tensor)
{
    const cv::Size size(self.workload.out_width, self.workload.out_height);
    cv::resize(region, self.scaled, self.picture.size(), 0, 0, cv::INTER_LINEAR);
    if (self.workload.order == GPP_ORDER_GRAY)
        cv::cvtColor(self.scaled, self.planes[0], cv::COLOR_RGB2GRAY);
    else
        cv::split(self.scaled, self.planes);

    for (int c = 0; c < gpp_order_channels(self.workload.order); c++) {
        const double gain = self.values.scale[c] / self.values.std[c];
        const double offset = -self.values.mean[c] / self.values.std[c];
        cv::Mat plane(size, CV_32FC1, tensor + c * size.area());
        if (self.has_borders_left_to_fill)
            plane = self.values.pad_color[c] * gain + offset;
        self.planes[c].convertTo(plane(self.picture), CV_32F, gain, offset);
    }
    self.has_borders_left_to_fill = false;
}

gboolean process(void *state, unsigned serial, const uint8_t *input, uint8_t *output, GError **)
{
    OpenCv &self = *static_cast<OpenCv *>(state);
    const cv::Mat rgb = as_rgb(self, input);
    if (self.workload.video) {
        const cv::Size size = self.picture.size();
        cv::resize(rgb, cv::Mat(size, CV_8UC3, output), size, 0, 0, cv::INTER_LINEAR);
        return TRUE;
    }

    const int n_slots = MAX(self.workload.n_regions, 1);
    const size_t slot_bytes = bench_workload_output_bytes(&self.workload) / n_slots;
    for (int i = 0; i < n_slots; i++) {
        const GppRect region = bench_workload_region(&self.workload, serial, i);
        write_tensor(self, rgb(cv::Rect(region.x, region.y, region.width, region.height)),
                     reinterpret_cast<float *>(output + i * slot_bytes));
    }
    return TRUE;
}

void close_opencv(void *state)
{
    delete static_cast<OpenCv *>(state);
}

} // namespace

const BenchLibrary bench_opencv = {"OpenCV", version, open_opencv, process, close_opencv};
