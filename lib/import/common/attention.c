#include "import/common/attention.h"

kw_expr kw_attention_scale(const kw_value *queries, kw_expr scale)
{
    kw_dtype type = queries->type.element == KW_F64 ? KW_F64 : KW_F32;
    if (scale)
        return kw_cast(type, scale);
    kw_expr size = kw_cast(type, kw_extent(queries, kw_rank(queries) - 1));
    return kw_div(kw_like(size, 1), kw_unary(KW_X_SQRT, size));
}

kw_value *kw_scaled_attention(kw_graph *graph, kw_value *const operands[3], kw_value *mask,
                              kw_expr scale, bool is_causal)
{
    if (!operands[0] || kw_rank(operands[0]) < 2)
        return kw_graph_fail(graph, KW_INVALID_SHAPE, "the queries have too few dimensions");
    return kw_graph_attention(graph, operands[0], operands[1], operands[2], mask,
                              kw_attention_scale(operands[0], scale),
                              KW_SOFTMAX_SAFE | (is_causal ? KW_ATTENTION_CAUSAL : 0));
}
