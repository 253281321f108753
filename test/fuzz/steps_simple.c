/* Steps that add elementwise and movement operators. */
#include "generator.h"

#include <math.h>

static const fuzz_value none = {0};

static fuzz_value moved(fuzz_value x, kw_value *value)
{
    x.value = value;
    return x;
}

fuzz_value fuzz_unary(fuzz_case *c, fuzz_value x)
{
    kw_scalar_op op = ONE_OF(KW_X_NEG, KW_X_ABS, KW_X_NOT, KW_X_CLZ, KW_X_POPCOUNT, KW_X_MAX,
                             KW_X_MAX, KW_X_MIN, KW_X_ADD, KW_X_MUL);
    kw_expr a = kw_value_arg(x.value, 0);
    if (!kw_scalar_op_accepts(op, a->type))
        return none;
    kw_expr constant = kw_cast(a->type, kw_index(c->pool, DRAW(-2, 2)));
    kw_value *y = kw_graph_map(c->graph, &x.value, 1, kw_apply(op, (kw_expr[]){a, constant}));
    return fuzz_rounded(y, op == KW_X_MUL ? 2 * x.bound : x.bound + 2, 2 * x.error, 1);
}

/* An operand that broadcasts against x, perhaps an earlier value with its error. */
static fuzz_value companion(fuzz_case *c, fuzz_value x)
{
    kw_type type = x.value->type;
    fuzz_value *earlier = &c->values.items[DRAW(0, c->values.count - 1)];
    bool fits = earlier->value->type.element == type.element && earlier->bound < 200 &&
                kw_rank(earlier->value) == type.shape.rank;
    for (int d = 0; fits && d < type.shape.rank; d++)
        fits = kw_extent(earlier->value, d) == type.shape.dims[d] || kw_is(type.shape.dims[d], 1);
    if (fits && earlier->value != x.value) {
        earlier->is_used = true;
        return *earlier;
    }
    bool broadcasts = CHANCE(50);
    int dropped = broadcasts && CHANCE(50) ? DRAW(0, type.shape.rank) : 0;
    type.shape.rank -= dropped;
    for (int d = 0; d < type.shape.rank; d++) {
        kw_expr size = kw_extent(x.value, d + dropped);
        if (broadcasts && CHANCE(40))
            size = CHANCE(70) ? kw_index(c->pool, 1) : fuzz_extent(c, 1);
        type.shape.dims[d] = fuzz_size(c, size) == 1 ? size : kw_extent(x.value, d + dropped);
    }
    return fuzz_partner(c, type);
}

fuzz_value fuzz_binary(fuzz_case *c, fuzz_value x)
{
    kw_scalar_op op =
        CHANCE(60) ? ONE_OF(KW_X_ADD, KW_X_ADD, KW_X_SUB, KW_X_MUL) : DRAW(KW_X_ADD, KW_X_EQ);
    kw_dtype type = x.value->type.element;
    if (!kw_scalar_op_accepts(op, type) ||
        (kw_is_float(type) && (op == KW_X_DIV || op == KW_X_REM)))
        return none;
    fuzz_value y = companion(c, x);
    if (kw_is_comparison(op) && x.error + y.error > 0)
        return none;
    kw_value *z = CHANCE(50) ? kw_graph_binary(c->graph, op, x.value, y.value)
                             : kw_graph_binary(c->graph, op, y.value, x.value);
    if (op == KW_X_MUL)
        return fuzz_rounded(z, x.bound * y.bound, x.error * y.bound + y.error * (x.bound + x.error),
                            1);
    return fuzz_rounded(z, x.bound + y.bound, x.error + y.error, 1);
}

/* Functions whose slope is below 2. */
fuzz_value fuzz_function(fuzz_case *c, fuzz_value x)
{
    kw_expr a = kw_value_arg(x.value, 0), body;
    if (!kw_is_float(a->type))
        return none;
    kw_scalar_op op = ONE_OF(KW_X_TANH, KW_X_ERF, KW_X_SIGMOID, KW_X_GELU, KW_X_EXP, KW_X_LOG,
                             KW_X_SQRT, KW_X_DIV, KW_X_SIN, KW_X_ATAN);
    kw_expr above_one = kw_addi(kw_unary(KW_X_ABS, a), 1);
    double bound = 2;
    if (op == KW_X_DIV) {
        body = kw_div(a, above_one);
    } else if (op == KW_X_EXP) {
        body = kw_unary(op, kw_neg(above_one));
    } else {
        body = kw_unary(op, op == KW_X_LOG || op == KW_X_SQRT ? above_one : a);
        bound += op == KW_X_LOG || op == KW_X_SQRT ? sqrt(x.bound) : op == KW_X_GELU ? x.bound : 0;
    }
    double epsilon = fuzz_epsilon(a->type);
    return fuzz_rounded(kw_graph_map(c->graph, &x.value, 1, body), bound,
                        2 * x.error + 2 * bound * epsilon, 16);
}

fuzz_value fuzz_choice(fuzz_case *c, fuzz_value x)
{
    fuzz_value y = companion(c, x), mask = fuzz_partner(c, (kw_type){KW_BOOL, y.value->type.shape});
    return fuzz_rounded(kw_graph_select(c->graph, mask.value, x.value, y.value),
                        fmax(x.bound, y.bound), fmax(x.error, y.error), 0);
}

fuzz_value fuzz_cast(fuzz_case *c, fuzz_value x)
{
    kw_dtype from = x.value->type.element, to = fuzz_dtype(c);
    if (from == to || (!kw_is_float(to) && x.error > 0))
        return none;
    if (kw_is_float(to) && !kw_is_float(from))
        return fuzz_conform(c, x, (kw_type){to, x.value->type.shape});
    return fuzz_rounded(kw_graph_cast(c->graph, x.value, to), x.bound, x.error, 1);
}

/* Merges neighbouring dimensions and splits constant ones, so that the two may cut across. */
fuzz_value fuzz_reshape(fuzz_case *c, fuzz_value x)
{
    kw_shape shape = {0};
    for (int d = 0; d < kw_rank(x.value); d++) {
        kw_expr size = kw_extent(x.value, d);
        if (d + 1 < kw_rank(x.value) && CHANCE(45))
            size = kw_mul(size, kw_extent(x.value, ++d));
        int factor = DRAW(1, 8);
        while (!kw_is(kw_modi(size, factor), 0))
            factor--;
        if (shape.rank + kw_rank(x.value) - d < 6 && CHANCE(factor > 1 ? 60 : 15)) {
            bool leads = CHANCE(50);
            shape.dims[shape.rank + !leads] = kw_index(c->pool, factor);
            shape.dims[shape.rank + leads] = kw_floordivi(size, factor);
            shape.rank += 2;
        } else {
            shape.dims[shape.rank++] = size;
        }
    }
    if (shape.rank > 1 && CHANCE(15)) {
        kw_expr first = shape.dims[0];
        shape.dims[0] = shape.dims[shape.rank - 1];
        shape.dims[shape.rank - 1] = first;
    }
    return moved(x, kw_graph_reshape(c->graph, x.value, &shape));
}

fuzz_value fuzz_transpose(fuzz_case *c, fuzz_value x)
{
    int order[KW_MAX_RANK] = {0};
    for (int d = 0; d < kw_rank(x.value); d++) {
        int other = DRAW(0, d);
        order[d] = order[other];
        order[other] = d;
    }
    return kw_rank(x.value) < 2 ? none : moved(x, kw_graph_transpose(c->graph, x.value, order));
}

fuzz_value fuzz_slice(fuzz_case *c, fuzz_value x)
{
    kw_expr starts[KW_MAX_RANK], steps[KW_MAX_RANK];
    kw_shape shape = x.value->type.shape;
    for (int d = 0; d < shape.rank; d++) {
        int size = (int)fuzz_size(c, shape.dims[d]), step = 1, start = 0;
        if (size > 1 && CHANCE(55)) {
            step = ONE_OF(1, 1, 1, 2, 3, 5, -1, -2);
            start = DRAW(0, size / 2);
            kw_expr span = kw_subi(shape.dims[d], start + DRAW(0, (size - start) / 2));
            shape.dims[d] = kw_ceildiv(span, kw_index(c->pool, step < 0 ? -step : step));
        }
        steps[d] = step == 1 ? kw_index(c->pool, 1) : fuzz_number(c, step);
        starts[d] = step < 0 ? kw_subi(kw_extent(x.value, d), start + 1) : fuzz_number(c, start);
    }
    return shape.rank ? moved(x, kw_graph_slice(c->graph, x.value, starts, steps, &shape)) : none;
}

fuzz_value fuzz_pad(fuzz_case *c, fuzz_value x)
{
    kw_pad_mode mode = CHANCE(60) ? KW_PAD_CONSTANT : DRAW(KW_PAD_EDGE, KW_PAD_WRAP);
    kw_expr amounts[2][KW_MAX_RANK];
    if (!kw_rank(x.value) || (mode != KW_PAD_CONSTANT && fuzz_count(c, &x.value->type.shape) == 0))
        return none;
    for (int d = 0; d < kw_rank(x.value); d++) {
        int least = fuzz_size(c, kw_extent(x.value, d)) > 3 ? -1 : 0;
        for (int side = 0; side < 2; side++)
            amounts[side][d] = CHANCE(50) ? kw_index(c->pool, 0) : fuzz_number(c, DRAW(least, 3));
    }
    kw_value *fill =
        CHANCE(50) ? fuzz_source(c, (kw_type){.element = x.value->type.element}, 0, 3).value : NULL;
    x.bound = fmax(x.bound, 3);
    return moved(x, kw_graph_pad(c->graph, x.value, amounts[0], amounts[1], mode, fill));
}

fuzz_value fuzz_concat(fuzz_case *c, fuzz_value x)
{
    if (!kw_rank(x.value))
        return none;
    int axis = DRAW(0, kw_rank(x.value) - 1), count = DRAW(2, 4), own = DRAW(0, count - 1);
    kw_value *parts[4];
    for (int i = 0; i < count; i++) {
        kw_type type = x.value->type;
        if (CHANCE(60))
            type.shape.dims[axis] = fuzz_extent(c, (int)fuzz_size(c, type.shape.dims[axis]) + 2);
        parts[i] = i == own || CHANCE(15) ? x.value : fuzz_partner(c, type).value;
    }
    x.bound = fmax(x.bound, 4);
    return moved(x, kw_graph_concat(c->graph, parts, count, axis));
}

fuzz_value fuzz_broadcast(fuzz_case *c, fuzz_value x)
{
    kw_value *y = x.value;
    if (kw_rank(y) < 5)
        y = kw_graph_unsqueeze(c->graph, y, 1U << DRAW(0, kw_rank(y)));
    kw_shape shape = y->type.shape;
    for (int d = 0; d < shape.rank; d++)
        shape.dims[d] = kw_is(shape.dims[d], 1) ? fuzz_extent(c, 9) : shape.dims[d];
    return moved(x, kw_graph_broadcast(c->graph, y, &shape));
}

fuzz_value fuzz_gather(fuzz_case *c, fuzz_value x)
{
    if (!kw_rank(x.value) || fuzz_count(c, &x.value->type.shape) == 0)
        return none;
    int axis = DRAW(0, kw_rank(x.value) - 1), size = (int)fuzz_size(c, kw_extent(x.value, axis));
    kw_type type = {.element = CHANCE(50) ? KW_I32 : KW_I64};
    for (int rank = DRAW(0, kw_rank(x.value) < 5 ? 2 : 1); type.shape.rank < rank;)
        type.shape.dims[type.shape.rank++] = fuzz_extent(c, rank == 1 ? size + 3 : 5);
    bool from_end = CHANCE(50);
    kw_value *indices = fuzz_source(c, type, from_end ? -size : 0, size - 1).value;
    return moved(x, kw_graph_gather(c->graph, x.value, indices, axis, from_end));
}
