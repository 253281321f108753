/* Reading affine maps. */
#include "import/mlir/syntax/reader.h"

/* These bound the search for a name, and the depth of the recursion in whatever walks a result. */
enum {
    MOST_NAMES = 256,
    MOST_TERMS = 1024
};

typedef struct map_reader {
    kw_mlir_parser *p;
    kw_mlir_span names[MOST_NAMES];
    int name_count, dim_count, terms;
    bool takes_values; /* each use of one becomes an operand, and a dimension */
} map_reader;

static const kw_mlir_affine *make(map_reader *r, kw_mlir_affine_kind kind, int64_t value,
                                  const kw_mlir_affine *left, const kw_mlir_affine *right)
{
    kw_mlir_affine node;
    memset(&node, 0, sizeof node); /* the padding too, since bytes are compared */
    node.kind = kind;
    node.value = value;
    node.left = left;
    node.right = right;
    return kw_mlir_share(r->p, &node, sizeof node);
}

static const kw_mlir_affine *constant(map_reader *r, int64_t value)
{
    return make(r, KW_MLIR_AFFINE_CONSTANT, value, NULL, NULL);
}

static const kw_mlir_affine *negate(map_reader *r, const kw_mlir_affine *operand)
{
    if (operand->kind == KW_MLIR_AFFINE_CONSTANT && operand->value != INT64_MIN)
        return constant(r, -operand->value);
    return make(r, KW_MLIR_AFFINE_MUL, 0, operand, constant(r, -1));
}

static const kw_mlir_affine *parse_sum(map_reader *r);

static const kw_mlir_affine *parse_factor(map_reader *r)
{
    kw_mlir_parser *p = r->p;
    if (++r->terms > MOST_TERMS)
        kw_mlir_syntax_error(p, "an affine expression may have at most %d terms", MOST_TERMS);
    if (kw_mlir_accept(p, "-"))
        return negate(r, parse_factor(r));
    if (kw_mlir_is_digit(kw_mlir_next(p)))
        return constant(r, kw_mlir_parse_integer(p));
    if (r->takes_values && kw_mlir_peek(p, "%")) {
        kw_mlir_add_operand(p, kw_mlir_parse_value(p));
        return make(r, KW_MLIR_AFFINE_DIM, r->dim_count++, NULL, NULL);
    }
    if (kw_mlir_peek(p, "(") || (r->takes_values && kw_mlir_accept(p, "symbol"))) {
        kw_mlir_open(p, "(");
        const kw_mlir_affine *sum = parse_sum(r);
        kw_mlir_close(p, ")");
        return sum;
    }
    for (int i = 0; i < r->name_count; i++) {
        if (!kw_mlir_peek_span(p, r->names[i]))
            continue;
        p->at += r->names[i].end - r->names[i].start;
        return i < r->dim_count ? make(r, KW_MLIR_AFFINE_DIM, i, NULL, NULL)
                                : make(r, KW_MLIR_AFFINE_SYMBOL, i - r->dim_count, NULL, NULL);
    }
    kw_mlir_expected(p, "a number, or one of the map's dimensions and symbols");
}

static const kw_mlir_affine *parse_product(map_reader *r)
{
    static const struct {
        const char *token;
        kw_mlir_affine_kind kind;
    } operators[] = {{"*", KW_MLIR_AFFINE_MUL},
                     {"floordiv", KW_MLIR_AFFINE_FLOORDIV},
                     {"ceildiv", KW_MLIR_AFFINE_CEILDIV},
                     {"mod", KW_MLIR_AFFINE_MOD}};
    const kw_mlir_affine *left = parse_factor(r);
    for (int i = 0; i < KW_COUNT(operators); i++) {
        if (kw_mlir_accept(r->p, operators[i].token)) {
            left = make(r, operators[i].kind, 0, left, parse_factor(r));
            i = -1;
        }
    }
    return left;
}

static const kw_mlir_affine *parse_sum(map_reader *r)
{
    const kw_mlir_affine *left = parse_product(r);
    for (;;) {
        if (kw_mlir_accept(r->p, "+"))
            left = make(r, KW_MLIR_AFFINE_ADD, 0, left, parse_product(r));
        else if (kw_mlir_accept(r->p, "-"))
            left = make(r, KW_MLIR_AFFINE_ADD, 0, left, negate(r, parse_product(r)));
        else
            return left;
    }
}

static void parse_names(map_reader *r, const char *opener, const char *closer)
{
    kw_mlir_open(r->p, opener);
    for (int i = 0; kw_mlir_more(r->p, closer, i); i++) {
        if (r->name_count == MOST_NAMES)
            kw_mlir_syntax_error(r->p, "a map may have at most %d dimensions and symbols",
                                 MOST_NAMES);
        r->names[r->name_count++] = kw_mlir_peek_word(r->p);
        kw_mlir_parse_keyword(r->p);
    }
}

/* The results are the pointers from `base` on, which are popped. */
static const kw_mlir_attribute *pop_map(const map_reader *r, int base)
{
    kw_mlir_parser *p = r->p;
    kw_mlir_map map;
    memset(&map, 0, sizeof map);
    map.dim_count = r->dim_count;
    map.symbol_count = r->takes_values ? 0 : r->name_count - r->dim_count;
    map.result_count = p->pointers.count - base;
    map.results = kw_mlir_share(p, map.result_count ? p->pointers.items + base : NULL,
                                (size_t)map.result_count * sizeof(void *));
    p->pointers.count = base;
    const kw_mlir_map *kept = kw_mlir_share(p, &map, sizeof map);
    return kw_mlir_make(p, (kw_mlir_attribute){KW_MLIR_AFFINE_MAP, .map = kept});
}

static void push_result(map_reader *r)
{
    r->terms = 0;
    const void *result = parse_sum(r);
    KW_PUSH(r->p->scratch, r->p->pointers, result);
}

static const kw_mlir_attribute *parse_results(map_reader *r, const char *opener, const char *closer)
{
    kw_mlir_parser *p = r->p;
    int base = p->pointers.count;
    for (kw_mlir_open(p, opener); kw_mlir_more(p, closer, p->pointers.count - base);)
        push_result(r);
    return pop_map(r, base);
}

const kw_mlir_attribute *kw_mlir_parse_map(kw_mlir_parser *p)
{
    map_reader r = {.p = p};
    parse_names(&r, "(", ")");
    r.dim_count = r.name_count;
    if (kw_mlir_peek(p, "["))
        parse_names(&r, "[", "]");
    kw_mlir_expect(p, "->");
    return parse_results(&r, "(", ")");
}

const kw_mlir_attribute *kw_mlir_parse_value_map(kw_mlir_parser *p)
{
    map_reader r = {.p = p, .takes_values = true};
    if (kw_mlir_peek(p, "["))
        return parse_results(&r, "[", "]");
    push_result(&r);
    return pop_map(&r, p->pointers.count - 1);
}
