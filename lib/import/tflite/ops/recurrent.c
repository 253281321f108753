/* Running steps over a sequence; simple recurrent networks, and SVDF. */
#include "import/tflite/ops/recurrent.h"

#include "graph/quantize.h"
#include "import/common/loop.h"

static kw_tfl_activation any_activation(kw_tfl_node *n, int field)
{
    return kw_tfl_byte(n, field) == KW_TFL_TANH ? KW_TFL_TANH : kw_tfl_fused(n, field);
}

kw_tfl_recurrence kw_tfl_begin_recurrence(kw_tfl_node *n, kw_tfl_recurrent_fields fields)
{
    bool is_sequence = fields.is_time_major >= 0;
    kw_tfl_check_rank(n, 0, 2 + is_sequence, 2 + is_sequence);
    return (kw_tfl_recurrence){.activation = any_activation(n, fields.activation),
                               .is_asymmetric = kw_tfl_byte(n, fields.is_asymmetric),
                               .time_axis =
                                   is_sequence ? !kw_tfl_byte(n, fields.is_time_major) : -1,
                               .weights = 1};
}

kw_value *kw_tfl_state(kw_tfl_node *n, const kw_tfl_recurrence *r, int input, kw_expr size)
{
    kw_value *state = kw_tfl_need(n, n->in[input]);
    kw_shape shape = *KW_SHAPE(kw_extent(n->in[0], r->time_axis == 0), size);
    kw_expr uniform = kw_value_uniform(state);
    return kw_tfl_need(n, uniform ? kw_graph_fill(n->graph, &shape, uniform)
                                  : kw_graph_reshape(n->graph, state, &shape));
}

static kw_value *loop_over_steps(kw_tfl_node *n, const kw_tfl_recurrence *r, kw_value **states,
                                 int count)
{
    kw_graph *graph = n->graph;
    kw_expr steps = kw_extent(n->in[0], r->time_axis);
    kw_counted_loop loop = kw_loop_begin(graph);
    kw_value *position = kw_loop_position(&loop, steps, r->is_reversed), *slices[KW_TFL_GATES];
    for (int i = 0; i < KW_TFL_GATES; i++)
        slices[i] = kw_loop_slice(&loop, r->sequences[i], r->time_axis, position);
    for (int i = 0; i < count; i++)
        states[i] = kw_loop_carry(&loop, states[i], 0);
    kw_tfl_sync(n);
    n->graph = loop.body;
    r->step(n, r, slices, states);
    n->graph = graph;
    kw_tfl_sync(n);
    for (int i = 0; i < count; i++)
        loop.next.items[i + 1] = states[i];
    kw_loop_collect(&loop, states[0], steps, position);
    kw_node *node = kw_loop_end(&loop, kw_graph_scalar(graph, kw_cast(KW_I64, steps)), NULL, NULL);
    kw_tfl_sync(n);
    for (int i = 0; i < count; i++)
        states[i] = node->results.items[i + 1];
    return kw_graph_move_axis(graph, KW_LAST(node->results), 0, r->time_axis);
}

kw_value *kw_tfl_recur(kw_tfl_node *n, const kw_tfl_recurrence *r, kw_value **states, int count)
{
    kw_value *outputs;
    if (r->time_axis >= 0 && !kw_is(kw_extent(n->in[0], r->time_axis), 1)) {
        outputs = loop_over_steps(n, r, states, count);
    } else {
        unsigned time = r->time_axis < 0 ? 0 : 1U << r->time_axis;
        kw_value *slices[KW_TFL_GATES];
        for (int i = 0; i < KW_TFL_GATES; i++)
            slices[i] = kw_graph_squeeze(n->graph, r->sequences[i], time);
        kw_tfl_sync(n);
        r->step(n, r, slices, states);
        outputs = kw_graph_unsqueeze(n->graph, states[0], time);
    }
    kw_tfl_sync(n);
    for (int i = 0; i < count; i++) {
        kw_tfl_tensor *tensor = n->operand[r->states + i];
        if (tensor->is_variable && tensor->type.element == states[i]->type.element)
            tensor->value = states[i];
    }
    return outputs;
}

kw_value *kw_tfl_backward_input(kw_tfl_node *n, int auxiliary)
{
    for (int i = auxiliary + 1; i < n->input_count; i++) {
        if (n->in[i] && kw_static_count(&n->in[i]->type.shape))
            kw_tfl_fail(n, KW_UNSUPPORTED, "it has weights for an auxiliary input");
    }
    kw_value *x = n->in[auxiliary];
    if (!x || !kw_static_count(&x->type.shape))
        return n->in[0];
    kw_tfl_check_rank(n, auxiliary, 3, 3);
    for (int d = 0; d < 2; d++)
        kw_tfl_check_equal(n, kw_extent(x, d), kw_extent(n->in[0], d), "the two inputs' sizes");
    return x;
}

void kw_tfl_give_both(kw_tfl_node *n, kw_value *forward, kw_value *backward, int merges)
{
    if (kw_tfl_byte(n, merges)) {
        n->out[0] = kw_graph_concat(n->graph, KW_OPERANDS(forward, backward), 2);
    } else {
        n->out[0] = forward;
        n->out[1] = backward;
    }
}

kw_value *kw_tfl_real_weights(kw_tfl_node *n, int input)
{
    const kw_tfl_tensor *tensor = n->operand[input];
    if (!tensor || !kw_tfl_is_quantized(tensor))
        return n->in[input];
    kw_tfl_check_scale(n, tensor);
    kw_value *levels =
        tensor->type.element == KW_U8 ? kw_graph_cast(n->graph, n->in[input], KW_I8) : n->in[input];
    return kw_tfl_need(n, kw_with_number(n->graph, KW_X_MUL,
                                         kw_graph_cast(n->graph, levels, KW_F32), tensor->scale));
}

kw_value *kw_tfl_integer_dense(kw_tfl_node *n, kw_value *x, int zero_point, int weights,
                               kw_value *bias)
{
    kw_graph *graph = n->graph;
    kw_tfl_check_rank(n, weights, 2, 2);
    kw_tfl_check_scale(n, n->operand[weights]);
    kw_value *zero =
        kw_graph_scalar(graph, kw_number(n->pool, kw_tfl_need(n, x)->type.element, zero_point));
    kw_value *w = kw_graph_centre(graph, kw_graph_move_axis(graph, n->in[weights], 0, 1), NULL);
    kw_value *sum = kw_graph_matmul(graph, kw_graph_centre(graph, x, zero), w, KW_I32);
    return kw_tfl_need(
        n, kw_with_optional(graph, KW_X_ADD, sum,
                            kw_graph_reshape(graph, bias, KW_SHAPE(kw_extent(n->in[weights], 0)))));
}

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
