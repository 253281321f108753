#ifndef KW_IMPORT_COMMON_EINSUM_H
#define KW_IMPORT_COMMON_EINSUM_H

#include "graph/build.h"

/* As numpy.einsum, for inputs of one numeric type. Operands are multiplied from left to right. */
kw_value *kw_einsum(kw_graph *graph, const char *equation, kw_value *const *inputs, int count);

#endif
