/* The syntax of modules and functions. */
#include "import/mlir/syntax/reader.h"

static void parse_symbol_name(kw_mlir_parser *p)
{
    kw_mlir_add_attribute(p, "sym_name", kw_mlir_make_string(p, kw_mlir_parse_symbol(p)->text));
}

static void parse_module(kw_mlir_parser *p)
{
    if (kw_mlir_peek(p, "@"))
        parse_symbol_name(p);
    if (kw_mlir_accept(p, "attributes"))
        kw_mlir_add_attributes(p, kw_mlir_parse_dictionary(p));
    kw_mlir_parse_region(p);
}

/* A dictionary for each argument or result; empty while none has any attribute. */
typedef KW_VEC(const kw_mlir_attribute *) attribute_list;

static void parse_member_attributes(kw_mlir_parser *p, attribute_list *list, int index)
{
    if (kw_mlir_peek(p, "{")) {
        const kw_mlir_attribute *dictionary = kw_mlir_parse_dictionary(p);
        while (list->count < index)
            KW_PUSH(p->scratch, *list, p->no_attributes);
        KW_PUSH(p->scratch, *list, dictionary);
    }
    kw_mlir_skip_location(p);
}

static void add_member_attributes(kw_mlir_parser *p, const char *name, attribute_list *list,
                                  int count)
{
    if (!list->count)
        return;
    while (list->count < count)
        KW_PUSH(p->scratch, *list, p->no_attributes);
    kw_mlir_add_attribute(p, name, kw_mlir_make_list(p, list->items, count));
}

/* A result of util.func may be tied to an argument: `%a`, or `%a as type`. */
static const kw_mlir_type *parse_result_type(kw_mlir_parser *p)
{
    if (kw_mlir_next(p) != '%')
        return kw_mlir_parse_type(p);
    const char *name = p->at;
    ptrdiff_t size = kw_mlir_scan_name(name, p->end) - name;
    KW_EACH (argument, kw_mlir_current(p)->arguments) {
        if (kw_mlir_scan_name(argument->name, p->end) - argument->name == size &&
            !memcmp(argument->name, name, (size_t)size)) {
            p->at += size;
            return kw_mlir_accept(p, "as") ? kw_mlir_parse_type(p) : argument->type;
        }
    }
    kw_mlir_expected(p, "a type");
}

static int push_inputs(kw_mlir_parser *p)
{
    attribute_list attributes = {0};
    int count = 0;
    for (kw_mlir_open(p, "("); kw_mlir_more(p, ")", count); count++) {
        const void *type;
        if (kw_mlir_next(p) == '%') {
            kw_mlir_parse_argument(p, NULL);
            if (!(type = KW_LAST(kw_mlir_current(p)->arguments).type))
                kw_mlir_expected(p, "':' and the argument's type");
        } else {
            type = kw_mlir_parse_type(p);
        }
        KW_PUSH(p->scratch, p->pointers, type);
        parse_member_attributes(p, &attributes, count);
    }
    add_member_attributes(p, "arg_attrs", &attributes, count);
    return count;
}

static void push_results(kw_mlir_parser *p)
{
    if (!kw_mlir_peek(p, "(")) {
        const void *type = parse_result_type(p);
        KW_PUSH(p->scratch, p->pointers, type);
        return;
    }
    attribute_list attributes = {0};
    int count = 0;
    for (kw_mlir_open(p, "("); kw_mlir_more(p, ")", count); count++) {
        const void *type = parse_result_type(p);
        KW_PUSH(p->scratch, p->pointers, type);
        parse_member_attributes(p, &attributes, count);
    }
    add_member_attributes(p, "res_attrs", &attributes, count);
}

static void parse_function(kw_mlir_parser *p)
{
    kw_mlir_draft *draft = kw_mlir_current(p);
    if (kw_mlir_peek(p, "private") || kw_mlir_peek(p, "public") || kw_mlir_peek(p, "nested"))
        kw_mlir_parse_format(p, "$sym_visibility:word");
    parse_symbol_name(p);
    int base = p->pointers.count, input_count = push_inputs(p);
    if (kw_mlir_accept(p, "->"))
        push_results(p);
    const kw_mlir_type *type = kw_mlir_pop_function(p, base, input_count);
    kw_mlir_add_attribute(p, "function_type", kw_mlir_make_type_attribute(p, type));
    if (kw_mlir_accept(p, "attributes"))
        kw_mlir_add_attributes(p, kw_mlir_parse_dictionary(p));
    if (!kw_mlir_peek(p, "{") || kw_mlir_peek(p, "{-#")) {
        KW_PUSH(p->scratch, draft->regions, (kw_mlir_region){0});
        return;
    }
    kw_mlir_parse_region(p);
    if (draft->regions.items[0].first->argument_count != input_count)
        kw_mlir_error_at(p, draft->at, "a function with a body must name all of its arguments");
}

static void parse_return(kw_mlir_parser *p)
{
    kw_mlir_parse_format(p, "attrs %* attrs");
    kw_mlir_parse_operand_types(p);
}

const kw_mlir_syntax kw_mlir_builtin_syntax[] = {
    {"builtin.module", NULL, parse_module},
    {"func.func util.func", NULL, parse_function},
    {"func.return util.return", NULL, parse_return},
    {"func.call util.call", "$callee ( %* ) attrs : signature", NULL},
    {"builtin.unrealized_conversion_cast", "[? %* : types ?] to results attrs", NULL},
    {0}};
