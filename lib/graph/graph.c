/* Adding nodes, and questions about values. */
#include "graph/graph.h"

const kw_op_info kw_ops[] = {
#define X(id, name, least, most, class) {#name, least, most, class},
    KW_OPS(X)
#undef X
};

kw_graph *kw_graph_create(kw_pool *pool, kw_diag *diag)
{
    kw_arena *arena = kw_pool_arena(pool);
    kw_graph *graph = KW_NEW(arena, kw_graph);
    *graph = (kw_graph){
        .arena = arena, .pool = pool, .root = graph, .checked.arena = arena, .diag = diag};
    return graph;
}

kw_graph *kw_graph_region(kw_graph *parent)
{
    kw_graph *region = kw_graph_create(parent->pool, NULL);
    region->parent = parent;
    region->root = parent->root;
    int depth = 0;
    for (const kw_graph *outer = parent; outer; outer = outer->parent)
        depth++;
    if (depth > KW_MAX_REGION_DEPTH)
        kw_graph_fail(parent, KW_UNSUPPORTED, "regions are nested deeper than the limit of %d",
                      KW_MAX_REGION_DEPTH);
    return region;
}

void *kw_graph_fail(kw_graph *graph, kw_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    kw_vfail(graph->root->diag, status, graph->root->location, format, arguments);
    va_end(arguments);
    return NULL;
}

void kw_node_add_result(kw_graph *graph, kw_node *node, kw_type type)
{
    kw_value *value = KW_NEW(graph->arena, kw_value);
    *value =
        (kw_value){type, node, graph->pool, graph->root->value_count++,
                   node->op == KW_OP_CONSTANT || (node->inputs.count && !node->attrs.stays_narrow)};
    KW_EACH (input, node->inputs)
        value->is_weight &= (*input)->is_weight && kw_ops[node->op].class != KW_CONTROL;
    KW_PUSH(graph->arena, node->results, value);
}

static kw_node *make_node(kw_graph *graph, kw_op op, kw_value *const *inputs, int count,
                          const kw_attrs *attrs)
{
    const kw_op_info *info = &kw_ops[op];
    if (kw_graph_failed(graph))
        return NULL;
    if (count < info->least_inputs || (info->most_inputs >= 0 && count > info->most_inputs))
        return kw_graph_fail(graph, KW_INVALID_MODEL, "%s: %d is the wrong number of inputs",
                             info->name, count);
    kw_node *node = KW_NEW(graph->arena, kw_node);
    *node = (kw_node){.op = op,
                      .location = graph->root->location,
                      .kernel_scope = graph->root->kernel_scope,
                      .attrs = *attrs};
    for (int i = 0; i < count; i++) {
        if (!inputs[i])
            return kw_graph_fail(graph, KW_INVALID_MODEL, "%s: input %d is missing", info->name, i);
        KW_PUSH(graph->arena, node->inputs, inputs[i]);
    }
    return kw_infer_results(graph, node) ? node : NULL;
}

static kw_node *append(kw_graph *graph, kw_node *node)
{
    /* An operator of a source becomes a few nodes here; importers apply the stated limit. */
    if (++graph->root->node_count > 16 * KW_MAX_NODES)
        return kw_graph_fail(graph, KW_UNSUPPORTED, "the model exceeds the limit of %d nodes",
                             KW_MAX_NODES);
    KW_PUSH(graph->arena, graph->nodes, node);
    return node;
}

kw_node *kw_graph_add(kw_graph *graph, kw_op op, kw_value *const *inputs, int count,
                      const kw_attrs *attrs)
{
    kw_node *node = make_node(graph, op, inputs, count, attrs);
    return node ? append(graph, node) : NULL;
}

kw_value *kw_graph_add_value(kw_graph *graph, kw_op op, kw_value *const *inputs, int count,
                             const kw_attrs *attrs)
{
    kw_node *node = make_node(graph, op, inputs, count, attrs);
    kw_value *folded = node && graph->root->fold ? graph->root->fold(graph, node) : NULL;
    if (folded || !node)
        return folded;
    return append(graph, node) ? node->results.items[0] : NULL;
}

kw_expr kw_value_element(const kw_value *value, int64_t offset)
{
    const kw_node *node = value->node;
    if (node->op == KW_OP_CONSTANT)
        return kw_const(value->pool, value->type.element,
                        kw_scalar_load(value->type.element, node->attrs.data, offset));
    if (node->op == KW_OP_ELEMENTS)
        return node->attrs.exprs.items[offset];
    return node->op == KW_OP_MAP && !node->inputs.count ? node->attrs.body : NULL;
}

kw_expr kw_value_uniform(const kw_value *value)
{
    bool uniform = value->node->op == KW_OP_MAP || kw_static_count(&value->type.shape) == 1;
    return uniform ? kw_value_element(value, 0) : NULL;
}

bool kw_values_equal(const kw_value *a, const kw_value *b)
{
    if (a == b || !kw_value_data(a) || !kw_value_data(b))
        return a == b;
    return a->type.element == b->type.element && kw_shape_equal(&a->type.shape, &b->type.shape) &&
           !memcmp(kw_value_data(a), kw_value_data(b),
                   (size_t)(kw_static_count(&a->type.shape) * kw_dtype_size(a->type.element)));
}

bool kw_node_is_live(const kw_node *node, const int *uses)
{
    if (node->op == KW_OP_INPUT || kw_ops[node->op].class == KW_CONTROL)
        return true;
    KW_EACH (result, node->results) {
        if (uses[(*result)->id])
            return true;
    }
    return false;
}

static void count_uses(const kw_graph *graph, int *uses)
{
    KW_EACH (output, graph->outputs)
        uses[output->value->id]++;
    for (int i = graph->nodes.count - 1; i >= 0; i--) {
        const kw_node *node = graph->nodes.items[i];
        if (!kw_node_is_live(node, uses))
            continue;
        KW_EACH (input, node->inputs)
            uses[(*input)->id]++;
        for (int r = 0; r < 2 && node->attrs.regions[r]; r++)
            count_uses(node->attrs.regions[r], uses);
    }
}

int *kw_graph_count_uses(kw_arena *arena, const kw_graph *graph)
{
    int *uses = KW_ARRAY(arena, int, graph->value_count);
    count_uses(graph, uses);
    return uses;
}
