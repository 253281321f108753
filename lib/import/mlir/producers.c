/* A tensor that a loop reads one slice at a time, and that nothing else reads, is computed in the
 * loop a slice at a time. There it fuses with its consumers, and it is never stored whole. */
#include "import/mlir/state.h"

typedef struct sinker {
    const int *uses;
    int *depths; /* by value: the loops around its definition */
    kw_map measured_at;
    int levels[KW_MAX_REGION_DEPTH + 2]; /* each is its own number, for the map to point to */
} sinker;

/* Whether each trip of each loop from `outer` in reads other elements, and each of them once. */
static bool moves_with_loops(const sinker *s, const kw_node *slice, int outer, int depth)
{
    const kw_shape *shape = &slice->attrs.type.shape;
    kw_expr load = slice->attrs.body;
    if (load->op != KW_X_LOAD || !kw_is(load->args[0], 1))
        return false;
    for (int d = 0; d < shape->rank; d++) {
        if (!kw_is(shape->dims[d], 1) && !kw_reads_var(load, d))
            return false;
    }
    kw_expr zeros[KW_MAX_RANK];
    kw_walk walk = {.contents = KW_HAS_SYMBOL};
    for (int d = 0; d < shape->rank; d++)
        zeros[d] = kw_index(load->pool, 0);
    for (int i = 1; i < load->count; i++) {
        kw_expr subscript = load->args[i];
        if (subscript->contents & KW_HAS_LOAD || subscript->divided ||
            __builtin_popcountll(subscript->vars) > 1)
            return false;
        kw_walk_add(&walk, kw_substitute(subscript, KW_X_VAR, zeros, shape->rank));
    }
    uint64_t loops = 0;
    KW_EACH (node, walk.nodes) {
        const int *level = kw_map_get(&s->measured_at, *node);
        loops |= level ? KW_BIT(*level) : 0;
    }
    return loops >> (outer + 1) == KW_BIT(depth - outer) - 1;
}

/* The one stage of a node, if its first dimensions are those of the one result that it stores. */
static const kw_stage *plain_stage(const kw_node *node)
{
    const kw_stage *stage = node->op == KW_OP_GENERIC && node->attrs.stages.count == 1
                                ? node->attrs.stages.items[0]
                                : 0;
    if (!stage || stage->stores.count != 1 || kw_stage_dims_of(stage, KW_SEQUENTIAL))
        return NULL;
    const kw_store *store = &stage->stores.items[0];
    bool is_plain = kw_is(store->condition, 1) && store->rank <= stage->rank;
    for (int d = 0; d < stage->rank && is_plain; d++)
        is_plain = d < store->rank ? store->subscripts[d] == kw_stage_var(stage, d)
                                   : stage->dims[d].kind == KW_REDUCTION;
    return is_plain ? stage : NULL;
}

static kw_stage *restrict_stage(const kw_stage *whole, const kw_shape *shape, kw_expr load)
{
    kw_stage *stage = kw_stage_copy(whole);
    kw_expr at[KW_MAX_RANK], values[KW_MAX_DIMS];
    stage->rank = 0;
    kw_stage_add_dims(stage, shape, at);
    for (int d = 0; d < whole->rank; d++)
        values[d] = d + 1 < load->count
                        ? load->args[d + 1]
                        : kw_stage_add_dim(stage, KW_REDUCTION, whole->dims[d].extent);
    kw_stage_substitute(stage, values, whole->rank);
    kw_store store = stage->stores.items[--stage->stores.count];
    kw_stage_store(stage, store.slot, at, shape->rank, store.value, NULL);
    return stage;
}

static void sink_producer(const sinker *s, kw_arena *arena, kw_node *slice, int depth)
{
    const kw_value *whole = slice->inputs.items[0];
    const kw_node *producer = whole->node;
    const kw_type *type = &slice->results.items[0]->type;
    kw_expr load = slice->attrs.body;
    if (whole->is_weight || s->uses[whole->id] != 1 || s->depths[whole->id] >= depth ||
        type->shape.rank > kw_rank(whole) ||
        !moves_with_loops(s, slice, s->depths[whole->id], depth))
        return;
    if (producer->op == KW_OP_TABULATE) {
        slice->attrs.body =
            kw_substitute(producer->attrs.body, KW_X_VAR, load->args + 1, load->count - 1);
    } else if (plain_stage(producer)) {
        slice->op = KW_OP_GENERIC;
        slice->attrs = (kw_attrs){0};
        KW_PUSH(arena, slice->attrs.types, *type);
        KW_PUSH(arena, slice->attrs.stages,
                restrict_stage(plain_stage(producer), &type->shape, load));
    } else {
        return;
    }
    slice->inputs = (kw_values){0};
    KW_EACH (input, producer->inputs)
        KW_PUSH(arena, slice->inputs, *input);
}

static void sink_in(sinker *s, kw_graph *graph, int depth)
{
    s->levels[depth] = depth;
    KW_EACH (each, graph->nodes) {
        kw_node *node = *each;
        if (node->op == KW_OP_MEASURE && node->inputs.items[0]->node->op == KW_OP_INPUT &&
            s->depths[node->inputs.items[0]->id] == depth)
            kw_map_put(&s->measured_at, node->attrs.body, &s->levels[depth]);
        if (node->op == KW_OP_TABULATE && node->inputs.count == 1)
            sink_producer(s, graph->arena, node, depth);
        for (int r = 0; r < 2 && node->attrs.regions[r]; r++)
            sink_in(s, node->attrs.regions[r], depth + (node->op == KW_OP_WHILE));
        KW_EACH (result, node->results)
            s->depths[(*result)->id] = depth;
    }
}

void kw_mlir_sink_producers(kw_arena *scratch, kw_graph *graph)
{
    sinker s = {kw_graph_count_uses(scratch, graph), KW_ARRAY(scratch, int, graph->value_count),
                .measured_at.arena = scratch};
    sink_in(&s, graph, 0);
}
