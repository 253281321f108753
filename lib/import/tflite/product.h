/* The operands and the end of a convolution or matrix product, whether that is float, quantized,
 * or hybrid: with quantized weights, and float inputs that are quantized as they come. */
#ifndef KW_IMPORT_TFLITE_PRODUCT_H
#define KW_IMPORT_TFLITE_PRODUCT_H

#include "import/tflite/quantized.h"

typedef struct kw_tfl_product {
    const kw_tfl_tensor *input, *weights;
    kw_value *x, *w;  /* their values, in the order that the contraction takes */
    kw_value *bias;   /* may be NULL */
    int channel_axis; /* of the weights as they are stored; it is the result's last */
    kw_tfl_activation activation;
    bool has_narrow_sum; /* 16-bit inputs without a bias are summed in 32 bits, not 64 */
    bool rounds_scales;  /* the product of two single scales is taken in f32 */
    unsigned row_axes;   /* hybrid: those of x that share a scale */
    bool is_asymmetric;  /* hybrid: x gets a zero point */

    kw_dtype sum_type;
    kw_value *row_scales;
} kw_tfl_product;

/* Replaces x and w by the contraction's operands, and sets the type of its sum. */
void kw_tfl_begin_product(kw_tfl_node *n, kw_tfl_product *p);

/* Applies the bias, the scales and the activation. */
kw_value *kw_tfl_end_product(kw_tfl_node *n, const kw_tfl_product *p, kw_value *sum);

/* x w' + bias for float rows x, and stored weights that may be hybrid. */
kw_value *kw_tfl_dense(kw_tfl_node *n, kw_value *x, const kw_tfl_tensor *weights, kw_value *bias,
                       bool is_asymmetric);

#endif
