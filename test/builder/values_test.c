/* The builder's operators and kernels, against values worked out from their definitions. */
#include "builder/support.h"

#define ONE_TO_SIX floats(SHAPE(2, 3), VALUES(1, 2, 3, 4, 5, 6))
#define ONE_TO_NINE floats(SHAPE(1, 1, 3, 3), VALUES(1, 2, 3, 4, 5, 6, 7, 8, 9))

static kw_array *constant(kw_builder *b, DLTensor tensor)
{
    return kw_build_constant(b, &tensor);
}

static kw_array *scalar(kw_builder *b, double value)
{
    return kw_build_kernel(b, NULL, 0, kw_term_number(b, "f32", value));
}

static kw_term *along(kw_builder *b, kw_array *x, int axis)
{
    return kw_term_loop(b, kw_term_size(b, x, axis));
}

Test(builder, dense_layer_with_a_symbolic_batch)
{
    kw_builder *b = new_builder();
    kw_array *x = kw_build_input(b, "x", "{batch}x3xf32");
    float weights[] = {1, 0, 0, 1, 1, -1};
    kw_array *y = kw_build_matmul(b, x, constant(b, floats(SHAPE(3, 2), weights, 6)));
    weights[0] = 100; /* they have been copied */
    y = kw_build_binary(b, "add", y, constant(b, floats(SHAPE(2), VALUES(-5, 2))));
    expect_values(b, ONE_TO_SIX, kw_build_unary(b, "relu", y), VALUES(0, 1, 5, 1));
}

Test(builder, narrow_integer_products_do_not_wrap)
{
    kw_builder *b = new_builder();
    kw_array *x = kw_build_cast(b, "i8", kw_build_input(b, "x", "2xf32"));
    expect_values(b, floats(SHAPE(2), VALUES(100, -128)), kw_build_matmul(b, x, x), VALUES(26384));
}

Test(builder, select_and_movement)
{
    kw_builder *b = new_builder();
    kw_array *x = kw_build_input(b, "x", "2x{n}xf32");
    kw_array *small = kw_build_binary(b, "lt", x, scalar(b, 3));
    kw_array *y = kw_build_select(b, small, kw_build_unary(b, "neg", x), x);
    y = kw_build_transpose(b, kw_build_concat(b, LIST(kw_array *, y, x), -1), AXES(1, 0));
    y = kw_build_reshape(b, y, TERMS(kw_term_size(b, x, 1), kw_term_index(b, 4)));
    kw_array *rows = kw_build_cast(b, "i64", constant(b, floats(SHAPE(2), VALUES(-1, 0))));
    expect_values(b, ONE_TO_SIX, kw_build_gather(b, y, rows, 0), VALUES(2, 5, 3, 6, -1, 4, -2, 5));
}

Test(builder, reductions)
{
    kw_builder *b = new_builder();
    kw_array *x = kw_build_input(b, "x", "2x3xf32");
    kw_array *parts[] = {kw_build_reduce(b, "mul", x, AXES(1)),
                         kw_build_reduce(b, "mean", x, AXES(-1)),
                         kw_build_cast(b, "f32", kw_build_argmax(b, x, 1))};
    expect_values(b, ONE_TO_SIX, kw_build_concat(b, parts, 3, 1), VALUES(6, 2, 2, 120, 5, 2));
}

Test(builder, softmax_and_normalize)
{
    kw_builder *b = new_builder();
    kw_array *x = kw_build_input(b, "x", "2xf32");
    kw_array *parts[] = {kw_build_softmax(b, kw_build_unary(b, "log", x), -1),
                         kw_build_normalize(b, x, AXES(0), 3)};
    expect_values(b, floats(SHAPE(2), VALUES(1, 3)), kw_build_concat(b, parts, 2, 0),
                  VALUES(0.25F, 0.75F, -0.5F, 0.5F));
}

Test(builder, convolution_pads_as_onnx_does)
{
    kw_builder *b = new_builder();
    kw_array *x = kw_build_input(b, "x", "1x1x3x3xf32");
    kw_array *w = constant(b, floats(SHAPE(2, 1, 2, 2), VALUES(1, 1, 1, 1, 0, 0, 0, -1)));
    expect_values(b, ONE_TO_NINE,
                  kw_build_conv(b, x, w, (int[]){2, 2}, NULL, (int[]){1, 0, 0, 1}, 1),
                  VALUES(3, 3, 24, 15, -2, 0, -8, 0));
}

Test(builder, pooling_leaves_padding_out)
{
    kw_builder *b = new_builder();
    kw_array *x = kw_build_unary(b, "neg", kw_build_input(b, "x", "1x1x3x3xf32"));
    int two[] = {2, 2}, pads[] = {0, 0, 1, 1};
    kw_array *parts[] = {kw_build_pool(b, "max", x, two, two, pads),
                         kw_build_pool(b, "mean", x, two, two, pads)};
    expect_values(b, ONE_TO_NINE, kw_build_concat(b, parts, 2, 1),
                  VALUES(-1, -3, -7, -9, -3, -4.5F, -7.5F, -9));
}

Test(builder, a_read_outside_gives_the_stated_value)
{
    kw_builder *b = new_builder();
    kw_array *x = kw_build_input(b, "x", "{n}xf32");
    kw_term *i = along(b, x, 0), *one = kw_term_index(b, 1);
    kw_term *left = kw_term_read(b, x, TERMS(kw_term_binary(b, "sub", i, one)), NULL);
    kw_term *right =
        kw_term_read(b, x, TERMS(kw_term_binary(b, "add", i, one)), kw_term_number(b, "f32", 100));
    expect_values(b, floats(SHAPE(3), VALUES(1, 2, 4)),
                  kw_build_kernel(b, TERMS(i), kw_term_binary(b, "add", left, right)),
                  VALUES(2, 5, 102));
}

Test(builder, subscripts_from_elements_are_guarded)
{
    kw_builder *b = new_builder();
    kw_array *x = kw_build_input(b, "x", "5xf32");
    kw_term *i = along(b, x, 0);
    kw_term *at = kw_term_cast(b, "index", kw_term_read(b, x, TERMS(i), NULL));
    expect_values(
        b, floats(SHAPE(5), VALUES(2, -1e30F, 0, 1e30F, 5)),
        kw_build_kernel(b, TERMS(i), kw_term_read(b, x, TERMS(at), kw_term_number(b, "f32", -7))),
        VALUES(0, -7, 2, -7, -7));
}

Test(builder, two_reductions_and_a_mask_in_one_kernel)
{
    kw_builder *b = new_builder();
    kw_array *x = kw_build_input(b, "x", "{rows}x{columns}xf32");
    kw_term *i = along(b, x, 0), *k = along(b, x, 1);
    kw_term *element = kw_term_read(b, x, TERMS(i, k), NULL);
    kw_term *lower =
        kw_term_select(b, kw_term_binary(b, "le", k, i), element, kw_term_number(b, "f32", 0));
    kw_term *ratio = kw_term_binary(b, "div", kw_term_reduce(b, "add", TERMS(k), lower),
                                    kw_term_reduce(b, "max", TERMS(k), element));
    expect_values(b, ONE_TO_SIX, kw_build_kernel(b, TERMS(i), ratio), VALUES(1.0F / 3, 1.5F));
}

Test(builder, a_sum_of_halves_is_kept_in_f32)
{
    kw_builder *b = new_builder();
    kw_array *x = kw_build_cast(b, "f16", kw_build_input(b, "x", "1xf32"));
    kw_term *k = kw_term_loop(b, kw_term_index(b, 4096));
    kw_term *one = kw_term_read(b, x, TERMS(kw_term_index(b, 0)), NULL);
    expect_values(b, floats(SHAPE(1), VALUES(1)),
                  kw_build_kernel(b, NULL, 0, kw_term_reduce(b, "add", TERMS(k), one)),
                  VALUES(4096));
}

Test(builder, an_empty_reduction_gives_its_identity)
{
    kw_builder *b = new_builder();
    kw_array *x = kw_build_input(b, "x", "2x3xf32");
    kw_term *i = along(b, x, 0), *k = kw_term_loop(b, kw_term_index(b, 0));
    kw_term *product = kw_term_reduce(b, "mul", TERMS(k), kw_term_read(b, x, TERMS(i, k), NULL));
    expect_values(b, ONE_TO_SIX, kw_build_kernel(b, TERMS(i), product), VALUES(1, 1));
}
