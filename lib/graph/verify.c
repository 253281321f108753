/* Shape rules check each node as it is added. This checks what they cannot see: that every value
 * is defined before its uses, in a graph that encloses them. */
#include "graph/graph.h"

static bool is_visible(const kw_value *value, const bool *defined, const kw_graph *graph,
                       const char *location, kw_diag *diag)
{
    return (value->pool == graph->pool && value->id < graph->root->value_count &&
            defined[value->id]) ||
           kw_fail(diag, KW_INVALID_MODEL, location, "a value is used where it is not defined");
}

static bool verify(const kw_graph *graph, bool *defined, kw_diag *diag)
{
    bool ok = true;
    KW_EACH (each, graph->nodes) {
        const kw_node *node = *each;
        KW_EACH (input, node->inputs)
            ok = ok && is_visible(*input, defined, graph, node->location, diag);
        for (int r = 0; r < 2 && node->attrs.regions[r]; r++)
            ok = ok && verify(node->attrs.regions[r], defined, diag);
        KW_EACH (result, node->results)
            defined[(*result)->id] = true;
    }
    KW_EACH (port, graph->outputs)
        ok = ok && is_visible(port->value, defined, graph, port->name, diag);
    KW_EACH (node, graph->nodes) {
        KW_EACH (result, (*node)->results)
            defined[(*result)->id] = false;
    }
    return ok;
}

bool kw_graph_verify(const kw_graph *graph, kw_diag *diag)
{
    return verify(graph, KW_ARRAY(graph->arena, bool, graph->value_count), diag);
}
