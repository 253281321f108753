/* Small pieces of real networks, which exercise fusion, layout and control on every target. */
#include "harness/harness.h"

static kw_value *relu(kw_graph *g, kw_value *x)
{
    return kw_graph_map(g, &x, 1, kw_maxi(kw_value_arg(x, 0), 0));
}

/* As an importer of channels-first models builds it. */
static kw_value *conv(kw_case *c, kw_value *x, int outputs, int size, int stride, int groups)
{
    kw_graph *g = c->graph;
    kw_window window = kw_window_of(g->pool, 2);
    for (int i = 0; i < 2; i++)
        window.axes[i] = (struct kw_window_axis){NULL, kw_index(g->pool, size / 2),
                                                 kw_index(g->pool, size / 2), stride, 1};
    kw_value *weights =
        kw_case_weight(c, KW_F32, KW_SIZES(outputs, kw_extent(x, 1)->value.i / groups, size, size));
    kw_value *y = kw_graph_conv(g, kw_graph_move_axis(g, x, 1, 3),
                                kw_graph_move_axis(g, weights, 1, 3), &window, groups, KW_F32);
    return kw_graph_move_axis(
        g, kw_graph_binary(g, KW_X_ADD, y, kw_case_weight(c, KW_F32, KW_SIZES(outputs))), 3, 1);
}

static kw_value *image(kw_case *c, int channels, int size, bool symbolic)
{
    kw_type type = {KW_F32,
                    {4,
                     {kw_case_extent(c, 2, symbolic), kw_case_extent(c, channels, false),
                      kw_case_extent(c, size, symbolic), kw_case_extent(c, size + 1, symbolic)}}};
    return kw_case_input_of(c, type, NULL);
}

Test(networks, residual_block_with_pooling)
{
    for (int symbolic = 0; symbolic < 2; symbolic++) {
        kw_case *c = kw_case_create();
        kw_graph *g = c->graph;
        c->tolerance = 5e-4;
        kw_value *x = relu(g, conv(c, image(c, 3, 18, symbolic), 24, 3, 2, 1));
        kw_value *y = conv(c, relu(g, conv(c, x, 16, 3, 1, 1)), 24, 1, 1, 1);
        y = kw_graph_move_axis(g, relu(g, kw_graph_binary(g, KW_X_ADD, x, y)), 1, 3);
        kw_window window = kw_window_of(g->pool, 2);
        for (int i = 0; i < 2; i++)
            window.axes[i] = (struct kw_window_axis){kw_index(g->pool, 3), kw_index(g->pool, 1),
                                                     kw_index(g->pool, 1), 2, 1};
        y = kw_graph_move_axis(g, kw_graph_pool(g, KW_X_MAX, y, &window), 3, 1);
        kw_graph_output(g, NULL, y);
        kw_case_check(c, kw_graph_mean(g, y, 12), "symbolic %d", symbolic);
    }
}

Test(networks, inverted_residual_and_groups)
{
    for (int stride = 1; stride <= 2; stride++) {
        kw_case *c = kw_case_create();
        kw_graph *g = c->graph;
        c->tolerance = 5e-4;
        kw_value *x = relu(g, conv(c, conv(c, image(c, 8, 21, false), 8, 1, 1, 1), 48, 1, 1, 1));
        x = conv(c, relu(g, conv(c, x, 48, 3, stride, 48)), 12, 1, 1, 1);
        x = kw_graph_concat(g, (kw_value *[]){conv(c, x, 24, 3, 1, 12), conv(c, x, 6, 1, 1, 3)}, 2,
                            1);
        kw_case_check(c, relu(g, x), "stride %d", stride);
    }
}

static kw_value *linear(kw_case *c, kw_value *x, int outputs)
{
    kw_value *y = kw_graph_matmul(
        c->graph, x,
        kw_case_weight(c, KW_F32, KW_SIZES(kw_extent(x, kw_rank(x) - 1)->value.i, outputs)),
        KW_F32);
    return kw_graph_binary(c->graph, KW_X_ADD, y, kw_case_weight(c, KW_F32, KW_SIZES(outputs)));
}

Test(networks, transformer_layer)
{
    for (int variant = 0; variant < 4; variant++) {
        kw_case *c = kw_case_create();
        kw_graph *g = c->graph;
        c->tolerance = 5e-4;
        kw_shape tokens = {3,
                           {kw_case_extent(c, 2, variant & 1), kw_case_extent(c, 19, variant & 1),
                            kw_index(g->pool, 48)}};
        kw_shape heads = {
            4, {tokens.dims[0], tokens.dims[1], kw_index(g->pool, 3), kw_index(g->pool, 16)}};
        kw_value *x = kw_case_input_of(c, (kw_type){KW_F32, tokens}, NULL), *parts[3], *y;
        for (int i = 0; i < 3; i++)
            parts[i] = kw_graph_move_axis(g, kw_graph_reshape(g, linear(c, x, 48), &heads), 1, 2);
        if (variant & 2) {
            y = kw_graph_attention(g, parts[0], parts[1], parts[2], NULL,
                                   kw_number(g->pool, KW_F32, 0.25), KW_ATTENTION_CAUSAL);
        } else {
            y = kw_graph_matmul(g, parts[0], kw_graph_move_axis(g, parts[1], 2, 3), KW_F32);
            y = kw_graph_matmul(g, kw_graph_softmax(g, y, 8, 0), parts[2], KW_F32);
        }
        y = linear(c, kw_graph_reshape(g, kw_graph_move_axis(g, y, 1, 2), &tokens), 48);
        y = kw_graph_normalize(g, kw_graph_binary(g, KW_X_ADD, x, y), 4, 1e-5, 0);
        kw_case_check(c, linear(c, kw_graph_unary(g, KW_X_GELU, linear(c, y, 80)), 48),
                      "variant %d", variant);
    }
}

Test(networks, sequential_operators)
{
    kw_case *c = kw_case_create();
    kw_graph *g = c->graph;
    kw_value *x = kw_case_input(c, KW_F32, KW_SIZES(5, 37));
    kw_expr a = kw_value_arg(x, 0), b = kw_value_arg(x, 1), at[2];
    kw_graph_output(g, NULL, kw_graph_sort(g, &x, 1, 1, kw_lt(a, b))->results.items[0]);
    kw_graph_output(g, NULL, kw_graph_scan(g, x, 1, kw_add(a, b)));
    kw_graph_output(g, NULL, kw_graph_argmax(g, x, 1, 0));
    kw_value *rows = kw_case_input_of(c, (kw_type){KW_I32, kw_shape_of(g->pool, KW_SIZES(5))},
                                      (int32_t[]){3, 0, 3, 9, 1});
    kw_shape_vars(&x->type.shape, at);
    at[0] = kw_cast(KW_INDEX, kw_load_at(g->pool, &rows->type, 2, at));
    kw_case_check(c, kw_graph_scatter(g, (kw_value *[]){x, x, rows}, 3, at, kw_add(a, b)),
                  "sequential");
}

Test(networks, loop_with_a_growing_tensor_and_a_branch)
{
    kw_case *c = kw_case_create();
    kw_graph *g = c->graph, *body = kw_graph_region(g);
    kw_value *x =
        kw_case_input_of(c, (kw_type){KW_F32, kw_shape_of(g->pool, KW_SIZES(2))}, (float[]){1, 2});
    kw_value *list =
        kw_graph_input(body, NULL, (kw_type){KW_F32, {1, {kw_graph_carried_extent(g)}}});
    kw_value *sum = kw_graph_reduce(body, KW_X_ADD, list, 1),
             *ten = kw_graph_scalar(g, kw_number(g->pool, KW_F32, 10));
    kw_graph_output(body, NULL, kw_graph_binary(body, KW_X_LT, sum, ten));
    kw_graph_output(body, NULL, kw_graph_concat(body, (kw_value *[]){list, sum}, 2, 0));
    kw_value *grown = kw_graph_while(g, kw_graph_scalar(g, kw_bool(g->pool, true)), &x, 1, body)
                          ->results.items[0];
    kw_value *is_large = kw_graph_binary(g, KW_X_LT, ten, kw_graph_reduce(g, KW_X_MAX, grown, 1));
    kw_graph *then = kw_graph_region(g), *otherwise = kw_graph_region(g);
    kw_graph_output(then, NULL, kw_graph_unary(then, KW_X_NEG, grown));
    kw_graph_output(otherwise, NULL, x);
    kw_case_expect(c, kw_graph_if(g, is_large, then, otherwise)->results.items[0],
                   KW_VALUES(-1, -2, -3, -6, -12));
}

Test(networks, an_index_out_of_range_is_an_error)
{
    kw_case *c = kw_case_create();
    kw_value *table = kw_case_weight(c, KW_F32, KW_SIZES(4, 20));
    kw_value *indices =
        kw_case_input_of(c, (kw_type){KW_I64, kw_shape_of(c->graph->pool, KW_SIZES(3))},
                         (int64_t[]){0, INT64_MAX, -1});
    kw_case_expect_error(c, kw_graph_gather(c->graph, table, indices, 0, true), KW_INVALID_VALUE,
                         "out of range");
}
