#include "passes/quantized/quantized.h"

#include <math.h>

bool kw_has_quantization(const kw_graph *graph)
{
    KW_EACH (each, graph->nodes) {
        const kw_node *node = *each;
        if (kw_ops[node->op].class == KW_QUANTIZING ||
            (kw_is_product(node) && node->attrs.type.element == KW_I32))
            return true;
        for (int r = 0; r < 2 && node->attrs.regions[r]; r++) {
            if (kw_has_quantization(node->attrs.regions[r]))
                return true;
        }
    }
    return false;
}

kw_value *kw_dequantize_like(kw_graph *graph, const kw_node *model, kw_quantized operands)
{
    if (model->op == KW_OP_CENTRE)
        return kw_graph_centre(graph, operands.x, operands.zero_point);
    return kw_graph_dequantize(graph, operands.x, operands.scale, operands.zero_point,
                               model->results.items[0]->type.element);
}

/* NaN if any element is. */
static kw_range range_of(const kw_value *value)
{
    kw_dtype type = value->type.element;
    const void *data = kw_value_data(value);
    kw_range all = {kw_scalar_to_double(type, kw_dtype_lowest(type)),
                    kw_scalar_to_double(type, kw_dtype_highest(type))};
    if (!data || !kw_static_count(&value->type.shape))
        return all;
    kw_range range = {all.high, all.low};
    for (int64_t i = kw_static_count(&value->type.shape) - 1; i >= 0; i--) {
        double element = kw_scalar_to_double(type, kw_scalar_load(type, data, i));
        if (isnan(element))
            return (kw_range){NAN, NAN};
        range = (kw_range){fmin(range.low, element), fmax(range.high, element)};
    }
    return range;
}

kw_range kw_centred_range(const kw_value *q, const kw_value *zero_point)
{
    kw_dtype type = q->type.element;
    kw_range zero = zero_point ? range_of(zero_point) : (kw_range){0, 0};
    return (kw_range){kw_scalar_to_double(type, kw_dtype_lowest(type)) - zero.high,
                      kw_scalar_to_double(type, kw_dtype_highest(type)) - zero.low};
}

double kw_centred_size(const kw_value *q, const kw_value *zero_point)
{
    kw_range range = kw_centred_range(q, zero_point);
    return fmax(-range.low, range.high);
}

bool kw_is_positive(const kw_value *scale)
{
    kw_range range = range_of(scale);
    return range.low > 0 && isfinite(range.high);
}

kw_value *kw_before_broadcast(kw_graph *graph, kw_value *value)
{
    const kw_node *node = value->node;
    kw_expr body = node->attrs.body;
    if (node->op != KW_OP_TABULATE || body->op != KW_X_LOAD || !kw_is(body->args[0], 1))
        return value;
    kw_value *source = node->inputs.items[body->value.i];
    int extra = kw_rank(value) - kw_rank(source);
    if (extra < 0 || kw_rank(source) < 2)
        return value;
    for (int d = 0; d < kw_rank(source); d++) {
        kw_expr extent = kw_extent(value, d + extra);
        bool is_kept =
            kw_extent(source, d) == extent && body->args[d + 1] == kw_var(d + extra, extent);
        if (!is_kept && (d >= kw_rank(source) - 2 || !kw_is(kw_extent(source, d), 1)))
            return value;
    }
    return kw_graph_unsqueeze(graph, source, (1U << extra) - 1);
}

unsigned kw_summed_axes(const kw_node *node, int index)
{
    int rank = kw_rank(node->inputs.items[index]);
    return node->op == KW_OP_CONV ? (1U << rank) - 2 : 1U << (rank - 1 - index);
}

bool kw_is_flat_along(const kw_value *value, unsigned axes)
{
    for (int d = 0; d < kw_rank(value); d++) {
        if (axes & 1U << d && !kw_is(kw_extent(value, d), 1))
            return false;
    }
    return true;
}

kw_value *kw_align_with_result(kw_graph *graph, const kw_node *node, int index, kw_value *value)
{
    return value && node->op == KW_OP_CONV && index == 1
               ? kw_graph_reshape(graph, value, &(kw_shape){1, {kw_extent(value, 0)}})
               : value;
}

kw_value *kw_contract_like(kw_graph *graph, const kw_node *node, kw_value *const *operands,
                           kw_dtype type)
{
    kw_attrs attrs = node->attrs;
    attrs.type.element = type;
    return kw_graph_add_value(graph, node->op, operands, 2, &attrs);
}

bool kw_is_never_empty(const kw_node *node)
{
    const kw_value *x = node->inputs.items[0];
    bool is_filled = true;
    for (int d = 0; d < kw_rank(x); d++)
        is_filled &= !(node->attrs.axes & 1U << d) || kw_extent(x, d)->low > 0;
    for (int i = 0; i < node->attrs.window.rank; i++) {
        const struct kw_window_axis *axis = &node->attrs.window.axes[i];
        int64_t padding = kw_max64(axis->before->high, axis->after->high);
        is_filled &= padding < (axis->dilation == 1 ? axis->size->low : 1);
    }
    return is_filled;
}
