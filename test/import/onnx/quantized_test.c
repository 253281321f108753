/* Quantized operators: faults, and values worked out from the definitions. test/import/quant has
 * ONNX Runtime's. */
#include "writer.h"

TestSuite(quantized, .init = begin_model, .fini = end_model);

enum {
    ONNX_INT4 = 22
};

static void expect_fault(kw_status status, const char *words)
{
    output("y");
    expect_refusal(model_bytes(), NULL, status, words);
    begin_model();
}

Test(quantized, faults_name_the_tensor)
{
    static const struct {
        const char *operator, * attributes;
        kw_dtype stored, zero;
        const char *sizes, *scales, *words;
    } faults[] = {
        {"QuantizeLinear", "", KW_F32, KW_I8, "", "0", "tensor 'y': scale 0, positive"},
        {"QuantizeLinear", "", KW_F32, KW_I8, "3", "1 -2 1", "tensor 'y': number -2,"},
        {"QuantizeLinear", "", KW_F32, KW_F32, "", "1", "tensor 'y': storage f32,"},
        {"QuantizeLinear", "output_dtype=2", KW_F32, KW_I8, "", "1", "tensor 'y': 'output_dtype'"},
        {"DequantizeLinear", "", KW_I8, KW_I8, "", "nan", "tensor 'x': scale nan,"},
        {"DequantizeLinear", "", KW_I8, KW_U8, "", "1", "tensor 'x': zero u8, i8"},
        {"DequantizeLinear", "", KW_I64, KW_I64, "", "1", "tensor 'x': storage i64,"},
        {"DequantizeLinear", "axis=2", KW_I8, KW_I8, "3", "1 1 1", "tensor 'x': axis rank"},
        {"DequantizeLinear", "axis=0", KW_I8, KW_I8, "3", "1 1 1", "tensor 'x': scales needs"},
        {"DequantizeLinear", "block_size=3", KW_I8, KW_I8, "2 2", "1 1 1 1", "tensor 'x': needs"},
    };
    for (int i = 0; i < KW_COUNT(faults); i++) {
        input("x", faults[i].stored, "2 3");
        constant("scale", KW_F32, faults[i].sizes, faults[i].scales);
        constant("zero", faults[i].zero, "", "0");
        node(faults[i].operator, "x scale zero", "y", faults[i].attributes);
        expect_fault(KW_INVALID_MODEL, faults[i].words);
    }
}

Test(quantized, four_bits_are_refused_where_bytes_would_differ)
{
    input("x", KW_F32, "1");
    constant("narrow", KW_U8, "1", "7")->data_type = ONNX_INT4;
    node("CastLike", "x narrow", "y", "");
    expect_fault(KW_UNSUPPORTED, "'narrow' 4-bit");
}

Test(quantized, four_bits_that_are_cast_to_bytes_are_bytes)
{
    operand("x", KW_F32, "1", "50");
    constant("scale", KW_F32, "", "1");
    constant("narrow", KW_U8, "", "1")->data_type = ONNX_INT4;
    node("Cast", "narrow", "zero", "to=3");
    node("QuantizeLinear", "x scale zero", "y", "");
    expect_result("51");
}

Test(quantized, weights_packed_for_a_gpu_are_refused)
{
    input("x", KW_F32, "1 16");
    input("w", KW_U8, "1 1 8");
    constant("scale", KW_F32, "1", "1");
    node("MatMulNBits", "x w scale", "y", "K=16 N=1 block_size=16 weight_prepacked=1")->domain =
        "com.microsoft";
    expect_fault(KW_UNSUPPORTED, "'weight_prepacked'");
}

Test(quantized, rounding_and_saturation)
{
    operand("x", KW_F32, "7", "1 3 5 -1 -3 1000 -1000");
    constant("scale", KW_F32, "", "2");
    constant("zero", KW_I8, "", "1");
    node("QuantizeLinear", "x scale zero", "y", "");
    expect_result("1 3 3 1 -1 127 -128");

    operand("x", KW_U8, "1 4 1 1", "255 255 255 255");
    operand("w", KW_I8, "1 4 1 1", "127 127 127 127");
    node("ConvInteger", "x w", "y", "");
    expect_result("129540");
}

Test(quantized, mean)
{
    operand("x", KW_U8, "2 3", "10 12 20  0 1 2");
    constant("one", KW_F32, "", "1");
    constant("half", KW_F32, "", "0.5");
    constant("zero", KW_U8, "", "10");
    node("QLinearReduceMean", "x one zero half zero", "y", "axes=[1] keepdims=0")->domain =
        "com.microsoft";
    expect_result("18 0");
}
