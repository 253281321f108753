#include "import/common/select.h"

#include "import/common/values.h"

kw_expr kw_sorts_before(kw_expr a, kw_expr b)
{
    return kw_or(kw_lt(a, b), kw_and(kw_is_nan(b), kw_eq(a, a)));
}

bool kw_top_k(kw_graph *graph, kw_value *x, int axis, kw_expr k, bool largest, kw_value *out[2])
{
    if (!x || !kw_graph_require(graph, kw_le(k, kw_extent(x, axis)),
                                "k exceeds the size of axis %d", axis))
        return false;
    kw_expr less =
        kw_sorts_before(kw_value_arg(x, largest ? 2 : 0), kw_value_arg(x, largest ? 0 : 2));
    kw_node *sorted =
        kw_graph_sort(graph, KW_OPERANDS(x, kw_positions(graph, &x->type.shape, axis)), axis, less);
    for (int i = 0; sorted && i < 2; i++)
        out[i] = kw_graph_slice_axis(graph, sorted->results.items[i], axis, kw_like(k, 0), k);
    return !kw_graph_failed(graph);
}

kw_value *kw_running_count(kw_graph *graph, kw_value *mask)
{
    return kw_graph_scan(graph, kw_graph_cast(graph, mask, KW_I64), 0,
                         kw_add(kw_arg(graph->pool, KW_I64, 0), kw_arg(graph->pool, KW_I64, 1)));
}

kw_value *kw_true_positions(kw_graph *graph, kw_value *mask)
{
    kw_value *running = kw_running_count(graph, mask);
    if (!running)
        return NULL;
    kw_value *total = kw_graph_reduce(graph, KW_X_ADD, kw_graph_cast(graph, mask, KW_I64), 1);
    kw_expr length = kw_extent(mask, 0), i = kw_var(0, length);
    kw_expr count = kw_graph_measure(graph, total, 0, 0, kw_min64(length->high, KW_MAX_EXTENT));
    if (!count)
        return NULL;
    kw_expr at = kw_select(kw_read(mask, 2, &i),
                           kw_subi(kw_cast(KW_INDEX, kw_read(running, 3, &i)), 1), kw_like(i, -1));
    kw_value *zeros = kw_graph_fill(graph, KW_SHAPE(count), kw_number(graph->pool, KW_I64, 0));
    return kw_graph_scatter(
        graph, KW_OPERANDS(zeros, kw_positions(graph, &mask->type.shape, 0), mask, running), &at,
        kw_value_arg(running, 1));
}

kw_value *kw_true_subscripts(kw_graph *graph, kw_value *mask)
{
    if (!mask)
        return NULL;
    const kw_shape *from = &mask->type.shape;
    kw_value *offsets = kw_true_positions(
        graph, kw_graph_reshape(graph, mask, KW_SHAPE(kw_shape_count(graph->pool, from))));
    if (!offsets)
        return NULL;
    kw_shape shape = *KW_SHAPE(kw_index(graph->pool, from->rank), kw_extent(offsets, 0));
    kw_expr vars[2], at[KW_MAX_RANK], body = kw_index(graph->pool, 0);
    kw_shape_vars(&shape, vars);
    kw_unflatten(from, kw_cast(KW_INDEX, kw_read(offsets, 0, vars + 1)), at);
    for (int d = 0; d < from->rank; d++)
        body = kw_select(kw_eqi(vars[0], d), at[d], body);
    return kw_graph_tabulate(graph, &offsets, 1, &shape, kw_cast(KW_I64, body));
}
