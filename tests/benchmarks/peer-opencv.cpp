/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* OpenCV's fastest calls: cvtColor; resize, warpAffine or remap; split and convertTo, with nothing
 * allocated per frame. Borders are filled, and the maps of a lens made, only once. */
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
    cv::Mat converted, scaled, planes[3], maps[2];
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

/* In fixed point, which remap() takes fastest. OpenCV counts pixel centres as whole numbers. */
void make_maps(OpenCv &self, const GppMapping &mapping)
{
    cv::Mat_<cv::Vec2f> map(self.picture.size());
    for (int y = 0; y < map.rows; y++) {
        for (int x = 0; x < map.cols; x++) {
            const GppPoint at = gpp_mapping_point_to_frame(&mapping, GppPoint{x + 0.5, y + 0.5});
            map(y, x) = cv::Vec2d(at.x - 0.5, at.y - 0.5);
        }
    }
    cv::convertMaps(map, cv::noArray(), self.maps[0], self.maps[1], CV_16SC2);
}

void resample(OpenCv &self, const cv::Mat &rgb, const GppMapping &mapping)
{
    if (mapping.lens) {
        if (self.maps[0].empty())
            make_maps(self, mapping);
        cv::remap(rgb, self.scaled, self.maps[0], self.maps[1], cv::INTER_LINEAR);
    } else if (mapping.kind == GPP_MAPPING_QUAD) {
        const cv::Matx33d to_frame = cv::Matx33d(1, 0, -0.5, 0, 1, -0.5, 0, 0, 1) *
                                     cv::Matx33d(&mapping.quad.m[0][0]) *
                                     cv::Matx33d(1, 0, 0.5, 0, 1, 0.5, 0, 0, 1);
        cv::warpAffine(rgb, self.scaled, to_frame.get_minor<2, 3>(0, 0), self.picture.size(),
                       cv::INTER_LINEAR | cv::WARP_INVERSE_MAP);
    } else {
        const GppRect crop = mapping.crop;
        cv::resize(rgb(cv::Rect(crop.x, crop.y, crop.width, crop.height)), self.scaled,
                   self.picture.size(), 0, 0, cv::INTER_LINEAR);
    }
}

void write_tensor(OpenCv &self, float *tensor)
{
    const cv::Size size(self.workload.out_width, self.workload.out_height);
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
        GppLens lens;
        resample(self, rgb, bench_workload_mapping(&self.workload, serial, i, &lens));
        write_tensor(self, reinterpret_cast<float *>(output + i * slot_bytes));
    }
    return TRUE;
}

void close_opencv(void *state)
{
    delete static_cast<OpenCv *>(state);
}

} // namespace

const BenchLibrary bench_opencv = {"OpenCV", version, open_opencv, process, close_opencv};
