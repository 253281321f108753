/* Resampling one axis of a tensor. */
#ifndef KW_IMPORT_COMMON_RESAMPLE_H
#define KW_IMPORT_COMMON_RESAMPLE_H

#include "graph/build.h"

typedef struct kw_filter {
    bool is_cubic; /* else linear */
    double cubic_coefficient;
    bool excludes_outside; /* else the edge repeats */
    /* For antialiasing: an f32 scalar of at most 1 by which distances shrink, and the number of
     * taps on either side that this takes. Else NULL. */
    kw_value *shrink;
    kw_expr reach;
} kw_filter;

/* The weight of a sample at this distance. */
kw_expr kw_filter_weight(const kw_filter *filter, kw_expr distance);

/* Interpolates a float tensor at `coordinates`, a list of f32 that replaces the axis. */
kw_value *kw_resample(kw_graph *graph, kw_value *x, int axis, kw_value *coordinates,
                      const kw_filter *filter);

#endif
