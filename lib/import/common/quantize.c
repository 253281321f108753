#include "import/common/quantize.h"

kw_value *kw_round_to_integer(kw_graph *graph, kw_value *x, kw_value *zero_point, kw_dtype type,
                              kw_rounding rounding)
{
    if (!x)
        return NULL;
    kw_expr body =
        kw_round_to_level(kw_value_arg(x, 0), zero_point ? kw_value_arg(zero_point, 1) : NULL,
                          (kw_levels){.type = type, .rounding = rounding});
    return kw_graph_map(graph, (kw_value *[]){x, zero_point}, zero_point ? 2 : 1, body);
}
