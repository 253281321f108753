/* Outputs that are computed in their inputs' memory. */
#include "harness/harness.h"
#include "runtime/program.h"

static const char *const targets[] = {"reference", "cpu", "opencl"};

static DLTensor floats(float *data, int64_t *shape, int rank)
{
    return (DLTensor){data, {kDLCPU, 0}, rank, {kDLFloat, 32, 1}, .shape = shape};
}

static kw_status compile(kw_case *c, const char *target, const char *alias,
                         kw_program **out_program)
{
    kw_options *options;
    cr_assert_eq(kw_options_create(&options), KW_OK);
    cr_assert(!kw_options_set(options, "target", target) &&
              !kw_options_set(options, "alias", alias));
    kw_status status = kw_compile(c->model, options, out_program);
    kw_options_destroy(options);
    return status;
}

/* present = past with `new` appended; sums = the row sums of twice that. */
static kw_case *appending_model(void)
{
    kw_case *c = kw_case_create();
    kw_graph *g = c->graph;
    kw_expr two = kw_index(g->pool, 2);
    kw_value *past =
        kw_graph_input(g, "past", (kw_type){KW_F32, {2, {two, kw_graph_symbol(g, "length", 1)}}});
    kw_value *added =
        kw_graph_input(g, "new", (kw_type){KW_F32, {2, {two, kw_graph_symbol(g, "step", 1)}}});
    kw_value *present = kw_graph_concat(g, (kw_value *[]){past, added}, 2, 1);
    kw_graph_require(g, kw_lt(kw_like(two, 0), kw_extent(past, 1)), "the past is empty");
    kw_graph_output(g, "present", present);
    kw_graph_output(
        g, "sums", kw_graph_reduce(g, KW_X_ADD, kw_graph_binary(g, KW_X_ADD, present, present), 2));
    cr_assert(kw_model_finish(c->model));
    return c;
}

Test(alias, a_cache_grows_in_place_until_it_is_full)
{
    kw_case *c = appending_model();
    for (int t = 0; t < KW_COUNT(targets); t++) {
        kw_program *program;
        kw_context *context;
        cr_assert_eq(compile(c, targets[t], "present=past", &program), KW_OK, "%s",
                     kw_last_error());
        cr_assert_eq(kw_context_create(program, &context), KW_OK);
        float storage[] = {1, -1, -1, -1, -1, -1, 10, -1, -1, -1, -1, -1}, step[] = {2, 3, 20, 30};
        DLTensor cache = floats(storage, (int64_t[]){2, 6}, 2),
                 added = floats(step, (int64_t[]){2, 2}, 2), result;
        cr_expect_eq(kw_context_set_input(context, 0, &cache), KW_INVALID_ARGUMENT);
        cr_assert(!kw_context_set_cache(context, 0, &cache, 0) &&
                  !kw_context_set_input(context, 1, &added));
        cr_expect_eq(kw_context_run(context), KW_INVALID_SHAPE);
        cr_assert_eq(kw_context_set_cache(context, 0, &cache, 1), KW_OK);
        cr_assert(!kw_context_run(context) && !kw_context_run(context), "%s", kw_last_error());
        static const float expected[] = {1, 2, 3, 2, 3, -1, 10, 20, 30, 20, 30, -1};
        cr_expect_arr_eq(storage, expected, sizeof expected, "on %s", targets[t]);
        cr_assert_eq(kw_context_get_output(context, 1, &result), KW_OK);
        cr_expect(((float *)result.data)[0] == 22 && ((float *)result.data)[1] == 220);
        cr_assert_eq(kw_context_get_output(context, 0, &result), KW_OK);
        cr_expect(result.shape[1] == 5 && result.strides[0] == 6 &&
                  ((float *)result.data)[10] == 30);
        cr_expect_eq(kw_context_run(context), KW_INVALID_SHAPE);
        cr_expect(strstr(kw_last_error(), "the cache is full"), "%s", kw_last_error());
        kw_context_destroy(context);
        kw_program_destroy(program);
    }
    kw_case_destroy(c);
}

Test(alias, a_scatter_updates_its_input_without_a_copy)
{
    kw_case *c = kw_case_create();
    kw_graph *g = c->graph;
    kw_value *inputs[] = {
        kw_graph_input(g, "table", (kw_type){KW_F32, kw_shape_of(g->pool, KW_SIZES(4))}),
        kw_graph_input(g, "update", (kw_type){KW_F32, kw_shape_of(g->pool, KW_SIZES(1))})};
    kw_graph_output(
        g, "updated",
        kw_graph_scatter(g, inputs, 2, (kw_expr[]){kw_index(g->pool, 2)},
                         kw_add(kw_value_arg(inputs[0], 0), kw_value_arg(inputs[0], 1))));
    cr_assert(kw_model_finish(c->model));
    for (int t = 0; t < KW_COUNT(targets); t++) {
        kw_program *program;
        kw_context *context;
        cr_assert_eq(compile(c, targets[t], "updated=table", &program), KW_OK, "%s",
                     kw_last_error());
        cr_expect_eq(kw_plan_dispatch_count(program->plan), 1);
        cr_assert_eq(kw_context_create(program, &context), KW_OK);
        float values[] = {1, 2, 3, 4}, five = 5;
        DLTensor table = floats(values, (int64_t[]){4}, 1),
                 update = floats(&five, (int64_t[]){1}, 1);
        cr_assert(!kw_context_set_input(context, 0, &table) &&
                  !kw_context_set_input(context, 1, &update));
        cr_assert(!kw_context_run(context) && !kw_context_run(context), "%s", kw_last_error());
        cr_expect_arr_eq(values, ((float[]){1, 2, 13, 4}), sizeof values, "on %s", targets[t]);
        kw_context_destroy(context);
        kw_program_destroy(program);
    }
    kw_case_destroy(c);
}

Test(alias, names_and_shapes_are_checked)
{
    kw_case *c = appending_model();
    kw_program *program;
    cr_expect_eq(compile(c, "cpu", "present=missing", &program), KW_INVALID_ARGUMENT);
    cr_expect_eq(compile(c, "cpu", "present=new", &program), KW_UNSUPPORTED);
    cr_expect(strstr(kw_last_error(), "present=new"), "%s", kw_last_error());
    kw_case_destroy(c);
}
