/* The format wants nodes sorted, but tools that edit models often leave them otherwise. */
#include "import/onnx/scope.h"

typedef KW_VEC(const char *) names;

typedef struct visit {
    Onnx__NodeProto *node;
    names reads;
    int next;
    bool begun;
} visit;

/* Each name maps to the graph. */
static kw_map own_names(kw_arena *arena, const Onnx__GraphProto *graph)
{
    kw_map own = {.arena = arena};
    for (size_t i = 0; i < graph->n_input; i++)
        kw_map_put_name(&own, kw_onnx_text(graph->input[i]->name), graph);
    for (size_t i = 0; i < graph->n_initializer; i++)
        kw_map_put_name(&own, kw_onnx_text(graph->initializer[i]->name), graph);
    for (size_t i = 0; i < graph->n_node; i++) {
        for (size_t k = 0; k < graph->node[i]->n_output; k++)
            kw_map_put_name(&own, graph->node[i]->output[k], graph);
    }
    return own;
}

/* A node reads its inputs, and whatever its subgraphs read and do not define. */
static void list_reads(kw_arena *arena, names *reads, const Onnx__NodeProto *node)
{
    for (size_t i = 0; i < node->n_input; i++)
        KW_PUSH(arena, *reads, node->input[i]);
    for (size_t a = 0; a < node->n_attribute; a++) {
        const Onnx__GraphProto *graph = node->attribute[a]->g;
        if (!graph)
            continue;
        names inner = {0};
        for (size_t i = 0; i < graph->n_node; i++)
            list_reads(arena, &inner, graph->node[i]);
        for (size_t i = 0; i < graph->n_output; i++)
            KW_PUSH(arena, inner, kw_onnx_text(graph->output[i]->name));
        kw_map own = own_names(arena, graph);
        KW_EACH (name, inner) {
            if (!kw_map_get_name(&own, *name))
                KW_PUSH(arena, *reads, *name);
        }
    }
}

Onnx__NodeProto **kw_onnx_order_nodes(kw_arena *arena, Onnx__NodeProto *const *nodes, size_t count)
{
    Onnx__NodeProto **order = KW_ARRAY(arena, Onnx__NodeProto *, count), **end = order;
    kw_arena *scratch = kw_arena_child(arena);
    visit *visits = KW_ARRAY(scratch, visit, count);
    kw_map producers = {.arena = scratch};
    for (size_t i = 0; i < count; i++) {
        visits[i].node = nodes[i];
        for (size_t k = 0; k < nodes[i]->n_output; k++) {
            if (*nodes[i]->output[k])
                kw_map_put_name(&producers, nodes[i]->output[k], &visits[i]);
        }
    }
    KW_VEC(visit *) stack = {0};
    for (size_t i = 0; i < count; i++) {
        visit *next = &visits[i];
        do {
            if (next && !next->begun) {
                next->begun = true;
                list_reads(scratch, &next->reads, next->node);
                KW_PUSH(scratch, stack, next);
            }
            visit *top = stack.count ? KW_LAST(stack) : NULL;
            next = NULL;
            if (top && top->next < top->reads.count) {
                next = kw_map_get_name(&producers, top->reads.items[top->next++]);
            } else if (top) {
                *end++ = top->node;
                stack.count--;
            }
        } while (stack.count);
    }
    kw_arena_destroy(scratch);
    return order;
}
