/* Printing names and attributes. */
#include "import/mlir/syntax/reader.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

static void print_quoted(kw_text *text, const char *bytes, size_t size)
{
    kw_print(text, "\"");
    for (size_t i = 0; i < size; i++) {
        unsigned char c = (unsigned char)bytes[i];
        if (c < ' ' || c > '~' || c == '"' || c == '\\')
            kw_print(text, "\\%02X", c);
        else
            kw_text_append(text, &c, 1);
    }
    kw_print(text, "\"");
}

static void print_key(kw_text *text, const char *key, size_t size)
{
    if (size && kw_mlir_scan_word(key, key + size) == key + size)
        kw_text_append(text, key, size);
    else
        print_quoted(text, key, size);
}

void kw_mlir_print_name(kw_text *text, const char *name)
{
    print_key(text, name, strlen(name));
}

void kw_mlir_print_string(kw_text *text, const char *string)
{
    print_quoted(text, string, strlen(string));
}

static void print_symbol(kw_text *text, const char *name)
{
    for (const char *nested; (nested = strstr(name, "::")); name = nested + 2) {
        kw_print(text, "@");
        print_key(text, name, (size_t)(nested - name));
        kw_print(text, "::");
    }
    kw_print(text, "@");
    kw_mlir_print_name(text, name);
}

static void print_real(kw_text *text, double value, const kw_mlir_type *type)
{
    kw_dtype storage = kw_mlir_storage(type);
    if (!isfinite(value) && storage != KW_DTYPE_COUNT) {
        uint64_t bits = 0;
        kw_scalar_store(storage, &bits, 0, (kw_scalar){.f = value});
        kw_print(text, "0x%" PRIX64, bits);
        return;
    }
    /* The digits are printed apart from the decimal point, which depends on the locale. */
    char digits[48];
    int precision = storage == KW_F64 || storage == KW_DTYPE_COUNT ? 16 : 8;
    snprintf(digits, sizeof digits, "%.*e", precision, fmin(fabs(value), DBL_MAX));
    kw_print(text, "%s%c.%s", signbit(value) ? "-" : "", digits[0],
             strchr(digits, 'e') - precision);
}

static void print_number(kw_text *text, const kw_mlir_attribute *number, bool with_type)
{
    const kw_mlir_type *type = number->type;
    if (number->kind == KW_MLIR_OTHER) {
        kw_print(text, "%s", number->other->body);
        return;
    }
    if (!strcmp(type->text, "i1")) {
        kw_print(text, "%s", number->integer ? "true" : "false");
        return;
    }
    if (number->kind == KW_MLIR_FLOAT)
        print_real(text, number->real, type);
    else
        kw_print(text, type->is_unsigned ? "%" PRIu64 : "%" PRId64, number->integer);
    if (with_type)
        kw_print(text, " : %s", type->text);
}

static void print_affine(kw_text *text, const kw_mlir_affine *node, int binding)
{
    static const char *const signs[] = {"", "d", "s", "+", "*", "floordiv", "ceildiv", "mod"};
    if (!node->left) {
        kw_print(text, "%s%" PRId64, signs[node->kind], node->value);
        return;
    }
    int own = node->kind == KW_MLIR_AFFINE_ADD ? 1 : 2;
    kw_print(text, "%s", own < binding ? "(" : "");
    print_affine(text, node->left, own);
    kw_print(text, " %s ", signs[node->kind]);
    print_affine(text, node->right, own + 1);
    kw_print(text, "%s", own < binding ? ")" : "");
}

static void print_map(kw_text *text, const kw_mlir_map *map)
{
    kw_print(text, "affine_map<(");
    for (int i = 0; i < map->dim_count; i++)
        kw_print(text, "%sd%d", i ? ", " : "", i);
    kw_print(text, ")");
    for (int i = 0; i < map->symbol_count; i++)
        kw_print(text, "%ss%d%s", i ? ", " : "[", i, i + 1 == map->symbol_count ? "]" : "");
    kw_print(text, " -> (");
    for (int i = 0; i < map->result_count; i++) {
        kw_print(text, "%s", i ? ", " : "");
        print_affine(text, map->results[i], 0);
    }
    kw_print(text, ")>");
}

static void print_list(kw_text *text, const kw_mlir_attribute *list)
{
    if (list->type)
        kw_print(text, "array<%s%s", list->type->text, list->count ? ": " : "");
    else
        kw_print(text, "[");
    for (int i = 0; i < list->count; i++) {
        kw_print(text, "%s", i ? ", " : "");
        if (list->type)
            print_number(text, list->items[i], false);
        else
            kw_mlir_print_attribute(text, list->items[i]);
    }
    kw_print(text, "%s", list->type ? ">" : "]");
}

static void print_dictionary(kw_text *text, const kw_mlir_attribute *dictionary)
{
    kw_print(text, "{");
    for (int i = 0; i < dictionary->count; i++) {
        const kw_mlir_entry *entry = &dictionary->entries[i];
        kw_print(text, "%s", i ? ", " : "");
        kw_mlir_print_name(text, entry->name);
        if (entry->value->kind != KW_MLIR_UNIT) {
            kw_print(text, " = ");
            kw_mlir_print_attribute(text, entry->value);
        }
    }
    kw_print(text, "}");
}

void kw_mlir_print_attribute(kw_text *text, const kw_mlir_attribute *attribute)
{
    switch (attribute->kind) {
    case KW_MLIR_UNIT:
        kw_print(text, "unit");
        break;
    case KW_MLIR_INTEGER:
    case KW_MLIR_FLOAT:
        print_number(text, attribute, true);
        break;
    case KW_MLIR_STRING:
        print_quoted(text, attribute->text, (size_t)attribute->count);
        break;
    case KW_MLIR_SYMBOL:
        print_symbol(text, attribute->text);
        break;
    case KW_MLIR_TYPE:
        kw_print(text, "%s", attribute->type->text);
        break;
    case KW_MLIR_LIST:
        print_list(text, attribute);
        break;
    case KW_MLIR_DICTIONARY:
        print_dictionary(text, attribute);
        break;
    case KW_MLIR_DENSE:
        kw_mlir_print_dense(text, attribute);
        break;
    case KW_MLIR_AFFINE_MAP:
        print_map(text, attribute->map);
        break;
    case KW_MLIR_OTHER:
        kw_print(text, "%s", attribute->other->text);
        break;
    }
}
