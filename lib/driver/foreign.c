#include "driver/foreign.h"

#include "import/stand_in.h"

#define EXPORT "export the model with torch.onnx.export"

static const struct {
    const char *signature;
    kw_status status;
    const char *what;
} kinds[] = {
    {"PK\3\4", KW_INVALID_MODEL,
     "a PyTorch checkpoint or another zip archive; " EXPORT ", or unpack the archive"},
    {"\x80\x02\x8a\x0a", KW_INVALID_MODEL, "a PyTorch checkpoint; " EXPORT},
    {"ML\xefR", KW_UNSUPPORTED, "MLIR bytecode; turn it into text with `mlir-opt FILE`"},
    {"\x93NUMPY", KW_INVALID_MODEL, "a NumPy array, not a model; give it as an input"},
    {"\x1f\x8b\x08", KW_INVALID_MODEL, "a gzip archive; unpack it first"},
    {"\x89HDF\r\n", KW_INVALID_MODEL, "an HDF5 file, as Keras writes; export the model to ONNX"},
    {"GGUF", KW_INVALID_MODEL, "a GGUF file, which has weights but no graph; use an ONNX export"},
    {"\xff\xfe", KW_INVALID_MODEL, "text in UTF-16; save it as UTF-8"},
    {"\xfe\xff", KW_INVALID_MODEL, "text in UTF-16; save it as UTF-8"},
};

/* A 64-bit length, then that much JSON. */
static bool is_safetensors(kw_bytes content)
{
    return content.size > 10 && !memcmp((const char *)content.data + 4, "\0\0\0\0{\"", 6);
}

/* It starts with its protocol and ends with a full stop. No field of ONNX's has a number as high as
 * those first bytes would give. */
bool kw_is_pickle(kw_bytes content)
{
    const unsigned char *bytes = content.data;
    return content.size >= 3 && bytes[0] == 0x80 && bytes[1] >= 2 && bytes[1] <= 5 &&
           bytes[content.size - 1] == '.';
}

bool kw_check_not_foreign(kw_bytes content, const char *name, kw_diag *diag)
{
    if (!content.size)
        return kw_fail(diag, KW_INVALID_MODEL, name,
                       "the file is empty; export or download it again");
    if (is_safetensors(content))
        return kw_fail(diag, KW_INVALID_MODEL, name,
                       "this is a safetensors file, which has weights but no graph; " EXPORT);
    for (int i = 0; i < KW_COUNT(kinds); i++) {
        size_t length = strlen(kinds[i].signature);
        if (length <= content.size && !memcmp(content.data, kinds[i].signature, length))
            return kw_fail(diag, kinds[i].status, name, "this is %s", kinds[i].what);
    }
    if (kw_is_pickle(content))
        return kw_fail(diag, KW_INVALID_MODEL, name,
                       "this is a Python pickle; load it in Python and export it to ONNX");
    return kw_check_not_stand_in(content, name, diag);
}
