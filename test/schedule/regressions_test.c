/* Faults that the compiler once had, each with the values that its operators define. */
#include "driver/pipeline.h"
#include "harness/runner.h"

static kw_value *vector(kw_case *c, const float *values, int count, bool symbolic)
{
    return kw_case_input_of(c, (kw_type){KW_F32, {1, {kw_case_extent(c, count, symbolic)}}},
                            values);
}

Test(regressions, either_of_two_symbolic_sizes_may_turn_out_to_be_1)
{
    for (int side = 0; side < 2; side++) {
        kw_case *c = kw_case_create();
        kw_value *operands[2];
        for (int i = 0; i < 2; i++)
            operands[i] = i == side ? vector(c, (float[]){10}, 1, true)
                                    : vector(c, (float[]){1, 2, 3}, 3, true);
        kw_case_expect(c, kw_graph_binary(c->graph, KW_X_ADD, operands[0], operands[1]),
                       KW_VALUES(11, 12, 13));
    }
}

Test(regressions, a_scatter_into_an_empty_tensor_drops_its_updates)
{
    kw_case *c = kw_case_create();
    kw_shape shape = {2, {kw_case_extent(c, 2, true), kw_case_extent(c, 0, false)}};
    kw_value *inputs[2] = {kw_case_input_of(c, (kw_type){KW_F32, shape}, NULL)};
    inputs[1] = vector(c, (float[]){1, 2}, 2, false);
    kw_expr i = kw_var(0, kw_extent(inputs[1], 0));
    kw_value *result =
        kw_graph_scatter(c->graph, inputs, 2, (kw_expr[]){i, i}, kw_value_arg(inputs[1], 1));
    kw_case_expect(c, result, NULL, 0);
}

Test(regressions, a_cache_leaves_a_branch_without_its_spare_room)
{
    kw_case *c = kw_case_create();
    kw_graph *g = c->graph, *branches[] = {kw_graph_region(g), kw_graph_region(g)};
    kw_type type = {KW_F32, {2, {kw_case_extent(c, 2, false), kw_case_extent(c, 1, true)}}};
    kw_value *condition = kw_case_input_of(c, (kw_type){.element = KW_BOOL}, &(bool){true});
    kw_value *parts[2] = {NULL, kw_case_input_of(c, type, (float[]){2, 20})};
    parts[0] = kw_graph_input(g, "past", type);
    kw_value *present = kw_graph_concat(g, parts, 2, 1);
    kw_graph_output(g, "present", present);
    for (int i = 0; i < 2; i++)
        kw_graph_output(branches[i], NULL, present);
    kw_graph_output(g, NULL, kw_graph_if(g, condition, branches[0], branches[1])->results.items[0]);
    KW_PUSH(c->arena, c->options.aliases, "present=past");
    for (int v = 0; v < KW_TARGET_VARIANTS; v++) {
        kw_arena *arena = kw_arena_create();
        kw_context *context = kw_case_open(c, arena, kw_variant_at(v));
        DLTensor storage = kw_guarded_tensor(arena, KW_F32, KW_SIZES(2, 3));
        memcpy(storage.data, (float[]){1, 0, 0, 10, 0, 0}, 6 * sizeof(float));
        KW_EXPECT_OK(kw_context_set_cache(context, 2, &storage, 1));
        KW_EXPECT_OK(kw_context_run(context));
        cr_expect_arr_eq(kw_output_data(context, 1), ((float[]){1, 2, 10, 20}), 4 * sizeof(float));
        kw_arena_destroy(arena);
    }
    kw_case_destroy(c);
}

/* Drivers for CPUs run invocations in turn, which hides a missing barrier, so look for it. */
static bool first_loop_ends_with_barrier(kw_case *c)
{
    kw_diag diag = {0};
    kw_compilation compilation = {kw_arena_child(c->arena), c->model, c->options, .diag = &diag};
    compilation.options.target = KW_TARGET_OPENCL;
    cr_assert(kw_choose_target(&compilation) && kw_optimize_graph(&compilation) &&
                  kw_schedule_graph(&compilation),
              "%s", diag.message);
    const kw_block *body = &compilation.unit.kernels.items[0]->loops->body.items[0]->body;
    return KW_LAST(*body)->kind == KW_BARRIER;
}

/* y[t] = 1 + the sum of all earlier y, which is 2^t. Invocations share each sum. */
Test(regressions, a_shared_sum_sees_the_previous_step)
{
    kw_case *c = kw_case_create();
    kw_pool *pool = c->graph->pool;
    kw_type type = {KW_F64, kw_shape_of(pool, KW_SIZES(200))};
    kw_value *one = kw_case_input_of(c, (kw_type){.element = KW_F64}, &(double){1});
    kw_stage *stage = kw_stage_create(pool);
    kw_expr t = kw_stage_add_dim(stage, KW_SEQUENTIAL, type.shape.dims[0]);
    kw_expr k = kw_stage_add_dim(stage, KW_REDUCTION, type.shape.dims[0]);
    kw_expr sum = kw_stage_reduce(stage, KW_X_ADD, kw_load(pool, KW_F64, 1, kw_lt(k, t), &k, 1));
    kw_stage_store(stage, 1, &t, 1, kw_add(sum, kw_load_at(pool, &one->type, 0, &t)), NULL);
    double powers[200] = {1};
    for (int i = 1; i < KW_COUNT(powers); i++)
        powers[i] = 2 * powers[i - 1];
    kw_graph_output(c->graph, NULL,
                    kw_graph_generic(c->graph, &one, 1, &type, 1, &stage, 1)->results.items[0]);
    cr_expect(first_loop_ends_with_barrier(c));
    kw_case_expect(c, NULL, powers, KW_COUNT(powers));
}

static void unroll_outermost(void *state, const kw_scheduler *scheduler, const kw_kernel *kernel,
                             kw_schedule *schedule)
{
    (void)state;
    kw_schedule changed = *schedule;
    changed.stages[0] = kw_plain_stage_schedule();
    changed.stages[0].unroll[0] = 2;
    if (!kw_schedule_verify(scheduler->machine, kernel, &changed))
        *schedule = changed;
}

/* Reads the digits of a transposed matrix as one number. */
Test(regressions, no_legal_schedule_reorders_an_ordered_fold)
{
    kw_case *c = kw_case_create();
    kw_pool *pool = c->graph->pool;
    kw_value *x = kw_case_input_of(c, (kw_type){KW_I32, kw_shape_of(pool, KW_SIZES(3, 2))},
                                   (int32_t[]){1, 4, 2, 5, 3, 6});
    kw_stage *stage = kw_stage_create(pool);
    kw_expr at[2], zero = kw_number(pool, KW_I32, 0);
    for (int d = 1; d >= 0; d--)
        at[d] = kw_stage_add_dim(stage, KW_REDUCTION, kw_extent(x, d));
    kw_expr next =
        kw_add(kw_muli(kw_acc(pool, KW_I32, 0, 1), 10), kw_load_at(pool, &x->type, 0, at));
    kw_stage_store(stage, 1, at, 0, kw_stage_fold(stage, zero, next), NULL);
    c->options.adjust_schedule = unroll_outermost;
    const kw_node *node =
        kw_graph_generic(c->graph, &x, 1, &(kw_type){.element = KW_I32}, 1, &stage, 1);
    kw_case_expect(c, node->results.items[0], KW_VALUES(123456));
}

Test(regressions, a_local_buffer_has_a_symbolic_size_that_rounds_up_to_a_constant)
{
    kw_case *c = kw_case_create();
    kw_graph *g = c->graph;
    kw_value *count = kw_case_input_of(c, (kw_type){.element = KW_I32}, (int32_t[]){2});
    kw_value *x = kw_graph_slice_axis(g, vector(c, (float[]){0, 0, 5}, 3, false), 0,
                                      kw_index(g->pool, 0), kw_graph_measure(g, count, 0, 0, 3));
    kw_case_expect(c, kw_graph_softmax(g, x, 1, 0), KW_VALUES(0.5, 0.5));
}

static void tile_queries(void *state, const kw_scheduler *scheduler, const kw_kernel *kernel,
                         kw_schedule *schedule)
{
    (void)scheduler;
    const kw_stage *root = kw_kernel_root(kernel);
    kw_expr useful = root->dims[root->rank - 1].useful;
    if (useful && schedule->group_size == 1)
        schedule->tile[kw_highest_bit(useful->vars)] = *(const int64_t *)state;
}

Test(regressions, causal_attention_stops_at_the_diagonal_with_the_same_bits_for_any_tile)
{
    enum {
        QUERIES = 150,
        WIDTH = 8
    };
    for (int keys = 100; keys <= 200; keys += 100) {
        kw_case *c = kw_case_create();
        kw_value *parts[3];
        for (int i = 0; i < 3; i++) {
            kw_shape shape = {2,
                              {kw_case_extent(c, i ? keys : QUERIES, keys > QUERIES),
                               kw_case_extent(c, WIDTH, false)}};
            parts[i] = kw_case_input_of(c, (kw_type){KW_F32, shape}, NULL);
        }
        kw_graph_output(c->graph, NULL,
                        kw_graph_attention(c->graph, parts[0], parts[1], parts[2], NULL,
                                           kw_number(c->graph->pool, KW_F32, 1),
                                           KW_ATTENTION_CAUSAL));
        int64_t tiles[] = {0, 7, 64};
        const void *results[KW_COUNT(tiles)];
        c->options.adjust_schedule = tile_queries;
        for (int i = 0; i < KW_COUNT(tiles); i++) {
            c->options.adjust_state = &tiles[i];
            kw_context *context = kw_case_open(c, c->arena, kw_variant_at(2));
            KW_EXPECT_OK(kw_context_run(context));
            results[i] = kw_output_data(context, 0);
            cr_expect(!memcmp(results[i], results[0], sizeof(float) * QUERIES * WIDTH), "tile %d",
                      i);
        }
        c->options.adjust_state = &tiles[1];
        kw_case_check(c, NULL, "%d keys", keys);
    }
}

/* Two of a workgroup's eight columns lie outside the result, and PoCL once stored them too. */
Test(regressions, a_ragged_workgroup_stores_only_its_own_columns)
{
    kw_case *c = kw_case_create();
    kw_pool *pool = c->graph->pool;
    kw_type image = {KW_F32, kw_shape_of(pool, KW_SIZES(1, 12, 12, 64))};
    image.shape.dims[0] = kw_case_extent(c, 1, true);
    kw_window window = kw_window_of(pool, 2);
    for (int i = 0; i < 2; i++) {
        window.axes[i].stride = 2;
        window.axes[i].after = kw_index(pool, 1);
    }
    kw_value *x = kw_case_input_of(c, image, NULL),
             *weights = kw_case_weight(c, KW_F32, KW_SIZES(64, 3, 3, 1));
    c->options.max_workgroup_size = 64;
    kw_case_check(c, kw_graph_conv(c->graph, x, weights, &window, 64, KW_F32), "depthwise");
}

/* Pools along a symbolic length, with no padding. */
static kw_value *shrink(kw_case *c, int64_t length, int layers, int size, int stride)
{
    kw_pool *pool = c->graph->pool;
    kw_shape shape = {3, {kw_index(pool, 1), kw_case_extent(c, length, true), kw_index(pool, 2)}};
    kw_value *x = kw_case_input_of(c, (kw_type){KW_F32, shape}, NULL);
    kw_window window = kw_window_of(pool, 1);
    window.axes[0].size = kw_index(pool, size);
    window.axes[0].stride = stride;
    for (int i = 0; i < layers; i++)
        x = kw_graph_pool(c->graph, KW_X_MAX, x, &window);
    return x;
}

static void note_least_guess(void *state, const kw_scheduler *scheduler, const kw_kernel *kernel,
                             kw_schedule *schedule)
{
    (void)schedule;
    const kw_stage *root = kw_kernel_root(kernel);
    double *least = state,
           points = kw_guess_points(scheduler, root, kw_stage_dims_of(root, KW_PARALLEL), 0);
    *least = points < *least ? points : *least;
}

Test(regressions, a_length_that_strides_shrink_is_guessed_to_leave_something)
{
    kw_case *c = kw_case_create();
    double least = 1e9;
    kw_graph_output(c->graph, NULL, shrink(c, 4000, 4, 7, 5));
    c->options.adjust_schedule = note_least_guess;
    c->options.adjust_state = &least;
    kw_arena *arena = kw_arena_create();
    kw_case_open(c, arena, kw_variant_at(2));
    kw_arena_destroy(arena);
    kw_case_destroy(c);
    cr_expect(least >= 64 && least <= 256, "the result is guessed to have %g elements", least);
}

Test(regressions, a_length_has_the_bound_that_its_windows_need)
{
    /* (n - 7) / 2 + 1 is 0 from 5, and that reaches 5 at 15. */
    kw_case *c = kw_case_create();
    kw_case_check(c, shrink(c, 15, 2, 7, 2), "an empty result");
    c = kw_case_create();
    kw_case_expect_error(c, shrink(c, 14, 2, 7, 2), KW_INVALID_SHAPE, "between 15 and");
}

Test(regressions, a_size_that_is_vast_as_a_tree)
{
    kw_case *c = kw_case_create();
    kw_value *x = vector(c, (float[]){1, 2, 3, 4, 5, 6, 7, 8, 9}, 9, true);
    kw_expr size = kw_extent(x, 0);
    /* Each step takes 9 to 6 and 6 to 9. */
    for (int i = 0; i < 41; i++)
        size = kw_max(kw_modi(kw_muli(size, 4), 15), kw_floordivi(size, 2));
    kw_case_expect(c, kw_graph_slice_axis(c->graph, x, 0, kw_like(size, 0), size),
                   KW_VALUES(1, 2, 3, 4, 5, 6));
}
