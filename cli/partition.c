/* kwc partition */
#include "command.h"

static int partition(kwc_call *call)
{
    kw_fail(call->diag, KW_UNSUPPORTED, NULL, "this build cannot partition");
    return KWC_BAD_INPUT;
}

static const kwc_flag flags[] = {
    {"anchor-ops", "A,B", "the operators that start a kernel", 0},
    {"partition-tag", "T", "the attribute that marks a kernel", 0},
    {"trailing-only", NULL, "take in no operator that leads an anchor", 0},
    {"split-input-file", NULL, "treat the parts between `// -----` lines separately", 0},
    {0},
};

const kwc_command kwc_partition_command = {
    .name = "partition",
    .operand = "FILE.mlir",
    .summary = "outline a TOSA module's kernels and print it",
    .examples = {"partition model.mlir"},
    .flags = {flags},
    .run = partition,
};
