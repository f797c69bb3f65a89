/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/homography.h"

#include <complex.h>
#include <math.h>

#define FARTHEST_CORNER 0x1p28
/* In square pixels, of the triangle at each corner. */
#define LEAST_AREA 1e-6
/* In pixels. Sines and cosines leave a rotated box this far from a parallelogram, at most. */
#define ROUNDING_NOISE 1e-7

GppPoint gpp_homography_apply(const GppHomography *homography, GppPoint point)
{
    const double(*m)[3] = homography->m;
    const double w = m[2][0] * point.x + m[2][1] * point.y + m[2][2];
    if (!(w > 0))
        return (GppPoint){NAN, NAN};
    return (GppPoint){(m[0][0] * point.x + m[0][1] * point.y + m[0][2]) / w,
                      (m[1][0] * point.x + m[1][1] * point.y + m[1][2]) / w};
}

GppHomography gpp_homography_compose(const GppHomography *outer, const GppHomography *inner)
{
    GppHomography both = {0};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            for (int i = 0; i < 3; i++)
                both.m[row][column] += outer->m[row][i] * inner->m[i][column];
    return both;
}

static double cofactor(const GppHomography *h, int row, int column)
{
    const int r1 = (row + 1) % 3, r2 = (row + 2) % 3, c1 = (column + 1) % 3, c2 = (column + 2) % 3;
    return h->m[r1][c1] * h->m[r2][c2] - h->m[r1][c2] * h->m[r2][c1];
}

GppHomography gpp_homography_invert(const GppHomography *homography)
{
    GppHomography inverse;
    double determinant = 0;
    for (int column = 0; column < 3; column++)
        determinant += homography->m[0][column] * cofactor(homography, 0, column);
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            inverse.m[column][row] = cofactor(homography, row, column) / determinant;
    return inverse;
}

bool gpp_homography_is_finite(const GppHomography *homography)
{
    double sum = 0;
    for (int i = 0; i < 9; i++)
        sum += fabs(homography->m[i / 3][i % 3]);
    return isfinite(sum);
}

static GppPoint minus(GppPoint a, GppPoint b)
{
    return (GppPoint){a.x - b.x, a.y - b.y};
}

static double cross(GppPoint a, GppPoint b)
{
    return a.x * b.y - a.y * b.x;
}

/* The bottom row, (g, h, 1), follows from how far the fourth corner is from completing a
 * parallelogram. The other rows then put three corners in place. */
static GppHomography from_unit_square(const GppQuad *quad)
{
    const GppPoint *p = quad->corner;
    const GppPoint skew = minus(minus(p[2], p[3]), minus(p[1], p[0]));
    const GppPoint right = minus(p[1], p[2]), bottom = minus(p[3], p[2]);
    const bool affine = fabs(skew.x) + fabs(skew.y) < ROUNDING_NOISE;
    const double g = affine ? 0 : cross(skew, bottom) / cross(right, bottom);
    const double h = affine ? 0 : cross(right, skew) / cross(right, bottom);
    return (GppHomography){{
        {p[1].x * (1 + g) - p[0].x, p[3].x * (1 + h) - p[0].x, p[0].x},
        {p[1].y * (1 + g) - p[0].y, p[3].y * (1 + h) - p[0].y, p[0].y},
        {g, h, 1},
    }};
}

GppHomography gpp_homography_to_quad(GppRect rect, const GppQuad *quad)
{
    const GppHomography to_unit_square = {{
        {1.0 / rect.width, 0, -(double)rect.x / rect.width},
        {0, 1.0 / rect.height, -(double)rect.y / rect.height},
        {0, 0, 1},
    }};
    const GppHomography to_quad = from_unit_square(quad);
    return gpp_homography_compose(&to_quad, &to_unit_square);
}

bool gpp_quad_is_usable(const GppQuad *quad)
{
    const GppPoint *p = quad->corner;
    int clockwise = 0, anticlockwise = 0;
    for (int i = 0; i < 4; i++) {
        if (!(fabs(p[i].x) < FARTHEST_CORNER && fabs(p[i].y) < FARTHEST_CORNER))
            return false;
        const double area = cross(minus(p[(i + 1) % 4], p[i]), minus(p[(i + 3) % 4], p[i])) / 2;
        clockwise += area > LEAST_AREA;
        anticlockwise += area < -LEAST_AREA;
    }
    return clockwise == 4 || anticlockwise == 4;
}

/* Without the last digits' noise, which would break ties in rounded sizes either way. */
static double longer_of(GppPoint a, GppPoint b)
{
    const double length = sqrt(MAX(a.x * a.x + a.y * a.y, b.x * b.x + b.y * b.y));
    return rint(length * 1e9) / 1e9;
}

GppExtent gpp_quad_extent(const GppQuad *quad)
{
    const GppPoint *p = quad->corner;
    return (GppExtent){longer_of(minus(p[0], p[1]), minus(p[3], p[2])),
                       longer_of(minus(p[0], p[3]), minus(p[1], p[2]))};
}

static const GppPoint about_center[4] = {{-0.5, -0.5}, {0.5, -0.5}, {0.5, 0.5}, {-0.5, 0.5}};

GppQuad gpp_quad_grow(const GppQuad *quad, double across, double down)
{
    const GppHomography to_quad = from_unit_square(quad);
    GppQuad grown;
    for (int i = 0; i < 4; i++)
        grown.corner[i] = gpp_homography_apply(
            &to_quad, (GppPoint){0.5 + about_center[i].x * across, 0.5 + about_center[i].y * down});
    return grown;
}

/* As complex numbers, a similarity is one multiplication and one addition. */
static double complex to_complex(GppPoint p)
{
    return p.x + p.y * I;
}

static GppQuad similar_rectangle(GppExtent size, double complex factor, double complex center)
{
    GppQuad quad;
    for (int i = 0; i < 4; i++) {
        const GppPoint corner = {about_center[i].x * size.width, about_center[i].y * size.height};
        const double complex moved = center + factor * to_complex(corner);
        quad.corner[i] = (GppPoint){creal(moved), cimag(moved)};
    }
    return quad;
}

GppQuad gpp_quad_of_rotated_box(GppPoint center, GppExtent size, double radians)
{
    return similar_rectangle(size, cos(radians) + sin(radians) * I, to_complex(center));
}

GppQuad gpp_quad_of_landmarks(const GppPoint *landmarks, const GppPoint *targets, int n_points,
                              double template_scale, GppExtent output)
{
    double complex from_mean = 0, to_mean = 0, correlation = 0;
    double spread = 0;
    for (int i = 0; i < n_points; i++) {
        from_mean += to_complex(landmarks[i]);
        to_mean += to_complex(targets[i]);
    }
    from_mean /= n_points;
    to_mean *= template_scale / n_points;
    for (int i = 0; i < n_points; i++) {
        const double complex from = to_complex(landmarks[i]) - from_mean;
        correlation += conj(from) * (to_complex(targets[i]) * template_scale - to_mean);
        spread += creal(conj(from) * from);
    }

    /* spread / correlation, without the library's slow division. */
    const double complex back =
        conj(correlation) * (spread / creal(conj(correlation) * correlation));
    const double complex half_pixel = 0.5 + 0.5 * I;
    const double complex middle = (output.width + output.height * I) / 2 - half_pixel;
    return similar_rectangle(output, back, from_mean + back * (middle - to_mean) + half_pixel);
}
