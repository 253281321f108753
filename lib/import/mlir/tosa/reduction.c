/* Reductions along an axis, and pooling. */
#include "import/mlir/tosa/tosa.h"

#include <math.h>

/* Over a window, or without one over `axes`. */
static kw_value *combine(kw_mlir_importer *m, kw_scalar_op op, kw_value *x, unsigned axes,
                         const kw_window *window)
{
    return kw_mlir_checked(m, window ? kw_graph_pool(m->graph, op, x, window)
                                     : kw_graph_reduce(m->graph, op, x, axes));
}

/* Where NaN is ignored, the result is NaN only if every element is. */
static kw_value *combine_by_mode(kw_mlir_importer *m, kw_scalar_op op, kw_value *x, unsigned axes,
                                 const kw_window *window)
{
    if ((op != KW_X_MIN && op != KW_X_MAX) || !kw_tosa_ignores_nan(m) ||
        !kw_is_float(x->type.element))
        return combine(m, op, x, axes, window);
    kw_expr element = kw_value_arg(x, 0), missing = kw_is_nan(element);
    kw_expr neutral = kw_identity(m->pool, op, element->type);
    kw_value *numbers = kw_graph_map(m->graph, &x, 1, kw_select(missing, neutral, element));
    kw_value *parts[] = {
        combine(m, op, numbers, axes, window),
        combine(m, KW_X_AND, kw_graph_map(m->graph, &x, 1, missing), axes, window),
    };
    return kw_graph_map(m->graph, parts, 2,
                        kw_select(kw_value_arg(parts[1], 1), kw_like(element, NAN), element));
}

void kw_tosa_reduce(kw_mlir_importer *m, const kw_mlir_op *op)
{
    (void)op;
    kw_value *x = kw_tosa_operand(m, 0, *(const int *)m->row->data, -1);
    /* MLIR lets axis 0 stand for a scalar. */
    unsigned axes =
        kw_rank(x) == 0 && kw_mlir_integer_attribute(m, "axis") == 0 ? 0 : 1U << kw_tosa_axis(m, x);
    kw_mlir_bind_result(m, 0,
                        axes ? combine_by_mode(m, (kw_scalar_op)m->row->code, x, axes, NULL) : x);
}

void kw_tosa_argmax(kw_mlir_importer *m, const kw_mlir_op *op)
{
    (void)op;
    kw_value *x = kw_tosa_operand(m, 0, KW_ON_NUMBER, -1);
    int axis = kw_tosa_axis(m, x);
    x = kw_graph_argmax(m->graph, x, axis, kw_tosa_ignores_nan(m) ? KW_ARGMAX_IGNORE_NAN : 0);
    x = kw_graph_cast(m->graph, x, kw_tosa_result_element(m, KW_ON_INTEGER));
    kw_mlir_bind_result(m, 0, kw_graph_squeeze(m->graph, x, 1U << axis));
}

static kw_window pool_window(kw_mlir_importer *m)
{
    kw_window window = kw_tosa_window(m, 2, false);
    const int64_t *kernel = kw_tosa_numbers(m, "kernel", 2, 1);
    for (int d = 0; d < 2; d++) {
        struct kw_window_axis *axis = &window.axes[d];
        if (kw_max64(axis->before->value.i, axis->after->value.i) >= kernel[d])
            kw_mlir_invalid(m, "`pad` must be less than `kernel`, or a window would be empty");
        axis->size = kw_index(m->pool, kernel[d]);
    }
    return window;
}

void kw_tosa_max_pool(kw_mlir_importer *m, const kw_mlir_op *op)
{
    (void)op;
    kw_value *x = kw_tosa_operand(m, 0, KW_ON_NUMBER, 4);
    kw_window window = pool_window(m);
    kw_mlir_bind_result(m, 0, combine_by_mode(m, KW_X_MAX, x, 0, &window));
}

/* How many elements of x lie in each window, in a shape that broadcasts to the result's. */
static kw_value *window_counts(kw_mlir_importer *m, const kw_value *x, const kw_window *window)
{
    kw_expr one = kw_index(m->pool, 1), count = one;
    kw_shape shape = {4, {one, one, one, one}};
    for (int d = 1; d <= 2; d++) {
        const struct kw_window_axis *axis = &window->axes[d - 1];
        kw_expr inside = axis->size;
        if (!kw_is(axis->before, 0) || !kw_is(axis->after, 0)) {
            shape.dims[d] = kw_window_steps(axis, kw_extent(x, d));
            kw_expr first = kw_sub(kw_muli(kw_var(d, shape.dims[d]), axis->stride), axis->before);
            inside = kw_sub(kw_min(kw_add(first, axis->size), kw_extent(x, d)), kw_maxi(first, 0));
        }
        count = kw_mul(count, inside);
    }
    return kw_mlir_checked(m, kw_graph_tabulate(m->graph, NULL, 0, &shape, kw_cast(KW_I32, count)));
}

/* Divides as the specification does, by a multiplier and a shift from its reciprocal_scale. */
static kw_value *divide_integers(kw_mlir_importer *m, kw_value *sums, kw_value *counts)
{
    kw_expr count = kw_value_arg(counts, 0);
    kw_expr bits = kw_sub(kw_like(count, 32), kw_unary(KW_X_CLZ, kw_subi(count, 1)));
    kw_expr numerator = kw_shl(kw_number(m->pool, KW_I64, (1 << 30) + 1), kw_cast(KW_I64, bits));
    kw_expr multiplier = kw_cast(KW_I32, kw_div(numerator, kw_cast(KW_I64, count)));
    kw_value *inputs[] = {sums, kw_graph_map(m->graph, &counts, 1, multiplier),
                          kw_graph_map(m->graph, &counts, 1, kw_addi(bits, 30))};
    kw_expr mean = kw_tosa_scale(kw_value_arg(sums, 0), kw_arg(m->pool, KW_I32, 1),
                                 kw_arg(m->pool, KW_I32, 2), false);
    return kw_graph_map(m->graph, inputs, 3, kw_cast(KW_I32, mean));
}

void kw_tosa_avg_pool(kw_mlir_importer *m, const kw_mlir_op *op)
{
    (void)op;
    kw_tosa_require_form(m, 1, 3);
    kw_value *x = kw_tosa_operand(m, 0, KW_ON_NUMBER, 4);
    kw_window window = pool_window(m);
    kw_dtype type = x->type.element, sum = kw_is_float(type) ? kw_compute_type(type) : KW_I32;
    if (kw_dtype_size(type) > kw_dtype_size(sum))
        kw_mlir_invalid(m, "the input has elements of %s, which are wider than the 32-bit sums",
                        kw_dtype_name(type));
    x = kw_tosa_centred(m, x, kw_tosa_zero_point(m, 1, "input_zp", type));
    kw_value *sums = combine(m, KW_X_ADD, kw_graph_cast(m->graph, x, sum), 0, &window);
    kw_value *counts = window_counts(m, x, &window);
    kw_value *means =
        kw_mlir_checked(m, kw_is_float(type) ? kw_graph_binary(m->graph, KW_X_DIV, sums,
                                                               kw_graph_cast(m->graph, counts, sum))
                                             : divide_integers(m, sums, counts));
    kw_mlir_bind_result(
        m, 0, kw_tosa_saturated(m, means, kw_tosa_zero_point(m, 2, "output_zp", type), type));
}
