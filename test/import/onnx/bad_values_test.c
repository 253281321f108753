/* Values for which ONNX defines no result get the one that docs/numerics.md states, or an error. */
#include "writer.h"

TestSuite(bad_values, .init = begin_model, .fini = end_model);

Test(bad_values, arithmetic)
{
    operand("a", KW_I32, "3", "7 -2147483648 -7");
    operand("b", KW_I32, "3", "0 -1 0");
    operand("x", KW_F32, "4", "nan inf -1e20 -2.9");
    constant("least", KW_I32, "", "-2147483648");
    constant("most", KW_I32, "", "2147483647");
    node("Div", "a b", "quotient", "");
    node("Mod", "a b", "modulus", "");
    node("Mod", "a b", "remainder", "fmod=1");
    node("Cast", "x", "whole", "to=6");
    node("Concat", "quotient modulus remainder whole", "all", "axis=0");
    /* Large numbers are compared loosely, so the extremes become -1 and 1. */
    node("Equal", "all least", "is_least", "");
    node("Equal", "all most", "is_most", "");
    node("Or", "is_least is_most", "is_extreme", "");
    node("Sign", "all", "sign", "");
    node("Where", "is_extreme sign all", "y", "");
    expect_result("0 -1 0  0 0 0  0 0 0  0 1 -1 -2");
}

Test(bad_values, indices)
{
    static const char *const nodes[][4] = {{"Gather", "x i", "1", "3"},
                                           {"GatherElements", "x i", "1", "-4"},
                                           {"GatherND", "x i", "1 1", "9223372036854775807"},
                                           {"ScatterElements", "x i u", "1", "3"},
                                           {"ScatterND", "x i u", "1 1", "-9223372036854775808"}};
    for (int n = 0; n < KW_COUNT(nodes); n++) {
        operand("x", KW_F32, "3", "1 2 3");
        operand("i", KW_I64, nodes[n][2], nodes[n][3]);
        operand("u", KW_F32, "1", "5");
        node(nodes[n][0], nodes[n][1], "y", "");
        expect_failure("'node1': an index is out of range");
    }
}

/* These are computed on the host, between kernels. */
Test(bad_values, sizes)
{
    operand("zero", KW_I64, "", "0");
    operand("five", KW_I64, "", "5");
    node("Range", "zero five zero", "y", "");
    expect_failure("'node1': delta is 0");

    operand("nan", KW_F32, "", "nan");
    operand("one", KW_F32, "", "1");
    node("Range", "one nan one", "y", "");
    expect_result("");

    operand("x", KW_F32, "3", "1 2 3");
    operand("step", KW_I64, "1", "0");
    constant("zero", KW_I64, "1", "0");
    constant("end", KW_I64, "1", "3");
    node("Slice", "x zero end zero step", "y", "");
    expect_failure("node1");

    operand("x", KW_F32, "0 3", "");
    operand("shape", KW_I64, "2", "0 -1");
    node("Reshape", "x shape", "y", "allowzero=1");
    expect_result("");

    operand("shape", KW_I64, "1", "-2");
    node("ConstantOfShape", "shape", "y", "");
    expect_failure("node1");

    operand("x", KW_F32, "3", "1 2 3");
    operand("k", KW_I64, "1", "4");
    node("TopK", "x k", "y positions", "");
    expect_failure("node1");
}
