/* Holding a model to the limit on operations before memory is taken for them. */
#include "import/mlir/state.h"
#include "import/mlir/syntax/scan.h"

enum {
    LONGEST_NAME = 16, /* of an operation that defines a function, with its quotes */
    MAX_DEPTH = 256    /* of calls and regions; importing refuses what lies deeper */
};

typedef struct counter {
    const kw_map *symbols;
    kw_map known; /* by function's name */
} counter;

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
        for (const kw_mlir_op *op = block ? block->first : NULL; op; op = op->next)
            total += 1 + count_inside(c, op, depth + 1) + count_callee(c, op, depth + 1);
    }
    return kw_min64(total, KW_MAX_NODES + 1);
}

/* Whether a line starts as `%name = operation` does. */
static bool defines_a_value(const char *at, const char *end)
{
    if (at == end || *at != '%')
        return false;
    at = kw_mlir_scan_blank(kw_mlir_scan_name(at, end), end);
    if (at == end || *at != '=')
        return false;
    at = kw_mlir_scan_blank(at + 1, end);
    return at < end && (*at == '"' || kw_mlir_scan_word(at, end) > at);
}

bool kw_mlir_check_length(const kw_import *import)
{
    const char *at = import->content.data, *end = at + import->content.size;
    int count = 0;
    for (const char *next; count <= KW_MAX_NODES && (next = memchr(at, '\n', (size_t)(end - at)));
         at = next + 1) {
        at = kw_mlir_scan_blank(at, next);
        if (defines_a_value(at, next))
            count++;
        else if (memmem(at, (size_t)kw_min64(next - at, LONGEST_NAME), "func", strlen("func")))
            count = 0;
    }
    return count <= KW_MAX_NODES ||
           kw_fail(import->graph->diag, KW_UNSUPPORTED, import->name,
                   "a function exceeds the limit of %d operations", KW_MAX_NODES);
}

void kw_mlir_check_count(kw_mlir_importer *m, int64_t operations)
{
    if (operations > KW_MAX_NODES)
        kw_graph_fail(m->graph, KW_UNSUPPORTED,
                      "with its calls inlined, the model exceeds the limit of %d operations",
                      KW_MAX_NODES);
    kw_mlir_check(m);
}

int64_t kw_mlir_inlined_count(kw_mlir_importer *m, const kw_mlir_op *function)
{
    counter c = {&m->state->symbols, {.arena = m->state->file->arena}};
    return count_inside(&c, function, 0);
}
