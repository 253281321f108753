/* Branches and loops, which also carry the buffers that their regions write. */
#include "import/mlir/state.h"

/* A buffer from outside a region: its content before it, on entry, and at its end. */
typedef struct tracked {
    kw_mlir_buffer *buffer;
    kw_value *before, *entry, *after;
} tracked;

struct kw_mlir_frame {
    kw_mlir_frame *parent;
    kw_graph *graph;
    bool is_loop;
    KW_VEC(tracked) buffers;
};

static void track(kw_mlir_importer *m, kw_mlir_buffer *buffer, kw_mlir_frame *frame)
{
    if (!frame || buffer->frame == frame || buffer->read_only)
        return;
    track(m, buffer, frame->parent);
    kw_value *before = buffer->content;
    if (frame->is_loop)
        buffer->content = kw_mlir_checked(m, kw_graph_input(frame->graph, NULL, before->type));
    buffer->frame = frame;
    KW_PUSH(m->arena, frame->buffers, (tracked){buffer, before, buffer->content, NULL});
}

void kw_mlir_track(kw_mlir_importer *m, kw_mlir_buffer *buffer)
{
    track(m, buffer, m->state->frame);
}

static kw_mlir_frame *enter(kw_mlir_importer *m, bool is_loop)
{
    kw_mlir_frame *frame = KW_NEW(m->arena, kw_mlir_frame);
    *frame = (kw_mlir_frame){m->state->frame, kw_graph_region(m->graph), .is_loop = is_loop};
    kw_mlir_check(m);
    m->state->frame = frame;
    m->graph = frame->graph;
    return frame;
}

/* The buffers return to what they held before the region. */
static void leave(kw_mlir_importer *m, kw_mlir_frame *frame)
{
    KW_EACH (each, frame->buffers) {
        each->after = each->buffer->content;
        each->buffer->content = each->before;
        each->buffer->frame = frame->parent;
    }
    m->state->frame = frame->parent;
    m->graph = frame->graph->parent;
}

kw_values kw_mlir_handed_over(kw_mlir_importer *m, const kw_mlir_op *op, int first)
{
    kw_values values = {0};
    for (int i = first; i < op->operand_count; i++) {
        if (kw_mlir_is_memref(op->operands[i]))
            kw_mlir_refuse(m, "a memref is yielded or carried; use it directly in the region");
        KW_PUSH(m->arena, values, kw_mlir_tensor(m, op->operands[i]));
    }
    return values;
}

static const kw_mlir_op *import_branch(kw_mlir_importer *m, int region)
{
    const kw_mlir_op *op = m->op;
    if (region && !op->result_count && !kw_mlir_body(op, region))
        return NULL;
    const kw_mlir_block *block = kw_mlir_block_of(m, op, region, -1);
    if (block->argument_count && block->argument_count != op->operand_count - 1)
        kw_mlir_invalid(m, "a branch takes %d arguments instead of %d", block->argument_count,
                        op->operand_count - 1);
    for (int i = 0; i < block->argument_count; i++)
        kw_mlir_pass(m, op->operands[i + 1], &block->arguments[i]);
    return kw_mlir_import_block(m, block, op->result_count);
}

static kw_value *content_after(const kw_mlir_frame *frame, const kw_mlir_buffer *buffer)
{
    KW_EACH (each, frame->buffers) {
        if (each->buffer == buffer)
            return each->after;
    }
    return buffer->content;
}

void kw_mlir_import_if(kw_mlir_importer *m, kw_value *condition)
{
    const kw_mlir_op *op = m->op;
    kw_expr known = kw_value_uniform(kw_mlir_checked(m, condition));
    if (known && known->type == KW_BOOL && kw_is_const(known)) {
        const kw_mlir_op *yield = import_branch(m, kw_is(known, 0));
        for (int i = 0; i < op->result_count; i++)
            kw_mlir_pass(m, yield->operands[i], kw_mlir_result(op, i));
        return;
    }
    kw_mlir_frame *frames[2];
    for (int r = 0; r < 2; r++) {
        frames[r] = enter(m, false);
        const kw_mlir_op *yield = import_branch(m, r);
        kw_values values = yield ? kw_mlir_handed_over(m, yield, 0) : (kw_values){0};
        KW_EACH (value, values)
            kw_graph_output(m->graph, NULL, *value);
        leave(m, frames[r]);
    }
    KW_VEC(kw_mlir_buffer *) written = {0};
    for (int r = 0; r < 2; r++) {
        KW_EACH (each, frames[r]->buffers) {
            bool is_listed = r && content_after(frames[0], each->buffer) != each->before;
            if (each->after == each->before || is_listed)
                continue;
            KW_PUSH(m->arena, written, each->buffer);
            for (int side = 0; side < 2; side++)
                kw_graph_output(frames[side]->graph, NULL,
                                content_after(frames[side], each->buffer));
        }
    }
    const kw_node *node = kw_graph_if(m->graph, condition, frames[0]->graph, frames[1]->graph);
    kw_mlir_check(m);
    for (int i = 0; i < op->result_count; i++)
        kw_mlir_bind_result(m, i, node->results.items[i]);
    for (int i = 0; i < written.count; i++)
        written.items[i]->content = node->results.items[op->result_count + i];
}

static void replace_uses(kw_graph *graph, const kw_value *old, kw_value *value)
{
    KW_EACH (node, graph->nodes) {
        KW_EACH (input, (*node)->inputs)
            *input = *input == old ? value : *input;
        for (int r = 0; r < 2 && (*node)->attrs.regions[r]; r++)
            replace_uses((*node)->attrs.regions[r], old, value);
    }
    KW_EACH (port, graph->outputs)
        port->value = port->value == old ? value : port->value;
}

static void remove_node(kw_graph *graph, const kw_node *node)
{
    int kept = 0;
    KW_EACH (each, graph->nodes) {
        if (*each != node)
            graph->nodes.items[kept++] = *each;
    }
    graph->nodes.count = kept;
}

/* Adds the loop and turns `values` from the first into the last. A value that no trip changes is
 * not carried: the body reads it where it is. */
static void add_loop(kw_mlir_importer *m, kw_value *condition, kw_graph *body, kw_values *values,
                     const kw_values *next)
{
    KW_EACH (value, *next)
        kw_graph_output(body, NULL, *value);
    kw_mlir_check(m);
    kw_values carried = {0};
    kw_ints positions = {0};
    for (int k = 0; k < values->count; k++) {
        kw_port input = body->inputs.items[k];
        if (next->items[k + 1] == input.value &&
            kw_shape_equal(&input.value->type.shape, &values->items[k]->type.shape)) {
            replace_uses(body, input.value, values->items[k]);
            remove_node(body, input.value->node);
            continue;
        }
        body->inputs.items[carried.count] = input;
        body->outputs.items[carried.count + 1] = body->outputs.items[k + 1];
        KW_PUSH(m->arena, carried, values->items[k]);
        KW_PUSH(m->arena, positions, k);
    }
    body->inputs.count = carried.count;
    body->outputs.count = carried.count + 1;
    const kw_node *node = kw_graph_while(m->graph, condition, carried.items, carried.count, body);
    kw_mlir_check(m);
    for (int i = 0; i < positions.count; i++)
        values->items[positions.items[i]] = node->results.items[i];
}

/* Marks the sizes that a trip changes. Returns whether there are new ones. */
static bool find_varying(const kw_values *carried, const kw_values *next, unsigned *varying)
{
    bool found = false;
    for (int k = 0; k < carried->count; k++) {
        const kw_value *before = carried->items[k], *after = next->items[k + 1];
        for (int d = 0; d < kw_rank(before) && d < kw_rank(after); d++) {
            if (kw_extent(before, d) != kw_extent(after, d) && !(varying[k] & 1U << d)) {
                varying[k] |= 1U << d;
                found = true;
            }
        }
    }
    return found;
}

kw_values kw_mlir_loop(kw_mlir_importer *m, kw_value *condition, const kw_values *initial,
                       kw_mlir_trip *trip, const void *state)
{
    unsigned *varying = KW_ARRAY(m->arena, unsigned, initial->count);
    kw_mlir_frame *frame;
    kw_values carried, next, values = {0};
    /* Sizes are taken to stay as they are until a trip shows otherwise. */
    do {
        frame = enter(m, true);
        carried = (kw_values){0};
        for (int k = 0; k < initial->count; k++) {
            kw_type type = initial->items[k]->type;
            for (int d = 0; d < type.shape.rank; d++) {
                if (varying[k] & 1U << d)
                    type.shape.dims[d] = kw_graph_carried_extent(m->graph);
            }
            KW_PUSH(m->arena, carried, kw_mlir_checked(m, kw_graph_input(m->graph, NULL, type)));
        }
        next = trip(m, state, &carried);
        kw_mlir_check(m);
        if (next.count != carried.count + 1)
            kw_mlir_invalid(m, "a trip gives %d values instead of %d", next.count - 1,
                            carried.count);
        leave(m, frame);
    } while (find_varying(&carried, &next, varying));
    KW_EACH (value, *initial)
        KW_PUSH(m->arena, values, *value);
    KW_EACH (each, frame->buffers) {
        KW_PUSH(m->arena, values, each->before);
        KW_PUSH(m->arena, next, each->after);
    }
    add_loop(m, condition, frame->graph, &values, &next);
    for (int i = 0; i < frame->buffers.count; i++)
        frame->buffers.items[i].buffer->content = values.items[initial->count + i];
    values.count = initial->count;
    return values;
}

static const kw_mlir_op *import_on(kw_mlir_importer *m, int region, const kw_values *arguments)
{
    const kw_mlir_block *block = kw_mlir_block_of(m, m->op, region, arguments->count);
    for (int i = 0; i < arguments->count; i++)
        kw_mlir_bind(m, &block->arguments[i], arguments->items[i]);
    return kw_mlir_import_block(m, block, region ? m->op->operand_count : -1);
}

/* The condition, and then the values that go on to the body or out of the loop. */
static kw_values test_condition(kw_mlir_importer *m, const kw_values *values)
{
    kw_values tested = kw_mlir_handed_over(m, import_on(m, 0, values), 0);
    if (tested.count == 1 && m->op->result_count) {
        KW_EACH (value, *values)
            KW_PUSH(m->arena, tested, *value);
    }
    if (tested.count != m->op->result_count + 1)
        kw_mlir_invalid(m, "its first region must give a condition, and a value for each result");
    return tested;
}

static kw_values while_trip(kw_mlir_importer *m, const void *state, const kw_values *carried)
{
    (void)state;
    kw_values next = kw_mlir_handed_over(m, import_on(m, 1, carried), 0);
    return test_condition(m, &next);
}

void kw_mlir_import_while(kw_mlir_importer *m, const kw_mlir_op *op)
{
    kw_values operands = kw_mlir_handed_over(m, op, 0), first = test_condition(m, &operands);
    kw_values initial = {first.items + 1, first.count - 1, first.count - 1};
    kw_values last = kw_mlir_loop(m, first.items[0], &initial, while_trip, NULL);
    for (int i = 0; i < last.count; i++)
        kw_mlir_bind_result(m, i, last.items[i]);
}
