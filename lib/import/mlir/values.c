/* What each value stands for. Binding checks it against the value's declared type. */
#include "import/mlir/state.h"

const kw_mlir_item *kw_mlir_item_of(kw_mlir_importer *m, const kw_mlir_value *value)
{
    const kw_mlir_item *item = &m->state->items[value->id];
    if (item->tensor || item->scalar || item->view || item->object)
        return item;
    if (m->state->has_refusal)
        kw_mlir_abandon(m);
    kw_mlir_invalid(m, "an operand is not defined in this function");
}

kw_value *kw_mlir_tensor(kw_mlir_importer *m, const kw_mlir_value *value)
{
    const kw_mlir_item *item = kw_mlir_item_of(m, value);
    if (item->view)
        return kw_mlir_read_view(m, item->view);
    if (item->object || (item->scalar && item->scalar->contents & ~KW_HAS_SYMBOL))
        kw_mlir_invalid(m, "it needs a tensor or a memref, not %s", value->type->text);
    return item->tensor ? item->tensor
                        : kw_mlir_checked(m, kw_graph_scalar(m->graph, item->scalar));
}

kw_value *kw_mlir_operand(kw_mlir_importer *m, int index)
{
    if (index < 0 || index >= m->op->operand_count)
        kw_mlir_invalid(m, "operand %d is missing", index);
    return kw_mlir_tensor(m, m->op->operands[index]);
}

kw_values kw_mlir_operands(kw_mlir_importer *m)
{
    kw_values values = {0};
    for (int i = 0; i < m->op->operand_count; i++)
        KW_PUSH(m->arena, values, kw_mlir_operand(m, i));
    return values;
}

kw_shape kw_mlir_shape(kw_mlir_importer *m, const kw_mlir_value *value)
{
    const kw_mlir_item *item = kw_mlir_item_of(m, value);
    return item->view     ? item->view->type.shape
           : item->tensor ? item->tensor->type.shape
                          : (kw_shape){0};
}

kw_expr kw_mlir_scalar(kw_mlir_importer *m, const kw_mlir_value *value)
{
    const kw_mlir_item *item = kw_mlir_item_of(m, value);
    if (item->view || item->object || kw_mlir_is_shaped(value->type) ||
        (item->tensor && kw_rank(item->tensor)))
        kw_mlir_invalid(m, "it needs a scalar, not %s", value->type->text);
    return item->tensor && m->state->payload ? kw_mlir_load(m, item->tensor, NULL) : item->scalar;
}

typedef struct measurement {
    const kw_graph *graph;
    kw_expr symbol;
} measurement;

kw_expr kw_mlir_measure(kw_mlir_importer *m, kw_value *tensor, int64_t low, int64_t high)
{
    const measurement *earlier = kw_map_get(&m->state->measured, tensor);
    for (const kw_graph *graph = m->graph; graph && earlier; graph = graph->parent) {
        if (graph == earlier->graph)
            return earlier->symbol;
    }
    measurement made = {m->graph, kw_graph_measure(m->graph, tensor, 0, low, high)};
    kw_mlir_check(m);
    kw_map_put(&m->state->measured, tensor, KW_CLONE(m->arena, &made, 1));
    return made.symbol;
}

static kw_expr index_from(kw_mlir_importer *m, const kw_mlir_value *value, int64_t low,
                          int64_t high)
{
    kw_expr known = kw_mlir_scalar(m, value);
    if (kw_is_float(kw_mlir_dtype(m, value->type)))
        kw_mlir_invalid(m, "it needs an integer, not %s", value->type->text);
    return known ? kw_cast(KW_INDEX, known)
                 : kw_mlir_measure(m, kw_mlir_tensor(m, value), low, high);
}

kw_expr kw_mlir_index(kw_mlir_importer *m, const kw_mlir_value *value)
{
    return index_from(m, value, -KW_INDEX_LIMIT, KW_INDEX_LIMIT);
}

kw_expr kw_mlir_size(kw_mlir_importer *m, const kw_mlir_value *value)
{
    kw_expr size = index_from(m, value, 0, KW_MAX_EXTENT);
    kw_graph_require(m->graph, kw_le(kw_like(size, 0), size), "%s: a size is negative",
                     m->op->name);
    kw_mlir_check(m);
    return size;
}

static void require_type(kw_mlir_importer *m, const kw_type *found, const kw_type *wanted)
{
    bool suits = found->element == wanted->element && found->shape.rank == wanted->shape.rank;
    for (int d = 0; d < wanted->shape.rank && suits; d++)
        suits = !kw_is(kw_eq(found->shape.dims[d], wanted->shape.dims[d]), 0);
    if (!suits)
        kw_mlir_invalid(m, "a value of %s stands where %s is needed",
                        kw_type_string(m->arena, found), kw_type_string(m->arena, wanted));
    for (int d = 0; d < wanted->shape.rank; d++)
        kw_graph_require_equal(m->graph, found->shape.dims[d], wanted->shape.dims[d], "sizes");
    kw_mlir_check(m);
}

kw_value *kw_mlir_conform(kw_mlir_importer *m, kw_value *x, const kw_type *type)
{
    require_type(m, &kw_mlir_checked(m, x)->type, type);
    if (kw_shape_equal(&x->type.shape, &type->shape))
        return x;
    kw_expr at[KW_MAX_RANK], uniform = kw_value_uniform(x);
    kw_shape_vars(&type->shape, at);
    kw_expr body = uniform ? uniform : kw_load_at(m->pool, &x->type, 0, at);
    return kw_mlir_checked(m, kw_graph_tabulate(m->graph, &x, 1, &type->shape, body));
}

/* A declared type, with what it leaves open taken from the type that was found. */
static kw_type complete(kw_mlir_importer *m, const kw_mlir_type *declared, const kw_type *found)
{
    bool is_open = kw_mlir_is_shaped(declared)
                       ? declared->rank < 0
                       : declared->kind == KW_MLIR_TYPE_DIALECT && !declared->element;
    bool is_untyped = kw_mlir_is_torch(declared) && declared->element &&
                      declared->element->kind == KW_MLIR_TYPE_NONE;
    kw_torch_check_known(m, declared);
    kw_type type = {is_untyped ? found->element : kw_mlir_dtype(m, declared), found->shape};
    if (is_open)
        return type;
    type.shape = kw_mlir_declared_shape(m, declared);
    if (type.shape.rank != found->shape.rank)
        kw_mlir_invalid(m, "a value of %s stands where %s is needed",
                        kw_type_string(m->arena, found), declared->text);
    for (int d = 0; d < type.shape.rank; d++)
        type.shape.dims[d] = type.shape.dims[d] ? type.shape.dims[d] : found->shape.dims[d];
    return type;
}

void kw_mlir_bind(kw_mlir_importer *m, const kw_mlir_value *value, kw_value *tensor)
{
    kw_mlir_checked(m, tensor);
    if (kw_mlir_is_memref(value))
        kw_mlir_invalid(m, "a tensor stands where %s is needed; use bufferization.to_buffer",
                        value->type->text);
    kw_type type = complete(m, value->type, &tensor->type);
    tensor = kw_mlir_conform(m, tensor, &type);
    kw_expr known =
        kw_mlir_is_shaped(value->type) || kw_rank(tensor) ? NULL : kw_value_uniform(tensor);
    m->state->items[value->id] = (kw_mlir_item){.tensor = known ? NULL : tensor, .scalar = known};
}

static const kw_mlir_value *result_of(kw_mlir_importer *m, int index)
{
    if (index >= m->op->result_count)
        kw_mlir_invalid(m, "it has too few results");
    return kw_mlir_result(m->op, index);
}

void kw_mlir_bind_result(kw_mlir_importer *m, int index, kw_value *tensor)
{
    kw_mlir_bind(m, result_of(m, index), tensor);
}

void kw_mlir_bind_scalar(kw_mlir_importer *m, const kw_mlir_value *value, kw_expr scalar)
{
    kw_dtype type = kw_mlir_dtype(m, value->type);
    if (scalar->type == KW_INDEX && !kw_is_float(type))
        scalar = kw_cast(type, scalar);
    if (scalar->type != type || kw_mlir_is_shaped(value->type))
        kw_mlir_invalid(m, "a value of %s stands where %s is needed", kw_dtype_name(scalar->type),
                        value->type->text);
    if (scalar->depth > KW_MAX_EXPR_DEPTH)
        kw_mlir_refuse(m, "scalar operations are chained deeper than the limit of %d",
                       KW_MAX_EXPR_DEPTH);
    m->state->items[value->id] = (kw_mlir_item){.scalar = scalar};
}

void kw_mlir_bind_view(kw_mlir_importer *m, const kw_mlir_value *value, const kw_mlir_view *view)
{
    if (!kw_mlir_is_memref(value))
        kw_mlir_invalid(m, "a memref stands where %s is needed; use bufferization.to_tensor",
                        value->type->text);
    kw_type type = complete(m, value->type, &view->type);
    require_type(m, &view->type, &type);
    m->state->items[value->id] = (kw_mlir_item){.view = view};
}

void kw_mlir_pass(kw_mlir_importer *m, const kw_mlir_value *from, const kw_mlir_value *to)
{
    const kw_mlir_item *item = kw_mlir_item_of(m, from);
    if (item->object)
        m->state->items[to->id] = *item;
    else if (item->view)
        kw_mlir_bind_view(m, to, item->view);
    else if (item->scalar)
        kw_mlir_bind_scalar(m, to, item->scalar);
    else
        kw_mlir_bind(m, to, item->tensor);
}

kw_expr kw_mlir_element(kw_mlir_importer *m, int index)
{
    if (index >= m->op->operand_count)
        kw_mlir_invalid(m, "operand %d is missing", index);
    const kw_mlir_value *value = m->op->operands[index];
    const kw_mlir_item *item = kw_mlir_item_of(m, value);
    if (item->view || item->object)
        kw_mlir_invalid(m, "it works on tensors and scalars, not on %s", value->type->text);
    return item->scalar || m->state->payload ? kw_mlir_scalar(m, value)
                                             : kw_value_arg(item->tensor, index);
}

void kw_mlir_bind_element(kw_mlir_importer *m, int index, kw_expr element)
{
    bool has_tensor = false;
    for (int i = 0; i < m->op->operand_count && !m->state->payload; i++)
        has_tensor |= kw_mlir_item_of(m, m->op->operands[i])->tensor != NULL;
    if (!has_tensor) {
        kw_mlir_bind_scalar(m, result_of(m, index), element);
        return;
    }
    kw_values inputs = kw_mlir_operands(m);
    kw_mlir_bind_result(m, index, kw_graph_map(m->graph, inputs.items, inputs.count, element));
}
