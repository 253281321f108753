/* NumPy's .npy format, versions 1 to 3: a signature, a Python dictionary, and the elements. */
#include "tensor.h"

#include <ctype.h>
#include <stdlib.h>

static const char signature[] = "\x93NUMPY";
enum {
    SIGNATURE_SIZE = sizeof signature - 1,
    HEADER_ALIGNMENT = 64
};

/* NumPy stores the bfloat16 of its extensions as two opaque bytes. */
static const char *const type_codes[KW_INDEX] = {
    [KW_BOOL] = "b1", [KW_I8] = "i1",   [KW_I16] = "i2", [KW_I32] = "i4", [KW_I64] = "i8",
    [KW_U8] = "u1",   [KW_U16] = "u2",  [KW_U32] = "u4", [KW_U64] = "u8", [KW_F16] = "f2",
    [KW_F32] = "f4",  [KW_BF16] = "V2", [KW_F64] = "f8",
};

typedef struct header {
    kw_dtype type;
    bool is_big_endian, is_column_major;
    bool is_complex; /* read as floats, with a last dimension of 2 */
    KW_VEC(int64_t) shape;
} header;

bool kwc_is_npy(kw_bytes content)
{
    return content.size >= SIGNATURE_SIZE && !memcmp(content.data, signature, SIGNATURE_SIZE);
}

/* Where a key's value starts, or "" without the key. */
static const char *value_of(const char *dictionary, const char *key)
{
    const char *at = strstr(dictionary, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 + strspn(at + 1, " \t") : "";
}

static bool parse_shape(kw_arena *arena, const char *at, header *h)
{
    if (*at++ != '(')
        return false;
    for (at += strspn(at, " "); isdigit((unsigned char)*at); at += strspn(at, "L, ")) {
        char *end;
        KW_PUSH(arena, h->shape, strtoll(at, &end, 10));
        at = end;
    }
    return *at == ')';
}

static bool parse_header(kwc_call *call, const char *path, const char *dictionary, header *h)
{
    const char *type = value_of(dictionary, "descr"),
               *order = value_of(dictionary, "fortran_order");
    h->is_column_major = !strncmp(order, "True", 4);
    if (*type == '[')
        return kw_fail(call->diag, KW_UNSUPPORTED, path,
                       "this is a structured array; save a plain numeric one");
    if ((*type != '\'' && *type != '"') || (!h->is_column_major && strncmp(order, "False", 5)) ||
        !parse_shape(call->arena, value_of(dictionary, "shape"), h))
        return kw_fail(call->diag, KW_INVALID_ARGUMENT, path,
                       "the .npy header is damaged; save the array again with numpy.save");
    const char *code = kw_strndup(call->arena, type + 1, strcspn(type + 1, "'\""));
    h->is_big_endian = *code == '>';
    const char *kind = code + strspn(code, "<>|=");
    h->is_complex = !strcmp(kind, "c8") || !strcmp(kind, "c16");
    if (h->is_complex) {
        kind = kind[1] == '8' ? "f4" : "f8";
        KW_PUSH(call->arena, h->shape, 2);
    }
    for (h->type = 0; h->type < KW_INDEX; h->type++) {
        if (!strcmp(kind, type_codes[h->type]))
            return true;
    }
    return kw_fail(call->diag, KW_UNSUPPORTED, path,
                   "the NumPy type '%.20s' is not supported; save booleans, integers or floats",
                   code);
}

/* Where the element at a row-major offset lies in column-major order. */
static int64_t column_major_offset(const header *h, int64_t offset)
{
    int64_t result = 0, parts = 1 + h->is_complex, part = offset % parts;
    offset /= parts;
    for (int d = h->shape.count - 1 - h->is_complex; d >= 0; offset /= h->shape.items[d--])
        result = result * h->shape.items[d] + offset % h->shape.items[d];
    return result * parts + part;
}

static void copy_elements(const header *h, const char *from, DLTensor *tensor)
{
    char *to = tensor->data;
    if (!h->is_big_endian && !h->is_column_major && h->type != KW_BOOL) {
        memcpy(to, from, kwc_byte_size(tensor));
        return;
    }
    int size = kw_dtype_size(h->type);
    for (int64_t i = 0, count = kw_tensor_count(tensor); i < count; i++) {
        const char *element = from + (h->is_column_major ? column_major_offset(h, i) : i) * size;
        for (int b = 0; b < size; b++)
            *to++ =
                h->type == KW_BOOL ? *element != 0 : element[h->is_big_endian ? size - 1 - b : b];
    }
}

static bool truncated(kwc_call *call, const char *path, size_t has, size_t needs)
{
    return kw_fail(call->diag, KW_INVALID_ARGUMENT, path,
                   "the file is truncated: it has %zu bytes and needs %zu; save or copy it again",
                   has, needs);
}

bool kwc_read_npy(kwc_call *call, const char *path, kw_bytes content, DLTensor *out_tensor)
{
    const char *bytes = content.data;
    int version = content.size > SIGNATURE_SIZE ? (unsigned char)bytes[SIGNATURE_SIZE] : 1;
    if (version < 1 || version > 3)
        return kw_fail(call->diag, KW_UNSUPPORTED, path,
                       ".npy version %d is not supported; 1 to 3 are", version);
    kw_dtype length_type = version == 1 ? KW_U16 : KW_U32;
    size_t start = SIGNATURE_SIZE + 2 + (size_t)kw_dtype_size(length_type);
    if (content.size < start)
        return truncated(call, path, content.size, start);
    size_t end = start + (size_t)kw_scalar_load(length_type, bytes + SIGNATURE_SIZE + 2, 0).i;
    if (content.size < end)
        return truncated(call, path, content.size, end);
    header h = {0};
    if (!parse_header(call, path, kw_strndup(call->arena, bytes + start, end - start), &h) ||
        !kwc_describe(call, path, h.type, h.shape.items, h.shape.count, out_tensor))
        return false;
    if (content.size - end < kwc_byte_size(out_tensor))
        return truncated(call, path, content.size, end + kwc_byte_size(out_tensor));
    kwc_allocate(call, out_tensor);
    copy_elements(&h, bytes + end, out_tensor);
    return true;
}

bool kwc_write_npy(kwc_call *call, const char *path, const DLTensor *tensor)
{
    DLTensor t = kwc_element_type(tensor) == KW_BF16 ? kwc_convert(call, tensor, KW_F32) : *tensor;
    kw_text file = {.arena = call->arena};
    kw_text_append(&file, signature, SIGNATURE_SIZE);
    kw_text_append(&file, "\1\0\0\0", 4);
    size_t start = file.size;
    kw_print(&file, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
             t.dtype.bits == 8 ? '|' : '<', type_codes[kwc_element_type(&t)]);
    for (int d = 0; d < t.ndim; d++)
        kw_print(&file, "%s%" PRId64, d ? ", " : "", t.shape[d]);
    kw_print(&file, "%s), }", t.ndim == 1 ? "," : "");
    kw_print(&file, "%*s\n", (int)(HEADER_ALIGNMENT - 1 - file.size % HEADER_ALIGNMENT), "");
    kw_scalar_store(KW_U16, file.data + start - 2, 0,
                    (kw_scalar){.i = (int64_t)(file.size - start)});
    if (kwc_byte_size(&t))
        kw_text_append(&file, kw_tensor_data(&t), kwc_byte_size(&t));
    return kw_write_file(path, (kw_bytes){file.data, file.size}, call->diag);
}
