/* Losses. Each has an argument that says whether its terms are kept, averaged or summed. */
#include "import/mlir/torch/call.h"

typedef enum reduction {
    KEPT,
    MEAN,
    SUM
} reduction;

static reduction reduction_in(kw_torch_op *t, int k)
{
    int64_t number = kw_torch_int(t, k, MEAN);
    kw_torch_check(t, number >= KEPT && number <= SUM, "the reduction must be 0, 1 or 2");
    return (reduction)number;
}

static void give_reduced(kw_torch_op *t, kw_torch_value terms, int k)
{
    reduction how = reduction_in(t, k);
    kw_torch_give(t, how == KEPT ? terms : CALL(how == MEAN ? "mean" : "sum", terms));
}

static kw_torch_value error_of(kw_torch_op *t)
{
    return CALL("sub.Tensor", t->arguments[0], t->arguments[1]);
}

/* The code says whether errors are squared. */
static void distance(kw_torch_op *t)
{
    give_reduced(t, CALL(t->code ? "square" : "abs", error_of(t)), 2);
}

/* Quadratic below a limit and linear above it. The code says whether the slope there is the limit.
 */
static void smooth_distance(kw_torch_op *t)
{
    double limit = kw_torch_real(t, 3, 1);
    kw_torch_value size = CALL("abs", error_of(t));
    kw_torch_value y = CALL("where.self", CALL("lt.Scalar", size, REAL(limit)),
                            CALL("div.Scalar", CALL("square", size), REAL(2 * limit)),
                            CALL("sub.Scalar", size, REAL(limit / 2)));
    give_reduced(t, CALL("mul.Scalar", y, REAL(t->code ? limit : 1)), 2);
}

static void divergence(kw_torch_op *t)
{
    const kw_torch_value *a = t->arguments;
    give_reduced(
        t,
        kw_torch_int(t, 3, false)
            ? CALL("mul.Tensor", CALL("exp", a[1]), CALL("sub.Tensor", a[1], a[0]))
            : CALL("sub.Tensor", CALL("xlogy.Tensor", a[1], a[1]), CALL("mul.Tensor", a[1], a[0])),
        2);
}

static kw_torch_value weighted(kw_torch_op *t, kw_torch_value x, int k)
{
    return t->in[k] ? CALL("mul.Tensor", x, t->arguments[k]) : x;
}

/* The code says whether the input holds logits, and the positive class may then have a weight. */
static void binary_entropy(kw_torch_op *t)
{
    const kw_torch_value *a = t->arguments;
    kw_torch_value negated = CALL("neg", a[0]);
    kw_torch_value yes = t->code ? weighted(t, CALL("log_sigmoid", a[0]), 3)
                                 : CALL("clamp_min", CALL("log", a[0]), INT(-100));
    kw_torch_value no = t->code ? CALL("log_sigmoid", negated)
                                : CALL("clamp_min", CALL("log1p", negated), INT(-100));
    give_reduced(t, weighted(t, CALL("neg", CALL("lerp.Tensor", no, yes, a[1])), 2), 3 + t->code);
}

/* The code says whether the input holds logits. The second result is the sum of the weights. */
static void likelihood(kw_torch_op *t)
{
    const kw_torch_value *a = t->arguments;
    if (kw_is_float(t->in[1]->type.element) || kw_torch_real(t, 5, 0) != 0)
        kw_mlir_refuse(t->m, "probabilities as targets and label smoothing are not implemented");
    kw_torch_value axis = INT(kw_rank(t->in[0]) > 1), counts = CALL("ne.Scalar", a[1], a[4]);
    kw_torch_value logs = t->code ? CALL("log_softmax.int", a[0], axis) : a[0];
    kw_torch_value classes = CALL("mul.Tensor", a[1], counts);
    kw_torch_value picked = CALL("gather", logs, axis, CALL("unsqueeze", classes, axis));
    kw_torch_value weights = CALL("type_as", counts, logs);
    if (t->in[2])
        weights = CALL("mul.Tensor", weights, CALL("embedding", a[2], classes));
    kw_torch_value terms =
        CALL("mul.Tensor", CALL("neg", CALL("select.int", picked, axis)), weights);
    terms = CALL("where.self", counts, terms, INT(0));
    kw_torch_value total = CALL("sum", weights);
    reduction how = reduction_in(t, 3);
    terms = how == KEPT ? terms : CALL("sum", terms);
    kw_torch_give(t, how == MEAN ? CALL("div.Tensor", terms, total) : terms);
    t->out[1] = (how == KEPT && kw_rank(t->in[0]) > 1 ? CALL("zeros_like", total) : total).tensor;
}

const kw_torch_operator kw_torch_loss_operators[] = {
    {"~l1_loss", "FF", distance, false},
    {"~mse_loss", "FF", distance, true},
    {"~smooth_l1_loss", "FF", smooth_distance, false},
    {"~huber_loss", "FF", smooth_distance, true},
    {"~kl_div", "FF", divergence, 0},
    {"~binary_cross_entropy", "FFf", binary_entropy, false},
    {"~binary_cross_entropy_with_logits", "FFff", binary_entropy, true},
    {"~nll_loss ~nll_loss_nd ~nll_loss_forward ~nll_loss2d_forward", "FTf.N", likelihood, false},
    {"~cross_entropy_loss", "FTf.N", likelihood, true},
    {0}};
