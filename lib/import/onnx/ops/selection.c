/* Operators that sort, or whose results' sizes depend on values. */
#include "import/common/loop.h"
#include "import/common/select.h"
#include "import/onnx/node.h"

static kw_value *flat(kw_onnx_node *n, kw_value *x)
{
    kw_expr count = kw_shape_count(n->pool, &kw_onnx_need(n, x)->type.shape);
    return kw_onnx_need(n, kw_graph_reshape(n->graph, x, KW_SHAPE(count)));
}

static kw_value *take(kw_onnx_node *n, kw_value *x, kw_value *positions, int axis)
{
    return kw_onnx_need(n, kw_graph_gather(n->graph, x, positions, axis, false));
}

static void top_k(kw_onnx_node *n)
{
    int axis = kw_onnx_axis(n, kw_onnx_int(n, "axis", -1), kw_rank(n->in[0]));
    kw_expr k = n->in[1] ? kw_onnx_extent(n, 1, 0) : kw_index(n->pool, kw_onnx_positive(n, "k"));
    kw_top_k(n->graph, n->in[0], axis, k, kw_onnx_int(n, "largest", 1), n->out);
}

static void non_zero(kw_onnx_node *n)
{
    n->out[0] = kw_true_subscripts(n->graph, kw_graph_cast(n->graph, n->in[0], KW_BOOL));
}

/* The `axis` attribute. Without it, the input is flattened. */
static int optional_axis(kw_onnx_node *n)
{
    n->in[0] = kw_onnx_has(n, "axis") ? n->in[0] : flat(n, n->in[0]);
    return kw_onnx_axis(n, kw_onnx_int(n, "axis", 0), kw_rank(n->in[0]));
}

static void compress(kw_onnx_node *n)
{
    int axis = optional_axis(n);
    kw_onnx_check_rank(n, 1, 1, 1);
    n->out[0] = take(n, n->in[0], kw_true_positions(n->graph, n->in[1]), axis);
}

/* Sorts the positions of a list stably by its values. */
static kw_value *sorted_order(kw_onnx_node *n, kw_value *keys)
{
    kw_value *results[2] = {0};
    kw_top_k(n->graph, keys, 0, kw_extent(kw_onnx_need(n, keys), 0), false, results);
    return kw_onnx_need(n, results[1]);
}

/* The order of a matrix's rows: each is ranked by the number that compare less. */
static kw_value *sorted_rows(kw_onnx_node *n, kw_value *rows)
{
    kw_expr count = kw_extent(rows, 0), width = kw_extent(rows, 1);
    if (kw_is(width, 1))
        return sorted_order(n, flat(n, rows));
    kw_stage *stage = kw_stage_create(n->pool);
    kw_expr at[2], none = kw_identity(n->pool, KW_X_MIN, KW_I64);
    kw_stage_add_dims(stage, KW_SHAPE(count, count), at);
    kw_expr column = kw_stage_add_dim(stage, KW_REDUCTION, width);
    kw_expr own = kw_read(rows, 0, (kw_expr[]){at[0], column});
    kw_expr other = kw_read(rows, 0, (kw_expr[]){at[1], column});
    /* The first column that differs, doubled; it is even if the other row is less there. */
    kw_expr code = kw_cast(KW_I64, kw_muli(column, 2));
    kw_expr first =
        kw_stage_reduce(stage, KW_X_MIN,
                        kw_select(kw_sorts_before(other, own), code,
                                  kw_select(kw_sorts_before(own, other), kw_addi(code, 1), none)));
    kw_value *less = kw_stage_result(n->graph, &rows, 1, stage, KW_SHAPE(count, count),
                                     kw_xori(kw_andi(first, 1), 1));
    return sorted_order(n, flat(n, kw_graph_reduce(n->graph, KW_X_ADD, less, 2)));
}

/* A list with each element moved by `shift` places, and `fill` where there was none. */
static kw_value *shifted(kw_onnx_node *n, kw_value *x, int shift, kw_expr fill)
{
    kw_expr at[KW_MAX_RANK];
    kw_shape_vars(&x->type.shape, at);
    at[0] = kw_subi(at[0], shift);
    return kw_graph_tabulate(n->graph, &x, 1, &x->type.shape,
                             kw_load_or(n->pool, &x->type, 0, at, fill));
}

static void unique(kw_onnx_node *n)
{
    kw_graph *graph = n->graph;
    int axis = optional_axis(n);
    kw_value *x = kw_onnx_need(n, kw_graph_move_axis(graph, n->in[0], axis, 0));
    kw_expr count = kw_extent(x, 0);
    kw_value *rows = kw_onnx_need(
        n, kw_graph_reshape(graph, x, KW_SHAPE(count, kw_extent_product(x, 1, kw_rank(x)))));
    kw_value *order = sorted_rows(n, rows), *sorted = take(n, rows, order, 0);
    kw_value *differs = kw_graph_map(graph, KW_OPERANDS(shifted(n, sorted, 1, NULL), sorted),
                                     kw_sorts_before(kw_value_arg(x, 0), kw_value_arg(x, 1)));
    kw_value *begins =
        kw_graph_binary(graph, KW_X_OR, flat(n, kw_graph_reduce(graph, KW_X_OR, differs, 2)),
                        kw_with_number(graph, KW_X_EQ, kw_positions(graph, KW_SHAPE(count), 0), 0));
    kw_value *starts = kw_onnx_need(n, kw_true_positions(graph, begins));
    kw_value *groups = kw_with_number(graph, KW_X_SUB, kw_running_count(graph, begins), 1);
    n->out[1] = take(n, order, starts, 0);
    n->out[2] = take(n, groups, sorted_order(n, order), 0);
    n->out[3] =
        kw_graph_binary(graph, KW_X_SUB, shifted(n, starts, -1, kw_cast(KW_I64, count)), starts);
    if (!kw_onnx_int(n, "sorted", 1)) {
        kw_value *by_appearance = sorted_order(n, n->out[1]);
        n->out[1] = take(n, n->out[1], by_appearance, 0);
        n->out[2] = take(n, sorted_order(n, by_appearance), n->out[2], 0);
        n->out[3] = take(n, n->out[3], by_appearance, 0);
    }
    n->out[0] = take(n, n->in[0], n->out[1], axis);
}

/* The intersection over the union of two boxes, each of which is {batch, position}. */
static kw_expr overlap(kw_onnx_node *n, const kw_value *boxes, kw_expr batch,
                       const kw_expr which[2])
{
    bool centred = kw_onnx_int(n, "center_point_box", 0);
    kw_expr one = kw_number(n->pool, boxes->type.element, 1), areas[] = {one, one}, common = one;
    for (int axis = 0; axis < 2; axis++) {
        kw_expr low[2], high[2];
        for (int i = 0; i < 2; i++) {
            kw_expr a =
                kw_read_indexed(boxes, 0, (kw_expr[]){batch, which[i], kw_like(batch, axis)});
            kw_expr b =
                kw_read_indexed(boxes, 0, (kw_expr[]){batch, which[i], kw_like(batch, axis + 2)});
            kw_expr half = kw_mul(b, kw_like(b, 0.5));
            low[i] = centred ? kw_sub(a, half) : kw_min(a, b);
            high[i] = centred ? kw_add(a, half) : kw_max(a, b);
            areas[i] = kw_mul(areas[i], kw_sub(high[i], low[i]));
        }
        kw_expr length = kw_sub(kw_min(high[0], high[1]), kw_max(low[0], low[1]));
        common = kw_mul(common, kw_max(length, kw_like(one, 0)));
    }
    return kw_div(common, kw_sub(kw_add(areas[0], areas[1]), common));
}

/* Each trip takes the best box that is left in every class, and strikes out those that it covers.
 */
static void suppress_non_maxima(kw_onnx_node *n)
{
    kw_graph *graph = n->graph;
    kw_value *boxes = n->in[0], *scores = n->in[1], *ranked[2];
    kw_onnx_check_rank(n, 0, 3, 3);
    kw_onnx_check_rank(n, 1, 3, 3);
    kw_shape shape = scores->type.shape;
    kw_expr count = shape.dims[2], zero = kw_like(count, 0), at[KW_MAX_RANK];
    boxes = kw_onnx_need(
        n, kw_graph_reshape(graph, boxes, KW_SHAPE(shape.dims[0], count, kw_like(count, 4))));
    kw_top_k(graph, scores, 2, count, true, ranked);
    kw_onnx_sync(n);
    kw_value *alive = n->in[4] ? kw_graph_binary(graph, KW_X_LT, kw_onnx_scalar(n, 4), ranked[0])
                               : kw_graph_fill(graph, &shape, kw_bool(n->pool, true));
    kw_value *limit = n->in[2] ? kw_graph_cast(graph, kw_onnx_scalar(n, 2), KW_I64)
                               : kw_graph_scalar(graph, kw_cast(KW_I64, zero));
    kw_value *threshold = n->in[3] ? kw_onnx_scalar(n, 3)
                                   : kw_graph_scalar(graph, kw_cast(boxes->type.element, zero));
    kw_counted_loop loop = kw_loop_begin(graph);
    kw_value *left = kw_loop_carry(&loop, alive, 0);
    kw_value *taken =
        kw_loop_carry(&loop, kw_graph_fill(graph, &shape, kw_bool(n->pool, false)), 0);
    kw_value *best =
        kw_onnx_need(n, kw_graph_argmax(loop.body, kw_graph_cast(loop.body, left, KW_I32), 2, 0));
    kw_shape_vars(&shape, at);
    kw_expr chosen = kw_cast(KW_INDEX, kw_read(best, 2, (kw_expr[]){at[0], at[1], zero}));
    kw_expr which[] = {kw_cast(KW_INDEX, kw_read(ranked[1], 1, at)),
                       kw_cast(KW_INDEX, kw_read(ranked[1], 1, (kw_expr[]){at[0], at[1], chosen}))};
    kw_expr is_chosen = kw_eq(at[2], chosen), is_left = kw_read(left, 3, at);
    kw_expr covered = kw_lt(kw_read_element(threshold, 4, 0), overlap(n, boxes, at[0], which));
    kw_value *operands[] = {boxes, ranked[1], best, left, threshold, taken};
    loop.next.items[1] = kw_graph_tabulate(loop.body, operands, 5, &shape,
                                           kw_and(is_left, kw_not(kw_or(is_chosen, covered))));
    loop.next.items[2] = kw_graph_tabulate(
        loop.body, operands, 6, &shape, kw_or(kw_read(taken, 5, at), kw_and(is_left, is_chosen)));
    kw_value *any = kw_graph_reduce(loop.body, KW_X_OR, loop.next.items[1], 7);
    kw_node *node = kw_loop_end(&loop, limit, NULL, kw_graph_squeeze(loop.body, any, 7));
    kw_onnx_sync(n);
    kw_value *found = kw_onnx_need(n, kw_true_subscripts(graph, node->results.items[2]));
    kw_shape result = *KW_SHAPE(kw_extent(found, 1), kw_like(count, 3));
    kw_expr vars[2];
    kw_shape_vars(&result, vars);
    for (int d = 0; d < 3; d++)
        at[d] = kw_cast(KW_INDEX, kw_read(found, 0, (kw_expr[]){kw_like(count, d), vars[0]}));
    n->out[0] = kw_graph_tabulate(graph, KW_OPERANDS(found, ranked[1]), &result,
                                  kw_select(kw_eqi(vars[1], 2), kw_read_indexed(ranked[1], 1, at),
                                            kw_read(found, 0, (kw_expr[]){vars[1], vars[0]})));
}

const kw_onnx_operator kw_onnx_selection_operators[] = {
    {"TopK", "Ni", top_k, 0, "sorts the whole axis"},
    {"NonZero", "A", non_zero, 0, NULL},
    {"Compress", "AB", compress, 0, NULL},
    {"Unique", "A", unique, 0, "slices of several elements take quadratic time and memory"},
    {"NonMaxSuppression", "FSiss", suppress_non_maxima, 0, NULL},
    {0},
};
