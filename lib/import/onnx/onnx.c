#include "import/onnx/onnx.h"

/* No file is read as ONNX yet. */
static bool recognises(kw_bytes content)
{
    (void)content;
    return false;
}

const kw_format_reader kw_onnx_reader = {"ONNX", recognises, NULL};
