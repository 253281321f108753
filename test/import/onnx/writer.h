/* Writing small ONNX models. Lists of names, sizes and values are separated by spaces. */
#ifndef KW_TEST_IMPORT_ONNX_WRITER_H
#define KW_TEST_IMPORT_ONNX_WRITER_H

#include "harness/runner.h"
#include "import/onnx/tensor.h"

/* These last for one test; `graph` is the one being written. */
extern kw_arena *arena;
extern Onnx__ModelProto *model;
extern Onnx__GraphProto *graph;

/* The fixtures of a suite. */
void begin_model(void);
void end_model(void);

Onnx__GraphProto *new_graph(void);
DLTensor tensor(kw_dtype type, const char *sizes, const char *values);
Onnx__TensorProto *constant(const char *name, kw_dtype type, const char *sizes, const char *values);
void input(const char *name, kw_dtype type, const char *sizes); /* a size may be a name */
void output(const char *name);

/* An input or a constant, as each is tried by expect_result. */
void operand(const char *name, kw_dtype type, const char *sizes, const char *values);

/* An input "-" is left out. Attributes are as in "axis=1 pads=[1,1] mode=edge alpha=@outer". */
Onnx__NodeProto *node(const char *type, const char *inputs, const char *outputs,
                      const char *attributes);
void attach(Onnx__NodeProto *to, const char *name, Onnx__GraphProto *subgraph);

/* Moves the nodes so far into a function of the domain "local". */
void make_function(const char *name, const char *inputs, const char *outputs);

kw_bytes model_bytes(void);

/* One is open at a time. Its workgroups are held below the device's limit. */
kw_context *open_model(kw_model *loaded, int target);
void close_model(kw_context *context);
void expect_elements(kw_context *context, const char *values);

/* Requires these elements of the value "y", on every target, with the operands as inputs and then
 * as constants. Then begins a new model. */
void expect_result(const char *values);

/* Requires in the same way that a run fails, or with constants perhaps the loading, with a message
 * that has `text`. */
void expect_failure(const char *text);

/* Requires that loading fails, with a message that has each of the words. */
void expect_refusal(kw_bytes content, const char *folder, kw_status status, const char *words);

#endif
