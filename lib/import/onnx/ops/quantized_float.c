/* ONNX Runtime's quantized operators that are a float one between dequantizing and quantizing. */
#include "import/onnx/ops/quantized.h"

/* The real values of an input that its scale and zero point follow. */
static kw_value *real_values(kw_onnx_node *n, int input)
{
    kw_quantization q = kw_onnx_quantization(n, input, input + 1, input + 2);
    kw_onnx_need(n, q.scale);
    kw_onnx_per_tensor(n, &q);
    return kw_onnx_need(n,
                        kw_graph_dequantize(n->graph, n->in[input], q.scale, q.zero_point, KW_F32));
}

/* With the scale that input `scale` gives and the zero point after it, else the type of `like`. */
static void give(kw_onnx_node *n, kw_value *y, int scale, int like)
{
    kw_quantization q =
        kw_onnx_result_quantization(n, scale, scale + 1, n->in[like]->type.element, 0);
    kw_onnx_per_tensor(n, &q);
    n->out[0] = kw_graph_quantize(n->graph, y, q.scale, q.zero_point, q.levels);
}

static kw_value *apply(kw_onnx_node *n, kw_value *const *inputs, int count)
{
    return kw_onnx_build_as(n, n->proto->op_type + strlen("QLinear"), inputs, count);
}

static void unary(kw_onnx_node *n)
{
    kw_value *x = real_values(n, 0);
    give(n, apply(n, &x, 1), 3, 0);
}

static void binary(kw_onnx_node *n)
{
    kw_value *a = real_values(n, 0), *b = real_values(n, 3);
    give(n, kw_graph_binary(n->graph, (kw_scalar_op)n->variant, a, b), 6, 0);
}

static void softmax(kw_onnx_node *n)
{
    kw_value *x = real_values(n, 0);
    unsigned axis = 1U << kw_onnx_axis(n, kw_onnx_int(n, "axis", -1), kw_rank(x));
    bool flattens = kw_onnx_required_int(n, "opset") < 13;
    give(n, kw_graph_softmax(n->graph, x, flattens ? (1U << kw_rank(x)) - axis : axis, 0), 3, 0);
}

static void pool(kw_onnx_node *n)
{
    kw_onnx_check_rank(n, 0, 2, KW_MAX_RANK);
    int channels = kw_onnx_int(n, "channels_last", 0) ? kw_rank(n->in[0]) - 1 : 1;
    kw_value *x = kw_graph_move_axis(n->graph, real_values(n, 0), channels, 1);
    give(n, kw_graph_move_axis(n->graph, apply(n, &x, 1), 1, channels), 3, 0);
}

static void where(kw_onnx_node *n)
{
    kw_value *a = real_values(n, 1), *b = real_values(n, 4);
    give(n, kw_graph_select(n->graph, n->in[0], a, b), 7, 1);
}

static void concat(kw_onnx_node *n)
{
    kw_onnx_check(n, n->input_count % 3 == 2, "each tensor needs a scale and a zero point");
    kw_values parts = {0};
    for (int i = 2; i < n->input_count; i += 3)
        KW_PUSH(n->arena, parts, real_values(n, i));
    give(n, apply(n, parts.items, parts.count), 0, 2);
}

/* Weights are [directions, inputs, gates], with a scale for each direction or for each column. */
static kw_value *lstm_weights(kw_onnx_node *n, int input, int scale)
{
    kw_onnx_check_rank(n, input, 3, 3);
    kw_quantization q = kw_onnx_quantization(n, input, scale, scale + 1);
    kw_value **both[] = {&q.scale, &q.zero_point};
    for (int i = 0; i < 2; i++) {
        kw_onnx_check_rank(n, scale + i, 0, 2);
        if (kw_rank(*both[i]))
            *both[i] = kw_graph_unsqueeze(n->graph, *both[i], kw_rank(*both[i]) == 1 ? 6 : 2);
    }
    kw_value *real = kw_graph_dequantize(n->graph, n->in[input], q.scale, q.zero_point, KW_F32);
    return kw_graph_move_axis(n->graph, real, 1, 2);
}

static void lstm(kw_onnx_node *n)
{
    kw_value *inputs[8];
    memcpy(inputs, n->in, sizeof inputs);
    inputs[1] = lstm_weights(n, 1, 8);
    inputs[2] = lstm_weights(n, 2, 10);
    kw_onnx_build_as(n, "LSTM", inputs, KW_COUNT(inputs));
}

const kw_onnx_operator kw_onnx_quantized_float_operators[] = {
    {"com.microsoft.QLinearAdd", "AAaAAaAa", binary, KW_X_ADD, NULL},
    {"com.microsoft.QLinearMul", "AAaAAaAa", binary, KW_X_MUL, NULL},
    {"com.microsoft.QLinearSigmoid", "AAaAa", unary, 0, NULL},
    {"com.microsoft.QLinearLeakyRelu", "AAaAa", unary, 0, NULL},
    {"com.microsoft.QLinearReduceMean", "AAaAa", unary, 0, NULL},
    {"com.microsoft.QLinearSoftmax", "AAaAa", softmax, 0, NULL},
    {"com.microsoft.QLinearAveragePool", "AAaAa", pool, 0, NULL},
    {"com.microsoft.QLinearGlobalAveragePool", "AAaAa", pool, 0, NULL},
    {"com.microsoft.QLinearWhere", "BAAaAAaAa", where, 0, NULL},
    {"com.microsoft.QLinearConcat", "AAAAA*", concat, 0, NULL},
    {"com.microsoft.DynamicQuantizeLSTM", "FAAsisssAAAA", lstm, 0,
     "runs in floats on the dequantized weights"},
    {0},
};
