/* Each of these operators carries its meaning as the body of a map, and keeps its operands apart so
 * that passes can read them. */
#include "graph/quantize.h"

static bool has_bounds(kw_levels levels)
{
    return levels.low || levels.high;
}

static kw_levels with_bounds(kw_levels levels)
{
    if (!has_bounds(levels)) {
        levels.low = kw_dtype_lowest(levels.type).i;
        levels.high = kw_dtype_highest(levels.type).i;
    }
    return levels;
}

static kw_expr round_by(kw_rounding rounding, kw_expr x)
{
    kw_expr whole = kw_unary(rounding == KW_TIES_UP ? KW_X_FLOOR : KW_X_TRUNC, x);
    if (rounding == KW_TIES_TO_EVEN)
        return kw_unary(KW_X_ROUND, x);
    return kw_add(whole, kw_unary(KW_X_TRUNC, kw_mul(kw_sub(x, whole), kw_like(x, 2))));
}

/* Each select is one instruction, and the first takes NaN to `low`. */
static kw_expr confine(kw_expr x, kw_expr low, kw_expr high)
{
    x = kw_select(kw_lt(low, x), x, low);
    return kw_select(kw_lt(x, high), x, high);
}

kw_expr kw_round_to_level(kw_expr steps, kw_expr zero_point, kw_levels levels)
{
    steps = kw_cast(kw_compute_type(steps->type), steps);
    kw_expr zero = zero_point ? kw_cast(steps->type, zero_point) : kw_like(steps, 0);
    kw_levels all = with_bounds(levels);
    kw_expr low = kw_like(steps, (double)all.low),
            high = kw_like(steps, kw_scalar_to_double(all.type, (kw_scalar){.i = all.high}));
    if (steps->type != KW_F32 || kw_dtype_size(levels.type) > 2)
        return kw_cast(levels.type,
                       confine(kw_add(round_by(levels.rounding, steps), zero), low, high));
    low = kw_sub(low, zero);
    high = kw_sub(high, zero);
    kw_expr whole = round_by(levels.rounding, confine(steps, low, high));
    /* Confined again only so that the interval is known. */
    whole = kw_cast(KW_I32, levels.rounding == KW_TIES_TO_EVEN ? whole : confine(whole, low, high));
    return kw_cast(levels.type, zero_point ? kw_add(whole, kw_cast(KW_I32, zero_point)) : whole);
}

kw_expr kw_nudged_scale(kw_expr min, kw_expr max, kw_levels levels)
{
    return kw_div(kw_sub(max, min), kw_like(min, (double)(levels.high - levels.low)));
}

kw_expr kw_nudged_zero_point(kw_expr min, kw_expr max, kw_levels levels)
{
    kw_expr exact =
        kw_sub(kw_like(min, (double)levels.low), kw_div(min, kw_nudged_scale(min, max, levels)));
    return kw_round_to_level(exact, NULL, levels);
}

static kw_expr centred(kw_expr q, kw_expr zero_point)
{
    return kw_sub(kw_cast(KW_I32, q), kw_cast(KW_I32, zero_point));
}

static kw_expr real_value(kw_expr q, kw_expr scale, kw_expr zero_point, kw_dtype type)
{
    kw_dtype wide = kw_compute_type(scale->type);
    return kw_cast(type, kw_mul(kw_cast(wide, centred(q, zero_point)), kw_cast(wide, scale)));
}

static kw_value *zero_if_absent(kw_graph *graph, kw_value *zero_point, kw_dtype type)
{
    return zero_point ? zero_point : kw_graph_scalar(graph, kw_number(graph->pool, type, 0));
}

/* `kinds` has an `f` for each operand that is floating-point, an `i` for each integer, and an `n`
 * for either. */
static bool check_operands(kw_graph *graph, kw_op op, kw_value *const *inputs, const char *kinds)
{
    for (int i = 0; kinds[i]; i++) {
        if (!inputs[i])
            return kw_graph_fail(graph, KW_INVALID_MODEL, "%s: input %d is missing",
                                 kw_ops[op].name, i);
        kw_dtype type = inputs[i]->type.element;
        if (type == KW_BOOL || (kinds[i] != 'n' && kw_is_float(type) != (kinds[i] == 'f')))
            return kw_graph_fail(graph, KW_INVALID_SHAPE, "%s: input %d cannot have the type %s",
                                 kw_ops[op].name, i, kw_dtype_name(type));
    }
    return true;
}

/* A constant whose elements are all equal, as that one element. */
static kw_value *collapsed(kw_graph *graph, kw_value *value)
{
    const char *data = kw_value_data(value);
    int64_t count = kw_static_count(&value->type.shape), size = kw_dtype_size(value->type.element);
    if (!data || count < 2 || memcmp(data, data + size, (size_t)((count - 1) * size)) != 0)
        return value;
    return kw_graph_scalar(graph, kw_value_element(value, 0));
}

static kw_value *add(kw_graph *graph, kw_op op, kw_value **inputs, int count, kw_expr body,
                     const kw_levels *levels)
{
    kw_attrs attrs = {.body = body};
    if (levels) {
        attrs.type.element = levels->type;
        attrs.flags = levels->rounding;
        KW_PUSH(graph->arena, attrs.exprs, kw_const(graph->pool, KW_I64, (kw_scalar){levels->low}));
        KW_PUSH(graph->arena, attrs.exprs,
                kw_const(graph->pool, KW_I64, (kw_scalar){levels->high}));
    }
    for (int i = 0; i < count; i++) {
        if (!kw_graph_broadcast_shapes(graph, &attrs.type.shape, &inputs[i]->type.shape))
            return NULL;
    }
    for (int i = 0; i < count; i++)
        inputs[i] =
            kw_graph_conform(graph, i ? collapsed(graph, inputs[i]) : inputs[i], &attrs.type.shape);
    return kw_graph_add_value(graph, op, inputs, count, &attrs);
}

kw_value *kw_graph_quantize(kw_graph *graph, kw_value *x, kw_value *scale, kw_value *zero_point,
                            kw_levels levels)
{
    if (kw_is_float(levels.type) || levels.type == KW_BOOL)
        return kw_graph_fail(graph, KW_INVALID_SHAPE, "quantize: %s is not an integer type",
                             kw_dtype_name(levels.type));
    kw_value *inputs[] = {x, scale, zero_if_absent(graph, zero_point, levels.type)};
    if (!check_operands(graph, KW_OP_QUANTIZE, inputs, "nfi"))
        return NULL;
    levels = with_bounds(levels);
    kw_expr steps =
        kw_div(kw_cast(scale->type.element, kw_value_arg(x, 0)), kw_value_arg(scale, 1));
    return add(graph, KW_OP_QUANTIZE, inputs, 3,
               kw_round_to_level(steps, kw_value_arg(inputs[2], 2), levels), &levels);
}

kw_value *kw_graph_dequantize(kw_graph *graph, kw_value *q, kw_value *scale, kw_value *zero_point,
                              kw_dtype type)
{
    kw_value *inputs[] = {q, scale, q ? zero_if_absent(graph, zero_point, q->type.element) : NULL};
    if (!check_operands(graph, KW_OP_DEQUANTIZE, inputs, "ifi"))
        return NULL;
    kw_expr body =
        real_value(kw_value_arg(q, 0), kw_value_arg(scale, 1), kw_value_arg(inputs[2], 2), type);
    return add(graph, KW_OP_DEQUANTIZE, inputs, 3, body, NULL);
}

kw_value *kw_graph_fake_quantize(kw_graph *graph, kw_value *x, kw_value *min, kw_value *max,
                                 int bits, bool narrow)
{
    if (bits < 2 || bits > 16)
        return kw_graph_fail(graph, KW_INVALID_MODEL,
                             "fake_quantize: the number of bits is %d, not from 2 to 16", bits);
    kw_value *inputs[] = {x, kw_graph_cast(graph, min, KW_F32), kw_graph_cast(graph, max, KW_F32)};
    if (!check_operands(graph, KW_OP_FAKE_QUANTIZE, inputs, "fff"))
        return NULL;
    kw_levels levels = {bits > 8 ? KW_U16 : KW_U8, KW_TIES_UP, narrow, (1 << bits) - 1};
    kw_expr least = kw_value_arg(inputs[1], 1), most = kw_value_arg(inputs[2], 2);
    kw_expr scale = kw_nudged_scale(least, most, levels),
            zero_point = kw_nudged_zero_point(least, most, levels);
    kw_expr q =
        kw_round_to_level(kw_div(kw_cast(KW_F32, kw_value_arg(x, 0)), scale), zero_point, levels);
    return add(graph, KW_OP_FAKE_QUANTIZE, inputs, 3,
               real_value(q, scale, zero_point, x->type.element), &levels);
}

kw_value *kw_graph_centre(kw_graph *graph, kw_value *q, kw_value *zero_point)
{
    kw_value *inputs[] = {q, q ? zero_if_absent(graph, zero_point, q->type.element) : NULL};
    if (!check_operands(graph, KW_OP_CENTRE, inputs, "ii"))
        return NULL;
    return add(graph, KW_OP_CENTRE, inputs, 2,
               centred(kw_value_arg(q, 0), kw_value_arg(inputs[1], 1)), NULL);
}

/* One stage finds both ends, so that x is read once. */
static const kw_node *find_ends(kw_graph *graph, kw_value *x, unsigned axes)
{
    kw_stage *stage = kw_stage_create(graph->pool);
    kw_type types[] = {x->type, x->type};
    kw_expr at[KW_MAX_RANK], row[KW_MAX_RANK];
    for (int d = 0; d < kw_rank(x); d++) {
        bool is_reduced = axes & 1U << d;
        row[d] = at[d] =
            kw_stage_add_dim(stage, is_reduced ? KW_REDUCTION : KW_PARALLEL, kw_extent(x, d));
        if (is_reduced) {
            row[d] = kw_index(graph->pool, 0);
            types[0].shape.dims[d] = types[1].shape.dims[d] = kw_index(graph->pool, 1);
        }
    }
    kw_expr element = kw_load_at(graph->pool, &x->type, 0, at);
    for (int i = 0; i < 2; i++) {
        kw_scalar_op op = i ? KW_X_MAX : KW_X_MIN;
        kw_expr end = kw_binary(op, kw_stage_reduce(stage, op, element), kw_like(element, 0));
        kw_stage_store(stage, 1 + i, row, kw_rank(x), end, NULL);
    }
    return kw_graph_generic(graph, &x, 1, types, 2, &stage, 1);
}

kw_quantized kw_graph_quantize_dynamically(kw_graph *graph, kw_value *x, unsigned axes)
{
    const kw_node *ends =
        check_operands(graph, KW_OP_QUANTIZE, &x, "f") ? find_ends(graph, x, axes) : NULL;
    if (!ends)
        return (kw_quantized){0};
    kw_levels levels = with_bounds((kw_levels){.type = KW_U8});
    kw_expr min = kw_value_arg(x, 0), max = kw_value_arg(x, 1);
    kw_expr scale = kw_select(kw_eq(min, max), kw_like(min, 1), kw_nudged_scale(min, max, levels));
    kw_quantized q = {
        .scale = kw_graph_map(graph, ends->results.items, 2, scale),
        .zero_point = kw_graph_map(graph, ends->results.items, 2,
                                   kw_round_to_level(kw_div(kw_neg(min), scale), NULL, levels))};
    q.x = kw_graph_quantize(graph, x, q.scale, q.zero_point, levels);
    return q;
}

kw_quantized kw_quantized_operands(const kw_node *node)
{
    return (kw_quantized){node->inputs.items[0],
                          node->op == KW_OP_CENTRE ? NULL : node->inputs.items[1],
                          KW_LAST(node->inputs)};
}

kw_levels kw_node_levels(const kw_node *node)
{
    const kw_attrs *attrs = &node->attrs;
    return (kw_levels){attrs->type.element, (kw_rounding)attrs->flags,
                       attrs->exprs.items[0]->value.i, attrs->exprs.items[1]->value.i};
}
