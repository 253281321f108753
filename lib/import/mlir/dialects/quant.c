/* The quant dialect. */
#include "import/mlir/state.h"

const kw_mlir_operator kw_mlir_quant_dialect[] = {{0}};
