#ifndef KW_IMPORT_ONNX_OPS_WINDOW_H
#define KW_IMPORT_ONNX_OPS_WINDOW_H

#include "import/onnx/node.h"

/* The convolution that the node's attributes describe, with tensors in ONNX's layout. `bias` may
 * be NULL. */
kw_value *kw_onnx_convolve(kw_onnx_node *n, kw_value *x, kw_value *weights, kw_value *bias,
                           kw_dtype type);

/* The node's strides, dilations and pads; and its kernel_shape, unless `sizes` are given. */
kw_window kw_onnx_window(kw_onnx_node *n, int rank, const kw_expr *sizes);

#endif
