/* `#name = attribute` and `!name = type`. An alias counts as what it stands for in the limits on
 * nesting and size, so that whatever walks an attribute is bounded too. */
#include "import/mlir/syntax/reader.h"

typedef struct alias {
    const void *value;
    size_t size;
    int depth;
} alias;

void kw_mlir_parse_alias(kw_mlir_parser *p)
{
    kw_mlir_span name = {p->at, kw_mlir_scan_name(p->at, p->end)};
    if (name.start == name.end)
        kw_mlir_expected(p, "the name of an alias");
    p->at = name.end;
    kw_mlir_expect(p, "=");
    /* A file may have one of these for each operation, and locations are kept as text. */
    if (kw_mlir_starts(name.start, name.end, "#loc") && kw_mlir_skip_location(p))
        return;
    p->deepest = 0;
    p->expanded = 0;
    alias *made = KW_NEW(p->scratch, alias);
    if (*name.start == '!') {
        kw_mlir_accept(p, "type");
        made->value = kw_mlir_parse_type(p);
    } else {
        made->value = kw_mlir_parse_attribute(p);
    }
    made->depth = p->deepest;
    made->size = p->expanded + (size_t)(p->at - name.end);
    if (made->size > p->file->size + (1 << 20))
        kw_mlir_error_at(p, name.start, "the alias stands for far more text than the file has");
    kw_map_put_bytes(&p->aliases, name.start, (size_t)(name.end - name.start), made);
}

const void *kw_mlir_use_alias(kw_mlir_parser *p, kw_mlir_span name)
{
    const alias *found = kw_map_get_bytes(&p->aliases, name.start, (size_t)(name.end - name.start));
    if (!found)
        return NULL;
    int depth = p->brackets + found->depth;
    if (depth > KW_MLIR_MAX_BRACKETS)
        kw_mlir_error_at(p, name.start, "with this alias, brackets nest more than %d deep",
                         KW_MLIR_MAX_BRACKETS);
    p->deepest = depth > p->deepest ? depth : p->deepest;
    p->expanded += found->size;
    return found->value;
}
