/* Winograd's F(m, 3) for 3x3 convolutions: transform patches of the input, multiply them by
 * transformed weights as a batch of matrix products, and transform the results back. These are
 * ordinary stages, which the scheduler fuses through the cache where it can. */
#include "passes/passes.h"

#include <math.h>

enum {
    MAX_PATCH = 6,
    TAPS = 3,
    LEAST_CHANNELS = 16,
    GUESSED_SIZE = 28
};

/* Interpolation at 0, at plus and minus each of `points`, and at infinity. */
typedef struct variant {
    int outputs;
    double points[2];
} variant;

/* For F(4, 3), the points that keep its error near that of a direct sum. */
static const variant variants[] = {{2, {1}}, {4, {M_SQRT1_2, M_SQRT2}}};

static int patch_size(const variant *v)
{
    return v->outputs + TAPS - 1;
}

static double point_at(const variant *v, int j)
{
    return !j ? 0 : j % 2 ? v->points[j / 2] : -v->points[j / 2 - 1];
}

/* The sum of coefficients[i] * values[i] over every second i from `first`. */
static kw_expr dot(const double *coefficients, const kw_expr *values, int first, int count)
{
    kw_expr sum = NULL;
    for (int unit = 1; unit >= 0; unit--) {
        for (int i = first; i < count; i += 2) {
            kw_expr factor = kw_like(values[i], coefficients[i]);
            if (fabs(coefficients[i]) > 1e-9 && (factor->value.f == 1) == unit)
                sum = sum ? kw_fma(values[i], factor, sum) : kw_mul(values[i], factor);
        }
    }
    return sum;
}

/* A row for -p is the row for p with its odd terms negated, so the two share both halves. */
static void apply_rows(const variant *v, double rows[][MAX_PATCH + 1], const kw_expr *values,
                       int count, kw_expr *out)
{
    for (int j = 0; j < patch_size(v); j++) {
        bool mirrored = j && j % 2 == 0;
        kw_expr even = dot(rows[j - mirrored], values, 0, count),
                odd = dot(rows[j - mirrored], values, 1, count);
        out[j] = !even || !odd ? even ? even : odd
                 : mirrored    ? kw_sub(even, odd)
                               : kw_add(even, odd);
    }
}

/* Row j holds the polynomial that vanishes at every finite point but the jth. */
static void transform_input(const variant *v, const kw_expr *values, kw_expr *out)
{
    double rows[MAX_PATCH][MAX_PATCH + 1] = {{0}};
    for (int j = 0; j < patch_size(v); j++) {
        rows[j][0] = 1;
        for (int other = 0; other < patch_size(v) - 1; other++) {
            for (int i = MAX_PATCH; i >= 0 && other != j; i--)
                rows[j][i] = (i ? rows[j][i - 1] : 0) - point_at(v, other) * rows[j][i];
        }
    }
    apply_rows(v, rows, values, patch_size(v), out);
}

static void transform_weights(const variant *v, const kw_expr *values, kw_expr *out)
{
    double rows[MAX_PATCH][MAX_PATCH + 1] = {{0}};
    int finite = patch_size(v) - 1;
    for (int j = 0; j < finite; j++) {
        double scale = 1;
        for (int other = 0; other < finite; other++)
            scale *= other == j ? 1 : point_at(v, j) - point_at(v, other);
        for (int i = 0; i < TAPS; i++)
            rows[j][i] = pow(point_at(v, j), i) / scale;
    }
    rows[finite][TAPS - 1] = 1;
    apply_rows(v, rows, values, TAPS, out);
}

static void transform_output(const variant *v, const kw_expr *values, kw_expr *out)
{
    for (int i = 0; i < v->outputs; i++) {
        kw_expr sum = !i ? values[0] : i == v->outputs - 1 ? values[patch_size(v) - 1] : NULL;
        for (int j = 1; j < patch_size(v) - 1; j += 2) {
            kw_expr pair = kw_binary(i % 2 ? KW_X_SUB : KW_X_ADD, values[j], values[j + 1]);
            kw_expr factor = kw_like(pair, pow(point_at(v, j), i));
            sum = sum ? kw_fma(pair, factor, sum) : kw_mul(pair, factor);
        }
        out[i] = sum;
    }
}

typedef void transform(const variant *v, const kw_expr *values, kw_expr *out);

/* One result of a transform, chosen by a variable. The choice folds away once that is unrolled. */
static kw_expr pick(const variant *v, transform *apply, const kw_expr *values, kw_expr variable)
{
    kw_expr results[MAX_PATCH];
    apply(v, values, results);
    kw_expr chosen = results[variable->high];
    for (int64_t i = variable->high - 1; i >= 0; i--)
        chosen = kw_select(kw_eqi(variable, i), results[i], chosen);
    return chosen;
}

/* A transform along both sides of a square, whose element (i, j) is `x` at `at` moved by i and j
 * along `axis` and the next. `place` is the two variables that number the results. */
static kw_expr transform_square(const variant *v, transform *apply, int size, const kw_value *x,
                                const kw_expr *at, int axis, const kw_expr *place)
{
    kw_expr rows[MAX_PATCH], row[MAX_PATCH], moved[KW_MAX_RANK];
    memcpy(moved, at, (size_t)kw_rank(x) * sizeof *at);
    for (int i = 0; i < size; i++) {
        for (int j = 0; j < size; j++) {
            moved[axis] = kw_addi(at[axis], i);
            moved[axis + 1] = kw_addi(at[axis + 1], j);
            row[j] = kw_load_at(x->pool, &x->type, 0, moved);
        }
        rows[i] = pick(v, apply, row, place[1]);
    }
    return pick(v, apply, rows, place[0]);
}

/* A parallel stage whose dimensions `square` and the next are unrolled, unless that is -1. */
static kw_stage *begin(kw_pool *pool, const kw_shape *shape, int square, kw_expr *at)
{
    kw_stage *stage = kw_stage_create(pool);
    kw_stage_add_dims(stage, shape, at);
    if (square >= 0)
        stage->dims[square].unrolled = stage->dims[square + 1].unrolled = true;
    return stage;
}

static kw_value *finish(kw_graph *graph, kw_value *const *inputs, int count, const kw_shape *shape,
                        kw_stage *stage)
{
    kw_attrs attrs = {.keeps_order = true};
    KW_PUSH(graph->arena, attrs.types, (kw_type){KW_F32, *shape});
    KW_PUSH(graph->arena, attrs.stages, stage);
    const kw_node *node = kw_graph_add(graph, KW_OP_GENERIC, inputs, count, &attrs);
    return node ? node->results.items[0] : NULL;
}

/* To [patch, patch, channels, outputs]. */
static kw_value *prepare_weights(kw_graph *graph, const variant *v, kw_value *weights)
{
    kw_expr side = kw_index(graph->pool, patch_size(v)), zero = kw_like(side, 0), at[KW_MAX_RANK];
    kw_shape shape = {4, {side, side, kw_extent(weights, 3), kw_extent(weights, 0)}};
    kw_stage *stage = begin(graph->pool, &shape, 0, at);
    kw_stage_store(stage, 1, at, 4,
                   transform_square(v, transform_weights, TAPS, weights,
                                    (kw_expr[]){at[3], zero, zero, at[2]}, 1, at),
                   NULL);
    return finish(graph, &weights, 1, &shape, stage);
}

/* To [batch, tiles, tiles, patch, patch, channels]. */
static kw_value *prepare_input(kw_graph *graph, const variant *v, kw_value *x,
                               const kw_window *window, const kw_shape *result)
{
    kw_expr side = kw_index(graph->pool, patch_size(v)), zero = kw_like(side, 0), at[KW_MAX_RANK];
    kw_expr before[] = {zero, zero, zero, zero}, after[] = {zero, zero, zero, zero};
    kw_shape shape = {6, {kw_extent(x, 0), NULL, NULL, side, side, kw_extent(x, 3)}};
    for (int d = 1; d <= 2; d++) {
        shape.dims[d] = kw_ceildiv(result->dims[d], kw_like(side, v->outputs));
        before[d] = window->axes[d - 1].before;
        after[d] = kw_sub(kw_addi(kw_muli(shape.dims[d], v->outputs), TAPS - 1),
                          kw_add(kw_extent(x, d), before[d]));
    }
    x = kw_graph_pad(graph, x, before, after, KW_PAD_CONSTANT, NULL);
    if (!x)
        return NULL;
    kw_stage *stage = begin(graph->pool, &shape, 3, at);
    kw_expr corner[] = {at[0], kw_muli(at[1], v->outputs), kw_muli(at[2], v->outputs), at[5]};
    kw_stage_store(stage, 1, at, 6,
                   transform_square(v, transform_input, patch_size(v), x, corner, 1, at + 3), NULL);
    return finish(graph, &x, 1, &shape, stage);
}

static kw_value *multiply(kw_graph *graph, kw_value *x, kw_value *weights)
{
    kw_expr at[KW_MAX_RANK];
    kw_shape shape = x->type.shape;
    shape.dims[5] = kw_extent(weights, 3);
    kw_stage *stage = begin(graph->pool, &shape, -1, at);
    kw_expr channel = kw_stage_add_dim(stage, KW_REDUCTION, kw_extent(x, 5));
    kw_expr left = kw_load_at(graph->pool, &x->type, 0,
                              (kw_expr[]){at[0], at[1], at[2], at[3], at[4], channel});
    kw_expr right =
        kw_load_at(graph->pool, &weights->type, 1, (kw_expr[]){at[3], at[4], channel, at[5]});
    kw_stage_store(stage, 2, at, 6, kw_stage_reduce(stage, KW_X_ADD, kw_mul(left, right)), NULL);
    return finish(graph, (kw_value *[]){x, weights}, 2, &shape, stage);
}

static kw_value *recover(kw_graph *graph, const variant *v, kw_value *products,
                         const kw_shape *result)
{
    kw_expr at[KW_MAX_RANK], zero = kw_index(graph->pool, 0);
    kw_shape shape = products->type.shape;
    shape.dims[3] = shape.dims[4] = kw_like(zero, v->outputs);
    kw_stage *stage = begin(graph->pool, &shape, 3, at);
    kw_expr to[] = {at[0], kw_add(kw_muli(at[1], v->outputs), at[3]),
                    kw_add(kw_muli(at[2], v->outputs), at[4]), at[5]};
    kw_expr value =
        transform_square(v, transform_output, patch_size(v), products,
                         (kw_expr[]){at[0], at[1], at[2], zero, zero, at[5]}, 3, at + 3);
    kw_stage_store(stage, 1, to, 4, value, kw_in_bounds(graph->pool, result, to));
    return finish(graph, &products, 1, result, stage);
}

static double size_of(kw_expr extent, double guess)
{
    return kw_is_const(extent) ? (double)extent->value.i : guess;
}

/* Cycles for the products, which overlap with reading the weights from memory, and for the
 * transforms. `v` is NULL for the direct sum. */
static double estimate(const kw_machine *machine, const variant *v, const kw_shape *result,
                       double channels)
{
    double lanes = machine->vector_bytes / 4.0,
           outputs = ceil(size_of(result->dims[3], 0) / lanes) * lanes;
    double side = v ? v->outputs : 1, terms = v ? patch_size(v) * patch_size(v) : TAPS * TAPS;
    double tiles = size_of(result->dims[0], 1) *
                   ceil(size_of(result->dims[1], GUESSED_SIZE) / side) *
                   ceil(size_of(result->dims[2], GUESSED_SIZE) / side);
    double products = tiles * terms * channels * outputs / (lanes * machine->fma_units) *
                      (v ? 1 + 6 / channels : 1);
    double reading = terms * channels * outputs * 4 / (machine->memory_bandwidth / 2.0);
    return fmax(products, reading) + 0.3 * fmin(products, reading) +
           (v ? 6 * tiles * terms * (channels + outputs) / lanes : 0);
}

static bool applies(const kw_node *node)
{
    const kw_window *window = &node->attrs.window;
    if (node->op != KW_OP_CONV || window->rank != 2 || node->attrs.groups != 1 ||
        node->attrs.type.element != KW_F32)
        return false;
    const kw_value *x = node->inputs.items[0], *weights = node->inputs.items[1];
    bool suits = weights->is_weight && kw_shape_is_static(&weights->type.shape) &&
                 x->type.element == KW_F32 && weights->type.element == KW_F32 &&
                 kw_extent(weights, 3)->low >= LEAST_CHANNELS &&
                 kw_extent(weights, 0)->low >= LEAST_CHANNELS / 2;
    for (int i = 0; i < 2; i++)
        suits &= kw_is(window->axes[i].size, TAPS) && window->axes[i].stride == 1 &&
                 window->axes[i].dilation == 1 && window->axes[i].after->low >= 0;
    return suits;
}

static kw_value *replace(kw_rebuilder *rebuilder, const kw_node *node)
{
    const kw_machine *machine = rebuilder->state;
    if (!applies(node))
        return NULL;
    kw_graph *graph = rebuilder->graph;
    kw_value *x = kw_rebuilt(rebuilder, node->inputs.items[0]),
             *weights = kw_rebuilt(rebuilder, node->inputs.items[1]);
    const kw_shape *result = &node->results.items[0]->type.shape;
    const variant *best = NULL;
    double channels = size_of(kw_extent(weights, 3), 0),
           least = 0.9 * estimate(machine, NULL, result, channels);
    for (int i = 0; i < KW_COUNT(variants); i++) {
        if (estimate(machine, &variants[i], result, channels) < least) {
            best = &variants[i];
            least = estimate(machine, best, result, channels);
        }
    }
    x = best ? prepare_input(graph, best, x, &node->attrs.window, result) : NULL;
    weights = x ? prepare_weights(graph, best, weights) : NULL;
    kw_value *products = weights ? multiply(graph, x, weights) : NULL;
    return products ? recover(graph, best, products, result) : NULL;
}

kw_graph *kw_use_winograd(const kw_graph *graph, const kw_pass_settings *settings, kw_diag *diag)
{
    /* The transforms go through memory, which only a machine with a large cache can afford. */
    bool pays = !settings->exact && !settings->machine->local_bytes;
    return kw_rebuild_graph(
        &(kw_rebuilder){.replace = pays ? replace : NULL, .state = (void *)settings->machine},
        graph, diag);
}
