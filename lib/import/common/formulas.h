/* Functions of scalars that several formats have. */
#ifndef KW_IMPORT_COMMON_FORMULAS_H
#define KW_IMPORT_COMMON_FORMULAS_H

#include "expr/expr.h"

/* For numbers of any two types. The result has the base's. */
kw_expr kw_power(kw_expr base, kw_expr exponent);

/* The remainder that has the divisor's sign, also for floats. */
kw_expr kw_modulo(kw_expr a, kw_expr b);

/* The floor of the exact quotient, also for floats. */
kw_expr kw_floor_quotient(kw_expr a, kw_expr b);

/* log(1 + exp x) */
kw_expr kw_softplus(kw_expr x);
kw_expr kw_gelu(kw_expr x, bool by_tanh);

#endif
