/* The custom syntax of TOSA, from 2023 on. Earlier files are in generic form. */
#include "import/mlir/syntax/reader.h"

/* Custom syntax writes an enumerator bare where generic form has #tosa.kind<...>. Before those
 * attributes existed the same values were quoted strings, which stay strings. */
static void wrap_enumerators(kw_mlir_parser *p)
{
    static const char *const kinds[][2] = {{"rounding_mode", "tosa.rounding_mode"},
                                           {"nan_mode", "tosa.nan_mode"},
                                           {"mode", "tosa.resize_mode"},
                                           {"block_size", "tosa.block_size"}};
    kw_mlir_draft *draft = kw_mlir_current(p);
    KW_EACH (entry, draft->attributes) {
        for (int i = 0; i < KW_COUNT(kinds) && entry->value->kind == KW_MLIR_STRING; i++) {
            if (strcmp(entry->name, kinds[i][0]))
                continue;
            const char *text = entry->value->text;
            const char *at = memmem(draft->at, (size_t)(p->at - draft->at), text, strlen(text));
            if (at && at > draft->at && at[-1] != '"')
                entry->value = kw_mlir_make_other(p, kinds[i][1], text);
        }
    }
}

/* Integers stand bare in a clause, and get the type that they have in generic form. */
static const kw_mlir_attribute *parse_clause_value(kw_mlir_parser *p, const char *name)
{
    kw_mlir_attribute value = *kw_mlir_parse_attribute(p);
    if (value.kind == KW_MLIR_INTEGER && !strcmp(name, "axis"))
        value.type = kw_mlir_make_type(p, "i32");
    bool holds_integers = value.kind == KW_MLIR_LIST;
    for (int i = 0; holds_integers && i < value.count; i++)
        holds_integers = value.items[i]->kind == KW_MLIR_INTEGER;
    if (holds_integers)
        value.type = kw_mlir_make_type(p, strcmp(name, "perms") ? "i64" : "i32");
    return kw_mlir_make(p, value);
}

/* After MLIR 22, attributes are clauses: stride([1, 1]) acc_type(f32) nan_mode<IGNORE>. */
static void parse_operation(kw_mlir_parser *p)
{
    for (kw_mlir_span word; word = kw_mlir_peek_word(p), word.start != word.end;) {
        if (kw_mlir_peek(p, "attributes"))
            break;
        const char *name = kw_mlir_parse_keyword(p);
        bool is_enumerator = kw_mlir_accept(p, "<");
        if (!is_enumerator)
            kw_mlir_expect(p, "(");
        kw_mlir_add_attribute(p, name,
                              is_enumerator ? kw_mlir_make_string(p, kw_mlir_parse_keyword(p))
                                            : parse_clause_value(p, name));
        kw_mlir_expect(p, is_enumerator ? ">" : ")");
    }
    kw_mlir_parse_format(p, "attrs : signature");
    wrap_enumerators(p);
}

static void parse_while(kw_mlir_parser *p)
{
    kw_mlir_parse_assignments(p);
    kw_mlir_parse_format(p, ": signature region do region [? attributes attrs ?]");
}

/* %c -> (types) {...} else {...}, and later %c (bindings) : type (types) -> types {...} ... */
static void parse_if(kw_mlir_parser *p)
{
    kw_mlir_draft *draft = kw_mlir_current(p);
    kw_mlir_parse_assignments(p);
    kw_mlir_parse_format(p, "[? : type ?]");
    if (kw_mlir_peek(p, "("))
        kw_mlir_parse_signature(p, 1);
    else
        kw_mlir_parse_format(p, "[? -> results ?]");
    int count = draft->arguments.count;
    const kw_mlir_pending *arguments =
        count ? KW_CLONE(p->scratch, draft->arguments.items, count) : NULL;
    kw_mlir_parse_region(p);
    if (kw_mlir_accept(p, "else")) {
        for (int i = 0; i < count; i++)
            KW_PUSH(p->scratch, draft->arguments, arguments[i]);
        kw_mlir_parse_region(p);
    } else {
        KW_PUSH(p->scratch, draft->regions, (kw_mlir_region){0});
    }
    kw_mlir_parse_format(p, "attrs");
}

static void parse_variable_name(kw_mlir_parser *p)
{
    kw_mlir_add_attribute(p, "name", kw_mlir_make_string(p, kw_mlir_parse_symbol(p)->text));
}

static void parse_variable(kw_mlir_parser *p)
{
    parse_variable_name(p);
    kw_mlir_parse_format(p, "attrs [? = $initial_value ?] [? : $type ?]");
}

static void parse_variable_read(kw_mlir_parser *p)
{
    parse_variable_name(p);
    kw_mlir_parse_format(p, "attrs : result");
}

static void parse_variable_write(kw_mlir_parser *p)
{
    parse_variable_name(p);
    kw_mlir_parse_format(p, "attrs , % : type");
}

const kw_mlir_syntax kw_mlir_tosa_syntax[] = {
    {"tosa.*", "%*", parse_operation},
    {"tosa.yield", "%* attrs", kw_mlir_parse_operand_types},
    {"tosa.cond_if", "%", parse_if},
    {"tosa.while_loop", NULL, parse_while},
    {"tosa.variable", NULL, parse_variable},
    {"tosa.variable.read tosa.variable_read", NULL, parse_variable_read},
    {"tosa.variable.write tosa.variable_write", NULL, parse_variable_write},
    {0}};
