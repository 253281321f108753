/* Each pair of operands becomes one batched matmul, between transposes and reshapes. */
#include "import/common/einsum.h"

#include "import/common/values.h"

/* Labels number the dimensions of the ellipsis first, then the letters in ASCII order. */
enum {
    LABEL_COUNT = KW_MAX_RANK + 52
};

typedef struct term {
    int rank;
    int labels[KW_MAX_RANK];
    kw_value *value;
} term;

static uint64_t label_set(const term *t)
{
    uint64_t set = 0;
    for (int d = 0; d < t->rank; d++)
        set |= KW_BIT(t->labels[d]);
    return set;
}

static bool add_label(term *t, int label)
{
    if (t->rank == KW_MAX_RANK)
        return false;
    t->labels[t->rank++] = label;
    return true;
}

/* Reads the first `length` characters, in which an ellipsis stands for `spread` dimensions. */
static bool parse_term(const char *text, size_t length, int spread, term *t)
{
    for (size_t i = 0; i < length; i++) {
        char c = text[i];
        bool upper = c >= 'A' && c <= 'Z', ok = true;
        if (upper || (c >= 'a' && c <= 'z')) {
            ok = add_label(t, KW_MAX_RANK + (upper ? c - 'A' : 26 + c - 'a'));
        } else if (!strncmp(text + i, "...", 3) && spread >= 0) {
            for (; spread > 0; spread--)
                ok &= add_label(t, KW_MAX_RANK - spread);
            spread = -1;
            i += 2;
        } else {
            ok = false;
        }
        if (!ok)
            return false;
    }
    return true;
}

static bool parse(const char *text, term *terms, int count, term *result)
{
    uint64_t seen = 0, repeated = 0;
    for (term *t = terms; t < terms + count; t++) {
        size_t length = strcspn(text, ",-");
        if (!parse_term(text, length, kw_rank(t->value) - ((int)length - 3), t) ||
            t->rank != kw_rank(t->value) || (text[length] == ',') != (t + 1 < terms + count))
            return false;
        text += length + (text[length] == ',');
        for (int d = 0; d < t->rank; d++) {
            repeated |= t->labels[d] < KW_MAX_RANK ? 0 : seen & KW_BIT(t->labels[d]);
            seen |= KW_BIT(t->labels[d]);
        }
    }
    if (*text)
        return text[1] == '>' &&
               parse_term(text + 2, strlen(text + 2),
                          __builtin_popcountll(seen & (KW_BIT(KW_MAX_RANK) - 1)), result) &&
               !(label_set(result) & ~seen) &&
               __builtin_popcountll(label_set(result)) == result->rank;
    for (int label = 0; label < LABEL_COUNT; label++) {
        if (seen & ~repeated & KW_BIT(label) && !add_label(result, label))
            return false;
    }
    return true;
}

static kw_shape shape_of(const term *t, const kw_expr *sizes)
{
    kw_shape shape = {.rank = t->rank};
    for (int d = 0; d < t->rank; d++)
        shape.dims[d] = sizes[t->labels[d]];
    return shape;
}

/* Appends the labels of `t` that are in `set` and not yet in `to`. */
static bool take(term *to, const term *t, uint64_t set)
{
    for (int d = 0; d < t->rank; d++) {
        if (set & ~label_set(to) & KW_BIT(t->labels[d]) && !add_label(to, t->labels[d]))
            return false;
    }
    return true;
}

/* The term with the labels of `order`: diagonals are taken, and other labels summed over. */
static kw_value *arrange(kw_graph *graph, const term *t, term order, const kw_expr *sizes)
{
    int kept = order.rank, positions[LABEL_COUNT], permutation[KW_MAX_RANK];
    take(&order, t, UINT64_MAX);
    kw_shape shape = shape_of(&order, sizes);
    kw_expr at[KW_MAX_RANK];
    for (int d = 0; d < order.rank; d++)
        positions[order.labels[d]] = d;
    for (int d = 0; d < t->rank; d++) {
        int position = positions[t->labels[d]];
        permutation[position] = d;
        at[d] = kw_var(position, shape.dims[position]);
    }
    kw_value *x = t->value;
    x = !x || order.rank == t->rank ? kw_graph_transpose(graph, x, permutation)
                                    : kw_graph_tabulate(graph, &x, 1, &shape, kw_read(x, 0, at));
    unsigned summed = (1U << order.rank) - (1U << kept);
    return summed ? kw_graph_squeeze(graph, kw_graph_reduce(graph, KW_X_ADD, x, summed), summed)
                  : x;
}

/* A term as a batch of matrices. `parts` have the labels of the batch, the rows and the columns. */
static kw_value *as_matrices(kw_graph *graph, const term *t, const term *const parts[3],
                             const kw_expr *sizes)
{
    term order = {0};
    kw_shape shapes[3];
    for (int i = 0; i < 3; i++) {
        take(&order, parts[i], UINT64_MAX);
        shapes[i] = shape_of(parts[i], sizes);
    }
    kw_shape shape = shapes[0].rank + 2 <= KW_MAX_RANK
                         ? shapes[0]
                         : *KW_SHAPE(kw_shape_count(graph->pool, &shapes[0]));
    shape.dims[shape.rank++] = kw_shape_count(graph->pool, &shapes[1]);
    shape.dims[shape.rank++] = kw_shape_count(graph->pool, &shapes[2]);
    return kw_graph_reshape(graph, arrange(graph, t, order, sizes), &shape);
}

static term multiply(kw_graph *graph, const term *a, const term *b, uint64_t needed,
                     const kw_expr *sizes, kw_dtype type)
{
    uint64_t shared = label_set(a) & label_set(b);
    term batch = {0}, rows = {0}, inner = {0}, columns = {0};
    take(&batch, a, shared & needed);
    take(&inner, a, shared & ~needed);
    take(&rows, a, needed & ~shared);
    take(&columns, b, needed & ~shared);
    term product = batch;
    if (!take(&product, &rows, UINT64_MAX) || !take(&product, &columns, UINT64_MAX)) {
        kw_graph_fail(graph, KW_UNSUPPORTED, "a product exceeds the limit of rank %d", KW_MAX_RANK);
        return product;
    }
    kw_value *left = as_matrices(graph, a, (const term *[]){&batch, &rows, &inner}, sizes);
    kw_value *right = as_matrices(graph, b, (const term *[]){&batch, &inner, &columns}, sizes);
    kw_shape shape = shape_of(&product, sizes);
    product.value = kw_graph_reshape(graph, kw_graph_matmul(graph, left, right, type), &shape);
    return product;
}

kw_value *kw_einsum(kw_graph *graph, const char *equation, kw_value *const *inputs, int count)
{
    kw_text text = {.arena = graph->arena};
    for (const char *c = equation; *c; c++)
        kw_text_append(&text, c, *c != ' ');
    term *terms = KW_ARRAY(graph->arena, term, count), result = {0};
    for (int i = 0; i < count; i++) {
        if (!(terms[i].value = inputs[i]))
            return NULL;
    }
    if (!parse(kw_text_string(&text), terms, count, &result))
        return kw_graph_fail(graph, KW_INVALID_MODEL,
                             "the equation '%s' is malformed or does not suit the inputs",
                             equation);
    kw_expr sizes[LABEL_COUNT] = {0};
    for (const term *t = terms; t < terms + count; t++) {
        for (int d = 0; d < t->rank; d++) {
            kw_shape size = *KW_SHAPE(kw_extent(t->value, d));
            if (sizes[t->labels[d]] &&
                !kw_graph_broadcast_shapes(graph, &size, KW_SHAPE(sizes[t->labels[d]])))
                return NULL;
            sizes[t->labels[d]] = size.dims[0];
        }
    }
    for (term *t = terms; t < terms + count; t++) {
        kw_shape shape = shape_of(t, sizes);
        t->value = kw_graph_broadcast(graph, t->value, &shape);
    }
    kw_dtype type = inputs[0]->type.element;
    for (int i = 1; i < count && !kw_graph_failed(graph); i++) {
        uint64_t needed = label_set(&result);
        for (int later = i + 1; later < count; later++)
            needed |= label_set(&terms[later]);
        terms[0] = multiply(graph, &terms[0], &terms[i], needed, sizes, kw_compute_type(type));
    }
    return kw_graph_failed(graph)
               ? NULL
               : kw_graph_cast(graph, arrange(graph, &terms[0], result, sizes), type);
}
