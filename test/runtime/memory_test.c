/* Whose memory a run takes, and how much: the caller's workspace, and the memory budget. */
#include "runtime/support.h"

#include "graph/build.h"

static kw_case *c;
static kw_arena *arena;

static void set_up(void)
{
    c = kw_case_create();
    arena = kw_arena_create();
}

static void tear_down(void)
{
    kw_arena_destroy(arena);
    kw_case_destroy(c);
}

TestSuite(memory, .init = set_up, .fini = tear_down);

static kw_context *open_target(int index)
{
    return kw_case_open(c, arena, kw_variant_at(index));
}

static kw_value *vector_input(const float *data, int64_t count)
{
    return kw_case_input_of(c, (kw_type){KW_F32, {1, {kw_case_extent(c, count, true)}}}, data);
}

/* x less the mean of its greatest and least elements, twice over. The branch keeps the steps apart
 * on every target. */
static kw_value *centred(kw_value *x)
{
    kw_graph *g = c->graph, *yes = kw_graph_region(g), *no = kw_graph_region(g);
    kw_value *twice = kw_graph_binary(g, KW_X_ADD, x, x);
    kw_value *low = kw_graph_reduce(g, KW_X_MIN, x, 1), *high = kw_graph_reduce(g, KW_X_MAX, x, 1);
    kw_graph_output(
        yes, NULL,
        kw_graph_binary(yes, KW_X_SUB, twice, kw_graph_binary(yes, KW_X_ADD, low, high)));
    kw_graph_output(no, NULL, twice);
    kw_value *differ = kw_graph_squeeze(g, kw_graph_binary(g, KW_X_LT, low, high), 1);
    return kw_graph_if(g, differ, yes, no)->results.items[0];
}

static size_t owned_workspace(const kw_context *context)
{
    size_t total =
        context->workspace.size + (context->scratch.borrowed ? 0 : context->scratch.size);
    for (int s = 0; s < context->program->plan->slot_count; s++)
        total += context->slots[s].borrowed ? 0 : context->slots[s].size;
    return total;
}

static size_t workspace_size(kw_context *context)
{
    size_t size;
    KW_EXPECT_OK(kw_context_workspace_size(context, &size));
    return size;
}

static char *supply(kw_context *context)
{
    size_t size = workspace_size(context);
    char *memory = kw_guarded_memory(arena, size);
    KW_EXPECT_OK(kw_context_set_workspace(context, memory, size));
    return memory;
}

Test(memory, a_context_has_its_own_workspace_until_it_is_given_one)
{
    kw_graph_output(c->graph, NULL, centred(vector_input((float[]){1, 2, 4}, 3)));
    for (int v = 0; v < KW_TARGET_VARIANTS; v++) {
        kw_context *context = open_target(v);
        for (int turn = 0; turn < 3; turn++) {
            if (turn == 1)
                supply(context);
            else
                KW_EXPECT_OK(kw_context_set_workspace(context, NULL, 0));
            KW_EXPECT_OK(kw_context_run(context));
            EXPECT_FLOATS(kw_output_data(context, 0), -3, -1, 3);
            cr_expect_eq(owned_workspace(context) == 0, turn == 1);
        }
    }
}

Test(memory, externalized_transients_lie_in_the_callers_workspace_which_must_suffice)
{
    kw_graph_output(c->graph, NULL, centred(vector_input((float[]){1, 2, 4}, 3)));
    c->options.externalize_transients = true;
    for (int v = 0; v < KW_TARGET_VARIANTS; v++) {
        kw_context *context = open_target(v);
        size_t size = workspace_size(context);
        cr_assert_gt(size, 0);
        EXPECT_ERROR(kw_context_run(context), KW_INVALID_ARGUMENT, "'externalize-transients'");
        char *memory = kw_guarded_memory(arena, size), *before = kw_copy(arena, memory, size, 1);
        EXPECT_ERROR(kw_context_set_workspace(context, memory + 1, size), KW_INVALID_ARGUMENT,
                     "aligned");
        KW_EXPECT_OK(kw_context_set_workspace(context, memory, size - 1));
        EXPECT_ERROR(kw_context_run(context), KW_INVALID_ARGUMENT, "need a workspace of");
        KW_EXPECT_OK(kw_context_set_workspace(context, memory, size));
        KW_EXPECT_OK(kw_context_run(context));
        EXPECT_FLOATS(kw_output_data(context, 0), -3, -1, 3);
        cr_expect_arr_neq(memory, before, size);

        DLTensor longer = ramp(arena, 1001);
        KW_EXPECT_OK(kw_context_set_input(context, 0, &longer));
        EXPECT_ERROR(kw_context_run(context), KW_INVALID_ARGUMENT, "need a workspace of");
        supply(context);
        KW_EXPECT_OK(kw_context_run(context));
        EXPECT_FLOATS((const float *)kw_output_data(context, 0) + 999, 998, 1000);
        cr_expect_eq(owned_workspace(context), 0);
    }
}

Test(memory, a_size_that_depends_on_values_raises_the_workspace_that_is_asked_for)
{
    kw_graph *g = c->graph;
    DLTensor numbers = ramp(arena, 5000);
    kw_value *x = vector_input(numbers.data, 5000);
    kw_value *wanted = kw_case_input_of(c, (kw_type){.element = KW_I32}, &(int32_t){4001});
    kw_expr count = kw_graph_measure(g, wanted, 0, 0, 5000);
    kw_value *part = kw_graph_slice_axis(g, x, 0, kw_index(g->pool, 0), count);
    kw_graph_output(g, NULL, kw_graph_reduce(g, KW_X_MAX, centred(part), 1));
    c->options.externalize_transients = true;
    for (int v = 0; v < KW_TARGET_VARIANTS; v++) {
        kw_context *context = open_target(v);
        supply(context);
        EXPECT_ERROR(kw_context_run(context), KW_INVALID_ARGUMENT, "depend on values");
        for (int attempt = 0; attempt < 4 && kw_context_run(context) != KW_OK; attempt++)
            supply(context);
        for (int run = 0; run < 3; run++) {
            KW_EXPECT_OK(kw_context_run(context));
            EXPECT_FLOATS(kw_output_data(context, 0), 4000);
        }
        cr_expect_eq(owned_workspace(context), 0);
    }
}

Test(memory, an_updated_input_is_written_in_place_by_way_of_either_workspace)
{
    kw_graph *g = c->graph;
    kw_value *x = vector_input(NULL, 3);
    kw_graph_output(g, NULL, kw_graph_binary(g, KW_X_SUB, kw_graph_reverse(g, x, 1), x));
    KW_LAST(g->outputs).updates = 0;
    for (int v = 0; v < 2 * KW_TARGET_VARIANTS; v++) {
        c->options.externalize_transients = v % 2;
        kw_context *context = open_target(v / 2);
        DLTensor state = ramp(arena, 3), copy = ramp(arena, 3);
        KW_EXPECT_OK(kw_context_set_input(context, 0, &state));
        char *memory = v % 2 ? supply(context) : NULL;
        KW_EXPECT_OK(kw_context_run(context));
        if (memory) {
            memset(memory, 0, workspace_size(context));
            cr_expect(kw_variant_at(v / 2)->target == KW_TARGET_OPENCL ||
                      !context->outputs[0].own.handle);
        }
        EXPECT_FLOATS(state.data, 2, 0, -2);
        EXPECT_FLOATS(kw_output_data(context, 0), 2, 0, -2);
        KW_EXPECT_OK(kw_context_set_output(context, 0, &copy));
        KW_EXPECT_OK(kw_context_run(context));
        EXPECT_FLOATS(state.data, -4, 0, 4);
        EXPECT_FLOATS(copy.data, -4, 0, 4);
    }
}

Test(memory, a_budget_is_a_number_of_bytes_with_a_suffix)
{
    static const struct {
        const char *text;
        size_t bytes;
    } cases[] = {{"1", 1},    {"3K", 3072}, {"5m", 5242880}, {"6G", 6442450944},
                 {"0", 0},    {"", 0},      {"K", 0},        {"-1M", 0},
                 {"1.5G", 0}, {"2GB", 0},   {"7T", 0},       {"9000000000G", 0}};
    kw_options *options;
    KW_EXPECT_OK(kw_options_create(&options));
    for (int i = 0; i < KW_COUNT(cases); i++) {
        kw_status status = kw_options_set(options, "memory-budget", cases[i].text);
        if (cases[i].bytes)
            cr_expect(!status && options->memory_budget == cases[i].bytes, "%s", cases[i].text);
        else
            EXPECT_ERROR(status, KW_INVALID_ARGUMENT, "K, M or G");
    }
    kw_options_destroy(options);
}

Test(memory, the_budget_holds_for_loading)
{
    static const char path[] = KW_SOURCE_DIR "/examples/digits.onnx";
    kw_model *model;
    KW_EXPECT_OK(kw_model_load(path, NULL, &model));
    size_t needed = kw_arena_taken(model->arena);
    kw_model_destroy(model);
    for (c->options.memory_budget = 1; c->options.memory_budget < needed;
         c->options.memory_budget += 4096)
        EXPECT_ERROR(kw_model_load(path, &c->options, &model), KW_OUT_OF_MEMORY, "'memory-budget'");
    c->options.memory_budget = 1 << 20;
    KW_EXPECT_OK(kw_model_load(path, &c->options, &model));
    kw_model_destroy(model);
}

static kw_value *outer_sum(kw_value *x)
{
    return kw_graph_binary(c->graph, KW_X_ADD, kw_graph_unsqueeze(c->graph, x, 2), x);
}

/* The sizes in these tests are beyond any machine's memory, so they must be refused in advance. */

Test(memory, the_budget_refuses_derived_weights)
{
    kw_graph *g = c->graph;
    kw_value *table = outer_sum(kw_case_weight(c, KW_F32, KW_SIZES(1 << 18)));
    kw_graph_output(
        g, NULL, kw_graph_matmul(g, kw_case_input(c, KW_F32, KW_SIZES(1, 1 << 18)), table, KW_F32));
    cr_assert(kw_model_finish(c->model));
    c->options.memory_budget = 64 << 20;
    for (int v = 0; v < KW_TARGET_VARIANTS; v++) {
        kw_program *program;
        c->options.target = (int)kw_variant_at(v)->target;
        EXPECT_ERROR(kw_compile(c->model, &c->options, &program), KW_OUT_OF_MEMORY,
                     "for the derived weights");
        cr_expect(strstr(kw_last_error(), "'memory-budget'"));
        EXPECT_ERROR(kw_emit(c->model, &c->options, "object", KW_BINARY_DIR "/refused.o"),
                     KW_OUT_OF_MEMORY, "'memory-budget'");
    }
}

static void expect_only_small_runs(const char *purpose)
{
    c->options.memory_budget = 16 << 20;
    DLTensor large = ramp(arena, 1 << 18), fitting = ramp(arena, 500);
    for (int v = 1; v < KW_TARGET_VARIANTS; v++) {
        kw_context *context = open_target(v);
        KW_EXPECT_OK(kw_context_set_input(context, 0, &large));
        EXPECT_ERROR(kw_context_run(context), KW_OUT_OF_MEMORY, purpose);
        cr_expect(strstr(kw_last_error(), "'memory-budget'"));
        /* What is given back is counted no longer: these sizes add up to more than the budget. */
        for (fitting.shape[0] = 480; fitting.shape[0] < 500; fitting.shape[0]++) {
            KW_EXPECT_OK(kw_context_set_input(context, 0, &fitting));
            KW_EXPECT_OK(kw_context_run(context));
        }
    }
}

Test(memory, the_budget_refuses_an_output)
{
    kw_graph_output(c->graph, "table", outer_sum(vector_input(NULL, 3)));
    expect_only_small_runs("table: 274877906944 bytes for an output");
}

Test(memory, the_budget_refuses_a_workspace)
{
    kw_graph *g = c->graph;
    kw_value *x = vector_input(NULL, 3);
    kw_shape line = {1, {kw_mul(kw_extent(x, 0), kw_extent(x, 0))}};
    kw_value *flat = kw_graph_reshape(g, outer_sum(x), &line);
    kw_graph_output(g, NULL, kw_graph_reduce(g, KW_X_MAX, centred(flat), 1));
    expect_only_small_runs("for the workspace");
}
