/* Operators that cut, join, pad and reorder. They keep a quantized tensor's levels. */
#include "import/common/sequence.h"
#include "import/tflite/quantized.h"

static void transpose(kw_tfl_node *n)
{
    int rank = kw_rank(n->in[0]), order[KW_MAX_RANK];
    kw_tfl_list axes = kw_tfl_known(n, 1, rank);
    for (int d = 0; d < rank; d++)
        order[d] = kw_tfl_axis(n, axes.items[d]->value.i, rank);
    n->out[0] = kw_graph_transpose(n->graph, n->in[0], order);
}

static void reverse(kw_tfl_node *n)
{
    n->out[0] = kw_graph_reverse(n->graph, n->in[0], kw_tfl_axes_input(n, 1, kw_rank(n->in[0])));
}

/* Only here may an input's scale differ from the result's. */
static kw_value *in_result_levels(kw_tfl_node *n, int input)
{
    const kw_tfl_tensor *from = n->operand[input], *to = n->result[0];
    if (!kw_tfl_is_quantized(from) || !kw_tfl_is_quantized(to) ||
        (from->scale == to->scale && from->zero_point == to->zero_point))
        return n->in[input];
    kw_tfl_check_scale(n, from);
    kw_tfl_check_scale(n, to);
    float ratio = from->scale * (1 / to->scale);
    kw_expr x = kw_cast(KW_F32, kw_value_arg(n->in[input], 0));
    kw_expr y = kw_add(kw_mul(x, kw_like(x, ratio)), kw_like(x, (float)-from->zero_point * ratio));
    y = kw_cast(KW_I32, kw_clamp(kw_tfl_round(y), kw_like(y, -UINT16_MAX), kw_like(y, UINT16_MAX)));
    return kw_graph_map(n->graph, &n->in[input], 1, kw_tfl_stored(to, y, KW_TFL_NONE));
}

static void concatenation(kw_tfl_node *n)
{
    if (kw_tfl_fused(n, 1))
        kw_tfl_fail(n, KW_UNSUPPORTED, "it has a fused activation");
    int axis = kw_tfl_axis(n, kw_tfl_int(n, 0), kw_rank(n->in[0]));
    for (int i = 0; i < n->input_count; i++)
        n->in[i] = in_result_levels(n, i);
    n->out[0] = kw_graph_concat(n->graph, n->in, n->input_count, axis);
}

static void pack(kw_tfl_node *n)
{
    int axis = kw_tfl_axis(n, kw_tfl_int(n, 1), kw_rank(n->in[0]) + 1);
    for (int i = 0; i < n->input_count; i++)
        n->in[i] = kw_graph_unsqueeze(n->graph, n->in[i], 1U << axis);
    n->out[0] = kw_graph_concat(n->graph, n->in, n->input_count, axis);
}

static void unpack(kw_tfl_node *n)
{
    int axis = kw_tfl_axis(n, kw_tfl_int(n, 1), kw_rank(n->in[0]));
    kw_tfl_check_equal(n, kw_extent(n->in[0], axis), kw_index(n->pool, n->output_count),
                       "the axis's size and the number of outputs");
    for (int i = 0; i < n->output_count; i++)
        n->out[i] = kw_pick(n->graph, n->in[0], axis, kw_index(n->pool, i));
}

/* One size may be -1, for the rest. */
static void cut(kw_tfl_node *n, kw_value *x, int axis, const kw_expr *sizes)
{
    kw_expr rest = kw_extent(x, axis), start = kw_like(rest, 0);
    for (int i = 0; i < n->output_count; i++)
        rest = kw_sub(rest, kw_maxi(sizes[i], 0));
    for (int i = 0; i < n->output_count; i++) {
        kw_expr size = kw_select(kw_lti(sizes[i], 0), rest, sizes[i]);
        n->out[i] = kw_tfl_need(n, kw_graph_slice_axis(n->graph, x, axis, start, size));
        start = kw_add(start, size);
    }
    kw_tfl_check_equal(n, start, kw_extent(x, axis), "the parts' total size and the axis's");
}

static void split(kw_tfl_node *n)
{
    int axis = kw_tfl_axis_input(n, 0, kw_rank(n->in[1]));
    kw_expr *sizes = KW_ARRAY(n->arena, kw_expr, n->output_count);
    for (int i = 0; i < n->output_count; i++)
        sizes[i] = kw_floordivi(kw_extent(n->in[1], axis), n->output_count);
    cut(n, n->in[1], axis, sizes);
}

static void split_by_sizes(kw_tfl_node *n)
{
    int axis = kw_tfl_axis_input(n, 2, kw_rank(n->in[0]));
    cut(n, n->in[0], axis, kw_tfl_measure(n, 1, n->output_count, -1).items);
}

static void slice(kw_tfl_node *n)
{
    kw_shape shape = n->in[0]->type.shape;
    kw_expr *starts = kw_tfl_measure(n, 1, shape.rank, 0).items,
            *sizes = kw_tfl_measure(n, 2, shape.rank, -1).items;
    for (int d = 0; d < shape.rank; d++)
        shape.dims[d] = kw_select(kw_lti(sizes[d], 0), kw_sub(shape.dims[d], starts[d]), sizes[d]);
    n->out[0] = kw_graph_slice(n->graph, n->in[0], starts, NULL, &shape);
}

/* The fields of STRIDED_SLICE's options. All but the last have a bit per entry. */
enum {
    FROM_START,
    TO_END,
    ELLIPSIS,
    NEW_AXIS,
    SHRINK,
    END_IS_LENGTH
};

static bool is_marked(const kw_tfl_node *n, int mask, int entry)
{
    return (unsigned)kw_tfl_int(n, mask) >> entry & 1;
}

static kw_expr from_end(kw_expr position, kw_expr size)
{
    return kw_select(kw_lti(position, 0), kw_add(position, size), position);
}

/* Returns the number of steps, and replaces `start` by the first position. */
static kw_expr slice_steps(kw_tfl_node *n, int entry, kw_expr size, kw_expr *start, kw_expr end,
                           kw_expr step)
{
    bool rises = step->value.i > 0;
    kw_expr low = kw_like(size, rises - 1), high = kw_add(size, low);
    *start = is_marked(n, FROM_START, entry) ? rises ? low : high
                                             : kw_clamp(from_end(*start, size), low, high);
    if (is_marked(n, SHRINK, entry))
        return kw_like(size, 1);
    end = kw_tfl_byte(n, END_IS_LENGTH) ? kw_add(*start, end) : end;
    end =
        is_marked(n, TO_END, entry) ? rises ? high : low : kw_clamp(from_end(end, size), low, high);
    return kw_maxi(rises ? kw_ceildiv(kw_sub(end, *start), step)
                         : kw_ceildiv(kw_sub(*start, end), kw_neg(step)),
                   0);
}

static void strided_slice(kw_tfl_node *n)
{
    kw_tfl_list strides = kw_tfl_known(n, 3, -1);
    int count = strides.count, d = 0, consumed = 0;
    KW_TFL_CHECK(n, count <= 2 * KW_MAX_RANK, "it has %d strides", count);
    kw_expr *begins = kw_tfl_measure(n, 1, count, INT32_MIN).items,
            *ends = kw_tfl_measure(n, 2, count, INT32_MIN).items;
    kw_shape cut = n->in[0]->type.shape;
    kw_expr starts[KW_MAX_RANK], steps[KW_MAX_RANK], sizes[3 * KW_MAX_RANK];
    kw_tfl_list kept = {sizes, 0};
    for (int i = 0; i < KW_MAX_RANK; i++) {
        starts[i] = kw_index(n->pool, 0);
        steps[i] = kw_index(n->pool, 1);
    }
    for (int i = 0; i < count; i++)
        consumed += !is_marked(n, ELLIPSIS, i) && !is_marked(n, NEW_AXIS, i);
    KW_TFL_CHECK(n, consumed <= cut.rank, "it slices %d axes of %d", consumed, cut.rank);
    for (int i = 0; i <= count; i++) {
        if (i == count || is_marked(n, ELLIPSIS, i)) {
            for (; consumed < cut.rank; consumed++)
                sizes[kept.count++] = cut.dims[d++];
        } else if (is_marked(n, NEW_AXIS, i)) {
            sizes[kept.count++] = kw_index(n->pool, 1);
        } else {
            KW_TFL_CHECK(n, !kw_is(strides.items[i], 0), "a stride is 0");
            starts[d] = begins[i];
            steps[d] = strides.items[i];
            cut.dims[d] = slice_steps(n, i, cut.dims[d], &starts[d], ends[i], steps[d]);
            if (!is_marked(n, SHRINK, i))
                sizes[kept.count++] = cut.dims[d];
            d++;
        }
    }
    kw_shape shape = kw_tfl_shape(n, kept);
    n->out[0] =
        kw_graph_reshape(n->graph, kw_graph_slice(n->graph, n->in[0], starts, steps, &cut), &shape);
}

static void pad(kw_tfl_node *n)
{
    kw_value *x = n->in[0];
    kw_expr *amounts = kw_tfl_measure(n, 1, 2 * kw_rank(x), 0).items, before[KW_MAX_RANK],
            after[KW_MAX_RANK];
    for (int d = 0; d < kw_rank(x); d++) {
        before[d] = *amounts++;
        after[d] = *amounts++;
    }
    kw_pad_mode mode = !n->variant         ? KW_PAD_CONSTANT
                       : kw_tfl_byte(n, 0) ? KW_PAD_SYMMETRIC
                                           : KW_PAD_REFLECT;
    n->out[0] = kw_graph_pad(n->graph, x, before, after, mode,
                             n->in[2] ? n->in[2] : kw_tfl_zero_point(n, n->result[0]));
}

static void tile(kw_tfl_node *n)
{
    n->out[0] = kw_tile(n->graph, n->in[0], kw_tfl_measure(n, 1, kw_rank(n->in[0]), 0).items);
}

/* Views x as six dimensions, swaps the middle two, and views that as `shape`. */
static void swap_blocks(kw_tfl_node *n, const kw_shape *view, const kw_shape *shape)
{
    kw_value *y = kw_graph_move_axis(n->graph, kw_graph_reshape(n->graph, n->in[0], view), 2, 3);
    n->out[0] = kw_graph_reshape(n->graph, y, shape);
}

static void space_to_depth(kw_tfl_node *n)
{
    kw_tfl_check_rank(n, 0, 4, 4);
    const kw_expr *x = n->in[0]->type.shape.dims;
    kw_expr block = kw_index(n->pool, kw_tfl_positive(n, 0, 0, "block size"));
    kw_expr height = kw_floordiv(x[1], block), width = kw_floordiv(x[2], block);
    swap_blocks(n, KW_SHAPE(x[0], height, block, width, block, x[3]),
                KW_SHAPE(x[0], height, width, kw_mul(kw_mul(x[3], block), block)));
}

static void depth_to_space(kw_tfl_node *n)
{
    kw_tfl_check_rank(n, 0, 4, 4);
    const kw_expr *x = n->in[0]->type.shape.dims;
    kw_expr block = kw_index(n->pool, kw_tfl_positive(n, 0, 0, "block size"));
    kw_expr depth = kw_floordiv(kw_floordiv(x[3], block), block);
    swap_blocks(n, KW_SHAPE(x[0], x[1], x[2], block, block, depth),
                KW_SHAPE(x[0], kw_mul(x[1], block), kw_mul(x[2], block), depth));
}

/* The sizes of the blocks, with the margins of the spatial dimensions. */
static kw_tfl_list read_blocks(kw_tfl_node *n, kw_expr (**out_margins)[2])
{
    kw_tfl_list blocks = kw_tfl_known(n, 1, -1);
    kw_tfl_check_rank(n, 0, blocks.count + 1, KW_MAX_RANK);
    for (int i = 0; i < blocks.count; i++)
        KW_TFL_CHECK(n, blocks.items[i]->value.i > 0, "a block size is not positive");
    *out_margins = (kw_expr(*)[2])kw_tfl_measure(n, 2, 2 * blocks.count, 0).items;
    return blocks;
}

static void space_to_batch(kw_tfl_node *n)
{
    kw_value *x = n->in[0];
    kw_expr(*margins)[2], at[KW_MAX_RANK];
    kw_tfl_list blocks = read_blocks(n, &margins);
    kw_shape shape = x->type.shape;
    for (int i = 0; i < blocks.count; i++) {
        kw_expr padded = kw_add(shape.dims[i + 1], kw_add(margins[i][0], margins[i][1]));
        kw_graph_require(n->graph, kw_eqi(kw_mod(padded, blocks.items[i]), 0),
                         "a block does not divide its padded size");
        shape.dims[i + 1] = kw_floordiv(padded, blocks.items[i]);
        shape.dims[0] = kw_mul(shape.dims[0], blocks.items[i]);
    }
    kw_shape_vars(&shape, at);
    kw_expr batch = kw_maxi(kw_extent(x, 0), 1), phase = kw_floordiv(at[0], batch);
    at[0] = kw_mod(at[0], batch);
    for (int i = blocks.count - 1; i >= 0; i--) {
        at[i + 1] =
            kw_sub(kw_add(kw_mul(at[i + 1], blocks.items[i]), kw_mod(phase, blocks.items[i])),
                   margins[i][0]);
        phase = kw_floordiv(phase, blocks.items[i]);
    }
    kw_expr fill = kw_number(n->pool, x->type.element, n->result[0]->zero_point);
    n->out[0] =
        kw_graph_tabulate(n->graph, &x, 1, &shape, kw_load_or(n->pool, &x->type, 0, at, fill));
}

static void batch_to_space(kw_tfl_node *n)
{
    kw_value *x = n->in[0];
    kw_expr(*margins)[2], at[KW_MAX_RANK], phase = kw_index(n->pool, 0);
    kw_tfl_list blocks = read_blocks(n, &margins);
    kw_shape shape = x->type.shape;
    for (int i = 0; i < blocks.count; i++) {
        kw_graph_require(n->graph, kw_eqi(kw_mod(shape.dims[0], blocks.items[i]), 0),
                         "the blocks do not divide the batch");
        shape.dims[0] = kw_floordiv(shape.dims[0], blocks.items[i]);
        shape.dims[i + 1] = kw_sub(kw_mul(shape.dims[i + 1], blocks.items[i]),
                                   kw_add(margins[i][0], margins[i][1]));
    }
    kw_shape_vars(&shape, at);
    for (int i = 0; i < blocks.count; i++) {
        kw_expr position = kw_add(at[i + 1], margins[i][0]);
        at[i + 1] = kw_floordiv(position, blocks.items[i]);
        phase = kw_add(kw_mul(phase, blocks.items[i]), kw_mod(position, blocks.items[i]));
    }
    at[0] = kw_add(kw_mul(phase, shape.dims[0]), at[0]);
    n->out[0] = kw_graph_tabulate(n->graph, &x, 1, &shape, kw_read(x, 0, at));
}

const kw_tfl_operator kw_tfl_movement_operators[] = {
    {"BATCH_TO_SPACE_ND", "AII", batch_to_space, 0},
    {"CONCATENATION", "As*", concatenation, 0},
    {"DEPTH_TO_SPACE", "A", depth_to_space, 0},
    {"MIRROR_PAD", "AI", pad, 1},
    {"PACK", "As*", pack, 0},
    {"PAD", "AIs", pad, 0},
    {"PADV2", "AIs", pad, 0},
    {"REVERSE_V2", "AI", reverse, 0},
    {"SLICE", "AII", slice, 0},
    {"SPACE_TO_BATCH_ND", "AII", space_to_batch, 0},
    {"SPACE_TO_DEPTH", "A", space_to_depth, 0},
    {"SPLIT", "IA", split, 0},
    {"SPLIT_V", "AII", split_by_sizes, 0},
    {"STRIDED_SLICE", "AIII", strided_slice, 0},
    {"TILE", "AI", tile, 0},
    {"TRANSPOSE", "AI", transpose, 0},
    {"UNPACK", "A", unpack, 0},
    {0},
};
