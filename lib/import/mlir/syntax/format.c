/* Reading an operation by a format, as parser.h describes them. */
#include "import/mlir/syntax/reader.h"

#include <stdlib.h>

static kw_mlir_span next_item(const char *format)
{
    while (*format == ' ')
        format++;
    kw_mlir_span item = {format, format};
    while (*item.end && *item.end != ' ')
        item.end++;
    return item;
}

static void add_segment(kw_mlir_parser *p, int count)
{
    KW_PUSH(p->scratch, kw_mlir_current(p)->segments, count);
}

static const kw_mlir_attribute *parse_mixed_list(kw_mlir_parser *p)
{
    bool is_round = kw_mlir_peek(p, "(");
    int base = p->integers.count, count = 0, operands = kw_mlir_operands_so_far(p);
    for (kw_mlir_open(p, is_round ? "(" : "["); kw_mlir_more(p, is_round ? ")" : "]", count);
         count++) {
        int64_t value = KW_MLIR_DYNAMIC;
        if (kw_mlir_next(p) == '%')
            kw_mlir_add_operand(p, kw_mlir_parse_value(p));
        else
            value = kw_mlir_parse_integer(p);
        KW_PUSH(p->scratch, p->integers, value);
    }
    add_segment(p, kw_mlir_operands_so_far(p) - operands);
    p->integers.count = base;
    return kw_mlir_make_integers(p, count ? p->integers.items + base : NULL, count);
}

static const kw_mlir_attribute *parse_typed_value(kw_mlir_parser *p)
{
    kw_mlir_next(p);
    const char *start = p->at;
    const kw_mlir_attribute *value = kw_mlir_parse_attribute(p);
    const kw_mlir_type *type = value->type;
    if (kw_mlir_accept(p, ":")) {
        type = kw_mlir_parse_type(p);
    } else if (!type && value->kind == KW_MLIR_OTHER) {
        /* The attribute's text ends with its type. */
        const char *colon = memrchr(start, ':', (size_t)(p->at - start)), *end = p->at;
        p->at = colon ? colon + 1 : end;
        type = kw_mlir_parse_type(p);
    }
    if (!type)
        kw_mlir_expected(p, "':' and the value's type");
    kw_mlir_add_result(p, type);
    return value;
}

/* $name, or $name:kind. */
static void parse_named(kw_mlir_parser *p, kw_mlir_span item)
{
    const char *colon = memchr(item.start, ':', (size_t)(item.end - item.start));
    kw_mlir_span kind = {colon ? colon + 1 : item.end, item.end};
    const kw_mlir_attribute *value =
        kw_mlir_span_is(kind, "word")    ? kw_mlir_make_string(p, kw_mlir_parse_key(p))
        : kw_mlir_span_is(kind, "int")   ? kw_mlir_make_integer(p, kw_mlir_parse_integer(p))
        : kw_mlir_span_is(kind, "list")  ? parse_mixed_list(p)
        : kw_mlir_span_is(kind, "unit")  ? p->unit
        : kw_mlir_span_is(kind, "value") ? parse_typed_value(p)
                                         : kw_mlir_parse_attribute(p);
    kw_mlir_span name = {item.start + 1, colon ? colon : item.end};
    kw_mlir_add_attribute(p, kw_mlir_share_span(p, name), value);
}

static bool peek_dictionary(kw_mlir_parser *p)
{
    return kw_mlir_next(p) == '{' && kw_mlir_opens_dictionary(p->at, p->end);
}

static void parse_attributes(kw_mlir_parser *p)
{
    if (kw_mlir_peek(p, "<{")) {
        p->at++;
        kw_mlir_add_attributes(p, kw_mlir_parse_dictionary(p));
        kw_mlir_expect(p, ">");
    }
    if (kw_mlir_accept(p, "attributes") || peek_dictionary(p))
        kw_mlir_add_attributes(p, kw_mlir_parse_dictionary(p));
}

static void parse_operand(kw_mlir_parser *p)
{
    kw_mlir_add_operand(p, kw_mlir_parse_value(p));
    add_segment(p, 1);
}

static void parse_operands(kw_mlir_parser *p)
{
    add_segment(p, kw_mlir_parse_operands(p));
}

static void drop_type(kw_mlir_parser *p)
{
    kw_mlir_parse_type(p);
}

static void drop_types(kw_mlir_parser *p)
{
    do
        kw_mlir_parse_type(p);
    while (kw_mlir_accept(p, ","));
}

static void parse_result(kw_mlir_parser *p)
{
    kw_mlir_add_result(p, kw_mlir_parse_type(p));
}

static void parse_results(kw_mlir_parser *p)
{
    if (kw_mlir_peek(p, "(")) {
        kw_mlir_open(p, "(");
        for (int i = 0; kw_mlir_more(p, ")", i); i++)
            parse_result(p);
        return;
    }
    do
        parse_result(p);
    while (kw_mlir_accept(p, ","));
}

static void parse_signature(kw_mlir_parser *p)
{
    kw_mlir_parse_signature(p, 0);
}

static void set_segments(kw_mlir_parser *p)
{
    const kw_mlir_draft *draft = kw_mlir_current(p);
    kw_mlir_add_attribute(
        p, "operandSegmentSizes",
        kw_mlir_make_array(p, p->i32, draft->segments.items, draft->segments.count));
}

static void add_known_result(kw_mlir_parser *p, kw_mlir_span source)
{
    if (kw_mlir_is_letter(*source.start) || *source.start == '!')
        kw_mlir_add_result(p, kw_mlir_make_type(p, kw_mlir_share_span(p, source)));
    else
        kw_mlir_add_result(p, kw_mlir_operand_so_far(p, (int)strtol(source.start, NULL, 10))->type);
}

static kw_mlir_span unquote(kw_mlir_span item)
{
    return *item.start == '`' ? (kw_mlir_span){item.start + 1, item.end - 1} : item;
}

static bool is_present(kw_mlir_parser *p, kw_mlir_span item)
{
    char next = kw_mlir_next(p);
    if (*item.start == '%')
        return kw_mlir_peek_operand(p);
    if (kw_mlir_span_is(item, "region"))
        return next == '{' && (!peek_dictionary(p) || kw_mlir_peek(p, "{}"));
    if (*item.start != '$')
        return kw_mlir_peek_span(p, unquote(item));
    if (kw_mlir_span_ends(item, ":list"))
        return next == '[' || next == '(';
    kw_mlir_span word = kw_mlir_peek_word(p);
    if (word.start < word.end) /* unless it is the name of the next operation */
        return !memchr(word.start, '.', (size_t)(word.end - word.start)) &&
               !kw_mlir_span_is(word, "return") && !kw_mlir_span_is(word, "loc");
    return next && (kw_mlir_is_digit(next) || strchr("\"@#[", next) ||
                    (next == '-' && !kw_mlir_peek(p, "->")));
}

/* Passes over an absent group, whose operands are empty segments. Returns its end. */
static const char *skip_group(kw_mlir_parser *p, const char *format)
{
    for (int depth = 1; depth;) {
        kw_mlir_span item = next_item(format);
        assert(*item.start && "a format's [? has no ?]");
        depth += kw_mlir_span_is(item, "[?") - kw_mlir_span_is(item, "?]");
        if (*item.start == '%' || kw_mlir_span_ends(item, ":list"))
            add_segment(p, 0);
        format = item.end;
    }
    return format;
}

static void parse_item(kw_mlir_parser *p, kw_mlir_span item)
{
    static const struct {
        const char *name;
        void (*parse)(kw_mlir_parser *);
    } directives[] = {{"%", parse_operand},
                      {"%*", parse_operands},
                      {"attrs", parse_attributes},
                      {"type", drop_type},
                      {"types", drop_types},
                      {"result", parse_result},
                      {"results", parse_results},
                      {"signature", parse_signature},
                      {"region", kw_mlir_parse_region},
                      {"segments", set_segments}};
    for (int i = 0; i < KW_COUNT(directives); i++) {
        if (*item.start == *directives[i].name && kw_mlir_span_is(item, directives[i].name)) {
            directives[i].parse(p);
            return;
        }
    }
    kw_mlir_span literal = unquote(item);
    if (*item.start == '$')
        parse_named(p, item);
    else if (kw_mlir_starts(item.start, item.end, "result="))
        add_known_result(p, (kw_mlir_span){item.start + strlen("result="), item.end});
    else if (kw_mlir_peek_span(p, literal))
        p->at += literal.end - literal.start;
    else
        kw_mlir_expect(p, kw_mlir_share_span(p, literal));
}

void kw_mlir_parse_format(kw_mlir_parser *parser, const char *format)
{
    for (kw_mlir_span item; *(item = next_item(format)).start;) {
        format = item.end;
        if (kw_mlir_span_is(item, "[?")) {
            if (!is_present(parser, next_item(format)))
                format = skip_group(parser, format);
        } else if (!kw_mlir_span_is(item, "?]")) {
            parse_item(parser, item);
        }
    }
}
