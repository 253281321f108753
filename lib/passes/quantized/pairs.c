/* Making pairs of quantize and dequantize out of fake quantization, and removing those that cancel.
 */
#include "passes/quantized/quantized.h"

static kw_value *split(kw_rebuilder *rebuilder, const kw_node *node)
{
    if (node->op != KW_OP_FAKE_QUANTIZE)
        return NULL;
    kw_graph *graph = rebuilder->graph;
    kw_levels levels = kw_node_levels(node);
    kw_value *x = kw_rebuilt_input(rebuilder, node, 0);
    kw_value *ends[] = {kw_rebuilt_input(rebuilder, node, 1), kw_rebuilt_input(rebuilder, node, 2)};
    kw_expr min = kw_value_arg(ends[0], 0), max = kw_value_arg(ends[1], 1);
    kw_value *scale = kw_graph_map(graph, ends, 2, kw_nudged_scale(min, max, levels));
    kw_value *zero_point = kw_graph_map(graph, ends, 2, kw_nudged_zero_point(min, max, levels));
    return kw_graph_dequantize(graph, kw_graph_quantize(graph, x, scale, zero_point, levels), scale,
                               zero_point, x->type.element);
}

kw_graph *kw_split_fake_quantize(const kw_graph *graph, const kw_pass_settings *settings,
                                 kw_diag *diag)
{
    (void)settings;
    return kw_rebuild_graph(&(kw_rebuilder){.replace = split}, graph, diag);
}

/* Quantizing gives the integers back only if the float between was precise enough to hold them. */
static kw_value *cancel(kw_rebuilder *rebuilder, const kw_node *node)
{
    const kw_value *real = node->op == KW_OP_QUANTIZE ? kw_rebuilt_input(rebuilder, node, 0) : NULL;
    if (!real || real->node->op != KW_OP_DEQUANTIZE || kw_is_half(real->type.element))
        return NULL;
    kw_quantized from = kw_quantized_operands(real->node);
    kw_levels levels = kw_node_levels(node);
    if (from.x->type.element != levels.type || kw_dtype_size(levels.type) > 2 ||
        kw_is_half(from.scale->type.element) || !kw_is_positive(from.scale) ||
        !kw_values_equal(from.scale, kw_rebuilt_input(rebuilder, node, 1)) ||
        !kw_values_equal(from.zero_point, kw_rebuilt_input(rebuilder, node, 2)) ||
        !kw_shape_equal(&from.x->type.shape, &node->results.items[0]->type.shape))
        return NULL;
    kw_expr level = kw_mini(kw_maxi(kw_value_arg(from.x, 0), levels.low), levels.high);
    return kw_graph_map(rebuilder->graph, &from.x, 1, level);
}

kw_graph *kw_cancel_pairs(const kw_graph *graph, const kw_pass_settings *settings, kw_diag *diag)
{
    (void)settings;
    const kw_graph *cancelled = kw_rebuild_graph(&(kw_rebuilder){.replace = cancel}, graph, diag);
    /* Once more, to leave behind what has just become dead. */
    return cancelled ? kw_rebuild_graph(&(kw_rebuilder){0}, cancelled, diag) : NULL;
}
