/* The import options, symbols and mutation, through the public interface. */
#include "harness/harness.h"

#include <kernelwright/kernelwright.h>

#define OPEN "!torch.vtensor<[?],f32>"
#define PAIR "!torch.vtensor<[2],f32>"
#define MUTABLE "!torch.tensor<[2],f32>"

typedef struct row {
    int64_t size;
    float data[4];
} row;

typedef struct outcome {
    kw_status status;
    int input_count, output_count;
    row result; /* the first output's first elements */
} outcome;

static DLTensor tensor_of(row *r)
{
    return (DLTensor){r->data, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, .shape = &r->size};
}

static kw_status run_model(const kw_model *model, const kw_options *options, row *inputs, int runs,
                           row *out_result)
{
    kw_program *program = NULL;
    kw_context *context = NULL;
    kw_status status = kw_compile(model, options, &program);
    status = status ? status : kw_context_create(program, &context);
    for (int i = 0; !status && i < kw_model_input_count(model) && inputs[i].size; i++) {
        DLTensor input = tensor_of(&inputs[i]);
        status = kw_context_set_input(context, i, &input);
    }
    for (int i = 0; !status && i < runs; i++)
        status = kw_context_run(context);
    DLTensor output;
    if (!status && !(status = kw_context_get_output(context, 0, &output))) {
        out_result->size = output.shape[0];
        memcpy(out_result->data, output.data, (size_t)kw_min64(output.shape[0], 4) * sizeof(float));
    }
    kw_context_destroy(context);
    kw_program_destroy(program);
    return status;
}

/* Loads with one option set and the first input offered, and then runs `runs` times. */
static outcome run(const char *text, const char *option, const char *value, row *inputs, int runs)
{
    kw_options *options = NULL;
    kw_model *model = NULL;
    DLTensor offered = tensor_of(inputs);
    cr_assert(!kw_options_create(&options) && !kw_options_set(options, option, value) &&
              !kw_options_offer_input(options, 0, &offered));
    outcome o = {.status = kw_model_load_memory(text, strlen(text), NULL, options, &model)};
    if (!o.status) {
        o.input_count = kw_model_input_count(model);
        o.output_count = kw_model_output_count(model);
        o.status = run_model(model, options, inputs, runs, &o.result);
    }
    kw_model_destroy(model);
    kw_options_destroy(options);
    return o;
}

static void expect_row(row found, row wanted)
{
    cr_assert_eq(found.size, wanted.size);
    for (int i = 0; i < wanted.size; i++)
        cr_expect_eq(found.data[i], wanted.data[i], "element %d is %g", i, found.data[i]);
}

static void expect_result(outcome o, row wanted)
{
    cr_assert_eq(o.status, KW_OK, "%s", kw_last_error());
    expect_row(o.result, wanted);
}

static void expect_failure(outcome o, kw_status status, const char *cause)
{
    cr_expect(o.status == status && strstr(kw_last_error(), cause), "status %d: %s", o.status,
              kw_last_error());
}

Test(torch, symbolic_sizes_broadcast_only_if_not_strict)
{
    const char *text = "func.func @f(%a: " OPEN ", %b: " OPEN ") -> " OPEN " {\n"
                       "%0 = torch.aten.mul.Tensor %a, %b : " OPEN ", " OPEN " -> " OPEN "\n"
                       "return %0 : " OPEN "}";
    const char *option = "strict-symbolic-shapes";
    row equal[] = {{2, {2, 3}}, {2, {4, 5}}}, single[] = {{2, {2, 3}}, {1, {4}}};
    row unequal[] = {{2, {2, 3}}, {3, {4, 5, 6}}};
    expect_result(run(text, option, "true", equal, 1), (row){2, {8, 15}});
    expect_failure(run(text, option, "true", single, 1), KW_INVALID_SHAPE, option);
    expect_result(run(text, option, "false", single, 1), (row){2, {8, 12}});
    expect_failure(run(text, option, "false", unequal, 1), KW_INVALID_SHAPE, "do not broadcast");
}

#define UNARY(name, from, to)                                                                      \
    "func.func @f(%a: " from ") -> " to " {\n"                                                     \
    "%0 = torch.aten." name " %a : " from " -> " to "\n"                                           \
    "return %0 : " to "}"

Test(torch, composites_need_decomposing)
{
    row x = {2, {-1, 7}};
    expect_result(run(UNARY("relu6", PAIR, PAIR), "decompose", "true", &x, 1), (row){2, {0, 6}});
    expect_failure(run(UNARY("relu6", PAIR, PAIR), "decompose", "false", &x, 1), KW_UNSUPPORTED,
                   "torch.aten.relu6: it has no lowering of its own");
    expect_result(run(UNARY("relu", PAIR, PAIR), "decompose", "false", &x, 1), (row){2, {0, 7}});
}

Test(torch, unknown_types_need_refinement)
{
    static const char *const texts[] = {
        UNARY("neg", PAIR, "!torch.vtensor<*,f32>"), UNARY("neg", OPEN, "!torch.vtensor<[?],unk>"),
        UNARY("neg", "!torch.vtensor", "!torch.vtensor"),
        "func.func @f(%a: !torch.vtensor {torch.type_bound = " OPEN "}) -> !torch.vtensor {\n"
        "%0 = torch.aten.neg %a : !torch.vtensor -> !torch.vtensor\n"
        "return %0 : !torch.vtensor}"};
    const char *option = "enable-shape-refinement";
    for (int i = 0; i < KW_COUNT(texts); i++) {
        row x = {2, {-1, 7}};
        expect_result(run(texts[i], option, "true", &x, 1), (row){2, {1, -7}});
        expect_failure(run(texts[i], option, "false", &x, 1), KW_UNSUPPORTED, option);
    }
}

Test(torch, mutable_arguments_are_updated_in_place_or_refused)
{
    /* The first program scatters into its argument; the second also returns the old content. */
    const char *scatters =
        "func.func @f(%a: " MUTABLE ", %b: " OPEN ") {\n"
        "%0 = torch.copy.to_vtensor %a : " PAIR "\n"
        "%1 = torch.vtensor.literal(dense<1> : tensor<1xsi64>) : !torch.vtensor<[1],si64>\n"
        "%2 = torch.prim.ListConstruct %1 : (!torch.vtensor<[1],si64>) -> !torch.list<vtensor>\n"
        "%t = torch.constant.bool true\n"
        "%3 = torch.aten.index_put %0, %2, %b, %t : " PAIR ", !torch.list<vtensor>, " OPEN
        ", !torch.bool -> " PAIR "\n"
        "torch.overwrite.tensor.contents %3 overwrites %a : " PAIR ", " MUTABLE "\n"
        "return }";
    const char *squares =
        "func.func @f(%a: " MUTABLE ") -> " PAIR " {\n"
        "%0 = torch.copy.to_vtensor %a : " PAIR "\n"
        "%1 = torch.aten.square %0 : " PAIR " -> " PAIR "\n"
        "torch.overwrite.tensor.contents %1 overwrites %a : " PAIR ", " MUTABLE "\n"
        "return %0 : " PAIR "}";
    static const char *const targets[] = {"cpu", "reference", "opencl"};
    for (int i = 0; i < KW_COUNT(targets); i++) {
        row x[] = {{2, {2, 3}}, {1, {10}}}, y = x[0];
        expect_result(run(scatters, "target", targets[i], x, 2), (row){2, {2, 23}});
        expect_row(x[0], (row){2, {2, 23}});
        expect_result(run(squares, "target", targets[i], &y, 2), (row){2, {4, 9}});
        expect_row(y, (row){2, {16, 81}});
    }
    expect_failure(run(squares, "emit-async-entry-points", "false", &(row){2, {0}}, 1),
                   KW_UNSUPPORTED, "need --emit-async-entry-points");
}

Test(torch, a_stored_global_is_an_input_that_runs_update)
{
    const char *text = "util.global private mutable @sum = dense<0.5> : tensor<2xf32>\n"
                       "func.func @f(%a: tensor<2xf32>) -> tensor<2xf32> {\n"
                       "%0 = util.global.load @sum : tensor<2xf32>\n"
                       "%1 = arith.addf %0, %a : tensor<2xf32>\n"
                       "util.global.store %1, @sum : tensor<2xf32>\n"
                       "%2 = util.global.load @sum : tensor<2xf32>\n"
                       "return %2 : tensor<2xf32> }";
    row inputs[] = {{2, {1, 2}}, {2, {10, 20}}};
    outcome o = run(text, "target", "cpu", inputs, 3);
    expect_result(o, (row){2, {13, 26}});
    expect_row(inputs[1], o.result);
    cr_expect(o.input_count == 2 && o.output_count == 2);
    inputs[1].size = 0; /* not set */
    expect_result(run(text, "target", "cpu", inputs, 3), (row){2, {3.5F, 6.5F}});
    expect_result(run(text, "target", "opencl", inputs, 2), (row){2, {2.5F, 4.5F}});
}

Test(torch, symbols_tie_sizes_together_and_bound_them)
{
    const char *text =
        "func.func @f(%a: " OPEN ", %b: " OPEN ") -> " OPEN " {\n"
        "%n = torch.symbolic_int \"s0\" {min_val = 2, max_val = 2} : !torch.int\n"
        "torch.bind_symbolic_shape %a, [%n], affine_map<()[s0] -> (s0)> : " OPEN "\n"
        "torch.bind_symbolic_shape %b, [%n], affine_map<()[s0] -> (s0 + 1)> : " OPEN "\n"
        "return %b : " OPEN "}";
    row least[] = {{1, {0}}, {2, {4, 5}}}, unrelated[] = {{2, {0}}, {2, {0}}};
    row large[] = {{3, {0}}, {4, {0}}};
    expect_result(run(text, "target", "cpu", least, 1), least[1]);
    expect_result(run(text, "dim", "s0=1", least, 1), least[1]);
    expect_failure(run(text, "target", "cpu", unrelated, 1), KW_INVALID_SHAPE, "sizes differ");
    expect_failure(run(text, "target", "cpu", large, 1), KW_INVALID_SHAPE, "outside the range");
}
