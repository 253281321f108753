#include "import/common/windows.h"

#include "import/common/values.h"

enum {
    MAX_SEPARATE_PHASES = 4
};

static kw_expr span(const struct kw_window_axis *axis)
{
    return kw_addi(kw_muli(kw_subi(axis->size, 1), axis->dilation), 1);
}

kw_expr kw_window_cover(const struct kw_window_axis *axis, kw_expr steps)
{
    return kw_add(kw_muli(kw_subi(steps, 1), axis->stride), span(axis));
}

static kw_expr total_padding(const struct kw_window_axis *axis, kw_expr input_size, kw_expr steps)
{
    return kw_sub(kw_window_cover(axis, steps), input_size);
}

static kw_expr divide_up(kw_expr a, int64_t b)
{
    return kw_floordivi(kw_addi(a, b - 1), b);
}

void kw_window_fit_steps(struct kw_window_axis *axis, kw_expr input_size, kw_expr steps)
{
    axis->after = kw_sub(total_padding(axis, input_size, steps), axis->before);
}

void kw_window_pad_same(struct kw_window_axis *axis, kw_expr input_size, bool odd_first)
{
    kw_expr steps = divide_up(input_size, axis->stride);
    kw_expr total = kw_maxi(total_padding(axis, input_size, steps), 0);
    axis->before = kw_floordivi(kw_addi(total, odd_first), 2);
    kw_window_fit_steps(axis, input_size, steps);
}

void kw_window_round_up(struct kw_window_axis *axis, kw_expr input_size)
{
    axis->after = kw_addi(axis->after, axis->stride - 1);
    kw_expr starts_inside = divide_up(kw_add(input_size, axis->before), axis->stride);
    kw_window_fit_steps(axis, input_size, kw_min(kw_window_steps(axis, input_size), starts_inside));
}

kw_value *kw_window_counts(kw_graph *graph, const kw_value *x, const kw_value *y,
                           const kw_window *window, const kw_window *counted)
{
    kw_shape shape = y->type.shape;
    kw_expr count = kw_index(graph->pool, 1), zero = kw_like(count, 0);
    shape.dims[0] = shape.dims[shape.rank - 1] = count;
    for (int i = 0; i < window->rank; i++) {
        const struct kw_window_axis *axis = &window->axes[i];
        kw_expr start =
            kw_sub(kw_muli(kw_var(i + 1, shape.dims[i + 1]), axis->stride), axis->before);
        kw_expr before = counted ? counted->axes[i].before : zero;
        kw_expr after = counted ? counted->axes[i].after : zero;
        kw_expr first = zero, end = axis->size;
        if (before != axis->before)
            first = kw_maxi(divide_up(kw_sub(kw_neg(before), start), axis->dilation), 0);
        if (after != axis->after)
            end = kw_min(
                divide_up(kw_sub(kw_add(kw_extent(x, i + 1), after), start), axis->dilation), end);
        count = kw_mul(count, kw_maxi(kw_sub(end, first), 0));
    }
    return kw_graph_tabulate(graph, NULL, 0, &shape, kw_cast(y->type.element, count));
}

kw_value *kw_average_pool(kw_graph *graph, kw_value *x, const kw_window *window,
                          const kw_window *counted)
{
    kw_value *sum = kw_graph_pool(graph, KW_X_ADD, kw_widen(graph, x), window);
    if (!sum)
        return NULL;
    kw_value *counts = kw_window_counts(graph, x, sum, window, counted);
    return kw_graph_cast(graph, kw_graph_binary(graph, KW_X_DIV, sum, counts), x->type.element);
}

/* The weights of one convolution that gives all phases, with its output channels ordered by group,
 * phase and member. Taps that a phase lacks are 0. */
static kw_value *phase_weights(kw_graph *graph, kw_value *weights, const kw_window *window,
                               const kw_window *inner, int64_t groups, kw_expr phases)
{
    int last = window->rank + 1;
    kw_expr members = kw_extent(weights, last), vars[KW_MAX_RANK], at[KW_MAX_RANK];
    kw_shape shape = {.rank = last + 1, .dims = {kw_muli(kw_mul(members, phases), groups)}};
    for (int i = 0; i < window->rank; i++)
        shape.dims[i + 1] = inner->axes[i].size;
    shape.dims[last] = kw_floordivi(kw_extent(weights, 0), groups);
    kw_shape_vars(&shape, vars);
    kw_expr rest = kw_floordiv(vars[0], members), exists = kw_bool(graph->pool, true);
    at[last] = kw_mod(vars[0], members);
    for (int i = window->rank - 1; i >= 0; i--) {
        const struct kw_window_axis *axis = &window->axes[i];
        kw_expr tap = kw_sub(kw_subi(shape.dims[i + 1], 1), vars[i + 1]);
        kw_expr offset = kw_add(kw_muli(tap, axis->stride * inner->axes[i].dilation),
                                kw_modi(rest, axis->stride));
        exists = kw_and(exists, kw_eqi(kw_modi(offset, axis->dilation), 0));
        at[i + 1] = kw_floordivi(offset, axis->dilation);
        rest = kw_floordivi(rest, axis->stride);
    }
    at[0] = kw_add(kw_mul(rest, shape.dims[last]), vars[last]);
    return kw_graph_tabulate(
        graph, &weights, 1, &shape,
        kw_guard_loads(kw_load_or(graph->pool, &weights->type, 0, at, NULL), exists));
}

/* Results whose positions are equal modulo the stride, a phase, come from an ordinary convolution
 * with some of the taps. So the input is never stuffed with zeros. */
kw_value *kw_transposed_conv(kw_graph *graph, kw_value *x, kw_value *weights,
                             const kw_window *window, const kw_expr *sizes, int64_t groups,
                             kw_dtype type)
{
    if (!x || !weights ||
        !kw_graph_require_equal(graph, kw_extent(x, window->rank + 1), kw_extent(weights, 0),
                                "input channels"))
        return NULL;
    int last = window->rank + 1;
    kw_window inner = kw_window_of(graph->pool, window->rank);
    kw_expr phases = kw_index(graph->pool, 1), members = kw_extent(weights, last);
    kw_shape shape = x->type.shape;
    shape.dims[last] = kw_muli(members, groups);
    kw_expr at[KW_MAX_RANK] = {kw_var(0, shape.dims[0])}, channel = kw_var(last, shape.dims[last]);
    kw_expr block = kw_floordiv(channel, members);
    for (int i = 0; i < window->rank; i++) {
        struct kw_window_axis outer = window->axes[i], *axis = &inner.axes[i];
        outer.size = kw_extent(weights, i + 1);
        bool is_dense = outer.stride == 1;
        axis->dilation = is_dense ? outer.dilation : 1;
        axis->size = is_dense ? outer.size : divide_up(span(&outer), outer.stride);
        kw_expr first = kw_floordivi(outer.before, outer.stride);
        kw_expr end = divide_up(kw_add(sizes[i], outer.before), outer.stride);
        axis->before = kw_sub(kw_subi(span(axis), 1), first);
        axis->after = kw_sub(end, kw_extent(x, i + 1));
        shape.dims[i + 1] = sizes[i];
        kw_expr position = kw_add(kw_var(i + 1, sizes[i]), outer.before);
        at[i + 1] = kw_sub(kw_floordivi(position, outer.stride), first);
        block = kw_add(kw_muli(block, outer.stride), kw_modi(position, outer.stride));
        phases = kw_muli(phases, outer.stride);
    }
    at[last] = kw_add(kw_mul(block, members), kw_mod(channel, members));
    kw_value *y =
        kw_graph_conv(graph, x, phase_weights(graph, weights, window, &inner, groups, phases),
                      &inner, groups, type);
    return y ? kw_graph_tabulate(graph, &y, 1, &shape, kw_read(y, 0, at)) : NULL;
}

/* An axis whose phases differ in their numbers of taps, and are few; or -1. */
static int uneven_axis(const kw_value *weights, const kw_window *window)
{
    for (int i = 0; i < window->rank; i++) {
        const struct kw_window_axis *axis = &window->axes[i];
        kw_expr size = kw_extent(weights, i + 1);
        if (axis->dilation == 1 && axis->stride <= MAX_SEPARATE_PHASES && kw_is_const(size) &&
            size->value.i % axis->stride)
            return i;
    }
    return -1;
}

kw_value *kw_input_gradient(kw_graph *graph, kw_value *gradient, kw_value *weights,
                            const kw_window *window, const kw_expr *sizes, int64_t groups,
                            kw_dtype type)
{
    int i = weights ? uneven_axis(weights, window) : -1;
    if (i < 0)
        return kw_transposed_conv(graph, gradient, weights, window, sizes, groups, type);
    struct kw_window_axis axis = window->axes[i];
    kw_window dense = *window;
    dense.axes[i].stride = 1;
    dense.axes[i].before = kw_floordivi(axis.before, axis.stride);
    kw_expr steps[KW_MAX_SPATIAL], at[KW_MAX_RANK];
    memcpy(steps, sizes, (size_t)window->rank * sizeof *steps);
    steps[i] = kw_sub(divide_up(kw_add(sizes[i], axis.before), axis.stride), dense.axes[i].before);
    kw_value *phases[MAX_SEPARATE_PHASES];
    int count = (int)kw_min64(axis.stride, kw_extent(weights, i + 1)->value.i);
    for (int p = 0; p < count; p++) {
        kw_shape shape = weights->type.shape;
        shape.dims[i + 1] = divide_up(kw_subi(shape.dims[i + 1], p), axis.stride);
        kw_shape_vars(&shape, at);
        at[i + 1] = kw_addi(kw_muli(at[i + 1], axis.stride), p);
        kw_value *taps = kw_graph_tabulate(graph, &weights, 1, &shape, kw_read(weights, 0, at));
        phases[p] = kw_input_gradient(graph, gradient, taps, &dense, steps, groups, type);
    }
    kw_value *all = kw_graph_concat(graph, phases, count, i + 1);
    if (!all)
        return NULL;
    kw_shape shape = all->type.shape;
    shape.dims[i + 1] = sizes[i];
    kw_shape_vars(&shape, at);
    kw_expr position = kw_add(at[i + 1], axis.before), phase = kw_modi(position, axis.stride);
    at[i + 1] = kw_add(kw_mul(phase, steps[i]),
                       kw_sub(kw_floordivi(position, axis.stride), dense.axes[i].before));
    return kw_graph_tabulate(graph, &all, 1, &shape,
                             kw_guard_loads(kw_read(all, 0, at), kw_lti(phase, count)));
}

kw_value *kw_weight_gradient(kw_graph *graph, kw_value *x, kw_value *gradient,
                             const kw_window *window, int64_t groups, kw_dtype type)
{
    if (!x || !gradient)
        return NULL;
    int last = window->rank + 1;
    kw_expr zero = kw_index(graph->pool, 0), before[KW_MAX_RANK], after[KW_MAX_RANK];
    kw_shape shape = {.rank = last + 1, .dims = {kw_extent(gradient, last)}};
    shape.dims[last] = kw_floordivi(kw_extent(x, last), groups);
    before[0] = after[0] = before[last] = after[last] = zero;
    for (int d = 1; d < last; d++) {
        const struct kw_window_axis *axis = &window->axes[d - 1];
        shape.dims[d] = axis->size;
        before[d] = axis->before;
        after[d] = kw_maxi(
            kw_sub(total_padding(axis, kw_extent(x, d), kw_extent(gradient, d)), before[d]), 0);
    }
    if (!(x = kw_graph_pad(graph, x, before, after, KW_PAD_CONSTANT, NULL)))
        return NULL;
    kw_stage *stage = kw_stage_create(graph->pool);
    kw_expr at[KW_MAX_RANK], step[KW_MAX_RANK], from[KW_MAX_RANK];
    kw_stage_add_dims(stage, &shape, at);
    for (int d = 0; d < last; d++) {
        from[d] = step[d] = kw_stage_add_dim(stage, KW_REDUCTION, kw_extent(gradient, d));
        if (d)
            from[d] = kw_add(kw_muli(step[d], window->axes[d - 1].stride),
                             kw_muli(at[d], window->axes[d - 1].dilation));
    }
    kw_expr group = groups > 1 ? kw_floordiv(at[0], kw_floordivi(shape.dims[0], groups)) : zero;
    step[last] = at[0];
    from[last] = kw_add(kw_mul(group, shape.dims[last]), at[last]);
    kw_expr product =
        kw_mul(kw_cast(type, kw_read(gradient, 1, step)), kw_cast(type, kw_read(x, 0, from)));
    return kw_stage_result(graph, KW_OPERANDS(x, gradient), stage, &shape,
                           kw_stage_reduce(stage, KW_X_ADD, product));
}
