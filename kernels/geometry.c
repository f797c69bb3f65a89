/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/geometry.h"

#include <math.h>

GppFlips gpp_orientation_flips(GppOrientation orientation)
{
    static const GppFlips flips[] = {
        [GPP_ORIENTATION_IDENTITY] = {0},
        [GPP_ORIENTATION_90R] = {.transpose = true, .flip_y = true},
        [GPP_ORIENTATION_180] = {.flip_x = true, .flip_y = true},
        [GPP_ORIENTATION_90L] = {.transpose = true, .flip_x = true},
        [GPP_ORIENTATION_HORIZ] = {.flip_x = true},
        [GPP_ORIENTATION_VERT] = {.flip_y = true},
        [GPP_ORIENTATION_UL_LR] = {.transpose = true},
        [GPP_ORIENTATION_UR_LL] = {.transpose = true, .flip_x = true, .flip_y = true},
    };
    return flips[orientation];
}

bool gpp_rect_clip(GppRect rect, GppRect bounds, GppRect *clipped)
{
    const int32_t left = MAX(rect.x, bounds.x), top = MAX(rect.y, bounds.y);
    const int64_t right = MIN((int64_t)rect.x + rect.width, (int64_t)bounds.x + bounds.width);
    const int64_t bottom = MIN((int64_t)rect.y + rect.height, (int64_t)bounds.y + bounds.height);
    if (right <= left || bottom <= top)
        return false;
    *clipped = (GppRect){left, top, (int32_t)(right - left), (int32_t)(bottom - top)};
    return true;
}

GppExtent gpp_shown_extent(GppRect crop, double pixel_aspect, GppOrientation orientation)
{
    const double width = crop.width * pixel_aspect, height = crop.height;
    if (gpp_orientation_flips(orientation).transpose)
        return (GppExtent){height, width};
    return (GppExtent){width, height};
}

static double round_size(double size, GppRounding rounding)
{
    return MAX(gpp_round(size, rounding), 1);
}

static GppExtent scaled_extent(const GppScaling *scaling, GppExtent shown, GppExtent box)
{
    const double w = shown.width, h = shown.height;
    const GppRounding rounding = scaling->rounding;

    if (scaling->rule.kind != GPP_SIZE_NONE)
        return gpp_size_by_rule(&scaling->rule, shown);
    if (scaling->fit == GPP_FIT_STRETCH)
        return box;
    if (scaling->fit == GPP_FIT_HEIGHT)
        return (GppExtent){MIN(round_size(box.height * w / h, rounding), box.width), box.height};
    if (scaling->fit == GPP_FIT_LETTERBOX) {
        const double ratio = MIN(box.width / w, box.height / h);
        return (GppExtent){round_size(w * ratio, rounding), round_size(h * ratio, rounding)};
    }
    if (box.width * h >= box.height * w)
        return (GppExtent){box.width, round_size(box.width * h / w, rounding)};
    return (GppExtent){round_size(box.height * w / h, rounding), box.height};
}

static int32_t anchored_offset(int32_t spare, GppAnchor anchor)
{
    if (anchor == GPP_ANCHOR_TOP_LEFT)
        return 0;
    if (anchor == GPP_ANCHOR_CENTER_EVEN && spare < 0)
        return (int32_t)nearbyint(spare / 2.0);
    return spare / 2;
}

gboolean gpp_fit_picture(const GppScaling *scaling, GppExtent shown, int width, int height,
                         GppRect *scaled, GError **error)
{
    const GppExtent box = {scaling->fit_width ? scaling->fit_width : width,
                           scaling->fit_height ? scaling->fit_height : height};
    const GppExtent size = scaled_extent(scaling, shown, box);

    /* Only an absurd pixel aspect ratio gets here. */
    if (MAX(size.width, size.height) > INT32_MAX / 2)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "fit=crop would scale the picture to %.0fx%.0f, past the limit of %d; "
                        "check the pixel-aspect-ratio",
                        size.width, size.height, INT32_MAX / 2);

    scaled->width = (int32_t)size.width;
    scaled->height = (int32_t)size.height;
    scaled->x = anchored_offset(width - scaled->width, scaling->anchor);
    scaled->y = anchored_offset(height - scaled->height, scaling->anchor);
    return TRUE;
}
