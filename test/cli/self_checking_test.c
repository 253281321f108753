/* kwc test on MLIR files that check themselves. */
#include "cli/user.h"

TestSuite(self_checking, .init = enter_folder, .fini = leave_folder);

/* Seven lines, of which the fifth checks that 1 + 1 is `sum`. */
static const char *checking_function(const char *name, const char *check, const char *sum)
{
    return kw_format(arena,
                     "func.func @%s() {\n"
                     "  %%one = util.unfoldable_constant dense<1.0> : tensor<2xf32>\n"
                     "  %%two = arith.addf %%one, %%one : tensor<2xf32>\n\n"
                     "  check.%s_const(%%two, dense<%s> : tensor<2xf32>) : tensor<2xf32>\n"
                     "  return\n}\n",
                     name, check, sum);
}

#define HELPER "func.func @helper(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }\n"

Test(self_checking, every_function_of_every_part_checks_itself)
{
    const char *good = checking_function("good", "expect_eq", "2.0");
    const char *near = checking_function("near", "expect_almost_eq", "2.001");
    const char *wrong = checking_function("wrong", "expect_eq", "[2.0, 2.001]");
    write_text("in/a.MLIR", kw_format(arena, "\xef\xbb\xbf// -----\n%s%s%s// -----\r\n%s// -----",
                                      good, HELPER, near, good));
    EXPECT_PRINTED(KWC("test", "in"), 0, "PASS in/a.MLIR\n1 passed");
    EXPECT_PRINTED(KWC("test", "in", "--rtol=0"), 1, "FAIL in/a.MLIR", "@near", "a.MLIR:14");

    write_text("b.mlir", kw_format(arena, "%s// -----\n%s%s", good, near, wrong));
    EXPECT_PRINTED(KWC("test", "b.mlir", "--atol=1"), 1, "FAIL b.mlir", "@wrong", "b.mlir:20",
                   "at [1], is 2, expected 2.001");
    EXPECT_PRINTED(KWC("test", "b.mlir", "--function=@near"), 0, "PASS");
    EXPECT_PRINTED(KWC("test", "b.mlir", "--function=absent"), 2, "UNSUPPORTED",
                   "nothing to check");
}

Test(self_checking, mlir_that_is_not_a_pass)
{
    const char *good = checking_function("good", "expect_eq", "2.0");
    const char *odd = "func.func @odd() {\n  \"odd.operator\"() : () -> ()\n  return\n}\n";
    write_text("idle.mlir", HELPER);
    EXPECT_PRINTED(KWC("test", "idle.mlir"), 2, "UNSUPPORTED idle.mlir", "nothing to check");
    write_text("odd.mlir", kw_format(arena, "%s%s", good, odd));
    EXPECT_PRINTED(KWC("test", "odd.mlir"), 2, "UNSUPPORTED odd.mlir", "odd.operator");
    write_text("both.mlir",
               kw_format(arena, "%s%s", odd, checking_function("wrong", "expect_eq", "3.0")));
    EXPECT_PRINTED(KWC("test", "both.mlir"), 1, "FAIL both.mlir", "@wrong");
    write_text("cut.mlir", kw_format(arena, "%s// -----\n%.60s", good, good));
    EXPECT_PRINTED(KWC("test", "cut.mlir"), 1, "FAIL cut.mlir", "cut.mlir:10");
}

Test(self_checking, another_models_data_may_lie_beside_the_file)
{
    write_model("model.onnx", "Neg", "x", ONNX_FLOAT, "2");
    write_npy("test_data_set_0/input_0.npy", "<f4", "(2,)", ARRAY(float, 1, 2));
    write_npy("test_data_set_0/output_0.npy", "<f4", "(2,)", ARRAY(float, -1, -2));
    write_text("checks.mlir", checking_function("good", "expect_eq", "2.0"));
    write_text("twin.mlir", "func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {\n"
                            "  %y = arith.negf %x : tensor<2xf32>\n"
                            "  return %y : tensor<2xf32>\n}\n");
    EXPECT_PRINTED(KWC("test", "checks.mlir", "twin.mlir", "model.onnx"), 0, "3 passed");
}
