/* A type's body is `storage<low:high> : expressed`, and then one of
 *
 *     , scale:zero                          per tensor
 *     : axis, {scale:zero, ...}             per axis
 *     : {axis:size, ...}, {{scale:zero, ...}, ...}   per block
 *
 * The range and the zero points are optional. */
#include "import/mlir/dialects/quant_type.h"

#include "import/mlir/syntax/scan.h"

typedef struct reader {
    kw_mlir_importer *m;
    const char *tensor, *at, *end;
    KW_VEC(double) scales;
    KW_VEC(int64_t) zero_points;
    int64_t sizes[KW_MAX_RANK]; /* of the lists of those, by depth */
} reader;

static _Noreturn void expected(reader *r, const char *what)
{
    kw_mlir_invalid(r->m, "%s: its type needs %s %s%.20s%s", r->tensor, what,
                    r->at < r->end ? "at '" : "at its end", r->at, r->at < r->end ? "'" : "");
}

static bool accept(reader *r, char token)
{
    r->at = kw_mlir_scan_blank(r->at, r->end);
    bool found = r->at < r->end && *r->at == token;
    r->at += found;
    return found;
}

static void expect(reader *r, char token)
{
    if (!accept(r, token))
        expected(r, kw_format(r->m->arena, "'%c'", token));
}

static kw_mlir_span word(reader *r)
{
    const char *start = kw_mlir_scan_blank(r->at, r->end);
    r->at = kw_mlir_scan_word(start, r->end);
    return (kw_mlir_span){start, r->at};
}

static kw_mlir_number number(reader *r, const char *what, bool is_integer)
{
    kw_mlir_number found;
    r->at = kw_mlir_scan_blank(r->at, r->end);
    if (!kw_mlir_scan_number(r->at, r->end, &found) || found.is_boolean ||
        (is_integer && (found.is_float || found.overflows || found.magnitude > INT64_MAX)))
        expected(r, what);
    r->at = found.span.end;
    return found;
}

static int64_t integer(reader *r, const char *what)
{
    kw_mlir_number found = number(r, what, true);
    return found.is_negative ? -(int64_t)found.magnitude : (int64_t)found.magnitude;
}

static void read_parameters(reader *r, int depth, int rank)
{
    if (depth == rank) {
        kw_mlir_number scale = number(r, "a scale", false);
        double value;
        memcpy(&value, &scale.magnitude, sizeof value);
        KW_PUSH(r->m->arena, r->scales, scale.is_hex ? value : kw_mlir_number_real(&scale));
        int64_t zero_point = accept(r, ':') ? integer(r, "an integer zero point") : 0;
        KW_PUSH(r->m->arena, r->zero_points, zero_point);
        return;
    }
    int64_t count = 0;
    expect(r, '{');
    do {
        read_parameters(r, depth + 1, rank);
        count++;
    } while (accept(r, ','));
    expect(r, '}');
    if (r->sizes[depth] && r->sizes[depth] != count)
        kw_mlir_invalid(r->m, "%s: its lists of scales differ in length", r->tensor);
    r->sizes[depth] = count;
}

static int read_axis(reader *r, int rank)
{
    int64_t axis = integer(r, "an axis");
    if (axis < 0 || axis >= rank)
        kw_mlir_invalid(r->m, "%s: it is quantized along axis %" PRId64 ", and has rank %d",
                        r->tensor, axis, rank);
    return (int)axis;
}

static void read_blocks(reader *r, int rank, int64_t *blocks)
{
    for (bool is_first = true; !accept(r, '}'); is_first = false) {
        if (!is_first)
            expect(r, ',');
        int axis = read_axis(r, rank);
        expect(r, ':');
        blocks[axis] = integer(r, "a block size");
        if (blocks[axis] < 1 || blocks[axis] > KW_MAX_EXTENT)
            kw_mlir_invalid(r->m, "%s: its block size %" PRId64 " is out of range", r->tensor,
                            blocks[axis]);
    }
}

static kw_dtype read_expressed(reader *r)
{
    static const kw_dtype floats[] = {KW_F16, KW_BF16, KW_F32, KW_F64};
    kw_mlir_span name = word(r);
    for (int i = 0; i < KW_COUNT(floats); i++) {
        if (kw_mlir_span_is(name, kw_dtype_name(floats[i])))
            return floats[i];
    }
    r->at = name.start;
    expected(r, "f16, bf16, f32 or f64");
}

static kw_levels read_storage(reader *r, const kw_mlir_type *storage)
{
    kw_levels levels = {.type = storage->bits > 64 ? KW_I64 : kw_mlir_dtype(r->m, storage)};
    if (storage->bits <= 32)
        levels = kw_levels_of(levels.type, storage->bits);
    word(r);
    if (accept(r, '<')) {
        levels.low = integer(r, "the least stored value");
        expect(r, ':');
        levels.high = integer(r, "the greatest stored value");
        if (levels.low == levels.high)
            kw_mlir_invalid(r->m, "%s: its storage range has only one value", r->tensor);
        expect(r, '>');
    }
    return levels;
}

/* Values keep no names, but an operation's text starts with that of its results. */
const char *kw_mlir_value_name(kw_mlir_importer *m, const kw_mlir_value *value)
{
    const kw_mlir_op *op = kw_mlir_definition(value);
    const kw_mlir_file *file = m->state->file;
    if (!op)
        return kw_format(m->arena, "argument %d", -1 - value->index);
    if (*op->at != '%' || op->result_count > 1)
        return kw_format(m->arena, "result %d of %s", value->index, op->name);
    const char *end = kw_mlir_scan_name(op->at, file->text + file->size);
    return kw_format(m->arena, "tensor %.*s", (int)(end - op->at), op->at);
}

bool kw_mlir_is_quantized(const kw_mlir_value *value)
{
    const kw_mlir_type *type = kw_mlir_element_type(value->type);
    return type->kind == KW_MLIR_TYPE_DIALECT && !strncmp(type->name, "quant.", strlen("quant."));
}

/* The parameters as constants of this rank. Zero points are still i64, so that they can be checked.
 */
static void make_parameters(reader *r, int rank, kw_mlir_uniform *uniform)
{
    kw_graph *graph = r->m->graph;
    kw_shape shape = kw_shape_of(r->m->pool, r->sizes, rank);
    kw_dtype type = kw_compute_type(uniform->expressed);
    void *scales = kw_alloc(r->m->arena, (size_t)r->scales.count, (size_t)kw_dtype_size(type));
    for (int i = 0; i < r->scales.count; i++)
        kw_scalar_store(type, scales, i, kw_scalar_fit(type, (kw_scalar){.f = r->scales.items[i]}));
    uniform->first_scale = r->scales.items[0];
    uniform->quantization.scale = kw_graph_constant(graph, (kw_type){type, shape}, scales);
    uniform->quantization.zero_point =
        kw_graph_constant(graph, (kw_type){KW_I64, shape}, r->zero_points.items);
}

kw_mlir_uniform kw_mlir_uniform_of(kw_mlir_importer *m, const kw_mlir_value *value,
                                   const kw_value *x)
{
    const kw_mlir_type *type = kw_mlir_element_type(value->type);
    reader r = {m, kw_mlir_value_name(m, value), type->body,
                .end = type->body + strlen(type->body)};
    if (!kw_mlir_is_quantized(value))
        kw_mlir_invalid(m, "%s has elements of %s, and needs a quantized type", r.tensor,
                        type->text);
    if (strcmp(type->name, "quant.uniform") != 0)
        kw_mlir_refuse(m, "%s: the type !%s is not supported", r.tensor, type->name);
    if (!type->element)
        kw_mlir_refuse(m, "%s: its storage type must be an integer of 2 to 32 bits", r.tensor);
    kw_mlir_uniform uniform = {
        .quantization = {r.tensor, read_storage(&r, type->element), .bits = type->element->bits}};
    kw_quantization *q = &uniform.quantization;
    expect(&r, ':');
    uniform.expressed = read_expressed(&r);
    int64_t blocks[KW_MAX_RANK] = {0};
    bool varies = accept(&r, ':'), has_blocks = varies && accept(&r, '{');
    int axis = varies && !has_blocks ? read_axis(&r, kw_rank(x)) : -1;
    if (has_blocks)
        read_blocks(&r, kw_rank(x), blocks);
    expect(&r, ',');
    int rank = has_blocks ? kw_rank(x) : varies;
    read_parameters(&r, 0, rank);
    if (kw_mlir_scan_blank(r.at, r.end) != r.end)
        expected(&r, "'>'");
    make_parameters(&r, rank, &uniform);
    kw_check_quantization(m->graph, q);
    q->zero_point = kw_graph_cast(m->graph, q->zero_point, q->levels.type);
    kw_value **both[] = {&q->scale, &q->zero_point};
    for (int i = 0; i < 2 && varies; i++)
        *both[i] = has_blocks
                       ? kw_spread_blocks(m->graph, r.tensor, *both[i], &x->type.shape, blocks)
                       : kw_spread_along(m->graph, r.tensor, *both[i], x, axis);
    kw_mlir_check(m);
    return uniform;
}
