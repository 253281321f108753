/* What the passes recognise, what they must leave alone, and how many dispatches fusion leaves. */
#include "driver/pipeline.h"
#include "harness/runner.h"

#include <math.h>

#define BINARY(op, a, b) kw_graph_binary(c->graph, KW_X_##op, a, b)
#define UNARY(op, x) kw_graph_unary(c->graph, KW_X_##op, x)
#define NUMBER(value) kw_graph_scalar(c->graph, kw_number(c->graph->pool, KW_F32, value))

static kw_value *matrix(kw_case *c)
{
    return kw_case_input(c, KW_F32, KW_SIZES(20, 20));
}

/* Whether the optimised graph has an operator of that name. Then checks the case's results, and
 * destroys it. */
static bool optimises_to(kw_case *c, kw_value *result, const char *word)
{
    kw_diag diag = {0};
    kw_graph_output(c->graph, NULL, result);
    kw_compilation compilation = {kw_arena_child(c->arena), c->model, c->options, .diag = &diag};
    cr_assert(kw_choose_target(&compilation) && kw_optimize_graph(&compilation), "%s",
              diag.message);
    int *uses = kw_graph_count_uses(c->arena, compilation.graph);
    bool found = false;
    KW_EACH (each, compilation.graph->nodes) {
        const kw_node *node = *each;
        kw_expr body = node->op == KW_OP_MAP ? node->attrs.body : NULL;
        const char *name = body ? kw_scalar_ops[body->op].name : kw_ops[node->op].name;
        found |= kw_node_is_live(node, uses) && !strcmp(name, word);
    }
    kw_case_check(c, NULL, "%s", word);
    return found;
}

enum {
    PLAIN,
    VARIED,    /* another spelling of the same */
    DIFFERENT, /* a near miss */
    EXACT,     /* no rewriting is allowed */
    FORMS
};

static kw_case *case_for(int form)
{
    kw_case *c = kw_case_create();
    c->options.exact = form == EXACT;
    return c;
}

Test(recognition, softmax)
{
    for (int form = 0; form < FORMS; form++) {
        kw_case *c = case_for(form);
        kw_value *x = matrix(c);
        kw_value *powers = UNARY(EXP, BINARY(SUB, x, kw_graph_reduce(c->graph, KW_X_MAX, x, 2)));
        kw_value *sum = kw_graph_reduce(c->graph, KW_X_ADD, powers, form == DIFFERENT ? 1 : 2);
        kw_value *y = form == VARIED ? BINARY(MUL, BINARY(DIV, NUMBER(1), sum), powers)
                                     : BINARY(DIV, powers, sum);
        cr_expect_eq(optimises_to(c, y, "softmax"), form < DIFFERENT, "form %d", form);
    }
}

Test(recognition, normalisation)
{
    for (int form = 0; form < FORMS; form++) {
        kw_case *c = case_for(form);
        kw_value *x = matrix(c);
        kw_value *centred = form == VARIED ? x : BINARY(SUB, x, kw_graph_mean(c->graph, x, 2));
        kw_value *squares = BINARY(POW, centred, NUMBER(form == DIFFERENT ? 4 : 2));
        kw_value *variance = BINARY(ADD, kw_graph_mean(c->graph, squares, 2), NUMBER(1e-5));
        kw_value *y = BINARY(DIV, centred, UNARY(SQRT, variance));
        cr_expect_eq(optimises_to(c, y, "normalize"), form < DIFFERENT, "form %d", form);
    }
}

Test(recognition, gelu)
{
    for (int form = 0; form < FORMS; form++) {
        kw_case *c = case_for(form);
        kw_value *x = matrix(c);
        kw_value *scaled = form == VARIED
                               ? BINARY(MUL, x, NUMBER(M_SQRT1_2))
                               : BINARY(DIV, x, NUMBER(form == DIFFERENT ? 1.4 : M_SQRT2));
        kw_value *sum = BINARY(ADD, UNARY(ERF, scaled), NUMBER(1));
        kw_value *y = form == VARIED ? BINARY(MUL, BINARY(MUL, x, NUMBER(0.5)), sum)
                                     : BINARY(MUL, BINARY(MUL, x, sum), NUMBER(0.5));
        cr_expect_eq(optimises_to(c, y, "gelu"), form < DIFFERENT, "form %d", form);
    }
}

static void expect_dispatches(kw_case *c, kw_value *result, int most)
{
    kw_graph_output(c->graph, NULL, result);
    for (int v = 0; v < KW_TARGET_VARIANTS; v++) {
        const kw_variant *variant = kw_variant_at(v);
        kw_arena *arena = kw_arena_create();
        int count = kw_plan_dispatch_count(kw_case_open(c, arena, variant)->program->plan);
        bool fuses = variant->target == KW_TARGET_CPU || variant->target == KW_TARGET_OPENCL;
        cr_expect(fuses ? count <= most : count > most, "%d dispatches on %s", count,
                  variant->name);
        kw_arena_destroy(arena);
    }
    kw_case_destroy(c);
}

Test(fusion, a_diamond_of_elementwise_work_and_views_is_one_dispatch)
{
    kw_case *c = kw_case_create();
    kw_value *x = UNARY(ABS, kw_graph_move_axis(c->graph, matrix(c), 0, 1));
    expect_dispatches(c, BINARY(MUL, UNARY(TANH, x), BINARY(ADD, x, matrix(c))), 1);
}

Test(fusion, a_product_takes_its_bias_residual_and_activation)
{
    kw_case *c = kw_case_create();
    kw_value *x = matrix(c), *weights = kw_case_weight(c, KW_F32, KW_SIZES(20, 20));
    kw_value *y = kw_graph_matmul(c->graph, x, kw_graph_move_axis(c->graph, weights, 0, 1), KW_F32);
    y = BINARY(ADD, BINARY(ADD, y, kw_case_weight(c, KW_F32, KW_SIZES(20))), x);
    expect_dispatches(c, UNARY(GELU, y), 1);
}

Test(fusion, a_reduction_takes_what_leads_and_trails_it)
{
    kw_case *c = kw_case_create();
    kw_value *sum = kw_graph_reduce(c->graph, KW_X_ADD, UNARY(ABS, matrix(c)), 2);
    expect_dispatches(c, UNARY(SQRT, sum), 1);
}

Test(fusion, softmax_is_one_dispatch)
{
    kw_case *c = kw_case_create();
    kw_value *x = kw_case_input(c, KW_F32, KW_SIZES(512, 512));
    expect_dispatches(c, kw_graph_softmax(c->graph, x, 2, 0), 1);
}

Test(fusion, equal_nodes_are_computed_once)
{
    kw_case *c = kw_case_create();
    kw_value *x = matrix(c), *products[2];
    for (int i = 0; i < 2; i++)
        products[i] = kw_graph_matmul(c->graph, x, x, KW_F32);
    expect_dispatches(c, BINARY(MAX, products[0], UNARY(NEG, products[1])), 1);
}

/* Heads are folded into the batch around the products, as PyTorch's decompositions do. One query is
 * wholly masked. */
Test(recognition, attention)
{
    for (int form = 0; form < FORMS; form++) {
        kw_case *c = case_for(form);
        kw_graph *g = c->graph;
        kw_shape heads = kw_shape_of(g->pool, KW_SIZES(2, 3, 5, 7)),
                 folded = kw_shape_of(g->pool, KW_SIZES(6, 5, 7));
        kw_value *x = kw_graph_matmul(g, kw_case_input(c, KW_F32, KW_SIZES(6, 5, 9)),
                                      kw_case_input(c, KW_F32, KW_SIZES(6, 9, 7)), KW_F32);
        kw_value *mask = kw_case_input_of(
            c, (kw_type){KW_BOOL, kw_shape_of(g->pool, KW_SIZES(5, 1))}, (bool[]){1, 1, 0, 1, 1});
        x = BINARY(DIV, kw_graph_reshape(g, x, &heads), NUMBER(3));
        if (form == VARIED)
            x = kw_graph_select(g, mask, UNARY(TANH, x), NUMBER(-INFINITY));
        x = kw_graph_softmax(g, x, form == DIFFERENT ? 4 : 8, 0);
        if (form == VARIED)
            x = kw_graph_select(g, kw_graph_map(g, &x, 1, kw_is_nan(kw_value_arg(x, 0))), NUMBER(0),
                                x);
        x = kw_graph_matmul(g, kw_graph_reshape(g, x, &folded),
                            kw_case_input(c, KW_F32, KW_SIZES(6, 7, 4)), KW_F32);
        cr_expect_eq(optimises_to(c, x, "attention"), form < DIFFERENT, "form %d", form);
    }
}
