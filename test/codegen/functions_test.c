/* The error of the inline f32 functions, against libm in f64. KW_SWEEP_STEP is the distance between
 * the bit patterns that are tried; scripts/sweep_math tries all. */
#include "harness/runner.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    CHUNK = 1 << 16
};

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static double gelu(double x)
{
    return x / 2 * erfc(-x * M_SQRT1_2);
}

/* An error counts in units of the last place of the result, or of `floor` if that is greater. */
static const struct {
    kw_scalar_op op;
    double (*exact)(double);
    double floor, limit;
} functions[] = {{KW_X_EXP, exp, 0x1p-102, 3},         {KW_X_LOG, log, FLT_MIN, 3},
                 {KW_X_TANH, tanh, FLT_MIN, 3},        {KW_X_ERF, erf, FLT_MIN, 4},
                 {KW_X_SIGMOID, sigmoid, 0x1p-102, 4}, {KW_X_GELU, gelu, 1, 4}};

static double error_of(float got, double wanted, double floor)
{
    if (got == (float)wanted || (isnan(got) && isnan(wanted)))
        return 0;
    double error = fabs(got - wanted) / ldexp(FLT_EPSILON, ilogb(fmax(fabs(wanted), floor)));
    return isnan(error) ? INFINITY : error;
}

static void sweep(kw_case *c, const kw_variant *variant, uint64_t step)
{
    kw_arena *arena = kw_arena_create();
    kw_context *context = kw_case_open(c, arena, variant);
    float *x = c->inputs.items[0].data, worst_at[KW_COUNT(functions)] = {0};
    double worst[KW_COUNT(functions)] = {0};
    for (uint64_t first = 0; first <= UINT32_MAX; first += CHUNK * step) {
        for (uint64_t i = 0; i < CHUNK; i++)
            memcpy(&x[i], &(uint32_t){(uint32_t)(first + i * step)}, sizeof *x);
        KW_EXPECT_OK(kw_context_run(context));
        for (int f = 0; f < KW_COUNT(functions); f++) {
            const float *y = kw_output_data(context, f);
            for (int i = 0; i < CHUNK; i++) {
                double error = error_of(y[i], functions[f].exact(x[i]), functions[f].floor);
                worst_at[f] = error > worst[f] ? x[i] : worst_at[f];
                worst[f] = error > worst[f] ? error : worst[f];
            }
        }
    }
    for (int f = 0; f < KW_COUNT(functions); f++) {
        const char *report = kw_format(arena, "%s: %s errs by %.2f units at %.9g", variant->name,
                                       kw_scalar_ops[functions[f].op].name, worst[f], worst_at[f]);
        cr_log_info("%s", report);
        cr_expect_leq(worst[f], functions[f].limit, "%s", report);
    }
    kw_arena_destroy(arena);
}

Test(functions, stay_within_their_bounds)
{
    const char *step = getenv("KW_SWEEP_STEP");
    kw_case *c = kw_case_create();
    kw_value *x = kw_case_input(c, KW_F32, KW_SIZES(CHUNK));
    c->options.threads = 1;
    for (int f = 0; f < KW_COUNT(functions); f++)
        kw_graph_output(c->graph, NULL, kw_graph_unary(c->graph, functions[f].op, x));
    for (int v = 0; kw_variant_at(v); v++) {
        if (kw_variant_at(v)->target == KW_TARGET_CPU)
            sweep(c, kw_variant_at(v),
                  step ? (uint64_t)kw_max64(strtoll(step, NULL, 10), 1) : 4099);
    }
    kw_case_destroy(c);
}
