/* Expected values follow MLIR's language reference. */
#include "import/mlir/syntax/syntax.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

static kw_arena *arena;
static kw_diag diag;

static void set_up(void)
{
    arena = kw_arena_create();
}

static void tear_down(void)
{
    kw_arena_destroy(arena);
}

TestSuite(reader, .init = set_up, .fini = tear_down);

/* The copy has no terminator and nothing after it, so a sanitizer sees a read past the end. */
static kw_mlir_file *try_read(const char *text, size_t size)
{
    char *copy = kw_heap_alloc(size);
    kw_arena_defer(arena, free, copy);
    memcpy(copy, text, size);
    diag.status = KW_OK;
    return kw_mlir_read(arena, (kw_bytes){copy, size}, "t.mlir", &diag);
}

static kw_mlir_file *read_text(const char *text)
{
    kw_mlir_file *file = try_read(text, strlen(text));
    cr_assert(file, "%s", diag.message);
    return file;
}

static const kw_mlir_op *first_op(const kw_mlir_op *owner)
{
    return kw_mlir_body(owner, 0)->first;
}

static const kw_mlir_attribute *attribute(const char *text)
{
    kw_mlir_file *file = read_text(kw_format(arena, "\"t.op\"() {a = %s} : () -> ()", text));
    return kw_mlir_get(first_op(file->modules.items[0]), "a");
}

static const char *printed(const kw_mlir_attribute *value)
{
    kw_text text = {.arena = arena};
    kw_mlir_print_attribute(&text, value);
    return kw_text_string(&text);
}

static const char *repeat(const char *text, int count)
{
    kw_text all = {.arena = arena};
    while (count--)
        kw_print(&all, "%s", text);
    return kw_text_string(&all);
}

static void expect_error(const char *text, const char *message)
{
    cr_expect(!try_read(text, strlen(text)), "accepted: %.200s", text);
    cr_expect(diag.status == KW_INVALID_MODEL && strstr(diag.message, message), "%s", diag.message);
}

Test(reader, decodes_constants)
{
    static const struct {
        const char *text;
        int stored;
        double values[10];
    } cases[] = {
        {"dense<[[1, -2], [3, 255]]> : tensor<2x2xi8>", 4, {1, -2, 3, -1}},
        {"dense<[255, 0x10]> : tensor<2xui8>", 2, {255, 16}},
        {"dense<[true, false]> : tensor<2xi1>", 2, {1, 0}},
        {"dense<-1.5e+00> : tensor<1000000x1000000xf32>", 1, {-1.5}},
        {"dense<[0xFF800000, 0x3F800000, 1., 25e-2]> : tensor<4xf32>", 4, {-INFINITY, 1, 1, 0.25}},
        {"dense<[0x3C00, 0.1]> : tensor<2xf16>", 2, {1, 0.0999755859375}},
        {"dense<[0x3F80, 3.0]> : tensor<2xbf16>", 2, {1, 3}},
        {"dense<[0.1, 1.7976931348623157E+308, 4.9406564584124654E-324]> : tensor<3xf64>",
         3,
         {0.1, 1.7976931348623157e308, 4.9406564584124654e-324}},
        {"dense<\"0x0000803F\"> : tensor<3x3xf32>", 1, {1}},
        {"dense<\"0x0000803f000000C0\"> : tensor<2xf32>", 2, {1, -2}},
        {"dense<\"0xFEFFFFFFFFFF000000000001\"> : tensor<2xi48>", 2, {-2, 1099511627776.0}},
        {"dense<\"0x0F07\"> : tensor<2xi4>", 2, {-1, 7}},
        {"dense<\"0x0502\"> : tensor<10xi1>", 10, {1, 0, 1, 0, 0, 0, 0, 0, 0, 1}},
        {"dense<\"0xFF\"> : tensor<100xi1>", 1, {1}},
        {"dense<(1.0, -2.0)> : tensor<3xcomplex<f32>>", 1, {1}},
        {"dense<[200]> : tensor<1x!quant.uniform<u8:f32, 0.5:3>>", 1, {200}},
        {"dense<7> : tensor<index>", 1, {7}},
        {"dense<> : tensor<0x3xf32>", 0, {0}},
    };
    for (int c = 0; c < KW_COUNT(cases); c++) {
        const kw_mlir_attribute *dense = attribute(cases[c].text);
        const void *data = kw_mlir_dense_decode(arena, dense);
        cr_assert(data, "%s", cases[c].text);
        int64_t stored = kw_mlir_dense_is_splat(dense) ? 1 : kw_mlir_element_count(dense->type);
        cr_assert_eq(stored, cases[c].stored, "%s", cases[c].text);
        for (int i = 0; i < stored; i++)
            cr_expect_eq(kw_mlir_real_at(dense->type->element, data, i), cases[c].values[i],
                         "%s, element %d", cases[c].text, i);
    }
}

Test(reader, gives_each_part_its_own_resources)
{
    const char *part = "\"t.op\"() {a = dense_resource<w> : tensor<1xi16>,"
                       " b = dense_resource<__elided__> : tensor<1xi16>} : () -> ()\n"
                       "{-# dialect_resources: {builtin: {w: \"0x04000000%s\"}} #-}\n";
    kw_text text = {.arena = arena};
    kw_print(&text, part, "0201");
    kw_print(&text, "// -----\n");
    kw_print(&text, part, "FFFF");
    kw_mlir_file *file = read_text(text.data);
    cr_assert_eq(file->modules.count, 2);
    for (int i = 0; i < 2; i++) {
        const kw_mlir_op *op = first_op(file->modules.items[i]);
        const int16_t *data = kw_mlir_dense_decode(arena, kw_mlir_get(op, "a"));
        cr_expect_eq(*data, i ? -1 : 0x102);
        cr_expect(strstr(kw_mlir_dense_problem(kw_mlir_get(op, "b")), "elided"));
    }
}

Test(reader, prints_attributes_and_types_in_one_form)
{
    static const char *const cases[][2] = {
        {"0x7F800000 : f32", "0x7F800000 : f32"},
        {"-2.5 : f16", "-2.50000000e+00 : f16"},
        {"-9223372036854775808", "-9223372036854775808 : i64"},
        {"255 : i8", "-1 : i8"},
        {"\"a\\\"\\0A\\n\"", "\"a\\22\\0A\\0A\""},
        {"array<i32 : 1,2>", "array<i32: 1, 2>"},
        {"array<i1: true>", "array<i1: true>"},
        {"{z, \"a b\" = [unit, @m::@\"f g\"]}", "{\"a b\" = [unit, @m::@\"f g\"], z}"},
        {"affine_map<(i, j)[n] -> (i - j * 2, (i + n) floordiv 3 mod 2)>",
         "affine_map<(d0, d1)[s0] -> (d0 + d1 * 2 * -1, (d0 + s0) floordiv 3 mod 2)>"},
        {"(i) -> (i)", "affine_map<(d0) -> (d0)>"},
        {"affine_set<(d0) : (d0 >= 0, d0 <= 3)>", "affine_set<(d0) : (d0 >= 0, d0 <= 3)>"},
        {"tensor<0 x ? x 1xsi8>", "tensor<0x?x1xsi8>"},
        {"tensor<0xf32>", "tensor<0xf32>"},
        {"memref<*xf8E4M3FN, 3>", "memref<*xf8E4M3FN, 3 : i64>"},
        {"memref<?xf32, offset: ?, strides: [1]>", "memref<?xf32, strided<[1], offset: ?>>"},
        {"(vector<2x[4]xi1>) -> (tuple<>, !torch.vtensor<[?,2],f32>)",
         "(vector<2x[4]xi1>) -> (tuple<>, !torch.vtensor<[?,2],f32>)"},
    };
    for (int c = 0; c < KW_COUNT(cases); c++)
        cr_expect_str_eq(printed(attribute(cases[c][0])), cases[c][1]);
}

Test(reader, finds_fields_in_every_spelling)
{
    static const char *const cases[] = {
        "{input_zp = -3 : i32}", "#tosa.conv_quant<input_zp = -3, weight_zp = 0>",
        "#tosa<conv_quant input_zp = -3>", "#tosa<conv_quant<input_zp = -3>>"};
    for (int c = 0; c < KW_COUNT(cases); c++) {
        int64_t value = 0;
        cr_expect(kw_mlir_integer(kw_mlir_field(attribute(cases[c]), "input_zp"), &value));
        cr_expect_eq(value, -3, "%s", cases[c]);
    }
}

static const char sample[] =
    "#map = affine_map<(d0) -> (d0)>\n!t = tensor<2xi8>\n"
    "module @m attributes {a = #map} {\n"
    "\tfunc.func @f(%c-128_i8: !t {n = \"x\"} loc(\"a\":1:2), %p: tensor<i1>) -> !t { // why\n"
    "\t\t%0:2 = \"t.two\"(%c-128_i8) <{p = dense<[1, 2]> : !t}> : (!t) -> (!t, !t) loc(#loc1)\n"
    "\t\t%1 = tosa.cond_if %p -> (!t) { tosa.yield %0#0 : !t } else { tosa.yield %0#1 : !t }\n"
    "\t\t%2 = tosa.cond_if %p (%a = %1) : tensor<i1> (!t) -> !t {\n"
    "\t\t^bb0(%a: !t):\n tosa.yield %a : !t } else { tosa.yield %a : !t }\n"
    "\t\t%3 = tosa.while_loop (%a = %2) : (!t) -> !t { tosa.yield %p : tensor<i1> } do {\n"
    "\t\t^bb0(%b: !t):\n"
    "\t\t\t%4 = tosa.maximum %b, %b {nan_mode = IGNORE} : (!t, !t) -> !t\n"
    "\t\t\ttosa.yield %4 : !t\n\t\t}\n"
    "\t\t%5 = other.thing fast %3 [%1] {\n other.end %3\n } : !t\n"
    "\t\treturn %5 : !t\n\t}\n}\n#loc1 = loc(unknown)\n"
    "{-# dialect_resources: {builtin: {w: \"0x0400000001\"}} #-}";

static void expect_sample(const kw_mlir_file *file)
{
    const kw_mlir_op *function = first_op(file->modules.items[0]);
    const kw_mlir_op *two = first_op(function), *old_if = two->next, *new_if = old_if->next;
    const kw_mlir_op *loop = new_if->next, *unknown = loop->next;
    cr_expect_str_eq(kw_mlir_where(file, two->at), "t.mlir:5:3");
    cr_expect_eq(kw_mlir_body(old_if, 1)->first->operands[0], kw_mlir_result(two, 1));
    cr_expect_eq(new_if->operand_count, 2);
    cr_expect_eq(kw_mlir_body(new_if, 1)->first->operands[0], kw_mlir_body(new_if, 1)->arguments);
    cr_expect_eq(kw_mlir_definition(loop->operands[0]), new_if);
    cr_expect(unknown->is_opaque && kw_mlir_is(unknown, "other.thing"));
    cr_expect_str_eq(kw_mlir_result(unknown, 0)->type->text, "tensor<2xi8>");
    cr_expect(kw_mlir_is(unknown->next, "func.return"));
    cr_expect_str_eq(printed(kw_mlir_body(loop, 1)->first->attributes),
                     "{nan_mode = #tosa.nan_mode<IGNORE>}");
    cr_expect(!strncmp(kw_mlir_details_of(two)->location, "loc(#loc1)", strlen("loc(#loc1)")));
}

Test(reader, brings_custom_syntax_to_generic_form)
{
    expect_sample(read_text(sample));
}

Test(reader, takes_a_file_however_it_was_saved)
{
    kw_text text = {.arena = arena};
    kw_print(&text, "\xEF\xBB\xBF");
    for (const char *c = sample; *c; c++)
        kw_print(&text, "%s%c", *c == '\n' ? "\r" : "", *c);
    cr_expect(kw_mlir_is_text((kw_bytes){text.data, text.size}));
    expect_sample(read_text(text.data));
}

Test(reader, survives_every_cut_and_stray_character)
{
    size_t size = strlen(sample);
    for (size_t i = 1; i < size; i++) {
        kw_arena *outer = arena;
        arena = kw_arena_child(outer);
        char *changed = kw_strdup(arena, sample);
        changed[i] = "%\"<}(#-9"[i % 8];
        cr_expect(try_read(sample, i) || strstr(diag.message, "^"), "cut at %zu", i);
        cr_expect(try_read(changed, size) || strstr(diag.message, "^"), "change at %zu", i);
        kw_arena_destroy(arena);
        arena = outer;
    }
}

Test(reader, points_at_the_fault)
{
    expect_error("func.func @f() {\n\treturn %x : f32\n}",
                 "t.mlir:2:9: %x is not defined before this use\n   return %x : f32\n          ^");
    static const char *const cases[][2] = {
        {"func.func @f(%a: f32) { return %a : i32 }", "is a f32, but its type is given as i32"},
        {"func.func @f(%a: f32, %a: f32) {}", "%a is defined twice"},
        {"func.func @f(%a: f32) { return %a#1 : f32 }", "%a has no result 1"},
        {"%a, %b = \"t.op\"() : () -> f32", "has 1 results, but 2 are named"},
        {"func.func @f() {\n", "t.mlir:1:17: expected '}'"},
        {"#a = dense<[1, 2]> : tensor<3xi8>", "shorter than its dimension"},
        {"#a = dense<[1, 2]> : tensor<1xi8>", "longer than its dimension"},
        {"#a = dense<256> : tensor<i8>", "out of its type's range"},
        {"#a = dense<1.5> : tensor<i8>", "expected an integer"},
        {"#a = dense<\"0x0000\"> : tensor<3xf32>", "2 bytes of data fit neither"},
        {"#a = dense<0> : tensor<?xi8>", "fixed shape"},
        {"#a = dense<0> : tensor<9999999999x9999999999xi8>", "fits in 64 bits"},
        {"#a = {x = 1, x = 2}", "names an attribute twice"},
        {"#a = #b", "#b is not defined"},
        {"#a = affine_map<(d0) -> (d1)>", "one of the map's dimensions"},
        {"func.func @f() { retrun }", "expected an operation"},
    };
    for (int c = 0; c < KW_COUNT(cases); c++)
        expect_error(cases[c][0], cases[c][1]);
    expect_error(kw_format(arena, "#a = [%s?]", repeat("1, ", 200000)), "t.mlir:1:600007:");
    cr_expect_lt(strlen(diag.message), 300);
}

Test(reader, limits_nesting)
{
    read_text(kw_format(arena, "#a = %s%s", repeat("[", 256), repeat("]", 256)));
    expect_error(kw_format(arena, "#a = %s", repeat("[", 257)), "more than 256 deep");
    expect_error(kw_format(arena, "!a = %s", repeat("tuple<", 100000)), "more than 256 deep");
    expect_error(kw_format(arena, "#a = 1\n%s", repeat("#a = [#a]\n", 300)), "more than 256 deep");
    expect_error(kw_format(arena, "!a = f32\n%s", repeat("!a = tuple<!a, !a>\n", 64)), "far more");
    read_text(kw_format(arena, "%s%s", repeat("module {", 32), repeat("}", 32)));
    expect_error(repeat("module {", 33), "more than 32 deep");
}

Test(reader, finds_names_among_many)
{
    kw_text text = {.arena = arena};
    kw_print(&text, "func.func @f(%%0: f32) {\n");
    for (int i = 1; i < 5000; i++)
        kw_print(&text, "%%%d = tosa.abs %%%d : (f32) -> f32\n", i, i / 2);
    kw_print(&text, "}");
    int i = 1;
    KW_MLIR_EACH_OP(op, kw_mlir_body(first_op(read_text(text.data)->modules.items[0]), 0))
    cr_assert_eq(op->operands[0]->id, i++ / 2);
    cr_expect_eq(i, 5000);
}
