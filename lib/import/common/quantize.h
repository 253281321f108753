/* Linear quantization. Scales and zero points broadcast; a NULL zero point is 0. */
#ifndef KW_IMPORT_COMMON_QUANTIZE_H
#define KW_IMPORT_COMMON_QUANTIZE_H

#include "graph/build.h"

typedef enum kw_rounding {
    KW_TIES_TO_EVEN,
    KW_TIES_AWAY
} kw_rounding;

/* round(x) + zero_point, saturated to an integer type. */
kw_value *kw_round_to_integer(kw_graph *graph, kw_value *x, kw_value *zero_point, kw_dtype type,
                              kw_rounding rounding);

/* x - zero_point, exactly, as i32. */
kw_value *kw_remove_zero_point(kw_graph *graph, kw_value *x, kw_value *zero_point);

#endif
