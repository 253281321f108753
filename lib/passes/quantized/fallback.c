/* Float fallback: the quantizing and dequantizing that no integer kernel took in becomes plain
 * arithmetic. A product's 8-bit weights stay so in memory, and are converted as they are read. */
#include "passes/quantized/quantized.h"

/* A convolution uses each weight so often that it is better off with floats, unless the user asked
 * for the memory. */
static bool stays_narrow(const kw_pass_settings *settings, const kw_node *product,
                         const kw_value *value)
{
    return value->is_weight && value->node->op == KW_OP_DEQUANTIZE &&
           kw_dtype_size(value->node->inputs.items[0]->type.element) == 1 &&
           (product->op == KW_OP_MATMUL || settings->quantizes);
}

static kw_values rebuilt_inputs(kw_rebuilder *rebuilder, const kw_node *node)
{
    kw_values inputs = {0};
    KW_EACH (input, node->inputs)
        KW_PUSH(rebuilder->graph->arena, inputs, kw_rebuilt(rebuilder, *input));
    return inputs;
}

/* A dequantization that is done on each run, with its scale left out if `unscaled`. */
static kw_value *convert_when_read(kw_rebuilder *rebuilder, const kw_node *node, bool unscaled)
{
    kw_values inputs = rebuilt_inputs(rebuilder, node);
    kw_expr known[] = {NULL, kw_value_uniform(inputs.items[1]), kw_value_uniform(inputs.items[2])};
    known[1] = unscaled ? kw_like(kw_value_arg(inputs.items[1], 1), 1) : known[1];
    kw_attrs attrs = {.type = node->attrs.type,
                      .body = kw_substitute(node->attrs.body, KW_X_ARG, known, KW_COUNT(known)),
                      .stays_narrow = true};
    return kw_graph_add_value(rebuilder->graph, KW_OP_MAP, inputs.items, inputs.count, &attrs);
}

static kw_value *multiply_by_narrow_weights(kw_rebuilder *rebuilder, const kw_node *node, int index)
{
    kw_graph *graph = rebuilder->graph;
    const kw_node *weights = node->inputs.items[index]->node;
    kw_values operands = rebuilt_inputs(rebuilder, node);
    kw_value *scale = kw_rebuilt_input(rebuilder, weights, 1);
    bool scales_sums = kw_is_flat_along(scale, kw_summed_axes(node, index));
    kw_dtype type = node->attrs.type.element, wide = kw_compute_type(type);
    operands.items[index] = convert_when_read(rebuilder, weights, scales_sums);
    kw_value *sums = kw_contract_like(graph, node, operands.items, wide);
    if (scales_sums)
        sums = kw_graph_binary(
            graph, KW_X_MUL, sums,
            kw_align_with_result(graph, node, index, kw_graph_cast(graph, scale, wide)));
    return kw_graph_cast(graph, sums, type);
}

static kw_value *replace(kw_rebuilder *rebuilder, const kw_node *node)
{
    for (int i = 1; i >= 0 && kw_is_product(node) && !node->results.items[0]->is_weight; i--) {
        if (stays_narrow(rebuilder->state, node, node->inputs.items[i]))
            return multiply_by_narrow_weights(rebuilder, node, i);
    }
    if (kw_ops[node->op].class != KW_QUANTIZING || node->op == KW_OP_CENTRE)
        return NULL;
    kw_values inputs = rebuilt_inputs(rebuilder, node);
    return kw_graph_map(rebuilder->graph, inputs.items, inputs.count, node->attrs.body);
}

kw_graph *kw_fall_back_to_floats(const kw_graph *graph, const kw_pass_settings *settings,
                                 kw_diag *diag)
{
    return kw_rebuild_graph(&(kw_rebuilder){.replace = replace, .state = (void *)settings}, graph,
                            diag);
}
