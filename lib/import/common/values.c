#include "import/common/values.h"

kw_value *kw_with_number(kw_graph *graph, kw_scalar_op op, kw_value *x, double number)
{
    return x ? kw_graph_binary(
                   graph, op, x,
                   kw_graph_scalar(graph, kw_number(graph->pool, x->type.element, number)))
             : NULL;
}

kw_value *kw_with_optional(kw_graph *graph, kw_scalar_op op, kw_value *x, kw_value *y)
{
    return x && y ? kw_graph_binary(graph, op, x, kw_graph_cast(graph, y, x->type.element)) : x;
}

kw_value *kw_widen(kw_graph *graph, kw_value *x)
{
    return x ? kw_graph_cast(graph, x, kw_compute_type(x->type.element)) : NULL;
}

kw_value *kw_align_at(kw_graph *graph, kw_value *x, int axis, int rank)
{
    if (!x)
        return NULL;
    int added = rank - axis - kw_rank(x);
    if (added < 0)
        return kw_graph_fail(graph, KW_INVALID_SHAPE, "%s has too many dimensions",
                             kw_type_string(graph->arena, &x->type));
    return kw_graph_unsqueeze(graph, x, ((1U << added) - 1) << kw_rank(x));
}

kw_value *kw_pick(kw_graph *graph, kw_value *x, int axis, kw_expr at)
{
    return kw_graph_squeeze(graph, kw_graph_slice_axis(graph, x, axis, at, kw_like(at, 1)),
                            1U << axis);
}

kw_value *kw_positions(kw_graph *graph, const kw_shape *shape, int axis)
{
    return kw_graph_tabulate(graph, NULL, 0, shape,
                             kw_cast(KW_I64, kw_var(axis, shape->dims[axis])));
}

kw_expr kw_extent_product(const kw_value *x, int begin, int end)
{
    kw_expr product = kw_index(x->pool, 1);
    for (int d = begin; d < end; d++)
        product = kw_mul(product, kw_extent(x, d));
    return product;
}

kw_expr kw_read_element(const kw_value *x, int slot, int64_t offset)
{
    kw_expr at[KW_MAX_RANK], known = kw_value_element(x, offset);
    kw_unflatten(&x->type.shape, kw_index(x->pool, offset), at);
    return known ? known : kw_read(x, slot, at);
}

kw_expr kw_read_indexed(const kw_value *x, int slot, const kw_expr *subscripts)
{
    kw_expr guard = kw_bool(x->pool, true);
    for (int d = 0; d < kw_rank(x); d++) {
        if (subscripts[d]->op != KW_X_VAR)
            guard = kw_and(guard, kw_lt(kw_index(x->pool, 0), kw_extent(x, d)));
    }
    return kw_load(x->pool, x->type.element, slot, guard, subscripts, kw_rank(x));
}

kw_value *kw_stage_result(kw_graph *graph, kw_value *const *inputs, int count, kw_stage *stage,
                          const kw_shape *shape, kw_expr value)
{
    kw_expr at[KW_MAX_RANK];
    kw_shape_vars(shape, at);
    kw_stage_store(stage, count, at, shape->rank, value, NULL);
    kw_node *node =
        kw_graph_generic(graph, inputs, count, &(kw_type){value->type, *shape}, 1, &stage, 1);
    return node ? node->results.items[0] : NULL;
}
