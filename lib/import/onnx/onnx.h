#ifndef KW_IMPORT_ONNX_H
#define KW_IMPORT_ONNX_H

#include "import/import.h"

extern const kw_format_reader kw_onnx_reader;

#endif
