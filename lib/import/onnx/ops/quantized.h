/* Reading the scales and zero points of a node's inputs. */
#ifndef KW_IMPORT_ONNX_OPS_QUANTIZED_H
#define KW_IMPORT_ONNX_OPS_QUANTIZED_H

#include "import/common/quantize.h"
#include "import/onnx/node.h"

enum {
    KW_ONNX_NONE = -1 /* for a number of an input: the operator has none such */
};

/* These check the inputs numbered `scale` and `zero_point`, which may be left out. A scale with one
 * element has rank 0, and so has a zero point. */

/* For input `tensor`. */
kw_quantization kw_onnx_quantization(kw_onnx_node *n, int tensor, int scale, int zero_point);

/* For the first output, which has the zero point's type, or without one `type` and `bits`. */
kw_quantization kw_onnx_result_quantization(kw_onnx_node *n, int scale, int zero_point,
                                            kw_dtype type, int bits);

/* Requires one scale and one zero point for the whole tensor. */
void kw_onnx_per_tensor(kw_onnx_node *n, kw_quantization *q);

/* a times b, summed exactly in i32, then scaled into f32 by the scales that are given.
 * Lists serve the rows of a, and the columns of b. */
kw_value *kw_onnx_scaled_product(kw_onnx_node *n, kw_value *a, kw_quantization of_a, kw_value *b,
                                 kw_quantization of_b);

#endif
