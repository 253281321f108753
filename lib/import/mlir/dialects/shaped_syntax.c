/* The custom syntax of tensor, memref, bufferization and affine, and of their ancestors. */
#include "import/mlir/syntax/parser.h"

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

static void parse_subscripts(kw_mlir_parser *p)
{
    kw_mlir_add_attribute(p, "map", kw_mlir_parse_value_map(p));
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

static void parse_transposition(kw_mlir_parser *p)
{
    kw_mlir_add_attribute(p, "permutation", kw_mlir_parse_map(p));
    kw_mlir_parse_format(p, "attrs : type to result");
}

static void parse_bound(kw_mlir_parser *p, const char *name)
{
    kw_mlir_parse_format(p, "[? min ?] [? max ?]");
    if (kw_mlir_peek(p, "#") || kw_mlir_peek(p, "affine_map")) {
        kw_mlir_add_attribute(p, name, kw_mlir_parse_attribute(p));
        kw_mlir_parse_format(p, "( %* ) [? [ %* ] ?]");
    } else {
        kw_mlir_add_attribute(p, name, kw_mlir_parse_value_map(p));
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
