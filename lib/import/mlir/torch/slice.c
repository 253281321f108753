/* Taking tensors apart along a dimension, joining them, and padding them. */
#include "import/mlir/torch/torch.h"

enum {
    MAX_PIECES = 65536
};

typedef struct range {
    int axis;
    kw_expr start, step, count;
} range;

static kw_expr positive(kw_torch_op *t, int k, const char *what)
{
    kw_expr value = kw_torch_index(t, k, 1);
    kw_graph_require(t->graph, kw_lt(kw_like(value, 0), value), "%s must be positive", what);
    kw_mlir_check(t->m);
    return value;
}

/* From a dimension, a start, an end and a step, in the arguments from k on. */
static range slice_range(kw_torch_op *t, int k)
{
    range r = {.axis = kw_torch_axis(t, k, kw_rank(t->in[0]), 0)};
    kw_expr size = kw_extent(t->in[0], r.axis), zero = kw_like(size, 0);
    r.start = kw_slice_position(t->graph, kw_torch_index(t, k + 1, 0), size, zero);
    kw_expr end = kw_torch_index(t, k + 2, KW_INDEX_LIMIT);
    end = end->low > KW_MAX_EXTENT ? size : kw_slice_position(t->graph, end, size, zero);
    r.step = kw_mini(positive(t, k + 3, "the step"), KW_MAX_EXTENT);
    r.count = kw_ceildiv(kw_maxi(kw_sub(end, r.start), 0), r.step);
    return r;
}

/* From a dimension and a position in it, in the arguments from k on. */
static range one_position(kw_torch_op *t, int k)
{
    int axis = kw_torch_axis(t, k, kw_rank(t->in[0]), 0);
    kw_expr at = kw_torch_index(t, k + 1, 0), one = kw_like(at, 1);
    return (range){axis, kw_select(kw_lti(at, 0), kw_add(at, kw_extent(t->in[0], axis)), at), one,
                   one};
}

static void slice(kw_torch_op *t)
{
    range r = slice_range(t, 1);
    kw_shape shape = t->in[0]->type.shape;
    kw_expr at[KW_MAX_RANK];
    shape.dims[r.axis] = r.count;
    kw_shape_vars(&shape, at);
    at[r.axis] = kw_add(r.start, kw_mul(at[r.axis], r.step));
    t->out[0] = r.count == kw_extent(t->in[0], r.axis)
                    ? t->in[0]
                    : kw_graph_tabulate(t->graph, t->in, 1, &shape, kw_read(t->in[0], 0, at));
}

static void select_one(kw_torch_op *t)
{
    range r = one_position(t, 1);
    t->out[0] = kw_pick(t->graph, t->in[0], r.axis, r.start);
}

static void narrow(kw_torch_op *t)
{
    range r = one_position(t, 1);
    t->out[0] = kw_graph_slice_axis(t->graph, t->in[0], r.axis, r.start,
                                    kw_torch_size(t, kw_torch_index(t, 3, 0)));
}

/* The code says whether the source lacks the dimension. */
static void insert(kw_torch_op *t)
{
    range r = t->code ? one_position(t, 2) : slice_range(t, 2);
    kw_value *x = t->in[0], *source = kw_graph_cast(t->graph, t->in[1], x->type.element);
    kw_type type = x->type;
    type.shape.dims[r.axis] = r.count;
    if (t->code) {
        kw_graph_require(t->graph, kw_within(r.start, kw_extent(x, r.axis)),
                         "the index is out of range");
        source = kw_graph_unsqueeze(t->graph, source, 1U << r.axis);
    }
    source = kw_mlir_conform(t->m, source, &type);
    kw_expr at[KW_MAX_RANK];
    kw_shape_vars(&type.shape, at);
    at[r.axis] = kw_add(r.start, kw_mul(at[r.axis], r.step));
    t->out[0] = r.count == kw_extent(x, r.axis)
                    ? source
                    : kw_graph_scatter(t->graph, KW_OPERANDS(x, source), at, kw_value_arg(x, 1));
}

static void add_piece(kw_torch_op *t, int axis, kw_expr start, kw_expr size)
{
    if (t->pieces.count == MAX_PIECES)
        kw_mlir_refuse(t->m, "it gives more than %d pieces", MAX_PIECES);
    KW_PUSH(t->m->arena, t->pieces,
            kw_torch_need(
                t, kw_graph_slice_axis(t->graph, t->in[0], axis, start, kw_torch_size(t, size))));
}

static void split_by_sizes(kw_torch_op *t)
{
    int axis = kw_torch_axis(t, 2, kw_rank(t->in[0]), 0);
    kw_exprs sizes = kw_torch_indices(t, 1);
    kw_expr start = kw_index(t->pool, 0);
    t->gives_list = true;
    KW_EACH (size, sizes) {
        add_piece(t, axis, start, *size);
        start = kw_add(start, *size);
    }
    kw_torch_check_equal(t, start, kw_extent(t->in[0], axis), "the sum of the sizes and the whole");
}

/* The number of pieces that the program unpacks, for where the sizes do not tell it. */
static int64_t expected_pieces(kw_torch_op *t, kw_expr count)
{
    const kw_mlir_op *op = t->m->op, *user = op->next;
    if (kw_is_const(count) || !op->result_count)
        return kw_torch_fixed(t, count);
    const kw_mlir_value *list = kw_mlir_result(op, 0);
    while (user && !(kw_mlir_is(user, "torch.prim.ListUnpack") && user->operand_count &&
                     user->operands[0] == list))
        user = user->next;
    user = kw_mlir_is_shaped(list->type) ? op : user;
    if (!user)
        return kw_torch_fixed(t, count);
    kw_torch_check_equal(t, count, kw_index(t->pool, user->result_count), "numbers of pieces");
    return user->result_count;
}

/* The code says whether the argument counts the pieces, or else is their size. */
static void split_evenly(kw_torch_op *t)
{
    int axis = kw_torch_axis(t, 2, kw_rank(t->in[0]), 0);
    kw_expr whole = kw_extent(t->in[0], axis), given = positive(t, 1, "argument 1");
    kw_expr size = t->code ? kw_ceildiv(whole, given) : given;
    int64_t count =
        expected_pieces(t, kw_select(kw_eqi(whole, 0), t->code ? given : kw_like(size, 1),
                                     kw_ceildiv(whole, kw_maxi(size, 1))));
    t->gives_list = true;
    for (int64_t i = 0; i < count; i++) {
        kw_expr start = kw_muli(size, i);
        add_piece(t, axis, start, i < count - 1 ? size : kw_sub(whole, start));
    }
}

static void unbind(kw_torch_op *t)
{
    int axis = kw_torch_axis(t, 1, kw_rank(t->in[0]), 0);
    t->gives_list = true;
    for (int64_t i = 0, count = expected_pieces(t, kw_extent(t->in[0], axis)); i < count; i++) {
        add_piece(t, axis, kw_index(t->pool, i), kw_index(t->pool, 1));
        KW_LAST(t->pieces) = kw_graph_squeeze(t->graph, KW_LAST(t->pieces), 1U << axis);
    }
}

static void gated_unit(kw_torch_op *t)
{
    int axis = kw_torch_axis(t, 1, kw_rank(t->in[0]), -1);
    kw_expr half = kw_floordivi(kw_extent(t->in[0], axis), 2);
    kw_torch_check_equal(t, kw_muli(half, 2), kw_extent(t->in[0], axis),
                         "two halves and the whole");
    add_piece(t, axis, kw_like(half, 0), half);
    add_piece(t, axis, half, half);
    t->out[0] = kw_graph_binary(t->graph, KW_X_MUL, t->pieces.items[0],
                                kw_graph_unary(t->graph, KW_X_SIGMOID, t->pieces.items[1]));
}

/* The code says whether the dimension is new. An empty list of elements joins any rank. */
static void join(kw_torch_op *t)
{
    kw_values given = kw_torch_tensors(t, 0, false), kept = {0};
    kw_dtype type = kw_torch_promote(t->arguments[0].items, given.count);
    KW_EACH (x, given) {
        bool is_only = !kept.count && x == &KW_LAST(given);
        if (t->code || is_only || kw_rank(*x) != 1 || !kw_is(kw_extent(*x, 0), 0))
            KW_PUSH(t->m->arena, kept, kw_torch_need(t, kw_graph_cast(t->graph, *x, type)));
    }
    int axis = kw_torch_axis(t, 1, kw_rank(kept.items[0]) + t->code, 0);
    KW_EACH (x, kept)
        *x = t->code ? kw_graph_unsqueeze(t->graph, *x, 1U << axis) : *x;
    t->out[0] = kw_graph_concat(t->graph, kept.items, kept.count, axis);
}

static void pad_with(kw_torch_op *t, kw_pad_mode mode, kw_value *fill)
{
    kw_value *x = t->in[0];
    kw_exprs amounts = kw_torch_indices(t, 1);
    kw_torch_check(t, amounts.count % 2 == 0 && amounts.count <= 2 * kw_rank(x),
                   "it needs two amounts for each of the last dimensions");
    kw_expr before[KW_MAX_RANK], after[KW_MAX_RANK], zero = kw_index(t->pool, 0);
    for (int d = kw_rank(x) - 1, i = 0; d >= 0; d--, i += 2) {
        before[d] = i < amounts.count ? amounts.items[i] : zero;
        after[d] = i < amounts.count ? amounts.items[i + 1] : zero;
        kw_torch_size(t, kw_add(kw_extent(x, d), kw_add(before[d], after[d])));
    }
    t->out[0] = kw_graph_pad(t->graph, x, before, after, mode,
                             kw_graph_cast(t->graph, fill, x->type.element));
}

static void pad(kw_torch_op *t)
{
    pad_with(t, (kw_pad_mode)t->code, t->in[2]);
}

static void pad_by_name(kw_torch_op *t)
{
    static const kw_pad_mode modes[] = {KW_PAD_CONSTANT, KW_PAD_REFLECT, KW_PAD_EDGE, KW_PAD_WRAP};
    pad_with(t, modes[kw_torch_choice(t, 2, "constant|reflect|replicate|circular")], t->in[3]);
}

const kw_torch_operator kw_torch_slice_operators[] = {
    {"slice.Tensor slice_copy.Tensor", "M", slice, 0},
    {"select.int select_copy.int", "M", select_one, 0},
    {"~narrow ~narrow_copy", "M", narrow, 0},
    {"slice_scatter", "MM", insert, false},
    {"select_scatter", "MM", insert, true},
    {"split_with_sizes split.sizes split_with_sizes_copy unsafe_split_with_sizes", "M",
     split_by_sizes, 0},
    {"split.Tensor split_copy.Tensor unsafe_split.Tensor", "M", split_evenly, false},
    {"chunk unsafe_chunk", "M", split_evenly, true},
    {"unbind.int unbind_copy.int", "M", unbind, 0},
    {"~glu", "F", gated_unit, 0},
    {"cat", "L", join, false},
    {"~stack", "L", join, true},
    {"constant_pad_nd", "T.n", pad, KW_PAD_CONSTANT},
    {"reflection_pad1d reflection_pad2d reflection_pad3d", "T", pad, KW_PAD_REFLECT},
    {"replication_pad1d replication_pad2d replication_pad3d", "T", pad, KW_PAD_EDGE},
    {"~pad", "T..n", pad_by_name, 0},
    {0}};
