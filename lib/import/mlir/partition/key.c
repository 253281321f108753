/* A kernel's key: all that it computes, without the names of its values and without locations. */
#include "import/mlir/partition/kernel.h"

typedef struct keyer {
    kw_outliner *o;
    kw_text *key;
    int count; /* of values */
} keyer;

static void add_number(keyer *k, int64_t number)
{
    kw_text_append(k->key, &number, sizeof number);
}

static void add_text(keyer *k, const char *text)
{
    kw_text_append(k->key, text, strlen(text) + 1);
}

static void define(keyer *k, const kw_mlir_value *value)
{
    k->o->notes[value->id].number = k->count++;
    add_number(k, (intptr_t)value->type);
}

/* The same elements give the same bytes, whether they were a list, a splat or hexadecimal. */
static void add_elements(keyer *k, const kw_mlir_attribute *dense)
{
    kw_arena *scratch = kw_arena_child(k->o->arena);
    const char *data = kw_mlir_dense_decode(scratch, dense);
    size_t step = kw_mlir_element_size(dense->type->element);
    size_t size =
        step * (kw_mlir_dense_is_splat(dense) ? 1 : (size_t)kw_mlir_element_count(dense->type));
    if (size > step && !memcmp(data, data + step, size - step))
        size = step;
    add_number(k, (intptr_t)dense->type);
    add_number(k, (int64_t)size);
    kw_text_append(k->key, data, size);
    kw_arena_destroy(scratch);
}

static void add_attributes(keyer *k, const kw_mlir_attribute *dictionary)
{
    add_number(k, dictionary->count);
    for (int i = 0; i < dictionary->count; i++) {
        const kw_mlir_attribute *value = dictionary->entries[i].value;
        add_text(k, dictionary->entries[i].name);
        bool has_elements = !kw_mlir_dense_problem(value);
        add_number(k, has_elements);
        if (has_elements) {
            add_elements(k, value);
        } else {
            kw_mlir_print_attribute(k->key, value);
            add_text(k, "");
        }
    }
}

static void add_operation(keyer *k, const kw_mlir_op *op);

static void add_block(keyer *k, const kw_mlir_block *block)
{
    add_text(k, "^");
    add_number(k, block->argument_count);
    for (int i = 0; i < block->argument_count; i++)
        define(k, &block->arguments[i]);
    KW_MLIR_EACH_OP(op, block)
    add_operation(k, op);
    add_text(k, "");
}

static void add_operation(keyer *k, const kw_mlir_op *op)
{
    add_text(k, op->name);
    /* What the tree does not fully describe equals nothing else. */
    bool is_unique = op->is_opaque || (op->has_details && kw_mlir_details_of(op)->successors);
    add_number(k, is_unique ? (intptr_t)op : 0);
    add_number(k, op->operand_count);
    for (int i = 0; i < op->operand_count; i++)
        add_number(k, k->o->notes[op->operands[i]->id].number);
    add_attributes(k, op->attributes);
    add_number(k, op->region_count);
    for (int r = 0; r < op->region_count; r++) {
        for (const kw_mlir_block *block = kw_mlir_body(op, r); block; block = block->next)
            add_block(k, block);
        add_text(k, "");
    }
    add_number(k, op->result_count);
    for (int i = 0; i < op->result_count; i++)
        define(k, kw_mlir_result(op, i));
}

void kw_outline_key(kw_outliner *o, const kw_outlined *kernel, kw_text *key)
{
    keyer k = {o, key, 0};
    add_number(&k, kernel->parameters.count);
    KW_EACH (parameter, kernel->parameters)
        define(&k, *parameter);
    add_number(&k, kernel->body.count);
    KW_EACH (op, kernel->body)
        add_operation(&k, *op);
    KW_EACH (result, kernel->results)
        add_number(&k, o->notes[(*result)->id].number);
}
