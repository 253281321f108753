/* Scalar bodies, and the nodes that compute them at every point. */
#include "import/mlir/state.h"

void kw_mlir_begin_payload(kw_mlir_importer *m, kw_mlir_payload *payload)
{
    *payload = (kw_mlir_payload){.is_reached = kw_bool(m->pool, true)};
    m->state->payload = payload;
}

void kw_mlir_evaluate_region(kw_mlir_importer *m, const kw_expr *arguments, int count,
                             kw_expr *out_results, int result_count)
{
    const kw_mlir_block *block = kw_mlir_block_of(m, m->op, 0, count);
    for (int i = 0; i < count; i++)
        kw_mlir_bind_scalar(m, &block->arguments[i], arguments[i]);
    const kw_mlir_op *yield = kw_mlir_import_block(m, block, result_count);
    for (int i = 0; i < result_count; i++)
        out_results[i] = kw_mlir_scalar(m, yield->operands[i]);
}

static int slot_of(kw_mlir_importer *m, kw_value *x)
{
    kw_values *inputs = &m->state->payload->inputs;
    for (int slot = 0; slot < inputs->count; slot++) {
        if (inputs->items[slot] == x)
            return slot;
    }
    KW_PUSH(m->arena, *inputs, x);
    return inputs->count - 1;
}

kw_expr kw_mlir_load(kw_mlir_importer *m, kw_value *x, const kw_expr *at)
{
    kw_expr uniform = kw_value_uniform(x);
    return uniform ? uniform : kw_load_at(m->pool, &x->type, slot_of(m, x), at);
}

kw_expr kw_mlir_load_or(kw_mlir_importer *m, kw_value *x, const kw_expr *at, kw_expr fill)
{
    if (fill && fill->type != x->type.element)
        kw_mlir_invalid(m, "a value of %s stands among elements of %s", kw_dtype_name(fill->type),
                        kw_dtype_name(x->type.element));
    kw_expr uniform = kw_value_uniform(x);
    if (!uniform)
        return kw_load_or(m->pool, &x->type, slot_of(m, x), at, fill);
    return kw_select(kw_in_bounds(m->pool, &x->type.shape, at), uniform,
                     fill ? fill : kw_like(uniform, 0));
}

/* Renumbers the stages' slots for just the inputs that they read, and returns those. */
static kw_values keep_read_inputs(kw_mlir_importer *m, const kw_stages *stages, int result_count)
{
    const kw_values *inputs = &m->state->payload->inputs;
    int *slots = KW_ARRAY(m->arena, int, inputs->count + result_count);
    KW_EACH (stage, *stages) {
        kw_exprs loads = kw_stage_loads(*stage);
        KW_EACH (load, loads)
            slots[(*load)->value.i] = true;
    }
    kw_values kept = {0};
    for (int s = 0; s < inputs->count; s++) {
        if (slots[s]) {
            slots[s] = kept.count;
            KW_PUSH(m->arena, kept, inputs->items[s]);
        }
    }
    for (int k = 0; k < result_count; k++)
        slots[inputs->count + k] = kept.count + k;
    KW_EACH (stage, *stages)
        kw_stage_renumber(*stage, slots);
    return kept;
}

kw_value *kw_mlir_tabulate(kw_mlir_importer *m, const kw_shape *shape, kw_expr body)
{
    kw_expr at[KW_MAX_RANK];
    kw_stage *stage = kw_stage_create(m->pool);
    kw_stage_add_dims(stage, shape, at);
    kw_stage_store(stage, m->state->payload->inputs.count, at, shape->rank, body, NULL);
    kw_values inputs = keep_read_inputs(m, &(kw_stages){&stage, 1, 1}, 1);
    body = stage->stores.items[0].value;
    if (inputs.count == 1 && kw_shape_equal(&inputs.items[0]->type.shape, shape) &&
        body == kw_load_at(m->pool, &inputs.items[0]->type, 0, at))
        return inputs.items[0];
    if (!(body->contents & ~KW_HAS_SYMBOL) && shape->rank)
        return kw_mlir_uniform_tensor(m, shape, body);
    return kw_mlir_checked(m, kw_graph_tabulate(m->graph, inputs.items, inputs.count, shape, body));
}

const kw_node *kw_mlir_add_stages(kw_mlir_importer *m, const kw_stages *stages,
                                  const kw_type *results, int result_count)
{
    kw_values inputs = keep_read_inputs(m, stages, result_count);
    const kw_node *node = kw_graph_generic(m->graph, inputs.items, inputs.count, results,
                                           result_count, stages->items, stages->count);
    kw_mlir_check(m);
    return node;
}

/* The test is a node of its own, over just the loops that the condition reads. */
void kw_mlir_assert_everywhere(kw_mlir_importer *m, kw_expr holds, const char *message)
{
    if (holds->type != KW_BOOL)
        kw_mlir_invalid(m, "its condition must be an i1");
    holds = kw_or(kw_not(m->state->payload->is_reached), holds);
    if (holds->contents & (KW_HAS_ACC | KW_HAS_ARG))
        kw_mlir_refuse(m, "its condition depends on an output's element, or stands in a combiner");
    kw_walk walk = {.contents = KW_HAS_VAR};
    kw_walk_add(&walk, holds);
    kw_expr renamed[KW_MAX_VARS] = {0};
    kw_shape shape = {0};
    KW_EACH (node, walk.nodes) {
        if ((*node)->op != KW_X_VAR || renamed[(*node)->value.i])
            continue;
        if (shape.rank == KW_MAX_RANK)
            kw_mlir_refuse(m, "its condition depends on more than %d loops", KW_MAX_RANK);
        renamed[(*node)->value.i] = kw_var(shape.rank, (*node)->args[0]);
        shape.dims[shape.rank++] = (*node)->args[0];
    }
    holds = kw_substitute(holds, KW_X_VAR, renamed, KW_MAX_VARS);
    kw_graph_assert(m->graph, kw_mlir_tabulate(m, &shape, holds), message);
}
