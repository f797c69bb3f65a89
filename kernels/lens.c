/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/lens.h"

#include <math.h>

enum {
    MAX_NEWTON_STEPS = 30
};

const GppLens *gpp_lens_new(const GppLens *lens)
{
    return g_atomic_rc_box_dup(sizeof *lens, lens);
}

const GppLens *gpp_lens_ref(const GppLens *lens)
{
    return g_atomic_rc_box_acquire((gpointer)lens);
}

void gpp_lens_unref(const GppLens *lens)
{
    g_atomic_rc_box_release((gpointer)lens);
}

/* Within a pixel, since scaled sizes are rounded: 1920x1080 becomes 854x480. */
gboolean gpp_lens_check_size(const GppLens *lens, int32_t width, int32_t height, GError **error)
{
    const double mismatch = fabs((double)width * lens->height - (double)height * lens->width);
    if (mismatch < MAX(MAX(lens->width, lens->height), MAX(width, height)))
        return TRUE;
    return gpp_fail(error, GPP_ERROR_SETTINGS,
                    "image_width and image_height say %dx%d, but the frames are %dx%d, which is "
                    "another aspect; calibrate the camera in this mode",
                    lens->width, lens->height, width, height);
}

/* Both points lie in the plane at distance 1 from the camera. */
static GppPoint bend(const GppLens *lens, GppPoint p)
{
    const double *k = lens->terms;
    const double r2 = p.x * p.x + p.y * p.y;
    if (lens->is_fisheye) {
        const double radius = sqrt(r2), angle = atan(radius), a2 = angle * angle;
        const double bent = angle * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3]))));
        const double gain = radius > 0 ? bent / radius : 1;
        return (GppPoint){p.x * gain, p.y * gain};
    }
    const double gain =
        (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) / (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])));
    return (GppPoint){p.x * gain + 2 * k[2] * p.x * p.y + k[3] * (r2 + 2 * p.x * p.x),
                      p.y * gain + k[2] * (r2 + 2 * p.y * p.y) + 2 * k[3] * p.x * p.y};
}

/* Newton's method, with differences for derivatives so that it serves both models. */
static GppPoint unbend(const GppLens *lens, GppPoint bent)
{
    const double h = 1e-6;
    GppPoint p = bent;
    for (int i = 0; i < MAX_NEWTON_STEPS; i++) {
        const GppPoint at = bend(lens, p), miss = {bent.x - at.x, bent.y - at.y};
        const GppPoint right = bend(lens, (GppPoint){p.x + h, p.y});
        const GppPoint below = bend(lens, (GppPoint){p.x, p.y + h});
        const double a = right.x - at.x, b = below.x - at.x, c = right.y - at.y, d = below.y - at.y;
        const double determinant = (a * d - b * c) / h;
        /* Past the point where the model folds back, it describes no lens. */
        if (!(determinant > 0))
            break;
        if (hypot(miss.x, miss.y) < 1e-10)
            return p;
        p.x += (d * miss.x - b * miss.y) / determinant;
        p.y += (a * miss.y - c * miss.x) / determinant;
    }
    return (GppPoint){NAN, NAN};
}

static GppPoint to_calibration(const GppLens *lens, GppExtent size, GppPoint p)
{
    return (GppPoint){p.x * lens->width / size.width - 0.5, p.y * lens->height / size.height - 0.5};
}

static GppPoint from_calibration(const GppLens *lens, GppExtent size, GppPoint p)
{
    return (GppPoint){(p.x + 0.5) * size.width / lens->width,
                      (p.y + 0.5) * size.height / lens->height};
}

GppPoint gpp_lens_distort(const GppLens *lens, GppExtent size, GppPoint point)
{
    const GppPoint p =
        bend(lens, gpp_homography_apply(&lens->to_ray, to_calibration(lens, size, point)));
    return from_calibration(lens, size,
                            (GppPoint){p.x * lens->focal_length.x + lens->center.x,
                                       p.y * lens->focal_length.y + lens->center.y});
}

GppPoint gpp_lens_undistort(const GppLens *lens, GppExtent size, GppPoint point)
{
    const GppHomography from_ray = gpp_homography_invert(&lens->to_ray);
    const GppPoint p = to_calibration(lens, size, point);
    const GppPoint ray = unbend(lens, (GppPoint){(p.x - lens->center.x) / lens->focal_length.x,
                                                 (p.y - lens->center.y) / lens->focal_length.y});
    return from_calibration(lens, size, gpp_homography_apply(&from_ray, ray));
}
