/* `.pb` files, each of which holds one ONNX tensor. */
#ifndef KW_IMPORT_ONNX_TENSOR_FILE_H
#define KW_IMPORT_ONNX_TENSOR_FILE_H

#include "runtime/tensor.h"
#include "support/file.h"

/* The tensor is an aligned copy in the arena. `out_name` may be NULL; a missing name is "". */
bool kw_onnx_read_tensor(kw_arena *arena, kw_bytes content, DLTensor *out, const char **out_name,
                         kw_diag *diag);

#endif
