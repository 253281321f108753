/* The custom syntax of linalg, iree_linalg_ext and scf. */
#include "import/mlir/syntax/parser.h"

/* In 2020 tensors that were accumulated into stood in init(...). */
#define OPERANDS                                                                                   \
    "[? ins ( %* [? : types ?] ) ?] [? outs ( %* [? : types ?] ) ?] [? init ( %* : types ) ?] "
#define RESULTS "[? -> results ?] [? : results ?]"

static void set_two_segments(kw_mlir_parser *p)
{
    kw_mlir_parse_format(p, "[? ins ( %* [? : types ?] ) ?]");
    int inputs = kw_mlir_operands_so_far(p);
    kw_mlir_parse_format(p, OPERANDS);
    int64_t sizes[] = {inputs, kw_mlir_operands_so_far(p) - inputs};
    kw_mlir_add_attribute(p, "operandSegmentSizes", kw_mlir_make_integers(p, sizes, 2));
}

static void parse_generic(kw_mlir_parser *p)
{
    if (kw_mlir_peek(p, "#")) {
        const kw_mlir_attribute *trait = kw_mlir_parse_attribute(p);
        for (int i = 0; trait->kind == KW_MLIR_DICTIONARY && i < trait->count; i++)
            kw_mlir_add_attribute(p, trait->entries[i].name, trait->entries[i].value);
    }
    kw_mlir_parse_format(p, "attrs");
    set_two_segments(p);
    kw_mlir_parse_format(p, "[? `attrs` = attrs ?] region [? -> results ?]");
}

/* As in linalg.fill(%buffer, %value), whose operands changed places in 2021. */
static void parse_call_like(kw_mlir_parser *p)
{
    kw_mlir_value *first = kw_mlir_parse_value(p);
    kw_mlir_expect(p, ",");
    kw_mlir_value *second = kw_mlir_parse_value(p);
    bool is_reversed = first->type->element && !second->type->element;
    kw_mlir_add_operand(p, is_reversed ? second : first);
    kw_mlir_add_operand(p, is_reversed ? first : second);
    kw_mlir_parse_format(p, ") attrs : types [? -> results ?]");
}

static void parse_named(kw_mlir_parser *p)
{
    if (kw_mlir_accept(p, "(")) {
        parse_call_like(p);
        return;
    }
    kw_mlir_parse_format(p, "[? kind = $kind ?] attrs [? indexing_maps = $indexing_maps ?] attrs");
    set_two_segments(p);
    kw_mlir_parse_format(p, "attrs [? -> results ?]");
}

/* The last `count` operands are the outputs, and each tensor among them has a result. */
static void add_tied_results(kw_mlir_parser *p, int count)
{
    for (int k = -count; k < 0; k++) {
        const kw_mlir_type *type = kw_mlir_operand_so_far(p, k)->type;
        if (type->kind == KW_MLIR_TYPE_TENSOR)
            kw_mlir_add_result(p, type);
    }
}

static void one_tied_result(kw_mlir_parser *p)
{
    add_tied_results(p, 1);
}

/* The body is `{ arith.addf }` before the operands, or `(%a: f32) { ... }` after them. */
static void parse_map_or_reduce(kw_mlir_parser *p)
{
    bool is_short = kw_mlir_accept(p, "{");
    if (is_short)
        kw_mlir_parse_format(p, "$payload:word attrs }");
    kw_mlir_parse_format(p, "[? ins ( %* : types ) ?] outs (");
    add_tied_results(p, kw_mlir_parse_operands(p));
    kw_mlir_parse_format(p, ": types ) [? dimensions = $dimensions:list ?] attrs");
    if (is_short)
        return;
    kw_mlir_expect(p, "(");
    while (kw_mlir_peek(p, "%")) {
        kw_mlir_parse_argument(p, NULL);
        kw_mlir_accept(p, ",");
    }
    kw_mlir_parse_format(p, ") region");
}

/* The destination is written last, but is the second operand. */
static void parse_pack(kw_mlir_parser *p)
{
    kw_arena *arena = kw_mlir_arena(p);
    KW_VEC(kw_mlir_value *) later = {0};
    KW_VEC(int64_t) tiles = {0};
    if (kw_mlir_accept(p, "padding_value")) {
        kw_mlir_expect(p, "(");
        KW_PUSH(arena, later, kw_mlir_parse_value(p));
        kw_mlir_parse_format(p, ": type )");
    }
    kw_mlir_parse_format(p, "[? outer_dims_perm = $outer_dims_perm:list ?] "
                            "inner_dims_pos = $inner_dims_pos:list inner_tiles = [");
    while (!kw_mlir_accept(p, "]")) {
        if (tiles.count)
            kw_mlir_expect(p, ",");
        bool is_dynamic = kw_mlir_peek(p, "%");
        if (is_dynamic)
            KW_PUSH(arena, later, kw_mlir_parse_value(p));
        KW_PUSH(arena, tiles, is_dynamic ? KW_MLIR_DYNAMIC : kw_mlir_parse_integer(p));
    }
    kw_mlir_add_attribute(p, "static_inner_tiles",
                          kw_mlir_make_integers(p, tiles.items, tiles.count));
    kw_mlir_parse_format(p, "into % attrs : type -> type");
    one_tied_result(p);
    KW_EACH (value, later)
        kw_mlir_add_operand(p, *value);
}

static void parse_for(kw_mlir_parser *p)
{
    int counter = kw_mlir_parse_argument(p, NULL);
    kw_mlir_parse_format(p, "= % to % step %");
    kw_mlir_set_argument_type(p, counter, kw_mlir_operand_so_far(p, 0)->type);
    if (kw_mlir_accept(p, "iter_args"))
        kw_mlir_parse_assignments(p);
    kw_mlir_parse_format(p, "[? -> results ?] [? : type ?] region attrs");
}

static void parse_while(kw_mlir_parser *p)
{
    kw_mlir_parse_assignments(p);
    kw_mlir_parse_format(p, ": signature region do region attrs");
}

static int parse_counters(kw_mlir_parser *p)
{
    int count = 0;
    kw_mlir_expect(p, "(");
    do
        count = kw_mlir_parse_argument(p, kw_mlir_make_type(p, "index")) + 1;
    while (kw_mlir_accept(p, ","));
    kw_mlir_expect(p, ")");
    return count;
}

static void parse_parallel(kw_mlir_parser *p)
{
    parse_counters(p);
    kw_mlir_parse_format(p, "= ( %* ) to ( %* ) step ( %* ) [? init ( %* ) ?] segments "
                            "[? -> results ?] region attrs");
}

static void parse_forall(kw_mlir_parser *p)
{
    int rank = parse_counters(p);
    int64_t *numbers = KW_ARRAY(kw_mlir_arena(p), int64_t, 2 * rank);
    for (int d = 0; d < rank; d++)
        numbers[rank + d] = 1;
    kw_mlir_add_attribute(p, "staticLowerBound", kw_mlir_make_integers(p, numbers, rank));
    kw_mlir_add_attribute(p, "staticStep", kw_mlir_make_integers(p, numbers + rank, rank));
    kw_mlir_parse_format(p, kw_mlir_accept(p, "in")
                                ? "$staticUpperBound:list"
                                : "= $staticLowerBound:list to $staticUpperBound:list "
                                  "step $staticStep:list");
    if (kw_mlir_accept(p, "shared_outs"))
        kw_mlir_parse_assignments(p);
    kw_mlir_parse_format(p, "[? -> results ?] region attrs");
}

static void parse_reduce(kw_mlir_parser *p)
{
    while (kw_mlir_peek(p, "{") || kw_mlir_accept(p, ","))
        kw_mlir_parse_region(p);
}

const kw_mlir_syntax kw_mlir_structured_syntax[] = {
    {"linalg.*", NULL, parse_named},
    {"linalg.generic linalg.indexed_generic", NULL, parse_generic},
    {"linalg.index iree_linalg_ext.index", "$dim:int attrs : result", NULL},
    {"linalg.map linalg.reduce", NULL, parse_map_or_reduce},
    {"linalg.broadcast", OPERANDS "dimensions = $dimensions:list attrs", one_tied_result},
    {"linalg.transpose", OPERANDS "permutation = $permutation:list attrs", one_tied_result},
    {"linalg.pack tensor.pack linalg.unpack tensor.unpack", "%", parse_pack},
    {"linalg.softmax iree_linalg_ext.softmax iree_linalg_ext.sort iree_linalg_ext.topk "
     "iree_linalg_ext.scan iree_linalg_ext.reverse iree_linalg_ext.scatter iree_linalg_ext.gather "
     "iree_linalg_ext.attention iree_linalg_ext.online_attention tm_tensor.sort "
     "tm_tensor.scan tm_tensor.scatter tm_tensor.attention tm_tensor.topk",
     "attrs [? dimension ( $dimension:int ) ?] [? dimensions ( $dimensions ) ?] "
     "[? inclusive ( $inclusive ) ?] [? dimension_map = $dimension_map:list ?] "
     "[? unique_indices ( $unique_indices ) ?] " OPERANDS "[? region ?] " RESULTS,
     NULL},
    {"linalg.yield iree_linalg_ext.yield tensor.yield scf.yield affine.yield scf.reduce.return "
     "tm_tensor.yield torch.prim.If.yield",
     "attrs [? %* attrs : types ?]", NULL},

    {"scf.if", "% [? -> results ?] region [? else region ?] attrs", NULL},
    {"scf.for", "[? unsigned $unsignedCmp:unit ?]", parse_for},
    {"scf.while", NULL, parse_while},
    {"scf.condition", "( % ) attrs [? %* : types ?]", NULL},
    {"scf.execute_region", "[? -> results ?] [? no_inline ?] region attrs", NULL},
    {"scf.parallel", NULL, parse_parallel},
    {"scf.reduce", "[? ( %* [? : types ?] ) ?] [? : type ?]", parse_reduce},
    {"scf.forall", NULL, parse_forall},
    {"scf.forall.in_parallel", "region attrs", NULL},
    {0}};
