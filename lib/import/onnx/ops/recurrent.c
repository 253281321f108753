/* RNN, GRU and LSTM. */
#include "import/common/recurrent.h"
#include "import/onnx/node.h"
#include "import/onnx/ops/activation.h"

/* The functions of one direction. */
typedef struct functions {
    kw_onnx_node *n;
    const kw_onnx_activation *activations;
} functions;

static kw_expr activate(const void *state, int which, kw_expr x)
{
    const functions *f = state;
    kw_expr limit = kw_like(x, kw_onnx_float(f->n, "clip", 0));
    if (which < 2 && kw_onnx_has(f->n, "clip"))
        x = kw_clamp(x, kw_neg(limit), limit);
    return kw_onnx_activate(&f->activations[which], x);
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

/* A sequence of length 0 ends with zeros, not with its initial state, as in ONNX Runtime. */
static kw_value *zero_if_empty(kw_onnx_node *n, kw_value *state)
{
    kw_expr last = kw_value_arg(state, 0), is_empty = kw_eqi(kw_value_arg(n->in[4], 1), 0);
    return kw_graph_map(n->graph, KW_OPERANDS(state, kw_graph_unsqueeze(n->graph, n->in[4], 2)),
                        kw_select(is_empty, kw_like(last, 0), last));
}

/* Gives one direction's Y, Y_h and Y_c, from inputs that have time first. */
static void run(functions f, int direction, bool reversed, kw_value **out)
{
    kw_onnx_node *n = f.n;
    kw_value *own[8] = {0};
    for (int i = 1; i < KW_COUNT(own); i++) {
        if (i != 4 && n->in[i])
            own[i] = kw_onnx_need(n, kw_pick(n->graph, n->in[i], 0, kw_index(n->pool, direction)));
    }
    kw_expr width = kw_muli(kw_extent(own[2], 1), n->variant);
    kw_recurrent_layer layer = {
        .kind = (kw_cell_kind)n->variant,
        .weights = {own[1], own[2]},
        .initial = {own[5], own[6]},
        .peepholes = own[7],
        .lengths = n->in[4],
        .reversed = reversed,
        .resets_late = n->variant == KW_GRU && kw_onnx_int(n, "linear_before_reset", 0),
        .couples_gates = n->variant == KW_LSTM && kw_onnx_int(n, "input_forget", 0),
        .keeps_steps = kw_onnx_wants(n, 0),
        .activate = activate,
        .state = &f};
    for (int i = 0; own[3] && i < 2; i++)
        layer.biases[i] = kw_graph_slice_axis(n->graph, own[3], 0, kw_muli(width, i), width);
    kw_recur(n->graph, &layer, n->in[0], out);
    kw_onnx_sync(n);
    for (int k = 1; k < 3; k++)
        out[k] = out[k] && n->in[4] ? zero_if_empty(n, out[k]) : out[k];
    for (int k = 0; k < 3; k++)
        out[k] = kw_graph_unsqueeze(n->graph, out[k], 1U << !k);
}

static void recurrent(kw_onnx_node *n)
{
    static const int ranks[] = {3, 3, 3, 2, 1, 3, 3, 2};
    bool batch_first = kw_onnx_int(n, "layout", 0);
    int direction = kw_onnx_choice(n, "direction", "forward|reverse|bidirectional");
    int count = direction == 2 ? 2 : 1, each = n->variant == KW_RNN ? 1 : n->variant - 1;
    for (int i = 0; i < KW_COUNT(ranks); i++) {
        kw_onnx_check_rank(n, i, ranks[i], ranks[i]);
        if (batch_first && n->in[i] && (i == 0 || i == 5 || i == 6))
            n->in[i] = kw_onnx_need(n, kw_graph_move_axis(n->graph, n->in[i], 0, 1));
    }
    kw_onnx_activation activations[6];
    read_activations(n, each, activations);
    kw_value *results[2][3] = {{0}};
    for (int d = 0; d < count; d++)
        run((functions){n, activations + d * each}, d, d || direction == 1, results[d]);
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
    {"RNN", "FSSsis", recurrent, KW_RNN, NULL},
    {"GRU", "FSSsis", recurrent, KW_GRU, NULL},
    {"LSTM", "FSSsisss", recurrent, KW_LSTM, NULL},
    {0},
};
