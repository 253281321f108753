/* !quant.uniform types. */
#ifndef KW_IMPORT_MLIR_DIALECTS_QUANT_TYPE_H
#define KW_IMPORT_MLIR_DIALECTS_QUANT_TYPE_H

#include "import/common/quantize.h"
#include "import/mlir/state.h"

typedef struct kw_mlir_uniform {
    kw_quantization quantization; /* its scale and zero point broadcast against the tensor */
    kw_dtype expressed;
    double first_scale; /* as it is written */
} kw_mlir_uniform;

bool kw_mlir_is_quantized(const kw_mlir_value *value);

/* For messages, as in "tensor %3". */
const char *kw_mlir_value_name(kw_mlir_importer *m, const kw_mlir_value *value);

/* Reads and checks the type of `value`, whose shape is that of `x`. */
kw_mlir_uniform kw_mlir_uniform_of(kw_mlir_importer *m, const kw_mlir_value *value,
                                   const kw_value *x);

#endif
