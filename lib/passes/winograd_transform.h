/* The transforms of Winograd's F(m, 3), as expressions. */
#ifndef KW_PASSES_WINOGRAD_TRANSFORM_H
#define KW_PASSES_WINOGRAD_TRANSFORM_H

#include "graph/graph.h"

enum {
    KW_WINOGRAD_TAPS = 3
};

/* Interpolation at 0, at plus and minus each of `points`, and at infinity. */
typedef struct kw_winograd {
    int outputs;
    double points[2];
    /* For integers, which cannot be divided on the way: how many times too large the results come
     * out along each side. 0 for floats. */
    int64_t excess;
    int64_t growth; /* the most that a transform enlarges an input or a weight along each side */
} kw_winograd;

static inline int kw_patch_size(const kw_winograd *v)
{
    return v->outputs + KW_WINOGRAD_TAPS - 1;
}

typedef enum kw_transform {
    KW_OF_INPUT,
    KW_OF_WEIGHTS,
    KW_OF_OUTPUT
} kw_transform;

/* A transform along both sides of a square, whose element (i, j) is `x`, in slot 0, at `at` moved
 * by i and j along `axis` and the next. `place` is the two variables that number the results; the
 * choice among them folds away once those are unrolled. */
kw_expr kw_transform_square(const kw_winograd *v, kw_transform transform, const kw_value *x,
                            const kw_expr *at, int axis, const kw_expr *place);

#endif
