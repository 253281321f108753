/* What quantized operators share: levels, fused activations and tables. */
#ifndef KW_IMPORT_TFLITE_QUANTIZED_H
#define KW_IMPORT_TFLITE_QUANTIZED_H

#include "import/tflite/fixed.h"
#include "import/tflite/node.h"

/* As the schema numbers them, but for the last. */
typedef enum kw_tfl_activation {
    KW_TFL_NONE,
    KW_TFL_RELU,
    KW_TFL_RELU_N1_TO_1,
    KW_TFL_RELU6,
    KW_TFL_TANH,
    KW_TFL_RELU_0_TO_1
} kw_tfl_activation;

/* The activation in this field of the options, which must be a clamp. */
kw_tfl_activation kw_tfl_fused(kw_tfl_node *n, int field);

/* Applies an activation to a number that is not quantized. */
kw_expr kw_tfl_activate(kw_expr x, kw_tfl_activation activation);

/* q - zero point, as i32. */
kw_expr kw_tfl_centred(const kw_tfl_tensor *tensor, kw_expr q);

/* The reverse, saturated to the tensor's type and the activation's range. */
kw_expr kw_tfl_stored(const kw_tfl_tensor *tensor, kw_expr centred, kw_tfl_activation activation);

/* An i32 times a real number, by kw_rescale. */
kw_expr kw_tfl_scaled(kw_expr x, double real);

kw_expr kw_tfl_round(kw_expr x);                    /* ties away from 0 */
kw_expr kw_tfl_saturate(kw_expr x, kw_dtype range); /* keeps its type */
kw_value *kw_tfl_zero_point(kw_tfl_node *n, const kw_tfl_tensor *tensor);

/* A list of constants, or a scalar if there is one. */
kw_value *kw_tfl_numbers(kw_tfl_node *n, kw_dtype type, const void *data, int count);

/* The scales or the zero points of a tensor, shaped to broadcast against it. */
kw_value *kw_tfl_along_axis(kw_tfl_node *n, const kw_tfl_tensor *tensor, kw_flat_vector numbers);

/* Tables are computed when importing, so that every target reads the same ones. */

/* `body` at argument 0, an i32, from 0 to count - 1. */
kw_value *kw_tfl_table(kw_tfl_node *n, int count, kw_expr body);

/* The table's entry for each element of x. `position` reads that as argument 0, and is in range. */
kw_value *kw_tfl_look_up(kw_tfl_node *n, kw_value *table, kw_value *x, kw_expr position);

/* A function of an 8-bit tensor, which `body` reads as argument 0. */
kw_value *kw_tfl_by_table(kw_tfl_node *n, kw_value *x, kw_expr body);

/* A function of 16-bit numbers in i32, linear between 513 knots. `function` reads a float as
 * argument 0. The input spans `from` to `to`, and the result has `span` over all its levels. */
kw_value *kw_tfl_interpolate(kw_tfl_node *n, kw_value *x, kw_expr function, kw_expr from,
                             kw_expr to, kw_expr span);

#endif
