/* What the formats' quantized operators share. */
#ifndef KW_IMPORT_COMMON_QUANTIZE_H
#define KW_IMPORT_COMMON_QUANTIZE_H

#include "graph/quantize.h"

/* round(x) + zero_point, saturated to an integer type. The zero point may be NULL. */
kw_value *kw_round_to_integer(kw_graph *graph, kw_value *x, kw_value *zero_point, kw_dtype type,
                              kw_rounding rounding);

#endif
