/* Holding a function's tree to the limits, before memory is taken for its graph. */
#include "import/mlir/state.h"

enum {
    MAX_DEPTH = 256 /* of calls and regions; importing refuses what lies deeper */
};

typedef struct counter {
    const kw_map *symbols;
    kw_map known;                /* by function's name */
    const kw_mlir_value *excess; /* the first result of too high a rank or too large a size */
} counter;

static void note_results(counter *c, const kw_mlir_op *op)
{
    for (int i = 0; i < op->result_count && !c->excess; i++) {
        const kw_mlir_type *type = kw_mlir_result(op, i)->type;
        for (int d = 0; d < type->rank; d++) {
            if (d == KW_MAX_RANK || type->dims[d] > KW_MAX_EXTENT)
                c->excess = kw_mlir_result(op, i);
        }
    }
}

static int64_t count_inside(counter *c, const kw_mlir_op *parent, int depth);

/* Recursion counts as nothing here, and is refused when it is imported. */
static int64_t count_callee(counter *c, const kw_mlir_op *op, int depth)
{
    const char *name = kw_mlir_word(kw_mlir_get(op, "callee"));
    const kw_mlir_op *function = name ? kw_map_get_name(c->symbols, name) : NULL;
    if (!function)
        return 0;
    int64_t *count = kw_map_get_name(&c->known, name);
    if (!count) {
        kw_map_put_name(&c->known, name, count = KW_NEW(c->known.arena, int64_t));
        *count = count_inside(c, function, depth);
    }
    return *count;
}

/* At most one more than the limit. */
static int64_t count_inside(counter *c, const kw_mlir_op *parent, int depth)
{
    int64_t total = 0;
    for (int r = 0; r < parent->region_count && depth < MAX_DEPTH; r++) {
        const kw_mlir_block *block = kw_mlir_body(parent, r);
        for (const kw_mlir_op *op = block ? block->first : NULL; op; op = op->next) {
            note_results(c, op);
            total += 1 + count_inside(c, op, depth + 1) + count_callee(c, op, depth + 1);
        }
    }
    return kw_min64(total, KW_MAX_NODES + 1);
}

void kw_mlir_check_count(kw_mlir_importer *m, int64_t operations)
{
    if (operations > KW_MAX_NODES)
        kw_graph_fail(m->graph, KW_UNSUPPORTED,
                      "with its calls inlined, the model exceeds the limit of %d operations",
                      KW_MAX_NODES);
    kw_mlir_check(m);
}

void kw_mlir_check_limits(kw_mlir_importer *m, const kw_mlir_op *function)
{
    counter c = {&m->state->symbols, .known.arena = m->state->file->arena};
    kw_mlir_check_count(m, count_inside(&c, function, 0));
    if (c.excess) {
        /* Taking the shape refuses it, by the limit's name. */
        m->op = kw_mlir_definition(c.excess);
        kw_mlir_declared_shape(m, c.excess->type);
    }
}
