/* Reading types. A type is known by the addresses and numbers that it is made of. */
#include "import/mlir/syntax/reader.h"

#include <stdio.h>

/* Aliases could otherwise double a type's text with each line. */
enum {
    LONGEST_TYPE = 1 << 24
};

static void append(kw_text *text, const char *string)
{
    kw_text_append(text, string, strlen(string));
}

static void print_members(kw_mlir_parser *p, const kw_mlir_type *const *members, int count)
{
    for (int i = 0; i < count; i++) {
        append(&p->text, i ? ", " : "");
        append(&p->text, members[i]->text);
        if (p->text.size > LONGEST_TYPE)
            kw_mlir_syntax_error(p, "the type before this is longer than %d bytes", LONGEST_TYPE);
    }
}

static void print_function(kw_mlir_parser *p, const kw_mlir_type *type)
{
    const kw_mlir_type *const *results = type->members + type->count;
    bool is_bare = type->result_count == 1 && results[0]->kind != KW_MLIR_TYPE_FUNCTION;
    append(&p->text, "(");
    print_members(p, type->members, type->count);
    append(&p->text, is_bare ? ") -> " : ") -> (");
    print_members(p, results, type->result_count);
    append(&p->text, is_bare ? "" : ")");
}

/* `tail` is what follows the element type: an encoding, a layout, a memory space. */
static void print_compound(kw_mlir_parser *p, const kw_mlir_type *type, const char *tail)
{
    kw_print(&p->text, "%s<%s", type->name, type->rank < 0 ? "*x" : "");
    for (int i = 0; i < type->rank; i++) {
        if (type->dims[i] == KW_MLIR_DYNAMIC)
            append(&p->text, "?x");
        else
            kw_print(&p->text, "%" PRId64 "x", type->dims[i]);
    }
    print_members(p, type->element ? &type->element : type->members,
                  type->element ? 1 : type->count);
    kw_print(&p->text, "%s>", tail);
}

static const kw_mlir_type *remember(kw_mlir_parser *p, const kw_mlir_type *type)
{
    kw_mlir_type *kept = memcpy(kw_mlir_allocate(p, sizeof *kept), type, sizeof *kept);
    kept->body = type->body ? type->body : "";
    return kept;
}

static const kw_mlir_type *intern_compound(kw_mlir_parser *p, kw_mlir_type type, const char *tail)
{
    size_t dims_size = (size_t)kw_max64(type.rank, 0) * sizeof *type.dims;
    size_t members_size = (size_t)(type.count + type.result_count) * sizeof *type.members;
    /* Its first byte is 0, which tells it from the key of a type that has a name. */
    int64_t head[] = {(int64_t)type.kind << 8, type.rank, type.count, (intptr_t)type.element};
    p->word.size = 0;
    kw_text_append(&p->word, head, sizeof head);
    kw_text_append(&p->word, type.dims, dims_size);
    kw_text_append(&p->word, type.members, members_size);
    append(&p->word, tail);
    const kw_mlir_type *known = kw_map_get_bytes(&p->types, p->word.data, p->word.size);
    if (known)
        return known;
    type.dims = kw_mlir_share(p, type.dims, dims_size);
    type.members = kw_mlir_share(p, type.members, members_size);
    p->text.size = 0;
    if (type.kind == KW_MLIR_TYPE_FUNCTION)
        print_function(p, &type);
    else
        print_compound(p, &type, tail);
    type.text = kw_mlir_share(p, p->text.data, p->text.size + 1);
    known = remember(p, &type);
    kw_map_put_bytes(&p->types, p->word.data, p->word.size, known);
    return known;
}

static const kw_mlir_type *const *pop_members(kw_mlir_parser *p, int base)
{
    bool is_empty = p->pointers.count == base;
    p->pointers.count = base;
    return is_empty ? NULL : (const kw_mlir_type *const *)p->pointers.items + base;
}

const kw_mlir_type *kw_mlir_pop_function(kw_mlir_parser *p, int base, int input_count)
{
    kw_mlir_type type = {KW_MLIR_TYPE_FUNCTION, .name = "function", .count = input_count,
                         .result_count = p->pointers.count - base - input_count};
    type.members = pop_members(p, base);
    return intern_compound(p, type, "");
}

static void push_type(kw_mlir_parser *p)
{
    const void *type = kw_mlir_parse_type(p);
    KW_PUSH(p->scratch, p->pointers, type);
}

static int push_types(kw_mlir_parser *p, const char *opener, const char *closer)
{
    int count = 0;
    for (kw_mlir_open(p, opener); kw_mlir_more(p, closer, count); count++)
        push_type(p);
    return count;
}

int kw_mlir_push_signature(kw_mlir_parser *p)
{
    int input_count = push_types(p, "(", ")");
    kw_mlir_expect(p, "->");
    if (kw_mlir_peek(p, "("))
        push_types(p, "(", ")");
    else
        push_type(p);
    return input_count;
}

int64_t kw_mlir_parse_dimension(kw_mlir_parser *p)
{
    if (kw_mlir_accept(p, "?"))
        return KW_MLIR_DYNAMIC;
    const char *start = p->at;
    int64_t size = 0;
    for (; p->at < p->end && kw_mlir_is_digit(*p->at); p->at++) {
        if (__builtin_mul_overflow(size, 10, &size) ||
            __builtin_add_overflow(size, *p->at - '0', &size))
            kw_mlir_error_at(p, start, "the dimension does not fit in 64 bits");
    }
    return size;
}

static void expect_times(kw_mlir_parser *p)
{
    if (kw_mlir_next(p) != 'x')
        kw_mlir_expected(p, "'x' after a dimension");
    p->at++;
}

/* Reads the attributes that follow an element type, and returns their text. */
static const char *parse_tail(kw_mlir_parser *p, kw_mlir_type *type)
{
    const kw_mlir_attribute *parts[2];
    int count = 0;
    for (; count < KW_COUNT(parts) && kw_mlir_accept(p, ","); count++) {
        if (kw_mlir_accept(p, "offset")) {
            /* The spelling until 2022 of strided<[...], offset: N>. */
            kw_mlir_expect(p, ":");
            kw_mlir_next(p);
            const char *offset = p->at;
            if (!kw_mlir_accept(p, "?"))
                kw_mlir_parse_integer(p);
            int offset_size = (int)(p->at - offset);
            kw_mlir_parse_format(p, ", strides :");
            kw_mlir_span strides = kw_mlir_skip_group(p);
            parts[count] = kw_mlir_make_other(p, "strided",
                                              kw_format(p->scratch, "[%.*s], offset: %.*s",
                                                        (int)(strides.end - strides.start),
                                                        strides.start, offset_size, offset));
        } else {
            parts[count] = kw_mlir_parse_attribute(p);
        }
    }
    if (!count)
        return "";
    if (type->kind != KW_MLIR_TYPE_MEMREF || parts[0]->kind == KW_MLIR_AFFINE_MAP ||
        (parts[0]->kind == KW_MLIR_OTHER && !strcmp(parts[0]->other->name, "strided")))
        type->layout = parts[0];
    p->text.size = 0;
    for (int i = 0; i < count; i++) {
        append(&p->text, ", ");
        kw_mlir_print_attribute(&p->text, parts[i]);
    }
    return kw_mlir_share(p, p->text.data, p->text.size + 1);
}

static const kw_mlir_type *parse_shaped(kw_mlir_parser *p, kw_mlir_type type)
{
    int base = p->integers.count;
    kw_mlir_open(p, "<");
    if (kw_mlir_accept(p, "*")) {
        type.rank = -1;
        expect_times(p);
    }
    while (type.rank >= 0 && (kw_mlir_next(p) == '?' || kw_mlir_is_digit(kw_mlir_next(p)))) {
        int64_t size = kw_mlir_parse_dimension(p);
        KW_PUSH(p->scratch, p->integers, size);
        type.rank++;
        expect_times(p);
    }
    if (kw_mlir_next(p) == '-')
        kw_mlir_syntax_error(p, "a dimension cannot be negative; write '?' for an unknown one");
    type.element = kw_mlir_parse_type(p);
    const char *tail = parse_tail(p, &type);
    kw_mlir_close(p, ">");
    type.dims = type.rank > 0 ? p->integers.items + base : NULL;
    p->integers.count = base;
    return intern_compound(p, type, tail);
}

/* The number in i32 or f8E5M2, or 0. `*at` moves past it. */
static int scan_width(const char **at, const char *end)
{
    int64_t bits = 0;
    for (; *at < end && kw_mlir_is_digit(**at); ++*at)
        bits = kw_min64(bits * 10 + (**at - '0'), 1 << 24);
    return bits < 1 << 24 ? (int)bits : 0;
}

static bool describe_scalar(kw_mlir_span word, kw_mlir_type *out_type)
{
    static const struct {
        const char *name;
        kw_mlir_type_kind kind;
        int bits;
    } named[] = {{"index", KW_MLIR_TYPE_INDEX, 64}, {"none", KW_MLIR_TYPE_NONE, 0},
                 {"f16", KW_MLIR_TYPE_FLOAT, 16},   {"bf16", KW_MLIR_TYPE_FLOAT, 16},
                 {"tf32", KW_MLIR_TYPE_FLOAT, 19},  {"f32", KW_MLIR_TYPE_FLOAT, 32},
                 {"f64", KW_MLIR_TYPE_FLOAT, 64},   {"f80", KW_MLIR_TYPE_FLOAT, 80},
                 {"f128", KW_MLIR_TYPE_FLOAT, 128}};
    for (int i = 0; i < KW_COUNT(named); i++) {
        *out_type = (kw_mlir_type){named[i].kind, .bits = named[i].bits};
        if (kw_mlir_span_is(word, named[i].name))
            return true;
    }
    const char *at = word.start;
    if (word.end - at < 2)
        return false;
    *out_type = (kw_mlir_type){*at == 'f' ? KW_MLIR_TYPE_FLOAT : KW_MLIR_TYPE_INTEGER,
                               .is_signed = *at == 's', .is_unsigned = *at == 'u'};
    at += out_type->is_signed || out_type->is_unsigned;
    char letter = *at++;
    out_type->bits = scan_width(&at, word.end);
    if (out_type->kind == KW_MLIR_TYPE_FLOAT)
        return out_type->bits && out_type->bits <= 8 && at < word.end && *at == 'E';
    return letter == 'i' && out_type->bits && at == word.end;
}

/* !quant.uniform<i8:f32, ...> is stored as i8, and <u8:f32, ...> as ui8. */
static const kw_mlir_type *quantized_storage(kw_mlir_parser *p, kw_mlir_span body)
{
    const char *at = kw_mlir_scan_blank(body.start, body.end);
    bool is_unsigned = at < body.end && *at == 'u';
    while (at < body.end && (*at == 'u' || *at == 's' || *at == 'i'))
        at++;
    int bits = scan_width(&at, body.end);
    char name[32];
    snprintf(name, sizeof name, "%si%d", is_unsigned ? "u" : "", bits);
    return bits ? kw_mlir_make_type(p, name) : NULL;
}

static const kw_mlir_type *intern_named(kw_mlir_parser *p, kw_mlir_span text, kw_mlir_type type)
{
    type.text = kw_mlir_share_span(p, text);
    type.name = type.name ? type.name : type.text;
    const kw_mlir_type *kept = remember(p, &type);
    kw_map_put_bytes(&p->types, text.start, (size_t)(text.end - text.start), kept);
    return kept;
}

/* A type that is kept as its text: a dialect's, or a vector with scalable dimensions. */
static const kw_mlir_type *parse_verbatim(kw_mlir_parser *p, kw_mlir_span name)
{
    const char *start = p->at;
    kw_mlir_span body = {name.end, name.end};
    p->at = name.end;
    if (p->at < p->end && *p->at == '<')
        body = kw_mlir_skip_group(p);
    const kw_mlir_type *known = kw_map_get_bytes(&p->types, start, (size_t)(p->at - start));
    if (known)
        return known;
    kw_mlir_type type = {KW_MLIR_TYPE_DIALECT, .name = kw_mlir_share_span(p, name),
                         .body = kw_mlir_share_span(p, body)};
    if (kw_mlir_starts(name.start, name.end, "quant."))
        type.element = quantized_storage(p, body);
    kw_mlir_describe_torch(p, name.end, &type);
    return intern_named(p, (kw_mlir_span){start, p->at}, type);
}

static const kw_mlir_type *parse_dialect_type(kw_mlir_parser *p)
{
    kw_mlir_span name = {p->at, kw_mlir_scan_name(p->at, p->end)};
    size_t size = (size_t)(name.end - name.start);
    if (!size)
        kw_mlir_expected(p, "a name after '!'");
    if (memchr(name.start, '.', size) || kw_mlir_starts(name.end, p->end, "<"))
        return parse_verbatim(p, (kw_mlir_span){name.start + 1, name.end});
    const kw_mlir_type *type = kw_mlir_use_alias(p, name);
    if (!type)
        kw_mlir_syntax_error(p, "the type alias %.*s is not defined", (int)size, name.start);
    p->at = name.end;
    return type;
}

static const struct {
    const char *name;
    kw_mlir_type_kind kind;
} compounds[] = {{"tensor", KW_MLIR_TYPE_TENSOR},
                 {"memref", KW_MLIR_TYPE_MEMREF},
                 {"vector", KW_MLIR_TYPE_VECTOR},
                 {"complex", KW_MLIR_TYPE_COMPLEX},
                 {"tuple", KW_MLIR_TYPE_TUPLE}};

static int find_compound(kw_mlir_span word)
{
    for (int i = 0; i < KW_COUNT(compounds); i++) {
        if (kw_mlir_span_is(word, compounds[i].name))
            return i;
    }
    return -1;
}

static bool is_scalable(const char *at, const char *end)
{
    while (at < end && (kw_mlir_is_digit(*at) || *at == '<' || *at == 'x'))
        at++;
    return at < end && *at == '[';
}

const kw_mlir_type *kw_mlir_parse_type(kw_mlir_parser *parser)
{
    kw_mlir_parser *p = parser;
    int base = p->pointers.count;
    if (kw_mlir_next(p) == '!')
        return parse_dialect_type(p);
    if (kw_mlir_next(p) == '(')
        return kw_mlir_pop_function(p, base, kw_mlir_push_signature(p));
    kw_mlir_span word = kw_mlir_peek_word(p);
    int compound = find_compound(word);
    kw_mlir_type type;
    if (compound < 0) {
        const kw_mlir_type *known =
            kw_map_get_bytes(&p->types, word.start, (size_t)(word.end - word.start));
        if (!known && !describe_scalar(word, &type))
            kw_mlir_expected(p, "a type");
        p->at = word.end;
        return known ? known : intern_named(p, word, type);
    }
    type = (kw_mlir_type){compounds[compound].kind, .name = compounds[compound].name};
    if (type.kind == KW_MLIR_TYPE_VECTOR && is_scalable(word.end, p->end))
        return parse_verbatim(p, word);
    p->at = word.end;
    if (type.kind != KW_MLIR_TYPE_TUPLE)
        return parse_shaped(p, type);
    type.count = push_types(p, "<", ">");
    type.members = pop_members(p, base);
    return intern_compound(p, type, "");
}

bool kw_mlir_peek_type(kw_mlir_parser *p)
{
    kw_mlir_type type;
    kw_mlir_span word = kw_mlir_peek_word(p);
    return kw_mlir_next(p) == '!' || kw_mlir_next(p) == '(' || find_compound(word) >= 0 ||
           describe_scalar(word, &type);
}

const kw_mlir_type *kw_mlir_make_type(kw_mlir_parser *parser, const char *text)
{
    const char *at = parser->at, *end = parser->end;
    parser->at = text;
    parser->end = text + strlen(text);
    const kw_mlir_type *type = kw_mlir_parse_type(parser);
    parser->at = at;
    parser->end = end;
    return type;
}

const kw_mlir_type *kw_mlir_make_like(kw_mlir_parser *parser, const kw_mlir_type *shaped,
                                      const kw_mlir_type *element)
{
    if (shaped->kind != KW_MLIR_TYPE_TENSOR && shaped->kind != KW_MLIR_TYPE_MEMREF &&
        shaped->kind != KW_MLIR_TYPE_VECTOR)
        return element;
    kw_mlir_type type = *shaped;
    type.element = element;
    type.layout = NULL;
    return intern_compound(parser, type, "");
}
