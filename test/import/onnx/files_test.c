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
    kw_model_destroy(loaded);
    offset.value = "4100";
    expect_refusal(model_bytes(), folder, KW_INVALID_MODEL, "w.bin truncated");
    const char *outside[] = {weights, "../w.bin", "a/../../w.bin"};
    for (int i = 0; i < KW_COUNT(outside); i++) {
        where.value = (char *)outside[i];
        expect_refusal(model_bytes(), folder, KW_INVALID_MODEL, "inside");
    }
    cr_expect(!unlink(weights) && !unlink(path) && !rmdir(folder));
}
