/* The custom syntax of tensor, memref and bufferization, and of their ancestors. */
#include "import/mlir/dialects/syntax.h"
#include "support/map.h"

#define SLICE "$static_offsets:list $static_sizes:list $static_strides:list segments attrs :"

static void element_result(kw_mlir_parser *p)
{
    kw_mlir_parse_format(p, "attrs :");
    const kw_mlir_type *type = kw_mlir_parse_type(p);
    if (!type->element)
        kw_mlir_syntax_error(p, "%s is not a tensor or memref type", type->text);
    kw_mlir_add_result(p, type->element);
}

/* Before MLIR 13, the type was that of an element. */
static void parse_from_elements(kw_mlir_parser *p)
{
    const kw_mlir_type *type = kw_mlir_parse_type(p);
    if (type->kind != KW_MLIR_TYPE_TENSOR)
        type = kw_mlir_make_type(p, kw_format(kw_mlir_arena(p), "tensor<%dx%s>",
                                              kw_mlir_operands_so_far(p), type->text));
    kw_mlir_add_result(p, type);
}

static void parse_to_tensor(kw_mlir_parser *p)
{
    const kw_mlir_type *memref = kw_mlir_parse_type(p);
    if (kw_mlir_accept(p, "to") || memref->kind != KW_MLIR_TYPE_MEMREF) {
        kw_mlir_parse_format(p, "result");
        return;
    }
    kw_text type = {.arena = kw_mlir_arena(p)};
    kw_print(&type, "tensor<%s", memref->rank < 0 ? "*x" : "");
    for (int d = 0; d < memref->rank; d++) {
        if (memref->dims[d] == KW_MLIR_DYNAMIC)
            kw_print(&type, "?x");
        else
            kw_print(&type, "%" PRId64 "x", memref->dims[d]);
    }
    kw_print(&type, "%s>", memref->element->text);
    kw_mlir_add_result(p, kw_mlir_make_type(p, kw_text_string(&type)));
}

static void parse_to_buffer(kw_mlir_parser *p)
{
    const kw_mlir_type *type = kw_mlir_parse_type(p);
    kw_mlir_add_result(p, kw_mlir_accept(p, "to") ? kw_mlir_parse_type(p) : type);
}

/* The initial value takes its type from the memref's, and so is not an ordinary attribute. */
static void parse_global(kw_mlir_parser *p)
{
    if (kw_mlir_peek(p, "\""))
        kw_mlir_parse_format(p, "$sym_visibility");
    kw_mlir_parse_format(p, "[? constant $constant:unit ?] $sym_name :");
    const kw_mlir_type *type = kw_mlir_parse_type(p);
    if (kw_mlir_accept(p, "=") && !kw_mlir_accept(p, "uninitialized"))
        kw_mlir_add_attribute(p, "initial_value", kw_mlir_parse_elements(p, type));
    kw_mlir_parse_format(p, "attrs");
}

static void parse_assume_alignment(kw_mlir_parser *p)
{
    if (kw_mlir_results_named(p))
        kw_mlir_parse_format(p, "result=0");
}

/* Affine expressions over values, as in `affine.load %m[%i + 1, symbol(%n)]`. Each use of a value
 * becomes an operand, and a dimension of the map. */

typedef struct subscripts {
    kw_mlir_parser *p;
    int dim_count, depth;
} subscripts;

static const kw_mlir_affine *node(subscripts *s, kw_mlir_affine e)
{
    return KW_CLONE(kw_mlir_arena(s->p), &e, 1);
}

static const kw_mlir_affine *negated(subscripts *s, const kw_mlir_affine *e)
{
    const kw_mlir_affine *factor = node(s, (kw_mlir_affine){KW_MLIR_AFFINE_CONSTANT, .value = -1});
    return node(s, (kw_mlir_affine){KW_MLIR_AFFINE_MUL, 0, e, factor});
}

static const kw_mlir_affine *parse_sum(subscripts *s);

static const kw_mlir_affine *parse_factor(subscripts *s)
{
    if (++s->depth > 200)
        kw_mlir_syntax_error(s->p, "the subscripts are too long");
    if (kw_mlir_accept(s->p, "-"))
        return negated(s, parse_factor(s));
    if (kw_mlir_accept(s->p, "symbol") || kw_mlir_peek(s->p, "(")) {
        kw_mlir_expect(s->p, "(");
        const kw_mlir_affine *inner = parse_sum(s);
        kw_mlir_expect(s->p, ")");
        return inner;
    }
    if (!kw_mlir_peek(s->p, "%"))
        return node(
            s, (kw_mlir_affine){KW_MLIR_AFFINE_CONSTANT, .value = kw_mlir_parse_integer(s->p)});
    kw_mlir_add_operand(s->p, kw_mlir_parse_value(s->p));
    return node(s, (kw_mlir_affine){KW_MLIR_AFFINE_DIM, .value = s->dim_count++});
}

static const kw_mlir_affine *parse_term(subscripts *s)
{
    for (const kw_mlir_affine *left = parse_factor(s);;) {
        kw_mlir_affine_kind kind = kw_mlir_accept(s->p, "*")          ? KW_MLIR_AFFINE_MUL
                                   : kw_mlir_accept(s->p, "floordiv") ? KW_MLIR_AFFINE_FLOORDIV
                                   : kw_mlir_accept(s->p, "ceildiv")  ? KW_MLIR_AFFINE_CEILDIV
                                   : kw_mlir_accept(s->p, "mod")      ? KW_MLIR_AFFINE_MOD
                                                                      : KW_MLIR_AFFINE_ADD;
        if (kind == KW_MLIR_AFFINE_ADD)
            return left;
        left = node(s, (kw_mlir_affine){kind, 0, left, parse_factor(s)});
    }
}

static const kw_mlir_affine *parse_sum(subscripts *s)
{
    for (const kw_mlir_affine *left = parse_term(s);;) {
        bool subtracts = kw_mlir_accept(s->p, "-");
        if (!subtracts && !kw_mlir_accept(s->p, "+"))
            return left;
        const kw_mlir_affine *right = parse_term(s);
        left = node(s, (kw_mlir_affine){KW_MLIR_AFFINE_ADD, 0, left,
                                        subtracts ? negated(s, right) : right});
    }
}

static void add_map(subscripts *s, const char *name, const kw_mlir_affine **results, int count)
{
    kw_arena *arena = kw_mlir_arena(s->p);
    kw_mlir_map map = {s->dim_count, 0, count, KW_CLONE(arena, results, count)};
    kw_mlir_attribute attribute = {KW_MLIR_AFFINE_MAP, .map = KW_CLONE(arena, &map, 1)};
    kw_mlir_add_attribute(s->p, name, KW_CLONE(arena, &attribute, 1));
}

static void parse_subscripts(kw_mlir_parser *p)
{
    subscripts s = {.p = p};
    KW_VEC(const kw_mlir_affine *) results = {0};
    kw_mlir_expect(p, "[");
    while (!kw_mlir_accept(p, "]")) {
        if (results.count)
            kw_mlir_expect(p, ",");
        const kw_mlir_affine *result = parse_sum(&s);
        KW_PUSH(kw_mlir_arena(p), results, result);
    }
    add_map(&s, "map", results.items, results.count);
}

static void parse_affine_load(kw_mlir_parser *p)
{
    parse_subscripts(p);
    element_result(p);
}

static void parse_affine_store(kw_mlir_parser *p)
{
    parse_subscripts(p);
    kw_mlir_parse_format(p, "attrs : type");
}

static void parse_names(kw_mlir_parser *p, kw_map *positions)
{
    kw_mlir_expect(p, "(");
    for (int64_t d = 0; !kw_mlir_accept(p, ")"); d++) {
        if (d)
            kw_mlir_expect(p, ",");
        kw_mlir_affine dim = {KW_MLIR_AFFINE_DIM, .value = d};
        kw_map_put_name(positions, kw_mlir_parse_keyword(p), KW_CLONE(positions->arena, &dim, 1));
    }
}

/* `(i, j) -> (j, i)`, a map without its usual wrapping. */
static void parse_transposition(kw_mlir_parser *p)
{
    kw_map positions = {.arena = kw_mlir_arena(p)};
    KW_VEC(const kw_mlir_affine *) results = {0};
    parse_names(p, &positions);
    kw_mlir_parse_format(p, "-> (");
    while (!kw_mlir_accept(p, ")")) {
        if (results.count)
            kw_mlir_expect(p, ",");
        const kw_mlir_affine *dim = kw_map_get_name(&positions, kw_mlir_parse_keyword(p));
        if (!dim || dim->value >= (int64_t)positions.count)
            kw_mlir_syntax_error(p, "the map must be a permutation of its dimensions");
        KW_PUSH(positions.arena, results, dim);
    }
    add_map(&(subscripts){p, .dim_count = (int)positions.count}, "permutation", results.items,
            results.count);
    kw_mlir_parse_format(p, "attrs : type to result");
}

static void parse_bound(kw_mlir_parser *p, const char *name)
{
    subscripts s = {.p = p};
    kw_mlir_parse_format(p, "[? min ?] [? max ?]");
    if (kw_mlir_peek(p, "#") || kw_mlir_peek(p, "affine_map")) {
        kw_mlir_add_attribute(p, name, kw_mlir_parse_attribute(p));
        kw_mlir_parse_format(p, "( %* ) [? [ %* ] ?]");
    } else {
        add_map(&s, name, (const kw_mlir_affine *[]){parse_factor(&s)}, 1);
    }
}

static void parse_affine_for(kw_mlir_parser *p)
{
    kw_mlir_parse_argument(p, kw_mlir_make_type(p, "index"));
    kw_mlir_expect(p, "=");
    parse_bound(p, "lowerBoundMap");
    kw_mlir_expect(p, "to");
    parse_bound(p, "upperBoundMap");
    kw_mlir_add_attribute(p, "step", kw_mlir_make_integer(p, 1));
    kw_mlir_parse_format(p, "[? step $step:int ?]");
    if (kw_mlir_accept(p, "iter_args"))
        kw_mlir_parse_assignments(p);
    kw_mlir_parse_format(p, "[? -> results ?] region attrs");
}

const kw_mlir_syntax kw_mlir_shaped_syntax[] = {
    {"tensor.empty", "( %* ) attrs : result", NULL},
    {"linalg.init_tensor", "$static_sizes:list attrs : result", NULL},
    {"tensor.cast tensor.bitcast memref.cast memref.memory_space_cast bufferization.clone "
     "tensor_cast memref_cast",
     "% attrs : type to result", NULL},
    {"tensor.dim memref.dim dim", "attrs % , % attrs : type result=index", NULL},
    {"tensor.rank memref.rank rank", "% attrs : type result=index", NULL},
    {"tensor.extract memref.load load extract_element", "% [ %* ]", element_result},
    {"tensor.insert", "% into % [ %* ] attrs : result", NULL},
    {"tensor.extract_slice memref.subview subtensor subview", "% " SLICE " type to result", NULL},
    {"tensor.insert_slice subtensor_insert", "% into % " SLICE " type into result", NULL},
    {"tensor.parallel_insert_slice", "% into % " SLICE " type into type", NULL},
    {"tensor.collapse_shape tensor.expand_shape memref.collapse_shape memref.expand_shape "
     "linalg.tensor_collapse_shape linalg.tensor_expand_shape linalg.tensor_reshape linalg.reshape",
     "% $reassociation [? output_shape $static_output_shape:list ?] attrs : type into result",
     NULL},
    {"tensor.reshape memref.reshape", "% ( % ) attrs : signature", NULL},
    {"tensor.concat", "dim ( $dim:int ) %* attrs : signature", NULL},
    {"tensor.from_elements tensor_from_elements", "%* attrs :", parse_from_elements},
    {"tensor.splat", "% [? [ %* ] ?] attrs : result", NULL},
    {"tensor.generate", "%* region attrs : result", NULL},
    {"tensor.pad linalg.pad_tensor",
     "% [? nofold ?] low $static_low:list high $static_high:list segments region attrs : type to "
     "result",
     NULL},

    {"memref.alloc memref.alloca alloc alloca", "( %* ) [? [ %* ] ?] segments attrs : result",
     NULL},
    {"memref.dealloc dealloc bufferization.dealloc_tensor", "% attrs : type", NULL},
    {"memref.store store", "% , % [ %* ] attrs : type", NULL},
    {"memref.copy", "% , % attrs : type to type", NULL},
    {"memref.transpose", "%", parse_transposition},
    {"memref.global global_memref", NULL, parse_global},
    {"memref.get_global get_global_memref", "$name : result attrs", NULL},
    {"memref.assume_alignment", "% , $alignment:int attrs : type", parse_assume_alignment},
    {"memref.tensor_store tensor_store", "% , % attrs : type", NULL},

    {"bufferization.alloc_tensor",
     "( %* ) [? copy ( % ) ?] [? size_hint = % ?] segments attrs : result", NULL},
    {"bufferization.to_tensor memref.tensor_load tensor_load",
     "% [? restrict ?] [? writable ?] attrs :", parse_to_tensor},
    {"bufferization.to_buffer bufferization.to_memref memref.buffer_cast tensor_to_memref",
     "% [? read_only $read_only:unit ?] attrs :", parse_to_buffer},
    {"bufferization.materialize_in_destination",
     "% in [? restrict ?] [? writable ?] % attrs : signature", NULL},

    {"affine.apply affine.min affine.max", "$map ( %* ) [? [ %* ] ?] attrs result=index", NULL},
    {"affine.load", "%", parse_affine_load},
    {"affine.store", "% , %", parse_affine_store},
    {"affine.for", NULL, parse_affine_for},
    {0}};
