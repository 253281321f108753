#include "import/common/slices.h"

#include "import/common/values.h"

/* Returns the number of dimensions of `target` that the indices settle, or -1 after an error. */
static int count_addressed(kw_graph *graph, const kw_shape *target, const kw_value *indices,
                           int64_t batch)
{
    int outer = kw_rank(indices) - 1;
    kw_expr depth = kw_extent(indices, outer);
    if (!kw_is_const(depth))
        kw_graph_fail(graph, KW_UNSUPPORTED,
                      "the last size of the indices, %s, must be fixed; fix it when loading",
                      kw_expr_string(graph->arena, depth));
    else if (batch < 0 || batch > outer || batch + depth->value.i > target->rank)
        kw_graph_fail(graph, KW_INVALID_MODEL,
                      "the indices address more dimensions than the data has");
    else if (outer + target->rank - batch - depth->value.i > KW_MAX_RANK)
        kw_graph_fail(graph, KW_UNSUPPORTED, "the slices' rank exceeds the limit of %d",
                      KW_MAX_RANK);
    return kw_graph_failed(graph) ? -1 : (int)(batch + depth->value.i);
}

kw_slices kw_address_slices(kw_graph *graph, const kw_shape *target, kw_value *indices,
                            int64_t batch, bool from_end, int slot)
{
    int outer = kw_rank(indices) - 1, addressed = count_addressed(graph, target, indices, batch);
    if (addressed < 0)
        return (kw_slices){0};
    kw_slices slices = {.shape = indices->type.shape, .count = slot};
    slices.shape.rank = outer;
    for (int d = addressed; d < target->rank; d++)
        slices.shape.dims[slices.shape.rank++] = target->dims[d];
    kw_expr vars[KW_MAX_RANK];
    kw_shape_vars(&slices.shape, vars);
    for (int d = 0; d < target->rank; d++) {
        if (d < batch)
            kw_graph_require_equal(graph, kw_extent(indices, d), target->dims[d], "batch sizes");
        if (d < batch || d >= addressed) {
            slices.at[d] = vars[d < batch ? d : d - addressed + outer];
            continue;
        }
        kw_value *coordinate = kw_pick(graph, indices, outer, kw_index(graph->pool, d - batch));
        if (!(coordinate = kw_graph_indices(graph, coordinate, target->dims[d], from_end)))
            return (kw_slices){0};
        slices.at[d] = kw_cast(KW_INDEX, kw_read(coordinate, slices.count, vars));
        slices.operands[slices.count++] = coordinate;
    }
    return slices;
}

kw_value *kw_gather_slices(kw_graph *graph, kw_value *x, kw_slices slices)
{
    if (!slices.count)
        return NULL;
    slices.operands[0] = x;
    return kw_graph_tabulate(graph, slices.operands, slices.count, &slices.shape,
                             kw_read_indexed(x, 0, slices.at));
}
