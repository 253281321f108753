/* Using kwc as a user does: from a folder of one's own, with files written there. */
#ifndef KW_TEST_CLI_USER_H
#define KW_TEST_CLI_USER_H

#include "support/file.h"
#include "support/text.h"

#include <criterion/criterion.h>

#define DIGITS (KW_SOURCE_DIR "/examples/digits.onnx")

/* Lasts for one test. */
extern kw_arena *arena;

/* The fixtures of a suite. */
void enter_folder(void);
void leave_folder(void);

/* Makes the folders on the way too. */
void write_bytes(const char *path, kw_bytes content);
void write_text(const char *path, const char *text);
kw_bytes read_bytes(const char *path);
#define BYTES(literal) ((kw_bytes){literal, sizeof(literal) - 1})
#define ARRAY(type, ...) ((kw_bytes){(type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})})

/* A .npy file. `type` and `shape` are as its header spells them. */
void write_npy(const char *path, const char *type, const char *shape, kw_bytes elements);
void write_npy_header(const char *path, int version, const char *header, kw_bytes elements);

/* An ONNX model, y = OPERATOR(x, ...), of one node for each word of `operators`, named node0, node1
 * and so on. The first takes every input, each of which is a letter of `inputs`. All tensors have
 * ONNX's element type `type` and the shape that the words of `shape` give. */
void write_model(const char *path, const char *operators, const char *inputs, int type,
                 const char *shape);

/* An ONNX model, y = x + w, of two floats each. The file at `location` holds w. */
void write_external_model(const char *path, const char *location);

/* An ONNX tensor of floats with one dimension. */
void write_pb(const char *path, const char *name, kw_bytes floats);

enum {
    ONNX_FLOAT = 1,
    ONNX_INT8 = 3,
    ONNX_INT64 = 7,
    ONNX_BOOL = 9,
    ONNX_FLOAT16 = 10,
    ONNX_BFLOAT16 = 16
};

typedef struct outcome {
    const char *command;
    int status;
    const char *output, *errors;
} outcome;

/* The lists end with NULL. With `output_path` set, standard output goes there. */
outcome run_kwc(const char *output_path, const char *const *arguments);
#define KWC(...) run_kwc(NULL, (const char *[]){__VA_ARGS__, NULL})

/* Requires this status, nothing on standard error, and these texts in order on standard output. */
void expect_printed(outcome result, int status, const char *const *texts);
#define EXPECT_PRINTED(result, status, ...)                                                        \
    expect_printed(result, status, (const char *[]){__VA_ARGS__, NULL})

/* Requires this status, nothing on standard output, and one message with these texts in order. */
void expect_refused(outcome result, int status, const char *const *texts);
#define EXPECT_REFUSED(result, status, ...)                                                        \
    expect_refused(result, status, (const char *[]){__VA_ARGS__, NULL})

#endif
