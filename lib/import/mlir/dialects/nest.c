/* A Linalg loop nest as stages. What the outputs' maps leave out is reduced, whatever the iterator
 * types say, so the result is always that of running the loops in order. */
#include "import/mlir/dialects/structured.h"

typedef struct output {
    kw_value *initial; /* NULL if there is none */
    kw_type type;
    kw_expr at[KW_MAX_RANK];
    kw_expr first; /* its element before the loops */
} output;

typedef struct nest {
    kw_mlir_importer *m;
    kw_stage *domain;          /* the first output's dimensions in its order, then the others */
    kw_expr vars[KW_MAX_DIMS]; /* by loop */
    /* Every output is indexed by all of the first `parallel` dimensions, and by nothing else. */
    bool is_regular;
    int parallel, count;
    output *outputs;
    kw_expr *next; /* by output; reads output k's element as accumulator k */
} nest;

/* As in a reduction that keeps its dimensions. */
static bool stays_at_zero(const kw_mlir_map *map, const kw_value *initial, int d)
{
    const kw_mlir_affine *e = map->results[d];
    return e->kind == KW_MLIR_AFFINE_CONSTANT && !e->value && initial &&
           kw_is(kw_extent(initial, d), 1);
}

/* A bit per loop if each of an output's dimensions has one of its own or needs none; else every
 * bit. */
static uint64_t projected_dims(const kw_mlir_map *map, const kw_value *initial)
{
    uint64_t dims = 0;
    for (int d = 0; d < map->result_count; d++) {
        const kw_mlir_affine *e = map->results[d];
        if (stays_at_zero(map, initial, d))
            continue;
        if (e->kind != KW_MLIR_AFFINE_DIM || dims & KW_BIT(e->value))
            return UINT64_MAX;
        dims |= KW_BIT(e->value);
    }
    return dims;
}

static void order_loops(nest *n, const kw_mlir_map *output_maps, const kw_expr *extents)
{
    uint64_t dims = projected_dims(&output_maps[0], n->outputs[0].initial);
    n->is_regular = dims != UINT64_MAX && n->count <= KW_MAX_ACCUMULATORS;
    for (int k = 1; k < n->count; k++)
        n->is_regular &= projected_dims(&output_maps[k], n->outputs[k].initial) == dims;
    n->domain = kw_stage_create(n->m->pool);
    for (int d = 0; n->is_regular && d < output_maps[0].result_count; d++) {
        const kw_mlir_affine *e = output_maps[0].results[d];
        if (e->kind == KW_MLIR_AFFINE_DIM)
            n->vars[e->value] = kw_stage_add_dim(n->domain, KW_PARALLEL, extents[e->value]);
    }
    n->parallel = n->domain->rank;
    for (int loop = 0; loop < output_maps[0].dim_count; loop++) {
        if (!n->vars[loop])
            n->vars[loop] = kw_stage_add_dim(
                n->domain, n->is_regular ? KW_REDUCTION : KW_SEQUENTIAL, extents[loop]);
    }
}

/* Requires a linear subscript to stay below `size`. Returns false if it is not linear. */
static bool require_in_range(const nest *n, kw_expr subscript, kw_expr size, int operand)
{
    kw_expr least[KW_MAX_DIMS], most[KW_MAX_DIMS], empty = kw_bool(n->m->pool, false);
    for (int d = 0; d < n->domain->rank; d++) {
        kw_expr extent = n->domain->dims[d].extent, zero = kw_like(extent, 0);
        kw_expr stride =
            kw_reads_var(subscript, d) ? kw_stride(subscript, kw_stage_var(n->domain, d)) : zero;
        if (!stride || !kw_is_const(stride))
            return false;
        least[d] = stride->value.i < 0 ? kw_subi(extent, 1) : zero;
        most[d] = stride->value.i < 0 ? zero : kw_subi(extent, 1);
        empty = kw_or(empty, kw_eqi(extent, 0));
    }
    kw_expr inside =
        kw_and(kw_le(kw_like(size, 0), kw_substitute(subscript, KW_X_VAR, least, n->domain->rank)),
               kw_lt(kw_substitute(subscript, KW_X_VAR, most, n->domain->rank), size));
    kw_graph_require(n->m->graph, kw_or(empty, inside),
                     "%s: its loops reach outside a dimension of operand %d, of size %s",
                     n->m->op->name, operand, kw_expr_string(n->m->arena, size));
    kw_mlir_check(n->m);
    return true;
}

/* Returns whether the subscripts are sure to be in range. */
static bool find_subscripts(const nest *n, const kw_mlir_map *map, const kw_shape *shape,
                            int operand, kw_expr *out_at)
{
    bool sure = true;
    for (int d = 0; d < map->result_count; d++) {
        out_at[d] = kw_mlir_affine_value(n->m, map, d, n->vars);
        if (map->results[d]->kind != KW_MLIR_AFFINE_DIM)
            sure &= require_in_range(n, out_at[d], shape->dims[d], operand);
    }
    return sure;
}

static void describe_output(nest *n, output *o, const kw_mlir_map *map, const kw_expr *extents,
                            int operand)
{
    kw_mlir_importer *m = n->m;
    o->type = o->initial ? o->initial->type : kw_mlir_result_type(m, m->op, (int)(o - n->outputs));
    if (o->type.shape.rank != map->result_count || !(o->initial || n->is_regular))
        kw_mlir_invalid(m, "a result does not suit its indexing map");
    for (int d = 0; d < map->result_count && n->is_regular; d++) {
        if (map->results[d]->kind == KW_MLIR_AFFINE_DIM)
            o->type.shape.dims[d] = extents[map->results[d]->value];
    }
    find_subscripts(n, map, &o->type.shape, operand, o->at);
    o->first =
        o->initial ? kw_mlir_load(m, o->initial, o->at) : kw_number(m->pool, o->type.element, 0);
}

static kw_value *map_output(const nest *n, int k)
{
    const output *o = &n->outputs[k];
    kw_expr firsts[KW_MAX_ACCUMULATORS], vars[KW_MAX_RANK], renamed[KW_MAX_DIMS] = {0};
    for (int j = 0; j < n->count; j++)
        firsts[j] = n->outputs[j].first;
    kw_shape_vars(&o->type.shape, vars);
    for (int d = 0; d < o->type.shape.rank; d++) {
        if (o->at[d]->op == KW_X_VAR)
            renamed[o->at[d]->value.i] = vars[d];
    }
    kw_expr body = kw_substitute(n->next[k], KW_X_ACC, firsts, n->count);
    return kw_mlir_tabulate(n->m, &o->type.shape,
                            kw_substitute(body, KW_X_VAR, renamed, n->parallel));
}

static bool outputs_are_independent(const nest *n)
{
    for (int k = 0; k < n->count; k++) {
        kw_walk walk = {.contents = KW_HAS_ACC};
        kw_walk_add(&walk, n->next[k]);
        KW_EACH (node, walk.nodes) {
            if ((*node)->op == KW_X_ACC && (*node)->value.i != k)
                return false;
        }
    }
    return true;
}

static kw_stage *add_stage(const nest *n, kw_stages *stages)
{
    KW_PUSH(n->m->arena, *stages, kw_stage_copy(n->domain));
    return KW_LAST(*stages);
}

static void add_reductions(const nest *n, int slot, kw_stages *stages)
{
    bool independent = outputs_are_independent(n);
    kw_stage *stage = NULL;
    for (int k = 0; k < n->count; k++) {
        const output *o = &n->outputs[k];
        kw_expr total, own[KW_MAX_ACCUMULATORS] = {0};
        stage = independent || !stage ? add_stage(n, stages) : stage;
        if (independent) {
            own[k] = kw_acc(n->m->pool, o->type.element, 0, 1);
            total = kw_stage_fold(stage, o->first, kw_substitute(n->next[k], KW_X_ACC, own, k + 1));
        } else {
            stage->ordered = true;
            total = kw_stage_accumulate(
                stage, (kw_accumulator){o->first, kw_like(o->first, 0), n->next[k]});
        }
        kw_stage_store(stage, slot + k, o->at, o->type.shape.rank, total, NULL);
    }
}

/* Copies the outputs, and then updates them one point after another. */
static void add_updates(const nest *n, kw_stages *stages)
{
    kw_mlir_importer *m = n->m;
    kw_expr *held = KW_ARRAY(m->arena, kw_expr, n->count), at[KW_MAX_RANK];
    int slot = m->state->payload->inputs.count;
    for (int k = 0; k < n->count; k++) {
        const output *o = &n->outputs[k];
        kw_stage *copy = kw_stage_create(m->pool);
        kw_stage_add_dims(copy, &o->type.shape, at);
        kw_stage_store(copy, slot + k, at, copy->rank, kw_mlir_load(m, o->initial, at), NULL);
        KW_PUSH(m->arena, *stages, copy);
        held[k] = kw_load_or(m->pool, &o->type, slot + k, o->at, NULL);
    }
    kw_stage *stage = add_stage(n, stages);
    for (int k = 0; k < n->count; k++) {
        const output *o = &n->outputs[k];
        kw_stage_store(stage, slot + k, o->at, o->type.shape.rank,
                       kw_substitute(n->next[k], KW_X_ACC, held, n->count),
                       kw_in_bounds(m->pool, &o->type.shape, o->at));
    }
}

static kw_values build_outputs(const nest *n)
{
    kw_mlir_importer *m = n->m;
    if (n->is_regular && !kw_stage_dims_of(n->domain, KW_REDUCTION)) {
        kw_values values = {0};
        for (int k = 0; k < n->count; k++)
            KW_PUSH(m->arena, values, map_output(n, k));
        return values;
    }
    kw_stages stages = {0};
    kw_type *types = KW_ARRAY(m->arena, kw_type, n->count);
    for (int k = 0; k < n->count; k++)
        types[k] = n->outputs[k].type;
    if (n->is_regular)
        add_reductions(n, m->state->payload->inputs.count, &stages);
    else
        add_updates(n, &stages);
    return kw_mlir_add_stages(m, &stages, types, n->count)->results;
}

void kw_mlir_import_nest(kw_mlir_importer *m, const kw_mlir_map *maps, int input_count,
                         int output_count, kw_mlir_point *point)
{
    int count = input_count + output_count;
    if (m->op->operand_count > input_count)
        kw_mlir_check_destinations(m, input_count, output_count);
    if (!output_count)
        return;
    kw_value **operands = KW_ARRAY(m->arena, kw_value *, count);
    for (int i = 0; i < m->op->operand_count; i++)
        operands[i] = kw_mlir_operand(m, i);
    kw_expr extents[KW_MAX_DIMS], at[KW_MAX_RANK], *elements = KW_ARRAY(m->arena, kw_expr, count);
    kw_mlir_loop_extents(m, maps, operands, count, extents);
    nest n = {m, .count = output_count, .outputs = KW_ARRAY(m->arena, output, output_count),
              .next = KW_ARRAY(m->arena, kw_expr, output_count)};
    for (int k = 0; k < output_count; k++)
        n.outputs[k].initial = operands[input_count + k];
    order_loops(&n, maps + input_count, extents);

    kw_mlir_payload payload;
    kw_mlir_begin_payload(m, &payload);
    payload.indices = n.vars;
    payload.index_count = maps[0].dim_count;
    for (int loop = 0; loop < payload.index_count; loop++)
        payload.is_reached = kw_and(payload.is_reached, kw_not(kw_eqi(extents[loop], 0)));
    for (int i = 0; i < input_count; i++)
        elements[i] = find_subscripts(&n, &maps[i], &operands[i]->type.shape, i, at)
                          ? kw_mlir_load(m, operands[i], at)
                          : kw_mlir_load_or(m, operands[i], at, NULL);
    for (int k = 0, i = input_count; k < output_count; k++, i++) {
        describe_output(&n, &n.outputs[k], &maps[i], extents, i);
        elements[i] = kw_acc(m->pool, n.outputs[k].type.element, k, 1);
    }
    point(m, elements, n.next);
    for (int k = 0; k < output_count; k++) {
        if (n.next[k]->type != n.outputs[k].type.element)
            kw_mlir_invalid(m, "its body gives %s for an output of %s",
                            kw_dtype_name(n.next[k]->type),
                            kw_dtype_name(n.outputs[k].type.element));
    }
    /* A result keeps the loops' spelling of its sizes, so that its readers can share the loops. */
    kw_values values = build_outputs(&n);
    for (int k = 0; k < output_count; k++) {
        if (m->op->result_count)
            kw_mlir_bind_result(m, k, values.items[k]);
        else
            kw_mlir_deliver(m, input_count, k, values.items[k]);
    }
}
