/* kwc compile */
#include "session.h"

static int compile(kwc_call *call)
{
    kw_fail(call->diag, KW_UNSUPPORTED, NULL, "this build cannot compile to a file");
    return KWC_BAD_INPUT;
}

static const kwc_flag flags[] = {
    {"output", "FILE", "the file to write", 'o'},
    {"emit", "KIND", "object (default), shared, spirv, ptx, asm, llvm, loops or graph", 0},
    {"name", "PREFIX", "of the generated functions", 0},
    {"triple", "TRIPLE", "default: the host's", 0},
    {"cpu", "NAME", "default: the host's", 0},
    {0},
};

const kwc_command kwc_compile_command = {
    .name = "compile",
    .operand = "MODEL",
    .summary = "compile a model to a file",
    .examples = {"compile model.onnx -o model.o"},
    .flags = {flags, kwc_input_flags, kwc_compile_flags, kwc_import_flags},
    .run = compile,
};
