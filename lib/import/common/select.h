/* Choosing elements by their values. */
#ifndef KW_IMPORT_COMMON_SELECT_H
#define KW_IMPORT_COMMON_SELECT_H

#include "graph/build.h"

/* a < b, where NaN is the greatest value. */
kw_expr kw_sorts_before(kw_expr a, kw_expr b);

/* The first k values along `axis` in stable sorted order, and their positions as i64. */
bool kw_top_k(kw_graph *graph, kw_value *x, int axis, kw_expr k, bool largest, kw_value *out[2]);

/* How many elements of a list of booleans are true, up to and with each, as i64. */
kw_value *kw_running_count(kw_graph *graph, kw_value *mask);

/* The positions of the true elements of such a list, whose number is known only at run time. */
kw_value *kw_true_positions(kw_graph *graph, kw_value *mask);

/* Their subscripts in a tensor of any rank, as [rank, count]. */
kw_value *kw_true_subscripts(kw_graph *graph, kw_value *mask);

#endif
