/* Outlines the kernels of MLIR functions: each anchor, such as a convolution, moves into a function
 * of its own with the cheap operations around it. It works on the syntax tree and checks no shape.
 */
#ifndef KW_IMPORT_MLIR_PARTITION_OUTLINE_H
#define KW_IMPORT_MLIR_PARTITION_OUTLINE_H

#include "import/mlir/syntax/syntax.h"

#include <kernelwright/partition.h>

typedef struct kw_outline_options {
    KW_VEC(const char *) anchors; /* none for the default ones */
    const char *tag;
    bool trailing_only, split_input_file;
    /* If not NULL, has the last word on whether an operation may play a role. */
    bool (*decide)(void *state, kw_partition_role role, const kw_mlir_op *op, bool by_default);
    void *state;
} kw_outline_options;

/* Appends the partitioned text to `out`. `name` is for messages. */
bool kw_outline(kw_arena *arena, kw_bytes content, const char *name,
                const kw_outline_options *options, kw_text *out, kw_diag *diag);

#endif
