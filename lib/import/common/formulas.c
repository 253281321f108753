#include "import/common/formulas.h"

#include <math.h>

/* By squaring. Beyond the exponent 63, only the powers of 0, 1 and -1 are representable. */
static kw_expr integer_power(kw_expr base, kw_expr exponent)
{
    kw_expr one = kw_like(base, 1), power = one, square = base;
    kw_expr parity = kw_andi(exponent, 1);
    kw_expr bits =
        kw_select(kw_within(exponent, kw_like(exponent, 64)), exponent, kw_addi(parity, 62));
    for (int bit = 0; bit < 6; bit++, square = kw_mul(square, square))
        power = kw_mul(power, kw_select(kw_eqi(kw_andi(bits, 1 << bit), 0), one, square));
    kw_expr vanishes = kw_and(kw_lti(exponent, 0), kw_not(kw_eq(kw_unary(KW_X_ABS, base), one)));
    return kw_select(vanishes, kw_like(base, 0), power);
}

kw_expr kw_power(kw_expr base, kw_expr exponent)
{
    if (!kw_is_float(base->type) && !kw_is_float(exponent->type))
        return integer_power(base, kw_cast(KW_I64, exponent));
    kw_dtype wide = kw_is_float(base->type) ? kw_compute_type(base->type) : KW_F64;
    kw_expr x = kw_cast(wide, base), y = kw_cast(wide, exponent), result;
    if (y == kw_like(y, 3))
        result = kw_mul(kw_mul(x, x), x);
    else if (y == kw_like(y, 0.5))
        result = kw_select(kw_eq(x, kw_like(y, -INFINITY)), kw_like(y, INFINITY),
                           kw_unary(KW_X_ABS, kw_unary(KW_X_SQRT, x)));
    else
        result = kw_binary(KW_X_POW, x, y);
    return kw_cast(base->type, result);
}

kw_expr kw_modulo(kw_expr a, kw_expr b)
{
    if (!kw_is_float(a->type))
        return kw_mod(a, b);
    kw_expr rest = kw_binary(KW_X_REM, a, b), zero = kw_like(a, 0);
    return kw_select(kw_and(kw_not(kw_eq(rest, zero)), kw_xor(kw_lt(rest, zero), kw_lt(b, zero))),
                     kw_add(rest, b), rest);
}

kw_expr kw_floor_quotient(kw_expr a, kw_expr b)
{
    if (!kw_is_float(a->type))
        return kw_floordiv(a, b);
    /* A rounded quotient may be whole where the exact one is just below. */
    kw_expr quotient = kw_div(a, b), whole = kw_unary(KW_X_FLOOR, quotient);
    kw_expr excess = kw_mul(kw_fma(kw_neg(whole), b, a), b);
    return kw_select(kw_and(kw_eq(whole, quotient), kw_lt(excess, kw_like(a, 0))),
                     kw_sub(whole, kw_like(a, 1)), whole);
}

kw_expr kw_softplus(kw_expr x)
{
    return kw_add(kw_max(x, kw_like(x, 0)),
                  kw_unary(KW_X_LOG1P, kw_unary(KW_X_EXP, kw_neg(kw_unary(KW_X_ABS, x)))));
}

kw_expr kw_gelu(kw_expr x, bool by_tanh)
{
    if (!by_tanh)
        return kw_unary(KW_X_GELU, x);
    /* (1 + tanh u) / 2 is sigmoid 2u. */
    double factor = 2 * sqrt(2 / M_PI);
    kw_expr slope = kw_add(kw_mul(kw_like(x, factor * 0.044715), kw_mul(x, x)), kw_like(x, factor));
    return kw_mul(x, kw_unary(KW_X_SIGMOID, kw_mul(slope, x)));
}
