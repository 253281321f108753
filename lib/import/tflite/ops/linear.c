/* Convolutions and matrix products. */
#include "import/common/windows.h"
#include "import/tflite/product.h"

enum {
    TYPE_INT32 = 2
};

static kw_tfl_product product_of(kw_tfl_node *n, int input, int bias, int activation_field)
{
    kw_tfl_product p = {.input = n->operand[input],
                        .weights = n->operand[1],
                        .x = n->in[input],
                        .w = n->in[1],
                        .bias = n->in[bias]};
    if (activation_field >= 0)
        p.activation = kw_tfl_fused(n, activation_field);
    p.rounds_scales = p.x->type.element == KW_U8;
    return p;
}

static bool scales_differ(const kw_tfl_tensor *tensor)
{
    for (int i = 1; i < tensor->scales.count; i++) {
        if (kw_flat_at(tensor->scales, i).f != tensor->scale)
            return true;
    }
    return false;
}

/* The weights are [outputs, window..., channels / groups]. */
static void convolve(kw_tfl_node *n, kw_tfl_product *p, int rank, int dilations)
{
    const kw_shape *w = &kw_tfl_need(n, p->w)->type.shape;
    kw_window window = kw_tfl_window(n, p->x->type.shape.dims + 1, w->dims + 1, rank, 1, dilations);
    kw_expr channels = kw_extent(p->x, rank + 1), members = w->dims[rank + 1];
    int64_t groups = 1;
    if (kw_is_const(channels) || p->channel_axis)
        groups = kw_tfl_fixed(n, kw_floordiv(channels, members), "number of channels");
    p->row_axes = (4U << rank) - 2;
    kw_tfl_begin_product(n, p);
    n->out[0] = kw_tfl_end_product(
        n, p, kw_graph_conv(n->graph, p->x, p->w, &window, kw_max64(groups, 1), p->sum_type));
}

static void check_ranks(kw_tfl_node *n, int input, int rank)
{
    kw_tfl_check_rank(n, input, rank, rank);
    kw_tfl_check_rank(n, 1, rank, rank);
}

static void conv_2d(kw_tfl_node *n)
{
    check_ranks(n, 0, 4);
    kw_tfl_product p = product_of(n, 0, 2, 3);
    p.has_narrow_sum = kw_tfl_byte(n, 6) == TYPE_INT32;
    p.is_asymmetric = scales_differ(p.weights);
    convolve(n, &p, 2, 4);
}

static void depthwise_conv_2d(kw_tfl_node *n)
{
    check_ranks(n, 0, 4);
    kw_tfl_check_equal(n, kw_extent(n->in[1], 0), kw_index(n->pool, 1),
                       "the filter's first size and 1");
    kw_tfl_product p = product_of(n, 0, 2, 4);
    p.w = kw_graph_transpose(n->graph, p.w, (int[]){3, 1, 2, 0});
    p.channel_axis = 3;
    p.is_asymmetric = true;
    convolve(n, &p, 2, 5);
}

static void conv_3d(kw_tfl_node *n)
{
    check_ranks(n, 0, 5);
    kw_tfl_product p = product_of(n, 0, 2, 4);
    p.w = kw_graph_move_axis(n->graph, p.w, 4, 0);
    convolve(n, &p, 3, 5);
}

/* The variant is the number of spatial dimensions. */
static void transposed_conv(kw_tfl_node *n)
{
    int rank = n->variant;
    check_ranks(n, 2, rank + 2);
    kw_tfl_product p = product_of(n, 2, 3, rank + 1);
    kw_expr *sizes = kw_tfl_measure(n, 0, rank + 2, 0).items + 1;
    p.w = kw_tfl_need(n,
                      kw_graph_transpose(n->graph, p.w,
                                         rank == 2 ? (int[]){3, 1, 2, 0} : (int[]){4, 0, 1, 2, 3}));
    p.has_narrow_sum = rank == 2 && kw_tfl_byte(n, 4) == TYPE_INT32;
    p.is_asymmetric = true;
    p.row_axes = (4U << rank) - 2;
    kw_window window =
        kw_tfl_window(n, sizes, p.w->type.shape.dims + 1, rank, 1, rank == 2 ? -1 : 5);
    kw_tfl_begin_product(n, &p);
    n->out[0] = kw_tfl_end_product(
        n, &p, kw_transposed_conv(n->graph, p.x, p.w, &window, sizes, 1, p.sum_type));
}

static void fully_connected(kw_tfl_node *n)
{
    kw_tfl_check_rank(n, 1, 2, 2);
    if (kw_tfl_byte(n, 1))
        kw_tfl_fail(n, KW_UNSUPPORTED, "the weights are shuffled");
    kw_tfl_product p = product_of(n, 0, 2, 0);
    kw_shape shape = p.x->type.shape;
    kw_expr depth = kw_extent(p.w, 1);
    bool keeps_dimensions = kw_tfl_byte(n, 2) && shape.rank;
    kw_expr rows = keeps_dimensions ? kw_extent_product(p.x, 0, shape.rank - 1)
                                    : kw_floordiv(kw_shape_count(n->pool, &shape), depth);
    p.x = kw_graph_reshape(n->graph, p.x, KW_SHAPE(rows, depth));
    p.w = kw_graph_move_axis(n->graph, p.w, 0, 1);
    p.rounds_scales = true;
    p.has_narrow_sum = kw_tfl_byte(n, 4) == TYPE_INT32;
    p.is_asymmetric = kw_tfl_byte(n, 3);
    p.row_axes = 2;
    kw_tfl_begin_product(n, &p);
    n->out[0] = kw_tfl_end_product(n, &p, kw_graph_matmul(n->graph, p.x, p.w, p.sum_type));
    if (keeps_dimensions) {
        shape.dims[shape.rank - 1] = kw_extent(n->in[1], 0);
        n->out[0] = kw_graph_reshape(n->graph, n->out[0], &shape);
    }
}

static kw_value *adjoint_if(kw_tfl_node *n, int input)
{
    kw_tfl_check_rank(n, input, 2, KW_MAX_RANK);
    int last = kw_rank(n->in[input]) - 1;
    return kw_tfl_byte(n, input) ? kw_graph_move_axis(n->graph, n->in[input], last, last - 1)
                                 : n->in[input];
}

static void batch_matmul(kw_tfl_node *n)
{
    kw_tfl_product p = product_of(n, 0, 2, -1);
    p.x = adjoint_if(n, 0);
    p.w = adjoint_if(n, 1);
    p.channel_axis = kw_rank(n->in[1]) - (kw_tfl_byte(n, 1) ? 2 : 1);
    p.rounds_scales = true;
    p.is_asymmetric = kw_tfl_byte(n, 2);
    p.row_axes = 1U << (kw_rank(n->in[0]) - 1);
    bool gives_sum = n->result[0]->type.element == KW_I32 && n->in[0]->type.element == KW_I8;
    kw_tfl_begin_product(n, &p);
    kw_value *sum = kw_graph_matmul(n->graph, p.x, p.w, p.sum_type);
    n->out[0] = gives_sum ? sum : kw_tfl_end_product(n, &p, sum);
}

const kw_tfl_operator kw_tfl_linear_operators[] = {
    {"BATCH_MATMUL", "RR", batch_matmul, 0},
    {"CONV_2D", "RRn", conv_2d, 0},
    {"CONV_3D", "FSs", conv_3d, 0},
    {"CONV_3D_TRANSPOSE", "IFFf", transposed_conv, 3},
    {"DEPTHWISE_CONV_2D", "RRn", depthwise_conv_2d, 0},
    {"FULLY_CONNECTED", "RRn", fully_connected, 0},
    {"TRANSPOSE_CONV", "IRRn", transposed_conv, 2},
    {0},
};
