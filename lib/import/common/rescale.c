#include "import/common/rescale.h"

#include <math.h>

void kw_fixed_split(double real, int32_t *out_multiplier, int *out_shift)
{
    int shift = 0;
    double multiplier = round(ldexp(frexp(fmin(fmax(real, -0x1p30), 0x1.fffffffcp30), &shift), 31));
    if (fabs(multiplier) == 0x1p31) {
        multiplier /= 2;
        shift++;
    }
    *out_multiplier = shift < -31 ? 0 : (int32_t)multiplier;
    *out_shift = shift < -31 ? 0 : shift;
}

kw_factor kw_factor_of(kw_expr multiplier, kw_expr shift)
{
    return (kw_factor){multiplier, kw_mini(kw_maxi(shift, 0), 31),
                       kw_mini(kw_maxi(kw_neg(shift), 0), 31)};
}

kw_factor kw_fixed_factor(kw_pool *pool, double real)
{
    int32_t multiplier;
    int shift;
    kw_fixed_split(real, &multiplier, &shift);
    return kw_factor_of(kw_number(pool, KW_I32, multiplier), kw_number(pool, KW_I32, shift));
}

kw_expr kw_rescale(kw_expr x, kw_factor factor)
{
    /* Known to be in range, the shifts need no test. */
    kw_expr left = kw_andi(factor.left, 31), right = kw_andi(factor.right, 31);
    kw_expr product = kw_mul(kw_cast(KW_I64, kw_shl(x, left)), kw_cast(KW_I64, factor.multiplier));
    kw_expr high = kw_cast(KW_I32, kw_shri(kw_addi(product, 1 << 30), 31));
    kw_expr mask = kw_not(kw_shl(kw_like(x, -1), right));
    kw_expr threshold = kw_sub(kw_shri(mask, 1), kw_shri(high, 31));
    return kw_add(kw_shr(high, right), kw_cast(KW_I32, kw_lt(threshold, kw_and(high, mask))));
}
