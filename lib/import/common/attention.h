#ifndef KW_IMPORT_COMMON_ATTENTION_H
#define KW_IMPORT_COMMON_ATTENTION_H

#include "graph/build.h"

/* The attention of queries, keys and values, in which a row that sees no key gives zeros. The mask
 * may be NULL, and a NULL scale is 1 / sqrt(the size of a query). */
kw_value *kw_scaled_attention(kw_graph *graph, kw_value *const operands[3], kw_value *mask,
                              kw_expr scale, bool is_causal);

/* That scale, in the type in which the queries are multiplied. */
kw_expr kw_attention_scale(const kw_value *queries, kw_expr scale);

#endif
