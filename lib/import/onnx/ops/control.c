/* If, Loop and Scan. */
#include "import/common/loop.h"
#include "import/onnx/scope.h"

static const Onnx__GraphProto *subgraph(kw_onnx_node *n, const char *name, int inputs, int outputs)
{
    const Onnx__AttributeProto *a = KW_ONNX_FIND(n, name, GRAPH);
    kw_onnx_check(n, a && a->g && (int)a->g->n_input >= inputs && (int)a->g->n_output >= outputs,
                  "subgraph '%s' is missing, or has too few inputs or outputs", name);
    return a->g;
}

/* Returns its outputs; NULL after an error, or if something in it was refused. */
static kw_value **import_body(kw_onnx_node *n, const Onnx__GraphProto *proto, kw_graph *graph,
                              kw_value *const *inputs, int count)
{
    const char *location = graph->root->location;
    kw_onnx_scope *scope = kw_onnx_subscope(n->scope, graph);
    kw_value **outputs = KW_ARRAY(n->arena, kw_value *, proto->n_output + 1);
    bool ok = kw_onnx_import_initializers(scope, proto);
    graph->root->location = location;
    for (int i = 0; i < count; i++)
        kw_onnx_bind(scope, proto->input[i]->name, inputs[i]);
    ok = ok && kw_onnx_import_nodes(scope, proto->node, proto->n_node);
    for (size_t i = 0; ok && i < proto->n_output; i++)
        ok = (outputs[i] = kw_onnx_lookup(scope, proto->output[i]->name));
    return ok ? outputs : NULL;
}

static void branch(kw_onnx_node *n)
{
    int count = n->output_count, live = -1;
    const Onnx__GraphProto *protos[] = {subgraph(n, "then_branch", 0, count),
                                        subgraph(n, "else_branch", 0, count)};
    kw_value *condition = kw_onnx_scalar(n, 0), **outputs[2];
    kw_expr known = kw_value_element(condition, 0);
    kw_graph *regions[2];
    if (known && kw_is_const(known))
        live = kw_is(known, 0);
    for (int side = 0; side < 2 && live < 0; side++) {
        regions[side] = kw_graph_region(n->graph);
        outputs[side] = import_body(n, protos[side], regions[side], NULL, 0);
        kw_onnx_sync(n);
    }
    if (live < 0 && !(outputs[0] && outputs[1]))
        return;
    /* PyTorch writes a squeeze as a branch on a size. Ranks are fixed, so the branch that its
     * condition is named for is taken, and runs check that. */
    for (int i = 0; known && live < 0 && i < count; i++) {
        if (kw_rank(outputs[0][i]) == kw_rank(outputs[1][i]))
            continue;
        live = 0;
        kw_graph_require(n->graph, known,
                         "the branches differ in rank, so %s must hold; for other shapes, fix the "
                         "dimensions when loading",
                         kw_expr_string(n->arena, known));
    }
    if (live >= 0) {
        kw_value **results = import_body(n, protos[live], n->graph, NULL, 0);
        for (int i = 0; results && i < count; i++)
            n->out[i] = results[i];
        return;
    }
    for (int i = 0; i < 2 * count; i++)
        kw_graph_output(regions[i / count], NULL, outputs[i / count][i % count]);
    kw_onnx_sync(n);
    kw_node *node = kw_graph_if(n->graph, condition, regions[0], regions[1]);
    for (int i = 0; node && i < count; i++)
        n->out[i] = node->results.items[i];
}

/* Notes the axes along which a carried value changes its size. Returns whether any is new. */
static bool note_varying(kw_onnx_node *n, const kw_value *before, const kw_value *after,
                         unsigned *varying)
{
    unsigned known = *varying;
    if (kw_rank(before) != kw_rank(after))
        kw_onnx_fail(n, KW_UNSUPPORTED, "a carried value changes its rank");
    for (int d = 0; d < kw_rank(before); d++)
        *varying |= (unsigned)(kw_extent(before, d) != kw_extent(after, d)) << d;
    return *varying != known;
}

/* A body may declare the trip's number or the condition as a list of one. */
static kw_value *as_declared(kw_graph *graph, const Onnx__ValueInfoProto *info, kw_value *scalar)
{
    const Onnx__TypeProto *type = info->type;
    bool is_list = type && type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE &&
                   type->tensor_type->shape && type->tensor_type->shape->n_dim == 1;
    return kw_graph_unsqueeze(graph, scalar, is_list);
}

static void loop(kw_onnx_node *n)
{
    int carried = (int)kw_max64(n->input_count - 2, 0);
    int count = (int)kw_max64(n->output_count, carried);
    const Onnx__GraphProto *proto = subgraph(n, "body", carried + 2, count + 1);
    kw_value *limit = kw_graph_cast(n->graph, kw_onnx_scalar(n, 0), KW_I64);
    kw_value *first = kw_onnx_scalar(n, 1), **outputs;
    kw_onnx_check(n, limit || first, "with neither a trip count nor a condition, it never ends");
    kw_value **inputs = KW_ARRAY(n->arena, kw_value *, carried + 2);
    unsigned *varying = KW_ARRAY(n->arena, unsigned, carried + 1);
    kw_counted_loop l;
    bool widened;
    do {
        l = kw_loop_begin(n->graph);
        inputs[0] = as_declared(l.body, proto->input[0], l.trip);
        inputs[1] = as_declared(n->graph, proto->input[1],
                                kw_graph_scalar(n->graph, kw_bool(n->pool, true)));
        for (int k = 0; k < carried; k++)
            inputs[k + 2] = kw_loop_carry(&l, kw_onnx_need(n, n->in[k + 2]), varying[k]);
        kw_onnx_sync(n);
        if (!(outputs = import_body(n, proto, l.body, inputs, carried + 2)))
            return;
        widened = false;
        for (int k = 0; k < carried; k++) {
            l.next.items[k + 1] = outputs[k + 1];
            widened |= note_varying(n, inputs[k + 2], outputs[k + 1], &varying[k]);
        }
    } while (widened);
    for (int k = carried; k < count; k++)
        kw_loop_collect(&l, outputs[k + 1], NULL, l.trip);
    kw_node *node =
        kw_loop_end(&l, limit, first, kw_graph_reshape(l.body, outputs[0], &(kw_shape){0}));
    for (int k = 0; node && k < n->output_count; k++)
        n->out[k] = node->results.items[k + 1];
}

static int64_t setting(kw_onnx_node *n, const char *name, int i)
{
    kw_onnx_list list = kw_onnx_ints(n, name);
    return i < list.count ? list.items[i] : 0;
}

static void scan(kw_onnx_node *n)
{
    if (n->opset < 9)
        kw_onnx_fail(n, KW_UNSUPPORTED, "the batched form of opset 8 is not supported");
    int states = n->input_count - (int)kw_onnx_positive(n, "num_scan_inputs");
    kw_onnx_check(n, states >= 0 && n->output_count >= states, "inputs or outputs are missing");
    const Onnx__GraphProto *proto = subgraph(n, "body", n->input_count, n->output_count);
    kw_counted_loop l = kw_loop_begin(n->graph);
    kw_value **inputs = KW_ARRAY(n->arena, kw_value *, n->input_count);
    for (int k = 0; k < states; k++)
        inputs[k] = kw_loop_carry(&l, kw_onnx_need(n, n->in[k]), 0);
    kw_expr trips = NULL;
    for (int k = states; k < n->input_count; k++) {
        kw_value *x = kw_onnx_need(n, n->in[k]);
        int axis = kw_onnx_axis(n, setting(n, "scan_input_axes", k - states), kw_rank(x));
        trips = trips ? trips : kw_extent(x, axis);
        kw_onnx_check_equal(n, trips, kw_extent(x, axis), "the scanned lengths");
        bool reversed = setting(n, "scan_input_directions", k - states);
        inputs[k] = kw_loop_slice(&l, x, axis, kw_loop_position(&l, trips, reversed));
    }
    kw_value **outputs = import_body(n, proto, l.body, inputs, n->input_count);
    if (!outputs)
        return;
    for (int k = 0; k < states; k++)
        l.next.items[k + 1] = outputs[k];
    for (int k = states; k < n->output_count; k++) {
        bool reversed = setting(n, "scan_output_directions", k - states);
        kw_loop_collect(&l, outputs[k], trips, kw_loop_position(&l, trips, reversed));
    }
    kw_node *node = kw_loop_end(&l, kw_graph_scalar(n->graph, kw_cast(KW_I64, trips)), NULL, NULL);
    for (int k = 0; node && k < n->output_count; k++) {
        kw_value *y = n->out[k] = node->results.items[k + 1];
        if (k >= states)
            n->out[k] = kw_graph_move_axis(
                n->graph, y, 0,
                kw_onnx_axis(n, setting(n, "scan_output_axes", k - states), kw_rank(y)));
    }
}

const kw_onnx_operator kw_onnx_control_operators[] = {
    {"If", "B", branch, 0,
     "branches of equal rank; if they differ and shapes decide, the first must be the one taken"},
    {"Loop", "iba*", loop, 0, "carried values keep their rank"},
    {"Scan", "aa*", scan, 0,
     "opset 9 and later; the shapes of scan outputs do not depend on values"},
    {0},
};
