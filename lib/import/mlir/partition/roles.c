/* Which operations anchor, lead and trail a kernel. */
#include "import/mlir/partition/kernel.h"

enum {
    SMALL_CONSTANT = 8 /* elements */
};

static const char *const default_anchors[] = {"tosa.conv2d", "tosa.matmul", "tosa.depthwise_conv2d",
                                              "tosa.fully_connected"};

static const char *const constants[] = {"tosa.const", "arith.constant", "std.constant", "constant"};

/* cast, rescale and table are left out, as MLIR's pass left them out. */
static const char *const elementwise_tosa[] = {"abs",
                                               "add",
                                               "apply_scale",
                                               "arithmetic_right_shift",
                                               "bitwise_and",
                                               "bitwise_not",
                                               "bitwise_or",
                                               "bitwise_xor",
                                               "ceil",
                                               "clamp",
                                               "clz",
                                               "cos",
                                               "div",
                                               "equal",
                                               "erf",
                                               "exp",
                                               "floor",
                                               "greater",
                                               "greater_equal",
                                               "int_div",
                                               "intdiv",
                                               "log",
                                               "logical_and",
                                               "logical_left_shift",
                                               "logical_not",
                                               "logical_or",
                                               "logical_right_shift",
                                               "logical_xor",
                                               "maximum",
                                               "minimum",
                                               "mul",
                                               "negate",
                                               "pow",
                                               "reciprocal",
                                               "reluN",
                                               "rsqrt",
                                               "select",
                                               "sigmoid",
                                               "sin",
                                               "sub",
                                               "tanh"};

static bool is_among(const char *name, const char *const *names, int count)
{
    for (int i = 0; i < count; i++) {
        if (!strcmp(name, names[i]))
            return true;
    }
    return false;
}

/* The name after `prefix`, or NULL. */
static const char *within(const kw_mlir_op *op, const char *prefix)
{
    return strncmp(op->name, prefix, strlen(prefix)) ? NULL : op->name + strlen(prefix);
}

static bool is_constant(const kw_mlir_op *op)
{
    return op->result_count == 1 && is_among(op->name, constants, KW_COUNT(constants));
}

static bool is_elementwise(const kw_mlir_op *op)
{
    const char *name = within(op, "tosa.");
    if (name)
        return is_among(name, elementwise_tosa, KW_COUNT(elementwise_tosa));
    return (within(op, "arith.") || within(op, "math.")) && !is_constant(op);
}

static bool is_rearrangement(const kw_mlir_op *op)
{
    return kw_mlir_is(op, "tosa.transpose") || kw_mlir_is(op, "tosa.reshape");
}

static bool is_small(const kw_mlir_op *op)
{
    int64_t count = kw_mlir_element_count(kw_mlir_result(op, 0)->type);
    return count >= 0 && count <= SMALL_CONSTANT;
}

static bool holds_zeros(kw_arena *arena, const kw_mlir_attribute *value)
{
    double real;
    if (kw_mlir_real(value, &real))
        return real == 0;
    if (kw_mlir_dense_problem(value) || value->type->element->kind == KW_MLIR_TYPE_COMPLEX)
        return false;
    kw_arena *scratch = kw_arena_child(arena);
    const void *data = kw_mlir_dense_decode(scratch, value);
    int64_t count = kw_mlir_dense_is_splat(value) ? 1 : kw_mlir_element_count(value->type);
    while (count && kw_mlir_real_at(value->type->element, data, count - 1) == 0)
        count--;
    kw_arena_destroy(scratch);
    return !count;
}

static bool is_zero(kw_outliner *o, const kw_mlir_op *op)
{
    kw_outline_note *note = kw_note_of(o, op);
    if (!note->is_zero) {
        const kw_mlir_attribute *value = kw_mlir_get(op, "values");
        note->is_zero = holds_zeros(o->arena, value ? value : kw_mlir_get(op, "value")) ? 1 : -1;
    }
    return note->is_zero > 0;
}

/* An operation stays if it ends its block, or if its syntax or an operand's type is not known. */
static bool can_move(const kw_mlir_op *op)
{
    bool states_types = op->is_generic || within(op, "tosa.");
    for (int i = 0; i < op->operand_count && !states_types; i++) {
        const kw_mlir_op *definition = kw_mlir_definition(op->operands[i]);
        if (definition && definition->is_opaque)
            return false;
    }
    return op->next && !op->is_opaque;
}

static bool decide(const kw_outliner *o, kw_partition_role role, const kw_mlir_op *op,
                   bool by_default)
{
    const kw_outline_options *options = o->options;
    return can_move(op) &&
           (options->decide ? options->decide(options->state, role, op, by_default) : by_default);
}

bool kw_outline_is_anchor(kw_outliner *o, const kw_mlir_op *op)
{
    const kw_outline_options *options = o->options;
    return decide(o, KW_PARTITION_ANCHOR, op,
                  options->anchors.count
                      ? is_among(op->name, options->anchors.items, options->anchors.count)
                      : is_among(op->name, default_anchors, KW_COUNT(default_anchors)));
}

/* Such an anchor must not sink, with its call, past what changes that state. */
static bool may_touch_state(const kw_mlir_op *op)
{
    for (int i = 0; i < op->operand_count; i++) {
        if (op->operands[i]->type->kind == KW_MLIR_TYPE_MEMREF)
            return true;
    }
    return within(op, "tosa.variable") || kw_mlir_get(op, "callee") || kw_mlir_get(op, "global");
}

bool kw_outline_trails(kw_outliner *o, const kw_mlir_op *anchor, const kw_mlir_op *op)
{
    /* A transpose farther from the anchor is left to lead the next one. */
    bool by_default = kw_mlir_is(op, "tosa.transpose")
                          ? op->operand_count && kw_mlir_definition(op->operands[0]) == anchor
                          : is_rearrangement(op) || is_elementwise(op);
    return !may_touch_state(anchor) && decide(o, KW_PARTITION_TRAILING, op, by_default);
}

bool kw_outline_leads(kw_outliner *o, const kw_mlir_op *op, const kw_mlir_op *user,
                      bool only_constant)
{
    /* TOSA does not let a shape be a function's argument. */
    if (!strcmp(kw_mlir_result(op, 0)->type->name, "tosa.shape"))
        return can_move(op);
    if (is_constant(op)) {
        bool may_be_large = only_constant || !is_rearrangement(user);
        return decide(o, KW_PARTITION_LEADING, op,
                      is_small(op) || (may_be_large && is_zero(o, op)));
    }
    bool is_cheap = is_rearrangement(op) || (!o->options->trailing_only && is_elementwise(op));
    return !only_constant &&
           decide(o, KW_PARTITION_LEADING, op, is_cheap && !is_rearrangement(user));
}
