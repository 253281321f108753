/* The fixed-point arithmetic that defines the results of TFLite's integer operators.
 *
 * A number is an i32 that holds `bits` bits, 16 or 32, of which `whole` lie between the sign and
 * the point. Unless a function says otherwise, none do. */
#ifndef KW_IMPORT_TFLITE_FIXED_H
#define KW_IMPORT_TFLITE_FIXED_H

#include "import/common/rescale.h"

/* A factor times 2^shift. */
kw_factor kw_fixed_shifted(kw_factor factor, kw_expr shift);

/* An i64 of at most 48 bits times a factor, whose multiplier is first rounded to 16 bits. */
kw_expr kw_fixed_rescale_wide(kw_expr x, kw_factor factor);

/* a * b, with ties up; x / 2^shift, with ties away from 0; x * 2^shift. They saturate. */
kw_expr kw_fixed_multiply(kw_expr a, kw_expr b, int bits);
kw_expr kw_fixed_shift_right(kw_expr x, int shift);
kw_expr kw_fixed_shift_left(kw_expr x, int shift, int bits);

kw_expr kw_fixed_exp(kw_expr x, int whole, int bits); /* for x <= 0 */
kw_expr kw_fixed_tanh(kw_expr x, int whole, int bits);
kw_expr kw_fixed_logistic(kw_expr x, int whole, int bits);

/* These take 32 bits. */
kw_factor kw_fixed_reciprocal(kw_expr x, int whole);
kw_factor kw_fixed_inverse_root(kw_expr integer);

/* For x >= 1. The result has 5 whole bits. */
kw_expr kw_fixed_log(kw_expr x, int whole);

#endif
