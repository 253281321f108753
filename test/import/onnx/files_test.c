/* Files that are damaged, unsupported, or stored in parts. */
#include "writer.h"

#include <stdlib.h>
#include <unistd.h>

TestSuite(files, .init = begin_model, .fini = end_model);

Test(files, every_truncation_is_told_from_a_foreign_file)
{
    constant("x", KW_F32, "2", "1 2");
    node("Relu", "x", "y", "");
    output("y");
    kw_bytes content = model_bytes();
    for (size_t size = 2; size < content.size; size++)
        expect_refusal((kw_bytes){content.data, size}, NULL, KW_INVALID_MODEL, "truncated");
    expect_refusal((kw_bytes){"\x89PNG\r\n\x1a\n", 8}, NULL, KW_INVALID_MODEL, "not ONNX");
}

Test(files, all_unsupported_operators_are_listed)
{
    input("x", KW_F32, "2");
    node("Frobnicate", "x", "a", "");
    node("Relu", "a", "b", "");
    node("Twiddle", "b", "c", "")->domain = "example";
    node("Cast", "x", "y", "to=17");
    expect_refusal(model_bytes(), NULL, KW_UNSUPPORTED,
                   "Frobnicate node1 example.Twiddle node3 float8e4m3fn node4");
}

Test(files, bad_nodes_are_named)
{
    static const struct {
        const char *type, *inputs, *attributes, *words;
        kw_status status;
    } nodes[] = {
        {"Add", "x", "", "missing", KW_INVALID_MODEL},
        {"Concat", "x - x", "axis=0", "missing", KW_INVALID_MODEL},
        {"Add", "x i", "", "i64", KW_INVALID_SHAPE},
        {"Relu", "nothing", "", "nothing", KW_INVALID_MODEL},
        {"Relu", "y", "", "earlier", KW_INVALID_MODEL},
        {"Softmax", "x", "axis=2", "range", KW_INVALID_MODEL},
        {"Conv", "x x", "", "rank", KW_INVALID_SHAPE},
        {"Reshape", "x i", "", "counts", KW_INVALID_SHAPE},
        {"Einsum", "x", "equation=ij->k", "equation", KW_INVALID_MODEL},
    };
    for (int i = 0; i < KW_COUNT(nodes); i++, begin_model()) {
        input("x", KW_F32, "2 3");
        constant("i", KW_I64, "1", "5");
        node(nodes[i].type, nodes[i].inputs, "y", nodes[i].attributes);
        expect_refusal(model_bytes(), NULL, nodes[i].status,
                       kw_format(arena, "node1 %s", nodes[i].words));
    }
}

Test(files, nesting_is_bounded)
{
    for (int depth = 0; depth < 50; depth++) {
        Onnx__GraphProto *inner = graph;
        model->graph = new_graph();
        attach(node("If", "x", "y", ""), "then_branch", inner);
    }
    expect_refusal(model_bytes(), NULL, KW_UNSUPPORTED, "128");
    begin_model();
    node("Again", "", "y", "")->domain = "local";
    make_function("Again", "", "y");
    node("Again", "", "y", "")->domain = "local";
    expect_refusal(model_bytes(), NULL, KW_INVALID_MODEL, "itself");
}

Test(files, regions_nest_32_deep)
{
    for (int deepest = 32; deepest <= 33; deepest++, begin_model()) {
        node("Neg", "x", "y", "");
        output("y");
        for (int depth = 0; depth < deepest; depth++) {
            Onnx__GraphProto *inner = graph, *other = new_graph();
            node("Abs", "x", "y", "");
            output("y");
            model->graph = new_graph();
            Onnx__NodeProto *branch = node("If", "c", "y", "");
            attach(branch, "then_branch", inner);
            attach(branch, "else_branch", other);
            output("y");
        }
        input("c", KW_BOOL, "");
        input("x", KW_F32, "2");
        kw_bytes content = model_bytes();
        kw_model *loaded = NULL;
        if (deepest == 32)
            KW_EXPECT_OK(kw_model_load_memory(content.data, content.size, NULL, NULL, &loaded));
        else
            expect_refusal(content, NULL, KW_UNSUPPORTED, "regions limit 32");
        kw_model_destroy(loaded);
    }
}

Test(files, rank_is_bounded)
{
    input("x", KW_F32, "1 1 1 1 1 1 1 1 1");
    expect_refusal(model_bytes(), NULL, KW_UNSUPPORTED, "'x' rank limit 8");
    begin_model();
    input("x", KW_F32, "1 1 1 1 1 1 1 1");
    constant("axes", KW_I64, "1", "0");
    node("Unsqueeze", "x axes", "y", "");
    expect_refusal(model_bytes(), NULL, KW_UNSUPPORTED, "node1 rank limit 8");
}

/* Importing that many would exceed the budget. */
static void expect_too_many_nodes(size_t budget)
{
    kw_options options = kw_default_options;
    options.memory_budget = budget;
    kw_bytes content = model_bytes();
    kw_model *loaded;
    cr_expect_eq(kw_model_load_memory(content.data, content.size, NULL, &options, &loaded),
                 KW_UNSUPPORTED);
    cr_expect(strstr(kw_last_error(), "limit of 1000000 nodes"), "%s", kw_last_error());
}

Test(files, nodes_are_counted_before_memory_is_taken)
{
    input("x", KW_F32, "2");
    Onnx__NodeProto *each = node("Neg", "x", "y", "");
    graph->n_node = 1000001;
    graph->node = KW_ARRAY(arena, Onnx__NodeProto *, graph->n_node);
    for (size_t i = 0; i < graph->n_node; i++)
        graph->node[i] = each;
    expect_too_many_nodes(32 << 20);

    begin_model();
    node("Neg", "a", "b", "");
    for (int level = 0; level < 70; level++) {
        const char *name = kw_format(arena, "Level%d", level);
        make_function(name, "a", "b");
        node(name, "a", "half", "")->domain = "local";
        node(name, "half", "b", "")->domain = "local";
    }
    input("a", KW_F32, "2");
    expect_too_many_nodes(1 << 20);
}

Test(files, external_weights)
{
    char *folder = mkdtemp(kw_strdup(arena, KW_BINARY_DIR "/onnx-XXXXXX"));
    cr_assert(folder);
    const char *weights = kw_format(arena, "%s/w.bin", folder),
               *path = kw_format(arena, "%s/m.onnx", folder);
    Onnx__StringStringEntryProto where = ONNX__STRING_STRING_ENTRY_PROTO__INIT, offset = where;
    where.key = "location";
    where.value = "w.bin";
    offset.key = "offset";
    offset.value = "4096";
    Onnx__TensorProto *y = constant("y", KW_F32, "2", "");
    y->has_raw_data = false;
    y->has_data_location = true;
    y->data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
    y->external_data = (Onnx__StringStringEntryProto *[]){&where, &offset};
    y->n_external_data = 2;
    output("y");
    expect_refusal(model_bytes(), NULL, KW_NOT_FOUND, "w.bin");
    expect_refusal(model_bytes(), folder, KW_NOT_FOUND, "w.bin");
    static const float stored[1026] = {[1024] = 5, 7};
    cr_assert(kw_write_file(weights, (kw_bytes){stored, sizeof stored}, &(kw_diag){0}));
    cr_assert(kw_write_file(path, model_bytes(), &(kw_diag){0}));
    kw_model *loaded;
    KW_EXPECT_OK(kw_model_load(path, NULL, &loaded));
    cr_expect_arr_eq(kw_value_data(loaded->graph->outputs.items[0].value), stored + 1024, 8);
    for (int target = 0; target <= KW_TARGET_REFERENCE; target++) {
        kw_context *context = open_model(loaded, target);
        expect_elements(context, "5 7");
        close_model(context);
    }
    cr_expect_eq(kw_emit(loaded, NULL, "graph", weights), KW_INVALID_ARGUMENT);
    cr_expect(strstr(kw_last_error(), "its weights"), "%s", kw_last_error());
    kw_model_destroy(loaded);
    offset.value = "4100";
    expect_refusal(model_bytes(), folder, KW_INVALID_MODEL, "w.bin truncated");
    const char *outside[] = {weights, "../w.bin", "a/../../w.bin"};
    for (int i = 0; i < KW_COUNT(outside); i++) {
        where.value = (char *)outside[i];
        expect_refusal(model_bytes(), folder, KW_INVALID_MODEL, "inside");
    }
    static const char pointer[] = "version https://git-lfs.github.com/spec/v1\nsize 4104\n";
    cr_assert(kw_write_file(weights, (kw_bytes){pointer, strlen(pointer)}, &(kw_diag){0}));
    where.value = "w.bin";
    offset.value = "0";
    expect_refusal(model_bytes(), folder, KW_INVALID_MODEL, "w.bin LFS pull");
    cr_expect(!unlink(weights) && !unlink(path) && !rmdir(folder));
}
