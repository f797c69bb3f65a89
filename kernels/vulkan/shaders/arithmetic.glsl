/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* kernels/arithmetic.h in GLSL, without 64-bit integers. */

const int SAMPLE_BITS = 6;
const int WHITE = 255 << SAMPLE_BITS;
const int LINEAR_BITS = 14;
const int MATRIX_BITS = 13;
const int GRAY_BITS = 15;
const ivec3 GRAY_WEIGHTS = ivec3(9798, 19235, 3735);
const int LOW_BITS = 7;

struct Tap {
    int index, next, weight;
};

/* A number in 32.32 fixed point. */
struct Fixed {
    uint fraction;
    int whole;
};

Fixed add_steps(Fixed start, Fixed step, int count)
{
    uint whole, fraction, carry;
    umulExtended(step.fraction, uint(count), whole, fraction);
    fraction = uaddCarry(fraction, start.fraction, carry);
    return Fixed(fraction, start.whole + step.whole * count + int(whole + carry));
}

/* Without weight the next sample is this one again, so that it need not exist. */
Tap find_tap(GppVulkanAxis axis, int i)
{
    const Fixed position =
        add_steps(Fixed(axis.start_fraction, axis.start), Fixed(axis.step_fraction, axis.step), i);
    const bool between = uint(position.whole) < uint(axis.last);

    Tap tap;
    tap.index = clamp(position.whole, 0, axis.last);
    tap.weight = between ? int(position.fraction >> (32 - LINEAR_BITS)) & task.weight_mask : 0;
    tap.next = tap.index + min(tap.weight, 1);
    return tap;
}

uint apply_window(uint stored)
{
    const uint bounds = task.window_low_and_span, scale = task.window_mask_and_factor;
    const int above = int(stored & scale & 0xffff) - int(bounds & 0xffff);
    return uint(clamp(above, 0, int(bounds >> 16))) * (scale >> 16);
}

int widen_word(uint word)
{
    if (task.big_endian != 0)
        word = (word & 0xff) << 8 | (word >> 8 & 0xff);
    if (WINDOWED_BYTES != 0)
        word = apply_window(word);
    return int((word << task.word_shift & task.word_mask) * task.word_gain >> 16);
}

/* With `widening` bits, widens and interpolates in one step. */
ivec3 lerp(ivec3 value, ivec3 next, int weight, int widening)
{
    const int bits = LINEAR_BITS - widening;
    return (value * ((1 << LINEAR_BITS) - weight) + (next * weight + (1 << (bits - 1)))) >> bits;
}

/* Wide sums may pass 32 bits, so they take the high and the low bits of samples apart. */
struct Sum {
    ivec3 high, low;
};

const Sum EMPTY_SUM = Sum(ivec3(0), ivec3(0));

void accumulate(inout Sum sum, ivec3 samples, int weight)
{
    if (WIDE_SUMS) {
        sum.high += (samples >> LOW_BITS) * weight;
        samples &= (1 << LOW_BITS) - 1;
    }
    sum.low += samples * weight;
}

ivec3 round_sum(Sum sum, int bits)
{
    return (sum.high + ((sum.low + (1 << (bits - 1))) >> LOW_BITS)) >> (bits - LOW_BITS);
}

ivec3 round_byte_sum(ivec3 sum, int bits)
{
    return (sum + (1 << (bits - SAMPLE_BITS - 1))) >> (bits - SAMPLE_BITS);
}

ivec3 yuv_to_color(ivec3 yuv)
{
    const ivec3 sums = yuv.x * task.luma + ivec3(task.offset_0, task.offset_1, task.offset_2) +
                       yuv.y * ivec3(0, task.middle_from_1, task.last_from_1) +
                       yuv.z * ivec3(task.first_from_2, task.middle_from_2, 0);
    return clamp(sums >> MATRIX_BITS, 0, WHITE);
}

ivec3 to_color(ivec3 samples)
{
    if (task.has_matrix != 0)
        return yuv_to_color(samples);
    return clamp(task.family == GPP_VULKAN_FAMILY_GRAY ? samples.xxx : samples, 0, WHITE);
}

int to_gray(ivec3 rgb)
{
    const ivec3 shares = rgb * GRAY_WEIGHTS;
    return (shares.r + shares.g + shares.b + (1 << (GRAY_BITS - 1))) >> GRAY_BITS;
}

/* packHalf2x16() may round any way it likes. Beside a half, a float32's last bit is worth as much
 * as a subnormal float16's, so adding one rounds those. */
uint half_from_float_bits(uint bits)
{
    const uint magnitude = bits & 0x7fffffff;
    precise const float beside_half = uintBitsToFloat(magnitude) + 0.5;
    const uint subnormal = floatBitsToUint(beside_half) - floatBitsToUint(0.5);
    const uint normal = (magnitude - (112 << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
    return (bits >> 16 & 0x8000) | (magnitude < 113 << 23 ? subnormal : normal);
}
