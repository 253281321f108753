#include "import/mlir/syntax/parser.h"

/* Delete this file when the structured dialects define their table. */
const kw_mlir_syntax kw_mlir_structured_syntax[] = {{0}};
