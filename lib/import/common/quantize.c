#include "import/common/quantize.h"

#include "import/common/values.h"

kw_value *kw_round_to_integer(kw_graph *graph, kw_value *x, kw_value *zero_point, kw_dtype type,
                              kw_rounding rounding)
{
    if (!(x = kw_widen(graph, x)))
        return NULL;
    kw_expr arg = kw_value_arg(x, 0), whole = kw_unary(KW_X_ROUND, arg);
    if (rounding == KW_TIES_AWAY) {
        whole = kw_unary(KW_X_TRUNC, arg);
        whole = kw_add(whole, kw_unary(KW_X_TRUNC, kw_mul(kw_sub(arg, whole), kw_like(arg, 2))));
    }
    if (zero_point)
        whole = kw_add(whole, kw_cast(arg->type, kw_value_arg(zero_point, 1)));
    return kw_graph_map(graph, (kw_value *[]){x, zero_point}, zero_point ? 2 : 1,
                        kw_cast(type, whole));
}

kw_value *kw_remove_zero_point(kw_graph *graph, kw_value *x, kw_value *zero_point)
{
    return kw_with_optional(graph, KW_X_SUB, kw_graph_cast(graph, x, KW_I32), zero_point);
}
