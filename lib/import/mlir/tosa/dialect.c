/* The table of TOSA's operators. */
#include "import/mlir/tosa/tosa.h"

static void cond_if(kw_mlir_importer *m, const kw_mlir_op *op)
{
    (void)op;
    kw_mlir_import_if(m, kw_tosa_operand(m, 0, KW_ON_BOOL, -1));
}

static void refuse(kw_mlir_importer *m, const kw_mlir_op *op)
{
    (void)op;
    kw_mlir_refuse(m, "%s", (const char *)m->row->data);
}

#define ROW(operators, least, most, function, ...)                                                 \
    {                                                                                              \
        .names = operators, .least_operands = least, .most_operands = most, .import = function,    \
        __VA_ARGS__                                                                                \
    }
#define OP(operators, least, most, name) ROW(operators, least, most, kw_tosa_##name, .results = 1)
#define CODED(operators, least, most, name, number)                                                \
    ROW(operators, least, most, kw_tosa_##name, .results = 1, .code = (number))

/* `data` is the kinds of element that the operator takes. */
#define TYPED(operators, count, name, number, kinds)                                               \
    ROW(operators, count, count, kw_tosa_##name, .results = 1, .code = (number),                   \
        .data = &(const int){KW_ON_##kinds})
#define MAP(operators, count, number, kinds) TYPED(operators, count, elementwise, number, kinds)
#define REDUCE(operators, number, kinds) TYPED(operators, 1, reduce, number, kinds)

const kw_mlir_operator kw_mlir_tosa_dialect[] = {
    MAP("tosa.abs", 1, KW_X_ABS, NUMBER),
    MAP("tosa.bitwise_not", 1, KW_X_NOT, BITS),
    MAP("tosa.logical_not", 1, KW_X_NOT, BOOL),
    MAP("tosa.clz", 1, KW_X_CLZ, INTEGER),
    MAP("tosa.ceil", 1, KW_X_CEIL, FLOAT),
    MAP("tosa.floor", 1, KW_X_FLOOR, FLOAT),
    MAP("tosa.exp", 1, KW_X_EXP, FLOAT),
    MAP("tosa.log", 1, KW_X_LOG, FLOAT),
    MAP("tosa.sin", 1, KW_X_SIN, FLOAT),
    MAP("tosa.cos", 1, KW_X_COS, FLOAT),
    MAP("tosa.erf", 1, KW_X_ERF, FLOAT),
    MAP("tosa.tanh", 1, KW_X_TANH, FLOAT),
    MAP("tosa.sigmoid", 1, KW_X_SIGMOID, FLOAT),
    MAP("tosa.reciprocal", 1, KW_TOSA_RECIPROCAL, FLOAT),
    MAP("tosa.rsqrt", 1, KW_TOSA_RSQRT, FLOAT),
    MAP("tosa.add tosa.add_shape", 2, KW_X_ADD, NUMBER),
    MAP("tosa.sub tosa.sub_shape", 2, KW_X_SUB, NUMBER),
    MAP("tosa.intdiv tosa.int_div tosa.div", 2, KW_X_DIV, INTEGER),
    MAP("tosa.pow", 2, KW_X_POW, FLOAT),
    MAP("tosa.maximum tosa.max_shape", 2, KW_X_MAX, NUMBER),
    MAP("tosa.minimum tosa.min_shape", 2, KW_X_MIN, NUMBER),
    MAP("tosa.bitwise_and", 2, KW_X_AND, BITS),
    MAP("tosa.bitwise_or", 2, KW_X_OR, BITS),
    MAP("tosa.bitwise_xor", 2, KW_X_XOR, BITS),
    MAP("tosa.logical_and", 2, KW_X_AND, BOOL),
    MAP("tosa.logical_or", 2, KW_X_OR, BOOL),
    MAP("tosa.logical_xor", 2, KW_X_XOR, BOOL),
    MAP("tosa.logical_left_shift", 2, KW_X_SHL, INTEGER),
    MAP("tosa.logical_right_shift", 2, KW_TOSA_LOGICAL_SHIFT, INTEGER),
    MAP("tosa.arithmetic_right_shift", 2, KW_TOSA_ARITHMETIC_SHIFT, INTEGER),
    MAP("tosa.equal", 2, KW_X_EQ, ANY),
    MAP("tosa.greater", 2, KW_TOSA_GREATER, NUMBER),
    MAP("tosa.greater_equal", 2, KW_TOSA_GREATER_EQUAL, NUMBER),
    OP("tosa.select", 3, 3, select),
    OP("tosa.mul", 2, 3, mul),
    OP("tosa.negate", 1, 3, negate),
    OP("tosa.clamp tosa.reluN", 1, 1, clamp),
    OP("tosa.cast", 1, 1, cast),

    OP("tosa.rescale", 1, 5, rescale),
    ROW("tosa.apply_scale", 3, 3, kw_tosa_apply_scale, .results = 1, .is_scalar = true),
    OP("tosa.table", 2, 2, table),

    CODED("tosa.conv2d", 3, 5, conv, 2),
    CODED("tosa.conv3d", 3, 5, conv, 3),
    OP("tosa.depthwise_conv2d", 3, 5, depthwise_conv),
    OP("tosa.transpose_conv2d", 3, 5, transpose_conv),
    OP("tosa.fully_connected", 3, 3, fully_connected),
    OP("tosa.matmul", 2, 4, matmul),

    REDUCE("tosa.reduce_all", KW_X_AND, BOOL),
    REDUCE("tosa.reduce_any", KW_X_OR, BOOL),
    REDUCE("tosa.reduce_max", KW_X_MAX, NUMBER),
    REDUCE("tosa.reduce_min", KW_X_MIN, NUMBER),
    REDUCE("tosa.reduce_product tosa.reduce_prod", KW_X_MUL, NUMBER),
    REDUCE("tosa.reduce_sum", KW_X_ADD, NUMBER),
    OP("tosa.argmax", 1, 1, argmax),
    OP("tosa.max_pool2d", 1, 1, max_pool),
    OP("tosa.avg_pool2d", 1, 3, avg_pool),

    OP("tosa.const tosa.const_shape", 0, 0, const),
    OP("tosa.identity", 1, 1, identity),
    OP("tosa.reshape", 1, 2, reshape),
    OP("tosa.transpose", 1, 2, transpose),
    OP("tosa.slice", 1, 3, slice),
    OP("tosa.pad", 2, 3, pad),
    OP("tosa.tile", 1, 2, tile),
    OP("tosa.reverse", 1, 1, reverse),
    OP("tosa.concat", 1, -1, concat),
    OP("tosa.gather", 2, 2, gather),
    OP("tosa.scatter", 3, 3, scatter),
    OP("tosa.resize", 1, 4, resize),
    ROW("tosa.fft2d", 2, 2, kw_tosa_fft, .results = 2),
    ROW("tosa.rfft2d", 1, 1, kw_tosa_fft, .results = 2),

    /* A shape is a vector of i64, so it shares most operators with tensors. */
    OP("tosa.dim", 1, 1, dim),
    OP("tosa.concat_shape", 1, -1, concat),
    OP("tosa.slice_shape", 3, 3, slice),
    MAP("tosa.mul_shape", 2, KW_X_MUL, INTEGER),
    MAP("tosa.div_floor_shape", 2, KW_X_FLOORDIV, INTEGER),
    MAP("tosa.div_ceil_shape", 2, KW_TOSA_DIV_CEIL, INTEGER),
    MAP("tosa.mod_shape", 2, KW_X_MOD, INTEGER),
    MAP("tosa.exp2_shape", 1, KW_TOSA_EXP2, INTEGER),
    MAP("tosa.log2_ceil_shape", 1, KW_TOSA_LOG2_CEIL, INTEGER),
    MAP("tosa.log2_floor_shape", 1, KW_TOSA_LOG2_FLOOR, INTEGER),

    ROW("tosa.cond_if", 1, -1, cond_if, .results = -1),
    ROW("tosa.while_loop", 0, -1, kw_mlir_import_while, .results = -1),
    ROW("tosa.custom", 0, -1, refuse, .results = -1,
        .data = "its meaning lies outside the specification; replace it with standard operators"),
    ROW("tosa.variable_read tosa.variable_write tosa.variable.read tosa.variable.write", 0, -1,
        refuse, .results = -1,
        .data = "a program keeps no state between runs; pass it as an input and an output"),
    {0},
};
