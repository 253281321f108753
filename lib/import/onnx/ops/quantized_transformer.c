/* ONNX Runtime's quantized attention and embedding layers. */
#include "import/common/attention.h"
#include "import/onnx/ops/quantized.h"

#include <math.h>

/* Which keys each query sees, as [batch, 1, queries or 1, keys]. */
static kw_value *visible_keys(kw_onnx_node *n, kw_value *mask, kw_expr batch, kw_expr keys)
{
    kw_graph *graph = n->graph;
    if (kw_rank(mask) > 1)
        return kw_graph_unsqueeze(
            graph, kw_graph_unary(graph, KW_X_NOT, kw_with_number(graph, KW_X_LE, mask, 0)),
            kw_rank(mask) == 2 ? 6 : 2);
    /* A list has where each sequence ends, and may go on with where each starts. */
    kw_value *bounds = kw_align_at(graph, kw_graph_cast(graph, mask, KW_I64), 0, 4);
    kw_value *position = kw_positions(graph, KW_SHAPE(keys), 0);
    kw_expr zero = kw_index(n->pool, 0), length = kw_extent(mask, 0);
    kw_value *visible = kw_graph_binary(graph, KW_X_LT, position,
                                        kw_graph_slice_axis(graph, bounds, 0, zero, batch));
    if (!kw_is(kw_eq(length, kw_muli(batch, 2)), 1)) {
        kw_onnx_check_equal(n, length, batch, "the mask's length and the batch");
        return visible;
    }
    kw_value *starts = kw_graph_slice_axis(graph, bounds, 0, batch, batch);
    return kw_graph_binary(graph, KW_X_AND, visible,
                           kw_graph_binary(graph, KW_X_LE, starts, position));
}

static kw_value *number(kw_onnx_node *n, double value)
{
    return kw_graph_scalar(n->graph, kw_number(n->pool, KW_F32, value));
}

/* What is added to the scores, or NULL. */
static kw_value *attention_mask(kw_onnx_node *n, kw_expr batch, kw_expr queries, kw_expr keys)
{
    kw_graph *graph = n->graph;
    kw_value *mask = NULL;
    kw_onnx_check_rank(n, 5, 1, 3);
    if (n->in[5])
        mask = kw_graph_select(graph, visible_keys(n, n->in[5], batch, keys), number(n, 0),
                               number(n, kw_onnx_float(n, "mask_filter_value", -10000)));
    if (!kw_onnx_int(n, "unidirectional", 0))
        return mask;
    kw_expr is_past = kw_le(kw_var(1, keys), kw_add(kw_var(0, queries), kw_sub(keys, queries)));
    return kw_graph_select(graph,
                           kw_graph_tabulate(graph, NULL, 0, KW_SHAPE(queries, keys), is_past),
                           mask ? mask : number(n, 0), number(n, -INFINITY));
}

static void attention(kw_onnx_node *n)
{
    kw_graph *graph = n->graph;
    if (kw_onnx_int(n, "do_rotary", 0) || kw_onnx_int(n, "past_present_share_buffer", 0))
        kw_onnx_fail(n, KW_UNSUPPORTED, "rotary embeddings and shared buffers are not supported");
    kw_onnx_check_rank(n, 0, 3, 3);
    kw_onnx_check_rank(n, 1, 2, 2);
    kw_onnx_check_rank(n, 2, 1, 1);
    kw_onnx_check_rank(n, 8, 5, 5);
    kw_quantization of_x = kw_onnx_quantization(n, 0, 3, 6),
                    of_w = kw_onnx_quantization(n, 1, 4, 7);
    kw_onnx_per_tensor(n, &of_x);
    kw_value *all = kw_with_optional(
        graph, KW_X_ADD, kw_onnx_scaled_product(n, n->in[0], of_x, n->in[1], of_w), n->in[2]);
    kw_expr batch = kw_extent(n->in[0], 0), queries = kw_extent(n->in[0], 1),
            heads = kw_index(n->pool, kw_onnx_positive(n, "num_heads")),
            size = kw_floordiv(kw_extent(n->in[1], 1), kw_muli(heads, 3));
    all = kw_graph_reshape(graph, all, KW_SHAPE(batch, queries, kw_like(heads, 3), heads, size));
    all = kw_graph_transpose(graph, all, (int[]){2, 0, 3, 1, 4});
    kw_value *present = kw_graph_slice_axis(graph, all, 0, kw_like(heads, 1), kw_like(heads, 2));
    if (n->in[8])
        present = kw_graph_concat(
            graph, (kw_value *[]){kw_graph_cast(graph, n->in[8], KW_F32), present}, 2, 3);
    kw_value *mask = attention_mask(n, batch, queries, kw_extent(kw_onnx_need(n, present), 3));
    double given = kw_onnx_float(n, "scale", 0);
    kw_value *q = kw_pick(graph, all, 0, kw_like(heads, 0)),
             *k = kw_pick(graph, present, 0, kw_like(heads, 0)),
             *v = kw_pick(graph, present, 0, kw_like(heads, 1));
    kw_expr scale = kw_attention_scale(kw_onnx_need(n, q),
                                       given != 0 ? kw_number(n->pool, KW_F32, given) : NULL);
    kw_value *y =
        kw_graph_move_axis(graph, kw_graph_attention(graph, q, k, v, mask, scale, 0), 1, 2);
    y = kw_graph_reshape(graph, y, KW_SHAPE(batch, queries, kw_mul(heads, size)));
    n->out[0] = kw_graph_cast(graph, y, n->in[2]->type.element);
    n->out[1] = kw_graph_cast(graph, present, n->in[2]->type.element);
}

/* The real values of rows of one of the embedding layer's five tables; without `rows`, of all. */
static kw_value *look_up(kw_onnx_node *n, int input, kw_value *rows)
{
    kw_onnx_check_rank(n, input, rows ? 2 : 1, rows ? 2 : 1);
    kw_quantization q = kw_onnx_quantization(n, input, input + 6, input + 11);
    kw_onnx_per_tensor(n, &q);
    kw_value *x = rows ? kw_graph_gather(n->graph, n->in[input], rows, 0, false) : n->in[input];
    return kw_onnx_need(n, kw_graph_dequantize(n->graph, x, q.scale, q.zero_point, KW_F32));
}

static void embedding(kw_onnx_node *n)
{
    kw_graph *graph = n->graph;
    kw_onnx_check_rank(n, 0, 2, 2);
    kw_onnx_check_rank(n, 7, 2, 2);
    kw_value *positions = kw_onnx_need(n, kw_positions(graph, KW_SHAPE(kw_extent(n->in[0], 1)), 0));
    kw_value *y = look_up(n, 2, n->in[0]);
    y = kw_graph_binary(graph, KW_X_ADD, y, look_up(n, 3, positions));
    if (n->in[1])
        y = kw_graph_binary(graph, KW_X_ADD, y, look_up(n, 4, n->in[1]));
    y = kw_graph_normalize(graph, y, 4, kw_onnx_float(n, "epsilon", 1e-12), 0);
    y = kw_graph_binary(graph, KW_X_MUL, y, look_up(n, 5, NULL));
    n->out[0] = kw_graph_binary(graph, KW_X_ADD, y, look_up(n, 6, NULL));
    kw_value *counted =
        n->in[7] ? kw_graph_cast(graph, kw_with_number(graph, KW_X_EQ, n->in[7], 1), KW_I32)
                 : kw_graph_fill(graph, &n->in[0]->type.shape, kw_number(n->pool, KW_I32, 0));
    n->out[1] = kw_graph_squeeze(graph, kw_graph_reduce(graph, KW_X_ADD, counted, 2), 2);
}

const kw_onnx_operator kw_onnx_quantized_transformer_operators[] = {
    {"com.microsoft.QAttention", "AAFAAiaaf", attention, 0,
     "no rotary embedding, shared buffer or mask of rank 4"},
    {"com.microsoft.QEmbedLayerNormalization", "IiAAaAAiAAaAAAAaAA", embedding, 0, NULL},
    {0},
};
