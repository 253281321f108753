/* Quantized convolutions and matrix products. They are summed exactly in i32. */
#include "import/onnx/ops/quantized.h"
#include "import/onnx/ops/window.h"

/* A matrix product may also have a parameter for each row or column of each matrix of a batch. */
static kw_value *along(kw_onnx_node *n, const kw_quantization *q, kw_value *p, const kw_value *x,
                       int axis)
{
    return p && kw_rank(p) == 1 ? kw_onnx_need(n, kw_spread_along(n->graph, q->tensor, p, x, axis))
                                : p;
}

static kw_value *centre(kw_onnx_node *n, kw_value *x, const kw_quantization *q, int axis)
{
    kw_onnx_check(n, kw_dtype_size(q->levels.type) == 1,
                  "%s: its storage type is %s, and must be i8 or u8", q->tensor,
                  kw_dtype_name(q->levels.type));
    return kw_onnx_need(n, kw_graph_centre(n->graph, x, along(n, q, q->zero_point, x, axis)));
}

/* The two factors and their sums. */
typedef struct product {
    kw_quantization a, b;
    kw_value *sums;
    int channels; /* the axis of the sums along which b's scales lie */
} product;

static product multiply(kw_onnx_node *n, kw_value *a, kw_quantization of_a, kw_value *b,
                        kw_quantization of_b)
{
    kw_value *left = centre(n, a, &of_a, -2), *right = centre(n, b, &of_b, -1);
    return (product){of_a, of_b, kw_onnx_need(n, kw_graph_matmul(n->graph, left, right, KW_I32)),
                     -1};
}

static product convolve(kw_onnx_node *n, kw_quantization of_x, kw_value *weights,
                        kw_quantization of_weights, kw_value *bias)
{
    kw_value *left = centre(n, n->in[0], &of_x, 1), *right = centre(n, weights, &of_weights, 0);
    return (product){of_x, of_weights,
                     kw_onnx_need(n, kw_onnx_convolve(n, left, right, bias, KW_I32)), 1};
}

/* The real value of a unit of the sums, times `alpha`. */
static kw_value *unit(kw_onnx_node *n, const product *p, double alpha)
{
    kw_value *first = kw_graph_cast(n->graph, along(n, &p->a, p->a.scale, p->sums, -2), KW_F32);
    return kw_with_optional(n->graph, KW_X_MUL,
                            alpha == 1 ? first : kw_with_number(n->graph, KW_X_MUL, first, alpha),
                            along(n, &p->b, p->b.scale, p->sums, p->channels));
}

static kw_value *scaled(kw_onnx_node *n, const product *p, kw_value *factor)
{
    return kw_graph_binary(n->graph, KW_X_MUL, kw_graph_cast(n->graph, p->sums, KW_F32), factor);
}

/* To the scale that input `scale` gives, and the zero point after it. */
static kw_value *requantize(kw_onnx_node *n, const product *p, double alpha, int scale)
{
    kw_quantization y = kw_onnx_result_quantization(n, scale, scale + 1, p->a.levels.type, 0);
    kw_value *factor =
        kw_with_optional(n->graph, KW_X_DIV, unit(n, p, alpha), along(n, &y, y.scale, p->sums, -2));
    return kw_round_to_integer(n->graph, scaled(n, p, factor),
                               along(n, &y, y.zero_point, p->sums, -2), y.levels.type,
                               KW_TIES_TO_EVEN);
}

kw_value *kw_onnx_scaled_product(kw_onnx_node *n, kw_value *a, kw_quantization of_a, kw_value *b,
                                 kw_quantization of_b)
{
    product p = multiply(n, a, of_a, b, of_b);
    return kw_onnx_need(n, scaled(n, &p, unit(n, &p, 1)));
}

/* The variant of these two says whether it is a convolution. */
static void integer_product(kw_onnx_node *n)
{
    kw_quantization a = kw_onnx_quantization(n, 0, KW_ONNX_NONE, 2);
    kw_quantization b = kw_onnx_quantization(n, 1, KW_ONNX_NONE, 3);
    n->out[0] =
        (n->variant ? convolve(n, a, n->in[1], b, NULL) : multiply(n, n->in[0], a, n->in[1], b))
            .sums;
}

static void linear_product(kw_onnx_node *n)
{
    kw_quantization a = kw_onnx_quantization(n, 0, 1, 2), b = kw_onnx_quantization(n, 3, 4, 5);
    if (n->variant)
        kw_onnx_per_tensor(n, &a);
    product p =
        n->variant ? convolve(n, a, n->in[3], b, n->in[8]) : multiply(n, n->in[0], a, n->in[3], b);
    n->out[0] = requantize(n, &p, 1, 6);
}

static kw_value *matrix(kw_onnx_node *n, int input, const char *transposes)
{
    kw_onnx_check_rank(n, input, 2, 2);
    return kw_onnx_int(n, transposes, 0)
               ? kw_onnx_need(n, kw_graph_move_axis(n->graph, n->in[input], 0, 1))
               : n->in[input];
}

static void gemm(kw_onnx_node *n)
{
    kw_quantization a = kw_onnx_quantization(n, 0, 1, 2), b = kw_onnx_quantization(n, 3, 4, 5);
    kw_value *left = matrix(n, 0, "transA"), *right = matrix(n, 3, "transB");
    product p = multiply(n, left, a, right, b);
    kw_onnx_check_rank(n, 6, 0, 2);
    p.sums = kw_onnx_need(n, kw_with_optional(n->graph, KW_X_ADD, p.sums, n->in[6]));
    double alpha = kw_onnx_float(n, "alpha", 1);
    n->out[0] = n->in[7] ? requantize(n, &p, alpha, 7) : scaled(n, &p, unit(n, &p, alpha));
}

static void product_to_float(kw_onnx_node *n)
{
    kw_quantization a = kw_onnx_quantization(n, 0, 2, 4), b = kw_onnx_quantization(n, 1, 3, 5);
    /* Fusion leaves the scales in the order in which the model multiplied them. */
    if (kw_rank(a.scale) == 1 && !kw_rank(b.scale)) {
        b.scale = n->in[2];
        a.scale = kw_onnx_scalar(n, 3);
    }
    kw_value *y = kw_onnx_scaled_product(n, n->in[0], a, n->in[1], b);
    n->out[0] = kw_graph_cast(n->graph, kw_with_optional(n->graph, KW_X_ADD, y, n->in[6]),
                              n->in[2]->type.element);
}

static void dynamic_product(kw_onnx_node *n)
{
    kw_quantization b = kw_onnx_quantization(n, 1, 2, 3);
    kw_value *x = kw_onnx_build_as(n, "DynamicQuantizeLinear", n->in, 1);
    kw_quantization a = {n->proto->input[0], .levels.type = KW_U8, .scale = n->out[1],
                         .zero_point = n->out[2]};
    kw_value *y = kw_onnx_scaled_product(n, x, a, n->in[1], b);
    n->out[0] = kw_with_optional(n->graph, KW_X_ADD, y, n->in[4]);
    n->out[1] = n->out[2] = NULL;
}

const kw_onnx_operator kw_onnx_quantized_product_operators[] = {
    {"MatMulInteger", "AAaa", integer_product, false, NULL},
    {"ConvInteger", "AAaa", integer_product, true, NULL},
    {"QLinearMatMul", "AAAAAAAA", linear_product, false, NULL},
    {"QLinearConv", "AAAAAAAAi", linear_product, true, NULL},
    {"com.microsoft.QGemm", "AAaAAaiaa", gemm, 0, NULL},
    {"com.microsoft.MatMulIntegerToFloat", "AAAAaaf", product_to_float, 0, NULL},
    {"com.microsoft.DynamicQuantizeMatMul", "FAAaf", dynamic_product, 0, NULL},
    {0},
};
