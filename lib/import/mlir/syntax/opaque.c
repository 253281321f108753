/* Passing over an operation whose custom syntax is unknown, so that it can be named as unsupported
 * along with the others, or printed again. It ends where a line starts another operation. */
#include "import/mlir/syntax/reader.h"

static bool starts_operation(kw_mlir_parser *p)
{
    char next = kw_mlir_next(p);
    if (next == '%')
        return !kw_mlir_peek_operand(p);
    if (next == '"') {
        const char *end = kw_mlir_scan_string(p->at, p->end);
        return end && kw_mlir_starts(end, p->end, "(");
    }
    if (next == '#' || next == '!') {
        const char *end = kw_mlir_scan_blank(kw_mlir_scan_name(p->at, p->end), p->end);
        return kw_mlir_starts(end, p->end, "=");
    }
    kw_mlir_span word = kw_mlir_peek_word(p);
    if (word.start == word.end)
        return next == '^' || kw_mlir_peek(p, "{-#");
    const char *name = kw_mlir_modern_name(kw_mlir_share_span(p, word));
    return strchr(name, '.') || kw_mlir_find_syntax(p, name);
}

static bool is_at_line_start(const kw_mlir_parser *p)
{
    const char *at = p->at;
    while (at > p->file->text && (at[-1] == ' ' || at[-1] == '\t'))
        at--;
    return at > p->file->text && (at[-1] == '\n' || at[-1] == '\r');
}

static void skip_token(kw_mlir_parser *p)
{
    const char *end = p->at + 1;
    if (*p->at == '"' && !(end = kw_mlir_scan_string(p->at, p->end)))
        kw_mlir_syntax_error(p, "this string is not closed on its line");
    if (kw_mlir_is_letter(*p->at))
        end = kw_mlir_scan_word(p->at, p->end);
    else if (kw_mlir_starts(p->at, p->end, "->"))
        end++;
    if (kw_mlir_is_letter(*p->at) && kw_mlir_starts(end, p->end, "<")) {
        const char *closed = kw_mlir_scan_group(
            end, kw_mlir_scan_line(end, p->end - end > 4096 ? end + 4096 : p->end));
        end = closed && !memchr(end, '%', (size_t)(closed - end)) ? closed : end;
    }
    p->at = end;
}

static void parse_results(kw_mlir_parser *p)
{
    kw_mlir_parse_format(p, "results");
}

/* The results' types are most often the last that follow the last ':', '->' or 'to'. */
static void guess_results(kw_mlir_parser *p, const char *types)
{
    kw_mlir_draft *draft = kw_mlir_current(p);
    const char *end = p->at;
    if (types && draft->results_named) {
        p->at = types;
        kw_mlir_try(p, parse_results);
        p->at = end;
    }
    int spare = draft->results.count - draft->results_named;
    for (int i = 0; spare > 0 && i < draft->results_named; i++)
        draft->results.items[i] = draft->results.items[i + spare];
    draft->results.count -= spare > 0 ? spare : 0;
    while (draft->results.count < draft->results_named)
        kw_mlir_add_result(p, kw_mlir_make_type(p, "none"));
}

void kw_mlir_parse_opaque(kw_mlir_parser *p)
{
    kw_mlir_draft *draft = kw_mlir_current(p);
    draft->is_opaque = true;
    const char *types = NULL;
    for (int depth = 0;;) {
        char next = kw_mlir_next(p);
        if (depth && p->at == p->end)
            kw_mlir_expected(p, "a closing bracket");
        if (!depth && (p->at == p->end || next == '}' || kw_mlir_peek(p, "loc(") ||
                       (is_at_line_start(p) && starts_operation(p))))
            break;
        if (next == '%' && kw_mlir_scan_name(p->at, p->end) > p->at) {
            kw_mlir_value *value = kw_mlir_parse_mention(p);
            if (value)
                kw_mlir_add_operand(p, value);
            continue;
        }
        if (next == '@' && !depth && !draft->attributes.count) {
            const kw_mlir_attribute *symbol = kw_mlir_parse_symbol(p);
            kw_mlir_add_attribute(p, "symbol", symbol);
            continue;
        }
        depth += (next == '(' || next == '[' || next == '{') -
                 (next == ')' || next == ']' || next == '}');
        if (depth < 0)
            kw_mlir_syntax_error(p, "this '%c' closes nothing", next);
        if (depth > KW_MLIR_MAX_BRACKETS)
            kw_mlir_syntax_error(p, "brackets nest more than %d deep", KW_MLIR_MAX_BRACKETS);
        bool precedes_types = !depth && (next == ':' || kw_mlir_peek(p, "->") ||
                                         kw_mlir_peek(p, "to") || kw_mlir_peek(p, "into"));
        skip_token(p);
        types = precedes_types ? p->at : types;
    }
    guess_results(p, types);
}
