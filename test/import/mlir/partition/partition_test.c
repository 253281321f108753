/* The expected kernels follow the rules of MLIR's tosa-partition pass. */
#include "import/mlir/syntax/syntax.h"

#include <criterion/criterion.h>
#include <kernelwright/partition.h>

static kw_arena *arena;
static kw_partitioner *partitioner;
static const char *output;

static void set_up(void)
{
    arena = kw_arena_create();
    cr_assert_eq(kw_partitioner_create(&partitioner), KW_OK);
}

static void tear_down(void)
{
    kw_partitioner_destroy(partitioner);
    kw_arena_destroy(arena);
}

TestSuite(partition, .init = set_up, .fini = tear_down);

#define HEAD "!t = tensor<1x4x4xf32>\nfunc.func @f(%a: !t, %b: !t) -> !t {\n"
#define UNARY(result, name, a) "%" #result " = tosa." #name " %" #a " : (!t) -> !t\n"
#define BINARY(result, name, a, b)                                                                 \
    "%" #result " = tosa." #name " %" #a ", %" #b " : (!t, !t) -> !t\n"
#define CONST(result, value)                                                                       \
    "%" #result " = \"tosa.const\"() {value = dense<" value "> : !t} : () -> !t\n"
#define TAIL(a) "return %" #a " : !t\n}\n"

static void set(const char *name, const char *value)
{
    cr_assert_eq(kw_partitioner_set(partitioner, name, value), KW_OK, "%s", kw_last_error());
}

static void describe(kw_text *text, const kw_mlir_op *owner)
{
    for (int r = 0; r < owner->region_count && kw_mlir_body(owner, r); r++) {
        kw_print(text, "{");
        KW_MLIR_EACH_OP(op, kw_mlir_body(owner, r))
        {
            const char *symbol = kw_mlir_word(kw_mlir_get(op, "sym_name"));
            symbol = symbol ? symbol : kw_mlir_word(kw_mlir_get(op, "callee"));
            kw_print(text, "%s", symbol ? symbol : strchr(op->name, '.') + 1);
            describe(text, op);
            kw_print(text, "%s", op->next ? " " : "");
        }
        kw_print(text, "}");
    }
}

/* Partitions, reads the result back, and compares the names of its functions and operations. */
static void expect(const char *input, const char *expected)
{
    cr_assert_eq(kw_partitioner_run_memory(partitioner, input, strlen(input), &output), KW_OK, "%s",
                 kw_last_error());
    kw_diag diag = {0};
    kw_mlir_file *file = kw_mlir_read(arena, (kw_bytes){output, strlen(output)}, "output", &diag);
    cr_assert(file, "%s\n%s", diag.message, output);
    kw_text text = {.arena = arena};
    KW_EACH (module, file->modules)
        describe(&text, *module);
    cr_expect_str_eq(text.data, expected, "%s\n%s", text.data, output);
}

Test(partition, prints_a_kernel_and_its_call)
{
    expect(
        "// a comment\r\nfunc.func @f(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {\r\n"
        "  %m = \"tosa.matmul\"(%y, %y) {s = \"%y // kept\"} : (tensor<2xf32>, tensor<2xf32>) -> "
        "tensor<2xf32> loc(\"m\") // dropped\r\n"
        "  %r = \"tosa.sub\"(%x, %m) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>\r\n"
        "  return %r : tensor<2xf32>\r\n}",
        "{f__part_0{matmul sub return} f{f__part_0 return}}");
    cr_expect_str_eq(
        output,
        "func.func private @f__part_0(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>) -> tensor<2xf32> "
        "attributes {kernel} {\n"
        "  %0 = \"tosa.matmul\"(%arg0, %arg0) {s = \"%y // kept\"} : (tensor<2xf32>, "
        "tensor<2xf32>) "
        "-> tensor<2xf32> loc(\"m\")\n"
        "  %1 = \"tosa.sub\"(%arg1, %0) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>\n"
        "  return %1 : tensor<2xf32> loc(\"m\")\n} loc(\"m\")\n"
        "func.func @f(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>) -> tensor<2xf32> {\n"
        "  %0 = call @f__part_0(%arg1, %arg0) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32> "
        "loc(\"m\")\n"
        "  return %0 : tensor<2xf32>\n}\n");
}

/* clang-format off */
Test(partition, copies_leaders_and_keeps_those_still_used)
{
    const char *input = HEAD UNARY(0, exp, a) UNARY(1, abs, 0) BINARY(2, matmul, 1, b)
        UNARY(3, cast, 2) BINARY(4, add, 3, 0) TAIL(4);
    expect(input, "{f__part_0{exp abs matmul return} f{exp f__part_0 cast add return}}");
    set("trailing-only", "true");
    expect(input, "{f__part_0{matmul return} f{exp abs f__part_0 cast add return}}");
}

Test(partition, copies_zeros_of_any_size_and_small_constants)
{
    expect(HEAD CONST(0, "0.0") CONST(1, "1.0")
           "%s = arith.constant dense<1.0> : tensor<8xf32>\n"
           "%l = arith.constant dense<1.0> : tensor<9xf32>\n"
           BINARY(2, matmul, 0, 1)
           "%3 = tosa.add %2, %s : (!t, tensor<8xf32>) -> !t\n"
           "%4 = tosa.add %3, %l : (!t, tensor<9xf32>) -> !t\n" TAIL(4),
           "{f__part_0{const matmul constant add add return} f{const constant f__part_0 return}}");
}

Test(partition, gives_a_shared_user_to_the_first_anchor)
{
    expect(HEAD BINARY(0, matmul, a, b) BINARY(1, matmul, b, b) BINARY(2, add, 1, 0) TAIL(2),
           "{f__part_0{matmul add return} f__part_1{matmul return} f{f__part_1 f__part_0 return}}");
}

Test(partition, stops_where_a_result_is_needed_outside)
{
    expect(HEAD BINARY(0, matmul, a, b) UNARY(1, cast, 0) BINARY(2, add, 0, 1) TAIL(2),
           "{f__part_0{matmul return} f{f__part_0 cast add return}}");
    expect(HEAD BINARY(0, matmul, a, b) UNARY(1, abs, 0) BINARY(2, sub, 0, 1) TAIL(2),
           "{f__part_0{matmul abs return} f{f__part_0 sub return}}");
    cr_expect(strstr(output, "return %0, %1 :") && strstr(output, "tosa.sub %0#0, %0#1"), "%s", output);
}

Test(partition, leaves_a_later_transpose_to_the_next_anchor)
{
    expect(HEAD BINARY(0, matmul, a, b) UNARY(1, transpose, 0) UNARY(2, transpose, 1)
           BINARY(3, matmul, 2, b) TAIL(3),
           "{f__part_0{matmul transpose return} f__part_1{transpose matmul return} "
           "f{f__part_0 f__part_1 return}}");
    expect(HEAD UNARY(0, abs, a) UNARY(1, reshape, 0) BINARY(2, matmul, 1, b) TAIL(2),
           "{f__part_0{reshape matmul return} f{abs f__part_0 return}}");
}

Test(partition, merges_only_equal_kernels)
{
    expect(HEAD BINARY(0, matmul, a, b) BINARY(1, matmul, 0, a) BINARY(2, matmul, 1, 1) TAIL(2),
           "{f__part_0{matmul return} f__part_2{matmul return} "
           "f{f__part_0 f__part_0 f__part_2 return}}");
    expect(HEAD CONST(x, "0.0") CONST(y, "\"0x00000000\"") CONST(z, "-0.0")
           BINARY(0, matmul, a, x) BINARY(1, matmul, 0, y) BINARY(2, matmul, 1, z) TAIL(2),
           "{f__part_0{const matmul return} f__part_2{const matmul return} "
           "f{f__part_0 f__part_0 f__part_2 return}}");
    expect(HEAD BINARY(0, matmul, a, b) BINARY(1, sub, 0, a)
           BINARY(2, matmul, 1, b) BINARY(3, sub, 1, 2) TAIL(3),
           "{f__part_0{matmul sub return} f__part_1{matmul sub return} "
           "f{f__part_0 f__part_1 return}}");
}

Test(partition, skips_tagged_functions_and_taken_names)
{
    expect(HEAD BINARY(0, matmul, a, b) UNARY(1, cast, 0) TAIL(1),
           "{f__part_0{matmul return} f{f__part_0 cast return}}");
    expect(output, "{f__part_0{matmul return} f{f__part_0 cast return}}");
    set("anchor-ops", "tosa.matmul, tosa.cast");
    expect(output, "{f__part_0{matmul return} f__part_1{cast return} f{f__part_0 f__part_1 return}}");
    set("partition-tag", "a \"tag\"");
    expect(HEAD UNARY(0, cast, a) TAIL(0), "{f__part_0{cast return} f{f__part_0 return}}");
    cr_expect(strstr(output, "attributes {\"a \\22tag\\22\"}"));
}

Test(partition, works_within_regions_and_around_unknown_operations)
{
    expect(HEAD CONST(z, "0.0") BINARY(0, matmul, a, b)
           "%1 = \"my.loop\"() ({\n" BINARY(2, matmul, 0, z) "tosa.yield %2 : !t }) : () -> !t\n"
           "%3 = my.custom %1 { ^bb0(%arg0: f32):\n my.end %arg0, %0 } -> !t\n"
           BINARY(4, add, 0, 3) TAIL(4),
           "{f__part_0{matmul return} f__part_1{const matmul return} "
           "f{f__part_0 loop{f__part_1 yield} custom add return}}");
    cr_expect(strstr(output, "func.call @f__part_1(%0)") && strstr(output, "my.end %local_arg0, %0"));
    set("anchor-ops", "my.loop");
    expect(HEAD "\"my.loop\"() ({\n" UNARY(2, abs, b) "tosa.yield %2 : !t }) : () -> !t\n" TAIL(a),
           "{f__part_0{loop{abs yield} return} f{f__part_0 return}}");
    cr_expect(strstr(output, "call @f__part_0(%arg1)"));
}

Test(partition, splits_only_when_asked)
{
    const char *input = HEAD BINARY(0, matmul, a, b) TAIL(0) "// -----\n" HEAD TAIL(a);
    cr_expect_eq(kw_partitioner_run_memory(partitioner, input, strlen(input), &output), KW_INVALID_MODEL);
    cr_expect(strstr(kw_last_error(), "text:8:1: @f is defined twice; use --split-input-file"));
    set("split-input-file", "true");
    expect(input, "{f__part_0{matmul return} f{f__part_0 return}}{f{return}}");
}
/* clang-format on */

static bool is_marked(const kw_operation *operation, bool by_default, void *state)
{
    (void)by_default;
    const char *unit = kw_operation_attribute(operation, "unit");
    return unit && !strcmp(unit, state) && !kw_operation_operand_type(operation, 1) &&
           !strcmp(kw_operation_result_type(operation, 0), "tensor<1x4x4xf32>");
}

static bool is_also_cast(const kw_operation *operation, bool by_default, void *state)
{
    (void)state;
    return by_default || !strcmp(kw_operation_name(operation), "tosa.cast");
}

Test(partition, asks_the_callers_predicates)
{
    const char *input =
        HEAD UNARY(0, cast, a) "%1 = tosa.tile %0 {unit = \"npu\"} : (!t) -> !t\n" UNARY(2, cast, 1)
            UNARY(3, abs, 2) TAIL(3);
    kw_partitioner_set_predicate(partitioner, KW_PARTITION_ANCHOR, is_marked, "\"npu\"");
    kw_partitioner_set_predicate(partitioner, KW_PARTITION_TRAILING, is_also_cast, NULL);
    expect(input, "{f__part_0{tile cast abs return} f{cast f__part_0 return}}");
    kw_partitioner_set_predicate(partitioner, KW_PARTITION_TRAILING, NULL, NULL);
    kw_partitioner_set_predicate(partitioner, KW_PARTITION_LEADING, is_also_cast, NULL);
    expect(input, "{f__part_0{cast tile return} f{f__part_0 cast abs return}}");
}

Test(partition, takes_a_long_chain_without_recursion)
{
    kw_text text = {.arena = arena};
    kw_print(&text, "%s", HEAD UNARY(0, abs, a));
    for (int i = 1; i < 40000; i++)
        kw_print(&text, "%%%d = tosa.%s %%%d, %%%d : (!t, !t) -> !t\n", i,
                 i == 20000 ? "matmul" : "add", i - 1, i - 1);
    kw_print(&text, "%s", TAIL(39999));
    cr_assert_eq(kw_partitioner_run_memory(partitioner, text.data, text.size, &output), KW_OK);
    cr_expect(strstr(output, "return %39999") && strstr(output, "%0 = call @f__part_0(%arg0)"));
}

Test(partition, refuses_bad_calls)
{
    cr_expect_eq(kw_partitioner_set(partitioner, "anchors", "tosa.add"), KW_INVALID_ARGUMENT);
    cr_expect_eq(kw_partitioner_set(partitioner, "anchor-ops", "conv2d"), KW_INVALID_ARGUMENT);
    cr_expect_eq(kw_partitioner_set(partitioner, "partition-tag", "sym_name"), KW_INVALID_ARGUMENT);
    cr_expect_eq(kw_partitioner_set(partitioner, "trailing-only", "yes"), KW_INVALID_ARGUMENT);
    cr_expect_eq(kw_partitioner_run(partitioner, KW_SOURCE_DIR "/absent.mlir", &output),
                 KW_NOT_FOUND);
    cr_expect_eq(kw_partitioner_run_memory(partitioner, "\x08\x00", 2, &output), KW_INVALID_MODEL);
    cr_expect_null(output);
}
