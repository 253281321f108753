/* Misuse of the builder gives an error, never an assertion. */
#include "builder/support.h"

/* Does `calls` with a builder `b` that has a matrix `x`, loops `i` and `j` over it, and their
 * element `e`. */
#define EXPECT_REFUSED(calls, status, text)                                                        \
    do {                                                                                           \
        kw_builder *b = new_builder();                                                             \
        kw_array *x = kw_build_input(b, "x", "2x3xf32");                                           \
        kw_term *i = kw_term_loop(b, kw_term_size(b, x, 0));                                       \
        kw_term *j = kw_term_loop(b, kw_term_size(b, x, 1));                                       \
        kw_term *e = kw_term_read(b, x, TERMS(i, j), NULL);                                        \
        cr_assert_not_null(e);                                                                     \
        cr_expect_null(calls, "%s", text);                                                         \
        expect_error(b, status, text);                                                             \
    } while (0)

Test(builder_misuse, the_first_error_sticks_and_names_its_call)
{
    kw_builder *b = new_builder();
    kw_array *x = kw_build_input(b, "x", "2x3xf32");
    cr_expect_null(kw_build_matmul(b, x, x));
    cr_expect_null(kw_build_unary(b, "no such operation", x));
    cr_expect_null(kw_build_unary(b, "exp", x));
    kw_build_output(b, "y", x);
    expect_error(b, KW_INVALID_SHAPE, "kw_build_matmul (call 2): matmul: inner sizes");
}

Test(builder_misuse, lifetimes)
{
    kw_model *model, *second;
    cr_expect_null(kw_build_input(NULL, "x", "f32"));
    cr_expect_eq(kw_builder_finish(NULL, &model), KW_INVALID_ARGUMENT);
    kw_builder_destroy(NULL);
    expect_error(new_builder(), KW_INVALID_MODEL, "no output");

    kw_builder *done = new_builder();
    kw_array *foreign = kw_build_input(done, "x", "{n}x2xi8");
    kw_term *foreign_term = kw_term_index(done, 1);
    kw_build_output(done, "y", foreign);
    cr_assert_eq(kw_builder_finish(done, &model), KW_OK);
    cr_expect_null(kw_build_input(done, "late", "f32"));
    cr_expect_eq(kw_builder_finish(done, &second), KW_INVALID_ARGUMENT);
    EXPECT_REFUSED(kw_build_unary(b, "abs", foreign), KW_INVALID_ARGUMENT, "another builder");
    EXPECT_REFUSED(kw_term_loop(b, foreign_term), KW_INVALID_ARGUMENT, "another builder");
    kw_builder_destroy(done);

    DLTensor output;
    cr_expect_eq(kw_model_input_count(model), 1);
    cr_assert_eq(kw_model_query_output(model, 0, &output), KW_OK);
    cr_expect(output.ndim == 2 && output.shape[0] == -1 && output.shape[1] == 2);
    kw_model_destroy(model);
}

Test(builder_misuse, inputs_and_constants)
{
    static const char *const malformed[] = {"2x3",    "2x3xf33", "{n", "{}xf32",
                                            "-1xf32", "index",   ""};
    for (size_t n = 0; n < sizeof malformed / sizeof *malformed; n++)
        EXPECT_REFUSED(kw_build_input(b, "y", malformed[n]), KW_INVALID_ARGUMENT, "is not a");
    EXPECT_REFUSED(kw_build_input(b, "y", NULL), KW_INVALID_ARGUMENT, "is not a");
    EXPECT_REFUSED(kw_build_input(b, "x", "f32"), KW_INVALID_ARGUMENT, "already");
    EXPECT_REFUSED(kw_build_input(b, "y", "1x1x1x1x1x1x1x1x1xf32"), KW_UNSUPPORTED, "rank 9");
    EXPECT_REFUSED(kw_build_input(b, "y", "99999999999999999999xf32"), KW_INVALID_SHAPE, "2^40");
    EXPECT_REFUSED(kw_build_constant(b, NULL), KW_INVALID_ARGUMENT, "missing");
}

Test(builder_misuse, operators)
{
    EXPECT_REFUSED(kw_build_unary(b, "add", x), KW_INVALID_ARGUMENT, "not a unary operation");
    EXPECT_REFUSED(kw_build_unary(b, NULL, x), KW_INVALID_ARGUMENT, "not a unary operation");
    EXPECT_REFUSED(kw_build_unary(b, "exp", NULL), KW_INVALID_ARGUMENT, "NULL");
    EXPECT_REFUSED(kw_build_binary(b, "xor", x, x), KW_INVALID_SHAPE, "xor");
    EXPECT_REFUSED(kw_build_binary(b, "add", x, kw_build_cast(b, "i8", x)), KW_INVALID_SHAPE,
                   "element types differ");
    EXPECT_REFUSED(kw_build_select(b, x, x, x), KW_INVALID_SHAPE, "element types differ");
    EXPECT_REFUSED(kw_build_reshape(b, x, TERMS(kw_term_index(b, 5))), KW_INVALID_SHAPE, "counts");
    EXPECT_REFUSED(kw_build_reshape(b, x, TERMS(i)), KW_INVALID_ARGUMENT, "a size must be");
    EXPECT_REFUSED(kw_build_reshape(b, x, NULL, 2), KW_INVALID_ARGUMENT, "NULL");
    EXPECT_REFUSED(kw_build_transpose(b, x, AXES(0, 0)), KW_INVALID_SHAPE, "twice");
    EXPECT_REFUSED(kw_build_transpose(b, x, AXES(0)), KW_INVALID_SHAPE, "rank of 2");
    EXPECT_REFUSED(kw_build_concat(b, NULL, 0, 0), KW_INVALID_ARGUMENT, "no tensor");
    EXPECT_REFUSED(kw_build_gather(b, x, x, 0), KW_INVALID_SHAPE, "integers");
    EXPECT_REFUSED(kw_build_reduce(b, "sub", x, AXES(0)), KW_INVALID_ARGUMENT, "cannot reduce");
    EXPECT_REFUSED(kw_build_softmax(b, x, -3), KW_INVALID_SHAPE, "axis -3");
    EXPECT_REFUSED(kw_build_conv(b, x, x, NULL, NULL, NULL, 1), KW_INVALID_SHAPE, "spatial");
    EXPECT_REFUSED(kw_build_conv(b, kw_build_input(b, "y", "1x1x4xf32"), x, NULL, NULL, NULL, 1),
                   KW_INVALID_SHAPE, "weights");
    EXPECT_REFUSED(
        kw_build_pool(b, "mean", kw_build_input(b, "y", "1x1x4xf32"), (int[]){2}, (int[]){0}, NULL),
        KW_INVALID_SHAPE, "positive");
    EXPECT_REFUSED(kw_build_pool(b, "max", x, NULL, NULL, NULL), KW_INVALID_ARGUMENT, "NULL");
}

Test(builder_misuse, terms)
{
    EXPECT_REFUSED(kw_term_binary(b, "add", e, i), KW_INVALID_SHAPE, "kw_term_cast");
    EXPECT_REFUSED(kw_term_unary(b, "exp", i), KW_INVALID_SHAPE, "exp does not take");
    EXPECT_REFUSED(kw_term_binary(b, "shl", i, i), KW_INVALID_SHAPE, "shl does not take");
    EXPECT_REFUSED(kw_term_select(b, e, e, e), KW_INVALID_SHAPE, "the condition");
    EXPECT_REFUSED(kw_term_read(b, x, TERMS(i), NULL), KW_INVALID_SHAPE, "1 subscripts");
    EXPECT_REFUSED(kw_term_read(b, x, TERMS(i, e), NULL), KW_INVALID_SHAPE, "a subscript is f32");
    EXPECT_REFUSED(kw_term_read(b, x, TERMS(i, j), i), KW_INVALID_SHAPE, "the value outside");
    EXPECT_REFUSED(kw_term_number(b, "u8", 256), KW_INVALID_ARGUMENT, "not a value of type u8");
    EXPECT_REFUSED(kw_term_index(b, INT64_MIN), KW_INVALID_ARGUMENT, "2^40");
    EXPECT_REFUSED(kw_term_loop(b, kw_term_index(b, -1)), KW_INVALID_SHAPE, "negative");
    EXPECT_REFUSED(kw_term_loop(b, i), KW_INVALID_ARGUMENT, "a size must be");
    EXPECT_REFUSED(kw_term_reduce(b, "add", TERMS(i), kw_term_reduce(b, "add", TERMS(j), e)),
                   KW_UNSUPPORTED, "within another");
}

static kw_term *nested(kw_builder *b, kw_term *e, int depth)
{
    for (int n = 0; n < depth; n++)
        e = kw_term_unary(b, "sin", e);
    return e;
}

static kw_term *sum_of_sums(kw_builder *b, kw_term *loop, kw_term *e, int count)
{
    kw_term *sum = kw_term_number(b, "f32", 0);
    for (int n = 0; n < count; n++)
        sum = kw_term_binary(b, "add", sum, kw_term_reduce(b, "add", &loop, 1, nested(b, e, n)));
    return sum;
}

Test(builder_misuse, kernels)
{
    EXPECT_REFUSED(kw_build_kernel(b, TERMS(i), e), KW_INVALID_ARGUMENT, "reads a loop");
    EXPECT_REFUSED(kw_build_kernel(b, TERMS(i, i), e), KW_INVALID_ARGUMENT, "twice");
    EXPECT_REFUSED(kw_build_kernel(b, TERMS(e), e), KW_INVALID_ARGUMENT, "kw_term_loop");
    EXPECT_REFUSED(kw_build_kernel(b, TERMS(i), i), KW_INVALID_SHAPE, "indices");
    EXPECT_REFUSED(kw_build_kernel(b, TERMS(i), NULL), KW_INVALID_ARGUMENT, "NULL");
    EXPECT_REFUSED(kw_build_kernel(b, TERMS(i, j), kw_term_reduce(b, "add", TERMS(j), e)),
                   KW_INVALID_ARGUMENT, "both");
    EXPECT_REFUSED(
        kw_build_kernel(b, TERMS(i), kw_term_binary(b, "add", sum_of_sums(b, j, e, 1), e)),
        KW_INVALID_ARGUMENT, "reads a loop");
    EXPECT_REFUSED(kw_build_kernel(b, TERMS(i),
                                   kw_term_binary(b, "add", sum_of_sums(b, j, e, 1),
                                                  kw_term_reduce(b, "add", NULL, 0, e))),
                   KW_UNSUPPORTED, "different loops");
    EXPECT_REFUSED(kw_build_kernel(b, TERMS(i), sum_of_sums(b, j, e, 9)), KW_UNSUPPORTED,
                   "8 reductions");
    EXPECT_REFUSED(nested(b, e, 100000), KW_UNSUPPORTED, "nested deeper");
}
