#ifndef KW_IMPORT_TFLITE_RESCALE_H
#define KW_IMPORT_TFLITE_RESCALE_H

#include "expr/expr.h"

/* The real number multiplier * 2^(left - right - 31). All three are i32. The multiplier is never
 * INT32_MIN, and is negative only for a negative slope; the shifts are from 0 to 31. */
typedef struct kw_tfl_factor {
    kw_expr multiplier, left, right;
} kw_tfl_factor;

/* An i32 times a factor, rounded twice as TFLite's MultiplyByQuantizedMultiplier does: the product
 * with the multiplier takes ties up, and the shift right takes them away from 0. */
kw_expr kw_tfl_rescale(kw_expr x, kw_tfl_factor factor);

#endif
