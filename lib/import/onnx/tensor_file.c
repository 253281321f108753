#include "import/onnx/tensor_file.h"

#include "import/onnx/tensor.h"

bool kw_onnx_read_tensor(kw_arena *arena, kw_bytes content, DLTensor *out, const char **out_name,
                         kw_diag *diag)
{
    const Onnx__TensorProto *proto =
        kw_onnx_decode(arena, &onnx__tensor_proto__descriptor, content, "ONNX tensor", diag);
    kw_onnx_tensor tensor;
    if (!proto ||
        !kw_onnx_load_tensor(&(kw_onnx_store){.arena = arena, .diag = diag}, proto, &tensor))
        return false;
    *out = (DLTensor){.device = {kDLCPU, 0},
                      .ndim = tensor.rank,
                      .dtype = kw_dl_type(tensor.type),
                      .shape = tensor.sizes};
    size_t size = (size_t)kw_tensor_count(out) * (size_t)kw_dtype_size(tensor.type);
    out->data = memcpy(kw_alloc(arena, size + KW_ALIGNMENT, 1), tensor.data, size);
    if (out_name)
        *out_name = kw_onnx_text(proto->name);
    return true;
}

typedef struct sink {
    ProtobufCBuffer buffer;
    kw_text *text;
} sink;

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
    if (size)
        kw_text_append(((sink *)buffer)->text, bytes, size);
}

void kw_onnx_write_tensor(kw_text *text, const DLTensor *tensor, const char *name)
{
    kw_dtype type = KW_F32;
    kw_dtype_from_dl(tensor->dtype, &type);
    Onnx__TensorProto proto = ONNX__TENSOR_PROTO__INIT;
    proto.n_dims = (size_t)tensor->ndim;
    proto.dims = tensor->shape;
    proto.has_data_type = proto.has_raw_data = true;
    proto.data_type = kw_onnx_type_code(type);
    proto.name = (char *)name;
    proto.raw_data.len = (size_t)kw_tensor_count(tensor) * (size_t)kw_dtype_size(type);
    proto.raw_data.data = proto.raw_data.len ? kw_tensor_data(tensor) : NULL;
    onnx__tensor_proto__pack_to_buffer(&proto, &(&(sink){{append}, text})->buffer);
}
