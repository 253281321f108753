#include "driver/foreign.h"

#include <ctype.h>
#include <strings.h>

#define WEB_PAGE "an HTML page; download the raw file, not the page that shows it"
#define EXPORT "export the model with torch.onnx.export"

static const struct {
    const char *signature;
    int offset; /* -1: text, in either case, after any byte order mark and white space */
    kw_status status;
    const char *what;
} kinds[] = {
    {"version https://git-lfs", -1, KW_INVALID_MODEL,
     "a Git LFS pointer, not the file that it stands for; fetch that with `git lfs pull`"},
    {"<!doctype html", -1, KW_INVALID_MODEL, WEB_PAGE},
    {"<html", -1, KW_INVALID_MODEL, WEB_PAGE},
    {"PK\3\4", 0, KW_INVALID_MODEL,
     "a PyTorch checkpoint or another zip archive; " EXPORT ", or unpack the archive"},
    {"\x80\x02\x8a\x0a", 0, KW_INVALID_MODEL, "a PyTorch checkpoint; " EXPORT},
    {"ML\xefR", 0, KW_UNSUPPORTED, "MLIR bytecode; turn it into text with `mlir-opt FILE`"},
    {"\x93NUMPY", 0, KW_INVALID_MODEL, "a NumPy array, not a model; give it as an input"},
    {"\x1f\x8b\x08", 0, KW_INVALID_MODEL, "a gzip archive; unpack it first"},
    {"\x89HDF\r\n", 0, KW_INVALID_MODEL, "an HDF5 file, as Keras writes; export the model to ONNX"},
    {"GGUF", 0, KW_INVALID_MODEL,
     "a GGUF file, which has weights but no graph; use an ONNX export"},
    {"\xff\xfe", 0, KW_INVALID_MODEL, "text in UTF-16; save it as UTF-8"},
    {"\xfe\xff", 0, KW_INVALID_MODEL, "text in UTF-16; save it as UTF-8"},
};

static size_t start_of_text(const unsigned char *bytes, size_t size)
{
    size_t at = size >= 3 && !memcmp(bytes, "\xef\xbb\xbf", 3) ? 3 : 0;
    while (at < size && isspace(bytes[at]))
        at++;
    return at;
}

/* A 64-bit length, then that much JSON. */
static bool is_safetensors(kw_bytes content)
{
    return content.size > 10 && !memcmp((const char *)content.data + 4, "\0\0\0\0{\"", 6);
}

bool kw_check_not_foreign(kw_bytes content, const char *name, kw_diag *diag)
{
    if (!content.size)
        return kw_fail(diag, KW_INVALID_MODEL, name,
                       "the file is empty; export or download it again");
    if (is_safetensors(content))
        return kw_fail(diag, KW_INVALID_MODEL, name,
                       "this is a safetensors file, which has weights but no graph; " EXPORT);
    size_t text = start_of_text(content.data, content.size);
    for (int i = 0; i < KW_COUNT(kinds); i++) {
        bool is_text = kinds[i].offset < 0;
        size_t at = is_text ? text : (size_t)kinds[i].offset, length = strlen(kinds[i].signature);
        if (at + length <= content.size &&
            !(is_text ? strncasecmp : strncmp)((const char *)content.data + at, kinds[i].signature,
                                               length))
            return kw_fail(diag, kinds[i].status, name, "this is %s", kinds[i].what);
    }
    return true;
}
