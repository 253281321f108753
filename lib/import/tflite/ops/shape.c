/* Operators that read or change a shape, or make a tensor from one. */
#include "import/tflite/node.h"

static kw_tfl_list new_sizes(kw_tfl_node *n)
{
    if (n->in[1] && kw_rank(n->in[1]) == 1)
        return kw_tfl_measure(n, 1, -1, -1);
    kw_flat_vector stored = kw_flat_list(n->options, 0, KW_I32);
    kw_tfl_check_result_rank(n, stored.count);
    /* Old converters wrote a scalar's shape as [0]. */
    kw_tfl_list sizes = {KW_ARRAY(n->arena, kw_expr, KW_MAX_RANK),
                         stored.count == 1 && !kw_flat_at(stored, 0).i ? 0 : stored.count};
    for (int d = 0; d < sizes.count; d++)
        sizes.items[d] = kw_index(n->pool, kw_flat_at(stored, d).i);
    return sizes;
}

static void reshape(kw_tfl_node *n)
{
    kw_shape shape = kw_tfl_shape(n, new_sizes(n)), given = shape;
    for (int d = 0; d < shape.rank; d++)
        given.dims[d] = kw_select(kw_eqi(shape.dims[d], -1), kw_index(n->pool, 1), shape.dims[d]);
    kw_expr rest = kw_floordiv(kw_shape_count(n->pool, &n->in[0]->type.shape),
                               kw_shape_count(n->pool, &given));
    for (int d = 0; d < shape.rank; d++)
        shape.dims[d] = kw_select(kw_eqi(shape.dims[d], -1), rest, shape.dims[d]);
    n->out[0] = kw_graph_reshape(n->graph, n->in[0], &shape);
}

static void squeeze(kw_tfl_node *n)
{
    kw_flat_vector listed = kw_flat_list(n->options, 0, KW_I32);
    unsigned axes = 0;
    for (int i = 0; i < listed.count; i++)
        axes |= 1U << kw_tfl_axis(n, kw_flat_at(listed, i).i, kw_rank(n->in[0]));
    /* A symbolic size goes only if the declared rank shows that the converter removed it. */
    int spare = kw_rank(n->in[0]) - n->result[0]->type.shape.rank;
    for (int pass = 0; pass < 2 && !listed.count; pass++) {
        for (int d = 0; d < kw_rank(n->in[0]); d++) {
            kw_expr size = kw_extent(n->in[0], d);
            if (pass ? !kw_is_const(size) && __builtin_popcount(axes) < spare : kw_is(size, 1))
                axes |= 1U << d;
        }
    }
    n->out[0] = kw_graph_squeeze(n->graph, n->in[0], axes);
}

static void expand_dims(kw_tfl_node *n)
{
    n->out[0] = kw_graph_unsqueeze(n->graph, n->in[0],
                                   1U << kw_tfl_axis_input(n, 1, kw_rank(n->in[0]) + 1));
}

static void give_sizes(kw_tfl_node *n, const kw_shape *shape)
{
    kw_type type = {n->result[0]->type.element, *KW_SHAPE(kw_index(n->pool, shape->rank))};
    n->out[0] = kw_graph_elements(n->graph, type, shape->dims);
}

static void shape_of(kw_tfl_node *n)
{
    give_sizes(n, &n->in[0]->type.shape);
}

static void rank_of(kw_tfl_node *n)
{
    n->out[0] = kw_graph_scalar(n->graph, kw_number(n->pool, KW_I32, kw_rank(n->in[0])));
}

static kw_shape shape_input(kw_tfl_node *n, int input)
{
    return kw_tfl_shape(n, kw_tfl_measure(n, input, -1, 0));
}

static void broadcast_args(kw_tfl_node *n)
{
    kw_shape shape = shape_input(n, 0), other = shape_input(n, 1);
    if (kw_graph_broadcast_shapes(n->graph, &shape, &other))
        give_sizes(n, &shape);
}

/* The variant numbers the input that has the sizes. */
static void broadcast_to(kw_tfl_node *n)
{
    kw_shape shape = shape_input(n, n->variant);
    n->out[0] = kw_graph_broadcast(n->graph, n->in[!n->variant], &shape);
}

static void zeros_like(kw_tfl_node *n)
{
    const kw_type *type = &n->in[0]->type;
    n->out[0] = kw_graph_fill(n->graph, &type->shape,
                              kw_number(n->pool, type->element, n->result[0]->zero_point));
}

static void range(kw_tfl_node *n)
{
    kw_graph *graph = n->graph;
    kw_value *scalars[3];
    for (int i = 0; i < 3; i++)
        scalars[i] = kw_tfl_need(n, kw_graph_reshape(graph, n->in[i], &(kw_shape){0}));
    kw_expr start = kw_tfl_arg(n, 0), step = kw_tfl_arg(n, 2), count;
    kw_graph_assert(
        graph,
        kw_with_number(graph, KW_X_LT,
                       kw_graph_unary(graph, KW_X_NEG, kw_graph_unary(graph, KW_X_ABS, scalars[2])),
                       0),
        "the step is 0");
    if (kw_is_float(start->type)) {
        kw_expr steps = kw_unary(KW_X_CEIL, kw_div(kw_sub(kw_tfl_arg(n, 1), start), step));
        count = kw_graph_measure(graph, kw_graph_map(graph, scalars, 3, kw_cast(KW_I64, steps)), 0,
                                 0, INT32_MAX);
    } else {
        kw_expr v[3];
        for (int i = 0; i < 3; i++)
            v[i] = kw_tfl_measure(n, i, 1, INT32_MIN).items[0];
        kw_expr distance = kw_select(kw_lti(v[2], 0), kw_sub(v[0], v[1]), kw_sub(v[1], v[0]));
        count = kw_ceildiv(distance, kw_maxi(kw_max(v[2], kw_neg(v[2])), 1));
    }
    kw_tfl_sync(n);
    kw_value *positions = kw_positions(graph, KW_SHAPE(count), 0);
    n->out[0] =
        kw_graph_map(graph, KW_OPERANDS(scalars[0], positions, scalars[2]),
                     kw_add(start, kw_mul(kw_cast(start->type, kw_arg(n->pool, KW_I64, 1)), step)));
}

const kw_tfl_operator kw_tfl_shape_operators[] = {
    {"BROADCAST_ARGS", "IS", broadcast_args, 0},
    {"BROADCAST_TO", "AI", broadcast_to, 1},
    {"EXPAND_DIMS", "AI", expand_dims, 0},
    {"FILL", "IA", broadcast_to, 0},
    {"RANGE", "PSS", range, 0},
    {"RANK", "A", rank_of, 0},
    {"RESHAPE", "An", reshape, 0},
    {"SHAPE", "A", shape_of, 0},
    {"SQUEEZE", "A", squeeze, 0},
    {"ZEROS_LIKE", "A", zeros_like, 0},
    {0},
};
