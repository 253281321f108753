/* The types of a program's arguments, and the symbols that tie sizes together. */
#include "import/mlir/torch/torch.h"

static const kw_mlir_map *shape_map(const kw_mlir_op *binding)
{
    const kw_mlir_attribute *map = kw_mlir_get(binding, "shape_expressions");
    bool is_usable = map && map->kind == KW_MLIR_AFFINE_MAP && !map->map->dim_count &&
                     map->map->symbol_count == binding->operand_count - 1;
    return is_usable ? map->map : NULL;
}

/* The symbol that is all of a binding's size, or NULL. */
static const kw_mlir_value *plain_symbol(const kw_mlir_op *binding, int axis)
{
    const kw_mlir_map *map = shape_map(binding);
    if (!map || axis >= map->result_count || map->results[axis]->kind != KW_MLIR_AFFINE_SYMBOL)
        return NULL;
    return binding->operands[1 + map->results[axis]->value];
}

static const char *symbol_name(const kw_mlir_value *symbol)
{
    const kw_mlir_op *definition = symbol ? kw_mlir_definition(symbol) : NULL;
    return definition ? kw_mlir_word(kw_mlir_get(definition, "symbol_name")) : NULL;
}

/* A mutable argument is bound through its first copy. */
static const kw_mlir_op *find_binding(const kw_mlir_block *block, const kw_mlir_value *argument)
{
    KW_MLIR_EACH_OP(op, block)
    {
        if (!op->operand_count || op->operands[0] != argument)
            continue;
        if (kw_mlir_is(op, "torch.bind_symbolic_shape"))
            return op;
        if (kw_mlir_is(op, "torch.copy.to_vtensor") && op->result_count)
            argument = kw_mlir_result(op, 0);
    }
    return NULL;
}

/* What an argument's type leaves unknown is taken from the value that is offered for it. */
static kw_type offered_type(kw_mlir_importer *m, const kw_mlir_type *declared, int number)
{
    const kw_import_options *options = m->import->options;
    const DLTensor *offered =
        number < options->offered.count ? &options->offered.items[number] : NULL;
    kw_type type;
    if (!offered || !offered->data || !kw_dtype_from_dl(offered->dtype, &type.element))
        kw_mlir_refuse(m, "argument %d is a %s; give the input, so that its type can be inferred",
                       number, declared->text);
    if (declared->element->kind != KW_MLIR_TYPE_NONE)
        type.element = kw_mlir_dtype(m, declared);
    type.shape = declared->rank < 0 ? kw_shape_of(m->pool, offered->shape, offered->ndim)
                                    : kw_mlir_declared_shape(m, declared);
    return type;
}

static bool is_partly_unknown(const kw_mlir_type *type)
{
    return kw_mlir_is_shaped(type) && (type->rank < 0 || type->element->kind == KW_MLIR_TYPE_NONE);
}

kw_type kw_torch_argument_type(kw_mlir_importer *m, const kw_mlir_op *function, int number)
{
    const kw_mlir_block *block = kw_mlir_body(function, 0);
    const kw_mlir_type *declared = block->arguments[number].type;
    kw_torch_check_mutable(m, declared);
    kw_torch_check_known(m, declared);
    const kw_mlir_attribute *all = kw_mlir_get(function, "arg_attrs");
    const kw_mlir_attribute *bound = all && all->kind == KW_MLIR_LIST && number < all->count
                                         ? kw_mlir_field(all->items[number], "torch.type_bound")
                                         : NULL;
    if (is_partly_unknown(declared) && bound && bound->kind == KW_MLIR_TYPE)
        declared = bound->type;
    kw_type type = is_partly_unknown(declared) ? offered_type(m, declared, number)
                                               : kw_mlir_declared_type(m, declared);
    for (int d = 0; d < type.shape.rank; d++) {
        const kw_mlir_op *binding =
            type.shape.dims[d] ? NULL : find_binding(block, &block->arguments[number]);
        const char *name = binding ? symbol_name(plain_symbol(binding, d)) : NULL;
        if (name)
            type.shape.dims[d] = kw_import_dimension(m->import, kw_strdup(m->arena, name), d);
    }
    return type;
}

void kw_torch_import_symbol(kw_mlir_importer *m, const kw_mlir_op *op)
{
    kw_torch_value symbol = {KW_TORCH_SYMBOL, .size = KW_NEW(m->arena, kw_expr)};
    m->state->items[kw_mlir_result(op, 0)->id] =
        (kw_mlir_item){.object = KW_CLONE(m->arena, &symbol, 1)};
}

static kw_expr *size_of(kw_mlir_importer *m, const kw_mlir_value *symbol)
{
    const kw_torch_value *object = kw_mlir_item_of(m, symbol)->object;
    if (!object || object->kind != KW_TORCH_SYMBOL || !symbol_name(symbol))
        kw_mlir_invalid(m, "its symbols must come from torch.symbolic_int");
    return object->size;
}

/* PyTorch traces as if sizes were at least 2, and yet runs the program on 0 and 1. */
static void check_range(kw_mlir_importer *m, const kw_mlir_value *symbol, kw_expr size)
{
    int64_t least = 0, most = KW_MAX_EXTENT;
    kw_mlir_integer(kw_mlir_get(kw_mlir_definition(symbol), "min_val"), &least);
    kw_mlir_integer(kw_mlir_get(kw_mlir_definition(symbol), "max_val"), &most);
    least = least > 2 ? kw_min64(least, KW_MAX_EXTENT) : 0;
    most = kw_max64(kw_min64(most, KW_MAX_EXTENT), -1);
    kw_expr holds = least ? kw_le(kw_index(m->pool, least), size) : kw_bool(m->pool, true);
    kw_graph_require(m->graph, most < KW_MAX_EXTENT ? kw_and(holds, kw_lei(size, most)) : holds,
                     "the size %s is outside the range that it was exported for, %" PRId64
                     " to %" PRId64,
                     symbol_name(symbol), least, most);
}

/* The first size that a symbol stands for defines it. Later ones are checked, and are then spelled
 * as the exporter has simplified them. */
void kw_torch_import_shape(kw_mlir_importer *m, const kw_mlir_op *op)
{
    const kw_mlir_map *map = shape_map(op);
    kw_value *x = kw_mlir_item_of(m, op->operands[0])->tensor;
    if (!map || !x || m->state->frame)
        return;
    if (map->result_count != kw_rank(x) - kw_mlir_is_complex(op->operands[0]->type))
        kw_mlir_invalid(m, "it has %d sizes for %s", map->result_count,
                        op->operands[0]->type->text);
    for (int d = 0; d < map->result_count; d++) {
        const kw_mlir_value *symbol = plain_symbol(op, d);
        if (symbol && !*size_of(m, symbol))
            check_range(m, symbol, *size_of(m, symbol) = kw_extent(x, d));
    }
    kw_expr *sizes = KW_ARRAY(m->arena, kw_expr, map->symbol_count);
    for (int s = 0; s < map->symbol_count; s++) {
        if (!(sizes[s] = *size_of(m, op->operands[1 + s])))
            return;
    }
    kw_type type = x->type;
    for (int d = 0; d < map->result_count; d++) {
        if (!kw_is_const(type.shape.dims[d]))
            type.shape.dims[d] = kw_mlir_affine_value(m, map, d, sizes);
    }
    kw_mlir_bind(m, op->operands[0], kw_mlir_conform(m, x, &type));
}
