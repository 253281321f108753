/* A scan along rows leaves each invocation a row of its own, far from its neighbour's. Sklansky's
 * network shares a row out instead: at each level, the upper half of every block takes in the last
 * element of the lower half. */
#include "passes/passes.h"

enum {
    LONG_ROW = 32
};

static bool is_worth_spreading(const kw_node *node, bool exact)
{
    const kw_value *x = node->inputs.items[0];
    kw_expr body = node->attrs.body, first = kw_value_arg(x, 0), second = kw_value_arg(x, 1);
    for (int d = node->attrs.axis + 1; d < kw_rank(x); d++) {
        if (!kw_is(kw_extent(x, d), 1))
            return false;
    }
    return kw_extent(x, node->attrs.axis)->high >= LONG_ROW && !kw_is_half(body->type) &&
           !(exact && kw_is_float(body->type)) && kw_identity(x->pool, body->op, body->type) &&
           (body == kw_binary(body->op, first, second) ||
            body == kw_binary(body->op, second, first));
}

static kw_stage *network(const kw_type *type, int axis, kw_expr body)
{
    kw_pool *pool = body->pool;
    kw_stage *stage = kw_stage_create(pool);
    kw_expr at[KW_MAX_RANK], length = type->shape.dims[axis], one = kw_like(length, 1), args[2];
    for (int d = 0; d < type->shape.rank; d++) {
        if (d != axis)
            at[d] = kw_stage_add_dim(stage, KW_PARALLEL, type->shape.dims[d]);
    }
    kw_expr levels =
        kw_sub(kw_like(length, 64), kw_unary(KW_X_CLZ, kw_maxi(kw_subi(length, 1), 0)));
    kw_expr half = kw_shl(one, kw_stage_add_dim(stage, KW_SEQUENTIAL, levels));
    kw_expr pair = kw_stage_add_dim(stage, KW_PARALLEL, kw_floordivi(length, 2));
    kw_expr within = kw_and(pair, kw_subi(half, 1));
    kw_expr middle = kw_add(kw_muli(kw_sub(pair, within), 2), half);
    kw_expr places[] = {kw_subi(middle, 1), kw_add(middle, within)};
    kw_expr active = kw_lt(places[1], length);
    for (int i = 0; i < 2; i++) {
        at[axis] = places[i];
        args[i] = kw_guard_loads(kw_load_at(pool, type, 1, at), active);
    }
    kw_stage_store(stage, 1, at, type->shape.rank, kw_substitute(body, KW_X_ARG, args, 2), active);
    return stage;
}

static kw_value *spread(kw_rebuilder *rebuilder, const kw_node *node)
{
    const kw_pass_settings *settings = rebuilder->state;
    if (node->op != KW_OP_SCAN || !is_worth_spreading(node, settings->exact))
        return NULL;
    kw_value *x = kw_rebuilt(rebuilder, node->inputs.items[0]);
    kw_stage *stages[] = {kw_stage_create(x->pool),
                          network(&x->type, node->attrs.axis, node->attrs.body)};
    kw_expr at[KW_MAX_RANK];
    kw_stage_add_dims(stages[0], &x->type.shape, at);
    kw_stage_store(stages[0], 1, at, kw_rank(x), kw_load_at(x->pool, &x->type, 0, at), NULL);
    const kw_node *scan = kw_graph_generic(rebuilder->graph, &x, 1, &x->type, 1, stages, 2);
    return scan ? scan->results.items[0] : NULL;
}

kw_graph *kw_spread_scans(const kw_graph *graph, const kw_pass_settings *settings, kw_diag *diag)
{
    if (settings->machine->workgroup_size == 1)
        return (kw_graph *)graph;
    return kw_rebuild_graph(&(kw_rebuilder){.replace = spread, .state = (void *)settings}, graph,
                            diag);
}
