/* Pools that the graph's own does not cover. The pooled dimensions are a tensor's last ones. */
#ifndef KW_IMPORT_COMMON_POOLING_H
#define KW_IMPORT_COMMON_POOLING_H

#include "graph/build.h"

/* Adds a window's taps to a stage, and turns its positions `at` into the subscripts they read. */
void kw_window_slide(kw_stage *stage, const kw_window *window, kw_expr *at);

/* Reduces to the least `position`, as i64, at which x, in slot 0, is `greatest` or NaN. With
 * `last_nan`, of several NaNs the last one is taken. Only places that are `inside` are read. */
kw_expr kw_maximum_position(kw_stage *stage, const kw_value *x, const kw_expr *at, kw_expr inside,
                            kw_expr greatest, kw_expr position, bool last_nan);

/* The row-major offset of subscripts within the last `rank` dimensions. */
kw_expr kw_plane_offset(const kw_value *x, const kw_expr *at, int rank);

/* An adaptive pool reduces n elements to m, the i-th of which takes those from floor(i n / m) to
 * before ceil((i + 1) n / m). This one goes by add or max, and has f32 for f16 and bf16. */
kw_value *kw_adaptive_pool(kw_graph *graph, kw_scalar_op op, kw_value *x, const kw_shape *sizes);

/* Divides each element of y by the number that an adaptive pool of `input` takes for it. */
kw_value *kw_adaptive_divide(kw_graph *graph, kw_value *y, const kw_shape *input, int rank);

/* Where in its plane each maximum `y` of an adaptive pool lies. Of NaNs the last one counts. */
kw_value *kw_adaptive_positions(kw_graph *graph, kw_value *x, kw_value *y, int rank);

/* Adds up overlapping blocks, [batch, channels * taps, steps], to [batch, channels, sizes...]. */
kw_value *kw_columns_to_image(kw_graph *graph, kw_value *x, const kw_window *window,
                              const kw_expr *sizes);

#endif
