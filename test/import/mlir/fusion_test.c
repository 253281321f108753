/* Chains of Linalg operations with open sizes, in the spelling of 2020. Each is compiled once per
 * target, run at three sizes, and compared with plain loops. */
#include "harness/harness.h"

#include <kernelwright/kernelwright.h>

#define T "tensor<?x?xf32>"
#define M "memref<?x?xf32>"

static const char with_bias[] =
    "func @f(%a: " T ", %b: " T ", %c: " T ", %bias: tensor<?xf32>) -> " T " {\n"
    "  %c0 = constant 0 : index\n  %c1 = constant 1 : index\n"
    "  %p = linalg.matmul ins(%a, %b : " T ", " T ") outs(%c : " T ") -> " T "\n"
    "  %m = dim %p, %c0 : " T "\n  %n = dim %p, %c1 : " T "\n"
    "  %e = linalg.init_tensor [%m, %n] : " T "\n"
    "  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>,\n"
    "      affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],\n"
    "      iterator_types = [\"parallel\", \"parallel\"]}\n"
    "      ins(%p, %bias : " T ", tensor<?xf32>) outs(%e : " T ") {\n"
    "  ^bb0(%x: f32, %y: f32, %z: f32):\n"
    "    %s = addf %x, %y : f32\n    linalg.yield %s : f32\n  } -> " T "\n"
    "  return %r : " T "\n}";

static const char tensor_chain[] =
    "func @f(%a: " T ", %b0: " T ", %c0: " T ", %b1: " T ", %c1: " T ", %b2: " T ", %c2: " T
    ") -> " T " {\n"
    "  %0 = linalg.matmul ins(%a, %b0 : " T ", " T ") outs(%c0 : " T ") -> " T "\n"
    "  %1 = linalg.matmul ins(%0, %b1 : " T ", " T ") init(%c1 : " T ") -> " T "\n"
    "  %2 = linalg.matmul ins(%1, %b2 : " T ", " T ") outs(%c2 : " T ") -> " T "\n"
    "  return %2 : " T "\n}";

static const char buffer_chain[] =
    "func @f(%a: " M ", %b0: " M ", %b1: " M ", %out: " M ") {\n"
    "  %zero = constant 0.0 : f32\n  %c0 = constant 0 : index\n  %c1 = constant 1 : index\n"
    "  %m = dim %a, %c0 : " M "\n  %n = dim %b0, %c1 : " M "\n"
    "  %t = alloc(%m, %n) : " M "\n"
    "  linalg.fill(%t, %zero) : " M ", f32\n"
    "  linalg.matmul ins(%a, %b0 : " M ", " M ") outs(%t : " M ")\n"
    "  linalg.matmul ins(%t, %b1 : " M ", " M ") outs(%out : " M ")\n"
    "  dealloc %t : " M "\n  return\n}";

typedef struct matrix {
    int64_t shape[2];
    float *data;
} matrix;

typedef struct run {
    kw_arena *arena;
    kw_context *context;
    int inputs;
} run;

/* Elements are -1, 0 and 1, so that every sum is exact. */
static matrix next_input(run *r, int rank, int64_t rows, int64_t columns)
{
    matrix x = {{rows, columns}, KW_ARRAY(r->arena, float, rows *columns)};
    for (int64_t i = 0; i < rows * columns; i++)
        x.data[i] = (float)((kw_hash_mix((uint64_t)r->inputs + 1, (uint64_t)i << 8) >> 20) % 3) - 1;
    DLTensor tensor = {x.data, {kDLCPU, 0}, rank, {kDLFloat, 32, 1}, x.shape, NULL, 0};
    cr_assert_eq(kw_context_set_input(r->context, r->inputs++, &tensor), KW_OK);
    return x;
}

/* a b + c; NULL stands for 0. */
static matrix multiply(run *r, matrix a, matrix b, const float *c)
{
    int64_t rows = a.shape[0], depth = a.shape[1], columns = b.shape[1];
    matrix y = {{rows, columns}, KW_ARRAY(r->arena, float, rows *columns)};
    for (int64_t i = 0; i < rows * columns; i++) {
        y.data[i] = c ? c[i] : 0;
        for (int64_t k = 0; k < depth; k++)
            y.data[i] += a.data[i / columns * depth + k] * b.data[k * columns + i % columns];
    }
    return y;
}

static matrix multiply_next(run *r, matrix a, int64_t columns)
{
    matrix b = next_input(r, 2, a.shape[1], columns);
    return multiply(r, a, b, next_input(r, 2, a.shape[0], columns).data);
}

static matrix expect_bias(run *r, const int64_t *sizes)
{
    matrix y = multiply_next(r, next_input(r, 2, sizes[0], sizes[1]), sizes[2]);
    matrix bias = next_input(r, 1, sizes[0], 1);
    for (int64_t i = 0; i < sizes[0] * sizes[2]; i++)
        y.data[i] += bias.data[i / sizes[2]];
    return y;
}

static matrix expect_tensor_chain(run *r, const int64_t *sizes)
{
    matrix y = next_input(r, 2, sizes[0], sizes[1]);
    for (int i = 2; i < 5; i++)
        y = multiply_next(r, y, sizes[i]);
    return y;
}

static matrix expect_buffer_chain(run *r, const int64_t *sizes)
{
    matrix a = next_input(r, 2, sizes[0], sizes[1]);
    return multiply_next(r, multiply(r, a, next_input(r, 2, sizes[1], sizes[2]), NULL), sizes[3]);
}

static void check_target(const kw_model *model, const char *target,
                         matrix (*expect)(run *, const int64_t *))
{
    static const int64_t sizes[][5] = {{1, 1, 1, 1, 1}, {7, 5, 19, 3, 16}, {130, 33, 70, 65, 9}};
    kw_options *options = NULL;
    kw_program *program = NULL;
    run r = {.arena = kw_arena_create()};
    cr_assert(kw_options_create(&options) == KW_OK &&
                  kw_options_set(options, "target", target) == KW_OK &&
                  kw_options_set(options, "threads", "1") == KW_OK &&
                  kw_compile(model, options, &program) == KW_OK &&
                  kw_context_create(program, &r.context) == KW_OK,
              "%s: %s", target, kw_last_error());
    for (int i = 0; i < KW_COUNT(sizes); i++) {
        r.inputs = 0;
        matrix expected = expect(&r, sizes[i]);
        DLTensor y;
        cr_assert(kw_context_run(r.context) == KW_OK &&
                      kw_context_get_output(r.context, 0, &y) == KW_OK,
                  "%s: %s", target, kw_last_error());
        cr_assert(y.shape[0] == expected.shape[0] && y.shape[1] == expected.shape[1]);
        int64_t wrong = 0;
        for (int64_t k = 0; k < y.shape[0] * y.shape[1]; k++)
            wrong += ((const float *)y.data)[k] != expected.data[k];
        cr_expect_eq(wrong, 0, "%s, size %d: %" PRId64 " elements differ", target, i, wrong);
    }
    r.inputs = 1;
    next_input(&r, 2, 2, 2);
    cr_expect_eq(kw_context_run(r.context), KW_INVALID_SHAPE, "%s takes unequal sizes", target);
    kw_context_destroy(r.context);
    kw_program_destroy(program);
    kw_options_destroy(options);
    kw_arena_destroy(r.arena);
}

static kw_model *load(const char *text)
{
    kw_model *model = NULL;
    cr_assert_eq(kw_model_load_memory(text, strlen(text), NULL, NULL, &model), KW_OK, "%s",
                 kw_last_error());
    return model;
}

static void check(const char *text, matrix (*expect)(run *, const int64_t *), int updated)
{
    kw_model *model = load(text);
    cr_expect_eq(kw_model_output_count(model), 1);
    cr_expect_eq(model->graph->outputs.items[0].updates, updated);
    check_target(model, "reference", expect);
    check_target(model, "cpu", expect);
    check_target(model, "opencl", expect);
    kw_model_destroy(model);
}

Test(linalg, matmul_with_bias_runs_at_three_sizes)
{
    check(with_bias, expect_bias, -1);
}

Test(linalg, matmul_chain_runs_at_three_sizes)
{
    check(tensor_chain, expect_tensor_chain, -1);
}

Test(linalg, buffer_chain_updates_its_argument)
{
    check(buffer_chain, expect_buffer_chain, 3);
}

static int count_live_generics(const kw_graph *graph, const int *uses)
{
    int count = 0;
    KW_EACH (node, graph->nodes)
        count += (*node)->op == KW_OP_GENERIC && kw_node_is_live(*node, uses);
    return count;
}

/* cases/control.mlir checks the values of such a loop. */
Test(linalg, producer_moves_into_a_loop_only_if_each_trip_takes_another_slice)
{
    static const char *const offsets[] = {"%i", "1"};
    for (int stays = 0; stays < 2; stays++) {
        kw_arena *arena = kw_arena_create();
        kw_model *model = load(kw_format(
            arena,
            "func.func @f(%%a: " T ", %%s: tensor<4xf32>, %%n: index) -> tensor<4xf32> {\n"
            "%%c0 = arith.constant 0 : index\n%%c1 = arith.constant 1 : index\n"
            "%%p = linalg.matmul ins(%%a, %%a : " T ", " T ") outs(%%a : " T ") -> " T "\n"
            "%%r:2 = scf.for %%i = %%c0 to %%n step %%c1 iter_args(%%q = %%p, %%t = %%s)\n"
            "    -> (" T ", tensor<4xf32>) {\n"
            "  %%row = tensor.extract_slice %%q[%s, 0] [1, 4] [1, 1] : " T " to tensor<4xf32>\n"
            "  %%u = arith.addf %%t, %%row : tensor<4xf32>\n"
            "  scf.yield %%q, %%u : " T ", tensor<4xf32>\n}\n"
            "return %%r#1 : tensor<4xf32>\n}",
            offsets[stays]));
        const int *uses = kw_graph_count_uses(arena, model->graph);
        const kw_node *loop = model->graph->outputs.items[0].value->node;
        cr_assert_eq(loop->op, KW_OP_WHILE);
        cr_expect_eq(count_live_generics(model->graph, uses), stays);
        cr_expect_eq(count_live_generics(loop->attrs.regions[0], uses), !stays);
        kw_model_destroy(model);
        kw_arena_destroy(arena);
    }
}
