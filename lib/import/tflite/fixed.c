#include "import/tflite/fixed.h"

#include <math.h>

kw_factor kw_fixed_shifted(kw_factor factor, kw_expr shift)
{
    shift = kw_add(kw_sub(factor.left, factor.right), shift);
    return kw_factor_of(kw_select(kw_lti(shift, -31), kw_like(shift, 0), factor.multiplier), shift);
}

kw_expr kw_fixed_rescale_wide(kw_expr x, kw_factor factor)
{
    kw_expr multiplier =
        kw_mini(kw_shri(kw_addi(kw_cast(KW_I64, factor.multiplier), 1 << 15), 16), INT16_MAX);
    kw_expr shift = kw_cast(KW_I64, kw_addi(kw_sub(factor.right, factor.left), 15));
    kw_expr half = kw_shl(kw_like(x, 1), kw_subi(shift, 1));
    return kw_cast(KW_I32, kw_shr(kw_add(kw_mul(x, multiplier), half), shift));
}

static int64_t greatest(int bits)
{
    return (INT64_C(1) << (bits - 1)) - 1;
}

static kw_expr widened(kw_expr x, int bits)
{
    return bits > 16 ? kw_cast(KW_I64, x) : x;
}

static kw_expr constant(kw_expr model, double real, int whole, int bits)
{
    return kw_like(model, fmin(round(ldexp(real, bits - 1 - whole)), (double)greatest(bits)));
}

kw_expr kw_fixed_multiply(kw_expr a, kw_expr b, int bits)
{
    kw_expr product = kw_addi(kw_mul(widened(a, bits), widened(b, bits)), 1 << (bits - 2));
    return kw_cast(KW_I32, kw_mini(kw_shri(product, bits - 1), greatest(bits)));
}

kw_expr kw_fixed_shift_right(kw_expr x, int shift)
{
    if (shift <= 0)
        return x;
    int64_t mask = greatest((int)kw_min64(shift, 31) + 1);
    kw_expr threshold = kw_sub(kw_integer_like(x, mask / 2), kw_shri(x, 31));
    return kw_add(kw_shri(x, shift), kw_cast(KW_I32, kw_lt(threshold, kw_andi(x, mask))));
}

kw_expr kw_fixed_shift_left(kw_expr x, int shift, int bits)
{
    kw_expr shifted = kw_shli(widened(x, bits), kw_min64(shift, bits - 1));
    return kw_cast(KW_I32, kw_maxi(kw_mini(shifted, greatest(bits)), -greatest(bits) - 1));
}

/* For a + b >= 0. */
static kw_expr half_sum(kw_expr a, kw_expr b, int bits)
{
    return kw_cast(KW_I32, kw_shri(kw_addi(kw_add(widened(a, bits), widened(b, bits)), 1), 1));
}

/* Taylor's series around -1/8, for -1/4 <= a < 0. */
static kw_expr exp_near_zero(kw_expr a, int bits)
{
    kw_expr x = kw_add(a, constant(a, 0.125, 0, bits)), centre = constant(a, exp(-0.125), 0, bits);
    kw_expr square = kw_fixed_multiply(x, x, bits);
    kw_expr higher = kw_add(kw_fixed_shift_right(kw_fixed_multiply(square, square, bits), 2),
                            kw_fixed_multiply(square, x, bits));
    higher = kw_add(kw_fixed_multiply(higher, constant(a, 1.0 / 3, 0, bits), bits), square);
    kw_expr rise = kw_fixed_multiply(centre, kw_add(x, kw_fixed_shift_right(higher, 1)), bits);
    return kw_mini(kw_add(centre, rise), greatest(bits));
}

/* Each bit of the argument from 1/4 up multiplies the result by a constant. */
kw_expr kw_fixed_exp(kw_expr x, int whole, int bits)
{
    int point = bits - 1 - whole, quarter = 1 << (point - 2);
    kw_expr small = kw_subi(kw_andi(x, quarter - 1), quarter), rest = kw_sub(small, x);
    kw_expr y = exp_near_zero(kw_shli(small, whole), bits);
    for (int power = -2; power < whole && power < 5; power++) {
        kw_expr scaled = kw_fixed_multiply(y, constant(x, exp(-ldexp(1, power)), 0, bits), bits);
        y = kw_select(kw_eqi(kw_andi(rest, INT64_C(1) << (point + power)), 0), y, scaled);
    }
    if (whole > 5)
        y = kw_select(kw_lt(x, constant(x, -32, whole, bits)), kw_like(x, 0), y);
    return kw_select(kw_eqi(x, 0), constant(x, 1, 0, bits), y);
}

/* 2 / (1 + a) with 2 whole bits, by three of Newton's steps. */
static kw_expr two_over_one_plus(kw_expr a, int bits)
{
    kw_expr half = half_sum(a, constant(a, 1, 0, bits), bits);
    kw_expr x = kw_add(constant(a, 48.0 / 17, 2, bits),
                       kw_fixed_multiply(half, constant(a, -32.0 / 17, 2, bits), bits));
    for (int step = 0; step < 3; step++) {
        kw_expr error = kw_sub(constant(a, 1, 2, bits), kw_fixed_multiply(half, x, bits));
        x = kw_add(x, kw_fixed_shift_left(kw_fixed_multiply(x, error, bits), 2, bits));
    }
    return x;
}

static kw_expr one_over_one_plus(kw_expr a, int bits)
{
    return kw_fixed_shift_left(two_over_one_plus(a, bits), 1, bits);
}

/* `positive` is an odd function's value at |x|, and `sum` that at x and -x together. */
static kw_expr mirrored(kw_expr x, kw_expr positive, kw_expr sum, kw_expr at_zero)
{
    return kw_select(kw_eqi(x, 0), at_zero,
                     kw_select(kw_lti(x, 0), kw_sub(sum, positive), positive));
}

kw_expr kw_fixed_tanh(kw_expr x, int whole, int bits)
{
    kw_expr decay = kw_fixed_exp(kw_min(x, kw_neg(x)), whole + 1, bits), zero = kw_like(x, 0);
    kw_expr y = kw_sub(two_over_one_plus(decay, bits), constant(x, 1, 2, bits));
    return mirrored(x, kw_fixed_shift_left(y, 2, bits), zero, zero);
}

kw_expr kw_fixed_logistic(kw_expr x, int whole, int bits)
{
    return mirrored(x, one_over_one_plus(kw_fixed_exp(kw_min(x, kw_neg(x)), whole, bits), bits),
                    constant(x, 1, 0, bits), constant(x, 0.5, 0, bits));
}

kw_factor kw_fixed_reciprocal(kw_expr x, int whole)
{
    kw_expr zeros = kw_unary(KW_X_CLZ, x);
    return kw_factor_of(one_over_one_plus(kw_andi(kw_shl(x, zeros), INT32_MAX), 32),
                        kw_subi(zeros, whole));
}

/* Five of Newton's steps from 1, with 3 whole bits, on the integer scaled by a power of 4. */
kw_factor kw_fixed_inverse_root(kw_expr integer)
{
    kw_expr pairs = kw_subi(kw_shri(kw_subi(kw_unary(KW_X_CLZ, integer), 1), 1), 1);
    kw_expr scaled =
        kw_select(kw_lti(pairs, 0), kw_shri(integer, 2), kw_shl(integer, kw_muli(pairs, 2)));
    kw_expr half = kw_fixed_shift_right(kw_shri(scaled, 1), 1), x = constant(integer, 1, 3, 32);
    for (int step = 0; step < 5; step++) {
        kw_expr cube = kw_fixed_multiply(kw_fixed_multiply(x, x, 32), x, 32);
        x = kw_sub(kw_fixed_multiply(constant(x, 1.5, 3, 32), x, 32),
                   kw_fixed_multiply(half, kw_fixed_shift_left(cube, 6, 32), 32));
        x = kw_fixed_shift_left(x, 3, 32);
    }
    x = kw_fixed_multiply(x, constant(x, sqrt(0.5), 0, 32), 32);
    kw_expr shift = kw_subi(pairs, 11), is_small = kw_lei(integer, 1);
    return kw_factor_of(kw_select(is_small, kw_like(x, INT32_MAX), kw_shl(x, kw_maxi(shift, 0))),
                        kw_select(is_small, kw_like(x, 0), kw_mini(shift, 0)));
}

static kw_expr times(kw_expr x, double real)
{
    return kw_fixed_multiply(x, constant(x, real, 0, 32), 32);
}

/* Splits off a power of 2 in steps of a half, and takes a rational function of the rest. */
kw_expr kw_fixed_log(kw_expr x, int whole)
{
    const double root = sqrt(sqrt(2));
    kw_expr quarter = constant(x, 0.25, 6, 32), top = kw_like(x, whole);
    kw_expr spare = kw_subi(kw_unary(KW_X_CLZ, x), 1),
            more_spare = kw_subi(kw_unary(KW_X_CLZ, times(x, sqrt(0.5))), 1);
    kw_expr rest = kw_cast(
        KW_I32,
        kw_min(kw_cast(KW_I64, kw_fixed_shift_left(times(kw_shl(x, spare), sqrt(0.5)), 1, 32)),
               kw_shl(kw_cast(KW_I64, x), kw_cast(KW_I64, more_spare))));
    kw_expr power = kw_max(kw_add(kw_shli(kw_subi(kw_sub(top, spare), 1), 25), quarter),
                           kw_sub(kw_shli(kw_sub(top, more_spare), 25), quarter));
    kw_expr centre = constant(x, 1 / root, 0, 32), q = kw_muli(kw_sub(rest, centre), 2);
    kw_expr square = kw_fixed_multiply(q, q, 32);
    kw_expr above = kw_add(kw_fixed_multiply(q, rest, 32),
                           times(kw_fixed_multiply(q, square, 32), 11.0 / 240 * root));
    kw_expr inner =
        kw_add(kw_add(constant(x, 2 / root - root, 0, 32), q), times(square, root / 20));
    kw_expr below =
        kw_add(kw_fixed_multiply(half_sum(rest, centre, 32), inner, 32), times(q, root / 4));
    kw_expr ratio =
        kw_fixed_multiply(kw_fixed_shift_right(above, 6), one_over_one_plus(below, 32), 32);
    return kw_fixed_shift_left(kw_add(times(power, log(2)), ratio), 1, 32);
}
