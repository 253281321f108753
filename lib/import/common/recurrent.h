/* One direction of a recurrent layer. */
#ifndef KW_IMPORT_COMMON_RECURRENT_H
#define KW_IMPORT_COMMON_RECURRENT_H

#include "graph/build.h"

/* The value is the number of gates. */
typedef enum kw_cell_kind {
    KW_RNN = 1,
    KW_GRU = 3, /* update, reset, candidate */
    KW_LSTM = 4 /* input, output, forget, candidate */
} kw_cell_kind;

/* All tensors but the weights may be NULL. */
typedef struct kw_recurrent_layer {
    kw_cell_kind kind;
    kw_value *weights[2], *biases[2]; /* for the input and for the state; [gates * hidden, ...] */
    kw_value *initial[2];             /* h, and an LSTM's c */
    kw_value *peepholes, *lengths;
    bool reversed;
    bool resets_late;   /* a GRU's reset gate applies after the product */
    bool couples_gates; /* an LSTM forgets what it does not admit */
    bool keeps_steps;
    /* Function 0 is that of the gates, or an RNN's only one; 1 the candidate's; 2 that of c. */
    kw_expr (*activate)(const void *state, int which, kw_expr x);
    const void *state;
} kw_recurrent_layer;

/* From x, [steps, batch, inputs], sets every step's h if those are kept, the last h, and an LSTM's
 * last c. They are f32 for f16 and bf16. */
void kw_recur(kw_graph *graph, const kw_recurrent_layer *layer, kw_value *x, kw_value *out[3]);

#endif
