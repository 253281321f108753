/* Runs a model file on one image: example_run_model examples/digits.onnx */
#include <kernelwright/kernelwright.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    float pixels[12][12] = {{0}};
    for (int y = 1; y < 11; y++)
        pixels[y][6] = 1; /* an upright stroke */

    int64_t shape[] = {1, 1, 12, 12};
    DLTensor image = {pixels, {kDLCPU, 0}, 4, {kDLFloat, 32, 1}, shape, NULL, 0}, scores;
    kw_model *model = NULL;
    kw_program *program = NULL;
    kw_context *context = NULL;
    int failed = kw_model_load(argc > 1 ? argv[1] : "digits.onnx", NULL, &model) ||
                 kw_compile(model, NULL, &program) || kw_context_create(program, &context) ||
                 kw_context_set_input(context, 0, &image) || kw_context_run(context) ||
                 kw_context_get_output(context, 0, &scores);
    if (failed)
        fprintf(stderr, "%s\n", kw_last_error());
    for (int digit = 0; !failed && digit < scores.shape[1]; digit++)
        printf("%d: %.3f\n", digit, ((const float *)scores.data)[digit]);

    kw_context_destroy(context);
    kw_program_destroy(program);
    kw_model_destroy(model);
    return failed;
}
