/* Operators that treat axes as sequences. Like those of graph/build.h, they pass NULL on. */
#ifndef KW_IMPORT_COMMON_SEQUENCE_H
#define KW_IMPORT_COMMON_SEQUENCE_H

#include "graph/build.h"

/* As numpy.tile, with a number of repeats for each axis. */
kw_value *kw_tile(kw_graph *graph, kw_value *x, const kw_expr *repeats);

/* Running sums or products. With `exclusive`, an element takes no part in its own. */
kw_value *kw_cumulate(kw_graph *graph, kw_scalar_op op, kw_value *x, int axis, bool exclusive,
                      bool from_end);

/* For each position along `batch`, reverses as many elements along `time` as `lengths` has there.
 * A length that is out of range makes the run fail. */
kw_value *kw_reverse_sequences(kw_graph *graph, kw_value *x, kw_value *lengths, int batch,
                               int time);

#endif
