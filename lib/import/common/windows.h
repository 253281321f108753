/* Operators over windows that are composed of the graph's own. Tensors are channels-last. */
#ifndef KW_IMPORT_COMMON_WINDOWS_H
#define KW_IMPORT_COMMON_WINDOWS_H

#include "graph/build.h"

/* The extent that this number of steps covers. */
kw_expr kw_window_cover(const struct kw_window_axis *axis, kw_expr steps);

/* Sets the padding that gives this number of steps, keeping that before the input. */
void kw_window_fit_steps(struct kw_window_axis *axis, kw_expr input_size, kw_expr steps);

/* Pads for ceil(size / stride) steps. An odd element goes after the input, unless `odd_first`. */
void kw_window_pad_same(struct kw_window_axis *axis, kw_expr input_size, bool odd_first);

/* Pads the end for a last, partial window, unless that would start beyond the input. */
void kw_window_round_up(struct kw_window_axis *axis, kw_expr input_size);

/* The mean of each window of a float tensor. Of the padding, that of `counted` counts as zeros;
 * with NULL, none does. */
kw_value *kw_average_pool(kw_graph *graph, kw_value *x, const kw_window *window,
                          const kw_window *counted);

/* Adds each element i, times the weights at k, to i * stride + k * dilation - before. Weights are
 * [channels, window..., outputs / groups], and `sizes` are the result's spatial extents. */
kw_value *kw_transposed_conv(kw_graph *graph, kw_value *x, kw_value *weights,
                             const kw_window *window, const kw_expr *sizes, int64_t groups,
                             kw_dtype type);

/* What kw_average_pool divides by, in the type of the pool `y` of x. */
kw_value *kw_window_counts(kw_graph *graph, const kw_value *x, const kw_value *y,
                           const kw_window *window, const kw_window *counted);

/* The gradient of kw_graph_conv's input, which is a kw_transposed_conv of its result's. Where the
 * stride does not divide the window, each phase is a convolution with just its own taps. */
kw_value *kw_input_gradient(kw_graph *graph, kw_value *gradient, kw_value *weights,
                            const kw_window *window, const kw_expr *sizes, int64_t groups,
                            kw_dtype type);

/* The gradient of kw_graph_conv's weights, from its input and its result's gradient, which the
 * caller has checked against each other. Products are summed in `type`. */
kw_value *kw_weight_gradient(kw_graph *graph, kw_value *x, kw_value *gradient,
                             const kw_window *window, int64_t groups, kw_dtype type);

#endif
