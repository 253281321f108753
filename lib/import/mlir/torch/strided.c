/* as_strided, which reads memory. Tensors have no strides here, so it is refused wherever the
 * operators before it may have left PyTorch's tensor in another order than the plain one. */
#include "import/mlir/torch/torch.h"

/* Whether an operator's name, without its namespace and overload, is in a list like " a b ". */
static bool is_among(kw_torch_op *t, const kw_mlir_op *op, const char *names)
{
    const char *name = op->name;
    for (int i = 0; i < 2 && strchr(name, '.'); i++)
        name = strchr(name, '.') + 1;
    return strstr(names,
                  kw_format(t->m->state->file->arena, " %.*s ", (int)strcspn(name, "."), name));
}

static bool gives_contiguous(kw_torch_op *t, const kw_mlir_op *op)
{
    const kw_mlir_op *last =
        op->operand_count ? kw_mlir_definition(op->operands[op->operand_count - 1]) : NULL;
    if (is_among(t, op, " clone ") && kw_mlir_is(last, "torch.constant.int")) {
        const kw_mlir_attribute *format = kw_mlir_get(last, "value");
        return format && format->kind == KW_MLIR_INTEGER && format->integer == 0;
    }
    return is_among(t, op, " contiguous mm bmm addmm baddbmm matmul linear embedding size ");
}

/* Most of PyTorch's operators give their result the order in memory that an operand has. */
static bool may_inherit_order(kw_torch_op *t, const kw_mlir_op *source)
{
    kw_map seen = {.arena = t->m->state->file->arena};
    KW_VEC(const kw_mlir_op *) found = {0};
    KW_PUSH(seen.arena, found, source);
    for (int i = 0; i < found.count; i++) {
        const kw_mlir_op *op = found.items[i];
        if (!op || kw_map_get(&seen, op) || gives_contiguous(t, op))
            continue;
        if (is_among(t, op,
                     " permute transpose swapaxes swapdims t mT numpy_T movedim moveaxis "
                     "einsum unfold as_strided "))
            return true;
        kw_map_put(&seen, op, op);
        for (int k = 0; k < op->operand_count; k++)
            KW_PUSH(seen.arena, found, kw_mlir_definition(op->operands[k]));
    }
    return false;
}

/* Whether PyTorch may hold the first argument as a view that is not all of its memory in order. */
static bool is_strided_view(kw_torch_op *t)
{
    const kw_mlir_op *op = kw_mlir_definition(t->m->op->operands[0]);
    while (op && op->operand_count &&
           is_among(t, op, " view reshape squeeze unsqueeze flatten unflatten alias detach "))
        op = kw_mlir_definition(op->operands[0]);
    return op && (is_among(t, op, " slice select narrow expand diagonal ListUnpack __getitem__ ") ||
                  may_inherit_order(t, op));
}

void kw_torch_as_strided(kw_torch_op *t)
{
    if (is_strided_view(t))
        kw_mlir_refuse(t->m, "its input may be a strided view; make that contiguous first");
    kw_shape shape = kw_torch_shape(t, 1), strides = kw_torch_shape(t, 2);
    kw_torch_check(t, shape.rank == strides.rank, "it needs a stride for each size");
    kw_expr at = kw_torch_size(t, kw_torch_index(t, 3, 0)), last = at;
    for (int d = 0; d < shape.rank; d++) {
        at = kw_add(at, kw_mul(kw_var(d, shape.dims[d]), strides.dims[d]));
        last = kw_add(last, kw_mul(kw_subi(shape.dims[d], 1), strides.dims[d]));
    }
    t->in[0] = kw_torch_flat(t, t->in[0]);
    kw_graph_require(
        t->graph,
        kw_or(kw_eqi(kw_shape_count(t->pool, &shape), 0), kw_lt(last, kw_extent(t->in[0], 0))),
        "the strides reach outside the input");
    kw_mlir_check(t->m);
    t->out[0] = kw_graph_tabulate(t->graph, t->in, 1, &shape, kw_read(t->in[0], 0, &at));
}
