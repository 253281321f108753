#include "import/common/sequence.h"

#include "import/common/values.h"

kw_value *kw_tile(kw_graph *graph, kw_value *x, const kw_expr *repeats)
{
    if (!x)
        return NULL;
    kw_shape shape = x->type.shape;
    kw_expr at[KW_MAX_RANK];
    for (int d = 0; d < shape.rank; d++) {
        shape.dims[d] = kw_mul(repeats[d], kw_extent(x, d));
        at[d] = kw_var(d, shape.dims[d]);
        if (!kw_is(repeats[d], 1))
            at[d] = kw_mod(at[d], kw_maxi(kw_extent(x, d), 1));
    }
    return kw_graph_tabulate(graph, &x, 1, &shape, kw_read(x, 0, at));
}

kw_value *kw_cumulate(kw_graph *graph, kw_scalar_op op, kw_value *x, int axis, bool exclusive,
                      bool from_end)
{
    unsigned reversed = from_end ? 1U << axis : 0;
    kw_value *y = kw_graph_reverse(graph, kw_widen(graph, x), reversed);
    if (!y)
        return NULL;
    kw_expr combine = kw_binary(op, kw_value_arg(y, 0), kw_value_arg(y, 1));
    if (exclusive) {
        kw_expr at[KW_MAX_RANK];
        kw_shape_vars(&y->type.shape, at);
        at[axis] = kw_subi(at[axis], 1);
        y = kw_graph_tabulate(
            graph, &y, 1, &y->type.shape,
            kw_load_or(graph->pool, &y->type, 0, at, kw_like(combine, op == KW_X_MUL)));
    }
    y = kw_graph_reverse(graph, kw_graph_scan(graph, y, axis, combine), reversed);
    return kw_graph_cast(graph, y, x->type.element);
}

kw_value *kw_reverse_sequences(kw_graph *graph, kw_value *x, kw_value *lengths, int batch, int time)
{
    if (!x)
        return NULL;
    if (batch == time)
        return kw_graph_fail(graph, KW_INVALID_MODEL, "the batch and time axes are the same");
    lengths = kw_graph_reshape(graph, lengths, KW_SHAPE(kw_extent(x, batch)));
    if (!(lengths = kw_graph_indices(graph, lengths, kw_addi(kw_extent(x, time), 1), false)))
        return NULL;
    kw_expr at[KW_MAX_RANK];
    kw_shape_vars(&x->type.shape, at);
    kw_expr length = kw_cast(KW_INDEX, kw_read(lengths, 1, at + batch));
    at[time] = kw_select(kw_lt(at[time], length), kw_sub(kw_subi(length, 1), at[time]), at[time]);
    return kw_graph_tabulate(graph, KW_OPERANDS(x, lengths), &x->type.shape, kw_read(x, 0, at));
}
