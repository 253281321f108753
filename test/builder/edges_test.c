/* Faults reported against other engines, bad values and limits, through the builder. Each row is a
 * function of one operand, which is tried as an input and as a constant. */
#include "builder/support.h"

#include <math.h>
#include <string.h>

enum {
    ROOM = 5000,
    MOST_ROWS = 64
};

/* Rows take their operands from one tensor, and their results are joined into another. */
static struct {
    kw_builder *b;
    kw_array *input, *results[MOST_ROWS];
    float given[ROOM], wanted[2 * ROOM];
    int given_count, wanted_count, result_count;
    int is_constant;
} rows;

static kw_term *number(int64_t value)
{
    return kw_term_index(rows.b, value);
}

static kw_array *operand(int64_t *shape, int rank, float *values, int count)
{
    DLTensor tensor = floats(shape, rank, values, count);
    if (rows.is_constant)
        return kw_build_constant(rows.b, &tensor);
    kw_term *i = kw_term_loop(rows.b, number(count)), *sizes[8];
    kw_term *at = kw_term_binary(rows.b, "add", i, number(rows.given_count));
    memcpy(rows.given + rows.given_count, values, sizeof *values * (size_t)count);
    rows.given_count += count;
    for (int d = 0; d < rank; d++)
        sizes[d] = number(shape[d]);
    kw_term *element = kw_term_read(rows.b, rows.input, TERMS(at), NULL);
    return kw_build_reshape(rows.b, kw_build_kernel(rows.b, TERMS(i), element), sizes, rank);
}

static kw_array *typed(const char *type, int64_t *shape, int rank, float *values, int count)
{
    return kw_build_cast(rows.b, type, operand(shape, rank, values, count));
}

static void want(kw_array *result, const float *values, int count)
{
    rows.results[rows.result_count++] =
        kw_build_reshape(rows.b, kw_build_cast(rows.b, "f32", result), TERMS(number(count)));
    memcpy(rows.wanted + rows.wanted_count, values, sizeof *values * (size_t)count);
    rows.wanted_count += count;
}

static void windows(kw_builder *b)
{
    kw_term *i = kw_term_loop(b, number(4)), *j = kw_term_loop(b, number(4));
    kw_term *inside = kw_term_read(
        b, operand(SHAPE(2, 2), VALUES(-1, -2, -3, -4)),
        TERMS(kw_term_binary(b, "sub", i, number(1)), kw_term_binary(b, "sub", j, number(1))),
        NULL);
    kw_array *padded = kw_build_reshape(b, kw_build_kernel(b, TERMS(i, j), inside),
                                        TERMS(number(1), number(1), number(4), number(4)));
    want(kw_build_pool(b, "max", padded, (int[]){2, 2}, (int[]){2, 2}, NULL), VALUES(0, 0, 0, 0));
    want(kw_build_conv(b, operand(SHAPE(1, 2, 1), VALUES(1, 10)),
                       operand(SHAPE(4, 1, 1), VALUES(1, 2, 3, 4)), NULL, NULL, NULL, 2),
         VALUES(1, 2, 30, 40));
    want(kw_build_pool(b, "max", operand(SHAPE(1, 1, 4), VALUES(1, 2, 3, 4)), (int[]){1},
                       (int[]){2}, NULL),
         VALUES(1, 3));
}

static void indices(kw_builder *b)
{
    kw_term *i = kw_term_loop(b, number(14));
    kw_term *half = kw_term_read(b, operand(SHAPE(7), VALUES(0, 1, 2, 3, 4, 5, 6)),
                                 TERMS(kw_term_binary(b, "floordiv", i, number(2))), NULL);
    want(kw_build_kernel(b, TERMS(i), half), VALUES(0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6));
    want(kw_build_argmax(
             b, operand(SHAPE(3, 4), VALUES(1, NAN, 5, NAN, NAN, NAN, 0, 0, 3, 7, 7, 0)), 1),
         VALUES(1, 0, 1));
    want(kw_build_gather(b, operand(SHAPE(3), VALUES(1, 2, 3)),
                         typed("i64", SHAPE(3), VALUES(-1, 0, -3)), 0),
         VALUES(3, 1, 1));
}

static void sums(kw_builder *b)
{
    float none[1] = {0}, heights[4000], shares[4000];
    kw_array *empty = kw_build_matmul(b, operand(SHAPE(1, 0, 3), none, 0),
                                      operand(SHAPE(3, 2), VALUES(1, 2, 3, 4, 5, 6)));
    want(kw_build_matmul(b, operand(SHAPE(2, 0), none, 0), empty), VALUES(0, 0, 0, 0));
    want(kw_build_softmax(b, operand(SHAPE(2), VALUES(-INFINITY, -INFINITY)), 0), VALUES(NAN, NAN));
    for (int i = 0; i < 4000; i++) {
        int height = i / 1000 + 1;
        heights[i] = (float)(i % 1000 ? height : 999 * height);
        shares[i] = i % 1000 ? 0.5F / 999 : 0.5F;
    }
    kw_array *x = operand(SHAPE(4, 1000), heights, 4000);
    want(kw_build_binary(b, "div", x, kw_build_reduce(b, "add", x, AXES(1))), shares, 4000);
}

static kw_term *apply(const char *operation, kw_term *a, kw_term *b)
{
    return kw_term_binary(rows.b, operation, a, b);
}

/* Window i of 3 runs from floor(i n / 3) to below ceil((i + 1) n / 3). */
static kw_array *adaptive_pool(kw_builder *b, kw_array *x)
{
    kw_term *n = kw_term_size(b, x, 0), *i = kw_term_loop(b, number(3)), *k = kw_term_loop(b, n);
    kw_term *first = apply("floordiv", apply("mul", i, n), number(3));
    kw_term *end =
        apply("floordiv", apply("add", apply("mul", i, n), apply("add", n, number(2))), number(3));
    kw_term *term = kw_term_select(b, apply("and", apply("le", first, k), apply("lt", k, end)),
                                   kw_term_read(b, x, TERMS(k), NULL), kw_term_number(b, "f32", 0));
    return kw_build_kernel(b, TERMS(i),
                           apply("div", kw_term_reduce(b, "add", TERMS(k), term),
                                 kw_term_cast(b, "f32", apply("sub", end, first))));
}

static void own_kernels(kw_builder *b)
{
    want(adaptive_pool(b, operand(SHAPE(5), VALUES(1, 2, 3, 4, 5))), VALUES(1.5F, 3, 4.5F));
    want(adaptive_pool(b, operand(SHAPE(2), VALUES(1, 2))), VALUES(1, 1.5F, 2));

    kw_array *gradient = operand(SHAPE(2, 2, 2), VALUES(1, 0, 0, 1, 1, 1, 2, 0));
    want(kw_build_matmul(b, operand(SHAPE(2, 1, 2), VALUES(1, 2, 3, 4)), gradient),
         VALUES(1, 2, 11, 3));
    want(kw_build_matmul(b, gradient, operand(SHAPE(2, 2, 1), VALUES(1, 2, 3, 4))),
         VALUES(1, 2, 7, 6));

    kw_term *i = kw_term_loop(b, number(2)), *k = kw_term_loop(b, number(3)),
            *zero_point = kw_term_number(b, "i8", 10);
    kw_term *level = kw_term_read(b, typed("i8", SHAPE(2), VALUES(12, 14)),
                                  TERMS(apply("sub", apply("add", i, k), number(1))), zero_point);
    want(kw_build_kernel(b, TERMS(i),
                         kw_term_reduce(b, "add", TERMS(k), apply("sub", level, zero_point))),
         VALUES(6, 6));
}

static void want_at_large_arguments(const char *function, const float *values, int count)
{
    float x[35], y[35];
    for (int i = 0; i < 35; i++) {
        x[i] = (float[]){-1000, -90, 0, 90, 1000}[i % 5];
        y[i] = values[i % count];
    }
    want(kw_build_unary(rows.b, function, operand(SHAPE(35), x, 35)), y, 35);
}

static void elements(kw_builder *b)
{
    kw_array *five = typed("i32", SHAPE(1), VALUES(5));
    want(kw_build_cast(b, "i32", kw_build_cast(b, "i8", kw_build_binary(b, "eq", five, five))),
         VALUES(1));
    kw_array *halves = operand(SHAPE(7), VALUES(0.5F, 1.5F, 2.5F, -0.5F, -1.5F, 500, -500));
    want(kw_build_cast(b, "i8", kw_build_unary(b, "rint", halves)),
         VALUES(0, 2, 2, 0, -2, 127, -128));
    kw_array *quotient =
        kw_build_binary(b, "div", operand(SHAPE(2), VALUES(0, 1)), operand(SHAPE(2), VALUES(0, 0)));
    want(kw_build_binary(b, "eq", quotient, quotient), VALUES(0, 1));
    want(quotient, VALUES(NAN, INFINITY));
    want_at_large_arguments("sigmoid", VALUES(0, 0, 0.5F, 1, 1));
    want_at_large_arguments("tanh", VALUES(-1, -1, 0, 1, 1));
    want_at_large_arguments("gelu", VALUES(0, 0, 0, 90, 1000));
    want_at_large_arguments("exp", VALUES(0, 0, 1, INFINITY, INFINITY));
}

static void bad_values(kw_builder *b)
{
    kw_array *above = typed("i32", SHAPE(3), VALUES(7, -0x1p31F, -7));
    kw_array *below = typed("i32", SHAPE(3), VALUES(0, -1, 0));
    want(kw_build_binary(b, "div", above, below), VALUES(0, -0x1p31F, 0));
    want(kw_build_binary(b, "floordiv", above, below), VALUES(0, -0x1p31F, 0));
    want(kw_build_binary(b, "mod", above, below), VALUES(0, 0, 0));
    want(kw_build_binary(b, "fmod", above, below), VALUES(0, 0, 0));
    want(typed("i16", SHAPE(3), VALUES(NAN, INFINITY, -1e20F)), VALUES(0, 32767, -32768));
    kw_term *i = kw_term_loop(b, number(3));
    kw_term *divisor = kw_term_cast(b, "index", kw_term_read(b, below, TERMS(i), NULL));
    kw_term *quotient = kw_term_binary(b, "floordiv", i, divisor);
    want(kw_build_kernel(b, TERMS(i), kw_term_cast(b, "i32", quotient)), VALUES(0, -1, 0));
}

Test(builder_edges, every_row)
{
    for (int is_constant = 0; is_constant < 2; is_constant++) {
        memset(&rows, 0, sizeof rows);
        kw_builder *b = rows.b = new_builder();
        rows.is_constant = is_constant;
        rows.input = kw_build_input(b, "operands", "5000xf32");
        windows(b);
        indices(b);
        sums(b);
        own_kernels(b);
        elements(b);
        bad_values(b);
        expect_values(b, floats(SHAPE(ROOM), rows.given, ROOM),
                      kw_build_concat(b, rows.results, rows.result_count, 0), rows.wanted,
                      rows.wanted_count);
    }
}

Test(builder_edges, nodes_are_bounded)
{
    kw_builder *b = new_builder();
    kw_array *first = kw_build_input(b, "x", "f32"), *x = first;
    for (int i = 0; i <= 1000000 && x; i++)
        x = kw_build_binary(b, "add", x, first);
    expect_error(b, KW_UNSUPPORTED, "limit of 1000000 nodes");
}
