/* kwc test */
#include "cli/user.h"

#include <math.h>
#include <unistd.h>

TestSuite(cases, .init = enter_folder, .fini = leave_folder);

static void write_set(const char *folder, int set, kw_bytes input, kw_bytes output)
{
    write_pb(kw_format(arena, "%s/test_data_set_%d/input_0.pb", folder, set), "", input);
    write_pb(kw_format(arena, "%s/test_data_set_%d/output_0.pb", folder, set), "", output);
}

static void write_case(const char *folder, const char *operators, kw_bytes input, kw_bytes output)
{
    write_model(kw_format(arena, "%s/model.onnx", folder), operators, "x", ONNX_FLOAT, "n");
    write_set(folder, 0, input, output);
}

Test(cases, folders_at_any_depth_and_the_exit_status)
{
    write_case("all/a/deep/good", "Neg", ARRAY(float, 1, NAN, INFINITY),
               ARRAY(float, -1, NAN, -INFINITY));
    write_set("all/a/deep/good", 1, ARRAY(float, 2), ARRAY(float, -2));
    cr_assert_eq(symlink("..", "all/a/circle"), 0);
    EXPECT_PRINTED(KWC("test", "all"), 0,
                   "PASS all/a/deep/good\n1 passed, 0 failed, 0 unsupported\n");
    EXPECT_PRINTED(KWC("test", "all/a/deep/good/model.onnx"), 0, "1 passed");

    write_case("all/b", "Frobnicate Twiddle", ARRAY(float, 1), ARRAY(float, 1));
    EXPECT_PRINTED(KWC("test", "all"), 2, "\nUNSUPPORTED all/b ", "Frobnicate", "| Twiddle",
                   "\n1 passed, 0 failed, 1 unsupported\n");

    write_set("all/a/deep/good", 10, ARRAY(float, 1, 2), ARRAY(float, -1, 2));
    EXPECT_PRINTED(KWC("test", "all"), 1, "FAIL all/a/deep/good ", "test_data_set_10: output 'y'",
                   "1 of 2 values differ", "at [1], is -2, expected 2",
                   "\n0 passed, 1 failed, 1 unsupported\n");
    EXPECT_PRINTED(KWC("test", "all", "--json"), 1,
                   "{\"passed\": 0, \"failed\": 1, \"unsupported\": 1", "\"result\": \"FAIL\"");
}

Test(cases, what_is_not_a_pass)
{
    write_case("nan", "Neg", ARRAY(float, NAN), ARRAY(float, 0));
    write_case("infinite", "Neg", ARRAY(float, 1), ARRAY(float, INFINITY));
    write_case("shape", "Neg", ARRAY(float, 0), ARRAY(float, 0, 0));
    write_case("outputs", "Neg", ARRAY(float, 0), ARRAY(float, 0));
    cr_assert_eq(unlink("outputs/test_data_set_0/output_0.pb"), 0);
    write_case("settings", "Neg", ARRAY(float, 0), ARRAY(float, 0));
    write_text("settings/data.json", "{\"atol\": \"large\"}");
    write_model("bare/model.onnx", "Neg", "x", ONNX_FLOAT, "n");
    EXPECT_PRINTED(KWC("test", "."), 1, "UNSUPPORTED ./bare", "0 passed, 5 failed, 1 unsupported");
    write_text("none/notes.txt", "");
    EXPECT_REFUSED(KWC("test", "none"), 2, "none: there is no case");
}

Test(cases, tolerances)
{
    write_case("near", "Neg", ARRAY(float, 100, 0), ARRAY(float, -100.09F, 9e-5F));
    EXPECT_PRINTED(KWC("test", "near"), 0, "PASS");
    EXPECT_PRINTED(KWC("test", "near", "--rtol", "1e-4"), 1, "FAIL");
    write_case("far", "Neg", ARRAY(float, 100), ARRAY(float, -100.11F));
    EXPECT_PRINTED(KWC("test", "far"), 1, "FAIL");
    write_text("far/data.json", "{\"rtol\": 0, \"atol\": 0.2}");
    EXPECT_PRINTED(KWC("test", "far"), 0, "PASS");
    EXPECT_PRINTED(KWC("test", "far", "--atol", "0.1"), 1, "FAIL");

    write_model("whole/model.onnx", "Identity", "x", ONNX_INT64, "1");
    write_npy("whole/test_data_set_0/input_0.npy", "<i8", "(1,)", ARRAY(int64_t, INT64_MAX));
    write_npy("whole/test_data_set_0/output_0.npy", "<i8", "(1,)", ARRAY(int64_t, INT64_MAX - 1));
    EXPECT_PRINTED(KWC("test", "whole", "--rtol", "1"), 1, "FAIL");
    EXPECT_PRINTED(KWC("test", "whole", "--atol", "1"), 0, "PASS");
}
