#include "import/onnx/tensor.h"

#include "import/common/quantize.h"
#include "import/stand_in.h"

#include <errno.h>
#include <stdlib.h>

/* By ONNX's number. KW_INDEX marks those that are refused. */
static const struct {
    const char *name;
    kw_dtype type;
} types[] = {
    {"undefined", KW_INDEX},
    {"float", KW_F32},
    {"uint8", KW_U8},
    {"int8", KW_I8},
    {"uint16", KW_U16},
    {"int16", KW_I16},
    {"int32", KW_I32},
    {"int64", KW_I64},
    {"string", KW_INDEX},
    {"bool", KW_BOOL},
    {"float16", KW_F16},
    {"double", KW_F64},
    {"uint32", KW_U32},
    {"uint64", KW_U64},
    {"complex64", KW_INDEX},
    {"complex128", KW_INDEX},
    {"bfloat16", KW_BF16},
    {"float8e4m3fn", KW_INDEX},
    {"float8e4m3fnuz", KW_INDEX},
    {"float8e5m2", KW_INDEX},
    {"float8e5m2fnuz", KW_INDEX},
    {"uint4", KW_INDEX},
    {"int4", KW_INDEX},
    {"float4e2m1", KW_INDEX},
    {"float8e8m0", KW_INDEX},
    {"uint2", KW_INDEX},
    {"int2", KW_INDEX},
};

bool kw_onnx_dtype(int64_t code, kw_dtype *out_type, const char *location, kw_diag *diag)
{
    *out_type = code > 0 && code < KW_COUNT(types) ? types[code].type : KW_INDEX;
    if (code <= 0)
        return kw_fail(diag, KW_INVALID_MODEL, location, "an element type is missing");
    if (code >= KW_COUNT(types))
        return kw_fail(diag, KW_UNSUPPORTED, location,
                       "element type number %" PRId64 " is not supported", code);
    return *out_type != KW_INDEX || kw_fail(diag, KW_UNSUPPORTED, location,
                                            "element type %s is not supported", types[code].name);
}

int kw_onnx_type_code(kw_dtype type)
{
    int code = 0;
    while (types[code].type != type)
        code++;
    return code;
}

int kw_onnx_narrow_type(int64_t code, kw_dtype *out_type)
{
    const char *name = code > 0 && code < KW_COUNT(types) ? types[code].name : "";
    bool is_signed = *name != 'u';
    name += !is_signed;
    if (strcmp(name, "int2") != 0 && strcmp(name, "int4") != 0)
        return 0;
    *out_type = kw_integer_type(1, is_signed);
    return name[3] - '0';
}

static bool invalid(kw_onnx_store *store, const Onnx__TensorProto *proto, const char *cause)
{
    return kw_fail(store->diag, KW_INVALID_MODEL, store->location, "tensor '%s': %s",
                   kw_onnx_text(proto->name), cause);
}

static const char *external_entry(const Onnx__TensorProto *proto, const char *key)
{
    for (size_t i = 0; i < proto->n_external_data; i++) {
        if (!strcmp(kw_onnx_text(proto->external_data[i]->key), key))
            return proto->external_data[i]->value;
    }
    return NULL;
}

/* An absent entry leaves the number as it is. */
static bool external_number(const Onnx__TensorProto *proto, const char *key, uint64_t *number)
{
    const char *text = external_entry(proto, key);
    if (!text)
        return true;
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && !errno;
}

/* Judges the spelling only, since download caches make weight files symbolic links. */
static bool stays_inside(const char *path)
{
    int depth = 0;
    for (const char *part = path; *part && depth >= 0; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        bool only_dots = strspn(part, ".") == length;
        depth += !only_dots || length > 2 ? 1 : length == 2 ? -1 : 0;
        part += length;
    }
    return *path != '/' && depth > 0;
}

static bool find_external(kw_onnx_store *store, const Onnx__TensorProto *proto, kw_bytes *bytes)
{
    kw_arena *arena = store->arena;
    const char *path = kw_onnx_text(external_entry(proto, "location"));
    if (!stays_inside(path))
        return invalid(store, proto,
                       kw_format(arena,
                                 "its external data, '%s', is not inside the model's folder; save "
                                 "the model again with a plain file name as the location",
                                 path));
    if (!store->folder)
        return kw_fail(store->diag, KW_NOT_FOUND, store->location,
                       "tensor '%s' is stored in '%s', and no folder was given to find that in",
                       kw_onnx_text(proto->name), path);
    store->files.arena = arena;
    kw_bytes *file = kw_map_get_name(&store->files, path);
    if (!file) {
        file = KW_NEW(arena, kw_bytes);
        const char *whole = kw_format(arena, "%s/%s", store->folder, path);
        if (!kw_map_file(arena, whole, file, store->diag))
            return kw_diag_prefix(store->diag, "external weights, which belong beside the model");
        if (!kw_check_not_stand_in(*file, whole, store->diag))
            return kw_diag_prefix(store->diag, "external weights");
        kw_map_put_name(&store->files, path, file);
    }
    uint64_t offset = 0, length = bytes->size;
    if (!external_number(proto, "offset", &offset) || !external_number(proto, "length", &length))
        return invalid(store, proto, "the offset or length of its external data is not a number");
    length = length ? length : bytes->size;
    if (offset > file->size || length > file->size - offset)
        return invalid(store, proto,
                       kw_format(arena,
                                 "'%s' is truncated: it has %zu bytes, and %" PRIu64
                                 " are needed at offset %" PRIu64,
                                 path, file->size, length, offset));
    *bytes = (kw_bytes){length ? (const char *)file->data + offset : "", length};
    return true;
}

/* The data of the field that holds this type. Narrow types are stored in wide ones. */
static kw_bytes typed_data(kw_arena *arena, const Onnx__TensorProto *proto, kw_dtype type)
{
    size_t size = (size_t)kw_dtype_size(type);
    if (type == KW_F32)
        return (kw_bytes){proto->float_data, proto->n_float_data * size};
    if (type == KW_F64)
        return (kw_bytes){proto->double_data, proto->n_double_data * size};
    if (type == KW_I64)
        return (kw_bytes){proto->int64_data, proto->n_int64_data * size};
    bool is_wide = type == KW_U32 || type == KW_U64;
    size_t count = is_wide ? proto->n_uint64_data : proto->n_int32_data;
    void *data = kw_alloc(arena, count, size);
    for (size_t i = 0; i < count; i++) {
        int64_t bits = is_wide ? (int64_t)proto->uint64_data[i] : proto->int32_data[i];
        kw_scalar_store(kw_integer_type((int)size, false), data, (int64_t)i,
                        (kw_scalar){.i = type == KW_BOOL ? bits != 0 : bits});
    }
    return (kw_bytes){data, count * size};
}

static bool count_elements(kw_onnx_store *store, const Onnx__TensorProto *proto,
                           const int64_t *sizes, size_t rank, int64_t *out_count)
{
    if (rank > KW_MAX_RANK)
        return kw_fail(store->diag, KW_UNSUPPORTED, store->location,
                       "rank %zu exceeds the limit of %d", rank, KW_MAX_RANK);
    int64_t bound = 1;
    *out_count = 1;
    for (size_t d = 0; d < rank; d++) {
        if (sizes[d] < 0 || __builtin_mul_overflow(bound, kw_max64(sizes[d], 1), &bound) ||
            bound > KW_INDEX_LIMIT)
            return invalid(store, proto, "its sizes are negative or too large");
        *out_count *= sizes[d];
    }
    return true;
}

bool kw_onnx_load_tensor(kw_onnx_store *store, const Onnx__TensorProto *proto, kw_onnx_tensor *out)
{
    int64_t count = 0;
    *out = (kw_onnx_tensor){.rank = (int)proto->n_dims, .sizes = proto->dims};
    out->bits = store->widens ? kw_onnx_narrow_type(proto->data_type, &out->type) : 0;
    if ((!out->bits &&
         !kw_onnx_dtype(proto->data_type, &out->type, store->location, store->diag)) ||
        !count_elements(store, proto, proto->dims, proto->n_dims, &count))
        return false;
    size_t needed =
        (size_t)(out->bits ? (count * out->bits + 7) / 8 : count * kw_dtype_size(out->type));
    kw_bytes bytes = {NULL, needed};
    if (proto->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL) {
        if (!find_external(store, proto, &bytes))
            return false;
    } else if (proto->has_raw_data && kw_onnx_raw_data(proto).size) {
        bytes = kw_onnx_raw_data(proto);
    } else {
        bytes = typed_data(store->arena, proto, out->type);
    }
    if (bytes.size != needed)
        return invalid(store, proto,
                       kw_format(store->arena, "it has %zu bytes of data, and its shape needs %zu",
                                 bytes.size, needed));
    out->data = needed ? bytes.data : "";
    if (needed && out->bits)
        out->data =
            kw_unpack_bits(store->arena, bytes.data, count, out->bits, kw_is_signed(out->type));
    return true;
}

bool kw_onnx_load_sparse(kw_onnx_store *store, const Onnx__SparseTensorProto *proto,
                         kw_onnx_tensor *out)
{
    kw_onnx_tensor values, indices;
    int64_t count = 0;
    if (!proto->values || !proto->indices)
        return kw_fail(store->diag, KW_INVALID_MODEL, store->location,
                       "a sparse tensor lacks its values or indices");
    if (!kw_onnx_load_tensor(store, proto->values, &values) ||
        !kw_onnx_load_tensor(store, proto->indices, &indices) ||
        !count_elements(store, proto->values, proto->dims, proto->n_dims, &count))
        return false;
    int rank = (int)proto->n_dims, size = kw_dtype_size(values.type);
    bool is_flat = indices.rank == 1;
    if (values.rank != 1 || indices.type != KW_I64 ||
        !(is_flat || (indices.rank == 2 && indices.sizes[1] == rank)) ||
        indices.sizes[0] != values.sizes[0])
        return invalid(store, proto->values, "its indices do not suit its values");
    char *data = kw_alloc(store->arena, (size_t)count, (size_t)size);
    for (int64_t i = 0, next = 0; i < values.sizes[0]; i++) {
        int64_t offset = 0;
        for (int d = 0; d < (is_flat ? 1 : rank); d++) {
            int64_t at = kw_scalar_load(KW_I64, indices.data, next++).i;
            int64_t extent = is_flat ? count : proto->dims[d];
            if (at < 0 || at >= extent)
                return invalid(store, proto->values, "an index is out of range");
            offset = offset * extent + at;
        }
        memcpy(data + offset * size, (const char *)values.data + i * size, (size_t)size);
    }
    *out = (kw_onnx_tensor){values.type, rank, proto->dims, data, values.bits};
    return true;
}
