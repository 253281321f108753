/* A bad quantized type or operation in MLIR gets an error that names the line and the tensor. */
#include "harness/harness.h"

#include <kernelwright/kernelwright.h>

#define T "tensor<2x3xf32>"
#define QCAST(body) "%q = quant.qcast %t : " T " to tensor<2x3x!quant.uniform<" body ">>"
#define FAKE(attributes) "%q = \"tf.FakeQuantWithMinMaxArgs\"(%t) {" attributes "} : (" T ") -> " T

static const struct {
    const char *line;
    kw_status status;
    const char *cause;
} faults[] = {
    {QCAST("i8:f32, 0.0"), KW_INVALID_MODEL, "%q: its scale is 0, and must be positive"},
    {QCAST("i8:f32, -0.5"), KW_INVALID_MODEL, "%q: its scale is -0.5"},
    {QCAST("i8:f32, 1.0e60"), KW_INVALID_MODEL, "%q: its scale is inf"},
    {QCAST("i8:f32, 0x7FF8000000000000"), KW_INVALID_MODEL, "%q: its scale is nan"},
    {QCAST("i8:f32:0, {1.0, 0.0}"), KW_INVALID_MODEL, "%q: its scale number 1 is 0"},
    {QCAST("i8:f32, 1.0:128"), KW_INVALID_MODEL, "%q: its zero point is 128"},
    {QCAST("u4:f32, 1.0:-1"), KW_INVALID_MODEL, "must be from 0 to 15"},
    {QCAST("i8:f32, 1.0:0.5"), KW_INVALID_MODEL, "%q: its type needs an integer zero point"},
    {QCAST("i8:f32:2, {1.0, 1.0}"), KW_INVALID_MODEL, "%q: it is quantized along axis 2"},
    {QCAST("i8:f32:1, {1.0, 1.0}"), KW_INVALID_MODEL, "along axis 1, and needs 3"},
    {QCAST("i8:f32:{0:1}, {{1.0}, {1.0, 2.0}}"), KW_INVALID_MODEL, "differ in length"},
    {QCAST("i8:f32:{0:0}, {{1.0}}"), KW_INVALID_MODEL, "%q: its block size 0"},
    {QCAST("i8<-129:127>:f32, 1.0"), KW_INVALID_MODEL, "%q: its storage range is -129 to 127"},
    {QCAST("i8<5:-5>:f32, 1.0"), KW_INVALID_MODEL, "%q: its storage range"},
    {QCAST("i8<0:0>:f32, 1.0"), KW_INVALID_MODEL, "%q: its storage range"},
    {QCAST("i1:f32, 1.0"), KW_INVALID_MODEL, "%q: its storage type is i1"},
    {QCAST("i99:f32, 1.0"), KW_INVALID_MODEL, "%q: its storage type is i99"},
    {QCAST("f32:f32, 1.0"), KW_UNSUPPORTED, "%q: its storage type"},
    {QCAST("i8:i32, 1.0"), KW_INVALID_MODEL, "%q: its type needs f16"},
    {QCAST("i8:f32"), KW_INVALID_MODEL, "%q: its type needs ','"},
    {"%0 = quant.dcast %t : " T " to " T, KW_INVALID_MODEL, "argument 0 has elements of f32"},
    {FAKE("min = 2.0 : f32, max = 1.0 : f32"), KW_INVALID_MODEL, "%q: its range is 2 to 1"},
    {FAKE("num_bits = 17"), KW_INVALID_MODEL, "%q: num_bits is 17"},
    {"%0 = \"tf.Relu\"(%t) : (" T ") -> " T, KW_UNSUPPORTED, "tf.Relu"},
    {"%0 = \"tfl.custom_tf\"(%t) ({ %1 = \"tf.Abs\"(%t) : (" T ") -> " T " \"tfl.yield\"(%1) : (" T
     ") -> () }) : (" T ") -> " T,
     KW_UNSUPPORTED, "tf.Abs"},
    {"\"tf.PartitionedCall\"(%t) {f = @f} : (" T ") -> ()", KW_UNSUPPORTED, "recursive"},
};

Test(quant, faults_name_the_tensor)
{
    kw_arena *arena = kw_arena_create();
    for (int i = 0; i < KW_COUNT(faults); i++) {
        const char *line = faults[i].line;
        const char *text = kw_format(arena, "func.func @f(%%t: " T ") {\n%s\nreturn\n}", line);
        kw_model *model = NULL;
        cr_expect_eq(kw_model_load_memory(text, strlen(text), NULL, NULL, &model), faults[i].status,
                     "%s: %s", line, kw_last_error());
        cr_expect(strstr(kw_last_error(), faults[i].cause) && strstr(kw_last_error(), "model:2:"),
                  "%s: %s", line, kw_last_error());
        kw_model_destroy(model);
    }
    kw_arena_destroy(arena);
}
