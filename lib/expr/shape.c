#include "expr/shape.h"

kw_shape kw_shape_of(kw_pool *pool, const int64_t *sizes, int rank)
{
    assert(rank <= KW_MAX_RANK);
    kw_shape shape = {.rank = rank};
    for (int d = 0; d < rank; d++)
        shape.dims[d] = kw_index(pool, sizes[d]);
    return shape;
}

bool kw_shape_equal(const kw_shape *a, const kw_shape *b)
{
    return a->rank == b->rank && !memcmp(a->dims, b->dims, (size_t)a->rank * sizeof(kw_expr));
}

bool kw_shape_is_static(const kw_shape *shape)
{
    return kw_static_count(shape) >= 0;
}

int64_t kw_static_count(const kw_shape *shape)
{
    int64_t count = 1;
    for (int d = 0; d < shape->rank; d++) {
        if (!kw_is_const(shape->dims[d]))
            return -1;
        if (__builtin_mul_overflow(count, shape->dims[d]->value.i, &count))
            count = INT64_MAX;
    }
    return count;
}

kw_expr kw_shape_count(kw_pool *pool, const kw_shape *shape)
{
    kw_expr count = kw_index(pool, 1);
    for (int d = 0; d < shape->rank; d++)
        count = kw_mul(count, shape->dims[d]);
    return count;
}

kw_expr kw_type_bytes(kw_pool *pool, const kw_type *type)
{
    return kw_muli(kw_shape_count(pool, &type->shape), kw_dtype_size(type->element));
}

kw_shape kw_rewrite_shape(kw_rewriter *rewriter, const kw_shape *shape)
{
    kw_shape result = {.rank = shape->rank};
    for (int d = 0; d < shape->rank; d++)
        result.dims[d] = kw_rewrite(rewriter, shape->dims[d]);
    return result;
}

kw_expr kw_flatten(kw_pool *pool, const kw_shape *shape, const kw_expr *subscripts)
{
    kw_expr offset = kw_index(pool, 0);
    for (int d = 0; d < shape->rank; d++)
        offset = kw_add(kw_mul(offset, shape->dims[d]), subscripts[d]);
    return offset;
}

void kw_unflatten(const kw_shape *shape, kw_expr offset, kw_expr *out_subscripts)
{
    int first = 0;
    while (first < shape->rank - 1 && kw_is(shape->dims[first], 1))
        out_subscripts[first++] = kw_like(offset, 0);
    for (int d = shape->rank - 1; d > first; d--) {
        out_subscripts[d] = kw_mod(offset, shape->dims[d]);
        offset = kw_floordiv(offset, shape->dims[d]);
    }
    if (shape->rank)
        out_subscripts[first] = kw_is(shape->dims[first], 1) ? kw_like(offset, 0) : offset;
}

kw_expr kw_in_bounds(kw_pool *pool, const kw_shape *shape, const kw_expr *subscripts)
{
    kw_expr inside = kw_bool(pool, true);
    for (int d = 0; d < shape->rank; d++)
        inside =
            kw_and(inside, kw_is(shape->dims[d], 0) ? kw_bool(pool, false)
                                                    : kw_within(subscripts[d], shape->dims[d]));
    return inside;
}

kw_expr kw_load_at(kw_pool *pool, const kw_type *type, int slot, const kw_expr *subscripts)
{
    return kw_load(pool, type->element, slot, NULL, subscripts, type->shape.rank);
}

kw_expr kw_load_or(kw_pool *pool, const kw_type *type, int slot, const kw_expr *subscripts,
                   kw_expr fill)
{
    kw_expr inside = kw_in_bounds(pool, &type->shape, subscripts);
    kw_expr value = kw_load(pool, type->element, slot, inside, subscripts, type->shape.rank);
    return fill ? kw_select(inside, value, fill) : value;
}

const char *kw_type_string(kw_arena *arena, const kw_type *type)
{
    kw_text text = {.arena = arena};
    for (int d = 0; d < type->shape.rank; d++) {
        kw_expr dim = type->shape.dims[d];
        kw_print(&text, kw_is_const(dim) ? "%sx" : "{%s}x", kw_expr_string(arena, dim));
    }
    kw_print(&text, "%s", kw_dtype_name(type->element));
    return kw_text_string(&text);
}
