/* PyTorch's rules for operands that differ in element type or in shape. */
#include "import/mlir/torch/torch.h"

static const kw_dtype no_type = KW_DTYPE_COUNT;

static int category(kw_dtype type)
{
    return type == no_type ? -1 : type == KW_BOOL ? 0 : kw_is_float(type) ? 2 : 1;
}

static kw_dtype wider(kw_dtype a, kw_dtype b)
{
    if (a == b || category(a) != category(b))
        return category(a) > category(b) ? a : b;
    kw_dtype large = kw_dtype_size(a) > kw_dtype_size(b) ? a : b, small = large == a ? b : a;
    bool is_tie = kw_dtype_size(a) == kw_dtype_size(b);
    if (kw_is_float(a))
        return is_tie ? KW_F32 : large;
    if (!is_tie && (kw_is_signed(large) || !kw_is_signed(small)))
        return large;
    return kw_integer_type((int)kw_min64(2 * (int64_t)kw_dtype_size(large), 8), true);
}

/* Tensors of rank 0 count only if they are of a higher category than those with dimensions, and
 * numbers only if they are above both. */
kw_dtype kw_torch_promote(const kw_torch_value *values, int count)
{
    kw_dtype classes[] = {no_type, no_type, no_type}, result = no_type;
    for (int i = 0; i < count; i++) {
        const kw_value *x = values[i].tensor;
        if (!x)
            continue;
        bool is_number = values[i].kind == KW_TORCH_NUMBER;
        kw_dtype *class = &classes[is_number ? 2 : kw_rank(x) == values[i].is_complex];
        *class =
            wider(*class, is_number && kw_is_float(x->type.element) ? KW_F32 : x->type.element);
    }
    for (int i = 0; i < KW_COUNT(classes); i++)
        result = category(classes[i]) > category(result) ? classes[i] : result;
    return result;
}

kw_dtype kw_torch_declared(kw_torch_op *t, kw_dtype fallback)
{
    const kw_mlir_type *type = t->m->op->result_count ? kw_mlir_result(t->m->op, 0)->type : NULL;
    return type && kw_mlir_is_shaped(type) && type->element->kind != KW_MLIR_TYPE_NONE
               ? kw_mlir_dtype(t->m, type)
               : fallback;
}

/* x with the sizes of `shape` wherever its own are not 1. */
static kw_value *respell(kw_torch_op *t, kw_value *x, const kw_shape *shape, int kept)
{
    kw_type type = x->type;
    for (int d = kw_rank(x) - kept - 1, e = shape->rank - 1; d >= 0 && e >= 0; d--, e--) {
        kw_expr own = type.shape.dims[d], wanted = shape->dims[e];
        if (kw_is(own, 1) || own == wanted)
            continue;
        kw_graph_require(t->graph, kw_eq(own, wanted), "sizes %s and %s %s",
                         kw_expr_string(t->m->arena, own), kw_expr_string(t->m->arena, wanted),
                         kw_is_const(own) && kw_is_const(wanted)
                             ? "do not broadcast"
                             : "differ, and a symbolic size broadcasts only with "
                               "--strict-symbolic-shapes=false");
        type.shape.dims[d] = wanted;
    }
    return kw_mlir_conform(t->m, x, &type);
}

static kw_expr simpler(kw_expr a, kw_expr b)
{
    if (kw_is(a, 1) || kw_is(b, 1))
        return kw_is(a, 1) ? b : a;
    if (kw_is_const(a) || kw_is_const(b))
        return kw_is_const(a) ? a : b;
    return b->depth < a->depth || (b->depth == a->depth && b->id < a->id) ? b : a;
}

kw_shape kw_torch_broadcast(kw_torch_op *t, kw_value **values, int count, int kept)
{
    bool is_strict = t->m->import->options->strict_symbolic_shapes;
    kw_shape shape = {0};
    for (int i = 0; i < count; i++) {
        kw_shape own = kw_torch_need(t, values[i])->type.shape;
        own.rank = (int)kw_max64(own.rank - kept, 0);
        if (!is_strict) {
            kw_graph_broadcast_shapes(t->graph, &shape, &own);
            continue;
        }
        kw_shape other = own.rank > shape.rank ? shape : own;
        shape = own.rank > shape.rank ? own : shape;
        for (int d = 0, e = shape.rank - other.rank; d < other.rank; d++, e++)
            shape.dims[e] = simpler(shape.dims[e], other.dims[d]);
    }
    for (int i = 0; is_strict && i < count; i++)
        values[i] = respell(t, values[i], &shape, kept);
    kw_mlir_check(t->m);
    return shape;
}

kw_value *kw_torch_broadcast_to(kw_torch_op *t, kw_value *x, const kw_shape *shape)
{
    if (t->m->import->options->strict_symbolic_shapes)
        x = respell(t, kw_torch_need(t, x), shape, 0);
    return kw_torch_need(t, kw_graph_broadcast(t->graph, x, shape));
}

kw_value *kw_torch_binary(kw_torch_op *t, kw_scalar_op op, kw_value *a, kw_value *b)
{
    kw_torch_need(t, a);
    if (!b)
        return a;
    kw_value *operands[] = {a, kw_graph_cast(t->graph, b, a->type.element)};
    kw_torch_broadcast(t, operands, 2, 0);
    op = a->type.element == KW_BOOL && op == KW_X_MUL ? KW_X_AND : op;
    return kw_torch_need(t, kw_graph_binary(t->graph, op, operands[0], operands[1]));
}
