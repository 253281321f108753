/* Sparse weights. Each level of a tree is a dimension, or one within a block, and lists either all
 * of its positions or, as in compressed sparse rows, some. */
#include "import/tflite/tensor.h"

enum {
    SPARSITY_ORDER,
    SPARSITY_BLOCK_MAP,
    SPARSITY_LEVELS
};

enum {
    LEVEL_FORMAT,
    LEVEL_SIZE,
    LEVEL_SEGMENTS,
    LEVEL_INDICES = 4
};

enum {
    MAX_LEVELS = 2 * KW_MAX_RANK,
    MAX_DENSE_ELEMENTS = 1 << 30
};

typedef struct level {
    bool is_compressed;
    int64_t size, stride;
    kw_flat_vector segments, indices;
} level;

typedef struct expansion {
    level levels[MAX_LEVELS];
    int count;
    size_t width;
    kw_bytes values;
    char *dense; /* NULL to check the indices only */
} expansion;

/* A union of lists: the number of its type, and in the next field a table that holds it. */
static kw_flat_vector index_list(kw_flat_table table, int field)
{
    int64_t kind = kw_flat_int(table, field, KW_U8, 0);
    return kw_flat_list(kw_flat_child(table, field + 1), 0,
                        kind == 1   ? KW_I32
                        : kind == 2 ? KW_U16
                                    : KW_U8);
}

/* `number` counts the nodes of the level above. */
static bool expand(const expansion *e, int depth, int64_t number, int64_t offset)
{
    if (depth == e->count) {
        if ((uint64_t)number >= e->values.size / e->width)
            return false;
        if (e->dense)
            memcpy(e->dense + (size_t)offset * e->width,
                   (const char *)e->values.data + (size_t)number * e->width, e->width);
        return true;
    }
    const level *l = &e->levels[depth];
    if (l->is_compressed && number + 1 >= l->segments.count)
        return false;
    int64_t first = l->is_compressed ? kw_flat_at(l->segments, number).i : number * l->size,
            end = l->is_compressed ? kw_flat_at(l->segments, number + 1).i : first + l->size;
    if (first < 0 || end < first || end - first > l->size ||
        (l->is_compressed && end > l->indices.count))
        return false;
    for (int64_t i = first; i < end; i++) {
        int64_t at = l->is_compressed ? kw_flat_at(l->indices, i).i : i - first;
        if (at < 0 || at >= l->size || !expand(e, depth + 1, i, offset + at * l->stride))
            return false;
    }
    return true;
}

static bool read_levels(expansion *e, const kw_shape *shape, kw_flat_table sparsity)
{
    kw_flat_vector order = kw_flat_list(sparsity, SPARSITY_ORDER, KW_I32),
                   blocks = kw_flat_list(sparsity, SPARSITY_BLOCK_MAP, KW_I32),
                   tables = kw_flat_tables(sparsity, SPARSITY_LEVELS);
    e->count = order.count;
    if (e->count > MAX_LEVELS || e->count - shape->rank != blocks.count || tables.count != e->count)
        return false;
    level *of_dimension[MAX_LEVELS] = {0};
    for (int i = 0; i < e->count; i++) {
        int64_t d = kw_flat_at(order, i).i;
        if (d < 0 || d >= e->count || of_dimension[d])
            return false;
        kw_flat_table table = kw_flat_table_at(tables, i);
        e->levels[i] = (level){.is_compressed = kw_flat_int(table, LEVEL_FORMAT, KW_U8, 0),
                               .size = kw_flat_int(table, LEVEL_SIZE, KW_I32, 0),
                               .segments = index_list(table, LEVEL_SEGMENTS),
                               .indices = index_list(table, LEVEL_INDICES)};
        of_dimension[d] = &e->levels[i];
    }
    int64_t stride = 1;
    for (int d = shape->rank - 1; d >= 0; d--) {
        of_dimension[d]->size = shape->dims[d]->value.i;
        of_dimension[d]->stride = stride;
        stride *= of_dimension[d]->size;
    }
    for (int b = 0; b < blocks.count; b++) {
        int64_t d = kw_flat_at(blocks, b).i;
        level *inner = of_dimension[shape->rank + b];
        if (d < 0 || d >= shape->rank || inner->size < 1 || of_dimension[d]->size % inner->size)
            return false;
        inner->stride = of_dimension[d]->stride;
        of_dimension[d]->stride *= inner->size;
        of_dimension[d]->size /= inner->size;
    }
    return true;
}

const void *kw_tfl_densify(kw_graph *graph, const kw_tfl_tensor *tensor, kw_flat_table sparsity,
                           kw_bytes values)
{
    expansion e = {.width = (size_t)kw_dtype_size(tensor->type.element), .values = values};
    int64_t count = kw_static_count(&tensor->type.shape);
    if (count > MAX_DENSE_ELEMENTS) {
        kw_tfl_tensor_fault(graph, tensor, KW_UNSUPPORTED,
                            "is sparse, and exceeds the limit of 2^30 elements");
        return NULL;
    }
    if (count && !(read_levels(&e, &tensor->type.shape, sparsity) && expand(&e, 0, 0, 0))) {
        kw_tfl_tensor_fault(graph, tensor, KW_INVALID_MODEL,
                            "has sparse indices that do not fit its shape or its values");
        return NULL;
    }
    e.dense = kw_alloc(graph->arena, (size_t)count, e.width);
    if (count)
        expand(&e, 0, 0, 0);
    return e.dense;
}
