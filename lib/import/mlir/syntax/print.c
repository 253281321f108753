/* Printing the tree in generic form. */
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

/* Leaves out the entries that `omitted` has. */
static void print_dictionary(kw_text *text, const kw_mlir_attribute *dictionary,
                             const kw_mlir_attribute *omitted)
{
    kw_print(text, "{");
    for (int i = 0, printed = 0; i < dictionary->count; i++) {
        const kw_mlir_entry *entry = &dictionary->entries[i];
        if (kw_mlir_field(omitted, entry->name))
            continue;
        kw_print(text, "%s", printed++ ? ", " : "");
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
        print_dictionary(text, attribute, NULL);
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

typedef struct printer {
    kw_text *text;
    const kw_mlir_file *file;
} printer;

static void print_location(const printer *p, const char *start)
{
    const char *end = p->file->text + p->file->size;
    end = kw_mlir_scan_group(kw_mlir_scan_blank(start + strlen("loc"), end), end);
    kw_print(p->text, " ");
    kw_text_append(p->text, start, (size_t)(end - start));
}

static void print_operation(const printer *p, const kw_mlir_op *op, int indent);

static void print_block(const printer *p, const kw_mlir_block *block, int indent)
{
    if (block->label || block->argument_count || !block->first) {
        kw_print(p->text, "%*s%s", indent, "", block->label ? block->label : "^entry");
        for (int i = 0; i < block->argument_count; i++)
            kw_print(p->text, "%s%%%d: %s", i ? ", " : "(", block->arguments[i].id,
                     block->arguments[i].type->text);
        kw_print(p->text, "%s:\n", block->argument_count ? ")" : "");
    }
    KW_MLIR_EACH_OP(op, block)
    print_operation(p, op, indent + 2);
}

static void print_signature(kw_text *text, const kw_mlir_op *op)
{
    kw_print(text, " : (");
    for (int i = 0; i < op->operand_count; i++)
        kw_print(text, "%s%s", i ? ", " : "", op->operands[i]->type->text);
    bool is_bare =
        op->result_count == 1 && kw_mlir_result(op, 0)->type->kind != KW_MLIR_TYPE_FUNCTION;
    kw_print(text, ") -> %s", is_bare ? "" : "(");
    for (int i = 0; i < op->result_count; i++)
        kw_print(text, "%s%s", i ? ", " : "", kw_mlir_result(op, i)->type->text);
    kw_print(text, "%s", is_bare ? "" : ")");
}

static void print_operation(const printer *p, const kw_mlir_op *op, int indent)
{
    kw_text *text = p->text;
    kw_mlir_details details = op->has_details ? *kw_mlir_details_of(op) : (kw_mlir_details){0};
    kw_print(text, "%*s", indent, "");
    for (int i = 0; i < op->result_count; i++)
        kw_print(text, "%%%d%s", kw_mlir_result(op, i)->id,
                 i + 1 < op->result_count ? ", " : " = ");
    kw_mlir_print_string(text, op->name);
    kw_print(text, "(");
    for (int i = 0; i < op->operand_count; i++)
        kw_print(text, "%s%%%d", i ? ", " : "", op->operands[i]->id);
    kw_print(text, ")");
    for (int i = 0; details.successors && i < details.successors->count; i++)
        kw_print(text, "%s%s%s", i ? ", " : "[", details.successors->items[i]->text,
                 i + 1 == details.successors->count ? "]" : "");
    if (details.properties) {
        kw_print(text, " <");
        print_dictionary(text, details.properties, NULL);
        kw_print(text, ">");
    }
    for (int i = 0; i < op->region_count; i++) {
        kw_print(text, "%s{\n", i ? ", " : " (");
        for (const kw_mlir_block *block = kw_mlir_body(op, i); block; block = block->next)
            print_block(p, block, indent);
        kw_print(text, "%*s}%s", indent, "", i + 1 == op->region_count ? ")" : "");
    }
    if (op->attributes->count > (details.properties ? details.properties->count : 0)) {
        kw_print(text, " ");
        print_dictionary(text, op->attributes, details.properties);
    }
    print_signature(text, op);
    if (details.location)
        print_location(p, details.location);
    kw_print(text, "\n");
}

static void print_asides(const printer *p, int first, int end, bool trailers)
{
    for (int i = first; i < end; i++) {
        const kw_mlir_aside *aside = &p->file->asides.items[i];
        if ((*aside->span.start == '{') != trailers)
            continue;
        const char *last = aside->span.end;
        while (kw_mlir_is_space(last[-1]))
            last--;
        kw_text_append(p->text, aside->span.start, (size_t)(last - aside->span.start));
        kw_print(p->text, "\n");
    }
}

void kw_mlir_print(kw_text *text, const kw_mlir_file *file)
{
    printer p = {text, file};
    for (int part = 0, first = 0, end = 0; part < file->modules.count; part++, first = end) {
        while (end < file->asides.count && file->asides.items[end].part == part)
            end++;
        kw_print(text, "%s", part ? "// -----\n" : "");
        print_asides(&p, first, end, false);
        print_operation(&p, file->modules.items[part], 0);
        print_asides(&p, first, end, true);
    }
}
