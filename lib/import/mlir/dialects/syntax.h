/* What the custom syntax of several dialects has in common. */
#ifndef KW_IMPORT_MLIR_DIALECTS_SYNTAX_H
#define KW_IMPORT_MLIR_DIALECTS_SYNTAX_H

#include "import/mlir/syntax/parser.h"

/* Reads `(%argument = %operand, ...)`, for the next region. */
void kw_mlir_parse_assignments(kw_mlir_parser *p);

#endif
