/* Faults reported against other engines, with the values that the specification gives. */
#include "writer.h"

TestSuite(operators, .init = begin_model, .fini = end_model);

Test(operators, windows)
{
    operand("x", KW_F32, "1 1 2 2", "-1 -2 -3 -4");
    constant("pads", KW_I64, "8", "0 0 1 1 0 0 1 1");
    node("Pad", "x pads", "p", "");
    node("MaxPool", "p", "y", "kernel_shape=[2,2] strides=[2,2]");
    expect_result("0 0 0 0");

    operand("x", KW_F32, "1 2 1 1", "1 10");
    operand("w", KW_F32, "4 1 1 1", "1 2 3 4");
    node("Conv", "x w", "y", "group=2");
    expect_result("1 2 30 40");

    operand("x", KW_F32, "1 1 4", "1 2 3 4");
    node("MaxPool", "x", "y", "kernel_shape=[1] strides=[2] ceil_mode=1");
    expect_result("1 3");

    /* There is no adaptive pool, but these windows are those of one to 3 elements. */
    operand("five", KW_F32, "1 1 5", "1 2 3 4 5");
    operand("two", KW_F32, "1 1 2", "1 2");
    node("AveragePool", "five", "a", "kernel_shape=[3] strides=[2] pads=[1,1]");
    node("AveragePool", "two", "b", "kernel_shape=[2] pads=[1,1]");
    node("Concat", "a b", "y", "axis=2");
    expect_result("1.5 3 4.5  1 1.5 2");

    /* The gradients of a grouped convolution's input, weights and bias. */
    operand("x", KW_F32, "1 2 2", "1 2 3 4");
    operand("w", KW_F32, "4 1 1", "1 2 3 4");
    operand("gradient", KW_F32, "1 4 2", "1 0 0 1 1 1 2 0");
    node("ConvTranspose", "gradient w", "of_x", "group=2");
    node("Transpose", "gradient", "filters", "perm=[1,0,2]");
    node("Conv", "x filters", "of_w", "group=2");
    node("Einsum", "gradient", "of_bias", "equation=ncw->nc");
    node("Flatten", "of_x", "a", "");
    node("Flatten", "of_w", "b", "");
    node("Concat", "a b of_bias", "y", "axis=1");
    expect_result("1 2 11 3  1 2 7 6  1 1 2 2");
}

Test(operators, updates_and_divided_positions)
{
    operand("x", KW_F32, "10", "0 1 2 3 4 5 6 7 8 9");
    operand("each", KW_I64, "10", "0 1 2 3 4 5 6 7 8 9");
    operand("ones", KW_F32, "10", "1 1 1 1 1 1 1 1 1 1");
    operand("seven", KW_F32, "7", "0 1 2 3 4 5 6");
    constant("twice", KW_F32, "1", "2");
    node("ScatterElements", "x each ones", "a", "reduction=add");
    node("Resize", "seven - twice", "b", "");
    node("Concat", "a b", "y", "axis=0");
    expect_result("1 2 3 4 5 6 7 8 9 10  0 0 1 1 2 2 3 3 4 4 5 5 6 6");
}

Test(operators, order_and_indices)
{
    operand("x", KW_F32, "3", "2 0 1");
    constant("one", KW_F32, "", "1");
    constant("k", KW_I64, "1", "3");
    node("Add", "x one", "a", "");
    node("TopK", "a k", "sorted positions", "largest=0");
    node("Mul", "a sorted", "y", "");
    expect_result("3 2 6");

    operand("x", KW_F32, "6", "-nan 1 -inf nan 0 -0");
    constant("k", KW_I64, "1", "6");
    node("TopK", "x k", "sorted y", "largest=0");
    expect_result("2 4 5 1 0 3");

    operand("some", KW_F32, "4", "1 nan 5 nan");
    operand("all", KW_F32, "2", "nan nan");
    operand("ties", KW_F32, "3", "3 7 7");
    node("ArgMax", "some", "a", "");
    node("ArgMax", "all", "b", "");
    node("ArgMax", "ties", "c", "");
    node("Concat", "a b c", "y", "axis=0");
    expect_result("1 0 1");

    operand("x", KW_F32, "2 3", "1 2 3 4 5 6");
    operand("i", KW_I64, "2 2", "-1 0 -3 -2");
    node("GatherElements", "x i", "y", "axis=1");
    expect_result("3 1 4 5");
}

Test(operators, products)
{
    operand("q", KW_F32, "1 1 2 1", "0 0");
    operand("v", KW_F32, "1 1 2 1", "2 4");
    operand("mask", KW_F32, "2 2", "0 0 -inf -inf");
    node("Attention", "q q v mask", "y", "");
    expect_result("3 0");

    operand("x", KW_F32, "1 3 1", "1 2 3");
    node("DFT", "x", "y", "onesided=1");
    expect_result("6 0 -1.5 0.8660254");

    operand("a", KW_F32, "2 0", "");
    operand("b", KW_F32, "0 2", "");
    node("MatMul", "a b", "y", "");
    expect_result("0 0 0 0");
}

Test(operators, quantization)
{
    operand("x", KW_F32, "7", "1 3 5 -1 -3 1000 -1000");
    operand("scale", KW_F32, "", "2");
    operand("zero", KW_I8, "", "1");
    node("QuantizeLinear", "x scale zero", "y", "");
    expect_result("1 3 3 1 -1 127 -128");

    operand("x", KW_I8, "1 1 2", "12 14");
    operand("w", KW_I8, "1 1 3", "1 1 1");
    operand("ten", KW_I8, "", "10");
    constant("one", KW_F32, "", "1");
    constant("zero", KW_I8, "", "0");
    node("QLinearConv", "x one ten w one zero one zero", "y", "auto_pad=SAME_UPPER");
    expect_result("6 6");
}

Test(operators, values_that_are_not_finite)
{
    operand("a", KW_F32, "2", "0 1");
    operand("b", KW_F32, "2", "0 0");
    node("Div", "a b", "q", "");
    node("IsNaN", "q", "nan", "");
    node("IsInf", "q", "inf", "");
    node("Concat", "nan inf", "y", "axis=0");
    expect_result("1 0 0 1");

    operand("x", KW_F32, "5", "-1000 -90 0 90 1000");
    node("Sigmoid", "x", "s", "");
    node("Tanh", "x", "t", "");
    node("Gelu", "x", "g", "");
    node("Gelu", "x", "h", "approximate=tanh");
    node("Exp", "x", "e", "");
    node("Concat", "s t g h e", "y", "axis=0");
    expect_result("0 0 0.5 1 1  -1 -1 0 1 1  0 0 0 90 1000  0 0 0 90 1000  0 0 1 inf inf");
}

Test(operators, a_size_that_turns_out_to_be_one_broadcasts)
{
    constant("a", KW_F32, "2 2", "1 2 3 4");
    input("b", KW_F32, "rows 2");
    node("Add", "a b", "y", "");
    output("y");
    kw_bytes content = model_bytes();
    kw_model *loaded;
    KW_EXPECT_OK(kw_model_load_memory(content.data, content.size, NULL, NULL, &loaded));
    DLTensor b[] = {tensor(KW_F32, "1 2", "10 20"), tensor(KW_F32, "2 2", "10 20 30 40"),
                    tensor(KW_F32, "3 2", "")};
    for (int target = 0; target <= KW_TARGET_REFERENCE; target++) {
        kw_context *context = open_model(loaded, target);
        for (int i = 0; i < 2; i++) {
            KW_EXPECT_OK(kw_context_set_input(context, 0, &b[i]));
            expect_elements(context, i ? "11 22 33 44" : "11 22 13 24");
        }
        KW_EXPECT_OK(kw_context_set_input(context, 0, &b[2]));
        cr_expect_eq(kw_context_run(context), KW_INVALID_SHAPE);
        close_model(context);
    }
    kw_model_destroy(loaded);
}

Test(operators, a_loop_carries_a_growing_value)
{
    Onnx__GraphProto *body = new_graph();
    input("trip", KW_I64, "");
    input("goes_on", KW_BOOL, "");
    input("list", KW_F32, "n");
    node("Neg", "list", "negated", "");
    node("Concat", "list negated", "longer", "axis=0");
    output("goes_on");
    output("longer");
    graph = model->graph;
    operand("trips", KW_I64, "", "2");
    operand("x", KW_F32, "1", "3");
    attach(node("Loop", "trips - x", "y", ""), "body", body);
    expect_result("3 -3 -3 3");
}

Test(operators, functions_take_attributes_and_nodes_come_in_any_order)
{
    node("Neg", "joined", "result", "");
    node("Clip", "a low", "clipped", "");
    node("Concat", "a clipped", "joined", "axis=@along");
    make_function("Twice", "a low", "result");
    operand("x", KW_F32, "2 1", "1 2");
    node("Twice", "x", "y", "along=1")->domain = "local";
    expect_result("-1 -1 -2 -2");
}

static const char *repeated(const char *words, int times)
{
    kw_text text = {.arena = arena};
    while (times--)
        kw_print(&text, "%s ", words);
    return kw_text_string(&text);
}

Test(operators, small_rows_together)
{
    operand("five", KW_I32, "1", "5");
    operand("masked", KW_F32, "2", "-inf -inf");
    operand("none", KW_F32, "1 0 3", "");
    operand("large", KW_F32, "35", repeated("-1000 -90 0 90 1000", 7));
    constant("matrix", KW_F32, "3 2", "");
    node("Equal", "five five", "same", "");
    node("Cast", "same", "narrow", "to=3");
    node("Cast", "narrow", "wide", "to=6");
    node("Cast", "wide", "a", "to=1");
    node("Softmax", "masked", "b", "");
    node("MatMul", "none matrix", "empty", "");
    node("Shape", "empty", "sizes", "");
    node("Cast", "sizes", "c", "to=1");
    node("Sigmoid", "large", "e", "");
    node("Tanh", "large", "f", "");
    node("Gelu", "large", "g", "");
    node("Exp", "large", "h", "");
    node("Concat", "a b c e f g h", "y", "axis=0");
    expect_result(kw_format(arena, "1  nan nan  1 0 2  %s%s%s%s", repeated("0 0 0.5 1 1", 7),
                            repeated("-1 -1 0 1 1", 7), repeated("0 0 0 90 1000", 7),
                            repeated("0 0 1 inf inf", 7)));
}

Test(operators, long_rows)
{
    kw_text rows = {.arena = arena}, keys = rows, wanted = rows;
    for (int i = 0; i < 4000; i++) {
        kw_print(&rows, "%d ", i % 1000 == 999 ? 999 * (i / 1000 + 1) : i / 1000 + 1);
        kw_print(&wanted, "%.9g ", i % 1000 == 999 ? 0.5 : 0.5 / 999);
    }
    /* 7 and 2143 are inverses modulo 5000. */
    for (int i = 0; i < 5000; i++) {
        kw_print(&keys, "%d ", i * 7 % 5000);
        kw_print(&wanted, "%d ", i * 2143 % 5000);
    }
    operand("rows", KW_F32, "4 1000", kw_text_string(&rows));
    operand("keys", KW_F32, "5000", kw_text_string(&keys));
    constant("last", KW_I64, "1", "-1");
    constant("k", KW_I64, "1", "5000");
    node("ReduceSum", "rows last", "sums", "");
    node("Div", "rows sums", "shares", "");
    node("Reshape", "shares last", "a", "");
    node("TopK", "keys k", "sorted positions", "largest=0");
    node("Cast", "positions", "b", "to=1");
    node("Concat", "a b", "y", "axis=0");
    expect_result(kw_text_string(&wanted));
}
