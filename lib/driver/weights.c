/* The load plan: folding and packing weights, with kernels like any others, run once on the host.
 */
#include "cpu/cpu.h"
#include "driver/pipeline.h"

#include <stdlib.h>

enum {
    WORTH_PUTTING_AWAY = 64 << 10
};

static void destroy_context(void *context)
{
    kw_context_destroy(context);
}

/* One block for all of them, in the order of their use. */
static void allocate_weights(kw_arena *keep, const kw_plan *load, kw_plan *plan, kw_diag *diag)
{
    int64_t total = 0;
    KW_EACH (port, load->outputs)
        total += kw_round_up(kw_evaluate_bytes(&load->buffers.items[port->buffer].type, NULL),
                             KW_ALIGNMENT);
    if (!kw_arena_charge(keep, (size_t)total, "the derived weights", diag))
        return;
    char *memory = kw_heap_alloc((size_t)total);
    kw_arena_defer(keep, free, memory);
    if (!memory) {
        kw_fail(diag, KW_OUT_OF_MEMORY, NULL, "out of memory for %" PRId64 " bytes of weights",
                total);
        return;
    }
    KW_EACH (port, load->outputs) {
        plan->buffers.items[port->buffer].data = memory;
        memory += kw_round_up(kw_evaluate_bytes(&load->buffers.items[port->buffer].type, NULL),
                              KW_ALIGNMENT);
    }
}

/* Weights that have been read from the file need not stay in memory beside what was made of them.
 */
static bool put_sources_away(void *state, kw_context *context, const kw_step *step, bool after)
{
    const kw_model *model = state;
    KW_EACH (number, step->buffers) {
        const kw_buffer *buffer = &context->program->plan->buffers.items[*number];
        int64_t bytes =
            after && buffer->kind == KW_BUFFER_WEIGHT ? kw_evaluate_bytes(&buffer->type, NULL) : 0;
        if (bytes >= WORTH_PUTTING_AWAY)
            kw_put_away(model->arena, (kw_bytes){buffer->data, (size_t)bytes});
    }
    return true;
}

static bool run_load_plan(kw_compilation *c, kw_arena *arena, const kw_program *program)
{
    kw_context *context = NULL;
    kw_status status = kw_context_create(program, &context);
    kw_arena_defer(arena, destroy_context, context);
    for (int i = 0; status == KW_OK && i < program->plan->outputs.count; i++) {
        DLTensor tensor;
        status = kw_context_query_output(context, i, &tensor);
        tensor.data =
            (void *)c->unit.plan->buffers.items[program->plan->outputs.items[i].buffer].data;
        status = status ? status : kw_context_set_output(context, i, &tensor);
    }
    if (status == KW_OK) {
        context->observer = put_sources_away;
        context->observer_state = (void *)c->model;
        status = kw_context_run(context);
    }
    return !status || kw_fail(c->diag, status, "preparing the weights", "%s", kw_last_error());
}

/* The passes fold small constants into the compilation's arena, which a program outlives. */
static void keep_folded_constants(kw_arena *keep, kw_plan *plan)
{
    KW_EACH (buffer, plan->buffers) {
        int64_t count = kw_static_count(&buffer->type.shape);
        if (buffer->data && count <= KW_MAX_FOLDED_ELEMENTS)
            buffer->data = kw_copy(keep, buffer->data, (size_t)count,
                                   (size_t)kw_dtype_size(buffer->type.element));
    }
}

bool kw_derive_weights(kw_compilation *c, kw_arena *keep)
{
    kw_flow *flow = c->flow;
    keep_folded_constants(keep, c->unit.plan);
    kw_flow_begin_loading(flow);
    if (!flow->plan->outputs.count)
        return true;
    kw_target *host = kw_cpu_target(c->arena, NULL, NULL, c->diag);
    if (!host)
        return false;
    if (!c->target->machine.vector_bytes)
        kw_make_reference(host);
    kw_scheduler scheduler =
        kw_scheduler_for(c->graph->pool, &host->machine, c->options.threads, true);
    kw_unit unit = kw_unit_for(flow);
    kw_fuse_stages(&scheduler, flow, &flow->load);
    kw_choose_layouts(&scheduler, flow, &flow->load);
    if (!kw_dispatch_segment(&scheduler, flow, &flow->load, &unit, c->diag))
        return false;
    kw_plan_memory(&scheduler, unit.plan);
    allocate_weights(keep, unit.plan, c->unit.plan, c->diag);
    kw_arena *arena = kw_arena_child(c->arena);
    const kw_program *program = c->diag->status ? NULL : kw_host_program(c, &unit, host, arena);
    bool ok = program && run_load_plan(c, arena, program);
    kw_arena_destroy(arena);
    return ok;
}
