/* Reading a tensor from a file of any format, and a folder's numbered tensors. */
#include "folder.h"
#include "tensor.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum {
    ZIP_FIRST_NAME_END = 320 /* a header of 30 bytes, and a long name */
};

static bool read_protobuf(kwc_call *call, const char *path, kw_bytes content, kwc_tensor *tensor)
{
    if (kw_onnx_read_tensor(call->arena, content, &tensor->tensor, &tensor->stored_name,
                            call->diag))
        return true;
    if (kwc_has_extension(path, ".pb") || call->diag->status == KW_UNSUPPORTED)
        return kw_diag_prefix(call->diag, path);
    call->diag->status = KW_OK;
    return kw_fail(call->diag, KW_INVALID_ARGUMENT, path,
                   "this is not a tensor; give a .npy file, an ONNX .pb file, or raw values in a "
                   "file named .bin");
}

/* NumPy and PyTorch both save zip archives, whose first entry's name tells them apart. */
static bool check_not_archive(kwc_call *call, const char *path, kw_bytes content)
{
    if (content.size < 4 || memcmp(content.data, "PK\3\4", 4) != 0)
        return true;
    size_t start = (size_t)kw_min64((int64_t)content.size, ZIP_FIRST_NAME_END);
    if (memmem(content.data, start, "data.pkl", strlen("data.pkl")))
        return kw_fail(call->diag, KW_UNSUPPORTED, path,
                       "this is a PyTorch checkpoint; save the tensor with "
                       "numpy.save(FILE, tensor.numpy())");
    return !memmem(content.data, start, ".npy", strlen(".npy")) ||
           kw_fail(call->diag, KW_UNSUPPORTED, path,
                   "this is an archive of arrays; unzip it and give its .npy files");
}

static bool check_not_pickle(kwc_call *call, const char *path, kw_bytes content)
{
    return !kw_is_pickle(content) ||
           kw_fail(call->diag, KW_UNSUPPORTED, path,
                   "this is a Python pickle; load it in Python and save the array with numpy.save");
}

bool kwc_read_tensor(kwc_call *call, const char *path, kwc_tensor *out_tensor)
{
    kw_bytes content;
    *out_tensor = (kwc_tensor){.source = path};
    if (!kw_map_file(call->arena, path, &content, call->diag))
        return false;
    if (kwc_is_npy(content))
        return kwc_read_npy(call, path, content, &out_tensor->tensor);
    if (!kw_check_not_stand_in(content, path, call->diag) ||
        !check_not_archive(call, path, content))
        return false;
    if (!kwc_has_extension(path, ".bin") && !kwc_has_extension(path, ".raw"))
        return check_not_pickle(call, path, content) &&
               kw_check_not_foreign(content, path, call->diag) &&
               read_protobuf(call, path, content, out_tensor);
    out_tensor->is_raw = true;
    if (!kwc_describe(call, path, KW_U8, &(int64_t){(int64_t)content.size}, 1, &out_tensor->tensor))
        return false;
    out_tensor->tensor.data = kw_copy(call->arena, content.data, content.size, 1);
    return true;
}

/* The K of PREFIX_K.pb or PREFIX_K.npy, or -1. */
static long number_of(const char *name, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncasecmp(name, prefix, length) || name[length] != '_' ||
        !isdigit((unsigned char)name[length + 1]) ||
        !(kwc_has_extension(name, ".pb") || kwc_has_extension(name, ".npy")))
        return -1;
    char *end;
    long number = strtol(name + length + 1, &end, 10);
    return end == strrchr(name, '.') ? number : -1;
}

bool kwc_read_numbered(kwc_call *call, const char *folder, const char *prefix,
                       kwc_tensors *out_tensors)
{
    kwc_names names;
    *out_tensors = (kwc_tensors){0};
    if (!kwc_list_folder(call, folder, &names))
        return false;
    KW_EACH (name, names) {
        long number = number_of(*name, prefix);
        kwc_tensor tensor;
        if (number < out_tensors->count)
            continue;
        if (number > out_tensors->count)
            return kw_fail(call->diag, KW_NOT_FOUND, folder, "there is %s, but no %s_%d", *name,
                           prefix, out_tensors->count);
        if (!kwc_read_tensor(call, kwc_join(call->arena, folder, *name), &tensor))
            return false;
        KW_PUSH(call->arena, *out_tensors, tensor);
    }
    return true;
}
