#include "import/mlir/importer.h"

/* Delete this file when TOSA defines its table. */
const kw_mlir_operator kw_mlir_tosa_dialect[] = {{0}};
