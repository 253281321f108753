#include "import/mlir/mlir.h"

/* No file is read as MLIR yet. */
static bool recognises(kw_bytes content)
{
    (void)content;
    return false;
}

const kw_format_reader kw_mlir_reader = {"MLIR", recognises, NULL};
