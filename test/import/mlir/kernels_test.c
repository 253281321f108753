/* Functions that the partition tool has tagged stay kernels of their own. */
#include "harness/harness.h"
#include "runtime/program.h"

#define T "tensor<4x8xf32>"

static int count_dispatches(const char *attributes)
{
    kw_arena *arena = kw_arena_create();
    const char *text = kw_format(arena,
                                 "func.func @main(%%x: " T ") -> " T " {\n"
                                 "  %%a = func.call @part(%%x) : (" T ") -> " T "\n"
                                 "  %%b = tosa.exp %%a : (" T ") -> " T "\n"
                                 "  return %%b : " T "\n}\n"
                                 "func.func private @part(%%x: " T ") -> " T " %s {\n"
                                 "  %%a = tosa.abs %%x : (" T ") -> " T "\n"
                                 "  %%b = tosa.floor %%a : (" T ") -> " T "\n"
                                 "  return %%b : " T "\n}\n",
                                 attributes);
    kw_model *model;
    kw_program *program;
    cr_assert(!kw_model_load_memory(text, strlen(text), NULL, NULL, &model) &&
                  !kw_compile(model, NULL, &program),
              "%s", kw_last_error());
    int count = kw_plan_dispatch_count(program->plan);
    kw_program_destroy(program);
    kw_model_destroy(model);
    kw_arena_destroy(arena);
    return count;
}

Test(kernels, a_tagged_function_does_not_fuse_with_its_caller)
{
    cr_expect_eq(count_dispatches(""), 1);
    cr_expect_eq(count_dispatches("attributes {kernel}"), 2);
}
