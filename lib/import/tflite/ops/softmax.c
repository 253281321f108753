/* Softmax and its logarithm, over the last axis. */
#include "import/tflite/quantized.h"

#include <math.h>

/* The whole bits of the exponential's argument, and of the sum of its values. */
enum {
    ARGUMENT_BITS = 5,
    SUM_BITS = 12
};

static unsigned last_axis(kw_tfl_node *n)
{
    kw_tfl_check_rank(n, 0, 1, KW_MAX_RANK);
    return 1U << (kw_rank(n->in[0]) - 1);
}

/* How many levels each element lies below the greatest of its row. */
static kw_value *gaps(kw_tfl_node *n)
{
    kw_value *top = kw_graph_reduce(n->graph, KW_X_MAX, n->in[0], last_axis(n));
    kw_expr gap =
        kw_sub(kw_cast(KW_I32, kw_value_arg(n->in[0], 1)), kw_cast(KW_I32, kw_tfl_arg(n, 0)));
    return kw_tfl_need(n, kw_graph_map(n->graph, KW_OPERANDS(n->in[0], top), gap));
}

typedef struct exponentials {
    kw_value *gaps, *values, *sum;
    kw_factor factor; /* from a gap to the exponential's argument */
    int64_t reach;    /* the widest gap that counts */
} exponentials;

static exponentials exponentials_of_bytes(kw_tfl_node *n, float beta)
{
    exponentials e = {.gaps = gaps(n)};
    e.factor =
        kw_fixed_factor(n->pool, ldexp((double)beta * n->operand[0]->scale, 31 - ARGUMENT_BITS));
    e.reach = ((INT64_C(1) << ARGUMENT_BITS) - 1) << (31 - ARGUMENT_BITS) >> e.factor.left->value.i;
    kw_expr gap = kw_arg(n->pool, KW_I32, 0);
    kw_expr value = kw_fixed_exp(kw_rescale(kw_neg(gap), e.factor), ARGUMENT_BITS, 32);
    kw_value *table = kw_tfl_table(n, 256, kw_select(kw_lei(gap, e.reach), value, kw_like(gap, 0)));
    e.values = kw_tfl_look_up(n, table, e.gaps, kw_cast(KW_U8, gap));
    kw_value *terms = kw_graph_map(n->graph, &e.values, 1, kw_fixed_shift_right(gap, SUM_BITS));
    e.sum = kw_graph_reduce(n->graph, KW_X_ADD, terms, last_axis(n));
    return e;
}

/* The result spans its type, whatever scale it declares. */
static void softmax_of_bytes(kw_tfl_node *n, float beta)
{
    exponentials e = exponentials_of_bytes(n, beta);
    kw_dtype type = n->result[0]->type.element;
    KW_TFL_CHECK(n, kw_tfl_is_quantized(n->result[0]), "tensor '%s' must have 8 or 16 bits",
                 n->result[0]->name);
    kw_expr first = kw_arg(n->pool, KW_I32, 0);
    kw_factor inverse = kw_fixed_shifted(kw_fixed_reciprocal(first, SUM_BITS),
                                         kw_like(first, 8 * kw_dtype_size(type) - 31));
    kw_value *multiplier = kw_graph_map(n->graph, &e.sum, 1, inverse.multiplier),
             *shift = kw_graph_map(n->graph, &e.sum, 1, inverse.right);
    kw_expr y = kw_rescale(first, (kw_factor){kw_arg(n->pool, KW_I32, 1), kw_like(first, 0),
                                              kw_arg(n->pool, KW_I32, 2)});
    n->out[0] =
        kw_graph_map(n->graph, KW_OPERANDS(e.values, multiplier, shift),
                     kw_cast(type, kw_tfl_saturate(kw_addi(y, kw_dtype_lowest(type).i), type)));
}

/* The exponential is tabulated from -10 to 0, and the reciprocal from 1 to 2. */
static void softmax_of_words(kw_tfl_node *n, float beta)
{
    kw_graph *graph = n->graph;
    kw_expr real = kw_arg(n->pool, KW_F64, 0), first = kw_arg(n->pool, KW_I32, 0);
    kw_expr zero = kw_like(real, 0), one = kw_like(real, 1), span = kw_like(real, 2);
    kw_expr argument = kw_tfl_scaled(kw_neg(first), n->operand[0]->scale * beta / (10.0 / 65535));
    kw_value *x = kw_graph_map(graph, (kw_value *[]){gaps(n)}, 1,
                               kw_tfl_saturate(kw_addi(argument, INT16_MAX), KW_I16));
    kw_value *values = kw_graph_cast(
        graph, kw_tfl_interpolate(n, x, kw_unary(KW_X_EXP, real), kw_like(real, -10), zero, span),
        KW_I32);
    kw_value *sum = kw_graph_reduce(graph, KW_X_ADD, values, last_axis(n));
    kw_expr leading =
        kw_shl(kw_cast(KW_I64, first), kw_cast(KW_I64, kw_subi(kw_unary(KW_X_CLZ, first), 1)));
    kw_expr fraction = kw_subi(kw_cast(KW_I32, kw_shri(kw_addi(leading, 1 << 13), 14)), 3 << 15);
    kw_value *inverse =
        kw_tfl_interpolate(n, kw_graph_map(graph, &sum, 1, kw_tfl_saturate(fraction, KW_I16)),
                           kw_div(one, kw_add(one, real)), zero, one, span);
    kw_expr shift = kw_sub(kw_like(first, 31), kw_unary(KW_X_CLZ, kw_arg(n->pool, KW_I32, 2)));
    kw_expr y = kw_add(kw_mul(first, kw_cast(KW_I32, kw_value_arg(inverse, 1))),
                       kw_shl(kw_like(first, 1), kw_subi(shift, 1)));
    n->out[0] = kw_graph_map(graph, KW_OPERANDS(values, inverse, sum),
                             kw_cast(KW_I16, kw_mini(kw_maxi(kw_shr(y, shift), 0), INT16_MAX)));
}

static void softmax(kw_tfl_node *n)
{
    float beta = kw_flat_float(n->options, 0);
    kw_value *x = n->in[0];
    if (!kw_tfl_runs_quantized(n))
        n->out[0] = kw_graph_softmax(
            n->graph, beta == 1 ? x : kw_with_number(n->graph, KW_X_MUL, x, beta), last_axis(n), 0);
    else if (kw_dtype_size(x->type.element) == 1)
        softmax_of_bytes(n, beta);
    else
        softmax_of_words(n, beta);
}

/* A quantized result has the scale 1/16, and 0 at the top of its range. */
static void log_softmax(kw_tfl_node *n)
{
    if (!kw_tfl_runs_quantized(n)) {
        n->out[0] = kw_graph_softmax(n->graph, n->in[0], last_axis(n), KW_SOFTMAX_LOG);
        return;
    }
    kw_dtype type = n->in[0]->type.element;
    if (kw_dtype_size(type) > 1)
        kw_tfl_fail(n, KW_UNSUPPORTED, "16-bit inputs are not supported");
    exponentials e = exponentials_of_bytes(n, 1);
    kw_expr first = kw_arg(n->pool, KW_I32, 0), total = kw_arg(n->pool, KW_I32, 1);
    kw_value *logarithm = kw_graph_map(n->graph, &e.sum, 1, kw_fixed_log(first, SUM_BITS));
    double inverse =
        ldexp(1, 31 - (int)e.factor.left->value.i) / (double)e.factor.multiplier->value.i;
    kw_expr floor = kw_maxi(kw_tfl_scaled(kw_addi(total, INT32_MIN), inverse), -e.reach - 1);
    kw_expr y = kw_fixed_shift_right(kw_sub(kw_rescale(kw_neg(first), e.factor), total),
                                     31 - ARGUMENT_BITS - 4);
    y = kw_select(kw_lt(floor, kw_neg(first)), y, kw_like(y, -255));
    n->out[0] =
        kw_graph_map(n->graph, KW_OPERANDS(e.gaps, logarithm),
                     kw_cast(type, kw_tfl_saturate(kw_addi(y, kw_dtype_highest(type).i), type)));
}

const kw_tfl_operator kw_tfl_softmax_operators[] = {
    {"LOG_SOFTMAX", "R", log_softmax, 0},
    {"SOFTMAX", "R", softmax, 0},
    {0},
};
