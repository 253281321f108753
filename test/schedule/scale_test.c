/* Long and wide graphs, which must not make fused expressions or their walks explode. */
#include "harness/harness.h"

/* The limit only ends a compilation that would take for ever. */
TestSuite(scale, .timeout = 600);

Test(scale, a_chain_of_views_that_do_not_simplify)
{
    static const int rows[] = {4, 9, 10, 6, 15, 14, 21};
    kw_case *c = kw_case_create();
    kw_value *x = kw_case_input(c, KW_F32, KW_SIZES(1260));
    for (int i = 0; i < 36; i++) {
        int count = rows[i % KW_COUNT(rows)];
        kw_shape shape = kw_shape_of(c->graph->pool, KW_SIZES(count, 1260 / count));
        x = kw_graph_move_axis(c->graph, kw_graph_reshape(c->graph, x, &shape), 0, 1);
    }
    kw_case_check(c, kw_graph_reduce(c->graph, KW_X_MAX, x, 2), "views");
}

Test(scale, a_chain_of_stencils)
{
    kw_case *c = kw_case_create();
    kw_graph *g = c->graph;
    kw_value *x = kw_case_input(c, KW_I32, KW_SIZES(30, 30));
    for (int i = 0; i < 24; i++) {
        kw_expr zero = kw_index(g->pool, 0), one = kw_index(g->pool, 1), back = kw_neg(one);
        kw_value *shifted = kw_graph_pad(g, x, (kw_expr[]){i % 2 ? one : zero, i % 2 ? zero : one},
                                         (kw_expr[]){i % 2 ? back : zero, i % 2 ? zero : back},
                                         i % 3 ? KW_PAD_REFLECT : KW_PAD_CONSTANT, NULL);
        x = kw_graph_binary(g, KW_X_ADD, x, shifted);
    }
    kw_case_check(c, x, "stencils");
}

Test(scale, a_chain_of_paddings)
{
    kw_case *c = kw_case_create();
    kw_value *x = kw_case_input_of(c, (kw_type){KW_F32, {1, {kw_case_extent(c, 9, true)}}}, NULL);
    kw_expr two = kw_index(c->graph->pool, 2), back = kw_like(two, -1);
    for (int i = 0; i < 40; i++)
        x = kw_graph_pad(c->graph, x, i % 2 ? &two : &back, i % 2 ? &back : &two, i % 5, NULL);
    kw_case_check(c, x, "paddings");
}

Test(scale, a_chain_of_diamonds)
{
    kw_case *c = kw_case_create();
    kw_value *x = kw_case_input(c, KW_I32, KW_SIZES(50));
    for (int i = 0; i < 300; i++)
        x = kw_graph_binary(c->graph, KW_X_SUB, kw_graph_binary(c->graph, KW_X_MUL, x, x),
                            kw_graph_unary(c->graph, KW_X_NOT, x));
    kw_case_check(c, x, "diamonds");
}

Test(scale, a_sum_of_many_inputs)
{
    kw_case *c = kw_case_create();
    kw_value *x = kw_case_input(c, KW_I32, KW_SIZES(50));
    for (int i = 0; i < 300; i++)
        x = kw_graph_binary(c->graph, KW_X_ADD, x, kw_case_input(c, KW_I32, KW_SIZES(50)));
    kw_case_check(c, x, "inputs");
}

Test(scale, broadcasts_among_many_symbols)
{
    kw_case *c = kw_case_create();
    kw_value *x = NULL;
    for (int i = 0; i < 15; i++) {
        kw_type type = {KW_I32, {1, {kw_case_extent(c, i % 3 == 2 ? 5 : 1, true)}}};
        kw_value *y = kw_case_input_of(c, type, NULL);
        x = x ? kw_graph_binary(c->graph, KW_X_ADD, x, y) : y;
    }
    kw_case_check(c, x, "symbols");
}

Test(scale, a_chain_of_gathers)
{
    kw_case *c = kw_case_create();
    kw_type type = {KW_I64, kw_shape_of(c->graph->pool, KW_SIZES(5))};
    kw_value *x = kw_case_input_of(c, type, (int64_t[]){1, 2, 3, 4, 0}), *table = x;
    for (int i = 0; i < 12; i++)
        x = kw_graph_gather(c->graph, i % 2 ? table : x, x, 0, true);
    kw_case_check(c, x, "gathers");
}

/* Long enough to be divided among workgroups, in parts that do not come out even. */
Test(scale, long_reductions_and_scans)
{
    kw_case *c = kw_case_create();
    kw_graph *g = c->graph;
    kw_value *x = kw_case_input(c, KW_I32, KW_SIZES(2, 20011));
    kw_value *deep = kw_case_input(c, KW_F32, KW_SIZES(7, 2, 2503));
    kw_value *rows = kw_case_input_of(
        c, (kw_type){KW_I32, {2, {kw_case_extent(c, 3, false), kw_case_extent(c, 129, true)}}},
        NULL);
    kw_expr sum = kw_add(kw_value_arg(x, 0), kw_value_arg(x, 1));
    kw_graph_output(g, NULL, kw_graph_reduce(g, KW_X_ADD, x, 2));
    kw_graph_output(g, NULL, kw_graph_reduce(g, KW_X_MIN, deep, 5));
    kw_graph_output(g, NULL, kw_graph_argmax(g, x, 1, 0));
    kw_graph_output(g, NULL, kw_graph_argmax(g, x, 1, KW_ARGMAX_MIN | KW_ARGMAX_LAST));
    kw_graph_output(g, NULL, kw_graph_matmul(g, x, kw_graph_move_axis(g, x, 0, 1), KW_I32));
    kw_graph_output(g, NULL, kw_graph_scan(g, x, 1, sum));
    kw_case_check(c, kw_graph_scan(g, rows, 1, sum), "long rows");
}

/* More tensors than one kernel may take. */
Test(scale, a_concatenation_of_many_inputs)
{
    kw_case *c = kw_case_create();
    kw_value *parts[200];
    for (int i = 0; i < KW_COUNT(parts); i++)
        parts[i] = kw_case_input(c, KW_F32, KW_SIZES(3, 1 + i % 2));
    kw_value *joined = kw_graph_concat(c->graph, parts, KW_COUNT(parts), 1);
    kw_case_check(c, kw_graph_unary(c->graph, KW_X_NEG, joined), "concatenation");
}
