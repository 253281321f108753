/* Taking tokens from the parser's text, and failing. */
#include "import/mlir/syntax/reader.h"

#include <stdio.h>

static bool is_split(const char *comment, const char *end)
{
    while (end > comment && kw_mlir_is_space(end[-1]))
        end--;
    return kw_mlir_span_is((kw_mlir_span){comment, end}, "// -----");
}

char kw_mlir_next(kw_mlir_parser *p)
{
    const char *at = p->at;
    bool splits = false;
    while (at < p->end) {
        if (kw_mlir_is_space(*at)) {
            at++;
            continue;
        }
        if (*at != '/' || !kw_mlir_starts(at, p->end, "//"))
            break;
        const char *comment = at;
        at = kw_mlir_scan_line(at, p->end);
        if (is_split(comment, at)) {
            p->split = comment;
            splits = true;
        }
    }
    if (splits)
        p->after_split = at;
    p->at = at;
    return at < p->end ? *at : '\0';
}

static void record(kw_mlir_parser *p, const char *at, const char *format, va_list arguments)
{
    if (p->diag)
        kw_mlir_vfail(p->file, at, p->diag, KW_INVALID_MODEL, format, arguments);
}

void kw_mlir_error_at(kw_mlir_parser *p, const char *at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(p, at, format, arguments);
    va_end(arguments);
    longjmp(*p->escape, 1);
}

void kw_mlir_syntax_error(kw_mlir_parser *parser, const char *format, ...)
{
    kw_mlir_next(parser);
    va_list arguments;
    va_start(arguments, format);
    record(parser, parser->at, format, arguments);
    va_end(arguments);
    longjmp(*parser->escape, 1);
}

void kw_mlir_expected(kw_mlir_parser *p, const char *what)
{
    kw_mlir_next(p);
    const char *name = kw_mlir_current(p)->name;
    kw_mlir_error_at(p, p->at, "expected %s%s%.100s%s", what, name ? " in " : "", name ? name : "",
                     p->at == p->end ? ", but the file ends; is it cut short?" : "");
}

bool kw_mlir_try(kw_mlir_parser *p, void (*parse)(kw_mlir_parser *))
{
    jmp_buf here;
    jmp_buf *const outer = p->escape;
    kw_diag *const diag = p->diag;
    const char *const at = p->at, *const end = p->end;
    const int brackets = p->brackets, pointers = p->pointers.count;
    const int integers = p->integers.count, entries = p->entries.count;
    if (setjmp(here)) {
        p->escape = outer;
        p->diag = diag;
        p->at = at;
        p->end = end;
        p->brackets = brackets;
        p->pointers.count = pointers;
        p->integers.count = integers;
        p->entries.count = entries;
        return false;
    }
    p->escape = &here;
    p->diag = NULL;
    parse(p);
    p->escape = outer;
    p->diag = diag;
    return true;
}

bool kw_mlir_peek_span(kw_mlir_parser *p, kw_mlir_span token)
{
    ptrdiff_t size = token.end - token.start;
    if (kw_mlir_next(p) != *token.start || p->end - p->at < size ||
        memcmp(p->at, token.start, (size_t)size))
        return false;
    return !kw_mlir_is_word_part(token.end[-1]) || p->at + size == p->end ||
           !kw_mlir_is_word_part(p->at[size]);
}

bool kw_mlir_peek(kw_mlir_parser *parser, const char *token)
{
    return kw_mlir_next(parser) == *token &&
           kw_mlir_peek_span(parser, (kw_mlir_span){token, token + strlen(token)});
}

bool kw_mlir_accept(kw_mlir_parser *parser, const char *token)
{
    if (!kw_mlir_peek(parser, token))
        return false;
    parser->at += strlen(token);
    return true;
}

void kw_mlir_expect(kw_mlir_parser *parser, const char *token)
{
    if (kw_mlir_accept(parser, token))
        return;
    char quoted[80];
    snprintf(quoted, sizeof quoted, "'%s'", token);
    kw_mlir_expected(parser, quoted);
}

void kw_mlir_open(kw_mlir_parser *p, const char *bracket)
{
    if (p->brackets == KW_MLIR_MAX_BRACKETS)
        kw_mlir_syntax_error(p, "brackets nest more than %d deep", KW_MLIR_MAX_BRACKETS);
    kw_mlir_expect(p, bracket);
    if (++p->brackets > p->deepest)
        p->deepest = p->brackets;
}

void kw_mlir_close(kw_mlir_parser *p, const char *bracket)
{
    kw_mlir_expect(p, bracket);
    p->brackets--;
}

bool kw_mlir_more(kw_mlir_parser *p, const char *closer, int count)
{
    if (kw_mlir_peek(p, closer)) {
        kw_mlir_close(p, closer);
        return false;
    }
    if (count && !kw_mlir_accept(p, ",")) {
        char choice[32];
        snprintf(choice, sizeof choice, "',' or '%s'", closer);
        kw_mlir_expected(p, choice);
    }
    return true;
}

kw_mlir_span kw_mlir_skip_group(kw_mlir_parser *p)
{
    char bracket = kw_mlir_next(p);
    if (!bracket || !strchr("([{<", bracket))
        kw_mlir_expected(p, "a bracket");
    const char *start = p->at, *end = kw_mlir_scan_group(start, p->end);
    if (!end)
        kw_mlir_error_at(p, start,
                         "this '%c' is not closed, or brackets in it nest more than %d deep",
                         bracket, KW_MLIR_MAX_BRACKETS);
    p->at = end;
    return (kw_mlir_span){start + 1, end - 1};
}

const char *kw_mlir_skip_location(kw_mlir_parser *p)
{
    if (!kw_mlir_accept(p, "loc"))
        return NULL;
    const char *start = p->at - 3;
    kw_mlir_skip_group(p);
    return start;
}

kw_mlir_span kw_mlir_peek_word(kw_mlir_parser *p)
{
    kw_mlir_next(p);
    return (kw_mlir_span){p->at, kw_mlir_scan_word(p->at, p->end)};
}

const char *kw_mlir_parse_keyword(kw_mlir_parser *parser)
{
    kw_mlir_span word = kw_mlir_peek_word(parser);
    if (word.start == word.end)
        kw_mlir_expected(parser, "a name");
    parser->at = word.end;
    return kw_mlir_share_span(parser, word);
}

int64_t kw_mlir_parse_integer(kw_mlir_parser *parser)
{
    kw_mlir_number number;
    kw_mlir_next(parser);
    if (!kw_mlir_scan_number(parser->at, parser->end, &number))
        kw_mlir_expected(parser, "an integer");
    int64_t value = 0;
    const char *problem = kw_mlir_store_number(&number, parser->i64, &value);
    if (problem)
        kw_mlir_syntax_error(parser, "%s", problem);
    parser->at = number.span.end;
    return value;
}

/* Appends the character of the escape at `at`, and returns the escape's end. */
static const char *unescape(kw_mlir_parser *p, const char *at)
{
    char c = at[1] == 'n' ? '\n' : at[1] == 't' ? '\t' : at[1];
    bool is_byte = kw_mlir_hex_digit(at[1]) >= 0 && kw_mlir_hex_digit(at[2]) >= 0;
    if (is_byte)
        c = (char)(16 * kw_mlir_hex_digit(at[1]) + kw_mlir_hex_digit(at[2]));
    else if (!at[1] || !strchr("nt\"\\", at[1]))
        kw_mlir_error_at(p, at, "unknown escape in a string; write a backslash as \\\\");
    kw_text_append(&p->text, &c, 1);
    return at + 2 + is_byte;
}

const kw_mlir_attribute *kw_mlir_parse_string(kw_mlir_parser *p)
{
    if (kw_mlir_next(p) != '"')
        kw_mlir_expected(p, "a string");
    const char *end = kw_mlir_scan_string(p->at, p->end);
    if (!end || end - p->at > INT32_MAX)
        kw_mlir_syntax_error(p, "this string is not closed on its line");
    const char *at = p->at + 1, *text = at;
    size_t size = (size_t)(end - 1 - at);
    if (memchr(at, '\\', size)) {
        p->text.size = 0;
        while (at < end - 1) {
            if (*at == '\\')
                at = unescape(p, at);
            else
                kw_text_append(&p->text, at++, 1);
        }
        text = p->text.data;
        size = p->text.size;
    }
    p->at = end;
    text = kw_mlir_share_span(p, (kw_mlir_span){text, text + size});
    return kw_mlir_make(p, (kw_mlir_attribute){KW_MLIR_STRING, (int)size, .text = text});
}

const char *kw_mlir_parse_key(kw_mlir_parser *p)
{
    return kw_mlir_next(p) == '"' ? kw_mlir_parse_string(p)->text : kw_mlir_parse_keyword(p);
}
