/* Slices of a tensor that lists of coordinates address, as in GatherND and ScatterND. */
#ifndef KW_IMPORT_COMMON_SLICES_H
#define KW_IMPORT_COMMON_SLICES_H

#include "graph/build.h"

typedef struct kw_slices {
    kw_shape shape;                      /* of all of them together */
    kw_expr at[KW_MAX_RANK];             /* the tensor's subscripts at each position of that */
    kw_value *operands[KW_MAX_RANK + 2]; /* which those read; the first ones are the caller's */
    int count;                           /* of operands; 0 after an error */
} kw_slices;

/* The last dimension of `indices` lists positions in the dimensions of `target` after the first
 * `batch`, which both share. They are checked as by kw_graph_indices, and become the operands from
 * `slot` on, which is 1 or 2. */
kw_slices kw_address_slices(kw_graph *graph, const kw_shape *target, kw_value *indices,
                            int64_t batch, bool from_end, int slot);

/* For slices of x that were addressed from slot 1. */
kw_value *kw_gather_slices(kw_graph *graph, kw_value *x, kw_slices slices);

#endif
