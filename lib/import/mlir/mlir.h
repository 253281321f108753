#ifndef KW_IMPORT_MLIR_H
#define KW_IMPORT_MLIR_H

#include "import/import.h"

extern const kw_format_reader kw_mlir_reader;

#endif
