#include "builder/support.h"

#include <math.h>
#include <string.h>

kw_builder *new_builder(void)
{
    kw_builder *b;
    cr_assert_eq(kw_builder_create(&b), KW_OK);
    return b;
}

static int64_t count_of(const DLTensor *tensor)
{
    int64_t count = 1;
    for (int d = 0; d < tensor->ndim; d++)
        count *= tensor->shape[d];
    return count;
}

DLTensor floats(int64_t *shape, int rank, float *values, int count)
{
    DLTensor tensor = {values, {kDLCPU, 0}, rank, {kDLFloat, 32, 1}, shape, NULL, 0};
    cr_assert_eq(count_of(&tensor), count);
    return tensor;
}

static void expect_on(const char *target, const kw_model *model, const DLTensor *input,
                      const float *values, int count)
{
    kw_options *options = NULL;
    kw_program *program = NULL;
    kw_context *context = NULL;
    DLTensor output;
    cr_assert_not(
        kw_options_create(&options) || kw_options_set(options, "target", target) ||
            kw_options_set(options, "threads", "1") || kw_compile(model, options, &program) ||
            kw_context_create(program, &context) || kw_context_set_input(context, 0, input) ||
            kw_context_run(context) || kw_context_get_output(context, 0, &output),
        "%s: %s", target, kw_last_error());
    cr_assert_eq(count_of(&output), count, "%s: %d values", target, (int)count_of(&output));
    for (int i = 0; i < count; i++) {
        float actual = ((const float *)output.data)[i];
        cr_expect(isfinite(values[i]) ? fabsf(actual - values[i]) <= 1e-5F * (1 + fabsf(values[i]))
                  : isnan(values[i])  ? isnan(actual)
                                      : actual == values[i],
                  "%s: element %d is %g, not %g", target, i, actual, values[i]);
    }
    kw_context_destroy(context);
    kw_program_destroy(program);
    kw_options_destroy(options);
}

void expect_values(kw_builder *b, DLTensor input, kw_array *result, const float *values, int count)
{
    kw_model *model;
    kw_build_output(b, "result", kw_build_cast(b, "f32", result));
    cr_assert_eq(kw_builder_finish(b, &model), KW_OK, "%s", kw_last_error());
    kw_builder_destroy(b);
    expect_on("reference", model, &input, values, count);
    expect_on("cpu", model, &input, values, count);
    expect_on("opencl", model, &input, values, count);
    kw_model_destroy(model);
}

void expect_error(kw_builder *b, kw_status status, const char *text)
{
    kw_model *model;
    cr_expect_eq(kw_builder_finish(b, &model), status, "wanted '%s': %s", text, kw_last_error());
    cr_expect_not_null(strstr(kw_last_error(), text), "wanted '%s': %s", text, kw_last_error());
    cr_expect_null(model);
    kw_builder_destroy(b);
}
