/* Operations in destination-passing style, and the loop nests that Linalg describes. */
#ifndef KW_IMPORT_MLIR_DIALECTS_STRUCTURED_H
#define KW_IMPORT_MLIR_DIALECTS_STRUCTURED_H

#include "import/mlir/state.h"

/* Checks that the `count` operands from `first` on are all tensors, with a result each, or all
 * memrefs, with none. */
void kw_mlir_check_destinations(kw_mlir_importer *m, int first, int count);

/* Gives destination `k` of those its new content: as a result, or by writing the memref. */
void kw_mlir_deliver(kw_mlir_importer *m, int first, int k, kw_value *content);

/* A map whose results are these dimensions; NULL gives the first `count` in order. */
kw_mlir_map kw_mlir_projection(kw_mlir_importer *m, int rank, const int64_t *dims, int count);

/* The attribute `indexing_maps`, which must have `count` maps. */
kw_mlir_map *kw_mlir_indexing_maps(kw_mlir_importer *m, int count);

/* The sizes of the maps' dimensions, which the operands must agree on. NULL ones are passed over.
 */
void kw_mlir_loop_extents(kw_mlir_importer *m, const kw_mlir_map *maps, kw_value *const *operands,
                          int count, kw_expr *out_extents);

/* Gives each output's next element from an element of each input and of each output. */
typedef void kw_mlir_point(kw_mlir_importer *m, const kw_expr *elements, kw_expr *out_next);

/* Imports the current operation as a loop nest with a map per input and output. In the spelling of
 * 2020 the outputs may be results that have no operand. */
void kw_mlir_import_nest(kw_mlir_importer *m, const kw_mlir_map *maps, int input_count,
                         int output_count, kw_mlir_point *point);

/* Rows of linalg.c and linalg_ext.c that have a file of their own. */
void kw_mlir_import_pack(kw_mlir_importer *m, const kw_mlir_op *op);
void kw_mlir_import_unpack(kw_mlir_importer *m, const kw_mlir_op *op);
void kw_mlir_import_attention(kw_mlir_importer *m, const kw_mlir_op *op); /* code: its outputs */

#endif
