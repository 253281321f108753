/* Reading operations, regions and blocks. */
#include "import/mlir/syntax/reader.h"

const char *kw_mlir_current_name(const kw_mlir_parser *parser)
{
    return parser->drafts[parser->depth].name;
}

int kw_mlir_operands_so_far(const kw_mlir_parser *parser)
{
    return parser->drafts[parser->depth].operands.count;
}

int kw_mlir_results_named(const kw_mlir_parser *parser)
{
    return parser->drafts[parser->depth].results_named;
}

kw_mlir_value *kw_mlir_operand_so_far(kw_mlir_parser *parser, int index)
{
    kw_mlir_draft *draft = kw_mlir_current(parser);
    index += index < 0 ? draft->operands.count : 0;
    if (index < 0 || index >= draft->operands.count)
        kw_mlir_error_at(parser, draft->at, "%s has too few operands", draft->name);
    return draft->operands.items[index];
}

const kw_mlir_attribute *kw_mlir_attribute_so_far(const kw_mlir_parser *parser, const char *name)
{
    const kw_mlir_entries *entries = &parser->drafts[parser->depth].attributes;
    for (int i = entries->count - 1; i >= 0; i--) {
        if (!strcmp(entries->items[i].name, name))
            return entries->items[i].value;
    }
    return NULL;
}

void kw_mlir_rename(kw_mlir_parser *parser, const char *name)
{
    kw_mlir_current(parser)->name = kw_mlir_share(parser, name, strlen(name) + 1);
}

void kw_mlir_add_operand(kw_mlir_parser *parser, kw_mlir_value *value)
{
    KW_PUSH(parser->scratch, kw_mlir_current(parser)->operands, value);
}

void kw_mlir_add_result(kw_mlir_parser *parser, const kw_mlir_type *type)
{
    KW_PUSH(parser->scratch, kw_mlir_current(parser)->results, type);
}

void kw_mlir_add_attribute(kw_mlir_parser *parser, const char *name, const kw_mlir_attribute *value)
{
    kw_mlir_entry entry = {kw_mlir_share(parser, name, strlen(name) + 1), value};
    KW_PUSH(parser->scratch, kw_mlir_current(parser)->attributes, entry);
}

void kw_mlir_add_attributes(kw_mlir_parser *p, const kw_mlir_attribute *dictionary)
{
    for (int i = 0; i < dictionary->count; i++)
        KW_PUSH(p->scratch, kw_mlir_current(p)->attributes, dictionary->entries[i]);
}

int kw_mlir_parse_operands(kw_mlir_parser *parser)
{
    if (!kw_mlir_peek_operand(parser))
        return 0;
    for (int count = 1;; count++) {
        kw_mlir_add_operand(parser, kw_mlir_parse_value(parser));
        const char *before = parser->at;
        if (!kw_mlir_accept(parser, ",") || kw_mlir_next(parser) != '%') {
            parser->at = before;
            return count;
        }
    }
}

static bool same_shape(const kw_mlir_type *a, const kw_mlir_type *b)
{
    return a->kind == b->kind && a->rank == b->rank &&
           (a->rank <= 0 || !memcmp(a->dims, b->dims, (size_t)a->rank * sizeof *a->dims)) &&
           !strcmp((a->element ? a->element : a)->name, (b->element ? b->element : b)->name);
}

static void check_operand(kw_mlir_parser *p, const char *at, int index, const kw_mlir_type *type)
{
    kw_mlir_draft *draft = kw_mlir_current(p);
    kw_mlir_value *value = draft->operands.items[index];
    const kw_mlir_op *definition = kw_mlir_definition(value);
    if (definition && definition->is_opaque)
        value->type = type;
    /* A dialect's type is kept as text, and may be spelled in two ways. */
    const kw_mlir_type *element = type->element ? type->element : type;
    bool may_be_respelled =
        type->kind == KW_MLIR_TYPE_DIALECT || element->kind == KW_MLIR_TYPE_DIALECT || type->layout;
    if (value->type != type && !(may_be_respelled && same_shape(value->type, type)))
        kw_mlir_error_at(p, at, "operand %d of %s is a %s, but its type is given as %s", index,
                         draft->name, value->type->text, type->text);
}

void kw_mlir_parse_signature(kw_mlir_parser *p, int first)
{
    kw_mlir_draft *draft = kw_mlir_current(p);
    int base = p->pointers.count, input_count;
    bool is_alias = kw_mlir_next(p) == '!';
    const char *start = p->at;
    if (is_alias) {
        const kw_mlir_type *type = kw_mlir_parse_type(p);
        if (type->kind != KW_MLIR_TYPE_FUNCTION)
            kw_mlir_error_at(p, start, "expected (operand types) -> result types");
        input_count = type->count;
        for (int i = 0; i < type->count + type->result_count; i++)
            KW_PUSH(p->scratch, p->pointers, type->members[i]);
    } else {
        input_count = kw_mlir_push_signature(p);
    }
    if (input_count != draft->operands.count - first)
        kw_mlir_error_at(p, start, "%s has %d operands, but %d types are given for them",
                         draft->name, draft->operands.count - first, input_count);
    for (int i = 0; i < p->pointers.count - base; i++) {
        if (i < input_count)
            check_operand(p, start, first + i, p->pointers.items[base + i]);
        else
            kw_mlir_add_result(p, p->pointers.items[base + i]);
    }
    p->pointers.count = base;
}

void kw_mlir_parse_operand_types(kw_mlir_parser *p)
{
    for (int i = 0; i < kw_mlir_operands_so_far(p); i++) {
        kw_mlir_expect(p, i ? "," : ":");
        kw_mlir_next(p);
        const char *start = p->at;
        check_operand(p, start, i, kw_mlir_parse_type(p));
    }
}

static const char *parse_name(kw_mlir_parser *p, char sigil, const char *what)
{
    char first = kw_mlir_next(p);
    const char *start = p->at, *end = kw_mlir_scan_name(start, p->end);
    if (first != sigil || end == start)
        kw_mlir_expected(p, what);
    p->at = end;
    return start;
}

int kw_mlir_parse_argument(kw_mlir_parser *parser, const kw_mlir_type *type)
{
    kw_mlir_draft *draft = kw_mlir_current(parser);
    const char *name = parse_name(parser, '%', "the name of an argument");
    if (!type && kw_mlir_accept(parser, ":"))
        type = kw_mlir_parse_type(parser);
    kw_mlir_skip_location(parser);
    KW_PUSH(parser->scratch, draft->arguments, (kw_mlir_pending){name, 1, type});
    return draft->arguments.count - 1;
}

void kw_mlir_set_argument_type(kw_mlir_parser *parser, int argument, const kw_mlir_type *type)
{
    kw_mlir_draft *draft = kw_mlir_current(parser);
    if (argument < 0 || argument >= draft->arguments.count)
        kw_mlir_syntax_error(parser, "%s has more types than arguments", draft->name);
    draft->arguments.items[argument].type = type;
}

void kw_mlir_parse_assignments(kw_mlir_parser *p)
{
    if (!kw_mlir_peek(p, "("))
        return;
    kw_mlir_open(p, "(");
    for (int i = 0; kw_mlir_more(p, ")", i); i++) {
        int argument = kw_mlir_parse_argument(p, NULL);
        kw_mlir_expect(p, "=");
        kw_mlir_value *value = kw_mlir_parse_value(p);
        kw_mlir_add_operand(p, value);
        kw_mlir_set_argument_type(p, argument, value->type);
    }
}

static kw_mlir_value make_value(kw_mlir_parser *p, const kw_mlir_type *type, int index)
{
    if (p->file->value_count == INT32_MAX)
        kw_mlir_syntax_error(p, "the file has too many values");
    return (kw_mlir_value){type, p->file->value_count++, index};
}

static const char *parse_label(kw_mlir_parser *p)
{
    const char *start = parse_name(p, '^', "a block's label");
    return kw_mlir_share_span(p, (kw_mlir_span){start, p->at});
}

static kw_mlir_block *parse_block(kw_mlir_parser *p)
{
    kw_mlir_draft *owner = kw_mlir_current(p);
    kw_mlir_block *block = kw_mlir_allocate(p, sizeof *block);
    if (kw_mlir_next(p) == '^') {
        parse_label(p);
        if (kw_mlir_peek(p, "(")) {
            owner->arguments.count = 0;
            for (kw_mlir_open(p, "("); kw_mlir_more(p, ")", owner->arguments.count);)
                kw_mlir_parse_argument(p, NULL);
        }
        kw_mlir_expect(p, ":");
    }
    block->arguments = kw_mlir_allocate(p, (size_t)owner->arguments.count * sizeof(kw_mlir_value));
    KW_EACH (argument, owner->arguments) {
        if (!argument->type)
            kw_mlir_error_at(p, argument->name, "this argument has no type");
        kw_mlir_value *value = &block->arguments[block->argument_count++];
        *value = make_value(p, argument->type, -block->argument_count);
        kw_mlir_define(p, argument->name, value, 1);
    }
    owner->arguments.count = 0;
    for (char next; (next = kw_mlir_next(p)) != '}' && next != '^';) {
        if (p->at == p->end)
            kw_mlir_expected(p, "'}'");
        p->depth++;
        kw_mlir_parse_operation(p, block);
        p->depth--;
    }
    return block;
}

static bool is_isolated(const char *name)
{
    return !strcmp(name, "func.func") || !strcmp(name, "util.func") ||
           !strcmp(name, "builtin.module");
}

void kw_mlir_parse_region(kw_mlir_parser *parser)
{
    kw_mlir_parser *p = parser;
    kw_mlir_draft *owner = kw_mlir_current(p);
    if (p->depth == KW_MLIR_MAX_REGIONS)
        kw_mlir_syntax_error(p, "regions nest more than %d deep", KW_MLIR_MAX_REGIONS);
    if (owner->regions.count == UINT8_MAX)
        kw_mlir_syntax_error(p, "an operation may have at most %d regions", UINT8_MAX);
    kw_mlir_expect(p, "{");
    uint32_t visible = p->scope.visible, local = p->scope.local;
    p->scope.local = p->scope.count;
    if (is_isolated(owner->name))
        p->scope.visible = p->scope.count;
    kw_mlir_region region = {0};
    kw_mlir_block **link = &region.first;
    while (kw_mlir_next(p) != '}' || (!region.first && !owner->is_generic)) {
        *link = parse_block(p);
        link = &(*link)->next;
    }
    p->at++;
    kw_mlir_leave_scope(p);
    p->scope.visible = visible;
    p->scope.local = local;
    KW_PUSH(p->scratch, owner->regions, region);
}

static void parse_successors(kw_mlir_parser *p)
{
    int base = p->pointers.count;
    kw_mlir_open(p, "[");
    for (int i = 0; kw_mlir_more(p, "]", i); i++) {
        const void *label = kw_mlir_make_string(p, parse_label(p));
        KW_PUSH(p->scratch, p->pointers, label);
    }
    kw_mlir_current(p)->details.successors = kw_mlir_pop_list(p, base, NULL);
}

static void parse_generic(kw_mlir_parser *p, kw_mlir_draft *draft)
{
    draft->is_generic = true;
    draft->name = kw_mlir_modern_name(kw_mlir_parse_string(p)->text);
    for (kw_mlir_open(p, "("); kw_mlir_more(p, ")", draft->operands.count);)
        kw_mlir_add_operand(p, kw_mlir_parse_value(p));
    if (kw_mlir_next(p) == '[')
        parse_successors(p);
    if (kw_mlir_accept(p, "<")) {
        draft->details.properties = kw_mlir_parse_dictionary(p);
        kw_mlir_add_attributes(p, draft->details.properties);
        kw_mlir_expect(p, ">");
    }
    if (kw_mlir_accept(p, "(")) {
        do
            kw_mlir_parse_region(p);
        while (kw_mlir_accept(p, ","));
        kw_mlir_expect(p, ")");
    }
    if (kw_mlir_next(p) == '{')
        kw_mlir_add_attributes(p, kw_mlir_parse_dictionary(p));
    kw_mlir_expect(p, ":");
    kw_mlir_parse_signature(p, 0);
    const kw_mlir_attribute *old_type = kw_mlir_attribute_so_far(p, "type");
    if (old_type && !strcmp(draft->name, "func.func"))
        kw_mlir_add_attribute(p, "function_type", old_type);
    if (!strcmp(draft->name, "torch.operator"))
        kw_mlir_name_torch_operator(p);
}

static void parse_custom(kw_mlir_parser *p, kw_mlir_draft *draft)
{
    kw_mlir_span word = kw_mlir_peek_word(p);
    if (word.start == word.end)
        kw_mlir_expected(p, "an operation");
    draft->name = kw_mlir_modern_name(kw_mlir_parse_keyword(p));
    const kw_mlir_syntax *syntax = kw_mlir_find_syntax(p, draft->name);
    if (!syntax && !strchr(draft->name, '.'))
        kw_mlir_error_at(p, word.start,
                         "expected an operation, as dialect.name, but found '%.100s'", draft->name);
    if (!syntax)
        kw_mlir_parse_opaque(p);
    if (syntax && syntax->format)
        kw_mlir_parse_format(p, syntax->format);
    if (syntax && syntax->parse)
        syntax->parse(p);
}

static void parse_result_names(kw_mlir_parser *p, kw_mlir_draft *draft)
{
    do {
        const char *name = parse_name(p, '%', "the name of a result");
        int64_t count = kw_mlir_accept(p, ":") ? kw_mlir_parse_integer(p) : 1;
        if (count < 1 || count > UINT16_MAX - draft->results_named)
            kw_mlir_error_at(p, name, "an operation may name from 1 to %d results", UINT16_MAX);
        draft->results_named += (int)count;
        KW_PUSH(p->scratch, draft->names, (kw_mlir_pending){name, (int)count, NULL});
    } while (kw_mlir_accept(p, ","));
    kw_mlir_expect(p, "=");
}

kw_mlir_draft *kw_mlir_start_operation(kw_mlir_parser *p)
{
    kw_mlir_draft *draft = kw_mlir_current(p);
    draft->name = NULL;
    draft->at = p->at;
    draft->is_generic = draft->is_opaque = false;
    draft->results_named = draft->names.count = draft->arguments.count = 0;
    draft->operands.count = draft->results.count = draft->regions.count = 0;
    draft->segments.count = draft->attributes.count = 0;
    draft->details = (kw_mlir_details){0};
    return draft;
}

kw_mlir_op *kw_mlir_finish_operation(kw_mlir_parser *p)
{
    kw_mlir_draft *draft = kw_mlir_current(p);
    int result_count = draft->results.count;
    if ((draft->results_named && draft->results_named != result_count) || result_count > UINT16_MAX)
        kw_mlir_error_at(p, draft->at, "%s has %d results, but %d are named", draft->name,
                         result_count, draft->results_named);
    kw_mlir_details details = draft->details;
    bool has_details =
        draft->regions.count || details.properties || details.successors || details.location;
    size_t size = (size_t)result_count * sizeof(kw_mlir_value) + sizeof(kw_mlir_op) +
                  (size_t)draft->operands.count * sizeof(kw_mlir_value *) +
                  (has_details ? sizeof details : 0) +
                  (size_t)draft->regions.count * sizeof(kw_mlir_region);
    kw_mlir_op *op = (kw_mlir_op *)((kw_mlir_value *)kw_mlir_allocate(p, size) + result_count);
    *op = (kw_mlir_op){.name = draft->name,
                       .attributes = kw_mlir_pop_dictionary(p, &draft->attributes, 0),
                       .at = draft->at,
                       .operand_count = draft->operands.count,
                       .result_count = (uint16_t)result_count,
                       .region_count = (uint8_t)draft->regions.count,
                       .is_generic = draft->is_generic,
                       .is_opaque = draft->is_opaque,
                       .has_details = has_details};
    for (int i = 0; i < op->operand_count; i++)
        op->operands[i] = draft->operands.items[i];
    if (has_details)
        memcpy((void *)(op->operands + op->operand_count), &details, sizeof details);
    for (int i = 0; i < op->region_count; i++)
        *kw_mlir_region_of(op, i) = draft->regions.items[i];
    for (int i = 0; i < result_count; i++)
        *kw_mlir_result(op, i) = make_value(p, draft->results.items[i], i);
    int first = 0;
    KW_EACH (name, draft->names) {
        kw_mlir_define(p, name->name, kw_mlir_result(op, first), name->count);
        first += name->count;
    }
    draft->name = NULL;
    return op;
}

void kw_mlir_parse_operation(kw_mlir_parser *p, kw_mlir_block *block)
{
    char first = kw_mlir_next(p);
    kw_mlir_draft *draft = kw_mlir_start_operation(p);
    if (first == '%')
        parse_result_names(p, draft);
    if (kw_mlir_next(p) == '"')
        parse_generic(p, draft);
    else
        parse_custom(p, draft);
    draft->details.location = kw_mlir_skip_location(p);
    kw_mlir_op *op = kw_mlir_finish_operation(p);
    *(block->last ? &block->last->next : &block->first) = op;
    block->last = op;
}
