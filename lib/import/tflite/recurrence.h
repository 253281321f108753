/* What the recurrent operators share. */
#ifndef KW_IMPORT_TFLITE_RECURRENCE_H
#define KW_IMPORT_TFLITE_RECURRENCE_H

#include "import/tflite/product.h"

enum {
    KW_TFL_GATES = 4
};

/* One direction of a recurrent operator. */
typedef struct kw_tfl_recurrence {
    kw_tfl_activation activation;
    bool is_asymmetric, is_reversed;
    int time_axis; /* of the input; -1 for a single step */
    int weights;   /* the numbers of the first inputs that hold these */
    int states;
    kw_value *sequences[KW_TFL_GATES]; /* the input's products with weights; any may be NULL */
    /* Replaces the states, of which the first is the output, given a slice of each sequence. */
    void (*step)(kw_tfl_node *n, const struct kw_tfl_recurrence *r, kw_value **slices,
                 kw_value **states);
} kw_tfl_recurrence;

/* Where an operator's options are, by field; -1 for one that it lacks. */
typedef struct kw_tfl_recurrent_fields {
    int activation, is_time_major, is_asymmetric;
} kw_tfl_recurrent_fields;

/* Reads the options, and checks the input's rank. */
kw_tfl_recurrence kw_tfl_begin_recurrence(kw_tfl_node *n, kw_tfl_recurrent_fields fields);

/* A state of `size` for each member of the batch. */
kw_value *kw_tfl_state(kw_tfl_node *n, const kw_tfl_recurrence *r, int input, kw_expr size);

/* Runs the steps, leaves the last states in their tensors, and returns each step's output. */
kw_value *kw_tfl_recur(kw_tfl_node *n, const kw_tfl_recurrence *r, kw_value **states, int count);

/* The input of the backward direction. `auxiliary` numbers a second input, which weights follow. */
kw_value *kw_tfl_backward_input(kw_tfl_node *n, int auxiliary);

/* Sets the results of two directions, joined if that field of the options says so. */
void kw_tfl_give_both(kw_tfl_node *n, kw_value *forward, kw_value *backward, int merges);

/* Stored weights as floats, which a hybrid operator keeps quantized. */
kw_value *kw_tfl_real_weights(kw_tfl_node *n, int input);

/* The i32 sums of (x - zero point) w' + bias, for the quantized weights of an input. */
kw_value *kw_tfl_integer_dense(kw_tfl_node *n, kw_value *x, int zero_point, int weights,
                               kw_value *bias);

#endif
