/* An elementwise node takes in the bodies of the operands that only it uses. Patterns that span
 * several of the source's operators can then be found in one expression. */
#include "passes/passes.h"

#include <math.h>

enum {
    MAX_DEPTH = 24,
    MAX_INPUTS = 8,
    MAX_FACTORS = 8
};

/* A product as a constant times other factors. */
typedef struct product {
    double constant;
    int count;
    kw_expr factors[MAX_FACTORS];
} product;

static void add_factors(product *p, kw_expr e, int depth)
{
    if (kw_is_const(e)) {
        p->constant *= e->value.f;
    } else if (depth && (e->op == KW_X_MUL || (e->op == KW_X_DIV && kw_is_const(e->args[1])))) {
        add_factors(p, e->args[0], depth - 1);
        add_factors(p, e->op == KW_X_MUL ? e->args[1] : kw_like(e, 1 / e->args[1]->value.f),
                    depth - 1);
    } else {
        p->factors[p->count++] = e;
    }
}

static bool is_near(double value, double wanted)
{
    return fabs(value - wanted) <= 1e-6 * fabs(wanted);
}

/* The x of `1 + erf(x / sqrt 2)`, or NULL. */
static kw_expr normal_argument(kw_expr e)
{
    if (e->op != KW_X_ADD || e->args[0]->op != KW_X_ERF || e->args[1] != kw_like(e, 1))
        return NULL;
    product scaled = {.constant = 1};
    add_factors(&scaled, e->args[0]->args[0], 1);
    return scaled.count == 1 && is_near(scaled.constant, M_SQRT1_2) ? scaled.factors[0] : NULL;
}

static kw_expr find_gelu(kw_rewriter *rewriter, kw_expr e)
{
    if (e->op != KW_X_MUL || !kw_is_float(e->type))
        return NULL;
    product p = {.constant = 1};
    add_factors(&p, e, 2);
    for (int i = 0; i < 2 && p.count == 2 && p.constant == 0.5; i++) {
        if (normal_argument(p.factors[i]) == p.factors[!i])
            return kw_unary(KW_X_GELU, kw_rewrite(rewriter, p.factors[!i]));
    }
    return NULL;
}

static kw_expr argument_for(kw_arena *arena, kw_values *inputs, kw_value *value)
{
    int number = 0;
    while (number < inputs->count && inputs->items[number] != value)
        number++;
    if (number == inputs->count)
        KW_PUSH(arena, *inputs, value);
    return kw_value_arg(value, number);
}

static kw_value *join(kw_rebuilder *rebuilder, const kw_node *node)
{
    const kw_pass_settings *settings = rebuilder->state;
    kw_graph *graph = rebuilder->graph;
    if (node->op != KW_OP_MAP || !node->inputs.count || node->attrs.stays_narrow)
        return NULL;
    kw_values inputs = {0};
    kw_expr *args = KW_ARRAY(graph->arena, kw_expr, node->inputs.count);
    for (int i = 0; i < node->inputs.count; i++) {
        const kw_value *old = node->inputs.items[i];
        kw_value *value = kw_rebuilt(rebuilder, old);
        const kw_node *source = value->node;
        bool joins = source->op == KW_OP_MAP && source->kernel_scope == node->kernel_scope &&
                     rebuilder->uses[old->id] == 1 && !source->attrs.stays_narrow &&
                     kw_shape_equal(&value->type.shape, &node->attrs.type.shape) &&
                     !value->is_weight &&
                     source->attrs.body->depth + node->attrs.body->depth <= MAX_DEPTH &&
                     inputs.count + source->inputs.count <= MAX_INPUTS;
        kw_expr inner[MAX_INPUTS];
        for (int j = 0; joins && j < source->inputs.count; j++)
            inner[j] = argument_for(graph->arena, &inputs, source->inputs.items[j]);
        args[i] = joins ? kw_substitute(source->attrs.body, KW_X_ARG, inner, source->inputs.count)
                        : argument_for(graph->arena, &inputs, value);
    }
    kw_attrs attrs = {.type = node->attrs.type,
                      .body = kw_substitute(node->attrs.body, KW_X_ARG, args, node->inputs.count)};
    if (!settings->exact)
        attrs.body =
            kw_rewrite(&(kw_rewriter){.replace = find_gelu, .contents = KW_HAS_ARG}, attrs.body);
    return kw_graph_add_value(graph, KW_OP_MAP, inputs.items, inputs.count, &attrs);
}

kw_graph *kw_join_elementwise(const kw_graph *graph, const kw_pass_settings *settings,
                              kw_diag *diag)
{
    return kw_rebuild_graph(&(kw_rebuilder){.replace = join, .state = (void *)settings}, graph,
                            diag);
}
