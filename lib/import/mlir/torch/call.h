/* Writing a composite as calls of other operators. The macros use a row's parameter, t. */
#ifndef KW_IMPORT_MLIR_TORCH_CALL_H
#define KW_IMPORT_MLIR_TORCH_CALL_H

#include "import/mlir/torch/torch.h"

/* The first result of the operator of that name. */
kw_torch_value kw_torch_call(kw_torch_op *t, const char *name, const kw_torch_value *arguments,
                             int count);
#define CALL(name, ...)                                                                            \
    kw_torch_call(t, name, (kw_torch_value[]){__VA_ARGS__},                                        \
                  KW_COUNT(((kw_torch_value[]){__VA_ARGS__})))

static inline kw_torch_value kw_torch_tensor(kw_torch_op *t, kw_value *x)
{
    return (kw_torch_value){KW_TORCH_TENSOR, .tensor = kw_mlir_checked(t->m, x)};
}

static inline kw_torch_value kw_torch_number(kw_torch_op *t, kw_dtype type, double value)
{
    kw_value *x = kw_graph_scalar(t->graph, kw_number(t->pool, type, value));
    return (kw_torch_value){KW_TORCH_NUMBER, .tensor = kw_mlir_checked(t->m, x)};
}

static inline void kw_torch_give(kw_torch_op *t, kw_torch_value result)
{
    t->out[0] = result.tensor;
    t->gives_complex = result.is_complex;
}

#define INT(value) kw_torch_number(t, KW_I64, value)
#define REAL(value) kw_torch_number(t, KW_F64, value)
#define NONE ((kw_torch_value){.kind = KW_TORCH_NONE})

#endif
