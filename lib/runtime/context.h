/* Private to lib/runtime: what setting a context up and running it share. */
#ifndef KW_RUNTIME_CONTEXT_H
#define KW_RUNTIME_CONTEXT_H

#include "runtime/program.h"

static inline bool kw_on_host(const kw_context *context)
{
    return context->program->backend->device == kDLCPU;
}

static inline const kw_buffer *kw_port_buffer(const kw_context *context, const kw_plan_port *port)
{
    return &context->program->plan->buffers.items[port->buffer];
}

static inline size_t kw_dense_bytes(const DLTensor *tensor)
{
    return (size_t)kw_tensor_count(tensor) * (tensor->dtype.bits / 8);
}

static inline size_t kw_workspace_bytes(const kw_context *context)
{
    return context->arena_bytes +
           (kw_on_host(context) ? context->scratch_bytes * (size_t)context->program->threads : 0);
}

/* Ends a public function, leaving the context ready for the next. */
static inline kw_status kw_conclude(kw_context *context)
{
    kw_status status = kw_diag_publish(&context->diag);
    context->diag.status = KW_OK;
    return status;
}

kw_status kw_check_port(const kw_context *context, int index, bool is_input, const void *argument);

/* With `symbols` NULL, symbolic sizes are -1; late ones are too unless `with_late`. */
void kw_describe_type(const kw_type *type, const int64_t *symbols, bool with_late, int64_t *shape,
                      DLTensor *out_tensor);

bool kw_check_match(kw_context *context, const char *role, const char *name, const DLTensor *given,
                    const DLTensor *wanted);

#endif
