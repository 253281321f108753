/* RNN, GRU and LSTM. The inputs of all steps are multiplied at once, before the loop. */
#include "import/common/loop.h"
#include "import/onnx/node.h"
#include "import/onnx/ops/activation.h"

/* The variant is the number of gates. */
enum {
    RNN = 1,
    GRU = 3,
    LSTM = 4
};

typedef struct cell {
    kw_onnx_node *n;
    kw_graph *graph; /* the loop's body */
    kw_expr hidden;
    const kw_onnx_activation *activations;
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
    kw_expr arg = kw_value_arg(kw_onnx_need(c->n, x), 0);
    kw_expr limit = kw_like(arg, kw_onnx_float(c->n, "clip", 0));
    if (which < 2 && kw_onnx_has(c->n, "clip"))
        arg = kw_clamp(arg, kw_neg(limit), limit);
    return kw_graph_map(c->graph, &x, 1, kw_onnx_activate(&c->activations[which], arg));
}

static kw_value *recur(const cell *c, kw_value *h, int first, int count)
{
    kw_value *product =
        kw_graph_matmul(c->graph, h, gates(c, c->recurrence, first, count), c->input->type.element);
    return add(c, product, gates(c, c->bias, first, count));
}

static void step_gru(cell *c)
{
    bool resets_late = kw_onnx_int(c->n, "linear_before_reset", 0);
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
    kw_value *sums = add(c, c->input, recur(c, c->states[0], 0, LSTM));
    kw_value *admit = lstm_gate(c, sums, 0);
    kw_value *keep =
        kw_onnx_int(c->n, "input_forget", 0) ? complement(c, admit) : lstm_gate(c, sums, 2);
    c->states[1] =
        add(c, times(c, keep, c->states[1]), times(c, admit, activate(c, 1, gates(c, sums, 3, 1))));
    c->states[0] = times(c, lstm_gate(c, sums, 1), activate(c, 2, c->states[1]));
}

/* Lists those of both directions, `count` for each. */
static void read_activations(kw_onnx_node *n, int count, kw_onnx_activation *out)
{
    const Onnx__AttributeProto *names = KW_ONNX_FIND(n, "activations", STRINGS);
    const Onnx__AttributeProto *lists[] = {KW_ONNX_FIND(n, "activation_alpha", FLOATS),
                                           KW_ONNX_FIND(n, "activation_beta", FLOATS)};
    size_t used[2] = {0};
    for (int i = 0; i < 2 * count; i++) {
        const char *name = count > 1 && i % count == 0 ? "Sigmoid" : "Tanh";
        if (names && (size_t)i < names->n_strings && names->strings[i].len)
            name = kw_strndup(n->arena, (char *)names->strings[i].data, names->strings[i].len);
        if (!kw_onnx_find_activation(name))
            kw_onnx_fail(n, KW_UNSUPPORTED, "activation '%s' is not supported", name);
        out[i] = *kw_onnx_find_activation(name);
        for (int p = 0; p < out[i].parameter_count; p++) {
            if (lists[p] && used[p] < lists[p]->n_floats)
                *(p ? &out[i].beta : &out[i].alpha) = lists[p]->floats[used[p]++];
        }
    }
}

/* Gives one direction's Y, Y_h and Y_c, from inputs that have time first. */
static void run(cell c, int direction, bool reversed, kw_value **out)
{
    kw_onnx_node *n = c.n;
    kw_graph *graph = c.graph = n->graph;
    kw_value *own[8] = {0}, *x = kw_onnx_need(n, kw_widen(graph, n->in[0]));
    for (int i = 1; i < KW_COUNT(own); i++) {
        if (i != 4 && n->in[i])
            own[i] = kw_widen(graph, kw_pick(graph, n->in[i], 0, kw_index(n->pool, direction)));
        kw_onnx_sync(n);
    }
    kw_expr steps = kw_extent(x, 0), zero = kw_number(n->pool, x->type.element, 0);
    kw_value *inputs =
        kw_graph_matmul(graph, x, kw_graph_move_axis(graph, own[1], 0, 1), x->type.element);
    inputs = add(&c, inputs, gates(&c, own[3], 0, n->variant));
    c.recurrence = kw_graph_move_axis(graph, own[2], 0, 1);
    c.bias = gates(&c, own[3], n->variant, n->variant);
    c.peepholes = own[7];
    kw_value *zeros = kw_graph_fill(graph, KW_SHAPE(kw_extent(x, 1), c.hidden), zero), *before[2];
    kw_value *lengths = kw_graph_unsqueeze(graph, kw_graph_cast(graph, n->in[4], KW_I64), 2);
    kw_counted_loop loop = kw_loop_begin(graph);
    int states = n->variant == LSTM ? 2 : 1;
    for (int k = 0; k < states; k++) {
        kw_value *initial =
            own[5 + k] ? kw_graph_reshape(graph, own[5 + k], &kw_onnx_need(n, zeros)->type.shape)
                       : zeros;
        before[k] = c.states[k] = kw_loop_carry(&loop, initial, 0);
    }
    c.graph = loop.body;
    kw_value *position = kw_loop_position(&loop, steps, reversed);
    c.input = kw_onnx_need(n, kw_loop_slice(&loop, inputs, 0, position));
    if (n->variant == RNN)
        c.states[0] = activate(&c, 0, add(&c, c.input, recur(&c, c.states[0], 0, 1)));
    else
        (n->variant == GRU ? step_gru : step_lstm)(&c);
    kw_value *active = lengths ? kw_graph_binary(c.graph, KW_X_LT, position, lengths)
                               : kw_graph_scalar(graph, kw_bool(n->pool, true));
    for (int k = 0; k < states; k++)
        loop.next.items[k + 1] = kw_graph_select(c.graph, active, c.states[k], before[k]);
    if (kw_onnx_wants(n, 0))
        kw_loop_collect(&loop, kw_graph_select(c.graph, active, c.states[0], zeros), steps,
                        position);
    kw_node *node = kw_loop_end(&loop, kw_graph_scalar(graph, kw_cast(KW_I64, steps)), NULL, NULL);
    for (int k = 1; node && k < node->results.count; k++)
        out[k > states ? 0 : k] =
            kw_graph_unsqueeze(graph, node->results.items[k], 1U << (k > states));
}

static void recurrent(kw_onnx_node *n)
{
    static const int ranks[] = {3, 3, 3, 2, 1, 3, 3, 2};
    bool batch_first = kw_onnx_int(n, "layout", 0);
    int direction = kw_onnx_choice(n, "direction", "forward|reverse|bidirectional");
    int count = direction == 2 ? 2 : 1, functions = n->variant == RNN ? 1 : n->variant - 1;
    for (int i = 0; i < KW_COUNT(ranks); i++) {
        kw_onnx_check_rank(n, i, ranks[i], ranks[i]);
        if (batch_first && n->in[i] && (i == 0 || i == 5 || i == 6))
            n->in[i] = kw_onnx_need(n, kw_graph_move_axis(n->graph, n->in[i], 0, 1));
    }
    kw_onnx_activation activations[6];
    read_activations(n, functions, activations);
    kw_value *results[2][3] = {{0}};
    for (int d = 0; d < count; d++)
        run((cell){.n = n,
                   .hidden = kw_extent(n->in[2], 2),
                   .activations = activations + d * functions},
            d, d || direction == 1, results[d]);
    for (int k = 0; k < 3; k++) {
        if (!results[0][k])
            continue;
        kw_value *y =
            kw_graph_concat(n->graph, (kw_value *[]){results[0][k], results[1][k]}, count, !k);
        y = batch_first ? kw_graph_move_axis(n->graph, y, k ? 1 : 2, 0) : y;
        n->out[k] = kw_graph_cast(n->graph, y, n->in[0]->type.element);
    }
}

const kw_onnx_operator kw_onnx_recurrent_operators[] = {
    {"RNN", "FSSsis", recurrent, RNN, NULL},
    {"GRU", "FSSsis", recurrent, GRU, NULL},
    {"LSTM", "FSSsisss", recurrent, LSTM, NULL},
    {0},
};
