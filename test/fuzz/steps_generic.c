/* Steps that add what importers write as index expressions and stages, and special values. */
#include "generator.h"

#include <math.h>

static const fuzz_value none = {0};

/* A subscript as resizing, tiling, skewing and taking a diagonal give; it may leave its range. */
static kw_expr draw_subscript(fuzz_case *c, const kw_expr *variables, int rank, int d, kw_expr size)
{
    kw_expr i = variables[d], other = variables[DRAW(0, rank - 1)];
    int small = DRAW(2, 4);
    switch (DRAW(0, 11)) {
    case 0:
        return kw_floordivi(i, small);
    case 1:
        return kw_mod(kw_addi(i, small), kw_maxi(size, 1));
    case 2:
        return kw_floordivi(kw_subi(kw_muli(i, small), 1), small + 1);
    case 3:
        return kw_sub(i, other);
    case 4:
        return kw_add(kw_floordivi(i, small), kw_modi(other, small));
    case 5:
        return kw_min(kw_addi(i, small), kw_subi(size, 1));
    case 6:
        return kw_cast(KW_INDEX, kw_mul(kw_cast(KW_F32, i), kw_number(c->pool, KW_F32, 0.75)));
    case 7:
        return other;
    default:
        return i;
    }
}

fuzz_value fuzz_remap(fuzz_case *c, fuzz_value x)
{
    const kw_type *type = &x.value->type;
    kw_shape shape = type->shape;
    kw_expr variables[KW_MAX_RANK], at[KW_MAX_RANK];
    if (!shape.rank)
        return none;
    int grown = DRAW(0, shape.rank - 1), other = DRAW(0, shape.rank - 1);
    shape.dims[grown] = kw_muli(shape.dims[grown], DRAW(1, 3));
    kw_shape_vars(&shape, variables);
    for (int d = 0; d < shape.rank; d++)
        at[d] = draw_subscript(c, variables, shape.rank, d, type->shape.dims[d]);
    kw_expr position = kw_cast(type->element, kw_modi(variables[other], 4));
    kw_expr body = kw_load_or(c->pool, type, 0, at, CHANCE(50) ? position : NULL);
    if (CHANCE(25))
        body = kw_select(kw_le(variables[grown], variables[other]), body, position);
    x.value = kw_graph_tabulate(c->graph, &x.value, 1, &shape, body);
    x.bound = fmax(x.bound, 3);
    return x;
}

/* Combines overlapping slices of one value, which fusion must cover with one region. */
fuzz_value fuzz_window(fuzz_case *c, fuzz_value x)
{
    if (!kw_rank(x.value) || x.value->type.element == KW_BOOL)
        return none;
    int axis = DRAW(0, kw_rank(x.value) - 1), shift = DRAW(1, 3);
    kw_expr size = kw_subi(kw_extent(x.value, axis), shift);
    if (fuzz_size(c, size) < 0)
        return none;
    kw_value *early = kw_graph_slice_axis(c->graph, x.value, axis, kw_like(size, 0), size);
    kw_value *late = kw_graph_slice_axis(c->graph, x.value, axis, kw_like(size, shift), size);
    if (CHANCE(30))
        late = kw_graph_reverse(c->graph, late, 1U << axis);
    return fuzz_rounded(kw_graph_binary(c->graph, KW_X_SUB, late, early), 2 * x.bound, 2 * x.error,
                        1);
}

/* One stage over x, with two accumulators or an ordered one, and two results of different layout.
 */
fuzz_value fuzz_generic(fuzz_case *c, fuzz_value x)
{
    kw_type type = {KW_I32, x.value->type.shape}, results[2] = {{.element = KW_I32}};
    kw_value *inputs[2] = {fuzz_conform(c, x, type).value};
    inputs[1] = fuzz_partner(c, type).value;
    kw_stage *stage = kw_stage_create(c->pool);
    kw_expr all[KW_MAX_RANK], moved[KW_MAX_RANK], kept[KW_MAX_RANK], reversed[KW_MAX_RANK];
    int rank = 0;
    for (int d = 0; d < type.shape.rank; d++) {
        bool reduces = CHANCE(35);
        all[d] = kw_stage_add_dim(stage, reduces ? KW_REDUCTION : KW_PARALLEL, type.shape.dims[d]);
        if (!reduces) {
            kept[rank] = all[d];
            results[0].shape.dims[rank++] = type.shape.dims[d];
        }
    }
    results[0].shape.rank = rank;
    results[1] = results[0];
    for (int d = 0; d < rank; d++) {
        kw_expr size = results[1].shape.dims[d] = results[0].shape.dims[rank - 1 - d];
        reversed[d] =
            CHANCE(20) ? kw_sub(kw_subi(size, 1), kept[rank - 1 - d]) : kept[rank - 1 - d];
    }
    for (int d = 0; d < type.shape.rank; d++)
        moved[d] = draw_subscript(c, all, type.shape.rank, d, type.shape.dims[d]);
    kw_expr a = kw_load_at(c->pool, &type, 0, all), b = kw_load_or(c->pool, &type, 1, moved, NULL);
    kw_expr first, second, sum = kw_acc(c->pool, KW_I32, 0, 1);
    int kind = DRAW(0, 2);
    if (rank == type.shape.rank) {
        first = kw_add(a, b);
        second = kw_mul(a, b);
    } else if (kind == 0) {
        first = kw_stage_reduce(stage, KW_X_ADD, kw_mul(a, b));
        second = kw_stage_reduce(stage, KW_X_MAX, b);
    } else {
        kw_expr next =
            kind == 1 ? kw_add(kw_muli(sum, 3), kw_sub(a, b)) : kw_add(sum, kw_mul(a, b));
        first = kw_stage_fold(stage, rank ? kw_cast(KW_I32, kept[0]) : kw_like(a, 5), next);
        second = kw_shri(first, 1);
    }
    kw_stage_store(stage, 2, kept, rank, first, NULL);
    kw_stage_store(stage, 3, reversed, rank, second, NULL);
    const kw_node *node = kw_graph_generic(c->graph, inputs, 2, results, 2, &stage, 1);
    c->work += fuzz_count(c, &type.shape);
    if (node && CHANCE(60))
        KW_PUSH(c->arena, c->values, fuzz_rounded(node->results.items[0], 1, 0, 0));
    return node ? fuzz_rounded(node->results.items[1], 1, 0, 0) : none;
}

/* Turns some elements into NaN and infinities, reduces them, and makes the results finite again. */
fuzz_value fuzz_poison(fuzz_case *c, fuzz_value x)
{
    kw_expr a = kw_value_arg(x.value, 0);
    if (!kw_is_float(a->type) || x.error > 0 || !kw_rank(x.value) ||
        fuzz_count(c, &x.value->type.shape) == 0)
        return none;
    kw_expr special = kw_like(a, CHANCE(60) ? NAN : INFINITY);
    kw_expr body = kw_select(kw_eqi(a, DRAW(0, 4)), special,
                             kw_select(kw_lti(a, DRAW(-4, 4)), kw_like(a, -INFINITY), a));
    kw_value *y = kw_graph_map(c->graph, &x.value, 1, body);
    int axis = DRAW(0, kw_rank(y) - 1);
    if (CHANCE(50))
        return fuzz_rounded(
            kw_graph_argmax(c->graph, y, axis, (unsigned)DRAW(0, 7) * KW_ARGMAX_MIN), 1, 0, 0);
    y = kw_graph_reduce(c->graph, CHANCE(50) ? KW_X_MIN : KW_X_MAX, y, 1U << axis);
    body = kw_select(kw_is_nan(a), kw_like(a, 7), kw_clamp(a, kw_like(a, -6), kw_like(a, 6)));
    return fuzz_rounded(kw_graph_map(c->graph, &y, 1, body), 7, 0, 0);
}

/* A loop that appends x to its value until that is long enough. */
fuzz_value fuzz_growth(fuzz_case *c, fuzz_value x)
{
    if (!kw_rank(x.value) || c->graph->parent)
        return none;
    int axis = DRAW(0, kw_rank(x.value) - 1), trips = DRAW(1, 2);
    kw_type type = x.value->type;
    kw_expr part = type.shape.dims[axis];
    kw_expr length = type.shape.dims[axis] = kw_graph_carried_extent(c->graph);
    c->symbols[length->value.i] = fuzz_size(c, part) * (fuzz_size(c, part) ? trips + 1 : 0);
    kw_graph *body = kw_graph_region(c->graph);
    kw_value *list = kw_graph_reverse(body, kw_graph_input(body, NULL, type), 1U << axis);
    kw_graph_output(body, NULL, kw_graph_scalar(body, kw_lt(length, kw_muli(part, trips))));
    kw_graph_output(body, NULL, kw_graph_concat(body, (kw_value *[]){list, x.value}, 2, axis));
    const kw_node *node = kw_graph_while(
        c->graph, kw_graph_scalar(c->graph, kw_bool(c->pool, true)), &x.value, 1, body);
    x.value = node ? node->results.items[0] : NULL;
    return x;
}

/* Each step along x's last dimension sums over earlier results: all of them, or as in a recurrent
 * layer the previous step's. */
fuzz_value fuzz_recurrence(fuzz_case *c, fuzz_value x)
{
    kw_type type = {KW_I32, x.value->type.shape};
    int last = type.shape.rank - 1, time = last - (last > 0 && CHANCE(50));
    if (last < 0 || fuzz_size(c, type.shape.dims[last]) > 200)
        return none;
    kw_value *input = fuzz_conform(c, x, type).value;
    kw_stage *stage = kw_stage_create(c->pool);
    kw_expr at[KW_MAX_RANK], from[KW_MAX_RANK];
    for (int d = 0; d <= last; d++)
        from[d] = at[d] =
            kw_stage_add_dim(stage, d == time ? KW_SEQUENTIAL : KW_PARALLEL, type.shape.dims[d]);
    from[time] = kw_subi(at[time], 1);
    kw_expr k = from[last] = kw_stage_add_dim(stage, KW_REDUCTION, type.shape.dims[last]);
    kw_expr earlier = kw_load(c->pool, KW_I32, 1, kw_within(from[time], at[time]), from, last + 1);
    kw_expr factor = kw_cast(KW_I32, kw_modi(kw_add(k, at[last]), 5));
    kw_expr sum = kw_stage_reduce(stage, KW_X_ADD, kw_mul(earlier, factor));
    kw_stage_store(stage, 1, at, last + 1, kw_add(sum, kw_load_at(c->pool, &type, 0, at)), NULL);
    const kw_node *node = kw_graph_generic(c->graph, &input, 1, &type, 1, &stage, 1);
    c->work += fuzz_count(c, &type.shape) * (double)fuzz_size(c, type.shape.dims[last]);
    return node ? fuzz_rounded(node->results.items[0], 1, 0, 0) : none;
}
