/* Linear quantization: an integer q stands for (q - zero_point) * scale.
 *
 * Scales and zero points broadcast against the tensor, so they serve per tensor, per axis and per
 * block alike. A NULL zero point is 0. Errors stick, as in build.h. */
#ifndef KW_GRAPH_QUANTIZE_H
#define KW_GRAPH_QUANTIZE_H

#include "graph/build.h"

typedef enum kw_rounding {
    KW_TIES_TO_EVEN,
    KW_TIES_AWAY,
    KW_TIES_UP
} kw_rounding;

/* The integers that a float is rounded to. With both bounds 0, all of the type's. */
typedef struct kw_levels {
    kw_dtype type;
    kw_rounding rounding;
    int64_t low, high;
} kw_levels;

/* round(x / scale) + zero_point, saturated; NaN gives the lowest level. The quotient is taken in
 * the scale's type. */
kw_value *kw_graph_quantize(kw_graph *graph, kw_value *x, kw_value *scale, kw_value *zero_point,
                            kw_levels levels);

/* (q - zero_point) * scale, computed in f32, or in f64 for such a scale, and given as `type`. */
kw_value *kw_graph_dequantize(kw_graph *graph, kw_value *q, kw_value *scale, kw_value *zero_point,
                              kw_dtype type);

/* x rounded to one of 2^bits levels (one fewer if `narrow`) between `min` and `max`, which are
 * nudged so that 0 is a level. `bits` is from 2 to 16. */
kw_value *kw_graph_fake_quantize(kw_graph *graph, kw_value *x, kw_value *min, kw_value *max,
                                 int bits, bool narrow);

/* q - zero_point as i32. A convolution or a matrix product of two of these, to i32, runs on the
 * narrow integers themselves. */
kw_value *kw_graph_centre(kw_graph *graph, kw_value *q, kw_value *zero_point);

/* The operands of a quantize or dequantize node, and of a centre node but for the scale. */
typedef struct kw_quantized {
    kw_value *x, *scale, *zero_point;
} kw_quantized;

kw_quantized kw_quantized_operands(const kw_node *node);

/* x as u8, with a scale and a zero point that span 0 and its values along `axes`. Those stay in
 * their shapes, with size 1. */
kw_quantized kw_graph_quantize_dynamically(kw_graph *graph, kw_value *x, unsigned axes);

/* Of a quantize or fake_quantize node, with the bounds filled in. */
kw_levels kw_node_levels(const kw_node *node);

/* The bodies of those operators. `steps` is a float, and `zero_point` an integer or NULL. */
kw_expr kw_round_to_level(kw_expr steps, kw_expr zero_point, kw_levels levels);
kw_expr kw_nudged_scale(kw_expr min, kw_expr max, kw_levels levels);
kw_expr kw_nudged_zero_point(kw_expr min, kw_expr max, kw_levels levels);

#endif
