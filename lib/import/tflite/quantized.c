#include "import/tflite/quantized.h"

#include <math.h>

enum {
    SEGMENT_BITS = 7,
    SEGMENTS = 65536 >> SEGMENT_BITS
};

static const struct {
    float low, high;
} ranges[] = {[KW_TFL_NONE] = {-INFINITY, INFINITY},
              [KW_TFL_RELU] = {0, INFINITY},
              [KW_TFL_RELU_N1_TO_1] = {-1, 1},
              [KW_TFL_RELU6] = {0, 6},
              [KW_TFL_RELU_0_TO_1] = {0, 1}};

kw_tfl_activation kw_tfl_fused(kw_tfl_node *n, int field)
{
    int activation = kw_tfl_byte(n, field);
    if (activation > KW_TFL_RELU6)
        kw_tfl_fail(n, KW_UNSUPPORTED, "the fused activation %d is not a kind of RELU", activation);
    return (kw_tfl_activation)activation;
}

kw_expr kw_tfl_activate(kw_expr x, kw_tfl_activation activation)
{
    if (activation == KW_TFL_TANH)
        return kw_unary(KW_X_TANH, x);
    if (isfinite(ranges[activation].low))
        x = kw_max(x, kw_like(x, ranges[activation].low));
    return isfinite(ranges[activation].high) ? kw_min(x, kw_like(x, ranges[activation].high)) : x;
}

kw_expr kw_tfl_centred(const kw_tfl_tensor *tensor, kw_expr q)
{
    return kw_subi(kw_cast(KW_I32, q), tensor->zero_point);
}

static kw_expr level_of(const kw_tfl_tensor *tensor, kw_expr model, float real)
{
    kw_dtype type = tensor->type.element;
    double level = (double)tensor->zero_point + roundf(real / tensor->scale);
    return kw_like(model, fmin(fmax(level, kw_scalar_to_double(type, kw_dtype_lowest(type))),
                               kw_scalar_to_double(type, kw_dtype_highest(type))));
}

kw_expr kw_tfl_stored(const kw_tfl_tensor *tensor, kw_expr centred, kw_tfl_activation activation)
{
    kw_expr q = kw_addi(centred, tensor->zero_point);
    return kw_cast(tensor->type.element, kw_clamp(q, level_of(tensor, q, ranges[activation].low),
                                                  level_of(tensor, q, ranges[activation].high)));
}

kw_expr kw_tfl_scaled(kw_expr x, double real)
{
    return kw_rescale(x, kw_fixed_factor(x->pool, real));
}

kw_expr kw_tfl_round(kw_expr x)
{
    kw_expr whole = kw_unary(KW_X_TRUNC, x), rest = kw_sub(x, whole);
    return kw_select(kw_eq(x, whole), x, kw_add(whole, kw_unary(KW_X_TRUNC, kw_add(rest, rest))));
}

kw_expr kw_tfl_saturate(kw_expr x, kw_dtype range)
{
    return kw_clamp(x, kw_like(x, (double)kw_dtype_lowest(range).i),
                    kw_like(x, (double)kw_dtype_highest(range).i));
}

kw_value *kw_tfl_zero_point(kw_tfl_node *n, const kw_tfl_tensor *tensor)
{
    return kw_graph_scalar(n->graph, kw_number(n->pool, tensor->type.element, tensor->zero_point));
}

kw_value *kw_tfl_numbers(kw_tfl_node *n, kw_dtype type, const void *data, int count)
{
    kw_shape shape = {count != 1, {kw_index(n->pool, count)}};
    return kw_tfl_need(n, kw_graph_constant(n->graph, (kw_type){type, shape}, data));
}

kw_value *kw_tfl_along_axis(kw_tfl_node *n, const kw_tfl_tensor *tensor, kw_flat_vector numbers)
{
    kw_value *list = kw_tfl_numbers(n, numbers.type, numbers.data, numbers.count);
    return kw_rank(list) ? kw_align_at(n->graph, list, tensor->axis, tensor->type.shape.rank)
                         : list;
}

kw_value *kw_tfl_table(kw_tfl_node *n, int count, kw_expr body)
{
    int32_t *positions = KW_ARRAY(n->arena, int32_t, count);
    for (int i = 0; i < count; i++)
        positions[i] = i;
    return kw_tfl_need(n, kw_graph_map(n->graph,
                                       (kw_value *[]){kw_tfl_numbers(n, KW_I32, positions, count)},
                                       1, body));
}

kw_value *kw_tfl_look_up(kw_tfl_node *n, kw_value *table, kw_value *x, kw_expr position)
{
    kw_expr at[KW_MAX_RANK];
    kw_shape_vars(&kw_tfl_need(n, x)->type.shape, at);
    kw_expr element = kw_read(x, 1, at);
    position = kw_cast(KW_INDEX, kw_substitute(position, KW_X_ARG, &element, 1));
    return kw_tfl_need(n, kw_graph_tabulate(n->graph, KW_OPERANDS(table, x), &x->type.shape,
                                            kw_read(table, 0, &position)));
}

kw_value *kw_tfl_by_table(kw_tfl_node *n, kw_value *x, kw_expr body)
{
    kw_expr level = kw_cast(x->type.element, kw_arg(n->pool, KW_I32, 0));
    return kw_tfl_look_up(n, kw_tfl_table(n, 256, kw_substitute(body, KW_X_ARG, &level, 1)), x,
                          kw_cast(KW_U8, kw_value_arg(x, 0)));
}

static kw_expr halved(kw_expr x)
{
    return kw_tfl_round(kw_mul(x, kw_like(x, 0.5)));
}

/* Each knot but the last is moved by half the error in the middle of the segment after it. */
static kw_value *knots(kw_tfl_node *n, kw_expr function, kw_expr from, kw_expr to, kw_expr span)
{
    kw_expr number = kw_arg(n->pool, KW_I32, 0), i = kw_cast(from->type, number);
    kw_expr step = kw_div(kw_sub(to, from), kw_like(i, SEGMENTS));
    kw_expr start = kw_add(from, kw_mul(i, step));
    kw_expr y[] = {start, kw_add(start, kw_div(step, kw_like(i, 2))),
                   kw_add(from, kw_mul(kw_add(i, kw_like(i, 1)), step)), to};
    for (int k = 0; k < KW_COUNT(y); k++)
        y[k] = kw_mul(kw_substitute(function, KW_X_ARG, &y[k], 1), kw_div(kw_like(i, 65536), span));
    kw_expr sample = kw_tfl_round(y[0]);
    kw_expr error = kw_sub(halved(kw_add(y[2], sample)), kw_tfl_round(y[1]));
    kw_expr knot =
        kw_select(kw_lti(number, SEGMENTS), kw_sub(sample, halved(error)), kw_tfl_round(y[3]));
    return kw_tfl_table(n, SEGMENTS + 1, kw_cast(KW_I32, kw_tfl_saturate(knot, KW_I16)));
}

kw_value *kw_tfl_interpolate(kw_tfl_node *n, kw_value *x, kw_expr function, kw_expr from,
                             kw_expr to, kw_expr span)
{
    kw_value *table = knots(n, function, from, to, span);
    kw_expr q = kw_cast(KW_I32, kw_cast(KW_I16, kw_value_arg(kw_tfl_need(n, x), 0)));
    kw_expr segment = kw_addi(kw_shri(q, SEGMENT_BITS), SEGMENTS / 2);
    kw_value *first = kw_tfl_look_up(n, table, x, segment),
             *next = kw_tfl_look_up(n, table, x, kw_addi(segment, 1));
    kw_expr base = kw_value_arg(first, 1);
    kw_expr slope = kw_cast(KW_I32, kw_cast(KW_I16, kw_sub(kw_value_arg(next, 2), base)));
    kw_expr rise =
        kw_addi(kw_mul(slope, kw_andi(q, (1 << SEGMENT_BITS) - 1)), 1 << (SEGMENT_BITS - 1));
    return kw_tfl_need(n, kw_graph_map(n->graph, KW_OPERANDS(x, first, next),
                                       kw_cast(KW_I16, kw_add(base, kw_shri(rise, SEGMENT_BITS)))));
}
