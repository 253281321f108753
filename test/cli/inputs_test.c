/* Tensors in each form that users have them. */
#include "cli/user.h"

TestSuite(inputs, .init = enter_folder, .fini = leave_folder);

static outcome echo(int type, const char *shape, const char *input)
{
    write_model("echo.onnx", "Identity", "x", type, shape);
    return KWC("run", "echo.onnx", "--input", input, "-o", "out/put");
}

Test(inputs, npy_of_every_version_and_order)
{
    const char *wanted = "y: 2x3xf32 = [1, 2, 3, 4, 5, 6]\n";
    for (int version = 1; version <= 3; version++) {
        write_npy_header("x.npy", version,
                         "{\"shape\":(2L,3L),'fortran_order':False,'descr':'<f4'}",
                         ARRAY(float, 1, 2, 3, 4, 5, 6));
        EXPECT_PRINTED(echo(ONNX_FLOAT, "2 3", "x.npy"), 0, wanted);
    }
    write_npy_header("a=b é.DAT", 1, "{'descr': '>i8', 'fortran_order': True, 'shape': (2, 1, 2)}",
                     ARRAY(uint8_t, [7] = 1, [15] = 3, [22] = 2, [31] = 4));
    EXPECT_PRINTED(echo(ONNX_INT64, "2 1 2", "a=b é.DAT"), 0, "[1, 512, 3, 4]");
    write_npy_header("x.npy", 1, "{'descr': '<f4', 'fortran_order': True, 'shape': (2, 3), }",
                     ARRAY(float, 1, 4, 2, 5, 3, 6));
    EXPECT_PRINTED(echo(ONNX_FLOAT, "2 3", "x=x.npy"), 0, wanted);
}

Test(inputs, npy_of_other_types_and_sizes)
{
    write_npy("x.npy", "|b1", "(3,)", ARRAY(uint8_t, 0, 1, 255));
    EXPECT_PRINTED(echo(ONNX_BOOL, "3", "x.npy"), 0, "3xbool = [false, true, true]");
    write_npy("x.npy", "<f2", "(2,)", ARRAY(uint16_t, 0x3e00, 0xfc00));
    EXPECT_PRINTED(echo(ONNX_FLOAT16, "2", "x.npy"), 0, "2xf16 = [1.5, -inf]");
    write_npy("x.npy", "<V2", "(1,)", ARRAY(uint16_t, 0x3fc0));
    EXPECT_PRINTED(echo(ONNX_BFLOAT16, "1", "x.npy"), 0, "1xbf16 = [1.5]");
    EXPECT_PRINTED(echo(ONNX_BFLOAT16, "1", "out/put/output_0.npy"), 0, "1xbf16 = [1.5]");
    EXPECT_REFUSED(echo(ONNX_BFLOAT16, "1", "1xf32=1.0001"), 2, "give bf16 values");
    write_npy("x.npy", "<f4", "()", ARRAY(float, 0.1F));
    EXPECT_PRINTED(echo(ONNX_FLOAT, "", "x.npy"), 0, "y: f32 = [0.1]");
    write_npy("x.npy", "<f4", "(0, 3)", BYTES(""));
    EXPECT_PRINTED(echo(ONNX_FLOAT, "n 3", "x.npy"), 0, "y: 0x3xf32 = []");
}

Test(inputs, bad_npy)
{
    write_npy("x.npy", "<f4", "(2,)", ARRAY(float, 1, 2));
    kw_bytes whole = read_bytes("x.npy");
    for (size_t size = 6; size < whole.size; size += size < 12 ? 1 : 31) {
        write_bytes("x.npy", (kw_bytes){whole.data, size});
        EXPECT_REFUSED(echo(ONNX_FLOAT, "2", "x.npy"), 2, "x.npy: ", "truncated");
    }
    static const char *const headers[][3] = {
        {"<c32", "(1,)", "'<c32' is not supported"},
        {"|O", "(1,)", "'|O' is not supported"},
        {"<f4", "(-1,)", "damaged"},
        {"<f4", "(1,1,1,1,1,1,1,1,1)", "rank 9"},
        {"<f4", "(1000000000, 100000)", "truncated"},
        {"<f4", "(4294967296, 4294967296)", "limit"},
    };
    for (int i = 0; i < KW_COUNT(headers); i++) {
        write_npy("x.npy", headers[i][0], headers[i][1], ARRAY(float, 1, 2));
        EXPECT_REFUSED(echo(ONNX_FLOAT, "2", "x.npy"), 2, "x.npy: ", headers[i][2]);
    }
    write_text("x.csv", "1,2\n");
    EXPECT_REFUSED(echo(ONNX_FLOAT, "2", "x.csv"), 2, "x.csv: ", "not a tensor");
}

Test(inputs, outputs_are_written_as_the_npy_format_says)
{
    EXPECT_PRINTED(echo(ONNX_INT8, "3", "3xi8=-128,0,127"), 0, "[-128, 0, 127]");
    const char *header = "{'descr': '|i1', 'fortran_order': False, 'shape': (3,), }";
    write_npy_header("wanted.npy", 1, kw_format(arena, "%-117s", header),
                     ARRAY(int8_t, -128, 0, 127));
    kw_bytes written = read_bytes("out/put/output_0.npy"), wanted = read_bytes("wanted.npy");
    cr_assert_eq(written.size, 128 + 3);
    cr_expect_arr_eq(written.data, wanted.data, wanted.size);
}

Test(inputs, literals)
{
    EXPECT_PRINTED(echo(ONNX_FLOAT, "2 2", "2x2xf32=[1e-3, -0],[nan inf]"), 0,
                   "[0.001, -0, nan, inf]");
    EXPECT_PRINTED(echo(ONNX_FLOAT, "3", "x=3xf32=7"), 0, "[7, 7, 7]");
    EXPECT_PRINTED(echo(ONNX_BOOL, "2", "2xi1=true,0"), 0, "[true, false]");
    EXPECT_PRINTED(echo(ONNX_INT64, "", "i64=9007199254740993"), 0, "[9007199254740993]");
    EXPECT_REFUSED(echo(ONNX_INT8, "1", "1xi8=128"), 2, "'128' is not a value of type i8");
    EXPECT_REFUSED(echo(ONNX_INT8, "1", "1xi8=1.5"), 2, "'1.5' is not a value");
    EXPECT_REFUSED(echo(ONNX_FLOAT16, "1", "1xf16=1e6"), 2, "'1e6' is not a value");
    EXPECT_REFUSED(echo(ONNX_FLOAT, "3", "3xf32=1,2"), 2, "2 values are given; give 3");
    EXPECT_REFUSED(echo(ONNX_FLOAT, "3", "3xf32"), 2, "as in 3xf32=0");
    EXPECT_REFUSED(echo(ONNX_FLOAT, "3", "3xfloat=1"), 2, "unknown element type");
}

Test(inputs, raw_bytes_take_the_models_type)
{
    write_bytes("x.bin", ARRAY(float, 1, 2, 3, 4));
    EXPECT_PRINTED(echo(ONNX_FLOAT, "n 2", "x.bin"), 0, "2x2xf32 = [1, 2, 3, 4]");
    EXPECT_REFUSED(echo(ONNX_FLOAT, "n 3", "x.bin"), 2, "16 bytes, not a multiple of 12");
    EXPECT_REFUSED(echo(ONNX_FLOAT, "5", "x.bin"), 2, "16 bytes, not 20");
    EXPECT_REFUSED(echo(ONNX_FLOAT, "n m", "x.bin"), 2, "--shape");
    EXPECT_PRINTED(KWC("run", "echo.onnx", "-i", "x.bin", "--shape=m=1"), 0, "4x1xf32");
}

Test(inputs, by_name_and_by_position)
{
    write_model("sub.onnx", "Sub", "ab", ONNX_FLOAT, "n");
    EXPECT_PRINTED(KWC("run", "sub.onnx", "-i", "1xf32=5", "-i1xf32=3"), 0, "[2]");
    EXPECT_PRINTED(KWC("run", "-i", "1xf32=5", "-i", "a=1xf32=3", "--", "sub.onnx"), 0, "[-2]");
    write_pb("data/input_0.pb", "", ARRAY(float, 5));
    write_npy("data/input_1.npy", "<f4", "(1,)", ARRAY(float, 1));
    EXPECT_PRINTED(KWC("run", "sub.onnx", "--data", "data"), 0, "[4]");
    write_pb("named/input_0.pb", "b", ARRAY(float, 5));
    write_pb("named/input_1.pb", "a", ARRAY(float, 1));
    EXPECT_PRINTED(KWC("run", "sub.onnx", "--data", "named"), 0, "[-4]");
    write_pb("gap/input_1.pb", "", ARRAY(float, 1));
    EXPECT_REFUSED(KWC("run", "sub.onnx", "--data", "gap"), 2, "no input_0");
}

Test(inputs, random_ones_are_seeded_and_follow_the_given_sizes)
{
    write_model("sub.onnx", "Sub", "ab", ONNX_FLOAT, "n");
    outcome first = KWC("run", "sub.onnx", "--random", "--shape", "n=20");
    EXPECT_PRINTED(first, 0, "y: 20xf32 = [", ", ...]");
    EXPECT_PRINTED(KWC("run", "sub.onnx", "--random", "--dim", "n=20"), 0, first.output);
    cr_expect_null(strstr(first.output, "[0, "), "the two inputs are equal");
    EXPECT_PRINTED(KWC("run", "sub.onnx", "--random", "-i", "b=7xf32=0"), 0, "y: 7xf32");
    write_model("ids.onnx", "Identity", "x", ONNX_INT64, "16");
    const char *values = strchr(KWC("run", "ids.onnx", "--random").output, '[');
    cr_expect(values && !values[strspn(values, "[01, ]\n")] && strchr(values, '0') &&
              strchr(values, '1'));
}
