/* Long short-term memory: float, hybrid, and with 8-bit inputs and 16-bit gates. */
#include "import/tflite/recurrence.h"

#include <math.h>

enum {
    INPUT_GATE,
    FORGET_GATE,
    CELL_GATE,
    OUTPUT_GATE
};

/* A direction's inputs, from its first. The cell gate has no peephole. */
enum {
    RECURRENT_WEIGHTS = 4,
    PEEPHOLES = 8,
    BIASES = 11,
    PROJECTION = 15,
    DIRECTION_INPUTS = 17
};

enum {
    NORMALIZATION = 20, /* the first input with coefficients, of an operator with one direction */
    HIDDEN = 4,         /* the intermediate tensor after those of the gates */
    GATE_WHOLE_BITS = 3
};

/* Some converters write an input that is left out as an empty tensor. */
static int present(const kw_tfl_node *n, int input)
{
    return n->in[input] && kw_static_count(&n->in[input]->type.shape) ? input : 0;
}

static int peephole(const kw_tfl_node *n, const kw_tfl_recurrence *r, int gate)
{
    return gate == CELL_GATE ? 0 : present(n, r->weights + PEEPHOLES + gate - (gate > CELL_GATE));
}

static int coefficients(const kw_tfl_node *n, const kw_tfl_recurrence *r, int gate)
{
    return r->states < NORMALIZATION ? present(n, NORMALIZATION + gate) : 0;
}

static kw_value *bias_of(const kw_tfl_node *n, const kw_tfl_recurrence *r, int gate)
{
    return n->in[r->weights + BIASES + gate];
}

static kw_value *projection_bias(const kw_tfl_node *n, const kw_tfl_recurrence *r)
{
    return present(n, r->weights + PROJECTION + 1) ? n->in[r->weights + PROJECTION + 1] : NULL;
}

static kw_value *map(kw_tfl_node *n, kw_value *const *inputs, int count, kw_expr body)
{
    return kw_tfl_need(n, kw_graph_map(n->graph, inputs, count, body));
}

static kw_expr clipped(kw_expr x, double limit)
{
    return limit > 0 ? kw_clamp(x, kw_like(x, -limit), kw_like(x, limit)) : x;
}

static kw_value *float_gate(kw_tfl_node *n, const kw_tfl_recurrence *r, int gate, kw_value *sum,
                            kw_value **states)
{
    kw_graph *graph = n->graph;
    const kw_tfl_tensor *weights = n->operand[r->weights + RECURRENT_WEIGHTS + gate];
    sum = kw_graph_binary(graph, KW_X_ADD, sum,
                          kw_tfl_dense(n, states[0], weights, NULL, r->is_asymmetric));
    if (peephole(n, r, gate))
        sum = kw_graph_binary(graph, KW_X_ADD, sum,
                              kw_graph_binary(graph, KW_X_MUL, states[1],
                                              kw_tfl_real_weights(n, peephole(n, r, gate))));
    if (coefficients(n, r, gate)) {
        sum = kw_graph_binary(graph, KW_X_MUL, kw_graph_normalize(graph, sum, 2, 1e-8, 0),
                              n->in[coefficients(n, r, gate)]);
        sum = kw_with_optional(graph, KW_X_ADD, sum, bias_of(n, r, gate));
    }
    kw_expr x = kw_value_arg(kw_tfl_need(n, sum), 0);
    return map(n, &sum, 1,
               gate == CELL_GATE ? kw_tfl_activate(x, r->activation) : kw_unary(KW_X_SIGMOID, x));
}

static void float_step(kw_tfl_node *n, const kw_tfl_recurrence *r, kw_value **slices,
                       kw_value **states)
{
    kw_value *forget = float_gate(n, r, FORGET_GATE, slices[FORGET_GATE], states),
             *fresh = float_gate(n, r, CELL_GATE, slices[CELL_GATE], states),
             *admit = slices[INPUT_GATE] ? float_gate(n, r, INPUT_GATE, slices[INPUT_GATE], states)
                                         : forget;
    kw_expr a[4];
    for (int i = 0; i < 4; i++)
        a[i] = kw_value_arg(forget, i);
    kw_expr cell = kw_add(kw_mul(a[0], a[1]),
                          kw_mul(slices[INPUT_GATE] ? a[2] : kw_sub(kw_like(a[2], 1), a[2]), a[3]));
    states[1] = map(n, KW_OPERANDS(forget, states[1], admit, fresh),
                    clipped(cell, kw_flat_float(n->options, 1)));
    states[0] =
        map(n, KW_OPERANDS(float_gate(n, r, OUTPUT_GATE, slices[OUTPUT_GATE], states), states[1]),
            kw_mul(a[0], kw_tfl_activate(a[1], r->activation)));
    if (!present(n, r->weights + PROJECTION))
        return;
    states[0] = kw_tfl_dense(n, states[0], n->operand[r->weights + PROJECTION],
                             projection_bias(n, r), r->is_asymmetric);
    states[0] = map(n, states, 1, clipped(a[0], kw_flat_float(n->options, 2)));
}

static const kw_tfl_tensor *intermediate(kw_tfl_node *n, int number)
{
    const kw_tfl_tensor *tensor =
        kw_tfl_tensor_at(n->scope, kw_flat_at(n->intermediates, number).i);
    kw_tfl_sync(n);
    kw_tfl_check_scale(n, tensor);
    return tensor;
}

/* Argument 0, an i32 product of the weights and a tensor, at the gate's scale. */
static kw_expr at_gate_scale(kw_tfl_node *n, const kw_tfl_recurrence *r, int gate, int weights,
                             int input)
{
    kw_tfl_check_scale(n, n->operand[weights]);
    float scale = coefficients(n, r, gate) ? intermediate(n, gate)->scale : 0x1p-12F;
    return kw_tfl_scaled(kw_arg(n->pool, KW_I32, 0),
                         n->operand[weights]->scale * n->operand[input]->scale / scale);
}

static kw_value *widened(kw_tfl_node *n, kw_value *x)
{
    return kw_graph_cast(n->graph, x, KW_I32);
}

/* Deviations keep 10 bits below the point until the bias is added. */
static kw_value *integer_normalize(kw_tfl_node *n, kw_value *x, int input, kw_value *bias)
{
    kw_graph *graph = n->graph;
    kw_tfl_check_scale(n, n->operand[input]);
    float scale = n->operand[input]->scale;
    int64_t count = kw_max64(kw_tfl_fixed(n, kw_extent(x, 1), "number of cells"), 1);
    kw_value *wide = kw_graph_cast(graph, x, KW_I64);
    kw_value *sums[] = {
        kw_graph_reduce(graph, KW_X_ADD, wide, 2),
        kw_graph_reduce(graph, KW_X_ADD, kw_graph_binary(graph, KW_X_MUL, wide, wide), 2)};
    kw_expr mean = kw_divi(kw_muli(kw_arg(n->pool, KW_I64, 0), 1024), count), a[6];
    kw_expr variance =
        kw_sub(kw_muli(kw_arg(n->pool, KW_I64, 1), (1 << 20) / count), kw_mul(mean, mean));
    variance = kw_cast(KW_I32, kw_divi(variance, 1 << 20));
    variance = kw_select(kw_lti(variance, 1), kw_like(variance, fmaxf(1, 10000 * scale)), variance);
    kw_factor inverse = kw_fixed_inverse_root(variance);
    for (int i = 0; i < KW_COUNT(a); i++)
        a[i] = kw_arg(n->pool, KW_I32, i);
    kw_expr y =
        kw_rescale(kw_sub(kw_muli(a[0], 1024), a[1]), (kw_factor){a[2], kw_like(a[0], 0), a[3]});
    y = kw_tfl_scaled(kw_fixed_shift_right(kw_add(kw_mul(y, a[4]), a[5]), 10), scale * 4096.0);
    return map(n,
               KW_OPERANDS(x, map(n, sums, 2, kw_cast(KW_I32, mean)),
                           map(n, sums, 2, inverse.multiplier), map(n, sums, 2, inverse.right),
                           widened(n, n->in[input]), widened(n, bias)),
               kw_tfl_saturate(y, KW_I16));
}

static kw_value *integer_gate(kw_tfl_node *n, const kw_tfl_recurrence *r, int gate, kw_value *sum,
                              kw_value **states)
{
    int weights = r->weights + RECURRENT_WEIGHTS + gate, peep = peephole(n, r, gate);
    kw_expr x = kw_arg(n->pool, KW_I32, 0), so_far = kw_arg(n->pool, KW_I32, 1);
    kw_value *product =
        kw_tfl_integer_dense(n, states[0], n->operand[r->states]->zero_point, weights, NULL);
    sum =
        map(n, KW_OPERANDS(product, sum),
            kw_tfl_saturate(kw_add(at_gate_scale(n, r, gate, weights, r->states), so_far), KW_I16));
    if (peep) {
        product =
            kw_graph_binary(n->graph, KW_X_MUL, widened(n, states[1]), widened(n, n->in[peep]));
        sum = map(n, KW_OPERANDS(product, sum),
                  kw_tfl_saturate(kw_add(at_gate_scale(n, r, gate, peep, r->states + 1), so_far),
                                  KW_I16));
    }
    if (coefficients(n, r, gate))
        sum = integer_normalize(n, sum, coefficients(n, r, gate), bias_of(n, r, gate));
    return map(n, &sum, 1,
               (gate == CELL_GATE ? kw_fixed_tanh : kw_fixed_logistic)(x, GATE_WHOLE_BITS, 16));
}

static int cell_whole_bits(kw_tfl_node *n, const kw_tfl_tensor *cell)
{
    kw_tfl_check_scale(n, cell);
    float power = log2f(cell->scale);
    KW_TFL_CHECK(n,
                 cell->type.element == KW_I16 && fabsf(power - roundf(power)) < 1e-3F &&
                     power > -15.5F && power < -8.5F,
                 "tensor '%s' must be i16, with a power of 2 from 2^-15 to 2^-9 as its scale",
                 cell->name);
    return 15 + (int)roundf(power);
}

static void integer_step(kw_tfl_node *n, const kw_tfl_recurrence *r, kw_value **slices,
                         kw_value **states)
{
    const kw_tfl_tensor *output = n->operand[r->states], *cell = n->operand[r->states + 1],
                        *hidden = intermediate(n, HIDDEN);
    int whole = cell_whole_bits(n, cell), projection = present(n, r->weights + PROJECTION);
    kw_value *forget = integer_gate(n, r, FORGET_GATE, slices[FORGET_GATE], states),
             *fresh = integer_gate(n, r, CELL_GATE, slices[CELL_GATE], states),
             *admit = slices[INPUT_GATE]
                          ? integer_gate(n, r, INPUT_GATE, slices[INPUT_GATE], states)
                          : forget;
    kw_expr a[4];
    for (int i = 0; i < 4; i++)
        a[i] = kw_arg(n->pool, KW_I32, i);
    kw_expr share = slices[INPUT_GATE] ? a[2] : kw_sub(kw_like(a[2], INT16_MAX), a[2]);
    kw_expr next = kw_add(kw_fixed_shift_right(kw_mul(a[0], a[1]), 15),
                          kw_fixed_shift_right(kw_mul(share, a[3]), 15 + whole));
    next =
        clipped(kw_tfl_saturate(next, KW_I16), floorf(kw_flat_float(n->options, 1) / cell->scale));
    states[1] =
        map(n, KW_OPERANDS(forget, widened(n, states[1]), admit, fresh), kw_cast(KW_I16, next));
    kw_expr y = kw_tfl_scaled(kw_mul(a[0], kw_fixed_tanh(a[1], whole, 16)),
                              (float)(0x1p-30 / hidden->scale));
    states[0] = map(n,
                    KW_OPERANDS(integer_gate(n, r, OUTPUT_GATE, slices[OUTPUT_GATE], states),
                                widened(n, states[1])),
                    kw_cast(KW_I8, kw_tfl_saturate(kw_addi(y, hidden->zero_point), KW_I8)));
    if (!projection)
        return;
    kw_value *sum =
        kw_tfl_integer_dense(n, states[0], hidden->zero_point, projection, projection_bias(n, r));
    y = kw_tfl_scaled(a[0], n->operand[projection]->scale * hidden->scale / output->scale);
    float limit = fminf(floorf(kw_flat_float(n->options, 2) / n->result[0]->scale), INT8_MAX);
    states[0] =
        map(n, &sum, 1,
            kw_cast(KW_I8, clipped(kw_tfl_saturate(kw_addi(y, output->zero_point), KW_I8), limit)));
}

/* The input's share of a gate, for all steps at once. */
static kw_value *input_product(kw_tfl_node *n, const kw_tfl_recurrence *r, int gate, kw_value *x)
{
    int weights = r->weights + gate;
    kw_tfl_check_rank(n, weights, 2, 2);
    kw_tfl_check_rank(n, weights + RECURRENT_WEIGHTS, 2, 2);
    kw_value *bias = coefficients(n, r, gate) ? NULL : bias_of(n, r, gate);
    if (r->step == float_step)
        return kw_tfl_dense(n, x, n->operand[weights], bias, r->is_asymmetric);
    kw_value *sum = kw_tfl_integer_dense(n, x, n->operand[0]->zero_point, weights, bias);
    return map(n, &sum, 1, kw_tfl_saturate(at_gate_scale(n, r, gate, weights, 0), KW_I16));
}

static kw_value *direction(kw_tfl_node *n, kw_tfl_recurrence r, kw_value *x)
{
    r.step = kw_tfl_runs_quantized(n) ? integer_step : float_step;
    if (r.step == integer_step &&
        (x->type.element != KW_I8 || n->intermediates.count != HIDDEN + 1))
        kw_tfl_fail(n, KW_UNSUPPORTED, "in integers it needs i8 inputs and 16-bit gates");
    for (int gate = !present(n, r.weights); gate < KW_TFL_GATES; gate++)
        r.sequences[gate] = input_product(n, &r, gate, x);
    if (present(n, r.weights + PROJECTION))
        kw_tfl_check_rank(n, r.weights + PROJECTION, 2, 2);
    const kw_value *recurrent = n->in[r.weights + RECURRENT_WEIGHTS + OUTPUT_GATE];
    kw_value *states[] = {kw_tfl_state(n, &r, r.states, kw_extent(recurrent, 1)),
                          kw_tfl_state(n, &r, r.states + 1, kw_extent(recurrent, 0))};
    KW_TFL_CHECK(n,
                 states[0]->type.element == x->type.element &&
                     (r.step == integer_step || states[1]->type.element == x->type.element),
                 "the states' storage types do not suit the input's");
    if (r.step == integer_step)
        kw_tfl_check_scale(n, n->operand[r.states]);
    return kw_tfl_recur(n, &r, states, 2);
}

/* The variant tells whether it takes a sequence. */
static void lstm(kw_tfl_node *n)
{
    if (kw_tfl_byte(n, n->variant ? 5 : 3))
        kw_tfl_fail(n, KW_UNSUPPORTED, "%s",
                    n->variant ? "the recurrent weights are diagonal" : "it is of the BASIC kind");
    kw_tfl_recurrence r =
        kw_tfl_begin_recurrence(n, (kw_tfl_recurrent_fields){0, n->variant ? 3 : -1, 4});
    r.states = 1 + DIRECTION_INPUTS;
    n->out[0] = direction(n, r, n->in[0]);
}

static void lstm_both_ways(kw_tfl_node *n)
{
    kw_tfl_recurrence r = kw_tfl_begin_recurrence(n, (kw_tfl_recurrent_fields){0, 4, 5});
    r.time_axis = !kw_flat_int(n->options, 4, KW_U8, true);
    r.states = 1 + 2 * DIRECTION_INPUTS;
    kw_value *forward = direction(n, r, n->in[0]);
    r.weights += DIRECTION_INPUTS;
    r.states += 2;
    r.is_reversed = true;
    kw_tfl_give_both(n, forward, direction(n, r, kw_tfl_backward_input(n, r.states + 2)), 3);
}

#define DIRECTION "nnnnnnnnnnnnnnnnn"

const kw_tfl_operator kw_tfl_lstm_operators[] = {
    {"BIDIRECTIONAL_SEQUENCE_LSTM", "F" DIRECTION DIRECTION "SSSSsnnnnnnnn", lstm_both_ways, 0},
    {"LSTM", "R" DIRECTION "nnnnnn", lstm, 0},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", "R" DIRECTION "NNnnnn", lstm, 1},
    {0},
};
