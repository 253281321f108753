#include "import/common/fourier.h"

#include "import/common/values.h"

#include <math.h>

/* The real part of exp(2 pi i (step / length + quarters / 4)), from the angle within a quarter
 * turn, so that zeros are exact. */
static kw_expr root_of_unity(kw_dtype type, kw_expr step, kw_expr length, kw_expr quarters)
{
    kw_expr fine = kw_muli(kw_mod(step, length), 4);
    kw_expr angle = kw_div(kw_cast(type, kw_mod(fine, length)), kw_cast(type, length));
    angle = kw_mul(angle, kw_like(angle, M_PI / 2));
    kw_expr quadrant = kw_modi(kw_add(kw_floordiv(fine, length), quarters), 4);
    kw_expr size = kw_select(kw_eqi(kw_modi(quadrant, 2), 0), kw_unary(KW_X_COS, angle),
                             kw_unary(KW_X_SIN, angle));
    return kw_select(kw_within(kw_subi(quadrant, 1), kw_like(step, 2)), kw_neg(size), size);
}

kw_value *kw_fourier(kw_graph *graph, kw_value *x, int axis, kw_expr length, kw_expr bins,
                     bool inverse)
{
    if (!x)
        return NULL;
    int last = kw_rank(x) - 1;
    kw_dtype type = x->type.element, wide = kw_compute_type(type);
    kw_expr parts = kw_extent(x, last), used = kw_min(length, kw_extent(x, axis)), at[2];
    kw_graph_require(graph, kw_within(kw_subi(parts, 1), kw_like(parts, 2)),
                     "the last size of a signal must be 1 or 2");
    x = kw_graph_slice_axis(graph, x, axis, kw_like(used, 0), used);
    if (!(x = kw_graph_move_axis(graph, x, axis, last - 1)))
        return NULL;
    kw_shape table = *KW_SHAPE(kw_mul(used, parts), kw_muli(bins, 2)), shape = x->type.shape;
    kw_shape_vars(&table, at);
    kw_expr step = kw_mul(kw_floordiv(at[0], parts), kw_floordivi(at[1], 2));
    kw_expr weight = root_of_unity(wide, inverse ? step : kw_neg(step), kw_maxi(length, 1),
                                   kw_sub(kw_mod(at[0], parts), kw_modi(at[1], 2)));
    weight = inverse ? kw_div(weight, kw_cast(wide, length)) : weight;
    kw_shape rows = *KW_SHAPE(kw_extent_product(x, 0, last - 1), table.dims[0]);
    kw_value *y = kw_graph_matmul(graph, kw_graph_reshape(graph, x, &rows),
                                  kw_graph_tabulate(graph, NULL, 0, &table, weight), wide);
    shape.dims[last - 1] = bins;
    shape.dims[last] = kw_like(bins, 2);
    y = kw_graph_reshape(graph, kw_graph_cast(graph, y, type), &shape);
    return kw_graph_move_axis(graph, y, last - 1, axis);
}
