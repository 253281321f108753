/* Faults that the compiler once had, each with the values that its operators define. */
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
