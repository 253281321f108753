#include "import/common/quantize.h"

#include "import/common/values.h"

#include <float.h>

kw_value *kw_round_to_integer(kw_graph *graph, kw_value *x, kw_value *zero_point, kw_dtype type,
                              kw_rounding rounding)
{
    if (!x)
        return NULL;
    kw_expr body =
        kw_round_to_level(kw_value_arg(x, 0), zero_point ? kw_value_arg(zero_point, 1) : NULL,
                          (kw_levels){.type = type, .rounding = rounding});
    return kw_graph_map(graph, (kw_value *[]){x, zero_point}, zero_point ? 2 : 1, body);
}

kw_levels kw_levels_of(kw_dtype type, int bits)
{
    int64_t count = INT64_C(1) << bits, low = kw_is_signed(type) ? -count / 2 : 0;
    return (kw_levels){.type = type, .low = low, .high = low + count - 1};
}

/* Finds the first known element that is not within the bounds. Returns its place for a message, or
 * NULL if there is none. */
static const char *find_outside(kw_graph *graph, const kw_value *x, double least, double most,
                                double *out_value)
{
    const void *data = x ? kw_value_data(x) : NULL;
    kw_expr uniform = x && !data ? kw_value_uniform(x) : NULL;
    int64_t count = data ? kw_static_count(&x->type.shape) : uniform && kw_is_const(uniform);
    for (int64_t i = 0; i < count; i++) {
        kw_dtype type = x->type.element;
        *out_value =
            kw_scalar_to_double(type, data ? kw_scalar_load(type, data, i) : uniform->value);
        if (!(*out_value >= least && *out_value <= most))
            return count > 1 ? kw_format(graph->arena, " number %" PRId64, i) : "";
    }
    return NULL;
}

bool kw_check_quantization(kw_graph *graph, const kw_quantization *quantization)
{
    const kw_quantization *q = quantization;
    kw_dtype type = q->levels.type;
    int bits = q->bits ? q->bits : 8 * kw_dtype_size(type);
    if (kw_is_float(type) || type == KW_BOOL || bits < 2 || bits > 32)
        return kw_graph_fail(graph, KW_INVALID_MODEL,
                             "%s: its storage type is %s, and must be an integer of 2 to 32 bits",
                             q->tensor,
                             q->bits ? kw_format(graph->arena, "i%d", bits) : kw_dtype_name(type));
    kw_levels all = kw_levels_of(type, bits), own = q->levels;
    if ((own.low || own.high) && (own.low >= own.high || own.low < all.low || own.high > all.high))
        return kw_graph_fail(graph, KW_INVALID_MODEL,
                             "%s: its storage range is %" PRId64 " to %" PRId64
                             ", and must rise within %" PRId64 " to %" PRId64,
                             q->tensor, own.low, own.high, all.low, all.high);
    double value;
    const char *place = find_outside(
        graph, q->scale, q->takes_any_finite_scale ? -DBL_MAX : DBL_TRUE_MIN, DBL_MAX, &value);
    if (place)
        return kw_graph_fail(graph, KW_INVALID_MODEL, "%s: its scale%s is %g, and must be %s",
                             q->tensor, place, value,
                             q->takes_any_finite_scale ? "finite" : "positive and finite");
    place = find_outside(graph, q->zero_point, (double)all.low, (double)all.high, &value);
    if (place)
        return kw_graph_fail(graph, KW_INVALID_MODEL,
                             "%s: its zero point%s is %.0f, and must be from %" PRId64
                             " to %" PRId64,
                             q->tensor, place, value, all.low, all.high);
    return !kw_graph_failed(graph);
}

static bool require_entries(kw_graph *graph, const char *tensor, kw_expr given, kw_expr needed,
                            int axis)
{
    const char *message = kw_format(
        graph->arena, "%s: it has %s scales or zero points along axis %d, and needs %s", tensor,
        kw_expr_string(graph->arena, given), axis, kw_expr_string(graph->arena, needed));
    if (kw_is(kw_eq(given, needed), 0))
        return kw_graph_fail(graph, KW_INVALID_MODEL, "%s", message);
    return kw_graph_require(graph, kw_eq(given, needed), "%s", message);
}

kw_value *kw_spread_along(kw_graph *graph, const char *tensor, kw_value *list, const kw_value *x,
                          int64_t axis)
{
    if (!list || !x)
        return NULL;
    int rank = kw_rank(x);
    if (kw_rank(list) != 1)
        return kw_graph_fail(graph, KW_INVALID_MODEL,
                             "%s: its scales or zero points are %s, and must be one or a list",
                             tensor, kw_type_string(graph->arena, &list->type));
    if (axis < -rank || axis >= rank)
        return kw_graph_fail(graph, KW_INVALID_MODEL,
                             "%s: it is quantized along axis %" PRId64 ", and has rank %d", tensor,
                             axis, rank);
    int d = (int)(axis < 0 ? axis + rank : axis);
    return require_entries(graph, tensor, kw_extent(list, 0), kw_extent(x, d), d)
               ? kw_align_at(graph, list, d, rank)
               : NULL;
}

kw_value *kw_spread_blocks(kw_graph *graph, const char *tensor, kw_value *table,
                           const kw_shape *shape, const int64_t *blocks)
{
    if (!table)
        return NULL;
    if (kw_rank(table) != shape->rank)
        return kw_graph_fail(graph, KW_INVALID_MODEL,
                             "%s: its blocks' scales or zero points are %s, and must have rank %d",
                             tensor, kw_type_string(graph->arena, &table->type), shape->rank);
    kw_expr at[KW_MAX_RANK];
    kw_shape_vars(shape, at);
    for (int d = 0; d < shape->rank; d++) {
        kw_expr block = kw_index(graph->pool, blocks[d] ? blocks[d] : 1);
        if (!require_entries(graph, tensor, kw_extent(table, d),
                             blocks[d] ? kw_ceildiv(shape->dims[d], block) : block, d))
            return NULL;
        at[d] = blocks[d] ? kw_floordiv(at[d], block) : kw_like(block, 0);
    }
    return kw_graph_tabulate(graph, &table, 1, shape, kw_read(table, 0, at));
}

const void *kw_unpack_bits(kw_arena *arena, const uint8_t *packed, int64_t count, int bits,
                           bool is_signed)
{
    uint8_t *data = kw_alloc(arena, (size_t)count, 1);
    int sign = is_signed ? 1 << (bits - 1) : 0;
    for (int64_t i = 0; i < count; i++) {
        int field = packed[i * bits / 8] >> (i * bits % 8) & ((1 << bits) - 1);
        data[i] = (uint8_t)((field ^ sign) - sign);
    }
    return data;
}
