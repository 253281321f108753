/* Finding the syntax of an operation. A new dialect adds its table here. */
#include "import/mlir/syntax/reader.h"

static const kw_mlir_syntax *const tables[] = {kw_mlir_builtin_syntax,    kw_mlir_tosa_syntax,
                                               kw_mlir_scalar_syntax,     kw_mlir_shaped_syntax,
                                               kw_mlir_structured_syntax, kw_mlir_torch_syntax};

const char *kw_mlir_modern_name(const char *name)
{
    static const char *const renamed[][2] = {
        {"module", "builtin.module"}, {"func", "func.func"},         {"builtin.func", "func.func"},
        {"return", "func.return"},    {"std.return", "func.return"}, {"call", "func.call"},
        {"std.call", "func.call"}};
    for (int i = 0; i < KW_COUNT(renamed); i++) {
        if (*name == *renamed[i][0] && !strcmp(name, renamed[i][0]))
            return renamed[i][1];
    }
    return name;
}

/* How closely one of `names` fits: 0 for not at all, and most for the whole name. */
static size_t closeness(const char *names, const char *name)
{
    size_t best = 0;
    while (*(names += strspn(names, " "))) {
        size_t size = strcspn(names, " ");
        if (!strncmp(names, name, size) && !name[size])
            return SIZE_MAX;
        if (names[size - 1] == '*' && !strncmp(names, name, size - 1) && size > best)
            best = size;
        names += size;
    }
    return best;
}

const kw_mlir_syntax *kw_mlir_find_syntax(kw_mlir_parser *p, const char *name)
{
    static const kw_mlir_syntax unknown;
    const kw_mlir_syntax *found = kw_map_get_name(&p->spellings, name);
    if (!found) {
        size_t best = 0;
        found = &unknown;
        for (int i = 0; i < KW_COUNT(tables); i++) {
            for (const kw_mlir_syntax *row = tables[i]; row->names; row++) {
                size_t fit = closeness(row->names, name);
                found = fit > best ? row : found;
                best = fit > best ? fit : best;
            }
        }
        kw_map_put_name(&p->spellings, name, found);
    }
    return found == &unknown ? NULL : found;
}
