#include "import/common/pooling.h"

#include "import/common/values.h"

void kw_window_slide(kw_stage *stage, const kw_window *window, kw_expr *at)
{
    for (int i = 0; i < window->rank; i++) {
        const struct kw_window_axis *axis = &window->axes[i];
        kw_expr tap = kw_stage_add_dim(stage, KW_REDUCTION, axis->size);
        at[i] = kw_sub(kw_add(kw_muli(at[i], axis->stride), kw_muli(tap, axis->dilation)),
                       axis->before);
    }
}

kw_expr kw_maximum_position(kw_stage *stage, const kw_value *x, const kw_expr *at, kw_expr inside,
                            kw_expr greatest, kw_expr position, bool last_nan)
{
    kw_expr value = kw_load(x->pool, x->type.element, 0, inside, at, kw_rank(x));
    kw_expr is_nan = kw_is_nan(value), key = kw_cast(KW_I64, position);
    /* The complement reverses the order of the NaNs' positions. */
    key = last_nan ? kw_select(is_nan, kw_not(key), key) : key;
    kw_expr least = kw_stage_reduce(stage, KW_X_MIN,
                                    kw_select(kw_and(inside, kw_or(kw_eq(value, greatest), is_nan)),
                                              key, kw_identity(x->pool, KW_X_MIN, KW_I64)));
    return last_nan ? kw_max(least, kw_not(least)) : least;
}

kw_expr kw_plane_offset(const kw_value *x, const kw_expr *at, int rank)
{
    kw_expr offset = kw_index(x->pool, 0);
    for (int d = kw_rank(x) - rank; d < kw_rank(x); d++)
        offset = kw_add(kw_mul(offset, kw_extent(x, d)), at[d]);
    return offset;
}

/* The number of elements that result i takes, of n that become m. */
static kw_expr adaptive_length(kw_expr i, kw_expr n, kw_expr m, kw_expr *out_start)
{
    m = kw_maxi(m, 1);
    *out_start = kw_floordiv(kw_mul(i, n), m);
    return kw_sub(kw_ceildiv(kw_mul(kw_addi(i, 1), n), m), *out_start);
}

/* Adds the taps of the longest window, and turns the result's positions `at` into the input's.
 * Returns whether a tap is in its window. */
static kw_expr adaptive_slide(kw_stage *stage, const kw_value *x, const kw_shape *shape, int rank,
                              kw_expr *at)
{
    kw_expr inside = kw_bool(x->pool, true);
    for (int d = shape->rank - rank; d < shape->rank; d++) {
        kw_expr n = kw_extent(x, d), m = kw_maxi(shape->dims[d], 1), start;
        kw_expr length = adaptive_length(at[d], n, m, &start), rest = kw_mod(n, m);
        kw_expr longest = kw_add(kw_floordiv(n, m), kw_mini(rest, 2));
        kw_expr tap = kw_stage_add_dim(stage, KW_REDUCTION, longest);
        at[d] = kw_add(start, tap);
        inside = kw_is(rest, 0) ? inside : kw_and(inside, kw_lt(tap, length));
    }
    return inside;
}

kw_value *kw_adaptive_pool(kw_graph *graph, kw_scalar_op op, kw_value *x, const kw_shape *sizes)
{
    if (!x)
        return NULL;
    kw_shape shape = x->type.shape;
    memcpy(shape.dims + shape.rank - sizes->rank, sizes->dims,
           (size_t)sizes->rank * sizeof(kw_expr));
    kw_expr at[KW_MAX_RANK];
    kw_stage *stage = kw_stage_create(graph->pool);
    kw_stage_add_dims(stage, &shape, at);
    kw_expr inside = adaptive_slide(stage, x, &shape, sizes->rank, at);
    kw_expr value = kw_cast(kw_compute_type(x->type.element),
                            kw_load(x->pool, x->type.element, 0, inside, at, shape.rank));
    if (op != KW_X_ADD)
        value = kw_select(inside, value, kw_identity(x->pool, op, value->type));
    return kw_stage_result(graph, &x, 1, stage, &shape, kw_stage_reduce(stage, op, value));
}

kw_value *kw_adaptive_divide(kw_graph *graph, kw_value *y, const kw_shape *input, int rank)
{
    if (!y)
        return NULL;
    kw_shape shape = {.rank = rank};
    kw_expr count = kw_index(graph->pool, 1), start;
    for (int i = 0; i < rank; i++) {
        shape.dims[i] = kw_extent(y, kw_rank(y) - rank + i);
        count = kw_mul(count,
                       adaptive_length(kw_var(i, shape.dims[i]),
                                       input->dims[input->rank - rank + i], shape.dims[i], &start));
    }
    return kw_graph_binary(
        graph, KW_X_DIV, y,
        kw_graph_tabulate(graph, NULL, 0, &shape, kw_cast(y->type.element, count)));
}

kw_value *kw_adaptive_positions(kw_graph *graph, kw_value *x, kw_value *y, int rank)
{
    if (!y)
        return NULL;
    kw_expr at[KW_MAX_RANK];
    kw_stage *stage = kw_stage_create(graph->pool);
    kw_stage_add_dims(stage, &y->type.shape, at);
    kw_expr greatest = kw_read(y, 1, at);
    kw_expr inside = adaptive_slide(stage, x, &y->type.shape, rank, at);
    return kw_stage_result(
        graph, KW_OPERANDS(x, y), stage, &y->type.shape,
        kw_maximum_position(stage, x, at, inside, greatest, kw_plane_offset(x, at, rank), true));
}

kw_value *kw_columns_to_image(kw_graph *graph, kw_value *x, const kw_window *window,
                              const kw_expr *sizes)
{
    if (!x)
        return NULL;
    kw_expr area = kw_index(graph->pool, 1), at[KW_MAX_RANK];
    for (int i = 0; i < window->rank; i++)
        area = kw_mul(area, window->axes[i].size);
    kw_shape shape = *KW_SHAPE(kw_extent(x, 0), kw_floordiv(kw_extent(x, 1), area)),
             grid = {.rank = window->rank};
    for (int i = 0; i < window->rank; i++) {
        shape.dims[shape.rank++] = sizes[i];
        grid.dims[i] = kw_window_steps(&window->axes[i], sizes[i]);
    }
    kw_graph_require_equal(graph, kw_mul(shape.dims[1], area), kw_extent(x, 1), "block sizes");
    kw_graph_require_equal(graph, kw_shape_count(graph->pool, &grid), kw_extent(x, 2),
                           "block counts");
    kw_stage *stage = kw_stage_create(graph->pool);
    kw_stage_add_dims(stage, &shape, at);
    kw_expr row = at[1], hits = kw_bool(graph->pool, true), cell[KW_MAX_RANK];
    for (int i = 0; i < window->rank; i++) {
        const struct kw_window_axis *axis = &window->axes[i];
        kw_expr tap = kw_stage_add_dim(stage, KW_REDUCTION, axis->size);
        kw_expr start = kw_sub(kw_add(at[i + 2], axis->before), kw_muli(tap, axis->dilation));
        cell[i] = kw_floordivi(start, axis->stride);
        hits = kw_and(hits, kw_eqi(kw_modi(start, axis->stride), 0));
        row = kw_add(kw_mul(row, axis->size), tap);
    }
    kw_expr term = kw_load(graph->pool, x->type.element, 0,
                           kw_and(hits, kw_in_bounds(graph->pool, &grid, cell)),
                           (kw_expr[]){at[0], row, kw_flatten(graph->pool, &grid, cell)}, 3);
    kw_expr sum = kw_stage_reduce(stage, KW_X_ADD, kw_cast(kw_compute_type(term->type), term));
    return kw_stage_result(graph, &x, 1, stage, &shape, kw_cast(term->type, sum));
}
