/* Fourier transforms, and arithmetic on complex tensors. */
#include "import/common/fourier.h"
#include "import/mlir/torch/torch.h"

enum {
    INVERSE = 1,
    HALF = 2 /* the signal is real, and only half of its spectrum is kept */
};

/* What a transform's result is divided by, as PyTorch numbers it. */
typedef enum scaling {
    UNSCALED,
    BY_ROOT,
    BY_LENGTH
} scaling;

static int rank_of(const kw_torch_op *t)
{
    return kw_rank(t->in[0]) - t->arguments[0].is_complex;
}

/* The first argument with a last dimension of parts, in the type that it is computed in. */
static kw_value *signal_of(kw_torch_op *t)
{
    kw_value *x = t->in[0];
    x = kw_is_float(x->type.element) ? kw_widen(t->graph, x) : kw_graph_cast(t->graph, x, KW_F32);
    return kw_torch_need(t, t->arguments[0].is_complex
                                ? x
                                : kw_graph_unsqueeze(t->graph, x, 1U << kw_rank(t->in[0])));
}

static kw_value *transform(kw_torch_op *t, kw_value *x, int axis, kw_expr length, int kind,
                           int64_t scale)
{
    kw_graph_require(t->graph, kw_lt(kw_like(length, 0), length), "a transform has no elements");
    kw_torch_check(t, scale >= UNSCALED && scale <= BY_LENGTH,
                   "the normalisation must be 0, 1 or 2");
    kw_expr bins = kind & HALF ? kw_addi(kw_floordivi(length, 2), 1) : kw_torch_size(t, length);
    kw_value *y = kind == (INVERSE | HALF)
                      ? kw_inverse_real_fourier(t->graph, x, axis, length)
                      : kw_fourier(t->graph, x, axis, length, bins, kind & INVERSE);
    int64_t roots = scale - (kind & INVERSE ? BY_LENGTH : UNSCALED);
    if (!roots)
        return kw_torch_need(t, y);
    kw_expr factor = kw_cast(x->type.element, length);
    factor = roots % 2 ? kw_unary(KW_X_SQRT, factor) : factor;
    return kw_torch_binary(t, roots > 0 ? KW_X_DIV : KW_X_MUL, y,
                           kw_graph_scalar(t->graph, factor));
}

static void give_transformed(kw_torch_op *t, kw_value *y, int kind)
{
    t->gives_complex = kind != (INVERSE | HALF);
    t->out[0] = t->gives_complex ? y : kw_graph_squeeze(t->graph, y, 1U << rank_of(t));
}

static int64_t named_scaling(kw_torch_op *t, int k)
{
    int choice = kw_torch_choice(t, k, "backward|ortho|forward");
    return t->code & INVERSE ? BY_LENGTH - choice : choice;
}

static kw_expr default_length(const kw_value *x, int axis, int kind)
{
    return kind == (INVERSE | HALF) ? kw_muli(kw_subi(kw_extent(x, axis), 1), 2)
                                    : kw_extent(x, axis);
}

static void transform_one(kw_torch_op *t)
{
    kw_value *x = signal_of(t);
    int axis = kw_torch_axis(t, 2, rank_of(t), -1);
    kw_expr length =
        kw_torch_has(t, 1) ? kw_torch_index(t, 1, 0) : default_length(x, axis, t->code);
    give_transformed(t, transform(t, x, axis, length, t->code, named_scaling(t, 3)), t->code);
}

/* The last of the axes is the one that may be halved. An entry of `lengths` may be missing or -1.
 */
static void transform_all(kw_torch_op *t, kw_exprs axes, kw_exprs lengths, int kind, int64_t scale)
{
    kw_value *x = signal_of(t);
    kw_torch_check(t, axes.count, "it needs a dimension to transform");
    for (int step = 0; step < axes.count; step++) {
        int i = kind & INVERSE ? step : axes.count - 1 - step, j = i - (axes.count - lengths.count);
        int axis = kw_torch_wrap(t, kw_torch_fixed(t, axes.items[i]), rank_of(t));
        int own = i == axes.count - 1 ? kind : kind & INVERSE;
        bool is_given = j >= 0 && !kw_is(lengths.items[j], -1);
        x = transform(t, x, axis, is_given ? lengths.items[j] : default_length(x, axis, own), own,
                      scale);
    }
    give_transformed(t, x, kind);
}

static void transform_many(kw_torch_op *t)
{
    kw_exprs lengths = kw_torch_indices(t, 1), axes = kw_torch_indices(t, 2);
    for (int d = lengths.count ? lengths.count : rank_of(t); d > 0 && !kw_torch_has(t, 2); d--)
        KW_PUSH(t->m->arena, axes, kw_index(t->pool, -d));
    transform_all(t, axes, lengths, t->code, named_scaling(t, 3));
}

/* The last argument gives a real result's length; else it says whether the code holds. */
static void transform_natively(kw_torch_op *t)
{
    bool gives_real = t->code == (INVERSE | HALF);
    bool holds = gives_real || (kw_torch_int(t, 3, 0) != 0) == (t->code == HALF);
    transform_all(t, kw_torch_indices(t, 1), kw_torch_indices(t, gives_real ? 3 : -1),
                  holds ? t->code : 0, kw_torch_int(t, 2, 0));
}

static void view_as_complex(kw_torch_op *t)
{
    kw_torch_check_rank(t, 0, 1, KW_MAX_RANK);
    kw_type type = t->in[0]->type;
    type.shape.dims[type.shape.rank - 1] = kw_index(t->pool, 2);
    t->out[0] = kw_mlir_conform(t->m, t->in[0], &type);
    t->gives_complex = true;
}

static void view_as_real(kw_torch_op *t)
{
    t->out[0] = t->in[0];
}

/* The parts of the first `count` arguments, as operands of a map. */
typedef struct parts {
    kw_value *values[4];
    kw_expr re[2], im[2];
    kw_dtype type;
    int count;
} parts;

static parts take_apart(kw_torch_op *t, int count)
{
    parts p = {.type = kw_torch_promote(t->arguments, count), .count = 2 * count};
    kw_torch_check(t, kw_is_float(p.type), "it needs a floating-point type");
    for (int i = 0; i < p.count; i++) {
        kw_value *x = t->in[i / 2];
        if (t->arguments[i / 2].is_complex)
            x = kw_pick(t->graph, x, kw_rank(x) - 1, kw_index(t->pool, i % 2));
        else if (i % 2)
            x = kw_torch_zeros(t, &(kw_shape){0}, p.type);
        p.values[i] = kw_torch_need(t, x);
        (i % 2 ? p.im : p.re)[i / 2] = kw_cast(kw_compute_type(p.type), kw_value_arg(x, i));
    }
    kw_torch_broadcast(t, p.values, p.count, 0);
    return p;
}

/* Without an imaginary part the result is real. */
static void give_parts(kw_torch_op *t, const parts *p, kw_expr re, kw_expr im)
{
    t->out[0] = kw_graph_map(t->graph, p->values, p->count, kw_cast(p->type, re));
    if ((t->gives_complex = im))
        t->out[0] = kw_join_parts(
            t->graph, t->out[0], kw_graph_map(t->graph, p->values, p->count, kw_cast(p->type, im)));
}

static void add(kw_torch_op *t)
{
    parts p = take_apart(t, 2);
    kw_expr alpha = kw_like(p.re[0], kw_torch_real(t, 2, 1) * t->code);
    give_parts(t, &p, kw_add(p.re[0], kw_mul(p.re[1], alpha)),
               kw_add(p.im[0], kw_mul(p.im[1], alpha)));
}

static void multiply(kw_torch_op *t)
{
    parts p = take_apart(t, 2);
    give_parts(t, &p, kw_sub(kw_mul(p.re[0], p.re[1]), kw_mul(p.im[0], p.im[1])),
               kw_add(kw_mul(p.re[0], p.im[1]), kw_mul(p.im[0], p.re[1])));
}

static kw_expr larger_part(const parts *p, int k)
{
    return kw_max(kw_unary(KW_X_ABS, p->re[k]), kw_unary(KW_X_ABS, p->im[k]));
}

/* The divisor is scaled first, so that its square neither overflows nor vanishes. */
static void divide(kw_torch_op *t)
{
    parts p = take_apart(t, 2);
    kw_expr size = larger_part(&p, 1), c = kw_div(p.re[1], size), d = kw_div(p.im[1], size);
    size = kw_mul(size, kw_add(kw_mul(c, c), kw_mul(d, d)));
    give_parts(t, &p, kw_div(kw_add(kw_mul(p.re[0], c), kw_mul(p.im[0], d)), size),
               kw_div(kw_sub(kw_mul(p.im[0], c), kw_mul(p.re[0], d)), size));
}

static kw_expr modulus(const parts *p)
{
    kw_expr size = larger_part(p, 0), a = kw_div(p->re[0], size), b = kw_div(p->im[0], size);
    kw_expr is_extreme = kw_eq(kw_add(size, size), size);
    return kw_select(is_extreme, size,
                     kw_mul(size, kw_unary(KW_X_SQRT, kw_add(kw_mul(a, a), kw_mul(b, b)))));
}

static void give_polar(kw_torch_op *t, const parts *p, kw_expr size, kw_expr angle)
{
    give_parts(t, p, kw_mul(size, kw_unary(KW_X_COS, angle)),
               kw_mul(size, kw_unary(KW_X_SIN, angle)));
}

typedef enum function {
    REAL,
    IMAGINARY,
    MODULUS,
    ANGLE,
    CONJUGATE,
    NEGATIVE,
    EXPONENTIAL
} function;

static void unary(kw_torch_op *t)
{
    parts p = take_apart(t, 1);
    kw_expr re = p.re[0], im = p.im[0];
    kw_expr reals[] = {re, im, modulus(&p), kw_binary(KW_X_ATAN2, im, re), re, kw_neg(re)};
    if (t->code == EXPONENTIAL)
        give_polar(t, &p, kw_unary(KW_X_EXP, re), im);
    else
        give_parts(t, &p, reals[t->code], t->code >= CONJUGATE ? kw_neg(im) : NULL);
}

/* The code says whether the arguments are a modulus and an angle. */
static void compose(kw_torch_op *t)
{
    parts p = take_apart(t, 2);
    (t->code ? give_polar : give_parts)(t, &p, p.re[0], p.re[1]);
}

const kw_torch_operator kw_torch_spectral_operators[] = {
    {"fft_rfft", "T", transform_one, HALF},
    {"~fft_irfft", "A", transform_one, HALF | INVERSE},
    {"fft_fft", "A", transform_one, 0},
    {"fft_ifft", "A", transform_one, INVERSE},
    {"~fft_rfft2 ~fft_rfftn", "T", transform_many, HALF},
    {"~fft_irfft2 ~fft_irfftn", "A", transform_many, HALF | INVERSE},
    {"~fft_fft2 ~fft_fftn", "A", transform_many, 0},
    {"~fft_ifft2 ~fft_ifftn", "A", transform_many, INVERSE},
    {"_fft_r2c", "F", transform_natively, HALF},
    {"_fft_c2r", "Z", transform_natively, HALF | INVERSE},
    {"_fft_c2c", "Z", transform_natively, INVERSE},
    {"view_as_complex", "F", view_as_complex, 0},
    {"view_as_real", "Z", view_as_real, 0},
    {"complex", "FF", compose, false},
    {"polar", "FF", compose, true},
    {"imag", "Z", unary, IMAGINARY},
    {"angle", "A", unary, ANGLE},
    {0}};

/* These stand in for the rows of the same names when an operand is complex. */
const kw_torch_operator kw_torch_complex_operators[] = {
    {"add.Tensor add.Scalar", "NN", add, 1},
    {"sub.Tensor sub.Scalar", "NN", add, -1},
    {"mul.Tensor mul.Scalar", "NN", multiply, 0},
    {"div.Tensor div.Scalar", "NN", divide, 0},
    {"abs", "Z", unary, MODULUS},
    {"real", "Z", unary, REAL},
    {"conj _conj conj_physical _conj_physical", "Z", unary, CONJUGATE},
    {"neg", "Z", unary, NEGATIVE},
    {"exp", "Z", unary, EXPONENTIAL},
    {0}};
