/* What the formats' quantized operators share. */
#ifndef KW_IMPORT_COMMON_QUANTIZE_H
#define KW_IMPORT_COMMON_QUANTIZE_H

#include "graph/quantize.h"

/* round(x) + zero_point, saturated to an integer type. The zero point may be NULL. */
kw_value *kw_round_to_integer(kw_graph *graph, kw_value *x, kw_value *zero_point, kw_dtype type,
                              kw_rounding rounding);

/* How a file says that a tensor is stored. The functions below fail with KW_INVALID_MODEL and a
 * message that starts with `tensor`. */
typedef struct kw_quantization {
    const char *tensor; /* as in "tensor 'w'" */
    kw_levels levels;
    int bits;                     /* of the storage; 0 for all of the levels' type */
    kw_value *scale, *zero_point; /* either may be NULL */
    /* Quantizers give stored weights a scale of 0 where all are 0, and a negative one to put the
     * largest magnitude on the lowest level. */
    bool takes_any_finite_scale;
} kw_quantization;

/* All the integers of `bits` bits that have the sign of `type`. */
kw_levels kw_levels_of(kw_dtype type, int bits);

/* Checks the storage type and range, and those scales and zero points that are constants. */
bool kw_check_quantization(kw_graph *graph, const kw_quantization *quantization);

/* A list of scales or zero points, ready to broadcast along `axis` of x, which may count from the
 * end. */
kw_value *kw_spread_along(kw_graph *graph, const char *tensor, kw_value *list, const kw_value *x,
                          int64_t axis);

/* The same for one entry per block of a tensor of this shape. `blocks` has their size in each
 * dimension, or 0 for all of it; the last ones may be partial. */
kw_value *kw_spread_blocks(kw_graph *graph, const char *tensor, kw_value *table,
                           const kw_shape *shape, const int64_t *blocks);

/* Integers of 2 or 4 bits as bytes. The first one of a packed byte is in its low bits. */
const void *kw_unpack_bits(kw_arena *arena, const uint8_t *packed, int64_t count, int bits,
                           bool is_signed);

#endif
