/* Contexts: the caller's tensors, the memory of a run, and the public functions over them. */
#include "runtime/program.h"

#include <stdio.h>
#include <stdlib.h>

static bool on_host(const kw_context *context)
{
    return context->program->backend->device == kDLCPU;
}

static const kw_buffer *port_buffer(const kw_context *context, const kw_plan_port *port)
{
    return &context->program->plan->buffers.items[port->buffer];
}

static size_t tensor_bytes(const DLTensor *tensor)
{
    return (size_t)kw_tensor_count(tensor) * (tensor->dtype.bits / 8);
}

static void release(const kw_context *context, kw_memory *memory)
{
    if (memory->handle)
        context->program->backend->release(memory->handle);
    *memory = (kw_memory){0};
}

bool kw_context_reserve(kw_context *context, kw_memory *memory, size_t size)
{
    if (memory->handle && size <= memory->size)
        return true;
    release(context, memory);
    size = size ? size : 1;
    if (!context->program->backend->allocate(context, size, &memory->handle))
        return false;
    memory->size = size;
    return true;
}

static void release_all(void *object)
{
    kw_context *context = object;
    const kw_plan *plan = context->program->plan;
    for (int i = 0; i < plan->inputs.count + plan->outputs.count; i++) {
        release(context, &context->inputs[i].own);
        release(context, &context->inputs[i].spare);
        free(context->inputs[i].on_host.handle);
    }
    for (int s = 0; s < plan->slot_count; s++)
        release(context, &context->slots[s]);
    release(context, &context->workspace);
    release(context, &context->scratch);
    release(context, &context->fault);
}

typedef struct creation {
    kw_arena *arena;
    const kw_program *program;
    kw_context *context;
} creation;

static bool create(void *state)
{
    creation *c = state;
    kw_arena *arena = c->arena;
    const kw_plan *plan = c->program->plan;
    int most_buffers = 0, symbols = kw_symbol_count(plan->pool);
    KW_EACH (kernel, plan->kernels)
        most_buffers = (int)kw_max64(most_buffers, kernel->buffer_count);
    kw_context *context = KW_NEW(arena, kw_context);
    context->arena = arena;
    context->program = c->program;
    context->inputs = KW_ARRAY(arena, kw_binding, plan->inputs.count + plan->outputs.count);
    context->outputs = context->inputs + plan->inputs.count;
    context->symbols = KW_ARRAY(arena, int64_t, symbols);
    context->call_symbols = KW_ARRAY(arena, int64_t, symbols);
    context->call_buffers = KW_ARRAY(arena, void *, most_buffers);
    context->slot_sizes = KW_ARRAY(arena, size_t, plan->slot_count);
    context->slot_handles = KW_ARRAY(arena, void *, plan->slot_count);
    context->slots = KW_ARRAY(arena, kw_memory, plan->slot_count);
    context->handles = KW_CLONE(arena, c->program->weights, plan->buffers.count);
    c->context = context;
    if (!c->program->backend->open(context))
        return false;
    kw_arena_defer(arena, release_all, context);
    return true;
}

kw_status kw_context_create(const kw_program *program, kw_context **out_context)
{
    if (!program || !out_context)
        return kw_reject(KW_INVALID_ARGUMENT, "kw_context_create: an argument is NULL");
    *out_context = NULL;
    creation c = {kw_arena_create(), program, NULL};
    kw_diag diag = {0};
    if (!c.arena)
        return kw_reject(KW_OUT_OF_MEMORY, "out of memory");
    if (kw_protect(&diag, create, &c)) {
        *out_context = c.context;
        return KW_OK;
    }
    kw_status status = kw_diag_publish(diag.status ? &diag : &c.context->diag);
    kw_arena_destroy(c.arena);
    return status;
}

void kw_context_destroy(kw_context *context)
{
    kw_arena_destroy(context ? context->arena : NULL);
}

void kw_program_destroy(kw_program *program)
{
    kw_arena_destroy(program ? program->arena : NULL);
}

/* Ends a public function, leaving the context ready for the next. */
static kw_status conclude(kw_context *context)
{
    kw_status status = kw_diag_publish(&context->diag);
    context->diag.status = KW_OK;
    return status;
}

static kw_status check_port(const kw_context *context, int index, bool is_input,
                            const void *argument)
{
    if (!context || !argument)
        return kw_reject(KW_INVALID_ARGUMENT, "the context or the tensor is NULL");
    int count =
        is_input ? context->program->plan->inputs.count : context->program->plan->outputs.count;
    if (index < 0 || index >= count)
        return kw_reject(KW_INVALID_ARGUMENT, "there is no %s %d: the model has %d",
                         is_input ? "input" : "output", index, count);
    return KW_OK;
}

/* With `symbols` NULL, symbolic sizes are -1; late ones are too unless `with_late`. */
static void describe(const kw_type *type, const int64_t *symbols, bool with_late, int64_t *shape,
                     DLTensor *out_tensor)
{
    for (int d = 0; d < type->shape.rank; d++) {
        kw_expr size = type->shape.dims[d];
        bool known = kw_is_const(size) || (symbols && (with_late || !kw_is_late(size)));
        shape[d] = known ? kw_evaluate(size, symbols, NULL).i : -1;
    }
    *out_tensor = (DLTensor){.device = {kDLCPU, 0},
                             .ndim = type->shape.rank,
                             .dtype = kw_dl_type(type->element),
                             .shape = shape};
}

static bool check_match(kw_context *context, const char *role, const char *name,
                        const DLTensor *given, const DLTensor *wanted)
{
    bool same_type =
        given->dtype.code == wanted->dtype.code && given->dtype.bits == wanted->dtype.bits;
    bool same = same_type && given->ndim == wanted->ndim;
    for (int d = 0; same && d < given->ndim; d++)
        same = wanted->shape[d] < 0 || given->shape[d] == wanted->shape[d];
    char texts[2][KW_TYPE_TEXT_SIZE];
    return same ||
           kw_fail(&context->diag, KW_INVALID_SHAPE, NULL, "%s '%s' is %s, but the model has %s%s",
                   role, name, kw_describe_tensor(texts[0], given),
                   kw_describe_tensor(texts[1], wanted),
                   same_type ? "" : "; convert it to that element type");
}

static bool bind_tensor(kw_context *context, const char *role, const kw_plan_port *port,
                        kw_binding *binding, const DLTensor *tensor)
{
    int64_t shape[KW_MAX_RANK];
    DLTensor wanted;
    describe(&port_buffer(context, port)->type, NULL, false, shape, &wanted);
    if (!kw_check_tensor(tensor, port->name, &context->diag) ||
        !check_match(context, role, port->name, tensor, &wanted))
        return false;
    const kw_program *program = context->program;
    if (tensor->device.device_type != kDLCPU &&
        (tensor->device.device_type != program->backend->device ||
         tensor->device.device_id != program->device || tensor->byte_offset))
        return kw_fail(
            &context->diag, KW_INVALID_ARGUMENT, NULL,
            "%s '%s' is neither in host memory nor a whole buffer of the program's device", role,
            port->name);
    for (int d = 0; d < tensor->ndim; d++) {
        context->is_sized &= binding->shape[d] == tensor->shape[d] || binding >= context->outputs;
        binding->shape[d] = tensor->shape[d];
    }
    binding->tensor = *tensor;
    binding->tensor.shape = binding->shape;
    binding->tensor.strides = NULL;
    binding->is_set = true;
    return true;
}

kw_status kw_context_set_input(kw_context *context, int index, const DLTensor *tensor)
{
    kw_status status = check_port(context, index, true, tensor);
    if (status != KW_OK)
        return status;
    const kw_plan_port *port = &context->program->plan->inputs.items[index];
    if (port->length)
        return kw_reject(KW_INVALID_ARGUMENT,
                         "input '%s' is a cache; set it with kw_context_set_cache", port->name);
    bind_tensor(context, "input", port, &context->inputs[index], tensor);
    return conclude(context);
}

kw_status kw_context_set_cache(kw_context *context, int index, const DLTensor *storage,
                               int64_t length)
{
    kw_status status = check_port(context, index, true, storage);
    if (status != KW_OK)
        return status;
    const kw_plan_port *port = &context->program->plan->inputs.items[index];
    if (!port->length || length < 0 || length > KW_MAX_EXTENT)
        return kw_reject(KW_INVALID_ARGUMENT,
                         "input '%s' is not a cache that an output is appended to, or the length "
                         "is out of range",
                         port->name);
    if (bind_tensor(context, "input", port, &context->inputs[index], storage))
        context->inputs[index].length = length;
    context->is_sized = false;
    return conclude(context);
}

kw_status kw_context_set_output(kw_context *context, int index, const DLTensor *tensor)
{
    kw_status status = check_port(context, index, false, context);
    if (status != KW_OK)
        return status;
    if (tensor && context->program->plan->outputs.items[index].in_place)
        return kw_reject(KW_INVALID_ARGUMENT, "output '%s' is computed in its input's memory",
                         context->program->plan->outputs.items[index].name);
    context->outputs[index].is_set = false;
    if (tensor)
        bind_tensor(context, "output", &context->program->plan->outputs.items[index],
                    &context->outputs[index], tensor);
    return conclude(context);
}

kw_status kw_context_query_output(kw_context *context, int index, DLTensor *out_tensor)
{
    kw_status status = check_port(context, index, false, out_tensor);
    if (status != KW_OK)
        return status;
    const kw_type *type =
        &port_buffer(context, &context->program->plan->outputs.items[index])->type;
    if (kw_shape_is_static(&type->shape) || kw_context_size(context))
        describe(type, context->symbols, false, context->outputs[index].query_shape, out_tensor);
    return conclude(context);
}

static size_t workspace_bytes(const kw_context *context)
{
    return context->arena_bytes +
           (on_host(context) ? context->scratch_bytes * (size_t)context->program->threads : 0);
}

kw_status kw_context_workspace_size(kw_context *context, size_t *out_size)
{
    if (!context || !out_size)
        return kw_reject(KW_INVALID_ARGUMENT, "kw_context_workspace_size: an argument is NULL");
    if (kw_context_size(context))
        *out_size = workspace_bytes(context);
    return conclude(context);
}

kw_status kw_context_set_workspace(kw_context *context, void *memory, size_t size)
{
    if (!context || (uintptr_t)memory % KW_ALIGNMENT || (memory && !on_host(context)))
        return kw_reject(KW_INVALID_ARGUMENT,
                         "a workspace is for a context on the CPU, and is aligned to %d bytes",
                         KW_ALIGNMENT);
    context->callers_workspace = (kw_memory){memory, size};
    release(context, &context->workspace);
    return KW_OK;
}

/* On the host the slots and the threads' scratch lie in one block; a device has a buffer per slot.
 */
static bool place_arena(kw_context *context)
{
    const kw_plan *plan = context->program->plan;
    const kw_memory *block =
        context->callers_workspace.handle ? &context->callers_workspace : &context->workspace;
    size_t needed = workspace_bytes(context), offset = 0;
    if (block == &context->callers_workspace ? block->size < needed
                                             : context->program->wants_workspace && needed)
        return kw_fail(&context->diag, KW_INVALID_ARGUMENT, NULL,
                       "these inputs need a workspace of %zu bytes, but it has %zu; see "
                       "kw_context_set_workspace",
                       needed, block->size);
    if (on_host(context) && block == &context->workspace && needed &&
        !kw_context_reserve(context, &context->workspace, needed))
        return false;
    for (int s = 0; s < plan->slot_count; offset += context->slot_sizes[s++]) {
        if (!on_host(context) &&
            !kw_context_reserve(context, &context->slots[s], context->slot_sizes[s]))
            return false;
        context->slot_handles[s] =
            on_host(context) && needed ? (char *)block->handle + offset : context->slots[s].handle;
    }
    context->thread_scratch = on_host(context) && needed ? (char *)block->handle + offset : NULL;
    for (int b = 0; b < plan->buffers.count; b++) {
        const kw_buffer *buffer = &plan->buffers.items[b];
        if (buffer->kind == KW_BUFFER_ARENA)
            context->handles[b] = context->slot_handles[buffer->index];
        if (buffer->kind != KW_BUFFER_FAULT)
            continue;
        if (!kw_context_reserve(context, &context->fault, sizeof(int32_t)) ||
            !context->program->backend->write(context, context->fault.handle, &(int32_t){0},
                                              sizeof(int32_t)))
            return false;
        context->handles[b] = context->fault.handle;
    }
    return true;
}

static bool is_direct(const kw_context *context, const DLTensor *tensor)
{
    return tensor->device.device_type == context->program->backend->device;
}

static bool overlaps_input(const kw_context *context, const void *handle, size_t size)
{
    for (int i = 0; i < context->program->plan->inputs.count && handle; i++) {
        const DLTensor *input = &context->inputs[i].tensor;
        uintptr_t start = (uintptr_t)kw_tensor_data(input), other = (uintptr_t)handle;
        if (on_host(context) ? start < other + size && other < start + tensor_bytes(input)
                             : start == other)
            return true;
    }
    return false;
}

static bool place_input(kw_context *context, int index)
{
    kw_binding *input = &context->inputs[index];
    void **handle = &context->handles[context->program->plan->inputs.items[index].buffer];
    size_t size = tensor_bytes(&input->tensor);
    *handle = kw_tensor_data(&input->tensor);
    if (is_direct(context, &input->tensor))
        return true;
    if (!kw_context_reserve(context, &input->own, size))
        return false;
    *handle = input->own.handle;
    return !size ||
           context->program->backend->write(context, *handle, kw_tensor_data(&input->tensor), size);
}

/* The caller's tensor that an output must end up in, if any. */
static const DLTensor *destination(const kw_context *context, int index)
{
    int updated = context->program->plan->outputs.items[index].updates;
    return context->outputs[index].is_set ? &context->outputs[index].tensor
           : updated >= 0                 ? &context->inputs[updated].tensor
                                          : NULL;
}

/* Kernels never write over an input: such an output is computed aside and copied. */
static bool place_output(kw_context *context, int index)
{
    const kw_plan_port *port = &context->program->plan->outputs.items[index];
    const kw_buffer *buffer = port_buffer(context, port);
    kw_binding *output = &context->outputs[index];
    const DLTensor *target = destination(context, index);
    describe(&buffer->type, context->symbols, false, output->result_shape, &output->result);
    if (target && !check_match(context, "output", port->name, target, &output->result))
        return false;
    if (port->in_place) {
        context->handles[port->buffer] =
            context->handles[context->program->plan->inputs.items[port->updates].buffer];
        return true;
    }
    if (target && !buffer->is_late && is_direct(context, target) &&
        !overlaps_input(context, kw_tensor_data(target), tensor_bytes(target))) {
        context->handles[port->buffer] = kw_tensor_data(target);
        return true;
    }
    if (overlaps_input(context, output->own.handle, output->own.size)) {
        kw_memory in_use = output->own;
        output->own = output->spare;
        output->spare = in_use;
    }
    if (!kw_context_reserve(context, &output->own,
                            buffer->is_late ? 0 : tensor_bytes(&output->result)))
        return false;
    context->handles[port->buffer] = output->own.handle;
    return true;
}

static bool deliver_output(kw_context *context, int index)
{
    const kw_plan_port *port = &context->program->plan->outputs.items[index];
    const kw_backend *backend = context->program->backend;
    kw_binding *output = &context->outputs[index];
    const DLTensor *target = destination(context, index);
    describe(&port_buffer(context, port)->type, context->symbols, true, output->result_shape,
             &output->result);
    output->result.data = context->handles[port->buffer];
    output->result.device = (DLDevice){backend->device, context->program->device};
    size_t size = tensor_bytes(&output->result);
    if (!target || !check_match(context, "output", port->name, target, &output->result))
        return !target;
    void *to = kw_tensor_data(target), *from = output->result.data;
    return !size || to == from ||
           (is_direct(context, target) ? backend->copy(context, to, from, size)
                                       : backend->read(context, to, from, size));
}

/* Shows each cache's output as the part that is filled, from which the next run starts. */
static void advance_caches(kw_context *context)
{
    const kw_plan *plan = context->program->plan;
    for (int i = 0; i < plan->outputs.count; i++) {
        const kw_plan_port *port = &plan->outputs.items[i];
        kw_binding *output = &context->outputs[i];
        if (!port->length)
            continue;
        int64_t stride = 1;
        for (int d = output->result.ndim - 1; d >= 0; stride *= output->result_shape[d--])
            output->result_strides[d] = stride;
        output->result.strides = output->result_strides;
        context->inputs[port->updates].length = output->result_shape[port->axis] =
            kw_evaluate(port->length, context->symbols, NULL).i;
        context->is_sized = false;
    }
}

static bool check_faults(kw_context *context)
{
    int32_t fault = 0;
    if (context->fault.handle &&
        !context->program->backend->read(context, &fault, context->fault.handle, sizeof fault))
        return false;
    return !fault || kw_fail(&context->diag, KW_INVALID_VALUE, NULL, "%s",
                             context->program->plan->faults.items[fault - 1]);
}

kw_status kw_context_run(kw_context *context)
{
    if (!context)
        return kw_reject(KW_INVALID_ARGUMENT, "kw_context_run: the context is NULL");
    const kw_plan *plan = context->program->plan;
    const kw_backend *backend = context->program->backend;
    bool ok = kw_context_size(context) && place_arena(context);
    for (int i = 0; i < plan->inputs.count; i++)
        ok = ok && place_input(context, i);
    for (int i = 0; i < plan->outputs.count; i++)
        ok = ok && place_output(context, i);
    ok = ok && backend->run(context, kw_context_run_steps) && check_faults(context);
    for (int i = 0; i < plan->outputs.count; i++)
        ok = ok && deliver_output(context, i);
    context->has_run = backend->finish(context) && ok;
    if (context->has_run)
        advance_caches(context);
    return conclude(context);
}

kw_status kw_context_get_device_output(kw_context *context, int index, DLTensor *out_tensor)
{
    kw_status status = check_port(context, index, false, out_tensor);
    if (status != KW_OK)
        return status;
    if (!context->has_run)
        return kw_reject(KW_INVALID_ARGUMENT,
                         "there are no outputs: the context's last run failed, or it has had none");
    *out_tensor = context->outputs[index].result;
    return KW_OK;
}

kw_status kw_context_get_output(kw_context *context, int index, DLTensor *out_tensor)
{
    kw_status status = kw_context_get_device_output(context, index, out_tensor);
    if (status != KW_OK || on_host(context))
        return status;
    kw_memory *copy = &context->outputs[index].on_host;
    size_t size =
        out_tensor->strides ? tensor_bytes(destination(context, index)) : tensor_bytes(out_tensor);
    if (!copy->handle || copy->size < size) {
        free(copy->handle);
        *copy = (kw_memory){kw_heap_alloc(size), size};
        if (!copy->handle)
            return kw_reject(KW_OUT_OF_MEMORY, "out of memory for an output of %zu bytes", size);
    }
    if (size)
        context->program->backend->read(context, copy->handle, out_tensor->data, size);
    out_tensor->data = copy->handle;
    out_tensor->device = (DLDevice){kDLCPU, 0};
    return conclude(context);
}
