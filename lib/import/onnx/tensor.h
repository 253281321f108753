/* ONNX's element types and stored tensors. */
#ifndef KW_IMPORT_ONNX_TENSOR_H
#define KW_IMPORT_ONNX_TENSOR_H

#include "expr/dtype.h"
#include "import/onnx/decode.h"
#include "support/map.h"

typedef struct kw_onnx_tensor {
    kw_dtype type;
    int rank;
    int64_t *sizes;
    const void *data; /* need not be aligned */
    int bits;         /* 2 or 4 if it was widened from those; else 0 */
} kw_onnx_tensor;

/* Where tensors' data is found and kept. */
typedef struct kw_onnx_store {
    kw_arena *arena;
    const char *folder; /* of external data; NULL if there is none */
    kw_map files;       /* each is mapped once */
    bool widens;        /* integers of 2 and 4 bits become bytes, and are not refused */
    kw_diag *diag;
    const char *location; /* of errors; may be NULL */
} kw_onnx_store;

/* Fails with KW_UNSUPPORTED, and the type's name, for one that the library does not have. */
bool kw_onnx_dtype(int64_t code, kw_dtype *out_type, const char *location, kw_diag *diag);
int kw_onnx_type_code(kw_dtype type);

/* For an integer type that is narrower than a byte, its bits and the type that holds it. Else 0. */
int kw_onnx_narrow_type(int64_t code, kw_dtype *out_type);

bool kw_onnx_load_tensor(kw_onnx_store *store, const Onnx__TensorProto *proto, kw_onnx_tensor *out);
bool kw_onnx_load_sparse(kw_onnx_store *store, const Onnx__SparseTensorProto *proto,
                         kw_onnx_tensor *out);

#endif
