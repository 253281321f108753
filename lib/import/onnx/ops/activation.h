/* Activation functions, which are operators and also parameters of recurrent ones. */
#ifndef KW_IMPORT_ONNX_OPS_ACTIVATION_H
#define KW_IMPORT_ONNX_OPS_ACTIVATION_H

#include "expr/expr.h"

typedef struct kw_onnx_activation {
    const char *name;
    kw_expr (*apply)(kw_expr x, kw_expr alpha, kw_expr beta);
    int parameter_count;
    double alpha, beta;
} kw_onnx_activation;

/* With its default parameters, or NULL. The case of `name` does not matter. */
const kw_onnx_activation *kw_onnx_find_activation(const char *name);
kw_expr kw_onnx_activate(const kw_onnx_activation *activation, kw_expr x);

#endif
