/* The TOSA dialect, of every era. What was an attribute before 1.0 and is an operand since is read
 * through one function, so that an operator's import is the same for both. */
#ifndef KW_IMPORT_MLIR_TOSA_TOSA_H
#define KW_IMPORT_MLIR_TOSA_TOSA_H

#include "import/mlir/importer.h"

/* operands.c. As in importer.h, an error ends the operation. */

/* An operand whose elements are of the KW_ON_* `kinds`, and that has `rank` unless that is -1. */
kw_value *kw_tosa_operand(kw_mlir_importer *m, int index, int kinds, int rank);

/* The element type of the first result, which must be of those kinds. */
kw_dtype kw_tosa_result_element(kw_mlir_importer *m, int kinds);
void kw_tosa_require_kind(kw_mlir_importer *m, kw_dtype type, int kinds, const char *what);

/* Requires the operand count of the form before 1.0, or that of the form since. */
void kw_tosa_require_form(kw_mlir_importer *m, int earlier, int later);

bool kw_tosa_flag(kw_mlir_importer *m, const char *name); /* false if it is absent */
int kw_tosa_axis(kw_mlir_importer *m, const kw_value *x);
bool kw_tosa_ignores_nan(kw_mlir_importer *m);

/* The position of an attribute's word among `choices`, which end with NULL. */
int kw_tosa_choice(kw_mlir_importer *m, const char *name, const char *const *choices);

/* An attribute of `count` numbers from `least` to the limit of 32 bits. */
const int64_t *kw_tosa_numbers(kw_mlir_importer *m, const char *name, int count, int64_t least);

/* The integers of operand `index`, or without one, of the attribute `name`. Each is at least
 * `least`. `count` is how many there must be, or -1 for up to KW_MAX_RANK. */
kw_exprs kw_tosa_sizes(kw_mlir_importer *m, int index, const char *name, int count, int64_t least);

/* Operand `index`, which has one element, with rank 0. */
kw_value *kw_tosa_single(kw_mlir_importer *m, int index, const char *name);

/* The zero point of a tensor of `type`, with rank 0: operand `index`, or without one, `name` among
 * the attributes or in `quantization_info`. NULL if it is known to be 0. */
kw_value *kw_tosa_zero_point(kw_mlir_importer *m, int index, const char *name, kw_dtype type);

/* x minus its zero point, in a type that holds the difference. */
kw_value *kw_tosa_centred(kw_mlir_importer *m, kw_value *x, kw_value *zero_point);

/* x plus a zero point, saturated to `type`. */
kw_value *kw_tosa_saturated(kw_mlir_importer *m, kw_value *x, kw_value *zero_point, kw_dtype type);

/* The same bits as another type of their size. */
kw_value *kw_tosa_reinterpret(kw_mlir_importer *m, kw_value *x, kw_dtype type);

/* Padding, strides and, where the operator has them, dilations. */
kw_window kw_tosa_window(kw_mlir_importer *m, int rank, bool is_dilated);

/* The specification's apply_scale_32 and apply_scale_16, as an i64. */
kw_expr kw_tosa_scale(kw_expr value, kw_expr multiplier, kw_expr shift, bool rounds_twice);

/* The `code` of elementwise operators that are more than one kw_scalar_op. */
enum {
    KW_TOSA_GREATER = KW_SCALAR_OP_COUNT,
    KW_TOSA_GREATER_EQUAL,
    KW_TOSA_RECIPROCAL,
    KW_TOSA_RSQRT,
    KW_TOSA_ARITHMETIC_SHIFT,
    KW_TOSA_LOGICAL_SHIFT,
    KW_TOSA_DIV_CEIL,
    KW_TOSA_EXP2,
    KW_TOSA_LOG2_CEIL,
    KW_TOSA_LOG2_FLOOR
};

typedef void kw_tosa_import(kw_mlir_importer *m, const kw_mlir_op *op);

/* elementwise.c */
kw_tosa_import kw_tosa_elementwise, kw_tosa_select, kw_tosa_mul, kw_tosa_negate, kw_tosa_clamp,
    kw_tosa_cast;
/* quantized.c */
kw_tosa_import kw_tosa_rescale, kw_tosa_apply_scale, kw_tosa_table;
/* contraction.c */
kw_tosa_import kw_tosa_conv, kw_tosa_depthwise_conv, kw_tosa_transpose_conv,
    kw_tosa_fully_connected, kw_tosa_matmul;
/* reduction.c */
kw_tosa_import kw_tosa_reduce, kw_tosa_argmax, kw_tosa_max_pool, kw_tosa_avg_pool;
/* movement.c */
kw_tosa_import kw_tosa_const, kw_tosa_identity, kw_tosa_dim, kw_tosa_reshape, kw_tosa_transpose,
    kw_tosa_slice, kw_tosa_pad, kw_tosa_tile, kw_tosa_reverse, kw_tosa_concat, kw_tosa_gather,
    kw_tosa_scatter;
/* resize.c and fourier.c */
kw_tosa_import kw_tosa_resize, kw_tosa_fft;

#endif
