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
