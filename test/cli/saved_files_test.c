/* However a file was saved, named or cached, it gives the clean file's result. */
#include "cli/user.h"

#include <unistd.h>

TestSuite(saved_files, .init = enter_folder, .fini = leave_folder);

#define LFS_POINTER "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 8\n"

static const char *replaced(const char *text, char old, const char *new)
{
    kw_text result = {.arena = arena};
    for (; *text; text++)
        kw_print(&result, "%s", *text == old ? new : (char[]){*text, 0});
    return kw_text_string(&result);
}

Test(saved_files, mlir)
{
    const char *clean = "// Squares.\n"
                        "func.func @main() -> tensor<2xi32> {\n"
                        "  %0 = util.unfoldable_constant dense<[3, 4]> : tensor<2xi32> // x\n"
                        "  %1 = arith.muli %0, %0 : tensor<2xi32>\n"
                        "  check.expect_eq_const(%1, dense<[9, 16]> : tensor<2xi32>)\n"
                        "    : tensor<2xi32>\n"
                        "  return %1 : tensor<2xi32>\n"
                        "}";
    const char *crlf = replaced(clean, '\n', "\r\n");
    const char *const files[][2] = {
        {"no last newline.mlir", clean},
        {"CRLF.MLIR", kw_format(arena, "%s\r\n", crlf)},
        {"modèle d'été/bom.txt", kw_format(arena, "\xef\xbb\xbf%s\r\n\r\n", crlf)},
        {"misnamed.onnx", clean},
        {"tabs", replaced(clean, ' ', "\t")},
        {"carriage returns.Mlir", replaced(clean, '\n', "\r")},
    };
    for (int i = 0; i < KW_COUNT(files); i++) {
        write_text(files[i][0], files[i][1]);
        EXPECT_PRINTED(KWC("run", files[i][0]), 0, "2xi32 = [9, 16]");
        EXPECT_PRINTED(KWC("test", files[i][0]), 0, "1 passed, 0 failed");
    }
}

Test(saved_files, any_name_and_letter_case)
{
    write_model("mon modèle/MODEL.ONNX", "Neg", "x", ONNX_FLOAT, "2");
    write_npy("mon modèle/test_data_set_0/Input_0.NPY", "<f4", "(2,)", ARRAY(float, 1, 2));
    write_pb("mon modèle/test_data_set_0/OUTPUT_0.PB", "y", ARRAY(float, -1, -2));
    EXPECT_PRINTED(KWC("test", "mon modèle"), 0, "1 passed, 0 failed");
    write_model("net.tflite", "Neg", "x", ONNX_FLOAT, "2");
    write_bytes("données.BIN", ARRAY(float, 1, 2));
    write_npy("array.bin", "<f4", "(2,)", ARRAY(float, 1, 2));
    write_pb("tensor", "", ARRAY(float, 1, 2));
    const char *const inputs[] = {"données.BIN", "array.bin", "tensor"};
    for (int i = 0; i < KW_COUNT(inputs); i++)
        EXPECT_PRINTED(KWC("run", "net.tflite", "-i", inputs[i], "-o", "résultats 1"), 0,
                       "[-1, -2]");
}

Test(saved_files, a_model_hub_cache)
{
    write_external_model("hub/blobs/5d41", "model.onnx_data");
    write_bytes("hub/blobs/7c21", ARRAY(float, 10, 20));
    write_text("hub/snapshots/main/config.json", "{}");
    cr_assert(!symlink("../../blobs/5d41", "hub/snapshots/main/model.onnx") &&
              !symlink("../../blobs/7c21", "hub/snapshots/main/model.onnx_data"));
    EXPECT_PRINTED(KWC("run", "hub/snapshots/main/model.onnx", "-i", "2xf32=1,2"), 0, "[11, 22]");
}

Test(saved_files, weights_stay_in_the_models_folder)
{
    write_bytes("w", ARRAY(float, 10, 20));
    write_bytes("net/w", ARRAY(float, 10, 20));
    write_bytes("net/poids é/..w", ARRAY(float, 10, 20));
    const char *const inside[] = {"./w", "poids é/..w", "poids é/../w"};
    const char *const outside[] = {"../w", "./../net/w", "poids é//../../w", "",
                                   kw_format(arena, "%s/net/w", getcwd((char[4096]){0}, 4096))};
    for (int i = 0; i < KW_COUNT(inside); i++) {
        write_external_model("net/m.onnx", inside[i]);
        EXPECT_PRINTED(KWC("run", "net/m.onnx", "-i", "2xf32=1,2"), 0, "[11, 22]");
    }
    for (int i = 0; i < KW_COUNT(outside); i++) {
        write_external_model("net/m.onnx", outside[i]);
        EXPECT_REFUSED(KWC("run", "net/m.onnx", "-i", "2xf32=1,2"), 2, "net/m.onnx: ", outside[i],
                       "not inside the model's folder");
    }
}

/* Each has enough bytes to be taken for numbers. */
Test(saved_files, raw_numbers_that_are_something_else)
{
    const struct {
        kw_bytes content;
        const char *what, *cure;
    } files[] = {
        {BYTES(LFS_POINTER), "Git LFS", "git lfs pull"},
        {BYTES("<!DOCTYPE html>\n"), "HTML", "raw file"},
        {BYTES("PK\3\4\0\0\10\10archive/data.pkl"), "PyTorch", "numpy.save"},
        {BYTES("PK\3\4\0\0\10\10arr_0.npy\0\0\0"), "archive of arrays", "unzip"},
    };
    write_model("echo.onnx", "Identity", "x", ONNX_FLOAT, "n");
    write_external_model("m.onnx", "x.bin");
    for (int i = 0; i < KW_COUNT(files); i++) {
        write_bytes("x.bin", files[i].content);
        EXPECT_REFUSED(KWC("run", "echo.onnx", "-i", "x.bin"), 2, "x.bin: ", files[i].what,
                       files[i].cure);
        if (i < 2)
            EXPECT_REFUSED(KWC("run", "m.onnx", "--random"), 2,
                           "m.onnx: ", "x.bin: ", files[i].what, files[i].cure);
    }
}
