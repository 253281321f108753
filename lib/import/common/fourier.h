#ifndef KW_IMPORT_COMMON_FOURIER_H
#define KW_IMPORT_COMMON_FOURIER_H

#include "graph/build.h"

/* The first `bins` results of a discrete Fourier transform of `length` along `axis`, to which the
 * input is cut or padded. The last dimension holds a real part, and may hold an imaginary one; the
 * result's holds both. It is one matrix product, so its time is quadratic. */
kw_value *kw_fourier(kw_graph *graph, kw_value *x, int axis, kw_expr length, kw_expr bins,
                     bool inverse);

#endif
