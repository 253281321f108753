/* Building a model from C: tensor operators, and kernels of the caller's own.
 *
 * The first error sticks. After it every function returns NULL, and kw_builder_finish reports it,
 * so a chain of calls needs one check. Handles belong to their builder, which serves one thread at
 * a time. Every text, array and tensor that is passed is copied.
 *
 * Element types are "bool", "i8" to "i64", "u8" to "u64", "f16", "bf16", "f32" and "f64". A
 * negative axis counts from the end. Operations, on tensors and on terms, are named:
 *
 *   unary   neg abs relu not clz popcount floor ceil rint trunc sqrt exp expm1 log log1p erf
 *           sigmoid gelu sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
 *   binary  add sub mul div fmod floordiv mod pow atan2 min max and or xor shl shr lt le eq
 *
 * The operands of one have the same type; nothing is converted silently. */
#ifndef KERNELWRIGHT_BUILDER_H
#define KERNELWRIGHT_BUILDER_H

#include <kernelwright/compiler.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kw_builder kw_builder;

/* A tensor of the model that is being built. */
typedef struct kw_array kw_array;

/* A scalar: a size, a subscript or an element. Sizes and subscripts have the type "index". */
typedef struct kw_term kw_term;

KW_API kw_status kw_builder_create(kw_builder **out_builder);
KW_API void kw_builder_destroy(kw_builder *builder);

/* Ends the building. The model is the caller's, and may outlive the builder. */
KW_API kw_status kw_builder_finish(kw_builder *builder, kw_model **out_model);

/* Inputs, constants and outputs. */

/* `type` is as in "2x3xf32", or "{batch}x3xf32" with a symbolic size. Equal names are one size. */
KW_API kw_array *kw_build_input(kw_builder *builder, const char *name, const char *type);
KW_API kw_array *kw_build_constant(kw_builder *builder, const DLTensor *tensor);
KW_API void kw_build_output(kw_builder *builder, const char *name, kw_array *tensor);

/* Elementwise operators. Operands broadcast as in NumPy. */

KW_API kw_array *kw_build_unary(kw_builder *builder, const char *operation, kw_array *x);
KW_API kw_array *kw_build_binary(kw_builder *builder, const char *operation, kw_array *a,
                                 kw_array *b);
KW_API kw_array *kw_build_select(kw_builder *builder, kw_array *condition, kw_array *if_true,
                                 kw_array *if_false);
KW_API kw_array *kw_build_cast(kw_builder *builder, const char *type, kw_array *x);

/* Movement. */

KW_API kw_array *kw_build_reshape(kw_builder *builder, kw_array *x, kw_term *const *sizes,
                                  int rank);

/* Dimension d of the result is x's dimension order[d]. */
KW_API kw_array *kw_build_transpose(kw_builder *builder, kw_array *x, const int *order, int rank);
KW_API kw_array *kw_build_concat(kw_builder *builder, kw_array *const *tensors, int count,
                                 int axis);

/* As numpy.take. An index that is out of range makes the run fail. */
KW_API kw_array *kw_build_gather(kw_builder *builder, kw_array *x, kw_array *indices, int axis);

/* Reductions and contractions. */

/* By add, mul, min, max, and, or, xor or mean. Reduced dimensions stay, with size 1. */
KW_API kw_array *kw_build_reduce(kw_builder *builder, const char *operation, kw_array *x,
                                 const int *axes, int count);

/* The first position of the greatest element, as i64. The dimension stays, with size 1. */
KW_API kw_array *kw_build_argmax(kw_builder *builder, kw_array *x, int axis);
KW_API kw_array *kw_build_softmax(kw_builder *builder, kw_array *x, int axis);

/* (x - mean) / sqrt(variance + epsilon) */
KW_API kw_array *kw_build_normalize(kw_builder *builder, kw_array *x, const int *axes, int count,
                                    double epsilon);

/* As numpy.matmul, but that integers narrower than 32 bits give i32. */
KW_API kw_array *kw_build_matmul(kw_builder *builder, kw_array *a, kw_array *b);

/* As ONNX's Conv: x is [batch, channels, spatial...], the weights are [outputs, channels / groups,
 * window...], and `pads` has all the starts, then all the ends. NULL means strides and dilations
 * of 1, and no padding. The result's type is as for kw_build_matmul. */
KW_API kw_array *kw_build_conv(kw_builder *builder, kw_array *x, kw_array *weights,
                               const int *strides, const int *dilations, const int *pads,
                               int groups);

/* By max, min, add or, for floats, mean, with arguments as for kw_build_conv. Padding takes no
 * part. */
KW_API kw_array *kw_build_pool(kw_builder *builder, const char *operation, kw_array *x,
                               const int *window, const int *strides, const int *pads);

/* The caller's own kernels, which are fused and scheduled like any operator. */

/* The tensor that has a dimension for each loop, and whose elements are `body`. With no loops, it
 * is a scalar. */
KW_API kw_array *kw_build_kernel(kw_builder *builder, kw_term *const *loops, int rank,
                                 kw_term *body);

/* A new index that runs from 0 to below `size`, which is made of constants and tensors' sizes. */
KW_API kw_term *kw_term_loop(kw_builder *builder, kw_term *size);

KW_API kw_term *kw_term_size(kw_builder *builder, kw_array *tensor, int axis);
KW_API kw_term *kw_term_index(kw_builder *builder, int64_t value);
KW_API kw_term *kw_term_number(kw_builder *builder, const char *type, double value);

/* An element of a tensor. Where a subscript is out of range it is `outside`, or 0 for NULL. */
KW_API kw_term *kw_term_read(kw_builder *builder, kw_array *tensor, kw_term *const *subscripts,
                             int rank, kw_term *outside);

/* Indices take neg, add, sub, mul, floordiv, mod, min, max and the comparisons. */
KW_API kw_term *kw_term_unary(kw_builder *builder, const char *operation, kw_term *x);
KW_API kw_term *kw_term_binary(kw_builder *builder, const char *operation, kw_term *a, kw_term *b);
KW_API kw_term *kw_term_select(kw_builder *builder, kw_term *condition, kw_term *if_true,
                               kw_term *if_false);

/* `type` may also be "index", which makes a subscript of an element. */
KW_API kw_term *kw_term_cast(kw_builder *builder, const char *type, kw_term *x);

/* Combines `body` over all values of some loops by add, mul, min, max, and, or or xor. The
 * reductions of one kernel have the same loops, and none lies within another. */
KW_API kw_term *kw_term_reduce(kw_builder *builder, const char *operation, kw_term *const *loops,
                               int count, kw_term *body);

#ifdef __cplusplus
}
#endif
#endif
