/* A model with its inputs, from its file to its results. All of it goes with the call's arena. */
#ifndef KWC_SESSION_H
#define KWC_SESSION_H

#include "tensor.h"

typedef struct kwc_tuning_use kwc_tuning_use;

/* The caller sets the first three fields. Each function returns false after an error. */
typedef struct kwc_session {
    kwc_call *call;
    const char *path;
    kwc_tensors given;

    kw_options *options; /* from the flags, unless the caller sets them */
    bool is_quiet;       /* shows no progress */
    kw_model *model;
    DLTensor *inputs; /* one for each of the model's */
    kw_program *program;
    kw_context *context;
    kw_arena *workspaces; /* outlives the context */
    kwc_tuning_use *tuning_use;
} kwc_session;

/* Starts a session on the call's operand: reads the inputs that -i and --data give, and loads. */
bool kwc_open(kwc_call *call, kwc_session *out_session);

/* Loads the model, offering it the given inputs. With `part` set, that is read in place of the
 * file's content. A model that fails is kept too, for what was learnt of it. */
bool kwc_load(kwc_session *session, kw_bytes part);

/* Fills `inputs` from the given ones, and checks them. With `generates`, the others are random. */
bool kwc_bind_inputs(kwc_session *session, bool generates);

/* For a command that measures: whether --random is given, or no input is. */
bool kwc_wants_random(const kwc_call *call);

/* Compiles the model and makes a context. */
bool kwc_compile(kwc_session *session);

/* Hands `inputs` to the context, with a workspace if the program takes one. */
bool kwc_set_inputs(kwc_session *session);

/* All the steps above, from kwc_open on. */
bool kwc_start(kwc_call *call, bool generates, kwc_session *out_session);

bool kwc_run(kwc_session *session);
bool kwc_output(kwc_session *session, int index, DLTensor *out_tensor);

/* The first has compilations count the kernels that --tuning decides; kwc_open calls it. */
bool kwc_watch_tuning(kwc_session *session);
void kwc_warn_of_unused_tuning(const kwc_session *session);

/* For each tensor, the number of the input or output that it is for: by the name that the user
 * gave, else by the names that all the files have, else in order. NULL after an error. */
const int *kwc_match(kwc_session *session, const kwc_tensors *tensors, bool are_inputs);

/* An input's or output's type with its symbols, as in `{batch}x3xf32`. */
const char *kwc_port_type(kw_arena *arena, const kw_port *port);

#endif
