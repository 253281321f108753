/* Softmax and normalisation, where they arrive as reductions and single elementwise operations. */
#include "passes/passes.h"

/* Looks through reshapes that come back to the shape that they started from. */
static const kw_node *source(const kw_value *value)
{
    const kw_value *start = value;
    while (start->node->op == KW_OP_RESHAPE)
        start = start->node->inputs.items[0];
    return (kw_shape_equal(&start->type.shape, &value->type.shape) ? start : value)->node;
}

/* An operand of a single operation: a tensor, or else an expression over symbols. */
typedef struct operand {
    const kw_value *value;
    kw_expr known;
} operand;

static bool match(const kw_value *value, kw_scalar_op op, operand *out_operands)
{
    const kw_node *node = value ? source(value) : NULL;
    if (!node || node->op != KW_OP_MAP || node->attrs.body->op != op)
        return false;
    for (int i = 0; i < node->attrs.body->count; i++) {
        kw_expr e = node->attrs.body->args[i];
        if (e->op != KW_X_ARG && e->contents & KW_HAS_ARG)
            return false;
        out_operands[i] = e->op == KW_X_ARG ? (operand){node->inputs.items[e->value.i], NULL}
                                            : (operand){NULL, e};
    }
    return true;
}

/* What a reduction by `op` reduces, or NULL. */
static const kw_value *reduced(const kw_value *value, kw_scalar_op op, unsigned *out_axes)
{
    const kw_node *node = value ? source(value) : NULL;
    if (!node || node->op != KW_OP_REDUCE || node->attrs.combiner != op)
        return NULL;
    *out_axes = node->attrs.axes;
    return node->inputs.items[0];
}

static const kw_value *averaged(const kw_value *value, unsigned *out_axes)
{
    operand parts[3];
    bool divides = match(value, KW_X_DIV, parts);
    const kw_value *x = divides || match(value, KW_X_MUL, parts)
                            ? reduced(parts[0].value, KW_X_ADD, out_axes)
                            : NULL;
    if (!x || !parts[1].known || !kw_is_float(x->type.element))
        return NULL;
    kw_expr count = kw_index(x->pool, 1);
    for (int d = 0; d < kw_rank(x); d++)
        count = *out_axes & 1U << d ? kw_mul(count, kw_extent(x, d)) : count;
    count = kw_cast(x->type.element, count);
    return parts[1].known == (divides ? count : kw_div(kw_like(count, 1), count)) ? x : NULL;
}

/* a / b, also as a * (1 / b). */
static bool match_quotient(const kw_value *value, operand *out_operands)
{
    operand factors[3], inverse[3];
    if (match(value, KW_X_DIV, out_operands))
        return out_operands[0].value && out_operands[1].value;
    for (int i = 0; i < 2 && match(value, KW_X_MUL, factors); i++) {
        if (match(factors[i].value, KW_X_DIV, inverse) && inverse[0].known &&
            inverse[0].known == kw_like(inverse[0].known, 1)) {
            out_operands[0] = factors[!i];
            out_operands[1] = inverse[1];
            return out_operands[0].value && out_operands[1].value;
        }
    }
    return false;
}

/* exp(x - max x) / sum exp(x - max x) */
static kw_value *find_softmax(kw_rebuilder *rebuilder, const operand *quotient)
{
    operand power[3], shifted[3];
    unsigned sum_axes, max_axes;
    if (reduced(quotient[1].value, KW_X_ADD, &sum_axes) != quotient[0].value ||
        !match(quotient[0].value, KW_X_EXP, power) || !match(power[0].value, KW_X_SUB, shifted) ||
        !shifted[0].value || reduced(shifted[1].value, KW_X_MAX, &max_axes) != shifted[0].value ||
        sum_axes != max_axes)
        return NULL;
    return kw_graph_softmax(rebuilder->graph, kw_rebuilt(rebuilder, shifted[0].value), sum_axes, 0);
}

/* d / sqrt(mean(d * d) + epsilon), where d is x - mean x, or x itself. */
static kw_value *find_normalisation(kw_rebuilder *rebuilder, const operand *quotient)
{
    operand root[3], guarded[3], square[3], centred[3];
    unsigned axes, mean_axes;
    const kw_value *d = quotient[0].value;
    if (!match(quotient[1].value, KW_X_SQRT, root) || !match(root[0].value, KW_X_ADD, guarded) ||
        !guarded[1].known || !kw_is_const(guarded[1].known) ||
        !match(averaged(guarded[0].value, &axes), KW_X_MUL, square) || square[0].value != d ||
        square[1].value != d)
        return NULL;
    bool is_centred = match(d, KW_X_SUB, centred) && centred[0].value &&
                      averaged(centred[1].value, &mean_axes) == centred[0].value &&
                      mean_axes == axes;
    return kw_graph_normalize(rebuilder->graph,
                              kw_rebuilt(rebuilder, is_centred ? centred[0].value : d), axes,
                              guarded[1].known->value.f, is_centred ? 0 : KW_NORMALIZE_RMS);
}

static kw_value *recognise(kw_rebuilder *rebuilder, const kw_node *node)
{
    operand quotient[3];
    if (node->op != KW_OP_MAP || !kw_is_float(node->results.items[0]->type.element) ||
        !match_quotient(node->results.items[0], quotient))
        return NULL;
    kw_value *softmax = find_softmax(rebuilder, quotient);
    return softmax ? softmax : find_normalisation(rebuilder, quotient);
}

kw_graph *kw_recognise_reductions(const kw_graph *graph, const kw_pass_settings *settings,
                                  kw_diag *diag)
{
    return kw_rebuild_graph(&(kw_rebuilder){.replace = settings->exact ? NULL : recognise}, graph,
                            diag);
}
