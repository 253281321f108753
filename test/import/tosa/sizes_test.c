/* Sizes and indices that are known only at run time. Each program is compiled once for a target,
 * and takes a row of n integers: 1, 2, ... n. Expected values follow from the specification. */
#include "harness/harness.h"

#include <kernelwright/kernelwright.h>

#define ROW "tensor<?xi32>"
#define IMAGE "tensor<1x1x?x1xi32>"
#define AS_IMAGE "%i = tosa.reshape %x {new_shape = [1, 1, -1, 1]} : (" ROW ") -> " IMAGE "\n"
#define AS_ROW "%y = tosa.reshape %o {new_shape = [-1]} : (" IMAGE ") -> " ROW
#define CONST(name, content, type)                                                                 \
    name " = \"tosa.const\"() {values = dense<" content "> : " type "} : () -> " type "\n"

/* For n of 1, 2 and 3: the result's elements, or a part of the error's message. */
static const struct {
    const char *body, *expected[3];
} programs[] = {
    {CONST("%c", "[10, 20]", "tensor<2xi32>") "%y = tosa.add %x, %c : (" ROW
                                              ", tensor<2xi32>) -> " ROW,
     {"11 21 ", "11 22 ", "do not broadcast"}},
    {"%n = tosa.dim %x {axis = 0 : i32} : (" ROW ") -> !tosa.shape<1>\n"
     "%y = tosa.tile %x, %n : (" ROW ", !tosa.shape<1>) -> " ROW,
     {"1 ", "1 2 1 2 ", "1 2 3 1 2 3 1 2 3 "}},
    {"%y = tosa.slice %x {start = [1], size = [-1]} : (" ROW ") -> " ROW, {"", "2 ", "2 3 "}},
    {AS_IMAGE
     "%o = tosa.avg_pool2d %i {kernel = [1, 3], stride = [1, 1], pad = [0, 0, 1, 1]} : (" IMAGE
     ") -> " IMAGE "\n" AS_ROW,
     {"1 ", "2 2 ", "2 2 3 "}},
    {AS_IMAGE "%o = tosa.resize %i {mode = \"BILINEAR\", scale = [1, 1, 2, 1], offset = [0, 0], "
              "border = [0, 0]} : (" IMAGE ") -> " IMAGE "\n" AS_ROW,
     {"2 ", "2 3 4 ", "2 3 4 5 6 "}},
    {AS_IMAGE CONST("%w", "[[[[1], [10], [100]]]]", "tensor<1x1x3x1xi32>")
         CONST("%b", "0", "tensor<1xi32>") //
     "%o = tosa.transpose_conv2d %i, %w, %b {stride = [1, 2], out_pad = [0, 0, 0, 0]} : (" IMAGE
     ", tensor<1x1x3x1xi32>, tensor<1xi32>) -> " IMAGE "\n" AS_ROW,
     {"1 10 100 ", "1 10 102 20 200 ", "1 10 102 20 203 30 300 "}},
    {CONST("%v", "[[[7], [8], [9]]]", "tensor<1x3x1xi32>") //
     "%i = tosa.reshape %x {new_shape = [1, -1]} : (" ROW ") -> tensor<1x?xi32>\n"
     "%g = tosa.gather %v, %i : (tensor<1x3x1xi32>, tensor<1x?xi32>) -> tensor<1x?x1xi32>\n"
     "%y = tosa.reshape %g {new_shape = [-1]} : (tensor<1x?x1xi32>) -> " ROW,
     {"8 ", "8 9 ", "index is out of range"}},
};

static void expect_run(kw_arena *arena, kw_context *context, int64_t n, const char *expected)
{
    int32_t data[] = {1, 2, 3};
    DLTensor input = {data, {kDLCPU, 0}, 1, {kDLInt, 32, 1}, &n, NULL, 0}, output;
    if (kw_context_set_input(context, 0, &input) != KW_OK || kw_context_run(context) != KW_OK) {
        cr_expect(*expected >= 'a' && strstr(kw_last_error(), expected), "wanted %s, got: %s",
                  expected, kw_last_error());
        return;
    }
    cr_assert_eq(kw_context_get_output(context, 0, &output), KW_OK);
    kw_text found = {.arena = arena};
    for (int64_t i = 0; i < output.shape[0]; i++)
        kw_print(&found, "%d ", ((const int32_t *)output.data)[i]);
    cr_expect_str_eq(kw_text_string(&found), expected, "wanted %s, got %s", expected,
                     kw_text_string(&found));
}

static void expect_program(kw_arena *arena, int p, const char *target)
{
    const char *text =
        kw_format(arena, "func.func @main(%%x: " ROW ") -> " ROW " {\n%s\nreturn %%y : " ROW "\n}",
                  programs[p].body);
    kw_options *options = NULL;
    kw_model *model = NULL;
    kw_program *program = NULL;
    kw_context *context = NULL;
    cr_assert(kw_options_create(&options) == KW_OK &&
                  kw_options_set(options, "target", target) == KW_OK &&
                  kw_model_load_memory(text, strlen(text), NULL, options, &model) == KW_OK &&
                  kw_compile(model, options, &program) == KW_OK &&
                  kw_context_create(program, &context) == KW_OK,
              "program %d on %s: %s", p, target, kw_last_error());
    for (int n = 1; n <= 3; n++)
        expect_run(arena, context, n, programs[p].expected[n - 1]);
    kw_context_destroy(context);
    kw_program_destroy(program);
    kw_model_destroy(model);
    kw_options_destroy(options);
}

Test(tosa, one_compilation_serves_every_size)
{
    static const char *const targets[] = {"reference", "cpu", "opencl"};
    kw_arena *arena = kw_arena_create();
    for (int p = 0; p < KW_COUNT(programs); p++) {
        for (int t = 0; t < KW_COUNT(targets); t++)
            expect_program(arena, p, targets[t]);
    }
    kw_arena_destroy(arena);
}
