/* Simple recurrent networks, and SVDF. */
#include "import/tflite/recurrence.h"

static kw_value *activated(kw_tfl_node *n, kw_value *x, kw_tfl_activation activation)
{
    return kw_graph_map(n->graph, &x, 1,
                        kw_tfl_activate(kw_value_arg(kw_tfl_need(n, x), 0), activation));
}

static void simple_step(kw_tfl_node *n, const kw_tfl_recurrence *r, kw_value **slices,
                        kw_value **states)
{
    kw_value *recurrent =
        kw_tfl_dense(n, states[0], n->operand[r->weights + 1], NULL, r->is_asymmetric);
    states[0] =
        activated(n, kw_graph_binary(n->graph, KW_X_ADD, slices[0], recurrent), r->activation);
}

/* A direction's inputs are its weights, recurrent weights, bias and state. */
static kw_value *simple_direction(kw_tfl_node *n, kw_tfl_recurrence r, kw_value *x)
{
    kw_tfl_check_rank(n, r.weights, 2, 2);
    kw_tfl_check_rank(n, r.weights + 1, 2, 2);
    r.states = r.weights + 3;
    r.step = simple_step;
    r.sequences[0] =
        kw_tfl_dense(n, x, n->operand[r.weights], n->in[r.weights + 2], r.is_asymmetric);
    kw_value *state = kw_tfl_state(n, &r, r.states, kw_extent(n->in[r.weights], 0));
    return kw_tfl_recur(n, &r, &state, 1);
}

static void simple(kw_tfl_node *n)
{
    kw_tfl_recurrent_fields fields = {n->variant, n->variant - 1, n->variant + 1};
    n->out[0] = simple_direction(n, kw_tfl_begin_recurrence(n, fields), n->in[0]);
}

static void simple_both_ways(kw_tfl_node *n)
{
    kw_tfl_recurrence r = kw_tfl_begin_recurrence(n, (kw_tfl_recurrent_fields){1, 0, 3});
    kw_value *forward = simple_direction(n, r, n->in[0]);
    r.weights = 5;
    r.is_reversed = true;
    kw_tfl_give_both(n, forward, simple_direction(n, r, kw_tfl_backward_input(n, 9)), 2);
}

static kw_value *integer_features(kw_tfl_node *n)
{
    kw_tfl_tensor *const *t = n->operand;
    kw_tfl_check_scale(n, t[2]);
    kw_tfl_check_scale(n, t[4]);
    kw_value *sum = kw_tfl_integer_dense(n, n->in[0], t[0]->zero_point, 1, NULL);
    kw_expr y = kw_tfl_scaled(kw_value_arg(sum, 0), t[0]->scale * t[1]->scale / t[4]->scale);
    return kw_graph_map(n->graph, &sum, 1, kw_tfl_stored(t[4], y, KW_TFL_NONE));
}

/* Each filter remembers its last features, and a unit sums `rank` filters' weighted memories. */
static void svdf(kw_tfl_node *n)
{
    kw_graph *graph = n->graph;
    kw_tfl_recurrence r = kw_tfl_begin_recurrence(n, (kw_tfl_recurrent_fields){1, -1, 2});
    kw_tfl_check_rank(n, 1, 2, 2);
    kw_tfl_check_rank(n, 2, 2, 2);
    kw_tfl_tensor *const *t = n->operand;
    bool is_quantized = kw_tfl_runs_quantized(n);
    kw_expr batch = kw_extent(n->in[0], 0), filters = kw_extent(n->in[2], 0),
            memory = kw_extent(n->in[2], 1);
    kw_expr rank = kw_index(n->pool, kw_tfl_positive(n, 0, 0, "rank")),
            units = kw_floordiv(filters, rank);
    kw_value *features =
        is_quantized ? integer_features(n) : kw_tfl_dense(n, n->in[0], t[1], NULL, r.is_asymmetric);
    kw_value *state = kw_graph_reshape(graph, kw_tfl_state(n, &r, 4, kw_mul(filters, memory)),
                                       KW_SHAPE(batch, filters, memory));
    state = kw_graph_slice_axis(graph, state, 2, kw_like(memory, 1), kw_subi(memory, 1));
    state = kw_tfl_need(
        n, kw_graph_concat(graph, KW_OPERANDS(state, kw_graph_unsqueeze(graph, features, 4)), 2));
    if (t[4]->is_variable)
        t[4]->value = kw_graph_reshape(graph, state, KW_SHAPE(batch, kw_mul(filters, memory)));
    kw_value *terms = kw_graph_binary(
        graph, KW_X_MUL,
        is_quantized ? kw_graph_map(graph, &state, 1, kw_tfl_centred(t[4], kw_value_arg(state, 0)))
                     : state,
        is_quantized ? kw_graph_cast(graph, n->in[2], KW_I32) : kw_tfl_real_weights(n, 2));
    terms = kw_graph_reshape(graph, terms, KW_SHAPE(batch, units, kw_mul(rank, memory)));
    kw_value *sum = kw_graph_squeeze(graph, kw_graph_reduce(graph, KW_X_ADD, terms, 4), 4);
    sum = kw_tfl_need(n, kw_with_optional(graph, KW_X_ADD, sum, n->in[3]));
    if (!is_quantized) {
        n->out[0] = activated(n, sum, r.activation);
        return;
    }
    kw_expr y =
        kw_tfl_scaled(kw_value_arg(sum, 0), t[4]->scale * t[2]->scale / n->result[0]->scale);
    n->out[0] = kw_graph_map(graph, &sum, 1, kw_tfl_stored(n->result[0], y, KW_TFL_NONE));
}

const kw_tfl_operator kw_tfl_recurrent_operators[] = {
    {"BIDIRECTIONAL_SEQUENCE_RNN", "FRRSSRRSSsrr", simple_both_ways, 0},
    {"RNN", "FRRSS", simple, 0},
    {"SVDF", "RRRnR", svdf, 0},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", "FRRSS", simple, 1},
    {0},
};
