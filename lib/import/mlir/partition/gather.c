/* Chooses the kernels of a function.
 *
 * The partitioner gives each anchor its chain of trailing operations. A chain grows by the first
 * user of its tail, and stops once the tail has a second one, so a call in the place of the chain's
 * last operation comes before every use of its results and nothing else has to move. What leads an
 * anchor is copied, and leaves the function when nothing there uses it any more. */
#include "import/mlir/partition/kernel.h"
#include "partition/partition.h"

#include <stdlib.h>

typedef struct node {
    const kw_mlir_op *op;
    int first_user, last_user; /* 0 for none */
    int chain;                 /* 1 + the anchor whose chain it ends and may go on from, or 0 */
} node;

typedef struct block_search {
    kw_outliner *o;
    KW_VEC(node) nodes;
    kw_dag dag;
} block_search;

static void add_captures(kw_outliner *o, const kw_mlir_op *op, int inner, kw_mlir_values *inputs)
{
    for (int i = 0; i < op->operand_count; i++) {
        if (o->notes[op->operands[i]->id].inner != inner)
            KW_PUSH(o->arena, *inputs, op->operands[i]);
    }
    for (int r = 0; r < op->region_count; r++) {
        for (const kw_mlir_block *block = kw_mlir_body(op, r); block; block = block->next) {
            for (int i = 0; i < block->argument_count; i++)
                o->notes[block->arguments[i].id].inner = inner;
            KW_MLIR_EACH_OP(nested, block)
            {
                add_captures(o, nested, inner, inputs);
                for (int i = 0; i < nested->result_count; i++)
                    o->notes[kw_mlir_result(nested, i)->id].inner = inner;
            }
        }
    }
}

/* An operation's operands, and the values from outside that its regions use. Not to be changed. */
static kw_mlir_values inputs_of(kw_outliner *o, const kw_mlir_op *op)
{
    kw_mlir_values inputs = {0};
    if (op->region_count)
        add_captures(o, op, ++o->marks, &inputs);
    else
        inputs = (kw_mlir_values){(const kw_mlir_value **)op->operands, op->operand_count, 0};
    return inputs;
}

static void count_uses(kw_outliner *o, kw_mlir_values values, int change)
{
    KW_EACH (value, values)
        o->notes[(*value)->id].uses += change;
}

static bool is_anchor(void *state, int index)
{
    block_search *s = state;
    node *n = &s->nodes.items[index];
    n->chain = kw_outline_is_anchor(s->o, n->op) ? 1 + index : 0;
    return n->chain;
}

static bool trails(void *state, int anchor, int index)
{
    block_search *s = state;
    node *nodes = s->nodes.items, *tail = NULL;
    /* Of the chains that reach an operation, the one with the earliest anchor takes it. */
    KW_EACH (operand, s->dag.operands[index]) {
        node *n = &nodes[*operand];
        if (n->chain && n->first_user == index && (!tail || n->chain < tail->chain))
            tail = n;
    }
    if (!tail || tail->chain != 1 + anchor ||
        !kw_outline_trails(s->o, nodes[anchor].op, nodes[index].op))
        return false;
    nodes[index].chain = tail->last_user == index ? tail->chain : 0;
    return true;
}

static void build_dag(block_search *s, kw_arena *scratch, const kw_mlir_block *block)
{
    kw_outliner *o = s->o;
    KW_MLIR_EACH_OP(op, block)
    {
        for (int i = 0; i < op->result_count; i++) {
            kw_outline_note *note = &o->notes[kw_mlir_result(op, i)->id];
            note->block = block;
            note->node = s->nodes.count;
        }
        KW_PUSH(scratch, s->nodes, (node){.op = op});
    }
    s->dag = (kw_dag){s->nodes.count, KW_ARRAY(scratch, kw_ints, s->nodes.count)};
    for (int index = 0; index < s->nodes.count; index++) {
        kw_mlir_values inputs = inputs_of(o, s->nodes.items[index].op);
        KW_EACH (input, inputs) {
            const kw_outline_note *note = &o->notes[(*input)->id];
            if (note->block != block || s->nodes.items[note->node].last_user == index)
                continue;
            node *producer = &s->nodes.items[note->node];
            producer->first_user = producer->first_user ? producer->first_user : index;
            producer->last_user = index;
            KW_PUSH(scratch, s->dag.operands[index], note->node);
        }
    }
}

/* A depth-first search with its own stack, since a chain may be as long as the function. */
typedef struct visit {
    const kw_mlir_op *op;
    kw_mlir_values inputs;
    int next;
} visit;

typedef struct builder {
    kw_outliner *o;
    const kw_mlir_block *block;
    kw_outlined *kernel;
    int inside; /* the mark of the values that the kernel defines */
    KW_VEC(visit) stack;
    kw_mlir_ops *copied;
} builder;

static void mark_results(kw_outliner *o, const kw_mlir_op *op, int mark)
{
    for (int i = 0; i < op->result_count; i++)
        o->notes[kw_mlir_result(op, i)->id].mark = mark;
}

static void push_visit(builder *b, const kw_mlir_op *op)
{
    KW_PUSH(b->o->arena, b->stack, (visit){op, inputs_of(b->o, op), 0});
}

/* Adds an operation to the kernel after what leads it, last operand first. */
static void add_with_leaders(builder *b, const kw_mlir_op *root, bool only_constants)
{
    kw_outliner *o = b->o;
    for (push_visit(b, root); b->stack.count;) {
        visit *top = &KW_LAST(b->stack);
        if (top->next == top->inputs.count) {
            mark_results(o, top->op, b->inside);
            KW_PUSH(o->arena, b->kernel->body, top->op);
            b->stack.count--;
            continue;
        }
        const kw_mlir_op *op =
            kw_mlir_definition(top->inputs.items[top->inputs.count - ++top->next]);
        kw_outline_note *note = op ? kw_note_of(o, op) : NULL;
        if (!note || note->mark == b->inside || note->is_moved ||
            !kw_outline_leads(o, op, top->op, only_constants || note->block != b->block))
            continue;
        if (!note->is_copied)
            KW_PUSH(o->arena, *b->copied, op);
        note->is_copied = true;
        push_visit(b, op);
    }
}

/* Parameters come in the order in which a search from each operation of the chain meets them. */
static void add_parameters(builder *b, const kw_mlir_op *root, int seen)
{
    kw_outliner *o = b->o;
    mark_results(o, root, seen);
    for (push_visit(b, root); b->stack.count;) {
        visit *top = &KW_LAST(b->stack);
        if (top->next == top->inputs.count) {
            b->stack.count--;
            continue;
        }
        const kw_mlir_value *value = top->inputs.items[top->next++];
        kw_outline_note *note = &o->notes[value->id];
        if (note->mark == b->inside) {
            mark_results(o, kw_mlir_definition(value), seen);
            push_visit(b, kw_mlir_definition(value));
        } else if (note->mark != seen) {
            note->mark = seen;
            KW_PUSH(o->arena, b->kernel->parameters, value);
        }
    }
}

static void build_kernel(builder *b, kw_outlined_function *function, const kw_mlir_ops *chain)
{
    kw_outliner *o = b->o;
    kw_outlined *kernel = b->kernel;
    b->inside = ++o->marks;
    KW_EACH (op, *chain)
        add_with_leaders(b, *op, *op != kernel->anchor);
    int seen = ++o->marks;
    KW_EACH (op, *chain) {
        add_parameters(b, *op, seen);
        count_uses(o, inputs_of(o, *op), -1);
        KW_PUSH(o->arena, function->edits,
                (kw_outline_edit){*op, *op == kernel->last ? kernel : NULL});
    }
    count_uses(o, kernel->parameters, 1);
    KW_EACH (op, *chain) {
        for (int i = 0; i < (*op)->result_count; i++) {
            const kw_mlir_value *result = kw_mlir_result(*op, i);
            if (*op == kernel->last || o->notes[result->id].uses)
                KW_PUSH(o->arena, kernel->results, result);
        }
    }
    KW_PUSH(o->arena, function->kernels, kernel);
}

static int by_anchor(const void *a, const void *b)
{
    return ((const kw_group *)a)->anchor - ((const kw_group *)b)->anchor;
}

static void gather_regions(kw_outliner *o, kw_outlined_function *function, const kw_mlir_op *owner,
                           kw_mlir_ops *copied);

static void gather_block(kw_outliner *o, kw_outlined_function *function, const kw_mlir_op *owner,
                         const kw_mlir_block *block, kw_mlir_ops *copied)
{
    kw_arena *scratch = kw_arena_child(o->arena);
    block_search s = {.o = o};
    build_dag(&s, scratch, block);
    kw_groups groups =
        kw_partition(scratch, &s.dag, &(kw_policy){&s, .is_anchor = is_anchor, .trails = trails});
    if (groups.count)
        qsort(groups.items, (size_t)groups.count, sizeof(kw_group), by_anchor);
    KW_EACH (group, groups) {
        KW_EACH (index, group->nodes) {
            const kw_mlir_op *op = s.nodes.items[*index].op;
            if (op->result_count)
                kw_note_of(o, op)->is_moved = group->anchor >= 0;
        }
    }
    builder b = {.o = o, .block = block, .copied = copied};
    kw_mlir_ops chain = {0};
    KW_EACH (group, groups) {
        if (group->anchor < 0)
            continue;
        chain.count = 0;
        KW_EACH (index, group->nodes)
            KW_PUSH(scratch, chain, s.nodes.items[*index].op);
        b.kernel = KW_NEW(o->arena, kw_outlined);
        *b.kernel =
            (kw_outlined){chain.items[0], KW_LAST(chain), .is_nested = owner != function->op};
        build_kernel(&b, function, &chain);
    }
    KW_EACH (group, groups) {
        const kw_mlir_op *op = s.nodes.items[group->nodes.items[0]].op;
        if (group->anchor < 0 && !(op->result_count && kw_note_of(o, op)->is_copied))
            gather_regions(o, function, op, copied);
    }
    kw_arena_destroy(scratch);
}

static void gather_regions(kw_outliner *o, kw_outlined_function *function, const kw_mlir_op *owner,
                           kw_mlir_ops *copied)
{
    for (int r = 0; r < owner->region_count; r++) {
        for (const kw_mlir_block *block = kw_mlir_body(owner, r); block; block = block->next)
            gather_block(o, function, owner, block, copied);
    }
}

static void count_all_uses(kw_outliner *o, const kw_mlir_op *op)
{
    for (int i = 0; i < op->operand_count; i++)
        o->notes[op->operands[i]->id].uses++;
    for (int r = 0; r < op->region_count; r++) {
        for (const kw_mlir_block *block = kw_mlir_body(op, r); block; block = block->next) {
            KW_MLIR_EACH_OP(nested, block)
            count_all_uses(o, nested);
        }
    }
}

/* For items that start with a pointer to an operation. */
static int by_position(const void *a, const void *b)
{
    const char *first = (*(const kw_mlir_op *const *)a)->at;
    const char *second = (*(const kw_mlir_op *const *)b)->at;
    return (first > second) - (first < second);
}

static int by_anchor_position(const void *a, const void *b)
{
    return by_position(*(kw_outlined *const *)a, *(kw_outlined *const *)b);
}

static void drop_unused(kw_outliner *o, kw_outlined_function *function, kw_mlir_ops *copied)
{
    if (copied->count)
        qsort(copied->items, (size_t)copied->count, sizeof *copied->items, by_position);
    for (int k = copied->count - 1; k >= 0; k--) {
        const kw_mlir_op *op = copied->items[k];
        bool is_used = false;
        for (int i = 0; i < op->result_count; i++)
            is_used |= o->notes[kw_mlir_result(op, i)->id].uses > 0;
        if (is_used)
            continue;
        count_uses(o, inputs_of(o, op), -1);
        KW_PUSH(o->arena, function->edits, (kw_outline_edit){op, NULL});
    }
}

void kw_outline_gather(kw_outliner *o, kw_outlined_function *function)
{
    kw_mlir_ops copied = {0};
    count_all_uses(o, function->op);
    gather_regions(o, function, function->op, &copied);
    if (!function->kernels.count)
        return;
    drop_unused(o, function, &copied);
    qsort(function->edits.items, (size_t)function->edits.count, sizeof(kw_outline_edit),
          by_position);
    qsort(function->kernels.items, (size_t)function->kernels.count, sizeof(kw_outlined *),
          by_anchor_position);
}
