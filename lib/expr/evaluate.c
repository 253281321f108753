/* The value of an expression over symbols and variables. This allocates nothing. */
#include "expr/expr.h"

enum {
    SHALLOW = 6,
    REMEMBERED = 128
};

/* A size that each layer of a model derives from several uses of the last is small as a graph but
 * vast as a tree, so the values of deep parts are remembered. */
typedef struct memory {
    kw_expr nodes[REMEMBERED];
    kw_scalar values[REMEMBERED];
} memory;

typedef struct point {
    const int64_t *symbols, *vars;
    memory *known; /* NULL for a shallow expression */
} point;

static kw_scalar value_of(const point *at, kw_expr e);

static kw_scalar compute(const point *at, kw_expr e)
{
    kw_scalar values[3] = {{0}};
    uint64_t total = e->op == KW_X_SUM ? (uint64_t)e->value.i : 1;
    switch (e->op) {
    case KW_X_CONST:
        return e->value;
    case KW_X_SYMBOL:
        return (kw_scalar){.i = at->symbols[e->value.i]};
    case KW_X_VAR:
        return (kw_scalar){.i = at->vars[e->value.i]};
    case KW_X_SUM:
    case KW_X_PRODUCT:
        for (int i = 0; i < e->count; i++) {
            uint64_t term = (uint64_t)value_of(at, e->args[i]).i;
            total = e->op == KW_X_SUM ? total + term * (uint64_t)e->factors[i] : total * term;
        }
        return (kw_scalar){.i = (int64_t)total};
    case KW_X_SELECT:
        return value_of(at, e->args[value_of(at, e->args[0]).i ? 1 : 2]);
    default:
        assert(!(e->contents & ~(KW_HAS_SYMBOL | KW_HAS_VAR)));
        for (int i = 0; i < e->count; i++)
            values[i] = value_of(at, e->args[i]);
        return kw_scalar_apply(e->op, e->type, e->args[e->count - 1]->type, values);
    }
}

static kw_scalar value_of(const point *at, kw_expr e)
{
    if (!at->known || e->depth <= SHALLOW)
        return compute(at, e);
    size_t place = e->id % REMEMBERED;
    if (at->known->nodes[place] != e) {
        at->known->values[place] = compute(at, e);
        at->known->nodes[place] = e;
    }
    return at->known->values[place];
}

kw_scalar kw_evaluate(kw_expr e, const int64_t *symbols, const int64_t *vars)
{
    if (e->depth <= 2 * SHALLOW)
        return compute(&(point){symbols, vars, NULL}, e);
    memory known = {0};
    return compute(&(point){symbols, vars, &known}, e);
}
