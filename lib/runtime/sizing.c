/* From the shapes of a context's inputs to its symbols and the size of its arena. */
#include "runtime/context.h"

#include <stdio.h>

enum {
    UNBOUND = -1
};

static const kw_shape *input_shape(const kw_plan *plan, int input)
{
    return &plan->buffers.items[plan->inputs.items[input].buffer].type.shape;
}

/* Appends the inputs' types to the message of a failure that they caused together. */
static bool blame_inputs(kw_context *context)
{
    const kw_plan *plan = context->program->plan;
    char *message = context->diag.message, type[KW_TYPE_TEXT_SIZE];
    for (int i = 0; i < plan->inputs.count; i++) {
        size_t length = strlen(message);
        snprintf(message + length, sizeof context->diag.message - length, "%s '%s' is %s",
                 i ? "," : "; input", plan->inputs.items[i].name,
                 kw_describe_tensor(type, &context->inputs[i].tensor));
    }
    return false;
}

static bool bind_symbols(kw_context *context)
{
    const kw_plan *plan = context->program->plan;
    for (int s = 0; s < kw_symbol_count(plan->pool); s++)
        context->symbols[s] = UNBOUND;
    for (int i = 0; i < plan->inputs.count; i++) {
        if (!context->inputs[i].is_set)
            return kw_fail(&context->diag, KW_INVALID_ARGUMENT, NULL, "input '%s' has not been set",
                           plan->inputs.items[i].name);
        kw_expr length = plan->inputs.items[i].length;
        if (length && context->symbols[length->value.i] == UNBOUND)
            context->symbols[length->value.i] = context->inputs[i].length;
        const kw_shape *shape = input_shape(plan, i);
        for (int d = 0; d < shape->rank; d++) {
            if (shape->dims[d]->op == KW_X_SYMBOL &&
                context->symbols[shape->dims[d]->value.i] == UNBOUND)
                context->symbols[shape->dims[d]->value.i] = context->inputs[i].shape[d];
        }
    }
    return true;
}

static bool check_extents(kw_context *context)
{
    const kw_plan *plan = context->program->plan;
    for (int i = 0; i < plan->inputs.count; i++) {
        kw_expr length = plan->inputs.items[i].length;
        if (length && context->symbols[length->value.i] != context->inputs[i].length)
            return kw_fail(&context->diag, KW_INVALID_SHAPE, NULL,
                           "cache '%s' has length %" PRId64
                           ", but the other inputs make that %" PRId64,
                           plan->inputs.items[i].name, context->inputs[i].length,
                           context->symbols[length->value.i]);
        if (length &&
            (context->inputs[i].length < length->low || context->inputs[i].length > length->high))
            return kw_fail(&context->diag, KW_INVALID_SHAPE, NULL,
                           "cache '%s' has length %" PRId64 ", but that must be between %" PRId64
                           " and %" PRId64,
                           plan->inputs.items[i].name, context->inputs[i].length, length->low,
                           length->high);
        const kw_shape *shape = input_shape(plan, i);
        for (int d = 0; d < shape->rank; d++) {
            kw_expr extent = shape->dims[d];
            int64_t given = context->inputs[i].shape[d],
                    wanted = kw_evaluate(extent, context->symbols, NULL).i;
            const char *name = extent->op == KW_X_SYMBOL
                                   ? kw_symbol_info(plan->pool, (int)extent->value.i)->name
                                   : "its size";
            if (given < extent->low || given > extent->high)
                return kw_fail(&context->diag, KW_INVALID_SHAPE, NULL,
                               "dimension %d of input '%s' is %" PRId64
                               ", but %s must be between %" PRId64 " and %" PRId64,
                               d, plan->inputs.items[i].name, given, name, extent->low,
                               extent->high);
            if (given != wanted)
                return kw_fail(&context->diag, KW_INVALID_SHAPE, NULL,
                               "dimension %d of input '%s' is %" PRId64
                               ", but the other dimensions make %s %" PRId64,
                               d, plan->inputs.items[i].name, given, name, wanted);
        }
    }
    return true;
}

static int64_t groups_with_scratch(const kw_context *context, const kw_launch *kernel)
{
    int64_t most = context->program->scratch_groups;
    return kernel->groups->is_late
               ? most
               : kw_min64(kw_evaluate(kernel->groups, context->symbols, NULL).i, most);
}

static bool size_arena(kw_context *context)
{
    const kw_plan *plan = context->program->plan;
    memset(context->slot_sizes, 0, (size_t)plan->slot_count * sizeof(size_t));
    context->arena_bytes = context->scratch_bytes = 0;
    KW_EACH (buffer, plan->buffers) {
        if (buffer->is_late ||
            (buffer->kind != KW_BUFFER_ARENA && buffer->kind != KW_BUFFER_OUTPUT))
            continue;
        /* A size in a branch that will not be taken may be negative. */
        int64_t bytes = kw_evaluate_bytes(&buffer->type, context->symbols);
        bool negative = false;
        for (int d = 0; d < buffer->type.shape.rank; d++)
            negative |= kw_evaluate(buffer->type.shape.dims[d], context->symbols, NULL).i < 0;
        if (bytes < 0 && !negative)
            return kw_fail(&context->diag, KW_INVALID_SHAPE, NULL,
                           "a tensor would exceed the limit of 2^48 bytes");
        size_t size = (size_t)kw_round_up(kw_max64(bytes, 0), KW_ALIGNMENT);
        if (buffer->kind == KW_BUFFER_ARENA && size > context->slot_sizes[buffer->index]) {
            context->arena_bytes += size - context->slot_sizes[buffer->index];
            context->slot_sizes[buffer->index] = size;
        }
    }
    KW_EACH (kernel, plan->kernels) {
        if (kernel->scratch_bytes->is_late)
            continue;
        int64_t bytes = kw_max64(kw_evaluate(kernel->scratch_bytes, context->symbols, NULL).i, 0);
        if (bytes && !kw_on_host(context))
            bytes *= groups_with_scratch(context, kernel);
        context->scratch_bytes = (size_t)kw_max64((int64_t)context->scratch_bytes, bytes);
    }
    return true;
}

bool kw_context_size(kw_context *context)
{
    if (context->is_sized)
        return true;
    if (!bind_symbols(context))
        return false;
    context->is_sized =
        check_extents(context) && kw_context_run_checks(context) && size_arena(context);
    return context->is_sized || blame_inputs(context);
}
