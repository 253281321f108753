/* The inputs of all steps are multiplied at once, before the loop. */
#include "import/common/recurrent.h"

#include "import/common/loop.h"
#include "import/common/values.h"

typedef struct cell {
    const kw_recurrent_layer *layer;
    kw_graph *graph; /* the loop's body */
    kw_expr hidden;
    kw_value *recurrence, *bias, *peepholes; /* [hidden, gates * hidden]; the others may be NULL */
    kw_value *input;                         /* this step's, multiplied already */
    kw_value *states[2];                     /* h, and an LSTM's c */
} cell;

static kw_value *gates(const cell *c, kw_value *x, int first, int count)
{
    return x ? kw_graph_slice_axis(c->graph, x, kw_rank(x) - 1, kw_muli(c->hidden, first),
                                   kw_muli(c->hidden, count))
             : NULL;
}

static kw_value *add(const cell *c, kw_value *a, kw_value *b)
{
    return kw_with_optional(c->graph, KW_X_ADD, a, b);
}

static kw_value *times(const cell *c, kw_value *a, kw_value *b)
{
    return b ? kw_graph_binary(c->graph, KW_X_MUL, a, b) : NULL;
}

static kw_value *complement(const cell *c, kw_value *x)
{
    return kw_with_number(c->graph, KW_X_ADD, kw_graph_unary(c->graph, KW_X_NEG, x), 1);
}

static kw_value *activate(const cell *c, int which, kw_value *x)
{
    return x ? kw_graph_map(c->graph, &x, 1,
                            c->layer->activate(c->layer->state, which, kw_value_arg(x, 0)))
             : NULL;
}

static kw_value *recur(const cell *c, kw_value *h, int first, int count)
{
    kw_value *product =
        kw_graph_matmul(c->graph, h, gates(c, c->recurrence, first, count), c->input->type.element);
    return add(c, product, gates(c, c->bias, first, count));
}

static void step_gru(cell *c)
{
    bool resets_late = c->layer->resets_late;
    kw_value *h = c->states[0], *product = recur(c, h, 0, resets_late ? 3 : 2), *gate[2];
    for (int i = 0; i < 2; i++)
        gate[i] = activate(c, 0, add(c, gates(c, c->input, i, 1), gates(c, product, i, 1)));
    kw_value *past = resets_late ? times(c, gate[1], gates(c, product, 2, 1))
                                 : recur(c, times(c, gate[1], h), 2, 1);
    kw_value *fresh = activate(c, 1, add(c, gates(c, c->input, 2, 1), past));
    c->states[0] = add(c, times(c, complement(c, gate[0]), fresh), times(c, gate[0], h));
}

/* Gates 0, 1 and 2 are those of input, output and forgetting. */
static kw_value *lstm_gate(const cell *c, kw_value *sums, int gate)
{
    kw_value *peep = times(c, c->states[1], gates(c, c->peepholes, gate, 1));
    return activate(c, 0, add(c, gates(c, sums, gate, 1), peep));
}

static void step_lstm(cell *c)
{
    kw_value *sums = add(c, c->input, recur(c, c->states[0], 0, KW_LSTM));
    kw_value *admit = lstm_gate(c, sums, 0);
    kw_value *keep = c->layer->couples_gates ? complement(c, admit) : lstm_gate(c, sums, 2);
    c->states[1] =
        add(c, times(c, keep, c->states[1]), times(c, admit, activate(c, 1, gates(c, sums, 3, 1))));
    c->states[0] = times(c, lstm_gate(c, sums, 1), activate(c, 2, c->states[1]));
}

void kw_recur(kw_graph *graph, const kw_recurrent_layer *layer, kw_value *x, kw_value *out[3])
{
    kw_value *weights[2];
    for (int i = 0; i < 2; i++)
        weights[i] = kw_graph_move_axis(graph, kw_widen(graph, layer->weights[i]), 0, 1);
    if (!(x = kw_widen(graph, x)) || kw_graph_failed(graph))
        return;
    cell c = {layer,
              graph,
              kw_extent(weights[1], 0),
              weights[1],
              kw_widen(graph, layer->biases[1]),
              .peepholes = kw_widen(graph, layer->peepholes)};
    kw_expr steps = kw_extent(x, 0);
    kw_value *inputs =
        add(&c, kw_graph_matmul(graph, x, weights[0], x->type.element), layer->biases[0]);
    const kw_shape *state = KW_SHAPE(kw_extent(x, 1), c.hidden);
    kw_value *zeros = kw_graph_fill(graph, state, kw_number(graph->pool, x->type.element, 0)),
             *before[2];
    kw_value *lengths = kw_graph_unsqueeze(graph, kw_graph_cast(graph, layer->lengths, KW_I64), 2);
    kw_counted_loop loop = kw_loop_begin(graph);
    int states = layer->kind == KW_LSTM ? 2 : 1;
    for (int k = 0; k < states; k++) {
        kw_value *initial = layer->initial[k]
                                ? kw_graph_reshape(graph, kw_widen(graph, layer->initial[k]), state)
                                : zeros;
        before[k] = c.states[k] = kw_loop_carry(&loop, initial, 0);
    }
    c.graph = loop.body;
    kw_value *position = kw_loop_position(&loop, steps, layer->reversed);
    if (!(c.input = kw_loop_slice(&loop, inputs, 0, position)))
        return;
    if (layer->kind == KW_RNN)
        c.states[0] = activate(&c, 0, add(&c, c.input, recur(&c, c.states[0], 0, 1)));
    else
        (layer->kind == KW_GRU ? step_gru : step_lstm)(&c);
    kw_value *active = lengths ? kw_graph_binary(c.graph, KW_X_LT, position, lengths)
                               : kw_graph_scalar(graph, kw_bool(graph->pool, true));
    for (int k = 0; k < states; k++)
        loop.next.items[k + 1] = kw_graph_select(c.graph, active, c.states[k], before[k]);
    if (layer->keeps_steps)
        kw_loop_collect(&loop, kw_graph_select(c.graph, active, c.states[0], zeros), steps,
                        position);
    kw_node *node = kw_loop_end(&loop, kw_graph_scalar(graph, kw_cast(KW_I64, steps)), NULL, NULL);
    for (int k = 1; node && k < node->results.count; k++)
        out[k > states ? 0 : k] = node->results.items[k];
}
