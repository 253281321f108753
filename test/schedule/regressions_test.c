/* Faults that generated graphs found, each with the values that its operators define. */
#include "harness/harness.h"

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
