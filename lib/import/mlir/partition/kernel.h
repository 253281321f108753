/* What the steps of outlining share. The tree is never changed: the steps make a list of edits. */
#ifndef KW_IMPORT_MLIR_PARTITION_KERNEL_H
#define KW_IMPORT_MLIR_PARTITION_KERNEL_H

#include "import/mlir/partition/outline.h"

typedef KW_VEC(const kw_mlir_op *) kw_mlir_ops;
typedef KW_VEC(const kw_mlir_value *) kw_mlir_values;

typedef struct kw_outlined {
    const kw_mlir_op *anchor;
    const kw_mlir_op *last; /* the call takes its place */
    kw_mlir_ops body;
    kw_mlir_values parameters, results;
    const char *name;
    bool is_duplicate; /* of an earlier kernel, which has that name */
    bool is_nested;    /* in a region within the function */
} kw_outlined;

/* An operation that leaves its function. */
typedef struct kw_outline_edit {
    const kw_mlir_op *op;
    const kw_outlined *call; /* what replaces it, or NULL */
} kw_outline_edit;

typedef struct kw_outlined_function {
    const kw_mlir_op *op;
    const char *end;               /* where the next operation after it starts */
    KW_VEC(kw_outlined *) kernels; /* in the order of their anchors */
    KW_VEC(kw_outline_edit) edits; /* in the order of the text */
} kw_outlined_function;

/* What is known of a value. Facts about an operation are kept with its first result. */
typedef struct kw_outline_note {
    const kw_mlir_block *block;
    int node;       /* the place of its operation in that block */
    int uses;       /* that remain in the function */
    int inner;      /* marks it as defined within the operation being searched */
    int mark;       /* for one search over a kernel */
    int number;     /* in the kernel that has that mark */
    int8_t is_zero; /* 1 or -1 once it is known */
    bool is_moved, is_copied;
    const char *name; /* as it is now printed; NULL for as it was */
} kw_outline_note;

typedef struct kw_outliner {
    kw_arena *arena;
    const kw_mlir_file *file;
    const kw_outline_options *options;
    kw_outline_note *notes; /* by value */
    int marks;
} kw_outliner;

static inline kw_outline_note *kw_note_of(const kw_outliner *o, const kw_mlir_op *op)
{
    return &o->notes[kw_mlir_result(op, 0)->id];
}

/* roles.c: which operations may be in a kernel. */
bool kw_outline_is_anchor(kw_outliner *o, const kw_mlir_op *op);
bool kw_outline_trails(kw_outliner *o, const kw_mlir_op *anchor, const kw_mlir_op *op);
/* Whether `op` is copied into the kernel that has its `user`. With `only_constant`, no other kind
 * of operation is. */
bool kw_outline_leads(kw_outliner *o, const kw_mlir_op *op, const kw_mlir_op *user,
                      bool only_constant);

/* gather.c: fills in a function's kernels, but for their names, and its edits. */
void kw_outline_gather(kw_outliner *o, kw_outlined_function *function);

/* key.c: bytes that are equal only for kernels that compute the same. */
void kw_outline_key(kw_outliner *o, const kw_outlined *kernel, kw_text *key);

/* write.c: prints a part of the file, with the edits of its functions, which are in order. */
void kw_outline_write(kw_outliner *o, kw_mlir_span part, const kw_outlined_function *functions,
                      int count, kw_text *out);

#endif
