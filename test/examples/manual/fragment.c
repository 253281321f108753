/* Runs a fragment of C from the manual, among the names that fragments take for granted. It passes
 * if no call has failed, and the builder `b` has no error. */
#include <kernelwright/kernelwright.h>
#include <stdio.h>

#ifdef IN_MANUAL
#include "fragment_includes.h"
#endif

kw_options *options;
kw_model *model, *digits;
kw_program *program, *ready;
kw_context *context, *encoder, *decoder;
kw_fence *encoded, *decoded;
kw_builder *b;
kw_array *x;

static float zeros[64 * 10];
static int64_t image_shape[] = {1, 1, 12, 12}, weight_shape[] = {64, 10};
DLTensor image = {zeros, {kDLCPU, 0}, 4, {kDLFloat, 32, 1}, image_shape, NULL, 0}, scores;
DLTensor weights = {zeros, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, weight_shape, NULL, 0};
DLTensor bias = {zeros, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, weight_shape + 1, NULL, 0};
const DLTensor *inputs = &image;
int input_count = 1;

static void run_fragment(void)
{
#ifdef IN_MANUAL
#include "fragment_body.h"
#endif
}

int main(void)
{
    int failed = kw_options_create(&options) || kw_model_load("digits.onnx", NULL, &digits) ||
                 kw_compile(digits, NULL, &ready) || kw_context_create(ready, &encoder) ||
                 kw_context_create(ready, &decoder) || kw_context_set_input(encoder, 0, &image) ||
                 kw_context_set_input(decoder, 0, &image) || kw_builder_create(&b);
    model = digits;
    x = kw_build_input(b, "x", "8xf32");
    if (!failed)
        run_fragment();
    kw_model *built = NULL;
    kw_build_output(b, "x", x);
    failed = failed || kw_builder_finish(b, &built) || *kw_last_error();
    fputs(kw_last_error(), stderr);
    kw_model_destroy(built);
    kw_context_destroy(encoder);
    kw_context_destroy(decoder);
    return failed;
}
