/* The quantized operators. Products are summed exactly in i32. */
#include "import/common/quantize.h"
#include "import/onnx/ops/window.h"

/* A parameter that is one number or lies along `axis` of x, ready to broadcast. */
static kw_value *along(kw_onnx_node *n, int input, const kw_value *x, int64_t axis)
{
    kw_value *p = n->in[input];
    if (!p || kw_static_count(&p->type.shape) == 1)
        return kw_onnx_scalar(n, input);
    if (kw_rank(p) != 1)
        return p;
    return kw_onnx_need(n, kw_align_at(n->graph, p, kw_onnx_axis(n, axis, kw_rank(x)), kw_rank(x)));
}

/* The same for QuantizeLinear and DequantizeLinear, whose parameters may serve blocks. */
static kw_value *parameter(kw_onnx_node *n, int input)
{
    kw_value *x = n->in[0], *p = n->in[input];
    if (!p || !kw_onnx_int(n, "block_size", 0) || kw_static_count(&p->type.shape) == 1)
        return along(n, input, x, kw_onnx_int(n, "axis", 1));
    kw_onnx_check_rank(n, input, kw_rank(x), kw_rank(x));
    int axis = kw_onnx_axis(n, kw_onnx_int(n, "axis", 1), kw_rank(x));
    kw_expr at[KW_MAX_RANK];
    kw_shape_vars(&x->type.shape, at);
    for (int d = 0; d < kw_rank(x); d++) {
        kw_expr block = kw_index(n->pool, d == axis ? kw_onnx_positive(n, "block_size") : 1);
        kw_onnx_check_equal(n, kw_extent(p, d), kw_ceildiv(kw_extent(x, d), block), "block counts");
        at[d] = kw_floordiv(at[d], block);
    }
    return kw_graph_tabulate(n->graph, &p, 1, &x->type.shape, kw_read(p, 0, at));
}

static void quantize(kw_onnx_node *n)
{
    kw_dtype type = n->in[2] ? n->in[2]->type.element : kw_onnx_type(n, "output_dtype", KW_U8);
    kw_dtype precision = kw_onnx_type(n, "precision", n->in[1]->type.element);
    kw_onnx_check(n, kw_is_float(precision) && !kw_is_float(type), "the types do not quantize");
    kw_value *scale = kw_graph_cast(n->graph, parameter(n, 1), precision);
    n->out[0] =
        kw_graph_quantize(n->graph, n->in[0], scale, parameter(n, 2), (kw_levels){.type = type});
}

static void dequantize(kw_onnx_node *n)
{
    n->out[0] = kw_graph_dequantize(n->graph, n->in[0], parameter(n, 1), parameter(n, 2),
                                    kw_onnx_type(n, "output_dtype", n->in[1]->type.element));
}

static void quantize_dynamically(kw_onnx_node *n)
{
    kw_graph *graph = n->graph;
    kw_value *x = n->in[0], *ends[2];
    unsigned axes = (1U << kw_rank(x)) - 1;
    for (int i = 0; i < 2; i++) {
        kw_scalar_op op = i ? KW_X_MAX : KW_X_MIN;
        ends[i] = kw_with_number(
            graph, op, kw_graph_squeeze(graph, kw_graph_reduce(graph, op, x, axes), axes), 0);
    }
    kw_expr span = kw_sub(kw_value_arg(x, 1), kw_value_arg(x, 0));
    n->out[1] = kw_graph_map(graph, ends, 2,
                             kw_select(kw_eq(span, kw_like(span, 0)), kw_like(span, 1),
                                       kw_div(span, kw_like(span, 255))));
    kw_value *origin =
        kw_graph_binary(graph, KW_X_DIV, kw_graph_unary(graph, KW_X_NEG, ends[0]), n->out[1]);
    n->out[2] = kw_round_to_integer(graph, origin, NULL, KW_U8, KW_TIES_TO_EVEN);
    n->out[0] = kw_graph_quantize(graph, x, n->out[1], n->out[2], (kw_levels){.type = KW_U8});
}

/* The variant says whether it is a convolution. The arguments are numbers of inputs. */
static kw_value *product(kw_onnx_node *n, int b, int a_zero, int b_zero)
{
    kw_value *left =
        kw_graph_centre(n->graph, n->in[0], along(n, a_zero, n->in[0], n->variant ? 1 : -2));
    kw_value *right =
        kw_graph_centre(n->graph, n->in[b], along(n, b_zero, n->in[b], n->variant ? 0 : -1));
    return kw_onnx_need(n, n->variant ? kw_onnx_convolve(n, left, right, n->in[8], KW_I32)
                                      : kw_graph_matmul(n->graph, left, right, KW_I32));
}

static void integer_product(kw_onnx_node *n)
{
    n->out[0] = product(n, 1, 2, 3);
}

static void linear_product(kw_onnx_node *n)
{
    kw_graph *graph = n->graph;
    kw_value *sums = product(n, 3, 2, 5);
    kw_value *scale = kw_with_optional(graph, KW_X_MUL, kw_widen(graph, along(n, 1, sums, -2)),
                                       along(n, 4, sums, n->variant ? 1 : -1));
    scale = kw_with_optional(graph, KW_X_DIV, scale, along(n, 6, sums, -2));
    kw_value *steps = kw_with_optional(graph, KW_X_MUL, kw_graph_cast(graph, sums, KW_F32), scale);
    n->out[0] = kw_round_to_integer(graph, steps, along(n, 7, sums, -2), n->in[7]->type.element,
                                    KW_TIES_TO_EVEN);
}

/* The real values of an input that its scale and zero point follow. */
static kw_value *real_values(kw_onnx_node *n, int input)
{
    return kw_onnx_need(n, kw_graph_dequantize(n->graph, n->in[input], kw_onnx_scalar(n, input + 1),
                                               kw_onnx_scalar(n, input + 2), KW_F32));
}

static void give_quantized(kw_onnx_node *n, kw_value *y, int scale)
{
    n->out[0] =
        kw_graph_quantize(n->graph, y, kw_onnx_scalar(n, scale), kw_onnx_scalar(n, scale + 1),
                          (kw_levels){.type = n->in[0]->type.element});
}

static void linear_binary(kw_onnx_node *n)
{
    kw_value *a = real_values(n, 0), *b = real_values(n, 3);
    give_quantized(n, kw_graph_binary(n->graph, (kw_scalar_op)n->variant, a, b), 6);
}

static void linear_sigmoid(kw_onnx_node *n)
{
    give_quantized(n, kw_graph_unary(n->graph, KW_X_SIGMOID, real_values(n, 0)), 3);
}

static void linear_global_average(kw_onnx_node *n)
{
    kw_onnx_check_rank(n, 0, 2, KW_MAX_RANK);
    unsigned axes = ((1U << kw_rank(n->in[0])) - 4) >> !!kw_onnx_int(n, "channels_last", 0);
    give_quantized(n, kw_graph_mean(n->graph, real_values(n, 0), axes), 3);
}

const kw_onnx_operator kw_onnx_quantized_operators[] = {
    {"QuantizeLinear", "NNi", quantize, 0, NULL},
    {"DequantizeLinear", "IFs", dequantize, 0, NULL},
    {"DynamicQuantizeLinear", "F", quantize_dynamically, 0, NULL},
    {"MatMulInteger", "IIii", integer_product, false, NULL},
    {"ConvInteger", "IIii", integer_product, true, NULL},
    {"QLinearMatMul", "IFSIFIFI", linear_product, false, NULL},
    {"QLinearConv", "IFSIFIFIi", linear_product, true, NULL},
    {"com.microsoft.QLinearAdd", "IFsSFsFs", linear_binary, KW_X_ADD, NULL},
    {"com.microsoft.QLinearMul", "IFsSFsFs", linear_binary, KW_X_MUL, NULL},
    {"com.microsoft.QLinearSigmoid", "IFsFs", linear_sigmoid, 0, NULL},
    {"com.microsoft.QLinearGlobalAveragePool", "IFsFs", linear_global_average, 0, NULL},
    {0},
};
