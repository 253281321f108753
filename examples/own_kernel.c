/* Builds and runs a kernel that no operator offers, with an operator fused into it:
 *
 *     distance[i][j] = sqrt(sum over k of (points[i][k] - centres[j][k])^2)
 *
 * It is compiled once, for any number of points. The argument is a target: cpu or opencl. */
#include <kernelwright/kernelwright.h>
#include <stdio.h>

static kw_status build_distances(kw_model **out_model)
{
    kw_builder *b = NULL;
    kw_status status = kw_builder_create(&b);
    kw_array *points = kw_build_input(b, "points", "{count}x2xf32");
    kw_array *centres = kw_build_input(b, "centres", "2x2xf32");

    kw_term *i = kw_term_loop(b, kw_term_size(b, points, 0));
    kw_term *j = kw_term_loop(b, kw_term_size(b, centres, 0));
    kw_term *k = kw_term_loop(b, kw_term_size(b, centres, 1));
    kw_term *point = kw_term_read(b, points, (kw_term *[]){i, k}, 2, NULL);
    kw_term *centre = kw_term_read(b, centres, (kw_term *[]){j, k}, 2, NULL);
    kw_term *gap = kw_term_binary(b, "sub", point, centre);
    kw_term *sum = kw_term_reduce(b, "add", &k, 1, kw_term_binary(b, "mul", gap, gap));
    kw_array *squares = kw_build_kernel(b, (kw_term *[]){i, j}, 2, sum);

    kw_build_output(b, "distance", kw_build_unary(b, "sqrt", squares));
    status = status ? status : kw_builder_finish(b, out_model); /* reports the first error */
    kw_builder_destroy(b);
    return status;
}

static DLTensor matrix(void *data, int64_t *shape)
{
    return (DLTensor){data, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, NULL, 0};
}

int main(int argc, char **argv)
{
    float points[3][2] = {{3, 4}, {6, 0}, {6, 8}}, centres[2][2] = {{0, 0}, {6, 0}}, distance[3][2];
    int64_t three_by_two[] = {3, 2}, two_by_two[] = {2, 2};
    DLTensor inputs[] = {matrix(points, three_by_two), matrix(centres, two_by_two)};
    DLTensor output = matrix(distance, three_by_two);

    kw_options *options = NULL;
    kw_model *model = NULL;
    kw_program *program = NULL;
    kw_context *context = NULL;
    int failed = kw_options_create(&options) ||
                 kw_options_set(options, "target", argc > 1 ? argv[1] : "cpu") ||
                 build_distances(&model) || kw_compile(model, options, &program) ||
                 kw_context_create(program, &context) ||
                 kw_context_set_input(context, 0, &inputs[0]) ||
                 kw_context_set_input(context, 1, &inputs[1]) ||
                 kw_context_set_output(context, 0, &output) || kw_context_run(context);
    if (failed)
        fprintf(stderr, "%s\n", kw_last_error());
    for (int i = 0; !failed && i < 3; i++)
        printf("(%g, %g) is %g from (0, 0) and %g from (6, 0)\n", points[i][0], points[i][1],
               distance[i][0], distance[i][1]);

    kw_context_destroy(context);
    kw_program_destroy(program);
    kw_model_destroy(model);
    kw_options_destroy(options);
    return failed;
}
