#ifndef KW_IMPORT_TFLITE_TFLITE_H
#define KW_IMPORT_TFLITE_TFLITE_H

#include "import/import.h"

extern const kw_format_reader kw_tflite_reader;

#endif
