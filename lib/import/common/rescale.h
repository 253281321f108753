/* Multiplying integers by a real number in fixed point. */
#ifndef KW_IMPORT_COMMON_RESCALE_H
#define KW_IMPORT_COMMON_RESCALE_H

#include "expr/expr.h"

/* The real number multiplier * 2^(left - right - 31). All three are i32. The multiplier is never
 * INT32_MIN, and is negative only for a negative slope; the shifts are from 0 to 31. */
typedef struct kw_factor {
    kw_expr multiplier, left, right;
} kw_factor;

/* From a multiplier and a shift to the left, which may be negative. */
kw_factor kw_factor_of(kw_expr multiplier, kw_expr shift);

/* The nearest factor to a finite number, as its multiplier and a shift to the left. */
void kw_fixed_split(double real, int32_t *out_multiplier, int *out_shift);
kw_factor kw_fixed_factor(kw_pool *pool, double real);

/* An i32 times a factor, rounded twice as TFLite's MultiplyByQuantizedMultiplier does: the product
 * with the multiplier takes ties up, and the shift right takes them away from 0. The shift left
 * wraps. */
kw_expr kw_rescale(kw_expr x, kw_factor factor);

#endif
