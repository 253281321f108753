/* The format wants nodes sorted, but tools that edit models often leave them otherwise. */
#include "import/onnx/scope.h"

typedef struct visit {
    Onnx__NodeProto *node;
    KW_VEC(const char *) reads;
    int next;
    bool begun;
} visit;

/* A node reads its inputs, and whatever its subgraphs do. */
static void list_reads(kw_arena *arena, visit *v, const Onnx__NodeProto *node)
{
    for (size_t i = 0; i < node->n_input; i++)
        KW_PUSH(arena, v->reads, node->input[i]);
    for (size_t a = 0; a < node->n_attribute; a++) {
        const Onnx__GraphProto *graph = node->attribute[a]->g;
        for (size_t i = 0; graph && i < graph->n_node; i++)
            list_reads(arena, v, graph->node[i]);
        for (size_t i = 0; graph && i < graph->n_output; i++)
            KW_PUSH(arena, v->reads, kw_onnx_text(graph->output[i]->name));
    }
}

static bool is_sorted(const kw_map *producers, const visit *visits, size_t count)
{
    for (const visit *v = visits; v < visits + count; v++) {
        for (size_t i = 0; i < v->node->n_input; i++) {
            const visit *producer = kw_map_get_name(producers, v->node->input[i]);
            if (producer && producer > v)
                return false;
        }
    }
    return true;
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
    /* A subgraph's own names may repeat later ones, so a sorted list is left as it is. */
    bool sorted = is_sorted(&producers, visits, count);
    KW_VEC(visit *) stack = {0};
    for (size_t i = 0; i < count; i++) {
        visit *next = &visits[i];
        do {
            if (next && !next->begun) {
                next->begun = true;
                if (!sorted)
                    list_reads(scratch, next, next->node);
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
