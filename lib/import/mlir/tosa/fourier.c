/* Two-dimensional Fourier transforms, one dimension after the other. */
#include "import/common/fourier.h"
#include "import/common/values.h"
#include "import/mlir/tosa/tosa.h"

void kw_tosa_fft(kw_mlir_importer *m, const kw_mlir_op *op)
{
    kw_graph *graph = m->graph;
    bool is_real = op->operand_count == 1, inverse = !is_real && kw_tosa_flag(m, "inverse");
    kw_value *real = kw_tosa_operand(m, 0, KW_ON_FLOAT, 3), *parts[] = {real, NULL};
    if (!is_real)
        parts[1] = kw_tosa_operand(m, 1, KW_ON_FLOAT, 3);
    for (int d = 0; !is_real && d < 3; d++)
        kw_graph_require_equal(graph, kw_extent(real, d), kw_extent(parts[1], d),
                               "the sizes of the real and imaginary parts");
    kw_expr height = kw_extent(real, 1), width = kw_extent(real, 2);
    kw_expr kept = is_real ? kw_addi(kw_floordivi(width, 2), 1) : width;
    /* The inverse is not scaled, so it is the forward transform with the parts exchanged. */
    kw_value *x = is_real ? kw_graph_unsqueeze(graph, real, 1U << 3)
                          : kw_join_parts(graph, parts[inverse], parts[!inverse]);
    x = kw_fourier(graph, kw_widen(graph, x), 2, width, kept, false);
    x = kw_graph_cast(graph, kw_fourier(graph, x, 1, height, height, false), real->type.element);
    for (int k = 0; k < 2; k++)
        kw_mlir_bind_result(m, k, kw_pick(graph, x, 3, kw_index(m->pool, k != inverse)));
}
