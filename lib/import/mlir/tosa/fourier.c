/* Fourier transforms, as a product with the transform's matrix along each dimension. */
#include "import/mlir/tosa/tosa.h"

#include <math.h>

/* A missing imaginary part is 0. */
typedef struct complex_tensor {
    kw_value *real, *imaginary;
} complex_tensor;

/* exp(sign * 2 pi i * j * k / size), for j below `size` and k below `kept`. */
static complex_tensor roots(kw_mlir_importer *m, kw_expr size, kw_expr kept, kw_dtype type,
                            int sign)
{
    kw_shape shape = {2, {size, kept}};
    kw_expr j = kw_cast(KW_I64, kw_var(0, size)), k = kw_cast(KW_I64, kw_var(1, kept));
    kw_expr period = kw_cast(KW_I64, size), phase = kw_mod(kw_mul(j, k), period);
    kw_expr turn = kw_div(kw_cast(type, phase), kw_cast(type, period));
    kw_expr angle = kw_mul(turn, kw_like(turn, sign * 2 * M_PI)), zero = kw_like(angle, 0);
    /* At quarter turns the zeros are exact, so that a real signal's real bins stay real. */
    kw_expr is_real = kw_eqi(kw_mod(kw_muli(phase, 2), period), 0);
    kw_expr is_imaginary = kw_and(kw_eqi(kw_mod(kw_muli(phase, 4), period), 0), kw_not(is_real));
    kw_expr cosine = kw_select(is_imaginary, zero, kw_unary(KW_X_COS, angle));
    kw_expr sine = kw_select(is_real, zero, kw_unary(KW_X_SIN, angle));
    kw_value *real = kw_graph_tabulate(m->graph, NULL, 0, &shape, cosine);
    return (complex_tensor){real,
                            kw_mlir_checked(m, kw_graph_tabulate(m->graph, NULL, 0, &shape, sine))};
}

/* `b` has both parts. */
static complex_tensor multiply(kw_graph *graph, complex_tensor a, complex_tensor b, kw_dtype type)
{
    kw_value *real = kw_graph_matmul(graph, a.real, b.real, type);
    kw_value *imaginary = kw_graph_matmul(graph, a.real, b.imaginary, type);
    if (a.imaginary) {
        real = kw_graph_binary(graph, KW_X_SUB, real,
                               kw_graph_matmul(graph, a.imaginary, b.imaginary, type));
        imaginary = kw_graph_binary(graph, KW_X_ADD, imaginary,
                                    kw_graph_matmul(graph, a.imaginary, b.real, type));
    }
    return (complex_tensor){real, imaginary};
}

void kw_tosa_fft(kw_mlir_importer *m, const kw_mlir_op *op)
{
    bool is_real = op->operand_count == 1;
    complex_tensor x = {kw_tosa_operand(m, 0, KW_ON_FLOAT, 3),
                        is_real ? NULL : kw_tosa_operand(m, 1, KW_ON_FLOAT, 3)};
    for (int d = 0; !is_real && d < 3; d++)
        kw_graph_require_equal(m->graph, kw_extent(x.real, d), kw_extent(x.imaginary, d),
                               "the sizes of the real and imaginary parts");
    kw_dtype type = x.real->type.element, wide = kw_compute_type(type);
    kw_expr height = kw_extent(x.real, 1), width = kw_extent(x.real, 2);
    kw_expr kept = is_real ? kw_addi(kw_floordivi(width, 2), 1) : width;
    int sign = !is_real && kw_tosa_flag(m, "inverse") ? 1 : -1;
    x = multiply(m->graph, x, roots(m, width, kept, wide, sign), wide);
    x = multiply(m->graph, roots(m, height, height, wide, sign), x, wide);
    kw_mlir_bind_result(m, 0, kw_graph_cast(m->graph, x.real, type));
    kw_mlir_bind_result(m, 1, kw_graph_cast(m->graph, x.imaginary, type));
}
