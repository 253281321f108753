/* The custom syntax of arith, math, index, the old standard dialect, and IREE's helpers. */
#include "import/mlir/syntax/parser.h"

/* The position of a word in a list, or -1. */
static int position(const char *word, const char *const *words, int count)
{
    while (count-- && strcmp(word, words[count])) {
    }
    return count;
}

/* Permissions to optimise are dropped. */
static void parse_flags(kw_mlir_parser *p)
{
    static const char *const roundings[] = {"to_nearest_even", "downward", "upward", "toward_zero",
                                            "to_nearest_away"};
    for (int i = 0; i < KW_COUNT(roundings); i++) {
        if (kw_mlir_accept(p, roundings[i]))
            kw_mlir_add_attribute(p, "roundingmode", kw_mlir_make_integer(p, i));
    }
    kw_mlir_parse_format(p, "[? exact ?] [? nneg ?]");
    while (kw_mlir_accept(p, "overflow") || kw_mlir_accept(p, "fastmath")) {
        kw_mlir_expect(p, "<");
        do
            kw_mlir_parse_keyword(p);
        while (kw_mlir_accept(p, ","));
        kw_mlir_expect(p, ">");
    }
    kw_mlir_parse_format(p, "attrs");
}

static void like_operand(kw_mlir_parser *p)
{
    parse_flags(p);
    kw_mlir_parse_format(p, ": types result=0");
}

static void two_results(kw_mlir_parser *p)
{
    like_operand(p);
    kw_mlir_parse_format(p, "result=0");
}

static void like_last_operand(kw_mlir_parser *p)
{
    parse_flags(p);
    kw_mlir_parse_format(p, ": types result=-1");
}

static void converted(kw_mlir_parser *p)
{
    parse_flags(p);
    kw_mlir_parse_format(p, ": type to result");
}

static void boolean(kw_mlir_parser *p)
{
    parse_flags(p);
    kw_mlir_expect(p, ":");
    kw_mlir_add_result(p, kw_mlir_make_like(p, kw_mlir_parse_type(p), kw_mlir_make_type(p, "i1")));
}

static void number_predicate(kw_mlir_parser *p, const char *const *names, int count)
{
    const char *word = kw_mlir_word(kw_mlir_attribute_so_far(p, "predicate"));
    int number = position(word, names, count);
    if (number < 0)
        kw_mlir_syntax_error(p, "'%s' is not a predicate of %s", word, kw_mlir_current_name(p));
    kw_mlir_add_attribute(p, "predicate", kw_mlir_make_integer(p, number));
    kw_mlir_parse_format(p, ", % , %");
    boolean(p);
}

static void parse_cmpi(kw_mlir_parser *p)
{
    static const char *const names[] = {"eq",  "ne",  "slt", "sle", "sgt",
                                        "sge", "ult", "ule", "ugt", "uge"};
    number_predicate(p, names, KW_COUNT(names));
}

static void parse_cmpf(kw_mlir_parser *p)
{
    static const char *const names[] = {"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
                                        "ueq",   "ugt", "uge", "ult", "ule", "une", "uno", "true"};
    number_predicate(p, names, KW_COUNT(names));
}

/* A type, and the values of its dynamic sizes in braces. */
static const kw_mlir_type *parse_sized_type(kw_mlir_parser *p)
{
    const kw_mlir_type *type = kw_mlir_parse_type(p);
    if (type->kind == KW_MLIR_TYPE_TENSOR && kw_mlir_element_count(type) < 0)
        kw_mlir_parse_format(p, "[? { %* } ?]");
    return type;
}

static void parse_flow_result(kw_mlir_parser *p)
{
    const kw_mlir_type *type = parse_sized_type(p);
    kw_mlir_add_result(p, kw_mlir_accept(p, "->") ? parse_sized_type(p) : type);
    kw_mlir_parse_format(p, "attrs");
}

static void parse_dynamic_constant(kw_mlir_parser *p)
{
    const kw_mlir_attribute *value = kw_mlir_parse_attribute(p);
    kw_mlir_add_attribute(p, "value", value);
    /* flow.tensor.constant once took an arrow too. */
    if (!value->type || kw_mlir_peek(p, "->")) {
        kw_mlir_rename(p, "flow.tensor.dynamic_constant");
        kw_mlir_parse_format(p, "-> result");
    } else {
        kw_mlir_add_result(p, value->type);
    }
}

static void parse_global(kw_mlir_parser *p)
{
    kw_mlir_parse_format(p, "[? private ?] [? public ?] [? mutable ?] $sym_name attrs "
                            "[? : type ?] [? = $initial_value ?]");
}

static void parse_tolerances(kw_mlir_parser *p)
{
    while (kw_mlir_accept(p, ",")) {
        bool is_absolute = kw_mlir_accept(p, "atol");
        kw_mlir_parse_format(p, is_absolute ? "$atol" : "rtol $rtol");
    }
    kw_mlir_parse_format(p, ") attrs : type");
}

static void parse_print(kw_mlir_parser *p)
{
    kw_mlir_parse_format(p, "[? % : type ?] [? str $stringLiteral ?] "
                            "[? punctuation < $punctuation:word > ?] attrs");
}

const kw_mlir_syntax kw_mlir_scalar_syntax[] = {
    {"arith.constant constant std.constant util.unfoldable_constant iree.unfoldable_constant",
     "attrs $value:value", NULL},
    {"arith.* math.* addf subf mulf divf remf negf absf ceilf floorf copysign addi subi muli and "
     "or xor divi_signed divi_unsigned remi_signed remi_unsigned floordivi_signed ceildivi_signed "
     "shift_left shift_right_signed shift_right_unsigned exp exp2 log log2 log10 sqrt rsqrt tanh "
     "sin cos atan atan2 powf",
     "%*", like_operand},
    {"arith.mulsi_extended arith.mului_extended", "%*", two_results},
    {"arith.addui_extended", "%* attrs : results", NULL},
    {"arith.select select", "%*", like_last_operand},
    {"math.clampf", "% to [ % , % ]", like_operand},
    {"math.isnan math.isinf math.isfinite math.isnormal", "%", boolean},
    {"arith.cmpi cmpi", "$predicate:word", parse_cmpi},
    {"arith.cmpf cmpf", "$predicate:word", parse_cmpf},
    {"arith.extsi arith.extui arith.trunci arith.extf arith.truncf arith.sitofp arith.uitofp "
     "arith.fptosi arith.fptoui arith.index_cast arith.index_castui arith.bitcast index.casts "
     "index.castu sexti zexti trunci fpext fptrunc sitofp uitofp fptosi fptoui index_cast "
     "quant.qcast quant.dcast quant.scast quantfork.qcast quantfork.dcast quantfork.scast",
     "%", converted},
    {"index.constant", "attrs $value:int result=index", NULL},
    {"index.add index.sub index.mul index.divs index.divu index.rems index.remu index.floordivs "
     "index.ceildivs index.ceildivu index.mins index.minu index.maxs index.maxu index.and index.or "
     "index.xor index.shl index.shrs index.shru",
     "% , % attrs result=index", NULL},

    {"util.optimization_barrier", "attrs %* [? : results ?]", NULL},
    {"util.do_not_optimize", "( %* ) attrs [? : results ?]", NULL},
    {"util.global", NULL, parse_global},
    {"util.initializer", "attrs region attrs", NULL},
    {"util.initializer.return", "attrs", NULL},
    {"util.global.store", "% , $global attrs : type", NULL},
    {"util.global.load", "[? immutable ?] $global attrs : result", NULL},
    {"flow.tensor.constant flow.tensor.dynamic_constant", "attrs", parse_dynamic_constant},
    {"flow.tensor.tie_shape flow.tensor.reshape flow.tensor.clone flow.tensor.splat",
     "% attrs :", parse_flow_result},
    {"flow.tensor.empty", ":", parse_flow_result},
    {"check.expect_true check.expect_false check.expect_all_true", "( % ) attrs : type", NULL},
    {"check.expect_eq check.expect_almost_eq", "( % , %", parse_tolerances},
    {"check.expect_eq_const check.expect_almost_eq_const", "( % , $value", parse_tolerances},
    {"cf.assert assert", "% , $msg attrs", NULL},
    {"vector.print", NULL, parse_print},
    {0}};
