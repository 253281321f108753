/* Questions about the tree. */
#include "import/mlir/syntax/scan.h"

enum {
    MOST_INTEGERS = 1 << 20
};

int64_t kw_mlir_element_count(const kw_mlir_type *type)
{
    if ((type->kind != KW_MLIR_TYPE_TENSOR && type->kind != KW_MLIR_TYPE_MEMREF &&
         type->kind != KW_MLIR_TYPE_VECTOR) ||
        type->rank < 0)
        return -1;
    int64_t count = 1;
    for (int i = 0; i < type->rank; i++) {
        if (type->dims[i] < 0 || __builtin_mul_overflow(count, type->dims[i], &count))
            return -1;
    }
    return count;
}

const kw_mlir_attribute *kw_mlir_field(const kw_mlir_attribute *attribute, const char *name)
{
    if (attribute && attribute->kind == KW_MLIR_OTHER)
        attribute = attribute->other->fields;
    if (!attribute || attribute->kind != KW_MLIR_DICTIONARY)
        return NULL;
    for (int low = 0, high = attribute->count; low < high;) {
        int middle = low + (high - low) / 2, order = strcmp(name, attribute->entries[middle].name);
        if (!order)
            return attribute->entries[middle].value;
        low = order > 0 ? middle + 1 : low;
        high = order < 0 ? middle : high;
    }
    return NULL;
}

const char *kw_mlir_word(const kw_mlir_attribute *attribute)
{
    if (attribute && attribute->kind == KW_MLIR_OTHER)
        return attribute->other->body;
    bool has_text =
        attribute && (attribute->kind == KW_MLIR_STRING || attribute->kind == KW_MLIR_SYMBOL);
    return has_text ? attribute->text : NULL;
}

bool kw_mlir_integer(const kw_mlir_attribute *attribute, int64_t *out_value)
{
    if (!attribute || attribute->kind != KW_MLIR_INTEGER)
        return false;
    *out_value = attribute->integer;
    return true;
}

bool kw_mlir_real(const kw_mlir_attribute *attribute, double *out_value)
{
    if (!attribute || (attribute->kind != KW_MLIR_FLOAT && attribute->kind != KW_MLIR_INTEGER))
        return false;
    *out_value = attribute->kind == KW_MLIR_FLOAT ? attribute->real
                 : attribute->type->is_unsigned   ? (double)(uint64_t)attribute->integer
                                                  : (double)attribute->integer;
    return true;
}

bool kw_mlir_integers(kw_arena *arena, const kw_mlir_attribute *attribute,
                      const int64_t **out_values, int *out_count)
{
    int64_t *values;
    int64_t count;
    if (attribute && attribute->kind == KW_MLIR_LIST) {
        count = attribute->count;
        values = KW_ARRAY(arena, int64_t, count);
        for (int i = 0; i < count; i++) {
            if (!kw_mlir_integer(attribute->items[i], &values[i]))
                return false;
        }
    } else {
        if (kw_mlir_dense_problem(attribute))
            return false;
        const kw_mlir_type *element = attribute->type->element;
        count = kw_mlir_element_count(attribute->type);
        if (count > MOST_INTEGERS || element->kind == KW_MLIR_TYPE_FLOAT ||
            element->kind == KW_MLIR_TYPE_COMPLEX)
            return false;
        const void *data = kw_mlir_dense_decode(arena, attribute);
        bool is_splat = kw_mlir_dense_is_splat(attribute);
        values = KW_ARRAY(arena, int64_t, count);
        for (int i = 0; i < count; i++)
            values[i] = kw_mlir_integer_at(element, data, is_splat ? 0 : i);
    }
    *out_values = values;
    *out_count = (int)count;
    return true;
}

static bool dense_equal(kw_arena *arena, const kw_mlir_attribute *a, const kw_mlir_attribute *b)
{
    if (a->dense == b->dense)
        return true;
    if (kw_mlir_dense_problem(a) || kw_mlir_dense_problem(b))
        return false;
    size_t size = kw_mlir_element_size(a->type->element);
    size_t a_step = kw_mlir_dense_is_splat(a) ? 0 : size;
    size_t b_step = kw_mlir_dense_is_splat(b) ? 0 : size;
    size_t count = a_step || b_step ? (size_t)kw_mlir_element_count(a->type) : 1;
    kw_arena *scratch = kw_arena_child(arena);
    const char *a_data = kw_mlir_dense_decode(scratch, a);
    const char *b_data = kw_mlir_dense_decode(scratch, b);
    size_t same = 0;
    while (same < count && !memcmp(a_data + same * a_step, b_data + same * b_step, size))
        same++;
    kw_arena_destroy(scratch);
    return same == count;
}

static bool affine_equal(const kw_mlir_affine *a, const kw_mlir_affine *b)
{
    return a == b || (a->kind == b->kind && a->value == b->value &&
                      affine_equal(a->left, b->left) && affine_equal(a->right, b->right));
}

static bool maps_equal(const kw_mlir_map *a, const kw_mlir_map *b)
{
    bool equal = a->dim_count == b->dim_count && a->symbol_count == b->symbol_count &&
                 a->result_count == b->result_count;
    for (int i = 0; equal && i < a->result_count; i++)
        equal = affine_equal(a->results[i], b->results[i]);
    return equal;
}

bool kw_mlir_attributes_equal(kw_arena *arena, const kw_mlir_attribute *a,
                              const kw_mlir_attribute *b)
{
    if (a == b)
        return true;
    if (!a || !b || a->kind != b->kind || a->type != b->type || a->count != b->count)
        return false;
    bool equal = true;
    switch (a->kind) {
    case KW_MLIR_UNIT:
    case KW_MLIR_TYPE:
        return true;
    case KW_MLIR_INTEGER:
    case KW_MLIR_FLOAT:
        return a->integer == b->integer;
    case KW_MLIR_STRING:
    case KW_MLIR_SYMBOL:
        return !memcmp(a->text, b->text, (size_t)a->count);
    case KW_MLIR_LIST:
        for (int i = 0; equal && i < a->count; i++)
            equal = kw_mlir_attributes_equal(arena, a->items[i], b->items[i]);
        return equal;
    case KW_MLIR_DICTIONARY:
        for (int i = 0; equal && i < a->count; i++)
            equal = !strcmp(a->entries[i].name, b->entries[i].name) &&
                    kw_mlir_attributes_equal(arena, a->entries[i].value, b->entries[i].value);
        return equal;
    case KW_MLIR_DENSE:
        return dense_equal(arena, a, b);
    case KW_MLIR_AFFINE_MAP:
        return maps_equal(a->map, b->map);
    case KW_MLIR_OTHER:
        return !strcmp(a->other->text, b->other->text);
    }
    return false;
}

kw_mlir_op *kw_mlir_find_symbol(const kw_mlir_op *module, const char *name)
{
    const kw_mlir_block *body = kw_mlir_body(module, 0);
    for (kw_mlir_op *op = body ? body->first : NULL; op; op = op->next) {
        const char *found = kw_mlir_word(kw_mlir_get(op, "sym_name"));
        if (found && !strcmp(found, name))
            return op;
    }
    return NULL;
}
