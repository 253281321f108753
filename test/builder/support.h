/* Running built models through the public API alone. */
#ifndef KW_TEST_BUILDER_SUPPORT_H
#define KW_TEST_BUILDER_SUPPORT_H

#include <criterion/criterion.h>
#include <kernelwright/kernelwright.h>

#define LIST(type, ...) (type[]){__VA_ARGS__}, (int)(sizeof((type[]){__VA_ARGS__}) / sizeof(type))
#define SHAPE(...) LIST(int64_t, __VA_ARGS__)
#define VALUES(...) LIST(float, __VA_ARGS__)
#define AXES(...) LIST(int, __VA_ARGS__)
#define TERMS(...) LIST(kw_term *, __VA_ARGS__)

kw_builder *new_builder(void);
DLTensor floats(int64_t *shape, int rank, float *values, int count);

/* Adds `result`, cast to f32, as the output, and requires these values on every target. `input` is
 * the model's only input. Destroys the builder. */
void expect_values(kw_builder *b, DLTensor input, kw_array *result, const float *values, int count);

/* Requires that finishing fails with a message that has `text`. Destroys the builder. */
void expect_error(kw_builder *b, kw_status status, const char *text);

#endif
