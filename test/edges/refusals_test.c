/* What a self-checking file cannot say: runs that must fail, and files beyond the stated limits. */
#include "harness/runner.h"
#include "import/tflite/flatbuffer.h"
#include "support/text.h"

static kw_arena *arena;

static void begin(void)
{
    arena = kw_arena_create();
}

static void end(void)
{
    kw_arena_destroy(arena);
}

TestSuite(refusals, .init = begin, .fini = end);

static kw_bytes bytes_of(const char *text)
{
    return (kw_bytes){text, strlen(text)};
}

static kw_bytes tflite_file(const char *name)
{
    kw_bytes content;
    cr_assert(kw_map_file(arena,
                          kw_format(arena, KW_SOURCE_DIR "/test/edges/tflite/%s.tflite", name),
                          &content, &(kw_diag){0}));
    return content;
}

static kw_status load(kw_bytes content, size_t budget, kw_model **out_model)
{
    kw_options options = kw_default_options;
    options.memory_budget = budget;
    return kw_model_load_memory(content.data, content.size, NULL, &options, out_model);
}

static kw_context *open_model(kw_bytes content, int variant)
{
    kw_case c = {.options = kw_default_options};
    KW_EXPECT_OK(load(content, 0, &c.model));
    kw_context *context = kw_case_open(&c, arena, kw_variant_at(variant));
    kw_model_destroy(c.model);
    return context;
}

/* The model's input is a 1x1 index into 3 rows. */
static void expect_checked_index(kw_bytes content, const char *place)
{
    static const int32_t indices[] = {3, -1, INT32_MIN, INT32_MAX, 2};
    for (int v = 0; v < KW_TARGET_VARIANTS; v++) {
        kw_context *context = open_model(content, v);
        DLTensor index = kw_guarded_tensor(arena, KW_I32, KW_SIZES(1, 1));
        KW_EXPECT_OK(kw_context_set_input(context, 0, &index));
        for (int i = 0; i < KW_COUNT(indices); i++) {
            *(int32_t *)index.data = indices[i];
            kw_status status = kw_context_run(context);
            bool is_refused = (status == KW_INVALID_VALUE || status == KW_INVALID_SHAPE) &&
                              strstr(kw_last_error(), place);
            cr_expect(indices[i] == 2 ? !status : is_refused, "%.*s\nat %d on %s: status %d, %s",
                      (int)content.size, (const char *)content.data, indices[i],
                      kw_variant_at(v)->name, status, kw_last_error());
        }
    }
}

#define ROWS "tensor<1x3x1xi32>"
#define ROW "tensor<1x1x1xi32>"

Test(refusals, a_bad_index_fails_the_run)
{
    static const char *const bodies[] = {
        "%y = tosa.gather %x, %i : (" ROWS ", tensor<1x1xi32>) -> " ROW,
        "%y = tosa.scatter %x, %i, %u : (" ROWS ", tensor<1x1xi32>, " ROW ") -> " ROWS,
        "%y = tensor.extract %x[%zero, %at, %zero] : " ROWS,
        "%y = tensor.extract_slice %x[0, %at, 0] [1, 1, 1] [1, 1, 1] : " ROWS " to " ROW,
        "%y = tensor.insert_slice %u into %x[0, %at, 0] [1, 1, 1] [1, 1, 1] : " ROW " into " ROWS};
    for (int b = 0; b < KW_COUNT(bodies); b++) {
        const char *type = b == 2 ? "i32" : b % 3 ? ROWS : ROW;
        const char *text =
            kw_format(arena,
                      "func.func @f(%%i: tensor<1x1xi32>) -> %s {\n"
                      "%%x = arith.constant dense<[[[1], [2], [3]]]> : " ROWS "\n"
                      "%%u = arith.constant dense<9> : " ROW "\n"
                      "%%zero = arith.constant 0 : index\n"
                      "%%given = tensor.extract %%i[%%zero, %%zero] : tensor<1x1xi32>\n"
                      "%%at = arith.index_cast %%given : i32 to index\n"
                      "%s\nreturn %%y : %s\n}",
                      type, bodies[b], type);
        expect_checked_index(bytes_of(text), "model:7:");
    }
}

Test(refusals, a_bad_index_fails_the_run_in_torch_and_tflite)
{
    expect_checked_index(
        bytes_of("!table = !torch.vtensor<[3,1],si32>\n"
                 "func.func @f(%i: !torch.vtensor<[1,1],si32>) -> !torch.vtensor<[1,1,1],si32> {\n"
                 "%x = torch.vtensor.literal(dense<[[1], [2], [3]]> : tensor<3x1xsi32>) : !table\n"
                 "%none = torch.constant.int -1\n%no = torch.constant.bool false\n"
                 "%y = torch.aten.embedding %x, %i, %none, %no, %no : !table, "
                 "!torch.vtensor<[1,1],si32>, !torch.int, !torch.bool, !torch.bool -> "
                 "!torch.vtensor<[1,1,1],si32>\n"
                 "return %y : !torch.vtensor<[1,1,1],si32>\n}"),
        "model:6:");
    expect_checked_index(tflite_file("gather"), "GATHER (operator 0)");
}

Test(refusals, a_size_that_turns_out_to_be_one_broadcasts)
{
    const char *text =
        "func.func @f(%b: tensor<?x2xi32>) -> tensor<2x2xi32> {\n"
        "%a = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>\n"
        "%y = tosa.add %a, %b : (tensor<2x2xi32>, tensor<?x2xi32>) -> tensor<2x2xi32>\n"
        "return %y : tensor<2x2xi32>\n}";
    static const int32_t given[] = {10, 20, 30, 40, 50, 60},
                         sums[][4] = {{11, 22, 13, 24}, {11, 22, 33, 44}};
    for (int v = 0; v < KW_TARGET_VARIANTS; v++) {
        kw_context *context = open_model(bytes_of(text), v);
        for (int rows = 1; rows <= 3; rows++) {
            DLTensor b = kw_guarded_tensor(arena, KW_I32, KW_SIZES(rows, 2));
            memcpy(b.data, given, sizeof *given * 2 * (size_t)rows);
            KW_EXPECT_OK(kw_context_set_input(context, 0, &b));
            cr_assert_eq(kw_context_run(context), rows < 3 ? KW_OK : KW_INVALID_SHAPE);
            if (rows < 3)
                cr_expect_arr_eq(kw_output_data(context, 0), sums[rows - 1], sizeof *sums);
        }
    }
}

static const char *repeated(const char *part, int times)
{
    kw_text text = {.arena = arena};
    while (times--)
        kw_text_append(&text, part, strlen(part));
    return kw_text_string(&text);
}

/* The budget leaves `room` megabytes beside the file. */
static void expect_refusal(kw_bytes content, size_t room, const char *cause)
{
    kw_model *model;
    cr_expect_neq(load(content, content.size + (room << 20), &model), KW_OK, "%s", cause);
    cr_expect(strstr(kw_last_error(), cause), "wanted '%s': %s", cause, kw_last_error());
}

Test(refusals, limits_in_mlir)
{
    expect_refusal(bytes_of("func.func @f(%x: tensor<1x1x1x1x1x1x1x1x1xf32>) { return }"), 2,
                   "rank 9 exceeds the limit of 8");
    expect_refusal(
        bytes_of(kw_format(arena, "func.func @f(%%c: i1) { %s", repeated("scf.if %c { ", 100000))),
        2, "regions nest more than 32 deep");
    expect_refusal(bytes_of(kw_format(arena, "#a = %s", repeated("[", 100000))), 2,
                   "brackets nest more than 256 deep");
}

/* Importing that many would exceed the budget. */
Test(refusals, operations_are_counted_before_they_are_imported)
{
    const char *many = repeated("  %y = math.exp %x : f32\n", 1000001);
    expect_refusal(bytes_of(kw_format(arena, "func.func @f(%%x: f32) {\n%s", many)), 2,
                   "limit of 1000000 operations");
    kw_text text = {.arena = arena};
    kw_print(&text, "func.func @f70(%%x: f32) { %%y = math.exp %%x : f32 return }\n");
    for (int level = 0; level < 70; level++) {
        const char *call = kw_format(arena, "call @f%d(%%x) : (f32) -> ()\n", 70 - level);
        kw_print(&text, "func.func @f%d(%%x: f32) { %s return }\n", 69 - level, repeated(call, 2));
    }
    kw_print(&text, "func.func @main(%%x: f32) { call @f0(%%x) : (f32) -> () return }");
    expect_refusal(bytes_of(kw_text_string(&text)), 2, "limit of 1000000 operations");
}

Test(refusals, limits_in_tflite)
{
    enum {
        MODEL_SUBGRAPHS = 2,
        SUBGRAPH_OPERATORS = 3,
        TOO_MANY = 1000001
    };
    expect_refusal(tflite_file("rank_9"), 2, "rank 9, above the limit of 8");

    kw_bytes sound = tflite_file("gather");
    kw_model *model;
    KW_EXPECT_OK(load(sound, 0, &model));
    kw_flat_vector subgraphs = kw_flat_tables(kw_flat_root(&model->import), MODEL_SUBGRAPHS);
    kw_flat_vector operators = kw_flat_tables(kw_flat_table_at(subgraphs, 0), SUBGRAPH_OPERATORS);
    ptrdiff_t first = (const int32_t *)operators.data - (const int32_t *)model->import.content.data;
    kw_model_destroy(model);
    size_t size = sound.size + sizeof(int32_t) * TOO_MANY;
    int32_t *longer = memcpy(kw_alloc(arena, size, 1), sound.data, sound.size);
    longer[first - 1] = TOO_MANY;
    expect_refusal((kw_bytes){longer, size}, 2, "limit of 1000000 operators");
}
