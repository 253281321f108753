#include "import/tflite/rescale.h"

kw_expr kw_tfl_rescale(kw_expr x, kw_tfl_factor factor)
{
    /* Known to be in range, the shifts need no test. */
    kw_expr left = kw_andi(factor.left, 31), right = kw_andi(factor.right, 31);
    kw_expr product = kw_mul(kw_cast(KW_I64, kw_shl(x, left)), kw_cast(KW_I64, factor.multiplier));
    kw_expr high = kw_cast(KW_I32, kw_shri(kw_addi(product, 1 << 30), 31));
    kw_expr mask = kw_not(kw_shl(kw_like(x, -1), right));
    kw_expr threshold = kw_sub(kw_shri(mask, 1), kw_shri(high, 31));
    return kw_add(kw_shr(high, right), kw_cast(KW_I32, kw_lt(threshold, kw_and(high, mask))));
}
