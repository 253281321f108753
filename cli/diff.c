/* kwc diff */
#include "session.h"

static int diff(kwc_call *call)
{
    kwc_session session;
    if (kwc_open(call, &session) &&
        kwc_bind_inputs(&session, kwc_switch(call, "random") || !kwc_has_input_flags(call)))
        kw_fail(call->diag, KW_UNSUPPORTED, NULL, "this build cannot compare targets");
    return KWC_BAD_INPUT;
}

const kwc_command kwc_diff_command = {
    .name = "diff",
    .operand = "MODEL",
    .summary = "run a model on every target and name the first kernel that disagrees",
    .examples = {"diff model.onnx"},
    .flags = {kwc_tolerance_flags, kwc_json_flags, kwc_input_flags, kwc_compile_flags,
              kwc_import_flags},
    .run = diff,
};
