#ifndef KW_IMPORT_COMMON_FOURIER_H
#define KW_IMPORT_COMMON_FOURIER_H

#include "graph/build.h"

/* The first `bins` results of a discrete Fourier transform of `length` along `axis`, to which the
 * input is cut or padded. The last dimension holds a real part, and may hold an imaginary one; the
 * result's holds both. Its time is n log n for any length, and `bins` is at most that. */
kw_value *kw_fourier(kw_graph *graph, kw_value *x, int axis, kw_expr length, kw_expr bins,
                     bool inverse);

/* The real signal of `length` whose spectrum starts with x. Its last dimension has size 1. */
kw_value *kw_inverse_real_fourier(kw_graph *graph, kw_value *x, int axis, kw_expr length);

/* Two tensors of one type as one with a last dimension of 2. */
kw_value *kw_join_parts(kw_graph *graph, kw_value *real, kw_value *imaginary);

#endif
